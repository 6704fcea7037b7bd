/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "tests/bench/driver.h"

#include <stdlib.h>
#include <unistd.h>

struct description {
	job_desc_msg_t desc;
	char request[300], gpus[32], *spank[2];
};

static void describe(struct description *out, const job_t *job)
{
	job_desc_msg_t *desc = &out->desc;

	slurm_init_job_desc_msg(desc);
	desc->name = "bench";
	desc->user_id = getuid();
	desc->group_id = getgid();
	desc->work_dir = "/";
	desc->num_tasks = job->tasks;
	desc->cpus_per_task = job->cpus;
	desc->min_cpus = job->tasks * job->cpus;
	desc->pn_min_memory = MEM_PER_CPU | (uint64_t)job->gib_per_cpu * 1024;
	desc->bitflags = JOB_NTASKS_SET | JOB_CPUS_SET;
	desc->time_limit = job->minutes ? job->minutes : 1000;
	if (job->hosts)
		desc->min_nodes = desc->max_nodes = job->hosts;
	if (job->gpus) {
		snprintf(out->gpus, sizeof(out->gpus), "gres/gpu:%d",
			 job->gpus);
		desc->tres_per_node = out->gpus;
	}
	if (job->request && *job->request) {
		snprintf(out->request, sizeof(out->request), "SNUMA_REQUEST=%s",
			 job->request);
		out->spank[0] = out->request;
		desc->spank_job_env = out->spank;
		desc->spank_job_env_size = 1;
	}
}

resource_allocation_response_msg_t *request_allocation(const job_t *job)
{
	resource_allocation_response_msg_t *response;
	struct description description;

	describe(&description, job);
	description.desc.immediate = 1;
	if (!slurm_allocate_resources(&description.desc, &response))
		return response;
	if (errno != ESLURM_NODES_BUSY &&
	    errno != ESLURM_CAN_NOT_START_IMMEDIATELY)
		fatal("cannot allocate: %m");
	return NULL;
}

uint32_t allocate(const job_t *job)
{
	resource_allocation_response_msg_t *response = request_allocation(job);
	uint32_t id = response ? snuma_job_id_of(response) : 0;

	slurm_free_resource_allocation_response_msg(response);
	return id;
}

uint32_t submit(const job_t *job)
{
	char *environment[] = {"A=b", NULL};
	struct description description;
	submit_response_msg_t *response;
	uint32_t id;

	describe(&description, job);
	description.desc.script = "#!/bin/true\n";
	description.desc.environment = environment;
	description.desc.env_size = 1;
	if (slurm_submit_batch_job(&description.desc, &response))
		fatal("cannot submit: %m");
	id = snuma_job_id_of(response);
	slurm_free_submit_response_response_msg(response);
	return id;
}

void complete(uint32_t job)
{
	if (snuma_complete_job(job))
		fatal("cannot end job %u: %m", job);
}

void await_end(uint32_t job)
{
	useconds_t pause = 200;

	for (bool ended = false; !ended;) {
		job_info_msg_t *jobs;

		if (slurm_load_job(&jobs, snuma_job_key(job), SHOW_ALL))
			return;
		ended = IS_JOB_COMPLETED(jobs->job_array);
		slurm_free_job_info_msg(jobs);
		if (!ended)
			usleep(pause += pause / 4);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int arguments;
		void (*run)(char **arguments);
	} commands[] = {
		{"locality", 3, run_locality}, {"fill", 2, run_fill},
		{"start", 3, run_start},       {"queue", 3, run_queue},
		{"cycle", 0, run_cycle},       {"register", 0, run_register},
		{"soak", 1, run_soak},         {"heap", 0, run_heap},
		{"crowd", 1, run_crowd},       {"replay", 5, run_replay},
		{"wide", 2, run_wide},
	};

	for (int i = 0; i < SNUMA_COUNT(commands); i++) {
		if (argc == commands[i].arguments + 2 &&
		    !strcmp(argv[1], commands[i].name)) {
			slurm_init(NULL);
			commands[i].run(argv + 2);
			return 0;
		}
	}
	fputs("bench-driver: no such command; tests/bench/run has them all\n",
	      stderr);
	return 2;
}
