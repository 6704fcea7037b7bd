/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/fit.h"

#include "common/bins.h"
#include "common/wide.h"

#define L3 (1U << SNUMA_L3)
#define NUMA (1U << SNUMA_NUMA | 1U << SNUMA_HOME)
#define SOCKET (1U << SNUMA_SOCKET)

/* Every choice of nodes is tried on a host with no more that could serve. */
#define EXHAUSTIVE_PARTS 10

const snuma_rung_t snuma_rungs[SNUMA_RUNGS] = {
	{L3 | NUMA, SNUMA_NONE_REMOTE}, {NUMA, SNUMA_NONE_REMOTE},
	{NUMA, SNUMA_LEAST_REMOTE},     {SOCKET, SNUMA_ANY_MEMORY},
	{0, SNUMA_ANY_MEMORY},
};

int snuma_fit_span(const snuma_fit_t *fit)
{
	const snuma_shape_t *shape = fit->view->shape;
	int counts[SNUMA_MAX_DOMAINS], span = 0;
	int needed = snuma_div_up(fit->size.width, fit->size.per_core);

	snuma_shape_count(shape, fit->view->usable, counts);
	for (; needed > 0; span++) {
		int largest = -1;

		for (int node = 0; node < shape->node_count; node++) {
			int domain = shape->node_domain[node];

			if (domain >= 0 &&
			    counts[domain] >
				    (largest < 0 ? 0 : counts[largest]))
				largest = domain;
		}
		if (largest < 0)
			return 0;
		needed -= counts[largest];
		counts[largest] = 0;
	}
	return span;
}

snuma_cores_t snuma_fit_eligible(const snuma_fit_t *fit,
				 const snuma_cores_t *cores)
{
	snuma_cores_t eligible = *cores;

	if (fit->terms.eligible)
		snuma_cores_and(&eligible, fit->terms.eligible);
	return eligible;
}

static void append(snuma_plan_t *plan, const snuma_cores_t *cores)
{
	snuma_each_core(core, cores)
		plan->cores[plan->core_count++] = core;
}

/* Holding a domain's other cores is what keeps other jobs out of it. */
static void take_idle_cores(const snuma_fit_t *fit, snuma_picker_t *picker)
{
	snuma_cores_t busy = snuma_plan_cores(picker->plan), held = busy;

	snuma_terms_widen(fit->view->shape,
			  fit->request->exclusive[SNUMA_FROM_JOBS], &held);
	snuma_cores_or(&held, &picker->idle);
	snuma_cores_and(&held, &fit->view->free);
	snuma_cores_minus(&held, &busy);
	append(picker->plan, &held);
}

/* Further cores that Slurm gives lie as near to the tasks as they can. */
static void take_spare_cores(const snuma_fit_t *fit, snuma_picker_t *picker,
			     const snuma_cores_t *cores)
{
	const snuma_shape_t *shape = fit->view->shape;
	int spare = fit->size.cores - picker->plan->core_count;
	int domain = shape->leaf[picker->plan->cores[0]];
	snuma_cores_t taken;

	if (spare <= 0)
		return;
	taken = snuma_plan_cores(picker->plan);
	picker->left = *snuma_fit_spare(fit, cores);
	snuma_cores_minus(&picker->left, &taken);
	snuma_shape_count(shape, &picker->left, picker->counts);
	if (spare == picker->counts[0]) {
		append(picker->plan, &picker->left);
		return;
	}
	while (picker->counts[domain] < spare)
		domain = shape->domains[domain].parent;
	snuma_picker_take(picker, domain, spare);
}

static bool choose_gpus(const snuma_fit_t *fit, snuma_plan_t *plan)
{
	int places[plan->tasks];
	snuma_match_t match;

	plan->gpus = 0;
	plan->devices.gpu_count = 0;
	if (!fit->size.gpus || !fit->view->free_gpus)
		return !fit->terms.near;
	plan->devices = *fit->view->devices;
	match = snuma_plan_match(plan, fit->view->shape, fit->size.gpus,
				 fit->terms.near, places);
	plan->gpus = snuma_match_choose(&match, fit->view->free_gpus);
	return plan->gpus || !fit->terms.near;
}

bool snuma_fit_finish(const snuma_fit_t *fit, snuma_picker_t *picker,
		      const snuma_cores_t *cores, const int *shares,
		      snuma_mems_t more)
{
	const snuma_view_t *view = fit->view;
	const snuma_request_t *request = fit->request;
	snuma_plan_t *plan = picker->plan;
	snuma_claim_t claim = {.set = more,
			       .memory = fit->size.memory,
			       .local = snuma_request_is_local(request)};
	bool even = request->mem == SNUMA_MEM_INTERLEAVE;
	int weights[SNUMA_MAX_NODES] = {0};

	if (fit->terms.eligible)
		take_idle_cores(fit, picker);
	take_spare_cores(fit, picker, cores);
	for (int i = 0; i < plan->core_count; i++) {
		int node = snuma_shape_home(view->shape, plan->cores[i]);

		if (node >= 0)
			weights[node] = even ? 1 : weights[node] + 1;
	}
	snuma_memory_book(&view->claims, view->room,
			  claim.local ? shares : weights, &claim, plan->booked);

	plan->set = claim.set;
	plan->shape_hash = view->shape->hash;
	plan->repeats = snuma_request_repeats(request);
	plan->strided = request->exclusive[SNUMA_FROM_REPEATS];
	plan->tasks = fit->size.tasks / plan->repeats;
	plan->cpus_per_task = fit->size.cpus_per_task;
	plan->width = fit->size.width;
	plan->threads = fit->size.threads;
	plan->loose = fit->size.loose;
	return (!view->guarded || snuma_memory_admits(&view->claims, &claim)) &&
	       choose_gpus(fit, plan);
}

