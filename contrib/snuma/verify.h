/* SPDX-License-Identifier: GPL-2.0-or-later */
/* snuma job --verify: compares what the kernel says of a job with its plan. */
#ifndef SNUMA_COMMAND_VERIFY_H
#define SNUMA_COMMAND_VERIFY_H

#include "common/slurm/api.h"
#include "contrib/snuma/plans.h"

/* Whether a host is the one that this command runs on. */
bool verify_is_here(const char *name);

/* Adds the job's processes to its tree. Returns whether all are as planned. */
bool verify_host(json_object *tree, json_object *host, const job_info_t *job,
		 const snuma_hardware_t *hardware,
		 const snuma_binding_t *binding);

void verify_print(json_object *tree);

#endif
