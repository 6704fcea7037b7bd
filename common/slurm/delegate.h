/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the ledger does not model goes to cons_tres, with no host or core on
 * offer that would break a promise, and what comes back is checked.
 * All return SLURM_SUCCESS or one of Slurm's errors.
 */
#ifndef SNUMA_SLURM_DELEGATE_H
#define SNUMA_SLURM_DELEGATE_H

#include "common/slurm/decision.h"

/* Has cons_tres start the job on the hosts of the decision's choice. */
int snuma_delegate_choice(snuma_decision_t *decision);

/* Starts the job, or names the jobs to preempt for it. */
int snuma_delegate_start(snuma_decision_t *decision);

int snuma_delegate_forecast(snuma_decision_t *decision, time_t until);

#endif
