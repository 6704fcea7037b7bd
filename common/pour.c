/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/pour.h"

#define COST_BITS 12
#define COST_PARTS 4

int64_t snuma_pour_cost(const snuma_pour_t *pour, int domain)
{
	const snuma_domain_t *domains = pour->shape->domains;
	int64_t cost = domains[domain].size;

	/*
	 * Between equals their surroundings decide, which keeps large ones
	 * whole.
	 */
	for (int i = 0; i < COST_PARTS; i++) {
		int free = pour->free[domain];

		if (pour->fill == SNUMA_FILL_IDLE)
			free = SNUMA_MAX_CORES - free;
		cost = cost << COST_BITS | free;
		domain = snuma_max(domains[domain].parent, 0);
	}
	return cost;
}

int snuma_pour_tightest(const snuma_pour_t *pour, int top, int amount,
			snuma_levels_t levels)
{
	const snuma_domain_t *domains = pour->shape->domains;
	int64_t best_cost = SNUMA_NO_FIT;
	int best = -1;

	for (int i = top; i < domains[top].end;) {
		if (pour->have[i] < amount) {
			i = domains[i].end;
			continue;
		}
		if ((domains[i].within & levels) == levels &&
		    (best < 0 || domains[i].size <= domains[best].size)) {
			int64_t cost = snuma_pour_cost(pour, i);

			if (cost < best_cost) {
				best_cost = cost;
				best = i;
			}
		}
		i++;
	}
	return best;
}

int snuma_pour_available(const snuma_pour_t *pour, int domain)
{
	int amount = pour->have[domain];

	for (; domain >= 0; domain = pour->shape->domains[domain].parent)
		amount = snuma_min(amount, pour->have[domain]);
	return amount;
}

static int richest_child(const snuma_pour_t *pour, int domain)
{
	int best = -1;

	snuma_each_child(child, pour->shape, domain)
		if (pour->have[child] > (best < 0 ? 0 : pour->have[best]))
			best = child;
	return best;
}

void snuma_pour(snuma_pour_t *pour, int top, int amount)
{
	while (amount) {
		int child;

		top = snuma_pour_tightest(pour, top, amount, 0);
		child = richest_child(pour, top);
		if (child >= 0) {
			/*
			 * No child has enough, or it would have been tighter.
			 */
			int part = pour->have[child];

			snuma_pour(pour, child, part);
			amount -= part;
			continue;
		}
		for (int i = top; i >= 0; i = pour->shape->domains[i].parent)
			pour->have[i] -= amount;
		pour->give(pour, top, amount);
		return;
	}
}

static void give_cores(snuma_pour_t *pour, int leaf, int amount)
{
	snuma_picker_t *picker = pour->context;
	const snuma_domain_t *domain = &pour->shape->domains[leaf];
	snuma_plan_t *plan = picker->plan;

	for (int w = domain->first_word; amount; w++) {
		uint64_t word = domain->cores.word[w] & picker->left.word[w];

		for (; word && amount; word &= word - 1, amount--) {
			int core = w * 64 + __builtin_ctzll(word);

			snuma_cores_remove(&picker->left, core);
			plan->cores[plan->core_count++] = core;
		}
	}
}

void snuma_picker_start(snuma_picker_t *picker, const snuma_shape_t *shape,
			const snuma_cores_t *cores, snuma_fill_t fill,
			snuma_plan_t *plan)
{
	picker->pour = (snuma_pour_t){
		.shape = shape,
		.fill = fill,
		.free = picker->counts,
		.have = picker->counts,
		.give = give_cores,
		.context = picker,
	};
	picker->plan = plan;
	picker->left = *cores;
	picker->idle = (snuma_cores_t){0};
	snuma_shape_count(shape, cores, picker->counts);
	plan->core_count = 0;
	plan->group_count = 0;
}

void snuma_picker_end_task(snuma_picker_t *picker, int first, int cores)
{
	snuma_plan_t *plan = picker->plan;

	while (plan->core_count > first + cores)
		snuma_cores_add(&picker->idle, plan->cores[--plan->core_count]);
	plan->groups[plan->group_count++] = 1;
}
