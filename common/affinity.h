/* SPDX-License-Identifier: GPL-2.0-or-later */
/* LSF's affinity strings. doc/lsf.md says what each part becomes. */
#ifndef SNUMA_AFFINITY_H
#define SNUMA_AFFINITY_H

#include "common/request.h"

/* The error gives the cause, and not the option or the whole text. */
bool snuma_affinity_parse(snuma_request_t *request, const char *text,
			  snuma_error_t *error);

#endif
