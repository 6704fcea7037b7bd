/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a request can never be met, on two hosts. */
#include "common/explain.h"
#include "tests/unit/unit.h"

#define NO_L3 "snuma1:T1:C0-7:N1-2x4:S1x8:I0-1:M999x2:F0:Z"
#define FLAT "snuma1:T1:C0-7:I0:M999:F0:Z"

static const struct {
	const char *report, *request;
	int tasks, cpus, memory, hosts;
	const char *reason; /* NULL if it is not ours to refuse */
} cases[] = {
	{PLAIN_HOST, "scope=numa,mem=local", 8, 8, 1024, 2, NULL},
	{PLAIN_HOST, "scope=numa", 1, 9, 1, 1,
	 "--numa-scope=numa: a task needs 9 CPUs, and the largest NUMA node in here has 8"},
	{SMT_HOST, "scope=core", 1, 3, 1, 1, "the largest core in here has 2"},
	{PLAIN_HOST, "dist=pack:l3", 5, 1, 1, 1,
	 "--numa-dist=pack:l3: the tasks of a host need 5 CPUs"},
	{PLAIN_HOST, "mem=local", 1, 2, 5000, 1,
	 "needs 4.8 GiB for each CPU, and its tasks' NUMA nodes in here hold at most 4 GiB; use --mem-per-cpu=4096M"},
	{PLAIN_HOST, "scope=l3", 18, 3, 1, 2,
	 "no host in here holds more than 8 such tasks, and the job needs 18 on at most 2 hosts"},
	{PLAIN_HOST, "scope=l3", 65, 1, 1, 2, NULL},
	{NO_L3, "scope=l3", 1, 1, 1, 1, "no host in here has any L3"},
	{NO_L3, "mem=local", 1, 1, 1, 1, "ConstrainCores=yes"},
	{FLAT, "scope=core", 1, 1, 1, 1, "has reported its shape"},
};

START_TEST(a_refusal_names_its_cause)
{
	world_t *world = world_create(2, cases[_i].report);
	snuma_error_t error = {""};

	world_hold(world, 0, "0-7");
	world_demand(world, cases[_i].request, cases[_i].tasks, cases[_i].cpus,
		     cases[_i].memory);
	world->demand.max_hosts = cases[_i].hosts;
	ck_assert_int_eq(snuma_explain_never(&world->offer, "here", &error),
			 !cases[_i].reason);
	ck_assert_msg(!cases[_i].reason || strstr(error.text, cases[_i].reason),
		      "%s", error.text);
	world_destroy(world);
}
END_TEST

START_TEST(a_host_that_has_not_booted_is_no_reason_to_refuse)
{
	world_t *world = world_create(1, FLAT);

	world->ledger->hosts[0].awaited = true;
	world_demand(world, "scope=l3,mem=local", 2, 2, 1);
	ck_assert(snuma_explain_never(&world->offer, "here", NULL));
	ck_assert(!world_start(world, 1));
	world_destroy(world);
}
END_TEST

void add_explain_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_refusal_names_its_cause, 0,
			    SNUMA_COUNT(cases));
	tcase_add_test(tests,
		       a_host_that_has_not_booted_is_no_reason_to_refuse);
}
