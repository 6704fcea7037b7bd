/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the controller says of its hosts and partitions, through Slurm's public
 * API. A command keeps it to its end. Each call exits if it gets no answer.
 */
#ifndef SNUMA_COMMAND_CLUSTER_H
#define SNUMA_COMMAND_CLUSTER_H

#include <search.h>

#include "common/ledger.h"
#include "common/slurm/api.h"
#include "common/slurm/conf.h"
#include "contrib/snuma/command.h"

typedef struct {
	node_info_msg_t *nodes;
	int count, words; /* hosts that the user may not see have no name */
	struct hsearch_data by_name;
	partition_info_msg_t *partitions;
	snuma_catalog_t *catalog;
	snuma_conf_t *conf;
	snuma_hardware_t
		*hardware;   /* of each host, once it has been asked for */
	const char **fields; /* each host's plan in the open record, or NULL */
	int *opened, open_count;
} cluster_t;

void cluster_load(cluster_t *cluster);

/* A host's position among the nodes, or -1. */
int cluster_find(const cluster_t *cluster, const char *host);

/* Fails if the host's shape is not known. */
bool cluster_hardware(cluster_t *cluster, int host, snuma_hardware_t *hardware);

/* Sets of hosts, to be freed. A name that is not a host's is an error. */
uint64_t *cluster_all(const cluster_t *cluster);
uint64_t *cluster_named(const cluster_t *cluster, const char *hostlist);
uint64_t *cluster_of_ranges(const cluster_t *cluster, const int32_t *ranges);
/* All, if the partition is NULL. */
uint64_t *cluster_of_partition(const cluster_t *cluster,
			       const partition_info_t *partition);

/* The default partition if name is NULL. */
const partition_info_t *cluster_partition(cluster_t *cluster, const char *name);

/* To be destroyed. NULL where there are none, and then error may have text. */
snuma_units_t *cluster_units(const cluster_t *cluster, snuma_error_t *error);

/* Fills in fields from a record, which may be NULL, and empties them again. */
void cluster_open_plans(cluster_t *cluster, const char *record);
void cluster_close_plans(cluster_t *cluster);

#endif
