/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Drives a sandbox's controller through Slurm's public API. */
#ifndef SNUMA_BENCH_DRIVER_H
#define SNUMA_BENCH_DRIVER_H

#include <stdlib.h>

#include "common/slurm/api.h"
#include "tests/bench/host.h"

typedef struct {
	int tasks, cpus, gib_per_cpu;
	int hosts; /* 0 for any number */
	int gpus;  /* on each host */
	int minutes;
	const char *request; /* or NULL */
} job_t;

/* Both return the job's id. An allocation that cannot start at once gives 0. */
uint32_t allocate(const job_t *job);
uint32_t submit(const job_t *job);

/* NULL if it cannot start at once. */
resource_allocation_response_msg_t *request_allocation(const job_t *job);

void complete(uint32_t job);
/* Until the hosts of a job that has ended are free again. */
void await_end(uint32_t job);

/* The commands. Each gets its own arguments, which end with NULL. */
void run_locality(char **arguments);
void run_fill(char **arguments);
void run_start(char **arguments);
void run_queue(char **arguments);
void run_cycle(char **arguments);
void run_register(char **arguments);
void run_soak(char **arguments);
void run_crowd(char **arguments);
void run_heap(char **arguments);
void run_replay(char **arguments);
void run_wide(char **arguments);

static inline int number(const char *text)
{
	return (int)strtol(text, NULL, 10);
}

#endif
