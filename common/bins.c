/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/bins.h"

#include <limits.h>

#include "common/teams.h"

/*
 * What goes into bins are units. A unit is a task, except in a job that may
 * not take more cores than stock Slurm gives: there it is a bundle of tasks
 * that fills whole cores, so that no split over bins wastes a thread.
 */
struct bins {
	const snuma_fit_t *fit;
	const snuma_shape_t *shape;
	snuma_levels_t levels;
	bool memory;  /* shares must fit their nodes */
	bool thrifty; /* or else they should lack as little as can be */
	int per_core;
	int units, unit_tasks, unit_cpus;

	snuma_levels_t packed, balanced; /* the level of a hard distribution */
	int least, most;                 /* units in each balanced domain */
	int core_least;        /* tasks on each core, with balance:core */
	snuma_levels_t capped; /* the levels whose domains have a cap */

	const snuma_cores_t *spare;
	snuma_pour_t pour;
	int free[SNUMA_MAX_DOMAINS];
	int room[SNUMA_MAX_DOMAINS];
	int given[SNUMA_MAX_DOMAINS];
	int cap[SNUMA_MAX_DOMAINS]; /* in units */
};

int snuma_bins_count_level(const snuma_view_t *view, snuma_level_t level)
{
	const snuma_shape_t *shape = view->shape;
	int count = 0;

	if (level == SNUMA_CORE)
		return snuma_cores_count(view->usable);
	snuma_each_domain(domain, shape, level)
		count += snuma_cores_meet(&domain->cores, view->usable);
	return count;
}

static bool is_confined(const struct bins *bins, int domain)
{
	return domain >= 0 && (bins->shape->domains[domain].within &
			       bins->levels) == bins->levels;
}

static bool is_bin(const struct bins *bins, int domain)
{
	return is_confined(bins, domain) &&
	       !is_confined(bins, bins->shape->domains[domain].parent);
}

/* Cores are not domains. Tasks stay in one if it counts as whole tasks only. */
static bool confine_to_cores(struct bins *bins)
{
	const snuma_request_t *request = bins->fit->request;
	const snuma_size_t *size = &bins->fit->size;
	int tasks = size->per_core / size->width;

	if (bins->fit->terms.own_cores)
		tasks = snuma_min(tasks, 1);
	bins->per_core = size->per_core;
	if (request->scope != SNUMA_CORE && request->dist_level != SNUMA_CORE)
		return true;
	if (bins->most && request->dist_level == SNUMA_CORE) {
		if (tasks < bins->most)
			return false;
		tasks = bins->most;
		bins->core_least = bins->least;
	} else if (request->dist_level == SNUMA_CORE && tasks < size->tasks) {
		return false;
	}
	bins->per_core = tasks * size->width;
	return tasks;
}

static bool read_distribution(struct bins *bins)
{
	const snuma_request_t *request = bins->fit->request;
	snuma_levels_t level = snuma_levels_of(request->dist_level);
	int domains;

	bins->packed = bins->balanced = 0;
	bins->least = bins->most = bins->core_least = 0;
	if (request->dist != SNUMA_DIST_BALANCE || !request->dist_level) {
		bins->packed = level;
		return true;
	}
	domains = snuma_bins_count_level(bins->fit->view, request->dist_level);
	if (!domains)
		return false;
	bins->balanced = level;
	bins->least = bins->fit->size.tasks / domains;
	bins->most = snuma_div_up(bins->fit->size.tasks, domains);
	return true;
}

static void choose_units(struct bins *bins)
{
	const snuma_size_t *size = &bins->fit->size;

	bins->unit_tasks = 1;
	bins->unit_cpus = size->width;
	if (bins->levels && !size->whole_host &&
	    !snuma_request_is_hard(bins->fit->request)) {
		bins->unit_tasks =
			snuma_min(snuma_size_bundle(size), size->tasks);
		bins->unit_cpus = snuma_round_up(bins->unit_tasks * size->width,
						 bins->per_core);
	} else if (bins->fit->request->dist_level == SNUMA_CORE &&
		   !bins->most) {
		bins->unit_tasks = size->tasks;
		bins->unit_cpus = bins->per_core;
	} else if (bins->fit->terms.own_cores) {
		bins->unit_cpus = snuma_round_up(size->width, bins->per_core);
	}
	bins->units = snuma_div_up(size->tasks, bins->unit_tasks);
}

