/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/binding.h"

#include <limits.h>
#include <stdlib.h>

#include "common/sizing.h"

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
		  const snuma_plan_t *plan, const snuma_cores_t *job_cores,
		  const snuma_request_t *request)
{
	snuma_mems_t homes;

	binding->shape = snuma_shape_for(shape, request->kind);
	binding->request = *request;
	binding->job_cores = *job_cores;
	binding->whole_cores = request->cpubind == SNUMA_CORE;
	binding->wider = request->cpubind > SNUMA_CORE &&
					 request->cpubind < SNUMA_LEVELS ?
				 request->cpubind :
				 SNUMA_NO_LEVEL;
	binding->width = 0;
	homes = snuma_shape_homes(binding->shape, job_cores);
	binding->set = plan ? plan->set : homes;
	if (!binding->set)
		binding->set = shape->spare_nodes;
	binding->spill = binding->set & ~homes;
}

void snuma_binding_of_plan(snuma_binding_t *binding, const snuma_shape_t *shape,
			   const snuma_plan_t *plan,
			   const snuma_request_t *request)
{
	snuma_cores_t cores = snuma_plan_cores(plan);

	start(binding, shape, plan, &cores, request);
	binding->slots = *plan;
	binding->cpus_per_task = plan->cpus_per_task;
	if (plan->loose)
		bind_together(binding, &cores, false);
	else
		bind_to_slots(binding);
}

void snuma_binding_widen(const snuma_binding_t *binding, snuma_cores_t *cores)
{
	snuma_terms_widen(binding->shape, binding->wider, cores);
	snuma_cores_and(cores, &binding->job_cores);
}

/* How many of the step's GPUs go with its tasks, if their places are known. */
static int gpus_wanted(const snuma_binding_t *binding, const snuma_step_t *step)
{
	int count = snuma_mems_count(step->gpus);

	if (step->gpus & ~snuma_devices_all(&binding->devices))
		return 0;
	if (step->gpus_per_task)
		return snuma_min(count, step->gpus_per_task * step->tasks);
	return count;
}

static int per_core_of(const snuma_step_t *step)
{
	snuma_demand_t demand = {.cpus_per_task = step->cpus_per_task,
				 .tasks_per_core = step->tasks_per_core,
				 .threads_per_core = step->threads_per_core};
	snuma_host_t host = {.cpus_per_core = step->cpus_per_core};

	return snuma_demand_per_core(&demand, &host);
}

/* The job's own units and domains are whole with the cores that it has. */
static snuma_cores_t whole_cores(const snuma_binding_t *binding,
				 const snuma_step_t *step)
{
	const snuma_request_t *own = &binding->request,
			      *job = &step->job_request;

	return snuma_request_agrees(own, job, SNUMA_OPTION_CPUS) &&
			       snuma_request_agrees(own, job,
						    SNUMA_OPTION_EXCLUSIVE) ?
		       step->job_cores :
		       binding->shape->domains[0].cores;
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
	snuma_cores_t whole = whole_cores(binding, step);
	snuma_view_t view = {
		.shape = shape,
		.usable = &step->job_cores,
		.whole = &whole,
		.free = *cores,
		.devices = &binding->devices,
		.free_gpus = step->gpus,
		.claims = {.shape = shape, .capacity = no_capacity}};
	snuma_fit_t fit = {&view, &demand.request, SNUMA_FILL_BUSY, {0}, {0}};

	/* The set is settled, and the best rungs keep tasks on its nodes. */
	demand.request.mem = SNUMA_MEM_PREFER;
	demand.cpus_given = true;
	demand.whole_host =
		snuma_cores_count(&step->cores) == shape->core_count;
	snuma_each_node(node, binding->set)
		view.room[node] = INT_MAX;
	/*
	 * Slurm has not counted the CPUs of units that a step alone asks for.
	 */
	fit.size = snuma_demand_size_held(
		&demand, &host, step->tasks,
		snuma_cores_count(demand.request.units ? &step->job_cores :
							 &step->cores),
		0);
	if (demand.request.units && fit.size.tasks < step->tasks)
		return false;
	fit.size.cores = 0;
	fit.size.gpus = gpus_wanted(binding, step);
	if (!snuma_fit(&fit, 0, &binding->slots))
		return false;
	bind_to_slots(binding);
	return true;
}

