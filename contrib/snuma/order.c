/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contrib/snuma/order.h"

#include <stdlib.h>

#include "common/slurm/tres.h"
#include "common/words.h"
#include "src/common/proc_args.h"

#define MAX_TASKS (1 << 24)
#define MAX_SHORT 65533

/* The option's number, or absent if it is not given. */
static uint32_t number_of(const options_t *options, const char *name, int most,
			  uint32_t absent)
{
	const char *value = setting(options, name), *at = value;
	int number = value ? snuma_take_count(&at, most) : 0;

	if (value && (!number || !snuma_take_end(&at)))
		die("--%s=%s: use a number from 1 to %d", name, value, most);
	return value ? (uint32_t)number : absent;
}

static void read_hosts(job_info_t *job, const char *value)
{
	const char *at = value;

	job->num_nodes = job->max_nodes = snuma_take_count(&at, MAX_SHORT);
	if (snuma_take_mark(&at, '-'))
		job->max_nodes = snuma_take_count(&at, MAX_SHORT);
	if (!job->num_nodes || job->max_nodes < job->num_nodes ||
	    !snuma_take_end(&at))
		die("--nodes=%s: use a number or a range, up to %d", value,
		    MAX_SHORT);
}

static void read_memory(job_info_t *job, const options_t *options)
{
	const char *per_cpu = setting(options, "mem-per-cpu");
	const char *value = per_cpu ? per_cpu : setting(options, "mem");

	if (per_cpu && setting(options, "mem"))
		die("give --mem or --mem-per-cpu, and not both");
	if (!value)
		return;
	job->pn_min_memory = str_to_mbytes(value);
	if (job->pn_min_memory > INT32_MAX)
		die("--mem%s=%s: use a size like 500M or 4G",
		    per_cpu ? "-per-cpu" : "", value);
	if (per_cpu && job->pn_min_memory)
		job->pn_min_memory |= MEM_PER_CPU;
}

static char *read_gpus(const options_t *options, const char *name,
		       const char *prefix)
{
	const char *value = setting(options, name);
	char *list = value ? xstrdup_printf("%s%s", prefix, value) : NULL;

	if (value && !snuma_tres_gpus(list))
		die("--%s=%s: that asks for no GPU", name, value);
	return list;
}

void order_imagine(job_info_t *job, const options_t *options)
{
	const char *hint = setting(options, "hint");

	*job = (job_info_t){
		.num_tasks = number_of(options, "ntasks", MAX_TASKS, 0),
		.cpus_per_task =
			number_of(options, "cpus-per-task", MAX_SHORT, 0),
		.ntasks_per_node =
			number_of(options, "ntasks-per-node", MAX_SHORT, 0),
		.threads_per_core = number_of(options, "threads-per-core",
					      SNUMA_MAX_THREADS, 0),
		.pn_min_memory = NO_VAL64,
		.shared = setting(options, "exclusive") ? JOB_SHARED_NONE :
							  NO_VAL16,
		.tres_per_task =
			read_gpus(options, "gpus-per-task", "gres/gpu:"),
		.tres_per_node = setting(options, "gres") ?
					 read_gpus(options, "gres", "gres/") :
					 read_gpus(options, "gpus-per-node",
						   "gres/gpu:"),
		.tres_per_job = read_gpus(options, "gpus", "gres/gpu:"),
		.req_nodes = (char *)setting(options, "nodelist"),
		.exc_nodes = (char *)setting(options, "exclude"),
	};
	job->bitflags = (job->num_tasks ? JOB_NTASKS_SET : 0) |
			(job->cpus_per_task ? JOB_CPUS_SET : 0);
	if (setting(options, "nodes"))
		read_hosts(job, setting(options, "nodes"));
	read_memory(job, options);
	if (hint && strcmp(hint, "nomultithread") != 0)
		die("--hint=%s: only nomultithread is understood here", hint);
	if (hint)
		job->threads_per_core = 1;
	if (job->req_nodes && !job->num_nodes) {
		hostlist_t *hosts = hostlist_create(job->req_nodes);

		job->num_nodes = hosts ? hostlist_count(hosts) : 0;
		FREE_NULL_HOSTLIST(hosts);
	}
}

