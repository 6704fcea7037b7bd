/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/task/hostfile.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/masks.h"
#include "common/slurm/record.h"

#define MAX_SHAPES 16

static char *path;

struct writing {
	const launch_t *launch;
	snuma_catalog_t *catalog;
	const snuma_shape_t *shapes[MAX_SHAPES];
	int shape_count;
	snuma_plan_t plan;
	snuma_binding_t binding;
};

/* The controller is asked only about hosts that are unlike all before them. */
static const snuma_shape_t *read_plan(struct writing *writing, char *host)
{
	const char *fields = snuma_record_fields(writing->launch->record, host);
	snuma_hardware_t hardware = {0};
	node_info_msg_t *nodes = NULL;
	const char *report;
	bool ok;

	for (int i = 0; fields && i < writing->shape_count; i++)
		if (snuma_plan_parse(&writing->plan, fields, writing->shapes[i],
				     NULL))
			return writing->shapes[i];
	if (!fields || slurm_load_node_single(&nodes, host, SHOW_ALL))
		return NULL;
	report = nodes->record_count ?
			 snuma_report_find(nodes->node_array->instance_type) :
			 NULL;
	ok = report &&
	     snuma_hardware_parse(writing->catalog, report, &hardware, NULL) &&
	     snuma_plan_parse(&writing->plan, fields, hardware.shape, NULL);
	slurm_free_node_info_msg(nodes);
	if (ok && writing->shape_count < MAX_SHAPES)
		writing->shapes[writing->shape_count++] = hardware.shape;
	return ok ? hardware.shape : NULL;
}

static bool print_hosts(FILE *out, const launch_t *launch, const char *list)
{
	struct writing *writing = snuma_alloc(1, sizeof(*writing));
	hostlist_t *hosts = hostlist_create(list);
	bool ok = hosts;

	writing->launch = launch;
	writing->catalog = snuma_catalog_create();
	writing->shapes[writing->shape_count++] = launch->step.hardware->shape;
	for (char *host; ok && (host = hostlist_shift(hosts)); free(host)) {
		const snuma_shape_t *shape = read_plan(writing, host);

		ok = shape;
		if (!ok)
			continue;
		snuma_binding_of_plan(&writing->binding, shape, &writing->plan,
				      &launch->step.job_request);
		snuma_binding_print_hostfile(out, &writing->binding, host);
	}
	FREE_NULL_HOSTLIST(hosts);
	snuma_catalog_destroy(writing->catalog);
	free(writing);
	return ok;
}

void hostfile_write(stepd_step_rec_t *record, const launch_t *launch)
{
	FILE *out;
	bool ok;

	/* Only a script's plan and hosts come from the controller alone. */
	if (!record->batch || !launch->step.plan ||
	    !launch->step.job_request.hostfile)
		return;
	path = xstrdup_printf("%s/numa_hosts.%u", conf->spooldir,
			      record->step_id.job_id);
	unlink(path);
	out = fdopen(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400),
		     "w");
	ok = out && !fchown(fileno(out), record->uid, (gid_t)-1) &&
	     print_hosts(out, launch,
			 getenvp(record->env, "SLURM_JOB_NODELIST"));
	if (out && !fclose(out) && ok)
		env_array_overwrite(&record->env, "SNUMA_HOSTFILE", path);
	else
		error("task/numa: cannot write the host file %s", path);
}

void hostfile_remove(void)
{
	if (path)
		unlink(path);
	xfree(path);
}
