/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Seeded streams of random jobs on random small hosts, beside the oracle. */
#include "common/fields.h"
#include "common/forecast.h"
#include "common/preempt.h"
#include "common/search.h"
#include "tests/unit/oracle.h"

#define WORLDS 25 /* of each seed */
#define JOBS 30   /* of each world */
#define MAX_HOSTS 3

/* Uneven nodes, L3s inside or around them or none, and cores with no node. */
static char *random_report(void)
{
	int l3[16], node[16], socket[16], cpus[32], ids[4], sizes[4];
	int nodes = 1 + random_below(4), threads = 1 + random_below(2);
	int style = random_below(4), cores = 0, flags = SNUMA_CAN_FENCE;
	snuma_text_t text;
	FILE *out = snuma_text_open(&text);

	for (int n = 0; n < nodes; n++) {
		int size = 1 + random_below(nodes > 2 ? 3 : 4);
		bool hidden = n && !random_below(12);

		ids[n] = 3 * n;
		sizes[n] = 48 + 100 * (2 + random_below(7));
		for (int i = 0; i < size; i++, cores++) {
			int styles[] = {0, 1 + n / 2, 1 + n, 1 + 2 * n + i / 2};

			l3[cores] = styles[style];
			node[cores] = hidden ? 0 : 1 + n;
			socket[cores] = 1 + n / 2;
		}
	}
	for (int i = 0; i < cores * threads; i++)
		cpus[i] = i;
	fputs(SNUMA_REPORT_TAG, out);
	snuma_field_print(out, 'T', &threads, 1);
	snuma_field_print(out, 'C', cpus, cores * threads);
	snuma_field_print(out, 'L', l3, cores);
	snuma_field_print(out, 'N', node, cores);
	snuma_field_print(out, 'S', socket, cores);
	snuma_field_print(out, 'I', ids, nodes);
	snuma_field_print(out, 'M', sizes, nodes);
	snuma_field_print(out, 'F', &flags, 1);
	fputs(":Z", out);
	return snuma_text_close(&text);
}

static world_t *random_world(uint64_t seed)
{
	char *report;
	world_t *world;

	seed_random(seed);
	report = random_report();
	world = world_create(1 + random_below(MAX_HOSTS), report);
	for (int host = 1; host < world->ledger->host_count; host++) {
		if (random_below(2)) {
			free(report);
			report = random_report();
		}
		world_define(world, host, report);
		snuma_ledger_weigh(world->ledger, host, !random_below(4));
	}
	free(report);
	return world;
}

static snuma_level_t random_level(void)
{
	return random_below(2) ? SNUMA_NO_LEVEL : 1 + random_below(4);
}

static void random_demand(world_t *world)
{
	snuma_demand_t *demand = &world->demand;
	snuma_request_t *request = &demand->request;

	world_demand(world, "", 1 + random_below(4),
		     1 + random_below(1 + random_below(6)), 0);
	if (random_below(2))
		demand->memory_per_cpu = 20 * (int64_t)random_below(10);
	else
		demand->memory_per_host = 50 * (int64_t)random_below(16);
	demand->fill = random_below(2);
	world->required =
		1 + random_below((1 << world->ledger->host_count) - 1);
	world->offer.required = random_below(6) ? NULL : &world->required;
	if (!random_below(3))
		demand->min_hosts = demand->max_hosts =
			1 + random_below(snuma_min(demand->tasks, MAX_HOSTS));
	if (!(demand->tasks % demand->min_hosts) && !random_below(6))
		demand->min_host_tasks = demand->max_host_tasks =
			demand->tasks / (demand->max_hosts = demand->min_hosts);

	if (!random_below(4))
		return;
	request->given = (1U << SNUMA_OPTION_CPUS) - 1;
	request->scope = random_level();
	request->dist = random_below(4);
	if (request->dist == SNUMA_DIST_PACK ||
	    request->dist == SNUMA_DIST_BALANCE)
		request->dist_level = random_level();
	request->mem = random_below(2) ? SNUMA_MEM_LOCAL : random_below(3);
}

