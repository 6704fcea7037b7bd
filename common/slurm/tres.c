/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/tres.h"

#include "common/slurm/api.h"
#include "src/common/slurm_protocol_defs.h"

int snuma_tres_gpus(const char *list)
{
	char *copy = xstrdup(list), *rest = NULL, *kind = "gres";
	uint64_t total = 0;
	bool more = copy;

	for (char *first = copy; more; first = NULL) {
		char *name = NULL, *type = NULL;
		uint64_t count = 0;

		more = !slurm_get_next_tres(&kind, first, &name, &type, &count,
					    &rest) &&
		       rest;
		if (!xstrcmp(name, "gpu"))
			total += MIN(count, INT16_MAX);
		xfree(name);
		xfree(type);
	}
	xfree(copy);
	return (int)MIN(total, INT16_MAX);
}

void snuma_tres_demand(snuma_demand_t *demand, const char *per_task,
		       const char *per_host, const char *per_job)
{
	demand->gpus_per_task = snuma_tres_gpus(per_task);
	demand->gpus_per_host = 0;
	if (!demand->gpus_per_task)
		demand->gpus_per_host = snuma_max(
			snuma_tres_gpus(per_host),
			demand->max_hosts == 1 ? snuma_tres_gpus(per_job) : 0);
}

void snuma_tres_memory(snuma_demand_t *demand, uint64_t memory)
{
	int64_t amount = (int64_t)MIN(memory & ~MEM_PER_CPU, INT32_MAX);

	if (memory & MEM_PER_CPU)
		demand->memory_per_cpu = amount;
	else
		demand->memory_per_host = amount;
	demand->all_memory = !memory && demand->counts_memory;
}
