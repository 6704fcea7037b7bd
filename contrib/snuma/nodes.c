/* SPDX-License-Identifier: GPL-2.0-or-later */
/* snuma nodes: each host's domains, what is free, and who holds which core. */
#include <stdlib.h>

#include "contrib/snuma/holders.h"
#include "contrib/snuma/picture.h"

static const char letters[] =
	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

static int by_job(const void *a, const void *b)
{
	uint32_t x = (*(const snuma_hold_t *const *)a)->job;
	uint32_t y = (*(const snuma_hold_t *const *)b)->job;

	return (x > y) - (x < y);
}

static void describe_jobs(json_object *object, const snuma_host_t *host,
			  char *marks)
{
	json_object *list = json_put_array(object, "jobs");
	const snuma_hold_t **holds;
	int count = 0;

	snuma_each_hold(hold, host)
		count++;
	holds = snuma_alloc(count, sizeof(snuma_hold_t *));
	count = 0;
	snuma_each_hold(hold, host)
		holds[count++] = hold;
	qsort(holds, count, sizeof(snuma_hold_t *), by_job);

	picture_clear(marks, host);
	for (int i = 0; i < count; i++) {
		char letter = letters[i % (int)strlen(letters)];
		json_object *item = json_append(list);

		snuma_each_core(core, &holds[i]->cores)
			marks[core] =
				strchr(letters, marks[core]) ||
						marks[core] == MARK_SHARED ?
					MARK_SHARED :
					letter;
		json_put_number(item, "id", holds[i]->job);
		json_put_text(item, "letter", (char[]){letter, '\0'});
		json_put_number(item, "cores", holds[i]->core_count);
		json_put_number(item, "memory_mib", holds[i]->claim.memory);
		json_put_flag(item, "local", holds[i]->claim.local);
	}
	free(holds);
}

static void describe_level(json_object *object, const snuma_host_t *host,
			   const char *key, snuma_level_t level)
{
	json_object *list = json_put_array(object, key);
	int usable[SNUMA_MAX_DOMAINS], free[SNUMA_MAX_DOMAINS];

	snuma_shape_count(host->shape, &host->usable, usable);
	snuma_shape_count(host->shape, &host->free, free);
	snuma_each_domain(domain, host->shape, level) {
		json_object *item = json_append(list);
		int at = domain->around[level];

		json_put_text(item, "cpus", picture_cpus(host->shape, at));
		json_put_number(item, "cores", usable[at]);
		json_put_number(item, "free_cores", free[at]);
	}
}

static json_object *describe(const node_info_t *node, const snuma_host_t *host)
{
	json_object *object = json_object_new_object();
	char *state = snuma_copy(node_state_string(node->node_state));
	int hidden = holders_hidden_cores(node, host);
	char marks[SNUMA_MAX_CORES];

	xstrtolower(state);
	json_put_text(object, "name", node->name);
	json_put_new(object, "state", state);
	json_put_number(object, "cores", host->core_count);
	json_put_number(object, "free_cores", host->free_count - hidden);
	json_put_number(object, "hidden_cores", hidden);
	json_put_number(object, "threads_per_core", node->threads);
	describe_jobs(object, host, marks);
	if (!snuma_shape_is_flat(host->shape))
		picture_describe(object, host, marks);
	return object;
}

static void print_count(int64_t count, const char *noun, const char *after)
{
	printf("%d %s%s%s", (int)count, noun, count == 1 ? "" : "s", after);
}

static int count_level(const snuma_shape_t *shape, snuma_level_t level)
{
	int count = 0;

	snuma_each_domain(domain, shape, level)
		count++;
	return count;
}

static void print_host(json_object *host, const snuma_shape_t *shape)
{
	int position = 0;

	printf("%s  %s  ", json_text(host, "name"), json_text(host, "state"));
	if (snuma_shape_is_flat(shape)) {
		fputs("shape not known, ", stdout);
	} else {
		print_count(count_level(shape, SNUMA_SOCKET), "socket", ", ");
		print_count(shape->node_count, "NUMA node", ", ");
		print_count(count_level(shape, SNUMA_L3), "L3", ", ");
	}
	print_count(json_number(host, "cores"), "core", " of ");
	print_count(json_number(host, "threads_per_core"), "thread", ", ");
	printf("%d free\n", (int)json_number(host, "free_cores"));
	if (!snuma_shape_is_flat(shape))
		picture_print(host);

	json_each(job, host, "jobs") {
		printf("%s%s job %u%s",
		       position % 6 ? ", " :
		       position     ? ",\n  " :
				      "  ",
		       json_text(job, "letter"),
		       (unsigned)json_number(job, "id"),
		       json_number(job, "local") ? " (local)" : "");
		position++;
	}
	if (position)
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
	       !memcmp(&x->devices, &y->devices, sizeof(x->devices)) &&
	       !memcmp(x->capacity, y->capacity,
		       x->shape->node_count * sizeof(int));
}

