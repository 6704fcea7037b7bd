/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shares a job's tasks out over its units, for balance and usablecuslots. */
#ifndef SNUMA_QUOTA_H
#define SNUMA_QUOTA_H

#include "common/cu.h"
#include "common/slots.h"

/*
 * Units are even to within so many tasks: a host's, where the job fixes them.
 */
static inline int snuma_quota_step(const snuma_demand_t *demand)
{
	return demand->min_host_tasks == demand->max_host_tasks ?
		       demand->min_host_tasks :
		       1;
}

/* The fewest tasks of a unit, if the job is balanced over so many. */
static inline int snuma_quota_even(const snuma_demand_t *demand, int units)
{
	int step = snuma_quota_step(demand);

	return demand->tasks / step / units * step;
}

/*
 * Places tasks in every one of the groups, and more in the earlier. Each
 * attempt takes from effort, and it gives up when none is left.
 */
bool snuma_quota_fill(const snuma_offer_t *offer, const snuma_clause_t *clause,
		      const snuma_group_t *const *groups, int count,
		      int64_t *effort, snuma_choice_t *choice);

#endif
