/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fields, requests, reports and plans as text. */
#include "common/fields.h"
#include "tests/unit/unit.h"

static const struct {
	int values[8], count;
	const char *text;
} lists[] = {
	{{5}, 1, ":A5"},
	{{0, 1, 2, 3}, 4, ":A0-3"},
	{{1, 1, 2, 2, 3, 3, 7}, 7, ":A1-3x2.7"},
	{{0, 2, 4, 1, 3, 5}, 6, ":A0-4+2.1-5+2"},
	{{9, 3, 3, 3}, 4, ":A9.3x3"},
	{{0}, 0, ""},
};

START_TEST(a_list_prints_as_runs_and_reads_back)
{
	snuma_text_t text;
	int values[8];
	char *printed;

	snuma_field_print(snuma_text_open(&text), 'A', lists[_i].values,
			  lists[_i].count);
	printed = snuma_text_close(&text);
	ck_assert_str_eq(printed, lists[_i].text);
	ck_assert_int_eq(snuma_field_scan(printed, 'A', values, 8, 9),
			 lists[_i].count);
	ck_assert_mem_eq(values, lists[_i].values,
			 lists[_i].count * sizeof(int));
	free(printed);
}
END_TEST

static const char *const bad_lists[] = {
	":A",      ":A1.",  ":A.1",           ":A3-1",
	":A1-",    ":A1x0", ":A1-3+0",        ":A10",
	":A1x9",   ":A0-8", ":A1x2000000000", ":A99999999999999999999",
	":A1x2x2",
};

START_TEST(a_malformed_or_oversized_list_is_refused)
{
	int values[8];

	ck_assert_int_eq(snuma_field_scan(bad_lists[_i], 'A', values, 8, 9),
			 -1);
}
END_TEST

static const struct {
	const char *text, *flags;
	bool hard;
} requests[] = {
	{"", "", false},
	{"mem=local,scope=l3", "--numa-scope=l3 --numa-mem=local", true},
	{"SCOPE= Numa ", "--numa-scope=numa", true},
	{"scope=numa,scope=none", "--numa-scope=none", false},
	{"dist=balance", "--numa-dist=balance", false},
	{"dist=pack:socket", "--numa-dist=pack:socket", true},
	{"dist=pack:socket,dist=any", "--numa-dist=any", false},
	{"mem=interleave", "--numa-mem=interleave", false},
};

START_TEST(a_request_reads_and_prints)
{
	snuma_request_t request, again;

	ck_assert(snuma_request_parse(&request, requests[_i].text, NULL));
	ck_assert_str_eq(snuma_request_flags(&request).text,
			 requests[_i].flags);
	ck_assert_int_eq(snuma_request_is_hard(&request), requests[_i].hard);
	ck_assert(snuma_request_parse(
		&again, snuma_request_format(&request).text, NULL));
	ck_assert_mem_eq(&again, &request, sizeof(request));
}
END_TEST

static const char *const bad_requests[][2] = {
	{"scope=rack", "--numa-scope=rack: unknown level"},
	{"scope=", "--numa-scope=: unknown level"},
	{"dist=spread", "--numa-dist=spread: unknown distribution"},
	{"dist=any:numa", "only pack and balance take a level"},
	{"dist=pack:none", "--numa-dist=pack:none: unknown level"},
	{"mem=near", "--numa-mem=near: unknown memory policy"},
	{"colour=red", "has \"colour\""},
	{"scope", "has \"scope\""},
	{"mem=\033[2J\n", "--numa-mem=?[2J?:"},
};

START_TEST(a_bad_request_names_its_cause)
{
	snuma_request_t request;
	snuma_error_t error;

	ck_assert(!snuma_request_parse(&request, bad_requests[_i][0], &error));
	ck_assert_msg(strstr(error.text, bad_requests[_i][1]), "%s",
		      error.text);
}
END_TEST

START_TEST(a_long_request_is_refused)
{
	char *text = snuma_format("scope=numa%*s", SNUMA_MAX_REQUEST, "");
	snuma_request_t request;
	snuma_error_t error;

	ck_assert(!snuma_request_parse(&request, text, &error));
	ck_assert_ptr_nonnull(strstr(error.text, "longer than 511"));
	free(text);
}
END_TEST

START_TEST(an_option_beats_its_default_and_no_other)
{
	snuma_request_t request, defaults;

	snuma_request_parse(&request, "scope=none,dist=any", NULL);
	snuma_request_parse(&defaults, "scope=l3,dist=pack:numa,mem=local",
			    NULL);
	snuma_request_default(&request, &defaults);
	ck_assert_str_eq(snuma_request_format(&request).text,
			 "scope=none,dist=any,mem=local");
}
END_TEST

static const char *const bad_reports[][2] = {
	{"snuma2:T1:C0:I0:M1:F0:Z", "format 1"},
	{"snuma1:T1:C0:I0:M1:F0", "cut short"},
	{"snuma1:T9:C0-8:I0:M1:F0:Z", "1 to 8 threads"},
	{"snuma1:T2:C0-2:I0:M1:F0:Z", "whole cores"},
	{"snuma1:T1:C0-1024:I0:M1:F0:Z", "1 to 1024 whole cores"},
	{"snuma1:T1:C0:I0-64:M1x65:F0:Z", "1 to 64 NUMA nodes"},
	{"snuma1:T1:C0-3:N1x3:I0:M1:F0:Z", "field N"},
	{"snuma1:T1:C0-3:N2x4:I0:M1:F0:Z", "field N"},
	{"snuma1:T1:C0-3:L1.2x2.3:N1-2x2:I0-1:M1x2:F0:Z", "overlap in part"},
	{"snuma1:T1:C0-1023:L1-1024:I0:M1:F0:Z", "more than 512"},
	{"snuma1:T1:C0:I0:M1x2:F0:Z", "field M"},
};

