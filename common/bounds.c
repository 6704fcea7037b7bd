/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bounds.h"

#include <limits.h>
#include <stdlib.h>

#include "common/quota.h"

static bool quotas_hold(const snuma_demand_t *demand,
			const snuma_clause_t *clause,
			const snuma_groups_t *groups)
{
	int64_t low = INT_MAX, high = 0, slack = 0;
	int short_ones = 0;

	for (int i = 0; i < groups->count; i++) {
		const snuma_group_t *group = &groups->groups[i];
		/* Over whole hosts srun deals for itself. */
		int leeway = demand->whole_host ? group->count : 0;

		low = snuma_min64(low, group->slots);
		high = snuma_max64(high, group->slots);
		slack = snuma_max64(slack, leeway);
		short_ones += group->slots + leeway < clause->usable;
	}
	return short_ones <= 1 &&
	       (!clause->balance ||
		high - low <= snuma_max64(slack, snuma_quota_step(demand)));
}

static bool clause_holds(const snuma_offer_t *offer, int grain,
			 const snuma_clause_t *clause,
			 const snuma_choice_t *choice)
{
	const snuma_unit_t *units = offer->ledger->units->units;
	snuma_groups_t groups;
	bool ok;

	snuma_slots_group(offer, choice, grain, &groups);
	ok = (!clause->most || groups.count <= clause->most) &&
	     (!clause->whole || groups.count == clause->whole) &&
	     quotas_hold(offer->demand, clause, &groups);
	for (int i = 0; ok && i < groups.count; i++) {
		int unit = groups.groups[i].unit;

		ok = unit >= 0 &&
		     (!clause->whole ||
		      groups.groups[i].count == units[unit].host_count) &&
		     (!clause->excl || snuma_slots_unit_is_idle(offer, unit));
	}
	snuma_groups_free(&groups);
	return ok;
}

bool snuma_bounds_allow(const snuma_offer_t *offer,
			const snuma_choice_t *choice)
{
	const snuma_units_t *units = offer->ledger->units;
	const snuma_cu_t *cu = &offer->demand->request.cu;
	snuma_clauses_t clauses;

	if (!units)
		return !cu->count;
	if (units->apart && choice->count > 1 &&
	    !clause_holds(offer, SNUMA_ISLAND, &(snuma_clause_t){.most = 1},
			  choice))
		return false;
	if (!cu->count)
		return true;
	if (!snuma_cu_resolve(cu, units, &clauses, NULL))
		return false;
	for (int grain = 0; grain < SNUMA_MAX_GRAINS; grain++)
		if (clauses.at[grain] &&
		    !clause_holds(offer, grain, clauses.at[grain], choice))
			return false;
	return true;
}

bool snuma_bounds_add_excluded(const snuma_ledger_t *ledger,
			       const snuma_request_t *request, uint64_t *hosts)
{
	snuma_clauses_t clauses;

	if (!snuma_cu_excludes(&request->cu) ||
	    !snuma_cu_resolve(&request->cu, ledger->units, &clauses, NULL))
		return false;
	snuma_units_widen(ledger->units, clauses.excluded, hosts);
	return true;
}

void snuma_bounds_exclude(snuma_ledger_t *ledger,
			  const snuma_request_t *request, const uint64_t *hosts,
			  const snuma_hold_t *hold)
{
	size_t size = ledger->words * sizeof(uint64_t);
	uint64_t *all;

	if (!snuma_cu_excludes(&request->cu))
		return;
	all = memcpy(snuma_alloc(1, size), hosts, size);
	snuma_bounds_add_excluded(ledger, request, all);
	snuma_each_host(host, all, ledger->words)
		if (ledger->hosts[host].shape)
			snuma_ledger_close(ledger, host, hold->job, hold->end);
	free(all);
}
