/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/preempt.h"

#include <stdlib.h>

#include "common/bounds.h"
#include "common/search.h"

/* Gives the holds of one rank on the chosen hosts another. */
static void rerank(const snuma_offer_t *offer, const snuma_choice_t *choice,
		   int from, int to)
{
	for (int i = 0; i < choice->count; i++)
		snuma_each_hold(hold,
				&offer->ledger->hosts[choice->spots[i].host])
			if (hold->rank == from)
				hold->rank = to;
}

static bool still_fits(const snuma_offer_t *offer, const snuma_choice_t *choice,
		       int rank)
{
	for (int i = 0; i < choice->count; i++) {
		const snuma_spot_t *spot = &choice->spots[i];
		bool affected = false;

		snuma_each_hold(hold, &offer->ledger->hosts[spot->host])
			affected |= hold->rank == rank;
		if (affected &&
		    !snuma_offer_holds(offer, spot->host, spot->tasks))
			return false;
	}
	return true;
}

/* Marks the jobs that are in the way. Returns whether some might be spared. */
static bool mark_needed(const snuma_offer_t *offer,
			const snuma_choice_t *choice, bool *needed)
{
	const snuma_ledger_t *ledger = offer->ledger;
	uint64_t *hosts = snuma_choice_hosts(choice, ledger->words);
	bool excludes = snuma_bounds_add_excluded(
		ledger, &offer->demand->request, hosts);

	snuma_each_host(host, hosts, ledger->words)
		snuma_each_hold(hold, &ledger->hosts[host])
			if (hold->rank && hold->rank <= offer->moment.evict)
				needed[hold->rank] = true;
	free(hosts);
	return !excludes;
}

bool snuma_preempt(const snuma_offer_t *original, int ranks, bool *needed,
		   snuma_choice_t *choice)
{
	snuma_offer_t offer = *original;
	int low = 1, high = ranks, kept = ranks + 1;

	offer.moment.evict = ranks;
	if (!ranks || !snuma_search_succeeds(&offer))
		return false;
	while (low < high) {
		offer.moment.evict = low + (high - low) / 2;
		if (snuma_search_succeeds(&offer))
			high = offer.moment.evict;
		else
			low = offer.moment.evict + 1;
	}
	offer.moment.evict = high;
	snuma_search(&offer, choice);

	memset(needed, 0, (ranks + 1) * sizeof(bool));
	if (!mark_needed(&offer, choice, needed))
		return true;
	for (int rank = high; rank; rank--) {
		if (!needed[rank])
			continue;
		rerank(&offer, choice, rank, kept);
		needed[rank] = !still_fits(&offer, choice, kept);
		rerank(&offer, choice, kept, needed[rank] ? rank : 0);
	}
	return true;
}
