/* SPDX-License-Identifier: GPL-2.0-or-later */
/* snuma nodes: each host's domains, what is free, and who holds which core. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/binding.h"
#include "contrib/snuma/command.h"
#include "contrib/snuma/holders.h"

static const char letters[] =
	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

static char letter_of(int position)
{
	return letters[position % (int)strlen(letters)];
}

static char mark_of(const snuma_host_t *host, int core)
{
	char mark = snuma_cores_has(&host->usable, core) ? '.' : '-';
	int position = 0, holders = 0;

	snuma_each_hold(hold, host) {
		if (snuma_cores_has(&hold->cores, core))
			mark = holders++ ? '*' : letter_of(position);
		position++;
	}
	return mark;
}

/* A mark for each core, with a blank between L3s. */
static void put_picture(json_object *object, const snuma_host_t *host,
			const snuma_cores_t *cores)
{
	const snuma_shape_t *shape = host->shape;
	char picture[2 * SNUMA_MAX_CORES + 1], *at = picture;

	for (int i = 0; i < shape->domain_count; i++) {
		snuma_cores_t part = shape->domains[i].cores;

		snuma_cores_and(&part, cores);
		if (!snuma_shape_is_leaf(shape, i) || !snuma_cores_count(&part))
			continue;
		if (at > picture)
			*at++ = ' ';
		snuma_each_core(core, &part)
			*at++ = mark_of(host, core);
	}
	*at = '\0';
	json_put_text(object, "picture", picture);
}

static void put_cores(json_object *object, const snuma_host_t *host,
		      snuma_cores_t cores)
{
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
	char *list;

	snuma_binding_core_ids(host->shape, &cores, cpus);
	list = snuma_binding_list(cpus);
	json_put_text(object, "cpus", list);
	free(list);
	hwloc_bitmap_free(cpus);
	snuma_cores_and(&cores, &host->usable);
	json_put_number(object, "cores", snuma_cores_count(&cores));
	snuma_cores_and(&cores, &host->free);
	json_put_number(object, "free_cores", snuma_cores_count(&cores));
}

static void describe_nodes(json_object *object, const snuma_host_t *host)
{
	const snuma_shape_t *shape = host->shape;
	json_object *list = json_put_array(object, "numa_nodes"), *item;
	snuma_cores_t homeless = shape->domains[0].cores;

	for (int node = 0; node < shape->node_count; node++) {
		snuma_cores_t cores = {0};

		if (shape->node_domain[node] >= 0)
			cores = shape->domains[shape->node_domain[node]].cores;
		item = json_append(list);
		json_put_number(item, "id", shape->node_ids[node]);
		put_cores(item, host, cores);
		json_put_number(item, "memory_mib", host->capacity[node]);
		json_put_number(item, "free_memory_mib",
				snuma_max64(host->room[node], 0));
		put_picture(item, host, &cores);
		snuma_cores_minus(&homeless, &cores);
	}
	if (snuma_cores_count(&homeless)) {
		item = json_append(list);
		json_put_text(item, "id", NULL);
		put_cores(item, host, homeless);
		put_picture(item, host, &homeless);
	}
}

static void describe_level(json_object *object, const snuma_host_t *host,
			   const char *key, snuma_level_t level)
{
	json_object *list = json_put_array(object, key);

	for (int i = 0; i < host->shape->domain_count; i++)
		if (host->shape->domains[i].around[level] == i)
			put_cores(json_append(list), host,
				  host->shape->domains[i].cores);
}

static void describe_jobs(json_object *object, const snuma_host_t *host)
{
	json_object *list = json_put_array(object, "jobs");
	int position = 0;

	snuma_each_hold(hold, host) {
		json_object *item = json_append(list);

		json_put_number(item, "id", hold->job);
		json_put_text(item, "letter",
			      (char[]){letter_of(position++), '\0'});
		json_put_number(item, "cores", hold->core_count);
		json_put_number(item, "memory_mib", hold->claim.memory);
		json_object_object_add(
			item, "local",
			json_object_new_boolean(hold->claim.local));
	}
}

/* With PrivateData the node's record counts CPUs of jobs that are not listed.
 */
