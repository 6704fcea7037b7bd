/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Goes through the sets of units that may hold a job, in an order of
 * preference: a set with an earlier unit comes before one without.
 */
#ifndef SNUMA_SUBSETS_H
#define SNUMA_SUBSETS_H

#include "common/slots.h"

typedef struct {
	const snuma_group_t **groups; /* in order, and the required first */
	int count;

	int64_t tasks, hosts; /* that a set must hold */
	int limit;            /* on its units */
	bool exact;           /* it has just so many */
	int64_t cap;          /* on the tasks of a unit */
	int64_t small; /* units with fewer come last, and a set has one at most
			*/

	bool (*accept)(void *context, const snuma_group_t *const *set,
		       int count);
	void *context;
	int64_t *effort; /* each dead end takes from it, and it may run out */
} snuma_subsets_t;

/* Returns true as soon as a set is accepted. */
bool snuma_subsets_try(const snuma_subsets_t *subsets);

/* No set of fewer units holds the job. More than count if none does. */
int snuma_subsets_fewest(const snuma_subsets_t *subsets);

#endif
