/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/admission.h"

#include "common/explain.h"
#include "common/room.h"
#include "common/search.h"
#include "common/sizing.h"
#include "common/slurm/audit.h"
#include "common/slurm/job.h"
#include "common/slurm/tres.h"

/*
 * The record that the job will have, as far as a demand reads it. Where Slurm
 * may still change a size, the draft errs towards fitting: the select plugin
 * tests the real record next, though it can give no reason.
 */
struct draft {
	job_record_t record;
	job_details_t details;
	multi_core_data_t mc;
	resv_exc_t reserved;
	const char *required;
	const char *per_task, *per_host, *per_job; /* TRES */
};

static void start_draft(struct draft *draft, const job_desc_msg_t *desc,
			const job_record_t *job)
{
	*draft = (struct draft){
		.record = {.spank_job_env = desc->spank_job_env,
			   .spank_job_env_size = desc->spank_job_env_size,
			   .user_id = desc->user_id,
			   .group_id = desc->group_id},
		.details = {.cpus_per_task = 1,
			    .orig_cpus_per_task = NO_VAL16,
			    .min_nodes = 1,
			    .pn_min_memory = NO_VAL64},
		.required = desc->req_nodes,
	};
	if (job) {
		draft->record.spank_job_env = job->spank_job_env;
		draft->record.spank_job_env_size = job->spank_job_env_size;
		draft->record.job_id = job->job_id;
		draft->record.bit_flags = job->bit_flags;
		draft->record.user_id = job->user_id;
		draft->record.group_id = job->group_id;
		draft->per_task = job->tres_per_task;
		draft->per_host = job->tres_per_node;
		draft->per_job = job->tres_per_job;
		draft->details = *job->details;
		draft->details.feature_list_use = NULL;
		if (job->details->mc_ptr)
			draft->mc = *job->details->mc_ptr;
	}
	draft->record.details = &draft->details;
	draft->details.mc_ptr = &draft->mc;
}

static void apply(struct draft *draft, const job_desc_msg_t *desc)
{
	job_details_t *details = &draft->details;

	if (desc->cpus_per_task != NO_VAL16)
		details->cpus_per_task = details->orig_cpus_per_task =
			desc->cpus_per_task;
	if (desc->tres_per_task)
		draft->per_task = desc->tres_per_task;
	if (desc->tres_per_node)
		draft->per_host = desc->tres_per_node;
	if (desc->tres_per_job)
		draft->per_job = desc->tres_per_job;
	if (desc->shared == JOB_SHARED_OK)
		details->share_res = 1;
	if (desc->num_tasks != NO_VAL) {
		details->num_tasks = desc->num_tasks;
		draft->record.bit_flags |= JOB_NTASKS_SET;
	}
	if (desc->ntasks_per_node != NO_VAL16)
		details->ntasks_per_node = desc->ntasks_per_node;
	if (desc->min_nodes != NO_VAL)
		details->min_nodes = desc->min_nodes;
	if (desc->max_nodes != NO_VAL)
		details->max_nodes = desc->max_nodes;
	if (desc->pn_min_memory != NO_VAL64)
		details->pn_min_memory = desc->pn_min_memory;
	if (desc->overcommit != NO_VAL8)
		details->overcommit = desc->overcommit;
	if (desc->shared == JOB_SHARED_NONE)
		details->whole_node = WHOLE_NODE_REQUIRED;
	if (desc->threads_per_core != NO_VAL16)
		draft->mc.threads_per_core = desc->threads_per_core;
	if (desc->ntasks_per_core != NO_VAL16)
		draft->mc.ntasks_per_core = desc->ntasks_per_core;
}

static bool may_get_more(const job_desc_msg_t *desc, const part_record_t *part,
			 uint64_t memory)
{
	uint64_t most = part->max_mem_per_cpu ? part->max_mem_per_cpu :
						slurm_conf.max_mem_per_cpu;
	bool has_gres = desc->tres_per_job || desc->tres_per_node ||
			desc->tres_per_socket ||
			xstrstr(desc->tres_per_task, "gres");

	return ((most & MEM_PER_CPU) && memory &&
		(memory & ~MEM_PER_CPU) > (most & ~MEM_PER_CPU)) ||
	       (has_gres && (desc->cpus_per_tres || desc->mem_per_tres ||
			     desc->pn_min_memory == NO_VAL64 ||
			     snuma_limit(desc->ntasks_per_tres)));
}

