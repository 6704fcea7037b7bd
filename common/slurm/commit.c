/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/commit.h"

#include <stdlib.h>

#include "common/bounds.h"
#include "common/masks.h"
#include "common/slurm/gpus.h"
#include "common/slurm/record.h"

/* The last fit that was made. Most hosts of a large job would repeat it. */
struct memo {
	bool valid;
	snuma_size_t size;
	snuma_cores_t usable;
	snuma_devices_t devices;
	snuma_view_t view;
	snuma_plan_t plan;
};

static bool repeats(const struct memo *memo, const snuma_fit_t *fit)
{
	const snuma_view_t *a = &memo->view, *b = fit->view;

	return memo->valid && a->shape == b->shape && !a->claims.count &&
	       !b->claims.count && a->can_fence == b->can_fence &&
	       snuma_size_equal(&memo->size, &fit->size) &&
	       a->free_gpus == b->free_gpus &&
	       !memcmp(&memo->devices, b->devices, sizeof(memo->devices)) &&
	       snuma_cores_equal(&a->free, &b->free) &&
	       snuma_cores_equal(&memo->usable, b->usable) &&
	       !memcmp(a->room, b->room,
		       a->shape->node_count * sizeof(int64_t));
}

static bool fit_anew(struct memo *memo, const snuma_fit_t *fit)
{
	memo->valid = snuma_fit(fit, 0, &memo->plan);
	memo->size = fit->size;
	memo->usable = *fit->view->usable;
	memo->devices = *fit->view->devices;
	memo->view = *fit->view;
	return memo->valid;
}

/* Gives a share the plan's cores. Any that Slurm has not counted are billed. */
static void set_cores(job_record_t *record, const snuma_share_t *share,
		      const snuma_plan_t *plan, int counted)
{
	bitstr_t *cores = record->job_resrcs->core_bitmap;

	bit_nclear(cores, share->offset,
		   share->offset + share->node->tot_cores - 1);
	for (int i = 0; i < plan->core_count; i++)
		bit_set(cores, share->offset + plan->cores[i]);
	record->total_cpus += (plan->core_count - counted) * share->node->tpc;
}

void snuma_commit_hosts(const snuma_call_t *call, const snuma_choice_t *choice)
{
	bit_clear_all(call->hosts);
	for (int i = 0; i < choice->count; i++)
		bit_set(call->hosts, choice->spots[i].host);
}

static job_resources_t *create_resources(const snuma_job_t *job,
					 bitstr_t *hosts, int count)
{
	const job_details_t *details = job->record->details;
	job_resources_t *resources = create_job_resources();

	resources->node_bitmap = bit_copy(hosts);
	resources->nodes = bitmap2node_name_sortable(hosts, false);
	resources->nhosts = count;
	resources->ncpus = MAX(details->min_cpus,
			       count * MAX(details->pn_min_cpus,
					   MAX(details->ntasks_per_node, 1U)));
	resources->threads_per_core = details->mc_ptr->threads_per_core;
	resources->cr_type = job->cr_type;
	resources->whole_node = details->whole_node;
	resources->node_req = job->record->part_ptr->max_share ?
				      NODE_CR_ONE_ROW :
				      NODE_CR_RESERVED;
	resources->cpus = xcalloc(count, sizeof(uint16_t));
	resources->cpus_used = xcalloc(count, sizeof(uint16_t));
	resources->tasks_per_node = xcalloc(count, sizeof(uint16_t));
	resources->memory_allocated = xcalloc(count, sizeof(uint64_t));
	resources->memory_used = xcalloc(count, sizeof(uint64_t));
	build_job_resources(resources);
	return resources;
}

/* srun deals tasks over all the CPUs that it is shown, a spare thread too. */
static void show_cpus(const snuma_job_t *job, int position)
{
	job_resources_t *resources = job->record->job_resrcs;
	const snuma_demand_t *demand = &job->demand;

	if (snuma_cu_has_quota(&demand->request.cu) && !demand->whole_host &&
	    !demand->threads_per_core && !demand->tasks_per_core &&
	    !job->record->cpus_per_tres && resources->tasks_per_node &&
	    resources->tasks_per_node[position] &&
	    !job->record->details->overcommit)
		resources->cpus[position] =
			MIN(resources->cpus[position],
			    resources->tasks_per_node[position] *
				    demand->cpus_per_task);
}

