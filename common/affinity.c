/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/affinity.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/words.h"

#define LEVEL_CHOICES "numa, socket, l3, core or thread"

struct parser {
	const char *at;
	snuma_request_t *request;
	snuma_error_t *error;
};

static bool expected(struct parser *parser, const char *what)
{
	if (snuma_take_end(&parser->at))
		return snuma_fail(parser->error,
				  "it ends where %s should follow", what);
	return snuma_fail(parser->error, "at \"%.24s\" there should be %s",
			  parser->at, what);
}

static bool expect(struct parser *parser, char mark)
{
	return snuma_take_mark(&parser->at, mark) ||
	       expected(parser, (char[]){'"', mark, '"', '\0'});
}

static bool give(struct parser *parser, snuma_option_t option, const char *what)
{
	if (snuma_request_has(parser->request, option))
		return snuma_fail(parser->error, "it gives %s twice", what);
	parser->request->given |= 1U << option;
	return true;
}

/* A level, SNUMA_THREAD, or 0. */
static int take_level(struct parser *parser)
{
	if (snuma_take_word(&parser->at, "mcm"))
		return SNUMA_NUMA;
	if (snuma_take_word(&parser->at, "cpu"))
		return SNUMA_THREAD;
	for (int level = SNUMA_CORE; level <= SNUMA_THREAD; level++)
		if (snuma_take_word(&parser->at, snuma_level_name(level)))
			return level;
	return 0;
}

static bool expect_level(struct parser *parser, int *level)
{
	*level = take_level(parser);
	return *level || expected(parser, LEVEL_CHOICES);
}

static bool parse_same(struct parser *parser)
{
	snuma_request_t *request = parser->request;
	int level;

	if (!give(parser, SNUMA_OPTION_SCOPE, "same") || !expect(parser, '=') ||
	    !expect_level(parser, &level))
		return false;
	if (level != SNUMA_THREAD)
		request->scope = level;
	else if (request->unit_type != SNUMA_THREAD || request->units > 1)
		return snuma_fail(parser->error,
				  "those units cannot come from one thread");
	else
		snuma_request_unset(request, SNUMA_OPTION_SCOPE);
	return true;
}

/* No two tasks ever share a thread, so that level asks for nothing. */
static bool keep_apart(struct parser *parser, snuma_rival_t rival, int level)
{
	snuma_level_t *own = &parser->request->exclusive[rival];

	if (level == SNUMA_THREAD)
		return true;
	if (*own && (int)*own != level)
		return snuma_fail(
			parser->error,
			"it is exclusive at two levels for one scope; keep the wider");
	*own = level;
	parser->request->given |= 1U << SNUMA_OPTION_EXCLUSIVE;
	return true;
}

static bool parse_exclusive(struct parser *parser)
{
	static const char *const scopes[] = {"alljobs", "injob", "intask"};
	int level;

	if (!expect(parser, '=') || !expect(parser, '(') ||
	    !expect_level(parser, &level))
		return false;
	if (!snuma_take_mark(&parser->at, ','))
		return keep_apart(parser, SNUMA_FROM_JOBS, level) &&
		       expect(parser, ')');
	do {
		int rival = SNUMA_TAKE_NAME(&parser->at, scopes);

		if (rival < 0)
			return expected(parser, "injob, alljobs or intask");
		if (!keep_apart(parser, rival, level))
			return false;
	} while (snuma_take_mark(&parser->at, '|'));
	return expect(parser, ')');
}

static bool parse_brackets(struct parser *parser)
{
	parser->request->units = snuma_take_count(&parser->at, SNUMA_MAX_UNITS);
	if (!parser->request->units)
		return expected(parser, "a count from 1 to 8192");
	while (snuma_take_mark(&parser->at, ',')) {
		if (snuma_take_word(&parser->at, "same")) {
			if (!parse_same(parser))
				return false;
		} else if (!snuma_take_word(&parser->at, "exclusive")) {
			return expected(parser, "same= or exclusive=");
		} else if (!parse_exclusive(parser)) {
			return false;
		}
	}
	return expect(parser, ')');
}

static bool parse_units(struct parser *parser, int type)
{
	snuma_request_t *request = parser->request;
	int repeats = 1;

	if (!give(parser, SNUMA_OPTION_CPUS, "a task's units"))
		return false;
	request->unit_type = type;
	request->units = request->repeats = 1;
	if (snuma_take_mark(&parser->at, '(') && !parse_brackets(parser))
		return false;
	if (snuma_take_mark(&parser->at, '*'))
		repeats = snuma_take_count(&parser->at, SNUMA_MAX_UNITS);
	if (!repeats)
		return expected(parser, "a count from 1 to 8192");

	/* Repeats that nothing keeps together or apart are only more units. */
	if (request->scope || request->exclusive[SNUMA_FROM_REPEATS])
		request->repeats = repeats;
	else
		request->units *= repeats;
	if (request->repeats > SNUMA_MAX_REPEATS)
		return snuma_fail(parser->error,
				  "such units can repeat at most %d times",
				  SNUMA_MAX_REPEATS);
	return request->units <= SNUMA_MAX_UNITS ||
	       snuma_fail(parser->error, "a task can have at most %d units",
			  SNUMA_MAX_UNITS);
}

