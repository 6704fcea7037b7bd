/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a host adds to the log. It has a file of its own, beside slurmd's. */
#ifndef SNUMA_TASK_EVENTS_H
#define SNUMA_TASK_EVENTS_H

#include "plugins/task/launch.h"

void events_refusal(slurm_step_id_t *step, const char *cause);
void events_binding(stepd_step_rec_t *record, const snuma_binding_t *binding);

/* Logs the OOM kills of a step that was fenced. */
void events_end(stepd_step_rec_t *record, const snuma_binding_t *binding);

#endif