bool snuma_commit_resources(const snuma_job_t *job, const snuma_call_t *call,
			    const snuma_offer_t *offer,
			    const snuma_choice_t *choice)
{
	job_record_t *record = job->record;
	job_resources_t *resources =
		create_resources(job, call->hosts, choice->count);
	snuma_share_t share = {0};
	struct memo memo;

	memo.valid = false;
	record->job_resrcs = resources;
	record->total_cpus = 0;
	for (int i = 0; i < choice->count; i++) {
		snuma_view_t view;
		snuma_fit_t fit =
			snuma_offer_fit(offer, choice->spots[i].host,
					choice->spots[i].tasks, &view);

		if (!repeats(&memo, &fit) && !fit_anew(&memo, &fit)) {
			free_job_resources(&record->job_resrcs);
			return false;
		}
		share.node = node_record_table_ptr[choice->spots[i].host];
		snuma_note_protocol(record, share.node);
		resources->cpus[i] = fit.size.cpus;
		resources->tasks_per_node[i] = fit.size.tasks;
		show_cpus(job, i);
		if (job->demand.counts_memory)
			resources->memory_allocated[i] = fit.size.memory;
		record->total_cpus += fit.size.whole_host ?
					      share.node->cpus_efctv :
					      fit.size.cpus;
		set_cores(record, &share, &memo.plan, fit.size.cores);
		share.offset += share.node->tot_cores;
	}
	build_job_resources_cpu_array(resources);
	if (snuma_rank_hosts(record))
		return true;
	free_job_resources(&record->job_resrcs);
	return false;
}

static int tasks_of(const job_resources_t *resources,
		    const snuma_share_t *share)
{
	return resources->tasks_per_node ?
		       MAX(resources->tasks_per_node[share->position], 1) :
		       1;
}

static bool can_plan(const snuma_shape_t *shape, const snuma_share_t *share)
{
	return !snuma_shape_is_flat(shape) && snuma_cores_count(&share->cores);
}

/*
 * Prepares to fit a share's tasks. The view's free cores are still the host's.
 */
static snuma_fit_t fit_share(const snuma_job_t *job, const snuma_offer_t *offer,
			     const snuma_share_t *share, snuma_view_t *view)
{
	const job_resources_t *resources = job->record->job_resrcs;
	int number = (int)share->node->index;
	const snuma_host_t *host = &offer->ledger->hosts[number];
	int cores = snuma_cores_count(&share->cores);
	snuma_demand_t demand = job->demand;
	snuma_fit_t fit = snuma_offer_fit(offer, number, 1, view);
	int tasks = tasks_of(resources, share);

	/* With --cpus-per-gpu the tasks share out the CPUs of their GPUs. */
	if (job->record->cpus_per_tres && !demand.whole_host)
		demand.cpus_per_task = MAX(
			cores * snuma_demand_per_core(&demand, host) / tasks,
			1);
	fit.size = snuma_demand_size_held(&demand, host, tasks, cores,
					  snuma_job_memory(job->record, share));

	view->free_gpus = snuma_devices_all(view->devices);
	/* A whole host comes with more GPUs than the tasks have asked for. */
	if (demand.whole_host)
		return fit;
	view->free_gpus &= snuma_gpus_selected(job->record, share->node);
	if (!demand.gpus_per_task ||
	    fit.size.gpus > snuma_mems_count(view->free_gpus))
		fit.size.gpus = snuma_mems_count(view->free_gpus);
	return fit;
}

/* Whether we know better than Slurm which cores are near the job's devices. */
static bool knows_better(const snuma_job_t *job, const snuma_view_t *view)
{
	const job_record_t *record = job->record;

	return snuma_request_gpu_level(&job->demand.request) ||
	       (!(record->bit_flags & GRES_ENFORCE_BIND) &&
		(snuma_request_has_terms(&job->demand.request) ||
		 (view->free_gpus && list_count(record->gres_list_req) == 1)));
}

