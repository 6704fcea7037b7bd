/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where tasks do not have the same whole GPUs each, they form teams: one GPU
 * with its tasks, or one task with its GPUs. Teams differ in size by at most
 * one, and each lies in one domain.
 */
#ifndef SNUMA_TEAMS_H
#define SNUMA_TEAMS_H

#include "common/fit.h"

/*
 * Deals the teams to those domains of the terms' level that meet top. room is
 * the tasks that each domain holds, and tasks becomes what each of them gets.
 */
bool snuma_teams_deal(const snuma_fit_t *fit, bool spread, const int *room,
		      int top, int *tasks);

#endif
