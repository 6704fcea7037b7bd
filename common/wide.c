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
	int budget;
	int largest;               /* of left, at the start */
	int left[SNUMA_MAX_NODES]; /* cores that are free and have memory */

	/* A task is larger than a node, so there are fewer tasks than nodes. */
	struct wide_task {
		snuma_mems_t nodes;
		int cores[SNUMA_MAX_NODES];
	} tasks[SNUMA_MAX_NODES];
};

/* A task's share is booked in proportion to its cores. Returns their sum. */
static int count_left(const snuma_fit_t *fit, const snuma_cores_t *cores,
		      int *left)
{
	const snuma_shape_t *shape = fit->view->shape;
	const snuma_size_t *size = &fit->size;
	int64_t all = (int64_t)size->tasks *
		      snuma_div_up(size->width, size->per_core);
	int counts[SNUMA_MAX_DOMAINS], total = 0;

	snuma_shape_count(shape, cores, counts);
	for (int node = 0; node < shape->node_count; node++) {
		int64_t room = fit->view->room[node];
		int domain = shape->node_domain[node];

		left[node] = domain < 0 || room <= 0 ? 0 : counts[domain];
		if (left[node] && size->memory)
			left[node] = (int)snuma_min64(
				left[node], room * all / size->memory);
		total += left[node];
	}
	return total;
}

int snuma_wide_bound(const snuma_fit_t *fit, const snuma_cores_t *cores)
{
	int left[SNUMA_MAX_NODES];

	return count_left(fit, cores, left) /
	       snuma_div_up(fit->size.width, fit->size.per_core);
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

static bool may_share_task(const struct wide *wide, snuma_mems_t nodes)
{
	const snuma_request_t *request = wide->fit->request;

	return (!request->scope ||
		domain_of(wide, nodes, request->scope) >= 0) &&
	       (!request->dist_level ||
		domain_of(wide, nodes, request->dist_level) >= 0);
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
	snuma_picker_t picker;

	snuma_picker_start(&picker, wide->shape, wide->cores, fit->fill, plan);
	if (picker.counts[0] < fit->size.cores)
		return false;
	for (int i = 0; i < fit->size.tasks; i++) {
		const struct wide_task *task = &wide->tasks[i];

		snuma_each_node(node, task->nodes) {
			snuma_picker_take(&picker,
					  wide->shape->node_domain[node],
					  task->cores[node]);
			shares[node] += task->cores[node];
		}
		plan->groups[plan->group_count++] = 1;
	}
	return snuma_fit_finish(fit, &picker, fit->size.per_core, shares, 0);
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

		if (wide->left[node] && may_share_task(wide, more) &&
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
		.task_cores = snuma_div_up(fit->size.width, fit->size.per_core),
		.budget = STEP_BUDGET,
	};

	if (count_left(fit, cores, wide.left) <
	    fit->size.tasks * wide.task_cores)
		return false;
	for (int node = 0; node < wide.shape->node_count; node++)
		wide.largest = snuma_max(wide.largest, wide.left[node]);
	return choose_nodes(&wide, 0, 0, 0, 0);
}
