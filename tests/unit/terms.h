/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A second opinion on --numa-cpus, --numa-exclusive and --numa-near. */
#ifndef SNUMA_TESTS_TERMS_H
#define SNUMA_TESTS_TERMS_H

#include "tests/unit/unit.h"

/* What is wrong with a plan for the world's demand, or NULL. */
const char *terms_fault(world_t *world, int host, const snuma_plan_t *plan);

/* Tries every set of cores for every task. Tasks must be of whole cores. */
bool terms_can_be_met(world_t *world, int host);

#endif
