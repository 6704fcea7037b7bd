/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/index.h"

#include <stdlib.h>

#include "common/sets.h"

#define EXACT 16
#define STEPS 128
#define BLOCK 8 /* words that a scan tests at once */

struct snuma_index {
	int words;
	uint64_t *rows;
	uint8_t (*steps)[SNUMA_MEASURES]; /* of each host */
	int members[SNUMA_MEASURES][STEPS];
};

static int step_of(int value)
{
	int shift;

	if (value < EXACT)
		return snuma_max(value, 0);
	shift = 28 - __builtin_clz((unsigned)value);
	return snuma_min(shift * 8 + (value >> shift), STEPS - 1);
}

int snuma_index_step_below(int value)
{
	int step = step_of(value - 1);

	return step < EXACT ? step : (8 + step % 8) << (step / 8 - 1);
}

static uint64_t *row(const snuma_index_t *index, int measure, int step)
{
	return index->rows + (size_t)(measure * STEPS + step) * index->words;
}

snuma_index_t *snuma_index_create(int hosts)
{
	snuma_index_t *index = snuma_alloc(1, sizeof(*index));

	index->words = snuma_bits_words(hosts);
	index->rows = snuma_alloc((size_t)SNUMA_MEASURES * STEPS * index->words,
				  sizeof(uint64_t));
	index->steps = snuma_alloc(hosts, sizeof(*index->steps));
	return index;
}

void snuma_index_destroy(snuma_index_t *index)
{
	if (!index)
		return;
	free(index->rows);
	free(index->steps);
	free(index);
}

void snuma_index_set(snuma_index_t *index, int host, const int *values)
{
	for (int measure = 0; measure < SNUMA_MEASURES; measure++) {
		int step = index->steps[host][measure];
		int wanted = step_of(values[measure]);

		for (; step < wanted; step++) {
			snuma_bits_set(row(index, measure, step + 1), host);
			index->members[measure][step + 1]++;
		}
		for (; step > wanted; step--) {
			snuma_bits_clear(row(index, measure, step), host);
			index->members[measure][step]--;
		}
		index->steps[host][measure] = (uint8_t)step;
	}
}

snuma_query_t snuma_query(const uint64_t *hosts, int words)
{
	return (snuma_query_t){.rows = {hosts}, .row_count = 1, .words = words};
}

void snuma_query_require(snuma_query_t *query, const snuma_index_t *index,
			 snuma_measure_t measure, int value)
{
	int step = step_of(value);

	if (!step)
		return;
	if (!index->members[measure][step])
		query->words = 0;
	query->rows[query->row_count++] = row(index, measure, step);
}

static bool block_is_empty(const snuma_query_t *query, int first)
{
	uint64_t block[BLOCK], any = 0;

	memcpy(block, query->rows[0] + first, sizeof(block));
	for (int r = 1; r < query->row_count; r++)
		for (int i = 0; i < BLOCK; i++)
			block[i] &= query->rows[r][first + i];
	for (int i = 0; i < BLOCK; i++)
		any |= block[i];
	return !any;
}

int snuma_query_next(const snuma_query_t *query, int from)
{
	uint64_t word = ~UINT64_C(0) << (from % 64);

	for (int i = from / 64; i < query->words; word = ~UINT64_C(0)) {
		for (int r = 0; r < query->row_count; r++)
			word &= query->rows[r][i];
		if (word)
			return i * 64 + __builtin_ctzll(word);
		if (++i % BLOCK)
			continue;
		while (i + BLOCK <= query->words && block_is_empty(query, i))
			i += BLOCK;
	}
	return -1;
}