/* Slurm raises the CPUs of some jobs for their memory, or the reverse. */
static void settle_memory(struct draft *draft, const job_desc_msg_t *desc)
{
	const part_record_t *part = draft->record.part_ptr;
	uint64_t *memory = &draft->details.pn_min_memory;

	if (*memory == NO_VAL64)
		*memory = part->def_mem_per_cpu ? part->def_mem_per_cpu :
						  slurm_conf.def_mem_per_cpu;
	if (*memory == MEM_PER_CPU)
		*memory = 0;
	if (may_get_more(desc, part, *memory))
		*memory = 1;
}

/* The partition's hosts, or the named ones if the job can have no others. */
static bitstr_t *hosts_for(const struct draft *draft, snuma_demand_t *demand)
{
	bitstr_t *hosts = bit_copy(draft->record.part_ptr->node_bitmap);
	hostlist_t *names =
		draft->required ? hostlist_create(draft->required) : NULL;
	const node_record_t *node;

	if (names && hostlist_count(names) >= demand->max_hosts)
		for (int i = 0; (node = next_node_bitmap(hosts, &i)); i++)
			if (hostlist_find(names, node->name) < 0)
				bit_clear(hosts, i);
	FREE_NULL_HOSTLIST(names);
	return hosts;
}

static void note_if_awaited(snuma_offer_t offer, const char *place,
			    snuma_error_t *message)
{
	offer.moment = SNUMA_EMPTY;
	if (snuma_search_succeeds(&offer))
		return;
	offer.hopeful = true;
	if (snuma_search_succeeds(&offer))
		snuma_fail(
			message,
			"%s: the job waits until hosts in %s have booted and reported their shapes",
			snuma_request_flags(&offer.demand->request).text,
			place);
}

static bool could_be_met(const struct draft *draft, snuma_job_t *job,
			 snuma_mirror_t *mirror, snuma_error_t *message)
{
	bitstr_t *hosts = hosts_for(draft, &job->demand);
	snuma_offer_t offer = {.ledger = snuma_mirror_ledger(mirror),
			       .demand = &job->demand,
			       .hosts = snuma_words(hosts)};
	char *place =
		xstrdup_printf("partition %s", draft->record.part_ptr->name);
	snuma_error_t cause;
	bool ok = snuma_sizing_settle(&offer, &job->demand, place, &cause) &&
		  snuma_explain_never(&offer, place, &cause);

	if (ok)
		note_if_awaited(offer, place, message);
	else
		snuma_fail(message, "%s%s", cause.text,
			   snuma_request_is_strict(&job->own) ?
				   "" :
				   " (numa.conf makes that option a default)");
	xfree(place);
	FREE_NULL_BITMAP(hosts);
	return ok;
}

/* Does to the description what -c does in sbatch. */
static void give_cpus(job_desc_msg_t *desc, const snuma_demand_t *demand)
{
	char *others = desc->tres_per_task;
	uint64_t cpus = demand->cpus_per_task;

	desc->cpus_per_task = cpus;
	desc->bitflags |= JOB_CPUS_SET;
	desc->min_cpus = MIN(cpus * demand->tasks, NO_VAL - 1);
	if (desc->pn_min_cpus == NO_VAL16 || desc->pn_min_cpus < cpus)
		desc->pn_min_cpus = cpus;
	desc->tres_per_task =
		xstrdup_printf("cpu=%u%s%s", desc->cpus_per_task,
			       others ? "," : "", others ? others : "");
	xfree(others);
}

/* The hosts that count= comes to, 0 for a job without it, or -1. */
static int whole_hosts(const snuma_job_t *job, snuma_mirror_t *mirror,
		       snuma_error_t *message)
{
	const job_record_t *record = job->record;
	snuma_demand_t demand = job->demand;
	snuma_offer_t offer = {
		.ledger = snuma_mirror_ledger(mirror),
		.demand = &demand,
		.hosts = snuma_words(record->part_ptr->node_bitmap)};
	char *place = xstrdup_printf("partition %s", record->part_ptr->name);
	int hosts;

	if (!(record->bit_flags & JOB_NTASKS_SET))
		demand.max_hosts = (int)MIN(record->details->max_nodes - 1,
					    INT32_MAX - 1) +
				   1;
	hosts = snuma_room_whole_hosts(&offer, place, message);
	xfree(place);
	return hosts;
}

