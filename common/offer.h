/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An offer is the hosts that a job may have, and a choice is those it gets. */
#ifndef SNUMA_OFFER_H
#define SNUMA_OFFER_H

#include "common/fit.h"

typedef struct {
	snuma_ledger_t *ledger;
	const snuma_demand_t *demand;
	const uint64_t *hosts;
	const uint64_t *required; /* optional; the job gets all of these */
	snuma_moment_t moment;
	/* Takes a host whose shape is awaited to suit any request. */
	bool hopeful;
	/*
	 * Optional. Says which cores of a host are kept from this job, if any.
	 */
	bool (*barred)(const void *context, int host, snuma_cores_t *cores);
	const void *context;
} snuma_offer_t;

typedef struct {
	int host;
	int tasks;
} snuma_spot_t;

/* Starts zeroed, and can be used again and again. */
typedef struct {
	snuma_spot_t *spots;
	int count, space;
} snuma_choice_t;

void snuma_choice_add(snuma_choice_t *choice, int host, int tasks);
void snuma_choice_free(snuma_choice_t *choice);
void snuma_choice_swap(snuma_choice_t *a, snuma_choice_t *b);

/* Into the order of the hosts' numbers. */
void snuma_choice_sort(snuma_choice_t *choice);

/* As a set of so many words, to be freed. */
uint64_t *snuma_choice_hosts(const snuma_choice_t *choice, int words);

/* Prepares to fit tasks on a host. The fit lasts as long as the view. */
snuma_fit_t snuma_offer_fit(const snuma_offer_t *offer, int host, int tasks,
			    snuma_view_t *view);

/* The cost of exactly so many tasks on a host, or SNUMA_NO_FIT. */
int64_t snuma_offer_rate(const snuma_offer_t *offer, int host, int tasks,
			 int rung);

bool snuma_offer_holds(const snuma_offer_t *offer, int host, int tasks);
bool snuma_offer_holds_all(const snuma_offer_t *offer,
			   const snuma_choice_t *choice);

/* The most tasks that a host holds. Fewer may not fit a local job's shares. */
int snuma_offer_most(const snuma_offer_t *offer, int host);

/* A query that misses none of these hosts that holds the tasks on this rung. */
snuma_query_t snuma_offer_query(const snuma_offer_t *offer,
				const uint64_t *hosts, int tasks, int rung);

#endif
