/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contrib/snuma/holders.h"

#include <stdlib.h>

#include "common/slurm/record.h"
#include "contrib/snuma/command.h"
#include "src/common/job_resources.h"
#include "src/common/uid.h"

struct loading {
	cluster_t *cluster;
	snuma_ledger_t *ledger;
};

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

static void define(struct loading *loading, int host)
{
	cluster_t *cluster = loading->cluster;
	const node_info_t *node = &cluster->nodes->node_array[host];
	int cores = MAX(node->sockets * node->cores, 1);
	snuma_spec_t spec = {
		.cpus_per_core = MAX(node->cpus / cores, 1),
		.memory = (int64_t)(node->real_memory - node->mem_spec_limit),
		.reserve = snuma_conf_reserve(cluster->conf),
	};

	if (!cluster_hardware(cluster, host, &spec.hardware))
		snuma_hardware_flat(cluster->catalog, cores, 0, &spec.hardware);
	spec.usable = usable_cores(node, spec.hardware.shape);
	snuma_ledger_define(loading->ledger, host, &spec);
}

static void enter_share(struct loading *loading, const job_info_t *job,
			int position, int host, snuma_hold_t hold)
{
	job_resources_t *resources = job->job_resrcs;
	bitstr_t *bits = copy_job_resources_node(resources, position);
	snuma_plan_t plan;
	bool planned;

	if (!bits)
		return;
	hold.cores = snuma_cores_from(bits, 0, (int)bit_size(bits));
	planned = snuma_plan_read(&plan, loading->cluster->fields[host],
				  loading->ledger->hosts[host].shape,
				  &hold.cores);
	if (IS_JOB_SUSPENDED(job) && !job->priority)
		hold.cores = (snuma_cores_t){0};
	if (resources->memory_allocated)
		hold.memory = (int64_t)resources->memory_allocated[position];
	hold.claim.memory = hold.memory;
	snuma_ledger_take(loading->ledger, host, &hold, planned ? &plan : NULL);
	FREE_NULL_BITMAP(bits);
}

static void enter(struct loading *loading, const job_info_t *job,
		  uint64_t *theirs)
{
	hostlist_t *names = hostlist_create(job->nodes);
	char *record = cluster_record(job), *name;
	/* Holds are kept in the order of their ends, and shown in that of their
	 * ids. */
	snuma_hold_t hold = {.job = job->job_id, .end = job->job_id};
	snuma_request_t request = {0};

	if (record)
		snuma_record_request(record, &request, NULL);
	cluster_open_plans(loading->cluster, record);
	hold.claim.local = snuma_request_is_local(&request);
	for (int i = 0; (name = hostlist_shift(names)); i++) {
		int host = cluster_find(loading->cluster, name);

		if (host >= 0)
			enter_share(loading, job, i, host, hold);
		if (host >= 0 && theirs)
			snuma_bits_set(theirs, host);
		free(name);
	}
	cluster_close_plans(loading->cluster, record);
	hostlist_destroy(names);
	free(record);
}

snuma_ledger_t *holders_load(cluster_t *cluster, const char *users,
			     uint64_t *theirs)
{
	int count = (int)cluster->nodes->record_count;
	struct loading loading = {cluster, snuma_ledger_create(count)};
	job_info_msg_t *jobs = cluster_jobs(SHOW_DETAIL);

	for (int host = 0; host < count; host++)
		if (cluster->nodes->node_array[host].name)
			define(&loading, host);
	for (uint32_t i = 0; i < jobs->record_count; i++) {
		const job_info_t *job = &jobs->job_array[i];
		bool is_theirs =
			users &&
			lists_meet(users, uid_to_string_cached(job->user_id));

		if ((IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)) &&
		    job->job_resrcs && job->job_resrcs->core_bitmap)
			enter(&loading, job, is_theirs ? theirs : NULL);
	}
	slurm_free_job_info_msg(jobs);
	return loading.ledger;
}
