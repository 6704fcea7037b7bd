/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The text form of shapes and plans: fields that hold lists of numbers.
 *
 *   field := ":" TAG run { "." run }
 *   run   := FIRST [ "-" LAST [ "+" STEP ] ] [ "x" REPEAT ]
 *
 * A TAG is one capital letter, and ":L1-3x2.7" is 1 1 2 2 3 3 7. There are no
 * commas, brackets or blanks, which some of Slurm's records would take apart.
 * A reader passes over tags that it does not know.
 */
#ifndef SNUMA_FIELDS_H
#define SNUMA_FIELDS_H

#include <stdio.h>

/* Values are not negative. An empty list prints nothing. */
void snuma_field_print(FILE *out, char tag, const int *values, int count);

/*
 * Reads the field with this tag from the fields that text starts with.
 * Returns the number of values: 0 if there is no such field, and -1 if it is
 * malformed, has more than most values, or one that is above limit.
 */
int snuma_field_scan(const char *text, char tag, int *values, int most,
		     int limit);

/* The length of the fields that text starts with. */
size_t snuma_fields_length(const char *text);

#endif
