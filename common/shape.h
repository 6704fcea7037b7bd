/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A shape is the layout of a host: its cores in Slurm's order, their CPUs, and
 * the L3s, NUMA nodes and sockets that they lie in. It is immutable, and hosts
 * with one layout share it.
 *
 * No level need exist, cover every core, or lie inside another. The one rule is
 * that two domains are either apart or one inside the other, as in hwloc. So
 * each shape derives its own tree of domains, by containment.
 */
#ifndef SNUMA_SHAPE_H
#define SNUMA_SHAPE_H

#include "common/base.h"
#include "common/sets.h"

#define SNUMA_MAX_THREADS 8
#define SNUMA_MAX_CPUS (SNUMA_MAX_CORES * SNUMA_MAX_THREADS)
#define SNUMA_MAX_CPU_ID 8191
#define SNUMA_MAX_NODE_ID 1023
#define SNUMA_MAX_DOMAINS 512

typedef enum {
	SNUMA_NO_LEVEL,
	SNUMA_CORE,
	SNUMA_L3,
	SNUMA_NUMA,
	SNUMA_SOCKET,
	SNUMA_LEVELS,
	/*
	 * The cores that one memory node serves. It is not for users to name.
	 */
	SNUMA_HOME = SNUMA_LEVELS,
} snuma_level_t;

typedef enum {
	SNUMA_OWN, /* of whichever kind a core's own node is */
	SNUMA_DRAM,
	SNUMA_HBM,
	SNUMA_CXL, /* or any other memory that is slower, and no core's own */
	SNUMA_KINDS
} snuma_kind_t;

/* A set of the levels that have domains, which are those above the core. */
typedef unsigned snuma_levels_t;

static inline snuma_levels_t snuma_levels_of(snuma_level_t level)
{
	return level > SNUMA_CORE ? 1U << level : 0;
}

/* One set of cores, which may be a domain of several levels at once. */
typedef struct {
	int size;
	int parent; /* -1 for the root */
	int end; /* its descendants are the domains between it and this one */
	snuma_levels_t levels;
	snuma_levels_t within; /* its own levels and its ancestors' */
	int around[SNUMA_HOME +
		   1]; /* the domain of each level it is in, or -1 */
	int node;      /* the memory node of all its cores, or -1 */
	int first_word, last_word; /* of cores, where it has any */
	snuma_cores_t cores;
} snuma_domain_t;

typedef struct snuma_shape {
	int core_count;
	int threads; /* of each core */
	int *cpus;   /* the kernel's ids: thread t of core c at t * cores + c */
	int *leaf;   /* the smallest domain of each core */

	int node_count;
	int node_ids[SNUMA_MAX_NODES];    /* the kernel's ids */
	int node_domain[SNUMA_MAX_NODES]; /* -1 for one that is no core's own */
	int *distances; /* from node a to b at a * node_count + b */
	snuma_mems_t all_nodes;
	snuma_mems_t spare_nodes; /* where a job may go that lacks room */
	snuma_kind_t node_kinds[SNUMA_MAX_NODES];
	/*
	 * The same shape, with each core's node being the nearest of a kind.
	 * NULL if the host has none.
	 */
	struct snuma_shape *kinds[SNUMA_KINDS];
	snuma_cores_t ecores;

	/* In preorder: the first is the whole host, and leaves partition it. */
	snuma_domain_t *domains;
	int domain_count;
	snuma_levels_t levels;

	int hash; /* of all that a plan depends on, which distances are not */
} snuma_shape_t;

#define snuma_each_child(child, shape, domain) \
	for (int child = (domain) + 1; (child) < (shape)->domains[domain].end; \
	     (child) = (shape)->domains[child].end)

#define snuma_each_domain(domain, shape, level) \
	for (const snuma_domain_t *domain = (shape)->domains; \
	     (domain) < (shape)->domains + (shape)->domain_count; (domain)++) \
		if ((domain)->levels & snuma_levels_of(level))

/*
 * Builds a shape from its fields (see fields.h), or returns NULL.
 *
 *   T  threads of each core        C  the cpus array
 *   I  the kernel's node ids       D  distances, optional
 *   L, N, S  each core's L3, memory node and socket, from 1, or 0 for none
 *   E  the efficiency cores, optional
 *   K, O  each node's kind and place, unless all are cores' own DRAM
 */
snuma_shape_t *snuma_shape_create(const char *fields, snuma_error_t *error);
void snuma_shape_destroy(snuma_shape_t *shape);

/* Counts these cores in every domain. */
void snuma_shape_count(const snuma_shape_t *shape, const snuma_cores_t *cores,
		       int *counts);

/* The smallest domain that holds all these cores. */
int snuma_shape_enclosing(const snuma_shape_t *shape,
			  const snuma_cores_t *cores);

/*
 * Reads a field of places, each the first and the last of its cores, as
 * domains. Returns their count, or -1.
 */
int snuma_shape_scan_places(const snuma_shape_t *shape, const char *fields,
			    char tag, int16_t *places, int most);

/* The memory nodes that these cores have as their own. */
snuma_mems_t snuma_shape_homes(const snuma_shape_t *shape,
			       const snuma_cores_t *cores);

static inline bool snuma_shape_is_leaf(const snuma_shape_t *shape, int domain)
{
	return shape->domains[domain].end == domain + 1;
}

static inline bool snuma_shape_contains(const snuma_shape_t *shape, int outer,
					int inner)
{
	return inner >= outer && inner < shape->domains[outer].end;
}

/* The shape for a kind of memory, or the host's own if it has none. */
static inline const snuma_shape_t *snuma_shape_for(const snuma_shape_t *shape,
						   snuma_kind_t kind)
{
	return shape->kinds[kind] ? shape->kinds[kind] : shape;
}

static inline int snuma_shape_home(const snuma_shape_t *shape, int core)
{
	return shape->domains[shape->leaf[core]].node;
}

static inline int snuma_shape_cpu(const snuma_shape_t *shape, int core,
				  int thread)
{
	return shape->cpus[thread * shape->core_count + core];
}

#endif
