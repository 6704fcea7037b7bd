/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contrib/snuma/holders.h"

#include <stdlib.h>

#include "common/bounds.h"
#include "common/slurm/record.h"
#include "contrib/snuma/jobs.h"
#include "src/common/job_resources.h"
#include "src/common/uid.h"

static snuma_cores_t usable_cores(const node_info_t *node,
				  const snuma_shape_t *shape)
{
	snuma_cores_t usable = shape->domains[0].cores;
	int threads = MAX(node->threads, 1);
	bitstr_t *special;

	if (!node->cpu_spec_list)
		return usable;
	special = bit_alloc((bitoff_t)node->sockets * node->cores * threads);
	bit_unfmt(special, node->cpu_spec_list);
	for (int cpu = 0; cpu < shape->core_count * threads; cpu++)
		if (bit_test(special, cpu))
			snuma_cores_remove(&usable, cpu / threads);
	FREE_NULL_BITMAP(special);
	return usable;
}

int holders_count_gpus(const char *text, snuma_gpus_t *set)
{
	int total = 0;

	for (const char *at = text; at && *at; at += *at == ',') {
		const char *end = at + strcspn(at, ",("), *count = end;
		bool is_gpu = !strncmp(at, "gpu:", strlen("gpu:"));

		while (count > at && count[-1] != ':')
			count--;
		total += is_gpu ? (int)strtol(count, NULL, 10) : 0;
		at = *end == '(' ? strchrnul(end, ')') : end;
		if (is_gpu && !strncmp(end, "(IDX:", strlen("(IDX:"))) {
			char *list = xstrndup(end + 5, at - end - 5);
			bitstr_t *bits = bit_alloc(SNUMA_MAX_GPUS);

			if (!bit_unfmt(bits, list))
				*set |= snuma_gpus_from(bits);
			FREE_NULL_BITMAP(bits);
			xfree(list);
		}
		at += *at == ')';
	}
	return total;
}

static void define(snuma_ledger_t *ledger, cluster_t *cluster, int host)
{
	const node_info_t *node = &cluster->nodes->node_array[host];
	int cores = MAX(node->sockets * node->cores, 1);
	snuma_gpus_t ignored = 0;
	snuma_spec_t spec = {
		.cpus_per_core = MAX(node->cpus / cores, 1),
		.sockets = node->sockets,
		.gpus = holders_count_gpus(node->gres, &ignored),
		.reserve = snuma_conf_reserve(cluster->conf),
	};

	if (!cluster_hardware(cluster, host, &spec.hardware)) {
		snuma_hardware_flat(cluster->catalog, cores, 0, &spec.hardware);
		spec.awaited =
			!node->slurmd_start_time || IS_NODE_POWERED_DOWN(node);
	}
	spec.memory = snuma_hardware_memory(&spec.hardware,
					    (int64_t)node->real_memory,
					    (int64_t)node->mem_spec_limit);
	spec.usable = usable_cores(node, spec.hardware.shape);
	snuma_ledger_define(ledger, host, &spec);
	snuma_ledger_weigh(ledger, host,
			   (uint64_t)IS_NODE_POWERED_DOWN(node) << 32 |
				   node->weight);
}

struct entering {
	holders_t *holders;
	cluster_t *cluster;
	const job_info_t *job;
	snuma_request_t request;
	snuma_plan_t plan;
};

static void enter_share(struct entering *entering, int position, int host,
			const snuma_cores_t *cores)
{
	const job_info_t *job = entering->job;
	const job_resources_t *resources = job->job_resrcs;
	snuma_ledger_t *ledger = entering->holders->ledger;
	bool planned = snuma_plan_read(&entering->plan,
				       entering->cluster->fields[host],
				       ledger->hosts[host].shape, cores);
	snuma_hold_t hold = {
		.job = job->job_id,
		.end = job->end_time,
		.claim.local = snuma_request_is_local(&entering->request),
		.shares = resources->node_req == NODE_CR_AVAILABLE ||
			  IS_JOB_SUSPENDED(job),
	};

	if (!IS_JOB_SUSPENDED(job) || job->priority)
		hold.cores = *cores;
	if (resources->memory_allocated)
		hold.memory = (int64_t)resources->memory_allocated[position];
	if ((uint32_t)position < job->gres_detail_cnt)
		hold.gpus = holders_count_gpus(job->gres_detail_str[position],
					       &hold.gpu_set);
	hold.claim.memory = hold.memory;
	snuma_ledger_take(ledger, host, &hold,
			  planned ? &entering->plan : NULL);
	if (!planned && snuma_request_is_hard(&entering->request))
		snuma_bits_set(entering->holders->unplanned, host);
}

