/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/forecast.h"

#include <stdlib.h>

#include "common/search.h"

/* Hosts that hold this many times the job leave the search a fair choice. */
#define PLENTY 4

/* The next end of a job on a host, and what the host holds until then. */
struct event {
	time_t at;
	int host;
	int most;
};

struct forecast {
	snuma_offer_t offer; /* of the pool, at the moment reached */
	time_t until;
	uint64_t *pool; /* hosts that hold some tasks */
	int pool_count;
	int64_t total;
	int *holding; /* how many hosts hold each count of tasks */
	int highest;
	struct event *heap;
	int events;
};

static void sift_down(struct forecast *forecast, int at)
{
	struct event *heap = forecast->heap, moved = heap[at];

	for (int child; (child = 2 * at + 1) < forecast->events; at = child) {
		child += child + 1 < forecast->events &&
			 heap[child + 1].at < heap[child].at;
		if (moved.at <= heap[child].at)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

static time_t next_end(const struct forecast *forecast, int host)
{
	snuma_each_hold(hold, &forecast->offer.ledger->hosts[host])
		if (hold->end > forecast->offer.moment.at)
			return hold->end;
	return SNUMA_NEVER;
}

static void tally(struct forecast *forecast, int host, int most, int sign)
{
	if (!most)
		return;
	forecast->holding[most] += sign;
	forecast->highest = snuma_max(forecast->highest, most);
	forecast->total += (int64_t)sign * most;
	forecast->pool_count += sign;
	if (sign > 0)
		snuma_bits_set(forecast->pool, host);
	else
		snuma_bits_clear(forecast->pool, host);
}

/* Whether the largest hosts that the job may have hold all its tasks. */
static bool has_enough(const struct forecast *forecast)
{
	const snuma_demand_t *demand = forecast->offer.demand;
	int hosts = demand->max_hosts;
	int64_t tasks = 0;

	if (forecast->total < demand->tasks ||
	    forecast->pool_count < demand->min_hosts)
		return false;
	if (forecast->pool_count <= hosts)
		return true;
	for (int most = forecast->highest; most && hosts; most--) {
		int taken = snuma_min(hosts, forecast->holding[most]);

		tasks += (int64_t)taken * most;
		hosts -= taken;
	}
	return tasks >= demand->tasks;
}

static bool has_plenty(const struct forecast *forecast)
{
	const snuma_demand_t *demand = forecast->offer.demand;

	if (demand->min_hosts == 1 && forecast->highest >= demand->tasks)
		return true;
	return forecast->total >= (int64_t)PLENTY * demand->tasks &&
	       has_enough(forecast);
}

/*
 * Tallies the hosts of a set at the first moment, and lists their next events.
 * Returns true as soon as the job is seen to fit.
 */
static bool survey(struct forecast *forecast, const uint64_t *hosts,
		   snuma_choice_t *choice)
{
	const snuma_ledger_t *ledger = forecast->offer.ledger;
	const snuma_moment_t *moment = &forecast->offer.moment;
	snuma_offer_t present = forecast->offer;
	snuma_query_t query;
	int roomy, tried = 0;

	/* Hosts where nothing has ended yet are as the index says. */
	present.moment.at = 0;
	query = snuma_offer_query(&present, hosts,
				  present.demand->min_host_tasks,
				  SNUMA_LAST_RUNG);
	roomy = snuma_query_next(&query, 0);

	snuma_each_host(host, hosts, ledger->words) {
		struct event event = {ledger->first_end[host], host, 0};

		if (event.at <= moment->at || host == roomy) {
			event.most = snuma_offer_most(&forecast->offer, host);
			event.at = next_end(forecast, host);
			tally(forecast, host, event.most, 1);
		}
		if (host == roomy)
			roomy = snuma_query_next(&query, host + 1);
		if (event.at <= forecast->until)
			forecast->heap[forecast->events++] = event;
		if (event.most && forecast->pool_count > 2 * tried &&
		    has_plenty(forecast)) {
			if (snuma_search(&forecast->offer, choice))
				return true;
			tried = forecast->pool_count;
		}
	}
	return has_enough(forecast) && snuma_search(&forecast->offer, choice);
}

static bool survey_tiers(struct forecast *forecast, const uint64_t *offered,
			 snuma_choice_t *choice)
{
	snuma_ledger_t *ledger = forecast->offer.ledger;
	uint64_t *hosts = snuma_resize(NULL, ledger->words, sizeof(uint64_t));
	bool found = false;
	int count;
	const uint64_t *tiers = snuma_ledger_tiers(ledger, &count);

	for (int tier = 0; tier < count && !found; tier++) {
		for (int i = 0; i < ledger->words; i++)
			hosts[i] = offered[i] & *tiers++;
		found = survey(forecast, hosts, choice);
	}
	free(hosts);
	return found;
}

static bool advance(struct forecast *forecast, snuma_choice_t *choice)
{
	struct event *first = &forecast->heap[0];
	bool changed = false;

	for (int i = forecast->events / 2 - 1; i >= 0; i--)
		sift_down(forecast, i);
	while (forecast->events) {
		forecast->offer.moment.at = first->at;
		tally(forecast, first->host, first->most, -1);
		first->most = snuma_offer_most(&forecast->offer, first->host);
		tally(forecast, first->host, first->most, 1);
		changed |= first->most > 0;

		first->at = next_end(forecast, first->host);
		if (first->at > forecast->until)
			*first = forecast->heap[--forecast->events];
		sift_down(forecast, 0);

		/*
		 * Jobs that end together are all gone before hosts are chosen.
		 */
		if (!changed || (forecast->events &&
				 first->at == forecast->offer.moment.at &&
				 !has_plenty(forecast)))
			continue;
		if (has_enough(forecast) &&
		    snuma_search(&forecast->offer, choice))
			return true;
		changed = false;
	}
	return false;
}

static int by_time(const void *a, const void *b)
{
	time_t x = *(const time_t *)a, y = *(const time_t *)b;

	return (x > y) - (x < y);
}

/* The offer's own moment, and each later end of a job up to until, in order. */
static time_t *list_ends(const snuma_offer_t *offer, time_t until, int *count)
{
	const snuma_ledger_t *ledger = offer->ledger;
	int space = ledger->host_count + 1;
	time_t *ends = snuma_resize(NULL, space, sizeof(time_t));

	ends[0] = offer->moment.at;
	*count = 1;
	for (int host = 0; host < ledger->host_count; host++) {
		snuma_each_hold(hold, &ledger->hosts[host]) {
			if (hold->end <= ends[0] || hold->end > until ||
			    hold->end == ends[*count - 1])
				continue;
			if (*count == space) {
				space *= 2;
				ends = snuma_resize(ends, space,
						    sizeof(time_t));
			}
			ends[(*count)++] = hold->end;
		}
	}
	qsort(ends, *count, sizeof(time_t), by_time);
	return ends;
}

/*
 * Room on hosts says little of room in units, so such a job's time is bisected.
 */
static bool bisect(const snuma_offer_t *offer, time_t until, time_t *at,
		   snuma_choice_t *choice)
{
	snuma_offer_t later = *offer;
	snuma_choice_t trial = {0};
	int count, low = 0, high;
	time_t *ends = list_ends(offer, until, &count);

	for (high = count; low < high;) {
		/* A job that never fits is found out at once. */
		int middle = high == count ? count - 1 : low + (high - low) / 2;

		later.moment.at = ends[middle];
		if (snuma_search(&later, &trial)) {
			snuma_choice_swap(choice, &trial);
			*at = ends[middle];
			high = middle;
		} else {
			low = middle + 1;
		}
	}
	snuma_choice_free(&trial);
	free(ends);
	return high < count;
}

bool snuma_forecast(const snuma_offer_t *offer, time_t until, time_t *at,
		    snuma_choice_t *choice)
{
	snuma_ledger_t *ledger = offer->ledger;
	struct forecast forecast = {
		.offer = *offer,
		.until = snuma_min64(until, SNUMA_NEVER - 1),
	};
	bool found;

	*at = offer->moment.at;
	if (snuma_moment_is_now(&offer->moment) && snuma_search(offer, choice))
		return true;

	if (offer->demand->request.cu.count ||
	    (ledger->units && ledger->units->apart &&
	     offer->demand->max_hosts > 1))
		return bisect(offer, forecast.until, at, choice);

	forecast.pool = snuma_alloc(ledger->words, sizeof(uint64_t));
	forecast.holding = snuma_alloc(ledger->most_cpus + 1, sizeof(int));
	forecast.heap =
		snuma_resize(NULL, ledger->host_count, sizeof(struct event));
	forecast.offer.hosts = forecast.pool;

	found = survey_tiers(&forecast, offer->hosts, choice) ||
		advance(&forecast, choice);
	*at = forecast.offer.moment.at;
	free(forecast.pool);
	free(forecast.holding);
	free(forecast.heap);
	return found;
}
