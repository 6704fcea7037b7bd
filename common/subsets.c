/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/subsets.h"

#include <stdlib.h>

struct size {
	int64_t value;
	int at;
};

/* Tasks, or hosts. */
struct measure {
	int64_t *values;
	struct size *falling;
	int64_t lacking;
};

struct walk {
	const snuma_subsets_t *subsets;
	struct measure measures[2];
	const snuma_group_t **set;
	int *positions;
	int depth;
};

static int by_falling_value(const void *a, const void *b)
{
	const struct size *x = a, *y = b;

	if (x->value != y->value)
		return x->value < y->value ? 1 : -1;
	return x->at - y->at;
}

static struct measure measure(const snuma_subsets_t *subsets, bool hosts)
{
	struct measure result = {
		snuma_alloc(subsets->count, sizeof(int64_t)),
		snuma_alloc(subsets->count, sizeof(struct size)),
		hosts ? subsets->hosts : subsets->tasks};

	for (int i = 0; i < subsets->count; i++) {
		const snuma_group_t *group = subsets->groups[i];

		result.values[i] = snuma_min64(
			hosts ? group->count : group->tasks, subsets->cap);
		result.falling[i] = (struct size){result.values[i], i};
	}
	/* Any unit has one host. */
	if (!hosts || result.lacking > 1)
		qsort(result.falling, subsets->count, sizeof(struct size),
		      by_falling_value);
	return result;
}

static void free_measure(struct measure *measure)
{
	free(measure->values);
	free(measure->falling);
}

static bool is_small(const snuma_subsets_t *subsets, int at)
{
	return subsets->groups[at]->tasks < subsets->small;
}

/*
 * Whether this unit and the largest of the later ones make up what is lacking.
 */
static bool could_reach(const struct walk *walk, const struct measure *measure,
			int at)
{
	const snuma_subsets_t *subsets = walk->subsets;
	int64_t lacking = measure->lacking - measure->values[at];
	int more = subsets->limit - walk->depth - 1;
	bool has_small = is_small(subsets, at);

	for (int i = 0; i < subsets->count && lacking > 0 && more; i++) {
		const struct size *size = &measure->falling[i];

		if (lacking > more * size->value)
			break;
		if (size->at <= at ||
		    (has_small && is_small(subsets, size->at)))
			continue;
		has_small |= is_small(subsets, size->at);
		lacking -= size->value;
		more--;
	}
	return lacking <= 0;
}

static void push(struct walk *walk, int at)
{
	walk->set[walk->depth] = walk->subsets->groups[at];
	walk->positions[walk->depth++] = at;
	for (int i = 0; i < SNUMA_COUNT(walk->measures); i++)
		walk->measures[i].lacking -= walk->measures[i].values[at];
}

static int pop(struct walk *walk)
{
	int at = walk->positions[--walk->depth];

	for (int i = 0; i < SNUMA_COUNT(walk->measures); i++)
		walk->measures[i].lacking += walk->measures[i].values[at];
	return at;
}

/* The first unit from at on that is worth adding, or -1. */
static int next_unit(const struct walk *walk, int at)
{
	const snuma_subsets_t *subsets = walk->subsets;

	if (walk->depth >= subsets->limit)
		return -1;
	for (; at < subsets->count; at++)
		if (could_reach(walk, &walk->measures[0], at) &&
		    could_reach(walk, &walk->measures[1], at))
			return at;
	return -1;
}

static bool is_accepted(const struct walk *walk)
{
	const snuma_subsets_t *subsets = walk->subsets;

	return walk->measures[0].lacking <= 0 &&
	       walk->measures[1].lacking <= 0 &&
	       walk->depth <= subsets->limit &&
	       (!subsets->exact || walk->depth == subsets->limit) &&
	       subsets->accept(subsets->context, walk->set, walk->depth);
}

static bool go_through(struct walk *walk)
{
	const snuma_subsets_t *subsets = walk->subsets;
	int required = 0, at;

	while (required < subsets->count && subsets->groups[required]->required)
		push(walk, required++);
	for (int from = required; !is_accepted(walk); from = at + 1) {
		while ((at = next_unit(walk, from)) < 0) {
			*subsets->effort -= subsets->count - from + 1;
			if (walk->depth == required || *subsets->effort < 0)
				return false;
			from = pop(walk) + 1;
		}
		push(walk, at);
	}
	return true;
}

bool snuma_subsets_try(const snuma_subsets_t *subsets)
{
	struct walk walk = {
		subsets,
		{measure(subsets, false), measure(subsets, true)},
		snuma_alloc(subsets->count, sizeof(void *)),
		snuma_alloc(subsets->count, sizeof(int)),
		0,
	};
	bool found = go_through(&walk);

	free_measure(&walk.measures[0]);
	free_measure(&walk.measures[1]);
	free(walk.set);
	free(walk.positions);
	return found;
}

static int fewest_for(const snuma_subsets_t *subsets, bool hosts)
{
	struct measure sizes = measure(subsets, hosts);
	int count = 0;

	while (sizes.lacking > 0 && count < subsets->count)
		sizes.lacking -= sizes.falling[count++].value;
	free_measure(&sizes);
	return count + (sizes.lacking > 0);
}

int snuma_subsets_fewest(const snuma_subsets_t *subsets)
{
	return snuma_max(fewest_for(subsets, false), fewest_for(subsets, true));
}
