/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/why.h"

#include <stdarg.h>

#include "common/search.h"

/* The job with each of its hard options left out in turn, and with none. */
struct variants {
	snuma_demand_t without[SNUMA_FLAGS], plain, any_count;
	unsigned hard;
};

static void vary(struct variants *variants, const snuma_demand_t *demand)
{
	variants->hard = 0;
	for (int option = 0; option < SNUMA_FLAGS; option++) {
		variants->without[option] = *demand;
		snuma_request_unset(&variants->without[option].request, option);
		if (snuma_request_insists(&demand->request, option))
			variants->hard |= 1U << option;
	}
	variants->plain = variants->any_count = *demand;
	variants->plain.request = (snuma_request_t){0};
	variants->any_count.min_host_tasks = 1;
}

static int most_of(const snuma_offer_t *offer, const snuma_demand_t *demand,
		   int host)
{
	snuma_offer_t other = *offer;

	other.demand = demand;
	return snuma_offer_most(&other, host);
}

static snuma_reason_t what_lacks(const snuma_demand_t *demand,
				 const snuma_host_t *host,
				 const snuma_totals_t *now)
{
	snuma_totals_t totals = snuma_view_totals(host, &SNUMA_EMPTY);

	if (!snuma_demand_bound(demand, host, &totals))
		return SNUMA_TOO_SMALL;
	totals.cores = now->cores;
	if (!snuma_demand_bound(demand, host, &totals))
		return SNUMA_LACKS_CPUS;
	totals.gpus = now->gpus;
	return snuma_demand_bound(demand, host, &totals) ? SNUMA_LACKS_MEMORY :
							   SNUMA_LACKS_GPUS;
}

static snuma_reason_t judge(const snuma_offer_t *offer,
			    const struct variants *variants, int number,
			    int *most)
{
	const snuma_host_t *host = &offer->ledger->hosts[number];
	snuma_totals_t totals = snuma_view_totals(host, &offer->moment);
	int bound = snuma_demand_bound(offer->demand, host, &totals);

	*most = bound ? snuma_offer_most(offer, number) : 0;
	if (snuma_view_is_closed(host, &offer->moment))
		return SNUMA_CLOSED;
	if (!bound)
		return what_lacks(offer->demand, host, &totals);
	if (*most == bound)
		return SNUMA_SUITS;
	if (snuma_request_is_hard(&offer->demand->request) &&
	    snuma_shape_is_flat(host->shape))
		return SNUMA_NO_SHAPE;
	snuma_each_node(option, variants->hard)
		if (most_of(offer, &variants->without[option], number) > *most)
			return SNUMA_ONE_OPTION + option;
	if (most_of(offer, &variants->plain, number) > *most)
		return SNUMA_SEVERAL_OPTIONS;
	return host->locals ? SNUMA_GUARDS_LOCAL : SNUMA_LACKS_CPUS;
}

/* An option is a nearer miss than a lack, and after that more room is. */
static void note_miss(const snuma_offer_t *offer,
		      const struct variants *variants, int number,
		      snuma_reason_t reason, snuma_why_t *why)
{
	const snuma_host_t *hosts = offer->ledger->hosts;
	int tasks, nearer = 1;

	if (reason <= SNUMA_CLOSED || reason == SNUMA_SUITS)
		return;
	if (why->nearest >= 0)
		nearer = (reason >= SNUMA_GUARDS_LOCAL) -
			 (why->nearest_reason >= SNUMA_GUARDS_LOCAL);
	if (nearer < 0)
		return;
	tasks = most_of(offer, &variants->any_count, number);
	if (!nearer)
		nearer = tasks - why->nearest_tasks;
	if (!nearer)
		nearer = hosts[number].free_count -
			 hosts[why->nearest].free_count;
	if (nearer > 0) {
		why->nearest = number;
		why->nearest_reason = reason;
		why->nearest_tasks = tasks;
	}
}

void snuma_why(const snuma_offer_t *offer, snuma_why_t *why)
{
	snuma_offer_t relaxed = *offer;
	struct variants variants;

	*why = (snuma_why_t){.fits = snuma_search_succeeds(offer),
			     .nearest = -1};
	vary(&variants, offer->demand);
	snuma_each_host(host, offer->hosts, offer->ledger->words) {
		snuma_reason_t reason;
		int most;

		if (!offer->ledger->hosts[host].shape)
			continue;
		reason = judge(offer, &variants, host, &most);
		why->hosts[reason]++;
		why->tasks += most;
		if (!why->fits)
			note_miss(offer, &variants, host, reason, why);
	}
	snuma_each_node(option, why->fits ? 0 : variants.hard) {
		relaxed.demand = &variants.without[option];
		if (snuma_search_succeeds(&relaxed))
			why->relax |= 1U << option;
	}
}

