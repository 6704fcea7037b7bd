/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "common/sets.h"
#include "common/words.h"

int snuma_grains_find(const snuma_grains_t *grains, const char *name)
{
	if (!*name)
		return grains->count ? grains->usual : -1;
	for (int grain = 0; grain < grains->count; grain++)
		if (!strcasecmp(grains->names[grain], name))
			return grain;
	return -1;
}

snuma_error_t snuma_grains_list(const snuma_grains_t *grains)
{
	snuma_error_t list = {""};
	char *at = list.text;

	for (int grain = 0; grain < grains->count; grain++) {
		if (grain)
			at = stpcpy(at,
				    grain + 1 < grains->count ? ", " : " or ");
		at = stpcpy(at, grains->names[grain]);
	}
	return list;
}

bool snuma_grains_take_name(const char **at, char *name, snuma_error_t *error)
{
	int length = 0;

	snuma_take_end(at);
	for (; isalnum((unsigned char)**at) || **at == '_' || **at == '-';
	     ++*at) {
		if (length + 1 == SNUMA_MAX_GRAIN_NAME)
			return snuma_fail(
				error,
				"the name of a type has at most %d characters",
				length);
		name[length++] = (char)tolower((unsigned char)**at);
	}
	name[length] = '\0';
	return length ||
	       snuma_fail(error,
			  "the name of a type has letters, digits, _ and -");
}

snuma_units_t *snuma_units_create(const snuma_grains_t *grains, int hosts)
{
	snuma_units_t *units = snuma_alloc(1, sizeof(*units));

	units->grains = *grains;
	units->host_count = hosts;
	for (int grain = 0; grain <= SNUMA_ISLAND; grain++) {
		if (grain >= grains->count && grain != SNUMA_ISLAND)
			continue;
		units->unit_of[grain] = snuma_alloc(hosts, sizeof(int));
		memset(units->unit_of[grain], -1, hosts * sizeof(int));
	}
	return units;
}

void snuma_units_destroy(snuma_units_t *units)
{
	if (!units)
		return;
	for (int i = 0; i < units->count; i++) {
		free(units->units[i].name);
		free(units->units[i].hosts);
	}
	for (int grain = 0; grain <= SNUMA_ISLAND; grain++)
		free(units->unit_of[grain]);
	free(units->units);
	free(units);
}

/* An array doubles whenever its count reaches a power of two. */
static void *with_room(void *array, int count, size_t size)
{
	if (count & (count - 1))
		return array;
	return snuma_resize(array, snuma_max(2 * count, 1), size);
}

int snuma_units_add(snuma_units_t *units, const char *name, int grain)
{
	units->units =
		with_room(units->units, units->count, sizeof(snuma_unit_t));
	units->units[units->count] = (snuma_unit_t){
		.name = snuma_copy(name), .grain = grain, .parent = -1};
	units->counts[grain]++;
	return units->count++;
}

int snuma_units_join(snuma_units_t *units, int number, int host)
{
	snuma_unit_t *unit = &units->units[number];
	int *place = &units->unit_of[unit->grain][host];

	if (*place >= 0)
		return *place == number ? -1 : *place;
	*place = number;
	unit->hosts = with_room(unit->hosts, unit->host_count, sizeof(int));
	unit->hosts[unit->host_count++] = host;
	return -1;
}

static bool find_parent(const snuma_units_t *units, snuma_unit_t *unit)
{
	for (int grain = units->grains.count - 1;
	     unit->host_count && grain > unit->grain; grain--) {
		const int *unit_of = units->unit_of[grain];
		int first = unit_of[unit->hosts[0]];

		for (int i = 0; i < unit->host_count; i++) {
			int around = unit_of[unit->hosts[i]];

			if (first >= 0 || around >= 0)
				unit->parent = snuma_max(first, around);
			if (around != first)
				return false;
		}
	}
	return true;
}

int snuma_units_nest(snuma_units_t *units)
{
	for (int i = 0; i < units->count; i++)
		if (!find_parent(units, &units->units[i]))
			return i;
	for (int i = 0; i < units->count; i++) {
		const snuma_unit_t *unit = &units->units[i];

		for (int j = 0; unit->parent < 0 && j < unit->host_count; j++)
			units->unit_of[SNUMA_ISLAND][unit->hosts[j]] = i;
	}
	return -1;
}

int snuma_units_spanned(const snuma_units_t *units, int grain,
			const uint64_t *hosts)
{
	bool *seen = snuma_alloc(units->count, sizeof(bool));
	int count = 0;

	snuma_each_host(host, hosts, snuma_bits_words(units->host_count)) {
		int unit = units->unit_of[grain][host];

		if (unit >= 0 && !seen[unit]) {
			seen[unit] = true;
			count++;
		}
	}
	free(seen);
	return count;
}

void snuma_units_widen(const snuma_units_t *units, int grain, uint64_t *hosts)
{
	bool *seen = snuma_alloc(units->count, sizeof(bool));

	snuma_each_host(host, hosts, snuma_bits_words(units->host_count)) {
		int unit = units->unit_of[grain][host];

		if (unit < 0 || seen[unit])
			continue;
		seen[unit] = true;
		for (int i = 0; i < units->units[unit].host_count; i++)
			snuma_bits_set(hosts, units->units[unit].hosts[i]);
	}
	free(seen);
}