static bool parse_membind(struct parser *parser)
{
	static const char *const names[] = {[SNUMA_MEM_PREFER] = "localprefer",
					    [SNUMA_MEM_LOCAL] = "localonly"};
	int mem;

	if (!give(parser, SNUMA_OPTION_MEM, "membind") || !expect(parser, '='))
		return false;
	mem = SNUMA_TAKE_NAME(&parser->at, names);
	if (mem < 0)
		return expected(parser, "localonly or localprefer");
	parser->request->mem = mem;
	return true;
}

static bool parse_distribute(struct parser *parser)
{
	static const char *const names[] = {NULL, "pack", "balance", "any"};
	int dist, level;

	if (!give(parser, SNUMA_OPTION_DIST, "distribute") ||
	    !expect(parser, '='))
		return false;
	dist = SNUMA_TAKE_NAME(&parser->at, names);
	if (dist < 0)
		return expected(parser, "pack, pack(LEVEL=1), balance or any");
	parser->request->dist = dist;
	if (dist != SNUMA_DIST_PACK || !snuma_take_mark(&parser->at, '('))
		return true;
	if (!expect_level(parser, &level))
		return false;
	if (level == SNUMA_THREAD)
		return snuma_fail(parser->error,
				  "tasks cannot be packed into one thread");
	parser->request->dist_level = level;
	return expect(parser, '=') && expect(parser, '1') &&
	       expect(parser, ')');
}

static bool parse_item(struct parser *parser)
{
	int type = take_level(parser);

	if (type)
		return parse_units(parser, type);
	if (snuma_take_word(&parser->at, "cpubind"))
		return give(parser, SNUMA_OPTION_CPUBIND, "cpubind") &&
		       expect(parser, '=') &&
		       expect_level(parser, &parser->request->cpubind);
	if (snuma_take_word(&parser->at, "membind"))
		return parse_membind(parser);
	if (snuma_take_word(&parser->at, "distribute"))
		return parse_distribute(parser);
	return expected(
		parser,
		"units such as core(2), or cpubind=, membind= or distribute=");
}

/*
 * The other sections of LSF's -R. The first key that a section has decides, and
 * the key's value takes the place of %.*s.
 */
static const struct {
	const char *section, *key, *advice;
} sections[] = {
	{"span", "hosts=", "--nodes=%.*s"},
	{"span", "ptile=", "--ntasks-per-node=%.*s"},
	{"span", "block=", "--distribution=plane=%.*s"},
	{"span", NULL, "--nodes or --ntasks-per-node"},
	{"rusage", "mem=", "--mem-per-cpu=%.*s or --mem"},
	{"rusage", "ngpus_physical=", "--gpus-per-node=%.*s"},
	{"rusage", "tmp=", "--tmp=%.*s"},
	{"rusage", NULL, "--gres or --licenses"},
	{"select", NULL, "--constraint, --nodelist or --exclude"},
	{"same", NULL, "--constraint='[A|B]'"},
	{"order", NULL, "nothing: the site's node weights decide"},
	{"cu", NULL, "--cu, which takes the same string"},
};

static void advise(FILE *out, const char *name, const char *body)
{
	bool advised = false;

	for (int i = 0; i < SNUMA_COUNT(sections); i++) {
		const char *at = name, *key = sections[i].key;
		const char *value = key ? strcasestr(body, key) : "";

		if (!snuma_take_word(&at, sections[i].section) || !value ||
		    (!key && advised))
			continue;
		value += key ? strlen(key) : 0;
		fputs(advised ? " and " : " use ", out);
		fprintf(out, sections[i].advice, (int)strcspn(value, ",:/ "),
			value);
		advised = true;
	}
	if (!advised)
		fputs(" see sbatch --help", out);
}

/* Fails, with what to use instead, if the text has such sections. */
static bool is_affinity_alone(const char *text, snuma_error_t *error)
{
	snuma_text_t advice;
	FILE *out = snuma_text_open(&advice);
	char *result;
	bool alone;

	for (const char *open = text; (open = strchr(open, '[')); open++) {
		const char *name = open, *at;
		char *body;

		while (name > text && isalpha((unsigned char)name[-1]))
			name--;
		at = name;
		if (name == open || snuma_take_word(&at, "affinity"))
			continue;
		body = snuma_format("%.*s", (int)strcspn(open + 1, "]"),
				    open + 1);
		fprintf(out, "; for %.*s[...]", (int)(open - name), name);
		advise(out, name, body);
		free(body);
	}
	result = snuma_text_close(&advice);
	alone = !*result;
	if (!alone)
		snuma_fail(error,
			   "it takes only the affinity[...] of LSF's -R%s",
			   result);
	free(result);
	return alone;
}

bool snuma_affinity_parse(snuma_request_t *request, const char *text,
			  snuma_error_t *error)
{
	struct parser parser = {text, request, error};
	bool wrapped;

	*request = (snuma_request_t){.given = 1U << SNUMA_OPTION_HOSTFILE,
				     .hostfile = true};
	if (strnlen(text, SNUMA_MAX_REQUEST) == SNUMA_MAX_REQUEST)
		return snuma_fail(error, "it is longer than %d bytes",
				  SNUMA_MAX_REQUEST - 1);
	if (!is_affinity_alone(text, error))
		return false;
	wrapped = snuma_take_word(&parser.at, "affinity");
	if (wrapped && !expect(&parser, '['))
		return false;
	do {
		if (!parse_item(&parser))
			return false;
	} while (snuma_take_mark(&parser.at, ':'));
	if (wrapped && !expect(&parser, ']'))
		return false;
	return snuma_take_end(&parser.at) ||
	       expected(&parser, "\":\" or the end");
}
