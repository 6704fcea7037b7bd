/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/unit/unit.h"

int main(void)
{
	static const struct {
		const char *name;
		void (*add)(TCase *tests);
	} cases[] = {
		{"text", add_text_tests},
		{"language", add_language_tests},
		{"memory", add_memory_tests},
		{"placement", add_placement_tests},
		{"explain", add_explain_tests},
		{"binding", add_binding_tests},
		{"machines", add_machine_tests},
		{"properties", add_property_tests},
		{"terms", add_terms_tests},
		{"units", add_units_tests},
	};
	Suite *suite = suite_create("libsnuma");
	SRunner *runner = srunner_create(suite);
	int failed;

	for (int i = 0; i < SNUMA_COUNT(cases); i++) {
		TCase *tests = tcase_create(cases[i].name);

		tcase_set_timeout(tests, 300);
		cases[i].add(tests);
		suite_add_tcase(suite, tests);
	}
	srunner_run_all(runner, CK_ENV);
	failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return failed != 0;
}
