/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Answers "when could this job start", if running jobs end on time. */
#ifndef SNUMA_FORECAST_H
#define SNUMA_FORECAST_H

#include "common/offer.h"

/*
 * Finds the first moment, from the offer's own on and no later than until, at
 * which the job fits. Returns its time in at: that of the offer if no further
 * job need end.
 */
bool snuma_forecast(const snuma_offer_t *offer, time_t until, time_t *at,
		    snuma_choice_t *choice);

#endif
