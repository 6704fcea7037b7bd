/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The headers of slurmctld itself. */
#ifndef SNUMA_SLURM_CTLD_H
#define SNUMA_SLURM_CTLD_H

#include "common/slurm/api.h"

#include "src/common/job_resources.h"
#include "src/common/node_conf.h"
#include "src/interfaces/gres.h"
#include "src/interfaces/node_features.h"
#include "src/interfaces/preempt.h"
#include "src/interfaces/select.h"
#include "src/interfaces/topology.h"
#include "src/slurmctld/slurmctld.h"

/* Every client loads every select plugin, and has none of these variables. */
#pragma weak avail_node_bitmap
#pragma weak cg_node_bitmap
#pragma weak default_part_loc
#pragma weak job_list

#endif
