/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/unit/oracle.h"

#define MAX_TASKS SNUMA_MAX_CORES
#define MAX_CELLS 16

struct trial {
	const snuma_host_t *host;
	const snuma_shape_t *shape;
	const snuma_request_t *request;
	snuma_size_t size;
	snuma_view_t view;
	int span; /* of a local task */
	snuma_cores_t tasks[MAX_TASKS];

	/*
	 * For the search: cores that no level tells apart, and their free CPUs.
	 */
	int cell_count, width;
	struct {
		int core, cpus, used;
	} cells[MAX_CELLS];
	int on_node[SNUMA_MAX_NODES]; /* CPUs */
};

static int fewest_nodes(const snuma_shape_t *shape, int cpus, int per_core)
{
	int fewest = 0;

	for (snuma_mems_t set = 1;
	     shape->node_count <= 12 && set <= shape->all_nodes; set++) {
		int held = 0;

		snuma_each_node(node, set)
			if (shape->node_domain[node] >= 0)
				held += shape->domains[shape->node_domain[node]]
						.size *
					per_core;
		if (held >= cpus && (!fewest || snuma_mems_count(set) < fewest))
			fewest = snuma_mems_count(set);
	}
	return shape->node_count <= 12 ? fewest : SNUMA_MAX_NODES;
}

static struct trial *start(world_t *world, int host, int tasks)
{
	struct trial *trial = snuma_alloc(1, sizeof(*trial));

	trial->host = &world->ledger->hosts[host];
	trial->shape = trial->host->shape;
	trial->request = &world->demand.request;
	trial->size =
		snuma_offer_fit(&world->offer, host, tasks, &trial->view).size;
	trial->span = fewest_nodes(trial->shape, trial->size.cpus_per_task,
				   trial->size.per_core);
	return trial;
}

/* The one domain, or core, of a level that has all these cores; or -1. */
static int place_of(const snuma_shape_t *shape, const snuma_cores_t *cores,
		    snuma_level_t level)
{
	if (level == SNUMA_CORE)
		return snuma_cores_count(cores) == 1 ?
			       snuma_bits_next(cores->word, SNUMA_CORE_WORDS,
					       0) :
			       -1;
	for (int i = 0; i < shape->domain_count; i++)
		if ((shape->domains[i].levels & snuma_levels_of(level)) &&
		    snuma_cores_within(cores, &shape->domains[i].cores))
			return i;
	return -1;
}

static const char *task_fault(const struct trial *trial, int task)
{
	const snuma_request_t *request = trial->request;
	const snuma_cores_t *cores = &trial->tasks[task];

	if (request->scope && place_of(trial->shape, cores, request->scope) < 0)
		return "a task leaves its scope";
	if (request->dist_level &&
	    place_of(trial->shape, cores, request->dist_level) < 0)
		return "a task is in no one domain of the distribution";
	if (!snuma_request_is_local(request))
		return NULL;
	snuma_each_core(core, cores)
		if (snuma_shape_home(trial->shape, core) < 0)
			return "a local task has a core with no memory";
	if (snuma_mems_count(snuma_shape_homes(trial->shape, cores)) >
	    trial->span)
		return "a local task has more nodes than it needs";
	return NULL;
}

static const char *distribution_fault(const struct trial *trial)
{
	const snuma_shape_t *shape = trial->shape;
	snuma_level_t level = trial->request->dist_level;
	int counts[SNUMA_MAX_CORES] = {0}, least = MAX_TASKS, most = 0;
	int places =
		level == SNUMA_CORE ? shape->core_count : shape->domain_count;

	if (!level)
		return NULL;
	for (int task = 0; task < trial->size.tasks; task++)
		counts[place_of(shape, &trial->tasks[task], level)]++;
	for (int i = 0; i < places; i++) {
		if (level == SNUMA_CORE ||
		    (shape->domains[i].levels & snuma_levels_of(level))) {
			least = snuma_min(least, counts[i]);
			most = snuma_max(most, counts[i]);
		}
	}
	if (trial->request->dist == SNUMA_DIST_PACK)
		return most == trial->size.tasks ? NULL :
						   "tasks are not packed";
	return most - least <= 1 ? NULL : "tasks are not balanced";
}

