/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The roster lists the steps that run on this host, in a file in slurmd's spool
 * folder. Each slurmstepd keeps a lock on its entry, so that one that dies
 * drops out by itself. It has two uses:
 *
 * - A step that is moved off the cores that Slurm picked finds where the job's
 *   other steps are.
 * - Every step's cpuset is set to its reach (see memory.h). That fences a local
 *   job in, and keeps other jobs' pages out.
 */
#ifndef SNUMA_TASK_ROSTER_H
#define SNUMA_TASK_ROSTER_H

#include "common/binding.h"
#include "common/memory.h"

/* Binds a step clear of the job's others, and enters it. */
bool roster_join(snuma_binding_t *binding, snuma_step_t *step, uint32_t job,
		 snuma_error_t *error);

/*
 * Once this step has its cpuset: gives every step's cpuset its reach, if that
 * has changed. A step that is exempt is never narrowed.
 */
bool roster_fence(const snuma_shape_t *shape, const snuma_claim_t *claim,
		  bool exempt, snuma_error_t *error);

void roster_leave(const snuma_shape_t *shape);

#endif
