/* SPDX-License-Identifier: GPL-2.0-or-later */
/* snuma units: the tree of units, with what is free in each. */
#include <stdlib.h>

#include "common/sizing.h"
#include "common/slots.h"
#include "contrib/snuma/order.h"

#define BAR 20

struct figures {
	int hosts, idle;
	int64_t cpus, free_cpus, slots;

	int first_child, next; /* or -1 */
};

struct drawing {
	cluster_t cluster;
	holders_t holders;
	const snuma_units_t *units;
	struct figures *figures;
};

static void count_host(struct drawing *drawing, int number, bool offered,
		       int slots)
{
	const snuma_host_t *host = &drawing->holders.ledger->hosts[number];
	const snuma_units_t *units = drawing->units;

	for (int grain = 0; grain < units->grains.count; grain++) {
		int unit = units->unit_of[grain][number];
		struct figures *figures = &drawing->figures[snuma_max(unit, 0)];

		if (unit < 0)
			continue;
		figures->hosts++;
		figures->idle += offered && !host->holds;
		figures->cpus += host->core_count * host->cpus_per_core;
		figures->free_cpus +=
			offered * host->free_count * host->cpus_per_core;
		figures->slots += slots;
	}
}

/* A unit is a job's own if that job closes every host of it. */
static uint32_t closer_of(const snuma_ledger_t *ledger,
			  const snuma_unit_t *unit)
{
	uint32_t job = 0;

	for (int i = 0; i < unit->host_count; i++) {
		const snuma_hold_t *hold = ledger->hosts[unit->hosts[i]].holds;

		if (!hold || !hold->closes || (job && hold->job != job))
			return 0;
		job = hold->job;
	}
	return job;
}

/* Slots are for the task that the options describe, or else for one CPU. */
static void count(struct drawing *drawing, const options_t *options)
{
	cluster_t *cluster = &drawing->cluster;
	const partition_info_t *partition =
		options->partitions ?
			cluster_partition(cluster, options->partitions) :
			NULL;
	int *slots = snuma_alloc(cluster->count, sizeof(int));
	snuma_choice_t hosts = {0};
	snuma_error_t cause;
	snuma_offer_t ever;
	job_info_t job;
	order_t order;

	order_imagine(&job, options);
	order_read_demand(&order.demand, &job, partition);
	order.demand.request = options->given.request;
	if (partition)
		snuma_conf_apply(cluster->conf, partition->name,
				 &order.demand.request);
	order_offer(&order, cluster, &drawing->holders, &job, partition);
	ever = order.offer;
	ever.hosts = order.wanted;
	if (!snuma_sizing_settle(&ever, &order.demand, "the cluster", &cause))
		die("%s", cause.text);
	snuma_slots_survey(&order.offer, 1, &hosts);
	for (int i = 0; i < hosts.count; i++)
		slots[hosts.spots[i].host] = hosts.spots[i].tasks;
	snuma_each_host(host, order.wanted, cluster->words)
		count_host(drawing, host,
			   snuma_bits_test(order.offer.hosts, host),
			   slots[host]);
	snuma_choice_free(&hosts);
	order_free(&order);
	free(slots);
}

static char *list_hosts(const cluster_t *cluster, const snuma_unit_t *unit)
{
	hostlist_t *names = hostlist_create(NULL);
	char *ranged, *text;

	for (int i = 0; i < unit->host_count; i++)
		hostlist_push_host(
			names, cluster->nodes->node_array[unit->hosts[i]].name);
	ranged = hostlist_ranged_string_xmalloc(names);
	text = snuma_copy(ranged);
	xfree(ranged);
	hostlist_destroy(names);
	return text;
}

