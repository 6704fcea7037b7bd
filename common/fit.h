/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Fitting places tasks on one host.
 *
 * Locality that a job has not demanded is a ladder of rungs, best first. Each
 * is tried as if it were demanded, and the last adds nothing to the request.
 */
#ifndef SNUMA_FIT_H
#define SNUMA_FIT_H

#include "common/terms.h"

typedef struct {
	snuma_levels_t levels; /* each task lies in one domain of these */
	enum {
		SNUMA_ANY_MEMORY,
		SNUMA_LEAST_REMOTE, /* their nodes lack as little as can be */
		SNUMA_NONE_REMOTE,  /* each node has room for its tasks' shares
				     */
	} memory;
} snuma_rung_t;

#define SNUMA_RUNGS 5
#define SNUMA_SPLIT_RUNG 3 /* the first that lets a task leave its node */
#define SNUMA_LAST_RUNG (SNUMA_RUNGS - 1)

extern const snuma_rung_t snuma_rungs[SNUMA_RUNGS];

typedef struct {
	const snuma_view_t *view;
	const snuma_request_t *request;
	snuma_fill_t fill;
	snuma_size_t size;
	snuma_terms_t
		terms; /* for the ways of fitting; callers leave it zero */
} snuma_fit_t;

/*
 * A quick test of one rung. It returns a cost, lower for a closer fit, or
 * SNUMA_NO_FIT. That is final, but on a guarded view or near GPUs, only
 * snuma_fit() can tell that tasks do fit. If room is given, it is set to how
 * many tasks with this one's share of memory there is room for, or more.
 */
int64_t snuma_fit_rate(const snuma_fit_t *fit, int rung, int *room);

/* Makes the plan of the best rung that fits, from the given one on. */
bool snuma_fit(const snuma_fit_t *fit, int rung, snuma_plan_t *plan);

/* The fewest memory nodes whose usable cores hold one task; 0 if none do. */
int snuma_fit_span(const snuma_fit_t *fit);

/* For the ways of fitting: those of the cores that tasks may have. */
snuma_cores_t snuma_fit_eligible(const snuma_fit_t *fit,
				 const snuma_cores_t *cores);

/* Likewise, the cores that the job may hold beyond its tasks'. */
static inline const snuma_cores_t *snuma_fit_spare(const snuma_fit_t *fit,
						   const snuma_cores_t *cores)
{
	return snuma_request_is_local(fit->request) ? &fit->view->free : cores;
}

/*
 * Likewise, completes a plan whose tasks have been picked from the cores.
 * shares says how a local job's memory is split over nodes. The set of any
 * other job also gets the nodes in more. Fails if the plan breaks the memory
 * rule, or has no GPUs as near as the terms say.
 */
bool snuma_fit_finish(const snuma_fit_t *fit, snuma_picker_t *picker,
		      const snuma_cores_t *cores, const int *shares,
		      snuma_mems_t more);

#endif
