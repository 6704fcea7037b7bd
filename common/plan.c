/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/plan.h"

#include <limits.h>

#include "common/fields.h"

enum {
	CPUS_PER_TASK,
	WIDTH,
	PER_CORE,
	THREADS,
	LOOSE,
	SIZES
};

static void print_gpus(FILE *out, const snuma_plan_t *plan)
{
	int values[SNUMA_MAX_GPUS], count = 0;

	snuma_each_node(gpu, plan->gpus)
		values[count++] = gpu;
	snuma_field_print(out, 'U', values, count);
	for (count = 0; count < plan->devices.gpu_count; count++)
		values[count] = plan->devices.gpus[count];
	snuma_field_print(out, 'P', values, count);
}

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
	if (plan->repeats > 1)
		snuma_field_print(out, 'R',
				  (int[]){plan->repeats, plan->strided}, 2);
	if (plan->gpus)
		print_gpus(out, plan);
}

static bool parse_sizes(snuma_plan_t *plan, const char *fields,
			const snuma_shape_t *shape)
{
	int sizes[SIZES], repeats[2] = {1, false};

	if (snuma_field_scan(fields, 'W', sizes, SIZES, SNUMA_MAX_CPUS) !=
		    SIZES ||
	    snuma_field_scan(fields, 'R', repeats, 2, SNUMA_MAX_CPUS) < 0)
		return false;
	plan->cpus_per_task = sizes[CPUS_PER_TASK];
	plan->width = sizes[WIDTH];
	plan->per_core = sizes[PER_CORE];
	plan->threads = sizes[THREADS];
	plan->loose = sizes[LOOSE];
	plan->repeats = repeats[0];
	plan->strided = repeats[1];
	return plan->width && plan->per_core && plan->repeats &&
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
					     SNUMA_MAX_CORES, SNUMA_MAX_CPUS);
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
	if (plan->tasks % plan->repeats)
		return false;
	plan->tasks /= plan->repeats;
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

static bool parse_gpus(snuma_plan_t *plan, const char *fields,
		       const snuma_shape_t *shape)
{
	int values[SNUMA_MAX_GPUS];
	int count = snuma_field_scan(fields, 'P', values, SNUMA_MAX_GPUS,
				     shape->domain_count - 1);

	if (count < 0)
		return false;
	plan->devices = (snuma_devices_t){.gpu_count = count};
	for (int gpu = 0; gpu < count; gpu++)
		plan->devices.gpus[gpu] = (int16_t)values[gpu];
	count = snuma_field_scan(fields, 'U', values, count, count - 1);
	plan->gpus = 0;
	for (int i = 0; i < count; i++)
		plan->gpus |= 1U << values[i];
	return count >= 0;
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
	    !parse_memory(plan, fields, shape) ||
	    !parse_gpus(plan, fields, shape))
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

int snuma_plan_slot(const snuma_plan_t *plan, int task, int repeat, int width,
		    snuma_piece_t *pieces)
{
	int per_core = plan->per_core, first = 0, count = 0, end;

	task = plan->strided ? repeat * plan->tasks + task :
			       task * plan->repeats + repeat;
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

snuma_cores_t snuma_plan_task_cores(const snuma_plan_t *plan, int task)
{
	snuma_piece_t pieces[SNUMA_MAX_CORES];
	snuma_cores_t cores = {0};

	for (int repeat = 0; repeat < plan->repeats; repeat++)
		for (int i = snuma_plan_slot(plan, task, repeat, 0, pieces);
		     i--;)
			snuma_cores_add(&cores, pieces[i].core);
	return cores;
}

snuma_match_t snuma_plan_match(const snuma_plan_t *plan,
			       const snuma_shape_t *shape, int count,
			       snuma_level_t level, int *places)
{
	for (int task = 0; task < plan->tasks; task++) {
		snuma_cores_t cores = snuma_plan_task_cores(plan, task);

		places[task] = snuma_shape_enclosing(shape, &cores);
	}
	return (snuma_match_t){shape,       &plan->devices, places,
			       plan->tasks, count,          level};
}
