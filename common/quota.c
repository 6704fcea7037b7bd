/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/quota.h"

#include <stdlib.h>

#include "common/search.h"
#include "common/split.h"

/* One unit's part of the job. */
struct part {
	const snuma_group_t *group;
	int low, high; /* tasks that it may get */
	/* The sums of those, and the hosts, of all later parts. */
	int64_t low_after, high_after, hosts_after;

	int tasks;
	int fewest, most; /* hosts over which those can lie */
};

struct sharing {
	const snuma_offer_t *offer;
	struct part *parts;
	int count, step;
	int64_t *effort;
	int left;
	int64_t fewest, most; /* hosts of the parts that have their tasks */
};

static bool count_hosts(const snuma_demand_t *demand, struct part *part)
{
	const snuma_group_t *group = part->group;
	int held = 0;

	part->fewest = 0;
	while (part->fewest < group->count &&
	       (held < part->tasks || part->fewest < group->required))
		held += snuma_slots_usable(demand,
					   &group->spots[part->fewest++]);
	part->most =
		snuma_min(group->count, part->tasks / demand->min_host_tasks);
	return held >= part->tasks && part->fewest <= part->most;
}

/*
 * Lowers a part's tasks to the next count that leaves the later ones a chance.
 */
static bool lower(struct sharing *sharing, int at)
{
	const snuma_demand_t *demand = sharing->offer->demand;
	struct part *part = &sharing->parts[at];
	int64_t low = snuma_max64(part->low, sharing->left - part->high_after);

	while ((part->tasks -= sharing->step) >= low) {
		int rest = sharing->left - part->tasks;
		int fewest =
			snuma_max(sharing->count - at - 1,
				  snuma_div_up(rest, demand->max_host_tasks));
		int64_t most = snuma_min64(part->hosts_after,
					   rest / demand->min_host_tasks);

		--*sharing->effort;
		if (count_hosts(demand, part) &&
		    sharing->fewest + part->fewest + fewest <=
			    demand->max_hosts &&
		    sharing->most + part->most + most >= demand->min_hosts)
			return true;
	}
	return false;
}

static void open_part(const struct sharing *sharing, struct part *part)
{
	int high =
		(int)snuma_min64(part->high, sharing->left - part->low_after);

	part->tasks = high - high % sharing->step + sharing->step;
}

static void book(struct sharing *sharing, const struct part *part, int sign)
{
	sharing->left -= sign * part->tasks;
	sharing->fewest += (int64_t)sign * part->fewest;
	sharing->most += (int64_t)sign * part->most;
}

/* Places one part as a job of its own, and adds it to the choice. */
static bool place_part(const snuma_offer_t *offer, const struct part *part,
		       int hosts, snuma_choice_t *choice)
{
	snuma_choice_t pool = {part->group->spots, part->group->count, 0};
	snuma_demand_t demand = *offer->demand;
	snuma_offer_t own = *offer;
	snuma_choice_t found = {0};
	bool ok;

	demand.tasks = part->tasks;
	demand.min_hosts = demand.max_hosts = hosts;
	demand.max_host_tasks =
		snuma_min(demand.max_host_tasks,
			  part->tasks - (hosts - 1) * demand.min_host_tasks);
	own.demand = &demand;
	ok = snuma_search_among(&own, &pool, &found);
	for (int i = 0; ok && i < found.count; i++)
		snuma_choice_add(choice, found.spots[i].host,
				 found.spots[i].tasks);
	snuma_choice_free(&found);
	return ok;
}

/* Hosts that the job wants beyond the fewest are dealt round the parts. */
static bool place_parts(const struct sharing *sharing, snuma_choice_t *choice)
{
	int64_t more = sharing->offer->demand->min_hosts - sharing->fewest;
	int *hosts = snuma_alloc(sharing->count, sizeof(int));
	bool ok = true;

	for (int i = 0; i < sharing->count; i++)
		hosts[i] = sharing->parts[i].fewest;
	for (int i = 0; more > 0; i = (i + 1) % sharing->count) {
		if (hosts[i] < sharing->parts[i].most) {
			hosts[i]++;
			more--;
		}
	}
	choice->count = 0;
	for (int i = 0; ok && i < sharing->count; i++) {
		*sharing->effort -= sharing->parts[i].group->count + 64;
		ok = place_part(sharing->offer, &sharing->parts[i], hosts[i],
				choice);
	}
	free(hosts);
	return ok;
}

static bool share(struct sharing *sharing, snuma_choice_t *choice)
{
	struct part *parts = sharing->parts;
	int at = 0;

	for (int i = sharing->count - 1; i >= 0; i--) {
		if (parts[i].low > parts[i].high)
			return false;
		if (!i)
			break;
		parts[i - 1].low_after = parts[i].low_after + parts[i].low;
		parts[i - 1].high_after = parts[i].high_after + parts[i].high;
		parts[i - 1].hosts_after =
			parts[i].hosts_after + parts[i].group->count;
	}
	sharing->left = sharing->offer->demand->tasks;
	sharing->fewest = sharing->most = 0;
	open_part(sharing, &parts[0]);
	for (;;) {
		if (lower(sharing, at)) {
			book(sharing, &parts[at], 1);
			if (at + 1 < sharing->count) {
				open_part(sharing, &parts[++at]);
				continue;
			}
			if (place_parts(sharing, choice))
				return true;
		} else {
			at--;
		}
		if (at < 0 || *sharing->effort < 0)
			return false;
		book(sharing, &parts[at], -1);
	}
}

/* srun deals tasks evenly over whole hosts, whatever it is told. */
static bool deal_as_srun(const snuma_offer_t *offer, snuma_choice_t *choice)
{
	snuma_choice_t hosts = {0};
	bool ok;

	for (int i = 0; i < choice->count; i++)
		snuma_choice_add(
			&hosts, choice->spots[i].host,
			snuma_offer_most(offer, choice->spots[i].host));
	ok = snuma_split(offer, &hosts, hosts.count, choice);
	snuma_choice_free(&hosts);
	return ok;
}

bool snuma_quota_fill(const snuma_offer_t *offer, const snuma_clause_t *clause,
		      const snuma_group_t *const *groups, int count,
		      int64_t *effort, snuma_choice_t *choice)
{
	const snuma_demand_t *demand = offer->demand;
	struct sharing sharing = {
		offer,  snuma_alloc(count, sizeof(struct part)),
		count,  snuma_quota_step(demand),
		effort, .left = 0};
	int even = snuma_quota_even(demand, count);
	int high = clause->balance ? even + sharing.step : demand->tasks;
	bool ok = false;

	/* With usablecuslots, any one unit can be the last. */
	for (int last = count - 1; !ok && last >= 0; last--) {
		for (int i = 0; i < count; i++)
			sharing.parts[i] = (struct part){
				.group = groups[i],
				.low = clause->balance ? snuma_max(even, 1) :
				       i == last       ? 1 :
							 clause->usable,
				.high = (int)snuma_min64(high,
							 groups[i]->tasks)};
		ok = share(&sharing, choice);
		*effort -= count;
		if (clause->balance || *effort < 0)
			break;
	}
	free(sharing.parts);
	if (ok && demand->whole_host)
		return deal_as_srun(offer, choice);
	if (ok)
		snuma_choice_sort(choice);
	return ok;
}
