/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/request.h"

#include <ctype.h>
#include <strings.h>

#define LEVEL_CHOICES "core, l3, numa or socket"

static const char *const option_names[] = {"scope", "dist", "mem"};
static const char *const level_names[] = {"none", "core", "l3", "numa",
					  "socket"};
static const char *const level_nouns[] = {"host", "core", "L3", "NUMA node",
					  "socket"};
static const char *const dist_names[] = {NULL, "pack", "balance", "any"};
static const char *const mem_names[] = {"prefer", "local", "interleave"};

/* The position of a word among names, whatever its case and blanks, or -1. */
static int lookup(const char *const *names, int count, const char *word,
		  size_t length)
{
	for (; length && isspace((unsigned char)*word); length--)
		word++;
	while (length && isspace((unsigned char)word[length - 1]))
		length--;
	for (int i = 0; i < count; i++)
		if (names[i] && strlen(names[i]) == length &&
		    !strncasecmp(names[i], word, length))
			return i;
	return -1;
}

#define LOOKUP(names, word, length) \
	lookup(names, SNUMA_COUNT(names), word, length)

static bool set_dist(snuma_request_t *request, const char *value,
		     snuma_error_t *error)
{
	const char *colon = strchrnul(value, ':');
	int dist = LOOKUP(dist_names, value, colon - value);
	int level = SNUMA_NO_LEVEL;

	if (dist < 0)
		return snuma_fail(
			error,
			"unknown distribution; use pack, balance, any, pack:LEVEL or balance:LEVEL");
	if (*colon) {
		if (dist == SNUMA_DIST_ANY)
			return snuma_fail(error,
					  "only pack and balance take a level");
		level = LOOKUP(level_names, colon + 1, strlen(colon + 1));
		if (level <= SNUMA_NO_LEVEL)
			return snuma_fail(error,
					  "unknown level; use " LEVEL_CHOICES);
	}
	request->dist = dist;
	request->dist_level = level;
	return true;
}

bool snuma_request_set(snuma_request_t *request, snuma_option_t option,
		       const char *value, snuma_error_t *error)
{
	int choice;

	switch (option) {
	case SNUMA_OPTION_SCOPE:
		choice = LOOKUP(level_names, value, strlen(value));
		if (choice < 0)
			return snuma_fail(error,
					  "unknown level; use " LEVEL_CHOICES
					  ", or none");
		request->scope = choice;
		break;
	case SNUMA_OPTION_DIST:
		if (!set_dist(request, value, error))
			return false;
		break;
	default:
		choice = LOOKUP(mem_names, value, strlen(value));
		if (choice < 0)
			return snuma_fail(
				error,
				"unknown memory policy; use local, prefer or interleave");
		request->mem = choice;
	}
	request->given |= 1U << option;
	return true;
}

bool snuma_request_parse(snuma_request_t *request, const char *text,
			 snuma_error_t *error)
{
	char copy[SNUMA_MAX_REQUEST], *rest = copy;

	*request = (snuma_request_t){0};
	if (!text || !*text)
		return true;
	if (!memccpy(copy, text, '\0', sizeof(copy)))
		return snuma_fail(error,
				  "the NUMA request is longer than %d bytes",
				  SNUMA_MAX_REQUEST - 1);
	/* The text is a user's, and messages quote it in logs and terminals. */
	for (char *at = copy; *at; at++)
		if (!isprint((unsigned char)*at))
			*at = '?';

	while (rest) {
		char *value = strsep(&rest, ",");
		char *name = strsep(&value, "=");
		int option = LOOKUP(option_names, name, strlen(name));
		snuma_error_t cause;

		if (option < 0 || !value)
			return snuma_fail(
				error,
				"the NUMA request has \"%s\", which is not scope=, dist= or mem=",
				name);
		if (!snuma_request_set(request, option, value, &cause))
			return snuma_fail(error, "--numa-%s=%s: %s",
					  option_names[option], value,
					  cause.text);
	}
	return true;
}

void snuma_request_default(snuma_request_t *request,
			   const snuma_request_t *defaults)
{
	if (!snuma_request_has(request, SNUMA_OPTION_SCOPE))
		request->scope = defaults->scope;
	if (!snuma_request_has(request, SNUMA_OPTION_DIST)) {
		request->dist = defaults->dist;
		request->dist_level = defaults->dist_level;
	}
	if (!snuma_request_has(request, SNUMA_OPTION_MEM))
		request->mem = defaults->mem;
	request->given |= defaults->given;
}

static snuma_request_text_t print(const snuma_request_t *request,
				  unsigned options, const char *prefix,
				  const char *separator)
{
	const char *values[] = {level_names[request->scope],
				dist_names[request->dist],
				mem_names[request->mem]};
	snuma_request_text_t result;
	char *at = result.text;

	*at = '\0';
	for (int option = 0; option < SNUMA_OPTIONS; option++) {
		if (!(options & (1U << option)) || !values[option])
			continue;
		at += sprintf(at, "%s%s%s=%s",
			      at == result.text ? "" : separator, prefix,
			      option_names[option], values[option]);
		if (option == SNUMA_OPTION_DIST && request->dist_level)
			at += sprintf(at, ":%s",
				      level_names[request->dist_level]);
	}
	return result;
}

snuma_request_text_t snuma_request_format(const snuma_request_t *request)
{
	return print(request, request->given, "", ",");
}

snuma_request_text_t snuma_request_flags(const snuma_request_t *request)
{
	return print(request, request->given, "--numa-", " ");
}

snuma_request_text_t snuma_request_flag(const snuma_request_t *request,
					snuma_option_t option)
{
	return print(request, 1U << option, "--numa-", "");
}

const char *snuma_level_name(snuma_level_t level)
{
	return level_names[level];
}

const char *snuma_level_noun(snuma_level_t level)
{
	return level_nouns[level];
}

const char *snuma_mem_name(snuma_mem_t mem)
{
	return mem_names[mem];
}