static snuma_cores_t cores_on(const snuma_view_t *view, snuma_mems_t nodes)
{
	const snuma_shape_t *shape = view->shape;
	snuma_cores_t cores = view->free;

	snuma_each_node(node, shape->all_nodes & ~nodes)
		if (shape->node_domain[node] >= 0)
			snuma_cores_minus(
				&cores,
				&shape->domains[shape->node_domain[node]]
					 .cores);
	return cores;
}

static snuma_mems_t open_nodes(const snuma_fit_t *fit)
{
	const snuma_view_t *view = fit->view;

	if (!view->guarded)
		return view->shape->all_nodes;
	return view->shape->all_nodes &
	       ~snuma_memory_closed(&view->claims, fit->size.memory);
}

static bool has_kind(const snuma_fit_t *fit)
{
	return fit->view->shape->kinds[fit->request->kind];
}

/* Fills in the terms. Fails if the host can never suit. */
static bool prepare(snuma_fit_t *fit, snuma_cores_t *eligible)
{
	if (!snuma_request_is_hard(fit->request))
		return true;
	if (snuma_shape_is_flat(fit->view->shape) ||
	    (snuma_request_is_local(fit->request) &&
	     !(fit->view->can_fence && has_kind(fit))))
		return false;
	return !snuma_request_has_terms(fit->request) ||
	       snuma_terms_read(&fit->terms, eligible, fit->view, fit->request,
				&fit->size);
}

static bool knows_gpus(const snuma_fit_t *fit)
{
	return fit->size.gpus && fit->view->free_gpus &&
	       fit->request->repeats <= 1;
}

static bool is_wide(const snuma_fit_t *fit)
{
	const snuma_shape_t *shape = fit->view->shape;

	if (!snuma_request_is_local(fit->request))
		return false;
	for (int node = 0; node < shape->node_count; node++) {
		int at = shape->node_domain[node];

		if (at >= 0 &&
		    shape->domains[at].size * fit->size.per_core >=
			    fit->size.width &&
		    snuma_cores_within(&shape->domains[at].cores,
				       fit->view->usable))
			return false;
	}
	return snuma_fit_span(fit) > 1;
}

static int64_t rate(snuma_fit_t *fit, int rung, int *room)
{
	snuma_cores_t cores = cores_on(fit->view, open_nodes(fit));

	if (is_wide(fit)) {
		*room = snuma_wide_bound(fit, &cores);
		if (rung < SNUMA_LAST_RUNG || *room < fit->size.tasks)
			return SNUMA_NO_FIT;
		return snuma_cores_count(&cores);
	}
	if (rung < SNUMA_SPLIT_RUNG && !has_kind(fit))
		return SNUMA_NO_FIT;
	if (rung < SNUMA_LAST_RUNG && knows_gpus(fit) && !fit->terms.near)
		fit->terms.near =
			rung < SNUMA_SPLIT_RUNG ? SNUMA_NUMA : SNUMA_SOCKET;
	return snuma_bins_rate(fit, &cores, &snuma_rungs[rung], room);
}

int64_t snuma_fit_rate(const snuma_fit_t *original, int rung, int *room)
{
	snuma_fit_t fit = *original;
	int64_t cost = SNUMA_NO_FIT;
	snuma_cores_t eligible;
	int slots = 0;

	if (prepare(&fit, &eligible))
		cost = rate(&fit, rung, &slots);
	if (room)
		*room = slots / snuma_request_repeats(fit.request);
	return cost;
}

static bool climb(const snuma_fit_t *fit, snuma_mems_t nodes, bool as_set,
		  int rung, snuma_plan_t *plan)
{
	snuma_cores_t cores = cores_on(fit->view, nodes);

	for (; rung < SNUMA_RUNGS; rung++)
		if (snuma_bins_fit(fit, &cores, &snuma_rungs[rung],
				   as_set ? nodes : 0, plan))
			return true;
	return false;
}

/* The set is all these nodes, as the rule may hold only for a large one. */
static bool fit_on_nodes(const snuma_fit_t *fit, snuma_mems_t nodes, int rung,
			 snuma_plan_t *plan)
{
	snuma_claim_t claim = {nodes, fit->size.memory,
			       snuma_request_is_local(fit->request)};

	return snuma_memory_admits(&fit->view->claims, &claim) &&
	       climb(fit, nodes, true, SNUMA_LAST_RUNG, plan) &&
	       climb(fit, nodes, true, rung, plan);
}

