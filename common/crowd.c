/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/crowd.h"

#include <stdlib.h>

#include "common/sets.h"

struct snuma_crowd {
	const snuma_units_t *units;
	int words;
	int *used_hosts; /* of each unit */
	uint64_t *used;
	uint64_t *beside[SNUMA_MAX_GRAINS]; /* NULL where there is no choice */
};

snuma_crowd_t *snuma_crowd_create(const snuma_units_t *units)
{
	snuma_crowd_t *crowd = snuma_alloc(1, sizeof(*crowd));

	crowd->units = units;
	crowd->words = snuma_bits_words(units->host_count);
	crowd->used_hosts = snuma_alloc(units->count, sizeof(int));
	crowd->used = snuma_alloc(crowd->words, sizeof(uint64_t));
	for (int grain = 0; grain < SNUMA_MAX_GRAINS; grain++)
		if (units->counts[grain] > 1)
			crowd->beside[grain] =
				snuma_alloc(crowd->words, sizeof(uint64_t));
	return crowd;
}

void snuma_crowd_destroy(snuma_crowd_t *crowd)
{
	if (!crowd)
		return;
	for (int grain = 0; grain < SNUMA_MAX_GRAINS; grain++)
		free(crowd->beside[grain]);
	free(crowd->used_hosts);
	free(crowd->used);
	free(crowd);
}

void snuma_crowd_note(snuma_crowd_t *crowd, int host, bool has_job)
{
	if (snuma_bits_test(crowd->used, host) == has_job)
		return;
	snuma_bits_put(crowd->used, host, has_job);
	for (int grain = 0; grain < SNUMA_MAX_GRAINS; grain++) {
		int number = crowd->beside[grain] ?
				     crowd->units->unit_of[grain][host] :
				     -1;
		const snuma_unit_t *unit;

		if (number < 0)
			continue;
		crowd->used_hosts[number] += has_job ? 1 : -1;
		if (crowd->used_hosts[number] != has_job)
			continue;
		unit = &crowd->units->units[number];
		for (int i = 0; i < unit->host_count; i++)
			snuma_bits_put(crowd->beside[grain], unit->hosts[i],
				       has_job);
	}
}

bool snuma_crowd_within(const snuma_crowd_t *crowd, int grain,
			const uint64_t *pool, uint64_t *hosts)
{
	uint64_t some = 0, others = 0;

	for (int i = 0; crowd->beside[grain] && i < crowd->words; i++) {
		hosts[i] = pool[i] & crowd->beside[grain][i];
		some |= hosts[i];
		others |= hosts[i] ^ pool[i];
	}
	return some && others;
}
