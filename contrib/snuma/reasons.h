/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes and prints why an order cannot start now. */
#ifndef SNUMA_COMMAND_REASONS_H
#define SNUMA_COMMAND_REASONS_H

#include "contrib/snuma/order.h"

void reasons_describe(json_object *object, const order_t *order,
		      const cluster_t *cluster);
void reasons_print(json_object *object);

#endif
