/* SPDX-License-Identifier: GPL-2.0-or-later */
/* job_submit/numa: refuses, with the reason, a request that cannot be met. */
#include "common/flags.h"
#include "common/slurm/admission.h"
#include "common/slurm/audit.h"
#include "common/slurm/record.h"
#include "src/common/plugin.h"

const char plugin_name[] = "NUMA request checking plugin";
const char plugin_type[] = "job_submit/numa";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

static plugin_handle_t select_plugin = PLUGIN_INVALID_HANDLE;
/* NULL while the site selects with another plugin. */
static const snuma_desk_t *desk;

extern int init(void);
extern int fini(void);
extern int job_submit(job_desc_msg_t *desc, uint32_t uid, char **message);
extern int job_modify(job_desc_msg_t *desc, job_record_t *job, uint32_t uid,
		      char **message);

extern int init(void)
{
	const char *symbols[] = {SNUMA_DESK_SYMBOL};

	if (xstrcmp(slurm_conf.select_type, SNUMA_SELECT_TYPE))
		return SLURM_SUCCESS;
	select_plugin = plugin_load_and_link(SNUMA_SELECT_TYPE, 1, symbols,
					     (void **)&desk);
	return desk ? SLURM_SUCCESS : SLURM_ERROR;
}

extern int fini(void)
{
	plugin_unload(select_plugin);
	select_plugin = PLUGIN_INVALID_HANDLE;
	desk = NULL;
	return SLURM_SUCCESS;
}

/* An earlier plugin may have left a message of its own. */
static int answer(int rc, const snuma_error_t *note, char **message)
{
	if (note->text[0] && message)
		xstrfmtcat(*message, "%s%s", *message ? "\n" : "", note->text);
	return rc;
}

/*
 * slurmrestd loads no SPANK plugin, so its jobs bring the options as variables.
 */
static bool read_variables(job_desc_msg_t *desc, snuma_request_t *request,
			   snuma_error_t *error)
{
	snuma_given_t given = {0};
	char start[64];

	/* As --affinity is the last flag, the others win over it. */
	for (int flag = SNUMA_FLAG_COUNT; flag--;) {
		const char *value;

		snprintf(start, sizeof(start),
			 "SBATCH_%s=", snuma_flags[flag].variable);
		value = snuma_env_find(desc->environment, (int)desc->env_size,
				       start);
		if (value && *value &&
		    !snuma_flags_give(&given, flag, value, error))
			return false;
	}
	*request = given.request;
	if (!request->given)
		return true;
	xrecalloc(desc->spank_job_env, desc->spank_job_env_size + 2,
		  sizeof(char *));
	env_array_overwrite(&desc->spank_job_env, SNUMA_REQUEST_VARIABLE,
			    snuma_request_format(request).text);
	desc->spank_job_env_size = envcount(desc->spank_job_env);
	return snuma_request_check(request, error);
}

static int check(job_desc_msg_t *desc, snuma_error_t *note)
{
	snuma_request_t request;

	if (!snuma_spank_request(desc->spank_job_env, desc->spank_job_env_size,
				 &request, note) ||
	    (!request.given && desc->script &&
	     !read_variables(desc, &request, note)))
		return ESLURM_NOT_SUPPORTED;
	if (desk)
		return desk->admit(desc, NULL, note) ?
			       SLURM_SUCCESS :
			       ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE;
	if (!snuma_request_is_strict(&request))
		return SLURM_SUCCESS;
	snuma_fail(
		note,
		"%s: NUMA placement is not on in this cluster; leave the option out",
		snuma_request_flags(&request).text);
	return ESLURM_NOT_SUPPORTED;
}

extern int job_submit(job_desc_msg_t *desc, uint32_t uid, char **message)
{
	snuma_error_t note = {""};
	int rc;

	if (desk &&
	    snuma_env_find(desc->spank_job_env, (int)desc->spank_job_env_size,
			   SNUMA_AUDIT_VARIABLE)) {
		if (validate_operator(uid))
			desk->audit(&note);
		return answer(ESLURM_ACCESS_DENIED, &note, message);
	}
	rc = check(desc, &note);
	if (rc && desk)
		desk->log_refusal(desc, NULL, note.text);
	return answer(rc, &note, message);
}

static bool changes_demand(const job_desc_msg_t *desc)
{
	return desc->partition || desc->tres_per_task || desc->tres_per_node ||
	       desc->tres_per_job || desc->cpus_per_task != NO_VAL16 ||
	       desc->num_tasks != NO_VAL || desc->ntasks_per_node != NO_VAL16 ||
	       desc->min_nodes != NO_VAL || desc->max_nodes != NO_VAL ||
	       desc->pn_min_memory != NO_VAL64 ||
	       desc->threads_per_core != NO_VAL16;
}

extern int job_modify(job_desc_msg_t *desc, job_record_t *job, uint32_t uid,
		      char **message)
{
	snuma_error_t note = {""};

	(void)uid;
	if (desk && IS_JOB_PENDING(job) && job->details &&
	    changes_demand(desc) && !desk->admit(desc, job, &note)) {
		desk->log_refusal(desc, job, note.text);
		return answer(ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE, &note,
			      message);
	}
	/*
	 * Without slurmdbd, Slurm fails a change of partition with whatever
	 * errno happens to hold.
	 */
	errno = 0;
	return SLURM_SUCCESS;
}
