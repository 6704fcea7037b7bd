/* SPDX-License-Identifier: GPL-2.0-or-later */
/* numa.conf, read with Slurm's parser. doc/configuration.md describes it. */
#ifndef SNUMA_SLURM_CONF_H
#define SNUMA_SLURM_CONF_H

#include "common/demand.h"
#include "common/probe.h"

typedef enum {
	SNUMA_MODE_ON,
	SNUMA_MODE_OBSERVE,
	SNUMA_MODE_OFF,
} snuma_mode_t;

typedef struct {
	snuma_mode_t mode;
	snuma_fill_t fill;
	snuma_request_t defaults;
} snuma_policy_t;

typedef struct snuma_conf snuma_conf_t;

/*
 * Reads the file beside slurm.conf, if there is one, and the topologies that it
 * names. A file with a fault is set aside whole, and the fault is kept.
 */
snuma_conf_t *snuma_conf_load(void);
void snuma_conf_destroy(snuma_conf_t *conf);

/* What is wrong with the file, or NULL. */
const char *snuma_conf_fault(const snuma_conf_t *conf);

/*
 * The policy for a job of this partition. While the file has a fault nobody
 * knows which partitions the site meant to leave alone, so only jobs that ask
 * for it are placed.
 */
snuma_policy_t snuma_conf_policy(const snuma_conf_t *conf,
				 const char *partition,
				 const snuma_request_t *request);

int snuma_conf_reserve(const snuma_conf_t *conf);
bool snuma_conf_audits(const snuma_conf_t *conf);

/* The first partition that the file names and exists() does not know, or NULL.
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
