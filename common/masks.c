/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/masks.h"

#include <stdlib.h>

#include "common/bins.h"

void snuma_binding_core_ids(const snuma_shape_t *shape,
			    const snuma_cores_t *cores, hwloc_bitmap_t cpus)
{
	hwloc_bitmap_zero(cpus);
	snuma_each_core(core, cores)
		for (int thread = 0; thread < shape->threads; thread++)
			hwloc_bitmap_set(cpus,
					 snuma_shape_cpu(shape, core, thread));
}

static void add_slot(const snuma_binding_t *binding, int task, int repeat,
		     hwloc_bitmap_t cpus)
{
	snuma_piece_t pieces[SNUMA_MAX_CORES];
	int count = snuma_plan_slot(&binding->slots, task, repeat,
				    binding->width, pieces);

	for (int i = 0; i < count; i++) {
		snuma_piece_t piece = pieces[i];

		if (binding->whole_cores)
			piece = (snuma_piece_t){piece.core, 0,
						binding->slots.threads};
		for (int t = piece.first_thread; t < piece.end_thread; t++)
			hwloc_bitmap_set(cpus, snuma_shape_cpu(binding->shape,
							       piece.core, t));
	}
}

void snuma_binding_cpus(const snuma_binding_t *binding, int task,
			hwloc_bitmap_t cpus)
{
	snuma_cores_t cores = binding->cores;

	if (binding->bound == SNUMA_BOUND_TO_SLOTS) {
		task %= binding->slots.tasks;
		if (!binding->wider) {
			hwloc_bitmap_zero(cpus);
			for (int i = 0; i < binding->slots.repeats; i++)
				add_slot(binding, task, i, cpus);
			return;
		}
		cores = snuma_plan_task_cores(&binding->slots, task);
		snuma_binding_widen(binding, &cores);
	}
	snuma_binding_core_ids(binding->shape, &cores, cpus);
}

snuma_gpus_t *snuma_binding_gpus(const snuma_binding_t *binding)
{
	const snuma_plan_t *slots = &binding->slots;
	snuma_match_t match;
	snuma_gpus_t *own;
	int *places;

	if (binding->bound != SNUMA_BOUND_TO_SLOTS || !slots->gpus)
		return NULL;
	own = snuma_alloc(slots->tasks, sizeof(*own));
	places = snuma_alloc(slots->tasks, sizeof(*places));
	match = snuma_plan_match(
		slots, binding->shape, snuma_mems_count(slots->gpus),
		snuma_request_gpu_level(&binding->request), places);
	snuma_match_assign(&match, slots->gpus, own);
	free(places);
	return own;
}

static snuma_cores_t cores_of(const snuma_binding_t *binding,
			      hwloc_const_bitmap_t cpus)
{
	const snuma_shape_t *shape = binding->shape;
	snuma_cores_t cores = {0};

	snuma_each_core(core, &binding->cores)
		for (int thread = 0; thread < shape->threads; thread++)
			if (hwloc_bitmap_isset(
				    cpus, snuma_shape_cpu(shape, core, thread)))
				snuma_cores_add(&cores, core);
	return cores;
}

snuma_mems_t snuma_binding_mems(const snuma_binding_t *binding,
				hwloc_const_bitmap_t cpus)
{
	snuma_cores_t cores = cores_of(binding, cpus);
	snuma_mems_t own = snuma_shape_homes(binding->shape, &cores);

	if (binding->request.mem == SNUMA_MEM_INTERLEAVE || binding->spill ||
	    !(own & binding->set))
		return binding->set;
	return own & binding->set;
}

/* The core, or the domain of a level, that holds all the CPUs; or -1. */
static int place_of(const snuma_binding_t *binding, hwloc_const_bitmap_t cpus,
		    snuma_level_t level)
{
	const snuma_shape_t *shape = binding->shape;
	snuma_cores_t cores = cores_of(binding, cpus);

	if (level != SNUMA_CORE)
		return shape->domains[snuma_shape_enclosing(shape, &cores)]
			.around[level];
	if (snuma_cores_count(&cores) != 1)
		return -1;
	return snuma_bits_next(cores.word, SNUMA_CORE_WORDS, 0);
}

static bool is_distributed(const snuma_binding_t *binding,
			   const hwloc_bitmap_t *cpus, int tasks)
{
	snuma_level_t level = binding->request.dist_level;
	snuma_view_t view = {.shape = binding->shape,
			     .usable = &binding->cores};
	int counts[SNUMA_MAX_CORES] = {0}, used = 0, least = tasks, most = 0;

	for (int task = 0; task < tasks; task++) {
		int place = place_of(binding, cpus[task], level);

		if (place < 0)
			return false;
		used += !counts[place]++;
	}
	if (binding->request.dist == SNUMA_DIST_PACK)
		return used == 1;
	for (int i = 0; i < SNUMA_MAX_CORES; i++) {
		if (counts[i])
			least = snuma_min(least, counts[i]);
		most = snuma_max(most, counts[i]);
	}
	if (used < snuma_bins_count_level(&view, level))
		least = 0;
	return most - least <= 1;
}

/* Whether the tasks touch no core, or no domain of the level, in common. */
static bool are_apart(const snuma_binding_t *binding,
		      const hwloc_bitmap_t *cpus, int tasks,
		      snuma_level_t level)
{
	snuma_cores_t taken = {0};

	for (int task = 0; task < tasks; task++) {
		snuma_cores_t cores = cores_of(binding, cpus[task]);

		snuma_terms_widen(binding->shape, level, &cores);
		if (snuma_cores_meet(&cores, &taken))
			return false;
		snuma_cores_or(&taken, &cores);
	}
	return true;
}

