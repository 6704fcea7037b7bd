/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A view is what one host has free at some moment, real or supposed. */
#ifndef SNUMA_VIEW_H
#define SNUMA_VIEW_H

#include "common/ledger.h"

/* Which holds to suppose gone. All zero is the present. */
typedef struct {
	time_t at;    /* those that end by then */
	int evict;    /* those with a rank from 1 to this */
	bool sharing; /* the cores, only, of those that share or yield */
} snuma_moment_t;

#define SNUMA_NOW ((snuma_moment_t){0})
#define SNUMA_EMPTY ((snuma_moment_t){.at = SNUMA_NEVER})

static inline bool snuma_moment_is_now(const snuma_moment_t *moment)
{
	return !moment->at && !moment->evict && !moment->sharing;
}

/* The totals of a view, which cost much less than the whole. */
typedef struct {
	int cores; /* too many, where the host is shared */
	int gpus;
	int64_t memory;
} snuma_totals_t;

snuma_totals_t snuma_view_totals(const snuma_host_t *host,
				 const snuma_moment_t *moment);

typedef struct {
	const snuma_shape_t *shape;
	const snuma_cores_t *usable; /* balance counts the domains with these */
	snuma_cores_t free;
	bool can_fence;
	bool guarded; /* the memory rule applies, and claims are filled in */
	snuma_claims_t claims;
	int64_t room[SNUMA_MAX_NODES];
} snuma_view_t;

/*
 * local says whether the job to be placed is. The view lasts until the ledger
 * changes or makes another.
 */
void snuma_view_host(snuma_view_t *view, snuma_ledger_t *ledger, int host,
		     const snuma_moment_t *moment, bool local);

#endif
