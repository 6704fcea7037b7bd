/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/record.h"

#include <stdlib.h>

#include "common/slurm/api.h"

/* Linux and Slurm both refuse an environment string of 128 KiB. */
#define PART_LENGTH 60000

static int by_plan(const void *a, const void *b)
{
	const snuma_entry_t *x = a, *y = b;

	return x->fields == y->fields ? 0 : strcmp(x->fields, y->fields);
}

static void print_hosts(FILE *out, const snuma_entry_t *entries, int count)
{
	hostlist_t *hosts;
	char *ranged;

	if (count == 1) {
		fputs(entries->host, out);
		return;
	}
	hosts = hostlist_create(NULL);
	for (int i = 0; i < count; i++)
		hostlist_push_host(hosts, entries[i].host);
	hostlist_sort(hosts);
	ranged = hostlist_ranged_string_xmalloc(hosts);
	fputs(ranged, out);
	xfree(ranged);
	hostlist_destroy(hosts);
}

char *snuma_record_format(const snuma_request_t *request,
			  snuma_entry_t *entries, int count)
{
	snuma_text_t text;
	FILE *out = snuma_text_open(&text);

	fputs(SNUMA_RECORD_TAG, out);
	fputs(snuma_request_format(request).text, out);
	if (count > 1)
		qsort(entries, count, sizeof(*entries), by_plan);
	for (int first = 0, end = 0; first < count; first = end) {
		while (end < count && !by_plan(&entries[first], &entries[end]))
			end++;
		fputc(';', out);
		print_hosts(out, entries + first, end - first);
		fputs(entries[first].fields, out);
	}
	fputc('}', out);
	return snuma_text_close(&text);
}

const char *snuma_record_find(const char *text)
{
	const char *record = text ? strstr(text, SNUMA_RECORD_TAG) : NULL;

	return record && strchr(record, '}') ? record : NULL;
}

bool snuma_record_request(const char *record, snuma_request_t *request,
			  snuma_error_t *error)
{
	char text[SNUMA_MAX_REQUEST + 1];

	if (strncmp(record, SNUMA_RECORD_TAG, strlen(SNUMA_RECORD_TAG)) != 0)
		return snuma_fail(error, "the plan is not of format 1");
	record += strlen(SNUMA_RECORD_TAG);
	snprintf(text, sizeof(text), "%.*s", (int)strcspn(record, ";}"),
		 record);
	return snuma_request_parse(request, text, error);
}

/*
 * Moves on to the next group's fields. Returns its hosts, to be xfreed, or
 * NULL.
 */
static char *next_names(const char **at)
{
	const char *start = *at + strcspn(*at, ";}");

	if (*start != ';')
		return NULL;
	*at = ++start;
	*at += strcspn(start, ":;}");
	return xstrndup(start, *at - start);
}

/*
 * A step's record has passed through its user's hands. Slurm multiplies out a
 * name with text after its ranges, which takes for ever, and we never write
 * one.
 */
static hostlist_t *list_hosts(const char *names)
{
	for (const char *open = names; (open = strchr(open, '[')); open++) {
		const char *close = open + 1 + strspn(open + 1, "0123456789,-");

		if (*close != ']' || (close[1] && close[1] != ','))
			return NULL;
	}
	return hostlist_create(names);
}

void snuma_record_each_group(const char *record, snuma_visit_t *visit,
			     void *context)
{
	char *names;

	while ((names = next_names(&record))) {
		visit(&(snuma_entry_t){names, record}, context);
		xfree(names);
	}
}

const char *snuma_record_fields(const char *record, const char *host)
{
	bool found = false;

	for (char *names; !found && (names = next_names(&record));
	     xfree(names)) {
		hostlist_t *hosts = list_hosts(names);

		found = hosts && hostlist_find(hosts, host) >= 0;
		FREE_NULL_HOSTLIST(hosts);
	}
	return found ? record : NULL;
}

void snuma_hosts_each(const snuma_entry_t *group, snuma_visit_t *visit,
		      void *context)
{
	hostlist_t *hosts;

	/*
	 * Most groups are one host, and a host list costs more than all else.
	 */
	if (!strpbrk(group->host, "[,")) {
		visit(group, context);
		return;
	}
	hosts = list_hosts(group->host);
	for (char *host; hosts && (host = hostlist_shift(hosts)); free(host))
		visit(&(snuma_entry_t){host, group->fields}, context);
	FREE_NULL_HOSTLIST(hosts);
}

void snuma_record_each(const char *record, snuma_visit_t *visit, void *context)
{
	for (char *names; (names = next_names(&record)); xfree(names))
		snuma_hosts_each(&(snuma_entry_t){names, record}, visit,
				 context);
}

const char *snuma_env_find(char *const *env, int count, const char *start)
{
	size_t length = strlen(start);

	for (int i = 0; i < count; i++)
		if (env[i] && !strncmp(env[i], start, length))
			return env[i] + length;
	return NULL;
}

char *snuma_record_from_env(char *const *env, int count, uint32_t job)
{
	char *record = NULL;
	size_t length = 0;

	for (int part = 0; part < count; part++) {
		char prefix[64];
		const char *value;
		size_t more;

		snprintf(prefix, sizeof(prefix),
			 SNUMA_RECORD_PREFIX "%u_%d=", job, part);
		value = snuma_env_find(env, count, prefix);
		if (!value)
			break;
		more = strlen(value);
		record = snuma_resize(record, length + more + 1, 1);
		memcpy(record + length, value, more + 1);
		length += more;
		if (more && value[more - 1] == '}')
			break;
	}
	return record;
}

char *snuma_record_variable(const char *record, uint32_t job, int part)
{
	size_t offset = (size_t)part * PART_LENGTH;

	if (offset >= strlen(record))
		return NULL;
	return xstrdup_printf(SNUMA_RECORD_PREFIX "%u_%d=%.*s", job, part,
			      PART_LENGTH, record + offset);
}

int snuma_record_strip(char **env, int count)
{
	int kept = 0;

	for (int i = 0; i < count; i++) {
		char *variable = env[i];

		env[i] = NULL;
		if (xstrncmp(variable, SNUMA_RECORD_PREFIX,
			     strlen(SNUMA_RECORD_PREFIX)))
			env[kept++] = variable;
		else
			xfree(variable);
	}
	return kept;
}

bool snuma_spank_request(char *const *env, uint32_t count,
			 snuma_request_t *request, snuma_error_t *error)
{
	return snuma_request_parse(
		request,
		snuma_env_find(env, (int)count, SNUMA_REQUEST_VARIABLE "="),
		error);
}
