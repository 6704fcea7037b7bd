/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/fields.h"

#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static int repeats(const int *values, int count)
{
	int n = 1;

	while (n < count && values[n] == values[0])
		n++;
	return n;
}

/* Prints the longest run that values start with, and returns its length. */
static int print_run(FILE *out, const int *values, int count)
{
	int repeat = repeats(values, count);
	int step = repeat < count ? values[repeat] - values[0] : 0;
	int length = repeat;

	while (step > 0 && length < count &&
	       values[length] - values[length - 1] == step &&
	       repeats(values + length, count - length) == repeat)
		length += repeat;
	/* A pair with a step is no shorter than its two values. */
	if (step > 1 && length == 2 * repeat)
		length = repeat;

	fprintf(out, "%d", values[0]);
	if (length > repeat)
		fprintf(out, "-%d", values[length - 1]);
	if (length > repeat && step > 1)
		fprintf(out, "+%d", step);
	if (repeat > 1)
		fprintf(out, "x%d", repeat);
	return length;
}

void snuma_field_print(FILE *out, char tag, const int *values, int count)
{
	for (int i = 0; i < count;) {
		fputc(i ? '.' : ':', out);
		if (!i)
			fputc(tag, out);
		i += print_run(out, values + i, count - i);
	}
}

/* Reads a number after the mark. Leaves value alone if the mark is absent. */
static bool scan_after(const char **at, char mark, long *value)
{
	char *end;

	if (**at != mark)
		return true;
	if (!isdigit((unsigned char)(*at)[1]))
		return false;
	*value = strtol(*at + 1, &end, 10);
	*at = end;
	return *value <= INT_MAX;
}

static bool is_field(const char *at)
{
	return at[0] == ':' && at[1] >= 'A' && at[1] <= 'Z';
}

static const char *skip_field(const char *at)
{
	for (at += 2; isdigit((unsigned char)*at) || *at == '.' || *at == '-' ||
		      *at == '+' || *at == 'x';)
		at++;
	return at;
}

size_t snuma_fields_length(const char *text)
{
	const char *at = text;

	while (is_field(at))
		at = skip_field(at);
	return (size_t)(at - text);
}

int snuma_field_scan(const char *text, char tag, int *values, int most,
		     int limit)
{
	const char *end;
	int count = 0;

	while (is_field(text) && text[1] != tag)
		text = skip_field(text);
	if (!is_field(text))
		return 0;

	end = skip_field(text++);
	for (char mark = tag; text < end; mark = '.') {
		long first = -1, last, step = 1, repeat = 1;

		if (!scan_after(&text, mark, &first) || first < 0)
			return -1;
		last = first;
		if (!scan_after(&text, '-', &last) ||
		    !scan_after(&text, '+', &step) ||
		    !scan_after(&text, 'x', &repeat))
			return -1;
		if (last < first || last > limit || !step || !repeat ||
		    ((last - first) / step + 1) * repeat > most - count)
			return -1;
		for (long value = first; value <= last; value += step)
			for (long i = 0; i < repeat; i++)
				values[count++] = (int)value;
	}
	return count;
}
