/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/shape.h"

#include <limits.h>
#include <stdlib.h>

#include "common/fields.h"

#define DEFAULT_NEAR 10
#define DEFAULT_FAR 20

/* A shape's distinct core sets, before they are ordered into its tree. */
struct pile {
	snuma_domain_t *sets;
	int count;
};

static int first_core(const snuma_cores_t *cores)
{
	return snuma_bits_next(cores->word, SNUMA_CORE_WORDS, 0);
}

/* FNV-1a, a word at a time. Plans store the result, so it never changes. */
static void mix(snuma_shape_t *shape, const int *values, int count)
{
	uint32_t hash = (uint32_t)shape->hash ^ 2166136261U;

	for (int i = 0; i < count; i++)
		hash = (hash ^ (uint32_t)values[i]) * 16777619U;
	shape->hash = (int)(hash >> 1);
}

static snuma_domain_t *pile_find(struct pile *pile, const snuma_cores_t *cores)
{
	snuma_domain_t *set;

	for (int i = 0; i < pile->count; i++)
		if (snuma_cores_equal(&pile->sets[i].cores, cores))
			return &pile->sets[i];
	if (pile->count == SNUMA_MAX_DOMAINS)
		return NULL;
	set = &pile->sets[pile->count++];
	*set = (snuma_domain_t){
		.cores = *cores, .size = snuma_cores_count(cores), .node = -1};
	return set;
}

static bool too_many(snuma_error_t *error)
{
	return snuma_fail(error, "it has more than %d L3s, nodes and sockets",
			  SNUMA_MAX_DOMAINS);
}

static bool read_level(snuma_shape_t *shape, struct pile *pile,
		       const char *fields, char tag, snuma_level_t level,
		       snuma_error_t *error)
{
	int ids[SNUMA_MAX_CORES];
	int limit = level == SNUMA_NUMA ? shape->node_count : SNUMA_MAX_CORES;
	int count = snuma_field_scan(fields, tag, ids, SNUMA_MAX_CORES, limit);

	if (count && count != shape->core_count)
		return snuma_fail(error, "its field %c is malformed", tag);
	mix(shape, ids, count);

	for (int core = 0; core < count; core++) {
		snuma_cores_t cores = {0};
		snuma_domain_t *set;
		int id = ids[core];

		if (!id)
			continue;
		for (int other = core; other < count; other++) {
			if (ids[other] == id) {
				snuma_cores_add(&cores, other);
				ids[other] = 0;
			}
		}
		set = pile_find(pile, &cores);
		if (!set)
			return too_many(error);
		set->levels |= snuma_levels_of(level);
		if (level == SNUMA_NUMA) {
			set->levels |= snuma_levels_of(SNUMA_HOME);
			set->node = id - 1;
		}
		shape->levels |= set->levels;
	}
	return true;
}

/* The largest set strictly inside outer that holds the core, or NULL. */
static snuma_domain_t *largest_inside(const struct pile *pile,
				      const snuma_domain_t *outer, int core)
{
	snuma_domain_t *best = NULL;

	for (int i = 0; i < pile->count; i++) {
		snuma_domain_t *set = &pile->sets[i];

		if (set->size < outer->size &&
		    snuma_cores_has(&set->cores, core) &&
		    (!best || set->size > best->size))
			best = set;
	}
	return best;
}

static bool pile_nests(const struct pile *pile)
{
	for (int i = 0; i < pile->count; i++) {
		for (int j = 0; j < i; j++) {
			const snuma_cores_t *a = &pile->sets[i].cores;
			const snuma_cores_t *b = &pile->sets[j].cores;

			if (snuma_cores_meet(a, b) &&
			    !snuma_cores_within(a, b) &&
			    !snuma_cores_within(b, a))
				return false;
		}
	}
	return true;
}

