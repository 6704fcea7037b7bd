/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stock cons_tres, loaded underneath. */
#ifndef SNUMA_SELECT_STOCK_H
#define SNUMA_SELECT_STOCK_H

#include "common/slurm/job.h"

/*
 * The entry points that go to cons_tres as they are, and those that do more.
 * Each is X(type, name, parameters, arguments).
 */
/* clang-format off */
#define FORWARDED(X) \
	X(int, job_ready, (job_record_t *job), (job)) \
	X(int, select_nodeinfo_set_all, (void), ()) \
	SNUMA_SELECT_FORWARDED(X)

#define WRAPPED(X) \
	X(int, node_init, (void), ) \
	X(int, reconfigure, (void), ) \
	X(int, job_test, \
	  (job_record_t *job, bitstr_t *hosts, uint32_t min_nodes, \
	   uint32_t max_nodes, uint32_t req_nodes, uint16_t mode, \
	   list_t *candidates, list_t **victims, resv_exc_t *reserved, \
	   will_run_data_t *window), ) \
	X(int, job_begin, (job_record_t *job), ) \
	X(int, select_nodeinfo_set, (job_record_t *job), ) \
	X(int, job_expand, (job_record_t *from, job_record_t *to), ) \
	X(int, job_resized, (job_record_t *job, node_record_t *node), ) \
	X(int, job_fini, (job_record_t *job), ) \
	X(int, job_suspend, (job_record_t *job, bool indefinite), ) \
	X(int, job_resume, (job_record_t *job, bool indefinite), ) \
	SNUMA_SELECT_WRAPPED(X)

/* NOLINTBEGIN(bugprone-macro-parentheses): these are declarators */
#define AS_MEMBER(type, name, parameters, arguments) type (*name) parameters;
#define AS_PROTOTYPE(type, name, parameters, arguments) \
	extern type select_p_##name parameters;
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct {
	FORWARDED(AS_MEMBER)
	WRAPPED(AS_MEMBER)
} stock_t;

FORWARDED(AS_PROTOTYPE)
WRAPPED(AS_PROTOTYPE)
/* clang-format on */

/* Loads it at first use: most programs load this plugin and never call it. */
const stock_t *stock(void);
void stock_unload(void);

int stock_job_test(const snuma_call_t *call);

#endif