static int units_in_memory(const struct bins *bins, int node)
{
	const snuma_size_t *size = &bins->fit->size;
	int64_t room = bins->fit->view->room[node];

	if (room <= 0)
		return 0;
	if (!size->memory)
		return INT_MAX;
	return (int)snuma_min64(room * size->tasks /
					(size->memory * bins->unit_tasks),
				INT_MAX);
}

static void measure(struct bins *bins)
{
	const snuma_shape_t *shape = bins->shape;
	const snuma_terms_t *terms = &bins->fit->terms;
	int *room = bins->room, blocks[SNUMA_MAX_DOMAINS];

	memset(room, 0, shape->domain_count * sizeof(int));
	if (terms->blocks)
		snuma_terms_count_blocks(terms, shape, bins->free, blocks);
	for (int i = shape->domain_count - 1; i >= 0; i--) {
		const snuma_domain_t *domain = &shape->domains[i];

		if (bins->free[i] && is_bin(bins, i))
			room[i] = terms->blocks ?
					  blocks[i] / terms->blocks :
					  bins->free[i] * bins->per_core /
						  bins->unit_cpus;
		if (!room[i])
			continue;
		if (bins->memory && domain->around[SNUMA_HOME] == i)
			room[i] = snuma_min(
				room[i], units_in_memory(bins, domain->node));
		if (domain->levels & bins->balanced)
			room[i] = snuma_min(room[i], bins->most);
		if (domain->levels & bins->capped)
			room[i] = snuma_min(room[i], bins->cap[i]);
		if (i)
			room[domain->parent] += room[i];
	}
}

static void limit(struct bins *bins, int domain, int tasks)
{
	/* The last unit may have fewer tasks than the others. */
	int units = tasks >= bins->fit->size.tasks ? bins->units :
						     tasks / bins->unit_tasks;

	bins->cap[domain] = snuma_min(bins->cap[domain], units);
}

static int gpus_in(const struct bins *bins, int domain)
{
	const snuma_view_t *view = bins->fit->view;

	return snuma_mems_count(snuma_devices_gpus_in(
		view->devices, bins->shape, view->free_gpus, domain));
}

/* The caps that follow from the terms alone. */
static void set_caps(struct bins *bins)
{
	const snuma_terms_t *terms = &bins->fit->terms;
	const snuma_size_t *size = &bins->fit->size;

	bins->capped = snuma_levels_of(terms->near) | terms->levels;
	if (!bins->capped)
		return;
	for (int i = 0; i < bins->shape->domain_count; i++)
		bins->cap[i] = INT_MAX;
	for (int level = SNUMA_L3; level < SNUMA_LEVELS; level++)
		if (terms->most[level])
			snuma_each_domain(domain, bins->shape, level)
				limit(bins, domain->around[level],
				      terms->most[level]);
	snuma_each_domain(domain, bins->shape, terms->near) {
		int at = domain->around[terms->near], gpus = gpus_in(bins, at);

		limit(bins, at,
		      size->gpus >= size->tasks ?
			      gpus / (size->gpus / size->tasks) :
			      gpus * snuma_div_up(size->tasks, size->gpus));
	}
}

static snuma_dist_t dist_of(const snuma_fit_t *fit)
{
	if (fit->request->dist != SNUMA_DIST_AUTO)
		return fit->request->dist;
	return fit->size.whole_host ? SNUMA_DIST_BALANCE : SNUMA_DIST_PACK;
}