/*
 * A local job's set is made of nodes that hold a task, those with most room
 * first.
 */
static int list_local_parts(const snuma_fit_t *fit, snuma_mems_t open,
			    snuma_mems_t *parts)
{
	const snuma_view_t *view = fit->view;
	int counts[SNUMA_MAX_DOMAINS], count = 0;

	snuma_shape_count(view->shape, &view->free, counts);
	snuma_each_node(node, open) {
		int domain = view->shape->node_domain[node], at = count;

		if (domain < 0 ||
		    counts[domain] * fit->size.per_core < fit->size.width ||
		    view->room[node] * fit->size.tasks < fit->size.memory)
			continue;
		for (; at && view->room[snuma_mems_next(parts[at - 1], 0)] <
				     view->room[node];
		     at--)
			parts[at] = parts[at - 1];
		parts[at] = snuma_mems_of(node);
		count++;
	}
	return count;
}

/* For any other job it only matters which local jobs it meets. */
static int list_plain_parts(const snuma_view_t *view, snuma_mems_t open,
			    snuma_mems_t *parts)
{
	int count = 0;

	for (; open; open &= ~parts[count++])
		parts[count] =
			open & snuma_memory_alike(&view->claims,
						  snuma_mems_next(open, 0));
	return count;
}

/* The next larger number with as many bits set. */
static unsigned next_choice(unsigned choice)
{
	unsigned carried = choice + (choice & -choice);

	return carried | ((choice ^ carried) >> (2 + __builtin_ctz(choice)));
}

/*
 * The memory rule depends on the set as a whole, so when the best cores break
 * it, other sets are tried, small ones first. Beyond EXHAUSTIVE_PARTS the parts
 * join only in their order, which bounds the work.
 */
static bool search_sets(const snuma_fit_t *fit, snuma_mems_t open, int rung,
			snuma_plan_t *plan)
{
	bool local = snuma_request_is_local(fit->request);
	snuma_mems_t parts[SNUMA_MAX_NODES], nodes = 0;
	int count = local ? list_local_parts(fit, open, parts) :
			    list_plain_parts(fit->view, open, parts);
	int most = local ? snuma_min(count, fit->size.tasks) : count;
	int first = snuma_min(count, EXHAUSTIVE_PARTS);

	for (int size = 1; size <= snuma_min(first, most); size++) {
		for (unsigned choice = (1U << size) - 1; choice < 1U << first;
		     choice = next_choice(choice)) {
			nodes = 0;
			snuma_each_node(i, choice)
				nodes |= parts[i];
			if (fit_on_nodes(fit, nodes, rung, plan))
				return true;
		}
	}
	for (int i = first; i < most; i++) {
		nodes |= parts[i];
		if (fit_on_nodes(fit, nodes, rung, plan))
			return true;
	}
	return false;
}

static bool fit_prepared(snuma_fit_t *fit, int rung, snuma_plan_t *plan)
{
	snuma_mems_t open = open_nodes(fit);
	int room;

	if (is_wide(fit)) {
		snuma_cores_t cores = cores_on(fit->view, open);

		return snuma_wide_fit(fit, &cores, plan);
	}
	if (climb(fit, open, false, rung, plan))
		return true;
	return fit->view->guarded &&
	       rate(fit, SNUMA_LAST_RUNG, &room) != SNUMA_NO_FIT &&
	       search_sets(fit, open, rung, plan);
}

/* Tries a level that would bring tasks nearer to GPUs than the request does. */
static bool fit_nearer(snuma_fit_t fit, snuma_level_t level, int rung,
		       snuma_plan_t *plan)
{
	snuma_view_t view = *fit.view;
	snuma_level_t asked = fit.terms.near;
	bool gains = false;

	snuma_each_node(gpu, fit.view->free_gpus) {
		const int *around =
			view.shape->domains[view.devices->gpus[gpu]].around;
		int outer = asked ? around[asked] : 0;

		/* Domains come in preorder, so the smaller is the later. */
		if (outer < 0 || around[level] < outer)
			view.free_gpus &= ~(1U << gpu);
		else
			gains |= around[level] > outer &&
				 (level != SNUMA_L3 ||
				  around[level] > around[SNUMA_NUMA]);
	}
	fit.view = &view;
	fit.terms.near = level;
	return gains && fit_prepared(&fit, rung, plan);
}

bool snuma_fit(const snuma_fit_t *original, int rung, snuma_plan_t *plan)
{
	snuma_fit_t fit = *original;
	snuma_cores_t eligible;

	if (!prepare(&fit, &eligible))
		return false;
	/* Nearness to GPUs comes before the rungs. */
	if (knows_gpus(&fit) && rung < SNUMA_LAST_RUNG)
		for (int level = SNUMA_L3; level < SNUMA_LEVELS; level++)
			if (fit_nearer(fit, level, rung, plan))
				return true;
	return fit_prepared(&fit, rung, plan);
}
