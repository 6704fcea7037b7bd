/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * locality MIX SEED JOBS: plain jobs come and go on 8 hosts at 80% load.
 * Prints, in percent: tasks that are split over NUMA nodes, tasks of up to 8
 * cores that are split over L3s, memory that is forced to be remote, the part
 * of that which no placement of whole tasks avoids, and jobs that could not
 * start.
 */
#include <stdlib.h>

#include "common/hardware.h"
#include "common/plan.h"
#include "common/slurm/record.h"
#include "src/common/job_resources.h"
#include "tests/bench/driver.h"

#define HOSTS 8
#define LOAD 0.8
#define WARM_UP 300 /* jobs */

struct running {
	uint32_t id;
	job_t job;
	int cores[HOSTS * HOST_NODES];
};

struct tally {
	double tasks, numa_splits, small_tasks, l3_splits;
	double memory, remote, oversize;
	double jobs, waits;
};

static struct running running[HOSTS * HOST_CORES];
static int running_count;
static const snuma_shape_t *shape; /* NULL under stock Slurm */

static job_t draw(const char *mix)
{
	job_t job = {.tasks = 1 + random_below(4)};

	if (!strcmp(mix, "uniform")) {
		job.cpus = 1 + random_below(16);
		job.gib_per_cpu = 1 + random_below(8);
	} else {
		draw_typical_task(&job.cpus, &job.gib_per_cpu);
	}
	return job;
}

/* Load is that of the cores or of the memory, whichever is higher. */
static bool has_room(const job_t *job)
{
	int cores = job->tasks * job->cpus, gib = cores * job->gib_per_cpu;

	for (int i = 0; i < running_count; i++) {
		const job_t *other = &running[i].job;

		cores += other->tasks * other->cpus;
		gib += other->tasks * other->cpus * other->gib_per_cpu;
	}
	return cores <= LOAD * HOSTS * HOST_CORES &&
	       gib <= LOAD * HOSTS * HOST_NODES * NODE_GIB;
}

static void end_one(void)
{
	struct running *job = &running[random_below(running_count)];

	complete(job->id);
	await_end(job->id);
	*job = running[--running_count];
}

/* Stock Slurm has no plan. It is credited with the best use of its cores. */
static int whole_at_best(bitstr_t *cores, int domain_cores, int cpus)
{
	int tasks = 0;

	for (int first = 0; first < HOST_CORES; first += domain_cores)
		tasks += bit_set_count_range(cores, first,
					     first + domain_cores) /
			 cpus;
	return tasks;
}

static int whole_as_planned(const char *fields, int domain_cores)
{
	snuma_piece_t pieces[SNUMA_MAX_CORES];
	snuma_plan_t plan;
	int tasks = 0;

	if (!fields || !snuma_plan_parse(&plan, fields, shape, NULL))
		fatal("a job has no plan");
	for (int task = 0; task < plan.tasks; task++) {
		int count = snuma_plan_slot(&plan, task, 0, 0, pieces),
		    same = 0;

		for (int i = 0; i < count; i++)
			same += pieces[i].core / domain_cores ==
				pieces[0].core / domain_cores;
		tasks += same == count;
	}
	return tasks;
}

static void inspect(struct running *job, struct tally *tally)
{
	int in_node = 0, in_l3 = 0, cpus = job->job.cpus;
	job_info_msg_t *jobs;
	const char *record;
	hostlist_t *hosts;
	char *host;

	if (slurm_load_job(&jobs, snuma_job_key(job->id), SHOW_DETAIL))
		fatal("cannot load job %u: %m", job->id);
	record = snuma_record_find(jobs->job_array->system_comment);
	hosts = hostlist_create(jobs->job_array->nodes);
	for (int i = 0; (host = hostlist_shift(hosts)); i++) {
		bitstr_t *cores =
			copy_job_resources_node(jobs->job_array->job_resrcs, i);
		int *on_nodes =
			&job->cores[(number(host + 1) - 1) * HOST_NODES];
		const char *fields =
			record ? snuma_record_fields(record, host) : NULL;

		for (int node = 0; node < HOST_NODES; node++)
			on_nodes[node] =
				bit_set_count_range(cores, node * NODE_CORES,
						    (node + 1) * NODE_CORES);
		in_node += shape ? whole_as_planned(fields, NODE_CORES) :
				   whole_at_best(cores, NODE_CORES, cpus);
		in_l3 += shape ? whole_as_planned(fields, L3_CORES) :
				 whole_at_best(cores, L3_CORES, cpus);
		FREE_NULL_BITMAP(cores);
		free(host);
	}
	tally->tasks += job->job.tasks;
	tally->numa_splits += job->job.tasks - in_node;
	if (cpus <= L3_CORES) {
		tally->small_tasks += job->job.tasks;
		tally->l3_splits += job->job.tasks - in_l3;
	}
	hostlist_destroy(hosts);
	slurm_free_job_info_msg(jobs);
}

/* Each core wants its memory on its own node. What the node lacks is remote. */
static void weigh_memory(struct tally *tally)
{
	for (int node = 0; node < HOSTS * HOST_NODES; node++) {
		int wanted = 0;

		for (int i = 0; i < running_count; i++)
			wanted += running[i].cores[node] *
				  running[i].job.gib_per_cpu;
		tally->memory += wanted;
		tally->remote += snuma_max(wanted - NODE_GIB, 0);
	}
	for (int i = 0; i < running_count; i++) {
		const job_t *job = &running[i].job;

		tally->oversize +=
			job->tasks *
			snuma_max(job->cpus * job->gib_per_cpu - NODE_GIB, 0);
	}
}

void run_locality(char **arguments)
{
	snuma_catalog_t *catalog = snuma_catalog_create();
	int count = number(arguments[2]);
	struct tally tally = {0};
	snuma_hardware_t hardware;

	if (xstrstr(slurm_conf.select_type, "numa") &&
	    snuma_hardware_parse(catalog, HOST_REPORT, &hardware, NULL))
		shape = hardware.shape;
	seed_random(number(arguments[1]));
	for (int i = -WARM_UP; i < count; i++) {
		job_t job = draw(arguments[0]);
		uint32_t id;

		if (!i)
			tally = (struct tally){0};
		while (!has_room(&job))
			end_one();
		id = allocate(&job);
		tally.jobs++;
		tally.waits += !id;
		if (!id)
			continue;
		running[running_count] = (struct running){.id = id, .job = job};
		inspect(&running[running_count++], &tally);
		weigh_memory(&tally);
	}
	printf("%.2f %.2f %.2f %.2f %.2f\n",
	       100 * tally.numa_splits / tally.tasks,
	       100 * tally.l3_splits / tally.small_tasks,
	       100 * tally.remote / tally.memory,
	       100 * tally.oversize / tally.memory,
	       100 * tally.waits / tally.jobs);
	while (running_count)
		end_one();
	snuma_catalog_destroy(catalog);
}
