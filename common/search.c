/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/search.h"

#include <limits.h>
#include <stdlib.h>

#include "common/bounds.h"
#include "common/span.h"
#include "common/split.h"

/* How many hosts that fit are compared. */
#define LOOK_AHEAD 8
/* How many hosts may fail a rung before a lower one will do. */
#define PATIENCE 8

struct search {
	const snuma_offer_t *offer;
	const snuma_demand_t *demand;
	int words;
	uint64_t *pool; /* the hosts of this tier that are not gathered yet */
	snuma_choice_t even;     /* hosts that hold an even part of the tasks */
	snuma_choice_t gathered; /* hosts with the most that each holds */
	int required;            /* the first of the gathered */
	int64_t total;           /* of the gathered */
	bool whole_tasks; /* the choice keeps tasks whole at the price of hosts
			   */
};

/* Where no host is in use, all that suit are equally good. */
static int first_rung(const snuma_offer_t *offer)
{
	if (snuma_moment_is_now(&offer->moment) && !offer->demand->whole_host)
		return 0;
	return SNUMA_LAST_RUNG;
}

/* Compares hosts of a query from *from on, until so many have failed. */
static int compare_hosts(const snuma_offer_t *offer, const snuma_query_t *query,
			 int tasks, int rung, int *from, int patience)
{
	int wanted = first_rung(offer) ? 1 : LOOK_AHEAD, best = -1;
	int64_t best_cost = SNUMA_NO_FIT;

	while (wanted && patience &&
	       (*from = snuma_query_next(query, *from)) >= 0) {
		int host = (*from)++;
		int64_t cost;

		/*
		 * An empty host is no closer a fit than one that is found
		 * already.
		 */
		if (best >= 0 &&
		    offer->ledger->first_end[host] == SNUMA_NEVER &&
		    offer->ledger->hosts[host].shape ==
			    offer->ledger->hosts[best].shape) {
			wanted--;
			continue;
		}
		cost = snuma_offer_rate(offer, host, tasks, rung);
		if (cost < best_cost) {
			best_cost = cost;
			best = host;
		}
		if (best >= 0)
			wanted--;
		else
			patience--;
	}
	return best;
}

/*
 * The first hosts may be crowded with ones that nearly fit. So after a few
 * failures the query asks for more room, and only the last rung sees them all.
 */
static int best_on_rung(const struct search *search, const uint64_t *hosts,
			int tasks, int rung, int from)
{
	const snuma_offer_t *offer = search->offer;
	snuma_query_t all = snuma_offer_query(offer, hosts, tasks, rung);
	int best = compare_hosts(offer, &all, tasks, rung, &from, PATIENCE);
	int cpus = tasks * search->demand->cpus_per_task,
	    most = offer->ledger->most_cpus;

	for (int next = from;
	     best < 0 && next >= 0 && cpus < most && !first_rung(offer);) {
		snuma_query_t roomy = all;

		cpus = snuma_min(cpus + snuma_div_up(most, 3), most);
		snuma_query_require(&roomy, offer->ledger->index,
				    SNUMA_FREE_CPUS, cpus);
		best = compare_hosts(offer, &roomy, tasks, rung, &next,
				     PATIENCE);
	}
	if (best < 0 && from >= 0 && rung == SNUMA_LAST_RUNG)
		best = compare_hosts(offer, &all, tasks, rung, &from, INT_MAX);
	return best;
}

/*
 * A host beside other jobs, in as fine a unit as can be, leaves whole units
 * free.
 */
static int best_in_company(const struct search *search, int tasks, int rung,
			   int from)
{
	const snuma_crowd_t *crowd = search->offer->ledger->crowd;
	uint64_t *hosts;
	int best = -1;

	if (!crowd || !snuma_moment_is_now(&search->offer->moment))
		return -1;
	hosts = snuma_resize(NULL, search->words, sizeof(uint64_t));
	for (int grain = 0; best < 0 && grain < SNUMA_MAX_GRAINS; grain++)
		if (snuma_crowd_within(crowd, grain, search->pool, hosts))
			best = best_on_rung(search, hosts, tasks, rung, from);
	free(hosts);
	return best;
}

