/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/explain.h"

#include <inttypes.h>

#include "common/search.h"

/* The best that any offered host has, each thing by itself. */
struct best {
	int hosts, known, fenced;
	int cpus[SNUMA_LEVELS]; /* in one domain */
	int tasks;              /* of this job */
};

static void note_domains(const snuma_offer_t *offer, const snuma_host_t *host,
			 struct best *best)
{
	const snuma_shape_t *shape = host->shape;
	int per_core = snuma_demand_per_core(offer->demand, host);
	int counts[SNUMA_MAX_DOMAINS];

	snuma_shape_count(shape, &host->usable, counts);
	best->cpus[SNUMA_CORE] = snuma_max(best->cpus[SNUMA_CORE], per_core);
	for (int i = 0; i < shape->domain_count; i++)
		for (int level = SNUMA_L3; level < SNUMA_LEVELS; level++)
			if (shape->domains[i].around[level] == i)
				best->cpus[level] =
					snuma_max(best->cpus[level],
						  counts[i] * per_core);
}

static struct best survey(const snuma_offer_t *offer)
{
	snuma_demand_t any_count = *offer->demand;
	snuma_offer_t loose = *offer;
	struct best best = {0};

	any_count.min_host_tasks = 1;
	loose.demand = &any_count;
	snuma_each_host(number, offer->hosts, offer->ledger->words) {
		const snuma_host_t *host = &offer->ledger->hosts[number];

		if (!host->shape)
			continue;
		best.hosts++;
		if (snuma_shape_is_flat(host->shape))
			continue;
		best.known++;
		best.fenced += (host->flags & SNUMA_CAN_FENCE) != 0;
		best.tasks =
			snuma_max(best.tasks, snuma_offer_most(&loose, number));
		note_domains(offer, host, &best);
	}
	return best;
}

static bool level_suits(const snuma_demand_t *demand, snuma_option_t option,
			snuma_level_t level, const struct best *best,
			const char *place, snuma_error_t *error)
{
	snuma_request_text_t flag =
		snuma_request_flag(&demand->request, option);
	bool packed = option == SNUMA_OPTION_DIST &&
		      demand->request.dist == SNUMA_DIST_PACK;
	int tasks = packed ? snuma_div_up(demand->tasks, demand->max_hosts) : 1;
	int64_t cpus = (int64_t)tasks * demand->cpus_per_task;

	if (!level || cpus <= best->cpus[level])
		return true;
	if (!best->cpus[level])
		return snuma_fail(
			error,
			"%s: no host in %s has any %s; use another level",
			flag.text, place, snuma_level_noun(level));
	return snuma_fail(
		error,
		"%s: %s %" PRId64
		" CPUs, and the largest %s in %s has %d; ask for fewer, or use %s",
		flag.text,
		tasks > 1 ? "the tasks of a host need" : "a task needs", cpus,
		snuma_level_noun(level), place, best->cpus[level],
		option == SNUMA_OPTION_SCOPE ?
			"a wider level, or --numa-scope=none" :
			"a wider level, or none");
}

static bool fits(const snuma_offer_t *offer, const snuma_demand_t *demand)
{
	snuma_offer_t other = *offer;
	snuma_choice_t choice = {0};
	bool found;

	other.demand = demand;
	found = snuma_search(&other, &choice);
	snuma_choice_free(&choice);
	return found;
}

/* Names the most memory with which the job fits, if it fits with any. */
static bool memory_suits(const snuma_offer_t *offer, const char *place,
			 snuma_error_t *error)
{
	snuma_demand_t demand = *offer->demand;
	bool per_cpu = demand.memory_per_cpu;
	int64_t *size =
		per_cpu ? &demand.memory_per_cpu : &demand.memory_per_host;
	int64_t asked = *size, low = 0;
	int64_t high = demand.all_memory ? INT32_MAX : asked;

	demand.all_memory = false;
	while (low < high) {
		*size = high - (high - low) / 2;
		if (fits(offer, &demand))
			low = *size;
		else
			high = *size - 1;
	}
	if (!low)
		return true;
	return snuma_fail(
		error,
		"--numa-mem=local: the job needs %s %s, and its tasks' NUMA nodes in %s hold at most %s; use %s=%" PRId64
		"M, or --numa-mem=prefer",
		asked ? snuma_amount(asked).text : "all the memory",
		per_cpu ? "for each CPU" : "on each host", place,
		snuma_amount(low).text, per_cpu ? "--mem-per-cpu" : "--mem",
		low);
}

bool snuma_explain_never(const snuma_offer_t *original, const char *place,
			 snuma_error_t *error)
{
	const snuma_demand_t *demand = original->demand;
	const snuma_request_t *request = &demand->request;
	snuma_request_text_t flags = snuma_request_flags(request);
	snuma_offer_t offer = *original;
	snuma_demand_t plain = *demand;
	struct best best;

	offer.moment = SNUMA_EMPTY;
	offer.hopeful = true;
	if (fits(&offer, demand))
		return true;

	best = survey(&offer);
	if (best.hosts && !best.known)
		return snuma_fail(
			error,
			"%s: no host in %s has reported its shape; their slurmd logs say why, unless TaskPlugin lacks task/numa",
			flags.text, place);
	if (best.known && !best.fenced && snuma_request_is_local(request))
		return snuma_fail(
			error,
			"--numa-mem=local: no host in %s can fence memory, which takes task/cgroup and ConstrainCores=yes; use --numa-mem=prefer",
			place);
	if (best.known &&
	    (!level_suits(demand, SNUMA_OPTION_SCOPE, request->scope, &best,
			  place, error) ||
	     !level_suits(demand, SNUMA_OPTION_DIST, request->dist_level, &best,
			  place, error) ||
	     (snuma_request_is_local(request) &&
	      !memory_suits(&offer, place, error))))
		return false;

	plain.request = (snuma_request_t){0};
	if (!fits(&offer, &plain))
		return true;
	return snuma_fail(
		error,
		"%s: no host in %s holds more than %d such tasks, and the job needs %d on at most %d hosts; ask for fewer, or relax an option",
		flags.text, place, best.tasks, demand->tasks,
		snuma_min(demand->max_hosts, best.hosts));
}
