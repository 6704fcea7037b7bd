/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Terms are what --numa-cpus, --numa-exclusive and --numa-near come to on one
 * host. Where units repeat, each repeat is a task from here on.
 */
#ifndef SNUMA_TERMS_H
#define SNUMA_TERMS_H

#include "common/pour.h"

/* All zero asks for nothing. */
typedef struct {
	const snuma_cores_t *eligible; /* for tasks; NULL if all cores are */
	snuma_levels_t levels;         /* a task lies in one domain of these */
	bool own_cores;                /* no two tasks share a core */
	int most[SNUMA_LEVELS];        /* tasks in one domain; 0 for any */

	/*
	 * A task has so many domains of a level to itself, and cores in each.
	 */
	snuma_level_t block_level;
	int blocks, block_cores;

	snuma_level_t near; /* that a task shares with its GPUs */
} snuma_terms_t;

/*
 * Divides the size among repeats. eligible must last as long as the terms.
 * Fails if the host's units are of another size.
 */
bool snuma_terms_read(snuma_terms_t *terms, snuma_cores_t *eligible,
		      const snuma_view_t *view, const snuma_request_t *request,
		      snuma_size_t *size);

/* Adds to cores the whole of each domain of a level that they touch. */
void snuma_terms_widen(const snuma_shape_t *shape, snuma_level_t level,
		       snuma_cores_t *cores);

/* Counts the blocks in each domain, given the cores that each has free. */
void snuma_terms_count_blocks(const snuma_terms_t *terms,
			      const snuma_shape_t *shape, const int *free,
			      int *blocks);

/* Takes the cores of so many blocks in a domain. */
void snuma_terms_pick_blocks(const snuma_terms_t *terms, snuma_picker_t *picker,
			     int domain, int count);

#endif