static int hidden_cores(node_info_t *node, const snuma_host_t *host)
{
	uint16_t cpus = 0;

	if (!(slurm_conf.private_data & PRIVATE_DATA_JOBS))
		return 0;
	slurm_get_select_nodeinfo(node->select_nodeinfo, SELECT_NODEDATA_SUBCNT,
				  NODE_STATE_ALLOCATED, &cpus);
	return snuma_max(cpus / host->cpus_per_core -
				 (host->core_count - host->free_count),
			 0);
}

static json_object *describe(node_info_t *node, const snuma_host_t *host)
{
	json_object *object = json_object_new_object();
	char *state = xstrdup(node_state_string(node->node_state));
	int hidden = hidden_cores(node, host);

	xstrtolower(state);
	json_put_text(object, "name", node->name);
	json_put_text(object, "state", state);
	json_put_number(object, "cores", host->core_count);
	json_put_number(object, "free_cores", host->free_count - hidden);
	json_put_number(object, "hidden_cores", hidden);
	json_put_number(object, "threads_per_core", node->threads);
	if (!snuma_shape_is_flat(host->shape)) {
		describe_level(object, host, "sockets", SNUMA_SOCKET);
		describe_nodes(object, host);
		describe_level(object, host, "l3s", SNUMA_L3);
	}
	describe_jobs(object, host);
	xfree(state);
	return object;
}

static void print_count(int64_t count, const char *noun, const char *after)
{
	printf("%" PRId64 " %s%s%s", count, noun, count == 1 ? "" : "s", after);
}

static void print_nodes(json_object *host)
{
	size_t count = json_count(host, "numa_nodes");
	int width = (int)strlen("CPUS");

	for (size_t i = 0; i < count; i++)
		width = snuma_max(
			width,
			(int)strlen(json_text(json_item(host, "numa_nodes", i),
					      "cpus")));
	printf("  NUMA  %-*s  FREE CORES  %22s  HOLDERS\n", width, "CPUS",
	       "FREE MEMORY");
	for (size_t i = 0; i < count; i++) {
		json_object *node = json_item(host, "numa_nodes", i);
		const char *id = json_text(node, "id");
		char *cores =
			snuma_format("%s of %s", json_text(node, "free_cores"),
				     json_text(node, "cores"));
		char *memory = snuma_format(
			"%s of %s",
			snuma_amount(json_number(node, "free_memory_mib")).text,
			snuma_amount(json_number(node, "memory_mib")).text);

		printf("  %4s  %-*s  %10s  %22s  %s\n", id ? id : "none", width,
		       json_text(node, "cpus"), cores, id ? memory : "",
		       json_text(node, "picture"));
		free(cores);
		free(memory);
	}
}

static void print_host(json_object *host, const char *names)
{
	int64_t nodes = 0;

	for (size_t i = 0; i < json_count(host, "numa_nodes"); i++)
		nodes += json_text(json_item(host, "numa_nodes", i), "id") !=
			 NULL;
	printf("%s  %s  ", names, json_text(host, "state"));
	if (nodes) {
		print_count((int64_t)json_count(host, "sockets"), "socket",
			    ", ");
		print_count(nodes, "NUMA node", ", ");
		print_count((int64_t)json_count(host, "l3s"), "L3", ", ");
	} else {
		fputs("shape not known, ", stdout);
	}
	print_count(json_number(host, "cores"), "core", " of ");
	print_count(json_number(host, "threads_per_core"), "thread", ", ");
	printf("%s free\n", json_text(host, "free_cores"));
	if (nodes)
		print_nodes(host);

	for (size_t i = 0; i < json_count(host, "jobs"); i++) {
		json_object *job = json_item(host, "jobs", i);

		printf("%s%s job %s%s",
		       i % 6 ? ", " :
		       i     ? ",\n  " :
			       "  ",
		       json_text(job, "letter"), json_text(job, "id"),
		       json_number(job, "local") ? " (local)" : "");
	}
	if (json_count(host, "jobs"))
		putchar('\n');
	if (json_number(host, "hidden_cores"))
		printf("  Jobs that you may not see hold %s more of these cores, and memory.\n",
		       json_text(host, "hidden_cores"));
}

