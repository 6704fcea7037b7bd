/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/unit/terms.h"

#include "common/masks.h"

#define MAX_SLOTS 256

/* A slot is one repeat of one task. */
struct layout {
	const snuma_request_t *request;
	const snuma_host_t *host;
	snuma_view_t view;
	snuma_size_t size;
	int repeats, slots, width; /* in cores */
	snuma_cores_t cores[MAX_SLOTS];
};

static struct layout *start(world_t *world, int host, int tasks)
{
	struct layout *layout = snuma_alloc(1, sizeof(*layout));

	layout->request = &world->demand.request;
	layout->host = &world->ledger->hosts[host];
	layout->size =
		snuma_offer_fit(&world->offer, host, tasks, &layout->view).size;
	layout->repeats = snuma_request_repeats(layout->request);
	layout->slots = tasks * layout->repeats;
	layout->width =
		snuma_div_up(layout->size.cpus_per_task / layout->repeats,
			     layout->size.per_core);
	return layout;
}

static int around(const struct layout *layout, int core, int level)
{
	const snuma_shape_t *shape = layout->view.shape;

	return level == SNUMA_CORE ?
		       core :
		       shape->domains[shape->leaf[core]].around[level];
}

/*
 * The domains that cores touch, by number. Returns their count, or -1 if one
 * has none.
 */
static int touched(const struct layout *layout, const snuma_cores_t *cores,
		   int level, snuma_cores_t *domains)
{
	*domains = (snuma_cores_t){0};
	snuma_each_core(core, cores) {
		if (around(layout, core, level) < 0)
			return -1;
		snuma_cores_add(domains, around(layout, core, level));
	}
	return snuma_cores_count(domains);
}

static int count_in(const struct layout *layout, const snuma_cores_t *cores,
		    int level, int domain)
{
	int count = 0;

	snuma_each_core(core, cores)
		count += around(layout, core, level) == domain;
	return count;
}

static const char *units_fault(const struct layout *layout,
			       const snuma_cores_t *cores)
{
	const snuma_request_t *request = layout->request;
	int type = request->unit_type;
	snuma_cores_t domains;

	if (!type || type == SNUMA_THREAD)
		return NULL;
	if (type == SNUMA_CORE || type >= SNUMA_LEVELS) {
		snuma_each_core(core, cores)
			if (type != SNUMA_CORE &&
			    (type == SNUMA_ECORE) !=
				    snuma_cores_has(&layout->view.shape->ecores,
						    core))
				return "a core is of the other kind";
		return snuma_cores_count(cores) == request->units ?
			       NULL :
			       "a task has other cores than it asked for";
	}
	if (touched(layout, cores, type, &domains) != request->units)
		return "a task has another count of units";
	snuma_each_core(domain, &domains)
		if (count_in(layout, cores, type, domain) * request->units !=
			    snuma_cores_count(cores) ||
		    count_in(layout, cores, type, domain) !=
			    count_in(layout, &layout->host->usable, type,
				     domain))
			return "a unit is not whole, or of another size";
	return NULL;
}

static const char *slot_fault(const struct layout *layout, int slot)
{
	const snuma_request_t *request = layout->request;
	const snuma_cores_t *cores = &layout->cores[slot];
	snuma_level_t held = request->exclusive[SNUMA_FROM_JOBS];
	snuma_cores_t domains = {0}, others;

	if (request->scope &&
	    touched(layout, cores, request->scope, &domains) != 1)
		return "a slot leaves its scope";
	if (request->near &&
	    touched(layout, cores, request->near_level, &domains) != 1)
		return "a task is in no one domain with its devices";
	if ((request->near & SNUMA_NEAR_NIC) &&
	    !snuma_devices_nic_in(
		    &layout->host->devices, layout->view.shape,
		    snuma_bits_next(domains.word, SNUMA_CORE_WORDS, 0)))
		return "a task has no adapter near";
	if (held && touched(layout, cores, held, &domains) < 0)
		return "a core is in no domain that could be held";
	snuma_each_core(domain, &domains)
		if (held &&
		    count_in(layout, &layout->view.free, held, domain) !=
			    count_in(layout, &layout->host->usable, held,
				     domain))
			return "another job is in an exclusive domain";
	for (int other = 0; other < slot; other++) {
		bool same = other / layout->repeats == slot / layout->repeats;
		snuma_level_t apart =
			request->exclusive[same ? SNUMA_FROM_REPEATS :
						  SNUMA_FROM_TASKS];

		if (apart && (touched(layout, cores, apart, &domains) < 0 ||
			      touched(layout, &layout->cores[other], apart,
				      &others) < 0 ||
			      snuma_cores_meet(&domains, &others)))
			return "two that should be apart share a domain";
	}
	return units_fault(layout, cores);
}

static const char *held_fault(const struct layout *layout,
			      const snuma_plan_t *plan)
{
	snuma_level_t level = layout->request->exclusive[SNUMA_FROM_JOBS];
	snuma_cores_t held = snuma_plan_cores(plan), domains = {0};

	if (snuma_cores_count(&held) != plan->core_count ||
	    !snuma_cores_within(&held, &layout->view.free))
		return "a core is given twice";
	for (int slot = 0; level && slot < layout->slots; slot++) {
		touched(layout, &layout->cores[slot], level, &domains);
		snuma_each_core(domain, &domains)
			if (count_in(layout, &held, level, domain) !=
			    count_in(layout, &layout->host->usable, level,
				     domain))
				return "an exclusive domain is not held whole";
	}
	return NULL;
}

