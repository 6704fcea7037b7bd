/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The memory nodes of a step's cpuset, in cgroup v1 or v2. */
#ifndef SNUMA_TASK_CPUSET_H
#define SNUMA_TASK_CPUSET_H

#include "common/shape.h"

/* One step's slurmstepd finds it, and any other may then confine it. */
typedef struct {
	char folder[512];
	char nodes[256]; /* that Slurm allowed it */
} cpuset_t;

/* In slurmstepd, after task/cgroup has made it. Both set errno if they fail. */
bool cpuset_find(cpuset_t *cpuset);

/*
 * Moves the cpuset from one set of the shape's nodes to another, and the kernel
 * moves the pages that are then outside it. Nodes that the shape does not have,
 * such as a GPU's, stay allowed unless only is set.
 */
bool cpuset_confine(const cpuset_t *cpuset, const snuma_shape_t *shape,
		    snuma_mems_t from, snuma_mems_t to, bool only);

/*
 * How many of the step's processes the kernel has killed for memory. v2 only.
 */
int cpuset_oom_kills(bool *at_limit);

#endif
