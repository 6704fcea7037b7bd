/* SPDX-License-Identifier: GPL-2.0-or-later */
/* select/cons_tres_numa: answers from the ledger, on top of stock cons_tres. */
#include <pthread.h>

#include "common/slurm/admission.h"
#include "common/slurm/decision.h"
#include "common/slurm/record.h"
#include "plugins/select/stock.h"

const char plugin_name[] = "NUMA-aware trackable resources selection plugin";
const char plugin_type[] = SNUMA_SELECT_TYPE;
const uint32_t plugin_id = SNUMA_SELECT_ID;
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* Submissions are checked under Slurm's read locks, so several at a time. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static snuma_conf_t *settings;
/* NULL but in a controller that selects with us. */
static snuma_mirror_t *mirror;
static int users; /* job_submit/numa loads this plugin too */

extern int init(void);
extern int fini(void);

extern int init(void)
{
	if (users++ || !running_in_slurmctld() ||
	    xstrcmp(slurm_conf.select_type, plugin_type))
		return SLURM_SUCCESS;
	settings = snuma_conf_load();
	mirror = snuma_mirror_create(settings);
	if (snuma_conf_fault(settings))
		error("%s: %s. Until that is mended the file is set aside, and only jobs with a NUMA option are placed",
		      plugin_type, snuma_conf_fault(settings));
	return SLURM_SUCCESS;
}

extern int fini(void)
{
	if (--users)
		return SLURM_SUCCESS;
	snuma_mirror_destroy(mirror);
	snuma_conf_destroy(settings);
	mirror = NULL;
	settings = NULL;
	stock_unload();
	return SLURM_SUCCESS;
}

static void reset(void)
{
	slurm_mutex_lock(&lock);
	snuma_mirror_reset(mirror);
	slurm_mutex_unlock(&lock);
}

static void take(job_record_t *job, bool suspended)
{
	slurm_mutex_lock(&lock);
	snuma_mirror_take(mirror, job, suspended);
	slurm_mutex_unlock(&lock);
}

static bool is_partition(const char *name)
{
	return find_part_record((char *)name);
}

extern int select_p_node_init(void)
{
	const char *stray = snuma_conf_stray_partition(settings, is_partition);

	if (stray)
		error("%s: numa.conf has PartitionName=%s, and there is no such partition",
		      plugin_type, stray);
	reset();
	return stock()->node_init();
}

static int publish(void *item, void *unused)
{
	job_record_t *job = item;
	snuma_request_t request;

	(void)unused;
	if (!IS_JOB_PENDING(job) || !job->part_ptr ||
	    !snuma_spank_request(job->spank_job_env, job->spank_job_env_size,
				 &request, NULL))
		return 0;
	snuma_conf_apply(settings, job->part_ptr->name, &request);
	snuma_job_publish(job, &request);
	return 0;
}

extern int select_p_reconfigure(void)
{
	/* No other call shows us a job that was held from the start. */
	list_for_each_ro(job_list, publish, NULL);
	reset();
	return stock()->reconfigure();
}

extern int select_p_job_test(job_record_t *job, bitstr_t *hosts,
			     uint32_t min_nodes, uint32_t max_nodes,
			     uint32_t req_nodes, uint16_t mode,
			     list_t *candidates, list_t **victims,
			     resv_exc_t *reserved, will_run_data_t *window)
{
	snuma_call_t call = {job,  hosts,      min_nodes, max_nodes, req_nodes,
			     mode, candidates, victims,   reserved,  window};
	int rc;

	slurm_mutex_lock(&lock);
	rc = snuma_decide(&call, settings, mirror, stock_job_test);
	slurm_mutex_unlock(&lock);
	return rc;
}

