/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contrib/snuma/cluster.h"

#include <stdlib.h>

#include "common/slurm/record.h"
#include "src/common/uid.h"

static int by_name(const void *a, const void *b)
{
	return strcmp((*(node_info_t *const *)a)->name,
		      (*(node_info_t *const *)b)->name);
}

void cluster_load(cluster_t *cluster)
{
	*cluster = (cluster_t){.catalog = snuma_catalog_create(),
			       .conf = snuma_conf_load()};
	if (snuma_conf_fault(cluster->conf))
		complain("%s", snuma_conf_fault(cluster->conf));
	if (slurm_load_node(0, &cluster->nodes, SHOW_ALL | SHOW_MIXED))
		die("cannot list the nodes: %s", slurm_strerror(errno));

	cluster->fields =
		snuma_alloc(cluster->nodes->record_count, sizeof(char *));
	cluster->by_name = snuma_alloc(cluster->nodes->record_count,
				       sizeof(node_info_t *));
	for (uint32_t i = 0; i < cluster->nodes->record_count; i++)
		if (cluster->nodes->node_array[i].name)
			cluster->by_name[cluster->named++] =
				&cluster->nodes->node_array[i];
	qsort(cluster->by_name, cluster->named, sizeof(node_info_t *), by_name);
}

void cluster_free(cluster_t *cluster)
{
	slurm_free_node_info_msg(cluster->nodes);
	free(cluster->by_name);
	free(cluster->fields);
	snuma_catalog_destroy(cluster->catalog);
	snuma_conf_destroy(cluster->conf);
}

int cluster_find(const cluster_t *cluster, const char *host)
{
	node_info_t wanted = {.name = (char *)host}, *key = &wanted;
	node_info_t **found = bsearch(&key, cluster->by_name, cluster->named,
				      sizeof(node_info_t *), by_name);

	return found ? (int)(*found - cluster->nodes->node_array) : -1;
}

bool cluster_hardware(cluster_t *cluster, int host, snuma_hardware_t *hardware)
{
	const node_info_t *node = &cluster->nodes->node_array[host];
	const char *report = snuma_report_find(node->instance_type);
	snuma_numbering_t numbering = {.cores = node->sockets * node->cores,
				       .threads = node->threads,
				       .memory = (int64_t)node->real_memory};
	snuma_error_t ignored;

	if (!report && (!node->slurmd_start_time || IS_NODE_POWERED_DOWN(node)))
		report = snuma_conf_report(cluster->conf, node->name,
					   &numbering, &ignored);
	return report &&
	       snuma_hardware_parse(cluster->catalog, report, hardware, NULL) &&
	       hardware->shape->core_count == numbering.cores;
}

job_info_msg_t *cluster_jobs(uint16_t flags)
{
	job_info_msg_t *jobs;

	if (slurm_load_jobs(0, &jobs, SHOW_ALL | flags))
		die("cannot list the jobs: %s", slurm_strerror(errno));
	return jobs;
}

bool cluster_is_selected(const job_info_t *job, const options_t *options)
{
	return (!options->users ||
		lists_meet(options->users,
			   uid_to_string_cached(job->user_id))) &&
	       (!options->partitions ||
		lists_meet(options->partitions, job->partition));
}

char *cluster_record(const job_info_t *job)
{
	const char *found = snuma_record_find(job->system_comment);
	resource_allocation_response_msg_t *allocation;
	char *record = NULL;

	if (!found)
		return NULL;
	/* Plans that are too long for the comment are in the environment only.
	 */
	if (found[strcspn(found, ";}")] == '}' &&
	    (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job)) &&
	    !slurm_allocation_lookup(job->job_id, &allocation)) {
		record = snuma_record_from_env(allocation->environment,
					       (int)allocation->env_size,
					       job->job_id);
		slurm_free_resource_allocation_response_msg(allocation);
	}
	return record ? record : snuma_format("%s", found);
}

static void note_fields(const snuma_entry_t *entry, void *context)
{
	cluster_t *cluster = context;
	int host = cluster_find(cluster, entry->host);

	if (host >= 0)
		cluster->fields[host] = entry->fields;
}

static void forget_fields(const snuma_entry_t *entry, void *context)
{
	note_fields(&(snuma_entry_t){entry->host, NULL}, context);
}

void cluster_open_plans(cluster_t *cluster, const char *record)
{
	if (record)
		snuma_record_each(record, note_fields, cluster);
}

void cluster_close_plans(cluster_t *cluster, const char *record)
{
	if (record)
		snuma_record_each(record, forget_fields, cluster);
}
