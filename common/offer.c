/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/offer.h"

#include <limits.h>
#include <stdlib.h>

#define RATINGS 127

static const snuma_request_t plain_request;

void snuma_choice_add(snuma_choice_t *choice, int host, int tasks)
{
	if (choice->count == choice->space) {
		choice->space = snuma_max(16, 2 * choice->space);
		choice->spots = snuma_resize(choice->spots, choice->space,
					     sizeof(snuma_spot_t));
	}
	choice->spots[choice->count++] = (snuma_spot_t){host, tasks};
}

void snuma_choice_free(snuma_choice_t *choice)
{
	free(choice->spots);
	*choice = (snuma_choice_t){0};
}

void snuma_choice_swap(snuma_choice_t *a, snuma_choice_t *b)
{
	snuma_choice_t kept = *a;

	*a = *b;
	*b = kept;
}

static int by_host(const void *a, const void *b)
{
	return ((const snuma_spot_t *)a)->host -
	       ((const snuma_spot_t *)b)->host;
}

void snuma_choice_sort(snuma_choice_t *choice)
{
	if (choice->count)
		qsort(choice->spots, choice->count, sizeof(snuma_spot_t),
		      by_host);
}

uint64_t *snuma_choice_hosts(const snuma_choice_t *choice, int words)
{
	uint64_t *hosts = snuma_alloc(words, sizeof(uint64_t));

	for (int i = 0; i < choice->count; i++)
		snuma_bits_set(hosts, choice->spots[i].host);
	return hosts;
}

snuma_fit_t snuma_offer_fit(const snuma_offer_t *offer, int number, int tasks,
			    snuma_view_t *view)
{
	const snuma_host_t *host = &offer->ledger->hosts[number];
	const snuma_demand_t *demand = offer->demand;
	snuma_fit_t fit = {view,
			   &demand->request,
			   demand->fill,
			   snuma_demand_size(demand, host, tasks),
			   {0}};
	snuma_cores_t barred;

	if (offer->hopeful && host->awaited)
		fit.request = &plain_request;
	snuma_view_host(view, offer->ledger, number, &offer->moment,
			fit.request);
	if (offer->barred && offer->barred(offer->context, number, &barred))
		snuma_cores_minus(&view->free, &barred);
	return fit;
}

static int bound(const snuma_offer_t *offer, int number)
{
	const snuma_host_t *host = &offer->ledger->hosts[number];
	snuma_totals_t totals = snuma_view_totals(host, &offer->moment);

	return snuma_demand_bound(offer->demand, host, &totals);
}

/* Whether totals tell all, so that no view is needed. */
static bool is_simple(const snuma_offer_t *offer, int number)
{
	const snuma_host_t *host = &offer->ledger->hosts[number];
	snuma_cores_t barred;

	return !snuma_request_is_hard(&offer->demand->request) &&
	       !host->locals && !host->shared &&
	       !(offer->barred &&
		 offer->barred(offer->context, number, &barred));
}

static int64_t rate_anew(const snuma_offer_t *offer, int host, int tasks,
			 int rung, int *room)
{
	snuma_view_t view;
	snuma_fit_t fit = snuma_offer_fit(offer, host, tasks, &view);
	int64_t cost = snuma_fit_rate(&fit, rung, room);
	snuma_plan_t plan;

	if (cost != SNUMA_NO_FIT && (view.guarded || fit.request->near) &&
	    !snuma_fit(&fit, SNUMA_LAST_RUNG, &plan))
		return SNUMA_NO_FIT;
	return cost;
}

/* How some tasks fit on an idle host. A wide job asks that of many alike. */
struct rating {
	int64_t make;
	snuma_request_t request;
	snuma_size_t size;
	snuma_fill_t fill;
	int rung;
	bool hopeful;

	int64_t cost;
	int room;
};

static int64_t rate(const snuma_offer_t *offer, int number, int tasks, int rung,
		    int *room)
{
	snuma_ledger_t *ledger = offer->ledger;
	const snuma_host_t *host = &ledger->hosts[number];
	const snuma_demand_t *demand = offer->demand;
	struct rating *known;
	snuma_size_t size;

	if (host->holds || offer->barred)
		return rate_anew(offer, number, tasks, rung, room);
	if (!ledger->ratings)
		ledger->ratings = snuma_alloc(RATINGS, sizeof(struct rating));
	known = (struct rating *)ledger->ratings +
		(unsigned)(tasks * SNUMA_RUNGS + rung) % RATINGS;
	size = snuma_demand_size(demand, host, tasks);
	if (known->make != host->make || known->rung != rung ||
	    known->fill != demand->fill || known->hopeful != offer->hopeful ||
	    !snuma_size_equal(&known->size, &size) ||
	    memcmp(&known->request, &demand->request,
		   sizeof(snuma_request_t)) != 0) {
		*known = (struct rating){
			host->make, demand->request, size,         demand->fill,
			rung,       offer->hopeful,  .room = tasks};
		known->cost =
			rate_anew(offer, number, tasks, rung, &known->room);
	}
	if (room)
		*room = known->room;
	return known->cost;
}

int64_t snuma_offer_rate(const snuma_offer_t *offer, int host, int tasks,
			 int rung)
{
	if (bound(offer, host) < tasks)
		return SNUMA_NO_FIT;
	return rate(offer, host, tasks, rung, NULL);
}

