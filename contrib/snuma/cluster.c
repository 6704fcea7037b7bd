/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contrib/snuma/cluster.h"

#include <stdlib.h>

#include "common/slurm/record.h"

void cluster_load(cluster_t *cluster)
{
	slurm_init(NULL);
	*cluster = (cluster_t){.catalog = snuma_catalog_create(),
			       .conf = snuma_conf_load()};
	if (slurm_load_node(0, &cluster->nodes, SHOW_ALL | SHOW_MIXED))
		die("cannot list the nodes: %s", slurm_strerror(errno));

	cluster->count = (int)cluster->nodes->record_count;
	cluster->words = snuma_bits_words(cluster->count);
	cluster->fields = snuma_alloc(cluster->count, sizeof(char *));
	cluster->opened = snuma_alloc(cluster->count, sizeof(int));
	cluster->hardware =
		snuma_alloc(cluster->count, sizeof(snuma_hardware_t));
	hcreate_r(2 * (size_t)cluster->count + 1, &cluster->by_name);
	for (int i = 0; i < cluster->count; i++) {
		node_info_t *node = &cluster->nodes->node_array[i];
		ENTRY *entry;

		if (node->name)
			hsearch_r((ENTRY){node->name, node}, ENTER, &entry,
				  &cluster->by_name);
	}
}

int cluster_find(const cluster_t *cluster, const char *host)
{
	ENTRY *entry;

	if (!hsearch_r((ENTRY){(char *)host, NULL}, FIND, &entry,
		       (struct hsearch_data *)&cluster->by_name))
		return -1;
	return (int)((node_info_t *)entry->data - cluster->nodes->node_array);
}

static bool read_hardware(cluster_t *cluster, const node_info_t *node,
			  snuma_hardware_t *hardware)
{
	const char *report = snuma_report_find(node->instance_type);
	snuma_numbering_t numbering = {.cores = node->sockets * node->cores,
				       .threads = node->threads,
				       .memory = (int64_t)node->real_memory};
	snuma_error_t ignored;

	if (!report && (!node->slurmd_start_time || IS_NODE_POWERED_DOWN(node)))
		report = snuma_conf_report(cluster->conf, node->name,
					   &numbering, &ignored);
	if (!report ||
	    !snuma_hardware_parse(cluster->catalog, report, hardware, NULL) ||
	    hardware->shape->core_count != numbering.cores)
		return false;
	snuma_conf_place_gpus(cluster->conf, node->name, hardware, NULL);
	return true;
}

bool cluster_hardware(cluster_t *cluster, int host, snuma_hardware_t *hardware)
{
	if (cluster->hardware[host].shape) {
		*hardware = cluster->hardware[host];
		return true;
	}
	if (!read_hardware(cluster, &cluster->nodes->node_array[host],
			   hardware))
		return false;
	cluster->hardware[host] = *hardware;
	return true;
}

uint64_t *cluster_all(const cluster_t *cluster)
{
	uint64_t *hosts = snuma_alloc(cluster->words, sizeof(uint64_t));

	for (int i = 0; i < cluster->count; i++)
		if (cluster->nodes->node_array[i].name)
			snuma_bits_set(hosts, i);
	return hosts;
}

uint64_t *cluster_named(const cluster_t *cluster, const char *hostlist)
{
	uint64_t *hosts = snuma_alloc(cluster->words, sizeof(uint64_t));
	hostlist_t *names = hostlist_create(hostlist);

	if (!names)
		die("\"%s\" is not a list of hosts", hostlist);
	for (char *name; (name = hostlist_shift(names)); free(name)) {
		int host = cluster_find(cluster, name);

		if (host < 0)
			die("there is no node %s", name);
		snuma_bits_set(hosts, host);
	}
	hostlist_destroy(names);
	return hosts;
}

const partition_info_t *cluster_partition(cluster_t *cluster, const char *name)
{
	if (!cluster->partitions &&
	    slurm_load_partitions(0, &cluster->partitions, SHOW_ALL))
		die("cannot list the partitions: %s", slurm_strerror(errno));
	for (uint32_t i = 0; i < cluster->partitions->record_count; i++) {
		const partition_info_t *partition =
			&cluster->partitions->partition_array[i];

		if (name ? !strcmp(name, partition->name) :
			   (partition->flags & PART_FLAG_DEFAULT))
			return partition;
	}
	if (name)
		die("there is no partition %s", name);
	die("there is no default partition; give -p");
}

uint64_t *cluster_of_ranges(const cluster_t *cluster, const int32_t *ranges)
{
	uint64_t *hosts = snuma_alloc(cluster->words, sizeof(uint64_t));

	for (const int32_t *range = ranges; range && *range >= 0; range += 2)
		for (int i = range[0]; i <= range[1] && i < cluster->count; i++)
			if (cluster->nodes->node_array[i].name)
				snuma_bits_set(hosts, i);
	return hosts;
}

uint64_t *cluster_of_partition(const cluster_t *cluster,
			       const partition_info_t *partition)
{
	return partition ? cluster_of_ranges(cluster, partition->node_inx) :
			   cluster_all(cluster);
}

static int find_host(const char *name, void *cluster)
{
	return cluster_find(cluster, name);
}

snuma_units_t *cluster_units(const cluster_t *cluster, snuma_error_t *error)
{
	const snuma_network_t *network = snuma_conf_network(cluster->conf);
	snuma_roll_t roll = {cluster->count, 0, find_host, (void *)cluster};
	topo_info_response_msg_t *message;
	snuma_units_t *units;
	char *topology = NULL;

	for (int i = 0; i < cluster->count; i++)
		roll.named += cluster->nodes->node_array[i].name != NULL;
	if (!network->line_count && !snuma_load_topology(&message))
		topology = snuma_network_print(message);
	units = snuma_network_units(network, topology, &roll, error);
	if (snuma_conf_fault(cluster->conf))
		snuma_fail(error, "%s", snuma_conf_fault(cluster->conf));
	free(topology);
	return units;
}

static void note_fields(const snuma_entry_t *entry, void *context)
{
	cluster_t *cluster = context;
	int host = cluster_find(cluster, entry->host);

	if (host < 0 || cluster->fields[host])
		return;
	cluster->fields[host] = entry->fields;
	cluster->opened[cluster->open_count++] = host;
}

void cluster_open_plans(cluster_t *cluster, const char *record)
{
	if (record)
		snuma_record_each(record, note_fields, cluster);
}

void cluster_close_plans(cluster_t *cluster)
{
	while (cluster->open_count)
		cluster->fields[cluster->opened[--cluster->open_count]] = NULL;
}
