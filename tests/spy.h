/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The spy is preloaded into slurmctld, and stands between it and its select
 * plugin. It times the calls, in the file "spy" of the sandbox.
 *
 * With SNUMA_SPY=compare it also puts each call for a plain job to stock
 * cons_tres, on the same free resources, and logs where the answers differ.
 * With SNUMA_SPY=heap it weighs the heap at each forecast.
 */
#ifndef SNUMA_TESTS_SPY_H
#define SNUMA_TESTS_SPY_H

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
	int64_t starts;    /* jobs that were started */
	int64_t start_ns;  /* in the decision, job_begin and nodeinfo_set */
	int64_t choice_ns; /* in the decision alone */
	int64_t forecasts;
	int64_t forecast_ns;
	int64_t compared;
	int64_t heap; /* bytes in use */
} spy_counts_t;

static inline spy_counts_t *spy_counts(void)
{
	void *counts = MAP_FAILED;
	char path[4096];
	int file;

	snprintf(path, sizeof(path), "%s/spy", getenv("SNUMA_SANDBOX"));
	file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (file >= 0 && !ftruncate(file, sizeof(spy_counts_t)))
		counts = mmap(NULL, sizeof(spy_counts_t),
			      PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (counts == MAP_FAILED)
		abort();
	close(file);
	return counts;
}

#endif