/* The best host of the pool for all these tasks, on rungs before end; or -1. */
static int best_host(const struct search *search, int tasks, int rung, int end)
{
	snuma_query_t query = snuma_offer_query(search->offer, search->pool,
						tasks, SNUMA_LAST_RUNG);
	int from = snuma_query_next(&query, 0), best = -1;

	rung = snuma_max(rung, first_rung(search->offer));
	for (; from >= 0 && best < 0 && rung < end; rung++) {
		best = best_in_company(search, tasks, rung, from);
		if (best < 0)
			best = best_on_rung(search, search->pool, tasks, rung,
					    from);
	}
	return best;
}

/* Collects hosts of the pool, and takes them out of it. */
static void collect_even(struct search *search, int tasks, int rung)
{
	const snuma_offer_t *offer = search->offer;
	snuma_query_t query =
		snuma_offer_query(offer, search->pool, tasks, rung);
	int patience = PATIENCE;

	for (int host = snuma_query_next(&query, 0);
	     host >= 0 && search->even.count < search->demand->min_hosts;
	     host = snuma_query_next(&query, host + 1)) {
		if (rung == SNUMA_LAST_RUNG ?
			    snuma_offer_holds(offer, host, tasks) :
			    snuma_offer_rate(offer, host, tasks, rung) !=
				    SNUMA_NO_FIT) {
			snuma_choice_add(&search->even, host, tasks);
			snuma_bits_clear(search->pool, host);
		} else if (rung < SNUMA_LAST_RUNG && !--patience) {
			return;
		}
	}
}

/* A job that names a number of hosts gets an even split where it can. */
static bool split_evenly(struct search *search, snuma_choice_t *choice)
{
	const snuma_demand_t *demand = search->demand;
	int tasks = snuma_div_up(demand->tasks, demand->min_hosts);
	int first = search->even.count;

	for (int rung = first_rung(search->offer); rung < SNUMA_RUNGS; rung++)
		collect_even(search, tasks, rung);
	for (int i = first; i < search->even.count; i++) {
		snuma_spot_t *spot = &search->even.spots[i];

		snuma_bits_set(search->pool, spot->host);
		if (demand->min_host_tasks < demand->max_host_tasks)
			spot->tasks =
				snuma_offer_most(search->offer, spot->host);
	}
	return first < search->even.count &&
	       search->even.count == demand->min_hosts &&
	       snuma_split(search->offer, &search->even, 0, choice);
}

static bool has_enough(const struct search *search)
{
	return search->total >= search->demand->tasks &&
	       search->gathered.count >= search->demand->min_hosts;
}

/* A job's last few tasks go to a host that they fit closely. */
static void gather_host(struct search *search, int host, bool sparing)
{
	const snuma_demand_t *demand = search->demand;
	int most = snuma_offer_most(search->offer, host);
	int64_t left = demand->tasks - search->total;

	if (sparing && demand->min_hosts == 1 && left < most &&
	    left >= demand->min_host_tasks) {
		int closer = best_host(search, (int)left, 0, SNUMA_RUNGS);

		if (closer >= 0) {
			host = closer;
			most = snuma_offer_most(search->offer, host);
		}
	}
	snuma_bits_clear(search->pool, host);
	if (most)
		snuma_choice_add(&search->gathered, host, most);
	search->total += most;
}

/*
 * Gathers hosts with so many free CPUs; if sparing, only until it has enough.
 */
static void gather(struct search *search, int cpus, bool sparing)
{
	snuma_query_t query = snuma_offer_query(search->offer, search->pool,
						search->demand->min_host_tasks,
						SNUMA_LAST_RUNG);

	snuma_query_require(&query, search->offer->ledger->index,
			    SNUMA_FREE_CPUS, cpus);
	for (int host = snuma_query_next(&query, 0);
	     host >= 0 && !(sparing && has_enough(search));
	     host = snuma_query_next(&query, host + 1))
		gather_host(search, host, sparing);
}

/* The index tells sizes roughly, so a larger host may have made one needless.
 */
static void put_needless_last(struct search *search, int first)
{
	snuma_choice_t *gathered = &search->gathered;

	for (int i = first;
	     gathered->count > search->demand->min_hosts && i < gathered->count;
	     i++) {
		if (search->total - gathered->spots[i].tasks >=
		    search->demand->tasks) {
			snuma_split_sort(gathered->spots + first,
					 gathered->count - first);
			return;
		}
	}
}