extern int select_p_job_begin(job_record_t *record)
{
	resv_exc_t none = {0};
	snuma_call_t call = {.job = record, .reserved = &none};
	snuma_job_t job;
	bool planned;

	if (!record->job_resrcs || !record->job_resrcs->core_bitmap)
		return stock()->job_begin(record);
	call.min_nodes = call.max_nodes = record->job_resrcs->nhosts;
	slurm_mutex_lock(&lock);
	planned = snuma_job_read(&job, settings, &call, NULL) &&
		  snuma_commit_plans(&job, snuma_mirror_ledger(mirror),
				     snuma_mirror_journal(mirror));
	slurm_mutex_unlock(&lock);
	if (planned)
		return stock()->job_begin(record);
	errno = ESLURM_NODES_BUSY;
	return SLURM_ERROR;
}

extern int select_p_select_nodeinfo_set(job_record_t *job)
{
	int rc = stock()->select_nodeinfo_set(job);

	if (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job))
		take(job, snuma_job_is_suspended(job));
	return rc;
}

static void log_release(const job_record_t *job, const char *hosts,
			const char *state)
{
	if (snuma_record_find(job->system_comment))
		snuma_journal_add(snuma_mirror_journal(mirror),
				  &(snuma_event_t){.kind = "release",
						   .job = job->job_id,
						   .has_user = true,
						   .user = job->user_id,
						   .hosts = hosts,
						   .detail = state});
}

extern int select_p_job_fini(job_record_t *job)
{
	slurm_mutex_lock(&lock);
	snuma_mirror_release(mirror, job);
	slurm_mutex_unlock(&lock);
	log_release(job, job->nodes,
		    job_state_string(job->job_state & JOB_STATE_BASE));
	return stock()->job_fini(job);
}

extern int select_p_job_resized(job_record_t *job, node_record_t *node)
{
	slurm_mutex_lock(&lock);
	snuma_mirror_release_host(mirror, job, node);
	slurm_mutex_unlock(&lock);
	log_release(job, node->name, "RESIZING");
	return stock()->job_resized(job, node);
}

/*
 * The merged job has no plan, so it cannot be one that was promised anything.
 */
extern int select_p_job_expand(job_record_t *from, job_record_t *to)
{
	int rc;

	if (snuma_job_was_promised(from) || snuma_job_was_promised(to))
		return ESLURM_NOT_SUPPORTED;
	rc = stock()->job_expand(from, to);
	if (rc == SLURM_SUCCESS)
		snuma_job_store(to, NULL);
	reset();
	return rc;
}

#if SNUMA_MEMORY_CAN_SHRINK
/*
 * What the plan has booked on each node stays, as the pages may lie anywhere.
 */
extern void select_p_job_mem_reduce(job_record_t *job)
{
	job_resources_t *resources = job->job_resrcs;

	stock()->job_mem_reduce(job);
	/* Slurm does the same, but only after this call. */
	for (uint32_t i = 0; resources && i < resources->nhosts; i++)
		resources->memory_allocated[i] =
			MIN(resources->memory_allocated[i],
			    job->details->pn_min_memory);
	if (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job))
		take(job, snuma_job_is_suspended(job));
}
#endif

extern int select_p_job_suspend(job_record_t *job, bool indefinite)
{
	int rc = stock()->job_suspend(job, indefinite);

	if (indefinite && rc == SLURM_SUCCESS)
		take(job, true);
	return rc;
}

extern int select_p_job_resume(job_record_t *job, bool indefinite)
{
	int rc = stock()->job_resume(job, indefinite);

	if (indefinite && rc == SLURM_SUCCESS)
		take(job, false);
	return rc;
}

static bool admit(job_desc_msg_t *desc, const job_record_t *job,
		  snuma_error_t *message)
{
	bool admitted;

	slurm_mutex_lock(&lock);
	admitted = snuma_admit(desc, job, settings, mirror, message);
	slurm_mutex_unlock(&lock);
	return admitted;
}

static void audit(snuma_error_t *message)
{
	slurm_mutex_lock(&lock);
	snuma_admit_audit(settings, mirror, message);
	slurm_mutex_unlock(&lock);
}

static void log_refusal(const job_desc_msg_t *desc, const job_record_t *job,
			const char *cause)
{
	snuma_admit_log_refusal(desc, job, mirror, cause);
}

const snuma_desk_t select_numa_desk = {admit, audit, log_refusal};