static void inherit(snuma_shape_t *shape, int index, int parent)
{
	snuma_domain_t *domain = &shape->domains[index];
	const snuma_domain_t *up = parent < 0 ? NULL : &shape->domains[parent];

	domain->parent = parent;
	domain->within = domain->levels | (up ? up->within : 0);
	for (int level = 0; level <= SNUMA_HOME; level++) {
		if (domain->levels & snuma_levels_of(level))
			domain->around[level] = index;
		else
			domain->around[level] = up ? up->around[level] : -1;
	}
	if (domain->node >= 0)
		shape->node_domain[domain->node] = index;
	else if (up)
		domain->node = up->node;

	domain->first_word = first_core(&domain->cores) / 64;
	snuma_each_core(core, &domain->cores) {
		domain->last_word = core / 64;
		shape->leaf[core] = index;
	}
}

/* Appends a set and all inside it to the tree. */
static bool grow(snuma_shape_t *shape, struct pile *pile,
		 const snuma_domain_t *set, int parent)
{
	int index = shape->domain_count++;
	snuma_cores_t left = set->cores, loose = {0};

	shape->domains[index] = *set;
	inherit(shape, index, parent);

	for (int core = first_core(&left); core >= 0;
	     core = first_core(&left)) {
		const snuma_domain_t *child = largest_inside(pile, set, core);

		if (!child) {
			snuma_cores_add(&loose, core);
			snuma_cores_remove(&left, core);
		} else if (grow(shape, pile, child, index)) {
			snuma_cores_minus(&left, &child->cores);
		} else {
			return false;
		}
	}
	/* Cores beside the children, but in none, become a leaf of no level. */
	if (shape->domain_count > index + 1 && first_core(&loose) >= 0) {
		const snuma_domain_t *rest = pile_find(pile, &loose);

		if (!rest || !grow(shape, pile, rest, index))
			return false;
	}
	shape->domains[index].end = shape->domain_count;
	return true;
}

static bool read_domains(snuma_shape_t *shape, const char *fields,
			 snuma_error_t *error)
{
	struct pile pile = {snuma_alloc(SNUMA_MAX_DOMAINS, sizeof(*pile.sets)),
			    0};
	snuma_cores_t all = {0};
	bool ok;

	for (int core = 0; core < shape->core_count; core++)
		snuma_cores_add(&all, core);
	pile_find(&pile, &all);
	shape->leaf = snuma_alloc(shape->core_count, sizeof(int));
	shape->domains = snuma_alloc(SNUMA_MAX_DOMAINS, sizeof(*pile.sets));

	ok = read_level(shape, &pile, fields, 'L', SNUMA_L3, error) &&
	     read_level(shape, &pile, fields, 'N', SNUMA_NUMA, error) &&
	     read_level(shape, &pile, fields, 'S', SNUMA_SOCKET, error);
	if (ok && !pile_nests(&pile))
		ok = snuma_fail(error, "two of its domains overlap in part");
	if (ok && !grow(shape, &pile, &pile.sets[0], -1))
		ok = too_many(error);

	shape->domains = snuma_resize(shape->domains, shape->domain_count,
				      sizeof(*pile.sets));
	free(pile.sets);
	return ok;
}

static bool read_cpus(snuma_shape_t *shape, const char *fields,
		      snuma_error_t *error)
{
	int most, count;

	if (snuma_field_scan(fields, 'T', &shape->threads, 1,
			     SNUMA_MAX_THREADS) != 1 ||
	    !shape->threads)
		return snuma_fail(error,
				  "its cores do not have 1 to %d threads",
				  SNUMA_MAX_THREADS);
	most = SNUMA_MAX_CORES * shape->threads;
	shape->cpus = snuma_alloc(most, sizeof(int));
	count = snuma_field_scan(fields, 'C', shape->cpus, most,
				 SNUMA_MAX_CPU_ID);
	if (count <= 0 || count % shape->threads)
		return snuma_fail(error, "it does not have 1 to %d whole cores",
				  SNUMA_MAX_CORES);
	shape->cpus = snuma_resize(shape->cpus, count, sizeof(int));
	shape->core_count = count / shape->threads;
	mix(shape, &shape->threads, 1);
	mix(shape, shape->cpus, count);
	return true;
}

