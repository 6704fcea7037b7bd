/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the tasks of a job that really fit, host by host and unit by unit. */
#ifndef SNUMA_SLOTS_H
#define SNUMA_SLOTS_H

#include "common/offer.h"

/*
 * Lists the offered hosts with room for least tasks or more, the required first
 * and then the roomiest. Each has its slots: the tasks that it would hold if
 * the job had no end of them.
 */
void snuma_slots_survey(const snuma_offer_t *offer, int least,
			snuma_choice_t *hosts);

/* The tasks that the job can put in a host's slots. */
static inline int snuma_slots_usable(const snuma_demand_t *demand,
				     const snuma_spot_t *spot)
{
	return snuma_min(spot->tasks, demand->max_host_tasks);
}

/* The hosts of a survey that are in one unit, in the survey's order. */
typedef struct {
	int unit; /* -1 for those that are in none */
	snuma_spot_t *spots;
	int count;
	int required; /* the first so many */
	int64_t slots;
	int64_t tasks; /* that the job can put there, with its limit on hosts */
} snuma_group_t;

typedef struct {
	snuma_group_t *groups; /* as configured; none is empty */
	int count;
	snuma_spot_t *spots;
} snuma_groups_t;

void snuma_slots_group(const snuma_offer_t *offer, const snuma_choice_t *hosts,
		       int grain, snuma_groups_t *groups);
void snuma_groups_free(snuma_groups_t *groups);

/* Whether no job is in a unit at the offer's moment. */
bool snuma_slots_unit_is_idle(const snuma_offer_t *offer, int unit);

#endif
