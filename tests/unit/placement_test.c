/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of the valid placements is chosen. */
#include "common/fields.h"
#include "common/search.h"
#include "tests/unit/unit.h"

static const struct {
	const char *report, *held, *request;
	int tasks, cpus, memory;
	snuma_fill_t fill;
	const char
		*cores; /* in the order of the tasks; NULL if the job waits */
} cases[] = {
	/* The closest fit, which leaves large domains whole. */
	{PLAIN_HOST, "0.8-9", "", 1, 2, 1, SNUMA_FILL_BUSY, ":C10-11"},
	{PLAIN_HOST, "0.8-9", "", 1, 4, 1, SNUMA_FILL_BUSY, ":C12-15"},
	{PLAIN_HOST, "0.8-9", "", 1, 2, 1, SNUMA_FILL_IDLE, ":C16-17"},
	{PLAIN_HOST, "0.8-9", "", 1, 8, 1, SNUMA_FILL_BUSY, ":C16-23"},
	/* Tasks stay whole before they stay together. */
	{PLAIN_HOST, "", "", 3, 3, 1, SNUMA_FILL_BUSY, ":C0-2.4-6.8-10"},
	/* A node with room for the memory comes before a closer fit. */
	{PLAIN_HOST, "", "", 2, 4, 2048, SNUMA_FILL_BUSY, ":C0-3.8-11"},
	{PLAIN_HOST, "", "dist=balance", 4, 2, 1, SNUMA_FILL_BUSY,
	 ":C0-1.8-9.16-17.24-25"},
	{PLAIN_HOST, "", "dist=balance", 2, 1, 1, SNUMA_FILL_BUSY, ":C0.16"},
	{PLAIN_HOST, "0-7", "dist=balance", 3, 1, 1, SNUMA_FILL_BUSY,
	 ":C8-24+8"},
	{PLAIN_HOST, "0-7", "dist=balance:numa", 4, 1, 1, SNUMA_FILL_BUSY,
	 NULL},
	{PLAIN_HOST, "0-2.16-18", "dist=any", 2, 1, 1, SNUMA_FILL_BUSY,
	 ":C3.19"},
	{PLAIN_HOST, "0.8.16", "dist=pack:numa", 4, 2, 1, SNUMA_FILL_BUSY,
	 ":C24-31"},
	/* Stray cores do for a plain job only. */
	{PLAIN_HOST, "1-7.9-15.17-31", "", 1, 3, 1, SNUMA_FILL_BUSY,
	 ":C0-16+8"},
	{PLAIN_HOST, "1-7.9-15.17-31", "scope=numa", 1, 3, 1, SNUMA_FILL_BUSY,
	 NULL},
	/* A local task that is larger than a node. */
	{PLAIN_HOST, "", "mem=local", 2, 12, 1, SNUMA_FILL_BUSY, ":C0-23"},
	/* Odd tasks share a core, unless that would leave their scope. */
	{SMT_HOST, "", "", 2, 3, 1, SNUMA_FILL_BUSY, ":C0-2"},
	{SMT_HOST, "", "scope=l3", 2, 3, 1, SNUMA_FILL_BUSY, ":C0-3"},
};

START_TEST(cores_are_chosen)
{
	world_t *world = world_create(1, cases[_i].report);
	snuma_text_t text;
	snuma_plan_t plan;
	char *cores;

	world_hold(world, 0, cases[_i].held);
	world_demand(world, cases[_i].request, cases[_i].tasks, cases[_i].cpus,
		     cases[_i].memory);
	world->demand.fill = cases[_i].fill;
	ck_assert_int_eq(snuma_search(&world->offer, &world->choice),
			 cases[_i].cores != NULL);
	if (cases[_i].cores) {
		world_plan(world, 0, &plan);
		snuma_field_print(snuma_text_open(&text), 'C', plan.cores,
				  plan.core_count);
		cores = snuma_text_close(&text);
		ck_assert_str_eq(cores, cases[_i].cores);
		free(cores);
	}
	world_destroy(world);
}
END_TEST

static const struct {
	const char *held[4];
	int weights[4];
	int tasks, cpus, hosts;
	int expected[4]; /* tasks on each host */
} splits[] = {
	/* Locality first, then the closest fit. */
	{{"0-30+2", "0-7", "0-27", ""}, {0}, 1, 4, 0, {0, 0, 1, 0}},
	/* A lower weight beats both. */
	{{"0-30+2", "0-7", "0-27", ""}, {0, 1, 1, 1}, 1, 4, 0, {1, 0, 0, 0}},
	/* One host beats two, as a script may run all its threads there. */
	{{"0-30+2", "0-23", "0-23", "0-23"}, {0}, 16, 1, 0, {16, 0, 0, 0}},
	/* But two beat splitting tasks over nodes. */
	{{"0-30+2", "0-23", "0-23", "0-30"}, {0}, 2, 8, 0, {0, 1, 1, 0}},
	/* As few hosts as can be, and the rest where it fits closely. */
	{{"0-3", "", "0-23", ""}, {0}, 40, 1, 0, {0, 32, 8, 0}},
	{{"", "", "", ""}, {0}, 10, 1, 3, {4, 3, 3, 0}},
	{{"0-29", "0-29", "", "0-30"}, {0}, 20, 1, 3, {2, 2, 16, 0}},
};

