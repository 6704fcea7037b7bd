/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The promises, written out the slow and obvious way. */
#ifndef SNUMA_TESTS_ORACLE_H
#define SNUMA_TESTS_ORACLE_H

#include "tests/unit/unit.h"

/* What is wrong with a plan for so many tasks of the demand, or NULL. */
const char *oracle_fault(world_t *world, int host, int tasks,
			 const snuma_plan_t *plan);

/* Whether every local job's set holds all the jobs whose sets meet it. */
bool oracle_rule_holds(const snuma_host_t *host);

/* Tries every way to put so many tasks on a small host. */
bool oracle_fits(world_t *world, int host, int tasks);

/* Tries every way to split the demand over a few hosts. */
bool oracle_starts(world_t *world);

#endif