/* Lowers the caps to the very tasks that each domain's GPUs serve. */
static bool seat_teams(struct bins *bins)
{
	const snuma_size_t *size = &bins->fit->size;
	const snuma_domain_t *domains = bins->shape->domains;
	snuma_level_t level = bins->fit->terms.near;
	bool spread = dist_of(bins->fit) == SNUMA_DIST_BALANCE;
	int room[SNUMA_MAX_DOMAINS], tasks[SNUMA_MAX_DOMAINS];

	if (!level || !(size->gpus % size->tasks))
		return true;
	for (int i = 0; i < bins->shape->domain_count; i++)
		room[i] = bins->room[i] * bins->unit_tasks;
	for (int top = 0; top < bins->shape->domain_count; top++) {
		if ((bins->packed ? !(domains[top].levels & bins->packed) :
				    top) ||
		    bins->room[top] < bins->units ||
		    !snuma_teams_deal(bins->fit, spread, room, top, tasks))
			continue;
		snuma_each_domain(domain, bins->shape, level)
			limit(bins, domain->around[level],
			      snuma_round_up(tasks[domain->around[level]],
					     bins->unit_tasks));
		measure(bins);
		return true;
	}
	return false;
}

static void give_units(snuma_pour_t *pour, int bin, int units)
{
	struct bins *bins = pour->context;

	for (; bin >= 0; bin = bins->shape->domains[bin].parent)
		bins->given[bin] += units;
}

static bool start(struct bins *bins, const snuma_fit_t *fit,
		  const snuma_cores_t *cores, const snuma_rung_t *rung)
{
	const snuma_shape_t *shape = fit->view->shape;
	bool local = snuma_request_is_local(fit->request);
	snuma_cores_t eligible = snuma_fit_eligible(fit, cores);

	bins->fit = fit;
	bins->shape = shape;
	bins->levels = snuma_request_levels(fit->request) |
		       (local ? snuma_levels_of(SNUMA_HOME) : 0) |
		       fit->terms.levels | snuma_levels_of(fit->terms.near) |
		       (rung->levels & shape->levels);
	bins->memory = local || rung->memory == SNUMA_NONE_REMOTE;
	bins->thrifty = !bins->memory && rung->memory == SNUMA_LEAST_REMOTE &&
			(bins->levels & snuma_levels_of(SNUMA_HOME));
	bins->pour = (snuma_pour_t){shape,      fit->fill,  bins->free,
				    bins->room, give_units, bins};
	if (!read_distribution(bins) || !confine_to_cores(bins))
		return false;
	choose_units(bins);
	bins->spare = snuma_fit_spare(fit, cores);
	snuma_shape_count(shape, &eligible, bins->free);
	set_caps(bins);
	measure(bins);
	return seat_teams(bins);
}

static bool give_at_least(struct bins *bins, int domain, int units)
{
	units -= bins->given[domain];
	if (units <= 0)
		return true;
	if (snuma_pour_available(&bins->pour, domain) < units)
		return false;
	bins->units -= units;
	snuma_pour(&bins->pour, domain, units);
	return bins->units >= 0;
}

/*
 * Serves every least. Afterwards units are those that are still to be placed.
 */
static bool serve_leasts(struct bins *bins, snuma_mems_t used)
{
	const snuma_shape_t *shape = bins->shape;
	int cores = 0;

	memset(bins->given, 0, shape->domain_count * sizeof(int));
	if (!used && !bins->least)
		return true;
	for (int i = shape->domain_count - 1; i >= 0; i--) {
		const snuma_domain_t *domain = &shape->domains[i];
		int least = domain->around[SNUMA_HOME] == i &&
			    (used & snuma_mems_of(domain->node));

		if ((domain->levels & bins->balanced) &&
		    snuma_cores_meet(&domain->cores, bins->fit->view->usable))
			least = snuma_max(least, bins->least);
		if (bins->core_least && is_bin(bins, i)) {
			least = snuma_max(least,
					  bins->core_least * bins->free[i]);
			cores += bins->free[i];
		}
		if (!give_at_least(bins, i, least))
			return false;
	}
	return !bins->core_least ||
	       cores == snuma_cores_count(bins->fit->view->usable);
}

