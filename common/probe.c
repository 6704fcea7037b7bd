/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/probe.h"

#include <errno.h>
#include <hwloc.h>
#include <limits.h>
#include <stdlib.h>

#include "common/fields.h"
#include "common/hardware.h"

struct snuma_probe {
	hwloc_topology_t topology;
};

struct survey {
	hwloc_topology_t topology;
	int cores, threads;
	int *cpus; /* as in a shape */
	hwloc_obj_t nodes[SNUMA_MAX_NODES];
	int node_count;
};

snuma_probe_t *snuma_probe_create(const char *file, snuma_error_t *error)
{
	snuma_probe_t *probe = snuma_alloc(1, sizeof(*probe));

	if (hwloc_topology_init(&probe->topology)) {
		snuma_fail(error, "hwloc cannot start: %s", strerror(errno));
		free(probe);
		return NULL;
	}
	/* slurmd may be confined to its specialised cores. */
	if (hwloc_topology_set_flags(probe->topology,
				     HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) ||
	    (file && hwloc_topology_set_xml(probe->topology, file)) ||
	    hwloc_topology_load(probe->topology)) {
		snuma_fail(error, "hwloc cannot read %s: %s",
			   file ? file : "this machine",
			   errno == EINVAL ? "not the XML of a topology" :
					     strerror(errno));
		snuma_probe_destroy(probe);
		return NULL;
	}
	return probe;
}

void snuma_probe_destroy(snuma_probe_t *probe)
{
	if (!probe)
		return;
	hwloc_topology_destroy(probe->topology);
	free(probe);
}

static int nth_cpu(hwloc_topology_t topology, hwloc_obj_t core, int thread)
{
	/* A core with fewer threads than the others repeats its own. */
	unsigned index = thread % hwloc_bitmap_weight(core->cpuset);

	return (int)hwloc_get_obj_inside_cpuset_by_type(topology, core->cpuset,
							HWLOC_OBJ_PU, index)
		->os_index;
}

static bool number_cpus(struct survey *survey,
			const snuma_numbering_t *numbering,
			snuma_error_t *error)
{
	hwloc_topology_t topology = survey->topology;
	int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
	int cores = (int)hwloc_get_nbobjs_by_depth(topology, depth);
	int cpus = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);

	survey->cores = numbering->cores ? numbering->cores : cores;
	survey->threads =
		numbering->threads ? numbering->threads : cpus / cores;
	if (numbering->cpus) {
		cores = numbering->cpu_count / numbering->stride;
	} else if (survey->cores == cpus && survey->threads == 1) {
		/* For a node that is defined by CPUs= alone, each is a core. */
		depth = hwloc_get_type_depth(topology, HWLOC_OBJ_PU);
		cores = cpus;
	}
	if (survey->cores > cores)
		return snuma_fail(
			error,
			"Slurm counts %d cores, and the hardware has %d; compare the node's line with slurmd -C",
			survey->cores, cores);

	survey->cpus = snuma_alloc((size_t)survey->cores * survey->threads,
				   sizeof(int));
	for (int c = 0; c < survey->cores; c++) {
		hwloc_obj_t core = hwloc_get_obj_by_depth(topology, depth, c);

		for (int t = 0; t < survey->threads; t++)
			survey->cpus[t * survey->cores + c] =
				numbering->cpus ?
					numbering->cpus[c * numbering->stride +
							t] :
					nth_cpu(topology, core, t);
	}
	return true;
}

static bool has_subtype(hwloc_obj_t node, const char *subtype)
{
	return node->subtype && !strcmp(node->subtype, subtype);
}

static int by_os_index(const void *a, const void *b)
{
	return (int)(*(const hwloc_obj_t *)a)->os_index -
	       (int)(*(const hwloc_obj_t *)b)->os_index;
}

static bool list_nodes(struct survey *survey, snuma_error_t *error)
{
	hwloc_obj_t node = NULL;

	while ((node = hwloc_get_next_obj_by_type(survey->topology,
						  HWLOC_OBJ_NUMANODE, node))) {
		if (has_subtype(node, "GPUMemory"))
			continue;
		if (survey->node_count == SNUMA_MAX_NODES)
			return snuma_fail(error,
					  "it has more than %d NUMA nodes",
					  SNUMA_MAX_NODES);
		survey->nodes[survey->node_count++] = node;
	}
	qsort(survey->nodes, survey->node_count, sizeof(hwloc_obj_t),
	      by_os_index);
	return true;
}

/* Of the nodes near a CPU, its own is the nearest, and ordinary memory first.
 */
static bool is_nearer(hwloc_obj_t a, hwloc_obj_t b)
{
	int wider =
		hwloc_bitmap_weight(a->cpuset) - hwloc_bitmap_weight(b->cpuset);

	if (wider)
		return wider < 0;
	return (!a->subtype || has_subtype(a, "DRAM")) && b->subtype &&
	       !has_subtype(b, "DRAM");
}

