/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preloaded into snuma: prints, as it ends, its milliseconds of its own and
 * those that it has spent on Slurm's replies.
 */
#include <dlfcn.h>
#include <slurm/slurm.h>

#include "common/slurm/release.h"
#include "tests/bench/host.h"

static double started, waited;

#define TIMED(name, parameters, arguments) \
	int name parameters \
	{ \
		__typeof__(name) *call = dlsym(RTLD_NEXT, #name); \
		double start = seconds(); \
		int rc = call arguments; \
\
		waited += seconds() - start; \
		return rc; \
	}

/* clang-format off */
TIMED(slurm_load_node, (time_t update_time, node_info_msg_t **resp, uint16_t show_flags), (update_time, resp, show_flags))
TIMED(slurm_load_jobs, (time_t update_time, job_info_msg_t **job_info_msg_pptr, uint16_t show_flags), (update_time, job_info_msg_pptr, show_flags))
TIMED(slurm_load_job, (job_info_msg_t **resp, snuma_job_key_t job_id, uint16_t show_flags), (resp, job_id, show_flags))
TIMED(slurm_job_will_run2, (job_desc_msg_t *req, will_run_response_msg_t **will_run_resp), (req, will_run_resp))
/* clang-format on */

__attribute__((constructor)) static void start_watch(void)
{
	started = seconds();
}

__attribute__((destructor)) static void stop_watch(void)
{
	double took = seconds() - started;

	fprintf(stderr, "%.0f %.0f\n", (took - waited) * 1e3, waited * 1e3);
}
