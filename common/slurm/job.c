/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/job.h"

#include <limits.h>
#include <stdlib.h>

#include "common/slurm/record.h"
#include "common/slurm/tres.h"

/* The accounting database keeps 64 KiB, and every squeue carries it. */
#define MAX_COMMENT 32768

static uint16_t cr_type_of(const job_record_t *record)
{
	uint16_t type = slurm_conf.select_type_param;

	if (record->part_ptr->cr_type && (type & (SELECT_SOCKET | SELECT_CORE)))
		return (type & ~(SELECT_SOCKET | SELECT_CORE | SELECT_MEMORY)) |
		       record->part_ptr->cr_type;
	return type;
}

static bool has_gpu_defaults(const job_record_t *record)
{
	list_t *own = record->part_ptr->job_defaults_list;
	list_t *common = slurm_conf.job_defaults_list;

	return (own && list_count(own)) || (common && list_count(common));
}

static void read_memory(snuma_job_t *job)
{
	const job_record_t *record = job->record;

	job->demand.counts_memory = job->cr_type & SELECT_MEMORY;
	/* Otherwise it follows from the GPUs that cons_tres picks. */
	if (!record->gres_list_req || (record->bit_flags & JOB_MEM_SET) ||
	    (!record->mem_per_tres && !has_gpu_defaults(record)))
		snuma_tres_memory(&job->demand, record->details->pn_min_memory);
}

/* Returns whether the counts are all that Slurm would heed. */
static bool read_counts(snuma_demand_t *demand, const snuma_call_t *call)
{
	const job_details_t *details = call->job->details;
	uint64_t width = MAX(details->cpus_per_task, 1);
	snuma_counts_t counts = {.min_hosts = call->min_nodes,
				 .max_hosts = MAX(call->max_nodes, 1)};

	demand->cpus_per_task = (int)width;
	demand->cpus_given = details->orig_cpus_per_task != NO_VAL16;
	if (!details->overcommit) {
		if (call->job->bit_flags & JOB_NTASKS_SET)
			counts.tasks = details->num_tasks;
		counts.tasks_per_host = snuma_limit(details->ntasks_per_node);
		counts.cpus = details->min_cpus;
	}
	return snuma_demand_count(demand, &counts) && !details->overcommit &&
	       call->req_nodes <= (uint32_t)demand->min_hosts &&
	       (uint32_t)demand->min_hosts <= call->max_nodes &&
	       details->max_cpus == NO_VAL &&
	       details->min_cpus <= demand->tasks * width &&
	       details->pn_min_cpus <= demand->min_host_tasks * width;
}

static bool speaks_of_cores(const snuma_job_t *job)
{
	const job_details_t *details = job->record->details;
	const multi_core_data_t *mc = details->mc_ptr;
	uint32_t dist = details->task_dist & SLURM_DIST_STATE_BASE;

	return !mc || (job->cr_type & SELECT_SOCKET) ||
	       details->core_spec != NO_VAL16 ||
	       snuma_limit(mc->sockets_per_node) ||
	       snuma_limit(mc->cores_per_socket) ||
	       snuma_limit(mc->ntasks_per_socket) ||
	       snuma_limit(mc->ntasks_per_board) ||
	       job->record->part_ptr->max_cpus_per_socket != INFINITE ||
	       (dist & ~SLURM_DIST_NODEMASK);
}

/* Whether the site or the job has said how hosts are to be chosen. */
static bool speaks_of_hosts(const snuma_job_t *job)
{
	const job_record_t *record = job->record;
	const job_details_t *details = record->details;
	uint32_t dist = details->task_dist & SLURM_DIST_NODEMASK;
	int topology = snuma_topology_of(record->part_ptr);

	return (job->cr_type & SELECT_LLN) ||
	       (record->part_ptr->flags & PART_FLAG_LLN) ||
	       (record->bit_flags & SPREAD_JOB) || details->contiguous ||
	       details->job_size_bitmap || record->req_switch ||
	       dist == SLURM_DIST_ARBITRARY || dist == SLURM_DIST_PLANE ||
	       (topology != TOPOLOGY_PLUGIN_FLAT &&
		topology != TOPOLOGY_PLUGIN_TREE) ||
	       (record->resv_ptr &&
		(record->resv_ptr->flags & RESERVE_FLAG_FLEX)) ||
	       (details->feature_list_use && node_features_g_count()) ||
	       (details->min_cpus == 1 &&
		xstrcasestr(slurm_conf.sched_params, "pack_serial_at_end"));
}

