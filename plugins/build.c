/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every plugin says what it was built for, where snuma doctor can find it. */
#include "common/slurm/api.h"

const char plugin_build[] = SNUMA_BUILD;
