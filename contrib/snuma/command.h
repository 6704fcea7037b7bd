/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the subcommands of snuma share. */
#ifndef SNUMA_COMMAND_H
#define SNUMA_COMMAND_H

#include <json.h>
#include <stdbool.h>

typedef struct {
	bool json;
	const char *partitions, *users; /* lists with commas, or NULL */
	char **arguments;
	int count;
} options_t;

/* Each returns the exit status. */
int command_nodes(const options_t *options);
int command_job(const options_t *options);
int command_hold(const options_t *options);

void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
void die(const char *format, ...)
	__attribute__((format(printf, 1, 2), noreturn));

/* Whether two lists with commas have a name in common. */
bool lists_meet(const char *a, const char *b);

void json_put_text(json_object *object, const char *key, const char *text);
void json_put_number(json_object *object, const char *key, int64_t number);
/* Adds an empty array, and returns it. */
json_object *json_put_array(json_object *object, const char *key);
/* Appends an empty object, and returns it. */
json_object *json_append(json_object *array);

/* Both forms of output come from one tree, so they cannot disagree. */
const char *json_text(json_object *object, const char *key);
int64_t json_number(json_object *object, const char *key);
/* Of the array under a key. One that is missing is empty. */
size_t json_count(json_object *object, const char *key);
json_object *json_item(json_object *object, const char *key, size_t index);
void json_print(json_object *object);

#endif
