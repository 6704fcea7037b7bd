/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sets of a host's cores, of its memory nodes, and of a cluster's hosts.
 *
 * Cores have Slurm's numbers, and memory nodes their position in the shape.
 * The first two kinds are plain values, so placement allocates nothing. Sets of
 * the operating system's ids are hwloc bitmaps instead.
 */
#ifndef SNUMA_SETS_H
#define SNUMA_SETS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SNUMA_MAX_CORES 1024
#define SNUMA_MAX_NODES 64
#define SNUMA_CORE_WORDS (SNUMA_MAX_CORES / 64)

static inline int snuma_bits_words(int bits)
{
	return (bits + 63) / 64;
}

static inline void snuma_bits_set(uint64_t *words, int bit)
{
	words[bit / 64] |= UINT64_C(1) << (bit % 64);
}

static inline void snuma_bits_clear(uint64_t *words, int bit)
{
	words[bit / 64] &= ~(UINT64_C(1) << (bit % 64));
}

static inline void snuma_bits_put(uint64_t *words, int bit, bool value)
{
	if (value)
		snuma_bits_set(words, bit);
	else
		snuma_bits_clear(words, bit);
}

static inline bool snuma_bits_test(const uint64_t *words, int bit)
{
	return (words[bit / 64] >> (bit % 64)) & 1;
}

static inline void snuma_bits_and(uint64_t *a, const uint64_t *b, int count)
{
	for (int i = 0; i < count; i++)
		a[i] &= b[i];
}

/* The first set bit at or after from, or -1. */
static inline int snuma_bits_next(const uint64_t *words, int count, int from)
{
	uint64_t mask = ~UINT64_C(0) << (from % 64);

	for (int i = from / 64; i < count; i++, mask = ~UINT64_C(0))
		if (words[i] & mask)
			return i * 64 + __builtin_ctzll(words[i] & mask);
	return -1;
}

#define snuma_each_host(host, set, words) \
	for (int host = snuma_bits_next(set, words, 0); (host) >= 0; \
	     (host) = snuma_bits_next(set, words, (host) + 1))

typedef struct {
	uint64_t word[SNUMA_CORE_WORDS];
} snuma_cores_t;

#define snuma_each_core(core, cores) \
	snuma_each_host(core, (cores)->word, SNUMA_CORE_WORDS)

static inline void snuma_cores_add(snuma_cores_t *cores, int core)
{
	snuma_bits_set(cores->word, core);
}

static inline void snuma_cores_remove(snuma_cores_t *cores, int core)
{
	snuma_bits_clear(cores->word, core);
}

static inline bool snuma_cores_has(const snuma_cores_t *cores, int core)
{
	return snuma_bits_test(cores->word, core);
}

static inline void snuma_cores_or(snuma_cores_t *a, const snuma_cores_t *b)
{
	for (int i = 0; i < SNUMA_CORE_WORDS; i++)
		a->word[i] |= b->word[i];
}

static inline void snuma_cores_and(snuma_cores_t *a, const snuma_cores_t *b)
{
	snuma_bits_and(a->word, b->word, SNUMA_CORE_WORDS);
}

static inline void snuma_cores_minus(snuma_cores_t *a, const snuma_cores_t *b)
{
	for (int i = 0; i < SNUMA_CORE_WORDS; i++)
		a->word[i] &= ~b->word[i];
}

static inline bool snuma_cores_meet(const snuma_cores_t *a,
				    const snuma_cores_t *b)
{
	uint64_t common = 0;

	for (int i = 0; i < SNUMA_CORE_WORDS; i++)
		common |= a->word[i] & b->word[i];
	return common;
}

static inline bool snuma_cores_within(const snuma_cores_t *part,
				      const snuma_cores_t *whole)
{
	uint64_t outside = 0;

	for (int i = 0; i < SNUMA_CORE_WORDS; i++)
		outside |= part->word[i] & ~whole->word[i];
	return !outside;
}

static inline bool snuma_cores_equal(const snuma_cores_t *a,
				     const snuma_cores_t *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static inline int snuma_cores_count(const snuma_cores_t *cores)
{
	int count = 0;

	for (int i = 0; i < SNUMA_CORE_WORDS; i++)
		if (cores->word[i])
			count += __builtin_popcountll(cores->word[i]);
	return count;
}

typedef uint64_t snuma_mems_t;

static inline snuma_mems_t snuma_mems_of(int node)
{
	return node < 0 || node >= SNUMA_MAX_NODES ? 0 : UINT64_C(1) << node;
}

static inline int snuma_mems_count(snuma_mems_t mems)
{
	return __builtin_popcountll(mems);
}

/* The first node at or after from, or -1. */
static inline int snuma_mems_next(snuma_mems_t mems, int from)
{
	return snuma_bits_next(&mems, 1, from);
}

#define snuma_each_node(node, mems) \
	for (int node = snuma_mems_next(mems, 0); (node) >= 0; \
	     (node) = snuma_mems_next(mems, (node) + 1))

#endif
