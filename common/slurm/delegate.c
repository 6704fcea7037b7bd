/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/delegate.h"

#include "common/forecast.h"
#include "common/preempt.h"
#include "common/search.h"
#include "common/slurm/gpus.h"
#include "common/slurm/victims.h"
#include "src/common/core_array.h"

/* How many of cons_tres's answers may be turned down in one call. */
#define ATTEMPTS 8

/* A call to cons_tres, with hosts and reserved cores of its own. */
struct attempt {
	snuma_decision_t *decision;
	snuma_call_t call;
	resv_exc_t reserved;
	bool owns_cores;
	bool recounts; /* each host gets the tasks of the decision's choice */
	bitstr_t *offered;
};

static bool is_guarded(const snuma_decision_t *decision)
{
	const snuma_ledger_t *ledger = decision->offer.ledger;

	return snuma_job_is_strict(&decision->job) || ledger->locals ||
	       ledger->overstated || ledger->closed_count;
}

static void open_attempt(struct attempt *attempt, snuma_decision_t *decision,
			 list_t *candidates)
{
	*attempt = (struct attempt){
		.decision = decision,
		.call = *decision->call,
		.reserved = *decision->call->reserved,
		.offered = bit_copy(decision->call->hosts),
	};
	attempt->call.hosts = bit_alloc(node_record_count);
	attempt->call.reserved = &attempt->reserved;
	attempt->call.candidates = candidates;
}

static int close_attempt(struct attempt *attempt, int rc)
{
	if (rc == SLURM_SUCCESS)
		bit_copybits(attempt->decision->call->hosts,
			     attempt->call.hosts);
	if (attempt->owns_cores)
		free_core_array(&attempt->reserved.exc_cores);
	FREE_NULL_BITMAP(attempt->call.hosts);
	FREE_NULL_BITMAP(attempt->offered);
	return rc;
}

static int ask(struct attempt *attempt)
{
	bit_copybits(attempt->call.hosts, attempt->offered);
	return attempt->decision->stock(&attempt->call);
}

/*
 * Keeps from the job every core of a host but those that would hold the tasks.
 */
static void offer_only(struct attempt *attempt, const snuma_offer_t *offer,
		       int host, int tasks)
{
	const snuma_job_t *job = &attempt->decision->job;
	bitstr_t ***cores = &attempt->reserved.exc_cores;
	snuma_view_t view;
	snuma_fit_t fit = snuma_offer_fit(offer, host, tasks, &view);
	snuma_plan_t plan;

	/*
	 * These get a whole host or socket, and refuse one with a core missing.
	 */
	if (job->demand.whole_host || (job->cr_type & SELECT_SOCKET) ||
	    !snuma_fit(&fit, 0, &plan))
		return;
	if (!attempt->owns_cores)
		*cores = *cores ? copy_core_array(*cores) : build_core_array();
	attempt->owns_cores = true;
	FREE_NULL_BITMAP((*cores)[host]);
	(*cores)[host] = bit_alloc(node_record_table_ptr[host]->tot_cores);
	bit_set_all((*cores)[host]);
	for (int i = 0; i < plan.core_count; i++)
		bit_clear((*cores)[host], plan.cores[i]);
}

static void narrow_host(struct attempt *attempt, const snuma_offer_t *offer,
			int number, bool cores_too)
{
	const snuma_host_t *host = &offer->ledger->hosts[number];
	snuma_totals_t totals;
	int most;

	if (attempt->decision->job.mode != SNUMA_MODE_ON) {
		if (!snuma_commit_admits_unplanned(
			    offer->ledger, number,
			    snuma_demand_size(offer->demand, host, 1).memory))
			bit_clear(attempt->offered, number);
		return;
	}
	most = snuma_offer_most(offer, number);
	totals = snuma_view_totals(host, &offer->moment);
	if (!most)
		bit_clear(attempt->offered, number);
	else if (cores_too &&
		 most < snuma_demand_bound(offer->demand, host, &totals))
		offer_only(attempt, offer, number, most);
}

