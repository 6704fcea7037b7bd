/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Fits the tasks of a local job when each is larger than any memory node.
 *
 * A task lies on as few nodes as it can, so no two tasks can share two nodes.
 * Every placement can therefore be reached one task at a time, with each task
 * taking all that is left of its nodes but one. That is the search, and it
 * gives up after a fixed number of steps.
 */
#ifndef SNUMA_WIDE_H
#define SNUMA_WIDE_H

#include "common/fit.h"

/* No more tasks than this fit on these cores. */
int snuma_wide_bound(const snuma_fit_t *fit, const snuma_cores_t *cores);

bool snuma_wide_fit(const snuma_fit_t *fit, const snuma_cores_t *cores,
		    snuma_plan_t *plan);

#endif
