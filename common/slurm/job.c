/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/job.h"

#include <limits.h>
#include <stdlib.h>

#include "common/slurm/record.h"

/* The accounting database keeps 64 KiB, and every squeue carries it. */
#define MAX_COMMENT 32768

static uint16_t cr_type_of(const job_record_t *record)
{
	uint16_t type = slurm_conf.select_type_param;

	if (record->part_ptr->cr_type && (type & (CR_SOCKET | CR_CORE)))
		return (type & ~(CR_SOCKET | CR_CORE | CR_MEMORY)) |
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
	uint64_t memory = record->details->pn_min_memory;
	snuma_demand_t *demand = &job->demand;
	int64_t amount = (int64_t)MIN(memory & ~MEM_PER_CPU, INT32_MAX);

	demand->counts_memory = job->cr_type & CR_MEMORY;
	if (record->gres_list_req && !(record->bit_flags & JOB_MEM_SET) &&
	    (record->mem_per_tres || has_gpu_defaults(record)))
		return; /* it follows from the GPUs that cons_tres picks */
	if (memory & MEM_PER_CPU)
		demand->memory_per_cpu = amount;
	else
		demand->memory_per_host = amount;
	demand->all_memory = !memory && demand->counts_memory;
}

static int clamp(uint64_t value)
{
	return (int)MAX(MIN(value, INT_MAX / 2), 1);
}

/* Returns whether the counts are all that Slurm would heed. */
static bool read_counts(snuma_demand_t *demand, const snuma_call_t *call)
{
	const job_details_t *details = call->job->details;
	int width = clamp(details->cpus_per_task);
	int per_host = snuma_limit(details->ntasks_per_node);
	int hosts = clamp(call->min_nodes);
	bool exact = true;

	demand->cpus_per_task = width;
	demand->cpus_given = details->orig_cpus_per_task != NO_VAL16;
	if (details->overcommit) {
		demand->tasks = hosts;
		per_host = 0;
	} else if ((call->job->bit_flags & JOB_NTASKS_SET) &&
		   details->num_tasks) {
		demand->tasks = clamp(details->num_tasks);
	} else if (per_host) {
		demand->tasks = clamp((uint64_t)hosts * per_host);
	} else {
		demand->tasks = MAX(clamp(details->min_cpus / width), hosts);
	}

	demand->min_host_tasks = 1;
	demand->max_host_tasks = per_host ? per_host : demand->tasks;
	if (per_host) {
		hosts = MAX(hosts, snuma_div_up(demand->tasks, per_host));
		exact = demand->tasks == (int64_t)hosts * per_host;
		if (exact)
			demand->min_host_tasks = per_host;
	}
	exact &= demand->tasks >= hosts;
	demand->tasks = MAX(demand->tasks, hosts);
	demand->min_hosts = hosts;
	demand->max_hosts = MAX(MIN(clamp(call->max_nodes),
				    demand->tasks / demand->min_host_tasks),
				hosts);
	demand->max_host_tasks =
		MIN(demand->max_host_tasks, demand->tasks - (hosts - 1));

	return exact && !details->overcommit &&
	       call->req_nodes <= (uint32_t)hosts &&
	       (uint32_t)hosts <= call->max_nodes &&
	       details->max_cpus == NO_VAL &&
	       details->min_cpus <= (uint64_t)demand->tasks * width &&
	       details->pn_min_cpus <= (uint64_t)demand->min_host_tasks * width;
}

