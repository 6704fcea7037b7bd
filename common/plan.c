/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/plan.h"

#include <limits.h>

#include "common/fields.h"

#define MAX_CPUS (SNUMA_MAX_CORES * SNUMA_MAX_THREADS)

enum {
	CPUS_PER_TASK,
	WIDTH,
	PER_CORE,
	THREADS,
	LOOSE,
	SIZES
};

void snuma_plan_print(FILE *out, const snuma_plan_t *plan,
		      const snuma_shape_t *shape)
{
	int sizes[SIZES] = {plan->cpus_per_task, plan->width, plan->per_core,
			    plan->threads, plan->loose};
	int nodes[SNUMA_MAX_NODES], booked[SNUMA_MAX_NODES], count = 0;

	snuma_each_node(node, plan->set & shape->all_nodes) {
		nodes[count] = node;
		booked[count++] = plan->booked[node];
	}
	snuma_field_print(out, 'H', &plan->shape_hash, 1);
	snuma_field_print(out, 'W', sizes, SIZES);
	snuma_field_print(out, 'C', plan->cores, plan->core_count);
	snuma_field_print(out, 'G', plan->groups, plan->group_count);
	snuma_field_print(out, 'N', nodes, count);
	snuma_field_print(out, 'M', booked, count);
}

static bool parse_sizes(snuma_plan_t *plan, const char *fields,
			const snuma_shape_t *shape)
{
	int sizes[SIZES];

	if (snuma_field_scan(fields, 'W', sizes, SIZES, MAX_CPUS) != SIZES)
		return false;
	plan->cpus_per_task = sizes[CPUS_PER_TASK];
	plan->width = sizes[WIDTH];
	plan->per_core = sizes[PER_CORE];
	plan->threads = sizes[THREADS];
	plan->loose = sizes[LOOSE];
	return plan->width && plan->per_core &&
	       plan->per_core <= plan->threads &&
	       plan->threads <= shape->threads;
}

static bool parse_cores(snuma_plan_t *plan, const char *fields,
			const snuma_shape_t *shape)
{
	snuma_cores_t cores;
	int left;

	plan->core_count =
		snuma_field_scan(fields, 'C', plan->cores, SNUMA_MAX_CORES,
				 shape->core_count - 1);
	plan->group_count = snuma_field_scan(fields, 'G', plan->groups,
					     SNUMA_MAX_CORES, MAX_CPUS);
	if (plan->core_count <= 0 || plan->group_count <= 0)
		return false;

	plan->tasks = 0;
	left = plan->core_count;
	for (int i = 0; i < plan->group_count && left >= 0; i++) {
		plan->tasks += plan->groups[i];
		left -= snuma_div_up(plan->groups[i] * plan->width,
				     plan->per_core);
	}
	cores = snuma_plan_cores(plan);
	return plan->tasks && left >= 0 &&
	       snuma_cores_count(&cores) == plan->core_count;
}

static bool parse_memory(snuma_plan_t *plan, const char *fields,
			 const snuma_shape_t *shape)
{
	int nodes[SNUMA_MAX_NODES], booked[SNUMA_MAX_NODES];
	int count = snuma_field_scan(fields, 'N', nodes, SNUMA_MAX_NODES,
				     shape->node_count - 1);

	if (count <= 0 || snuma_field_scan(fields, 'M', booked, SNUMA_MAX_NODES,
					   INT_MAX) != count)
		return false;
	plan->set = 0;
	memset(plan->booked, 0, sizeof(plan->booked));
	for (int i = 0; i < count; i++) {
		plan->set |= snuma_mems_of(nodes[i]);
		plan->booked[nodes[i]] = booked[i];
	}
	return true;
}

bool snuma_plan_parse(snuma_plan_t *plan, const char *fields,
		      const snuma_shape_t *shape, snuma_error_t *error)
{
	int found =
		snuma_field_scan(fields, 'H', &plan->shape_hash, 1, INT_MAX);

	if (found == 1 && plan->shape_hash != shape->hash)
		return snuma_fail(error,
				  "the plan was made for other hardware");
	if (found != 1 || !parse_sizes(plan, fields, shape) ||
	    !parse_cores(plan, fields, shape) ||
	    !parse_memory(plan, fields, shape))
		return snuma_fail(error, "the plan is malformed");
	return true;
}

snuma_cores_t snuma_plan_cores(const snuma_plan_t *plan)
{
	snuma_cores_t cores = {0};

	for (int i = 0; i < plan->core_count; i++)
		snuma_cores_add(&cores, plan->cores[i]);
	return cores;
}

bool snuma_plan_read(snuma_plan_t *plan, const char *fields,
		     const snuma_shape_t *shape, const snuma_cores_t *cores)
{
	snuma_cores_t planned;

	if (!fields || !snuma_plan_parse(plan, fields, shape, NULL))
		return false;
	planned = snuma_plan_cores(plan);
	return snuma_cores_equal(&planned, cores);
}

int snuma_plan_slot(const snuma_plan_t *plan, int task, int width,
		    snuma_piece_t *pieces)
{
	int per_core = plan->per_core, first = 0, count = 0, end;

	for (int i = 0; task >= plan->groups[i]; i++) {
		first +=
			snuma_round_up(plan->groups[i] * plan->width, per_core);
		task -= plan->groups[i];
	}
	first += task * plan->width;
	end = first + (width ? snuma_min(width, plan->width) : plan->width);

	for (int at = first / per_core; at * per_core < end; at++) {
		int from = snuma_max(first - at * per_core, 0);
		int to = snuma_min(end - at * per_core, per_core);

		pieces[count++] = (snuma_piece_t){
			.core = plan->cores[at],
			.first_thread = from * plan->threads / per_core,
			.end_thread = to * plan->threads / per_core,
		};
	}
	return count;
}
