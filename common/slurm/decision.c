/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/decision.h"

#include "common/bounds.h"
#include "common/forecast.h"
#include "common/search.h"
#include "common/slurm/delegate.h"
#include "common/slurm/notice.h"

/* The ledger alone cannot tell, so cons_tres has its say. */
#define UNSURE (SLURM_ERROR - 1)
/* A chosen host has changed, and the ledger with it. */
#define AGAIN (SLURM_ERROR - 2)

static bool is_reserved(const void *context, int host, snuma_cores_t *cores)
{
	bitstr_t *const *reserved = context;

	if (!reserved[host] || bit_ffs(reserved[host]) < 0)
		return false;
	*cores = snuma_cores_from(reserved[host], 0,
				  (int)bit_size(reserved[host]));
	return true;
}

/* The part of the call that the ledger can answer by itself. */
struct modelled {
	snuma_offer_t offer;
	snuma_demand_t demand;
	bitstr_t *hosts;
	bool whole; /* it is all of the call, so a no is final */
};

static bool leave_out_unmodelled(const snuma_ledger_t *ledger, bitstr_t *hosts)
{
	uint64_t *words = (uint64_t *)snuma_words(hosts), any = 0;

	for (int i = 0; i < ledger->words; i++) {
		any |= words[i] & ledger->unmodelled[i];
		words[i] &= ~ledger->unmodelled[i];
	}
	return any;
}

static void model(const snuma_decision_t *decision, struct modelled *part)
{
	const snuma_call_t *call = decision->call;
	const job_record_t *record = call->job;
	bitstr_t *required = record->details->req_node_bitmap;
	snuma_demand_t *demand = &part->demand;

	*demand = decision->job.demand;
	part->hosts = bit_copy(call->hosts);
	part->offer = decision->offer;
	part->offer.demand = demand;
	part->offer.hosts = snuma_words(part->hosts);
	part->whole = !leave_out_unmodelled(part->offer.ledger, part->hosts);

	if (call->mode == SELECT_MODE_RUN_NOW &&
	    !(record->bit_flags & BACKFILL_TEST))
		bit_and_not(part->hosts, cg_node_bitmap);
	if (required && !bit_super_set(required, part->hosts)) {
		part->whole = false;
		part->offer.required = NULL;
		bit_clear_all(part->hosts);
	} else if (decision->job.one_host_only && demand->max_hosts > 1) {
		part->whole = false;
		demand->max_hosts = 1;
		if (demand->min_hosts > 1)
			bit_clear_all(part->hosts);
	}
}

static int start_modelled(snuma_decision_t *decision,
			  const struct modelled *part, snuma_mirror_t *mirror)
{
	snuma_call_t call = *decision->call;

	if (!snuma_search(&part->offer, &decision->choice))
		return part->whole ? SLURM_ERROR : UNSURE;
	if (!snuma_mirror_confirm(mirror, &decision->choice))
		return AGAIN;
	if (decision->job.handling == SNUMA_COUNTED)
		return snuma_delegate_choice(decision) ? UNSURE : SLURM_SUCCESS;

	call.hosts = part->hosts;
	snuma_commit_hosts(&call, &decision->choice);
	if (!snuma_commit_resources(&decision->job, &call, &part->offer,
				    &decision->choice))
		return UNSURE;
	bit_copybits(decision->call->hosts, part->hosts);
	return SLURM_SUCCESS;
}

static int run_now(snuma_decision_t *decision, snuma_mirror_t *mirror)
{
	int rc = UNSURE;

	free_job_resources(&decision->call->job->job_resrcs);
	if (decision->job.handling != SNUMA_DELEGATED) {
		struct modelled part;

		model(decision, &part);
		rc = start_modelled(decision, &part, mirror);
		FREE_NULL_BITMAP(part.hosts);
	}
	if (rc == SLURM_SUCCESS || rc == AGAIN ||
	    (rc != UNSURE && !decision->call->candidates))
		return rc;
	return snuma_delegate_start(decision);
}

