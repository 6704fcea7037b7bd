/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How snuma doctor has the controller audit its ledger: an operator asks when a
 * job with this in its SPANK environment would run. job_submit/numa refuses the
 * job, with a line of four parts, between single blanks: the tag, our version,
 * a host whose ledger differed, and the fault of numa.conf. The last two may be
 * empty.
 */
#ifndef SNUMA_SLURM_AUDIT_H
#define SNUMA_SLURM_AUDIT_H

#define SNUMA_AUDIT_VARIABLE "SNUMA_AUDIT=1"
#define SNUMA_AUDIT_TAG "snuma-audit"

#endif
