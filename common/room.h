/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the units have for a job with --cu, in words and as whole units. */
#ifndef SNUMA_ROOM_H
#define SNUMA_ROOM_H

#include "common/offer.h"

/*
 * "type rack: 3 of 4 units have room, for 8, 6 and 4 tasks"; "" with no --cu.
 */
snuma_error_t snuma_room_describe(const snuma_offer_t *offer);

/*
 * Makes a demand with count= one for all the hosts of so many units. They are
 * of one size: that which its hosts come to if it names more than one, and else
 * the most plentiful among the offer's. place names those, as in "partition
 * main". Returns the hosts, 0 for another demand, or -1.
 */
int snuma_room_whole_hosts(const snuma_offer_t *offer, const char *place,
			   snuma_error_t *error);

#endif