/* Does to the description what -N and --exclusive do in sbatch. */
static void give_hosts(job_desc_msg_t *desc, int hosts)
{
	desc->min_nodes = desc->max_nodes = hosts;
	desc->shared = JOB_SHARED_NONE;
	if (desc->min_cpus != NO_VAL)
		desc->min_cpus = MAX(desc->min_cpus, (uint32_t)hosts);
}

static bool admit_to(struct draft draft, job_desc_msg_t *desc,
		     part_record_t *part, const snuma_conf_t *conf,
		     snuma_mirror_t *mirror, snuma_error_t *message)
{
	snuma_call_t call = {.job = &draft.record, .reserved = &draft.reserved};
	snuma_job_t job;
	int hosts;

	draft.record.details = &draft.details;
	draft.record.part_ptr = part;
	settle_memory(&draft, desc);
	call.min_nodes = MAX(draft.details.min_nodes, 1);
	call.max_nodes =
		draft.details.max_nodes ? draft.details.max_nodes : INFINITE;
	if (!snuma_job_read(&job, conf, &call, message))
		return false;
	if (!snuma_job_is_strict(&job) || !draft.details.min_nodes)
		return true;
	if (job.mode != SNUMA_MODE_ON)
		return snuma_fail(
			message,
			"%s: NUMA placement is not on in partition %s; use another partition, or leave the option out",
			snuma_request_flags(&job.own).text, part->name);
	if (job.own.units && desc->cpus_per_tres)
		return snuma_fail(
			message,
			"%s: --cpus-per-gpu contradicts it; leave one of them out",
			snuma_request_flag(&job.own, SNUMA_OPTION_CPUS).text);
	hosts = whole_hosts(&job, mirror, message);
	if (hosts < 0)
		return false;
	if (hosts) {
		call.min_nodes = call.max_nodes = hosts;
		draft.details.whole_node = WHOLE_NODE_REQUIRED;
		snuma_job_read(&job, conf, &call, NULL);
	}
	snuma_tres_demand(&job.demand, draft.per_task, draft.per_host,
			  draft.per_job);
	if (!could_be_met(&draft, &job, mirror, message))
		return false;
	if (job.own.units && draft.details.orig_cpus_per_task == NO_VAL16)
		give_cpus(desc, &job.demand);
	if (hosts && !draft.record.job_id)
		give_hosts(desc, hosts);
	return true;
}

bool snuma_admit(job_desc_msg_t *desc, const job_record_t *job,
		 const snuma_conf_t *conf, snuma_mirror_t *mirror,
		 snuma_error_t *message)
{
	char *names = xstrdup(desc->partition  ? desc->partition :
			      job              ? job->partition :
			      default_part_loc ? default_part_loc->name :
						 NULL);
	bool tried = false, admitted = false;
	struct draft draft;

	start_draft(&draft, desc, job);
	apply(&draft, desc);
	/*
	 * One partition that suits is enough. Slurm refuses unknown ones
	 * itself.
	 */
	for (char *rest = names; rest && !admitted;) {
		part_record_t *part = find_part_record(strsep(&rest, ","));

		if (!part || !part->node_bitmap)
			continue;
		tried = true;
		message->text[0] = '\0';
		admitted = admit_to(draft, desc, part, conf, mirror, message);
	}
	xfree(names);
	return admitted || !tried;
}

void snuma_admit_log_refusal(const job_desc_msg_t *desc,
			     const job_record_t *job, snuma_mirror_t *mirror,
			     const char *cause)
{
	snuma_journal_add(
		snuma_mirror_journal(mirror),
		&(snuma_event_t){.kind = "refusal",
				 .job = job ? job->job_id : 0,
				 .has_user = true,
				 .user = job ? job->user_id : desc->user_id,
				 .name = job ? job->name : desc->name,
				 .detail = cause});
}

void snuma_admit_audit(const snuma_conf_t *conf, snuma_mirror_t *mirror,
		       snuma_error_t *message)
{
	const char *host = snuma_mirror_audit(mirror);
	const char *fault = snuma_conf_fault(conf);

	snuma_fail(message, SNUMA_AUDIT_TAG " " SNUMA_VERSION " %s %s",
		   host ? host : "", fault ? fault : "");
}
