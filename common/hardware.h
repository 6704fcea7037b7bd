/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A host's hardware is its shape and the sizes of its memory nodes. It travels
 * as a report: "snuma1", the shape's fields, then these, and ":Z".
 *
 *   M  the MiB of each memory node     F  flags
 */
#ifndef SNUMA_HARDWARE_H
#define SNUMA_HARDWARE_H

#include "common/shape.h"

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
} snuma_hardware_t;

/* Owns shapes, and keeps one copy of each. */
typedef struct snuma_catalog snuma_catalog_t;

snuma_catalog_t *snuma_catalog_create(void);
void snuma_catalog_destroy(snuma_catalog_t *catalog);

/* Finds a report among other text. Returns NULL if there is none. */
const char *snuma_report_find(const char *text);

/* Returns text with the report added after it, to be freed. */
char *snuma_report_append(const char *text, const char *report);

bool snuma_hardware_parse(snuma_catalog_t *catalog, const char *report,
			  snuma_hardware_t *hardware, snuma_error_t *error);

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