static void maybe_end_a_job(world_t *world)
{
	if (world->last_job && !random_below(2))
		world_end(world,
			  world->last_job - random_below(snuma_min(
						    (int)world->last_job, 5)));
}

static void print_host(const snuma_host_t *host)
{
	printf("%d threads; free (node/leaf):", host->cpus_per_core);
	snuma_each_core(core, &host->free)
		printf(" %d/%d", snuma_shape_home(host->shape, core),
		       host->shape->leaf[core]);
	printf("; room:");
	snuma_each_node(node, host->shape->all_nodes)
		printf(" %d of %d", (int)host->room[node],
		       host->capacity[node]);
	snuma_each_hold(hold, host)
		printf("; %s %d on %x", hold->claim.local ? "local" : "plain",
		       (int)hold->claim.memory, (unsigned)hold->claim.set);
	putchar('\n');
}

static void complain(world_t *world, uint64_t seed, int job, const char *fault)
{
	const snuma_demand_t *demand = &world->demand;

	for (int host = 0; host < world->ledger->host_count; host++)
		print_host(&world->ledger->hosts[host]);
	printf("seed %d: MiB for a CPU %d, for a host %d\n", (int)seed,
	       (int)demand->memory_per_cpu, (int)demand->memory_per_host);
	fflush(stdout);
	ck_abort_msg("seed %d, job %d (-n%d -c%d -N%d-%d %s): %s", (int)seed,
		     job, demand->tasks, demand->cpus_per_task,
		     demand->min_hosts, demand->max_hosts,
		     snuma_request_flags(&demand->request).text, fault);
}

/* A plan is made twice: to choose the cores, and again on them alone. */
static const char *spot_fault(world_t *world, int index)
{
	const snuma_spot_t *spot = &world->choice.spots[index];
	snuma_plan_t plan, again;
	snuma_view_t view;
	snuma_text_t text;
	snuma_fit_t fit;
	const char *fault;
	char *fields;
	bool read;

	world_plan(world, index, &plan);
	fault = oracle_fault(world, spot->host, spot->tasks, &plan);
	if (fault)
		return fault;

	fit = snuma_offer_fit(&world->offer, spot->host, spot->tasks, &view);
	view.free = snuma_plan_cores(&plan);
	fit.size.cores = plan.core_count;
	if (!snuma_fit(&fit, 0, &again))
		return "the tasks do not fit again on their own cores";

	snuma_plan_print(snuma_text_open(&text), &again, view.shape);
	fields = snuma_text_close(&text);
	read = snuma_plan_read(&plan, fields, view.shape, &view.free);
	free(fields);
	return read ? oracle_fault(world, spot->host, spot->tasks, &plan) :
		      "the plan cannot be read back";
}

static const char *choice_fault(world_t *world)
{
	const snuma_demand_t *demand = &world->demand;
	const snuma_choice_t *choice = &world->choice;
	uint64_t missing = world->offer.required ? world->required : 0;
	int tasks = 0;

	for (int i = 0; i < choice->count; i++) {
		const snuma_spot_t *spot = &choice->spots[i];
		const char *fault = spot_fault(world, i);

		if (fault)
			return fault;
		if (spot->tasks < demand->min_host_tasks ||
		    spot->tasks > demand->max_host_tasks ||
		    (i && spot->host <= spot[-1].host))
			return "a host has a wrong count of tasks";
		tasks += spot->tasks;
		snuma_bits_clear(&missing, spot->host);
	}
	if (missing)
		return "a required host is left out";
	if (tasks != demand->tasks || choice->count < demand->min_hosts ||
	    choice->count > demand->max_hosts)
		return "the job has a wrong count of tasks or hosts";
	return NULL;
}

