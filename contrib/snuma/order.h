/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A job that waits, or one that is only imagined, as an offer on the cluster.
 */
#ifndef SNUMA_COMMAND_ORDER_H
#define SNUMA_COMMAND_ORDER_H

#include "common/offer.h"
#include "contrib/snuma/holders.h"

/* Why a host of the partition is not on offer. */
typedef enum {
	ASIDE_UNWANTED,
	ASIDE_DOWN,
	ASIDE_RESERVED,
	ASIDE_HIDDEN,
	ASIDE_KINDS
} aside_t;

typedef struct {
	snuma_demand_t demand;
	snuma_offer_t offer;
	uint64_t *wanted; /* the offer's hosts, and those that may come back */
	int aside[ASIDE_KINDS];
} order_t;

/*
 * Reads the options of snuma place as the job that sbatch would make of them.
 */
void order_imagine(job_info_t *job, const options_t *options);

/* For a partition, or with NULL for hosts with Slurm's usual settings. */
void order_read_demand(snuma_demand_t *demand, const job_info_t *job,
		       const partition_info_t *partition);

/* Makes the offer, for a demand that is read already. */
void order_offer(order_t *order, const cluster_t *cluster,
		 const holders_t *holders, const job_info_t *job,
		 const partition_info_t *partition);
void order_free(order_t *order);

#endif
