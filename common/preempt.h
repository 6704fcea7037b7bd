/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses the jobs that must end so that another can start. */
#ifndef SNUMA_PREEMPT_H
#define SNUMA_PREEMPT_H

#include "common/offer.h"

/*
 * The holds of the jobs that may be preempted have ranks from 1 to ranks, the
 * first to go having the lowest. On success, needed[rank] says which do go:
 * none beyond the lowest rank that makes room, and none that could be spared.
 * Ranks of spared jobs are cleared on the chosen hosts.
 */
bool snuma_preempt(const snuma_offer_t *offer, int ranks, bool *needed,
		   snuma_choice_t *choice);

#endif
