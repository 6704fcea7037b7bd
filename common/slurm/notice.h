/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps the short form of "why" in the comments of jobs that wait. */
#ifndef SNUMA_SLURM_NOTICE_H
#define SNUMA_SLURM_NOTICE_H

#include "common/slurm/decision.h"

/*
 * For a job that has not started. It visits every host, so it does nothing if
 * the job's notice is recent, or if notices have had their part of the time.
 */
void snuma_notice_update(const snuma_decision_t *decision,
			 snuma_mirror_t *mirror);

#endif
