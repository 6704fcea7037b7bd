/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * adopt JOB NODE COMMAND...: runs it in the job's extern step, as
 * pam_slurm_adopt would.
 */
#include <stdlib.h>
#include <unistd.h>

#include "common/slurm/api.h"
#include "src/common/stepd_api.h"

int main(int argc, char **argv)
{
	slurm_step_id_t step = {.step_id = SLURM_EXTERN_CONT,
				.step_het_comp = NO_VAL};
	uint16_t version;
	int stepd;

	if (argc < 4)
		return 2;
	slurm_init(NULL);
	step.job_id = strtoul(argv[1], NULL, 10);
	stepd = stepd_connect(NULL, argv[2], &step, &version);
	if (stepd < 0 || stepd_add_extern_pid(stepd, version, getpid()))
		fatal("the extern step does not take this process: %m");
	execvp(argv[3], argv + 3);
	return 1;
}
