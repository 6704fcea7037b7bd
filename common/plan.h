/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A plan is what a job holds on one host, and where its tasks go. The text form
 * is a list of fields (see fields.h); doc/internals.md describes them.
 */
#ifndef SNUMA_PLAN_H
#define SNUMA_PLAN_H

#include "common/devices.h"

typedef struct {
	int shape_hash;
	int tasks;
	int cpus_per_task; /* as the user gave it */
	int width;         /* the CPUs of a task's slot, which may be more */
	int per_core;      /* the CPUs that a core counts as */
	int threads;       /* the threads of a core that tasks are bound to */
	bool loose;  /* tasks share the job's cores, as stock Slurm lets them */
	int repeats; /* the slots of one task, which groups then count */
	bool strided; /* slots are dealt to the tasks in turn, and not in a row
		       */

	snuma_gpus_t
		gpus; /* that go with the tasks, if their places are known */
	snuma_devices_t devices; /* the places of the host's GPUs, as the site
				    has them */

	/*
	 * The cores in the order of the tasks, and then any that have no task.
	 * Each group of tasks starts on a new core and takes CPUs in a row.
	 */
	int core_count;
	int group_count;
	snuma_mems_t set;
	int booked[SNUMA_MAX_NODES]; /* MiB */
	int cores[SNUMA_MAX_CORES];
	int groups[SNUMA_MAX_CORES];
} snuma_plan_t;

/* Part of one core that a task is bound to. */
typedef struct {
	int core;
	int first_thread, end_thread;
} snuma_piece_t;

void snuma_plan_print(FILE *out, const snuma_plan_t *plan,
		      const snuma_shape_t *shape);

/* Fails unless the fields are a whole plan, made for this very shape. */
bool snuma_plan_parse(snuma_plan_t *plan, const char *fields,
		      const snuma_shape_t *shape, snuma_error_t *error);

/* The same for a job that has these cores. Fails also if fields is NULL. */
bool snuma_plan_read(snuma_plan_t *plan, const char *fields,
		     const snuma_shape_t *shape, const snuma_cores_t *cores);

snuma_cores_t snuma_plan_cores(const snuma_plan_t *plan);

/*
 * Lists the first width CPUs of one of a task's slots, or with 0 all of them,
 * in at most SNUMA_MAX_CORES pieces. Returns their count.
 */
int snuma_plan_slot(const snuma_plan_t *plan, int task, int repeat, int width,
		    snuma_piece_t *pieces);

snuma_cores_t snuma_plan_task_cores(const snuma_plan_t *plan, int task);

/*
 * Prepares to match the tasks with so many GPUs. places has room for every
 * task, and must last as long as the match.
 */
snuma_match_t snuma_plan_match(const snuma_plan_t *plan,
			       const snuma_shape_t *shape, int count,
			       snuma_level_t level, int *places);

#endif
