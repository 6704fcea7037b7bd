/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contrib/snuma/picture.h"

#include <stdlib.h>

#include "common/masks.h"

void picture_clear(char *marks, const snuma_host_t *host)
{
	for (int core = 0; core < host->shape->core_count; core++)
		marks[core] = snuma_cores_has(&host->usable, core) ?
				      MARK_FREE :
				      MARK_SPECIAL;
}

const char *picture_cpus(const snuma_shape_t *shape, int domain)
{
	static struct lists {
		struct lists *next;
		const snuma_shape_t *shape;
		char *cpus[SNUMA_MAX_DOMAINS];
	} * known;
	struct lists *lists = known;

	while (lists && lists->shape != shape)
		lists = lists->next;
	if (!lists) {
		lists = snuma_alloc(1, sizeof(*lists));
		lists->next = known;
		lists->shape = shape;
		known = lists;
	}
	if (!lists->cpus[domain])
		lists->cpus[domain] = snuma_binding_core_list(
			shape, &shape->domains[domain].cores);
	return lists->cpus[domain];
}

/* The cores of a node, or with -1 those of none, with a blank between L3s. */
static void put_cores(json_object *object, const snuma_host_t *host, int node,
		      const char *marks)
{
	const snuma_shape_t *shape = host->shape;
	char picture[2 * SNUMA_MAX_CORES + 1], *at = picture;
	int usable = 0, free = 0;

	for (int i = 0; i < shape->domain_count; i++) {
		if (!snuma_shape_is_leaf(shape, i) ||
		    shape->domains[i].node != node)
			continue;
		if (at > picture)
			*at++ = ' ';
		snuma_each_core(core, &shape->domains[i].cores) {
			*at++ = marks[core];
			usable += snuma_cores_has(&host->usable, core);
			free += snuma_cores_has(&host->free, core);
		}
	}
	*at = '\0';
	json_put_number(object, "cores", usable);
	json_put_number(object, "free_cores", free);
	json_put_text(object, "picture", picture);
}

static void put_devices(json_object *item, const snuma_host_t *host, int domain)
{
	const snuma_devices_t *devices = &host->devices;
	snuma_gpus_t gpus =
		snuma_devices_gpus_in(devices, host->shape, ~0U, domain);

	if (gpus)
		json_put_new(item, "gpus", snuma_binding_gpu_list(gpus));
	if (snuma_devices_nic_in(devices, host->shape, domain))
		json_put_flag(item, "nic", true);
}

void picture_describe(json_object *object, const snuma_host_t *host,
		      const char *marks)
{
	const snuma_shape_t *shape = host->shape;
	json_object *list = json_put_array(object, "numa_nodes"), *item;
	snuma_cores_t homeless = shape->domains[0].cores;

	for (int node = 0; node < shape->node_count; node++) {
		int domain = shape->node_domain[node];

		item = json_append(list);
		json_put_number(item, "id", shape->node_ids[node]);
		json_put_text(item, "kind",
			      snuma_kind_name(shape->node_kinds[node]));
		json_put_text(item, "cpus",
			      domain < 0 ? "" : picture_cpus(shape, domain));
		put_cores(item, host, node, marks);
		json_put_number(item, "memory_mib", host->capacity[node]);
		json_put_number(item, "free_memory_mib",
				snuma_max64(host->room[node], 0));
		if (domain < 0)
			continue;
		put_devices(item, host, domain);
		snuma_cores_minus(&homeless, &shape->domains[domain].cores);
	}
	if (snuma_cores_count(&homeless)) {
		item = json_append(list);
		json_put_text(item, "id", NULL);
		json_put_new(item, "cpus",
			     snuma_binding_core_list(shape, &homeless));
		put_cores(item, host, -1, marks);
	}
}

static void print_node(json_object *node, int width)
{
	const char *kind = json_text(node, "kind"),
		   *gpus = json_text(node, "gpus");
	const char *picture = json_text(node, "picture");
	char id[16] = "none", cores[32], memory[80] = "";

	snprintf(cores, sizeof(cores), "%d of %d",
		 (int)json_number(node, "free_cores"),
		 (int)json_number(node, "cores"));
	if (kind) {
		snprintf(id, sizeof(id), "%d", (int)json_number(node, "id"));
		snprintf(
			memory, sizeof(memory), "%s of %s",
			snuma_amount(json_number(node, "free_memory_mib")).text,
			snuma_amount(json_number(node, "memory_mib")).text);
	}
	printf("  %4s  %-*s  %10s  %22s  %s", id, width,
	       json_text(node, "cpus"), *picture ? cores : "", memory, picture);
	if (kind && strcmp(kind, "dram") != 0)
		printf("%s%s", *picture ? "  " : "", kind);
	if (gpus)
		printf("  GPU %s", gpus);
	puts(json_number(node, "nic") ? "  NIC" : "");
}

void picture_print(json_object *host)
{
	int width = (int)strlen("CPUS");

	json_each(node, host, "numa_nodes")
		width = snuma_max(width, (int)strlen(json_text(node, "cpus")));
	printf("  NUMA  %-*s  FREE CORES  %22s  HOLDERS\n", width, "CPUS",
	       "FREE MEMORY");
	json_each(node, host, "numa_nodes")
		print_node(node, width);
}
