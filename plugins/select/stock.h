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
	X(int, state_save, (char *dir), (dir)) \
	X(int, state_restore, (char *dir), (dir)) \
	X(int, job_init, (list_t *jobs), (jobs)) \
	X(int, job_ready, (job_record_t *job), (job)) \
	X(bitstr_t *, step_pick_nodes, \
	  (job_record_t *job, select_jobinfo_t *info, uint32_t count, \
	   bitstr_t **avail), (job, info, count, avail)) \
	X(int, step_start, (step_record_t *step), (step)) \
	X(int, step_finish, (step_record_t *step, bool kill), (step, kill)) \
	X(int, select_nodeinfo_pack, \
	  (select_nodeinfo_t *info, buf_t *buffer, uint16_t version), \
	  (info, buffer, version)) \
	X(int, select_nodeinfo_unpack, \
	  (select_nodeinfo_t **info, buf_t *buffer, uint16_t version), \
	  (info, buffer, version)) \
	X(select_nodeinfo_t *, select_nodeinfo_alloc, (void), ()) \
	X(int, select_nodeinfo_free, (select_nodeinfo_t *info), (info)) \
	X(int, select_nodeinfo_set_all, (void), ()) \
	X(int, select_nodeinfo_get, \
	  (select_nodeinfo_t *info, enum select_nodedata_type type, \
	   enum node_states state, void *data), (info, type, state, data)) \
	X(select_jobinfo_t *, select_jobinfo_alloc, (void), ()) \
	X(int, select_jobinfo_free, (select_jobinfo_t *info), (info)) \
	X(int, select_jobinfo_set, \
	  (select_jobinfo_t *info, enum select_jobdata_type type, void *data), \
	  (info, type, data)) \
	X(int, select_jobinfo_get, \
	  (select_jobinfo_t *info, enum select_jobdata_type type, void *data), \
	  (info, type, data)) \
	X(select_jobinfo_t *, select_jobinfo_copy, (select_jobinfo_t *info), \
	  (info)) \
	X(int, select_jobinfo_pack, \
	  (select_jobinfo_t *info, buf_t *buffer, uint16_t version), \
	  (info, buffer, version)) \
	X(int, select_jobinfo_unpack, \
	  (select_jobinfo_t **info, buf_t *buffer, uint16_t version), \
	  (info, buffer, version)) \
	X(int, get_info_from_plugin, \
	  (enum select_plugindata_info type, job_record_t *job, void *data), \
	  (type, job, data))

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
	X(int, job_resume, (job_record_t *job, bool indefinite), )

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
