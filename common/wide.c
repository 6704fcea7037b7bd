/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/wide.h"

#include "common/bins.h"

#define STEP_BUDGET 8192

struct wide {
	const snuma_fit_t *fit;
	const snuma_shape_t *shape;
	const snuma_cores_t *cores;
	snuma_plan_t *plan;
	int span; /* nodes of a task */
	int task_cores;
	bool by_blocks;
	int budget;
	int largest;               /* of left, at the start */
	int left[SNUMA_MAX_NODES]; /* cores that are free and have memory */

	/* A task is larger than a node, so there are fewer tasks than nodes. */
	struct wide_task {
		snuma_mems_t nodes;
		int cores[SNUMA_MAX_NODES];
	} tasks[SNUMA_MAX_NODES];
};

/* Whether blocks are parts of nodes. Otherwise nodes are parts of blocks. */
static bool counts_blocks(const snuma_fit_t *fit)
{
	snuma_each_domain(domain, fit->view->shape, fit->terms.block_level)
		if (domain->node >= 0)
			return true;
	return false;
}

static int task_cores(const snuma_fit_t *fit)
{
	if (counts_blocks(fit))
		return fit->terms.blocks * fit->terms.block_cores;
	return snuma_div_up(fit->size.width, fit->size.per_core);
}

/* A task's share is booked in proportion to its cores. Returns their sum. */
static int count_left(const snuma_fit_t *fit, const snuma_cores_t *cores,
		      int *left)
{
	const snuma_shape_t *shape = fit->view->shape;
	const snuma_size_t *size = &fit->size;
	snuma_cores_t eligible = snuma_fit_eligible(fit, cores);
	int64_t all = (int64_t)size->tasks * task_cores(fit);
	int counts[SNUMA_MAX_DOMAINS], blocks[SNUMA_MAX_DOMAINS], total = 0;
	int grain = counts_blocks(fit) ? fit->terms.block_cores : 0;

	snuma_shape_count(shape, &eligible, counts);
	if (grain)
		snuma_terms_count_blocks(&fit->terms, shape, counts, blocks);
	for (int node = 0; node < shape->node_count; node++) {
		int64_t room = fit->view->room[node];
		int domain = shape->node_domain[node];

		left[node] = 0;
		if (domain >= 0 && room > 0)
			left[node] =
				grain ? blocks[domain] * grain : counts[domain];
		if (left[node] && size->memory)
			left[node] = (int)snuma_min64(
				left[node], room * all / size->memory);
		if (grain)
			left[node] -= left[node] % grain;
		total += left[node];
	}
	return total;
}

int snuma_wide_bound(const snuma_fit_t *fit, const snuma_cores_t *cores)
{
	int left[SNUMA_MAX_NODES];

	return count_left(fit, cores, left) / task_cores(fit);
}

/* The one domain of a level that holds all the nodes, or -1. */
static int domain_of(const struct wide *wide, snuma_mems_t nodes,
		     snuma_level_t level)
{
	const snuma_shape_t *shape = wide->shape;
	int common = -1;

	snuma_each_node(node, nodes) {
		int domain =
			shape->domains[shape->node_domain[node]].around[level];

		if (domain < 0 || (common >= 0 && domain != common))
			return -1;
		common = domain;
	}
	return common;
}

/* The cores of the blocks that these nodes lie in, and how many those are. */
static int blocks_of(const struct wide *wide, snuma_mems_t nodes,
		     snuma_cores_t *cores)
{
	const snuma_shape_t *shape = wide->shape;
	int count = 0;

	*cores = (snuma_cores_t){0};
	snuma_each_node(node, nodes) {
		int block = domain_of(wide, snuma_mems_of(node),
				      wide->fit->terms.block_level);

		if (block < 0)
			return SNUMA_MAX_DOMAINS;
		count += !snuma_cores_meet(cores, &shape->domains[block].cores);
		snuma_cores_or(cores, &shape->domains[block].cores);
	}
	return count;
}

/* Whether a task may have these nodes, after those that came before it. */
static bool may_have(const struct wide *wide, int task, snuma_mems_t nodes)
{
	const snuma_fit_t *fit = wide->fit;
	const snuma_terms_t *terms = &fit->terms;
	snuma_levels_t levels = snuma_request_levels(fit->request) |
				terms->levels | snuma_levels_of(terms->near);
	snuma_cores_t own, others;

	if (fit->request->scope == SNUMA_CORE ||
	    fit->request->dist_level == SNUMA_CORE)
		return false;
	snuma_each_node(level, levels) {
		int domain = domain_of(wide, nodes, level), there = 0;

		for (int i = 0; terms->most[level] && i < task; i++)
			there += domain_of(wide, wide->tasks[i].nodes, level) ==
				 domain;
		if (domain < 0 || (there && there >= terms->most[level]))
			return false;
	}
	if (!terms->blocks || wide->by_blocks)
		return true;
	if (blocks_of(wide, nodes, &own) > terms->blocks)
		return false;
	for (int i = 0; i < task; i++) {
		blocks_of(wide, wide->tasks[i].nodes, &others);
		if (snuma_cores_meet(&own, &others))
			return false;
	}
	return true;
}

