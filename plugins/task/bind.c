/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/task/bind.h"

#include <numaif.h>
#include <sched.h>
#include <stdlib.h>

#include "common/masks.h"

#ifndef MPOL_PREFERRED_MANY
#define MPOL_PREFERRED_MANY 5
#endif
#ifndef MPOL_F_STATIC_NODES
#define MPOL_F_STATIC_NODES (1 << 15)
#endif

/* Linux refuses an environment string of 128 KiB. */
#define MAX_SLOTS_TEXT 65536

#define LONG_BITS (8 * sizeof(unsigned long))
#define CPU_LONGS ((SNUMA_MAX_CPU_ID + 1) / LONG_BITS)
#define NODE_LONGS ((SNUMA_MAX_NODE_ID + 1) / LONG_BITS)

static char *task_masks(const snuma_binding_t *binding, int tasks)
{
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
	char *masks = NULL, *end = NULL, mask[2 * sizeof(long) * CPU_LONGS + 3];

	if (binding->bound != SNUMA_BOUND_TO_SLOTS)
		tasks = 1;
	for (int task = 0; task < tasks; task++) {
		snuma_binding_cpus(binding, task, cpus);
		hwloc_bitmap_taskset_snprintf(mask, sizeof(mask), cpus);
		xstrfmtcatat(masks, &end, "%s%s", task ? "," : "", mask);
	}
	hwloc_bitmap_free(cpus);
	return masks;
}

void bind_step(stepd_step_rec_t *record, const snuma_binding_t *binding)
{
	snuma_cores_t reach = binding->cores;
	bitstr_t *cores;

	if (binding->bound == SNUMA_BOUND_BY_SLURM || record->batch ||
	    record->step_id.step_id == SLURM_EXTERN_CONT)
		return;
	cores = bit_alloc(SNUMA_MAX_CORES);
	snuma_binding_widen(binding, &reach);
	snuma_each_core(core, &reach)
		bit_set(cores, core);
	xfree(record->step_alloc_cores);
	record->step_alloc_cores = bit_fmt_full(cores);
	FREE_NULL_BITMAP(cores);

	if (binding->bound == SNUMA_BOUND_TOGETHER &&
	    (record->cpu_bind_type & CPU_BIND_NONE))
		return;
	xfree(record->cpu_bind);
	record->cpu_bind = task_masks(binding, (int)record->node_tasks);
	record->cpu_bind_type &= ~CPU_BIND_T_MASK;
	record->cpu_bind_type |= CPU_BIND_MASK;
}

static void find_cpus(const stepd_step_rec_t *record,
		      const snuma_binding_t *binding, int task,
		      hwloc_bitmap_t cpus)
{
	const cpu_set_t *mask = snuma_task_mask(record->task[task]);

	if (binding->bound == SNUMA_BOUND_BY_SLURM && mask)
		hwloc_bitmap_from_ulongs(
			cpus,
			snuma_task_mask_size(record->task[task]) / sizeof(long),
			(const unsigned long *)mask);
	else
		snuma_binding_cpus(binding, task, cpus);
}

static bool check_masks(const stepd_step_rec_t *record,
			const snuma_binding_t *binding, snuma_error_t *error)
{
	int tasks = (int)record->node_tasks;
	hwloc_bitmap_t *cpus = snuma_alloc(tasks, sizeof(hwloc_bitmap_t));
	bool ok;

	for (int task = 0; task < tasks; task++) {
		cpus[task] = hwloc_bitmap_alloc();
		find_cpus(record, binding, task, cpus[task]);
	}
	ok = snuma_binding_check(binding, cpus, tasks, error);
	for (int task = 0; task < tasks; task++)
		hwloc_bitmap_free(cpus[task]);
	free(cpus);
	return ok;
}

/* The kernel cuts a mask down to the cpuset in silence, so it is read back. */
static bool set_cpus(hwloc_const_bitmap_t cpus)
{
	unsigned long wanted[CPU_LONGS], got[CPU_LONGS] = {0};

	hwloc_bitmap_to_ulongs(cpus, CPU_LONGS, wanted);
	if (sched_setaffinity(0, sizeof(wanted), (cpu_set_t *)wanted) ||
	    sched_getaffinity(0, sizeof(got), (cpu_set_t *)got))
		return false;
	errno = EINVAL;
	return !memcmp(wanted, got, sizeof(got));
}

static void node_mask(const snuma_shape_t *shape, snuma_mems_t mems,
		      unsigned long *mask)
{
	hwloc_bitmap_t nodes = hwloc_bitmap_alloc();

	snuma_binding_node_ids(shape, mems, nodes);
	hwloc_bitmap_to_ulongs(nodes, NODE_LONGS, mask);
	hwloc_bitmap_free(nodes);
}

static bool is_fenced(const snuma_binding_t *binding)
{
	unsigned long set[NODE_LONGS], allowed[NODE_LONGS] = {0};

	node_mask(binding->shape, binding->set, set);
	if (get_mempolicy(NULL, allowed, NODE_LONGS * LONG_BITS + 1, NULL,
			  MPOL_F_MEMS_ALLOWED))
		return errno == ENOSYS; /* a kernel without NUMA has one node */
	errno = EINVAL;
	for (size_t i = 0; i < NODE_LONGS; i++)
		if (allowed[i] & ~set[i])
			return false;
	return true;
}

