/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The log has a line of JSON for each event; doc/log.md lists them. The file is
 * opened anew for every write, so it may be rotated at any time.
 */
#ifndef SNUMA_SLURM_JOURNAL_H
#define SNUMA_SLURM_JOURNAL_H

#include "common/shape.h"

#define SNUMA_LOG_VERSION 1
#define SNUMA_LOG_SHAPES 8

/* All but the kind is optional. */
typedef struct {
	const char *kind;
	uint32_t job;
	const char *alias, *step; /* an alias is like 12_3 */
	bool has_user;
	uint32_t user;
	const char *name, *partition, *request, *hosts, *cpus, *mems, *detail;

	/*
	 * A job's record, and its hosts' shapes, which must outlast the
	 * journal.
	 */
	const char *record;
	const snuma_shape_t *shapes[SNUMA_LOG_SHAPES];
} snuma_event_t;

/* Beside a daemon's own log. To be xfreed; NULL if that has no file. */
char *snuma_journal_path(const char *daemon_log, const char *host);

/* Writes at once. With no path, the line goes to Slurm's log. */
void snuma_journal_append(const char *path, const snuma_event_t *event);

/* A journal formats and writes in a thread of its own. */
typedef struct snuma_journal snuma_journal_t;

snuma_journal_t *snuma_journal_create(const char *path);
void snuma_journal_destroy(snuma_journal_t *journal);

/* Copies the event, and never waits for the disk. journal may be NULL. */
void snuma_journal_add(snuma_journal_t *journal, const snuma_event_t *event);

#endif
