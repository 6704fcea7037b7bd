/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What --cu asks of a job's units: a clause for each grain that it names. */
#ifndef SNUMA_CU_H
#define SNUMA_CU_H

#include "common/units.h"

#define SNUMA_MAX_CLAUSES 3
#define SNUMA_MAX_CU_TEXT 288

/* The order in which units are filled. */
typedef enum {
	SNUMA_PREF_CONFIG,
	SNUMA_PREF_MINAVAIL,
	SNUMA_PREF_MAXAVAIL,
	SNUMA_PREF_BESTFIT, /* the fewest units, here and at finer grains */
} snuma_pref_t;

/* The numbers are 0 where they are not given. */
typedef struct {
	char type[SNUMA_MAX_GRAIN_NAME]; /* "" for the usual grain */
	snuma_pref_t pref;
	int most;    /* units */
	int usable;  /* tasks in each unit, or more, but for the last */
	int whole;   /* so many units, with all their hosts */
	int balance; /* an even split over the fewest units that allow one */
	int excl;    /* no other job in the units */
} snuma_clause_t;

typedef struct {
	snuma_clause_t clauses[SNUMA_MAX_CLAUSES];
	int count;
} snuma_cu_t;

/* Reads from the front of a text, into a cu that is all zero. */
bool snuma_cu_read(snuma_cu_t *cu, const char **at, snuma_error_t *error);

/* Returns the length. out has room for SNUMA_MAX_CU_TEXT. */
int snuma_cu_print(const snuma_cu_t *cu, char *out);

/* Whether it says how many tasks a unit gets. */
static inline bool snuma_clause_has_quota(const snuma_clause_t *clause)
{
	return clause->balance || clause->usable;
}

bool snuma_cu_has_quota(const snuma_cu_t *cu);
bool snuma_cu_excludes(const snuma_cu_t *cu);

/* A cu as it reads on one cluster. It lasts as long as the cu. */
typedef struct {
	const snuma_clause_t *at[SNUMA_MAX_GRAINS]; /* NULL where it has none */
	int finest;
	int excluded; /* the coarsest grain with excl, or -1 */
} snuma_clauses_t;

/* units is NULL where none are known. */
bool snuma_cu_resolve(const snuma_cu_t *cu, const snuma_units_t *units,
		      snuma_clauses_t *clauses, snuma_error_t *error);

#endif
