/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/devices.h"

#include <limits.h>

snuma_gpus_t snuma_devices_gpus_in(const snuma_devices_t *devices,
				   const snuma_shape_t *shape,
				   snuma_gpus_t gpus, int domain)
{
	snuma_gpus_t inside = 0;

	snuma_each_node(gpu, gpus & snuma_devices_all(devices))
		if (snuma_shape_contains(shape, domain, devices->gpus[gpu]))
			inside |= 1U << gpu;
	return inside;
}

bool snuma_devices_nic_in(const snuma_devices_t *devices,
			  const snuma_shape_t *shape, int domain)
{
	for (int nic = 0; nic < devices->nic_count; nic++)
		if (snuma_shape_contains(shape, domain, devices->nics[nic]))
			return true;
	return false;
}

/* What each domain has so far. */
struct tally {
	const snuma_match_t *match;
	int tasks[SNUMA_MAX_DOMAINS], gpus[SNUMA_MAX_DOMAINS];
};

static void count_in(const snuma_shape_t *shape, int *counts, int domain)
{
	for (; domain >= 0; domain = shape->domains[domain].parent)
		counts[domain]++;
}

/* How far a domain is below its tasks' part of the GPUs, times the tasks. */
static int want(const struct tally *tally, int domain)
{
	return tally->tasks[domain] * tally->match->count -
	       tally->gpus[domain] * tally->match->tasks;
}

static bool is_served(const struct tally *tally, int domain)
{
	int tasks = tally->match->tasks, count = tally->match->count;

	if (count >= tasks)
		return tally->gpus[domain] >=
		       tally->tasks[domain] * (count / tasks);
	return tally->gpus[domain] * snuma_div_up(tasks, count) >=
	       tally->tasks[domain];
}

/* Lower is better, and INT64_MAX will not do. */
static int64_t drawback(const struct tally *tally, int gpu)
{
	const snuma_match_t *match = tally->match;
	const snuma_domain_t *domains = match->shape->domains;
	int domain = match->devices->gpus[gpu];
	int home = domains[domain].around[match->level];
	int64_t rank = 0;

	if (match->level && (home < 0 || !tally->tasks[home]))
		return INT64_MAX;
	if (match->level)
		rank = is_served(tally, home) + (want(tally, home) <= 0);
	while (domain && want(tally, domain) <= 0)
		domain = domains[domain].parent;
	return (rank << 48) + ((int64_t)domains[domain].size << 32) -
	       want(tally, domain);
}

snuma_gpus_t snuma_match_choose(const snuma_match_t *match, snuma_gpus_t free)
{
	const snuma_shape_t *shape = match->shape;
	snuma_gpus_t chosen = 0;
	struct tally tally;

	tally.match = match;
	memset(tally.tasks, 0, shape->domain_count * sizeof(int));
	memset(tally.gpus, 0, shape->domain_count * sizeof(int));
	for (int task = 0; task < match->tasks; task++)
		count_in(shape, tally.tasks, match->places[task]);

	free &= snuma_devices_all(match->devices);
	for (int i = 0; i < match->count; i++) {
		int64_t least = INT64_MAX;
		int best = -1;

		snuma_each_node(gpu, free & ~chosen) {
			int64_t cost = drawback(&tally, gpu);

			if (cost < least) {
				least = cost;
				best = gpu;
			}
		}
		if (best < 0)
			return 0;
		chosen |= 1U << best;
		count_in(shape, tally.gpus, match->devices->gpus[best]);
	}
	for (int task = 0; match->level && task < match->tasks; task++) {
		int home = shape->domains[match->places[task]]
				   .around[match->level];

		if (home < 0 || !is_served(&tally, home))
			return 0;
	}
	return chosen;
}

struct pairing {
	const snuma_match_t *match;
	snuma_gpus_t chosen, *own;
	int users[SNUMA_MAX_GPUS];
};

/* Pairs tasks and GPUs up to so many of each other, in small domains first. */
static void pair(struct pairing *pairing, int most_gpus, int most_users)
{
	const snuma_match_t *match = pairing->match;
	const snuma_shape_t *shape = match->shape;

	for (int i = shape->domain_count - 1; i >= 0; i--) {
		if (match->level && shape->domains[i].around[match->level] < 0)
			continue;
		snuma_each_node(gpu,
				snuma_devices_gpus_in(match->devices, shape,
						      pairing->chosen, i)) {
			for (int task = 0; task < match->tasks &&
					   pairing->users[gpu] < most_users;
			     task++) {
				if (snuma_mems_count(pairing->own[task]) >=
					    most_gpus ||
				    !snuma_shape_contains(shape, i,
							  match->places[task]))
					continue;
				pairing->own[task] |= 1U << gpu;
				pairing->users[gpu]++;
			}
		}
	}
}

void snuma_match_assign(const snuma_match_t *match, snuma_gpus_t chosen,
			snuma_gpus_t *own)
{
	struct pairing pairing = {match, chosen, own, {0}};
	int tasks = match->tasks, count = match->count;

	memset(own, 0, tasks * sizeof(*own));
	/* The first round leaves no task without a GPU, nor a GPU unused. */
	if (count >= tasks) {
		pair(&pairing, count / tasks, 1);
		pair(&pairing, snuma_div_up(count, tasks), 1);
		pair(&pairing, INT_MAX, 1);
	} else {
		pair(&pairing, 1, tasks / count);
		pair(&pairing, 1, snuma_div_up(tasks, count));
	}
}
