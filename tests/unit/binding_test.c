/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Steps inside one job, on a host whose core n has CPUs n and n + 16. */
#include "common/masks.h"
#include "common/search.h"
#include "tests/unit/unit.h"

struct job {
	const char *request;
	int tasks, cpus; /* 0 for no -c */
	bool exclusive;
};

/* Cores 0-1, 4-5, 8-9 and 12-13: a task on each node. */
#define SPREAD \
	{ \
		"scope=numa,dist=balance,mem=local", 4, 4, false \
	}
#define SPREAD_CORES "0-1.4-5.8-9.12-13"

static const struct {
	struct job job;
	const char *request;
	int tasks, cpus;
	snuma_bind_t bind;
	const char *cores, *taken;
	const char *expected; /* CPUS/MEMS of each task, or part of the error */
} cases[] = {
	{SPREAD, "", 4, 4, SNUMA_BIND_DEFAULT, SPREAD_CORES, "",
	 "0-1,16-17/0 4-5,20-21/1 8-9,24-25/2 12-13,28-29/3 "},
	{SPREAD, "", 1, 1, SNUMA_BIND_NONE, "0", "",
	 "0-1,4-5,8-9,12-13,16-17,20-21,24-25,28-29/0-3 "},
	/*
	 * Slurm's cores straddle two nodes, so the step moves, clear of others.
	 */
	{SPREAD, "", 1, 4, SNUMA_BIND_DEFAULT, "1.4", "0.8.12", "4-5,20-21/1 "},
	{SPREAD, "", 1, 6, SNUMA_BIND_DEFAULT, "0-1.4", "",
	 "no such places for 1 task of 6 CPUs"},
	{SPREAD, "scope=socket", 1, 6, SNUMA_BIND_DEFAULT, "0-1.8", "",
	 "0-1,4,16-17,20/0-1 "},
	{SPREAD, "mem=interleave", 4, 4, SNUMA_BIND_DEFAULT, SPREAD_CORES, "",
	 "holds for all its steps"},
	/* Where stock Slurm leaves tasks unbound, so do we. */
	{{"", 3, 1, false},
	 "",
	 3,
	 1,
	 SNUMA_BIND_DEFAULT,
	 "0-1",
	 "",
	 "0-1,16-17/0 0-1,16-17/0 0-1,16-17/0 "},
	{{"", 2, 1, false}, "", 2, 1, SNUMA_BIND_DEFAULT, "0", "", "0/0 16/0 "},
	{{"", 2, 1, false},
	 "",
	 2,
	 1,
	 SNUMA_BIND_CORES,
	 "0",
	 "",
	 "0,16/0 0,16/0 "},
	{{"", 2, 2, false},
	 "mem=local",
	 2,
	 2,
	 SNUMA_BIND_DEFAULT,
	 "0-1",
	 "",
	 "give the option to sbatch"},
	{{"mem=interleave,dist=balance", 2, 2, false},
	 "",
	 2,
	 2,
	 SNUMA_BIND_DEFAULT,
	 "0.8",
	 "",
	 "0,16/0,2 8,24/0,2 "},
	/*
	 * A task for each socket has all of it, unless its step asks for less.
	 */
	{{"", 2, 0, true},
	 "",
	 2,
	 1,
	 SNUMA_BIND_DEFAULT,
	 "0-15",
	 "",
	 "0-7,16-23/0-1 8-15,24-31/2-3 "},
	{{"", 2, 0, true},
	 "",
	 2,
	 1,
	 SNUMA_BIND_CORES,
	 "0-15",
	 "",
	 "0,16/0 8,24/2 "},
	{{"", 2, 0, true},
	 "",
	 2,
	 1,
	 SNUMA_BIND_THREADS,
	 "0-15",
	 "",
	 "0/0 8/2 "},
	{{"", 2, 0, true}, "", 2, 1, SNUMA_BIND_DEFAULT, "3", "", "3/0 19/0 "},
	{{"", 4, 0, true},
	 "",
	 4,
	 1,
	 SNUMA_BIND_THREADS,
	 "0-15",
	 "",
	 "0/0 4/1 8/2 12/3 "},
	{{"", 4, 0, true},
	 "",
	 2,
	 1,
	 SNUMA_BIND_THREADS,
	 "0-15",
	 "",
	 "0/0 8/2 "},
	{{"", 4, 0, true},
	 "",
	 2,
	 1,
	 SNUMA_BIND_CORES,
	 "0-15",
	 "",
	 "0,16/0 8,24/2 "},
	/* Two steps of the job's own shape at once do not share its slots. */
	{{"", 2, 2, true},
	 "",
	 2,
	 2,
	 SNUMA_BIND_DEFAULT,
	 "0-1",
	 "",
	 "0,16/0 8,24/2 "},
	{{"", 2, 2, true},
	 "",
	 2,
	 2,
	 SNUMA_BIND_DEFAULT,
	 "2-3",
	 "0.8",
	 "2,18/0 3,19/0 "},
	{{"", 2, 2, true},
	 "mem=local",
	 1,
	 2,
	 SNUMA_BIND_DEFAULT,
	 "5",
	 "",
	 "0,16/0 "},
};

