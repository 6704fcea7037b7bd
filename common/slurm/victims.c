/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/victims.h"

#include <stdlib.h>

struct mark {
	snuma_ledger_t *ledger;
	int rank;
	bool yields;
};

/* Returns whether the job closes one of the hosts. */
static bool mark_holds(const struct mark *mark, uint32_t job,
		       const uint64_t *hosts)
{
	bool closes = false;

	snuma_each_host(host, hosts, mark->ledger->words) {
		snuma_hold_t *hold = snuma_ledger_find(mark->ledger, host, job);

		if (hold) {
			hold->rank = mark->rank;
			hold->yields = mark->yields;
			closes |= hold->closes;
		}
	}
	return closes;
}

static int mark_component(void *item, void *context)
{
	const job_record_t *job = item;
	const struct mark *mark = context;

	if (job->node_bitmap &&
	    mark_holds(mark, job->job_id, snuma_words(job->node_bitmap)))
		mark_holds(mark, job->job_id, mark->ledger->closed);
	return 0;
}

/* A heterogeneous job is preempted whole, and its leader stands for it. */
static int mark_job(void *item, void *context)
{
	job_record_t *job = item;

	if (job->het_job_list)
		list_for_each_ro(job->het_job_list, mark_component, context);
	else
		mark_component(job, context);
	return 0;
}

static int mark_candidate(void *item, void *context)
{
	snuma_victims_t *victims = context;
	struct mark mark = {.ledger = victims->ledger};
	uint16_t mode = slurm_job_preempt_mode(item);

	if (mode == PREEMPT_MODE_CANCEL || mode == PREEMPT_MODE_REQUEUE) {
		mark.rank = ++victims->count;
		victims->ranked[mark.rank] = item;
	} else if (mode == PREEMPT_MODE_SUSPEND) {
		mark.yields = true;
		if (!victims->suspendable)
			victims->suspendable = list_create(NULL);
		list_append(victims->suspendable, item);
	}
	return mark_job(item, &mark);
}

void snuma_victims_mark(snuma_victims_t *victims, snuma_ledger_t *ledger,
			list_t *candidates)
{
	*victims =
		(snuma_victims_t){.ledger = ledger, .candidates = candidates};
	if (!candidates)
		return;
	victims->ranked =
		snuma_alloc(list_count(candidates) + 1, sizeof(job_record_t *));
	victims->needed = snuma_alloc(list_count(candidates) + 1, sizeof(bool));
	list_for_each_ro(candidates, mark_candidate, victims);
}

void snuma_victims_clear(snuma_victims_t *victims)
{
	struct mark none = {.ledger = victims->ledger};

	if (victims->candidates)
		list_for_each_ro(victims->candidates, mark_job, &none);
	FREE_NULL_LIST(victims->suspendable);
	free(victims->ranked);
	free(victims->needed);
}

bool snuma_victims_list(const snuma_victims_t *victims, list_t **list)
{
	for (int rank = 1; rank <= victims->count; rank++) {
		job_record_t *job = victims->ranked[rank];

		if (!victims->needed[rank])
			continue;
		if (!*list)
			*list = list_create(NULL);
		if (!list_find_first(*list, slurm_find_ptr_in_list, job))
			list_append(*list, job);
	}
	return *list && list_count(*list);
}
