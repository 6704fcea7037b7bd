/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/terms.h"

static int count_within(const snuma_domain_t *domain,
			const snuma_cores_t *cores)
{
	snuma_cores_t part = domain->cores;

	snuma_cores_and(&part, cores);
	return snuma_cores_count(&part);
}

/* Keeps the domains of a level that are all free, and of this size or any. */
static void keep_whole(const snuma_view_t *view, snuma_level_t level, int size,
		       snuma_cores_t *eligible)
{
	snuma_cores_t kept = {0};

	snuma_each_domain(domain, view->shape, level) {
		int whole = count_within(domain, view->whole);

		if ((!size || whole == size) &&
		    count_within(domain, &view->free) == whole)
			snuma_cores_or(&kept, &domain->cores);
	}
	snuma_cores_and(eligible, &kept);
}

static bool read_units(snuma_terms_t *terms, snuma_cores_t *eligible,
		       const snuma_view_t *view, const snuma_request_t *request,
		       snuma_size_t *size)
{
	int repeats = snuma_request_repeats(request), type = request->unit_type;
	int cpus = size->cpus_per_task / (request->units * repeats);

	if (cpus * request->units * repeats != size->cpus_per_task ||
	    size->width < size->cpus_per_task)
		return false;
	/* On a whole host a slot may have been wider than its task. */
	terms->own_cores = size->width > size->cpus_per_task;
	size->width = cpus * request->units;
	size->tasks *= repeats;

	if (type == SNUMA_THREAD)
		return cpus == 1;
	if (type == SNUMA_ECORE)
		snuma_cores_and(eligible, &view->shape->ecores);
	if (type == SNUMA_PCORE)
		snuma_cores_minus(eligible, &view->shape->ecores);
	if (type == SNUMA_CORE || type >= SNUMA_LEVELS)
		return cpus == size->per_core;

	terms->block_level = type;
	terms->blocks = request->units;
	terms->block_cores = cpus / size->per_core;
	if (cpus % size->per_core)
		return false;
	keep_whole(view, type, terms->block_cores, eligible);
	return true;
}

/* Whether every domain of one level is made of whole domains of another. */
static bool is_made_of(const snuma_shape_t *shape, snuma_level_t outer,
		       snuma_level_t inner)
{
	snuma_each_domain(domain, shape, outer)
		if (domain->around[inner] >= 0 &&
		    !(domain->levels & snuma_levels_of(inner)))
			return false;
	return true;
}

/*
 * A task touches as few domains of the level as its size allows. If that is
 * one, so many tasks may be in each. Otherwise it has an equal part of each,
 * alone.
 */
static bool keep_apart(snuma_terms_t *terms, const snuma_view_t *view,
		       const snuma_size_t *size, snuma_level_t level, int most)
{
	int cores = snuma_div_up(size->width, size->per_core), largest = 0;

	terms->own_cores |= level == SNUMA_CORE;
	if (level <= SNUMA_CORE || size->tasks == 1)
		return true;
	snuma_each_domain(domain, view->shape, level)
		largest =
			snuma_max(largest, count_within(domain, view->usable));
	if (cores <= largest) {
		terms->levels |= snuma_levels_of(level);
		if (!terms->most[level] || most < terms->most[level])
			terms->most[level] = most;
		return true;
	}
	if (!largest || terms->blocks)
		return largest &&
		       is_made_of(view->shape, terms->block_level, level);
	terms->block_level = level;
	terms->blocks = snuma_div_up(cores, largest);
	terms->block_cores = snuma_div_up(cores, terms->blocks);
	return true;
}

static void keep_near_nics(const snuma_view_t *view, snuma_level_t level,
			   snuma_cores_t *eligible)
{
	const snuma_shape_t *shape = view->shape;
	snuma_cores_t kept = {0};

	snuma_each_domain(domain, shape, level)
		if (snuma_devices_nic_in(view->devices, shape,
					 domain->around[level]))
			snuma_cores_or(&kept, &domain->cores);
	snuma_cores_and(eligible, &kept);
}

bool snuma_terms_read(snuma_terms_t *terms, snuma_cores_t *eligible,
		      const snuma_view_t *view, const snuma_request_t *request,
		      snuma_size_t *size)
{
	const snuma_level_t *exclusive = request->exclusive;
	int tasks = size->tasks;

	*terms = (snuma_terms_t){.eligible = eligible};
	*eligible = view->free;
	if (request->units && !read_units(terms, eligible, view, request, size))
		return false;
	if (exclusive[SNUMA_FROM_JOBS] > SNUMA_CORE)
		keep_whole(view, exclusive[SNUMA_FROM_JOBS], 0, eligible);
	if (request->near & SNUMA_NEAR_NIC)
		keep_near_nics(view, request->near_level, eligible);
	terms->near = snuma_request_gpu_level(request);
	if (terms->near && !size->gpus)
		return false;
	/* Repeats are dealt to tasks in turn, so those of one domain part. */
	return keep_apart(terms, view, size, exclusive[SNUMA_FROM_TASKS], 1) &&
	       (request->repeats <= 1 ||
		keep_apart(terms, view, size, exclusive[SNUMA_FROM_REPEATS],
			   tasks));
}

void snuma_terms_widen(const snuma_shape_t *shape, snuma_level_t level,
		       snuma_cores_t *cores)
{
	snuma_each_domain(domain, shape, level)
		if (snuma_cores_meet(&domain->cores, cores))
			snuma_cores_or(cores, &domain->cores);
}

void snuma_terms_count_blocks(const snuma_terms_t *terms,
			      const snuma_shape_t *shape, const int *free,
			      int *blocks)
{
	memset(blocks, 0, shape->domain_count * sizeof(int));
	for (int i = shape->domain_count - 1; i >= 0; i--) {
		if (shape->domains[i].around[terms->block_level] == i)
			blocks[i] = free[i] >= terms->block_cores;
		if (i)
			blocks[shape->domains[i].parent] += blocks[i];
	}
}

static void give_block(snuma_pour_t *pour, int block, int one)
{
	snuma_cores_t *chosen = pour->context;

	(void)one;
	snuma_bits_set(chosen->word, block);
}

void snuma_terms_pick_blocks(const snuma_terms_t *terms, snuma_picker_t *picker,
			     int domain, int count)
{
	const snuma_shape_t *shape = picker->pour.shape;
	int blocks[SNUMA_MAX_DOMAINS];
	snuma_cores_t chosen = {0};
	snuma_pour_t pour = {shape,  picker->pour.fill, picker->counts,
			     blocks, give_block,        &chosen};

	snuma_terms_count_blocks(terms, shape, picker->counts, blocks);
	snuma_pour(&pour, domain, count);
	snuma_each_core(block, &chosen) {
		snuma_picker_take(picker, block, terms->block_cores);
		snuma_cores_minus(&picker->left, &shape->domains[block].cores);
	}
	snuma_shape_count(shape, &picker->left, picker->counts);
}
