/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/task/launch.h"

#include <stdlib.h>

#include "common/slurm/record.h"
#include "common/slurm/tres.h"
#include "plugins/task/gpus.h"
#include "plugins/task/report.h"

#define BIND_NOTE "SNUMA_CPU_BIND"
#define BIND_MODES (CPU_BIND_T_TO_MASK | CPU_BIND_T_MASK)

/* What slurmd and slurmstepd both know, each in its own structures. */
struct source {
	uint32_t job;
	char **env;
	char *job_cores, *step_cores;
	/* The whole job's, or with a message, that of the step alone. */
	snuma_request_t request;
	const launch_tasks_request_msg_t *message;
	bool is_extern;
};

static void note(char ***env, uint32_t *count, const char *name,
		 const char *value)
{
	env_array_overwrite(env, name, value);
	*count = envcount(*env);
}

void launch_note_step(launch_tasks_request_msg_t *message)
{
	char value[16];

	snprintf(value, sizeof(value), "%u", message->cpu_bind_type);
	note(&message->env, &message->envc, BIND_NOTE, value);
}

void launch_note_batch(batch_job_launch_msg_t *message)
{
	snuma_request_t request;

	if (!snuma_spank_request(message->spank_job_env,
				 message->spank_job_env_size, &request, NULL))
		request = (snuma_request_t){0};
	note(&message->environment, &message->envc, SNUMA_REQUEST_VARIABLE,
	     snuma_request_format(&request).text);
}

static snuma_cores_t parse_cores(char *list)
{
	bitstr_t *bits = bit_alloc(SNUMA_MAX_CORES);
	snuma_cores_t cores = {0};

	if (list && !bit_unfmt(bits, list))
		cores = snuma_cores_from(bits, 0, SNUMA_MAX_CORES);
	FREE_NULL_BITMAP(bits);
	return cores;
}

static bool is_hard(const snuma_step_t *step)
{
	return snuma_request_is_hard(&step->job_request) ||
	       snuma_request_is_hard(&step->request);
}

static snuma_bind_t bind_of(const launch_tasks_request_msg_t *message,
			    unsigned type, bool hard)
{
	if (message->step_id.step_id == SLURM_INTERACTIVE_STEP ||
	    (message->flags & LAUNCH_EXT_LAUNCHER))
		return SNUMA_BIND_NONE;
	/* What TaskPluginParam sets for every step yields to a hard option. */
	type &= BIND_MODES;
	if (hard && type == (slurm_conf.task_plugin_param & BIND_MODES))
		type = 0;

	if (type & CPU_BIND_NONE)
		return SNUMA_BIND_NONE;
	if ((type & ~(CPU_BIND_TO_THREADS | CPU_BIND_TO_CORES)) ||
	    (message->task_dist & SLURM_DIST_STATE_BASE & ~SLURM_DIST_NODEMASK))
		return SNUMA_BIND_EXPLICIT;
	if (type & CPU_BIND_TO_CORES)
		return SNUMA_BIND_CORES;
	return type ? SNUMA_BIND_THREADS : SNUMA_BIND_DEFAULT;
}

/*
 * An srun that makes its own job may bring the job's count, and not the step's.
 */
static bool asks_for_one_cpu(const char *tres_per_task)
{
	const char *cpus = xstrstr(tres_per_task, "cpu=");

	return cpus && strtol(cpus + strlen("cpu="), NULL, 10) == 1;
}

static bool read_options(launch_t *launch, const struct source *source,
			 snuma_error_t *error)
{
	const launch_tasks_request_msg_t *message = source->message;
	const char *noted = getenvp(source->env, BIND_NOTE);
	unsigned type = noted ? strtoul(noted, NULL, 10) : 0;
	unsigned memory = message->mem_bind_type & MEM_BIND_TYPE_MASK;
	snuma_step_t *step = &launch->step;

	step->cpus_per_task = MAX(snuma_limit(message->cpus_per_task), 1);
	step->cpus_given = step->cpus_per_task > 1 ||
			   asks_for_one_cpu(message->tres_per_task);
	step->gpus_per_task = snuma_tres_gpus(message->tres_per_task);
	gpus_read_binding(message->tres_bind, &step->maps_gpus,
			  &launch->shows_gpus);
	step->tasks_per_core = snuma_limit(message->ntasks_per_core);
	step->threads_per_core = type & CPU_BIND_ONE_THREAD_PER_CORE ?
					 1 :
					 snuma_limit(message->threads_per_core);
	step->memory = (int64_t)MIN(message->step_mem_lim, INT32_MAX);
	step->bind = bind_of(message, type, is_hard(step));

	/* slurmd itself sets --mem-bind=none for shells and for mpirun. */
	launch->binds_memory = memory && (memory != MEM_BIND_NONE ||
					  step->bind != SNUMA_BIND_NONE);
	if ((memory & ~(MEM_BIND_NONE | MEM_BIND_LOCAL)) &&
	    (snuma_request_is_local(&step->job_request) ||
	     snuma_request_is_local(&step->request)))
		return snuma_fail(
			error,
			"--numa-mem=local: the step's --mem-bind names nodes of its own; leave it out");
	return true;
}

