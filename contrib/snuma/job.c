/* SPDX-License-Identifier: GPL-2.0-or-later */
/* snuma job: the request, and each task's CPUs and memory. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/binding.h"
#include "common/slurm/record.h"
#include "contrib/snuma/cluster.h"
#include "contrib/snuma/command.h"
#include "src/common/uid.h"

static void put_list(json_object *object, const char *key, char *list)
{
	json_put_text(object, key, list);
	free(list);
}

static void describe_plan(json_object *host, const snuma_shape_t *shape,
			  const snuma_plan_t *plan,
			  const snuma_request_t *request, int *rank)
{
	snuma_cores_t cores = snuma_plan_cores(plan);
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
	snuma_binding_t binding;
	json_object *list;

	snuma_binding_of_plan(&binding, shape, plan, request);
	snuma_binding_core_ids(shape, &cores, cpus);
	put_list(host, "cpus", snuma_binding_list(cpus));
	put_list(host, "mems", snuma_binding_node_list(shape, plan->set));

	list = json_put_array(host, "memory");
	snuma_each_node(node, plan->set) {
		json_object *item = json_append(list);

		json_put_number(item, "numa", shape->node_ids[node]);
		json_put_number(item, "mib", plan->booked[node]);
	}
	list = json_put_array(host, "tasks");
	for (int task = 0; task < plan->tasks; task++) {
		json_object *item = json_append(list);

		snuma_binding_cpus(&binding, task, cpus);
		json_put_number(item, "task", (*rank)++);
		put_list(item, "cpus", snuma_binding_list(cpus));
		put_list(item, "mems",
			 snuma_binding_node_list(
				 shape, snuma_binding_mems(&binding, cpus)));
	}
	hwloc_bitmap_free(cpus);
}

static void describe_hosts(json_object *hosts, cluster_t *cluster,
			   const job_info_t *job, const char *record,
			   const snuma_request_t *request)
{
	hostlist_t *names = hostlist_create(job->nodes);
	int rank = 0;
	char *name;

	cluster_open_plans(cluster, record);
	while ((name = hostlist_shift(names))) {
		json_object *host = json_append(hosts);
		int number = cluster_find(cluster, name);
		const char *fields =
			number < 0 ? NULL : cluster->fields[number];
		snuma_error_t cause = {
			"no plan: Slurm alone binds the job here"};
		snuma_hardware_t hardware;
		snuma_plan_t plan;

		json_put_text(host, "name", name);
		if (fields && !cluster_hardware(cluster, number, &hardware))
			json_put_text(host, "note",
				      "its shape is not known now");
		else if (fields && snuma_plan_parse(&plan, fields,
						    hardware.shape, &cause))
			describe_plan(host, hardware.shape, &plan, request,
				      &rank);
		else
			json_put_text(host, "note", cause.text);
		free(name);
	}
	hostlist_destroy(names);
	cluster_close_plans(cluster, record);
}

static json_object *describe(cluster_t *cluster, const job_info_t *job)
{
	json_object *object = json_object_new_object(), *hosts;
	char *record = cluster_record(job);
	snuma_request_t request = {0};

	if (record)
		snuma_record_request(record, &request, NULL);
	json_put_number(object, "id", job->job_id);
	json_put_text(object, "name", job->name);
	json_put_text(object, "user", uid_to_string_cached(job->user_id));
	json_put_text(object, "partition", job->partition);
	json_put_text(object, "state", job_state_string(job->job_state));
	json_put_text(object, "request", snuma_request_flags(&request).text);
	json_put_text(object, "mem_policy", snuma_mem_name(request.mem));
	hosts = json_put_array(object, "hosts");
	if (!IS_JOB_PENDING(job) && job->nodes)
		describe_hosts(hosts, cluster, job, record, &request);
	free(record);
	return object;
}

/* A job's name is its user's text, and must not steer the terminal. */
static void print_name(const char *name)
{
	for (const unsigned char *at = (const unsigned char *)name; at && *at;
	     at++) {
		bool c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;

		at += c1;
		putchar(c1 || *at < ' ' || *at == 0x7f ? '?' : *at);
	}
}

