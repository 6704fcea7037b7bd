/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The mirror keeps a ledger equal to the controller's records. All calls need
 * at least read locks on jobs and nodes, and must not run at the same time.
 */
#ifndef SNUMA_SLURM_MIRROR_H
#define SNUMA_SLURM_MIRROR_H

#include "common/offer.h"
#include "common/slurm/census.h"

typedef struct snuma_mirror snuma_mirror_t;

snuma_mirror_t *snuma_mirror_create(snuma_conf_t *conf);
void snuma_mirror_destroy(snuma_mirror_t *mirror);

/* NULL if the site keeps no log. */
snuma_journal_t *snuma_mirror_journal(const snuma_mirror_t *mirror);

/*
 * Compares the ledger with one that is built anew. Returns a host that
 * differed, or NULL.
 */
const char *snuma_mirror_audit(snuma_mirror_t *mirror);

/*
 * Whether there is time now to say why a job waits. If so, the other must
 * follow.
 */
bool snuma_mirror_begin_notice(snuma_mirror_t *mirror, uint32_t job);
void snuma_mirror_end_notice(snuma_mirror_t *mirror);

/* Drops the ledger. The next use builds it from the records. */
void snuma_mirror_reset(snuma_mirror_t *mirror);

/*
 * Slurm tells a plugin neither when a host changes nor when a job's end does.
 * So these two look at every record, though no more often than takes a
 * hundredth of the time, and at least once a second. A ledger lasts until the
 * next call.
 */
snuma_ledger_t *snuma_mirror_ledger(snuma_mirror_t *mirror);
void snuma_mirror_update_ends(snuma_mirror_t *mirror);

/*
 * Whether the chosen hosts are still as the ledger has them. If not, it is
 * dropped.
 */
bool snuma_mirror_confirm(snuma_mirror_t *mirror, const snuma_choice_t *choice);

/*
 * Enters a job as its record has it now, but for its cores if it is suspended.
 */
void snuma_mirror_take(snuma_mirror_t *mirror, job_record_t *job,
		       bool suspended);
void snuma_mirror_release(snuma_mirror_t *mirror, const job_record_t *job);
void snuma_mirror_release_host(snuma_mirror_t *mirror, const job_record_t *job,
			       const node_record_t *node);

/*
 * Whether a job has given up its cores, as opposed to waiting its turn in a
 * gang.
 */
static inline bool snuma_job_is_suspended(const job_record_t *job)
{
	return IS_JOB_SUSPENDED(job) && !job->priority;
}

#endif
