/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Pouring takes an amount out of a shape's tree, from as few and as small
 * domains as will give it. Tasks are poured into domains, and then their cores
 * out of them, by the same steps.
 */
#ifndef SNUMA_POUR_H
#define SNUMA_POUR_H

#include "common/demand.h"

#define SNUMA_NO_FIT INT64_MAX

typedef struct snuma_pour {
	const snuma_shape_t *shape;
	snuma_fill_t fill;
	const int *free; /* cores in each domain, to choose between equals */
	int *have;       /* what each domain can give, its children included */
	/* Called for a domain that gives, and has no child that could. */
	void (*give)(struct snuma_pour *pour, int domain, int amount);
	void *context;
} snuma_pour_t;

/* How good a choice a domain is. Lower is better, also between hosts. */
int64_t snuma_pour_cost(const snuma_pour_t *pour, int domain);

/* The best domain in top that has the amount and lies within levels, or -1. */
int snuma_pour_tightest(const snuma_pour_t *pour, int top, int amount,
			snuma_levels_t levels);

/* What a domain can give, as far as its ancestors allow. */
int snuma_pour_available(const snuma_pour_t *pour, int domain);

/* Takes an amount that is available in top. */
void snuma_pour(snuma_pour_t *pour, int top, int amount);

/* A plan whose cores are being chosen. */
typedef struct {
	snuma_pour_t pour;
	snuma_plan_t *plan;
	snuma_cores_t left;
	snuma_cores_t idle; /* that the job holds, and no task has */
	int counts[SNUMA_MAX_DOMAINS];
} snuma_picker_t;

/* Starts a plan with no cores, to be chosen from these. */
void snuma_picker_start(snuma_picker_t *picker, const snuma_shape_t *shape,
			const snuma_cores_t *cores, snuma_fill_t fill,
			snuma_plan_t *plan);

/* Appends to the plan so many cores of a domain, as close as they can be. */
static inline void snuma_picker_take(snuma_picker_t *picker, int domain,
				     int cores)
{
	snuma_pour(&picker->pour, domain, cores);
}

/* Makes the cores from first on one task's group, and any too many idle. */
void snuma_picker_end_task(snuma_picker_t *picker, int first, int cores);

#endif
