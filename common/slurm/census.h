/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The census knows each host's hardware, and notices when a host changes. */
#ifndef SNUMA_SLURM_CENSUS_H
#define SNUMA_SLURM_CENSUS_H

#include "common/slurm/conf.h"
#include "common/slurm/ctld.h"
#include "common/slurm/journal.h"

typedef struct snuma_census snuma_census_t;

snuma_census_t *snuma_census_create(snuma_conf_t *conf,
				    snuma_journal_t *journal);
void snuma_census_destroy(snuma_census_t *census);

/* Looks at a host's record. Returns whether its spec has changed. */
bool snuma_census_update(snuma_census_t *census, const node_record_t *node);

/* The host's spec as of the last update. */
void snuma_census_spec(snuma_census_t *census, const node_record_t *node,
		       snuma_spec_t *spec);

/* Hosts that are powered down, or about to reboot, come after all others. */
uint64_t snuma_census_weight(const node_record_t *node);

#endif
