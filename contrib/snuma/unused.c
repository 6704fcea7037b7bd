/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * snuma unused: whether Slurm would go on working here without some of our
 * plugins.
 */
#include <stdlib.h>
#include <unistd.h>

#include "contrib/snuma/command.h"
#include "contrib/snuma/installation.h"
#include "src/interfaces/select.h"

#define DOC "see \"Backing out\" in installing.md"

static bool is_unnamed(const char *key, const char *value)
{
	if (xstrstr(value, "numa"))
		complain("slurm.conf has %s=%s; " DOC, key, value);
	return !xstrstr(value, "numa");
}

/*
 * Until 25.05, the controller needs the plugin that each saved job names by its
 * id.
 */
static bool is_out_of_state(void)
{
	uint32_t id = htonl(SNUMA_SELECT_ID);
	char *path =
		xstrdup_printf("%s/job_state", slurm_conf.state_save_location);
	bool named = SNUMA_STATE_NAMES_SELECT &&
		     installation_find(path, &id, sizeof(id), NULL);

	if (named)
		complain(
			"%s needs the select plugin; run slurmctld once on select/cons_tres, and stop or reconfigure it so that it saves its state",
			path);
	xfree(path);
	return !named;
}

static bool is_unused(const char *plugin)
{
	bool required = false;
	char *spank;

	if (!strcmp(plugin, "select"))
		return is_unnamed("SelectType", slurm_conf.select_type) &&
		       is_out_of_state();
	if (!strcmp(plugin, "task"))
		return is_unnamed("TaskPlugin", slurm_conf.task_plugin);
	if (!strcmp(plugin, "job_submit"))
		return is_unnamed("JobSubmitPlugins",
				  slurm_conf.job_submit_plugins);
	if (strcmp(plugin, "spank") != 0)
		die("there is no plugin \"%s\"; use select, task, job_submit or spank",
		    plugin);
	spank = installation_spank_line(&required);
	if (required)
		complain("plugstack.conf requires %s; " DOC, spank);
	xfree(spank);
	return !required;
}

int command_unused(const options_t *options)
{
	static char *const all[] = {"select", "task", "job_submit", "spank"};
	char *const *plugins = options->count ? options->arguments : all;
	const char *path = getenv("SLURM_CONF");
	bool unused = true;

	/* A machine with no slurm.conf of its own has no controller. */
	if (access(path ? path : default_slurm_config_file, F_OK))
		return 0;
	if (slurm_conf_init(NULL))
		die("cannot read slurm.conf");
	for (int i = options->count ? options->count : SNUMA_COUNT(all); i--;)
		unused &= is_unused(*plugins++);
	return !unused;
}
