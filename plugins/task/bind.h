/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Applies a binding to a step and its tasks. */
#ifndef SNUMA_TASK_BIND_H
#define SNUMA_TASK_BIND_H

#include "plugins/task/launch.h"

/*
 * Before task/cgroup and task/affinity read the step's record: gives it our
 * cores and masks, so that the cpuset and --cpu-bind=verbose agree with them.
 */
void bind_step(stepd_step_rec_t *record, const snuma_binding_t *binding);

/* In the task's own process: its CPUs, memory policy and variables. */
bool bind_task(stepd_step_rec_t *record, const launch_t *launch,
	       const snuma_binding_t *binding, snuma_error_t *error);

#endif
