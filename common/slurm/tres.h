/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads the GPUs and the memory that a job asks for from Slurm's forms. */
#ifndef SNUMA_SLURM_TRES_H
#define SNUMA_SLURM_TRES_H

#include "common/demand.h"

/* The GPUs of every type in a list like "cpu=4,gres/gpu:a100=2", or NULL. */
int snuma_tres_gpus(const char *list);

/* For a demand that has its counts. A job's total tells only on one host. */
void snuma_tres_demand(snuma_demand_t *demand, const char *per_task,
		       const char *per_host, const char *per_job);

/* Reads a pn_min_memory, for a demand that knows whether memory counts. */
void snuma_tres_memory(snuma_demand_t *demand, uint64_t memory);

#endif
