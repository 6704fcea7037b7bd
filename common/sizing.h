/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns --numa-cpus into a count of CPUs for each task. */
#ifndef SNUMA_SIZING_H
#define SNUMA_SIZING_H

#include "common/offer.h"

#define SNUMA_MAX_SIZES 32

/* The sizes that a task's units come in, and how many CPUs lie in each size. */
typedef struct {
	struct snuma_tally {
		int cpus_per_task;
		int64_t total;
	} sizes[SNUMA_MAX_SIZES];
	int count;
} snuma_sizes_t;

/* Adds the units of one host, and keeps the most plentiful size first. */
void snuma_sizes_add(snuma_sizes_t *sizes, const snuma_request_t *request,
		     const snuma_shape_t *shape, const snuma_cores_t *usable,
		     int per_core);

/*
 * Sets the CPUs of the demand, which is the offer's, to the most plentiful size
 * that the job fits with. If it has them from -c, checks that they are a size.
 * place names the hosts, as in "partition main".
 */
bool snuma_sizing_settle(const snuma_offer_t *offer, snuma_demand_t *demand,
			 const char *place, snuma_error_t *error);

#endif