static bool speaks_of_cores(const snuma_job_t *job)
{
	const job_details_t *details = job->record->details;
	const multi_core_data_t *mc = details->mc_ptr;
	uint32_t dist = details->task_dist & SLURM_DIST_STATE_BASE;

	return !mc || (job->cr_type & CR_SOCKET) ||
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
	int topology = topology_get_plugin_id();

	return (job->cr_type & CR_LLN) ||
	       (record->part_ptr->flags & PART_FLAG_LLN) ||
	       (record->bit_flags & SPREAD_JOB) || details->contiguous ||
	       details->job_size_bitmap || record->req_switch ||
	       dist == SLURM_DIST_ARBITRARY || dist == SLURM_DIST_PLANE ||
	       (topology != TOPOLOGY_PLUGIN_DEFAULT &&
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
	const gres_state_t *state = list_peek(record->gres_list_req);
	const gres_job_state_t *gres = state ? state->gres_data : NULL;
	snuma_demand_t *demand = &job->demand;
	bool one_host;

	if (!gres || state->plugin_id != gres_get_gpu_plugin_id() ||
	    list_count(record->gres_list_req) != 1)
		return false;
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

	return !gres->type_name && !gres->gres_per_socket &&
	       !demand->gpus_per_host != !demand->gpus_per_task &&
	       (!gres->gres_per_job || gres->gres_per_task || one_host) &&
	       !demand->threads_per_core && !record->cpus_per_tres &&
	       !record->mem_per_tres && !has_gpu_defaults(record) &&
	       !(record->bit_flags & GRES_ENFORCE_BIND) &&
	       !call->reserved->gres_list_exc &&
	       !call->reserved->gres_list_inc &&
	       !xstrstr(slurm_conf.gres_plugins, "shard") &&
	       !xstrstr(slurm_conf.gres_plugins, "mps");
}

static bool has_other_needs(const snuma_job_t *job)
{
	const job_record_t *record = job->record;
	const job_details_t *details = record->details;
	const snuma_demand_t *demand = &job->demand;

	return record->license_list || snuma_limit(details->ntasks_per_tres) ||
	       record->part_ptr->max_cpus_per_node != INFINITE ||
	       (record->bit_flags & BF_WHOLE_NODE_TEST) ||
	       (details->whole_node & WHOLE_TOPO) || demand->tasks_per_core ||
	       (demand->threads_per_core &&
		(!demand->by_core ||
		 (demand->whole_host && demand->threads_per_core > 1)));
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
	policy = snuma_conf_policy(conf, record->part_ptr->name, &job->own);
	job->mode = policy.mode;
	demand->fill = policy.fill;
	demand->request = job->own;
	if (policy.mode == SNUMA_MODE_ON)
		snuma_request_default(&demand->request, &policy.defaults);

	demand->by_core = job->cr_type & (CR_CORE | CR_SOCKET);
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

	job->keeps_cores = speaks_of_cores(job);
	job->one_host_only = topology_get_plugin_id() == TOPOLOGY_PLUGIN_TREE;
	if (!modelled || job->keeps_cores || speaks_of_hosts(job) ||
	    snuma_job_may_share(record) || has_other_needs(job))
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
	       snuma_request_is_hard(&request);
}

/* Others write in the comment too, and their text stays. */
static void store_comment(job_record_t *record, const char *plans)
{
	char *old = (char *)snuma_record_find(record->system_comment);

	if (old) {
		const char *rest = strchr(old, '}') + 1;

		if (old > record->system_comment && old[-1] == ' ')
			old--;
		memmove(old, rest, strlen(rest) + 1);
		if (!*record->system_comment)
			xfree(record->system_comment);
	}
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

void snuma_job_publish(job_record_t *record)
{
	snuma_request_t request;
	char *plans;

	if (!IS_JOB_PENDING(record) ||
	    snuma_record_find(record->system_comment) ||
	    !snuma_spank_request(record->spank_job_env,
				 record->spank_job_env_size, &request, NULL) ||
	    !request.given)
		return;
	plans = snuma_record_format(&request, NULL, 0);
	store_comment(record, plans);
	free(plans);
}

void snuma_job_store(job_record_t *record, const char *plans)
{
	job_details_t *details = record->details;
	char *variable;

	store_comment(record, plans);
	details->env_cnt =
		snuma_record_strip(details->env_sup, details->env_cnt);
	for (int part = 0;
	     plans &&
	     (variable = snuma_record_variable(plans, record->job_id, part));
	     part++) {
		xrecalloc(details->env_sup, details->env_cnt + 2,
			  sizeof(char *));
		details->env_sup[details->env_cnt++] = variable;
	}
}
