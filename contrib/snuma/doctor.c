/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * snuma doctor: finds what is wrong with an installation, and says how to mend
 * it.
 */
#include "contrib/snuma/doctor.h"

#include <stdarg.h>
#include <stdlib.h>

static const char *const severities[] = {"warning", "fault"};

/* What the check that is running has found. */
static struct finding {
	severity_t severity;
	char *text;
	const char *mend;
	hostlist_t *hosts;
} * findings;
static int finding_count;

void doctor_find(severity_t severity, const char *host, const char *mend,
		 const char *format, ...)
{
	char text[1024];
	va_list args;
	int at = finding_count;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	while (at-- && strcmp(findings[at].text, text) != 0)
		;
	if (at < 0) {
		at = finding_count++;
		findings = snuma_resize(findings, finding_count,
					sizeof(*findings));
		findings[at] = (struct finding){severity, snuma_copy(text),
						mend, NULL};
	}
	if (host && !findings[at].hosts)
		findings[at].hosts = hostlist_create(NULL);
	if (host)
		hostlist_push_host(findings[at].hosts, host);
}

/* Ends a check. Returns whether it has found no fault. */
static bool conclude(json_object *checks, const char *title)
{
	json_object *check = json_append(checks), *list;
	bool sound = true;

	json_put_text(check, "check", title);
	list = json_put_array(check, "findings");
	for (int i = 0; i < finding_count; i++) {
		json_object *item = json_append(list);
		char *hosts = findings[i].hosts ?
				      hostlist_ranged_string_xmalloc(
					      findings[i].hosts) :
				      NULL;

		json_put_text(item, "severity",
			      severities[findings[i].severity]);
		json_put_text(item, "hosts", hosts);
		json_put_new(item, "text", findings[i].text);
		json_put_text(item, "mend", findings[i].mend);
		sound &= findings[i].severity != DOCTOR_FAULT;
		FREE_NULL_HOSTLIST(findings[i].hosts);
		xfree(hosts);
	}
	finding_count = 0;
	return sound;
}

static bool check_cluster(json_object *checks)
{
	static cluster_t cluster;
	slurm_conf_t *live;
	bool sound;

	slurm_init(NULL);
	if (slurm_load_ctl_conf(0, &live)) {
		doctor_find(DOCTOR_FAULT, NULL,
			    "start slurmctld; if it fails, its log says why",
			    "it does not answer: %s", slurm_strerror(errno));
		return conclude(checks, "the controller");
	}
	doctor_check_lines(live, "the running controller's");
	if (xstrcmp(live->version, SLURM_VERSION_STRING))
		doctor_find(
			DOCTOR_WARNING, NULL,
			"finish the upgrade, with slurm-numa built for the new Slurm",
			"it runs Slurm %s, and this machine has %s",
			live->version, SLURM_VERSION_STRING);
	if (xstrstr(live->job_submit_plugins, "numa") &&
	    xstrstr(live->select_type, "numa"))
		doctor_check_controller();
	slurm_free_ctl_conf(live);
	sound = conclude(checks, "the controller");

	cluster_load(&cluster);
	doctor_check_hosts(&cluster);
	doctor_check_units(&cluster);
	sound &= conclude(checks, "the hosts");
	doctor_check_ledger(&cluster);
	return conclude(checks, "the running jobs") && sound;
}

static void print(json_object *root)
{
	json_each(check, root, "checks") {
		if (!json_count(check, "findings"))
			printf("ok       %s\n", json_text(check, "check"));
		json_each(finding, check, "findings") {
			const char *hosts = json_text(finding, "hosts");

			printf("%-8s %s: %s\n         To mend: %s.\n",
			       json_text(finding, "severity"),
			       hosts ? hosts : json_text(check, "check"),
			       json_text(finding, "text"),
			       json_text(finding, "mend"));
		}
	}
}

int command_doctor(const options_t *options)
{
	json_object *root = json_object_new_object();
	json_object *checks = json_put_array(root, "checks");
	bool sound, can_ask;

	if (slurm_conf_init(NULL))
		die("cannot read slurm.conf");
	doctor_check_lines(&slurm_conf, "this machine's");
	sound = conclude(checks, "slurm.conf");
	can_ask = doctor_check_plugins();
	sound &= conclude(checks, "the plugins");
	doctor_check_files();
	sound &= conclude(checks, "plugstack.conf, cgroup.conf and numa.conf");
	sound &= can_ask && check_cluster(checks);

	json_put_flag(root, "sound", sound);
	if (options->json)
		json_print(root);
	else
		print(root);
	json_object_put(root);
	return !sound;
}
