/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A host's hardware is its shape and the sizes of its memory nodes. It travels
 * as a report: "snuma1", the shape's fields, then these, and ":Z".
 *
 *   M  the MiB of each memory node     F  flags
 *   G, A  the places of GPUs and of network adapters
 *   X  the MiB of all host memory, where GPUs add nodes of their own
 *   R  the cores and the CPUs that hwloc sees     V  our version
 */
#ifndef SNUMA_HARDWARE_H
#define SNUMA_HARDWARE_H

#include "common/devices.h"

#define SNUMA_REPORT_TAG "snuma1"
#define SNUMA_MAX_REPORT 32768

enum {
	SNUMA_CAN_FENCE = 1, /* jobs run in cpusets */
	SNUMA_DESCRIBED = 2, /* not the machine itself, so nothing is bound */
};

typedef struct {
	const snuma_shape_t *shape;
	int memory[SNUMA_MAX_NODES];
	int flags;
	snuma_devices_t devices;
	int host_memory; /* or 0 */
	int real[2], version[3];
} snuma_hardware_t;

/* Owns shapes, and keeps one copy of each. */
typedef struct snuma_catalog snuma_catalog_t;

snuma_catalog_t *snuma_catalog_create(void);
void snuma_catalog_destroy(snuma_catalog_t *catalog);

/* Finds a report among other text. Returns NULL if there is none. */
const char *snuma_report_find(const char *text);

/* Takes a report out of a text, which may be NULL. */
void snuma_report_erase(char *text);

/* Returns text with the report added after it, to be freed. */
char *snuma_report_append(const char *text, const char *report);

/*
 * A host whose hardware disagrees with its line in slurm.conf reports R alone.
 * Returns what that says, or "" for any other report.
 */
snuma_error_t snuma_report_failure(const char *report);

bool snuma_hardware_parse(snuma_catalog_t *catalog, const char *report,
			  snuma_hardware_t *hardware, snuma_error_t *error);

/*
 * Puts GPU i in the domain ids[i] of a level: a NUMA node by the kernel's id,
 * or an L3 by its position.
 */
bool snuma_hardware_place_gpus(snuma_hardware_t *hardware, snuma_level_t level,
			       const int *ids, int count, snuma_error_t *error);

/* The part of Slurm's memory for jobs that is not a GPU's. */
static inline int64_t snuma_hardware_memory(const snuma_hardware_t *hardware,
					    int64_t real, int64_t specialised)
{
	if (hardware->host_memory)
		real = snuma_min64(real, hardware->host_memory);
	return snuma_max64(real - specialised, 0);
}

/*
 * Stands in for a host whose shape is not known. It has no level, so it suits
 * every plain job and no hard one.
 */
void snuma_hardware_flat(snuma_catalog_t *catalog, int cores, int memory,
			 snuma_hardware_t *hardware);

static inline bool snuma_shape_is_flat(const snuma_shape_t *shape)
{
	return !shape->levels;
}

#endif
