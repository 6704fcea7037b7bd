/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/demand.h"

#include <limits.h>

static int clamp(int64_t value)
{
	return (int)snuma_max64(snuma_min64(value, INT_MAX / 2), 1);
}

bool snuma_demand_count(snuma_demand_t *demand, const snuma_counts_t *counts)
{
	int hosts = clamp(counts->min_hosts);
	int per_host =
		counts->tasks_per_host ? clamp(counts->tasks_per_host) : 0;
	bool exact = true;

	if (counts->tasks)
		demand->tasks = clamp(counts->tasks);
	else if (per_host)
		demand->tasks = clamp((int64_t)hosts * per_host);
	else
		demand->tasks = snuma_max(
			clamp(counts->cpus / demand->cpus_per_task), hosts);

	demand->min_host_tasks = 1;
	demand->max_host_tasks = per_host ? per_host : demand->tasks;
	if (per_host) {
		hosts = snuma_max(hosts, snuma_div_up(demand->tasks, per_host));
		exact = demand->tasks == (int64_t)hosts * per_host;
		if (exact)
			demand->min_host_tasks = per_host;
	}
	exact &= demand->tasks >= hosts;
	demand->tasks = snuma_max(demand->tasks, hosts);
	demand->min_hosts = hosts;
	demand->max_hosts = demand->tasks / demand->min_host_tasks;
	if (counts->max_hosts)
		demand->max_hosts =
			snuma_min(demand->max_hosts, clamp(counts->max_hosts));
	demand->max_hosts = snuma_max(demand->max_hosts, hosts);
	demand->max_host_tasks =
		snuma_min(demand->max_host_tasks, demand->tasks - (hosts - 1));
	return exact;
}

int snuma_demand_per_core(const snuma_demand_t *demand,
			  const snuma_host_t *host)
{
	int per_core = host->cpus_per_core;

	if (demand->tasks_per_core)
		per_core = snuma_min(per_core, demand->tasks_per_core *
						       demand->cpus_per_task);
	if (demand->threads_per_core)
		per_core = snuma_min(per_core, demand->threads_per_core);
	return per_core;
}

void snuma_demand_tighten(snuma_demand_t *demand, int most_cpus)
{
	int64_t most = snuma_min(demand->max_host_tasks,
				 most_cpus / demand->cpus_per_task);
	int64_t least = demand->tasks - (demand->max_hosts - 1) * most;

	if (least > demand->min_host_tasks && least <= most)
		demand->min_host_tasks = (int)least;
}

static int width_of(const snuma_demand_t *demand, int per_core)
{
	if (demand->tasks_per_core == 1)
		return snuma_round_up(demand->cpus_per_task, per_core);
	return demand->cpus_per_task;
}

/* The CPUs of a core that --mem-per-cpu is charged for. */
static int charged_per_core(const snuma_demand_t *demand,
			    const snuma_host_t *host)
{
	if (demand->threads_per_core)
		return snuma_min(demand->threads_per_core, host->cpus_per_core);
	return host->cpus_per_core;
}

/*
 * task/affinity binds tasks one by one only where they match the threads, the
 * cores or the sockets of their step in number. Elsewhere each may use all of
 * the step's cores, and a job that did not ask for less keeps that freedom.
 */
static void choose_slots(const snuma_demand_t *demand, const snuma_host_t *host,
			 snuma_size_t *size)
{
	int cpus = size->tasks * size->cpus_per_task;
	int whole_width = snuma_round_up(size->width, size->per_core);
	bool free_step = size->whole_host && !demand->cpus_given;
	int step_cores = demand->cpus_given ?
				 snuma_div_up(cpus, size->per_core) :
				 size->cores;

	if (size->whole_host &&
	    size->tasks * whole_width <= size->cores * size->per_core)
		size->width = whole_width;

	if (snuma_request_pins(&demand->request) || demand->tasks_per_core ||
	    demand->threads_per_core || cpus == step_cores * size->per_core ||
	    (free_step && cpus == size->cores))
		return;
	if (free_step && cpus == host->sockets && cpus <= size->cores &&
	    size->cores == host->shape->core_count)
		size->width = size->cores / size->tasks * size->per_core;
	else
		size->loose = true;
}

