/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/census.h"

#include <limits.h>
#include <stdlib.h>

typedef enum {
	REPORTED,
	AWAITED, /* not booted; Topology= may describe it */
	SILENT,  /* booted, and has said nothing that we can use */
} source_t;

/* All of a node's record that its spec depends on, but for the report. */
struct facts {
	const node_record_t *node;
	uint64_t memory, gpus;
	int cores, cpus, usable_cpus;
	int source;
	bool specialised, restricted;
};

struct entry {
	struct facts facts;
	time_t started; /* when the slurmd that made the report did */
	char *report;
	bool logged; /* that the report is of no use */
};

struct snuma_census {
	snuma_conf_t *conf;
	snuma_journal_t *journal;
	snuma_catalog_t *catalog;
	struct entry *entries;
	int count;
};

snuma_census_t *snuma_census_create(snuma_conf_t *conf,
				    snuma_journal_t *journal)
{
	snuma_census_t *census = snuma_alloc(1, sizeof(*census));

	census->conf = conf;
	census->journal = journal;
	census->catalog = snuma_catalog_create();
	return census;
}

void snuma_census_destroy(snuma_census_t *census)
{
	if (!census)
		return;
	for (int i = 0; i < census->count; i++)
		free(census->entries[i].report);
	free(census->entries);
	snuma_catalog_destroy(census->catalog);
	free(census);
}

static struct entry *entry_of(snuma_census_t *census, const node_record_t *node)
{
	if (census->count < node_record_count) {
		census->entries =
			snuma_resize(census->entries, node_record_count,
				     sizeof(struct entry));
		memset(census->entries + census->count, 0,
		       (node_record_count - census->count) *
			       sizeof(struct entry));
		census->count = node_record_count;
	}
	return &census->entries[node->index];
}

static bool has_booted(const node_record_t *node)
{
	return node->slurmd_start_time && !IS_NODE_POWERED_DOWN(node) &&
	       !IS_NODE_POWERING_DOWN(node) && !IS_NODE_POWERING_UP(node) &&
	       !IS_NODE_FUTURE(node);
}

/*
 * A power-down erases the report from the node's record, and so may an admin.
 * It is forgotten only when another slurmd starts and brings none.
 */
static bool update_report(const snuma_census_t *census, struct entry *entry,
			  const node_record_t *node)
{
	const char *report = snuma_report_find(node->instance_type);
	bool forget =
		entry->facts.node != node ||
		(has_booted(node) && entry->started != node->slurmd_start_time);

	if (report)
		entry->started = node->slurmd_start_time;
	if (report ? !xstrcmp(report, entry->report) :
		     !entry->report || !forget)
		return false;
	if (report && entry->report && entry->facts.node == node) {
		info("select/cons_tres_numa: node %s reports other hardware than before",
		     node->name);
		snuma_journal_add(census->journal,
				  &(snuma_event_t){.kind = "shape",
						   .hosts = node->name,
						   .detail = report});
	}
	free(entry->report);
	entry->report = report ? snuma_format("%s", report) : NULL;
	return true;
}

static uint64_t count_gpus(const node_record_t *node)
{
	return node->gres_list ? gres_node_config_cnt(node->gres_list, "gpu") :
				 0;
}

bool snuma_census_update(snuma_census_t *census, const node_record_t *node)
{
	struct entry *entry = entry_of(census, node);
	bool changed = update_report(census, entry, node);
	const struct facts *old = &entry->facts;
	struct facts facts = {
		.node = node,
		.memory = node->real_memory - node->mem_spec_limit,
		.gpus = count_gpus(node),
		.cores = node->tot_cores,
		.cpus = node->cpus,
		.usable_cpus = node->cpus_efctv,
		.source = entry->report    ? REPORTED :
			  has_booted(node) ? SILENT :
					     AWAITED,
		.specialised = node->node_spec_bitmap,
		.restricted = node->gpu_spec_bitmap,
	};

	changed |= facts.node != old->node || facts.memory != old->memory ||
		   facts.gpus != old->gpus || facts.cores != old->cores ||
		   facts.cpus != old->cpus ||
		   facts.usable_cpus != old->usable_cpus ||
		   facts.source != old->source ||
		   facts.specialised != old->specialised ||
		   facts.restricted != old->restricted;
	if (changed) {
		entry->facts = facts;
		entry->logged = false;
	}
	return changed;
}

/* Fails with no text if there is simply no report. */
static bool read_hardware(snuma_census_t *census, const struct entry *entry,
			  snuma_hardware_t *hardware, snuma_error_t *error)
{
	const node_record_t *node = entry->facts.node;
	const char *report = entry->report;
	snuma_numbering_t numbering = {.cores = node->tot_cores,
				       .threads = node->threads,
				       .memory = (int64_t)node->real_memory};

	error->text[0] = '\0';
	if (entry->facts.source == AWAITED)
		report = snuma_conf_report(census->conf, node->name, &numbering,
					   error);
	if (!report ||
	    !snuma_hardware_parse(census->catalog, report, hardware, error))
		return false;
	if (hardware->shape->core_count != node->tot_cores ||
	    hardware->shape->threads < node->tpc)
		return snuma_fail(
			error,
			"it has %d cores of %d threads, and slurm.conf says %d of %d",
			hardware->shape->core_count, hardware->shape->threads,
			node->tot_cores, node->threads);
	return true;
}

void snuma_census_spec(snuma_census_t *census, const node_record_t *node,
		       snuma_spec_t *spec)
{
	struct entry *entry = entry_of(census, node);
	snuma_error_t cause;

	*spec = (snuma_spec_t){
		.cpus_per_core = MAX(node->tpc, 1),
		.sockets = node->tot_sockets,
		.gpus = (int)MIN(entry->facts.gpus, INT16_MAX),
		.reserve = snuma_conf_reserve(census->conf),
		.odd = node->gpu_spec_bitmap ||
		       node->tot_cores > SNUMA_MAX_CORES ||
		       node->cpus != node->tot_cores * node->tpc,
	};
	if (!read_hardware(census, entry, &spec->hardware, &cause)) {
		if (cause.text[0] && !entry->logged)
			error("select/cons_tres_numa: the shape of node %s is of no use, so it takes no hard job: %s",
			      node->name, cause.text);
		entry->logged = true;
		spec->awaited = entry->facts.source == AWAITED;
		snuma_hardware_flat(census->catalog, node->tot_cores,
				    (int)MIN(node->real_memory, INT_MAX),
				    &spec->hardware);
	} else if (!snuma_conf_place_gpus(census->conf, node->name,
					  &spec->hardware, &cause) &&
		   !entry->logged) {
		error("select/cons_tres_numa: numa.conf cannot place the GPUs of node %s: %s",
		      node->name, cause.text);
		entry->logged = true;
	}
	spec->memory = snuma_hardware_memory(&spec->hardware,
					     (int64_t)node->real_memory,
					     (int64_t)node->mem_spec_limit);
	spec->overstated = spec->memory < (int64_t)entry->facts.memory;
	spec->usable = node->node_spec_bitmap ?
			       snuma_cores_from(node->node_spec_bitmap, 0,
						node->tot_cores) :
			       spec->hardware.shape->domains[0].cores;
}

uint64_t snuma_census_weight(const node_record_t *node)
{
	bool asleep = IS_NODE_POWERED_DOWN(node) || IS_NODE_POWERING_DOWN(node);
	bool leaving =
		IS_NODE_REBOOT_REQUESTED(node) || IS_NODE_REBOOT_ISSUED(node);

	return (uint64_t)asleep << 33 |
	       (uint64_t)node->config_ptr->weight << 1 | leaving;
}