/* Whether the first count tasks can be part of the hard distribution. */
static bool is_distributed(const struct wide *wide, int count)
{
	const snuma_request_t *request = wide->fit->request;
	int tasks = wide->fit->size.tasks, in[SNUMA_MAX_DOMAINS] = {0};
	int domains, above = 0;

	if (!request->dist_level)
		return true;
	domains = request->dist == SNUMA_DIST_PACK ?
			  1 :
			  snuma_bins_count_level(wide->fit->view,
						 request->dist_level);
	for (int i = 0, used = 0; i < count; i++) {
		int *here = &in[domain_of(wide, wide->tasks[i].nodes,
					  request->dist_level)];

		used += !*here;
		above += ++*here > tasks / domains;
		if (used > domains || *here > snuma_div_up(tasks, domains) ||
		    above > tasks % domains)
			return false;
	}
	return true;
}

static bool finish(const struct wide *wide)
{
	const snuma_fit_t *fit = wide->fit;
	int shares[SNUMA_MAX_NODES] = {0};
	snuma_plan_t *plan = wide->plan;
	snuma_cores_t eligible = snuma_fit_eligible(fit, wide->cores);
	snuma_picker_t picker;

	if (snuma_cores_count(&fit->view->free) < fit->size.cores)
		return false;
	snuma_picker_start(&picker, wide->shape, &eligible, fit->fill, plan);
	for (int i = 0; i < fit->size.tasks; i++) {
		const struct wide_task *task = &wide->tasks[i];
		int first = plan->core_count;

		snuma_each_node(node, task->nodes) {
			int domain = wide->shape->node_domain[node];

			if (wide->by_blocks)
				snuma_terms_pick_blocks(
					&fit->terms, &picker, domain,
					task->cores[node] /
						fit->terms.block_cores);
			else
				snuma_picker_take(&picker, domain,
						  task->cores[node]);
			shares[node] += task->cores[node];
		}
		snuma_picker_end_task(
			&picker, first,
			snuma_div_up(fit->size.width, fit->size.per_core));
	}
	plan->per_core = fit->size.per_core;
	return snuma_fit_finish(fit, &picker, wide->cores, shares, 0);
}

static bool choose_nodes(struct wide *wide, int task, snuma_mems_t nodes,
			 int cores, int from);

/* Gives a task its nodes, which have this many cores, and goes on. */
static bool place(struct wide *wide, int number, snuma_mems_t nodes, int cores)
{
	struct wide_task *task = &wide->tasks[number];
	int spare = cores - wide->task_cores;

	task->nodes = nodes;
	if (!is_distributed(wide, number + 1))
		return false;
	for (int last = wide->shape->node_count - 1; last >= 0; last--) {
		if (!(nodes & snuma_mems_of(last)))
			continue;
		snuma_each_node(node, nodes) {
			task->cores[node] =
				wide->left[node] - (node == last ? spare : 0);
			wide->left[node] -= task->cores[node];
		}
		if (number + 1 == wide->fit->size.tasks ?
			    finish(wide) :
			    choose_nodes(wide, number + 1, 0, 0, 0))
			return true;
		snuma_each_node(node, nodes)
			wide->left[node] += task->cores[node];
		if (!spare || number + 1 == wide->fit->size.tasks)
			break;
	}
	return false;
}

static bool choose_nodes(struct wide *wide, int task, snuma_mems_t nodes,
			 int cores, int from)
{
	int missing = wide->span - snuma_mems_count(nodes);

	if (cores + missing * wide->largest < wide->task_cores ||
	    wide->budget-- <= 0)
		return false;
	if (!missing)
		return place(wide, task, nodes, cores);
	for (int node = from; node < wide->shape->node_count; node++) {
		snuma_mems_t more = nodes | snuma_mems_of(node);

		if (wide->left[node] && may_have(wide, task, more) &&
		    choose_nodes(wide, task, more, cores + wide->left[node],
				 node + 1))
			return true;
	}
	return false;
}

bool snuma_wide_fit(const snuma_fit_t *fit, const snuma_cores_t *cores,
		    snuma_plan_t *plan)
{
	struct wide wide = {
		.fit = fit,
		.shape = fit->view->shape,
		.cores = cores,
		.plan = plan,
		.span = snuma_fit_span(fit),
		.task_cores = task_cores(fit),
		.by_blocks = counts_blocks(fit),
		.budget = STEP_BUDGET,
	};

	if (count_left(fit, cores, wide.left) <
	    fit->size.tasks * wide.task_cores)
		return false;
	for (int node = 0; node < wide.shape->node_count; node++)
		wide.largest = snuma_max(wide.largest, wide.left[node]);
	return choose_nodes(&wide, 0, 0, 0, 0);
}
