/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/notice.h"

#include "common/slurm/record.h"
#include "common/why.h"

/* Slurm has taken hosts that are busy, or planned for others, out of a call. */
static bitstr_t *hosts_of(const snuma_call_t *call)
{
	const job_record_t *record = call->job;
	bitstr_t *hosts;

	if (record->details->feature_list_use || record->resv_name ||
	    !record->part_ptr->node_bitmap)
		return bit_copy(call->hosts);
	hosts = bit_copy(record->part_ptr->node_bitmap);
	bit_and(hosts, avail_node_bitmap);
	if (record->details->exc_node_bitmap)
		bit_and_not(hosts, record->details->exc_node_bitmap);
	if (record->details->req_node_bitmap &&
	    bit_set_count(record->details->req_node_bitmap) >=
		    (int)call->max_nodes)
		bit_and(hosts, record->details->req_node_bitmap);
	return hosts;
}

void snuma_notice_update(const snuma_decision_t *decision,
			 snuma_mirror_t *mirror)
{
	const snuma_request_t *request = &decision->job.demand.request;
	job_record_t *record = decision->call->job;
	bool first = !xstrstr(record->system_comment, SNUMA_NOTICE_TAG);
	snuma_offer_t offer = decision->offer;
	snuma_error_t line;
	bitstr_t *hosts;
	snuma_why_t why;

	if (decision->job.mode != SNUMA_MODE_ON || !IS_JOB_PENDING(record) ||
	    (first && !snuma_request_is_strict(request) &&
	     !offer.ledger->locals && !offer.ledger->closed_count) ||
	    !snuma_mirror_begin_notice(mirror, record->job_id))
		return;
	hosts = hosts_of(decision->call);
	offer.hosts = snuma_words(hosts);
	offer.moment = SNUMA_NOW;
	offer.hopeful = false;
	snuma_why(&offer, &why);
	FREE_NULL_BITMAP(hosts);

	line = snuma_why_briefly(&why, request);
	snuma_job_notice(record, line.text);
	if (first && line.text[0])
		snuma_job_log(
			snuma_mirror_journal(mirror), record, request,
			(snuma_event_t){.kind = "wait", .detail = line.text});
	snuma_mirror_end_notice(mirror);
}
