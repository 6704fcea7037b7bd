/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/spy.h"

#include <dlfcn.h>
#include <malloc.h>

#include "plugins/select/stock.h"
#include "src/common/plugin.h"

static spy_counts_t *counts;
/* The configured plugin, and cons_tres if it is compared. */
static stock_t plugin, peer;

static int64_t nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static int ask(const stock_t *whom, const snuma_call_t *call)
{
	return whom->job_test(call->job, call->hosts, call->min_nodes,
			      call->max_nodes, call->req_nodes, call->mode,
			      call->candidates, call->victims, call->reserved,
			      call->window);
}

static void differ(const snuma_call_t *call, const char *what, int64_t ours,
		   int64_t stocks)
{
	if (ours != stocks)
		error("spy: JobId=%u mode %u differed from stock in %s: %" PRId64
		      " for %" PRId64 ": %s",
		      call->job->job_id, call->mode, what, ours, stocks,
		      call->job->details->submit_line);
}

static int64_t total_memory(const job_resources_t *resources)
{
	int64_t total = 0;

	for (uint32_t i = 0; i < resources->nhosts; i++)
		total += (int64_t)resources->memory_allocated[i];
	return total;
}

static void compare_resources(const snuma_call_t *call,
			      const job_resources_t *ours, uint32_t cpus)
{
	const job_resources_t *stocks = call->job->job_resrcs;

	differ(call, "node_req", ours->node_req, stocks->node_req);
	differ(call, "whole_node", ours->whole_node, stocks->whole_node);
	differ(call, "cr_type", ours->cr_type, stocks->cr_type);
	differ(call, "threads_per_core", ours->threads_per_core,
	       stocks->threads_per_core);

	/*
	 * Over several hosts, how many threads stay idle depends on the split.
	 */
	if (ours->nhosts > 1 &&
	    (cpus < call->job->total_cpus || ours->threads_per_core == 1))
		return;
	differ(call, "CPUs", cpus, call->job->total_cpus);

	differ(call, "memory", total_memory(ours), total_memory(stocks));
	if (ours->nhosts == 1) {
		differ(call, "cores", bit_set_count(ours->core_bitmap),
		       bit_set_count(stocks->core_bitmap));
		differ(call, "ncpus", ours->ncpus, stocks->ncpus);
		differ(call, "cpus", ours->cpus[0], stocks->cpus[0]);
		differ(call, "cpu_array", ours->cpu_array_value[0],
		       stocks->cpu_array_value[0]);
		differ(call, "tasks", ours->tasks_per_node[0],
		       stocks->tasks_per_node[0]);
	}
}

/* With --nodelist, stock's tree may take more hosts than the job allows. */
static bool stock_starts(const snuma_call_t *call, bool we_do)
{
	return ask(&peer, call) == SLURM_SUCCESS &&
	       (we_do ||
		(uint32_t)bit_set_count(call->hosts) <= call->max_nodes);
}

/* call has the offered hosts, and chosen those that we answered with. */
static void compare_start(snuma_call_t *call, int rc, bitstr_t *chosen)
{
	job_resources_t *ours = call->job->job_resrcs;
	uint32_t cpus = call->job->total_cpus;
	snuma_call_t there = *call;

	call->job->job_resrcs = NULL;
	there.hosts = bit_copy(chosen);
	if (rc == SLURM_SUCCESS && ours && ask(&peer, &there) == SLURM_SUCCESS)
		compare_resources(call, ours, cpus);
	else
		differ(call, "whether it starts", !rc, stock_starts(call, !rc));
	FREE_NULL_BITMAP(there.hosts);
	free_job_resources(&call->job->job_resrcs);
	call->job->job_resrcs = ours;
}

/*
 * From 26.05, stock forecasts "now" for some jobs that it lacks the memory to
 * start.
 */
static bool promises_too_much(const snuma_call_t *call)
{
	snuma_call_t start = *call;
	bool refuses;

	if (call->job->start_time > time(NULL))
		return false;
	start.mode = SELECT_MODE_RUN_NOW;
	refuses = ask(&peer, &start) != SLURM_SUCCESS;
	free_job_resources(&call->job->job_resrcs);
	return refuses;
}

/* Ours is no later than stock's, and stock agrees that the job fits then. */
static void compare_forecast(snuma_call_t *call, int rc, bitstr_t *chosen)
{
	time_t ours = call->job->start_time,
	       from = call->window ? call->window->start : 0;
	will_run_data_t window = {.start = ours + 1};

	if (ask(&peer, call) == SLURM_SUCCESS) {
		differ(call, "whether it will run", !rc, true);
		if (!rc && ours > MAX(call->job->start_time, from) + 1 &&
		    !promises_too_much(call))
			differ(call, "its start", ours, call->job->start_time);
	}
	if (rc != SLURM_SUCCESS)
		return;
	bit_copybits(call->hosts, chosen);
	call->window = &window;
	differ(call, "whether it fits then", true,
	       !ask(&peer, call) && call->job->start_time <= ours + 1);
	call->window = NULL;
}