/* Sets a view to the cores and the GPUs that a share may be moved to. */
static void limit_move(const snuma_job_t *job, const snuma_host_t *host,
		       const snuma_share_t *share, const snuma_fit_t *fit,
		       snuma_view_t *view)
{
	const node_record_t *node = share->node;
	int first = snuma_bits_next(share->cores.word, SNUMA_CORE_WORDS, 0);
	snuma_cores_t kept = share->cores, socket = {0};

	/*
	 * Slurm has matched the job's devices to its cores, socket by socket.
	 */
	bool matched = job->record->gres_list_req && !knows_better(job, view);

	if (!matched && view->free_gpus && !job->demand.whole_host &&
	    fit->size.gpus == snuma_mems_count(view->free_gpus))
		view->free_gpus = snuma_gpus_eligible(job, node) &
				  snuma_devices_all(view->devices);
	if (!snuma_cores_within(&kept, &view->free)) {
		view->free = kept;
		return;
	}
	first -= first % node->cores;
	for (int core = first; matched && core < first + node->cores; core++)
		snuma_cores_add(&socket, core);
	if (job->keeps_cores || job->demand.whole_host || host->odd ||
	    (matched && !snuma_cores_within(&kept, &socket))) {
		snuma_terms_widen(
			host->shape,
			job->demand.request.exclusive[SNUMA_FROM_JOBS], &kept);
		snuma_cores_and(&view->free, &kept);
	} else if (matched) {
		snuma_cores_and(&view->free, &socket);
	}
}

/* cons_tres would give out a GPU's memory, where RealMemory takes that in. */
static bool memory_is_real(const snuma_job_t *job, const snuma_host_t *host,
			   const snuma_share_t *share)
{
	uint64_t *memory =
		&job->record->job_resrcs->memory_allocated[share->position];

	if (!host->overstated || !job->demand.counts_memory)
		return true;
	if (job->demand.all_memory)
		*memory = MIN(*memory, (uint64_t)host->memory);
	return (int64_t)*memory <= host->free_memory;
}

bool snuma_commit_admits_unplanned(snuma_ledger_t *ledger, int host,
				   int64_t memory)
{
	snuma_claim_t claim = {ledger->hosts[host].shape->all_nodes, memory,
			       false};
	snuma_view_t view;

	if (snuma_bits_test(ledger->closed, host))
		return false;
	if (!ledger->hosts[host].locals)
		return true;
	snuma_view_host(&view, ledger, host, &SNUMA_NOW, &(snuma_request_t){0});
	return snuma_memory_admits(&view.claims, &claim);
}

static bool refine_share(const snuma_job_t *job, const snuma_offer_t *offer,
			 const snuma_share_t *share, struct memo *memo)
{
	int number = (int)share->node->index;
	const snuma_host_t *host = &offer->ledger->hosts[number];
	snuma_view_t view;
	snuma_fit_t fit;

	if (job->mode != SNUMA_MODE_ON)
		return snuma_commit_admits_unplanned(
			offer->ledger, number,
			snuma_job_memory(job->record, share));
	if (snuma_view_is_closed(host, &offer->moment))
		return false;
	if (!can_plan(host->shape, share))
		return !snuma_request_is_hard(&job->demand.request);
	if (!memory_is_real(job, host, share))
		return false;

	fit = fit_share(job, offer, share, &view);
	limit_move(job, host, share, &fit, &view);
	if (!repeats(memo, &fit) && !fit_anew(memo, &fit))
		return false;
	set_cores(job->record, share, &memo->plan, fit.size.cores);
	if (!job->demand.whole_host)
		snuma_gpus_select(job->record, share->node, memo->plan.gpus);
	return true;
}

int snuma_commit_refine(const snuma_job_t *job, const snuma_offer_t *offer)
{
	snuma_share_t share = {0};
	struct memo memo = {0};

	while (snuma_job_next_share(job->record->job_resrcs, &share))
		if (!refine_share(job, offer, &share, &memo))
			return (int)share.node->index;
	return -1;
}

bool snuma_commit_keeps_units(const snuma_job_t *job,
			      const snuma_offer_t *offer)
{
	job_resources_t *resources = job->record->job_resrcs;
	snuma_choice_t choice = {0};
	snuma_share_t share = {0};
	bool ok;

	if (!job->demand.request.cu.count)
		return true;
	while (snuma_job_next_share(resources, &share)) {
		snuma_choice_add(&choice, (int)share.node->index,
				 tasks_of(resources, &share));
		show_cpus(job, share.position);
	}
	build_job_resources_cpu_array(resources);
	ok = snuma_bounds_allow(offer, &choice);
	snuma_choice_free(&choice);
	return ok;
}

static char *describe(const snuma_shape_t *shape, const snuma_cores_t *cores)
{
	char *cpus = snuma_binding_core_list(shape, cores);
	char *nodes =
		snuma_binding_node_list(shape, snuma_shape_homes(shape, cores));
	char *text = snuma_format("CPUs %s (NUMA %s)", cpus, nodes);

	free(nodes);
	free(cpus);
	return text;
}

