/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the subcommands of snuma share. */
#ifndef SNUMA_COMMAND_H
#define SNUMA_COMMAND_H

#include "common/flags.h"
#include "common/tree.h"

#define USAGE_ERROR 2
#define MAX_SETTINGS 256

/* An option that is not common to the subcommands, by its long name. */
typedef struct {
	const char *name, *value;
} setting_t;

typedef struct {
	bool json, svg;
	const char *partitions, *users; /* lists with commas, or NULL */
	snuma_given_t given;
	setting_t settings[MAX_SETTINGS];
	int setting_count;
	char **arguments;
	int count;
} options_t;

/* The value that an option was last given, "" if it takes none, or NULL. */
const char *setting(const options_t *options, const char *name);

/* Each returns the exit status. */
int command_nodes(const options_t *options);
int command_job(const options_t *options);
int command_why(const options_t *options);
int command_place(const options_t *options);
int command_units(const options_t *options);
int command_log(const options_t *options);
int command_doctor(const options_t *options);
int command_hold(const options_t *options);
int command_unused(const options_t *options);
int command_exec(const options_t *options);

void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
void die(const char *format, ...)
	__attribute__((format(printf, 1, 2), noreturn));

/* Whether two lists with commas have a name in common. */
bool lists_meet(const char *a, const char *b);

/* Text and JSON come from one tree, so they cannot disagree. */
void json_print(json_object *object);

/* Prints {KEY: [...]} an item at a time, so that no long list is ever held. */
void json_print_item(const char *key, json_object *item, size_t *count);
void json_print_end(const char *key, size_t count);

#endif
