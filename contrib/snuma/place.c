/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * snuma place: where such a job would go, on the cluster or on imagined hosts.
 */
#include <stdlib.h>
#include <unistd.h>

#include "common/explain.h"
#include "common/room.h"
#include "common/search.h"
#include "common/sizing.h"
#include "contrib/snuma/picture.h"
#include "contrib/snuma/plans.h"
#include "contrib/snuma/reasons.h"
#include "contrib/snuma/spread.h"

#define MAX_IMAGINED 65536
#define MIB_OF_A_CORE 1024 /* where a topology has no sizes */

static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyz";

struct placing {
	job_info_t job;
	cluster_t cluster; /* with no nodes, if they are imagined */
	holders_t holders;
	order_t order;
	char *place;
	snuma_plan_t plan;
	snuma_binding_t binding;
};

static snuma_spec_t read_topology(snuma_catalog_t *catalog, const char *source)
{
	snuma_numbering_t numbering = {.can_fence = true};
	snuma_spec_t spec = {.reserve = SNUMA_DEFAULT_RESERVE};
	const snuma_shape_t *shape;
	snuma_error_t cause;
	snuma_probe_t *probe = !strcmp(source, "host") ?
				       snuma_probe_create(NULL, &cause) :
			       strchr(source, ':') && access(source, F_OK) ?
				       snuma_probe_imagine(source, &cause) :
				       snuma_probe_create(source, &cause);
	char *report =
		probe ? snuma_probe_report(probe, &numbering, &cause) : NULL;

	if (!report ||
	    !snuma_hardware_parse(catalog, report, &spec.hardware, &cause))
		die("--topology=%s: %s", source, cause.text);
	shape = spec.hardware.shape;
	for (int node = 0; node < shape->node_count; node++)
		spec.memory += spec.hardware.memory[node];
	for (int node = 0, known = spec.memory > 0;
	     !known && node < shape->node_count; node++) {
		spec.hardware.memory[node] =
			MIB_OF_A_CORE * shape->core_count / shape->node_count;
		spec.memory += spec.hardware.memory[node];
	}
	snuma_each_domain(domain, shape, SNUMA_SOCKET)
		spec.sockets++;
	spec.usable = shape->domains[0].cores;
	spec.cpus_per_core = shape->threads;
	spec.gpus = spec.hardware.devices.gpu_count;
	snuma_probe_destroy(probe);
	free(report);
	return spec;
}

/* Hosts take the topologies in turn, and are as many as the job could use. */
static void imagine(struct placing *placing, const options_t *options)
{
	static snuma_spec_t specs[MAX_SETTINGS];
	order_t *order = &placing->order;
	int kinds = 0, count;

	if (options->partitions || placing->job.req_nodes ||
	    placing->job.exc_nodes)
		die("with --topology there are no partitions and no names of hosts");
	placing->cluster.catalog = snuma_catalog_create();
	for (int i = 0; i < options->setting_count; i++)
		if (!strcmp(options->settings[i].name, "topology"))
			specs[kinds++] =
				read_topology(placing->cluster.catalog,
					      options->settings[i].value);
	order_read_demand(&order->demand, &placing->job, NULL);
	order->demand.request = options->given.request;

	count = snuma_max(snuma_min(order->demand.max_hosts, MAX_IMAGINED),
			  kinds);
	order->offer = (snuma_offer_t){.ledger = snuma_ledger_create(count),
				       .demand = &order->demand};
	order->wanted =
		snuma_alloc(order->offer.ledger->words, sizeof(uint64_t));
	order->offer.hosts = order->wanted;
	for (int host = 0; host < count; host++) {
		snuma_ledger_define(order->offer.ledger, host,
				    &specs[host % snuma_max(kinds, 1)]);
		snuma_bits_set(order->wanted, host);
	}
	placing->place = snuma_copy("that topology");
}

/* Gives the job the hosts that count= comes to, as the controller would. */
static void take_whole_units(struct placing *placing,
			     const partition_info_t *partition,
			     const uint64_t *hosts)
{
	job_info_t *job = &placing->job;
	snuma_demand_t *demand = &placing->order.demand, wide = *demand;
	snuma_offer_t offer = {.ledger = placing->holders.ledger,
			       .demand = &wide,
			       .hosts = hosts};
	snuma_error_t cause;
	int count;

	if (!job->num_tasks)
		wide.max_hosts =
			job->max_nodes ? (int)job->max_nodes : INT32_MAX;
	count = snuma_room_whole_hosts(&offer, placing->place, &cause);
	if (count < 0)
		die("%s", cause.text);
	if (!count)
		return;
	job->num_nodes = job->max_nodes = count;
	job->shared = JOB_SHARED_NONE;
	order_read_demand(demand, job, partition);
	demand->request = wide.request;
}

static void ask_cluster(struct placing *placing, const options_t *options)
{
	cluster_t *cluster = &placing->cluster;
	snuma_demand_t *demand = &placing->order.demand;
	const partition_info_t *partition;
	snuma_policy_t policy;
	uint64_t *hosts;

	cluster_load(cluster);
	partition = cluster_partition(cluster, options->partitions);
	hosts = cluster_of_partition(cluster, partition);
	holders_load(&placing->holders, cluster, hosts, NULL);
	placing->place = snuma_format("partition %s", partition->name);

	order_read_demand(demand, &placing->job, partition);
	demand->request = options->given.request;
	policy = snuma_conf_apply(cluster->conf, partition->name,
				  &demand->request);
	if (policy.mode != SNUMA_MODE_ON)
		die("NUMA placement is not on in partition %s",
		    partition->name);
	take_whole_units(placing, partition, hosts);
	free(hosts);
	demand->fill = policy.fill;
	order_offer(&placing->order, cluster, &placing->holders, &placing->job,
		    partition);
}

