/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The checks of this machine's configuration and plugins. */
#include <dlfcn.h>

#include "contrib/snuma/doctor.h"
#include "contrib/snuma/installation.h"
#include "src/interfaces/cgroup.h"

void doctor_check_lines(const slurm_conf_t *conf, const char *whose)
{
	const char *submit = conf->job_submit_plugins;
	const char *last = xstrrchr(submit, ',');

	if (xstrcmp(conf->select_type, "select/cons_tres_numa"))
		doctor_find(
			DOCTOR_FAULT, NULL,
			"set SelectType=select/cons_tres_numa, and restart slurmctld",
			"%s SelectType is %s", whose, conf->select_type);
	if (!lists_meet(conf->task_plugin, "task/numa,numa"))
		doctor_find(
			DOCTOR_FAULT, NULL,
			"set TaskPlugin=task/cgroup,task/affinity,task/numa, and restart the daemons",
			"%s TaskPlugin lacks task/numa, so no host reports its shape or binds",
			whose);
	else if (!xstrstr(conf->task_plugin, "cgroup"))
		doctor_find(
			DOCTOR_WARNING, NULL, "add task/cgroup to TaskPlugin",
			"%s TaskPlugin lacks task/cgroup, so --numa-mem=local is refused",
			whose);
	if (!lists_meet(submit, "numa,job_submit/numa"))
		doctor_find(
			DOCTOR_FAULT, NULL,
			"add numa at the end of JobSubmitPlugins, and run scontrol reconfigure",
			"%s JobSubmitPlugins lacks numa, so --numa-cpus fails, and refusals give no reason",
			whose);
	else if (last && !xstrstr(last, "numa"))
		doctor_find(
			DOCTOR_WARNING, NULL,
			"put numa last in JobSubmitPlugins",
			"%s JobSubmitPlugins has others after numa, whose changes it cannot check",
			whose);
}

/*
 * A plugin for another daemon cannot be loaded here, so its mark is looked for.
 */
static bool is_of_this_build(const char *path)
{
	snuma_error_t mark = {"no plugin of ours"};

	installation_find(path, SNUMA_BUILD_PREFIX, strlen(SNUMA_BUILD_PREFIX),
			  &mark);
	if (!strcmp(mark.text, SNUMA_BUILD))
		return true;
	doctor_find(
		DOCTOR_FAULT, NULL,
		"install all of one build of slurm-numa, made for this very Slurm",
		"%s is %s, and snuma is " SNUMA_BUILD, path, mark.text);
	return false;
}

static bool check_plugin(const char *name, severity_t severity,
			 const char *mend)
{
	char *path = installation_plugin(name);
	bool sound = path && (!strstr(name, "numa") || is_of_this_build(path));

	if (!path)
		doctor_find(severity, NULL, mend,
			    "%s is not in PluginDir, which is %s", name,
			    slurm_conf.plugindir);
	xfree(path);
	return sound;
}

/* Slurm's own plugin tells which release is installed. 0 if it cannot. */
static uint32_t installed_release(void)
{
	char *path = installation_plugin("select_cons_tres.so");
	void *plugin = path ? dlopen(path, RTLD_LAZY) : NULL;
	const uint32_t *version =
		plugin ? dlsym(plugin, "plugin_version") : NULL;

	xfree(path);
	return version ? *version : 0;
}

bool doctor_check_plugins(void)
{
	uint32_t release = installed_release();
	bool selects = check_plugin(
		"select_cons_tres_numa.so", DOCTOR_FAULT,
		"install it on every machine, as Slurm's commands load it too");

	check_plugin("select_cons_tres.so", DOCTOR_FAULT,
		     "restore Slurm's own plugin, which ours loads");
	check_plugin("task_numa.so", DOCTOR_WARNING,
		     "install it if this is a compute host");
	check_plugin("job_submit_numa.so", DOCTOR_WARNING,
		     "install it if this is a controller");
	if (!release || release == SLURM_VERSION_NUMBER)
		return selects || !xstrstr(slurm_conf.select_type, "numa");
	doctor_find(DOCTOR_FAULT, NULL,
		    "build slurm-numa again, for this Slurm",
		    "they are for Slurm " SLURM_VERSION_STRING
		    ", and this machine has %u.%02u.%u",
		    SLURM_VERSION_MAJOR(release), SLURM_VERSION_MINOR(release),
		    SLURM_VERSION_MICRO(release));
	return false;
}

static bool is_partition(const char *name)
{
	slurm_conf_partition_t **partitions;

	for (int i = slurm_conf_partition_array(&partitions); i--;)
		if (!xstrcmp(partitions[i]->name, name))
			return true;
	return false;
}

void doctor_check_files(void)
{
	char *spank = installation_spank_line(&(bool){false});
	snuma_conf_t *conf = snuma_conf_load();
	const char *stray = snuma_conf_stray_partition(conf, is_partition);

	if (spank)
		check_plugin(spank, DOCTOR_FAULT,
			     "install it, or mend its path in plugstack.conf");
	else
		doctor_find(DOCTOR_FAULT, NULL,
			    "add \"optional " SPANK_FILE
			    "\" to plugstack.conf, on login hosts too",
			    "plugstack.conf does not load " SPANK_FILE
			    ", so sbatch has no NUMA options here");
	cgroup_conf_init();
	if (xstrstr(slurm_conf.task_plugin, "cgroup") &&
	    !slurm_cgroup_conf.constrain_cores)
		doctor_find(
			DOCTOR_WARNING, NULL,
			"add that line, and restart slurmd",
			"cgroup.conf lacks ConstrainCores=yes, so --numa-mem=local is refused");
	if (snuma_conf_fault(conf))
		doctor_find(DOCTOR_FAULT, NULL,
			    "correct the file, and run scontrol reconfigure",
			    "%s", snuma_conf_fault(conf));
	if (stray)
		doctor_find(
			DOCTOR_WARNING, NULL,
			"correct the name, or remove the line",
			"numa.conf has PartitionName=%s, and slurm.conf has no such partition",
			stray);
	snuma_conf_destroy(conf);
	xfree(spank);
}
