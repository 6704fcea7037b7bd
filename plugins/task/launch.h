/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads what Slurm sends to launch a step, as the input of a binding. */
#ifndef SNUMA_TASK_LAUNCH_H
#define SNUMA_TASK_LAUNCH_H

#include "common/binding.h"
#include "common/slurm/slurmd.h"

typedef struct {
	snuma_step_t step;
	snuma_plan_t plan;
	bool ours;         /* otherwise the step is left to Slurm alone */
	bool binds_memory; /* with --mem-bind */
	bool shows_gpus;   /* all to each task, with --gpu-bind=none */
	char *record;      /* the job's, to be freed, or NULL */
} launch_t;

/*
 * In slurmd. task/affinity is about to overwrite what the user asked for, and a
 * batch step's record has no request, so these note it for slurmstepd.
 */
void launch_note_step(launch_tasks_request_msg_t *message);
void launch_note_batch(batch_job_launch_msg_t *message);

/* Both fail where a hard option cannot be met. */
bool launch_from_message(launch_t *launch, launch_tasks_request_msg_t *message,
			 uint32_t node, snuma_error_t *error);
bool launch_from_record(launch_t *launch, stepd_step_rec_t *record,
			snuma_error_t *error);

/* Takes the plan and the notes out of the tasks' environment. */
void launch_clean(stepd_step_rec_t *record);

#endif
