/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads hardware with hwloc, and writes its report (see hardware.h). */
#ifndef SNUMA_PROBE_H
#define SNUMA_PROBE_H

#include "common/base.h"

typedef struct snuma_probe snuma_probe_t;

/* How Slurm sees the host. A zero count stands for what the hardware has. */
typedef struct {
	int cores;
	int threads;
	/*
	 * The kernel's id of thread t of core c is cpus[c * stride + t].
	 * Without this table the cores are in hwloc's order.
	 */
	const uint16_t *cpus;
	int stride, cpu_count;
	int64_t memory; /* shared out evenly if hwloc knows no sizes */
	bool can_fence;
} snuma_numbering_t;

/* Reads an hwloc XML file, or this machine if file is NULL. */
snuma_probe_t *snuma_probe_create(const char *file, snuma_error_t *error);

/* Reads one of hwloc's synthetic descriptions. */
snuma_probe_t *snuma_probe_imagine(const char *description,
				   snuma_error_t *error);
void snuma_probe_destroy(snuma_probe_t *probe);

/* Returns the report, to be freed, or NULL for a host beyond the limits. */
char *snuma_probe_report(const snuma_probe_t *probe,
			 const snuma_numbering_t *numbering,
			 snuma_error_t *error);

/* What to report instead, for snuma_report_failure(). To be freed. */
char *snuma_probe_failure(const snuma_probe_t *probe);

#endif
