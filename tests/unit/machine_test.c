/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recorded machines, from the folder topologies in SNUMA_DATA. */
#include "common/bins.h"
#include "common/explain.h"
#include "common/masks.h"
#include "common/probe.h"
#include "common/search.h"
#include "common/sizing.h"
#include "tests/unit/oracle.h"
#include "tests/unit/terms.h"

static const struct {
	const char *name;
	int cores, threads, sockets, nodes, l3s; /* domains that have cores */
	int gpus, ecores, memory_only;
} machines[] = {
	{"arm-128core-4numa", 128, 1, 2, 4, 4, 0, 0, 0},
	{"arm-smt4-256pu-v1", 64, 4, 2, 2, 2, 2, 0, 0},
	{"epyc-genoa-nps1-384pu", 192, 2, 2, 2, 24, 0, 0, 0},
	{"epyc-genoax-vm-uneven-l3", 176, 1, 2, 4, 24, 0, 0, 0},
	{"epyc-naples-8numa-4gpu", 48, 2, 2, 8, 16, 4, 0, 0},
	{"epyc-rome-nps1-8gpu", 48, 2, 2, 2, 16, 8, 0, 0},
	{"epyc-trento-nps4-8gpu", 64, 2, 1, 4, 8, 8, 0, 0},
	{"knl-snc4-flat-v1", 68, 4, 1, 4, 0, 0, 0, 4},
	{"opteron-cpuset-restricted", 10, 1, 6, 3, 0, 0, 0, 2},
	{"opteron-sparse-numa-ids", 48, 1, 4, 8, 8, 0, 0, 0},
	{"power9-4gpu", 40, 4, 2, 2, 20, 4, 0, 0},
	{"power9-gpu-memory-numa-v1", 44, 4, 2, 2, 24, 4, 0, 0},
	{"raptorlake-hybrid-6p8e", 14, 1, 1, 1, 1, 0, 8, 0},
	{"threadripper-memoryless-v1", 32, 2, 1, 2, 8, 2, 0, 0},
	{"xeon-24socket", 192, 2, 24, 24, 24, 0, 0, 0},
	{"xeon-broadwell-nosmt", 36, 1, 2, 2, 2, 0, 0, 0},
	{"xeon-clx-8gpu", 48, 2, 2, 2, 2, 8, 0, 0},
	{"xeon-haswell-cod-v1", 28, 1, 2, 4, 0, 0, 0, 0},
	{"xeon-offline-cpus", 6, 1, 4, 1, 4, 0, 0, 0},
	{"xeon-spr-snc4-4gpu", 112, 2, 2, 8, 2, 4, 0, 0},
};

static char *report_of(int machine)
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

	ck_assert_msg(report, "%s: %s", path, error.text);
	snuma_probe_destroy(probe);
	free(path);
	return report;
}

