/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The jobs that a command's arguments and options name. */
#ifndef SNUMA_COMMAND_JOBS_H
#define SNUMA_COMMAND_JOBS_H

#include "common/slurm/api.h"
#include "contrib/snuma/command.h"

/* All that the user may see. Exits if the controller does not answer. */
job_info_msg_t *jobs_load(uint16_t flags);

/* Whether a job is of the users and partitions that the options name. */
bool jobs_is_selected(const job_info_t *job, const options_t *options);

/*
 * Visits the jobs that are named, or if none is, those in one of the states,
 * which has a bit for each. Complains and fails for a name that matches none.
 */
bool jobs_each(const options_t *options, unsigned states,
	       void (*visit)(const job_info_t *job, void *context),
	       void *context);

/* The record of a job's request and plans, to be freed, or NULL. */
char *jobs_record(const job_info_t *job);

snuma_request_t jobs_request(const job_info_t *job);

/* A tree with the job's id, name, user, partition, state and request. */
json_object *jobs_describe(const job_info_t *job,
			   const snuma_request_t *request);
void jobs_print_title(json_object *job);

#endif
