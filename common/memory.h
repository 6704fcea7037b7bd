/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The memory rule. The kernel has no quota for a NUMA node: a job that may use
 * several can fill any of them. So each job on a host has a set of nodes, and a
 * local job is safe only if everything that can reach its set fits there.
 */
#ifndef SNUMA_MEMORY_H
#define SNUMA_MEMORY_H

#include "common/shape.h"

/* The memory of the jobs that have one set, in MiB. */
typedef struct {
	snuma_mems_t set;
	int64_t memory;
	bool local;
} snuma_claim_t;

typedef struct {
	const snuma_shape_t *shape;
	const int *capacity; /* of each node, less the kernel's part */
	const snuma_claim_t *claims;
	int count;
} snuma_claims_t;

/* Adds a claim to a list that has room for it. Returns the new count. */
int snuma_claims_add(snuma_claim_t *claims, int count,
		     const snuma_claim_t *claim);

/*
 * The nodes that a claim's pages may land on. A local job has its set. Any
 * other job is kept out of the sets of the local jobs that it is not counted
 * in, and otherwise has the sets of those it is counted in, or if there are
 * none, the whole host. With no local job on the host, that is every node.
 */
snuma_mems_t snuma_memory_reach(const snuma_claims_t *claims,
				const snuma_claim_t *claim);

/* Whether no job that is confined can run out of memory, if this one joins. */
bool snuma_memory_admits(const snuma_claims_t *claims,
			 const snuma_claim_t *claim);

/* The nodes that lie in the sets of the same local jobs as this one. */
snuma_mems_t snuma_memory_alike(const snuma_claims_t *claims, int node);

/* No job with cores on these nodes is admitted with more memory than this. */
int64_t snuma_memory_ceiling(const snuma_claims_t *claims, snuma_mems_t homes);

/* The nodes that so much more memory could not reach without harming a job. */
snuma_mems_t snuma_memory_closed(const snuma_claims_t *claims, int64_t memory);

/*
 * Books the claim's memory on nodes, in proportion to their weights, and adds
 * them to its set. What a job that is not local cannot find room for there
 * goes to the nearest nodes that it can reach.
 */
void snuma_memory_book(const snuma_claims_t *claims, const int64_t *room,
		       const int *weights, snuma_claim_t *claim, int *booked);

#endif
