/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/fields.h"
#include "common/search.h"
#include "tests/unit/unit.h"

#define SEEDS 40

void world_define(world_t *world, int host, const char *report)
{
	snuma_spec_t spec = {0};
	snuma_error_t error = {""};

	if (!snuma_hardware_parse(world->catalog, report, &spec.hardware,
				  &error))
		ck_abort_msg("%s: %s", report, error.text);
	spec.usable = spec.hardware.shape->domains[0].cores;
	spec.cpus_per_core = spec.hardware.shape->threads;
	spec.sockets = 2;
	spec.gpus = spec.hardware.devices.gpu_count;
	for (int node = 0; node < spec.hardware.shape->node_count; node++)
		spec.memory += spec.hardware.memory[node];
	snuma_ledger_define(world->ledger, host, &spec);
}

world_t *world_create(int hosts, const char *report)
{
	world_t *world = snuma_alloc(1, sizeof(*world));

	world->catalog = snuma_catalog_create();
	world->ledger = snuma_ledger_create(hosts);
	world->all = snuma_alloc(world->ledger->words, sizeof(uint64_t));
	world->offer = (snuma_offer_t){.ledger = world->ledger,
				       .demand = &world->demand,
				       .hosts = world->all};
	for (int host = 0; host < hosts; host++) {
		snuma_bits_set(world->all, host);
		world_define(world, host, report);
	}
	return world;
}

void world_destroy(world_t *world)
{
	snuma_choice_free(&world->choice);
	snuma_ledger_destroy(world->ledger);
	snuma_catalog_destroy(world->catalog);
	free(world->all);
	free(world);
}

void world_demand(world_t *world, const char *request, int tasks, int cpus,
		  int memory_per_cpu)
{
	world->demand = (snuma_demand_t){
		.tasks = tasks,
		.min_hosts = 1,
		.max_hosts = tasks,
		.min_host_tasks = 1,
		.max_host_tasks = tasks,
		.cpus_per_task = cpus,
		.cpus_given = true,
		.by_core = true,
		.memory_per_cpu = memory_per_cpu,
		.counts_memory = true,
	};
	if (!snuma_request_parse(&world->demand.request, request, NULL))
		ck_abort_msg("bad request %s", request);
}

void world_plan(world_t *world, int spot, snuma_plan_t *plan)
{
	snuma_view_t view;
	snuma_fit_t fit =
		snuma_offer_fit(&world->offer, world->choice.spots[spot].host,
				world->choice.spots[spot].tasks, &view);

	if (!snuma_fit(&fit, 0, plan))
		ck_abort_msg("a chosen host does not hold its tasks");
}

uint32_t world_commit(world_t *world, time_t end)
{
	snuma_hold_t hold = {.job = ++world->last_job, .end = end};

	hold.claim.local = snuma_request_is_local(&world->demand.request);
	for (int i = 0; i < world->choice.count; i++) {
		const snuma_spot_t *spot = &world->choice.spots[i];
		snuma_plan_t plan;

		world_plan(world, i, &plan);
		hold.cores = snuma_plan_cores(&plan);
		hold.gpu_set = plan.gpus;
		hold.gpus = snuma_mems_count(plan.gpus);
		hold.memory =
			snuma_demand_size(&world->demand,
					  &world->ledger->hosts[spot->host],
					  spot->tasks)
				.memory;
		snuma_ledger_take(world->ledger, spot->host, &hold, &plan);
	}
	return hold.job;
}

uint32_t world_start(world_t *world, time_t end)
{
	if (!snuma_search(&world->offer, &world->choice))
		return 0;
	return world_commit(world, end);
}

void world_end(world_t *world, uint32_t job)
{
	for (int host = 0; host < world->ledger->host_count; host++)
		snuma_ledger_release(world->ledger, host, job);
}

int seed_count(void)
{
	const char *more = getenv("SNUMA_SEEDS");

	return more ? (int)strtol(more, NULL, 10) : SEEDS;
}

snuma_cores_t cores_from(const char *runs)
{
	char *field = snuma_format(":C%s", runs);
	int list[SNUMA_MAX_CORES];
	int count = snuma_field_scan(field, 'C', list, SNUMA_MAX_CORES,
				     SNUMA_MAX_CORES - 1);
	snuma_cores_t cores = {0};

	for (int i = 0; i < count; i++)
		snuma_cores_add(&cores, list[i]);
	free(field);
	return cores;
}

uint32_t world_hold(world_t *world, int host, const char *cores)
{
	snuma_hold_t hold = {
		.job = ++world->last_job, .end = 1, .cores = cores_from(cores)};

	snuma_ledger_take(world->ledger, host, &hold, NULL);
	return hold.job;
}