static snuma_size_t size_tasks(const snuma_demand_t *demand,
			       const snuma_host_t *host, int tasks)
{
	snuma_size_t size = {
		.tasks = tasks,
		.cpus_per_task = demand->cpus_per_task,
		.per_core = snuma_demand_per_core(demand, host),
		.threads = host->shape->threads,
		.whole_host = demand->whole_host,
		.gpus = demand->gpus_per_host + demand->gpus_per_task * tasks,
	};

	size.width = width_of(demand, size.per_core);
	if (demand->threads_per_core)
		size.threads =
			snuma_min(size.threads, demand->threads_per_core);
	return size;
}

snuma_size_t snuma_demand_size(const snuma_demand_t *demand,
			       const snuma_host_t *host, int tasks)
{
	snuma_size_t size = size_tasks(demand, host, tasks);
	int charged;

	size.cores = demand->whole_host ?
			     host->core_count :
			     snuma_div_up(tasks * size.width, size.per_core);
	if (demand->by_core || demand->whole_host)
		charged = size.cores * charged_per_core(demand, host);
	else
		charged = tasks * demand->cpus_per_task;
	size.cpus =
		demand->by_core ? size.cores * host->cpus_per_core : charged;
	size.memory = demand->all_memory ?
			      host->memory :
			      demand->memory_per_host +
				      demand->memory_per_cpu * charged;
	choose_slots(demand, host, &size);
	return size;
}

snuma_size_t snuma_demand_size_held(const snuma_demand_t *demand,
				    const snuma_host_t *host, int tasks,
				    int cores, int64_t memory)
{
	snuma_size_t size = size_tasks(demand, host, tasks);
	int cpus = cores * size.per_core;

	/* An overcommitted job has a slot for each task that fits. */
	size.width = snuma_min(size.width, cpus);
	size.tasks = snuma_max(snuma_min(tasks, cpus / size.width), 1);
	size.cores = cores;
	size.memory = memory;
	choose_slots(demand, host, &size);
	return size;
}

static int bound_by_memory(const snuma_demand_t *demand,
			   const snuma_host_t *host,
			   const snuma_totals_t *totals, int *cores)
{
	int64_t cpus;

	if (demand->all_memory ? totals->memory < host->memory :
				 totals->memory < demand->memory_per_host)
		return 0;
	if (!demand->memory_per_cpu)
		return demand->max_host_tasks;
	cpus = snuma_max64(totals->memory, 0) / demand->memory_per_cpu;
	if (!demand->by_core && !demand->whole_host)
		return (int)snuma_min64(cpus / demand->cpus_per_task,
					demand->max_host_tasks);
	*cores =
		(int)snuma_min64(*cores, cpus / charged_per_core(demand, host));
	return demand->max_host_tasks;
}

int snuma_demand_bound(const snuma_demand_t *demand, const snuma_host_t *host,
		       const snuma_totals_t *totals)
{
	int most = demand->max_host_tasks, cores = totals->cores, per_core;

	if (!cores || totals->gpus < demand->gpus_per_host ||
	    demand->threads_per_core > host->cpus_per_core)
		return 0;
	if (demand->counts_memory)
		most = bound_by_memory(demand, host, totals, &cores);
	if (demand->whole_host &&
	    (cores < host->core_count || totals->gpus < host->gpus))
		return 0;
	if (demand->gpus_per_task)
		most = snuma_min(most, totals->gpus / demand->gpus_per_task);
	per_core = snuma_demand_per_core(demand, host);
	most = snuma_min(most, cores * per_core / width_of(demand, per_core));
	return most < demand->min_host_tasks ? 0 : most;
}

bool snuma_size_equal(const snuma_size_t *a, const snuma_size_t *b)
{
	return a->tasks == b->tasks && a->cpus_per_task == b->cpus_per_task &&
	       a->width == b->width && a->per_core == b->per_core &&
	       a->threads == b->threads && a->loose == b->loose &&
	       a->whole_host == b->whole_host && a->cores == b->cores &&
	       a->gpus == b->gpus && a->memory == b->memory;
}

int snuma_size_bundle(const snuma_size_t *size)
{
	int tasks = 1;

	while (tasks * size->width % size->per_core)
		tasks++;
	return tasks;
}
