/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contrib/snuma/spread.h"

#include <stdlib.h>

static void describe_grain(json_object *list, const snuma_units_t *units,
			   int grain, const snuma_choice_t *choice)
{
	snuma_choice_t parts = {0}; /* with units for hosts */

	for (int i = 0; i < choice->count; i++)
		if (units->unit_of[grain][choice->spots[i].host] >= 0)
			snuma_choice_add(
				&parts,
				units->unit_of[grain][choice->spots[i].host],
				choice->spots[i].tasks);
	snuma_choice_sort(&parts);
	for (int first = 0, end = 0; first < parts.count; first = end) {
		json_object *item = json_append(list);
		int unit = parts.spots[first].host, tasks = 0;

		while (end < parts.count && parts.spots[end].host == unit)
			tasks += parts.spots[end++].tasks;
		json_put_text(item, "type", units->grains.names[grain]);
		json_put_text(item, "name", units->units[unit].name);
		json_put_number(item, "hosts", end - first);
		json_put_number(item, "tasks", tasks);
	}
	snuma_choice_free(&parts);
}

void spread_describe(json_object *job, const snuma_units_t *units,
		     const snuma_choice_t *choice)
{
	json_object *list;

	if (!units)
		return;
	list = json_put_array(job, "units");
	for (int grain = units->grains.count; grain--;)
		describe_grain(list, units, grain, choice);
}

void spread_print(json_object *job)
{
	const char *type = NULL;

	json_each(unit, job, "units") {
		int64_t tasks = json_number(unit, "tasks");

		if (type && !strcmp(type, json_text(unit, "type"))) {
			fputs(", ", stdout);
		} else {
			printf("%s  Type %s: ", type ? "\n" : "",
			       json_text(unit, "type"));
			type = json_text(unit, "type");
		}
		fputs(json_text(unit, "name"), stdout);
		if (tasks)
			printf(" (%d task%s)", (int)tasks,
			       tasks == 1 ? "" : "s");
	}
	if (type)
		putchar('\n');
}