/* Lets cons_tres see no more room on a host than there is for this job. */
static void narrow(struct attempt *attempt, const snuma_offer_t *offer,
		   bool cores_too)
{
	const snuma_ledger_t *ledger = offer->ledger;
	bool hard = snuma_job_is_strict(&attempt->decision->job);

	if (!is_guarded(attempt->decision))
		return;
	snuma_each_host(host, snuma_words(attempt->offered), ledger->words)
		if (ledger->hosts[host].shape &&
		    (hard || ledger->hosts[host].locals ||
		     snuma_bits_test(ledger->closed, host) ||
		     ledger->hosts[host].overstated))
			narrow_host(attempt, offer, host, cores_too);
}

/* cons_tres has approved the hosts, but shares tasks out in its own way. */
static bool recount(const struct attempt *attempt)
{
	const snuma_decision_t *decision = attempt->decision;
	const snuma_choice_t *choice = &decision->choice;
	const snuma_job_t *job = &decision->job;

	if (!bit_equal(attempt->call.hosts, attempt->offered))
		return false;
	for (int i = 0; job->demand.gpus_per_task && !job->demand.whole_host &&
			i < choice->count;
	     i++)
		if (!snuma_gpus_recount(
			    job, node_record_table_ptr[choice->spots[i].host],
			    choice->spots[i].tasks * job->demand.gpus_per_task))
			return false;
	free_job_resources(&job->record->job_resrcs);
	return snuma_commit_resources(job, &attempt->call, &decision->offer,
				      choice);
}

/*
 * A host where the answer breaks a promise is withdrawn, and it is asked again.
 */
static int ask_and_check(struct attempt *attempt, int tries)
{
	const snuma_decision_t *decision = attempt->decision;
	job_record_t *record = attempt->call.job;

	while (tries--) {
		int rc = ask(attempt), host;

		if (rc != SLURM_SUCCESS || !record->job_resrcs)
			return rc;
		if (attempt->recounts && !recount(attempt)) {
			free_job_resources(&record->job_resrcs);
			break;
		}
		host = snuma_commit_refine(&decision->job, &decision->offer);
		if (host < 0 &&
		    snuma_commit_keeps_units(&decision->job, &decision->offer))
			return SLURM_SUCCESS;
		free_job_resources(&record->job_resrcs);
		if (host < 0)
			break;
		bit_clear(attempt->offered, host);
	}
	return SLURM_ERROR;
}

static void offer_choice(struct attempt *attempt)
{
	const snuma_choice_t *choice = &attempt->decision->choice;

	bit_clear_all(attempt->offered);
	for (int i = 0; i < choice->count; i++)
		bit_set(attempt->offered, choice->spots[i].host);
}

/*
 * Offers the chosen hosts, and if exact, on them only the cores that we would.
 */
static int start_choice(snuma_decision_t *decision, const snuma_offer_t *offer,
			list_t *candidates, bool exact)
{
	const snuma_choice_t *choice = &decision->choice;
	struct attempt attempt;

	open_attempt(&attempt, decision, candidates);
	attempt.recounts = decision->job.sized &&
			   snuma_cu_has_quota(&decision->job.demand.request.cu);
	if (attempt.recounts)
		attempt.call.min_nodes = attempt.call.req_nodes = choice->count;
	offer_choice(&attempt);
	for (int i = 0; exact && i < choice->count; i++)
		offer_only(&attempt, offer, choice->spots[i].host,
			   choice->spots[i].tasks);
	return close_attempt(&attempt, ask_and_check(&attempt, 1));
}

int snuma_delegate_choice(snuma_decision_t *decision)
{
	/* Free to pick cores, cons_tres picks those beside the GPUs. */
	if (start_choice(decision, &decision->offer, NULL, false) ==
	    SLURM_SUCCESS)
		return SLURM_SUCCESS;
	return start_choice(decision, &decision->offer, NULL, true);
}

