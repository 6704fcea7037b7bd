/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A step's GPUs, and which of them each task sees. */
#ifndef SNUMA_TASK_GPUS_H
#define SNUMA_TASK_GPUS_H

#include "plugins/task/launch.h"

snuma_gpus_t gpus_of_step(list_t *step_gres);
snuma_gpus_t gpus_of_credential(slurm_cred_t *credential);

/* Whether a --tres-bind names each task's GPUs, or shows all to every task. */
void gpus_read_binding(const char *tres_bind, bool *maps, bool *shows);

/* Has Slurm give each task the GPUs that are nearest to it. */
void gpus_bind(stepd_step_rec_t *record, const launch_t *launch,
	       const snuma_binding_t *binding);

#endif