bool snuma_offer_holds(const snuma_offer_t *offer, int host, int tasks)
{
	return bound(offer, host) >= tasks &&
	       (is_simple(offer, host) ||
		rate(offer, host, tasks, SNUMA_LAST_RUNG, NULL) !=
			SNUMA_NO_FIT);
}

bool snuma_offer_holds_all(const snuma_offer_t *offer,
			   const snuma_choice_t *choice)
{
	for (int i = 0; i < choice->count; i++) {
		const snuma_spot_t *spot = &choice->spots[i];

		if (spot->tasks < offer->demand->min_host_tasks ||
		    !snuma_offer_holds(offer, spot->host, spot->tasks))
			return false;
	}
	return true;
}

int snuma_offer_most(const snuma_offer_t *offer, int host)
{
	int tasks = bound(offer, host), room;

	if (!tasks || is_simple(offer, host))
		return tasks;
	while (tasks >= offer->demand->min_host_tasks) {
		if (rate(offer, host, tasks, SNUMA_LAST_RUNG, &room) !=
		    SNUMA_NO_FIT)
			return tasks;
		/*
		 * Fewer tasks may have smaller shares, or be let onto more
		 * nodes.
		 */
		if (offer->demand->memory_per_cpu &&
		    (offer->ledger->hosts[host].locals ||
		     snuma_request_is_local(&offer->demand->request)))
			room = tasks;
		tasks = snuma_min(tasks - 1, room);
	}
	return 0;
}

static void require_level(snuma_query_t *query, const snuma_offer_t *offer,
			  snuma_levels_t levels, snuma_level_t level, int tasks)
{
	static const snuma_measure_t measures[] = {
		[SNUMA_L3] = SNUMA_FREE_IN_L3,
		[SNUMA_NUMA] = SNUMA_FREE_IN_NUMA,
		[SNUMA_SOCKET] = SNUMA_FREE_IN_SOCKET,
	};
	const snuma_request_t *request = &offer->demand->request;
	int cpus = offer->demand->cpus_per_task;
	int measure = measures[level];

	if (request->dist == SNUMA_DIST_PACK && request->dist_level == level) {
		cpus *= tasks;
	} else if (levels & snuma_levels_of(level)) {
		cpus /= snuma_request_repeats(request);
		if (level == SNUMA_NUMA)
			measure = snuma_min(measure + tasks - 1,
					    SNUMA_FOUR_IN_NUMA);
	} else if (request->unit_type == (int)level) {
		cpus /= request->units * snuma_request_repeats(request);
	} else {
		return;
	}
	snuma_query_require(query, offer->ledger->index, measure, cpus);
}

/* Whether each task of a local job must lie in one node, on any host. */
static bool is_local_to_one(const snuma_offer_t *offer)
{
	const snuma_demand_t *demand = offer->demand;

	return snuma_request_is_local(&demand->request) &&
	       !demand->request.kind && !demand->threads_per_core &&
	       !demand->tasks_per_core &&
	       demand->cpus_per_task <= offer->ledger->node_cpus;
}

static void require_share(snuma_query_t *query, const snuma_offer_t *offer,
			  int64_t share)
{
	int repeats = snuma_request_repeats(&offer->demand->request);

	snuma_query_require(
		query, offer->ledger->index,
		offer->demand->cpus_per_task / repeats < SNUMA_ROOMY ?
			SNUMA_NODE_MEMORY :
			SNUMA_ROOMY_NODE_MEMORY,
		(int)snuma_min64(share / repeats / SNUMA_MEMORY_UNIT, INT_MAX));
}

snuma_query_t snuma_offer_query(const snuma_offer_t *offer,
				const uint64_t *hosts, int tasks, int rung)
{
	const snuma_demand_t *demand = offer->demand;
	const snuma_index_t *index = offer->ledger->index;
	snuma_query_t query = snuma_query(hosts, offer->ledger->words);
	snuma_levels_t levels = snuma_rungs[rung].levels |
				snuma_request_levels(&demand->request);
	int64_t cpus = (int64_t)tasks * demand->cpus_per_task, memory;

	if (cpus > offer->ledger->most_cpus)
		return snuma_query(hosts, 0);
	if (!snuma_moment_is_now(&offer->moment))
		return query;

	memory = demand->memory_per_host + demand->memory_per_cpu * cpus;
	snuma_query_require(&query, index, SNUMA_FREE_CPUS, (int)cpus);
	snuma_query_require(&query, index, SNUMA_ALL_FREE, demand->whole_host);
	snuma_query_require(&query, index, SNUMA_FREE_GPUS,
			    snuma_max(demand->gpus_per_host,
				      demand->gpus_per_task * tasks));
	/* The index knows only the memory of the cores' own nodes. */
	if (demand->request.kind)
		memory = 0;
	if (demand->counts_memory)
		snuma_query_require(
			&query, index, SNUMA_FREE_MEMORY,
			(int)snuma_min64(memory / SNUMA_MEMORY_UNIT, INT_MAX));
	if (is_local_to_one(offer))
		levels |= snuma_levels_of(SNUMA_NUMA);
	/* With --mem, a host that takes more tasks needs less for each. */
	if (snuma_rungs[rung].memory == SNUMA_NONE_REMOTE)
		require_share(&query, offer, memory / tasks);
	else if (is_local_to_one(offer))
		require_share(&query, offer,
			      demand->memory_per_cpu * demand->cpus_per_task +
				      demand->memory_per_host /
					      demand->max_host_tasks);
	for (int level = SNUMA_L3; level < SNUMA_LEVELS; level++)
		require_level(&query, offer, levels, level, tasks);
	return query;
}
