/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Fits tasks that need no more than one memory node each.
 *
 * The bins are the largest domains that lie within every level that a task is
 * confined to. Every other limit is a most or a least for some domain above
 * them. Such limits on a tree are met whenever they can be, by serving each
 * least from the bottom up, and then placing the rest wherever there is room.
 */
#ifndef SNUMA_BINS_H
#define SNUMA_BINS_H

#include "common/fit.h"

/* As snuma_fit_rate(), on these cores. */
int64_t snuma_bins_rate(const snuma_fit_t *fit, const snuma_cores_t *cores,
			const snuma_rung_t *rung, int *room);

/*
 * The plan's set includes this one. For a local job that takes a task on each.
 */
bool snuma_bins_fit(const snuma_fit_t *fit, const snuma_cores_t *cores,
		    const snuma_rung_t *rung, snuma_mems_t set,
		    snuma_plan_t *plan);

/* How many domains of a level have usable cores. */
int snuma_bins_count_level(const snuma_view_t *view, snuma_level_t level);

#endif