/*
 * The cores that a job holds idle are billed, and only a plan tells how many.
 */
static int expected_cpus(const snuma_offer_t *offer, const snuma_spot_t *spot)
{
	const snuma_host_t *host = &offer->ledger->hosts[spot->host];
	snuma_size_t size = snuma_demand_size(offer->demand, host, spot->tasks);
	snuma_view_t view;
	snuma_plan_t plan;
	snuma_fit_t fit;

	if (!snuma_request_has_terms(&offer->demand->request))
		return size.cpus;
	fit = snuma_offer_fit(offer, spot->host, spot->tasks, &view);
	if (!snuma_fit(&fit, 0, &plan))
		return size.cpus;
	return size.cpus + (plan.core_count - size.cores) * host->cpus_per_core;
}

/* Slurm checks limits against these, before the job has any resources. */
static void note_expected_cpus(const snuma_decision_t *decision)
{
	job_record_t *record = decision->call->job;

	record->total_cpus = 0;
	for (int i = 0; i < decision->choice.count; i++)
		record->total_cpus += expected_cpus(&decision->offer,
						    &decision->choice.spots[i]);
}

static int will_run(snuma_decision_t *decision)
{
	const snuma_call_t *call = decision->call;
	time_t now = time(NULL), until = SNUMA_NEVER, at;
	struct modelled part;
	bool found;

	if (call->window && call->window->start > now)
		decision->offer.moment.at = call->window->start;
	if (call->window && call->window->end)
		until = call->window->end;
	if (call->job->bit_flags & TEST_NOW_ONLY)
		until = 0;
	if (decision->job.handling == SNUMA_DELEGATED || call->candidates)
		return snuma_delegate_forecast(decision, until);

	model(decision, &part);
	found = snuma_forecast(&part.offer, until, &at, &decision->choice);
	FREE_NULL_BITMAP(part.hosts);
	if (!part.whole && (!found || at != decision->offer.moment.at))
		return snuma_delegate_forecast(decision, until);
	if (!found)
		return SLURM_ERROR;

	call->job->start_time = at ? MAX(at, now + 1) : now;
	snuma_commit_hosts(call, &decision->choice);
	decision->offer.moment.at = at;
	note_expected_cpus(decision);
	return SLURM_SUCCESS;
}

/* To fail this is to say "never", and the job is refused or held. */
static int could_ever_run(snuma_decision_t *decision)
{
	const snuma_call_t *call = decision->call;

	decision->offer.moment = SNUMA_EMPTY;
	decision->offer.hopeful = true;
	decision->offer.barred = NULL;
	if (decision->job.handling != SNUMA_DELEGATED) {
		struct modelled part;
		bool found;

		model(decision, &part);
		found = snuma_search(&part.offer, &decision->choice);
		FREE_NULL_BITMAP(part.hosts);
		if (found) {
			snuma_commit_hosts(call, &decision->choice);
			if (snuma_request_has_terms(&decision->job.own))
				note_expected_cpus(decision);
			return SLURM_SUCCESS;
		}
		if (part.whole && snuma_job_is_strict(&decision->job))
			return SLURM_ERROR;
	}
	if ((snuma_job_is_strict(&decision->job) ||
	     decision->offer.ledger->overstated) &&
	    !snuma_search(&decision->offer, &decision->choice))
		return SLURM_ERROR;
	return decision->stock(call);
}

/*
 * Stock Slurm chooses. A hard job waits for the day that the site turns us on.
 */
static int stand_aside(snuma_decision_t *decision)
{
	const snuma_call_t *call = decision->call;

	if (call->mode == SELECT_MODE_TEST_ONLY)
		return decision->stock(call);
	if (snuma_job_is_strict(&decision->job))
		return SLURM_ERROR;
	if (call->mode == SELECT_MODE_RUN_NOW)
		return snuma_delegate_start(decision);
	return decision->stock(call);
}

