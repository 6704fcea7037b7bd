/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/binding.h"

#include <limits.h>
#include <stdlib.h>

#include "common/bins.h"

static void bind_together(snuma_binding_t *binding, const snuma_cores_t *cores,
			  bool owned)
{
	binding->bound = SNUMA_BOUND_TOGETHER;
	binding->cores = *cores;
	binding->owns_cores = owned;
}

/* The slots are in place. The step has their cores, and no spare one. */
static void bind_to_slots(snuma_binding_t *binding)
{
	const snuma_plan_t *slots = &binding->slots;
	int used = 0;

	for (int i = 0; i < slots->group_count; i++)
		used += snuma_div_up(slots->groups[i] * slots->width,
				     slots->per_core);
	binding->bound = SNUMA_BOUND_TO_SLOTS;
	binding->cores = (snuma_cores_t){0};
	binding->owns_cores = true;
	for (int i = 0; i < used; i++)
		snuma_cores_add(&binding->cores, slots->cores[i]);
}

static void start(snuma_binding_t *binding, const snuma_shape_t *shape,
		  const snuma_plan_t *plan, const snuma_cores_t *job_cores)
{
	snuma_mems_t homes = snuma_shape_homes(shape, job_cores);

	binding->shape = shape;
	binding->whole_cores = false;
	binding->width = 0;
	binding->set = plan ? plan->set : homes;
	if (!binding->set)
		binding->set = shape->all_nodes;
	binding->spill = binding->set & ~homes;
}

void snuma_binding_of_plan(snuma_binding_t *binding, const snuma_shape_t *shape,
			   const snuma_plan_t *plan,
			   const snuma_request_t *request)
{
	snuma_cores_t cores = snuma_plan_cores(plan);

	start(binding, shape, plan, &cores);
	binding->request = *request;
	binding->slots = *plan;
	if (plan->loose)
		bind_together(binding, &cores, false);
	else
		bind_to_slots(binding);
}

static int per_core_of(const snuma_step_t *step)
{
	snuma_demand_t demand = {.cpus_per_task = step->cpus_per_task,
				 .tasks_per_core = step->tasks_per_core,
				 .threads_per_core = step->threads_per_core};
	snuma_host_t host = {.cpus_per_core = step->cpus_per_core};

	return snuma_demand_per_core(&demand, &host);
}

/* Places the step's tasks afresh on some of the job's cores. */
static bool fit_step(snuma_binding_t *binding, const snuma_step_t *step,
		     const snuma_cores_t *cores)
{
	static const int no_capacity[SNUMA_MAX_NODES];
	const snuma_shape_t *shape = binding->shape;
	snuma_host_t host = {.shape = shape,
			     .cpus_per_core = step->cpus_per_core};
	snuma_demand_t demand = {.request = binding->request,
				 .cpus_per_task = step->cpus_per_task,
				 .tasks_per_core = step->tasks_per_core,
				 .threads_per_core = step->threads_per_core};
	snuma_view_t view = {
		.shape = shape,
		.usable = &step->job_cores,
		.free = *cores,
		.claims = {.shape = shape, .capacity = no_capacity}};
	snuma_fit_t fit = {&view, &demand.request, SNUMA_FILL_BUSY, {0}};

	/* The set is settled, and the best rungs keep tasks on its nodes. */
	demand.request.mem = SNUMA_MEM_PREFER;
	demand.cpus_given = true;
	demand.whole_host =
		snuma_cores_count(&step->cores) == shape->core_count;
	snuma_each_node(node, binding->set)
		view.room[node] = INT_MAX;
	fit.size = snuma_demand_size_held(&demand, &host, step->tasks,
					  snuma_cores_count(&step->cores), 0);
	fit.size.cores = 0;
	if (!snuma_fit(&fit, 0, &binding->slots))
		return false;
	bind_to_slots(binding);
	return true;
}

static bool has_own_shape(const snuma_binding_t *binding,
			  const snuma_step_t *step)
{
	const snuma_plan_t *plan = step->plan;
	const snuma_request_t *job = &step->job_request;
	int threads = binding->shape->threads;

	if (step->threads_per_core)
		threads = snuma_min(threads, step->threads_per_core);
	return plan && plan->tasks == step->tasks &&
	       plan->cpus_per_task == step->cpus_per_task &&
	       plan->threads == threads &&
	       (plan->width <=
			snuma_round_up(plan->cpus_per_task, plan->per_core) ||
		snuma_cores_equal(&step->cores, &step->job_cores)) &&
	       (!step->tasks_per_core || plan->per_core <= per_core_of(step)) &&
	       binding->request.scope == job->scope &&
	       binding->request.dist == job->dist &&
	       binding->request.dist_level == job->dist_level;
}

