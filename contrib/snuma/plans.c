/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contrib/snuma/plans.h"

#include <stdlib.h>

void plans_describe(json_object *host, const snuma_binding_t *binding,
		    int *rank)
{
	const snuma_shape_t *shape = binding->shape;
	const snuma_plan_t *plan = &binding->slots;
	snuma_gpus_t *gpus = snuma_binding_gpus(binding);
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
	json_object *list;

	json_put_new(host, "cpus",
		     snuma_binding_core_list(shape, &binding->job_cores));
	json_put_new(host, "mems", snuma_binding_node_list(shape, plan->set));
	if (plan->gpus)
		json_put_new(host, "gpus", snuma_binding_gpu_list(plan->gpus));

	list = json_put_array(host, "memory");
	snuma_each_node(node, plan->set) {
		json_object *item = json_append(list);

		json_put_number(item, "numa", shape->node_ids[node]);
		json_put_number(item, "mib", plan->booked[node]);
	}
	list = json_put_array(host, "tasks");
	for (int task = 0; task < plan->tasks; task++) {
		json_object *item = json_append(list);

		snuma_binding_cpus(binding, task, cpus);
		json_put_number(item, "task", (*rank)++);
		json_put_new(item, "cpus", snuma_binding_list(cpus));
		json_put_new(item, "mems",
			     snuma_binding_node_list(
				     shape, snuma_binding_mems(binding, cpus)));
		if (gpus)
			json_put_new(item, "gpus",
				     snuma_binding_gpu_list(gpus[task]));
	}
	hwloc_bitmap_free(cpus);
	free(gpus);
}

static void print_tasks(json_object *host)
{
	int width = (int)strlen("CPUS");
	bool gpus = false;

	json_each(task, host, "tasks") {
		width = snuma_max(width, (int)strlen(json_text(task, "cpus")));
		gpus |= json_text(task, "gpus") != NULL;
	}
	printf("    TASK  %-*s  MEMS%s\n", width, "CPUS", gpus ? "  GPUS" : "");
	json_each(task, host, "tasks")
		printf(gpus ? "    %4d  %-*s  %-4s  %s\n" :
			      "    %4d  %-*s  %s\n",
		       (int)json_number(task, "task"), width,
		       json_text(task, "cpus"), json_text(task, "mems"),
		       json_text(task, "gpus"));
}

void plans_print(json_object *host, const char *policy)
{
	const char *before = "";

	printf("  %s: ", json_text(host, "name"));
	if (json_text(host, "note")) {
		puts(json_text(host, "note"));
		return;
	}
	printf("CPUs %s, ", json_text(host, "cpus"));
	if (json_text(host, "gpus"))
		printf("GPUs %s, ", json_text(host, "gpus"));
	printf("memory %s NUMA %s (",
	       !strcmp(policy, "local")      ? "fenced to" :
	       !strcmp(policy, "interleave") ? "interleaved over" :
					       "preferred on",
	       json_text(host, "mems"));
	json_each(node, host, "memory") {
		printf("%s%s on %d", before,
		       snuma_amount(json_number(node, "mib")).text,
		       (int)json_number(node, "numa"));
		before = ", ";
	}
	puts(")");
	print_tasks(host);
}
