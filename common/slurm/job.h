/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads a job's record as a demand, and says how much of it the ledger models.
 */
#ifndef SNUMA_SLURM_JOB_H
#define SNUMA_SLURM_JOB_H

#include "common/slurm/conf.h"
#include "common/slurm/ctld.h"
#include "common/slurm/journal.h"

/* The arguments of select_p_job_test(). */
typedef struct {
	job_record_t *job;
	bitstr_t *hosts; /* those offered; on success, those chosen */
	uint32_t min_nodes, max_nodes, req_nodes;
	uint16_t mode;
	list_t *candidates; /* for preemption */
	list_t **victims;
	resv_exc_t *reserved;
	will_run_data_t *window;
} snuma_call_t;

typedef enum {
	/* The demand is all there is to the job. */
	SNUMA_MODELLED,
	/* Likewise, but cons_tres commits it, as it picks the very GPUs. */
	SNUMA_COUNTED,
	/*
	 * The demand is only necessary, and cons_tres picks hosts and amounts.
	 */
	SNUMA_DELEGATED,
} snuma_handling_t;

typedef struct {
	job_record_t *record;
	snuma_mode_t mode;
	snuma_request_t own; /* without the site's defaults */
	snuma_demand_t demand;
	snuma_handling_t handling;
	bool sized; /* the demand says all there is of its amounts on a host */
	bool one_host_only; /* on more hosts than one it is delegated */
	bool keeps_cores; /* an option speaks of the very cores of cons_tres */
	bool keeps_gpus;  /* a reservation speaks of the very GPUs */
	uint16_t cr_type;
} snuma_job_t;

/* Fails if the job's request cannot be read, or is not allowed. */
bool snuma_job_read(snuma_job_t *job, const snuma_conf_t *conf,
		    const snuma_call_t *call, snuma_error_t *error);

/* Whether cons_tres may give the job cores that another has. */
bool snuma_job_may_share(const job_record_t *record);

/* Whether the job was started with a strict request. */
bool snuma_job_was_promised(const job_record_t *record);

static inline bool snuma_job_is_strict(const snuma_job_t *job)
{
	return snuma_request_is_strict(&job->demand.request);
}

/* One host of a job's resources. Start with {0}. */
typedef struct {
	node_record_t *node;
	int position; /* among the job's hosts */
	int offset;   /* of its cores in the job's core bitmap */
	snuma_cores_t cores;
} snuma_share_t;

bool snuma_job_next_share(const job_resources_t *resources,
			  snuma_share_t *share);

/* The MiB of a share: those that Slurm counts, or else those asked for. */
int64_t snuma_job_memory(const job_record_t *record,
			 const snuma_share_t *share);

/* Shows a waiting job's request to snuma, as Slurm's API leaves it out. */
void snuma_job_publish(job_record_t *record, const snuma_request_t *request);

/* Replaces the line on why the job waits. With "" it removes it. */
void snuma_job_notice(job_record_t *record, const char *line);

/* Replaces the job's record of plans. With NULL it removes it. */
void snuma_job_store(job_record_t *record, const char *plans);

/* Tells the job's shell and steps the -c that --numa-cpus has come to. */
void snuma_job_export_cpus(job_record_t *record);

/* Logs an event, with what the record says of the job. */
void snuma_job_log(snuma_journal_t *journal, const job_record_t *record,
		   const snuma_request_t *request, snuma_event_t event);

#endif