static snuma_cores_t untaken(const snuma_step_t *step)
{
	snuma_cores_t cores = step->job_cores;

	snuma_cores_minus(&cores, &step->taken);
	return cores;
}

/* Where no cores are free of other steps, Slurm has let them overlap. */
static bool bind_tightly(snuma_binding_t *binding, const snuma_step_t *step,
			 snuma_error_t *error)
{
	bool own = has_own_shape(binding, step) && !step->plan->loose;
	snuma_cores_t free = untaken(step);

	if (own) {
		binding->slots = *step->plan;
		bind_to_slots(binding);
		if (!snuma_cores_meet(&binding->cores, &step->taken))
			return true;
	}
	if (!snuma_request_pins(&binding->request) &&
	    !snuma_cores_meet(&step->cores, &step->taken))
		free = step->cores;
	if (fit_step(binding, step, &free))
		return true;
	if (own) {
		binding->slots = *step->plan;
		bind_to_slots(binding);
		return true;
	}
	if (fit_step(binding, step, &step->job_cores))
		return true;
	return snuma_fail(
		error,
		"%s: the job's %d cores on this host have no such places for %d task%s of %d CPUs; change -n or -c, or give the step another --numa-scope or --numa-dist",
		snuma_request_flags(&binding->request).text,
		snuma_cores_count(&step->job_cores), step->tasks,
		step->tasks == 1 ? "" : "s", step->cpus_per_task);
}

/* Slurm's masks stand, unless a step that we moved has its cores. */
static void bind_loosely(snuma_binding_t *binding, const snuma_step_t *step)
{
	snuma_cores_t free = untaken(step);
	int count = snuma_cores_count(&step->cores);

	bind_together(binding, &step->cores, true);
	if (step->bind != SNUMA_BIND_EXPLICIT &&
	    snuma_cores_meet(&step->cores, &step->taken) &&
	    snuma_cores_count(&free) >= count) {
		snuma_picker_t picker;

		snuma_picker_start(&picker, binding->shape, &free,
				   SNUMA_FILL_BUSY, &binding->slots);
		snuma_picker_take(&picker, 0, count);
		binding->cores = snuma_plan_cores(&binding->slots);
	} else {
		binding->bound = SNUMA_BOUND_BY_SLURM;
	}
}

/* On a whole host a slot may be a core or a socket, and a step may want less.
 */
static int width_wanted(const snuma_step_t *step)
{
	if (step->bind == SNUMA_BIND_THREADS && step->tasks_per_core != 1)
		return step->cpus_per_task;
	if (step->bind == SNUMA_BIND_DEFAULT && !step->tasks_per_core &&
	    !step->threads_per_core)
		return 0;
	return snuma_round_up(step->cpus_per_task, step->cpus_per_core);
}

static bool bind_cpus(snuma_binding_t *binding, const snuma_step_t *step,
		      snuma_error_t *error)
{
	int cpus = step->tasks * step->cpus_per_task;
	int cores = snuma_cores_count(&step->cores);
	bool own = has_own_shape(binding, step);

	binding->whole_cores = step->bind == SNUMA_BIND_CORES;
	binding->width = width_wanted(step);
	if (step->bind == SNUMA_BIND_NONE) {
		bind_together(binding, &step->job_cores, false);
		return true;
	}
	if (step->bind == SNUMA_BIND_EXPLICIT ||
	    (!step->plan && !snuma_request_pins(&binding->request))) {
		bind_loosely(binding, step);
		return true;
	}
	/* A task gets a slot only where Slurm's mask would be no wider. */
	if (step->bind != SNUMA_BIND_DEFAULT ||
	    snuma_request_pins(&binding->request) ||
	    cpus == cores * per_core_of(step) ||
	    (own && !step->plan->loose &&
	     (cpus == cores || cpus == step->sockets) &&
	     cores == binding->shape->core_count))
		return bind_tightly(binding, step, error);
	if (own && step->plan->loose)
		bind_together(binding, &step->job_cores, false);
	else
		bind_loosely(binding, step);
	return true;
}

/* Only a job's memory is reserved, so a step is fenced where it has no rival.
 */
