/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a job's tasks lie over the units. */
#ifndef SNUMA_COMMAND_SPREAD_H
#define SNUMA_COMMAND_SPREAD_H

#include "common/offer.h"
#include "common/tree.h"

/* Lists the units of the job's hosts, coarse first. units may be NULL. */
void spread_describe(json_object *job, const snuma_units_t *units,
		     const snuma_choice_t *choice);
void spread_print(json_object *job);

#endif