static bool read_nodes(snuma_shape_t *shape, const char *fields,
		       snuma_error_t *error)
{
	int nodes = snuma_field_scan(fields, 'I', shape->node_ids,
				     SNUMA_MAX_NODES, SNUMA_MAX_NODE_ID);
	int cells = nodes * nodes, count;

	if (nodes <= 0)
		return snuma_fail(error, "it does not have 1 to %d NUMA nodes",
				  SNUMA_MAX_NODES);
	shape->node_count = nodes;
	mix(shape, shape->node_ids, nodes);
	for (int node = 0; node < nodes; node++) {
		shape->all_nodes |= snuma_mems_of(node);
		shape->node_domain[node] = -1;
	}

	shape->distances = snuma_alloc(cells, sizeof(int));
	count = snuma_field_scan(fields, 'D', shape->distances, cells, INT_MAX);
	if (count && count != cells)
		return snuma_fail(error, "its field D is malformed");
	for (int i = count; i < cells; i++)
		shape->distances[i] =
			i % (nodes + 1) ? DEFAULT_FAR : DEFAULT_NEAR;
	return true;
}

static bool read_ecores(snuma_shape_t *shape, const char *fields,
			snuma_error_t *error)
{
	int cores[SNUMA_MAX_CORES];
	int count = snuma_field_scan(fields, 'E', cores, SNUMA_MAX_CORES,
				     shape->core_count - 1);

	if (count > 0)
		mix(shape, cores, count);
	for (int i = 0; i < count; i++)
		snuma_cores_add(&shape->ecores, cores[i]);
	return count >= 0 || snuma_fail(error, "its field E is malformed");
}

/* Makes a node the home of a domain, unless some of its cores have one. */
static void attach(snuma_shape_t *shape, int node, int place)
{
	snuma_domain_t *domain = &shape->domains[place];

	for (int i = place; i < domain->end; i++)
		if (shape->domains[i].node >= 0)
			return;
	domain->node = node;
	domain->levels |= snuma_levels_of(SNUMA_HOME);
	shape->levels |= snuma_levels_of(SNUMA_HOME);
}

static snuma_shape_t *vary(const snuma_shape_t *shape, snuma_kind_t kind,
			   const int16_t *places)
{
	snuma_shape_t *variant = snuma_alloc(1, sizeof(*shape));

	*variant = *shape;
	variant->domains =
		snuma_alloc(shape->domain_count, sizeof(snuma_domain_t));
	for (int i = 0; i < shape->domain_count; i++) {
		variant->domains[i] = shape->domains[i];
		variant->domains[i].levels &= ~snuma_levels_of(SNUMA_HOME);
		variant->domains[i].node = -1;
	}
	for (int node = 0; node < shape->node_count; node++) {
		variant->node_domain[node] = -1;
		if (shape->node_kinds[node] == kind)
			variant->spare_nodes |= snuma_mems_of(node);
	}
	for (int i = shape->domain_count - 1; i >= 0; i--)
		for (int node = 0; node < shape->node_count; node++)
			if (shape->node_kinds[node] == kind &&
			    places[node] == i)
				attach(variant, node, i);
	for (int i = 0; i < shape->domain_count; i++)
		inherit(variant, i, shape->domains[i].parent);
	return variant;
}

static bool read_kinds(snuma_shape_t *shape, const char *fields,
		       snuma_error_t *error)
{
	int kinds[SNUMA_MAX_NODES], nodes = shape->node_count;
	int count =
		snuma_field_scan(fields, 'K', kinds, nodes, SNUMA_KINDS - 1);
	int16_t places[SNUMA_MAX_NODES] = {0};

	if (count &&
	    (count != nodes || snuma_shape_scan_places(shape, fields, 'O',
						       places, nodes) != nodes))
		return snuma_fail(error, "its field K or O is malformed");

	for (int node = 0; node < nodes; node++) {
		shape->node_kinds[node] =
			count && kinds[node] ? kinds[node] : SNUMA_DRAM;
		if (shape->node_domain[node] >= 0 ||
		    shape->node_kinds[node] == SNUMA_DRAM)
			shape->spare_nodes |= snuma_mems_of(node);
		if (count)
			mix(shape, (int[]){kinds[node], places[node]}, 2);
	}
	if (!shape->spare_nodes)
		shape->spare_nodes = shape->all_nodes;

	shape->kinds[SNUMA_OWN] = shape;
	if (!count)
		shape->kinds[SNUMA_DRAM] = shape;
	for (int node = 0; node < count; node++) {
		snuma_kind_t kind = shape->node_kinds[node];

		if (!shape->kinds[kind])
			shape->kinds[kind] = vary(shape, kind, places);
	}
	for (int kind = 0; kind < SNUMA_KINDS; kind++)
		if (shape->kinds[kind] && shape->kinds[kind] != shape)
			memcpy(shape->kinds[kind]->kinds, shape->kinds,
			       sizeof(shape->kinds));
	return true;
}