static void describe(const struct drawing *drawing, int first,
		     json_object *list)
{
	for (int at = first; at >= 0; at = drawing->figures[at].next) {
		const snuma_unit_t *unit = &drawing->units->units[at];
		const struct figures *figures = &drawing->figures[at];
		uint32_t job = closer_of(drawing->holders.ledger, unit);
		json_object *item;

		if (!figures->hosts)
			continue;
		item = json_append(list);
		json_put_text(item, "name", unit->name);
		json_put_text(item, "type",
			      drawing->units->grains.names[unit->grain]);
		json_put_new(item, "nodes",
			     list_hosts(&drawing->cluster, unit));
		json_put_number(item, "hosts", figures->hosts);
		json_put_number(item, "idle_hosts", figures->idle);
		json_put_number(item, "cpus", figures->cpus);
		json_put_number(item, "free_cpus", figures->free_cpus);
		json_put_number(item, "free_slots", figures->slots);
		if (job)
			json_put_number(item, "exclusive_job", job);
		describe(drawing, figures->first_child,
			 json_put_array(item, "units"));
	}
}

static int measure(json_object *tree, int indent)
{
	int width = 0;

	json_each(unit, tree, "units")
		width = snuma_max(
			snuma_max(width, measure(unit, indent + 3)),
			indent + (int)(strlen(json_text(unit, "type")) + 1 +
				       strlen(json_text(unit, "name"))));
	return width;
}

static void print_figures(json_object *unit)
{
	int64_t cpus = snuma_max64(json_number(unit, "cpus"), 1);
	int64_t used = cpus - json_number(unit, "free_cpus");
	int marks = (int)((used * BAR + cpus - 1) / cpus);

	printf("  %10s  %5s of %-5s  ", json_text(unit, "free_slots"),
	       json_text(unit, "idle_hosts"), json_text(unit, "hosts"));
	for (int i = 0; i < BAR; i++)
		putchar(i < marks ? '#' : '.');
	if (!json_count(unit, "units"))
		printf("  %s", json_text(unit, "nodes"));
	if (json_text(unit, "exclusive_job"))
		printf("  kept for job %s", json_text(unit, "exclusive_job"));
	putchar('\n');
}

/* stem is the lines that lead down past this level, or NULL at the top. */
static void print(json_object *tree, const char *stem, int width)
{
	size_t left = json_count(tree, "units");

	json_each(unit, tree, "units") {
		bool last = !--left;
		char *deeper = stem ? snuma_format("%s%s", stem,
						   last ? "   " : "|  ") :
				      snuma_copy("");
		int used = printf("%s%s%s %s", stem ? stem : "",
				  !stem ? "" :
				  last  ? "`- " :
					  "|- ",
				  json_text(unit, "type"),
				  json_text(unit, "name"));

		printf("%*s", width - used, "");
		print_figures(unit);
		print(unit, deeper, width);
		free(deeper);
	}
}

/* Lists each unit among its parent's children. Returns the first with none. */
static int link_units(const struct drawing *drawing)
{
	struct figures *figures = drawing->figures;
	int top = -1;

	for (int i = 0; i < drawing->units->count; i++)
		figures[i].first_child = -1;
	for (int i = drawing->units->count; i--;) {
		int parent = drawing->units->units[i].parent;
		int *first = parent < 0 ? &top : &figures[parent].first_child;

		figures[i].next = *first;
		*first = i;
	}
	return top;
}

int command_units(const options_t *options)
{
	static struct drawing drawing;
	json_object *root = json_object_new_object();
	snuma_error_t cause;
	uint64_t *all;

	cluster_load(&drawing.cluster);
	all = cluster_all(&drawing.cluster);
	holders_load(&drawing.holders, &drawing.cluster, all, NULL);
	free(all);
	drawing.units = drawing.holders.ledger->units;
	if (!drawing.units || snuma_conf_fault(drawing.cluster.conf)) {
		snuma_units_destroy(cluster_units(&drawing.cluster, &cause));
		die("%s",
		    cause.text[0] ?
			    cause.text :
			    "the cluster has no units; they come from Slurm's tree or blocks, or from UnitName lines in numa.conf");
	}
	drawing.figures =
		snuma_alloc(drawing.units->count, sizeof(struct figures));
	count(&drawing, options);
	describe(&drawing, link_units(&drawing), json_put_array(root, "units"));
	if (options->json) {
		json_print(root);
	} else {
		int width = snuma_max(measure(root, 0), 4);

		printf("%-*s  FREE SLOTS  %-14s  CPUS NOT FREE\n", width,
		       "UNIT", "  IDLE HOSTS");
		print(root, NULL, width);
	}
	json_object_put(root);
	return 0;
}
