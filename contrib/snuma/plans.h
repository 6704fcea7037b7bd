/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes and prints a job's plan for one host. */
#ifndef SNUMA_COMMAND_PLANS_H
#define SNUMA_COMMAND_PLANS_H

#include "common/masks.h"
#include "contrib/snuma/command.h"

/* rank is that of the host's first task, and moves on past its last. */
void plans_describe(json_object *host, const snuma_binding_t *binding,
		    int *rank);

void plans_print(json_object *host, const char *mem_policy);

#endif
