/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * task/numa: reports the host's shape, and binds tasks to the job's plan.
 *
 * Slurm calls task plugins in reverse order of their names, so this one comes
 * before task/cgroup and task/affinity. An error from pre_setuid or
 * pre_launch_priv would drain the host, so a failure there is kept, and fails
 * the tasks in pre_launch.
 */
#include <pthread.h>
#include <stdlib.h>

#include "common/slurm/slurmd.h"
#include "plugins/task/bind.h"
#include "plugins/task/events.h"
#include "plugins/task/gpus.h"
#include "plugins/task/hostfile.h"
#include "plugins/task/report.h"
#include "plugins/task/roster.h"

const char plugin_name[] = "NUMA binding plugin";
const char plugin_type[] = "task/numa";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

/* A slurmstepd has one step. */
static launch_t launch;
static snuma_binding_t binding;
static snuma_error_t failure;

extern int init(void);
extern int fini(void);
extern int task_p_slurmd_batch_request(batch_job_launch_msg_t *message);
extern int task_p_slurmd_launch_request(launch_tasks_request_msg_t *message,
					uint32_t node, char **reason);
extern int task_p_pre_setuid(stepd_step_rec_t *record);
extern int task_p_pre_launch_priv(stepd_step_rec_t *record, uint32_t task,
				  uint32_t rank);
extern int task_p_pre_launch(stepd_step_rec_t *record);
extern int task_p_post_term(stepd_step_rec_t *record,
			    stepd_step_task_info_t *task);
extern int task_p_post_step(stepd_step_rec_t *record);
extern int task_p_add_pid(pid_t pid);
extern int task_p_update_mem_limit(stepd_step_rec_t *record, uint64_t job,
				   uint64_t step);

extern int init(void)
{
	if (running_in_slurmd())
		report_start();
	return SLURM_SUCCESS;
}

extern int fini(void)
{
	report_stop();
	return SLURM_SUCCESS;
}

extern int task_p_slurmd_batch_request(batch_job_launch_msg_t *message)
{
	launch_note_batch(message);
	return SLURM_SUCCESS;
}

/* A trial run, as srun prints a failure from here once, and starts no task. */
extern int task_p_slurmd_launch_request(launch_tasks_request_msg_t *message,
					uint32_t node, char **reason)
{
	struct {
		launch_t launch;
		snuma_binding_t binding;
	} *trial = snuma_alloc(1, sizeof(*trial));
	snuma_error_t cause;
	bool ok;

	launch_note_step(message);
	ok = launch_from_message(&trial->launch, message, node, &cause) &&
	     (!trial->launch.ours ||
	      snuma_binding_make(&trial->binding, &trial->launch.step, &cause));
	free(trial->launch.record);
	free(trial);
	if (ok)
		return SLURM_SUCCESS;
	info("task/numa: StepId=%u.%u: %s", message->step_id.job_id,
	     message->step_id.step_id, cause.text);
	events_refusal(&message->step_id, cause.text);
	if (reason)
		xstrcat(*reason, cause.text);
	return ESLURMD_CPU_BIND_ERROR;
}

extern int task_p_pre_setuid(stepd_step_rec_t *record)
{
	launch.ours = launch_from_record(&launch, record, &failure) &&
		      launch.ours &&
		      roster_join(&binding, &launch.step,
				  record->step_id.job_id, &failure);
	launch_clean(record);
	if (failure.text[0])
		events_refusal(&record->step_id, failure.text);
	if (!launch.ours)
		return SLURM_SUCCESS;
	bind_step(record, &binding);
	gpus_bind(record, &launch, &binding);
	hostfile_write(record, &launch);
	events_binding(record, &binding);
	return SLURM_SUCCESS;
}

static void fence(void)
{
	snuma_claim_t claim = {binding.set, 0,
			       snuma_request_is_local(&binding.request)};
	snuma_error_t cause;

	if (!launch.ours || launch.step.hardware->flags != SNUMA_CAN_FENCE)
		return;
	/* A narrower cpuset would shift the nodes that --mem-bind has named. */
	if (!roster_fence(binding.shape, &claim,
			  launch.binds_memory && !claim.local, &cause) &&
	    claim.local)
		failure = cause;
}

extern int task_p_pre_launch_priv(stepd_step_rec_t *record, uint32_t task,
				  uint32_t rank)
{
	(void)record;
	(void)rank;
	if (!task)
		fence();
	return SLURM_SUCCESS;
}

extern int task_p_pre_launch(stepd_step_rec_t *record)
{
	if (!failure.text[0] &&
	    (!launch.ours || bind_task(record, &launch, &binding, &failure)))
		return SLURM_SUCCESS;
	error("%s", failure.text);
	return SLURM_ERROR;
}

extern int task_p_post_term(stepd_step_rec_t *record,
			    stepd_step_task_info_t *task)
{
	(void)record;
	(void)task;
	return SLURM_SUCCESS;
}

extern int task_p_post_step(stepd_step_rec_t *record)
{
	if (launch.ours)
		events_end(record, &binding);
	hostfile_remove();
	roster_leave(binding.shape);
	return SLURM_SUCCESS;
}

/* The extern step has no pre_launch_priv. This is how a process joins it. */
extern int task_p_add_pid(pid_t pid)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	(void)pid;
	pthread_once(&once, fence);
	if (!failure.text[0])
		return SLURM_SUCCESS;
	error("%s", failure.text);
	return SLURM_ERROR;
}

/*
 * A job that gives back memory keeps its nodes. Older releases never call this.
 */
extern int task_p_update_mem_limit(stepd_step_rec_t *record, uint64_t job,
				   uint64_t step)
{
	(void)record;
	(void)job;
	(void)step;
	return SLURM_SUCCESS;
}
