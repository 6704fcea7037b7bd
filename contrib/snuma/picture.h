/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes a host by NUMA node, with a mark for each core, and draws that. */
#ifndef SNUMA_COMMAND_PICTURE_H
#define SNUMA_COMMAND_PICTURE_H

#include "common/ledger.h"
#include "contrib/snuma/command.h"

#define MARK_FREE '.'
#define MARK_SPECIAL '-'
#define MARK_SHARED '*'
#define MARK_OTHERS '#'
#define MARK_IDLE '+'

/* Marks every core as free or specialised. */
void picture_clear(char *marks, const snuma_host_t *host);

/* The CPUs of a domain, as a list. It lasts as long as the command. */
const char *picture_cpus(const snuma_shape_t *shape, int domain);

/* Adds the host's numa_nodes to a tree. */
void picture_describe(json_object *object, const snuma_host_t *host,
		      const char *marks);

void picture_print(json_object *host);

/*
 * Prints the hosts of a tree as one image. Each has a name and numa_nodes, and
 * may have a legend: items with a letter and a label.
 */
void picture_print_svg(json_object *root);

#endif
