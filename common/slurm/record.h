/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A record is a job's request and all its plans, as Slurm keeps them:
 *
 *   "snuma1{" REQUEST { ";" HOSTLIST FIELDS } "}"
 *
 * Hosts with the same plan share one group. In an environment the record is cut
 * into variables SLURM_NUMA_PLAN_<job>_<part>. With the job's id in the name,
 * one that is inherited from another job is never taken for this one's.
 */
#ifndef SNUMA_SLURM_RECORD_H
#define SNUMA_SLURM_RECORD_H

#include "common/request.h"

#define SNUMA_RECORD_TAG "snuma1{"
#define SNUMA_NOTICE_TAG "snuma-waits{"
#define SNUMA_RECORD_PREFIX "SLURM_NUMA_PLAN_"

typedef struct {
	const char *host;
	const char *fields; /* of its plan */
} snuma_entry_t;

typedef void snuma_visit_t(const snuma_entry_t *entry, void *context);

/* Visits each host of an entry that has a list of them. */
void snuma_hosts_each(const snuma_entry_t *group, snuma_visit_t *visit,
		      void *context);

/* Sorts the entries. The result is to be freed. */
char *snuma_record_format(const snuma_request_t *request,
			  snuma_entry_t *entries, int count);

/* Finds a record among other text. Returns NULL if there is none. */
const char *snuma_record_find(const char *text);

bool snuma_record_request(const char *record, snuma_request_t *request,
			  snuma_error_t *error);

/* The fields of one host's plan, or NULL. */
const char *snuma_record_fields(const char *record, const char *host);

void snuma_record_each(const char *record, snuma_visit_t *visit, void *context);

/* The same, with a list of hosts in each entry. */
void snuma_record_each_group(const char *record, snuma_visit_t *visit,
			     void *context);

/*
 * The job's record from an environment of count strings, to be freed, or NULL.
 */
char *snuma_record_from_env(char *const *env, int count, uint32_t job);

/* The variable for one part of a record, to be xfreed; NULL after the last. */
char *snuma_record_variable(const char *record, uint32_t job, int part);

/* Removes every job's record from an xmalloc'ed list. Returns the new count. */
int snuma_record_strip(char **env, int count);

/* The rest of the string in an environment that starts so, or NULL. */
const char *snuma_env_find(char *const *env, int count, const char *start);

/* The request in a SPANK environment, which may have none. */
bool snuma_spank_request(char *const *env, uint32_t count,
			 snuma_request_t *request, snuma_error_t *error);

#endif
