/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/base.h"

#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

bool snuma_fail(snuma_error_t *error, const char *format, ...)
{
	va_list args;

	if (error) {
		va_start(args, format);
		vsnprintf(error->text, sizeof(error->text), format, args);
		va_end(args);
	}
	return false;
}

static void *or_abort(void *memory)
{
	if (!memory)
		abort();
	return memory;
}

void *snuma_alloc(size_t count, size_t size)
{
	return or_abort(calloc(count ? count : 1, size));
}

void *snuma_resize(void *old, size_t count, size_t size)
{
	return or_abort(reallocarray(old, count ? count : 1, size));
}

char *snuma_copy(const char *text)
{
	return or_abort(strdup(text));
}

char *snuma_format(const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	return or_abort(length < 0 ? NULL : text);
}

FILE *snuma_text_open(snuma_text_t *text)
{
	text->stream = or_abort(open_memstream(&text->data, &text->size));
	return text->stream;
}

char *snuma_text_close(snuma_text_t *text)
{
	return or_abort(fclose(text->stream) ? NULL : text->data);
}

/* The C library takes the marks that reverse the direction for printable. */
static bool is_tame(wchar_t c)
{
	return iswprint(c) && !(c >= 0x202a && c <= 0x202e) &&
	       !(c >= 0x2066 && c <= 0x2069) && c != 0xfffe && c != 0xffff;
}

bool snuma_text_is_plain(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

char *snuma_text_tame(char *text)
{
	char *from = text, *to;
	locale_t utf8, before;

	if (snuma_text_is_plain(text))
		return text;
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	before = uselocale(utf8);
	for (to = from; *from;) {
		wchar_t c;
		ssize_t length = (ssize_t)mbrtowc(
			&c, from, strnlen(from, MB_CUR_MAX), &(mbstate_t){0});

		if (length > 0 && is_tame(c))
			to = (char *)memmove(to, from, length) + length;
		else
			*to++ = '?';
		from += length > 0 ? length : 1;
	}
	*to = '\0';
	uselocale(before);
	if (utf8)
		freelocale(utf8);
	return text;
}

snuma_amount_t snuma_amount(int64_t mib)
{
	snuma_amount_t amount;
	int64_t tenths = mib % 1024 * 10 / 1024;

	if (mib < 1024)
		snprintf(amount.text, sizeof(amount.text), "%" PRId64 " MiB",
			 mib);
	else if (tenths)
		snprintf(amount.text, sizeof(amount.text),
			 "%" PRId64 ".%" PRId64 " GiB", mib / 1024, tenths);
	else
		snprintf(amount.text, sizeof(amount.text), "%" PRId64 " GiB",
			 mib / 1024);
	return amount;
}
