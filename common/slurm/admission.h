/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Refuses, with the reason, a job whose request could never be met. */
#ifndef SNUMA_SLURM_ADMISSION_H
#define SNUMA_SLURM_ADMISSION_H

#include "common/slurm/mirror.h"

/*
 * job is NULL at submission, and otherwise the pending job that desc changes.
 * At submission, desc gets the CPUs that --numa-cpus comes to.
 * A job that is let in may still get a note for its user, in message.
 */
bool snuma_admit(job_desc_msg_t *desc, const job_record_t *job,
		 const snuma_conf_t *conf, snuma_mirror_t *mirror,
		 snuma_error_t *message);

/* Audits the ledger for snuma doctor. audit.h has the form of the message. */
void snuma_admit_audit(const snuma_conf_t *conf, snuma_mirror_t *mirror,
		       snuma_error_t *message);

void snuma_admit_log_refusal(const job_desc_msg_t *desc,
			     const job_record_t *job, snuma_mirror_t *mirror,
			     const char *cause);

/*
 * The select plugin has the ledger, and exports those three for
 * job_submit/numa.
 */
#define SNUMA_SELECT_TYPE "select/cons_tres_numa"
#define SNUMA_DESK_SYMBOL "select_numa_desk"

typedef struct {
	bool (*admit)(job_desc_msg_t *desc, const job_record_t *job,
		      snuma_error_t *message);
	void (*audit)(snuma_error_t *message);
	void (*log_refusal)(const job_desc_msg_t *desc, const job_record_t *job,
			    const char *cause);
} snuma_desk_t;

#endif