/* Exits, as sbatch would, if the job could never run. */
static void admit(struct placing *placing)
{
	snuma_demand_t *demand = &placing->order.demand;
	snuma_offer_t ever = placing->order.offer;
	snuma_error_t cause;

	ever.hosts = placing->order.wanted;
	if (!snuma_request_check(&demand->request, &cause) ||
	    !snuma_sizing_settle(&ever, demand, placing->place, &cause) ||
	    (snuma_request_is_strict(&demand->request) &&
	     !snuma_explain_never(&ever, placing->place, &cause)))
		die("%s", cause.text);
	ever.moment = SNUMA_EMPTY;
	ever.hopeful = true;
	if (!snuma_search_succeeds(&ever))
		die("the hosts of %s have too few CPUs, too little memory or too few GPUs for such a job",
		    placing->place);
	snuma_demand_tighten(demand, ever.ledger->most_cpus);
}

static void mark_cores(char *marks, const snuma_host_t *host,
		       const snuma_plan_t *plan, int rank)
{
	picture_clear(marks, host);
	snuma_each_hold(hold, host)
		snuma_each_core(core, &hold->cores)
			marks[core] = MARK_OTHERS;
	for (int i = 0; i < plan->core_count; i++)
		marks[plan->cores[i]] = MARK_IDLE;
	for (int task = plan->tasks; task--;) {
		snuma_cores_t cores = snuma_plan_task_cores(plan, task);

		snuma_each_core(core, &cores)
			marks[core] =
				digits[(rank + task) % (int)strlen(digits)];
	}
}

static void describe_spot(json_object *object, struct placing *placing,
			  const snuma_spot_t *spot, int *rank)
{
	const snuma_offer_t *offer = &placing->order.offer;
	const snuma_host_t *host = &offer->ledger->hosts[spot->host];
	const node_info_msg_t *nodes = placing->cluster.nodes;
	snuma_view_t view;
	snuma_fit_t fit =
		snuma_offer_fit(offer, spot->host, spot->tasks, &view);
	snuma_hold_t hold = {.job = NO_VAL};
	char marks[SNUMA_MAX_CORES];

	json_put_new(object, "name",
		     nodes ? snuma_copy(nodes->node_array[spot->host].name) :
			     snuma_format("host%d", spot->host + 1));
	if (snuma_shape_is_flat(host->shape) ||
	    !snuma_fit(&fit, 0, &placing->plan)) {
		json_put_new(object, "note",
			     snuma_format("%d tasks; its shape is not known",
					  spot->tasks));
		*rank += spot->tasks;
		return;
	}
	mark_cores(marks, host, &placing->plan, *rank);
	snuma_binding_of_plan(&placing->binding, host->shape, &placing->plan,
			      fit.request);
	plans_describe(object, &placing->binding, rank);
	hold.cores = placing->binding.job_cores;
	snuma_ledger_take(offer->ledger, spot->host, &hold, &placing->plan);
	picture_describe(object, host, marks);
}

static void print(json_object *root, const char *place)
{
	const char *request = json_text(root, "request");

	printf("%s task%s of %s CPU%s in %s: %s\n", json_text(root, "tasks"),
	       json_number(root, "tasks") == 1 ? "" : "s",
	       json_text(root, "cpus_per_task"),
	       json_number(root, "cpus_per_task") == 1 ? "" : "s", place,
	       *request ? request : "no NUMA option");
	if (!json_number(root, "fits")) {
		puts("  It would wait:");
		reasons_print(root);
		return;
	}
	spread_print(root);
	json_each(host, root, "hosts") {
		putchar('\n');
		plans_print(host, json_text(root, "mem_policy"));
		if (json_count(host, "numa_nodes"))
			picture_print(host);
	}
	puts("\nA core shows the rank of its task in base 36, + if the job holds it idle, and # if another job does.");
}

int command_place(const options_t *options)
{
	static struct placing placing;
	const snuma_demand_t *demand = &placing.order.demand;
	json_object *root = json_object_new_object(), *hosts;
	snuma_choice_t choice = {0};
	int rank = 0;
	bool fits;

	order_imagine(&placing.job, options);
	if (setting(options, "topology"))
		imagine(&placing, options);
	else
		ask_cluster(&placing, options);
	admit(&placing);

	fits = snuma_search(&placing.order.offer, &choice);
	json_put_text(root, "request",
		      snuma_request_flags(&demand->request).text);
	json_put_text(root, "mem_policy", snuma_mem_name(demand->request.mem));

	json_put_number(root, "cpus_per_task", demand->cpus_per_task);
	if (fits) {
		json_put_number(root, "tasks", demand->tasks);
		json_put_flag(root, "fits", true);
		spread_describe(root, placing.order.offer.ledger->units,
				&choice);
	}
	hosts = json_put_array(root, "hosts");
	for (int i = 0; fits && i < choice.count; i++)
		describe_spot(json_append(hosts), &placing, &choice.spots[i],
			      &rank);
	if (!fits)
		reasons_describe(root, &placing.order, &placing.cluster);

	if (options->json)
		json_print(root);
	else if (options->svg && fits)
		picture_print_svg(root);
	else if (options->svg)
		die("such a job would wait, so there is no picture; leave --svg out to see why");
	else
		print(root, placing.place);
	json_object_put(root);
	snuma_choice_free(&choice);
	return 0;
}
