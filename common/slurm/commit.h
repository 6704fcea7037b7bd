/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes decisions into a job's record: its resources, and then its plans. */
#ifndef SNUMA_SLURM_COMMIT_H
#define SNUMA_SLURM_COMMIT_H

#include "common/offer.h"
#include "common/slurm/job.h"

/* Makes a call's hosts those of the choice. */
void snuma_commit_hosts(const snuma_call_t *call, const snuma_choice_t *choice);

/* Gives a modelled job the resources that cons_tres would, on our cores. */
bool snuma_commit_resources(const snuma_job_t *job, const snuma_call_t *call,
			    const snuma_offer_t *offer,
			    const snuma_choice_t *choice);

/*
 * Checks the resources that cons_tres has made, and moves them to better cores
 * where the job allows. Returns a host where a promise cannot be kept, or -1.
 */
int snuma_commit_refine(const snuma_job_t *job, const snuma_offer_t *offer);

/* Whether a host can take memory that may land on any of its nodes. */
bool snuma_commit_admits_unplanned(snuma_ledger_t *ledger, int host,
				   int64_t memory);

/*
 * Plans a starting job on the cores that it has. That needs nothing from the
 * decision, which Slurm may have made in parts, or more than once.
 */
bool snuma_commit_plans(const snuma_job_t *job, snuma_ledger_t *ledger,
			snuma_journal_t *journal);

/* Whether the resources that cons_tres has chosen meet the job's --cu. */
bool snuma_commit_keeps_units(const snuma_job_t *job,
			      const snuma_offer_t *offer);

#endif
