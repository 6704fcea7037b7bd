/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The index groups hosts by how much they have free, so that a decision visits
 * only hosts that may suit.
 *
 * For each measure and each step of a scale there is one row: the set of hosts
 * that have at least that much. A query intersects a few rows, 64 hosts at a
 * time. The scale is exact up to 16 and then rises by an eighth, so a query
 * never misses a host, and may return one that is slightly short.
 */
#ifndef SNUMA_INDEX_H
#define SNUMA_INDEX_H

#include "common/base.h"

typedef enum {
	SNUMA_FREE_CPUS,
	SNUMA_FREE_IN_L3, /* the most CPUs that are free in any one */
	SNUMA_FREE_IN_NUMA,
	/* The most that each of so many tasks can have, inside a NUMA node. */
	SNUMA_TWO_IN_NUMA,
	SNUMA_THREE_IN_NUMA,
	SNUMA_FOUR_IN_NUMA,
	SNUMA_FREE_IN_SOCKET,
	SNUMA_FREE_MEMORY, /* in units of SNUMA_MEMORY_UNIT MiB */
	SNUMA_NODE_MEMORY, /* likewise, the most on a node with a free core */
	SNUMA_ROOMY_NODE_MEMORY, /* the same, with SNUMA_ROOMY free CPUs */
	SNUMA_FREE_GPUS,
	SNUMA_ALL_FREE, /* 1 if no core is held */
	SNUMA_MEASURES
} snuma_measure_t;

#define SNUMA_MEMORY_UNIT 64
#define SNUMA_ROOMY 6

typedef struct snuma_index snuma_index_t;

snuma_index_t *snuma_index_create(int hosts);
void snuma_index_destroy(snuma_index_t *index);

/* Records a host's value of every measure. */
void snuma_index_set(snuma_index_t *index, int host, const int *values);

/* The greatest value below this one that starts a step of the scale. */
int snuma_index_step_below(int value);

typedef struct {
	const uint64_t *rows[SNUMA_MEASURES + 2];
	int row_count;
	int words;
} snuma_query_t;

/* A query for the hosts of a set. The set may change while the query runs. */
snuma_query_t snuma_query(const uint64_t *hosts, int words);

/* Narrows a query to hosts with at least this much. One measure may repeat. */
void snuma_query_require(snuma_query_t *query, const snuma_index_t *index,
			 snuma_measure_t measure, int value);

/* The first matching host at or after from, or -1. */
int snuma_query_next(const snuma_query_t *query, int from);

#endif
