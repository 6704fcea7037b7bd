/* SPDX-License-Identifier: GPL-2.0-or-later */
/* numa.conf, read with Slurm's parser. doc/configuration.md describes it. */
#ifndef SNUMA_SLURM_CONF_H
#define SNUMA_SLURM_CONF_H

#include "common/demand.h"
#include "common/probe.h"
#include "common/slurm/access.h"
#include "common/slurm/network.h"

typedef enum {
	SNUMA_MODE_ON,
	SNUMA_MODE_OBSERVE,
	SNUMA_MODE_OFF,
} snuma_mode_t;

typedef struct {
	snuma_mode_t mode;
	snuma_fill_t fill;

	const snuma_access_t *exclusive; /* who may keep other jobs out */
	const snuma_access_t
		*excl; /* who may of whole units; NULL for nobody */
} snuma_policy_t;

typedef struct snuma_conf snuma_conf_t;

/*
 * Reads the file beside slurm.conf, if there is one, and the topologies that it
 * names. A file with a fault is set aside whole, and the fault is kept.
 */
snuma_conf_t *snuma_conf_load(void);
snuma_conf_t *snuma_conf_read(const char *path);
void snuma_conf_destroy(snuma_conf_t *conf);

/* What is wrong with the file, or NULL. */
const char *snuma_conf_fault(const snuma_conf_t *conf);

/*
 * The policy for a job of this partition. Where that is on, the request gets
 * the defaults. While the file has a fault nobody knows which partitions the
 * site meant to leave alone, so only jobs that ask for it are placed, and none
 * that would keep others out or that speaks of units.
 */
snuma_policy_t snuma_conf_apply(const snuma_conf_t *conf, const char *partition,
				snuma_request_t *request);

const snuma_network_t *snuma_conf_network(const snuma_conf_t *conf);
int snuma_conf_reserve(const snuma_conf_t *conf);
bool snuma_conf_audits(const snuma_conf_t *conf);

/*
 * Whether the controller keeps a log. path, to be xfreed, is NULL for Slurm's.
 */
bool snuma_conf_log(const snuma_conf_t *conf, char **path);

/* Moves the host's GPUs to where GpuL3= or GpuNuma= says that they are. */
bool snuma_conf_place_gpus(const snuma_conf_t *conf, const char *host,
			   snuma_hardware_t *hardware, snuma_error_t *error);

/*
 * The first partition that the file names and exists() does not know, or NULL.
 */
const char *snuma_conf_stray_partition(const snuma_conf_t *conf,
				       bool (*exists)(const char *name));

/*
 * The report that Topology= gives a host, or NULL. It lasts until the next
 * call. If it is NULL for a fault, error has text.
 */
const char *snuma_conf_report(snuma_conf_t *conf, const char *host,
			      const snuma_numbering_t *numbering,
			      snuma_error_t *error);

#endif
