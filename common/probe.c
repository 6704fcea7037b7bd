/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/probe.h"

#include <errno.h>
#include <hwloc.h>
#include <limits.h>
#include <stdlib.h>

#include "common/fields.h"
#include "common/hardware.h"
#include "common/survey.h"

struct snuma_probe {
	hwloc_topology_t topology;
};

struct survey {
	hwloc_topology_t topology;
	int cores, threads;
	int *cpus; /* as in a shape */
	hwloc_obj_t nodes[SNUMA_MAX_NODES];
	int node_count;
	bool has_gpu_memory;
};

/* set_source is NULL for this machine. */
static snuma_probe_t *load(int (*set_source)(hwloc_topology_t, const char *),
			   const char *source, snuma_error_t *error)
{
	snuma_probe_t *probe = snuma_alloc(1, sizeof(*probe));

	if (hwloc_topology_init(&probe->topology)) {
		snuma_fail(error, "hwloc cannot start: %s", strerror(errno));
		free(probe);
		return NULL;
	}
	/*
	 * slurmd may be confined to its specialised cores. With PCI devices
	 * alone, hwloc calls no GPU's driver.
	 */
	if (hwloc_topology_set_flags(probe->topology,
				     HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) ||
	    hwloc_topology_set_type_filter(probe->topology,
					   HWLOC_OBJ_PCI_DEVICE,
					   HWLOC_TYPE_FILTER_KEEP_IMPORTANT) ||
	    (set_source && set_source(probe->topology, source)) ||
	    hwloc_topology_load(probe->topology)) {
		snuma_fail(error, "hwloc cannot read %s: %s", source,
			   errno == EINVAL ? "not a topology" :
					     strerror(errno));
		snuma_probe_destroy(probe);
		return NULL;
	}
	return probe;
}

snuma_probe_t *snuma_probe_create(const char *file, snuma_error_t *error)
{
	return file ? load(hwloc_topology_set_xml, file, error) :
		      load(NULL, "this machine", error);
}

snuma_probe_t *snuma_probe_imagine(const char *description,
				   snuma_error_t *error)
{
	return load(hwloc_topology_set_synthetic, description, error);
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
		if (snuma_survey_is_gpu_memory(survey->topology, node)) {
			survey->has_gpu_memory = true;
			continue;
		}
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

/*
 * Of the nodes near a CPU, its own is the nearest, and ordinary memory first.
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

/* Where CPUs are offline, Slurm's map may give two cores the same one. */
static bool is_a_copy(const struct survey *survey, int core)
{
	for (int other = 0; other < core; other++)
		if (survey->cpus[other] == survey->cpus[core])
			return true;
	return false;
}

static void print_level(FILE *out, const struct survey *survey, char tag,
			hwloc_obj_type_t type)
{
	int *ids = snuma_alloc(survey->cores, sizeof(int));

	/*
	 * On irregular hardware Slurm's core may straddle domains: it has none.
	 */
	for (int c = 0; c < survey->cores; c++) {
		ids[c] = is_a_copy(survey, c) ?
				 0 :
				 domain_of(survey, type, survey->cpus[c]);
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

static void print_ecores(FILE *out, const struct survey *survey)
{
	hwloc_bitmap_t cpus = snuma_survey_ecores(survey->topology);
	int *cores = snuma_alloc(survey->cores, sizeof(int)), count = 0;

	for (int c = 0; c < survey->cores; c++)
		if (hwloc_bitmap_isset(cpus, survey->cpus[c]))
			cores[count++] = c;
	snuma_field_print(out, 'E', cores, count);
	hwloc_bitmap_free(cpus);
	free(cores);
}

/* An object that is beside none of Slurm's cores is as near to all. */
static void print_places(FILE *out, const struct survey *survey, char tag,
			 const hwloc_obj_t *objects, int count)
{
	int ends[2 * SNUMA_MAX_NODES], *end = ends;

	for (int i = 0; i < count; i++, end += 2) {
		hwloc_const_cpuset_t cpus =
			hwloc_get_non_io_ancestor_obj(survey->topology,
						      objects[i])
				->cpuset;

		end[0] = 0;
		end[1] = survey->cores - 1;
		for (int c = 0, found = 0; c < survey->cores; c++) {
			if (!hwloc_bitmap_isset(cpus, survey->cpus[c]))
				continue;
			if (!found++)
				end[0] = c;
			end[1] = c;
		}
	}
	snuma_field_print(out, tag, ends, 2 * count);
}

static void print_kinds(FILE *out, const struct survey *survey)
{
	int kinds[SNUMA_MAX_NODES];
	bool plain = true;

	for (int i = 0; i < survey->node_count; i++) {
		hwloc_obj_t node = survey->nodes[i];
		int cpu = hwloc_bitmap_first(node->cpuset);
		int own = cpu < 0 ? 0 :
				    domain_of(survey, HWLOC_OBJ_NUMANODE, cpu);

		kinds[i] =
			snuma_survey_kind(survey->topology, node,
					  own ? survey->nodes[own - 1] : NULL);
		plain &= kinds[i] == SNUMA_DRAM;
	}
	if (plain)
		return;
	snuma_field_print(out, 'K', kinds, survey->node_count);
	print_places(out, survey, 'O', survey->nodes, survey->node_count);
}

static void print_devices(FILE *out, const struct survey *survey)
{
	hwloc_obj_t devices[SNUMA_MAX_GPUS];
	int count =
		snuma_survey_gpus(survey->topology, devices, SNUMA_MAX_GPUS);
	int64_t bytes = 0;

	if (count <= SNUMA_MAX_GPUS)
		print_places(out, survey, 'G', devices, count);
	count = snuma_survey_nics(survey->topology, devices, SNUMA_MAX_NICS);
	print_places(out, survey, 'A', devices, count);

	for (int i = 0; i < survey->node_count; i++)
		bytes += (int64_t)survey->nodes[i]->attr->numanode.local_memory;
	if (survey->has_gpu_memory)
		snuma_field_print(out, 'X', (int[]){(int)(bytes >> 20)}, 1);
}

/* What only "snuma doctor" wants to know. */
static void print_origin(FILE *out, hwloc_topology_t topology)
{
	int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
	int real[] = {(int)hwloc_get_nbobjs_by_depth(topology, depth),
		      hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU)};

	snuma_field_print(out, 'R', real, SNUMA_COUNT(real));
	fputs(":V" SNUMA_VERSION ":Z", out);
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
	print_ecores(out, survey);
	print_kinds(out, survey);
	print_memory(out, survey, numbering->memory);
	snuma_field_print(out, 'F', &flags, 1);
	print_devices(out, survey);
	print_origin(out, survey->topology);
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

char *snuma_probe_failure(const snuma_probe_t *probe)
{
	snuma_text_t text;

	fputs(SNUMA_REPORT_TAG, snuma_text_open(&text));
	print_origin(text.stream, probe->topology);
	return snuma_text_close(&text);
}
