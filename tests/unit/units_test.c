/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Placement by unit: LSF's results, and small clusters against brute force. */
#include "common/bounds.h"
#include "common/forecast.h"
#include "common/preempt.h"
#include "common/search.h"
#include "tests/unit/unit.h"

#define HOSTS 7
#define CORES 32
#define TRIALS 150

enum {
	ENCLOSURE,
	RACK,
	GRAINS
};

/* Each host's enclosure and rack, as digits, or - for none. */
static world_t *create(const char *enclosures, const char *racks)
{
	const char *const places[] = {enclosures, racks};
	int hosts = (int)strlen(enclosures);
	world_t *world = world_create(hosts, PLAIN_HOST);
	snuma_units_t *units = snuma_units_create(
		&(snuma_grains_t){{"enclosure", "rack"}, GRAINS, 0}, hosts);

	for (int grain = 0; grain < GRAINS; grain++) {
		for (int digit = '0'; digit <= '9'; digit++) {
			int unit = strchr(places[grain], digit) ?
					   snuma_units_add(units, "u", grain) :
					   -1;

			for (int host = 0; host < hosts; host++)
				if (places[grain][host] == digit)
					snuma_units_join(units, unit, host);
		}
	}
	ck_assert_int_eq(snuma_units_nest(units), -1);
	snuma_ledger_set_units(world->ledger, units);
	return world;
}

/* Leaves a host its first cores. Returns the job that has the others. */
static uint32_t leave(world_t *world, int host, int cores)
{
	char held[16];

	sprintf(held, cores == CORES - 1 ? "%d" : "%d-31", cores);
	return cores < CORES ? world_hold(world, host, held) : 0;
}

/* The tasks on each host, as in "4 2 0". */
static snuma_error_t placed(world_t *world)
{
	snuma_error_t text = {"waits"};
	char *at = text.text;

	if (!snuma_search(&world->offer, &world->choice))
		return text;
	for (int host = 0, i = 0; host < world->ledger->host_count; host++)
		at += sprintf(at, "%s%d", host ? " " : "",
			      i < world->choice.count &&
					      world->choice.spots[i].host ==
						      host ?
				      world->choice.spots[i++].tasks :
				      0);
	return text;
}

static const struct {
	int tasks;
	const char *request, *taken;
} results[] = {
	/* As a real LSF placed them. */
	{4, "cu=pref=minavail", "4 0 0"},
	{6, "cu=pref=minavail", "4 2 0"},
	{6, "cu=pref=maxavail", "0 0 6"},
	{10, "cu=pref=maxavail", "0 2 8"},
	{6, "cu=balance", "0 6 0"},
	{10, "cu=balance", "0 5 5"},
	{14, "cu=balance", "4 5 5"},
	{4, "cu=balance:pref=maxavail", "0 0 4"},
	/* And as its manual has it. */
	{7, "cu=pref=config", "4 3 0"},
	{5, "cu=pref=bestfit", "0 5 0"},
	{7, "cu=maxcus=1", "0 0 7"},
	{9, "cu=maxcus=1", "waits"},
	{11, "cu=maxcus=2", "4 0 7"},
	{9, "cu=usablecuslots=5", "0 6 3"},
	{16, "cu=usablecuslots=5", "2 6 8"},
	{16, "cu=usablecuslots=7", "waits"},
	{2, "cu=excl", "waits"},
	{17, "cu=balance", "waits"},
};

START_TEST(lsfs_results_are_ours)
{
	world_t *world = create("012", "000");

	for (int host = 0; host < 3; host++)
		leave(world, host, 4 + 2 * host);
	world_demand(world, results[_i].request, results[_i].tasks, 1, 1);
	ck_assert_str_eq(placed(world).text, results[_i].taken);
	world_destroy(world);
}
END_TEST

static const char *const texts[][2] = {
	{" CU[ Type = Rack : maxcus=2 ] ", "type=rack:maxcus=2"},
	{"excl:type=rack:type=enc_1:balance",
	 "type=rack:excl:type=enc_1:balance"},
	{"pref=config", "pref=config"},
	{"", "unknown item"},
	{"maxcus=0", "maxcus takes a number"},
	{"maxcus", "maxcus needs = and a value"},
	{"maxcus=1:maxcus=2", "maxcus twice"},
	{"pref=best", "unknown pref"},
	{"balance:usablecuslots=2", "does not go with usablecuslots"},
	{"balance:pref=bestfit", "does not go with pref=bestfit"},
	{"count=2:maxcus=2", "count takes whole units"},
	{"type=a:type=b:type=c:type=d", "more than 3 types"},
	{"type=}", "letters, digits"},
	{"type=abcdefghijklmnopqrstuvwxyz", "at most 23"},
	{"cu[balance", "] is missing"},
	{"balance,excl", "too much"},
};

