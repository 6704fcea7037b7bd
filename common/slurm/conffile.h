/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives Slurm's parser a file as people save it. */
#ifndef SNUMA_SLURM_CONFFILE_H
#define SNUMA_SLURM_CONFFILE_H

#include "common/base.h"
#include "common/slurm/api.h"

#define SNUMA_MAX_CONF (8 << 20)

/*
 * Any line ends will do, as will a byte order mark or blanks that do not break.
 */
bool snuma_conffile_parse(s_p_hashtbl_t *table, const char *path,
			  snuma_error_t *error);

#endif