static const char *gpus_fault(const struct layout *layout,
			      const snuma_plan_t *plan)
{
	snuma_level_t level = snuma_request_gpu_level(layout->request);
	snuma_binding_t *binding = snuma_alloc(1, sizeof(*binding));
	const snuma_shape_t *shape = layout->view.shape;
	snuma_gpus_t *own, all = 0;
	const char *fault = NULL;

	snuma_binding_of_plan(binding, shape, plan, layout->request);
	own = snuma_binding_gpus(binding);
	if ((plan->gpus & ~layout->view.free_gpus) || (level && !own) ||
	    (plan->gpus && snuma_mems_count(plan->gpus) != layout->size.gpus))
		fault = "the GPUs are not free, or not as many as asked for";
	for (int task = 0; own && !fault && task < plan->tasks; task++) {
		int core = snuma_bits_next(
			layout->cores[task * layout->repeats].word,
			SNUMA_CORE_WORDS, 0);

		if (snuma_mems_count(own[task]) <
			    snuma_max(layout->size.gpus / plan->tasks, 1) ||
		    (layout->size.gpus >= plan->tasks && (all & own[task])))
			fault = "a task lacks GPUs of its own";
		snuma_each_node(gpu, level ? own[task] : 0)
			if (shape->domains[layout->host->devices.gpus[gpu]]
				    .around[level] !=
			    around(layout, core, level))
				fault = "a task's GPU is far from it";
		all |= own[task];
	}
	if (own && !fault && level && all != plan->gpus)
		fault = "a GPU goes with no task";
	free(own);
	free(binding);
	return fault;
}

const char *terms_fault(world_t *world, int host, const snuma_plan_t *plan)
{
	struct layout *layout = start(world, host, plan->tasks);
	unsigned char taken[SNUMA_MAX_CORES] = {0};
	snuma_piece_t pieces[SNUMA_MAX_CORES];
	const char *fault = NULL;

	for (int slot = 0; !fault && slot < layout->slots; slot++) {
		int count = snuma_plan_slot(plan, slot / layout->repeats,
					    slot % layout->repeats, 0, pieces);
		int cpus = 0;

		for (const snuma_piece_t *at = pieces; at < pieces + count;
		     at++) {
			unsigned threads = (1U << at->end_thread) -
					   (1U << at->first_thread);

			if (taken[at->core] & threads)
				fault = "two slots share a CPU";
			taken[at->core] |= threads;
			cpus += at->end_thread - at->first_thread;
			snuma_cores_add(&layout->cores[slot], at->core);
		}
		if (cpus * layout->repeats < layout->size.cpus_per_task)
			fault = "a slot has too few CPUs";
		if (snuma_request_is_local(layout->request) &&
		    (snuma_shape_homes(layout->view.shape,
				       &layout->cores[slot]) &
		     ~plan->set))
			fault = "a local task's node is outside the fence";
		fault = fault ? fault : slot_fault(layout, slot);
	}
	fault = fault ? fault : held_fault(layout, plan);
	fault = fault ? fault : gpus_fault(layout, plan);
	free(layout);
	return fault;
}

/* Whether GPUs can be had, where tasks or GPUs divide the other evenly. */
static bool has_gpus(const struct layout *layout)
{
	snuma_level_t level = snuma_request_gpu_level(layout->request);
	int tasks[SNUMA_MAX_DOMAINS] = {0}, total = 0;

	for (int slot = 0; level && slot < layout->slots; slot++)
		tasks[around(layout,
			     snuma_bits_next(layout->cores[slot].word,
					     SNUMA_CORE_WORDS, 0),
			     level)]++;
	for (int i = 0; level && i < layout->view.shape->domain_count; i++) {
		int needed = snuma_div_up(tasks[i] * layout->size.gpus,
					  snuma_max(layout->slots, 1));

		total += needed;
		if (needed > snuma_mems_count(snuma_devices_gpus_in(
				     &layout->host->devices, layout->view.shape,
				     layout->view.free_gpus, i)))
			return false;
	}
	return total <= layout->size.gpus;
}

/*
 * A task that keeps others away touches few domains, and has an equal part of
 * each.
 */
static bool is_compact(const struct layout *layout, int slot,
		       snuma_level_t level)
{
	snuma_cores_t domains;
	int largest = 1, parts;

	if (level <= SNUMA_CORE)
		return true;
	snuma_each_domain(domain, layout->view.shape, level)
		largest = snuma_max(largest, domain->size);
	parts = snuma_div_up(layout->width, largest);
	if (touched(layout, &layout->cores[slot], level, &domains) != parts ||
	    (parts > 1 && layout->request->unit_type > SNUMA_CORE &&
	     layout->request->unit_type < SNUMA_LEVELS))
		return false;
	snuma_each_core(domain, &domains)
		if (count_in(layout, &layout->view.free, level, domain) <
		    snuma_div_up(layout->width, parts))
			return false;
	return true;
}

static bool place(struct layout *layout, int slot, uint64_t free)
{
	if (slot == layout->slots)
		return has_gpus(layout);
	for (uint64_t set = free; set; set = (set - 1) & free) {
		layout->cores[slot].word[0] = set;
		if (__builtin_popcountll(set) == layout->width &&
		    !slot_fault(layout, slot) &&
		    is_compact(layout, slot,
			       layout->request->exclusive[SNUMA_FROM_TASKS]) &&
		    is_compact(
			    layout, slot,
			    layout->request->exclusive[SNUMA_FROM_REPEATS]) &&
		    place(layout, slot + 1, free & ~set))
			return true;
	}
	return false;
}

bool terms_can_be_met(world_t *world, int host)
{
	struct layout *layout = start(world, host, world->demand.tasks);
	bool met = layout->size.gpus <= layout->host->free_gpus &&
		   layout->slots * layout->width <= layout->host->free_count &&
		   place(layout, 0, layout->view.free.word[0]);

	free(layout);
	return met;
}
