/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The host of every benchmark, and the jobs of those on locality. */
#ifndef SNUMA_BENCH_HOST_H
#define SNUMA_BENCH_HOST_H

#include <time.h>

#include "common/base.h"
#include "tests/random.h"

#define HOST_NODES 8
#define NODE_CORES 16
#define NODE_GIB 64
#define L3_CORES 8
#define HOST_CORES (HOST_NODES * NODE_CORES)
#define HOST_REPORT \
	"snuma1:T1:C0-127:L1-16x8:N1-8x16:S1-2x64:I0-7:M65536x8:F1:Z"

/* Small tasks are the commoner, and none has more memory than a node. */
static inline void draw_typical_task(int *cpus, int *gib_per_cpu)
{
	static const int cores[] = {1, 1, 2, 2, 4, 4, 6, 8, 8, 12, 16};
	static const int gib[] = {1, 1, 2, 2, 2, 3, 4, 4, 8};

	*cpus = cores[random_below(SNUMA_COUNT(cores))];
	do
		*gib_per_cpu = gib[random_below(SNUMA_COUNT(gib))];
	while (*cpus * *gib_per_cpu > NODE_GIB);
}

static inline double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#endif
