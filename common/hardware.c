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

char *snuma_report_append(const char *text, const char *report)
{
	if (text && *text)
		return snuma_format("%s/%s", text, report);
	return snuma_format("%s", report);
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