static bool is_plain(const job_record_t *job)
{
	return job->job_id && !job->spank_job_env_size;
}

static int compare(const snuma_call_t *call)
{
	job_record_t *job = call->job;
	snuma_call_t copy = *call;
	uint32_t cpus;
	time_t start;
	int rc;

	/*
	 * Slurm does this only at a start, and so stock's forecast forgets
	 * memory.
	 */
	if (!job->part_ptr->max_share)
		job->details->whole_node |= WHOLE_NODE_REQUIRED;
	copy.hosts = bit_copy(call->hosts);
	rc = ask(&plugin, call);
	cpus = job->total_cpus;
	start = job->start_time;
	if (call->mode == SELECT_MODE_RUN_NOW)
		compare_start(&copy, rc, call->hosts);
	else if (call->mode == SELECT_MODE_WILL_RUN)
		compare_forecast(&copy, rc, call->hosts);
	else
		differ(call, "whether it can ever run", !rc,
		       !ask(&peer, &copy));
	job->total_cpus = cpus;
	job->start_time = start;
	counts->compared++;
	FREE_NULL_BITMAP(copy.hosts);
	return rc;
}

static int job_test(job_record_t *job, bitstr_t *hosts, uint32_t min_nodes,
		    uint32_t max_nodes, uint32_t req_nodes, uint16_t mode,
		    list_t *candidates, list_t **victims, resv_exc_t *reserved,
		    will_run_data_t *window)
{
	snuma_call_t call = {job,  hosts,      min_nodes, max_nodes, req_nodes,
			     mode, candidates, victims,   reserved,  window};
	int64_t start = nanoseconds();
	int rc = peer.job_test && is_plain(job) ? compare(&call) :
						  ask(&plugin, &call);

	if (mode == SELECT_MODE_RUN_NOW) {
		counts->choice_ns += nanoseconds() - start;
		counts->start_ns += nanoseconds() - start;
	} else if (mode == SELECT_MODE_WILL_RUN) {
		counts->forecast_ns += nanoseconds() - start;
		counts->forecasts++;
		if (!xstrcmp(getenv("SNUMA_SPY"), "heap")) {
			struct mallinfo2 heap = mallinfo2();

			counts->heap = (int64_t)(heap.uordblks + heap.hblkhd);
		}
	}
	return rc;
}

static int job_begin(job_record_t *job)
{
	int64_t start = nanoseconds();
	int rc = plugin.job_begin(job);

	counts->start_ns += nanoseconds() - start;
	counts->starts++;
	return rc;
}

static int nodeinfo_set(job_record_t *job)
{
	int64_t start = nanoseconds();
	int rc = plugin.select_nodeinfo_set(job);

	counts->start_ns += nanoseconds() - start;
	return rc;
}

#define INTERCEPT(member, ours) \
	do { \
		if (!strcmp(names[i], "select_p_" #member)) { \
			plugin.member = pointers[i]; \
			pointers[i] = ours; \
		} \
	} while (0)

extern plugin_context_t *plugin_context_create(const char *type,
					       const char *name,
					       void *pointers[],
					       const char *names[], size_t size)
{
	__typeof__(plugin_context_create) *create =
		dlsym(RTLD_NEXT, "plugin_context_create");
	plugin_context_t *context = create(type, name, pointers, names, size);
	const char *symbol = "select_p_job_test";

	if (!context || !running_in_slurmctld() ||
	    xstrcmp(name, slurm_conf.select_type))
		return context;
	counts = spy_counts();
	for (size_t i = 0; i < size / sizeof(*names); i++) {
		INTERCEPT(job_test, job_test);
		INTERCEPT(job_begin, job_begin);
		INTERCEPT(select_nodeinfo_set, nodeinfo_set);
		/*
		 * The end of a job goes past us, so that the ledger is wrong.
		 */
		if (!xstrcmp(getenv("SNUMA_SPY"), "forget") &&
		    !strcmp(names[i], "select_p_job_fini"))
			plugin_load_and_link("select/cons_tres", 1, &names[i],
					     &pointers[i]);
	}
	if (!xstrcmp(getenv("SNUMA_SPY"), "compare"))
		plugin_load_and_link("select/cons_tres", 1, &symbol,
				     (void **)&peer.job_test);
	return context;
}
