/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A view is what one host has free at some moment, real or supposed. */
#ifndef SNUMA_VIEW_H
#define SNUMA_VIEW_H

#include "common/ledger.h"
#include "common/request.h"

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

/* Whether a host has no job at that moment. */
bool snuma_view_is_idle(const snuma_host_t *host, const snuma_moment_t *moment);

/* Whether a job's excl keeps others from it then. */
bool snuma_view_is_closed(const snuma_host_t *host,
			  const snuma_moment_t *moment);

/* The totals of a view, which cost much less than the whole. */
typedef struct {
	int cores; /* too many, where the host is shared */
	int gpus;
	int64_t memory;
} snuma_totals_t;

snuma_totals_t snuma_view_totals(const snuma_host_t *host,
				 const snuma_moment_t *moment);

typedef struct {
	const snuma_shape_t *shape;  /* for the kind of memory that is wanted */
	const snuma_cores_t *usable; /* balance counts the domains with these */
	const snuma_cores_t *whole;  /* a domain is whole with all of these */
	snuma_cores_t free;
	const snuma_devices_t *devices;
	snuma_gpus_t free_gpus; /* none if their places are not known */
	bool can_fence;
	bool guarded; /* the memory rule applies, and claims are filled in */
	snuma_claims_t claims;
	int64_t room[SNUMA_MAX_NODES];
} snuma_view_t;

/* The view lasts until the ledger changes or makes another. */
void snuma_view_host(snuma_view_t *view, snuma_ledger_t *ledger, int host,
		     const snuma_moment_t *moment,
		     const snuma_request_t *request);

#endif
