/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One call of select_p_job_test(), as the parts that answer it share it. */
#ifndef SNUMA_SLURM_DECISION_H
#define SNUMA_SLURM_DECISION_H

#include "common/slurm/commit.h"
#include "common/slurm/mirror.h"

/* Puts a call to cons_tres. */
typedef int (*snuma_stock_t)(const snuma_call_t *call);

typedef struct {
	const snuma_call_t *call; /* its hosts change only on success */
	snuma_stock_t stock;
	snuma_job_t job;
	snuma_offer_t offer; /* of the call's hosts, at present */
	snuma_choice_t choice;
} snuma_decision_t;

/* Answers a call. Returns SLURM_SUCCESS or one of Slurm's errors. */
int snuma_decide(const snuma_call_t *call, const snuma_conf_t *conf,
		 snuma_mirror_t *mirror, snuma_stock_t stock);

#endif
