/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/room.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/slots.h"

#define SHOWN 6

static int by_room(const void *a, const void *b)
{
	const snuma_group_t *x = a, *y = b;

	return (x->tasks < y->tasks) - (x->tasks > y->tasks);
}

static void describe_grain(FILE *out, const snuma_offer_t *offer,
			   const snuma_choice_t *hosts, int grain,
			   const snuma_clause_t *clause)
{
	const snuma_units_t *units = offer->ledger->units;
	snuma_groups_t all;
	int count = 0;

	snuma_slots_group(offer, hosts, grain, &all);
	for (int i = 0; i < all.count; i++) {
		const snuma_group_t *group = &all.groups[i];

		if (group->unit >= 0 &&
		    (!clause->excl ||
		     snuma_slots_unit_is_idle(offer, group->unit)) &&
		    (!clause->whole ||
		     group->count == units->units[group->unit].host_count))
			all.groups[count++] = *group;
	}
	qsort(all.groups, count, sizeof(snuma_group_t), by_room);
	fprintf(out, "type %s has %d of %d units with %s",
		units->grains.names[grain], count, units->counts[grain],
		clause->excl  ? "no job and room" :
		clause->whole ? "every host free" :
				"room");
	for (int i = 0; i < snuma_min(count, SHOWN); i++)
		fprintf(out, "%s%" PRId64,
			!i             ? ", for " :
			i + 1 == count ? " and " :
					 ", ",
			all.groups[i].tasks);
	if (count)
		fputs(count > SHOWN ? " and no more tasks" :
				      " of the job's tasks",
		      out);
	snuma_groups_free(&all);
}

snuma_error_t snuma_room_describe(const snuma_offer_t *offer)
{
	const snuma_cu_t *cu = &offer->demand->request.cu;
	snuma_choice_t hosts = {0};
	snuma_clauses_t clauses;
	snuma_error_t line = {""};
	snuma_text_t text;
	FILE *out;

	if (!cu->count ||
	    !snuma_cu_resolve(cu, offer->ledger->units, &clauses, &line))
		return line;
	snuma_slots_survey(offer, offer->demand->min_host_tasks, &hosts);
	out = snuma_text_open(&text);
	for (int grain = SNUMA_MAX_GRAINS; grain--;) {
		if (!clauses.at[grain])
			continue;
		describe_grain(out, offer, &hosts, grain, clauses.at[grain]);
		if (grain != clauses.finest)
			fputs("; ", out);
	}
	snuma_fail(&line, "%s", snuma_text_close(&text));
	free(text.data);
	snuma_choice_free(&hosts);
	return line;
}

/* How many units of each size have all their hosts on offer. To be freed. */
static int *count_sizes(const snuma_offer_t *offer, int grain)
{
	const snuma_units_t *units = offer->ledger->units;
	int *counts = snuma_alloc(units->host_count + 1, sizeof(int));

	for (int i = 0; i < units->count; i++) {
		const snuma_unit_t *unit = &units->units[i];
		bool whole = unit->grain == grain;

		for (int j = 0; whole && j < unit->host_count; j++)
			whole = snuma_bits_test(offer->hosts, unit->hosts[j]);
		counts[unit->host_count] += whole;
	}
	return counts;
}

int snuma_room_whole_hosts(const snuma_offer_t *offer, const char *place,
			   snuma_error_t *error)
{
	const snuma_demand_t *demand = offer->demand;
	const snuma_units_t *units = offer->ledger->units;
	int named = demand->min_hosts, best = 0, whole, *counts;
	snuma_clauses_t clauses;

	if (!demand->request.cu.count ||
	    !snuma_cu_resolve(&demand->request.cu, units, &clauses, NULL) ||
	    !(whole = clauses.at[clauses.finest]->whole))
		return 0;
	counts = count_sizes(offer, clauses.finest);
	for (int size = 1; size <= units->host_count; size++)
		if (counts[size] >= whole &&
		    (named == 1 || named == size * whole) &&
		    size * whole <= demand->max_hosts &&
		    size * counts[size] >= best * counts[best])
			best = size;
	free(counts);
	if (best)
		return best * whole;
	snuma_fail(
		error,
		"%s: %s has no %d whole units of type %s and of one size%s",
		snuma_request_flag(&demand->request, SNUMA_OPTION_CU).text,
		place, whole, units->grains.names[clauses.finest],
		named > 1 || demand->max_hosts < units->host_count ?
			" that suit the job's count of hosts and tasks; leave out -N, or ask for more tasks" :
			"; ask for fewer");
	return -1;
}
