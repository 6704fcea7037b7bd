/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the unit tests share. Each file has one suite, which main.c runs. */
#ifndef SNUMA_TESTS_UNIT_H
#define SNUMA_TESTS_UNIT_H

#include <check.h>
#include <stdlib.h>

#include "common/offer.h"
#include "tests/random.h"

void add_binding_tests(TCase *tests);
void add_explain_tests(TCase *tests);
void add_language_tests(TCase *tests);
void add_machine_tests(TCase *tests);
void add_memory_tests(TCase *tests);
void add_placement_tests(TCase *tests);
void add_property_tests(TCase *tests);
void add_terms_tests(TCase *tests);
void add_text_tests(TCase *tests);
void add_units_tests(TCase *tests);

/* 2 sockets of 2 nodes of 2 L3s of 2 cores; siblings are CPUs n and n + 16. */
#define SMT_HOST \
	"snuma1:T2:C0-31:L1-8x2:N1-4x4:S1-2x8:I0-3:D10.12.32x2.12.10.32x4.10.12.32x2.12.10:M8240x4:F1:Z"
/* The same with one thread, and twice the cores. */
#define PLAIN_HOST \
	"snuma1:T1:C0-31:L1-8x4:N1-4x8:S1-2x16:I0-3:D10.12.32x2.12.10.32x4.10.12.32x2.12.10:M8240x4:F1:Z"

/* A ledger with its shapes, and a demand and an offer of all its hosts. */
typedef struct {
	snuma_catalog_t *catalog;
	snuma_ledger_t *ledger;
	snuma_demand_t demand;
	snuma_offer_t offer;
	snuma_choice_t choice;
	uint64_t *all, required;
	uint32_t last_job;
} world_t;

/* Each node of these hosts holds its size less 48 MiB. */
world_t *world_create(int hosts, const char *report);
void world_define(world_t *world, int host, const char *report);
void world_destroy(world_t *world);

/* Sets the demand: tasks of so many CPUs and MiB for each CPU, on any hosts. */
void world_demand(world_t *world, const char *request, int tasks, int cpus,
		  int memory_per_cpu);

/* Plans one spot of the choice. */
void world_plan(world_t *world, int spot, snuma_plan_t *plan);

/* Starts a job on the choice, and returns its id. */
uint32_t world_commit(world_t *world, time_t end);

/* Searches and commits. Returns 0 if the job has to wait. */
uint32_t world_start(world_t *world, time_t end);
void world_end(world_t *world, uint32_t job);

/* Holds cores of a host, given as in a field, for a job with no memory. */
uint32_t world_hold(world_t *world, int host, const char *cores);

/* How many seeds a property test tries. */
int seed_count(void);

snuma_cores_t cores_from(const char *runs);

#endif
