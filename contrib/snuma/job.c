/* SPDX-License-Identifier: GPL-2.0-or-later */
/* snuma job: the request, and each task's CPUs and memory. */
#include <stdlib.h>

#include "common/slurm/record.h"
#include "contrib/snuma/cluster.h"
#include "contrib/snuma/jobs.h"
#include "contrib/snuma/plans.h"
#include "contrib/snuma/spread.h"
#include "contrib/snuma/verify.h"

struct showing {
	const options_t *options;
	cluster_t cluster;
	snuma_units_t *units;
	bool verifies, hostfile;
	size_t count;
	bool ok;

	/* Of the job being shown. */
	const job_info_t *job;
	snuma_request_t request;
	json_object *tree, *hosts;
	int rank;
	snuma_choice_t spots;
	snuma_plan_t plan;
	snuma_binding_t binding;
};

static bool read_plan(struct showing *showing, const char *name,
		      snuma_hardware_t *hardware, snuma_error_t *cause)
{
	cluster_t *cluster = &showing->cluster;
	int number = cluster_find(cluster, name);
	const char *fields = number < 0 ? NULL : cluster->fields[number];

	if (!fields)
		return snuma_fail(cause,
				  "no plan: Slurm alone binds the job here");
	if (!cluster_hardware(cluster, number, hardware))
		return snuma_fail(cause, "its shape is not known now");
	if (!snuma_plan_parse(&showing->plan, fields, hardware->shape, cause))
		return false;
	snuma_binding_of_plan(&showing->binding, hardware->shape,
			      &showing->plan, &showing->request);
	return true;
}

static void show_host(const snuma_entry_t *entry, void *context)
{
	struct showing *showing = context;
	json_object *host = json_append(showing->hosts);
	const char *name = entry->host;
	snuma_hardware_t hardware;
	snuma_error_t cause;
	int number = cluster_find(&showing->cluster, name),
	    first = showing->rank;

	json_put_text(host, "name", name);
	if (!read_plan(showing, name, &hardware, &cause)) {
		json_put_text(host, "note", cause.text);
		if (showing->hostfile)
			die("job %u on %s: %s", showing->job->job_id, name,
			    cause.text);
	} else if (showing->hostfile) {
		snuma_binding_print_hostfile(stdout, &showing->binding, name);
	} else {
		plans_describe(host, &showing->binding, &showing->rank);
		if (showing->verifies && verify_is_here(name))
			showing->ok &=
				verify_host(showing->tree, host, showing->job,
					    &hardware, &showing->binding);
	}
	if (number >= 0)
		snuma_choice_add(&showing->spots, number,
				 showing->rank - first);
}

static void show_hosts(struct showing *showing)
{
	char *record = jobs_record(showing->job);

	showing->spots.count = 0;
	cluster_open_plans(&showing->cluster, record);
	snuma_hosts_each(&(snuma_entry_t){showing->job->nodes, NULL}, show_host,
			 showing);
	cluster_close_plans(&showing->cluster);
	spread_describe(showing->tree, showing->units, &showing->spots);
	free(record);
}

static void print_job(json_object *job, bool first)
{
	if (!first)
		putchar('\n');
	jobs_print_title(job);
	if (json_text(job, "verified_host")) {
		verify_print(job);
		return;
	}
	spread_print(job);
	json_each(host, job, "hosts")
		plans_print(host, json_text(job, "mem_policy"));
}

static void show(const job_info_t *job, void *context)
{
	struct showing *showing = context;

	showing->job = job;
	showing->request = jobs_request(job);
	showing->tree = jobs_describe(job, &showing->request);
	showing->rank = 0;
	showing->hosts = json_put_array(showing->tree, "hosts");
	if (!IS_JOB_PENDING(job) && job->nodes)
		show_hosts(showing);
	else if (showing->hostfile)
		die("job %u has no hosts yet", job->job_id);

	if (showing->verifies && !json_text(showing->tree, "verified_host")) {
		if (showing->options->count) {
			complain(
				"job %u has no plan on this host; run this on one of its own, as with srun --jobid=%u --overlap",
				job->job_id, job->job_id);
			showing->ok = false;
		}
	} else if (showing->options->json) {
		json_print_item("jobs", showing->tree, &showing->count);
	} else if (!showing->hostfile) {
		print_job(showing->tree, !showing->count++);
	}
	json_object_put(showing->tree);
}

int command_job(const options_t *given)
{
	static struct showing showing;
	static options_t options;
	char *own = getenv("SLURM_JOB_ID");

	options = *given;
	showing.options = &options;
	showing.verifies = setting(given, "verify");
	showing.hostfile = setting(given, "hostfile");
	showing.ok = true;
	if ((showing.verifies || showing.hostfile) && !options.count && own) {
		options.arguments = &own;
		options.count = 1;
	}
	if (showing.hostfile &&
	    (options.count != 1 || options.json || showing.verifies))
		die("--hostfile takes one job, and neither --json nor --verify");

	cluster_load(&showing.cluster);
	showing.units = cluster_units(&showing.cluster, &(snuma_error_t){""});
	showing.ok &=
		jobs_each(&options, 1U << JOB_RUNNING | 1U << JOB_SUSPENDED,
			  show, &showing);
	if (options.json)
		json_print_end("jobs", showing.count);
	return !showing.ok;
}
