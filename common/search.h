/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Chooses a job's hosts. Lower weights come first, then whole tasks, fewer
 * units and fewer hosts, then better locality, then a closer fit, which keeps
 * room for wide jobs.
 */
#ifndef SNUMA_SEARCH_H
#define SNUMA_SEARCH_H

#include "common/offer.h"

/* The choice comes in the order of the hosts' numbers. */
bool snuma_search(const snuma_offer_t *offer, snuma_choice_t *choice);

bool snuma_search_succeeds(const snuma_offer_t *offer);

/* Searches these hosts in place of the offer's, with no regard for units. */
bool snuma_search_among(const snuma_offer_t *offer, const snuma_choice_t *hosts,
			snuma_choice_t *choice);

#endif
