/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps track of the units that have a job in them. */
#ifndef SNUMA_CROWD_H
#define SNUMA_CROWD_H

#include "common/units.h"

typedef struct snuma_crowd snuma_crowd_t;

/* The units must outlast it. */
snuma_crowd_t *snuma_crowd_create(const snuma_units_t *units);
void snuma_crowd_destroy(snuma_crowd_t *crowd);

void snuma_crowd_note(snuma_crowd_t *crowd, int host, bool has_job);

/*
 * Sets hosts to those of the pool whose unit of a grain has a job. Returns
 * false if that is none of them, or all.
 */
bool snuma_crowd_within(const snuma_crowd_t *crowd, int grain,
			const uint64_t *pool, uint64_t *hosts);

#endif
