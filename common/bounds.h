/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What --cu means for a job whose hosts are chosen: a check, and the excl. */
#ifndef SNUMA_BOUNDS_H
#define SNUMA_BOUNDS_H

#include "common/offer.h"

/* Whether a choice, whoever has made it, is one that the job may have. */
bool snuma_bounds_allow(const snuma_offer_t *offer,
			const snuma_choice_t *choice);

/*
 * Adds to a job's hosts those that its excl keeps other jobs from. Returns
 * false if it has none.
 */
bool snuma_bounds_add_excluded(const snuma_ledger_t *ledger,
			       const snuma_request_t *request, uint64_t *hosts);

/*
 * Enters the excl of a job whose own hosts, these, are in the ledger already.
 */
void snuma_bounds_exclude(snuma_ledger_t *ledger,
			  const snuma_request_t *request, const uint64_t *hosts,
			  const snuma_hold_t *hold);

#endif