static void print_host(json_object *host, const char *policy)
{
	int width = (int)strlen("CPUS");

	printf("  %s: ", json_text(host, "name"));
	if (json_text(host, "note")) {
		puts(json_text(host, "note"));
		return;
	}
	printf("CPUs %s, memory %s NUMA %s (", json_text(host, "cpus"),
	       !strcmp(policy, "local")      ? "fenced to" :
	       !strcmp(policy, "interleave") ? "interleaved over" :
					       "preferred on",
	       json_text(host, "mems"));
	for (size_t i = 0; i < json_count(host, "memory"); i++) {
		json_object *node = json_item(host, "memory", i);

		printf("%s%s on %" PRId64, i ? ", " : "",
		       snuma_amount(json_number(node, "mib")).text,
		       json_number(node, "numa"));
	}
	for (size_t i = 0; i < json_count(host, "tasks"); i++)
		width = snuma_max(
			width, (int)strlen(json_text(
				       json_item(host, "tasks", i), "cpus")));
	printf(")\n    TASK  %-*s  MEMS\n", width, "CPUS");
	for (size_t i = 0; i < json_count(host, "tasks"); i++) {
		json_object *task = json_item(host, "tasks", i);

		printf("    %4" PRId64 "  %-*s  %s\n",
		       json_number(task, "task"), width,
		       json_text(task, "cpus"), json_text(task, "mems"));
	}
}

static void print_job(json_object *job)
{
	const char *request = json_text(job, "request");

	printf("Job %" PRId64 " (", json_number(job, "id"));
	print_name(json_text(job, "name"));
	printf(") of %s in %s: %s\n  Request: %s\n", json_text(job, "user"),
	       json_text(job, "partition"), json_text(job, "state"),
	       *request ? request : "no NUMA option");
	for (size_t i = 0; i < json_count(job, "hosts"); i++)
		print_host(json_item(job, "hosts", i),
			   json_text(job, "mem_policy"));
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
	if (!wanted)
		return IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job);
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

/* Returns how many jobs it has added. */
static int add_jobs(json_object *list, cluster_t *cluster,
		    const job_info_msg_t *jobs, const struct wanted *wanted,
		    const options_t *options)
{
	int count = 0;

	for (uint32_t i = 0; i < jobs->record_count; i++) {
		const job_info_t *job = &jobs->job_array[i];

		if (!is_wanted(job, wanted) ||
		    !cluster_is_selected(job, options))
			continue;
		json_object_array_add(list, describe(cluster, job));
		count++;
	}
	return count;
}

static bool add_named(json_object *list, cluster_t *cluster, const char *name,
		      const options_t *options)
{
	job_info_msg_t *jobs;
	struct wanted wanted;
	int count;

	if (!parse_id(name, &wanted)) {
		complain("\"%s\" is not a job id", name);
		return false;
	}
	if (slurm_load_job(&jobs, wanted.id, SHOW_ALL)) {
		complain("job %s: %s", name, slurm_strerror(errno));
		return false;
	}
	count = add_jobs(list, cluster, jobs, &wanted, options);
	if (!count)
		complain("no job matches %s", name);
	slurm_free_job_info_msg(jobs);
	return count;
}

int command_job(const options_t *options)
{
	json_object *root = json_object_new_object();
	json_object *list = json_put_array(root, "jobs");
	cluster_t cluster;
	bool ok = true;

	cluster_load(&cluster);
	for (int i = 0; i < options->count; i++)
		for (char *rest = options->arguments[i]; rest;)
			ok &= add_named(list, &cluster, strsep(&rest, ","),
					options);
	if (!options->count) {
		job_info_msg_t *jobs = cluster_jobs(0);

		add_jobs(list, &cluster, jobs, NULL, options);
		slurm_free_job_info_msg(jobs);
	}

	if (options->json)
		json_print(root);
	for (size_t i = 0; !options->json && i < json_count(root, "jobs");
	     i++) {
		if (i)
			putchar('\n');
		print_job(json_item(root, "jobs", i));
	}
	json_object_put(root);
	cluster_free(&cluster);
	return !ok;
}