static bool has_units(const snuma_binding_t *binding, hwloc_const_bitmap_t cpus)
{
	const snuma_request_t *request = &binding->request;
	snuma_cores_t cores = cores_of(binding, cpus), whole = cores;
	int type = request->unit_type, count = 0;

	if (type == SNUMA_THREAD)
		return hwloc_bitmap_weight(cpus) >= request->units;
	if (type == SNUMA_CORE || type >= SNUMA_LEVELS)
		return snuma_cores_count(&cores) == request->units;
	snuma_each_domain(domain, binding->shape, type)
		count += snuma_cores_meet(&domain->cores, &cores);
	snuma_terms_widen(binding->shape, type, &whole);
	snuma_cores_and(&whole, &binding->job_cores);
	return count == request->units && snuma_cores_equal(&whole, &cores);
}

/* The option that a task's CPUs break by themselves, or SNUMA_OPTIONS. */
static snuma_option_t check_task(const snuma_binding_t *binding,
				 hwloc_const_bitmap_t cpus)
{
	const snuma_request_t *request = &binding->request;
	int near = request->near ?
			   place_of(binding, cpus, request->near_level) :
			   0;

	if (request->units &&
	    (request->repeats > 1 || !has_units(binding, cpus)))
		return SNUMA_OPTION_CPUS;
	if (request->scope && place_of(binding, cpus, request->scope) < 0)
		return SNUMA_OPTION_SCOPE;
	if (near < 0 ||
	    ((request->near & SNUMA_NEAR_NIC) &&
	     !snuma_devices_nic_in(&binding->devices, binding->shape, near)))
		return SNUMA_OPTION_NEAR;
	return SNUMA_OPTIONS;
}

bool snuma_binding_check(const snuma_binding_t *binding,
			 const hwloc_bitmap_t *cpus, int tasks,
			 snuma_error_t *error)
{
	const snuma_request_t *request = &binding->request;
	snuma_level_t apart = request->exclusive[SNUMA_FROM_TASKS];
	snuma_option_t broken = SNUMA_OPTIONS;

	for (int task = 0; broken == SNUMA_OPTIONS && task < tasks; task++)
		broken = check_task(binding, cpus[task]);
	if (request->dist_level && !is_distributed(binding, cpus, tasks))
		broken = SNUMA_OPTION_DIST;
	if (apart && !are_apart(binding, cpus, tasks, apart))
		broken = SNUMA_OPTION_EXCLUSIVE;
	if (broken == SNUMA_OPTIONS)
		return true;
	return snuma_fail(
		error,
		"%s: the step's --cpu-bind or -m contradicts it; leave one of them out",
		snuma_request_flag(request, broken).text);
}

void snuma_binding_node_ids(const snuma_shape_t *shape, snuma_mems_t mems,
			    hwloc_bitmap_t nodes)
{
	hwloc_bitmap_zero(nodes);
	snuma_each_node(node, mems)
		hwloc_bitmap_set(nodes, shape->node_ids[node]);
}

char *snuma_binding_list(hwloc_const_bitmap_t ids)
{
	char usual[128], *list;
	size_t size = hwloc_bitmap_list_snprintf(usual, sizeof(usual), ids) + 1;

	if (size <= sizeof(usual))
		return snuma_copy(usual);
	list = snuma_alloc(size, 1);
	hwloc_bitmap_list_snprintf(list, size, ids);
	return list;
}

static char *list_and_free(hwloc_bitmap_t ids)
{
	char *list = snuma_binding_list(ids);

	hwloc_bitmap_free(ids);
	return list;
}

char *snuma_binding_core_list(const snuma_shape_t *shape,
			      const snuma_cores_t *cores)
{
	hwloc_bitmap_t ids = hwloc_bitmap_alloc();

	snuma_binding_core_ids(shape, cores, ids);
	return list_and_free(ids);
}

char *snuma_binding_node_list(const snuma_shape_t *shape, snuma_mems_t mems)
{
	hwloc_bitmap_t ids = hwloc_bitmap_alloc();

	snuma_binding_node_ids(shape, mems, ids);
	return list_and_free(ids);
}

char *snuma_binding_gpu_list(snuma_gpus_t gpus)
{
	hwloc_bitmap_t ids = hwloc_bitmap_alloc();

	hwloc_bitmap_from_ulong(ids, gpus);
	return list_and_free(ids);
}

static void print_every_id(FILE *out, hwloc_const_bitmap_t ids)
{
	char before = ' ';

	for (int id = -1; (id = hwloc_bitmap_next(ids, id)) >= 0; before = ',')
		fprintf(out, "%c%d", before, id);
}

void snuma_binding_print_hostfile(FILE *out, const snuma_binding_t *binding,
				  const char *host)
{
	const snuma_request_t *request = &binding->request;
	hwloc_bitmap_t ids = hwloc_bitmap_alloc();

	for (int task = 0; task < binding->slots.tasks; task++) {
		fputs(host, out);
		snuma_binding_cpus(binding, task, ids);
		print_every_id(out, ids);
		if (snuma_request_has(request, SNUMA_OPTION_MEM) &&
		    request->mem != SNUMA_MEM_INTERLEAVE) {
			snuma_binding_node_ids(binding->shape,
					       snuma_binding_mems(binding, ids),
					       ids);
			print_every_id(out, ids);
			fputs(snuma_request_is_local(request) ? " 1" : " 2",
			      out);
		}
		fputc('\n', out);
	}
	hwloc_bitmap_free(ids);
}
