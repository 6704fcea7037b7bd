/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/request.h"

#include <ctype.h>

#include "common/words.h"

#define LEVEL_CHOICES "core, l3, numa or socket"

/* The levels, and then the other types of unit. */
static const char *const level_names[] = {"none",   "core",   "l3",    "numa",
					  "socket", "thread", "pcore", "ecore"};
static const char *const level_nouns[] = {"host",
					  "core",
					  "L3",
					  "NUMA node",
					  "socket",
					  "thread",
					  "performance core",
					  "efficiency core"};
static const char *const dist_names[] = {NULL, "pack", "balance", "any"};
static const char *const mem_names[] = {"prefer", "local", "interleave"};
static const char *const kind_names[] = {NULL, "dram", "hbm", "cxl"};
static const char *const rival_names[] = {"jobs", "tasks", "intask", "all"};
static const char *const device_names[] = {NULL, "gpu", "nic"};

static bool take_level(const char **at, snuma_level_t *level,
		       snuma_error_t *error)
{
	*level = 1 + snuma_take_name(at, level_names + 1, SNUMA_LEVELS - 1);
	return *level || snuma_fail(error, "unknown level; use " LEVEL_CHOICES);
}

/* The text form has a plus for the comma, which parts its options. */
static bool take_comma(const char **at)
{
	return snuma_take_mark(at, ',') || snuma_take_mark(at, '+');
}

static bool read_scope(snuma_request_t *request, const char **at,
		       snuma_error_t *error)
{
	return snuma_take_word(at, "none") ||
	       take_level(at, &request->scope, NULL) ||
	       snuma_fail(error,
			  "unknown level; use " LEVEL_CHOICES ", or none");
}

static int print_scope(const snuma_request_t *request, char *out)
{
	return sprintf(out, "%s", level_names[request->scope]);
}

static bool read_dist(snuma_request_t *request, const char **at,
		      snuma_error_t *error)
{
	int dist = SNUMA_TAKE_NAME(at, dist_names);

	if (dist < 0)
		return snuma_fail(
			error,
			"unknown distribution; use pack, balance, any, pack:LEVEL or balance:LEVEL");
	request->dist = dist;
	if (!snuma_take_mark(at, ':'))
		return true;
	if (dist == SNUMA_DIST_ANY)
		return snuma_fail(error, "only pack and balance take a level");
	return take_level(at, &request->dist_level, error);
}

static int print_pair(char *out, const char *first, const char *second)
{
	return sprintf(out, second ? "%s:%s" : "%s", first ? first : "",
		       second);
}

static int print_dist(const snuma_request_t *request, char *out)
{
	return print_pair(
		out, dist_names[request->dist],
		request->dist_level ? level_names[request->dist_level] : NULL);
}

static bool read_mem(snuma_request_t *request, const char **at,
		     snuma_error_t *error)
{
	int mem = SNUMA_TAKE_NAME(at, mem_names), kind = SNUMA_OWN;

	if (mem < 0)
		return snuma_fail(
			error,
			"unknown memory policy; use local, prefer or interleave");
	if (snuma_take_mark(at, ':'))
		kind = SNUMA_TAKE_NAME(at, kind_names);
	if (kind < 0)
		return snuma_fail(
			error, "unknown kind of memory; use dram, hbm or cxl");
	request->mem = mem;
	request->kind = kind;
	return true;
}

static int print_mem(const snuma_request_t *request, char *out)
{
	return print_pair(out, mem_names[request->mem],
			  kind_names[request->kind]);
}

static bool read_cpus(snuma_request_t *request, const char **at,
		      snuma_error_t *error)
{
	request->unit_type = SNUMA_TAKE_NAME(at, level_names);
	if (request->unit_type <= 0)
		return snuma_fail(
			error,
			"unknown type; use thread, pcore, ecore, " LEVEL_CHOICES);
	request->units = snuma_take_mark(at, ':') ?
				 snuma_take_count(at, SNUMA_MAX_UNITS) :
				 1;
	if (!request->units)
		return snuma_fail(error, "use a count from 1 to %d",
				  SNUMA_MAX_UNITS);
	request->repeats = snuma_take_mark(at, '*') ?
				   snuma_take_count(at, SNUMA_MAX_REPEATS) :
				   1;
	return request->repeats ||
	       snuma_fail(error, "units can repeat 1 to %d times",
			  SNUMA_MAX_REPEATS);
}

static int print_cpus(const snuma_request_t *request, char *out)
{
	return sprintf(out, request->repeats > 1 ? "%s:%d*%d" : "%s:%d",
		       level_names[request->unit_type], request->units,
		       request->repeats);
}