/*
 * The kernel's default takes the node of the CPU first, which is right unless
 * memory is booked elsewhere too. Where it lacks a mode, the default stays.
 */
static void set_policy(const snuma_binding_t *binding, snuma_mems_t mems)
{
	bool slots = binding->bound == SNUMA_BOUND_TO_SLOTS;
	unsigned long mask[NODE_LONGS];
	int mode = snuma_mems_count(mems) == 1 ? MPOL_PREFERRED :
						 MPOL_PREFERRED_MANY;

	if (binding->request.mem == SNUMA_MEM_INTERLEAVE)
		mode = MPOL_INTERLEAVE | MPOL_F_STATIC_NODES;
	else if (snuma_request_is_local(&binding->request) ?
			 !slots :
			 !binding->spill && !binding->request.kind)
		return;
	node_mask(binding->shape, mems, mask);
	if (set_mempolicy(mode, mask, NODE_LONGS * LONG_BITS + 1))
		verbose("task/numa: the kernel refuses memory policy %d: %m",
			mode);
}

static void set_variable(stepd_step_rec_t *record, const char *name,
			 char *value)
{
	env_array_overwrite(&record->env, name, value);
	free(value);
}

/* Lets "snuma exec" bind the ranks that another launcher than srun starts. */
static void export_slots(stepd_step_rec_t *record, const launch_t *launch)
{
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
	snuma_binding_t *job = snuma_alloc(1, sizeof(*job));
	snuma_gpus_t *gpus;
	snuma_text_t text;
	FILE *out = snuma_text_open(&text);

	snuma_binding_of_plan(job, launch->step.hardware->shape, &launch->plan,
			      &launch->step.job_request);
	gpus = snuma_binding_gpus(job);
	for (int task = 0;
	     task < launch->plan.tasks && ftell(out) < MAX_SLOTS_TEXT; task++) {
		char *lists[3];

		snuma_binding_cpus(job, task, cpus);
		lists[0] = snuma_binding_list(cpus);
		lists[1] = snuma_binding_node_list(
			job->shape, snuma_binding_mems(job, cpus));
		lists[2] = snuma_binding_gpu_list(gpus ? gpus[task] : 0);
		fprintf(out, "%s%s/%s/%s", task ? ";" : "", lists[0], lists[1],
			lists[2]);
		for (int i = 0; i < SNUMA_COUNT(lists); i++)
			free(lists[i]);
	}
	set_variable(record, "SNUMA_SLOTS", snuma_text_close(&text));
	free(gpus);
	free(job);
	hwloc_bitmap_free(cpus);
}

static void export(stepd_step_rec_t *record, const launch_t *launch,
		   const snuma_binding_t *binding, hwloc_const_bitmap_t cpus)
{
	snuma_gpus_t *gpus = snuma_binding_gpus(binding);

	set_variable(record, "SNUMA_CPUS", snuma_binding_list(cpus));
	if (!launch->binds_memory ||
	    snuma_request_is_local(&binding->request)) {
		set_variable(record, "SNUMA_MEMS",
			     snuma_binding_node_list(
				     binding->shape,
				     snuma_binding_mems(binding, cpus)));
		env_array_overwrite(&record->env, "SNUMA_MEM_POLICY",
				    snuma_mem_name(binding->request.mem));
	}
	if (gpus && !launch->step.maps_gpus)
		set_variable(
			record, "SNUMA_GPUS",
			snuma_binding_gpu_list(gpus[record->envtp->localid %
						    binding->slots.tasks]));
	free(gpus);
	/*
	 * An srun that makes its own job has not heard what the units came to.
	 */
	if (binding->request.units)
		set_variable(record, "SLURM_CPUS_PER_TASK",
			     snuma_format("%d", binding->cpus_per_task));
	if (launch->step.plan && launch->step.bind == SNUMA_BIND_NONE)
		export_slots(record, launch);
}

static bool apply(const launch_t *launch, const snuma_binding_t *binding,
		  hwloc_const_bitmap_t cpus, snuma_error_t *error)
{
	const snuma_request_t *request = &binding->request;

	if (binding->bound != SNUMA_BOUND_BY_SLURM && !set_cpus(cpus) &&
	    snuma_request_is_hard(request))
		return snuma_fail(
			error, "%s: the kernel refuses the task's CPUs: %s",
			snuma_request_flags(request).text, strerror(errno));
	if (snuma_request_is_local(request) && !is_fenced(binding))
		return snuma_fail(
			error,
			"--numa-mem=local: the task's cpuset does not fence its memory");
	if (!launch->binds_memory)
		set_policy(binding, snuma_binding_mems(binding, cpus));
	return true;
}

bool bind_task(stepd_step_rec_t *record, const launch_t *launch,
	       const snuma_binding_t *binding, snuma_error_t *error)
{
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
	bool ok = true;

	find_cpus(record, binding, record->envtp->localid, cpus);
	if (binding->bound == SNUMA_BOUND_BY_SLURM &&
	    snuma_request_is_hard(&binding->request))
		ok = check_masks(record, binding, error);
	if (ok && !(launch->step.hardware->flags & SNUMA_DESCRIBED))
		ok = apply(launch, binding, cpus, error);

	export(record, launch, binding, cpus);
	hwloc_bitmap_free(cpus);
	return ok;
}
