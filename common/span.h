/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Chooses a job's units, from the coarsest grain to the finest, and then its
 * hosts within them. A job with no --cu gets the fewest at each grain.
 */
#ifndef SNUMA_SPAN_H
#define SNUMA_SPAN_H

#include "common/offer.h"

/* Uses no host with room for fewer than least tasks. The ledger has units. */
bool snuma_span(const snuma_offer_t *offer, int least, snuma_choice_t *choice);

#endif