static bool read_exclusive(snuma_request_t *request, const char **at,
			   snuma_error_t *error)
{
	do {
		snuma_level_t level, *levels = request->exclusive;
		int rival = SNUMA_FROM_JOBS;

		if (!take_level(at, &level, error))
			return false;
		if (snuma_take_mark(at, ':'))
			rival = SNUMA_TAKE_NAME(at, rival_names);
		if (rival < 0)
			return snuma_fail(
				error,
				"after the level, use jobs, tasks or all");
		for (int i = 0; i < SNUMA_RIVALS; i++) {
			if (rival == SNUMA_RIVALS ? i == SNUMA_FROM_REPEATS :
						    i != rival)
				continue;
			if (levels[i] && levels[i] != level)
				return snuma_fail(error,
						  "it has two levels for %s",
						  rival_names[i]);
			levels[i] = level;
		}
	} while (take_comma(at));
	return true;
}

static int print_exclusive(const snuma_request_t *request, char *out)
{
	const snuma_level_t *levels = request->exclusive;
	bool all = levels[SNUMA_FROM_JOBS] == levels[SNUMA_FROM_TASKS];
	int length = 0;

	for (int i = 0; i < SNUMA_RIVALS; i++)
		if (levels[i] && !(all && i == SNUMA_FROM_TASKS))
			length += sprintf(
				out + length, "%s%s:%s", length ? "," : "",
				level_names[levels[i]],
				rival_names[all && !i ? SNUMA_RIVALS : i]);
	return length;
}

static bool read_near(snuma_request_t *request, const char **at,
		      snuma_error_t *error)
{
	do {
		int device = SNUMA_TAKE_NAME(at, device_names);

		if (device < 0)
			return snuma_fail(
				error,
				"unknown device; use gpu, nic or gpu,nic");
		request->near |= device;
	} while (take_comma(at));
	request->near_level = SNUMA_NUMA;
	if (snuma_take_mark(at, ':') &&
	    !take_level(at, &request->near_level, error))
		return false;
	return request->near_level != SNUMA_CORE ||
	       snuma_fail(
		       error,
		       "no device belongs to a core; use l3, numa or socket");
}

static int print_near(const snuma_request_t *request, char *out)
{
	static const char *const lists[] = {"", "gpu", "nic", "gpu,nic"};

	return print_pair(out, lists[request->near],
			  request->near_level == SNUMA_NUMA ?
				  NULL :
				  level_names[request->near_level]);
}

static bool read_cu(snuma_request_t *request, const char **at,
		    snuma_error_t *error)
{
	return snuma_cu_read(&request->cu, at, error);
}

static int print_cu(const snuma_request_t *request, char *out)
{
	return snuma_cu_print(&request->cu, out);
}

static bool read_cpubind(snuma_request_t *request, const char **at,
			 snuma_error_t *error)
{
	request->cpubind =
		1 + snuma_take_name(at, level_names + 1, SNUMA_THREAD);
	return request->cpubind ||
	       snuma_fail(error, "unknown level; use thread, " LEVEL_CHOICES);
}

static int print_cpubind(const snuma_request_t *request, char *out)
{
	return sprintf(out, "%s", level_names[request->cpubind]);
}

static bool read_hostfile(snuma_request_t *request, const char **at,
			  snuma_error_t *error)
{
	request->hostfile = true;
	return snuma_take_word(at, "yes") || snuma_fail(error, "use yes");
}

static int print_hostfile(const snuma_request_t *request, char *out)
{
	return request->hostfile ? sprintf(out, "yes") : 0;
}

#define FROM(field) offsetof(snuma_request_t, field)

static const struct {
	const char *name;
	const char *prefix; /* of its flag; NULL if users do not see it */
	size_t from;        /* its fields reach to those of the next */
	bool (*read)(snuma_request_t *request, const char **at,
		     snuma_error_t *error);
	int (*print)(const snuma_request_t *request, char *out);
} options[SNUMA_OPTIONS + 1] = {
	{"scope", "--numa-", FROM(scope), read_scope, print_scope},
	{"dist", "--numa-", FROM(dist), read_dist, print_dist},
	{"mem", "--numa-", FROM(mem), read_mem, print_mem},
	{"cpus", "--numa-", FROM(unit_type), read_cpus, print_cpus},
	{"exclusive", "--numa-", FROM(exclusive), read_exclusive,
	 print_exclusive},
	{"near", "--numa-", FROM(near), read_near, print_near},
	{"cu", "--", FROM(cu), read_cu, print_cu},
	{"cpubind", "--affinity=", FROM(cpubind), read_cpubind, print_cpubind},
	{"hostfile", NULL, FROM(hostfile), read_hostfile, print_hostfile},
	{.from = sizeof(snuma_request_t)},
};

static const snuma_request_t nothing;

static size_t size_of(snuma_option_t option)
{
	return options[option + 1].from - options[option].from;
}

static void copy(snuma_request_t *to, const snuma_request_t *from,
		 snuma_option_t option)
{
	memcpy((char *)to + options[option].from,
	       (const char *)from + options[option].from, size_of(option));
	to->given =
		(to->given & ~(1U << option)) | (from->given & (1U << option));
}

