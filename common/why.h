/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says why a job cannot start now. */
#ifndef SNUMA_WHY_H
#define SNUMA_WHY_H

#include "common/offer.h"

/*
 * What keeps a host from holding more of a job. The later, the nearer a miss.
 */
typedef enum {
	SNUMA_TOO_SMALL,
	SNUMA_NO_SHAPE,
	SNUMA_CLOSED, /* by the excl of another job */
	SNUMA_LACKS_CPUS,
	SNUMA_LACKS_GPUS,
	SNUMA_LACKS_MEMORY,
	SNUMA_GUARDS_LOCAL, /* the memory rule, for another job's sake */
	SNUMA_SEVERAL_OPTIONS,
	SNUMA_ONE_OPTION, /* plus the option */
	SNUMA_SUITS = SNUMA_ONE_OPTION + SNUMA_FLAGS,
	SNUMA_REASONS
} snuma_reason_t;

typedef struct {
	bool fits; /* so that it is something else that the job waits for */
	int hosts[SNUMA_REASONS];
	int64_t tasks; /* that the hosts hold between them */

	int nearest; /* the host that misses by least, or -1 */
	snuma_reason_t nearest_reason;
	int nearest_tasks; /* that it would hold, if any count would do */

	unsigned relax; /* the options without any one of which the job fits */
} snuma_why_t;

void snuma_why(const snuma_offer_t *offer, snuma_why_t *why);

/* One word, for programs. */
const char *snuma_reason_name(snuma_reason_t reason);

/* "too few free CPUs" */
snuma_error_t snuma_reason_phrase(snuma_reason_t reason,
				  const snuma_request_t *request);

/* What the host has free. */
snuma_error_t snuma_why_host(const snuma_offer_t *offer, int host);

/* The whole in one line, or "" if no NUMA rule has a part in it. */
snuma_error_t snuma_why_briefly(const snuma_why_t *why,
				const snuma_request_t *request);

#endif
