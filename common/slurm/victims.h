/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Marks in the ledger, for one decision, the jobs that may be preempted. */
#ifndef SNUMA_SLURM_VICTIMS_H
#define SNUMA_SLURM_VICTIMS_H

#include "common/ledger.h"
#include "common/slurm/ctld.h"

typedef struct {
	snuma_ledger_t *ledger;
	list_t *candidates;
	int count; /* of those that would end, which have ranks from 1 */
	job_record_t **ranked;
	bool *needed;        /* by rank, for snuma_preempt() to fill in */
	list_t *suspendable; /* the others, whose holds yield; NULL if none */
} snuma_victims_t;

/* candidates may be NULL. */
void snuma_victims_mark(snuma_victims_t *victims, snuma_ledger_t *ledger,
			list_t *candidates);
void snuma_victims_clear(snuma_victims_t *victims);

/*
 * Adds the needed ones to a list that may be NULL. Returns whether it has any.
 */
bool snuma_victims_list(const snuma_victims_t *victims, list_t **list);

#endif