static const char *slots_fault(struct trial *trial, const snuma_plan_t *plan)
{
	unsigned char taken[SNUMA_MAX_CORES] = {0};
	snuma_piece_t pieces[SNUMA_MAX_CORES];

	for (int task = 0; task < plan->tasks; task++) {
		int count = snuma_plan_slot(plan, task, 0, 0, pieces), cpus = 0;

		for (const snuma_piece_t *at = pieces; at < pieces + count;
		     at++) {
			unsigned threads = (1U << at->end_thread) -
					   (1U << at->first_thread);

			if (taken[at->core] & threads)
				return "two tasks share a CPU";
			taken[at->core] |= threads;
			cpus += at->end_thread - at->first_thread;
			snuma_cores_add(&trial->tasks[task], at->core);
		}
		if (cpus < trial->size.cpus_per_task)
			return "a task has too few CPUs";
		if (task_fault(trial, task))
			return task_fault(trial, task);
	}
	return distribution_fault(trial);
}

static const char *memory_fault(const struct trial *trial,
				const snuma_plan_t *plan)
{
	bool local = snuma_request_is_local(trial->request);
	snuma_cores_t cores = {0};
	int64_t total = 0;

	for (int task = 0; task < plan->tasks; task++)
		snuma_cores_or(&cores, &trial->tasks[task]);
	if (snuma_shape_homes(trial->shape, &cores) & ~plan->set)
		return "the set lacks a task's node";
	if (local && plan->set != snuma_shape_homes(trial->shape, &cores))
		return "a local set is not the tasks' nodes";
	snuma_each_node(node, plan->set) {
		total += plan->booked[node];
		if (local && plan->booked[node] > trial->view.room[node])
			return "a share does not fit its node";
	}
	return total == trial->size.memory ? NULL : "memory is lost in booking";
}

static const char *plan_fault(struct trial *trial, const snuma_plan_t *plan)
{
	snuma_cores_t cores = snuma_plan_cores(plan);
	const char *fault;

	if (plan->tasks != trial->size.tasks)
		return "the count of tasks is wrong";
	if (snuma_cores_count(&cores) != plan->core_count ||
	    !snuma_cores_within(&cores, &trial->view.free))
		return "a core is given twice";
	if (plan->core_count < trial->size.cores ||
	    (plan->core_count > trial->size.cores &&
	     !snuma_request_is_hard(trial->request)))
		return "the job has other amounts than stock Slurm gives";
	if (trial->size.memory > trial->host->free_memory)
		return "the host's memory is given twice";
	fault = slots_fault(trial, plan);
	return fault ? fault : memory_fault(trial, plan);
}

const char *oracle_fault(world_t *world, int host, int tasks,
			 const snuma_plan_t *plan)
{
	struct trial *trial = start(world, host, tasks);
	const char *fault = plan_fault(trial, plan);

	free(trial);
	return fault;
}

bool oracle_rule_holds(const snuma_host_t *host)
{
	snuma_each_hold(local, host) {
		int64_t room = 0;

		if (!local->claim.local ||
		    local->claim.set == host->shape->all_nodes)
			continue;
		snuma_each_node(node, local->claim.set)
			room += host->capacity[node];
		snuma_each_hold(other, host)
			if (other->claim.set & local->claim.set)
				room -= other->claim.memory;
		if (room < 0)
			return false;
	}
	return true;
}

