/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/task/gpus.h"

#include <stdlib.h>

#include "common/masks.h"
#include "src/interfaces/gres.h"

#define GPU_PREFIX "gres/gpu:"
#define VERBOSE "verbose,"

snuma_gpus_t gpus_of_step(list_t *step_gres)
{
	bitstr_t *bits = NULL;
	snuma_gpus_t gpus;

	gres_get_step_info(step_gres, "gpu", 0, GRES_STEP_DATA_BITMAP, &bits);
	gpus = snuma_gpus_from(bits);
	FREE_NULL_BITMAP(bits);
	return gpus;
}

snuma_gpus_t gpus_of_credential(slurm_cred_t *credential)
{
	list_t *job_gres = NULL, *step_gres = NULL;
	snuma_gpus_t gpus;

	get_cred_gres(credential, conf->node_name, &job_gres, &step_gres);
	gpus = gpus_of_step(step_gres);
	FREE_NULL_LIST(job_gres);
	FREE_NULL_LIST(step_gres);
	return gpus;
}

/* Where the way of binding GPUs stands in the text, or NULL. */
static const char *find_way(const char *tres_bind)
{
	const char *way = xstrstr(tres_bind, GPU_PREFIX);

	if (!way)
		return NULL;
	way += strlen(GPU_PREFIX);
	return xstrncasecmp(way, VERBOSE, strlen(VERBOSE)) ?
		       way :
		       way + strlen(VERBOSE);
}

static bool is_way(const char *way, const char *name)
{
	return !xstrncasecmp(way, name, strlen(name));
}

void gpus_read_binding(const char *tres_bind, bool *maps, bool *shows)
{
	const char *way = find_way(tres_bind);

	*shows = way && is_way(way, "none");
	*maps = way && (is_way(way, "map") || is_way(way, "mask"));
}

/* Where devices are constrained, a mask counts only the step's own GPUs. */
static unsigned mask_of(snuma_gpus_t own, snuma_gpus_t all, bool relative)
{
	unsigned mask = 0, position = 0;

	snuma_each_node(gpu, all)
		mask |= (own >> gpu & 1) << position++;
	return relative ? mask : own;
}

void gpus_bind(stepd_step_rec_t *record, const launch_t *launch,
	       const snuma_binding_t *binding)
{
	const char *way = find_way(record->tres_bind);
	bool relative = gres_use_local_device_index() ||
			(record->flags & LAUNCH_GRES_ALLOW_TASK_SHARING);
	snuma_gpus_t *own;
	char *text = NULL;

	/* With no hard option, only which GPUs a task gets may change. */
	if (record->node_tasks <= 1 || launch->step.maps_gpus ||
	    launch->shows_gpus ||
	    (!snuma_request_gpu_level(&binding->request) &&
	     !(way && is_way(way, "per_task:") &&
	       strtol(way + strlen("per_task:"), NULL, 10) *
			       record->node_tasks ==
		       snuma_mems_count(binding->slots.gpus))))
		return;
	own = snuma_binding_gpus(binding);
	if (!own)
		return;
	if (way)
		xstrfmtcat(text, "%.*s", (int)(way - record->tres_bind),
			   record->tres_bind);
	else
		xstrfmtcat(text, "%s%s" GPU_PREFIX,
			   record->tres_bind ? record->tres_bind : "",
			   record->tres_bind ? "+" : "");
	for (int task = 0; task < binding->slots.tasks; task++)
		xstrfmtcat(text, "%s0x%x", task ? "," : "mask:",
			   mask_of(own[task], launch->step.gpus, relative));
	if (way)
		xstrcat(text, strchrnul(way, '+'));
	xfree(record->tres_bind);
	record->tres_bind = text;
	free(own);
}