START_TEST(a_string_is_read_or_refused)
{
	snuma_request_t request = {0}, again;
	snuma_error_t error = {""};

	if (!snuma_request_set(&request, SNUMA_OPTION_CU, texts[_i][0],
			       &error)) {
		ck_assert_msg(_i > 2 && strstr(error.text, texts[_i][1]), "%s",
			      error.text);
		return;
	}
	ck_assert_str_eq(snuma_request_format(&request).text + 3, texts[_i][1]);
	ck_assert(snuma_request_parse(
		&again, snuma_request_format(&request).text, NULL));
	ck_assert(snuma_request_agrees(&request, &again, SNUMA_OPTION_CU));
}
END_TEST

/* A small cluster and a job, and what brute force knows of them. */
struct trial {
	world_t *world;
	char places[GRAINS][HOSTS + 1];
	int free[HOSTS], most[HOSTS];
	snuma_clause_t clauses[GRAINS];
	bool named[GRAINS];
	int tasks[HOSTS];
	bool exists;
	int fewest[GRAINS];
};

static bool is_idle(const struct trial *trial, int grain, char place)
{
	for (int host = 0; host < HOSTS; host++)
		if (trial->places[grain][host] == place &&
		    trial->free[host] < CORES)
			return false;
	return true;
}

/* Returns the units that the tasks are in, or -1 if that breaks the clause. */
static int judge_grain(const struct trial *trial, int grain)
{
	const snuma_clause_t *clause = &trial->clauses[grain];
	const snuma_demand_t *demand = &trial->world->demand;
	int sums[11] = {0}, used = 0, low = 999, high = 0, short_ones = 0;

	for (int host = 0; host < HOSTS; host++) {
		char place = trial->places[grain][host];

		if (!trial->tasks[host])
			continue;
		if ((trial->named[grain] && place == '-') ||
		    (clause->excl && !is_idle(trial, grain, place)))
			return -1;
		sums[place == '-' ? 10 : place - '0'] += trial->tasks[host];
	}
	for (int i = 0; i < SNUMA_COUNT(sums); i++) {
		if (!sums[i])
			continue;
		used++;
		low = snuma_min(low, sums[i]);
		high = snuma_max(high, sums[i]);
		short_ones += sums[i] < clause->usable;
	}
	if ((clause->most && used > clause->most) || short_ones > 1 ||
	    (clause->balance &&
	     high - low > (demand->min_host_tasks == demand->max_host_tasks ?
				   demand->min_host_tasks :
				   1)))
		return -1;
	return used;
}

static bool is_valid(const struct trial *trial, int *used)
{
	const world_t *world = trial->world;
	const snuma_demand_t *demand = &world->demand;
	int hosts = 0, total = 0;

	for (int host = 0; host < HOSTS; host++) {
		int tasks = trial->tasks[host];

		if (tasks ? tasks < demand->min_host_tasks ||
				    tasks > trial->most[host] :
			    snuma_bits_test(&world->required, host))
			return false;
		hosts += tasks > 0;
		total += tasks;
	}
	for (int grain = 0; grain < GRAINS; grain++)
		if ((used[grain] = judge_grain(trial, grain)) < 0)
			return false;
	return total == demand->tasks && hosts >= demand->min_hosts &&
	       hosts <= demand->max_hosts;
}

static void try_all(struct trial *trial, int host, int left)
{
	int used[GRAINS];

	if (host < HOSTS) {
		for (int n = snuma_min(left, trial->most[host]); n >= 0; n--) {
			trial->tasks[host] = n;
			try_all(trial, host + 1, left - n);
		}
	} else if (!left && is_valid(trial, used)) {
		trial->exists = true;
		for (int grain = 0; grain < GRAINS; grain++)
			trial->fewest[grain] =
				snuma_min(trial->fewest[grain], used[grain]);
	}
}

