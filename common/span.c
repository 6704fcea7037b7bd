/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/span.h"

#include <limits.h>
#include <stdlib.h>

#include "common/quota.h"
#include "common/search.h"
#include "common/split.h"
#include "common/subsets.h"

/* What may be spent on dead ends, in steps of about one host or unit. */
#define EFFORT 200000
#define EFFORT_OF_A_HOST 16
/* How many hosts are gone over to compare sets, beyond those on offer. */
#define COMPARED 4096

static const snuma_clause_t fewest_units = {.pref = SNUMA_PREF_BESTFIT};

struct stage {
	int grain;
	snuma_clause_t clause;
	bool soft; /* the job has not asked for it */
};

/* Of a set of the finest units. Fewer are better, and then fewer free slots. */
struct score {
	int units;
	int64_t slots;
};

struct span {
	snuma_offer_t offer; /* without the cu */
	snuma_demand_t demand;
	struct stage *stages;
	int stage_count;
	int64_t effort;
	bool hurried; /* the roomiest units come first, whatever the pref */
	snuma_choice_t *choice;
	struct score
		*score; /* if set, units are scored and no host is chosen */
};

/* One stage at work on some hosts. */
struct step {
	struct span *span;
	const struct stage *stage;
	snuma_subsets_t subsets;
};

static bool run_stage(struct span *span, const struct stage *stage,
		      const snuma_choice_t *hosts);

static bool is_last(const struct span *span, const struct stage *stage)
{
	return stage + 1 == span->stages + span->stage_count;
}

/* Fills hosts in the order in which they are listed, after the required. */
static bool fill_in_order(const snuma_offer_t *offer,
			  const snuma_group_t *const *set, int count,
			  snuma_choice_t *choice)
{
	snuma_choice_t candidates = {0};
	int required = 0;
	bool found;

	for (int pass = 0; pass < 2; pass++) {
		required = candidates.count;
		for (int i = 0; i < count; i++)
			for (int j = pass ? set[i]->required : 0;
			     j < (pass ? set[i]->count : set[i]->required); j++)
				snuma_choice_add(
					&candidates, set[i]->spots[j].host,
					snuma_slots_usable(offer->demand,
							   &set[i]->spots[j]));
	}
	found = snuma_split(offer, &candidates, required, choice);
	snuma_choice_free(&candidates);
	return found;
}

static void list_hosts(const snuma_group_t *const *set, int count,
		       snuma_choice_t *hosts)
{
	hosts->count = 0;
	for (int i = 0; i < count; i++)
		for (int j = 0; j < set[i]->count; j++)
			snuma_choice_add(hosts, set[i]->spots[j].host,
					 set[i]->spots[j].tasks);
}

static bool accept(void *context, const snuma_group_t *const *set, int count)
{
	const struct step *step = context;
	const snuma_clause_t *clause = &step->stage->clause;
	struct span *span = step->span;
	snuma_choice_t hosts = {0};
	bool found;

	if (span->score && is_last(span, step->stage)) {
		*span->score = (struct score){count, 0};
		for (int i = 0; i < count; i++)
			span->score->slots += set[i]->slots;
		return true;
	}
	if (snuma_clause_has_quota(clause))
		return snuma_quota_fill(&span->offer, clause, set, count,
					&span->effort, span->choice);
	if (is_last(span, step->stage) && count > 1 &&
	    clause->pref != SNUMA_PREF_BESTFIT &&
	    fill_in_order(&span->offer, set, count, span->choice))
		return true;
	list_hosts(set, count, &hosts);
	found = run_stage(span, step->stage + 1, &hosts);
	span->effort -= (int64_t)EFFORT_OF_A_HOST * (hosts.count + 8);
	snuma_choice_free(&hosts);
	return found;
}

static int by_preference(const void *a, const void *b, void *context)
{
	const snuma_group_t *x = *(const snuma_group_t *const *)a;
	const snuma_group_t *y = *(const snuma_group_t *const *)b;
	const struct step *step = context;
	const snuma_clause_t *clause = &step->stage->clause;
	int roomier = (x->slots > y->slots) - (x->slots < y->slots);
	int order = (y->required > 0) - (x->required > 0);

	if (!order)
		order = (x->tasks < clause->usable) -
			(y->tasks < clause->usable);
	if (!order &&
	    (step->span->hurried || clause->pref == SNUMA_PREF_MAXAVAIL))
		order = -roomier;
	else if (!order && clause->pref != SNUMA_PREF_CONFIG)
		order = roomier;
	return order ? order : (x > y) - (x < y);
}

static bool is_eligible(const struct step *step, const snuma_group_t *group)
{
	const snuma_offer_t *offer = &step->span->offer;
	const snuma_clause_t *clause = &step->stage->clause;

	if (group->unit < 0)
		return step->stage->soft;
	if (clause->whole &&
	    (group->count !=
		     offer->ledger->units->units[group->unit].host_count ||
	     (int64_t)group->count * clause->whole != offer->demand->min_hosts))
		return false;
	return !clause->excl || snuma_slots_unit_is_idle(offer, group->unit);
}

