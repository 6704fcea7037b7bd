/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds the ledger that the controller has, from the jobs that the user may
 * see. */
#ifndef SNUMA_COMMAND_HOLDERS_H
#define SNUMA_COMMAND_HOLDERS_H

#include "contrib/snuma/cluster.h"

/* If users is given, the hosts that run a job of theirs are added to theirs. */
snuma_ledger_t *holders_load(cluster_t *cluster, const char *users,
			     uint64_t *theirs);

#endif