static int run_stream(uint64_t seed)
{
	world_t *world = random_world(seed);
	int started = 0;

	for (int job = 0; job < JOBS; job++) {
		const char *fault = NULL;
		bool found, exists;

		random_demand(world);
		exists = oracle_starts(world);
		snuma_demand_tighten(&world->demand, world->ledger->most_cpus);
		found = snuma_search(&world->offer, &world->choice);
		if (found)
			fault = choice_fault(world);
		if (!fault && found != exists)
			fault = found ? "the oracle finds no placement" :
					"there is a placement, and none was found";
		if (!fault && found) {
			world_commit(world, 1);
			started++;
		}
		for (int host = 0; host < world->ledger->host_count; host++)
			if (!oracle_rule_holds(&world->ledger->hosts[host]))
				fault = "the memory rule is broken";
		if (fault)
			complain(world, seed, job, fault);
		maybe_end_a_job(world);
	}
	world_destroy(world);
	return started;
}

START_TEST(placements_are_valid_and_found_whenever_they_exist)
{
	int started = 0;

	for (int i = 0; i < WORLDS; i++)
		started += run_stream(_i * WORLDS + i);
	/* A stream in which all or none start would show little. */
	ck_assert_int_gt(started, WORLDS * JOBS / 10);
	ck_assert_int_lt(started, WORLDS * JOBS * 9 / 10);
}
END_TEST

static world_t *busy_world(uint64_t seed)
{
	world_t *world = random_world(seed);

	for (int job = 0; job < JOBS; job++) {
		random_demand(world);
		world_start(world, 1 + random_below(8));
		maybe_end_a_job(world);
	}
	return world;
}

static bool indexes_agree(const world_t *a, const world_t *b)
{
	for (int measure = 0; measure < SNUMA_MEASURES; measure++) {
		for (int value = 1; value < 64; value++) {
			snuma_query_t x = snuma_query(a->all, 1), y = x;

			snuma_query_require(&x, a->ledger->index, measure,
					    value);
			snuma_query_require(&y, b->ledger->index, measure,
					    value);
			for (int host = 0; host < MAX_HOSTS; host++)
				if (snuma_query_next(&x, host) !=
				    snuma_query_next(&y, host))
					return false;
		}
	}
	return true;
}

START_TEST(releasing_everything_restores_the_ledger)
{
	world_t *world = busy_world(_i), *fresh = random_world(_i);

	/* Ledgers compare shapes by their addresses. */
	for (int host = 0; host < fresh->ledger->host_count; host++)
		fresh->ledger->hosts[host].shape =
			world->ledger->hosts[host].shape;
	world_hold(world, 0, "0");
	ck_assert_int_eq(snuma_ledger_compare(world->ledger, fresh->ledger), 0);

	for (uint32_t job = 1; job <= world->last_job; job++)
		world_end(world, job);
	ck_assert_int_eq(snuma_ledger_compare(world->ledger, fresh->ledger),
			 -1);
	ck_assert_int_eq(world->ledger->locals, 0);
	ck_assert(indexes_agree(world, fresh));
	world_destroy(fresh);
	world_destroy(world);
}
END_TEST

static bool fits_at(world_t *world, snuma_moment_t moment)
{
	snuma_offer_t offer = world->offer;

	offer.moment = moment;
	return snuma_search_succeeds(&offer);
}

static bool choice_holds_at(world_t *world, snuma_moment_t moment)
{
	snuma_offer_t offer = world->offer;

	offer.moment = moment;
	for (int i = 0; i < world->choice.count; i++)
		if (!snuma_offer_holds(&offer, world->choice.spots[i].host,
				       world->choice.spots[i].tasks))
			return false;
	return true;
}

START_TEST(a_forecast_is_the_first_time_that_fits)
{
	world_t *world = busy_world(_i);

	for (int job = 0; job < 10 * JOBS; job++) {
		time_t from = random_below(3) ? 0 : random_below(6);
		time_t until =
			random_below(3) ? SNUMA_NEVER : from + random_below(6);
		time_t last = snuma_min64(until, 9), first = from, at;
		bool found;

		random_demand(world);
		while (first <= last &&
		       !fits_at(world, (snuma_moment_t){.at = first}))
			first++;
		world->offer.moment.at = from;
		found = snuma_forecast(&world->offer, until, &at,
				       &world->choice);
		world->offer.moment.at = 0;
		if (found != (first <= last) || (found && at != first) ||
		    (found &&
		     !choice_holds_at(world, (snuma_moment_t){.at = at})))
			complain(world, _i, job, "the forecast is wrong");
	}
	world_destroy(world);
}
END_TEST