static bool look_alike(const node_info_t *nodes, const snuma_host_t *hosts,
		       int a, int b)
{
	const snuma_host_t *x = &hosts[a], *y = &hosts[b];

	return !x->holds && !y->holds && x->shape == y->shape &&
	       nodes[a].node_state == nodes[b].node_state &&
	       !IS_NODE_MIXED((&nodes[a])) &&
	       nodes[a].threads == nodes[b].threads &&
	       snuma_cores_equal(&x->usable, &y->usable) &&
	       !memcmp(x->capacity, y->capacity,
		       x->shape->node_count * sizeof(int));
}

/* Idle hosts in a row that are alike are drawn once. */
static void print_hosts(const cluster_t *cluster, const snuma_ledger_t *ledger,
			const uint64_t *shown)
{
	node_info_t *nodes = cluster->nodes->node_array;
	int host = snuma_bits_next(shown, ledger->words, 0);

	while (host >= 0) {
		json_object *object =
			describe(&nodes[host], &ledger->hosts[host]);
		hostlist_t *alike = hostlist_create(NULL);
		int first = host;
		char *names;

		do {
			hostlist_push_host(alike, nodes[host].name);
			host = snuma_bits_next(shown, ledger->words, host + 1);
		} while (host >= 0 &&
			 look_alike(nodes, ledger->hosts, first, host));
		names = hostlist_ranged_string_xmalloc(alike);
		print_host(object, names);
		if (host >= 0)
			putchar('\n');
		xfree(names);
		hostlist_destroy(alike);
		json_object_put(object);
	}
}

static void select_named(const cluster_t *cluster, const char *list,
			 uint64_t *shown)
{
	hostlist_t *names = hostlist_create(list);
	char *name;

	if (!names)
		die("\"%s\" is not a list of hosts", list);
	while ((name = hostlist_shift(names))) {
		int host = cluster_find(cluster, name);

		if (host < 0)
			die("there is no node %s", name);
		snuma_bits_set(shown, host);
		free(name);
	}
	hostlist_destroy(names);
}

static void keep_partitions(const cluster_t *cluster, const char *wanted,
			    uint64_t *shown, int words)
{
	partition_info_msg_t *partitions;
	bool known = false;

	if (slurm_load_partitions(0, &partitions, SHOW_ALL))
		die("cannot list the partitions: %s", slurm_strerror(errno));
	for (uint32_t i = 0; i < partitions->record_count; i++)
		known |=
			lists_meet(wanted, partitions->partition_array[i].name);
	if (!known)
		die("there is no partition %s", wanted);
	slurm_populate_node_partitions(cluster->nodes, partitions);
	snuma_each_host(host, shown, words)
		if (!lists_meet(wanted,
				cluster->nodes->node_array[host].partitions))
			snuma_bits_clear(shown, host);
	slurm_free_partition_info_msg(partitions);
}

int command_nodes(const options_t *options)
{
	snuma_ledger_t *ledger;
	uint64_t *shown, *theirs;
	cluster_t cluster;
	int words;

	cluster_load(&cluster);
	words = snuma_bits_words((int)cluster.nodes->record_count);
	shown = snuma_alloc(words, sizeof(uint64_t));
	theirs = snuma_alloc(words, sizeof(uint64_t));
	for (int i = 0; i < options->count; i++)
		select_named(&cluster, options->arguments[i], shown);
	for (int i = 0; !options->count && i < cluster.named; i++)
		snuma_bits_set(shown, (int)(cluster.by_name[i] -
					    cluster.nodes->node_array));
	if (options->partitions)
		keep_partitions(&cluster, options->partitions, shown, words);
	ledger = holders_load(&cluster, options->users, theirs);
	for (int i = 0; options->users && i < words; i++)
		shown[i] &= theirs[i];

	if (options->json) {
		json_object *root = json_object_new_object();
		json_object *list = json_put_array(root, "hosts");

		snuma_each_host(host, shown, words)
			json_object_array_add(
				list, describe(&cluster.nodes->node_array[host],
					       &ledger->hosts[host]));
		json_print(root);
		json_object_put(root);
	} else {
		print_hosts(&cluster, ledger, shown);
	}
	free(shown);
	free(theirs);
	snuma_ledger_destroy(ledger);
	cluster_free(&cluster);
	return 0;
}
