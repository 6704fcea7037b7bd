/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ledger knows, for each host, which cores are taken, what memory is
 * promised on each node, and until when. It holds nothing that cannot be
 * rebuilt from Slurm's records. Only this module writes to the structures
 * below. It is not thread-safe.
 */
#ifndef SNUMA_LEDGER_H
#define SNUMA_LEDGER_H

#include <time.h>

#include "common/crowd.h"
#include "common/hardware.h"
#include "common/index.h"
#include "common/memory.h"
#include "common/plan.h"

#define SNUMA_NEVER ((time_t)INT64_MAX)
#define SNUMA_DEFAULT_RESERVE 3
#define SNUMA_MAX_TIERS 256

/* A host as the site defines it. */
typedef struct {
	snuma_hardware_t hardware;
	snuma_cores_t usable; /* all but the specialised cores */
	int cpus_per_core;
	int sockets; /* as Slurm counts them */
	int gpus;
	int64_t memory; /* that Slurm may give to jobs */
	int reserve;    /* percent of each node that is left to the kernel */
	bool awaited;   /* its shape is not known, and may yet be reported */
	bool odd; /* Slurm treats it in ways that the ledger does not model */
	bool overstated; /* Slurm counts more memory, as it takes in the GPUs'
			  */
} snuma_spec_t;

/* What one job holds on one host. */
typedef struct snuma_hold {
	struct snuma_hold *next; /* in the order of their ends */
	time_t end;
	int64_t memory; /* as Slurm counts it, so 0 where it does not */
	int core_count;
	int gpus;
	snuma_gpus_t gpu_set; /* which they are, where Slurm tells them apart */
	uint32_t job;
	int rank; /* during a preemption: its place among the victims, or 0 */
	bool shares; /* other jobs may be given the same cores */
	bool yields; /* likewise, but only the job now being placed */
	bool closes; /* it has every core, to keep other jobs out of the unit */
	snuma_claim_t claim;
	snuma_cores_t cores;
	int booked[]; /* MiB on each node */
} snuma_hold_t;

typedef struct {
	const snuma_shape_t *shape; /* NULL if there is no such host */
	snuma_hold_t *holds;
	int64_t memory, free_memory;
	int core_count, free_count; /* of the usable cores */
	int gpus, free_gpus;
	int cpus_per_core;
	int sockets;
	int flags;    /* of its hardware */
	int64_t make; /* hosts of one make differ in nothing but their jobs */
	int locals;   /* holds of local jobs */
	bool awaited, odd, overstated;
	bool shared; /* some core is held twice, or may be */
	uint64_t weight;
	int64_t *room; /* on each node: its capacity less what is booked */
	int *capacity;
	snuma_cores_t usable, free;
	snuma_devices_t
		devices; /* with no GPU unless they are those of Slurm */
} snuma_host_t;

typedef struct {
	int host_count;
	int words; /* of a set of hosts */
	snuma_host_t *hosts;
	time_t *first_end;    /* of each host's holds */
	uint64_t *unmodelled; /* the hosts that are odd or shared */
	uint64_t *closed;     /* the hosts with a hold that closes them */
	int locals, overstated, closed_count;
	int most_cpus; /* that any host has had */
	int node_cpus; /* every host with NUMA nodes has had one with so many */
	snuma_index_t *index;

	snuma_units_t *units; /* NULL where none are known */
	snuma_crowd_t *crowd; /* likewise */

	uint64_t *tiers; /* see snuma_ledger_tiers() */
	int tier_count;
	snuma_claim_t *claims; /* lent to one view at a time */
	int claim_space;
	int64_t makes;
	void *ratings; /* what offer.c remembers, or NULL; released with free()
			*/
} snuma_ledger_t;

#define snuma_each_hold(hold, host) \
	for (snuma_hold_t * (hold) = (host)->holds; hold; (hold) = (hold)->next)

snuma_ledger_t *snuma_ledger_create(int hosts);
void snuma_ledger_destroy(snuma_ledger_t *ledger);

/* Takes over the units, which may be NULL, before any job is entered. */
void snuma_ledger_set_units(snuma_ledger_t *ledger, snuma_units_t *units);

/* Defines a host, or defines it anew, which drops its holds. */
void snuma_ledger_define(snuma_ledger_t *ledger, int host,
			 const snuma_spec_t *spec);

/* Hosts of lower weight are used first. */
void snuma_ledger_weigh(snuma_ledger_t *ledger, int host, uint64_t weight);

/*
 * Sets of hosts by rising weight, one after the other. With more weights than
 * SNUMA_MAX_TIERS, neighbouring ones share a tier.
 */
const uint64_t *snuma_ledger_tiers(snuma_ledger_t *ledger, int *count);

/*
 * Copies a hold into the ledger. The plan gives its claim's set and memory,
 * node by node. Without one the job covers every node, and is not local.
 */
void snuma_ledger_take(snuma_ledger_t *ledger, int host,
		       const snuma_hold_t *hold, const snuma_plan_t *plan);

/* Gives a job every core of a host, whether or not it has any there. */
void snuma_ledger_close(snuma_ledger_t *ledger, int host, uint32_t job,
			time_t end);

/* These two do nothing if the job holds nothing on the host. */
void snuma_ledger_release(snuma_ledger_t *ledger, int host, uint32_t job);
void snuma_ledger_set_end(snuma_ledger_t *ledger, int host, uint32_t job,
			  time_t end);

/* The job's hold, whose rank and yields the caller may set, or NULL. */
snuma_hold_t *snuma_ledger_find(snuma_ledger_t *ledger, int host, uint32_t job);

/* The first host on which two ledgers differ, ends aside, or -1. */
int snuma_ledger_compare(const snuma_ledger_t *a, const snuma_ledger_t *b);

#endif
