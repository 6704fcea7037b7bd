/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Stands in for the slurmd of every host of a sandbox with --no-slurmd. It says
 * yes to all that the controller sends, and that every job is over at once.
 */
#include <pthread.h>

#include "common/slurm/api.h"
#include "src/common/slurm_protocol_api.h"
#include SNUMA_CONNECTION_H

#define THREADS 4

static int answer_to(uint16_t type)
{
	if (type == REQUEST_TERMINATE_JOB || type == REQUEST_KILL_TIMELIMIT ||
	    type == REQUEST_KILL_PREEMPTED || type == REQUEST_ABORT_JOB)
		return ESLURMD_KILL_JOB_ALREADY_COMPLETE;
	return SLURM_SUCCESS;
}

static void *serve(void *listener)
{
	for (;;) {
		slurm_addr_t peer;
		slurm_msg_t message;
		snuma_connection_t connection =
			slurm_accept_msg_conn(*(int *)listener, &peer);

		if (!snuma_is_connected(connection))
			continue;
		slurm_msg_t_init(&message);
		if (!slurm_receive_msg(connection, &message, 0))
			slurm_send_rc_msg(&message,
					  answer_to(message.msg_type));
		slurm_free_msg_members(&message);
		snuma_disconnect(connection);
	}
	return NULL;
}

int main(void)
{
	pthread_t thread;
	int listener;

	slurm_init(NULL);
	listener = slurm_init_msg_engine_port(slurm_conf.slurmd_port);
	if (listener < 0)
		fatal("cannot listen on port %u: %m", slurm_conf.slurmd_port);
	for (int i = 1; i < THREADS; i++)
		pthread_create(&thread, NULL, serve, &listener);
	serve(&listener);
	return 0;
}
