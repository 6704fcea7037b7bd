/* SPDX-License-Identifier: GPL-2.0-or-later */
/* snuma exec: binds a rank that mpirun has started to its slot of the plan. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/masks.h"
#include "contrib/snuma/command.h"

#define CPU_LONGS ((SNUMA_MAX_CPU_ID + 1) / (8 * sizeof(long)))
#define CANNOT_RUN 127

static long local_rank(void)
{
	static const char *const names[] = {
		"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
		"MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"};

	for (int i = 0; i < SNUMA_COUNT(names); i++) {
		const char *value = getenv(names[i]);

		if (value)
			return strtol(value, NULL, 10);
	}
	die("exec: no launcher has set this rank's number on its host");
}

static void bind_to(const char *list)
{
	unsigned long wanted[CPU_LONGS], got[CPU_LONGS] = {0};
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();

	hwloc_bitmap_list_sscanf(cpus, list);
	hwloc_bitmap_to_ulongs(cpus, CPU_LONGS, wanted);
	hwloc_bitmap_free(cpus);
	if (sched_setaffinity(0, sizeof(wanted), (cpu_set_t *)wanted) ||
	    sched_getaffinity(0, sizeof(got), (cpu_set_t *)got) ||
	    memcmp(wanted, got, sizeof(got)) != 0)
		die("exec: the kernel refuses CPUs %s", list);
}

static void take_slot(const char *slots)
{
	static const char *const names[] = {"SNUMA_CPUS", "SNUMA_MEMS",
					    "SNUMA_GPUS"};
	char *copy = snuma_copy(slots), *rest = copy, *slot = NULL;
	long rank = local_rank();

	for (long i = 0; i <= rank; i++) {
		slot = strsep(&rest, ";");
		if (!slot)
			die("exec: this is rank %ld of its host, and the job has %ld tasks there",
			    rank, i);
	}
	for (int i = 0; slot && i < SNUMA_COUNT(names); i++) {
		const char *list = strsep(&slot, "/");

		if (!i)
			bind_to(list);
		if (*list)
			setenv(names[i], list, 1);
	}
	free(copy);
}

int command_exec(const options_t *options)
{
	const char *slots = getenv("SNUMA_SLOTS");

	if (!options->count)
		die("exec: name a command to run");
	/* Without slots, srun has bound the task already. */
	if (slots)
		take_slot(slots);
	else if (!getenv("SNUMA_CPUS"))
		die("exec: this is not inside a job that has a plan");
	execvp(options->arguments[0], options->arguments);
	complain("exec: cannot run %s: %s", options->arguments[0],
		 strerror(errno));
	return CANNOT_RUN;
}