static bool fence_step(snuma_binding_t *binding, const snuma_step_t *step,
		       snuma_error_t *error)
{
	const snuma_shape_t *shape = binding->shape;
	int64_t size = 0;

	if (!snuma_cores_equal(&step->job_cores, &shape->domains[0].cores))
		return snuma_fail(
			error,
			"--numa-mem=local: the job shares this host, and has no memory reserved on its NUMA nodes; give the option to sbatch or salloc");
	binding->set = snuma_shape_homes(shape, &binding->cores);
	binding->spill = 0;
	snuma_each_node(node, binding->set)
		size += step->hardware->memory[node];
	if (!size || (size < step->memory && binding->set != shape->all_nodes))
		return snuma_fail(
			error,
			"--numa-mem=local: the step has %s, and its NUMA nodes hold %s; give it a smaller --mem",
			snuma_amount(step->memory).text,
			snuma_amount(size).text);
	return true;
}

bool snuma_binding_plan_is_true(const snuma_step_t *step,
				const snuma_plan_t *plan, snuma_error_t *error)
{
	const snuma_shape_t *shape = step->hardware->shape;
	snuma_cores_t cores = snuma_plan_cores(plan);

	if (!snuma_cores_equal(&cores, &step->job_cores) ||
	    (snuma_request_is_local(&step->job_request) &&
	     (plan->set & ~snuma_shape_homes(shape, &cores))))
		return snuma_fail(error,
				  "the plan is not for the job's own cores");
	return true;
}

bool snuma_binding_make(snuma_binding_t *binding, const snuma_step_t *step,
			snuma_error_t *error)
{
	const snuma_shape_t *shape = step->hardware->shape;
	bool local_job = snuma_request_is_local(&step->job_request);

	if (!snuma_cores_within(&step->job_cores, &shape->domains[0].cores) ||
	    !snuma_cores_within(&step->cores, &step->job_cores) ||
	    !snuma_cores_count(&step->cores))
		return snuma_fail(error, "the job's cores are not this host's");

	start(binding, shape, step->plan, &step->job_cores);
	binding->request = step->request;
	snuma_request_default(&binding->request, &step->job_request);
	if (local_job && !snuma_request_is_local(&binding->request))
		return snuma_fail(
			error,
			"%s: the job has --numa-mem=local, which holds for all its steps",
			snuma_request_flag(&step->request, SNUMA_OPTION_MEM)
				.text);
	if (snuma_request_is_local(&binding->request) &&
	    !(step->hardware->flags & SNUMA_CAN_FENCE))
		return snuma_fail(
			error,
			"--numa-mem=local: this host cannot fence memory, which takes task/cgroup and ConstrainCores=yes");

	return bind_cpus(binding, step, error) &&
	       (local_job || !snuma_request_is_local(&binding->request) ||
		fence_step(binding, step, error));
}

void snuma_binding_core_ids(const snuma_shape_t *shape,
			    const snuma_cores_t *cores, hwloc_bitmap_t cpus)
{
	hwloc_bitmap_zero(cpus);
	snuma_each_core(core, cores)
		for (int thread = 0; thread < shape->threads; thread++)
			hwloc_bitmap_set(cpus,
					 snuma_shape_cpu(shape, core, thread));
}

void snuma_binding_cpus(const snuma_binding_t *binding, int task,
			hwloc_bitmap_t cpus)
{
	snuma_piece_t pieces[SNUMA_MAX_CORES];
	int count;

	if (binding->bound != SNUMA_BOUND_TO_SLOTS) {
		snuma_binding_core_ids(binding->shape, &binding->cores, cpus);
		return;
	}
	hwloc_bitmap_zero(cpus);
	count = snuma_plan_slot(&binding->slots, task % binding->slots.tasks,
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

bool snuma_binding_check(const snuma_binding_t *binding,
			 const hwloc_bitmap_t *cpus, int tasks,
			 snuma_error_t *error)
{
	const snuma_request_t *request = &binding->request;
	snuma_option_t broken = SNUMA_OPTIONS;

	for (int task = 0; request->scope && task < tasks; task++)
		if (place_of(binding, cpus[task], request->scope) < 0)
			broken = SNUMA_OPTION_SCOPE;
	if (request->dist_level && !is_distributed(binding, cpus, tasks))
		broken = SNUMA_OPTION_DIST;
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
	size_t size = hwloc_bitmap_list_snprintf(NULL, 0, ids) + 1;
	char *list = snuma_alloc(size, 1);

	hwloc_bitmap_list_snprintf(list, size, ids);
	return list;
}

char *snuma_binding_node_list(const snuma_shape_t *shape, snuma_mems_t mems)
{
	hwloc_bitmap_t nodes = hwloc_bitmap_alloc();
	char *list;

	snuma_binding_node_ids(shape, mems, nodes);
	list = snuma_binding_list(nodes);
	hwloc_bitmap_free(nodes);
	return list;
}
