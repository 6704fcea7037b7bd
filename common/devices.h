/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a host's GPUs and network adapters lie, and which GPUs go with which
 * tasks. GPUs have Slurm's numbers. A place is a domain of the host's shape.
 */
#ifndef SNUMA_DEVICES_H
#define SNUMA_DEVICES_H

#include "common/shape.h"

#define SNUMA_MAX_GPUS 31 /* Slurm reads a mask of GPUs into an int */
#define SNUMA_MAX_NICS 16

typedef uint32_t snuma_gpus_t;

typedef struct {
	uint8_t gpu_count, nic_count;
	int16_t gpus[SNUMA_MAX_GPUS], nics[SNUMA_MAX_NICS];
} snuma_devices_t;

static inline snuma_gpus_t snuma_devices_all(const snuma_devices_t *devices)
{
	return (1U << devices->gpu_count) - 1;
}

/* Those of the GPUs that lie in a domain. */
snuma_gpus_t snuma_devices_gpus_in(const snuma_devices_t *devices,
				   const snuma_shape_t *shape,
				   snuma_gpus_t gpus, int domain);

bool snuma_devices_nic_in(const snuma_devices_t *devices,
			  const snuma_shape_t *shape, int domain);

/*
 * Tasks that share out count GPUs as evenly as the two numbers allow. With a
 * level, each task's GPUs must lie in its own domain of that level.
 */
typedef struct {
	const snuma_shape_t *shape;
	const snuma_devices_t *devices;
	const int *places; /* of the tasks */
	int tasks, count;
	snuma_level_t level;
} snuma_match_t;

/* The nearest of the free GPUs, or 0 if those will not do. */
snuma_gpus_t snuma_match_choose(const snuma_match_t *match, snuma_gpus_t free);

/* Gives each task its own of the chosen. */
void snuma_match_assign(const snuma_match_t *match, snuma_gpus_t chosen,
			snuma_gpus_t *own);

#endif
