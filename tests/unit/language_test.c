/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The flags and LSF's strings, and where they put tasks. */
#include "common/flags.h"
#include "common/masks.h"
#include "common/search.h"
#include "common/sizing.h"
#include "common/why.h"
#include "tests/unit/unit.h"

#define AFFINITY SNUMA_FLAGS

static const char *const strings[][2] = {
	{"core", "--numa-cpus=core:1"},
	{"core(1)*1", "--numa-cpus=core:1"},
	{"affinity[thread(4)]", "--numa-cpus=thread:4"},
	{" Affinity [ CPU ( 2 ) * 3 ] ", "--numa-cpus=thread:6"},
	{"mcm(1)", "--numa-cpus=numa:1"},
	{"membind=localprefer", "--numa-mem=prefer"},
	{"core(6, same=numa): membind=localonly: distribute=balance",
	 "--numa-scope=numa --numa-dist=balance --numa-mem=local --numa-cpus=core:6"},
	{"distribute=pack(socket=1):l3",
	 "--numa-dist=pack:socket --numa-cpus=l3:1"},
	{"distribute=any:cpubind=socket",
	 "--numa-dist=any --affinity=cpubind=socket"},
	{"core(2,same=l3)*4", "--numa-scope=l3 --numa-cpus=core:2*4"},
	{"core(1,exclusive=(socket))",
	 "--numa-cpus=core:1 --numa-exclusive=socket:jobs"},
	{"core(1,exclusive=(numa,injob|alljobs))",
	 "--numa-cpus=core:1 --numa-exclusive=numa:all"},
	{"thread(1,exclusive=(core,injob),exclusive=(numa,alljobs))",
	 "--numa-cpus=thread:1 --numa-exclusive=numa:jobs,core:tasks"},
	{"core(1,exclusive=(socket,intask))*2",
	 "--numa-cpus=core:1*2 --numa-exclusive=socket:intask"},
	{"thread(1,same=thread,exclusive=(thread,injob))",
	 "--numa-cpus=thread:1"},
};

START_TEST(a_string_is_the_same_request_as_its_flags)
{
	snuma_given_t given = {0};
	snuma_request_t again;
	snuma_error_t error;

	ck_assert_msg(
		snuma_flags_give(&given, AFFINITY, strings[_i][0], &error),
		"%s", error.text);
	ck_assert_str_eq(snuma_request_flags(&given.request).text,
			 strings[_i][1]);
	ck_assert(snuma_request_parse(
		&again, snuma_request_format(&given.request).text, NULL));
	ck_assert_mem_eq(&again, &given.request, sizeof(again));
}
END_TEST

static const struct {
	int flag;
	const char *value, *message;
} refusals[] = {
	{AFFINITY, "", "it ends where units such as core(2)"},
	{AFFINITY, "core(0)",
	 "at \"0)\" there should be a count from 1 to 8192"},
	{AFFINITY, "core(99999999999999999999)", "a count from 1 to 8192"},
	{AFFINITY, "core(8192)*2", "at most 8192 units"},
	{AFFINITY, "core(1,same=l3)*65", "at most 64 times"},
	{AFFINITY, "core(2", "it ends where \")\" should follow"},
	{AFFINITY, "core(2):thread(1)", "gives a task's units twice"},
	{AFFINITY, "core(2,same=rack)",
	 "at \"rack)\" there should be numa, socket"},
	{AFFINITY, "core(2,same=thread)", "cannot come from one thread"},
	{AFFINITY, "core(1,exclusive=(numa,all))", "injob, alljobs or intask"},
	{AFFINITY, "distribute=pack(numa=2)", "there should be \"1\""},
	{AFFINITY, "membind=local", "localonly or localprefer"},
	{AFFINITY, "affinity[core", "\"]\" should follow"},
	{AFFINITY, "core\033[2J", "core?[2J"},
	{AFFINITY,
	 "select[mem>100] rusage[mem=4096:ngpus_physical=2] span[ptile=8] affinity[core(2)]",
	 "it takes only the affinity[...] of LSF's -R; for select[...] use --constraint, --nodelist or --exclude; "
	 "for rusage[...] use --mem-per-cpu=4096 or --mem and --gpus-per-node=2; for span[...] use --ntasks-per-node=8"},
	{SNUMA_OPTION_CPUS, "rack", "--numa-cpus=rack: unknown type"},
	{SNUMA_OPTION_CPUS, "none", "unknown type"},
	{SNUMA_OPTION_CPUS, "core:-1", "use a count from 1 to 8192"},
	{SNUMA_OPTION_CPUS, "core:2:3", "\":3\" is too much"},
	{SNUMA_OPTION_EXCLUSIVE, "numa:users", "use jobs, tasks or all"},
	{SNUMA_OPTION_EXCLUSIVE, "numa,l3", "two levels for jobs"},
	{SNUMA_OPTION_NEAR, "disk", "use gpu, nic or gpu,nic"},
	{SNUMA_OPTION_NEAR, "gpu:core", "no device belongs to a core"},
	{SNUMA_OPTION_MEM, "local:flash", "use dram, hbm or cxl"},
};

