/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/flags.h"

#include "common/affinity.h"

const snuma_flag_t snuma_flags[SNUMA_FLAG_COUNT] = {
	{"numa-scope", "NUMA_SCOPE", "LEVEL",
	 "Keep each task's CPUs inside one core, l3, numa or socket."},
	{"numa-dist", "NUMA_DIST", "pack|balance|any[:LEVEL]",
	 "Put tasks close together, or spread them evenly. With a LEVEL, wait until that is possible."},
	{"numa-mem", "NUMA_MEM", "local|prefer|interleave[:KIND]",
	 "Where memory comes from. local is reserved on the tasks' NUMA nodes, and fenced. KIND is dram, hbm or cxl."},
	{"numa-cpus", "NUMA_CPUS", "TYPE[:N]",
	 "Give each task N whole units, in place of -c. TYPE is thread, pcore, ecore or a LEVEL."},
	{"numa-exclusive", "NUMA_EXCLUSIVE", "LEVEL[:jobs|tasks|all]",
	 "Keep other jobs, the job's other tasks, or both, out of each LEVEL that a task touches."},
	{"numa-near", "NUMA_NEAR", "gpu|nic|gpu,nic[:LEVEL]",
	 "Keep each task in the NUMA node, or the LEVEL, of its GPUs or of a network adapter."},
	{"cu", "CU", "STRING",
	 "Place the job by unit of the network, such as type=rack:maxcus=2 or balance."},
	{"affinity", "AFFINITY", "STRING",
	 "An affinity string of LSF's, such as core(4,same=numa):membind=localonly."},
};

static bool give_affinity(snuma_given_t *given, const char *value,
			  snuma_error_t *error)
{
	snuma_request_t parsed;

	if (!snuma_affinity_parse(&parsed, value, error))
		return false;
	snuma_each_node(option, given->from_affinity)
		snuma_request_unset(&given->request, option);
	given->from_affinity = parsed.given;
	snuma_request_default(&parsed, &given->request);
	given->request = parsed;
	return true;
}

bool snuma_flags_give(snuma_given_t *given, int flag, const char *value,
		      snuma_error_t *error)
{
	snuma_error_t cause;

	if (flag == SNUMA_FLAGS ?
		    !give_affinity(given, value, &cause) :
		    !snuma_request_set(&given->request, flag, value, &cause)) {
		snuma_fail(error, "--%s=%.120s: %s", snuma_flags[flag].name,
			   value, cause.text);
		if (error)
			snuma_text_tame(error->text);
		return false;
	}
	if (flag != SNUMA_FLAGS)
		given->from_affinity &= ~(1U << flag);
	return true;
}
