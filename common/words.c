/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool snuma_take_end(const char **at)
{
	while (isspace((unsigned char)**at))
		++*at;
	return !**at;
}

bool snuma_take_mark(const char **at, char mark)
{
	if (snuma_take_end(at) || **at != mark)
		return false;
	++*at;
	return true;
}

bool snuma_take_word(const char **at, const char *word)
{
	size_t length = strlen(word);

	if (snuma_take_end(at) || strncasecmp(*at, word, length) != 0 ||
	    isalnum((unsigned char)(*at)[length]))
		return false;
	*at += length;
	return true;
}

int snuma_take_name(const char **at, const char *const *names, int count)
{
	for (int i = 0; i < count; i++)
		if (names[i] && snuma_take_word(at, names[i]))
			return i;
	return -1;
}

int snuma_take_count(const char **at, int most)
{
	char *end;
	long count;

	if (snuma_take_end(at) || !isdigit((unsigned char)**at))
		return 0;
	count = strtol(*at, &end, 10);
	if (count < 1 || count > most)
		return 0;
	*at = end;
	return (int)count;
}
