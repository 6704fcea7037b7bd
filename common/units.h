/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Units are the parts of the network: enclosures, racks, rows. A grain is a
 * type of unit, and grain 0 is the finest. A host is in at most one unit of
 * each grain, and a unit lies within one of each coarser grain, or outside all.
 */
#ifndef SNUMA_UNITS_H
#define SNUMA_UNITS_H

#include "common/base.h"

#define SNUMA_MAX_GRAINS 8
#define SNUMA_MAX_GRAIN_NAME 24
/* A further grain, with no name: the trees of switches that no link joins. */
#define SNUMA_ISLAND SNUMA_MAX_GRAINS

typedef struct {
	char names[SNUMA_MAX_GRAINS][SNUMA_MAX_GRAIN_NAME];
	int count;
	int usual; /* for a request that names none */
} snuma_grains_t;

/* The grain with a name, whatever its case, or -1. "" is the usual one. */
int snuma_grains_find(const snuma_grains_t *grains, const char *name);

/* "enclosure, rack or row" */
snuma_error_t snuma_grains_list(const snuma_grains_t *grains);

/* Takes a grain's name from the front of a text, in lower case. */
bool snuma_grains_take_name(const char **at, char *name, snuma_error_t *error);

typedef struct {
	char *name;
	int grain;
	int parent; /* the finest unit around it, or -1 */
	int *hosts, host_count;
} snuma_unit_t;

typedef struct {
	snuma_grains_t grains;
	snuma_unit_t *units; /* as configured */
	int count;
	int counts[SNUMA_MAX_GRAINS];
	int host_count;
	int *unit_of[SNUMA_ISLAND + 1]; /* for each host, or -1 */

	bool is_tree; /* they say all that Slurm's tree of switches does */
	bool apart;   /* a job must keep to one island, and there are several */
} snuma_units_t;

snuma_units_t *snuma_units_create(const snuma_grains_t *grains, int hosts);
void snuma_units_destroy(snuma_units_t *units);

/* Returns the new unit's number. */
int snuma_units_add(snuma_units_t *units, const char *name, int grain);

/* Returns -1, or the other unit of that grain which has the host already. */
int snuma_units_join(snuma_units_t *units, int unit, int host);

/*
 * Finds parents and islands, once all hosts have joined. Returns -1, or a unit
 * that lies only in part within the one that it leaves as its parent.
 */
int snuma_units_nest(snuma_units_t *units);

/* How many units of a grain have one of these hosts. */
int snuma_units_spanned(const snuma_units_t *units, int grain,
			const uint64_t *hosts);

/* Adds to a set of hosts all the others of their units. */
void snuma_units_widen(const snuma_units_t *units, int grain, uint64_t *hosts);

#endif
