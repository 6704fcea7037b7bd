/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What /proc says of a process's CPUs and pages. */
#ifndef SNUMA_COMMAND_PROCESS_H
#define SNUMA_COMMAND_PROCESS_H

#include <sys/types.h>

#include "common/shape.h"

typedef struct {
	char *command;
	char *cpus; /* on which any of its threads may run */
	char *allowed_mems;
	char *rank, *told_cpus, *told_mems; /* from its environment, or NULL */
	/* Anonymous pages, by the kernel's ids. A file's may be anybody's. */
	int64_t kib[SNUMA_MAX_NODE_ID + 1];
} process_t;

/* Fails if it has ended. */
bool process_read(process_t *process, pid_t pid);
void process_free(process_t *process);

#endif
