/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/tree.h"

#include <stdlib.h>

#include "common/base.h"

static json_object *put(json_object *object, const char *key,
			json_object *value)
{
	json_object_object_add_ex(object, key, value,
				  JSON_C_OBJECT_KEY_IS_CONSTANT |
					  JSON_C_OBJECT_ADD_KEY_IS_NEW);
	return value;
}

void json_put_new(json_object *object, const char *key, char *text)
{
	put(object, key,
	    text ? json_object_new_string(snuma_text_tame(text)) : NULL);
	free(text);
}

void json_put_text(json_object *object, const char *key, const char *text)
{
	if (text && !snuma_text_is_plain(text))
		json_put_new(object, key, snuma_copy(text));
	else
		put(object, key, text ? json_object_new_string(text) : NULL);
}

void json_put_number(json_object *object, const char *key, int64_t number)
{
	put(object, key, json_object_new_int64(number));
}

void json_put_flag(json_object *object, const char *key, bool flag)
{
	put(object, key, json_object_new_boolean(flag));
}

json_object *json_put_array(json_object *object, const char *key)
{
	return put(object, key, json_object_new_array());
}

json_object *json_put_object(json_object *object, const char *key)
{
	return put(object, key, json_object_new_object());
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

	return json_object_is_type(array, json_type_array) ?
		       json_object_array_length(array) :
		       0;
}

json_object *json_item(json_object *object, const char *key, size_t index)
{
	return json_object_array_get_idx(json_object_object_get(object, key),
					 index);
}
