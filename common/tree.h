/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shorthands for json-c. Keys are constants, and each is put once. */
#ifndef SNUMA_TREE_H
#define SNUMA_TREE_H

#include <json.h>
#include <stdbool.h>

/* The text is tamed (see base.h), so a tree is safe to print. NULL is null. */
void json_put_text(json_object *object, const char *key, const char *text);
/* The same, and frees the text. */
void json_put_new(json_object *object, const char *key, char *text);
void json_put_number(json_object *object, const char *key, int64_t number);
void json_put_flag(json_object *object, const char *key, bool flag);
/* These add an empty one, and return it. */
json_object *json_put_array(json_object *object, const char *key);
json_object *json_put_object(json_object *object, const char *key);
json_object *json_append(json_object *array);

const char *json_text(json_object *object, const char *key);
int64_t json_number(json_object *object, const char *key);
/* Of the array under a key. One that is missing is empty. */
size_t json_count(json_object *object, const char *key);
json_object *json_item(json_object *object, const char *key, size_t index);

#define json_each(item, object, key) \
	for (size_t item##_at = 0, item##_end = json_count(object, key); \
	     item##_at < item##_end; item##_at++) \
		for (json_object *item = json_item(object, key, item##_at); \
		     item; (item) = NULL)

#endif
