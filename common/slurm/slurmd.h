/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The headers of slurmd and slurmstepd. */
#ifndef SNUMA_SLURM_SLURMD_H
#define SNUMA_SLURM_SLURMD_H

#include "common/slurm/api.h"

#include "src/interfaces/cgroup.h"
#include "src/interfaces/cred.h"
#include "src/slurmd/slurmd/slurmd.h"
#include "src/slurmd/slurmstepd/slurmstepd_job.h"

#endif