/* Offers every host of the units of the decision's choice. */
static void offer_units(struct attempt *attempt)
{
	const snuma_decision_t *decision = attempt->decision;
	const snuma_units_t *units = decision->offer.ledger->units;
	snuma_clauses_t clauses;

	offer_choice(attempt);
	if (snuma_cu_resolve(&decision->job.demand.request.cu, units, &clauses,
			     NULL))
		snuma_units_widen(units, clauses.finest,
				  (uint64_t *)snuma_words(attempt->offered));
	bit_and(attempt->offered, decision->call->hosts);
}

/*
 * cons_tres knows no units, so the ledger picks them. If they lack what only
 * cons_tres counts, it picks others, and last cons_tres may try its luck.
 */
static int start_in_units(snuma_decision_t *decision,
			  const snuma_offer_t *offer, list_t *candidates)
{
	bitstr_t *left = bit_copy(decision->call->hosts);
	snuma_offer_t rest = *offer;
	struct attempt attempt;
	int rc = SLURM_ERROR, tries = 0;

	rest.hosts = snuma_words(left);
	for (; rc != SLURM_SUCCESS && tries < ATTEMPTS &&
	       snuma_search(&rest, &decision->choice);
	     tries++) {
		rc = start_choice(decision, offer, candidates, true);
		if (rc == SLURM_SUCCESS)
			break;
		open_attempt(&attempt, decision, candidates);
		offer_units(&attempt);
		bit_and_not(left, attempt.offered);
		narrow(&attempt, offer, true);
		rc = close_attempt(&attempt, ask_and_check(&attempt, ATTEMPTS));
	}
	FREE_NULL_BITMAP(left);
	if (rc == SLURM_SUCCESS || !tries)
		return rc;
	open_attempt(&attempt, decision, candidates);
	narrow(&attempt, offer, true);
	return close_attempt(&attempt, ask_and_check(&attempt, 1));
}

static int start_on(snuma_decision_t *decision, const snuma_offer_t *offer,
		    list_t *candidates)
{
	struct attempt attempt;
	int rc;

	if (decision->job.demand.request.cu.count)
		return start_in_units(decision, offer, candidates);
	open_attempt(&attempt, decision, candidates);
	narrow(&attempt, offer, true);
	rc = close_attempt(&attempt, ask_and_check(&attempt, ATTEMPTS));
	if (rc == SLURM_SUCCESS || rc == ESLURM_LICENSES_UNAVAILABLE ||
	    !is_guarded(decision) || decision->job.mode != SNUMA_MODE_ON ||
	    !snuma_search(offer, &decision->choice))
		return rc;
	return start_choice(decision, offer, candidates, true);
}

/* The ledger picks the victims. cons_tres adds any for what only it knows. */
static int preempt(snuma_decision_t *decision, snuma_victims_t *victims)
{
	const snuma_call_t *call = decision->call;
	int rc = SLURM_SUCCESS;

	if (!snuma_preempt(&decision->offer, victims->count, victims->needed,
			   &decision->choice))
		return SLURM_ERROR;
	if (decision->job.handling == SNUMA_MODELLED &&
	    !decision->job.one_host_only) {
		snuma_commit_hosts(call, &decision->choice);
		/*
		 * Limits on nodes are checked against these, before anyone is
		 * preempted.
		 */
		FREE_NULL_BITMAP(call->job->node_bitmap_preempt);
		call->job->node_bitmap_preempt = bit_copy(call->hosts);
	} else {
		struct attempt attempt;

		open_attempt(&attempt, decision, call->candidates);
		offer_choice(&attempt);
		rc = close_attempt(&attempt, ask(&attempt));
		free_job_resources(&call->job->job_resrcs);
	}
	if (rc == SLURM_SUCCESS && !snuma_victims_list(victims, call->victims))
		return SLURM_ERROR;
	return rc;
}