void order_read_demand(snuma_demand_t *demand, const job_info_t *job,
		       const partition_info_t *partition)
{
	uint16_t type = partition ? slurm_conf.select_type_param :
				    SELECT_CORE | SELECT_MEMORY;
	uint64_t memory = job->pn_min_memory;
	snuma_counts_t counts = {
		.tasks = job->bitflags & JOB_NTASKS_SET ? job->num_tasks : 0,
		.tasks_per_host = snuma_limit(job->ntasks_per_node),
		.cpus = job->num_cpus,
		.min_hosts = job->num_nodes,
		.max_hosts = job->max_nodes,
	};

	if (memory == NO_VAL64 && partition)
		memory = partition->def_mem_per_cpu ?
				 partition->def_mem_per_cpu :
				 slurm_conf.def_mem_per_cpu;
	*demand = (snuma_demand_t){
		.cpus_per_task = MAX(snuma_limit(job->cpus_per_task), 1),
		.cpus_given = job->bitflags & JOB_CPUS_SET,
		.tasks_per_core = snuma_limit(job->ntasks_per_core),
		.threads_per_core = snuma_limit(job->threads_per_core),
		.whole_host = (partition && !partition->max_share) ||
			      job->shared == JOB_SHARED_NONE,
		.by_core = type & (SELECT_CORE | SELECT_SOCKET),
		.counts_memory = type & SELECT_MEMORY,
	};
	if (memory != NO_VAL64)
		snuma_tres_memory(demand, memory);
	snuma_demand_count(demand, &counts);
	snuma_tres_demand(demand, job->tres_per_task, job->tres_per_node,
			  job->tres_per_job);
}

/* Of Slurm's constraints, "a&b" and "a|b". Any other is taken to be met. */
static bool has_features(const node_info_t *node, const char *wanted)
{
	char *names;
	bool any, met;

	if (!wanted || strpbrk(wanted, "[(*") ||
	    (strchr(wanted, '|') && strpbrk(wanted, "&,")))
		return true;
	names = snuma_copy(wanted);
	any = strchr(wanted, '|');
	met = !any;
	for (char *rest = names; rest;) {
		bool has = lists_meet(strsep(&rest, "&|,"), node->features);

		met = any ? met || has : met && has;
	}
	free(names);
	return met;
}

static aside_t judge(const node_info_t *node, const snuma_host_t *host,
		     const job_info_t *job)
{
	if (!has_features(node, job->features) ||
	    (job->resv_name && !lists_meet(job->resv_name, node->resv_name)))
		return ASIDE_UNWANTED;
	if (IS_NODE_DOWN(node) || IS_NODE_DRAIN(node) || IS_NODE_FAIL(node) ||
	    IS_NODE_NO_RESPOND(node) || IS_NODE_FUTURE(node))
		return ASIDE_DOWN;
	if (node->resv_name && !job->resv_name)
		return ASIDE_RESERVED;
	return holders_hidden_cores(node, host) ? ASIDE_HIDDEN : ASIDE_KINDS;
}

void order_offer(order_t *order, const cluster_t *cluster,
		 const holders_t *holders, const job_info_t *job,
		 const partition_info_t *partition)
{
	uint64_t *hosts = cluster_of_partition(cluster, partition);
	uint64_t *excluded =
		cluster_named(cluster, job->exc_nodes ? job->exc_nodes : "");
	uint64_t *required =
		job->req_nodes ? cluster_named(cluster, job->req_nodes) : NULL;
	int named = 0;

	for (int i = 0; required && i < cluster->words; i++)
		named += __builtin_popcountll(required[i]);
	order->wanted = cluster_of_partition(cluster, partition);
	memset(order->aside, 0, sizeof(order->aside));
	snuma_each_host(host, hosts, cluster->words) {
		aside_t aside = judge(&cluster->nodes->node_array[host],
				      &holders->ledger->hosts[host], job);

		if (snuma_bits_test(excluded, host) ||
		    (required && named >= order->demand.max_hosts &&
		     !snuma_bits_test(required, host)))
			aside = ASIDE_UNWANTED;
		if (aside == ASIDE_KINDS)
			continue;
		order->aside[aside]++;
		snuma_bits_clear(hosts, host);
		if (aside == ASIDE_UNWANTED)
			snuma_bits_clear(order->wanted, host);
	}
	free(excluded);
	/* A host that is named and not on offer leaves the job none. */
	for (int i = 0; required && i < cluster->words; i++)
		if (required[i] & ~hosts[i])
			order->demand.min_hosts = order->demand.max_hosts =
				cluster->count + 1;
	order->offer = (snuma_offer_t){.ledger = holders->ledger,
				       .demand = &order->demand,
				       .hosts = hosts,
				       .required = required};
}

void order_free(order_t *order)
{
	free(order->wanted);
	free((void *)order->offer.hosts);
	free((void *)order->offer.required);
}