bool snuma_request_agrees(const snuma_request_t *a, const snuma_request_t *b,
			  snuma_option_t option)
{
	return !memcmp((const char *)a + options[option].from,
		       (const char *)b + options[option].from, size_of(option));
}

bool snuma_request_set(snuma_request_t *request, snuma_option_t option,
		       const char *value, snuma_error_t *error)
{
	snuma_request_t alone = {.given = 1U << option};

	if (!options[option].read(&alone, &value, error))
		return false;
	if (!snuma_take_end(&value))
		return snuma_fail(error, "\"%.32s\" is too much", value);
	copy(request, &alone, option);
	return true;
}

void snuma_request_unset(snuma_request_t *request, snuma_option_t option)
{
	copy(request, &nothing, option);
}

void snuma_request_default(snuma_request_t *request,
			   const snuma_request_t *defaults)
{
	snuma_each_node(option, defaults->given & ~request->given)
		copy(request, defaults, option);
}

bool snuma_request_insists(const snuma_request_t *request,
			   snuma_option_t option)
{
	snuma_request_t alone = {0};

	copy(&alone, request, option);
	return snuma_request_is_strict(&alone);
}

bool snuma_request_check(const snuma_request_t *request, snuma_error_t *error)
{
	snuma_option_t other = SNUMA_OPTIONS;

	if (request->near & SNUMA_NEAR_GPU)
		other = SNUMA_OPTION_NEAR;
	if (request->dist == SNUMA_DIST_BALANCE && request->dist_level)
		other = SNUMA_OPTION_DIST;
	if (request->repeats <= 1 || other == SNUMA_OPTIONS)
		return true;
	return snuma_fail(
		error,
		"%s: it puts each task in one place, and %s in several; leave out the *%d",
		snuma_request_flag(request, other).text,
		snuma_request_flag(request, SNUMA_OPTION_CPUS).text,
		request->repeats);
}

static bool parse_item(snuma_request_t *request, const char *item,
		       snuma_error_t *error)
{
	snuma_error_t cause;

	for (int option = 0; option < SNUMA_OPTIONS; option++) {
		const char *value = item, *prefix = options[option].prefix;

		if (!snuma_take_word(&value, options[option].name) ||
		    !snuma_take_mark(&value, '='))
			continue;
		return snuma_request_set(request, option, value, &cause) ||
		       snuma_fail(error, "%s%s=%s: %s", prefix ? prefix : "",
				  options[option].name, value, cause.text);
	}
	return snuma_fail(
		error,
		"the NUMA request has \"%.*s\", which is not scope=, dist=, mem=, cpus=, exclusive=, near= or cu=",
		(int)strcspn(item, "="), item);
}

bool snuma_request_parse(snuma_request_t *request, const char *text,
			 snuma_error_t *error)
{
	char clean[SNUMA_MAX_REQUEST], *rest = clean;

	*request = nothing;
	if (!text || !*text)
		return true;
	if (!memccpy(clean, text, '\0', sizeof(clean)))
		return snuma_fail(error,
				  "the NUMA request is longer than %d bytes",
				  SNUMA_MAX_REQUEST - 1);
	/* The text is a user's, and messages quote it in logs and terminals. */
	for (char *at = clean; *at; at++)
		if (!isprint((unsigned char)*at))
			*at = '?';

	while (rest)
		if (!parse_item(request, strsep(&rest, ","), error))
			return false;
	return snuma_request_check(request, error);
}

static snuma_request_text_t print(const snuma_request_t *request,
				  unsigned wanted, bool as_flags)
{
	snuma_request_text_t result;
	char *at = result.text, value[SNUMA_MAX_CU_TEXT];

	*at = '\0';
	snuma_each_node(option, wanted) {
		const char *prefix = as_flags ? options[option].prefix : "";

		if (!prefix || !options[option].print(request, value))
			continue;
		for (char *comma; !as_flags && (comma = strchr(value, ','));)
			*comma = '+';
		if (at > result.text)
			*at++ = as_flags ? ' ' : ',';
		at += sprintf(at, "%s%s=%s", prefix, options[option].name,
			      value);
	}
	return result;
}

snuma_request_text_t snuma_request_format(const snuma_request_t *request)
{
	return print(request, request->given, false);
}

snuma_request_text_t snuma_request_flags(const snuma_request_t *request)
{
	return print(request, request->given, true);
}

snuma_request_text_t snuma_request_flag(const snuma_request_t *request,
					snuma_option_t option)
{
	return print(request, 1U << option, true);
}

const char *snuma_option_name(snuma_option_t option)
{
	return options[option].name;
}

const char *snuma_level_name(int level)
{
	return level_names[level];
}

const char *snuma_level_noun(int level)
{
	return level_nouns[level];
}

const char *snuma_mem_name(snuma_mem_t mem)
{
	return mem_names[mem];
}

const char *snuma_kind_name(snuma_kind_t kind)
{
	return kind_names[kind];
}