/*
 * Lists the groups that are eligible and hold so many tasks. Fails for a
 * required one that is not.
 */
static bool narrow(struct step *step, int64_t least)
{
	snuma_subsets_t *subsets = &step->subsets;
	int count = subsets->count;

	subsets->count = 0;
	for (int i = 0; i < count; i++) {
		const snuma_group_t *group = subsets->groups[i];

		if (group->tasks >= least && is_eligible(step, group))
			subsets->groups[subsets->count++] = group;
		else if (group->required)
			return false;
	}
	return true;
}

static bool try_balanced(const struct step *step, int units)
{
	const snuma_demand_t *demand = &step->span->demand;
	int even = snuma_quota_even(demand, units), roomy = 0;
	struct step own = *step;
	size_t size = step->subsets.count * sizeof(void *);
	bool found;

	for (int i = 0; i < step->subsets.count; i++)
		roomy += step->subsets.groups[i]->tasks >= even;
	if (!even || roomy < units)
		return false;
	own.subsets.groups =
		memcpy(snuma_alloc(1, size), step->subsets.groups, size);
	own.subsets.limit = units;
	own.subsets.exact = true;
	own.subsets.cap = even + snuma_quota_step(demand);
	found = narrow(&own, even) && snuma_subsets_try(&own.subsets);
	free(own.subsets.groups);
	return found;
}

static bool has_hard_stage_after(const struct span *span,
				 const struct stage *stage)
{
	while (!is_last(span, stage))
		if (!(++stage)->soft)
			return true;
	return false;
}

/*
 * Sets of equally many units, compared by what they come to at the finest
 * grain.
 */
struct contest {
	struct span span;
	const struct stage *next;
	int64_t effort;
	struct score best;
	snuma_choice_t hosts, winners;
};

static bool enter(void *context, const snuma_group_t *const *set, int count)
{
	struct contest *contest = context;
	struct span span = contest->span;
	struct score score;

	span.score = &score;
	list_hosts(set, count, &contest->hosts);
	contest->effort -= contest->hosts.count + 32;
	if (run_stage(&span, contest->next, &contest->hosts) &&
	    (score.units != contest->best.units ?
		     score.units < contest->best.units :
		     score.slots < contest->best.slots)) {
		contest->best = score;
		snuma_choice_swap(&contest->winners, &contest->hosts);
	}
	return contest->effort < 0;
}

/*
 * Where there are too many sets to compare, the roomiest is among those that
 * are.
 */
static bool try_best(const struct step *step)
{
	struct contest contest = {*step->span, step->stage + 1, COMPARED,
				  .best = {INT_MAX, 0}};
	size_t size = step->subsets.count * sizeof(void *);
	struct step own = *step;
	bool found;

	for (int i = 0; i < step->subsets.count; i++)
		contest.effort += step->subsets.groups[i]->count;
	own.span = &contest.span;
	own.subsets.groups =
		memcpy(snuma_alloc(1, size), step->subsets.groups, size);
	own.subsets.accept = enter;
	own.subsets.context = &contest;
	own.subsets.effort = &contest.effort;
	snuma_subsets_try(&own.subsets);
	if (contest.effort < 0) {
		contest.span.hurried = true;
		qsort_r(own.subsets.groups, own.subsets.count, sizeof(void *),
			by_preference, &own);
		contest.span.hurried = false;
		snuma_subsets_try(&own.subsets);
	}
	found = contest.winners.count &&
		run_stage(step->span, contest.next, &contest.winners);
	free(own.subsets.groups);
	snuma_choice_free(&contest.hosts);
	snuma_choice_free(&contest.winners);
	return found;
}

static bool try_fewest(const struct step *step)
{
	return (step->subsets.limit < step->subsets.count &&
		!is_last(step->span, step->stage) &&
		!has_hard_stage_after(step->span, step->stage) &&
		try_best(step)) ||
	       snuma_subsets_try(&step->subsets);
}

static bool try_sets(struct step *step)
{
	const snuma_clause_t *clause = &step->stage->clause;
	snuma_subsets_t *subsets = &step->subsets;
	int most = snuma_min(subsets->count, step->span->demand.max_hosts);

	if (clause->most || clause->whole)
		most = snuma_min(most, clause->most + clause->whole);
	subsets->limit = most;
	if (clause->pref != SNUMA_PREF_BESTFIT && !clause->balance)
		return snuma_subsets_try(subsets);
	for (int units = snuma_subsets_fewest(subsets);
	     units <= most && step->span->effort >= 0; units++) {
		subsets->limit = units;
		if (clause->balance ? try_balanced(step, units) :
				      try_fewest(step))
			return true;
	}
	return false;
}