/* A plan that does not match is an error for a hard job, and else ignored. */
static bool read_plan(launch_t *launch, const char *record,
		      snuma_error_t *error)
{
	snuma_step_t *step = &launch->step;
	const char *fields = snuma_record_fields(record, conf->node_name);
	snuma_error_t cause = {"the job has no plan for it"};

	if (!step->hardware)
		snuma_fail(&cause, "its shape is not known");
	else if (fields &&
		 snuma_plan_parse(&launch->plan, fields, step->hardware->shape,
				  &cause) &&
		 snuma_binding_plan_is_true(step, &launch->plan, &cause))
		step->plan = &launch->plan;
	if (step->plan || !snuma_request_is_hard(&step->job_request))
		return true;
	return snuma_fail(error, "%s: cannot bind on node %s: %s",
			  snuma_request_flags(&step->job_request).text,
			  conf->node_name, cause.text);
}

static bool read_source(launch_t *launch, const struct source *source,
			snuma_error_t *error)
{
	char *record = snuma_record_from_env(
		source->env, source->env ? envcount(source->env) : 0,
		source->job);
	snuma_step_t *step = &launch->step;
	bool ok = true;

	launch->binds_memory = false;
	*step = (snuma_step_t){
		.hardware = report_hardware(),
		.cpus_per_core = conf->cpus == conf->sockets * conf->cores ?
					 1 :
					 conf->threads,
		.sockets = conf->sockets,
		.job_cores = parse_cores(source->job_cores),
		.cores = parse_cores(source->step_cores),
		.tasks = 1,
		.cpus_per_task = 1,
		.bind = SNUMA_BIND_NONE,
	};
	*(source->message ? &step->request : &step->job_request) =
		source->request;

	/*
	 * No plan reaches the extern step, which makes do with the job's cores.
	 */
	if (record)
		ok = snuma_record_request(record, &step->job_request, error) &&
		     read_plan(launch, record, error);
	else if (!source->is_extern)
		ok = read_plan(launch, "", error);
	launch->record = record;

	if (ok && !step->hardware && is_hard(step))
		ok = snuma_fail(
			error,
			"%s: cannot bind on node %s: its shape is not known",
			snuma_request_flags(&source->request).text,
			conf->node_name);
	launch->ours = ok && step->hardware &&
		       (step->plan || step->request.given || source->is_extern);
	return ok && (!launch->ours || !source->message ||
		      read_options(launch, source, error));
}

bool launch_from_message(launch_t *launch, launch_tasks_request_msg_t *message,
			 uint32_t node, snuma_error_t *error)
{
	struct source source = {.job = message->step_id.job_id,
				.env = message->env,
				.message = message};
	uint64_t job_memory, step_memory;
	bool ok;

	launch->ours = false;
	if (message->flags & LAUNCH_NO_ALLOC)
		return true;
	format_core_allocs(message->cred, conf->node_name, conf->cpus,
			   &source.job_cores, &source.step_cores, &job_memory,
			   &step_memory);
	ok = snuma_spank_request(message->spank_job_env,
				 message->spank_job_env_size, &source.request,
				 error) &&
	     read_source(launch, &source, error);
	launch->step.tasks = MAX(message->tasks_to_launch[node], 1);
	if (ok && launch->step.plan && launch->plan.gpus)
		launch->step.gpus = gpus_of_credential(message->cred);
	xfree(source.job_cores);
	xfree(source.step_cores);
	return ok;
}

bool launch_from_record(launch_t *launch, stepd_step_rec_t *record,
			snuma_error_t *error)
{
	const launch_tasks_request_msg_t *message = record->msg;
	struct source source = {
		.job = record->step_id.job_id,
		.env = record->env,
		.job_cores = record->job_alloc_cores,
		.step_cores = record->step_alloc_cores,
		.is_extern = record->step_id.step_id == SLURM_EXTERN_CONT,
	};
	bool ok;

	launch->ours = false;
	if (record->flags & LAUNCH_NO_ALLOC)
		return true;
	if (record->batch)
		ok = snuma_spank_request(record->env, envcount(record->env),
					 &source.request, error);
	else
		ok = snuma_spank_request(message->spank_job_env,
					 message->spank_job_env_size,
					 &source.request, error);
	if (!record->batch && !source.is_extern)
		source.message = message;
	else
		source.step_cores = source.job_cores;
	ok = ok && read_source(launch, &source, error);
	launch->step.tasks = MAX((int)record->node_tasks, 1);
	launch->step.gpus = gpus_of_step(record->step_gres_list);
	return ok;
}

void launch_clean(stepd_step_rec_t *record)
{
	static const char *const names[] = {
		BIND_NOTE,     SNUMA_REQUEST_VARIABLE, "SNUMA_CPUS",
		"SNUMA_MEMS",  "SNUMA_MEM_POLICY",     "SNUMA_GPUS",
		"SNUMA_SLOTS", "SNUMA_HOSTFILE"};

	if (!record->env)
		return;
	snuma_record_strip(record->env, envcount(record->env));
	for (int i = 0; i < SNUMA_COUNT(names); i++)
		unsetenvp(record->env, names[i]);
}
