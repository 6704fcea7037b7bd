/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A binding in the kernel's ids: each task's CPUs, memory nodes and GPUs. */
#ifndef SNUMA_MASKS_H
#define SNUMA_MASKS_H

#include <hwloc.h>

#include "common/binding.h"

/* A task's CPUs. If Slurm binds, those of the step. */
void snuma_binding_cpus(const snuma_binding_t *binding, int task,
			hwloc_bitmap_t cpus);

/* The nodes that a task on these CPUs takes its memory from. */
snuma_mems_t snuma_binding_mems(const snuma_binding_t *binding,
				hwloc_const_bitmap_t cpus);

/* The GPUs of each slot, to be freed, or NULL if the binding has no say. */
snuma_gpus_t *snuma_binding_gpus(const snuma_binding_t *binding);

/* Checks the masks that Slurm made for each task against the hard options. */
bool snuma_binding_check(const snuma_binding_t *binding,
			 const hwloc_bitmap_t *cpus, int tasks,
			 snuma_error_t *error);

/* From our numbers to the kernel's. */
void snuma_binding_core_ids(const snuma_shape_t *shape,
			    const snuma_cores_t *cores, hwloc_bitmap_t cpus);
void snuma_binding_node_ids(const snuma_shape_t *shape, snuma_mems_t mems,
			    hwloc_bitmap_t nodes);

/* Lists like "0-3,8", to be freed. */
char *snuma_binding_list(hwloc_const_bitmap_t ids);
char *snuma_binding_core_list(const snuma_shape_t *shape,
			      const snuma_cores_t *cores);
char *snuma_binding_node_list(const snuma_shape_t *shape, snuma_mems_t mems);
char *snuma_binding_gpu_list(snuma_gpus_t gpus);

/* Prints a line of LSF's affinity host file for each slot. */
void snuma_binding_print_hostfile(FILE *out, const snuma_binding_t *binding,
				  const char *host);

#endif