static bool run_stage(struct span *span, const struct stage *stage,
		      const snuma_choice_t *hosts)
{
	struct step step = {span, stage, {0}};
	snuma_groups_t groups;
	bool found;

	if (stage == span->stages + span->stage_count)
		return snuma_search_among(&span->offer, hosts, span->choice);
	snuma_slots_group(&span->offer, hosts, stage->grain, &groups);
	/*
	 * What a finer stage finds nowhere, it finds in no set of these units.
	 */
	if (groups.count > 1 && has_hard_stage_after(span, stage) &&
	    !run_stage(span, stage + 1, hosts)) {
		snuma_groups_free(&groups);
		return false;
	}
	step.subsets = (snuma_subsets_t){
		.groups = snuma_alloc(groups.count, sizeof(void *)),
		.count = groups.count,
		.tasks = span->demand.tasks,
		.hosts = span->demand.min_hosts,
		.cap = span->demand.tasks,
		.small = stage->clause.usable,
		.accept = accept,
		.context = &step,
		.effort = &span->effort,
	};
	for (int i = 0; i < groups.count; i++)
		step.subsets.groups[i] = &groups.groups[i];
	qsort_r(step.subsets.groups, groups.count, sizeof(void *),
		by_preference, &step);
	found = narrow(&step, 1) && try_sets(&step);
	free(step.subsets.groups);
	snuma_groups_free(&groups);
	if (!found && stage->soft && span->effort < 0)
		return run_stage(span, stage + 1, hosts);
	return found;
}

static bool list_stages(struct span *span, const snuma_cu_t *cu)
{
	const snuma_units_t *units = span->offer.ledger->units;
	struct stage *next = span->stages;
	snuma_clauses_t clauses;
	bool fewest = !cu->count;

	if (!snuma_cu_resolve(cu, units, &clauses, NULL))
		return false;
	if (units->apart)
		*next++ = (struct stage){
			SNUMA_ISLAND,
			{.most = 1,
			 .pref = fewest ? SNUMA_PREF_BESTFIT :
					  clauses.at[clauses.finest]->pref},
			false};
	for (int grain = units->grains.count - 1; grain >= 0; grain--) {
		const snuma_clause_t *clause = clauses.at[grain];

		if (clause || (fewest && units->counts[grain]))
			*next++ = (struct stage){
				grain, clause ? *clause : fewest_units,
				!clause};
		if (clause && (clause->whole || snuma_clause_has_quota(clause)))
			break;
		fewest |= clause && clause->pref == SNUMA_PREF_BESTFIT;
	}
	span->stage_count = (int)(next - span->stages);
	return true;
}

static bool has_required(const snuma_offer_t *offer,
			 const snuma_choice_t *hosts)
{
	int at = 0;

	if (offer->required)
		snuma_each_host(host, offer->required, offer->ledger->words)
			if (at == hosts->count ||
			    !snuma_bits_test(offer->required,
					     hosts->spots[at++].host))
				return false;
	return true;
}

static bool run_stages(struct span *span, const snuma_choice_t *hosts)
{
	for (int turn = 0; turn < 2; turn++) {
		span->hurried = turn;
		span->effort =
			EFFORT + (int64_t)4 * EFFORT_OF_A_HOST * hosts->count;
		if (run_stage(span, span->stages, hosts))
			return true;
		if (span->effort >= 0)
			break;
	}
	return false;
}

/* Hosts of lower weight come before fewer units. */
static bool run_by_weight(struct span *span, const snuma_choice_t *hosts)
{
	const snuma_offer_t *offer = &span->offer;
	int words = offer->ledger->words, count;
	const uint64_t *tiers = snuma_ledger_tiers(offer->ledger, &count);
	snuma_choice_t light = {0};
	int low = 0, high = count - 1;
	uint64_t *allowed;

	if (!run_stages(span, hosts))
		return false;
	allowed = snuma_alloc(words, sizeof(uint64_t));
	while (low < high) {
		int middle = low + (high - low) / 2;
		snuma_choice_t trial = {0}, *best = span->choice;

		for (int i = 0; i < words; i++) {
			allowed[i] = offer->required ? offer->required[i] : 0;
			for (int tier = 0; tier <= middle; tier++)
				allowed[i] |= tiers[(size_t)tier * words + i];
		}
		light.count = 0;
		for (int i = 0; i < hosts->count; i++)
			if (snuma_bits_test(allowed, hosts->spots[i].host))
				snuma_choice_add(&light, hosts->spots[i].host,
						 hosts->spots[i].tasks);
		span->choice = &trial;
		if (run_stages(span, &light)) {
			snuma_choice_swap(best, &trial);
			high = middle;
		} else {
			low = middle + 1;
		}
		span->choice = best;
		snuma_choice_free(&trial);
	}
	free(allowed);
	snuma_choice_free(&light);
	return true;
}

bool snuma_span(const snuma_offer_t *offer, int least, snuma_choice_t *choice)
{
	struct stage stages[SNUMA_MAX_GRAINS + 1];
	struct span span = {.stages = stages,
			    .offer = *offer,
			    .demand = *offer->demand,
			    .choice = choice};
	snuma_choice_t hosts = {0};
	bool found;

	snuma_request_unset(&span.demand.request, SNUMA_OPTION_CU);
	span.offer.demand = &span.demand;
	if (!list_stages(&span, &offer->demand->request.cu))
		return false;
	snuma_slots_survey(&span.offer, least, &hosts);
	found = has_required(offer, &hosts) && run_by_weight(&span, &hosts);
	snuma_choice_free(&hosts);
	return found;
}
