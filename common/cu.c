/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/cu.h"

#include <string.h>

#include "common/words.h"

#define MAX_NUMBER 9999999

enum {
	TYPE,
	PREF,
	MAXCUS,
	USABLE,
	COUNT,
	BALANCE,
	EXCL
};

static const char *const item_names[] = {
	"type", "pref", "maxcus", "usablecuslots", "count", "balance", "excl"};
static const char *const pref_names[] = {"config", "minavail", "maxavail",
					 "bestfit"};

static bool read_value(snuma_clause_t *clause, int item, const char **at,
		       snuma_error_t *error)
{
	int *const numbers[] = {[MAXCUS] = &clause->most,
				[USABLE] = &clause->usable,
				[COUNT] = &clause->whole,
				[BALANCE] = &clause->balance,
				[EXCL] = &clause->excl};
	int pref;

	if (item >= BALANCE) {
		*numbers[item] = true;
		return true;
	}
	if (!snuma_take_mark(at, '='))
		return snuma_fail(error, "%s needs = and a value",
				  item_names[item]);
	if (item == TYPE)
		return snuma_grains_take_name(at, clause->type, error);
	if (item != PREF) {
		*numbers[item] = snuma_take_count(at, MAX_NUMBER);
		return *numbers[item] ||
		       snuma_fail(error, "%s takes a number from 1 to %d",
				  item_names[item], MAX_NUMBER);
	}
	pref = SNUMA_TAKE_NAME(at, pref_names);
	clause->pref = snuma_max(pref, 0);
	return pref >= 0 ||
	       snuma_fail(
		       error,
		       "unknown pref; use config, minavail, maxavail or bestfit");
}

static bool check(const snuma_clause_t *clause, snuma_error_t *error)
{
	if (clause->balance &&
	    (clause->usable || clause->pref == SNUMA_PREF_BESTFIT))
		return snuma_fail(
			error,
			"balance does not go with %s; leave one of them out",
			clause->usable ? "usablecuslots" : "pref=bestfit");
	if (clause->whole && (clause->most || snuma_clause_has_quota(clause)))
		return snuma_fail(
			error,
			"count takes whole units, and does not go with maxcus, usablecuslots or balance");
	return true;
}

static bool read_items(snuma_cu_t *cu, const char **at, snuma_error_t *error)
{
	unsigned seen = 0;

	cu->count = 1;
	do {
		int item = SNUMA_TAKE_NAME(at, item_names);

		if (item < 0)
			return snuma_fail(
				error,
				"unknown item; use type=, pref=, maxcus=, usablecuslots=, count=, balance or excl");
		if (item == TYPE && (seen & 1U << TYPE)) {
			if (cu->count == SNUMA_MAX_CLAUSES)
				return snuma_fail(error,
						  "it has more than %d types",
						  SNUMA_MAX_CLAUSES);
			cu->count++;
			seen = 0;
		}
		if (seen & 1U << item)
			return snuma_fail(error, "it has %s twice for one type",
					  item_names[item]);
		seen |= 1U << item;
		if (!read_value(&cu->clauses[cu->count - 1], item, at, error))
			return false;
	} while (snuma_take_mark(at, ':'));
	return true;
}

bool snuma_cu_read(snuma_cu_t *cu, const char **at, snuma_error_t *error)
{
	bool wrapped = snuma_take_word(at, "cu");

	if (wrapped && !snuma_take_mark(at, '['))
		return snuma_fail(error, "[ is missing after cu");
	if (!read_items(cu, at, error))
		return false;
	if (wrapped && !snuma_take_mark(at, ']'))
		return snuma_fail(error, "] is missing after the items");
	for (int i = 0; i < cu->count; i++)
		if (!check(&cu->clauses[i], error))
			return false;
	return true;
}

static char *print_clause(const snuma_clause_t *clause, char *at)
{
	const int numbers[] = {[MAXCUS] = clause->most,
			       [USABLE] = clause->usable,
			       [COUNT] = clause->whole,
			       [BALANCE] = clause->balance,
			       [EXCL] = clause->excl};
	const char *start = at;

	if (clause->type[0])
		at += sprintf(at, "type=%s:", clause->type);
	if (clause->pref)
		at += sprintf(at, "pref=%s:", pref_names[clause->pref]);
	for (int item = MAXCUS; item <= EXCL; item++)
		if (numbers[item])
			at += sprintf(at, item < BALANCE ? "%s=%d:" : "%s:",
				      item_names[item], numbers[item]);
	return at == start ? stpcpy(at, "pref=config:") : at;
}

int snuma_cu_print(const snuma_cu_t *cu, char *out)
{
	char *at = out;

	for (int i = 0; i < cu->count; i++)
		at = print_clause(&cu->clauses[i], at);
	at -= at > out;
	*at = '\0';
	return (int)(at - out);
}

bool snuma_cu_has_quota(const snuma_cu_t *cu)
{
	for (int i = 0; i < cu->count; i++)
		if (snuma_clause_has_quota(&cu->clauses[i]))
			return true;
	return false;
}

bool snuma_cu_excludes(const snuma_cu_t *cu)
{
	for (int i = 0; i < cu->count; i++)
		if (cu->clauses[i].excl)
			return true;
	return false;
}

bool snuma_cu_resolve(const snuma_cu_t *cu, const snuma_units_t *units,
		      snuma_clauses_t *clauses, snuma_error_t *error)
{
	*clauses = (snuma_clauses_t){.finest = SNUMA_MAX_GRAINS - 1,
				     .excluded = -1};
	if (!units)
		return snuma_fail(
			error,
			"the cluster has no units; leave the option out, or have an admin run snuma doctor");
	for (int i = 0; i < cu->count; i++) {
		const snuma_clause_t *clause = &cu->clauses[i];
		int grain = snuma_grains_find(&units->grains, clause->type);

		if (grain < 0)
			return snuma_fail(
				error, "there is no type %s; use %s",
				clause->type,
				snuma_grains_list(&units->grains).text);
		if (clauses->at[grain])
			return snuma_fail(error, "it has type %s twice",
					  clause->type);
		clauses->at[grain] = clause;
		clauses->finest = snuma_min(clauses->finest, grain);
		if (clause->excl)
			clauses->excluded = snuma_max(clauses->excluded, grain);
	}
	for (int grain = clauses->finest + 1; grain < SNUMA_MAX_GRAINS; grain++)
		if (clauses->at[grain] &&
		    (clauses->at[grain]->whole ||
		     snuma_clause_has_quota(clauses->at[grain])))
			return snuma_fail(
				error,
				"balance, usablecuslots and count are for the finest type in the request, which is %s",
				units->grains.names[clauses->finest]);
	return true;
}
