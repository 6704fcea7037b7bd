/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * register: all 10,000 hosts register at once, as their slurmd would, with a
 * report that is new to the controller. Meanwhile jobs are started one by one.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "tests/bench/driver.h"

#include "src/common/slurm_protocol_api.h"

#define HOSTS 10000
#define THREADS 32

static atomic_int next_host = 1, registered;

static void register_host(int host)
{
	char name[16];
	slurm_node_registration_status_msg_t status = {
		.node_name = name,
		.cpus = HOST_CORES,
		.boards = 1,
		.sockets = 2,
		.cores = HOST_CORES / 2,
		.threads = 1,
		.real_memory = (uint64_t)HOST_NODES * NODE_GIB * 1024,
		.hash_val = NO_VAL,
		.up_time = 1000000,
		.slurmd_start_time = time(NULL),
		.timestamp = time(NULL),
		.version = SLURM_VERSION_STRING,
		.instance_type = xstrstr(slurm_conf.select_type, "numa") ?
					 HOST_REPORT :
					 "",
		.gres_info = init_buf(16),
	};
	slurm_msg_t message;
	int rc;

	snprintf(name, sizeof(name), "n%d", host);
	pack16(SLURM_PROTOCOL_VERSION, status.gres_info);
	pack16(0, status.gres_info);
	slurm_msg_t_init(&message);
	message.msg_type = MESSAGE_NODE_REGISTRATION_STATUS;
	message.data = &status;
	if (slurm_send_recv_controller_rc_msg(&message, &rc, NULL) || rc)
		fatal("%s cannot register: %m", name);
	FREE_NULL_BUFFER(status.gres_info);
}

static void *register_hosts(void *unused)
{
	for (int host; (host = next_host++) <= HOSTS; registered++)
		register_host(host);
	return unused;
}

void run_register(char **arguments)
{
	pthread_t threads[THREADS];
	double start = seconds(), longest = 0;

	(void)arguments;
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, register_hosts, NULL);
	while (registered < HOSTS) {
		double asked = seconds();
		uint32_t job = allocate(
			&(job_t){.tasks = 1, .cpus = 1, .gib_per_cpu = 1});

		longest = MAX(longest, seconds() - asked);
		if (!job)
			fatal("a job did not start");
		complete(job);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("all hosts register in %.1f s, and no job waits over %.0f ms\n",
	       seconds() - start, longest * 1e3);
}
