/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The controller's units, which follow its hosts and its topology. */
#ifndef SNUMA_SLURM_CHART_H
#define SNUMA_SLURM_CHART_H

#include "common/slurm/conf.h"

/* What the units were last drawn from. Starts zeroed. */
typedef struct {
	char *topology;
	uint64_t names; /* a hash of the hosts' */
	bool complained;
} snuma_chart_t;

void snuma_chart_free(snuma_chart_t *chart);

/* Returns whether units that were drawn before are out of date. */
bool snuma_chart_update(snuma_chart_t *chart, const snuma_conf_t *conf);

/* NULL where there are none. A fault is logged once. */
snuma_units_t *snuma_chart_draw(snuma_chart_t *chart, const snuma_conf_t *conf);

#endif