static world_t *load(int machine)
{
	char *report = report_of(machine);
	world_t *world = world_create(2, report);

	free(report);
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
	ck_assert_int_eq(host->devices.gpu_count, machines[_i].gpus);
	ck_assert_int_eq(snuma_cores_count(&host->shape->ecores),
			 machines[_i].ecores);
	ck_assert_int_eq(host->shape->node_count,
			 machines[_i].nodes + machines[_i].memory_only);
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

static const char *const options[] = {
	"scope=l3",
	"scope=socket",
	"dist=balance",
	"dist=pack:socket",
	"dist=balance:numa",
	"mem=local",
	"mem=local:hbm",
	"mem=local:dram",
	"mem=prefer:cxl",
	"mem=interleave:hbm",
	"cpus=thread:3",
	"cpus=core:2",
	"cpus=pcore",
	"cpus=ecore:2",
	"cpus=l3",
	"cpus=l3:3",
	"cpus=numa",
	"cpus=numa:2",
	"cpus=socket",
	"exclusive=core:tasks",
	"exclusive=l3:all",
	"exclusive=numa",
	"exclusive=numa:tasks",
	"exclusive=socket:all",
	"near=gpu",
	"near=gpu:l3",
	"near=gpu+nic:socket",
	"near=nic",
};

/*
 * Returns whether it is placed. Otherwise it is refused, with an option named.
 */
static bool places_or_explains(world_t *world, const char *request, int tasks)
{
	snuma_error_t error = {""};
	snuma_plan_t plan;

	/* Slurm itself refuses a job for more GPUs than there are. */
	world_demand(world, request,
		     strstr(request, "gpu") ? snuma_min(tasks, 2) : tasks, 2,
		     10);
	world->demand.cpus_given = !world->demand.request.units;
	world->demand.gpus_per_task =
		snuma_request_gpu_level(&world->demand.request) > 0;
	if (!snuma_sizing_settle(&world->offer, &world->demand, "it", &error) ||
	    !snuma_explain_never(&world->offer, "it", &error)) {
		ck_assert_msg(!strncmp(error.text, "--numa-", 7) &&
				      strchr(error.text, ';'),
			      "%s: %s", request, error.text);
		return false;
	}
	ck_assert_msg(snuma_search(&world->offer, &world->choice),
		      "%s is let in, and has no place", request);
	for (int i = 0; i < world->choice.count; i++) {
		const char *fault;

		world_plan(world, i, &plan);
		fault = terms_fault(world, world->choice.spots[i].host, &plan);
		ck_assert_msg(!fault, "-n%d %s: %s", tasks, request, fault);
	}
	return true;
}

/* The second host is another machine, so that unlike hosts meet in one job. */
START_TEST(every_pair_of_options_is_placed_or_explained)
{
	world_t *world = load(_i);
	char *other = report_of((_i + 7) % SNUMA_COUNT(machines));
	int placed = 0;

	world_define(world, 1, other);
	for (int a = 0; a < SNUMA_COUNT(options); a++) {
		for (int b = a; b < SNUMA_COUNT(options); b++) {
			char *request =
				snuma_format("%s,%s", options[a], options[b]);

			placed += places_or_explains(world, request,
						     1 + (a + b) % 3);
			free(request);
		}
	}
	ck_assert_int_gt(placed, 100);
	free(other);
	world_destroy(world);
}
END_TEST

static int find(const char *name)
{
	int machine = 0;

	while (strcmp(machines[machine].name, name) != 0)
		machine++;
	return machine;
}

START_TEST(a_plain_job_gets_the_gpus_of_its_node)
{
	static const snuma_gpus_t pairs[] = {0x30, 0x0c, 0xc0, 0x03};
	world_t *world = load(find("epyc-trento-nps4-8gpu"));
	snuma_plan_t plan;

	world->all[0] = 1;
	for (int job = 0; job < 8; job++) {
		world_demand(world, "", 1, 4, 10);
		world->demand.gpus_per_task = 1;
		ck_assert(snuma_search(&world->offer, &world->choice));
		world_plan(world, 0, &plan);
		ck_assert(plan.gpus & pairs[__builtin_ctzll(plan.set) % 4]);
		world_commit(world, 1);
	}
	world_destroy(world);
}
END_TEST

START_TEST(huge_pages_and_the_memory_of_gpus_are_left_out)
{
	world_t *world = load(find("xeon-clx-8gpu"));
	char *report = report_of(find("power9-gpu-memory-numa-v1"));
	snuma_hardware_t hardware;

	ck_assert_int_eq(world->ledger->hosts[0].memory, 365461);
	ck_assert(
		snuma_hardware_parse(world->catalog, report, &hardware, NULL));
	ck_assert_int_eq(snuma_hardware_memory(&hardware, 325000, 1000),
			 261561 - 1000);
	free(report);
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
	tcase_add_loop_test(tests, every_pair_of_options_is_placed_or_explained,
			    0, SNUMA_COUNT(machines));
	tcase_add_test(tests, a_plain_job_gets_the_gpus_of_its_node);
	tcase_add_test(tests, huge_pages_and_the_memory_of_gpus_are_left_out);
}