static void draw_cluster(struct trial *trial)
{
	char enclosure = '0', rack = '0';

	for (int host = 0; host < HOSTS; host++) {
		bool outside = !random_below(15);

		if (host && random_below(2)) {
			enclosure++;
			rack += !random_below(2);
		}
		trial->places[ENCLOSURE][host] = outside ? '-' : enclosure;
		trial->places[RACK][host] = outside ? '-' : rack;
	}
	trial->world = create(trial->places[ENCLOSURE], trial->places[RACK]);
	for (int host = 0; host < HOSTS; host++) {
		trial->free[host] = random_below(4) ? random_below(16) : CORES;
		leave(trial->world, host, trial->free[host]);
	}
	if (!random_below(5)) {
		trial->world->required = 1 << random_below(HOSTS);
		trial->world->required |= 1 << random_below(HOSTS);
		trial->world->offer.required = &trial->world->required;
	}
}

static void draw_clauses(struct trial *trial, snuma_cu_t *cu)
{
	int grains = random_below(4);

	for (int grain = 0; grain < GRAINS; grain++) {
		snuma_clause_t *clause = &trial->clauses[grain];
		int quota = cu->count ? 0 : random_below(3);

		trial->named[grain] = grains >> grain & 1;
		if (!trial->named[grain])
			continue;
		*clause = (snuma_clause_t){
			.pref = random_below(quota == 1 ? 3 : 4),
			.most = random_below(4),
			.balance = quota == 1,
			.usable = quota == 2 ? 1 + random_below(6) : 0,
			.excl = !random_below(10)};
		sprintf(clause->type, "%s", grain ? "rack" : "enclosure");
		cu->clauses[cu->count++] = *clause;
	}
}

/*
 * Tasks have three CPUs, so that an L3 of four holds one if it must hold them
 * whole.
 */
static void draw_job(struct trial *trial)
{
	snuma_demand_t *demand = &trial->world->demand;
	snuma_counts_t counts = {.tasks = 1 + random_below(12)};
	bool scoped = random_below(2);

	world_demand(trial->world, scoped ? "scope=l3" : "", 1, 3, 1);
	if (random_below(2))
		counts.min_hosts = counts.max_hosts = 1 + random_below(5);
	if (counts.min_hosts && !random_below(3)) {
		counts.tasks = 0;
		counts.tasks_per_host = 1 + random_below(3);
	}
	snuma_demand_count(demand, &counts);
	draw_clauses(trial, &demand->request.cu);
	demand->request.given |= (demand->request.cu.count > 0)
				 << SNUMA_OPTION_CU;
	for (int host = 0; host < HOSTS; host++) {
		int cores = trial->free[host];

		trial->most[host] =
			snuma_min(scoped ? (cores + 1) / 4 : cores / 3,
				  demand->max_host_tasks);
	}
}

/* The grain at which the job must have the fewest units, or -1. */
static int least_at(const struct trial *trial)
{
	int grain = trial->named[RACK] ? RACK : ENCLOSURE;
	const snuma_clause_t *clause = &trial->clauses[grain];

	if (trial->named[grain])
		return clause->pref == SNUMA_PREF_BESTFIT || clause->balance ?
			       grain :
			       -1;
	/*
	 * A job with no option would rather keep tasks whole, or its split
	 * even.
	 */
	return trial->world->demand.request.scope &&
			       trial->world->demand.min_hosts == 1 ?
		       RACK :
		       -1;
}

START_TEST(a_placement_is_found_whenever_one_exists)
{
	seed_random(_i);
	for (int turn = 0; turn < TRIALS; turn++) {
		struct trial trial = {.fewest = {HOSTS, HOSTS}};
		int used[GRAINS] = {0}, grain;
		world_t *world;
		bool found;

		draw_cluster(&trial);
		draw_job(&trial);
		world = trial.world;
		try_all(&trial, 0, world->demand.tasks);
		found = snuma_search(&world->offer, &world->choice);
		memset(trial.tasks, 0, sizeof(trial.tasks));
		for (int i = 0; found && i < world->choice.count; i++)
			trial.tasks[world->choice.spots[i].host] =
				world->choice.spots[i].tasks;
		grain = least_at(&trial);
		if (found != trial.exists ||
		    (found &&
		     (!is_valid(&trial, used) ||
		      !snuma_bounds_allow(&world->offer, &world->choice) ||
		      (grain >= 0 && used[grain] != trial.fewest[grain]))))
			ck_abort_msg(
				"turn %d: %d tasks on %d hosts or more, %s: exists %d, got %s in %s/%s",
				turn, world->demand.tasks,
				world->demand.min_hosts,
				snuma_request_format(&world->demand.request)
					.text,
				trial.exists, placed(world).text,
				trial.places[ENCLOSURE], trial.places[RACK]);
		world_destroy(world);
	}
}
END_TEST

