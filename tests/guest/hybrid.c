/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An MPI and OpenMP program. Rank 0 prints, for each rank, where its threads
 * ran.
 */
#include <hwloc.h>
#include <mpi.h>
#include <numaif.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define LINE 128
#define PAGES 64
#define PAGE 4096

static void look(hwloc_bitmap_t cpus, hwloc_bitmap_t nodes, int *threads)
{
#pragma omp parallel
	{
		volatile char *memory =
			aligned_alloc(PAGE, (size_t)PAGES * PAGE);
		cpu_set_t allowed;
		int node = 0;

		memory[(size_t)(PAGES - 1) * PAGE] = 1;
		sched_getaffinity(0, sizeof(allowed), &allowed);
		get_mempolicy(&node, NULL, 0,
			      (void *)&memory[(size_t)(PAGES - 1) * PAGE],
			      MPOL_F_NODE | MPOL_F_ADDR);
#pragma omp critical
		{
			for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
				if (CPU_ISSET(cpu, &allowed))
					hwloc_bitmap_set(cpus, cpu);
			hwloc_bitmap_set(nodes, node);
			++*threads;
		}
		free((void *)memory);
	}
}

int main(int argc, char **argv)
{
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc(),
		       nodes = hwloc_bitmap_alloc();
	char line[LINE], cpu_list[32], node_list[32], (*lines)[LINE];
	int rank, size, level, threads = 0;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	look(cpus, nodes, &threads);
	hwloc_bitmap_list_snprintf(cpu_list, sizeof(cpu_list), cpus);
	hwloc_bitmap_list_snprintf(node_list, sizeof(node_list), nodes);
	snprintf(line, LINE, "%d %s %s %s %d", rank, getenv("SLURMD_NODENAME"),
		 cpu_list, node_list, threads);

	lines = calloc(size, LINE);
	MPI_Gather(line, LINE, MPI_CHAR, lines, LINE, MPI_CHAR, 0,
		   MPI_COMM_WORLD);
	for (int i = 0; !rank && i < size; i++)
		puts(lines[i]);
	free(lines);
	return MPI_Finalize();
}
