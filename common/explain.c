/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/explain.h"

#include <inttypes.h>

#include "common/room.h"
#include "common/search.h"

/* The best that any offered host has, each thing by itself. */
struct best {
	int hosts, known, fenced, with_kind;
	int cpus[SNUMA_LEVELS]; /* in one domain */
	int tasks;              /* of this job */
	unsigned devices, near; /* that have a place at all, and in the level */
};

static void note_domains(const snuma_offer_t *offer, const snuma_host_t *host,
			 struct best *best)
{
	const snuma_shape_t *shape = host->shape;
	int per_core = snuma_demand_per_core(offer->demand, host);
	int counts[SNUMA_MAX_DOMAINS];

	snuma_shape_count(shape, &host->usable, counts);
	best->cpus[SNUMA_CORE] = snuma_max(best->cpus[SNUMA_CORE], per_core);
	for (int level = SNUMA_L3; level < SNUMA_LEVELS; level++)
		snuma_each_domain(domain, shape, level)
			best->cpus[level] = snuma_max(
				best->cpus[level],
				counts[domain->around[level]] * per_core);
}

static void note_devices(const snuma_host_t *host, snuma_level_t level,
			 struct best *best)
{
	const snuma_devices_t *devices = &host->devices;

	best->devices |= (devices->gpu_count ? SNUMA_NEAR_GPU : 0) |
			 (devices->nic_count ? SNUMA_NEAR_NIC : 0);
	snuma_each_domain(domain, host->shape, level) {
		int at = domain->around[level];

		if (snuma_devices_gpus_in(devices, host->shape, ~0U, at))
			best->near |= SNUMA_NEAR_GPU;
		if (snuma_devices_nic_in(devices, host->shape, at))
			best->near |= SNUMA_NEAR_NIC;
	}
}

static struct best survey(const snuma_offer_t *offer)
{
	const snuma_request_t *request = &offer->demand->request;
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
		best.with_kind += host->shape->kinds[request->kind] != NULL;
		best.tasks =
			snuma_max(best.tasks, snuma_offer_most(&loose, number));
		note_domains(offer, host, &best);
		note_devices(host, request->near_level, &best);
	}
	return best;
}

struct inquiry {
	snuma_offer_t offer; /* of empty hosts */
	const snuma_request_t *request;
	struct best best;
	const char *place;
	snuma_error_t *error;
};

static bool level_exists(const struct inquiry *inquiry, snuma_option_t option,
			 snuma_level_t level)
{
	return !level || inquiry->best.cpus[level] ||
	       snuma_fail(inquiry->error,
			  "%s: no host in %s has any %s; use another level",
			  snuma_request_flag(inquiry->request, option).text,
			  inquiry->place, snuma_level_noun(level));
}

static bool level_suits(const struct inquiry *inquiry, snuma_option_t option,
			snuma_level_t level)
{
	const snuma_demand_t *demand = inquiry->offer.demand;
	bool packed = option == SNUMA_OPTION_DIST &&
		      demand->request.dist == SNUMA_DIST_PACK;
	int tasks = packed ? snuma_div_up(demand->tasks, demand->max_hosts) : 1;
	int64_t cpus = (int64_t)tasks * demand->cpus_per_task /
		       (packed ? 1 : snuma_request_repeats(inquiry->request));

	if (!level_exists(inquiry, option, level))
		return false;
	if (!level || cpus <= inquiry->best.cpus[level])
		return true;
	return snuma_fail(
		inquiry->error,
		"%s: %s %" PRId64
		" CPUs, and the largest %s in %s has %d; ask for fewer, or use a wider level%s",
		snuma_request_flag(inquiry->request, option).text,
		tasks > 1 ? "the tasks of a host need" : "a task needs", cpus,
		snuma_level_noun(level), inquiry->place,
		inquiry->best.cpus[level],
		option == SNUMA_OPTION_SCOPE ? ", or --numa-scope=none" :
		option == SNUMA_OPTION_DIST  ? ", or none" :
					       "");
}

static bool devices_suit(const struct inquiry *inquiry)
{
	const snuma_request_t *request = inquiry->request;
	snuma_request_text_t flag =
		snuma_request_flag(request, SNUMA_OPTION_NEAR);
	unsigned unknown = request->near & ~inquiry->best.devices;
	unsigned far = request->near & ~inquiry->best.near;

	if (unknown & SNUMA_NEAR_GPU)
		return snuma_fail(
			inquiry->error,
			"%s: no host in %s has GPUs whose places are known; leave the option out, or have an admin run snuma doctor",
			flag.text, inquiry->place);
	if (unknown)
		return snuma_fail(
			inquiry->error,
			"%s: no host in %s has reported a network adapter; leave the option out",
			flag.text, inquiry->place);
	if (!level_suits(inquiry, SNUMA_OPTION_NEAR, request->near_level))
		return false;
	return !far ||
	       snuma_fail(
		       inquiry->error,
		       "%s: no %s in %s belongs to one %s; use a wider level%s",
		       flag.text,
		       far & SNUMA_NEAR_GPU ? "GPU" : "network adapter",
		       inquiry->place, snuma_level_noun(request->near_level),
		       far & SNUMA_NEAR_GPU ?
			       ", or have an admin pair them in numa.conf" :
			       "");
}

static bool fits(const snuma_offer_t *offer, const snuma_demand_t *demand)
{
	snuma_offer_t other = *offer;

	other.demand = demand;
	return snuma_search_succeeds(&other);
}

