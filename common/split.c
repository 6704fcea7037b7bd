/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/split.h"

#include <limits.h>
#include <stdlib.h>

/* How many counts of tasks may be tried in vain before a job has to wait. */
#define SETBACKS 512
#define TRADERS 8

static int by_size(const void *a, const void *b)
{
	const snuma_spot_t *x = a, *y = b;

	return x->tasks != y->tasks ? y->tasks - x->tasks : x->host - y->host;
}

void snuma_split_sort(snuma_spot_t *spots, int count)
{
	qsort(spots, count, sizeof(*spots), by_size);
}

static int64_t sum_up_to(const snuma_choice_t *choice, int level)
{
	int64_t sum = 0;

	for (int i = 0; i < choice->count; i++)
		sum += snuma_min(choice->spots[i].tasks, level);
	return sum;
}

/* Deals tasks round the spots, grain at a time, up to the most of each. */
static void deal(snuma_choice_t *choice, int tasks, int grain)
{
	int low = 0, high = tasks / grain, level, left;

	while (low < high) {
		int middle = high - (high - low) / 2;

		if (sum_up_to(choice, middle * grain) <= tasks)
			low = middle;
		else
			high = middle - 1;
	}
	level = low * grain;
	left = tasks - (int)sum_up_to(choice, level);
	for (int i = 0; i < choice->count; i++) {
		int *most = &choice->spots[i].tasks;
		int base = snuma_min(*most, level);
		int more = snuma_min(snuma_min(*most - base, grain), left);

		*most = base + more;
		left -= more;
	}
}

static snuma_size_t size_of(const snuma_offer_t *offer,
			    const snuma_spot_t *spot)
{
	return snuma_demand_size(
		offer->demand, &offer->ledger->hosts[spot->host], spot->tasks);
}

/*
 * Turns the most of each spot into its part, wasting as few threads as it can.
 */
static void share_out(const snuma_offer_t *offer, int required,
		      snuma_choice_t *choice)
{
	const snuma_demand_t *demand = offer->demand;
	snuma_size_t size = size_of(offer, &choice->spots[0]);
	int grain = snuma_size_bundle(&size);

	if (demand->min_hosts == 1 && required <= 1 &&
	    demand->min_host_tasks == 1 && !demand->whole_host) {
		choice->spots[choice->count - 1].tasks -=
			(int)(sum_up_to(choice, INT_MAX) - demand->tasks);
		return;
	}
	if (demand->whole_host ||
	    demand->tasks < (int64_t)choice->count * grain)
		grain = 1;
	deal(choice, demand->tasks, grain);
}

static int cpus_of(const snuma_offer_t *offer, snuma_spot_t spot, int more)
{
	spot.tasks += more;
	return size_of(offer, &spot).cpus;
}

/*
 * Moves tasks from one spot to another, if both can and the job gets fewer
 * CPUs.
 */
static bool move_if_cheaper(const snuma_offer_t *offer,
			    const snuma_choice_t *candidates,
			    snuma_choice_t *choice, int from, int to, int tasks)
{
	snuma_spot_t *a = &choice->spots[from], *b = &choice->spots[to];

	if (from == to || a->tasks - tasks < offer->demand->min_host_tasks ||
	    b->tasks + tasks > candidates->spots[to].tasks ||
	    cpus_of(offer, *a, -tasks) + cpus_of(offer, *b, tasks) >=
		    cpus_of(offer, *a, 0) + cpus_of(offer, *b, 0))
		return false;
	a->tasks -= tasks;
	b->tasks += tasks;
	return true;
}

/* A host whose last core is half used trades tasks with one of the last few. */
static void trim_waste(const snuma_offer_t *offer,
		       const snuma_choice_t *candidates, snuma_choice_t *choice)
{
	for (int i = 0; i < choice->count; i++) {
		snuma_size_t size = size_of(offer, &choice->spots[i]);
		int bundle = snuma_size_bundle(&size),
		    odd = size.tasks % bundle;

		for (int j = snuma_max(choice->count - TRADERS, 0);
		     odd && j < choice->count; j++)
			if (move_if_cheaper(offer, candidates, choice, i, j,
					    odd) ||
			    move_if_cheaper(offer, candidates, choice, j, i,
					    bundle - odd))
				break;
	}
}

/*
 * srun deals a step's tasks over the CPUs that the job has. So must the plan.
 */
static void follow_srun(const snuma_offer_t *offer, snuma_choice_t *choice)
{
	const snuma_demand_t *demand = offer->demand;

	if (demand->whole_host || !demand->by_core)
		return;
	for (int i = 0; i < choice->count; i++) {
		snuma_size_t size = size_of(offer, &choice->spots[i]);

		choice->spots[i].tasks =
			snuma_min(size.cores * size.per_core / size.width,
				  demand->max_host_tasks);
	}
	deal(choice, demand->tasks, 1);
}