/* Gives the jobs that go their ids as ranks, but for one. */
static void rank_jobs(world_t *world, const bool *go, uint32_t spared)
{
	for (int host = 0; host < world->ledger->host_count; host++)
		snuma_each_hold(hold, &world->ledger->hosts[host])
			hold->rank = (go ? go[hold->job] : hold->job % 4) &&
						     hold->job != spared ?
					     (int)hold->job :
					     0;
}

START_TEST(preemption_takes_no_victim_that_could_be_spared)
{
	world_t *world = busy_world(_i);
	snuma_moment_t gone = {.evict = JOBS};

	for (int job = 0; job < 4 * JOBS; job++) {
		bool needed[JOBS + 1], possible;

		random_demand(world);
		if (fits_at(world, SNUMA_NOW))
			continue;
		rank_jobs(world, NULL, 0);
		possible = fits_at(world, gone);
		if (snuma_preempt(&world->offer, JOBS, needed,
				  &world->choice) != possible)
			complain(world, _i, job,
				 "preemption misses its chance");
		if (!possible)
			continue;
		rank_jobs(world, needed, 0);
		if (!choice_holds_at(world, gone))
			complain(world, _i, job, "the victims make no room");
		for (uint32_t victim = 1; victim <= JOBS; victim++) {
			rank_jobs(world, needed, victim);
			if (needed[victim] &&
			    (!(victim % 4) || choice_holds_at(world, gone)))
				complain(world, _i, job,
					 "a victim could be spared");
		}
	}
	world_destroy(world);
}
END_TEST

START_TEST(the_index_misses_no_host_and_is_near_exact)
{
	enum {
		HOSTS = 1500
	};
	snuma_index_t *index = snuma_index_create(HOSTS);
	static int values[HOSTS][SNUMA_MEASURES];
	uint64_t offered[HOSTS / 64 + 1] = {0};

	seed_random(_i);
	for (int round = 0; round < 3 * HOSTS; round++) {
		int host = random_below(HOSTS);

		values[host][SNUMA_FREE_MEMORY] =
			random_below(1 << random_below(18));
		snuma_index_set(index, host, values[host]);
		snuma_bits_set(offered, random_below(HOSTS));
	}
	for (int wanted = 1; wanted < 1 << 18; wanted += 1 + wanted / 3) {
		snuma_query_t query =
			snuma_query(offered, SNUMA_COUNT(offered));
		int next;

		snuma_query_require(&query, index, SNUMA_FREE_MEMORY, wanted);
		next = snuma_query_next(&query, 0);
		for (int host = 0; host < HOSTS; host++) {
			int value = snuma_bits_test(offered, host) ?
					    values[host][SNUMA_FREE_MEMORY] :
					    0;

			if (host == next ? value < wanted - wanted / 8 :
					   value >= wanted)
				ck_abort_msg("host %d has %d of %d", host,
					     value, wanted);
			if (host == next)
				next = snuma_query_next(&query, host + 1);
		}
	}
	snuma_index_destroy(index);
}
END_TEST

void add_property_tests(TCase *tests)
{
	int seeds = seed_count();

	tcase_add_loop_test(tests,
			    placements_are_valid_and_found_whenever_they_exist,
			    0, seeds);
	tcase_add_loop_test(tests, releasing_everything_restores_the_ledger, 0,
			    seeds);
	tcase_add_loop_test(tests, a_forecast_is_the_first_time_that_fits, 0,
			    seeds);
	tcase_add_loop_test(tests,
			    preemption_takes_no_victim_that_could_be_spared, 0,
			    seeds);
	tcase_add_loop_test(tests, the_index_misses_no_host_and_is_near_exact,
			    0, 4);
}