static bool cores_may_be_shared(const snuma_decision_t *decision)
{
	const snuma_ledger_t *ledger = decision->offer.ledger;

	return (slurm_conf.preempt_mode & PREEMPT_MODE_GANG) ||
	       snuma_bits_next(ledger->unmodelled, ledger->words, 0) >= 0;
}

int snuma_delegate_start(snuma_decision_t *decision)
{
	const snuma_call_t *call = decision->call;
	snuma_offer_t sharing = decision->offer;
	snuma_victims_t victims;
	int rc;

	if (!is_guarded(decision) || decision->job.mode != SNUMA_MODE_ON)
		return start_on(decision, &decision->offer, call->candidates);
	rc = start_on(decision, &decision->offer, NULL);
	if (rc == SLURM_SUCCESS)
		return rc;

	snuma_victims_mark(&victims, decision->offer.ledger, call->candidates);
	sharing.moment.sharing = true;
	if (cores_may_be_shared(decision))
		rc = start_on(decision, &sharing, victims.suspendable);
	if (rc != SLURM_SUCCESS && victims.count && call->victims &&
	    preempt(decision, &victims) == SLURM_SUCCESS)
		rc = SLURM_SUCCESS;
	snuma_victims_clear(&victims);

	/*
	 * What only cons_tres counts may be held on hosts that we did not pick.
	 */
	if (rc != SLURM_SUCCESS && call->candidates &&
	    decision->job.handling == SNUMA_DELEGATED &&
	    !decision->job.demand.request.cu.count) {
		struct attempt attempt;

		open_attempt(&attempt, decision, call->candidates);
		narrow(&attempt, &decision->offer, false);
		rc = close_attempt(&attempt, ask_and_check(&attempt, 1));
	}
	return rc;
}

/*
 * Asks cons_tres about the ledger's hosts first, and then about all that suit.
 */
static int confirm_forecast(snuma_decision_t *decision,
			    const snuma_offer_t *offer)
{
	job_record_t *record = decision->call->job;
	time_t at = offer->moment.at, now = time(NULL);
	will_run_data_t window = {0};
	struct attempt attempt;
	int rc;

	if (decision->call->window)
		window = *decision->call->window;
	/* cons_tres takes as gone the jobs that end before the start. */
	if (at)
		window.start = at + 1;
	open_attempt(&attempt, decision, decision->call->candidates);
	attempt.call.window = &window;
	offer_choice(&attempt);
	rc = ask(&attempt);
	if (rc != SLURM_SUCCESS || record->start_time > MAX(at, now) + 1) {
		if (decision->job.demand.request.cu.count)
			offer_units(&attempt);
		else
			bit_copybits(attempt.offered, decision->call->hosts);
		narrow(&attempt, offer, false);
		rc = ask(&attempt);
	}
	if (rc == SLURM_SUCCESS && at)
		record->start_time = MAX(record->start_time, MAX(at, now + 1));
	return close_attempt(&attempt, rc);
}

int snuma_delegate_forecast(snuma_decision_t *decision, time_t until)
{
	const snuma_call_t *call = decision->call;
	snuma_offer_t offer = decision->offer;
	snuma_victims_t victims;
	int rc = SLURM_ERROR;
	time_t at;

	if (!is_guarded(decision))
		return decision->stock(call);

	snuma_victims_mark(&victims, offer.ledger, call->candidates);
	offer.moment.evict = victims.count;
	offer.moment.sharing =
		victims.suspendable || (call->job->details->share_res &&
					snuma_job_may_share(call->job));
	if (snuma_forecast(&offer, until, &at, &decision->choice)) {
		offer.moment.at = at;
		rc = confirm_forecast(decision, &offer);
	}
	snuma_victims_clear(&victims);
	return rc;
}
