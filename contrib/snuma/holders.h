/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds the controller's ledger anew, from the jobs that the user may see. */
#ifndef SNUMA_COMMAND_HOLDERS_H
#define SNUMA_COMMAND_HOLDERS_H

#include "contrib/snuma/cluster.h"

typedef struct {
	snuma_ledger_t *ledger;
	job_info_msg_t *jobs;
	uint64_t *theirs;    /* the hosts that run a job of the users */
	uint64_t *unplanned; /* those where a hard job's plan does not fit */
} holders_t;

/* Enters jobs on these hosts alone. users may be NULL. */
void holders_load(holders_t *holders, cluster_t *cluster, const uint64_t *hosts,
		  const char *users);

/*
 * Counts the GPUs of a text like "gpu:a100:4(S:0-1),gpu:2(IDX:0,3)", and adds
 * those that it names to set.
 */
int holders_count_gpus(const char *text, snuma_gpus_t *set);

/* With PrivateData a node's record counts CPUs of jobs that are not listed. */
int holders_hidden_cores(const node_info_t *node, const snuma_host_t *host);

#endif
