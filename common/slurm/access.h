/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A list of users and groups, looked up once so that no decision waits for it.
 */
#ifndef SNUMA_SLURM_ACCESS_H
#define SNUMA_SLURM_ACCESS_H

#include "common/base.h"

typedef struct snuma_access snuma_access_t;

/* Reads ALL, NONE, or a list like "alice,@staff". */
snuma_access_t *snuma_access_create(const char *list, snuma_error_t *error);
void snuma_access_destroy(snuma_access_t *access);

/* NULL allows all. */
bool snuma_access_allows(const snuma_access_t *access, uint32_t user,
			 uint32_t group);

#endif
