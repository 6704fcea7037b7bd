/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A site's units: those that numa.conf lists, or else Slurm's switches or
 * blocks.
 */
#ifndef SNUMA_SLURM_NETWORK_H
#define SNUMA_SLURM_NETWORK_H

#include "common/slurm/api.h"
#include "common/units.h"

/* A UnitName line. It has hosts or members, which are lists as Slurm's are. */
typedef struct {
	char *name, *type, *hosts, *members;
} snuma_unit_line_t;

/* What numa.conf says. Starts zeroed, and the strings are xmalloc'ed. */
typedef struct {
	char *types, *usual_type;
	snuma_unit_line_t *lines;
	int line_count;
} snuma_network_t;

void snuma_network_free(snuma_network_t *network);

/* Finds the faults that do not depend on the cluster. */
bool snuma_network_check(const snuma_network_t *network, snuma_error_t *error);

/* A cluster's hosts. */
typedef struct {
	int count; /* of their numbers */
	int named; /* those that are in use */
	int (*find)(const char *name, void *context); /* its number, or -1 */
	void *context;
} snuma_roll_t;

/*
 * Slurm's switches or blocks as scontrol prints them, which is the one form
 * that all its releases share. Frees the message. The result is to be freed.
 */
char *snuma_network_print(topo_info_response_msg_t *message);

/*
 * topology is what Slurm prints, or NULL. Returns NULL where there are no
 * units, and if that is for a fault, error has text.
 */
snuma_units_t *snuma_network_units(const snuma_network_t *network,
				   const char *topology,
				   const snuma_roll_t *roll,
				   snuma_error_t *error);

#endif