/* Finds the domain that the units go to, and serves the leasts. -1 if none. */
static int choose_top(struct bins *bins, snuma_mems_t used)
{
	const snuma_shape_t *shape = bins->shape;
	int top = 0;

	if (bins->free[0] < bins->fit->size.cores &&
	    snuma_cores_count(bins->spare) < bins->fit->size.cores)
		return -1;
	if (!bins->packed)
		return serve_leasts(bins, used) &&
				       bins->room[0] >= bins->units ?
			       0 :
			       -1;
	if (snuma_mems_count(used) <= 1) {
		serve_leasts(bins, 0);
		return snuma_pour_tightest(&bins->pour, 0, bins->units,
					   bins->packed);
	}
	/* Several nodes are in one domain only if that is above them all. */
	top = shape->node_domain[snuma_mems_next(used, 0)];
	top = shape->domains[top].around[bins->fit->request->dist_level];
	if (top < 0 || !serve_leasts(bins, used) ||
	    bins->given[top] != bins->given[0] ||
	    snuma_pour_available(&bins->pour, top) < bins->units)
		return -1;
	return top;
}

static int given_around(const struct bins *bins, int bin, snuma_level_t level)
{
	int domain = bins->shape->domains[bin].around[level];

	return bins->given[domain < 0 ? bin : domain];
}

/* The MiB that a node lacks for so many units. */
static int64_t lack(const struct bins *bins, int node, int units)
{
	const snuma_size_t *size = &bins->fit->size;
	int64_t wanted = size->memory * units * bins->unit_tasks / size->tasks;

	return snuma_max64(wanted - snuma_max64(bins->fit->view->room[node], 0),
			   0);
}

/* What speaks against one more unit in a bin, the weightiest first. */
enum {
	CROWD,
	LACK,
	DISTANCE,
	COST,
	DRAWBACKS
};

static void weigh(const struct bins *bins, int bin, snuma_dist_t dist,
		  int64_t *drawbacks)
{
	int on_node = given_around(bins, bin, SNUMA_NUMA);
	int on_socket = given_around(bins, bin, SNUMA_SOCKET);
	int on_home = given_around(bins, bin, SNUMA_HOME);
	int node = bins->shape->domains[bin].node;

	drawbacks[CROWD] = dist != SNUMA_DIST_BALANCE ?
				   0 :
				   (int64_t)on_node << 32 | on_socket << 16 |
					   bins->given[bin];
	drawbacks[LACK] = !bins->thrifty ? 0 :
					   lack(bins, node, on_home + 1) -
						   lack(bins, node, on_home);
	drawbacks[DISTANCE] =
		dist == SNUMA_DIST_PACK ? !on_node + !on_socket : 0;
	drawbacks[COST] = snuma_pour_cost(&bins->pour, bin);
}

static int next_bin(const struct bins *bins, int top, snuma_dist_t dist)
{
	const snuma_domain_t *domains = bins->shape->domains;
	int64_t least[DRAWBACKS] = {INT64_MAX}, drawbacks[DRAWBACKS];
	int best = -1;

	for (int i = top; i < domains[top].end;) {
		int at = 0;

		if (bins->room[i] && !is_confined(bins, i)) {
			i++;
			continue;
		}
		if (bins->room[i]) {
			weigh(bins, i, dist, drawbacks);
			while (at < COST && drawbacks[at] == least[at])
				at++;
			if (drawbacks[at] < least[at]) {
				memcpy(least, drawbacks, sizeof(least));
				best = i;
			}
		}
		i = domains[i].end;
	}
	return best;
}

static void distribute(struct bins *bins, int top)
{
	snuma_dist_t dist = dist_of(bins->fit);

	if ((dist == SNUMA_DIST_PACK && !bins->thrifty) ||
	    bins->units == bins->room[0]) {
		snuma_pour(&bins->pour, top, bins->units);
		return;
	}
	for (int i = 0; i < bins->units; i++)
		snuma_pour(&bins->pour, next_bin(bins, top, dist), 1);
}

static int64_t total_lack(const struct bins *bins)
{
	const snuma_shape_t *shape = bins->shape;
	int64_t total = 0;

	for (int node = 0; node < shape->node_count; node++)
		if (shape->node_domain[node] >= 0)
			total += lack(bins, node,
				      bins->given[shape->node_domain[node]]);
	return total;
}

