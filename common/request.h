/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A request is what the NUMA options of a job or step ask for. Its text form,
 * "scope=numa,mem=local", is what travels from the client and what Slurm
 * stores.
 */
#ifndef SNUMA_REQUEST_H
#define SNUMA_REQUEST_H

#include "common/cu.h"
#include "common/shape.h"

/* The name of the request in a job's SPANK environment. */
#define SNUMA_REQUEST_VARIABLE "SNUMA_REQUEST"
#define SNUMA_MAX_REQUEST 512
#define SNUMA_MAX_UNITS 8192
#define SNUMA_MAX_REPEATS 64

typedef enum {
	SNUMA_OPTION_SCOPE,
	SNUMA_OPTION_DIST,
	SNUMA_OPTION_MEM,
	SNUMA_OPTION_CPUS,
	SNUMA_OPTION_EXCLUSIVE,
	SNUMA_OPTION_NEAR,
	SNUMA_OPTION_CU,
	SNUMA_FLAGS, /* the others come from --affinity alone */
	SNUMA_OPTION_CPUBIND = SNUMA_FLAGS,
	SNUMA_OPTION_HOSTFILE,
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

/* What --numa-cpus counts: a level, or one of these. */
enum {
	SNUMA_THREAD = SNUMA_LEVELS,
	SNUMA_PCORE,
	SNUMA_ECORE,
};

/* Who is kept out of a level that a task touches. */
typedef enum {
	SNUMA_FROM_JOBS,
	SNUMA_FROM_TASKS,
	SNUMA_FROM_REPEATS, /* of the same task */
	SNUMA_RIVALS
} snuma_rival_t;

enum {
	SNUMA_NEAR_GPU = 1,
	SNUMA_NEAR_NIC = 2,
};

/* All zero is the request of a job with no option. In the options' order. */
typedef struct {
	unsigned given; /* a bit for each snuma_option_t */
	snuma_level_t scope;

	snuma_dist_t dist;
	snuma_level_t dist_level; /* makes dist hard */

	snuma_mem_t mem;
	snuma_kind_t kind;

	int unit_type, units;
	int repeats; /* of the units in a task, each with a scope of its own */

	snuma_level_t exclusive[SNUMA_RIVALS];

	unsigned near;
	snuma_level_t near_level;

	snuma_cu_t cu;

	int cpubind; /* the level that a task's mask widens to, or a thread */
	int hostfile;
} snuma_request_t;

/* Sets one option. The error gives the cause, and not the option or value. */
bool snuma_request_set(snuma_request_t *request, snuma_option_t option,
		       const char *value, snuma_error_t *error);

void snuma_request_unset(snuma_request_t *request, snuma_option_t option);

/* Fails for options that do not go together. */
bool snuma_request_check(const snuma_request_t *request, snuma_error_t *error);

/* NULL and "" are the empty request. */
bool snuma_request_parse(snuma_request_t *request, const char *text,
			 snuma_error_t *error);

/* Gives request the options of defaults that it does not have itself. */
void snuma_request_default(snuma_request_t *request,
			   const snuma_request_t *defaults);

bool snuma_request_agrees(const snuma_request_t *a, const snuma_request_t *b,
			  snuma_option_t option);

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

/* "scope" */
const char *snuma_option_name(snuma_option_t option);

/* "numa", as in an option, and "NUMA node", as in a sentence. Also of units. */
const char *snuma_level_name(int level);
const char *snuma_level_noun(int level);
const char *snuma_mem_name(snuma_mem_t mem);
const char *snuma_kind_name(snuma_kind_t kind);

/* Whether this option alone can make a job wait. */
bool snuma_request_insists(const snuma_request_t *request,
			   snuma_option_t option);

static inline bool snuma_request_has(const snuma_request_t *request,
				     snuma_option_t option)
{
	return request->given & (1U << option);
}

static inline bool snuma_request_is_local(const snuma_request_t *request)
{
	return request->mem == SNUMA_MEM_LOCAL;
}

static inline int snuma_request_repeats(const snuma_request_t *request)
{
	return snuma_max(request->repeats, 1);
}

/* The level that each task must share with its GPUs, if any. */
static inline snuma_level_t
snuma_request_gpu_level(const snuma_request_t *request)
{
	return request->near & SNUMA_NEAR_GPU ? request->near_level :
						SNUMA_NO_LEVEL;
}

/* Whether it has more to say than scope, distribution and memory. */
static inline bool snuma_request_has_terms(const snuma_request_t *request)
{
	return request->units || request->near ||
	       request->exclusive[SNUMA_FROM_JOBS] ||
	       request->exclusive[SNUMA_FROM_TASKS];
}

/* Whether it sets conditions within a host, which binding must keep. */
static inline bool snuma_request_is_hard(const snuma_request_t *request)
{
	return request->scope || request->dist_level ||
	       snuma_request_is_local(request) ||
	       snuma_request_has_terms(request);
}

/* Whether it sets any condition, so that the job may have to wait for it. */
static inline bool snuma_request_is_strict(const snuma_request_t *request)
{
	return snuma_request_is_hard(request) || request->cu.count;
}

/* Whether it asks for tasks in places of their own, whatever Slurm would do. */
static inline bool snuma_request_pins(const snuma_request_t *request)
{
	return snuma_request_is_hard(request) || request->cpubind ||
	       request->hostfile || request->dist == SNUMA_DIST_PACK ||
	       request->dist == SNUMA_DIST_BALANCE;
}

/* The levels of which each task must lie in one domain, memory aside. */
static inline snuma_levels_t
snuma_request_levels(const snuma_request_t *request)
{
	return snuma_levels_of(request->scope) |
	       snuma_levels_of(request->dist_level) |
	       snuma_levels_of(request->near_level);
}

#endif
