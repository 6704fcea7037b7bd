/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contrib/snuma/jobs.h"

#include <stdlib.h>

#include "common/slurm/record.h"
#include "src/common/uid.h"

job_info_msg_t *jobs_load(uint16_t flags)
{
	job_info_msg_t *jobs;

	if (slurm_load_jobs(0, &jobs, SHOW_ALL | flags))
		die("cannot list the jobs: %s", slurm_strerror(errno));
	return jobs;
}

bool jobs_is_selected(const job_info_t *job, const options_t *options)
{
	return (!options->users ||
		lists_meet(options->users,
			   uid_to_string_cached(job->user_id))) &&
	       (!options->partitions ||
		lists_meet(options->partitions, job->partition));
}

/* 12, 12_3 for a task of an array, or 12+1 for a component. */
struct wanted {
	unsigned long id, part;
	char kind;
};

static bool parse_id(const char *text, struct wanted *wanted)
{
	char *end;

	wanted->id = strtoul(text, &end, 10);
	wanted->kind = *end;
	if (end > text && (*end == '_' || *end == '+') && end[1])
		wanted->part = strtoul(end + 1, &end, 10);
	return !*end && *text != '-' && wanted->id && wanted->id < NO_VAL;
}

static bool is_wanted(const job_info_t *job, const struct wanted *wanted)
{
	if (wanted->kind == '+')
		return job->het_job_id && job->het_job_offset == wanted->part;
	if (wanted->kind == '_')
		return job->array_task_id == wanted->part ||
		       (job->array_bitmap &&
			wanted->part <
				(unsigned long)bit_size(job->array_bitmap) &&
			bit_test(job->array_bitmap, wanted->part));
	return true;
}

static bool visit_named(const char *name, const options_t *options,
			void (*visit)(const job_info_t *job, void *context),
			void *context)
{
	job_info_msg_t *jobs;
	struct wanted wanted = {0};
	bool found = false;

	if (!parse_id(name, &wanted)) {
		complain("\"%s\" is not a job id", name);
		return false;
	}
	if (slurm_load_job(&jobs, snuma_job_key(wanted.id), SHOW_ALL)) {
		complain("job %s: %s", name, slurm_strerror(errno));
		return false;
	}
	for (uint32_t i = 0; i < jobs->record_count; i++) {
		const job_info_t *job = &jobs->job_array[i];

		if (is_wanted(job, &wanted) && jobs_is_selected(job, options)) {
			visit(job, context);
			found = true;
		}
	}
	if (!found)
		complain("no job matches %s", name);
	slurm_free_job_info_msg(jobs);
	return found;
}

bool jobs_each(const options_t *options, unsigned states,
	       void (*visit)(const job_info_t *job, void *context),
	       void *context)
{
	static job_info_msg_t *jobs; /* freeing them would only take time */
	bool ok = true;

	for (int i = 0; i < options->count; i++)
		for (char *rest = options->arguments[i]; rest;)
			ok &= visit_named(strsep(&rest, ","), options, visit,
					  context);
	if (options->count)
		return ok;
	jobs = jobs_load(0);
	for (uint32_t i = 0; i < jobs->record_count; i++) {
		const job_info_t *job = &jobs->job_array[i];

		if ((states >> (job->job_state & JOB_STATE_BASE) & 1) &&
		    jobs_is_selected(job, options))
			visit(job, context);
	}
	return true;
}

char *jobs_record(const job_info_t *job)
{
	const char *found = snuma_record_find(job->system_comment);
	resource_allocation_response_msg_t *allocation;
	char *record = NULL;

	if (!found)
		return NULL;
	/* Plans too long for the comment are in the environment only. */
	if (found[strcspn(found, ";}")] == '}' &&
	    (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)) &&
	    !slurm_allocation_lookup(snuma_job_key(job->job_id), &allocation)) {
		record = snuma_record_from_env(allocation->environment,
					       (int)allocation->env_size,
					       job->job_id);
		slurm_free_resource_allocation_response_msg(allocation);
	}
	return record ? record : snuma_copy(found);
}

snuma_request_t jobs_request(const job_info_t *job)
{
	const char *record = snuma_record_find(job->system_comment);
	snuma_request_t request;

	if (!record || !snuma_record_request(record, &request, NULL))
		return (snuma_request_t){0};
	return request;
}

json_object *jobs_describe(const job_info_t *job,
			   const snuma_request_t *request)
{
	json_object *object = json_object_new_object();

	json_put_number(object, "id", job->job_id);
	json_put_text(object, "name", job->name ? job->name : "");
	json_put_text(object, "user", uid_to_string_cached(job->user_id));
	json_put_text(object, "partition", job->partition);
	json_put_text(object, "state", job_state_string(job->job_state));
	json_put_text(object, "request", snuma_request_flags(request).text);
	json_put_text(object, "mem_policy", snuma_mem_name(request->mem));
	return object;
}

void jobs_print_title(json_object *job)
{
	const char *request = json_text(job, "request");

	printf("Job %lld (%s) of %s in %s: %s\n  Request: %s\n",
	       (long long)json_number(job, "id"), json_text(job, "name"),
	       json_text(job, "user"), json_text(job, "partition"),
	       json_text(job, "state"), *request ? request : "no NUMA option");
}
