/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * snuma-bandwidth [MIB]: prints the GB/s at which this task's CPUs stream
 * through memory, with one thread for each.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define DEFAULT_MIB \
	256 /* for each thread; far more than its part of any cache */
#define SECONDS 2.0
#define ARRAYS 3

struct worker {
	pthread_t thread;
	size_t count; /* of the numbers in each array */
	double rate;  /* bytes a second, or 0 on failure */
};

static pthread_barrier_t ready;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void sweep(double *restrict sums, const double *restrict a,
		  const double *restrict b, size_t count, double factor)
{
	for (size_t i = 0; i < count; i++)
		sums[i] = a[i] + factor * b[i];
}

static void *work(void *context)
{
	struct worker *worker = context;
	size_t count = worker->count;
	double *memory = malloc(ARRAYS * count * sizeof(double)), start;
	int sweeps = 0;

	/* The thread that first touches a page decides where it lies. */
	for (size_t i = 0; memory && i < ARRAYS * count; i++)
		memory[i] = 1;
	pthread_barrier_wait(&ready);
	if (!memory)
		return NULL;
	start = now();
	do
		sweep(memory, memory + count, memory + 2 * count, count,
		      ++sweeps);
	while (now() - start < SECONDS);
	if (memory[count - 1] == 1 + sweeps)
		worker->rate =
			(double)(sweeps * count * ARRAYS * sizeof(double)) /
			(now() - start);
	free(memory);
	return NULL;
}

static int count_cpus(void)
{
	cpu_set_t allowed[8];

	return sched_getaffinity(0, sizeof(allowed), allowed) ?
		       1 :
		       CPU_COUNT_S(sizeof(allowed), allowed);
}

int main(int argc, char **argv)
{
	const char *given = getenv("SLURM_CPUS_PER_TASK");
	long mib = argc > 1 ? strtol(argv[1], NULL, 10) : DEFAULT_MIB;
	long threads = given ? strtol(given, NULL, 10) : count_cpus();
	struct worker *workers;
	double total = 0;

	if (argc > 2 || mib < 1 || mib > 1 << 20 || threads < 1) {
		fputs("Usage: snuma-bandwidth [MIB], for each thread\n",
		      stderr);
		return 2;
	}
	workers = calloc(threads, sizeof(*workers));
	if (!workers || pthread_barrier_init(&ready, NULL, threads))
		abort();
	for (int i = 0; i < threads; i++) {
		workers[i].count =
			((size_t)mib << 20) / ARRAYS / sizeof(double);
		if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
			abort();
	}
	for (int i = 0; i < threads; i++) {
		pthread_join(workers[i].thread, NULL);
		total = workers[i].rate > 0 && total >= 0 ?
				total + workers[i].rate :
				-1;
	}
	free(workers);
	if (total < 0) {
		fputs("snuma-bandwidth: error: there is too little memory\n",
		      stderr);
		return 1;
	}
	printf("%.3f\n", total / 1e9);
	return 0;
}
