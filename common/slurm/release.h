/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that differs between the releases of Slurm. Each section gives one name
 * to what a release has changed. They are macros, so that a file needs only the
 * headers of those that it uses.
 */
#ifndef SNUMA_SLURM_RELEASE_H
#define SNUMA_SLURM_RELEASE_H

#include "slurm/slurm_version.h"

#define SNUMA_SINCE(year, month) \
	(SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0))

/* clang-format off */
#if SNUMA_SINCE(25, 5)

/* Slurm takes a select plugin for cons_tres only if it has that one's id. */
#define SNUMA_SELECT_ID SELECT_PLUGIN_CONS_TRES
#define SNUMA_STATE_NAMES_SELECT false
#define SNUMA_SELECT_FORWARDED(X)

/*
 * A partition may have a topology of its own, and Slurm names only the plugin of
 * the first. Another that knows no switches is flat or a torus.
 */
#define snuma_topology_of(partition) \
	(!(partition)->topology_idx ? topology_get_plugin_id() : \
	 topology_g_whole_topo_enabled((partition)->topology_idx) ? \
		TOPOLOGY_PLUGIN_BLOCK : TOPOLOGY_PLUGIN_TREE)

#define snuma_has_main_topology(partition) (!(partition)->topology_idx)
#define snuma_topology_get(type, data) topology_g_get(type, NULL, data)
#define snuma_load_topology(message) slurm_load_topo(message, NULL)
#define snuma_print_topology(out, message) \
	slurm_print_topo_info_msg(out, message, NULL, NULL, 0)

#define snuma_read_allocated_cpus(node, cpus) (*(cpus) = (node)->alloc_cpus)

typedef void *snuma_connection_t;
#define snuma_is_connected(connection) ((connection) != NULL)
#define snuma_disconnect(connection) conn_g_destroy(connection, true)
#define SNUMA_CONNECTION_H "src/interfaces/conn.h"

#else

/*
 * State files and messages carry this number, so it never changes. It is one that
 * is unlikely to stand in them by chance.
 */
#define SNUMA_SELECT_ID 0x9e4e554dU
#define SNUMA_STATE_NAMES_SELECT true

/* More entry points that go to cons_tres as they are; see plugins/select/stock.h. */
#define SNUMA_SELECT_FORWARDED(X) \
	X(int, state_save, (char *dir), (dir)) \
	X(int, state_restore, (char *dir), (dir)) \
	X(int, job_init, (list_t *jobs), (jobs)) \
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

#define TOPOLOGY_PLUGIN_FLAT TOPOLOGY_PLUGIN_DEFAULT
#define snuma_topology_of(partition) topology_get_plugin_id()
#define snuma_has_main_topology(partition) true
#define snuma_topology_get topology_g_get
#define snuma_load_topology slurm_load_topo
#define snuma_print_topology(out, message) \
	slurm_print_topo_info_msg(out, message, NULL, 0)

#define snuma_read_allocated_cpus(node, cpus) \
	slurm_get_select_nodeinfo((node)->select_nodeinfo, \
				  SELECT_NODEDATA_SUBCNT, NODE_STATE_ALLOCATED, cpus)

typedef int snuma_connection_t;
#define snuma_is_connected(connection) ((connection) >= 0)
#define snuma_disconnect(connection) close(connection)
#define SNUMA_CONNECTION_H <unistd.h>

#endif

#if SNUMA_SINCE(25, 11)

#define snuma_whole_job(job) \
	((slurm_step_id_t){.job_id = (job), .step_id = NO_VAL, .step_het_comp = NO_VAL})
#define snuma_job_id_of(message) (message)->step_id.job_id
#define snuma_complete_job(job) slurm_complete_job(&snuma_whole_job(job), 0)
#define snuma_load_steps(job, steps) \
	slurm_get_job_steps(&snuma_whole_job(job), steps, SHOW_ALL)

/* The select plugin makes a job speak the protocol of its oldest host. */
#define snuma_note_protocol(job, node) \
	((job)->start_protocol_ver = \
		MIN((job)->start_protocol_ver, (node)->protocol_version))

#else

#define SELECT_CORE CR_CORE
#define SELECT_LLN CR_LLN
#define SELECT_MEMORY CR_MEMORY
#define SELECT_SOCKET CR_SOCKET

#define snuma_job_id_of(message) (message)->job_id
#define snuma_complete_job(job) slurm_complete_job(job, 0)
#define snuma_load_steps(job, steps) \
	slurm_get_job_steps(0, job, NO_VAL, steps, SHOW_ALL)
#define snuma_note_protocol(job, node) ((void)0)

#endif

#if SNUMA_SINCE(26, 5)

/* A running job can give back memory. */
#define SNUMA_MEMORY_CAN_SHRINK 1
#define SNUMA_SELECT_WRAPPED(X) X(void, job_mem_reduce, (job_record_t *job), )

/* A job as the calls that look one up take it. */
#define snuma_job_key(job) snuma_whole_job(job)
#define snuma_job_key_t slurm_step_id_t
#define slurm_free_ctl_conf slurm_free_conf

#define snuma_task_mask(task) ((task)->cpu_set ? &(task)->cpu_set->mask : NULL)
#define snuma_task_mask_size(task) ((task)->cpu_set->size)

/* The topology may rank a job's hosts in another order than their names do. */
#define snuma_rank_hosts(job) \
	((job)->job_resrcs->nhosts <= 1 || \
	 (slurm_conf.select_type_param & SELECT_NO_DIST_TOPO_BLOCK) || \
	 !topology_g_get_rank((job)->job_resrcs->node_bitmap, \
			      &(job)->job_resrcs->node_ranks, &(uint32_t){0}, \
			      (job)->part_ptr->topology_idx))

#else

#define SNUMA_MEMORY_CAN_SHRINK 0
#define SNUMA_SELECT_WRAPPED(X)
#define snuma_job_key(job) (job)
#define snuma_job_key_t uint32_t
#define snuma_task_mask(task) ((task)->cpu_set)
#define snuma_task_mask_size(task) sizeof(cpu_set_t)
#define snuma_rank_hosts(job) true

#endif
/* clang-format on */

#endif