static bool split_largest_first(struct search *search, snuma_choice_t *choice)
{
	const snuma_offer_t *offer = search->offer;
	int first = search->gathered.count;

	if (snuma_moment_is_now(&offer->moment))
		for (int cpus = offer->ledger->most_cpus;
		     cpus > 0 && !has_enough(search);
		     cpus = snuma_index_step_below(cpus))
			gather(search, cpus, true);
	else if (offer->moment.at == SNUMA_NEVER)
		gather(search, 0, true);
	put_needless_last(search, first);
	if (first < search->gathered.count && has_enough(search) &&
	    snuma_split(offer, &search->gathered, search->required, choice))
		return true;

	first = search->gathered.count;
	gather(search, 0, false);
	if (first == search->gathered.count || !has_enough(search))
		return false;
	snuma_split_sort(search->gathered.spots + first,
			 search->gathered.count - first);
	return snuma_split(offer, &search->gathered, search->required, choice);
}

static bool on_one_host(const struct search *search, int rung, int end,
			snuma_choice_t *choice)
{
	const snuma_demand_t *demand = search->demand;
	int host;

	if (demand->min_hosts > 1 || demand->tasks > demand->max_host_tasks)
		return false;
	host = best_host(search, demand->tasks, rung, end);
	if (host < 0)
		return false;
	choice->count = 0;
	snuma_choice_add(choice, host, demand->tasks);
	return true;
}

/* Whether the hosts' last cores leave fewer threads idle than make up a core.
 */
static bool wastes_no_core(const snuma_offer_t *offer,
			   const snuma_choice_t *choice)
{
	int spare = 0, per_core = 1;

	for (int i = 0; i < choice->count; i++) {
		snuma_size_t size = snuma_demand_size(
			offer->demand,
			&offer->ledger->hosts[choice->spots[i].host],
			choice->spots[i].tasks);

		spare += size.cores * size.per_core - size.tasks * size.width;
		per_core = snuma_max(per_core, size.per_core);
	}
	return spare < per_core;
}

/*
 * A small job of threaded tasks gets a further host rather than split a task
 * over nodes, if that costs it no more CPUs, memory or GPUs. Tasks of one CPU
 * are never split, so a script that runs -n threads itself keeps its one host.
 */
static bool with_tasks_whole(struct search *search, snuma_choice_t *choice)
{
	snuma_demand_t scoped = *search->demand;
	snuma_offer_t offer = *search->offer;

	if (first_rung(&offer) || scoped.request.scope ||
	    snuma_request_has_terms(&scoped.request) || scoped.max_hosts == 1 ||
	    scoped.cpus_per_task == 1 || !scoped.memory_per_cpu ||
	    scoped.gpus_per_host ||
	    (int64_t)scoped.tasks * scoped.cpus_per_task >
		    offer.ledger->most_cpus)
		return false;
	scoped.request.scope = SNUMA_NUMA;
	offer.demand = &scoped;
	offer.hosts = search->pool;
	search->whole_tasks = snuma_search(&offer, choice) &&
			      snuma_offer_holds_all(search->offer, choice) &&
			      wastes_no_core(search->offer, choice);
	return search->whole_tasks;
}

static bool search_tier(struct search *search, snuma_choice_t *choice)
{
	const snuma_demand_t *demand = search->demand;

	if (search->required)
		return split_largest_first(search, choice);
	if (demand->min_hosts > 1 && split_evenly(search, choice))
		return true;
	if (on_one_host(search, 0, SNUMA_SPLIT_RUNG, choice) ||
	    (demand->min_hosts == 1 && with_tasks_whole(search, choice)) ||
	    on_one_host(search, SNUMA_SPLIT_RUNG, SNUMA_RUNGS, choice))
		return true;
	/* With no choice in the counts, the even split was the only one. */
	if (demand->max_hosts == 1 ||
	    (demand->min_hosts == demand->max_hosts &&
	     demand->min_host_tasks == demand->max_host_tasks))
		return false;
	return split_largest_first(search, choice);
}

static bool search_tiers(struct search *search, snuma_choice_t *choice)
{
	const snuma_offer_t *offer = search->offer;
	bool found = false;
	int count;
	const uint64_t *tiers = snuma_ledger_tiers(offer->ledger, &count);

	search->pool = snuma_resize(NULL, search->words, sizeof(uint64_t));
	for (int tier = 0; tier < count && !found; tier++) {
		uint64_t any = 0;

		for (int i = 0; i < search->words; i++) {
			search->pool[i] = offer->hosts[i] & tiers[i];
			any |= search->pool[i];
		}
		for (int i = 0; i < search->required; i++)
			snuma_bits_clear(search->pool,
					 search->gathered.spots[i].host);
		found = any && search_tier(search, choice);
		tiers += search->words;
	}
	free(search->pool);
	return found;
}

