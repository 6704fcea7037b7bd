/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contrib/snuma/verify.h"

#include <stdlib.h>
#include <unistd.h>

#include "contrib/snuma/process.h"

bool verify_is_here(const char *name)
{
	static char *own;
	char machine[256] = "";

	if (!own)
		own = xstrdup(getenv("SLURMD_NODENAME"));
	if (!own && !gethostname_short(machine, sizeof(machine)))
		own = slurm_conf_get_nodename(machine);
	if (!own)
		own = xstrdup(machine);
	return !strcmp(own, name);
}

static bool is_within(const char *list, const char *planned)
{
	hwloc_bitmap_t part = hwloc_bitmap_alloc(),
		       whole = hwloc_bitmap_alloc();
	bool within = !hwloc_bitmap_list_sscanf(part, list) &&
		      !hwloc_bitmap_list_sscanf(whole, planned) &&
		      hwloc_bitmap_isincluded(part, whole);

	hwloc_bitmap_free(part);
	hwloc_bitmap_free(whole);
	return within;
}

static void put_pages(json_object *item, const process_t *process)
{
	json_object *list = json_put_array(item, "pages");

	for (int id = 0; id <= SNUMA_MAX_NODE_ID; id++) {
		json_object *node = process->kib[id] ? json_append(list) : NULL;

		if (!node)
			continue;
		json_put_number(node, "numa", id);
		json_put_number(node, "kib", process->kib[id]);
	}
}

static int64_t kib_outside(json_object *item, const char *planned)
{
	int64_t kib = 0;

	json_each(node, item, "pages")
		if (!is_within(json_text(node, "numa"), planned))
			kib += json_number(node, "kib");
	return kib;
}

/* A task has been told its own part of the plan, which steps do not store. */
static const char *judge(json_object *item, const process_t *process,
			 json_object *host, bool local)
{
	const char *cpus = process->told_cpus, *mems = process->told_mems;
	const char *job_mems = json_text(host, "mems");

	if (!cpus || !is_within(cpus, json_text(host, "cpus")))
		cpus = json_text(host, "cpus");
	if (!mems || (local && !is_within(mems, job_mems)))
		mems = job_mems;
	json_put_text(item, "cpus", process->cpus);
	json_put_text(item, "planned_cpus", cpus);
	json_put_text(item, "planned_mems", mems);
	put_pages(item, process);
	json_put_number(item, "remote_kib", kib_outside(item, mems));
	if (!is_within(process->cpus, cpus))
		return "it may run on other CPUs";
	if (local && !is_within(process->allowed_mems, job_mems))
		return "its memory is not fenced";
	return local && kib_outside(item, job_mems) ?
		       "it has pages outside its fence" :
		       NULL;
}

struct checking {
	json_object *list, *host;
	bool local, ok;
};

static void check_process(struct checking *checking, slurm_step_id_t *step,
			  pid_t pid)
{
	process_t process;
	const char *fault;
	json_object *item;
	char name[32];

	if (pid == getpid() || !process_read(&process, pid))
		return;
	if (!xstrcmp(process.command, "slurmstepd") ||
	    (!process.told_cpus && step->step_id == SLURM_EXTERN_CONT)) {
		process_free(&process);
		return;
	}
	item = json_append(checking->list);
	json_put_text(item, "step",
		      log_build_step_id_str(step, name, sizeof(name),
					    STEP_ID_FLAG_NO_PREFIX |
						    STEP_ID_FLAG_NO_JOB));
	json_put_text(item, "task", process.rank);
	json_put_number(item, "pid", pid);
	json_put_text(item, "command", process.command);
	fault = judge(item, &process, checking->host, checking->local);
	json_put_text(item, "fault", fault);
	checking->ok &= !fault;
	process_free(&process);
}

static void check_step(struct checking *checking, slurm_step_id_t *step)
{
	job_step_pids_response_msg_t *reply = NULL;
	const job_step_pids_t *pids = NULL;

	/* Slurm answers a step that is not on this host with an error. */
	slurm_job_step_get_pids(step, (char *)json_text(checking->host, "name"),
				&reply);
	if (reply && reply->pid_list)
		pids = list_peek(reply->pid_list);
	for (uint32_t i = 0; pids && i < pids->pid_cnt; i++)
		check_process(checking, step, (pid_t)pids->pid[i]);
	slurm_job_step_pids_response_msg_free(reply);
}

static bool runs_on(const job_step_info_t *step, const char *host)
{
	hostlist_t *hosts = hostlist_create(step->nodes);
	bool found = hosts && hostlist_find(hosts, host) >= 0;

	FREE_NULL_HOSTLIST(hosts);
	return found;
}

bool verify_host(json_object *tree, json_object *host, const job_info_t *job,
		 const snuma_hardware_t *hardware,
		 const snuma_binding_t *binding)
{
	struct checking checking = {
		NULL, host, snuma_request_is_local(&binding->request), true};
	const char *name = json_text(host, "name");
	job_step_info_response_msg_t *steps;

	if (hardware->flags & SNUMA_DESCRIBED)
		die("the hardware of %s is only described, so nothing is bound there",
		    name);
	if (getuid() && getuid() != job->user_id)
		return true;
	if (snuma_load_steps(job->job_id, &steps))
		die("cannot list the steps of job %u: %s", job->job_id,
		    slurm_strerror(errno));
	json_put_text(tree, "verified_host", name);
	checking.list = json_put_array(tree, "processes");
	for (uint32_t i = 0; i < steps->job_step_count; i++)
		if (steps->job_steps[i].step_id.job_id == job->job_id &&
		    runs_on(&steps->job_steps[i], name))
			check_step(&checking, &steps->job_steps[i].step_id);
	slurm_free_job_step_info_response_msg(steps);
	json_put_flag(tree, "as_planned", checking.ok);
	return checking.ok;
}

static void print_process(json_object *process)
{
	int64_t total = 0;

	json_each(node, process, "pages")
		total += json_number(node, "kib");
	printf("    %-6s %4s %8s  %-15s %-12s %-12s %-5s %9s %5.1f%%  %s\n",
	       json_text(process, "step"),
	       json_text(process, "task") ? json_text(process, "task") : "",
	       json_text(process, "pid"), json_text(process, "command"),
	       json_text(process, "cpus"), json_text(process, "planned_cpus"),
	       json_text(process, "planned_mems"),
	       snuma_amount(total / 1024).text,
	       total ? 100.0 * (double)json_number(process, "remote_kib") /
			       (double)total :
		       0,
	       json_text(process, "fault") ? json_text(process, "fault") :
					     "ok");
}

void verify_print(json_object *tree)
{
	printf("  %s: %s\n", json_text(tree, "verified_host"),
	       !json_count(tree, "processes")  ? "no process runs here" :
	       json_number(tree, "as_planned") ? "as planned" :
						 "NOT as planned");
	if (json_count(tree, "processes"))
		printf("    %-6s %4s %8s  %-15s %-12s %-12s %-5s %9s %6s\n",
		       "STEP", "TASK", "PID", "COMMAND", "CPUS", "PLANNED",
		       "MEMS", "MEMORY", "REMOTE");
	json_each(process, tree, "processes")
		print_process(process);
}