bool snuma_job_may_share(const job_record_t *record)
{
	uint16_t share = record->part_ptr->max_share;

	return (slurm_conf.preempt_mode & PREEMPT_MODE_GANG) ||
	       (share & SHARED_FORCE) ||
	       (share > 1 && record->details->share_res == 1);
}

/* Takes down a demand for whole GPUs. Returns whether that is all the GRES. */
static bool read_gpus(snuma_job_t *job, const snuma_call_t *call)
{
	const job_record_t *record = job->record;
	uint32_t id = gres_get_gpu_plugin_id();
	const gres_state_t *state =
		list_find_first_ro(record->gres_list_req, gres_find_id, &id);
	const gres_job_state_t *gres = state ? state->gres_data : NULL;
	snuma_demand_t *demand = &job->demand;
	bool one_host;

	if (!gres)
		return false;
	job->keeps_gpus =
		call->reserved->gres_list_exc || call->reserved->gres_list_inc;
	demand->gpus_per_task = (int)MIN(gres->gres_per_task, INT16_MAX);
	demand->gpus_per_host = (int)MIN(gres->gres_per_node, INT16_MAX);
	/* With no count of tasks, a job gets as many hosts as its GPUs take. */
	one_host = demand->max_hosts == 1 &&
		   ((record->bit_flags & JOB_NTASKS_SET) ||
		    call->max_nodes == 1 || gres->gres_per_job <= 1);
	if (one_host && !gres->gres_per_task)
		demand->gpus_per_host =
			(int)MIN(MAX(gres->gres_per_node, gres->gres_per_job),
				 INT16_MAX);

	return list_count(record->gres_list_req) == 1 && !gres->type_name &&
	       !gres->gres_per_socket &&
	       !demand->gpus_per_host != !demand->gpus_per_task &&
	       (!gres->gres_per_job || gres->gres_per_task || one_host) &&
	       !demand->threads_per_core && !record->cpus_per_tres &&
	       !record->mem_per_tres && !has_gpu_defaults(record) &&
	       !(record->bit_flags & GRES_ENFORCE_BIND) && !job->keeps_gpus &&
	       !xstrstr(slurm_conf.gres_plugins, "shard") &&
	       !xstrstr(slurm_conf.gres_plugins, "mps");
}

static bool has_other_sizes(const snuma_job_t *job)
{
	const job_record_t *record = job->record;
	const job_details_t *details = record->details;
	const snuma_demand_t *demand = &job->demand;

	return snuma_limit(details->ntasks_per_tres) ||
	       record->part_ptr->max_cpus_per_node != INFINITE ||
	       (record->bit_flags & BF_WHOLE_NODE_TEST) ||
	       (details->whole_node & WHOLE_TOPO) || demand->tasks_per_core ||
	       (demand->threads_per_core &&
		(!demand->by_core ||
		 (demand->whole_host && demand->threads_per_core > 1)));
}

static bool may_exclude(const snuma_job_t *job, snuma_option_t option,
			bool allowed, snuma_error_t *error)
{
	const job_record_t *record = job->record;
	const char *cause = NULL;

	if (!allowed)
		cause = "the site does not let you keep other jobs out";
	else if (snuma_job_may_share(record))
		cause = "jobs share cores";
	return !cause ||
	       snuma_fail(error, "%s: %s in partition %s; %s",
			  snuma_request_flag(&job->own, option).text, cause,
			  record->part_ptr->name,
			  option == SNUMA_OPTION_CU ?
				  "leave out excl" :
				  "use LEVEL:tasks, or leave the option out");
}