static bool search_with_required(struct search *search, snuma_choice_t *choice)
{
	const snuma_offer_t *offer = search->offer;

	snuma_each_host(host, offer->required, search->words) {
		int most = offer->ledger->hosts[host].shape ?
				   snuma_offer_most(offer, host) :
				   0;

		if (!most)
			return false;
		snuma_choice_add(&search->gathered, host, most);
		search->total += most;
		search->required++;
	}
	if (has_enough(search) &&
	    snuma_split(offer, &search->gathered, search->required, choice))
		return true;
	return search->required < search->demand->max_hosts &&
	       search_tiers(search, choice);
}

/* Says in settled, which is optional, whether units have had their say. */
static bool search_hosts(const snuma_offer_t *offer, snuma_choice_t *choice,
			 bool *settled)
{
	struct search search = {.offer = offer,
				.demand = offer->demand,
				.words = offer->ledger->words};
	bool found = offer->required ? search_with_required(&search, choice) :
				       search_tiers(&search, choice);

	if (settled)
		*settled = !found || choice->count == 1 || search.whole_tasks;
	snuma_choice_free(&search.even);
	snuma_choice_free(&search.gathered);
	return found;
}

bool snuma_search_among(const snuma_offer_t *offer, const snuma_choice_t *hosts,
			snuma_choice_t *choice)
{
	int words = offer->ledger->words;
	uint64_t *set = snuma_choice_hosts(hosts, words), *required = NULL;
	snuma_offer_t among = *offer;
	bool found;

	if (offer->required) {
		required = snuma_choice_hosts(hosts, words);
		snuma_bits_and(required, offer->required, words);
	}
	among.hosts = set;
	among.required = required && snuma_bits_next(required, words, 0) >= 0 ?
				 required :
				 NULL;
	found = search_hosts(&among, choice, NULL);
	free(set);
	free(required);
	return found;
}

/* Moves a job with no --cu to fewer units. A split that is even stays so. */
static bool draw_together(const snuma_offer_t *offer, snuma_choice_t *choice)
{
	const snuma_demand_t *demand = offer->demand;
	int least =
		demand->min_hosts > 1 ? demand->tasks : demand->min_host_tasks;
	snuma_choice_t closer = {0};
	bool found;

	for (int i = 0; i < choice->count; i++)
		least = snuma_min(least, choice->spots[i].tasks);
	found = snuma_span(offer, least, &closer);
	if (found)
		snuma_choice_swap(choice, &closer);
	snuma_choice_free(&closer);
	return found || snuma_bounds_allow(offer, choice) ||
	       snuma_span(offer, demand->min_host_tasks, choice);
}

/*
 * Where all weigh the same, a job that needs several hosts need not find any
 * first.
 */
static bool spans_at_once(const snuma_offer_t *offer, snuma_choice_t *choice)
{
	const snuma_demand_t *demand = offer->demand;
	int tiers;

	snuma_ledger_tiers(offer->ledger, &tiers);
	if (tiers > 1)
		return false;
	if (demand->min_hosts > 1)
		return snuma_span(
			offer, snuma_div_up(demand->tasks, demand->min_hosts),
			choice);
	return (int64_t)demand->tasks * demand->cpus_per_task >
		       offer->ledger->most_cpus &&
	       snuma_span(offer, demand->min_host_tasks, choice);
}

static bool search(const snuma_offer_t *offer, snuma_choice_t *choice,
		   bool any_will_do)
{
	const snuma_demand_t *demand = offer->demand;
	bool found, settled;

	if (demand->request.cu.count)
		return snuma_span(offer, demand->min_host_tasks, choice);
	if (offer->ledger->units && !any_will_do &&
	    spans_at_once(offer, choice))
		return true;
	found = search_hosts(offer, choice, &settled);
	if (settled || !offer->ledger->units)
		return found;
	return (any_will_do && snuma_bounds_allow(offer, choice)) ||
	       draw_together(offer, choice);
}

bool snuma_search(const snuma_offer_t *offer, snuma_choice_t *choice)
{
	return search(offer, choice, offer->moment.at == SNUMA_NEVER);
}

bool snuma_search_succeeds(const snuma_offer_t *offer)
{
	snuma_choice_t choice = {0};
	bool found = search(offer, &choice, true);

	snuma_choice_free(&choice);
	return found;
}
