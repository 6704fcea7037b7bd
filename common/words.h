/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the words of an option's value, whatever their case and blanks. */
#ifndef SNUMA_WORDS_H
#define SNUMA_WORDS_H

#include "common/base.h"

/* Each takes what it looks for from the front of the text, if it is there. */
bool snuma_take_mark(const char **at, char mark);
bool snuma_take_word(const char **at, const char *word);

/* The position of the word among names, of which some may be NULL; or -1. */
int snuma_take_name(const char **at, const char *const *names, int count);
#define SNUMA_TAKE_NAME(at, names) \
	snuma_take_name(at, names, SNUMA_COUNT(names))

/* A number from 1 to most, or 0. */
int snuma_take_count(const char **at, int most);

/* Passes over blanks, and says whether that was all. */
bool snuma_take_end(const char **at);

#endif
