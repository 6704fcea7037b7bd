/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/hardware.h"

#include <limits.h>
#include <stdlib.h>

#include "common/fields.h"

struct snuma_catalog {
	struct entry {
		char *fields;
		size_t length;
		snuma_shape_t *shape;
	} * entries;
	int count;
};

snuma_catalog_t *snuma_catalog_create(void)
{
	return snuma_alloc(1, sizeof(snuma_catalog_t));
}

void snuma_catalog_destroy(snuma_catalog_t *catalog)
{
	if (!catalog)
		return;
	for (int i = 0; i < catalog->count; i++) {
		free(catalog->entries[i].fields);
		snuma_shape_destroy(catalog->entries[i].shape);
	}
	free(catalog->entries);
	free(catalog);
}

static const snuma_shape_t *intern(snuma_catalog_t *catalog, const char *fields,
				   size_t length, snuma_error_t *error)
{
	struct entry entry = {.length = length};

	for (int i = 0; i < catalog->count; i++)
		if (catalog->entries[i].length == length &&
		    !memcmp(catalog->entries[i].fields, fields, length))
			return catalog->entries[i].shape;

	entry.fields = snuma_format("%.*s", (int)length, fields);
	entry.shape = snuma_shape_create(entry.fields, error);
	if (!entry.shape) {
		free(entry.fields);
		return NULL;
	}
	catalog->entries = snuma_resize(catalog->entries, catalog->count + 1,
					sizeof(entry));
	catalog->entries[catalog->count++] = entry;
	return entry.shape;
}

const char *snuma_report_find(const char *text)
{
	return text ? strstr(text, SNUMA_REPORT_TAG ":") : NULL;
}

void snuma_report_erase(char *text)
{
	char *start = (char *)snuma_report_find(text);
	const char *end;

	if (!start)
		return;
	end = start + strlen(SNUMA_REPORT_TAG);
	end += snuma_fields_length(end);
	start -= start > text && start[-1] == '/';
	memmove(start, end, strlen(end) + 1);
}

char *snuma_report_append(const char *text, const char *report)
{
	if (text && *text)
		return snuma_format("%s/%s", text, report);
	return snuma_format("%s", report);
}

snuma_error_t snuma_report_failure(const char *report)
{
	const char *fields = report + strlen(SNUMA_REPORT_TAG);
	snuma_error_t cause = {""};
	int real[2];

	if (!strncmp(fields, ":R", 2) &&
	    snuma_field_scan(fields, 'R', real, 2, INT_MAX) == 2)
		snuma_fail(
			&cause,
			"its hardware has %d cores and %d CPUs, which is fewer than Slurm counts or beyond our limits",
			real[0], real[1]);
	return cause;
}

static bool parse_devices(const char *fields, snuma_hardware_t *hardware)
{
	snuma_devices_t *devices = &hardware->devices;
	int gpus = snuma_shape_scan_places(hardware->shape, fields, 'G',
					   devices->gpus, SNUMA_MAX_GPUS);
	int nics = snuma_shape_scan_places(hardware->shape, fields, 'A',
					   devices->nics, SNUMA_MAX_NICS);

	devices->gpu_count = snuma_max(gpus, 0);
	devices->nic_count = snuma_max(nics, 0);
	return gpus >= 0 && nics >= 0;
}

bool snuma_hardware_parse(snuma_catalog_t *catalog, const char *report,
			  snuma_hardware_t *hardware, snuma_error_t *error)
{
	const char *fields, *sizes;
	size_t length;

	if (snuma_report_find(report) != report)
		return snuma_fail(error, "it is not a report of format 1");
	fields = report + strlen(SNUMA_REPORT_TAG);
	length = snuma_fields_length(fields);
	if (length > SNUMA_MAX_REPORT)
		return snuma_fail(error, "it is longer than %d bytes",
				  SNUMA_MAX_REPORT);
	if (snuma_report_failure(report).text[0])
		return snuma_fail(error, "%s",
				  snuma_report_failure(report).text);
	sizes = memmem(fields, length, ":M", 2);
	if (!sizes || fields[length - 1] != 'Z')
		return snuma_fail(error, "it is cut short");

	*hardware = (snuma_hardware_t){
		.shape = intern(catalog, fields, sizes - fields, error)};
	if (!hardware->shape)
		return false;
	if (snuma_field_scan(sizes, 'M', hardware->memory, SNUMA_MAX_NODES,
			     INT_MAX) != hardware->shape->node_count ||
	    snuma_field_scan(sizes, 'F', &hardware->flags, 1, INT_MAX) != 1)
		return snuma_fail(error, "its field M or F is malformed");
	if (!parse_devices(sizes, hardware) ||
	    snuma_field_scan(sizes, 'X', &hardware->host_memory, 1, INT_MAX) <
		    0 ||
	    snuma_field_scan(sizes, 'R', hardware->real, 2, INT_MAX) < 0 ||
	    snuma_field_scan(sizes, 'V', hardware->version, 3, INT_MAX) < 0)
		return snuma_fail(error,
				  "its field G, A, X, R or V is malformed");
	return true;
}

static int find_domain(const snuma_shape_t *shape, snuma_level_t level, int id)
{
	int position = 0;

	snuma_each_domain(domain, shape, level)
		if (id == (level == SNUMA_NUMA ? shape->node_ids[domain->node] :
						 position++))
			return domain->around[level];
	return -1;
}

bool snuma_hardware_place_gpus(snuma_hardware_t *hardware, snuma_level_t level,
			       const int *ids, int count, snuma_error_t *error)
{
	snuma_devices_t *devices = &hardware->devices;

	devices->gpu_count = 0;
	for (int gpu = 0; gpu < count; gpu++) {
		devices->gpus[gpu] =
			(int16_t)find_domain(hardware->shape, level, ids[gpu]);
		if (devices->gpus[gpu] < 0)
			return snuma_fail(error, "it has no %s %d with cores",
					  level == SNUMA_NUMA ? "NUMA node" :
								"L3",
					  ids[gpu]);
	}
	devices->gpu_count = count;
	return true;
}

void snuma_hardware_flat(snuma_catalog_t *catalog, int cores, int memory,
			 snuma_hardware_t *hardware)
{
	char fields[64];
	int length =
		snprintf(fields, sizeof(fields), ":T1:C0-%d:I0",
			 snuma_max(snuma_min(cores, SNUMA_MAX_CORES), 1) - 1);

	*hardware = (snuma_hardware_t){
		.shape = intern(catalog, fields, length, NULL),
		.memory = {memory},
	};
}