snuma_shape_t *snuma_shape_create(const char *fields, snuma_error_t *error)
{
	snuma_shape_t *shape = snuma_alloc(1, sizeof(*shape));

	if (read_cpus(shape, fields, error) &&
	    read_nodes(shape, fields, error) &&
	    read_domains(shape, fields, error) &&
	    read_ecores(shape, fields, error) &&
	    read_kinds(shape, fields, error))
		return shape;
	snuma_shape_destroy(shape);
	return NULL;
}

void snuma_shape_destroy(snuma_shape_t *shape)
{
	if (!shape)
		return;
	for (int kind = 0; kind < SNUMA_KINDS; kind++) {
		if (shape->kinds[kind] && shape->kinds[kind] != shape) {
			free(shape->kinds[kind]->domains);
			free(shape->kinds[kind]);
		}
	}
	free(shape->cpus);
	free(shape->leaf);
	free(shape->distances);
	free(shape->domains);
	free(shape);
}

/*
 * The baseline of x86-64 has no instruction for this, and it is the hottest
 * spot. clang gives the clones no name that other files can call.
 */
#if defined(__x86_64__) && !defined(__clang__)
__attribute__((target_clones("popcnt", "default")))
#endif
void snuma_shape_count(const snuma_shape_t *shape, const snuma_cores_t *cores,
		       int *counts)
{
	memset(counts, 0, shape->domain_count * sizeof(*counts));
	for (int i = shape->domain_count - 1; i >= 0; i--) {
		const snuma_domain_t *domain = &shape->domains[i];

		if (snuma_shape_is_leaf(shape, i))
			for (int w = domain->first_word; w <= domain->last_word;
			     w++)
				counts[i] += __builtin_popcountll(
					domain->cores.word[w] & cores->word[w]);
		if (i)
			counts[domain->parent] += counts[i];
	}
}

int snuma_shape_enclosing(const snuma_shape_t *shape,
			  const snuma_cores_t *cores)
{
	int core = first_core(cores);
	int domain = core < 0 ? 0 : shape->leaf[core];

	while (domain &&
	       !snuma_cores_within(cores, &shape->domains[domain].cores))
		domain = shape->domains[domain].parent;
	return domain;
}

int snuma_shape_scan_places(const snuma_shape_t *shape, const char *fields,
			    char tag, int16_t *places, int most)
{
	int ends[2 * SNUMA_MAX_NODES];
	int count = snuma_field_scan(fields, tag, ends,
				     2 * snuma_min(most, SNUMA_MAX_NODES),
				     shape->core_count - 1);

	if (count < 0 || count % 2)
		return -1;
	for (int i = 0; i < count; i += 2) {
		snuma_cores_t cores = {0};

		snuma_cores_add(&cores, ends[i]);
		snuma_cores_add(&cores, ends[i + 1]);
		places[i / 2] = (int16_t)snuma_shape_enclosing(shape, &cores);
	}
	return count / 2;
}

snuma_mems_t snuma_shape_homes(const snuma_shape_t *shape,
			       const snuma_cores_t *cores)
{
	snuma_mems_t mems = 0;

	snuma_each_core(core, cores)
		mems |= snuma_mems_of(snuma_shape_home(shape, core));
	return mems;
}
