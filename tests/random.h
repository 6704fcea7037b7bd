/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Random numbers of which the same seed gives the same ones anywhere. */
#ifndef SNUMA_TESTS_RANDOM_H
#define SNUMA_TESTS_RANDOM_H

#include <stdint.h>

void seed_random(uint64_t seed);

/* A number from 0 to below - 1. */
int random_below(int below);

#endif
