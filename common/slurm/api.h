/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Slurm's private headers.
 *
 * The daemons and libslurmfull export these functions under their own names,
 * so slurm_xlator.h is not used.
 */
#ifndef SNUMA_SLURM_API_H
#define SNUMA_SLURM_API_H

#include "config.h" /* Slurm's */

#include "slurm/slurm.h"
#include "slurm/slurm_errno.h"
#include "src/common/bitstring.h"
#include "src/common/env.h"
#include "src/common/hostlist.h"
#include "src/common/list.h"
#include "src/common/log.h"
#include "src/common/macros.h"
#include "src/common/parse_config.h"
#include "src/common/read_config.h"
#include "src/common/xmalloc.h"
#include "src/common/xstring.h"

#include "common/devices.h"
#include "common/slurm/release.h"

#define SNUMA_BUILD_PREFIX "slurm-numa version "
#define SNUMA_BUILD \
	SNUMA_BUILD_PREFIX SNUMA_VERSION " for Slurm " SLURM_VERSION_STRING

/* A bitstr_t is two words of header, and then its bits as ours are. */
static inline const uint64_t *snuma_words(const bitstr_t *bits)
{
	return (const uint64_t *)bits + 2;
}

/* So many bits from an offset on, as cores. Bits beyond ours are left out. */
static inline snuma_cores_t snuma_cores_from(bitstr_t *bits, int offset,
					     int count)
{
	const uint64_t *words = snuma_words(bits);
	snuma_cores_t cores = {0};

	count = MIN(count, SNUMA_MAX_CORES);
	for (int done = 0; done < count; done += 64) {
		int at = offset + done, shift = at % 64;
		int wanted = MIN(count - done, 64);
		uint64_t word = words[at / 64] >> shift;

		if (shift + wanted > 64)
			word |= words[at / 64 + 1] << (64 - shift);
		cores.word[done / 64] = word & (~UINT64_C(0) >> (64 - wanted));
	}
	return cores;
}

/* None if there are no bits, or more than we tell apart. */
static inline snuma_gpus_t snuma_gpus_from(bitstr_t *bits)
{
	if (!bits || bit_size(bits) > SNUMA_MAX_GPUS)
		return 0;
	return (snuma_gpus_t)snuma_cores_from(bits, 0, (int)bit_size(bits))
		.word[0];
}

/* One of Slurm's 16-bit limits, or 0 if it is not set. */
static inline int snuma_limit(uint16_t value)
{
	return value == NO_VAL16 || value == INFINITE16 ? 0 : value;
}

#endif
