/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A request is what the NUMA options of a job or step ask for. Its text form,
 * "scope=numa,mem=local", is what travels from the client and what Slurm
 * stores.
 */
#ifndef SNUMA_REQUEST_H
#define SNUMA_REQUEST_H

#include "common/shape.h"

/* The name of the request in a job's SPANK environment. */
#define SNUMA_REQUEST_VARIABLE "SNUMA_REQUEST"
#define SNUMA_MAX_REQUEST 256

typedef enum {
	SNUMA_OPTION_SCOPE,
	SNUMA_OPTION_DIST,
	SNUMA_OPTION_MEM,
	SNUMA_OPTIONS
} snuma_option_t;

typedef enum {
	SNUMA_DIST_AUTO, /* pack, or balance on a whole host */
	SNUMA_DIST_PACK,
	SNUMA_DIST_BALANCE,
	SNUMA_DIST_ANY,
} snuma_dist_t;

typedef enum {
	SNUMA_MEM_PREFER,
	SNUMA_MEM_LOCAL,
	SNUMA_MEM_INTERLEAVE,
} snuma_mem_t;

/* All zero is the request of a job with no option. */
typedef struct {
	unsigned given; /* a bit for each snuma_option_t */
	snuma_level_t scope;
	snuma_dist_t dist;
	snuma_level_t dist_level; /* makes dist hard */
	snuma_mem_t mem;
} snuma_request_t;

/* Sets one option. The error gives the cause, and not the option or value. */
bool snuma_request_set(snuma_request_t *request, snuma_option_t option,
		       const char *value, snuma_error_t *error);

/* NULL and "" are the empty request. */
bool snuma_request_parse(snuma_request_t *request, const char *text,
			 snuma_error_t *error);

/* Gives request the options of defaults that it does not have itself. */
void snuma_request_default(snuma_request_t *request,
			   const snuma_request_t *defaults);

typedef struct {
	char text[SNUMA_MAX_REQUEST];
} snuma_request_text_t;

/* The form that snuma_request_parse() reads. */
snuma_request_text_t snuma_request_format(const snuma_request_t *request);

/* As a user would type it: "--numa-scope=numa --numa-mem=local". */
snuma_request_text_t snuma_request_flags(const snuma_request_t *request);

/* The same for one option. */
snuma_request_text_t snuma_request_flag(const snuma_request_t *request,
					snuma_option_t option);

/* "numa", as in an option, and "NUMA node", as in a sentence. */
const char *snuma_level_name(snuma_level_t level);
const char *snuma_level_noun(snuma_level_t level);
const char *snuma_mem_name(snuma_mem_t mem);

static inline bool snuma_request_has(const snuma_request_t *request,
				     snuma_option_t option)
{
	return request->given & (1U << option);
}

static inline bool snuma_request_is_local(const snuma_request_t *request)
{
	return request->mem == SNUMA_MEM_LOCAL;
}

static inline bool snuma_request_is_hard(const snuma_request_t *request)
{
	return request->scope || request->dist_level ||
	       snuma_request_is_local(request);
}

/* Whether it asks for tasks in places of their own, whatever Slurm would do. */
static inline bool snuma_request_pins(const snuma_request_t *request)
{
	return snuma_request_is_hard(request) ||
	       request->dist == SNUMA_DIST_PACK ||
	       request->dist == SNUMA_DIST_BALANCE;
}

/* The levels of which each task must lie in one domain, memory aside. */
static inline snuma_levels_t
snuma_request_levels(const snuma_request_t *request)
{
	return snuma_levels_of(request->scope) |
	       snuma_levels_of(request->dist_level);
}

#endif