static void enter_excl(const struct entering *entering)
{
	const job_info_t *job = entering->job;
	snuma_request_t request = jobs_request(job);
	uint64_t *hosts = cluster_of_ranges(entering->cluster, job->node_inx);

	snuma_bounds_exclude(
		entering->holders->ledger, &request, hosts,
		&(snuma_hold_t){.job = job->job_id, .end = job->end_time});
	free(hosts);
}

static void enter(struct entering *entering, const uint64_t *hosts,
		  bool is_theirs)
{
	const job_info_t *job = entering->job;
	bitstr_t *bits = job->job_resrcs->core_bitmap;
	cluster_t *cluster = entering->cluster;
	int position = 0, offset = 0;
	char *record = NULL;
	bool open = false;

	for (const int32_t *range = job->node_inx; range && *range >= 0;
	     range += 2) {
		for (int host = range[0];
		     host <= range[1] && host < cluster->count;
		     host++, position++) {
			snuma_cores_t cores;
			uint16_t sockets, per_socket;

			if ((uint32_t)position >= job->job_resrcs->nhosts ||
			    get_job_resources_cnt(job->job_resrcs, position,
						  &sockets, &per_socket) ||
			    offset + sockets * per_socket > bit_size(bits))
				break;
			cores = snuma_cores_from(bits, offset,
						 sockets * per_socket);
			offset += sockets * per_socket;
			if (!snuma_bits_test(hosts, host))
				continue;
			if (!open) {
				entering->request = jobs_request(job);
				record = jobs_record(job);
				cluster_open_plans(cluster, record);
				open = true;
			}
			enter_share(entering, position, host, &cores);
			if (is_theirs)
				snuma_bits_set(entering->holders->theirs, host);
		}
	}
	cluster_close_plans(cluster);
	free(record);
	if (xstrstr(job->system_comment, "excl"))
		enter_excl(entering);
}

void holders_load(holders_t *holders, cluster_t *cluster, const uint64_t *hosts,
		  const char *users)
{
	struct entering entering = {.holders = holders, .cluster = cluster};
	snuma_error_t ignored;

	*holders = (holders_t){snuma_ledger_create(cluster->count),
			       jobs_load(SHOW_DETAIL),
			       snuma_alloc(cluster->words, sizeof(uint64_t)),
			       snuma_alloc(cluster->words, sizeof(uint64_t))};
	snuma_ledger_set_units(holders->ledger,
			       cluster_units(cluster, &ignored));
	snuma_each_host(host, hosts, cluster->words)
		define(holders->ledger, cluster, host);
	for (uint32_t i = 0; i < holders->jobs->record_count; i++) {
		const job_info_t *job = &holders->jobs->job_array[i];

		entering.job = job;
		if ((IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)) &&
		    job->job_resrcs && job->job_resrcs->core_bitmap)
			enter(&entering, hosts,
			      users &&
				      lists_meet(users, uid_to_string_cached(
								job->user_id)));
	}
}

int holders_hidden_cores(const node_info_t *node, const snuma_host_t *host)
{
	uint16_t cpus = 0;

	if (!(slurm_conf.private_data & PRIVATE_DATA_JOBS))
		return 0;
	snuma_read_allocated_cpus(node, &cpus);
	return snuma_max(cpus / host->cpus_per_core -
				 (host->core_count - host->free_count),
			 0);
}
