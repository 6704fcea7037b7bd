/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every module needs: error messages, memory and small arithmetic. */
#ifndef SNUMA_BASE_H
#define SNUMA_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define SNUMA_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* A message for a person. The caller decides whether to log or to show it. */
typedef struct {
	char text[512];
} snuma_error_t;

/* Fills in error, which may be NULL. Always returns false. */
bool snuma_fail(snuma_error_t *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/*
 * Like Slurm's own allocator these never return NULL: they abort instead.
 * What they return is released with free(). snuma_alloc() zeroes.
 */
void *snuma_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *snuma_resize(void *old, size_t count, size_t size)
	__attribute__((returns_nonnull));
char *snuma_copy(const char *text) __attribute__((returns_nonnull));
char *snuma_format(const char *format, ...)
	__attribute__((format(printf, 1, 2), returns_nonnull));

/* A string under construction. Print to its stream, then take the result. */
typedef struct {
	FILE *stream;
	char *data;
	size_t size;
} snuma_text_t;

FILE *snuma_text_open(snuma_text_t *text);
char *snuma_text_close(snuma_text_t *text);

/*
 * Makes a user's text safe for a terminal, a log or a page, in place: all that
 * is not a printable character of UTF-8 becomes "?". Returns the text.
 */
char *snuma_text_tame(char *text);

/* Whether it is all printable ASCII. */
bool snuma_text_is_plain(const char *text);

/* A size in MiB as people say it, "350 MiB" or "62.1 GiB", rounded down. */
typedef struct {
	char text[32];
} snuma_amount_t;

snuma_amount_t snuma_amount(int64_t mib);

static inline int snuma_min(int a, int b)
{
	return a < b ? a : b;
}

static inline int snuma_max(int a, int b)
{
	return a > b ? a : b;
}

static inline int64_t snuma_min64(int64_t a, int64_t b)
{
	return a < b ? a : b;
}

static inline int64_t snuma_max64(int64_t a, int64_t b)
{
	return a > b ? a : b;
}

static inline int snuma_div_up(int a, int b)
{
	return (a + b - 1) / b;
}

static inline int snuma_round_up(int a, int multiple)
{
	return snuma_div_up(a, multiple) * multiple;
}

#endif