static bool is_allowed(const snuma_job_t *job, const snuma_policy_t *policy,
		       snuma_error_t *error)
{
	uint32_t user = job->record->user_id, group = job->record->group_id;

	if (job->own.exclusive[SNUMA_FROM_JOBS] &&
	    !may_exclude(job, SNUMA_OPTION_EXCLUSIVE,
			 snuma_access_allows(policy->exclusive, user, group),
			 error))
		return false;
	/* Where we are off, or numa.conf is set aside, the job only waits. */
	return !snuma_cu_excludes(&job->own.cu) ||
	       policy->mode != SNUMA_MODE_ON ||
	       may_exclude(job, SNUMA_OPTION_CU,
			   policy->excl && snuma_access_allows(policy->excl,
							       user, group),
			   error);
}

bool snuma_job_read(snuma_job_t *job, const snuma_conf_t *conf,
		    const snuma_call_t *call, snuma_error_t *error)
{
	job_record_t *record = call->job;
	const job_details_t *details = record->details;
	snuma_demand_t *demand = &job->demand;
	snuma_policy_t policy;
	bool modelled;

	*job = (snuma_job_t){.record = record, .cr_type = cr_type_of(record)};
	if (!snuma_spank_request(record->spank_job_env,
				 record->spank_job_env_size, &job->own, error))
		return false;
	demand->request = job->own;
	policy = snuma_conf_apply(conf, record->part_ptr->name,
				  &demand->request);
	if (!is_allowed(job, &policy, error))
		return false;
	job->mode = policy.mode;
	demand->fill = policy.fill;

	demand->by_core = job->cr_type & (SELECT_CORE | SELECT_SOCKET);
	demand->whole_host = (details->whole_node & WHOLE_NODE_REQUIRED) ||
			     !record->part_ptr->max_share;
	if (details->mc_ptr) {
		demand->tasks_per_core =
			snuma_limit(details->mc_ptr->ntasks_per_core);
		demand->threads_per_core =
			snuma_limit(details->mc_ptr->threads_per_core);
	}
	read_memory(job);
	modelled = read_counts(demand, call);
	if (record->gres_list_req)
		modelled &= read_gpus(job, call);
	/*
	 * As it starts, a job with whole hosts has all their GRES in its list.
	 */
	if (demand->whole_host && !demand->gpus_per_host &&
	    !demand->gpus_per_task && record->gres_list_req &&
	    record->job_resrcs)
		snuma_tres_demand(demand, record->tres_per_task,
				  record->tres_per_node, record->tres_per_job);

	job->keeps_cores = speaks_of_cores(job);
	job->one_host_only =
		snuma_topology_of(record->part_ptr) == TOPOLOGY_PLUGIN_TREE;
	job->sized = modelled && !job->keeps_cores &&
		     !snuma_job_may_share(record) && !has_other_sizes(job);
	if (!job->sized || speaks_of_hosts(job) || record->license_list)
		job->handling = SNUMA_DELEGATED;
	else if (record->gres_list_req)
		job->handling = SNUMA_COUNTED;
	return true;
}

bool snuma_job_next_share(const job_resources_t *resources,
			  snuma_share_t *share)
{
	int index = 0;

	if (share->node) {
		index = (int)share->node->index + 1;
		share->offset += share->node->tot_cores;
		share->position++;
	}
	share->node = next_node_bitmap(resources->node_bitmap, &index);
	if (!share->node || share->offset + share->node->tot_cores >
				    bit_size(resources->core_bitmap))
		return false;
	share->cores = snuma_cores_from(resources->core_bitmap, share->offset,
					share->node->tot_cores);
	return true;
}

int64_t snuma_job_memory(const job_record_t *record, const snuma_share_t *share)
{
	job_resources_t *resources = record->job_resrcs;
	uint64_t asked = record->details->pn_min_memory;
	uint64_t amount = MIN(asked & ~MEM_PER_CPU, INT32_MAX);

	if (resources->memory_allocated[share->position])
		return (int64_t)resources->memory_allocated[share->position];
	if (asked & MEM_PER_CPU)
		amount *= job_resources_get_node_cpu_cnt(
			resources, share->position, (int)share->node->index);
	return (int64_t)amount;
}