static bool is_complete(const struct trial *trial)
{
	snuma_claim_t claim = {0, trial->size.memory,
			       snuma_request_is_local(trial->request)};
	int64_t cpus = (int64_t)trial->size.tasks * trial->width;
	int cores = 0;

	for (int i = 0; i < trial->cell_count; i++)
		cores += snuma_div_up(trial->cells[i].used,
				      trial->size.per_core);
	if (distribution_fault(trial) ||
	    (!snuma_request_is_hard(trial->request) &&
	     cores != trial->size.cores))
		return false;
	for (int node = 0; node < trial->shape->node_count; node++) {
		int64_t room = trial->view.room[node];

		if (!trial->on_node[node])
			continue;
		claim.set |= snuma_mems_of(node);
		if (claim.local &&
		    (room <= 0 ||
		     trial->on_node[node] * claim.memory > room * cpus))
			return false;
	}
	if (claim.local)
		return snuma_memory_admits(&trial->view.claims, &claim);
	/* Any other job's set may have more nodes than its cores' own. */
	for (snuma_mems_t homes = claim.set, set = 1;
	     set <= trial->shape->all_nodes; set++) {
		claim.set = set;
		if (!(homes & ~set) &&
		    snuma_memory_admits(&trial->view.claims, &claim))
			return true;
	}
	return false;
}

static void use(struct trial *trial, int cell, int cpus)
{
	int node = snuma_shape_home(trial->shape, trial->cells[cell].core);

	trial->cells[cell].used += cpus;
	if (node >= 0)
		trial->on_node[node] += cpus;
}

/* Gives a task the CPUs that it still needs, from this cell and later ones. */
static bool place(struct trial *trial, int task, int cell, int needed)
{
	int step = trial->width == trial->size.width && trial->span <= 1 ?
			   1 :
			   trial->size.per_core;

	if (!snuma_request_is_local(trial->request))
		step = 1;
	if (!needed)
		return task + 1 == trial->size.tasks ?
			       is_complete(trial) :
			       place(trial, task + 1, 0, trial->width);
	if (cell == trial->cell_count)
		return false;

	snuma_cores_add(&trial->tasks[task], trial->cells[cell].core);
	for (int cpus = step;
	     cpus <= snuma_min(needed, trial->cells[cell].cpus -
					       trial->cells[cell].used) &&
	     !task_fault(trial, task);
	     cpus += step) {
		use(trial, cell, cpus);
		if (place(trial, task, cell + 1, needed - cpus))
			return true;
		use(trial, cell, -cpus);
	}
	snuma_cores_remove(&trial->tasks[task], trial->cells[cell].core);
	return place(trial, task, cell + 1, needed);
}

bool oracle_fits(world_t *world, int host, int tasks)
{
	struct trial *trial = start(world, host, tasks);
	bool by_core = trial->request->scope == SNUMA_CORE ||
		       trial->request->dist_level == SNUMA_CORE;
	int leaves[MAX_CELLS] = {0}, cpus = 0;
	bool fits;

	snuma_each_core(core, &trial->view.free) {
		int cell = by_core ? trial->cell_count : 0;

		while (cell < trial->cell_count &&
		       leaves[cell] != trial->shape->leaf[core])
			cell++;
		if (cell == trial->cell_count) {
			leaves[trial->cell_count++] = trial->shape->leaf[core];
			trial->cells[cell].core = core;
		}
		trial->cells[cell].cpus += trial->size.per_core;
		cpus += trial->size.per_core;
	}
	/* A local task that is larger than a node has whole cores. */
	trial->width = trial->size.width;
	if (snuma_request_is_local(trial->request) && trial->span > 1)
		trial->width =
			snuma_round_up(trial->width, trial->size.per_core);

	fits = trial->size.memory <= trial->host->free_memory &&
	       tasks * trial->width <= cpus && place(trial, 0, 0, trial->width);
	free(trial);
	return fits;
}

static bool split(world_t *world, int host, int tasks, int hosts)
{
	const snuma_demand_t *demand = &world->demand;

	if (host == world->ledger->host_count)
		return !tasks && hosts >= demand->min_hosts &&
		       hosts <= demand->max_hosts;
	for (int here = demand->min_host_tasks;
	     here <= snuma_min(tasks, demand->max_host_tasks); here++)
		if (split(world, host + 1, tasks - here, hosts + 1) &&
		    oracle_fits(world, host, here))
			return true;
	return !(world->offer.required &&
		 snuma_bits_test(world->offer.required, host)) &&
	       split(world, host + 1, tasks, hosts);
}

bool oracle_starts(world_t *world)
{
	return split(world, 0, world->demand.tasks, 0);
}
