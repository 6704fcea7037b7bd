/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contrib/snuma/command.h"

#include <stdarg.h>
#include <stdlib.h>

const char *setting(const options_t *options, const char *name)
{
	for (int i = options->setting_count; i--;)
		if (!strcmp(options->settings[i].name, name))
			return options->settings[i].value;
	return NULL;
}

static void report(const char *format, va_list args)
{
	char line[2048];

	vsnprintf(line, sizeof(line), format, args);
	fprintf(stderr, "snuma: error: %s\n", snuma_text_tame(line));
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report(format, args);
	va_end(args);
	exit(1);
}

bool lists_meet(const char *a, const char *b)
{
	for (; a && *a; a += *a == ',') {
		size_t length = strcspn(a, ",");

		for (const char *at = b; at && *at; at += *at == ',') {
			if (strcspn(at, ",") == length &&
			    !strncmp(a, at, length))
				return true;
			at += strcspn(at, ",");
		}
		a += length;
	}
	return false;
}

void json_print(json_object *object)
{
	puts(json_object_to_json_string_ext(
		object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
				JSON_C_TO_STRING_NOSLASHESCAPE));
}

void json_print_item(const char *key, json_object *item, size_t *count)
{
	if ((*count)++)
		puts(",");
	else
		printf("{\"%s\": [\n", key);
	fputs(json_object_to_json_string_ext(item,
					     JSON_C_TO_STRING_NOSLASHESCAPE),
	      stdout);
}

void json_print_end(const char *key, size_t count)
{
	if (count)
		puts("\n]}");
	else
		printf("{\"%s\": []}\n", key);
}
