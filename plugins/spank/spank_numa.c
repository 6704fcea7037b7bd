/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The NUMA options of sbatch, salloc and srun. */
#include <slurm/spank.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/slurm/api.h"
#include "common/slurm/record.h"

SPANK_PLUGIN(numa, 1)

/* Of one component of a job. The next starts empty, as with Slurm's own
 * options. */
static snuma_request_t request;

static int set_option(int option, const char *value, int remote);

static struct spank_option options[] = {
	{"numa-scope", "LEVEL",
	 "Keep each task's CPUs inside one core, l3, numa or socket.", 1,
	 SNUMA_OPTION_SCOPE, set_option},
	{"numa-dist", "pack|balance|any[:LEVEL]",
	 "Put tasks close together, or spread them evenly. With a LEVEL, wait until that is possible.",
	 1, SNUMA_OPTION_DIST, set_option},
	{"numa-mem", "local|prefer|interleave",
	 "Where memory comes from. local is reserved on the tasks' NUMA nodes, and fenced.",
	 1, SNUMA_OPTION_MEM, set_option},
};

static int set_option(int option, const char *value, int remote)
{
	snuma_error_t cause;

	if (remote || snuma_request_set(&request, option, value, &cause))
		return 0;
	/* A failure here would be reported a second time, without the cause. */
	slurm_error("--%s=%s: %s", options[option].name, value, cause.text);
	exit(1);
}

/*
 * Slurm hands SPANK options on to a job's next component, and to every sbatch
 * and srun inside it. A step has its job's request from the plan instead.
 */
static void stop_inheritance(spank_t spank)
{
	spank_job_control_unsetenv(spank,
				   "_SLURM_SPANK_OPTION_numa_numa_scope");
	spank_job_control_unsetenv(spank, "_SLURM_SPANK_OPTION_numa_numa_dist");
	spank_job_control_unsetenv(spank, "_SLURM_SPANK_OPTION_numa_numa_mem");
}

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
	(void)argc;
	(void)argv;
	for (int i = 0; i < SNUMA_COUNT(options); i++)
		if (spank_option_register(spank, &options[i]) != ESPANK_SUCCESS)
			return -1;
	return 0;
}

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
	snuma_request_text_t text = snuma_request_format(&request);

	(void)argc;
	(void)argv;
	if (spank_context() != S_CTX_LOCAL &&
	    spank_context() != S_CTX_ALLOCATOR)
		return 0;
	stop_inheritance(spank);
	request = (snuma_request_t){0};
	unsetenv("SLURM_SPANK_" SNUMA_REQUEST_VARIABLE);
	if (!text.text[0])
		spank_job_control_unsetenv(spank, SNUMA_REQUEST_VARIABLE);
	else if (spank_job_control_setenv(spank, SNUMA_REQUEST_VARIABLE,
					  text.text, 1) != ESPANK_SUCCESS)
		exit(1);
	return 0;
}

/* The job's request where it has a plan, and else the one given to sbatch or
 * srun. */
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
