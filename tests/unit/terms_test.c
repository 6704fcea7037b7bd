/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Seeded jobs with units, exclusive domains and devices, beside a brute force.
 */
#include "common/search.h"
#include "common/sizing.h"
#include "tests/unit/terms.h"

#define WORLDS 25
#define JOBS 20

/*
 * 10 cores in uneven L3s and nodes, or in nodes inside an L3; the last are
 * weak.
 */
static const char *const hosts[] = {
	":L1-2x2.3-4x2.5x2:N1x4.2x4.3x2:S1x8.2x2:I0-2:E7-9:M2048x3:F1:G0.3.0.1.4.7.8.9:A4.7:Z",
	":L1x3.2.3x2.4x2.5x2:N1x4.2x2.3x4:S1x6.2x4:I0-2:E8-9:M2048x3:F1:G0.2.3x2.6.9.6.9:A0.3.8.9:Z",
	":L1x4.2x6:N1-5x2:S1x4.2x6:I0-4:M2048x5:F1:G0.1.0.1.4.5.4.9:A2.3:Z",
	":N1x5.2x3.0x2:S1x10:I0-1:M2048x2:F1:G0.4.5.7:Z",
};

static snuma_level_t maybe_level(int chance, int least)
{
	return random_below(chance) ?
		       SNUMA_NO_LEVEL :
		       least + random_below(SNUMA_LEVELS - least);
}

/* Returns whether the brute force knows the rule for such a job. */
static bool random_demand(world_t *world, int threads)
{
	snuma_demand_t *demand = &world->demand;
	snuma_request_t *request = &demand->request;
	bool odd = !random_below(5);
	int gpus;

	world_demand(world, "", 1 + random_below(3),
		     (1 + random_below(4)) * (odd ? 1 : threads), 1);
	demand->max_hosts = 1;
	/* Many small tasks, which then share GPUs unevenly. */
	if (odd && random_below(2)) {
		demand->tasks = demand->max_host_tasks = 4 + random_below(5);
		demand->cpus_per_task = 1 + random_below(2);
	}
	demand->fill = random_below(2);
	request->scope = maybe_level(4, SNUMA_L3);
	request->dist = random_below(4);
	if (odd && (int)request->dist == SNUMA_DIST_PACK + random_below(2))
		request->dist_level = maybe_level(1, SNUMA_L3);
	request->mem = random_below(4) ? SNUMA_MEM_PREFER : SNUMA_MEM_LOCAL;
	request->exclusive[SNUMA_FROM_JOBS] = maybe_level(4, SNUMA_CORE);
	if (!random_below(2)) {
		request->unit_type = 1 + random_below(SNUMA_ECORE);
		request->units = 1 + random_below(2);
		request->repeats = odd || random_below(4) ? 1 : 2;
		demand->cpus_given = false;
	}
	request->exclusive[request->repeats > 1 ? SNUMA_FROM_REPEATS :
						  SNUMA_FROM_TASKS] =
		maybe_level(2, SNUMA_CORE);
	if (request->repeats <= 1 && !random_below(2)) {
		*(random_below(2) ? &demand->gpus_per_host :
				    &demand->gpus_per_task) =
			1 + random_below(3);
		request->near = random_below(4) ? SNUMA_NEAR_GPU : 0;
	}
	request->near |= random_below(6) ? 0 : SNUMA_NEAR_NIC;
	request->near_level =
		request->near ? maybe_level(1, SNUMA_L3) : SNUMA_NO_LEVEL;
	for (int option = 0; option < SNUMA_FLAGS; option++)
		request->given |=
			(unsigned)!snuma_request_agrees(
				request, &(snuma_request_t){0}, option)
			<< option;

	gpus = snuma_max(demand->gpus_per_host, 1);
	return !odd && request->unit_type != SNUMA_THREAD &&
	       !snuma_request_is_local(request) &&
	       (!(gpus % demand->tasks) || !(demand->tasks % gpus));
}

/* The plan is made again on the job's own cores and GPUs, and read back. */
static const char *start_fault(world_t *world)
{
	snuma_plan_t plan, again;
	snuma_view_t view;
	snuma_fit_t fit =
		snuma_offer_fit(&world->offer, 0, world->demand.tasks, &view);
	const char *fault;
	snuma_text_t text;
	char *fields;
	bool read;

	world_plan(world, 0, &plan);
	fault = terms_fault(world, 0, &plan);
	if (fault)
		return fault;
	view.free = snuma_plan_cores(&plan);
	view.free_gpus = plan.gpus;
	fit.size.cores = plan.core_count;
	if (!snuma_fit(&fit, 0, &again))
		return "the tasks do not fit again on their own cores";
	snuma_plan_print(snuma_text_open(&text), &again, view.shape);
	fields = snuma_text_close(&text);
	read = snuma_plan_read(&plan, fields, view.shape, &view.free);
	free(fields);
	return read ? terms_fault(world, 0, &plan) :
		      "the plan cannot be read back";
}

static int run_stream(int seed)
{
	int threads = 1 + seed % 2, started = 0;
	char *report =
		snuma_format("snuma1:T%d:C0-%d%s", threads, 10 * threads - 1,
			     hosts[seed / 2 % SNUMA_COUNT(hosts)]);
	world_t *world = world_create(1, report);
	const snuma_demand_t *demand = &world->demand;

	seed_random(seed);
	for (int job = 0; job < JOBS; job++) {
		bool exact = random_demand(world, threads), found;
		const char *fault = NULL;

		if (!snuma_sizing_settle(&world->offer, &world->demand, "",
					 NULL))
			continue;
		found = snuma_search(&world->offer, &world->choice);
		if (found)
			fault = start_fault(world);
		else if (exact && terms_can_be_met(world, 0))
			fault = "there is a placement, and none was found";
		ck_assert_msg(
			!fault,
			"seed %d, job %d, free %x (-n%d -c%d, GPUs %d+%d, %s): %s",
			seed, job,
			(unsigned)world->ledger->hosts[0].free.word[0],
			demand->tasks, demand->cpus_per_task,
			demand->gpus_per_host, demand->gpus_per_task,
			snuma_request_flags(&demand->request).text, fault);
		started += found && world_commit(world, 1);
		world_end(world, world->last_job - random_below(2));
		world_end(world, world->last_job - 2);
	}
	world_destroy(world);
	free(report);
	return started;
}

START_TEST(terms_are_met_and_found_whenever_they_can_be)
{
	int started = 0;

	for (int i = 0; i < WORLDS; i++)
		started += run_stream(_i * WORLDS + i);
	ck_assert_int_gt(started, WORLDS * JOBS / 10);
	ck_assert_int_lt(started, WORLDS * JOBS * 9 / 10);
}
END_TEST

void add_terms_tests(TCase *tests)
{
	tcase_add_loop_test(tests, terms_are_met_and_found_whenever_they_can_be,
			    0, seed_count());
}
