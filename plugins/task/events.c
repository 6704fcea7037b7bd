/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/task/events.h"

#include <stdlib.h>

#include "common/masks.h"
#include "common/slurm/journal.h"
#include "plugins/task/cpuset.h"

static void append(slurm_step_id_t *id, snuma_event_t *event)
{
	char *path = snuma_journal_path(conf->logfile, conf->node_name);
	char step[32];

	event->job = id->job_id;
	event->step = log_build_step_id_str(id, step, sizeof(step),
					    STEP_ID_FLAG_NO_PREFIX |
						    STEP_ID_FLAG_NO_JOB);
	event->hosts = conf->node_name;
	snuma_journal_append(path, event);
	xfree(path);
}

void events_refusal(slurm_step_id_t *step, const char *cause)
{
	append(step, &(snuma_event_t){.kind = "refusal", .detail = cause});
}

static void append_bound(stepd_step_rec_t *record,
			 const snuma_binding_t *binding, const char *kind,
			 const char *detail)
{
	snuma_request_text_t flags = snuma_request_flags(&binding->request);
	char *cpus = snuma_binding_core_list(binding->shape, &binding->cores);
	char *mems = snuma_binding_node_list(binding->shape, binding->set);

	append(&record->step_id, &(snuma_event_t){.kind = kind,
						  .has_user = true,
						  .user = record->uid,
						  .request = flags.text,
						  .cpus = cpus,
						  .mems = mems,
						  .detail = detail});
	free(cpus);
	free(mems);
}

void events_binding(stepd_step_rec_t *record, const snuma_binding_t *binding)
{
	static const char *const ways[] = {
		[SNUMA_BOUND_TO_SLOTS] = "each in its slot",
		[SNUMA_BOUND_TOGETHER] = "on all these CPUs",
		[SNUMA_BOUND_BY_SLURM] = "with Slurm's masks",
	};
	char detail[64];

	snprintf(detail, sizeof(detail), "%u task%s, %s", record->node_tasks,
		 record->node_tasks == 1 ? "" : "s", ways[binding->bound]);
	append_bound(record, binding, "binding", detail);
}

void events_end(stepd_step_rec_t *record, const snuma_binding_t *binding)
{
	bool at_limit = false;
	int kills = snuma_request_is_local(&binding->request) ?
			    cpuset_oom_kills(&at_limit) :
			    0;
	char detail[96];

	if (!kills)
		return;
	snprintf(detail, sizeof(detail), "%d killed: %s", kills,
		 at_limit ? "the job reached its memory limit" :
			    "the NUMA nodes of its fence were full");
	info("task/numa: %ps: %s", &record->step_id, detail);
	append_bound(record, binding, "oom", detail);
}
