/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says why a request can never be met. */
#ifndef SNUMA_EXPLAIN_H
#define SNUMA_EXPLAIN_H

#include "common/offer.h"

/*
 * Whether the offered hosts would suit the job if they were empty. A job that
 * is too large even without its request is left for Slurm to refuse, unless
 * the request is wrong too. place names the hosts, as in "partition main".
 */
bool snuma_explain_never(const snuma_offer_t *offer, const char *place,
			 snuma_error_t *error);

#endif