START_TEST(a_bad_report_names_its_cause)
{
	snuma_catalog_t *catalog = snuma_catalog_create();
	snuma_hardware_t hardware;
	snuma_error_t error;

	ck_assert(!snuma_hardware_parse(catalog, bad_reports[_i][0], &hardware,
					&error));
	ck_assert_msg(strstr(error.text, bad_reports[_i][1]), "%s", error.text);
	snuma_catalog_destroy(catalog);
}
END_TEST

START_TEST(hosts_of_one_layout_share_a_shape)
{
	snuma_catalog_t *catalog = snuma_catalog_create();
	snuma_hardware_t a, b;

	snuma_hardware_parse(catalog, "snuma1:T1:C0-1:N1-2:I0-1:M7.8:F0:Z", &a,
			     NULL);
	ck_assert(snuma_hardware_parse(
		catalog,
		snuma_report_find(
			"m5.large/snuma1:T1:C0-1:N1-2:I0-1:M9x2:Q4:F1:Z"),
		&b, NULL));
	ck_assert_ptr_eq(a.shape, b.shape);
	ck_assert_int_eq(a.memory[1], 8);
	ck_assert_int_eq(b.memory[1], 9);
	snuma_catalog_destroy(catalog);
}
END_TEST

/* A plan of format 1, as running jobs have it. It must read so for ever. */
#define STORED_HASH ":H626148327"
#define STORED STORED_HASH ":W3x2.2x2.0:C4-6.12-13:G2.1:N1.3:M600.300"

START_TEST(a_stored_plan_keeps_its_meaning)
{
	world_t *world = world_create(1, SMT_HOST);
	snuma_piece_t pieces[SNUMA_MAX_CORES];
	snuma_plan_t plan;

	ck_assert_msg(snuma_plan_parse(&plan, STORED,
				       world->ledger->hosts[0].shape, NULL),
		      "the hash is %d", world->ledger->hosts[0].shape->hash);
	ck_assert_int_eq(plan.tasks, 3);
	ck_assert_int_eq(plan.booked[3], 300);
	ck_assert_int_eq(snuma_plan_slot(&plan, 1, 0, 0, pieces), 2);
	ck_assert_mem_eq(pieces, ((snuma_piece_t[]){{5, 1, 2}, {6, 0, 2}}),
			 2 * sizeof(*pieces));
	ck_assert_int_eq(snuma_plan_slot(&plan, 2, 0, 0, pieces), 2);
	ck_assert_mem_eq(pieces, ((snuma_piece_t[]){{12, 0, 2}, {13, 0, 1}}),
			 2 * sizeof(*pieces));
	world_destroy(world);
}
END_TEST

static const char *const forged_plans[] = {
	":H1:W3x2.2x2.0:C4-6.12-13:G2.1:N1.3:M600.300",
	STORED_HASH ":W3x2.2x2.0:C4-6.12:G2.1:N1.3:M600.300",
	STORED_HASH ":W3x2.2x2.0:C4-6.12x2:G2.1:N1.3:M600.300",
	STORED_HASH ":W3x2.2x2.0:C4-6.15-16:G2.1:N1.3:M600.300",
	STORED_HASH ":W3.0.2x2.0:C4-6.12-13:G2.1:N1.3:M600.300",
	STORED_HASH ":W3x2.0.2.0:C4-6.12-13:G2.1:N1.3:M600.300",
	STORED_HASH ":W3x2.2.4.0:C4-6.12-13:G2.1:N1.3:M600.300",
	STORED_HASH ":W3x2.2x2.0:C4-6.12-13:G0:N1.3:M600.300",
	STORED_HASH ":W3x2.2x2.0:C4-6.12-13:G2.1:N1.4:M600.300",
	STORED_HASH ":W3x2.2x2.0:C4-6.12-13:G2.1:N1.3:M600",
	"",
};

START_TEST(a_forged_plan_is_refused)
{
	world_t *world = world_create(1, SMT_HOST);
	snuma_plan_t plan;

	ck_assert(!snuma_plan_parse(&plan, forged_plans[_i],
				    world->ledger->hosts[0].shape, NULL));
	world_destroy(world);
}
END_TEST

void add_text_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_list_prints_as_runs_and_reads_back, 0,
			    SNUMA_COUNT(lists));
	tcase_add_loop_test(tests, a_malformed_or_oversized_list_is_refused, 0,
			    SNUMA_COUNT(bad_lists));
	tcase_add_loop_test(tests, a_request_reads_and_prints, 0,
			    SNUMA_COUNT(requests));
	tcase_add_loop_test(tests, a_bad_request_names_its_cause, 0,
			    SNUMA_COUNT(bad_requests));
	tcase_add_test(tests, a_long_request_is_refused);
	tcase_add_test(tests, an_option_beats_its_default_and_no_other);
	tcase_add_loop_test(tests, a_bad_report_names_its_cause, 0,
			    SNUMA_COUNT(bad_reports));
	tcase_add_test(tests, hosts_of_one_layout_share_a_shape);
	tcase_add_test(tests, a_stored_plan_keeps_its_meaning);
	tcase_add_loop_test(tests, a_forged_plan_is_refused, 0,
			    SNUMA_COUNT(forged_plans));
}
