/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the controller says of its hosts and jobs, through Slurm's public API.
 */
#ifndef SNUMA_COMMAND_CLUSTER_H
#define SNUMA_COMMAND_CLUSTER_H

#include "common/ledger.h"
#include "common/slurm/api.h"
#include "common/slurm/conf.h"
#include "contrib/snuma/command.h"

typedef struct {
	node_info_msg_t *nodes;
	node_info_t **by_name;
	int named; /* hosts that the user may not see have no name */
	snuma_catalog_t *catalog;
	snuma_conf_t *conf;
	const char **fields; /* each host's plan in the open record, or NULL */
} cluster_t;

/* Exits if the controller does not answer. */
void cluster_load(cluster_t *cluster);
void cluster_free(cluster_t *cluster);

/* A host's position among the nodes, or -1. */
int cluster_find(const cluster_t *cluster, const char *host);

/* Fails if the host's shape is not known. */
bool cluster_hardware(cluster_t *cluster, int host, snuma_hardware_t *hardware);

/* All the jobs that the user may see. Exits likewise. */
job_info_msg_t *cluster_jobs(uint16_t flags);

/* Whether a job is of the users and partitions that the options name. */
bool cluster_is_selected(const job_info_t *job, const options_t *options);

/* The record of a job's request and plans, to be freed, or NULL. */
char *cluster_record(const job_info_t *job);

/* Fills in fields from a record, which may be NULL, and empties them again. */
void cluster_open_plans(cluster_t *cluster, const char *record);
void cluster_close_plans(cluster_t *cluster, const char *record);

#endif