START_TEST(a_bad_value_names_its_cause_and_changes_nothing)
{
	static const snuma_given_t nothing;
	snuma_given_t given = {0};
	snuma_error_t error;

	ck_assert(!snuma_flags_give(&given, refusals[_i].flag,
				    refusals[_i].value, &error));
	ck_assert_msg(strstr(error.text, refusals[_i].message), "%s",
		      error.text);
	ck_assert(!memcmp(&given, &nothing, sizeof(given)));
}
END_TEST

START_TEST(the_later_flag_wins_and_a_string_replaces_a_string)
{
	snuma_given_t given = {0};

	snuma_flags_give(&given, SNUMA_OPTION_NEAR, "NIC, gpu : socket", NULL);
	snuma_flags_give(&given, SNUMA_OPTION_MEM, "interleave", NULL);
	snuma_flags_give(&given, AFFINITY,
			 "core(2,same=numa):membind=localonly:distribute=pack",
			 NULL);
	snuma_flags_give(&given, SNUMA_OPTION_DIST, "any", NULL);
	ck_assert_str_eq(
		snuma_request_flags(&given.request).text,
		"--numa-scope=numa --numa-dist=any --numa-mem=local --numa-cpus=core:2 --numa-near=gpu,nic:socket");
	snuma_flags_give(&given, AFFINITY, "thread", NULL);
	ck_assert_str_eq(
		snuma_request_flags(&given.request).text,
		"--numa-dist=any --numa-cpus=thread:1 --numa-near=gpu,nic:socket");
}
END_TEST

/* The host file of a job on one empty host. */
static char *place(const char *report, int tasks, const char *string)
{
	static snuma_binding_t binding;
	world_t *world = world_create(1, report);
	snuma_given_t given = {0};
	snuma_text_t text;
	snuma_plan_t plan;

	ck_assert(snuma_flags_give(&given, AFFINITY, string, NULL));
	world_demand(world, "", tasks, 1, 10);
	world->demand.request = given.request;
	world->demand.cpus_given = false;
	ck_assert(snuma_sizing_settle(&world->offer, &world->demand, "", NULL));
	ck_assert(snuma_search(&world->offer, &world->choice));
	world_plan(world, 0, &plan);
	snuma_binding_of_plan(&binding, world->ledger->hosts[0].shape, &plan,
			      &given.request);
	snuma_binding_print_hostfile(snuma_text_open(&text), &binding, "h");
	world_destroy(world);
	return snuma_text_close(&text);
}

/*
 * What a real LSF did: task i had so many CPUs in a row, on node i / per_node.
 */
static const struct {
	const char *report, *string;
	int tasks, cpus, per_node;
} real[] = {
	{"snuma1:T1:C0-95:L1-4x24:N1-4x24:S1-4x24:I0-3:M65536x4:F1:Z",
	 "core(6, same=numa):membind=localonly:distribute=balance", 16, 6, 4},
	{"snuma1:T8:C0-152+8.1-153+8.2-154+8.3-155+8.4-156+8.5-157+8.6-158+8.7-159+8:N1-2x10:S1-2x10:I0-1:M65536x2:F1:Z",
	 "core(2,same=numa):cpubind=core:membind=localonly", 6, 16, 5},
};

START_TEST(tasks_go_where_a_real_lsf_put_them)
{
	char *got = place(real[_i].report, real[_i].tasks, real[_i].string),
	     *wanted;
	snuma_text_t text;
	FILE *out = snuma_text_open(&text);

	for (int task = 0; task < real[_i].tasks; task++) {
		for (int cpu = 0; cpu < real[_i].cpus; cpu++)
			fprintf(out, "%s%d", cpu ? "," : "h ",
				task * real[_i].cpus + cpu);
		fprintf(out, " %d 1\n", task / real[_i].per_node);
	}
	wanted = snuma_text_close(&text);
	ck_assert_str_eq(got, wanted);
	free(got);
	free(wanted);
}
END_TEST

static const struct {
	int tasks;
	const char *string, *hostfile;
} placements[] = {
	{2, "thread(1,exclusive=(core,injob))", "h 0\nh 1\n"},
	{2, "thread:cpubind=core", "h 0,16\nh 0,16\n"},
	{3, "core:cpubind=l3", "h 0,1,16,17\nh 0,1,16,17\nh 2,18\n"},
	{2, "core(1,exclusive=(socket,intask))*2",
	 "h 0,8,16,24\nh 1,9,17,25\n"},
	{2, "l3(1,exclusive=(numa,injob)):membind=localprefer",
	 "h 0,1,16,17 0 2\nh 4,5,20,21 1 2\n"},
	{1, "socket:membind=localonly",
	 "h 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23 0,1 1\n"},
};

START_TEST(each_part_of_a_string_shows_in_the_host_file)
{
	char *got =
		place(SMT_HOST, placements[_i].tasks, placements[_i].string);

	ck_assert_str_eq(got, placements[_i].hostfile);
	free(got);
}
END_TEST

