/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Splits a job's tasks over several hosts. */
#ifndef SNUMA_SPLIT_H
#define SNUMA_SPLIT_H

#include "common/offer.h"

/*
 * The candidates come with the most tasks that each holds, in the order in
 * which they should be used. They are sorted if that order takes too many,
 * but for the first ones, which are required.
 */
bool snuma_split(const snuma_offer_t *offer, snuma_choice_t *candidates,
		 int required, snuma_choice_t *choice);

/* Largest first. */
void snuma_split_sort(snuma_spot_t *spots, int count);

#endif