/* Takes the first candidates, as many as the job needs. */
static bool take_first(const snuma_demand_t *demand,
		       const snuma_choice_t *candidates, int required,
		       snuma_choice_t *choice)
{
	int64_t total = 0;

	choice->count = 0;
	while (total < demand->tasks ||
	       choice->count < snuma_max(demand->min_hosts, required)) {
		const snuma_spot_t *spot;

		if (choice->count == candidates->count ||
		    choice->count == demand->max_hosts)
			return false;
		spot = &candidates->spots[choice->count];
		snuma_choice_add(choice, spot->host, spot->tasks);
		total += spot->tasks;
	}
	return true;
}

struct trial {
	const snuma_offer_t *offer;
	const snuma_choice_t *candidates; /* the required, then largest first */
	int required;
	int64_t *sums; /* of the candidates before each */
	int *tasks;    /* on each candidate so far */
	int left, hosts;
};

/* Whether the candidates from next on could take what is left. */
static bool may_go_on(const struct trial *trial, int next, int left, int hosts)
{
	const snuma_demand_t *demand = trial->offer->demand;
	int more = snuma_min(demand->max_hosts - hosts,
			     trial->candidates->count - next);
	int missing = snuma_max(demand->min_hosts - hosts,
				snuma_max(trial->required - next, 0));

	return more >= missing &&
	       left >= (int64_t)missing * demand->min_host_tasks &&
	       trial->sums[next + more] - trial->sums[next] >= left;
}

/* Lowers the tasks on a candidate to the next count that may do, or to -1. */
static void lower(struct trial *trial, int at, int *setbacks)
{
	const snuma_offer_t *offer = trial->offer;
	int *tasks = &trial->tasks[at];

	while (--*tasks >= 0) {
		if ((*tasks || at < trial->required) &&
		    *tasks < offer->demand->min_host_tasks)
			continue;
		if (!may_go_on(trial, at + 1, trial->left - *tasks,
			       trial->hosts + (*tasks > 0)))
			continue;
		if (!*tasks ||
		    snuma_offer_holds(offer, trial->candidates->spots[at].host,
				      *tasks))
			return;
		--*setbacks;
	}
}

/*
 * Fewer tasks do not always fit where more do: with --mem each has a larger
 * share, and a smaller set may break the memory rule. So counts are searched.
 */
static bool backtrack(struct trial *trial, snuma_choice_t *choice)
{
	const snuma_choice_t *candidates = trial->candidates;
	int at = 0, setbacks = SETBACKS;

	trial->tasks[0] =
		snuma_min(candidates->spots[0].tasks, trial->left) + 1;
	while (trial->left) {
		lower(trial, at, &setbacks);
		if (trial->tasks[at] >= 0) {
			trial->left -= trial->tasks[at];
			trial->hosts += trial->tasks[at] > 0;
			if (++at < candidates->count)
				trial->tasks[at] =
					snuma_min(candidates->spots[at].tasks,
						  trial->left) +
					1;
			continue;
		}
		if (--at < 0 || --setbacks < 0)
			return false;
		trial->left += trial->tasks[at];
		trial->hosts -= trial->tasks[at] > 0;
	}
	choice->count = 0;
	for (int i = 0; i < at; i++)
		if (trial->tasks[i])
			snuma_choice_add(choice, candidates->spots[i].host,
					 trial->tasks[i]);
	snuma_choice_sort(choice);
	return true;
}

static bool search_counts(const snuma_offer_t *offer,
			  snuma_choice_t *candidates, int required,
			  snuma_choice_t *choice)
{
	struct trial trial = {
		.offer = offer,
		.candidates = candidates,
		.required = required,
		.sums = snuma_alloc(candidates->count + 1, sizeof(int64_t)),
		.tasks = snuma_alloc(candidates->count, sizeof(int)),
		.left = offer->demand->tasks,
	};
	bool found;

	snuma_split_sort(candidates->spots + required,
			 candidates->count - required);
	for (int i = 0; i < candidates->count; i++)
		trial.sums[i + 1] = trial.sums[i] + candidates->spots[i].tasks;
	found = backtrack(&trial, choice);
	free(trial.sums);
	free(trial.tasks);
	return found;
}

bool snuma_split(const snuma_offer_t *offer, snuma_choice_t *candidates,
		 int required, snuma_choice_t *choice)
{
	if (!take_first(offer->demand, candidates, required, choice)) {
		snuma_split_sort(candidates->spots + required,
				 candidates->count - required);
		if (!take_first(offer->demand, candidates, required, choice))
			return false;
	}
	share_out(offer, required, choice);
	if (!offer->demand->whole_host)
		trim_waste(offer, candidates, choice);
	snuma_choice_sort(choice);
	follow_srun(offer, choice);
	return snuma_offer_holds_all(offer, choice) ||
	       search_counts(offer, candidates, required, choice);
}
