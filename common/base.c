/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/base.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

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
