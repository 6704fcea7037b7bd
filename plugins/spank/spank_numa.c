/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The NUMA options of sbatch, salloc and srun. */
#include <ctype.h>
#include <slurm/spank.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/flags.h"
#include "common/slurm/api.h"
#include "common/slurm/record.h"

SPANK_PLUGIN(numa, 1)

#define OPTION_PREFIX "_SLURM_SPANK_OPTION_numa_"

/* Of one component of a job. As with Slurm's own options, the next has none. */
static snuma_given_t given;

static int set_option(int flag, const char *value, int remote)
{
	snuma_error_t cause;

	if (remote || snuma_flags_give(&given, flag, value, &cause))
		return 0;
	/* A failure here would be reported a second time, without the cause. */
	slurm_error("%s", cause.text);
	exit(1);
}

/* The variable in which Slurm keeps the value of a flag. */
static void name_slurms(char *name, size_t size, const char *prefix, int flag)
{
	snprintf(name, size, "%s" OPTION_PREFIX "%s", prefix,
		 snuma_flags[flag].name);
	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
}

/*
 * Slurm hands SPANK options on to a job's next component, and to every sbatch
 * and srun inside it. A step has its job's request from the plan instead.
 */
static void stop_inheritance(spank_t spank)
{
	char name[128];

	for (int flag = 0; flag < SNUMA_FLAG_COUNT; flag++) {
		name_slurms(name, sizeof(name), "", flag);
		spank_job_control_unsetenv(spank, name);
	}
}

static const char *variable_of(const char *command, int flag)
{
	char name[64];
	const char *value;

	snprintf(name, sizeof(name), "%s_%s", command,
		 snuma_flags[flag].variable);
	for (char *at = name; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	value = getenv(name);
	return value && *value ? value : NULL;
}

/*
 * Slurm reads variables of its own for SPANK options, after the #SBATCH lines
 * and before the command line. Ours get that place by taking those names.
 */
static void lend_variables(void)
{
	bool is_srun = spank_context() == S_CTX_LOCAL;
	char name[128];

	for (int flag = 0; flag < SNUMA_FLAG_COUNT; flag++) {
		const char *value = variable_of(
			is_srun ? "srun" : program_invocation_short_name, flag);

		if (!value && is_srun)
			value = variable_of("slurm", flag);
		name_slurms(name, sizeof(name), "SLURM_SPANK_", flag);
		if (value)
			setenv(name, value, 1);
	}
}

static void take_back_variables(void)
{
	char name[128];

	for (int flag = 0; flag < SNUMA_FLAG_COUNT; flag++) {
		name_slurms(name, sizeof(name), "SLURM_SPANK_", flag);
		unsetenv(name);
	}
}

static bool is_client(void)
{
	return spank_context() == S_CTX_LOCAL ||
	       spank_context() == S_CTX_ALLOCATOR;
}

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
	(void)argc;
	(void)argv;
	/*
	 * --affinity comes first, so that the other variables win over its own.
	 */
	for (int flag = SNUMA_FLAG_COUNT; flag--;) {
		const snuma_flag_t *own = &snuma_flags[flag];
		struct spank_option option = {(char *)own->name,
					      (char *)own->values,
					      (char *)own->help,
					      1,
					      flag,
					      set_option};

		if (spank_option_register(spank, &option) != ESPANK_SUCCESS)
			return -1;
	}
	if (is_client())
		lend_variables();
	return 0;
}

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
	snuma_request_text_t text = snuma_request_format(&given.request);
	snuma_error_t cause;

	(void)argc;
	(void)argv;
	if (!is_client())
		return 0;
	if (!snuma_request_check(&given.request, &cause)) {
		slurm_error("%s", cause.text);
		exit(1);
	}
	stop_inheritance(spank);
	take_back_variables();
	given = (snuma_given_t){0};
	unsetenv("SLURM_SPANK_" SNUMA_REQUEST_VARIABLE);
	if (!text.text[0])
		spank_job_control_unsetenv(spank, SNUMA_REQUEST_VARIABLE);
	else if (spank_job_control_setenv(spank, SNUMA_REQUEST_VARIABLE,
					  text.text, 1) != ESPANK_SUCCESS)
		exit(1);
	return 0;
}

/*
 * The job's request where it has a plan, and else the one given to sbatch or
 * srun.
 */
static bool read_request(spank_t spank, char **env, snuma_request_t *wanted)
{
	char name[64];
	const char *text;
	uint32_t job;

	if (spank_get_item(spank, S_JOB_ID, &job) != ESPANK_SUCCESS)
		return false;
	snprintf(name, sizeof(name), SNUMA_RECORD_PREFIX "%u_0", job);
	text = getenvp(env, name);
	if (text)
		return snuma_record_request(text, wanted, NULL);
	return snuma_request_parse(
		wanted, getenvp(env, "SLURM_SPANK_" SNUMA_REQUEST_VARIABLE),
		NULL);
}

/* A hard job that has reached a host without task/numa must not run unbound. */
int slurm_spank_task_init(spank_t spank, int argc, char **argv)
{
	snuma_request_t wanted;
	char **env;

	(void)argc;
	(void)argv;
	if (xstrstr(slurm_conf.task_plugin, "numa") ||
	    spank_get_item(spank, S_JOB_ENV, &env) != ESPANK_SUCCESS ||
	    !read_request(spank, env, &wanted) ||
	    !snuma_request_is_hard(&wanted))
		return 0;
	slurm_error(
		"%s: this host cannot bind tasks, as its TaskPlugin lacks task/numa",
		snuma_request_flags(&wanted).text);
	_exit(1); /* Slurm would ignore the failure of an optional plugin */
}