/* One line for a job, so it speaks of the first host alone. */
static void observe(const snuma_job_t *job, const snuma_offer_t *offer,
		    snuma_journal_t *journal)
{
	snuma_share_t share = {0};
	snuma_cores_t cores;
	snuma_view_t view;
	snuma_plan_t plan;
	snuma_fit_t fit;
	char *given, *wanted, *line;

	if (!snuma_job_next_share(job->record->job_resrcs, &share) ||
	    !can_plan(offer->ledger->hosts[share.node->index].shape, &share))
		return;
	fit = fit_share(job, offer, &share, &view);
	limit_move(job, &offer->ledger->hosts[share.node->index], &share, &fit,
		   &view);
	if (!snuma_fit(&fit, 0, &plan))
		return;
	cores = snuma_plan_cores(&plan);
	given = describe(view.shape, &share.cores);
	wanted = describe(view.shape, &cores);
	line = snuma_format("has %s on %s, and would have had %s", given,
			    share.node->name, wanted);
	info("select/cons_tres_numa: observe: JobId=%u %s", job->record->job_id,
	     line);
	snuma_job_log(journal, job->record, &job->own,
		      (snuma_event_t){.kind = "observe", .detail = line});
	free(line);
	free(given);
	free(wanted);
}

struct planning {
	snuma_entry_t *entries;
	int count;
	char **texts; /* the distinct ones */
	int text_count;
	snuma_event_t event;
};

static void note_shape(snuma_event_t *event, const snuma_shape_t *shape)
{
	for (int i = 0; i < SNUMA_LOG_SHAPES && event->shapes[i] != shape;
	     i++) {
		if (!event->shapes[i]) {
			event->shapes[i] = shape;
			return;
		}
	}
}

static bool plan_hosts(const snuma_job_t *job, const snuma_offer_t *offer,
		       struct planning *planning)
{
	snuma_share_t share = {0};
	struct memo memo = {0};

	while (snuma_job_next_share(job->record->job_resrcs, &share)) {
		snuma_view_t view;
		snuma_text_t text;
		snuma_fit_t fit;

		if (!can_plan(offer->ledger->hosts[share.node->index].shape,
			      &share)) {
			if (snuma_request_is_hard(&job->demand.request))
				return false;
			continue;
		}
		fit = fit_share(job, offer, &share, &view);
		view.free = share.cores;
		if (!repeats(&memo, &fit)) {
			if (!fit_anew(&memo, &fit))
				return false;
			snuma_plan_print(snuma_text_open(&text), &memo.plan,
					 view.shape);
			planning->texts[planning->text_count++] =
				snuma_text_close(&text);
			note_shape(&planning->event, view.shape);
		}
		planning->entries[planning->count++] = (snuma_entry_t){
			share.node->name,
			planning->texts[planning->text_count - 1]};
	}
	return true;
}

bool snuma_commit_plans(const snuma_job_t *job, snuma_ledger_t *ledger,
			snuma_journal_t *journal)
{
	snuma_offer_t offer = {.ledger = ledger, .demand = &job->demand};
	uint32_t hosts = job->record->job_resrcs->nhosts;
	struct planning planning = {
		.entries = snuma_alloc(hosts, sizeof(snuma_entry_t)),
		.texts = snuma_alloc(hosts, sizeof(char *)),
		.event = {.kind = "start",
			  .hosts = job->record->job_resrcs->nodes},
	};
	bool ok = job->mode != SNUMA_MODE_ON ||
		  plan_hosts(job, &offer, &planning);
	char *record = NULL;

	if (job->mode == SNUMA_MODE_OBSERVE)
		observe(job, &offer, journal);
	if (ok && (planning.count || (job->mode == SNUMA_MODE_ON &&
				      job->demand.request.cu.count)))
		record = snuma_record_format(&job->demand.request,
					     planning.entries, planning.count);
	snuma_job_store(job->record, record);
	if (ok && job->demand.request.units)
		snuma_job_export_cpus(job->record);
	planning.event.record = record;
	if (ok && job->mode == SNUMA_MODE_ON)
		snuma_job_log(journal, job->record, &job->demand.request,
			      planning.event);

	for (int i = 0; i < planning.text_count; i++)
		free(planning.texts[i]);
	free(planning.texts);
	free(planning.entries);
	free(record);
	return ok;
}