/*
 * Where our units are Slurm's tree, the ledger answers for parallel jobs too.
 */
static void heed_units(snuma_job_t *job, const snuma_units_t *units)
{
	if (units && units->is_tree &&
	    snuma_has_main_topology(job->record->part_ptr))
		job->one_host_only = false;
	if (job->one_host_only && job->demand.request.cu.count)
		job->handling = SNUMA_DELEGATED;
}

/*
 * Backfill keeps other jobs from the hosts that a job will have, and no others.
 */
static void plan_for_excl(const snuma_decision_t *decision)
{
	const snuma_call_t *call = decision->call;
	bitstr_t *own = call->job->part_ptr->node_bitmap;

	if ((call->job->bit_flags & BACKFILL_TEST) &&
	    snuma_bounds_add_excluded(decision->offer.ledger,
				      &decision->job.demand.request,
				      (uint64_t *)snuma_words(call->hosts)) &&
	    own)
		bit_and(call->hosts, own);
}

static int answer(snuma_decision_t *decision, snuma_mirror_t *mirror)
{
	const snuma_call_t *call = decision->call;
	bitstr_t *required = call->job->details->req_node_bitmap;
	int rc;

	decision->offer = (snuma_offer_t){
		.ledger = snuma_mirror_ledger(mirror),
		.demand = &decision->job.demand,
		.hosts = snuma_words(call->hosts),
		.required = required ? snuma_words(required) : NULL,
		.barred = call->reserved->exc_cores ? is_reserved : NULL,
		.context = call->reserved->exc_cores,
	};
	heed_units(&decision->job, decision->offer.ledger->units);
	if (decision->job.handling != SNUMA_DELEGATED)
		snuma_demand_tighten(&decision->job.demand,
				     decision->offer.ledger->most_cpus);
	if (decision->job.mode != SNUMA_MODE_ON)
		return stand_aside(decision);
	if (call->mode == SELECT_MODE_RUN_NOW)
		return run_now(decision, mirror);
	if (call->mode == SELECT_MODE_TEST_ONLY)
		return could_ever_run(decision);
	snuma_mirror_update_ends(mirror);
	rc = will_run(decision);
	if (rc == SLURM_SUCCESS && call->job->start_time > time(NULL))
		plan_for_excl(decision);
	return rc;
}

/* sbatch --test-only has a job too, which is never in the queue. */
static bool waits(const snuma_call_t *call, int rc)
{
	if (call->mode == SELECT_MODE_RUN_NOW)
		return rc != SLURM_SUCCESS;
	return call->mode == SELECT_MODE_WILL_RUN &&
	       (call->job->bit_flags & BACKFILL_TEST);
}

int snuma_decide(const snuma_call_t *call, const snuma_conf_t *conf,
		 snuma_mirror_t *mirror, snuma_stock_t stock)
{
	snuma_decision_t decision = {.call = call, .stock = stock};
	const job_record_t *record = call->job;
	snuma_error_t cause;
	int rc;

	/*
	 * Reservations are planned with a stand-in job, and some jobs have no
	 * host.
	 */
	if (!record->job_id || !record->details || !record->part_ptr ||
	    !call->min_nodes || bit_size(call->hosts) != node_record_count)
		return stock(call);
	if (!snuma_job_read(&decision.job, conf, call, &cause)) {
		info("select/cons_tres_numa: JobId=%u can never run: %s",
		     record->job_id, cause.text);
		return SLURM_ERROR;
	}
	do
		rc = answer(&decision, mirror);
	while (rc == AGAIN);
	if (rc != SLURM_SUCCESS || call->mode != SELECT_MODE_RUN_NOW)
		snuma_job_publish(call->job, &decision.job.demand.request);
	if (waits(call, rc))
		snuma_notice_update(&decision, mirror);
	snuma_choice_free(&decision.choice);
	return rc;
}