/* Two nodes with HBM beside each, and one far node for the whole host. */
#define TIERED \
	"snuma1:T1:C0-7:N1-2x4:S1x8:I0-4:K1x2.2x2.3:O0.3.4.7.0.3.4.7.0.7:M4144x2.1072x2.16432:F1:Z"

static const struct {
	const char *request;
	int cpus, memory_per_cpu;
	snuma_mems_t set; /* or 0 if the job does not fit */
} tiers[] = {
	{"mem=local", 4, 1000, 1},
	{"mem=local:dram", 4, 1000, 1},
	{"mem=local:hbm", 4, 256, 4},
	{"mem=local:hbm", 4, 257, 0},
	{"mem=local:hbm", 8, 256, 12},
	{"mem=local:cxl", 2, 8000, 16},
	{"mem=prefer:hbm", 4, 256, 4},
	{"mem=interleave:hbm", 8, 100, 12},
	{"", 4, 3000, 3}, /* a plain job spills to ordinary memory only */
	{"mem=local:cxl,scope=numa", 8, 1, 0},
};

START_TEST(memory_comes_from_the_kind_that_is_asked_for)
{
	world_t *world = world_create(1, TIERED);
	snuma_plan_t plan = {0};

	world_demand(world, tiers[_i].request, 1, tiers[_i].cpus,
		     tiers[_i].memory_per_cpu);
	if (snuma_search(&world->offer, &world->choice))
		world_plan(world, 0, &plan);
	ck_assert_uint_eq(plan.set, tiers[_i].set);
	world_destroy(world);
}
END_TEST

START_TEST(hbm_is_promised_only_once)
{
	world_t *world = world_create(1, TIERED);

	world_demand(world, "mem=local:hbm", 1, 1, 1000);
	ck_assert(world_start(world, 1) && world_start(world, 1));
	ck_assert(!world_start(world, 1));
	world_demand(world, "mem=local", 1, 1, 4000);
	ck_assert(world_start(world, 1));
	world_destroy(world);
}
END_TEST

START_TEST(why_counts_hosts_and_finds_the_nearest_miss)
{
	world_t *world = world_create(5, PLAIN_HOST);
	snuma_why_t why;

	world_hold(world, 0, "0-29");
	world_hold(world, 1, "0-24+8.1-25+8.2-26+8");
	world_hold(world, 2, "0-24+8");
	world_define(world, 3, "snuma1:T1:C0-3:N1x4:I0:M9999:F1:Z");
	world_hold(world, 4, "0-31");
	world_demand(world, "scope=numa,mem=interleave", 1, 8, 10);
	snuma_why(&world->offer, &why);
	ck_assert_str_eq(
		snuma_why_briefly(&why, &world->demand.request).text,
		"2 hosts: no room for --numa-scope=numa; 2 hosts: too few free CPUs; "
		"1 host: too small even when empty; would start without --numa-scope=numa");
	ck_assert_int_eq(why.nearest, 2);
	ck_assert_str_eq(
		snuma_why_host(&world->offer, 2).text,
		"28 CPUs and 32.1 GiB are free, at most 7 CPUs in one NUMA node");
	world_destroy(world);
}
END_TEST

static const char *const texts[][2] = {
	{"plain <&> text", "plain <&> text"},
	{"gr\xc3\xbcn \xe6\xbc\xa2", "gr\xc3\xbcn \xe6\xbc\xa2"},
	{"a\033[2J\n\tb\x7f", "a?[2J??b?"},
	{"c1 \xc2\x9b", "c1 ?"},
	{"cut \xe6\xbc", "cut ??"},
	{"\xff\xc0\xaf", "???"},
	{"\342\200\256gnp.exe\342\200\254", "?gnp.exe?"},
};

START_TEST(a_users_text_is_tamed)
{
	char *text = snuma_copy(texts[_i][0]);

	ck_assert_str_eq(snuma_text_tame(text), texts[_i][1]);
	free(text);
}
END_TEST

void add_language_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_string_is_the_same_request_as_its_flags, 0,
			    SNUMA_COUNT(strings));
	tcase_add_loop_test(tests,
			    a_bad_value_names_its_cause_and_changes_nothing, 0,
			    SNUMA_COUNT(refusals));
	tcase_add_test(tests,
		       the_later_flag_wins_and_a_string_replaces_a_string);
	tcase_add_loop_test(tests, tasks_go_where_a_real_lsf_put_them, 0,
			    SNUMA_COUNT(real));
	tcase_add_loop_test(tests, each_part_of_a_string_shows_in_the_host_file,
			    0, SNUMA_COUNT(placements));
	tcase_add_loop_test(tests, memory_comes_from_the_kind_that_is_asked_for,
			    0, SNUMA_COUNT(tiers));
	tcase_add_test(tests, hbm_is_promised_only_once);
	tcase_add_test(tests, why_counts_hosts_and_finds_the_nearest_miss);
	tcase_add_loop_test(tests, a_users_text_is_tamed, 0,
			    SNUMA_COUNT(texts));
}
