/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * LSF's affinity host file, for the script or the shell of an --affinity job.
 */
#ifndef SNUMA_TASK_HOSTFILE_H
#define SNUMA_TASK_HOSTFILE_H

#include "plugins/task/launch.h"

/* Sets SNUMA_HOSTFILE. Where that fails, the job goes on without. */
void hostfile_write(stepd_step_rec_t *record, const launch_t *launch);
void hostfile_remove(void);

#endif
