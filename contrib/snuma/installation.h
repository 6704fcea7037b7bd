/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looks into the files of Slurm's installation on this machine. */
#ifndef SNUMA_COMMAND_INSTALLATION_H
#define SNUMA_COMMAND_INSTALLATION_H

#include "common/base.h"
#include "common/slurm/api.h"

#define SPANK_FILE "spank_numa.so"

/* The first file of that name in PluginDir, to be xfreed, or NULL. */
char *installation_plugin(const char *name);

/* How plugstack.conf, or a file that it includes, names ours. Likewise. */
char *installation_spank_line(bool *required);

/*
 * Whether a file has these bytes. text, if given, gets the string that they
 * start.
 */
bool installation_find(const char *path, const void *bytes, size_t count,
		       snuma_error_t *text);

#endif