/* The number of the CPU's domain of this type, from 1, or 0 for none. */
static int domain_of(const struct survey *survey, hwloc_obj_type_t type,
		     int cpu)
{
	hwloc_obj_t object =
		hwloc_get_pu_obj_by_os_index(survey->topology, cpu);
	int best = -1;

	if (!object)
		return 0;
	if (type != HWLOC_OBJ_NUMANODE) {
		object = hwloc_get_ancestor_obj_by_type(survey->topology, type,
							object);
		return object ? (int)object->logical_index + 1 : 0;
	}
	for (int i = 0; i < survey->node_count; i++)
		if (hwloc_bitmap_isset(survey->nodes[i]->cpuset, cpu) &&
		    (best < 0 ||
		     is_nearer(survey->nodes[i], survey->nodes[best])))
			best = i;
	return best + 1;
}

static void print_level(FILE *out, const struct survey *survey, char tag,
			hwloc_obj_type_t type)
{
	int *ids = snuma_alloc(survey->cores, sizeof(int));

	/* On irregular hardware Slurm's core may straddle domains: it has none.
	 */
	for (int c = 0; c < survey->cores; c++) {
		ids[c] = domain_of(survey, type, survey->cpus[c]);
		for (int t = 1; t < survey->threads; t++)
			if (domain_of(survey, type,
				      survey->cpus[t * survey->cores + c]) !=
			    ids[c])
				ids[c] = 0;
	}
	snuma_field_print(out, tag, ids, survey->cores);
	free(ids);
}

static void print_distances(FILE *out, const struct survey *survey)
{
	int nodes = survey->node_count, cells = nodes * nodes, i;
	struct hwloc_distances_s *matrix;
	unsigned found = 1;
	int *values;

	if (hwloc_distances_get_by_type(
		    survey->topology, HWLOC_OBJ_NUMANODE, &found, &matrix,
		    HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0) ||
	    !found)
		return;
	values = snuma_alloc(cells, sizeof(int));
	for (i = 0; i < cells; i++) {
		hwloc_uint64_t there, back;

		if (hwloc_distances_obj_pair_values(
			    matrix, survey->nodes[i / nodes],
			    survey->nodes[i % nodes], &there, &back))
			break;
		values[i] = there < INT_MAX ? (int)there : INT_MAX;
	}
	if (i == cells)
		snuma_field_print(out, 'D', values, cells);
	free(values);
	hwloc_distances_release(survey->topology, matrix);
}

/* Huge pages are set aside at boot, so a job's ordinary memory is not there. */
static int ordinary_mib(hwloc_obj_t node)
{
	const struct hwloc_numanode_attr_s *attr = &node->attr->numanode;
	int64_t bytes = (int64_t)attr->local_memory;

	for (unsigned i = 1; i < attr->page_types_len; i++)
		bytes -= (int64_t)(attr->page_types[i].size *
				   attr->page_types[i].count);
	return (int)snuma_min64(snuma_max64(bytes, 0) >> 20, INT_MAX);
}

static void print_memory(FILE *out, const struct survey *survey, int64_t total)
{
	int sizes[SNUMA_MAX_NODES];
	bool known = hwloc_get_root_obj(survey->topology)->total_memory;

	for (int i = 0; i < survey->node_count; i++)
		sizes[i] = known ? ordinary_mib(survey->nodes[i]) :
				   (int)(total / survey->node_count);
	snuma_field_print(out, 'M', sizes, survey->node_count);
}

static char *print_report(const struct survey *survey,
			  const snuma_numbering_t *numbering)
{
	int ids[SNUMA_MAX_NODES];
	int flags = numbering->can_fence ? SNUMA_CAN_FENCE : 0;
	snuma_text_t text;
	FILE *out = snuma_text_open(&text);

	if (!hwloc_topology_is_thissystem(survey->topology))
		flags = SNUMA_CAN_FENCE | SNUMA_DESCRIBED;
	for (int i = 0; i < survey->node_count; i++)
		ids[i] = (int)survey->nodes[i]->os_index;

	fputs(SNUMA_REPORT_TAG, out);
	snuma_field_print(out, 'T', &survey->threads, 1);
	snuma_field_print(out, 'C', survey->cpus,
			  survey->cores * survey->threads);
	print_level(out, survey, 'L', HWLOC_OBJ_L3CACHE);
	print_level(out, survey, 'N', HWLOC_OBJ_NUMANODE);
	print_level(out, survey, 'S', HWLOC_OBJ_PACKAGE);
	snuma_field_print(out, 'I', ids, survey->node_count);
	print_distances(out, survey);
	print_memory(out, survey, numbering->memory);
	snuma_field_print(out, 'F', &flags, 1);
	fputs(":Z", out);
	return snuma_text_close(&text);
}

static bool is_readable(const char *report, snuma_error_t *error)
{
	snuma_catalog_t *catalog = snuma_catalog_create();
	snuma_hardware_t hardware;
	bool ok = snuma_hardware_parse(catalog, report, &hardware, error);

	snuma_catalog_destroy(catalog);
	return ok;
}

char *snuma_probe_report(const snuma_probe_t *probe,
			 const snuma_numbering_t *numbering,
			 snuma_error_t *error)
{
	struct survey survey = {.topology = probe->topology};
	char *report = NULL;

	if (number_cpus(&survey, numbering, error) &&
	    list_nodes(&survey, error))
		report = print_report(&survey, numbering);
	free(survey.cpus);
	if (report && !is_readable(report, error)) {
		free(report);
		return NULL;
	}
	return report;
}
