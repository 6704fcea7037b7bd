/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For the probe: tells what hwloc's objects are, where hwloc does not. */
#ifndef SNUMA_SURVEY_H
#define SNUMA_SURVEY_H

#include <hwloc.h>

#include "common/devices.h"

/* In the order of their PCI addresses. Returns the count, which may be more. */
int snuma_survey_gpus(hwloc_topology_t topology, hwloc_obj_t *gpus, int most);

/* The adapters of the fastest network. */
int snuma_survey_nics(hwloc_topology_t topology, hwloc_obj_t *nics, int most);

bool snuma_survey_is_gpu_memory(hwloc_topology_t topology, hwloc_obj_t node);

/* own is the node of the CPUs beside this one, and may be itself or NULL. */
snuma_kind_t snuma_survey_kind(hwloc_topology_t topology, hwloc_obj_t node,
			       hwloc_obj_t own);

/* The CPUs of efficiency cores, to be freed. */
hwloc_bitmap_t snuma_survey_ecores(hwloc_topology_t topology);

#endif
