/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A demand is a job as placement sees it: its request, and the sizes that come
 * from Slurm's own options. A size is what that comes to on one host.
 */
#ifndef SNUMA_DEMAND_H
#define SNUMA_DEMAND_H

#include "common/request.h"
#include "common/view.h"

/* Which of several domains that suit is used first. */
typedef enum {
	SNUMA_FILL_BUSY,
	SNUMA_FILL_IDLE,
} snuma_fill_t;

typedef struct {
	snuma_request_t request;
	snuma_fill_t fill;

	int tasks;
	int min_hosts, max_hosts;
	int min_host_tasks, max_host_tasks;

	int cpus_per_task;
	bool cpus_given; /* with -c, so that a step takes no more than that */
	int tasks_per_core;   /* at most; 0 for no limit */
	int threads_per_core; /* likewise */
	bool whole_host;
	bool by_core; /* Slurm counts all the CPUs of a core that is taken */

	int64_t memory_per_cpu, memory_per_host; /* MiB; at most one is set */
	bool all_memory;
	bool counts_memory; /* Slurm keeps a host's jobs within its memory */

	int gpus_per_host, gpus_per_task;
} snuma_demand_t;

typedef struct {
	int tasks;
	int cpus_per_task, width, per_core, threads; /* as in a plan */
	bool loose;
	bool whole_host;
	int cores; /* that stock Slurm gives; a hard request may take more */
	int cpus;  /* as Slurm counts them */
	int gpus;
	int64_t memory;
} snuma_size_t;

/* What a job's options say of its tasks and hosts. 0 is for not given. */
typedef struct {
	int64_t tasks, tasks_per_host, cpus;
	int64_t min_hosts, max_hosts;
} snuma_counts_t;

/*
 * Sets the tasks and hosts of a demand that has its CPUs for a task. Returns
 * whether that leaves nothing of the counts unsaid.
 */
bool snuma_demand_count(snuma_demand_t *demand, const snuma_counts_t *counts);

/* Narrows the tasks of a host to what follows from the largest host. */
void snuma_demand_tighten(snuma_demand_t *demand, int most_cpus);

/* How many CPUs the job can use of each core. */
int snuma_demand_per_core(const snuma_demand_t *demand,
			  const snuma_host_t *host);

snuma_size_t snuma_demand_size(const snuma_demand_t *demand,
			       const snuma_host_t *host, int tasks);

/* The size of tasks that Slurm has given these amounts. */
snuma_size_t snuma_demand_size_held(const snuma_demand_t *demand,
				    const snuma_host_t *host, int tasks,
				    int cores, int64_t memory);

/*
 * The most tasks that such totals hold, wherever on the host they lie. It is 0
 * if that is fewer than a host of this job must have.
 */
int snuma_demand_bound(const snuma_demand_t *demand, const snuma_host_t *host,
		       const snuma_totals_t *totals);

bool snuma_size_equal(const snuma_size_t *a, const snuma_size_t *b);

/* The fewest tasks that fill their cores with no CPU to spare. */
int snuma_size_bundle(const snuma_size_t *size);

#endif
