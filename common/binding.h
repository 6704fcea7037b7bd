/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Binding turns a job's plan, and the cores that Slurm has signed for, into the
 * places of the tasks of one step on one host. masks.h reads the result.
 */
#ifndef SNUMA_BINDING_H
#define SNUMA_BINDING_H

#include "common/hardware.h"
#include "common/plan.h"
#include "common/request.h"

/* What --cpu-bind and -m say, or the kind of step. */
typedef enum {
	SNUMA_BIND_DEFAULT,
	SNUMA_BIND_THREADS,
	SNUMA_BIND_CORES,
	SNUMA_BIND_NONE, /* also the batch script, a shell or an ssh session */
	SNUMA_BIND_EXPLICIT, /* Slurm's masks stand */
} snuma_bind_t;

typedef struct {
	const snuma_hardware_t *hardware;
	int cpus_per_core, sockets; /* as Slurm counts them */
	const snuma_plan_t *plan;   /* NULL if the job has none on this host */
	snuma_request_t job_request;
	snuma_cores_t job_cores;

	snuma_request_t request; /* given to the step alone */
	snuma_cores_t cores;     /* that Slurm picked for it */
	snuma_cores_t taken;     /* by the job's other steps */
	int tasks, cpus_per_task;
	bool cpus_given;
	int tasks_per_core, threads_per_core; /* 0 for no limit */
	int64_t memory;
	snuma_bind_t bind;
	snuma_gpus_t gpus; /* that Slurm picked for it */
	int gpus_per_task;
	bool maps_gpus; /* its --gpu-bind names the GPUs of each task */
} snuma_step_t;

typedef enum {
	SNUMA_BOUND_TO_SLOTS,
	SNUMA_BOUND_TOGETHER, /* every task has all the step's cores */
	SNUMA_BOUND_BY_SLURM,
} snuma_bound_t;

typedef struct {
	const snuma_shape_t *shape;
	snuma_request_t request; /* the job's, with the step's own on top */
	snuma_bound_t bound;
	bool whole_cores;
	snuma_level_t wider; /* masks reach over it, within the job */
	int cpus_per_task;
	snuma_cores_t job_cores;
	snuma_devices_t devices;
	int width; /* the most CPUs of its slot that a task gets, or 0 */
	snuma_cores_t cores; /* of the step */
	bool owns_cores;     /* other steps should keep off them */
	snuma_mems_t set;    /* of the job, or the fence of a local step */
	snuma_mems_t spill;  /* those of the set where the job has no core */
	snuma_plan_t slots;
} snuma_binding_t;

/*
 * A plan comes through the user's environment, and only the cores are signed.
 */
bool snuma_binding_plan_is_true(const snuma_step_t *step,
				const snuma_plan_t *plan, snuma_error_t *error);

/* Fails where a hard option cannot be met. */
bool snuma_binding_make(snuma_binding_t *binding, const snuma_step_t *step,
			snuma_error_t *error);

/* Adds to some of the step's cores those that its masks widen to. */
void snuma_binding_widen(const snuma_binding_t *binding, snuma_cores_t *cores);

/* The binding of a step of the job's own shape. */
void snuma_binding_of_plan(snuma_binding_t *binding, const snuma_shape_t *shape,
			   const snuma_plan_t *plan,
			   const snuma_request_t *request);

#endif