START_TEST(hosts_are_chosen)
{
	world_t *world = world_create(4, PLAIN_HOST);
	int tasks[4] = {0};

	for (int host = 0; host < 4; host++) {
		world_hold(world, host, splits[_i].held[host]);
		snuma_ledger_weigh(world->ledger, host,
				   splits[_i].weights[host]);
	}
	world_demand(world, "", splits[_i].tasks, splits[_i].cpus, 1);
	if (splits[_i].hosts)
		world->demand.min_hosts = world->demand.max_hosts =
			splits[_i].hosts;
	ck_assert(snuma_search(&world->offer, &world->choice));
	for (int i = 0; i < world->choice.count; i++)
		tasks[world->choice.spots[i].host] =
			world->choice.spots[i].tasks;
	for (int host = 0; host < 4; host++)
		ck_assert_int_eq(tasks[host], splits[_i].expected[host]);
	world_destroy(world);
}
END_TEST

START_TEST(a_split_wastes_no_thread)
{
	world_t *world = world_create(2, SMT_HOST);

	world_demand(world, "", 6, 1, 1);
	world->demand.min_hosts = world->demand.max_hosts = 2;
	ck_assert(snuma_search(&world->offer, &world->choice));
	ck_assert_int_eq(world->choice.spots[0].tasks, 4);
	ck_assert_int_eq(world->choice.spots[1].tasks, 2);

	/*
	 * The larger host holds three tasks, which would leave a thread on
	 * each.
	 */
	world_hold(world, 0, "0-7");
	world_hold(world, 1, "0-10");
	world_demand(world, "", 4, 5, 0);
	ck_assert(snuma_search(&world->offer, &world->choice));
	ck_assert_int_eq(world->choice.spots[0].tasks, 2);
	world_destroy(world);
}
END_TEST

START_TEST(more_weights_than_tiers_keep_their_order)
{
	world_t *world = world_create(4 * SNUMA_MAX_TIERS, PLAIN_HOST);
	int last = world->ledger->host_count - 1;

	for (int host = 0; host <= last; host++)
		snuma_ledger_weigh(world->ledger, host, last - host);
	world_demand(world, "", 1, 32, 1);
	for (int job = 0; job <= last; job++) {
		ck_assert(world_start(world, 1));
		ck_assert_int_eq((last - world->choice.spots[0].host) / 4,
				 job / 4);
	}
	ck_assert(!world_start(world, 1));
	world_destroy(world);
}
END_TEST

/* Whole tasks are to be had on two hosts, but with a spare thread on each. */
START_TEST(whole_tasks_cost_no_further_core)
{
	world_t *world = world_create(2, SMT_HOST);

	world_hold(world, 0, "3.6-15");
	world_hold(world, 1, "3-15");
	world_demand(world, "", 2, 5, 1);
	ck_assert(snuma_search(&world->offer, &world->choice));
	ck_assert_int_eq(world->choice.count, 1);
	world_destroy(world);
}
END_TEST

START_TEST(no_host_is_needless)
{
	for (int held = 1; held < 12; held++) {
		world_t *world = world_create(3, PLAIN_HOST);
		char cores[16];

		for (int host = 0; host < 3; host++) {
			sprintf(cores, "0-%d", held + (host == 1));
			world_hold(world, host, cores);
		}
		world_demand(world, "", 2 * (31 - held), 1, 1);
		ck_assert(snuma_search(&world->offer, &world->choice));
		ck_assert_int_eq(world->choice.count, 2);
		world_destroy(world);
	}
}
END_TEST

void add_placement_tests(TCase *tests)
{
	tcase_add_test(tests, no_host_is_needless);
	tcase_add_test(tests, whole_tasks_cost_no_further_core);
	tcase_add_loop_test(tests, cores_are_chosen, 0, SNUMA_COUNT(cases));
	tcase_add_loop_test(tests, hosts_are_chosen, 0, SNUMA_COUNT(splits));
	tcase_add_test(tests, a_split_wastes_no_thread);
	tcase_add_test(tests, more_weights_than_tiers_keep_their_order);
}