static char *describe(const snuma_binding_t *binding, int tasks)
{
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
	snuma_text_t text;
	FILE *out = snuma_text_open(&text);

	for (int task = 0; task < tasks; task++) {
		char *list, *nodes;

		snuma_binding_cpus(binding, task, cpus);
		list = snuma_binding_list(cpus);
		nodes = snuma_binding_node_list(
			binding->shape, snuma_binding_mems(binding, cpus));
		fprintf(out, "%s/%s ", list, nodes);
		free(list);
		free(nodes);
	}
	hwloc_bitmap_free(cpus);
	return snuma_text_close(&text);
}

static snuma_step_t start_job(world_t *world, const struct job *job,
			      snuma_hardware_t *hardware, snuma_plan_t *plan)
{
	snuma_hardware_parse(world->catalog, SMT_HOST, hardware, NULL);
	world_demand(world, job->request, job->tasks, snuma_max(job->cpus, 1),
		     1);
	world->demand.cpus_given = job->cpus;
	world->demand.whole_host = job->exclusive;
	ck_assert(snuma_search(&world->offer, &world->choice));
	world_plan(world, 0, plan);
	return (snuma_step_t){.hardware = hardware,
			      .cpus_per_core = 2,
			      .sockets = 2,
			      .plan = plan,
			      .job_request = world->demand.request,
			      .job_cores = snuma_plan_cores(plan)};
}

START_TEST(a_step_is_bound_inside_its_job)
{
	world_t *world = world_create(1, SMT_HOST);
	snuma_hardware_t hardware;
	snuma_binding_t binding;
	snuma_error_t error;
	snuma_plan_t plan;
	snuma_step_t step = start_job(world, &cases[_i].job, &hardware, &plan);

	snuma_request_parse(&step.request, cases[_i].request, NULL);
	step.tasks = cases[_i].tasks;
	step.cpus_per_task = cases[_i].cpus;
	step.bind = cases[_i].bind;
	step.cores = cores_from(cases[_i].cores);
	step.taken = cores_from(cases[_i].taken);
	if (snuma_binding_make(&binding, &step, &error)) {
		char *text = describe(&binding, step.tasks);

		ck_assert_str_eq(text, cases[_i].expected);
		free(text);
	} else {
		ck_assert_msg(strstr(error.text, cases[_i].expected), "%s",
			      error.text);
	}
	world_destroy(world);
}
END_TEST

static const struct {
	const char *request, *masks[2];
	bool kept;
} masks[] = {
	{"scope=numa", {"0,17", "4"}, true},
	{"scope=numa", {"0", "1,4"}, false},
	{"scope=core", {"0,16", "0-1"}, false},
	{"scope=none,dist=pack:socket", {"0", "5"}, true},
	{"scope=none,dist=pack:socket", {"0", "8"}, false},
	{"scope=none,dist=balance:socket", {"0", "8"}, true},
	{"scope=none,dist=balance:socket", {"0", "5"}, false},
};

START_TEST(explicit_masks_must_keep_hard_options)
{
	world_t *world = world_create(1, SMT_HOST);
	hwloc_bitmap_t cpus[] = {hwloc_bitmap_alloc(), hwloc_bitmap_alloc()};
	snuma_hardware_t hardware;
	snuma_binding_t binding;
	snuma_plan_t plan;
	snuma_step_t step =
		start_job(world, &(struct job)SPREAD, &hardware, &plan);

	snuma_request_parse(&step.request, masks[_i].request, NULL);
	step.tasks = 2;
	step.cpus_per_task = 1;
	step.bind = SNUMA_BIND_EXPLICIT;
	step.cores = step.job_cores;
	ck_assert(snuma_binding_make(&binding, &step, NULL));
	for (int task = 0; task < 2; task++)
		hwloc_bitmap_list_sscanf(cpus[task], masks[_i].masks[task]);
	ck_assert_int_eq(snuma_binding_check(&binding, cpus, 2, NULL),
			 masks[_i].kept);
	hwloc_bitmap_free(cpus[0]);
	hwloc_bitmap_free(cpus[1]);
	world_destroy(world);
}
END_TEST

START_TEST(a_plan_for_other_cores_or_nodes_is_not_believed)
{
	world_t *world = world_create(1, SMT_HOST);
	snuma_hardware_t hardware;
	snuma_plan_t plan;
	snuma_step_t step =
		start_job(world, &(struct job){"mem=local", 1, 2, false},
			  &hardware, &plan);

	ck_assert(snuma_binding_plan_is_true(&step, &plan, NULL));
	plan.cores[0]++;
	ck_assert(!snuma_binding_plan_is_true(&step, &plan, NULL));
	plan.cores[0]--;
	plan.set |= snuma_mems_of(3);
	ck_assert(!snuma_binding_plan_is_true(&step, &plan, NULL));
	world_destroy(world);
}
END_TEST

void add_binding_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_step_is_bound_inside_its_job, 0,
			    SNUMA_COUNT(cases));
	tcase_add_loop_test(tests, explicit_masks_must_keep_hard_options, 0,
			    SNUMA_COUNT(masks));
	tcase_add_test(tests, a_plan_for_other_cores_or_nodes_is_not_believed);
}
