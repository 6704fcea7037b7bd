/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The memory rule, on four nodes of 100 MiB. A set is written in hex. */
#include "tests/unit/unit.h"

#define LOCAL(set, memory) \
	{ \
		set, memory, true \
	}
#define PLAIN(set, memory) \
	{ \
		set, memory, false \
	}

static const int capacity[] = {100, 100, 100, 100};

static const struct {
	snuma_claim_t there[2], joins;
	snuma_mems_t reach;
	bool admitted;
} cases[] = {
	/* With no local job nothing is confined, and nothing is refused. */
	{{PLAIN(0x1, 300), PLAIN(0x1, 0)}, PLAIN(0x1, 300), 0xf, true},
	{{LOCAL(0x1, 70), PLAIN(0x1, 0)}, LOCAL(0x1, 30), 0x1, true},
	{{LOCAL(0x1, 70), PLAIN(0x1, 0)}, LOCAL(0x1, 31), 0x1, false},
	/* A neighbour counts whole, however little it has booked there. */
	{{PLAIN(0x3, 120), PLAIN(0x1, 0)}, LOCAL(0x2, 10), 0x2, false},
	{{PLAIN(0x3, 120), PLAIN(0x1, 0)}, LOCAL(0x4, 100), 0x4, true},
	/* A job that started before us covers every node. */
	{{PLAIN(0xf, 95), PLAIN(0x1, 0)}, LOCAL(0x8, 10), 0x8, false},
	/* A job that is kept out of a set must fit in the rest. */
	{{LOCAL(0x1, 10), PLAIN(0x2, 100)}, PLAIN(0x4, 200), 0xe, true},
	{{LOCAL(0x1, 10), PLAIN(0x2, 100)}, PLAIN(0x4, 201), 0xe, false},
	{{LOCAL(0x3, 150), LOCAL(0x8, 10)}, PLAIN(0x1, 50), 0x3, true},
	{{LOCAL(0x3, 150), LOCAL(0x8, 10)}, PLAIN(0x1, 51), 0x3, false},
	/* A fence around every node confines nothing. */
	{{LOCAL(0xf, 380), PLAIN(0x1, 0)}, PLAIN(0x1, 30), 0xf, true},
};

START_TEST(the_rule_admits_what_fits)
{
	world_t *world = world_create(1, PLAIN_HOST);
	snuma_claims_t claims = {world->ledger->hosts[0].shape, capacity,
				 cases[_i].there, 2};

	ck_assert_uint_eq(snuma_memory_reach(&claims, &cases[_i].joins),
			  cases[_i].reach);
	ck_assert_int_eq(snuma_memory_admits(&claims, &cases[_i].joins),
			 cases[_i].admitted);
	world_destroy(world);
}
END_TEST

static const struct {
	snuma_claim_t there;
	int64_t room[4], memory;
	int weights[4], booked[4];
} bookings[] = {
	{PLAIN(0x1, 0), {100, 100, 100, 100}, 80, {1, 3, 0, 0}, {20, 60, 0, 0}},
	{PLAIN(0x1, 0), {100, 10, 100, 100}, 80, {1, 3, 0, 0}, {70, 10, 0, 0}},
	/* What has no room goes to the nearest node, */
	{PLAIN(0x1, 0),
	 {100, 100, 100, 100},
	 150,
	 {0, 0, 0, 1},
	 {0, 0, 50, 100}},
	/* but never into a local job's set, */
	{LOCAL(0x4, 1), {100, 90, 99, 100}, 150, {0, 0, 0, 1}, {50, 0, 0, 100}},
	/* and stays if there is room nowhere. */
	{PLAIN(0x1, 0), {0, 0, 0, 100}, 150, {0, 0, 0, 1}, {0, 0, 0, 150}},
};

START_TEST(memory_is_booked_near_its_cores)
{
	world_t *world = world_create(1, PLAIN_HOST);
	snuma_claims_t claims = {world->ledger->hosts[0].shape, capacity,
				 &bookings[_i].there, 1};
	snuma_claim_t claim = {.memory = bookings[_i].memory};
	int booked[4];

	snuma_memory_book(&claims, bookings[_i].room, bookings[_i].weights,
			  &claim, booked);
	for (int node = 0; node < 4; node++) {
		ck_assert_int_eq(booked[node], bookings[_i].booked[node]);
		ck_assert_int_eq(claim.set >> node & 1, booked[node] > 0);
	}
	world_destroy(world);
}
END_TEST

void add_memory_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_rule_admits_what_fits, 0,
			    SNUMA_COUNT(cases));
	tcase_add_loop_test(tests, memory_is_booked_near_its_cores, 0,
			    SNUMA_COUNT(bookings));
}