int64_t snuma_bins_rate(const snuma_fit_t *fit, const snuma_cores_t *cores,
			const snuma_rung_t *rung, int *room)
{
	struct bins bins;
	int top;

	*room = fit->size.tasks;
	if (!start(&bins, fit, cores, rung))
		return SNUMA_NO_FIT;
	*room = bins.room[0] * bins.unit_tasks;
	top = choose_top(&bins, 0);
	if (top < 0)
		return SNUMA_NO_FIT;
	if (bins.thrifty) {
		distribute(&bins, top);
		return total_lack(&bins) * (SNUMA_MAX_CORES + 1) + bins.free[0];
	}
	if (!bins.packed && !bins.least)
		top = snuma_pour_tightest(&bins.pour, 0, bins.units, 0);
	return snuma_pour_cost(&bins.pour, top);
}

/* With balance:core and more tasks than cores, each core is a group. */
static void pick_every_core(const struct bins *bins, snuma_picker_t *picker,
			    int bin, int tasks)
{
	snuma_plan_t *plan = picker->plan;
	int cores = bins->free[bin];

	snuma_picker_take(picker, bin, cores);
	for (int i = 0; i < cores; i++)
		plan->groups[plan->group_count++] =
			tasks / cores + (i < tasks % cores);
}

/* Each bundle of tasks gets cores as close together as the bin has left. */
static void pick_bundles(const struct bins *bins, snuma_picker_t *picker,
			 int bin, int tasks)
{
	snuma_plan_t *plan = picker->plan;
	snuma_size_t size = bins->fit->size;
	int bundle, last = plan->group_count - 1;

	/* A group that ends on a core's edge can go on, for a shorter plan. */
	if (last >= 0 && !(plan->groups[last] * size.width % bins->per_core))
		plan->groups[last] += tasks;
	else
		plan->groups[plan->group_count++] = tasks;

	size.per_core = bins->per_core;
	bundle = snuma_size_bundle(&size);
	if (snuma_shape_is_leaf(bins->shape, bin))
		bundle = tasks;
	for (; tasks > 0; tasks -= bundle)
		snuma_picker_take(
			picker, bin,
			snuma_div_up(snuma_min(tasks, bundle) * size.width,
				     bins->per_core));
}

static void pick_one_by_one(const struct bins *bins, snuma_picker_t *picker,
			    int bin, int tasks)
{
	const snuma_terms_t *terms = &bins->fit->terms;
	int cores = snuma_div_up(bins->fit->size.width, bins->per_core);

	while (tasks--) {
		int first = picker->plan->core_count;

		if (terms->blocks)
			snuma_terms_pick_blocks(terms, picker, bin,
						terms->blocks);
		else
			snuma_picker_take(picker, bin, cores);
		snuma_picker_end_task(picker, first, cores);
	}
}

bool snuma_bins_fit(const snuma_fit_t *fit, const snuma_cores_t *cores,
		    const snuma_rung_t *rung, snuma_mems_t set,
		    snuma_plan_t *plan)
{
	int shares[SNUMA_MAX_NODES] = {0};
	int left = fit->size.tasks, top;
	snuma_cores_t eligible = snuma_fit_eligible(fit, cores);
	snuma_picker_t picker;
	struct bins bins;

	if (!start(&bins, fit, cores, rung))
		return false;
	top = choose_top(&bins, snuma_request_is_local(fit->request) ? set : 0);
	if (top < 0)
		return false;
	distribute(&bins, top);

	snuma_picker_start(&picker, bins.shape, &eligible, fit->fill, plan);
	for (int i = 0; i < bins.shape->domain_count; i++) {
		int tasks = snuma_min(bins.given[i] * bins.unit_tasks, left);

		if (!tasks || !is_bin(&bins, i))
			continue;
		if (bins.core_least)
			pick_every_core(&bins, &picker, i, tasks);
		else if (fit->terms.blocks || fit->terms.own_cores)
			pick_one_by_one(&bins, &picker, i, tasks);
		else
			pick_bundles(&bins, &picker, i, tasks);
		if (bins.shape->domains[i].node >= 0)
			shares[bins.shape->domains[i].node] += tasks;
		left -= tasks;
	}
	plan->per_core = bins.per_core;
	return snuma_fit_finish(fit, &picker, cores, shares, set);
}
