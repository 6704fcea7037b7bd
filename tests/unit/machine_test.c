/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recorded machines, from the folder topologies in SNUMA_DATA. */
#include "common/bins.h"
#include "common/probe.h"
#include "common/search.h"
#include "tests/unit/oracle.h"

static const struct {
	const char *name;
	int cores, threads, sockets, nodes, l3s; /* domains that have cores */
} machines[] = {
	{"arm-128core-4numa", 128, 1, 2, 4, 4},
	{"arm-smt4-256pu-v1", 64, 4, 2, 2, 2},
	{"epyc-genoa-nps1-384pu", 192, 2, 2, 2, 24},
	{"epyc-genoax-vm-uneven-l3", 176, 1, 2, 4, 24},
	{"epyc-naples-8numa-4gpu", 48, 2, 2, 8, 16},
	{"epyc-rome-nps1-8gpu", 48, 2, 2, 2, 16},
	{"epyc-trento-nps4-8gpu", 64, 2, 1, 4, 8},
	{"knl-snc4-flat-v1", 68, 4, 1, 4, 0},
	{"opteron-cpuset-restricted", 10, 1, 6, 3, 0},
	{"opteron-sparse-numa-ids", 48, 1, 4, 8, 8},
	{"power9-4gpu", 40, 4, 2, 2, 20},
	{"power9-gpu-memory-numa-v1", 44, 4, 2, 2, 24},
	{"raptorlake-hybrid-6p8e", 14, 1, 1, 1, 1},
	{"threadripper-memoryless-v1", 32, 2, 1, 2, 8},
	{"xeon-24socket", 192, 2, 24, 24, 24},
	{"xeon-broadwell-nosmt", 36, 1, 2, 2, 2},
	{"xeon-clx-8gpu", 48, 2, 2, 2, 2},
	{"xeon-haswell-cod-v1", 28, 1, 2, 4, 0},
	{"xeon-offline-cpus", 6, 1, 4, 1, 4},
	{"xeon-spr-snc4-4gpu", 112, 2, 2, 8, 2},
};

static world_t *load(int machine)
{
	char *path = snuma_format("%s/topologies/%s.xml", getenv("SNUMA_DATA"),
				  machines[machine].name);
	snuma_error_t error = {""};
	snuma_probe_t *probe = snuma_probe_create(path, &error);
	char *report =
		probe ? snuma_probe_report(
				probe, &(snuma_numbering_t){.memory = 65536},
				&error) :
			NULL;
	world_t *world;

	ck_assert_msg(report, "%s: %s", path, error.text);
	world = world_create(2, report);
	snuma_probe_destroy(probe);
	free(report);
	free(path);
	return world;
}

START_TEST(a_machine_has_its_domains)
{
	world_t *world = load(_i);
	const snuma_host_t *host = &world->ledger->hosts[0];
	snuma_view_t view = {.shape = host->shape, .usable = &host->usable};

	ck_assert_int_eq(host->shape->core_count, machines[_i].cores);
	ck_assert_int_eq(host->shape->threads, machines[_i].threads);
	ck_assert_int_eq(snuma_bins_count_level(&view, SNUMA_SOCKET),
			 machines[_i].sockets);
	ck_assert_int_eq(snuma_bins_count_level(&view, SNUMA_NUMA),
			 machines[_i].nodes);
	ck_assert_int_eq(snuma_bins_count_level(&view, SNUMA_L3),
			 machines[_i].l3s);
	world_destroy(world);
}
END_TEST

START_TEST(placements_on_a_machine_are_valid)
{
	static const char *const requests[] = {
		"",
		"dist=balance",
		"dist=any",
		"scope=core",
		"scope=l3",
		"scope=numa",
		"scope=socket,mem=local",
		"mem=local",
		"mem=interleave",
		"dist=pack:numa",
		"dist=balance:numa,mem=local",
		"dist=balance:socket,scope=l3",
	};
	world_t *world = load(_i);
	int started = 0;

	seed_random(_i);
	for (int job = 0; job < 400; job++) {
		world_demand(world,
			     requests[random_below(SNUMA_COUNT(requests))],
			     1 + random_below(8),
			     1 + random_below(1 << random_below(6)),
			     random_below(1 << random_below(12)));
		if (!snuma_search(&world->offer, &world->choice)) {
			world_end(world, world->last_job - random_below(6));
			continue;
		}
		for (int i = 0; i < world->choice.count; i++) {
			const snuma_spot_t *spot = &world->choice.spots[i];
			snuma_plan_t plan;

			world_plan(world, i, &plan);
			ck_assert_pstr_eq(oracle_fault(world, spot->host,
						       spot->tasks, &plan),
					  NULL);
		}
		world_commit(world, 1);
		world_end(world, world->last_job - 8);
		ck_assert(oracle_rule_holds(&world->ledger->hosts[0]));
		started++;
	}
	ck_assert_int_gt(started, 20);
	world_destroy(world);
}
END_TEST

void add_machine_tests(TCase *tests)
{
	if (!getenv("SNUMA_DATA")) {
		puts("skip: recorded machines, as SNUMA_DATA is not set");
		return;
	}
	tcase_add_loop_test(tests, a_machine_has_its_domains, 0,
			    SNUMA_COUNT(machines));
	tcase_add_loop_test(tests, placements_on_a_machine_are_valid, 0,
			    SNUMA_COUNT(machines));
}