/* Names the most memory with which the job fits, if it fits with any. */
static bool memory_suits(const struct inquiry *inquiry)
{
	snuma_demand_t demand = *inquiry->offer.demand;
	bool per_cpu = demand.memory_per_cpu;
	int64_t *size =
		per_cpu ? &demand.memory_per_cpu : &demand.memory_per_host;
	int64_t asked = *size, low = 0;
	int64_t high = demand.all_memory ? INT32_MAX : asked;

	demand.all_memory = false;
	while (low < high) {
		*size = high - (high - low) / 2;
		if (fits(&inquiry->offer, &demand))
			low = *size;
		else
			high = *size - 1;
	}
	if (!low)
		return true;
	return snuma_fail(
		inquiry->error,
		"%s: the job needs %s %s, and its tasks' NUMA nodes in %s hold at most %s; use %s=%" PRId64
		"M, or --numa-mem=prefer",
		snuma_request_flag(inquiry->request, SNUMA_OPTION_MEM).text,
		asked ? snuma_amount(asked).text : "all the memory",
		per_cpu ? "for each CPU" : "on each host", inquiry->place,
		snuma_amount(low).text, per_cpu ? "--mem-per-cpu" : "--mem",
		low);
}

static bool fence_suits(const struct inquiry *inquiry)
{
	snuma_request_text_t flag =
		snuma_request_flag(inquiry->request, SNUMA_OPTION_MEM);

	if (!inquiry->best.fenced)
		return snuma_fail(
			inquiry->error,
			"%s: no host in %s can fence memory, which takes task/cgroup and ConstrainCores=yes; use --numa-mem=prefer",
			flag.text, inquiry->place);
	return inquiry->best.with_kind ||
	       snuma_fail(
		       inquiry->error,
		       "%s: no host in %s has memory of that kind; leave the kind out",
		       flag.text, inquiry->place);
}

static bool each_option_suits(const struct inquiry *inquiry)
{
	const snuma_request_t *request = inquiry->request;
	bool local = snuma_request_is_local(request);

	for (int rival = 0; rival < SNUMA_RIVALS; rival++)
		if (!level_exists(inquiry, SNUMA_OPTION_EXCLUSIVE,
				  request->exclusive[rival]))
			return false;
	return (!local || fence_suits(inquiry)) &&
	       level_suits(inquiry, SNUMA_OPTION_SCOPE, request->scope) &&
	       level_suits(inquiry, SNUMA_OPTION_DIST, request->dist_level) &&
	       devices_suit(inquiry) && (!local || memory_suits(inquiry));
}

static bool has_gpus(const snuma_demand_t *demand, snuma_error_t *error)
{
	return !(demand->request.near & SNUMA_NEAR_GPU) ||
	       demand->gpus_per_host || demand->gpus_per_task ||
	       snuma_fail(
		       error,
		       "%s: the job has no count of GPUs for a task or a host; give --gpus-per-task or --gpus-per-node",
		       snuma_request_flag(&demand->request, SNUMA_OPTION_NEAR)
			       .text);
}

/* For a job with --cu that does not fit. */
static bool units_suit(const struct inquiry *inquiry)
{
	snuma_request_text_t flag =
		snuma_request_flag(inquiry->request, SNUMA_OPTION_CU);
	snuma_demand_t bare = *inquiry->offer.demand;
	snuma_offer_t offer = inquiry->offer;
	snuma_clauses_t clauses;
	snuma_error_t cause;

	if (!snuma_cu_resolve(&bare.request.cu, offer.ledger->units, &clauses,
			      &cause))
		return snuma_fail(inquiry->error, "%s: %s", flag.text,
				  cause.text);
	snuma_request_unset(&bare.request, SNUMA_OPTION_CU);
	offer.demand = &bare;
	if (!snuma_search_succeeds(&offer))
		return !snuma_request_is_hard(&bare.request) ||
		       snuma_explain_never(&offer, inquiry->place,
					   inquiry->error);
	return snuma_fail(
		inquiry->error,
		"%s: the job has %d tasks, and with no job in %s, %s; ask for fewer, or relax the option",
		flag.text, bare.tasks, inquiry->place,
		snuma_room_describe(&inquiry->offer).text);
}

bool snuma_explain_never(const snuma_offer_t *offer, const char *place,
			 snuma_error_t *error)
{
	const snuma_demand_t *demand = offer->demand;
	snuma_request_text_t flags = snuma_request_flags(&demand->request);
	struct inquiry inquiry = {*offer, &demand->request, {0}, place, error};
	snuma_demand_t plain = *demand;

	inquiry.offer.moment = SNUMA_EMPTY;
	inquiry.offer.hopeful = true;
	if (!has_gpus(demand, error))
		return false;
	if (snuma_search_succeeds(&inquiry.offer))
		return true;

	if (demand->request.cu.count)
		return units_suit(&inquiry);
	inquiry.best = survey(&inquiry.offer);
	if (inquiry.best.hosts && !inquiry.best.known)
		return snuma_fail(
			error,
			"%s: no host in %s has reported its shape; their slurmd logs say why, unless TaskPlugin lacks task/numa",
			flags.text, place);
	if (inquiry.best.known && !each_option_suits(&inquiry))
		return false;

	plain.request = (snuma_request_t){0};
	if (!demand->request.units && !fits(&inquiry.offer, &plain))
		return true;
	return snuma_fail(
		error,
		"%s: no host in %s holds more than %d such tasks, and the job needs %d on at most %d hosts; ask for fewer, or relax an option",
		flags.text, place, inquiry.best.tasks, demand->tasks,
		snuma_min(demand->max_hosts, inquiry.best.hosts));
}
