/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The very GPUs of a job, in the controller's records. */
#ifndef SNUMA_SLURM_GPUS_H
#define SNUMA_SLURM_GPUS_H

#include "common/slurm/job.h"

/* Of a job that runs. set is empty where Slurm only counts them. */
int snuma_gpus_held(const job_record_t *record, int position,
		    snuma_gpus_t *set);

/* Of a job that cons_tres has just selected. */
snuma_gpus_t snuma_gpus_selected(const job_record_t *record,
				 const node_record_t *node);

/* Those that the selection may be changed to, if they are free. */
snuma_gpus_t snuma_gpus_eligible(const snuma_job_t *job,
				 const node_record_t *node);

/* Makes it so many, by dropping some or adding free ones. */
bool snuma_gpus_recount(const snuma_job_t *job, const node_record_t *node,
			int count);

/* Replaces the selection with as many of the eligible. */
void snuma_gpus_select(job_record_t *record, const node_record_t *node,
		       snuma_gpus_t gpus);

#endif
