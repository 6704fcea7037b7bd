/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shorthands for json-c. */
#include <stdio.h>

#include "contrib/snuma/command.h"

void json_put_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add_ex(object, key,
				  text ? json_object_new_string(text) : NULL,
				  JSON_C_OBJECT_KEY_IS_CONSTANT);
}

void json_put_number(json_object *object, const char *key, int64_t number)
{
	json_object_object_add_ex(object, key, json_object_new_int64(number),
				  JSON_C_OBJECT_KEY_IS_CONSTANT);
}

json_object *json_put_array(json_object *object, const char *key)
{
	json_object *array = json_object_new_array();

	json_object_object_add(object, key, array);
	return array;
}

json_object *json_append(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

const char *json_text(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

int64_t json_number(json_object *object, const char *key)
{
	return json_object_get_int64(json_object_object_get(object, key));
}

size_t json_count(json_object *object, const char *key)
{
	json_object *array = json_object_object_get(object, key);

	return array ? json_object_array_length(array) : 0;
}

json_object *json_item(json_object *object, const char *key, size_t index)
{
	return json_object_array_get_idx(json_object_object_get(object, key),
					 index);
}

void json_print(json_object *object)
{
	puts(json_object_to_json_string_ext(
		object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
				JSON_C_TO_STRING_NOSLASHESCAPE));
}
