/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This host's hardware: slurmd reads it once, and tells everybody else. */
#ifndef SNUMA_TASK_REPORT_H
#define SNUMA_TASK_REPORT_H

#include "common/hardware.h"

/* In slurmd, before its first registration. */
void report_start(void);

/* In slurmd or slurmstepd. NULL if the host's shape is of no use. */
const snuma_hardware_t *report_hardware(void);

void report_stop(void);

#endif
