/* SPDX-License-Identifier: GPL-2.0-or-later */
/* snuma hold: holds the waiting jobs that stock Slurm would start unplaced. */
#include "contrib/snuma/jobs.h"

struct holding {
	json_object *held; /* or NULL, to print them */
	bool ok;
};

/* From an operator, a priority of 0 is a hold that the user cannot lift. */
static void hold(const job_info_t *job, void *context)
{
	snuma_request_t request = jobs_request(job);
	struct holding *holding = context;
	job_desc_msg_t change;

	if (!snuma_request_is_strict(&request))
		return;
	slurm_init_job_desc_msg(&change);
	snuma_job_id_of(&change) = job->job_id;
	change.priority = 0;
	if (slurm_update_job(&change)) {
		complain("cannot hold job %u: %s", job->job_id,
			 slurm_strerror(errno));
		holding->ok = false;
	} else if (holding->held) {
		json_object_array_add(holding->held,
				      json_object_new_int64(job->job_id));
	} else {
		printf("%u\n", job->job_id);
	}
}

int command_hold(const options_t *options)
{
	json_object *root = json_object_new_object();
	struct holding holding = {
		options->json ? json_put_array(root, "held") : NULL, true};

	slurm_init(NULL);
	jobs_each(options, 1U << JOB_PENDING, hold, &holding);
	if (options->json)
		json_print(root);
	json_object_put(root);
	return !holding.ok;
}
