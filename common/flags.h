/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The options that users give, as sbatch, snuma and the environment all know
 * them, and how they add up to one request.
 */
#ifndef SNUMA_FLAGS_H
#define SNUMA_FLAGS_H

#include "common/request.h"

typedef struct {
	const char *name;     /* "numa-scope" */
	const char *variable; /* "NUMA_SCOPE", after the command's prefix */
	const char *values, *help;
} snuma_flag_t;

/* One for each snuma_option_t that is a flag, and then --affinity. */
#define SNUMA_FLAG_COUNT (SNUMA_FLAGS + 1)
extern const snuma_flag_t snuma_flags[SNUMA_FLAG_COUNT];

/* Starts zeroed. */
typedef struct {
	snuma_request_t request;
	unsigned from_affinity; /* options that another --affinity replaces */
} snuma_given_t;

/* Where two flags speak of one thing, the later wins. */
bool snuma_flags_give(snuma_given_t *given, int flag, const char *value,
		      snuma_error_t *error);

#endif