/* Describes a host with the idle ones after it that are alike, and moves on. */
static json_object *describe_row(const cluster_t *cluster,
				 const snuma_ledger_t *ledger,
				 const uint64_t *shown, int *host)
{
	const node_info_t *nodes = cluster->nodes->node_array;
	json_object *object = describe(&nodes[*host], &ledger->hosts[*host]);
	hostlist_t *alike = NULL;
	int first = *host;

	while ((*host = snuma_bits_next(shown, ledger->words, *host + 1)) >=
		       0 &&
	       look_alike(nodes, ledger->hosts, first, *host)) {
		if (!alike)
			alike = hostlist_create(nodes[first].name);
		hostlist_push_host(alike, nodes[*host].name);
	}
	if (alike) {
		char *names = hostlist_ranged_string_xmalloc(alike);

		json_object_set_string(json_object_object_get(object, "name"),
				       names);
		xfree(names);
		hostlist_destroy(alike);
	}
	return object;
}

static int by_id(const void *a, const void *b)
{
	uint32_t x = ((const job_info_t *)a)->job_id,
		 y = ((const job_info_t *)b)->job_id;

	return (x > y) - (x < y);
}

static void add_legend(json_object *host, const job_info_msg_t *sorted)
{
	json_object *legend = json_put_array(host, "legend");

	json_each(job, host, "jobs") {
		job_info_t key = {.job_id = json_number(job, "id")};
		const job_info_t *found =
			bsearch(&key, sorted->job_array, sorted->record_count,
				sizeof(key), by_id);
		json_object *item = json_append(legend);

		json_put_text(item, "letter", json_text(job, "letter"));
		json_put_new(item, "label",
			     snuma_format("job %u %.80s", key.job_id,
					  found->name ? found->name : ""));
	}
}

static void draw(const cluster_t *cluster, const holders_t *holders,
		 const uint64_t *shown, bool svg)
{
	json_object *root = json_object_new_object();
	json_object *list = json_put_array(root, "hosts");
	int host = snuma_bits_next(shown, cluster->words, 0);

	if (svg)
		qsort(holders->jobs->job_array, holders->jobs->record_count,
		      sizeof(job_info_t), by_id);
	while (host >= 0) {
		const snuma_shape_t *shape = holders->ledger->hosts[host].shape;
		json_object *object =
			describe_row(cluster, holders->ledger, shown, &host);

		if (svg) {
			add_legend(object, holders->jobs);
			json_object_array_add(list, object);
			continue;
		}
		print_host(object, shape);
		if (host >= 0)
			putchar('\n');
		json_object_put(object);
	}
	if (svg)
		picture_print_svg(root);
	json_object_put(root);
}

static void print_json(const cluster_t *cluster, const snuma_ledger_t *ledger,
		       const uint64_t *shown)
{
	size_t count = 0;

	snuma_each_host(number, shown, cluster->words) {
		const snuma_host_t *host = &ledger->hosts[number];
		json_object *object =
			describe(&cluster->nodes->node_array[number], host);

		if (!snuma_shape_is_flat(host->shape)) {
			describe_level(object, host, "sockets", SNUMA_SOCKET);
			describe_level(object, host, "l3s", SNUMA_L3);
		}
		json_print_item("hosts", object, &count);
		json_object_put(object);
	}
	json_print_end("hosts", count);
}

static void add_hosts(uint64_t *hosts, uint64_t *more, int words)
{
	for (int i = 0; i < words; i++)
		hosts[i] |= more[i];
	free(more);
}

static uint64_t *select_hosts(cluster_t *cluster, const options_t *options)
{
	uint64_t *shown = options->count ? cluster_named(cluster, "") :
					   cluster_all(cluster);
	uint64_t *members = cluster_named(cluster, "");
	char *names = xstrdup(options->partitions);

	for (int i = 0; i < options->count; i++)
		add_hosts(shown, cluster_named(cluster, options->arguments[i]),
			  cluster->words);
	for (char *rest = names; rest;)
		add_hosts(
			members,
			cluster_of_partition(
				cluster,
				cluster_partition(cluster, strsep(&rest, ","))),
			cluster->words);
	if (names)
		snuma_bits_and(shown, members, cluster->words);
	xfree(names);
	free(members);
	return shown;
}

int command_nodes(const options_t *options)
{
	static cluster_t cluster;
	static holders_t holders;
	uint64_t *shown;

	cluster_load(&cluster);
	shown = select_hosts(&cluster, options);
	holders_load(&holders, &cluster, shown, options->users);
	if (options->users)
		snuma_bits_and(shown, holders.theirs, cluster.words);
	if (options->json)
		print_json(&cluster, holders.ledger, shown);
	else
		draw(&cluster, &holders, shown, options->svg);
	free(shown);
	return 0;
}
