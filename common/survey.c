/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/survey.h"

#include <stdlib.h>

/* PCI's numbers for classes and for vendors. */
enum {
	ETHERNET = 0x0200,
	INFINIBAND = 0x0207,
	FABRIC = 0x0208,
	OTHER_NETWORK = 0x0280,
	VGA = 0x0300,
	GPU_3D = 0x0302,
	OTHER_DISPLAY = 0x0380,
	SERIAL_INFINIBAND = 0x0c06,
	ACCELERATOR = 0x1200,

	AMD = 0x1002,
	NVIDIA = 0x10de,
	MELLANOX = 0x15b3,
};

/* Server cores differ a little in their best clock. Efficiency cores, more. */
#define ECORE_PERCENT 85

#define each_pci_device(device, topology) \
	for (hwloc_obj_t device = hwloc_get_next_pcidev(topology, NULL); \
	     device; (device) = hwloc_get_next_pcidev(topology, device))

/* The VGA of other vendors is the management controller's, or the CPU's own. */
static bool is_gpu(hwloc_obj_t device)
{
	const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;

	if (pci->class_id == VGA || pci->class_id == ACCELERATOR)
		return pci->vendor_id == AMD || pci->vendor_id == NVIDIA;
	return pci->class_id == GPU_3D || pci->class_id == OTHER_DISPLAY;
}

static int64_t address_of(hwloc_obj_t device)
{
	const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;

	return (int64_t)pci->domain << 24 | pci->bus << 16 | pci->dev << 8 |
	       pci->func;
}

static int by_address(const void *a, const void *b)
{
	int64_t x = address_of(*(const hwloc_obj_t *)a);
	int64_t y = address_of(*(const hwloc_obj_t *)b);

	return (x > y) - (x < y);
}

int snuma_survey_gpus(hwloc_topology_t topology, hwloc_obj_t *gpus, int most)
{
	int count = 0;

	each_pci_device(device, topology)
		if (is_gpu(device) && count++ < most)
			gpus[count - 1] = device;
	qsort(gpus, snuma_min(count, most), sizeof(hwloc_obj_t), by_address);
	return count;
}

/* 2 for a cluster's fabric, 1 for Ethernet, and 0 for no adapter at all. */
static int rank_of(hwloc_obj_t device)
{
	const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;

	if (pci->class_id == INFINIBAND || pci->class_id == FABRIC ||
	    pci->class_id == SERIAL_INFINIBAND ||
	    (pci->class_id == OTHER_NETWORK && pci->vendor_id == MELLANOX))
		return 2;
	return pci->class_id == ETHERNET;
}

int snuma_survey_nics(hwloc_topology_t topology, hwloc_obj_t *nics, int most)
{
	int best = 1, count = 0;
	float fastest = 0;

	each_pci_device(device, topology)
		best = snuma_max(best, rank_of(device));
	each_pci_device(device, topology)
		if (rank_of(device) == best &&
		    device->attr->pcidev.linkspeed > fastest)
			fastest = device->attr->pcidev.linkspeed;
	/*
	 * Only their places matter, so of the ports in one place one will do.
	 */
	each_pci_device(device, topology) {
		hwloc_obj_t place =
			hwloc_get_non_io_ancestor_obj(topology, device);

		if (rank_of(device) == best && count < most &&
		    device->attr->pcidev.linkspeed * 2.5F >= fastest &&
		    (!count || hwloc_get_non_io_ancestor_obj(
				       topology, nics[count - 1]) != place))
			nics[count++] = device;
	}
	return count;
}

static bool is_labelled(hwloc_obj_t node, const char *part)
{
	return node->subtype && strstr(node->subtype, part);
}

static bool is_nameless(hwloc_obj_t node)
{
	return !node->subtype && hwloc_bitmap_iszero(node->cpuset) &&
	       !hwloc_obj_get_info_by_name(node, "DAXDevice");
}

/* Older hwloc has no label, and then there is a node for each NVIDIA GPU. */
bool snuma_survey_is_gpu_memory(hwloc_topology_t topology, hwloc_obj_t node)
{
	hwloc_obj_t other = NULL;
	int nameless = 0, gpus = 0;

	if (!is_nameless(node))
		return is_labelled(node, "GPUMemory");
	while ((other = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE,
						   other)))
		nameless += is_nameless(other);
	each_pci_device(device, topology)
		gpus += is_gpu(device) &&
			device->attr->pcidev.vendor_id == NVIDIA;
	return gpus && nameless >= gpus;
}

static hwloc_uint64_t bandwidth_of(hwloc_topology_t topology, hwloc_obj_t node)
{
	struct hwloc_location from;
	hwloc_uint64_t value;

	return hwloc_memattr_get_best_initiator(topology,
						HWLOC_MEMATTR_ID_BANDWIDTH,
						node, 0, &from, &value) ?
		       0 :
		       value;
}

snuma_kind_t snuma_survey_kind(hwloc_topology_t topology, hwloc_obj_t node,
			       hwloc_obj_t own)
{
	if (is_labelled(node, "HBM") || is_labelled(node, "MCDRAM"))
		return SNUMA_HBM;
	if (is_labelled(node, "CXL") || is_labelled(node, "NVM") ||
	    hwloc_obj_get_info_by_name(node, "CXLDevice"))
		return SNUMA_CXL;
	if (node == own)
		return SNUMA_DRAM;
	return own && bandwidth_of(topology, node) >
				       bandwidth_of(topology, own) ?
		       SNUMA_HBM :
		       SNUMA_CXL;
}

static const char *kind_info(hwloc_topology_t topology, int kind,
			     const char *name)
{
	struct hwloc_info_s *infos;
	unsigned count = 0;

	hwloc_cpukinds_get_info(topology, kind, NULL, NULL, &count, &infos, 0);
	for (unsigned i = 0; i < count; i++)
		if (!strcmp(infos[i].name, name))
			return infos[i].value;
	return "";
}

static long strength_of(hwloc_topology_t topology, int kind, const char *name)
{
	return strtol(kind_info(topology, kind, name), NULL, 10);
}

hwloc_bitmap_t snuma_survey_ecores(hwloc_topology_t topology)
{
	static const char *const measures[] = {"FrequencyMaxMHz",
					       "LinuxCapacity"};
	hwloc_bitmap_t all = hwloc_bitmap_alloc(), cpus = hwloc_bitmap_alloc();
	/* hwloc lists the kinds from the weakest to the strongest. */
	int strongest = hwloc_cpukinds_get_nr(topology, 0) - 1;

	for (int kind = 0; kind < strongest; kind++) {
		const char *type = kind_info(topology, kind, "CoreType");
		bool weak = !strcmp(type, "IntelAtom");

		for (int i = 0; !*type && i < SNUMA_COUNT(measures); i++)
			weak |= strength_of(topology, kind, measures[i]) * 100 <
				strength_of(topology, strongest, measures[i]) *
					ECORE_PERCENT;
		if (weak && !hwloc_cpukinds_get_info(topology, kind, cpus, NULL,
						     NULL, NULL, 0))
			hwloc_bitmap_or(all, all, cpus);
	}
	hwloc_bitmap_free(cpus);
	return all;
}
