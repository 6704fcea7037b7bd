/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The checks of snuma doctor, and what they find. */
#ifndef SNUMA_COMMAND_DOCTOR_H
#define SNUMA_COMMAND_DOCTOR_H

#include "contrib/snuma/cluster.h"

typedef enum {
	DOCTOR_WARNING,
	DOCTOR_FAULT,
} severity_t;

/* Findings with the same text become one, with a list of their hosts. */
void doctor_find(severity_t severity, const char *host, const char *mend,
		 const char *format, ...) __attribute__((format(printf, 4, 5)));

/* This machine's files. Returns whether Slurm's commands can start here. */
bool doctor_check_plugins(void);
void doctor_check_files(void);

/* The lines of a slurm.conf: this machine's, or that in the controller. */
void doctor_check_lines(const slurm_conf_t *conf, const char *whose);

void doctor_check_controller(void);
void doctor_check_hosts(cluster_t *cluster);
void doctor_check_units(const cluster_t *cluster);
void doctor_check_ledger(cluster_t *cluster);

#endif
