/* SPDX-License-Identifier: GPL-2.0-or-later */
/* snuma hold: holds the waiting jobs that stock Slurm would start unplaced. */
#include "common/slurm/record.h"
#include "contrib/snuma/cluster.h"
#include "contrib/snuma/command.h"

static bool is_waiting_and_hard(const job_info_t *job)
{
	const char *record = snuma_record_find(job->system_comment);
	snuma_request_t request;

	return IS_JOB_PENDING(job) && record &&
	       snuma_record_request(record, &request, NULL) &&
	       snuma_request_is_hard(&request);
}

/* From an operator, a priority of 0 is a hold that the job's user cannot lift.
 */
static bool hold(const job_info_t *job)
{
	job_desc_msg_t change;

	slurm_init_job_desc_msg(&change);
	change.job_id = job->job_id;
	change.priority = 0;
	if (!slurm_update_job(&change))
		return true;
	complain("cannot hold job %u: %s", job->job_id, slurm_strerror(errno));
	return false;
}

int command_hold(const options_t *options)
{
	json_object *root = json_object_new_object();
	json_object *held = json_put_array(root, "held");
	job_info_msg_t *jobs;
	bool ok = true;

	if (options->count)
		die("hold takes no argument; use scontrol hold for single jobs");
	jobs = cluster_jobs(0);
	for (uint32_t i = 0; i < jobs->record_count; i++) {
		const job_info_t *job = &jobs->job_array[i];

		if (!is_waiting_and_hard(job) ||
		    !cluster_is_selected(job, options))
			continue;
		if (!hold(job))
			ok = false;
		else if (options->json)
			json_object_array_add(
				held, json_object_new_int64(job->job_id));
		else
			printf("%u\n", job->job_id);
	}
	if (options->json)
		json_print(root);
	json_object_put(root);
	slurm_free_job_info_msg(jobs);
	return !ok;
}