static const char *const reasons[][2] = {
	{"too_small", "too small even when empty"},
	{"no_shape", "shape not known"},
	{"closed", "in a unit that a job has to itself"},
	{"cpus", "too few free CPUs"},
	{"gpus", "too few free GPUs"},
	{"memory", "too little free memory"},
	{"local_jobs", "memory promised to local jobs"},
	{"options", "several options together"},
	[SNUMA_SUITS] = {"suits", "room for some tasks"},
};

const char *snuma_reason_name(snuma_reason_t reason)
{
	return reasons[reason][0] ?
		       reasons[reason][0] :
		       snuma_option_name(reason - SNUMA_ONE_OPTION);
}

static void append(snuma_error_t *line, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

static void append(snuma_error_t *line, const char *format, ...)
{
	size_t length = strlen(line->text);
	va_list args;

	va_start(args, format);
	vsnprintf(line->text + length, sizeof(line->text) - length, format,
		  args);
	va_end(args);
}

snuma_error_t snuma_reason_phrase(snuma_reason_t reason,
				  const snuma_request_t *request)
{
	snuma_error_t phrase = {""};

	if (reasons[reason][1])
		append(&phrase, "%s", reasons[reason][1]);
	else
		append(&phrase, "no room for %s",
		       snuma_request_flag(request, reason - SNUMA_ONE_OPTION)
			       .text);
	return phrase;
}

snuma_error_t snuma_why_host(const snuma_offer_t *offer, int number)
{
	const snuma_host_t *host = &offer->ledger->hosts[number];
	const snuma_request_t *request = &offer->demand->request;
	snuma_levels_t levels = snuma_request_levels(request);
	int counts[SNUMA_MAX_DOMAINS];
	snuma_error_t line = {""};
	int64_t room = 0;
	snuma_view_t view;

	snuma_view_host(&view, offer->ledger, number, &SNUMA_NOW, request);
	snuma_shape_count(view.shape, &view.free, counts);
	append(&line, "%d CPUs", counts[0] * host->cpus_per_core);
	if (host->gpus)
		append(&line, ", %d GPUs", host->free_gpus);
	append(&line, " and %s are free",
	       snuma_amount(snuma_max64(host->free_memory, 0)).text);

	if (request->unit_type < SNUMA_LEVELS)
		levels |= snuma_levels_of(request->unit_type);
	levels |= snuma_levels_of(request->exclusive[SNUMA_FROM_JOBS]);
	snuma_each_node(level, levels) {
		int most = 0;

		snuma_each_domain(domain, view.shape, level)
			most = snuma_max(most, counts[domain->around[level]]);
		append(&line, ", at most %d CPUs in one %s",
		       most * host->cpus_per_core, snuma_level_noun(level));
	}
	snuma_each_node(node, snuma_shape_homes(view.shape, &view.free))
		room = snuma_max64(room, view.room[node]);
	if (snuma_request_is_local(request))
		append(&line, ", at most %s on one node with a free core",
		       snuma_amount(room).text);
	return line;
}

snuma_error_t snuma_why_briefly(const snuma_why_t *why,
				const snuma_request_t *request)
{
	snuma_error_t line = {""};
	const char *before = "; would start without ";

	if (why->fits ||
	    (!snuma_request_is_strict(request) &&
	     !why->hosts[SNUMA_GUARDS_LOCAL] && !why->hosts[SNUMA_CLOSED]))
		return line;
	for (int reason = SNUMA_REASONS - 1; reason >= 0; reason--)
		if (why->hosts[reason])
			append(&line, "%s%d host%s: %s",
			       line.text[0] ? "; " : "", why->hosts[reason],
			       why->hosts[reason] == 1 ? "" : "s",
			       snuma_reason_phrase(reason, request).text);
	snuma_each_node(option, why->relax) {
		append(&line, "%s%s", before,
		       snuma_request_flag(request, option).text);
		before = " or ";
	}
	return line;
}