static bool places_alike(const snuma_request_t *a, const snuma_request_t *b)
{
	for (int option = 0; option < SNUMA_FLAGS; option++)
		if (option != SNUMA_OPTION_MEM && option != SNUMA_OPTION_CU &&
		    !snuma_request_agrees(a, b, option))
			return false;
	return true;
}

static bool has_own_shape(const snuma_binding_t *binding,
			  const snuma_step_t *step)
{
	const snuma_plan_t *plan = step->plan;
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
	       places_alike(&binding->request, &step->job_request);
}

/* Binds to the job's own slots, if the step's GPUs are near enough to those. */
static bool take_slots(snuma_binding_t *binding, const snuma_step_t *step)
{
	snuma_level_t level = snuma_request_gpu_level(&binding->request);
	snuma_plan_t *slots = &binding->slots;
	int places[step->plan->tasks];
	snuma_match_t match;

	*slots = *step->plan;
	bind_to_slots(binding);
	slots->gpus = 0;
	if (gpus_wanted(binding, step)) {
		match = snuma_plan_match(slots, binding->shape,
					 gpus_wanted(binding, step), level,
					 places);
		slots->gpus = snuma_match_choose(&match, step->gpus);
	}
	return slots->gpus || !level;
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

	if (own && take_slots(binding, step) &&
	    !snuma_cores_meet(&binding->cores, &step->taken))
		return true;
	if (!snuma_request_pins(&binding->request) &&
	    !snuma_cores_meet(&step->cores, &step->taken))
		free = step->cores;
	if (fit_step(binding, step, &free) ||
	    (own && take_slots(binding, step)) ||
	    fit_step(binding, step, &step->job_cores))
		return true;
	return snuma_fail(
		error,
		"%s: the job's %d cores on this host have no such places for %d task%s of %d CPUs; change -n or -c, or give the step other NUMA options",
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

/*
 * On a whole host a slot may be a core or a socket, and a step may want less.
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

	binding->whole_cores |= step->bind == SNUMA_BIND_CORES;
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

/*
 * Only a job's memory is reserved, so a step is fenced where it has no rival.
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
	     (plan->set &
	      ~snuma_shape_homes(snuma_shape_for(shape, step->job_request.kind),
				 &cores))))
		return snuma_fail(error,
				  "the plan is not for the job's own cores");
	return true;
}

/* What the job asked for may not apply to a step with its own -c, or no GPU. */
static snuma_request_t request_of(const snuma_step_t *step)
{
	snuma_request_t request = step->request, job = step->job_request;

	if (step->plan && step->cpus_given &&
	    step->cpus_per_task != step->plan->cpus_per_task) {
		snuma_request_unset(&job, SNUMA_OPTION_CPUS);
		job.exclusive[SNUMA_FROM_REPEATS] = SNUMA_NO_LEVEL;
	}
	if (!step->gpus)
		job.near &= ~SNUMA_NEAR_GPU;
	if (!job.near)
		snuma_request_unset(&job, SNUMA_OPTION_NEAR);
	snuma_request_default(&request, &job);
	return request;
}

static bool memory_agrees(const snuma_binding_t *binding,
			  const snuma_step_t *step, snuma_error_t *error)
{
	const snuma_request_t *request = &binding->request;
	snuma_request_text_t flag =
		snuma_request_flag(request, SNUMA_OPTION_MEM);

	if (snuma_request_is_local(&step->job_request) &&
	    !snuma_request_agrees(request, &step->job_request,
				  SNUMA_OPTION_MEM))
		return snuma_fail(
			error,
			"%s: the job has %s, which holds for all its steps",
			flag.text,
			snuma_request_flag(&step->job_request, SNUMA_OPTION_MEM)
				.text);
	if (!snuma_request_is_local(request))
		return true;
	if (!binding->shape->kinds[request->kind])
		return snuma_fail(error,
				  "%s: this host has no memory of that kind",
				  flag.text);
	return (step->hardware->flags & SNUMA_CAN_FENCE) ||
	       snuma_fail(
		       error,
		       "%s: this host cannot fence memory, which takes task/cgroup and ConstrainCores=yes",
		       flag.text);
}

static bool gpus_agree(const snuma_binding_t *binding, const snuma_step_t *step,
		       snuma_error_t *error)
{
	const char *cause = NULL;

	if (!snuma_request_gpu_level(&binding->request) ||
	    step->bind == SNUMA_BIND_NONE)
		return true;
	if (!step->gpus)
		cause = "the step has no GPU; give it --gpus-per-task";
	else if (!gpus_wanted(binding, step))
		cause = "the places of this host's GPUs are not known";
	else if (step->bind == SNUMA_BIND_EXPLICIT || step->maps_gpus)
		cause = "the step's --cpu-bind, --gpu-bind or -m contradicts it; leave one of them out";
	return !cause || snuma_fail(error, "%s: %s",
				    snuma_request_flag(&binding->request,
						       SNUMA_OPTION_NEAR)
					    .text,
				    cause);
}

/* Gives the step the CPUs of its units, which are the job's or its own. */
static bool size_units(const snuma_binding_t *binding, snuma_step_t *step,
		       snuma_error_t *error)
{
	const snuma_request_t *request = &binding->request;
	snuma_request_text_t flag =
		snuma_request_flag(request, SNUMA_OPTION_CPUS);
	snuma_cores_t whole = step->job_cores;
	snuma_sizes_t sizes = {0};

	if (!request->units)
		return true;
	if (step->plan && snuma_request_agrees(request, &step->job_request,
					       SNUMA_OPTION_CPUS)) {
		sizes.sizes[sizes.count++].cpus_per_task =
			step->plan->cpus_per_task;
	} else {
		if (request->unit_type < SNUMA_LEVELS)
			snuma_terms_widen(binding->shape, request->unit_type,
					  &whole);
		snuma_sizes_add(&sizes, request, binding->shape, &whole,
				step->threads_per_core ?
					snuma_min(step->threads_per_core,
						  step->cpus_per_core) :
					step->cpus_per_core);
	}
	if (!sizes.count)
		return snuma_fail(error, "%s: the job has no %s on this host",
				  flag.text,
				  snuma_level_noun(request->unit_type));
	if (!step->cpus_given)
		step->cpus_per_task = sizes.sizes[0].cpus_per_task;
	for (int i = 0; i < sizes.count; i++)
		if (step->cpus_per_task == sizes.sizes[i].cpus_per_task)
			return true;
	return snuma_fail(
		error,
		"%s: that is %d CPUs, and the step's -c or SLURM_CPUS_PER_TASK says %d; make them agree",
		flag.text, sizes.sizes[0].cpus_per_task, step->cpus_per_task);
}

bool snuma_binding_make(snuma_binding_t *binding, const snuma_step_t *original,
			snuma_error_t *error)
{
	const snuma_shape_t *shape = original->hardware->shape;
	snuma_request_t request = request_of(original);
	snuma_step_t step = *original;

	if (!snuma_cores_within(&step.job_cores, &shape->domains[0].cores) ||
	    !snuma_cores_within(&step.cores, &step.job_cores) ||
	    !snuma_cores_count(&step.cores))
		return snuma_fail(error, "the job's cores are not this host's");

	/* The plan's set is of the job's kind of memory. */
	start(binding, shape,
	      request.kind == step.job_request.kind ? step.plan : NULL,
	      &step.job_cores, &request);
	binding->devices = step.hardware->devices;
	binding->devices.gpu_count =
		step.plan ? step.plan->devices.gpu_count : 0;
	for (int gpu = 0; gpu < binding->devices.gpu_count; gpu++)
		binding->devices.gpus[gpu] = step.plan->devices.gpus[gpu];

	if (!snuma_request_check(&request, error) ||
	    !memory_agrees(binding, &step, error) ||
	    !gpus_agree(binding, &step, error) ||
	    !size_units(binding, &step, error))
		return false;
	binding->cpus_per_task = step.cpus_per_task;
	return bind_cpus(binding, &step, error) &&
	       (snuma_request_is_local(&step.job_request) ||
		!snuma_request_is_local(&request) ||
		fence_step(binding, &step, error));
}
