/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slots.h"

#include <stdlib.h>

static bool is_required(const snuma_offer_t *offer, int host)
{
	return offer->required && snuma_bits_test(offer->required, host);
}

static int rank_of(const snuma_offer_t *offer, const snuma_spot_t *spot)
{
	int most = offer->ledger->most_cpus;

	return (is_required(offer, spot->host) ? 0 : most) + most -
	       snuma_min(spot->tasks, most);
}

static void sort(const snuma_offer_t *offer, snuma_choice_t *hosts)
{
	int ranks = 2 * offer->ledger->most_cpus + 1;
	int *starts = snuma_alloc(ranks + 1, sizeof(int));
	snuma_spot_t *sorted =
		snuma_resize(NULL, hosts->space, sizeof(snuma_spot_t));

	for (int i = 0; i < hosts->count; i++)
		starts[rank_of(offer, &hosts->spots[i]) + 1]++;
	for (int rank = 1; rank < ranks; rank++)
		starts[rank] += starts[rank - 1];
	for (int i = 0; i < hosts->count; i++)
		sorted[starts[rank_of(offer, &hosts->spots[i])]++] =
			hosts->spots[i];
	free(hosts->spots);
	hosts->spots = sorted;
	free(starts);
}

void snuma_slots_survey(const snuma_offer_t *offer, int least,
			snuma_choice_t *hosts)
{
	snuma_query_t query =
		snuma_offer_query(offer, offer->hosts, least, SNUMA_LAST_RUNG);
	snuma_demand_t endless = *offer->demand;
	snuma_offer_t loose = *offer;

	if (endless.min_hosts == 1 ||
	    endless.min_host_tasks < endless.max_host_tasks)
		endless.max_host_tasks = offer->ledger->most_cpus;
	loose.demand = &endless;
	hosts->count = 0;
	for (int host = snuma_query_next(&query, 0); host >= 0;
	     host = snuma_query_next(&query, host + 1)) {
		int slots = offer->ledger->hosts[host].shape ?
				    snuma_offer_most(&loose, host) :
				    0;

		if (slots >= least)
			snuma_choice_add(hosts, host, slots);
	}
	if (hosts->count)
		sort(offer, hosts);
}

static void add_to_group(const snuma_offer_t *offer, snuma_group_t *group,
			 const snuma_spot_t *spot)
{
	if (group->count < offer->demand->max_hosts)
		group->tasks += snuma_slots_usable(offer->demand, spot);
	group->slots += spot->tasks;
	group->required += is_required(offer, spot->host);
	group->spots[group->count++] = *spot;
}

void snuma_slots_group(const snuma_offer_t *offer, const snuma_choice_t *hosts,
		       int grain, snuma_groups_t *groups)
{
	const snuma_units_t *units = offer->ledger->units;
	const int *unit_of = units->unit_of[grain];
	/*
	 * First each unit's count of hosts, then its group. -1 has a place too.
	 */
	int *table = snuma_alloc(units->count + 1, sizeof(int)),
	    *of = table + 1;
	int count = 0, used = 0;

	for (int i = 0; i < hosts->count; i++)
		count += !of[unit_of[hosts->spots[i].host]]++;
	*groups = (snuma_groups_t){
		.groups = snuma_alloc(count, sizeof(snuma_group_t)),
		.spots = snuma_alloc(hosts->count, sizeof(snuma_spot_t))};
	for (int i = 0; i <= units->count; i++) {
		int unit = i < units->count ? i : -1;

		if (!of[unit])
			continue;
		groups->groups[groups->count] = (snuma_group_t){
			.unit = unit, .spots = groups->spots + used};
		used += of[unit];
		of[unit] = groups->count++;
	}
	for (int i = 0; i < hosts->count; i++)
		add_to_group(offer,
			     &groups->groups[of[unit_of[hosts->spots[i].host]]],
			     &hosts->spots[i]);
	free(table);
}

void snuma_groups_free(snuma_groups_t *groups)
{
	free(groups->groups);
	free(groups->spots);
}

bool snuma_slots_unit_is_idle(const snuma_offer_t *offer, int number)
{
	const snuma_unit_t *unit = &offer->ledger->units->units[number];

	for (int i = 0; i < unit->host_count; i++)
		if (!snuma_view_is_idle(&offer->ledger->hosts[unit->hosts[i]],
					&offer->moment))
			return false;
	return true;
}
