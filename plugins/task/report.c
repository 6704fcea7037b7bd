/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/task/report.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/probe.h"
#include "common/slurm/slurmd.h"

#define DEFAULT_PERIOD 300 /* seconds */
#define SPREAD 10          /* seconds */
#define RETRY 10

static char *report;
static snuma_catalog_t *catalog;
static snuma_hardware_t hardware;

static pthread_t watcher;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake = PTHREAD_COND_INITIALIZER;
static bool watching;

static char *spool_path(void)
{
	return xstrdup_printf("%s/numa_report", conf->spooldir);
}

static void adopt(char *text)
{
	report = text;
	catalog = snuma_catalog_create();
	if (!text || !snuma_hardware_parse(catalog, text, &hardware, NULL))
		hardware.shape = NULL;
}

static char *probe_host(void)
{
	snuma_error_t cause;
	snuma_numbering_t numbering = {
		.cores = conf->conf_sockets * conf->conf_cores,
		.threads = MIN(conf->threads, conf->actual_threads),
		.cpus = conf->block_map,
		.stride = conf->actual_threads,
		.cpu_count = conf->block_map_size,
		.memory = (int64_t)conf->conf_memory_size,
		.can_fence = slurm_cgroup_conf.constrain_cores &&
			     xstrstr(slurm_conf.task_plugin, "cgroup"),
	};
	snuma_probe_t *probe = snuma_probe_create(NULL, &cause);
	char *text =
		probe ? snuma_probe_report(probe, &numbering, &cause) : NULL;

	if (!text)
		error("task/numa: this node's shape is of no use, so it takes no hard job: %s",
		      cause.text);
	if (!text && probe)
		text = snuma_probe_failure(probe);
	snuma_probe_destroy(probe);
	return text;
}

/* Steps start at any time, so the file is replaced in one go. */
static bool save(const char *text)
{
	char *path = spool_path(), *draft = xstrdup_printf("%s.new", path);
	FILE *file = fopen(draft, "we");
	bool ok = file && fputs(text, file) >= 0;

	ok = file && !fclose(file) && ok && !rename(draft, path);
	if (!ok)
		error("task/numa: cannot write %s, so this node takes no hard job: %m",
		      path);
	xfree(draft);
	xfree(path);
	return ok;
}

/* Returns whether the controller has the report now. */
static bool restore(void)
{
	node_info_msg_t *nodes = NULL;
	update_node_msg_t update;
	char *text, *old;
	bool ok;

	if (slurm_load_node_single(&nodes, conf->node_name, SHOW_ALL))
		return false;
	text = nodes->record_count == 1 ? nodes->node_array->instance_type :
					  NULL;
	old = (char *)snuma_report_find(text);
	ok = nodes->record_count != 1 || !xstrncmp(old, report, strlen(report));
	if (!ok) {
		slurm_init_update_node_msg(&update);
		update.node_names = conf->node_name;
		snuma_report_erase(text);
		update.instance_type = snuma_report_append(text, report);
		ok = !slurm_update_node(&update);
		if (!ok)
			error("task/numa: cannot report this node's shape: %m");
		free(update.instance_type);
	}
	slurm_free_node_info_msg(nodes);
	return ok;
}

/*
 * Only slurmd's first registration carries the report, and from 26.05 on the
 * controller heeds that only after a reboot. It also loses the report if it
 * starts with no state, and an admin may overwrite it.
 */
static void *watch(void *is_new)
{
	int period = slurm_conf.slurmd_timeout ? slurm_conf.slurmd_timeout :
						 DEFAULT_PERIOD;
	/* Hosts that start together must not ask together. */
	struct timespec until = {
		.tv_sec = is_new ? 0 : time(NULL) + 2 + getpid() % SPREAD};
	bool reported = false;

	slurm_mutex_lock(&lock);
	while (watching) {
		if (pthread_cond_timedwait(&wake, &lock, &until) != ETIMEDOUT)
			continue;
		slurm_mutex_unlock(&lock);
		reported |= restore();
		slurm_mutex_lock(&lock);
		until.tv_sec = time(NULL) +
			       (reported ? period / 2 + getpid() % period + 1 :
					   MIN(RETRY, period));
	}
	slurm_mutex_unlock(&lock);
	return NULL;
}

/* The result is to be freed, and is NULL if there is none. */
static char *read_saved(void)
{
	char *path = spool_path(), *text = NULL;
	FILE *file = fopen(path, "re");
	size_t size = 0;

	if (file && getline(&text, &size, file) < 0) {
		free(text);
		text = NULL;
	}
	if (file)
		fclose(file);
	xfree(path);
	return text;
}

void report_start(void)
{
	char *text = probe_host(), *before = read_saved(), *joined;
	bool is_new = xstrcmp(text, before);

	free(before);

	if (!save(text ? text : "")) {
		free(text);
		text = NULL;
	}
	adopt(text);
	if (!text)
		return;

	joined = snuma_report_append(conf->instance_type, text);
	xfree(conf->instance_type);
	conf->instance_type = xstrdup(joined);
	free(joined);
	watching = true;
	if (pthread_create(&watcher, NULL, watch, is_new ? &watching : NULL))
		watching = false;
}

const snuma_hardware_t *report_hardware(void)
{
	if (!catalog)
		adopt(read_saved());
	return hardware.shape ? &hardware : NULL;
}

void report_stop(void)
{
	if (watching) {
		slurm_mutex_lock(&lock);
		watching = false;
		slurm_cond_signal(&wake);
		slurm_mutex_unlock(&lock);
		pthread_join(watcher, NULL);
	}
	snuma_catalog_destroy(catalog);
	free(report);
	catalog = NULL;
	report = NULL;
}