START_TEST(plain_jobs_keep_together_and_leave_units_free)
{
	world_t *world = create("001122", "000011");

	leave(world, 5, 8);
	leave(world, 2, 0);
	world_demand(world, "", 32, 1, 1);
	ck_assert_str_eq(placed(world).text, "0 0 0 32 0 0");
	world_demand(world, "", 40, 1, 1);
	ck_assert_str_eq(placed(world).text, "0 0 0 0 32 8");
	world_demand(world, "", 41, 1, 1);
	ck_assert_str_eq(placed(world).text, "32 9 0 0 0 0");
	/* Lower weights come first all the same. */
	snuma_ledger_weigh(world->ledger, 1, 2);
	ck_assert_str_eq(placed(world).text, "32 0 0 9 0 0");
	world_destroy(world);
}
END_TEST

START_TEST(a_rack_is_chosen_for_its_enclosures)
{
	world_t *world = create("0122", "0011");

	world_demand(world, "", 40, 1, 1);
	ck_assert_str_eq(placed(world).text, "0 0 32 8");
	leave(world, 0, 20);
	ck_assert_str_eq(placed(world).text, "0 0 32 8");
	world_destroy(world);
}
END_TEST

START_TEST(no_job_spans_islands)
{
	world_t *world = create("0011", "0011");

	world->ledger->units->apart = true;
	leave(world, 0, 0);
	leave(world, 2, 1);
	world_demand(world, "", 33, 1, 1);
	ck_assert_str_eq(placed(world).text, "0 0 1 32");
	world_demand(world, "", 34, 1, 1);
	ck_assert_str_eq(placed(world).text, "waits");
	world_destroy(world);
}
END_TEST

START_TEST(a_forecast_waits_for_room_in_one_unit)
{
	world_t *world = create("0011", "0000");
	time_t at;

	for (int host = 0; host < 4; host++)
		snuma_ledger_set_end(world->ledger, host, leave(world, host, 0),
				     (const int[]){10, 40, 20, 30}[host]);
	world_demand(world, "cu=maxcus=1", 64, 1, 1);
	ck_assert(snuma_forecast(&world->offer, 99, &at, &world->choice));
	ck_assert_int_eq(at, 30);
	ck_assert_int_eq(world->choice.spots[0].host, 2);
	ck_assert(!snuma_forecast(&world->offer, 29, &at, &world->choice));
	world_destroy(world);
}
END_TEST

START_TEST(excl_empties_a_unit_and_keeps_it)
{
	world_t *world = create("0011", "0000");
	uint64_t hosts = 1;
	bool needed[3];

	for (int host = 0; host < 2; host++)
		snuma_ledger_find(world->ledger, 1 + host,
				  leave(world, 1 + host, 31))
			->rank = 1 + host;
	world_demand(world, "cu=excl", 1, 1, 1);
	ck_assert_str_eq(placed(world).text, "waits");
	ck_assert(snuma_preempt(&world->offer, 2, needed, &world->choice));
	ck_assert(needed[1] && !needed[2]);

	world_end(world, 1);
	snuma_bounds_exclude(
		world->ledger, &world->demand.request, &hosts,
		&(snuma_hold_t){.job = world_start(world, 5), .end = 5});
	world_demand(world, "", 63, 1, 1);
	ck_assert_str_eq(placed(world).text, "0 0 31 32");
	world_demand(world, "", 64, 1, 1);
	ck_assert_str_eq(placed(world).text, "waits");
	world_end(world, world->last_job);
	ck_assert_int_eq(world->ledger->closed_count, 0);
	ck_assert_str_eq(placed(world).text, "32 32 0 0");
	world_destroy(world);
}
END_TEST

void add_units_tests(TCase *tests)
{
	tcase_add_loop_test(tests, lsfs_results_are_ours, 0,
			    SNUMA_COUNT(results));
	tcase_add_loop_test(tests, a_string_is_read_or_refused, 0,
			    SNUMA_COUNT(texts));
	tcase_add_loop_test(tests, a_placement_is_found_whenever_one_exists, 0,
			    seed_count());
	tcase_add_test(tests, plain_jobs_keep_together_and_leave_units_free);
	tcase_add_test(tests, a_rack_is_chosen_for_its_enclosures);
	tcase_add_test(tests, no_job_spans_islands);
	tcase_add_test(tests, a_forecast_waits_for_room_in_one_unit);
	tcase_add_test(tests, excl_empties_a_unit_and_keeps_it);
}
