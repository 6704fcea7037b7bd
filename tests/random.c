/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/random.h"

static uint64_t state;

void seed_random(uint64_t seed)
{
	state = seed * UINT64_C(0x9e3779b97f4a7c15) + 1;
}

int random_below(int below)
{
	state = state * UINT64_C(6364136223846793005) +
		UINT64_C(1442695040888963407);
	return (int)((state >> 33) % (uint64_t)below);
}