bool snuma_job_was_promised(const job_record_t *record)
{
	const char *plans = snuma_record_find(record->system_comment);
	snuma_request_t request;

	return plans && snuma_record_request(plans, &request, NULL) &&
	       snuma_request_is_strict(&request);
}

/* Others write in the comment too, and their text stays. */
static void erase_from_comment(job_record_t *record, const char *tag)
{
	char *old = xstrstr(record->system_comment, tag);
	const char *end = xstrchr(old, '}');

	if (!end)
		return;
	if (old > record->system_comment && old[-1] == ' ')
		old--;
	else if (old == record->system_comment && end[1] == ' ')
		end++;
	memmove(old, end + 1, strlen(end + 1) + 1);
	if (!*record->system_comment)
		xfree(record->system_comment);
}

void snuma_job_notice(job_record_t *record, const char *line)
{
	erase_from_comment(record, SNUMA_NOTICE_TAG);
	if (*line)
		xstrfmtcat(record->system_comment, "%s" SNUMA_NOTICE_TAG "%s}",
			   record->system_comment ? " " : "", line);
}

static void store_comment(job_record_t *record, const char *plans)
{
	erase_from_comment(record, SNUMA_RECORD_TAG);
	if (!plans)
		return;
	if (record->system_comment)
		xstrcat(record->system_comment, " ");
	if (strlen(plans) <= MAX_COMMENT)
		xstrcat(record->system_comment, plans);
	else
		xstrfmtcat(record->system_comment, "%.*s}",
			   (int)strcspn(plans, ";"), plans);
}

void snuma_job_publish(job_record_t *record, const snuma_request_t *request)
{
	const char *old = snuma_record_find(record->system_comment);
	char *plans;

	if (!IS_JOB_PENDING(record) || (!old && !request->given))
		return;
	plans = snuma_record_format(request, NULL, 0);
	if (xstrncmp(old, plans, strlen(plans)))
		store_comment(record, request->given ? plans : NULL);
	free(plans);
}

static void add_variable(job_details_t *details, char *variable)
{
	xrecalloc(details->env_sup, details->env_cnt + 2, sizeof(char *));
	details->env_sup[details->env_cnt++] = variable;
}

void snuma_job_store(job_record_t *record, const char *plans)
{
	job_details_t *details = record->details;
	char *variable;

	snuma_job_notice(record, "");
	store_comment(record, plans);
	details->env_cnt =
		snuma_record_strip(details->env_sup, details->env_cnt);
	for (int part = 0;
	     plans &&
	     (variable = snuma_record_variable(plans, record->job_id, part));
	     part++)
		add_variable(details, variable);
}

void snuma_job_export_cpus(job_record_t *record)
{
	job_details_t *details = record->details;
	char *variable = xstrdup_printf("SLURM_CPUS_PER_TASK=%u",
					details->cpus_per_task);

	for (int i = 0; i < details->env_cnt; i++) {
		if (!xstrncmp(details->env_sup[i], variable,
			      strcspn(variable, "=") + 1)) {
			xfree(details->env_sup[i]);
			details->env_sup[i] = variable;
			return;
		}
	}
	add_variable(details, variable);
}

void snuma_job_log(snuma_journal_t *journal, const job_record_t *record,
		   const snuma_request_t *request, snuma_event_t event)
{
	snuma_request_text_t flags = snuma_request_flags(request);
	char alias[32];

	if (record->array_task_id != NO_VAL || record->het_job_id) {
		snprintf(alias, sizeof(alias),
			 record->het_job_id ? "%u+%u" : "%u_%u",
			 record->het_job_id ? record->het_job_id :
					      record->array_job_id,
			 record->het_job_id ? record->het_job_offset :
					      record->array_task_id);
		event.alias = alias;
	}
	event.job = record->job_id;
	event.has_user = true;
	event.user = record->user_id;
	event.name = record->name;
	event.partition = record->part_ptr->name;
	event.request = flags.text;
	snuma_journal_add(journal, &event);
}
