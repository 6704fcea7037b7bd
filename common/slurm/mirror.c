/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/mirror.h"

#include <stdlib.h>

#include "common/bounds.h"
#include "common/slurm/chart.h"
#include "common/slurm/gpus.h"
#include "common/slurm/record.h"

#define REST_FACTOR 100
#define SECOND INT64_C(1000000000)
#define LONGEST_REST SECOND
#define NOTICE_AGE (5 * SECOND)
#define NOTICE_SLOTS 4096

struct snuma_mirror {
	snuma_conf_t *conf;
	snuma_census_t *census;
	snuma_chart_t chart;
	snuma_ledger_t *ledger;
	int64_t hosts_due, ends_due, chart_due;
	const char **fields; /* each host's plan, while one job is entered */
	snuma_journal_t *journal;

	int64_t notice_start,
		notices_paid; /* until when they have had their time */
	struct {
		uint32_t job;
		int64_t made;
	} notices[NOTICE_SLOTS];
};

struct entering {
	snuma_mirror_t *mirror;
	snuma_ledger_t *ledger;
};

snuma_mirror_t *snuma_mirror_create(snuma_conf_t *conf)
{
	snuma_mirror_t *mirror = snuma_alloc(1, sizeof(*mirror));
	char *path;

	if (snuma_conf_log(conf, &path))
		mirror->journal = snuma_journal_create(path);
	xfree(path);
	mirror->conf = conf;
	mirror->census = snuma_census_create(conf, mirror->journal);
	return mirror;
}

snuma_journal_t *snuma_mirror_journal(const snuma_mirror_t *mirror)
{
	return mirror->journal;
}

void snuma_mirror_reset(snuma_mirror_t *mirror)
{
	snuma_ledger_destroy(mirror->ledger);
	mirror->ledger = NULL;
}

void snuma_mirror_destroy(snuma_mirror_t *mirror)
{
	if (!mirror)
		return;
	snuma_mirror_reset(mirror);
	snuma_journal_destroy(mirror->journal);
	snuma_census_destroy(mirror->census);
	snuma_chart_free(&mirror->chart);
	free(mirror->fields);
	free(mirror);
}

static int64_t nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * SECOND + now.tv_nsec;
}

static int64_t next_due(int64_t start)
{
	int64_t now = nanoseconds();

	return now + snuma_min64((now - start) * REST_FACTOR, LONGEST_REST);
}

bool snuma_mirror_begin_notice(snuma_mirror_t *mirror, uint32_t job)
{
	int64_t now = nanoseconds();
	int slot = (int)(job % NOTICE_SLOTS);

	if (now < mirror->notices_paid ||
	    (mirror->notices[slot].job == job &&
	     now < mirror->notices[slot].made + NOTICE_AGE))
		return false;
	mirror->notices[slot].job = job;
	mirror->notices[slot].made = mirror->notice_start = now;
	return true;
}

/* Notices get a hundredth of the time, and can save up a few seconds' worth. */
void snuma_mirror_end_notice(snuma_mirror_t *mirror)
{
	int64_t now = nanoseconds();

	mirror->notices_paid =
		snuma_max64(mirror->notices_paid, now - 2 * SECOND) +
		(now - mirror->notice_start) * REST_FACTOR;
}

/*
 * A job that has outlived its limit is about to be killed, if it may not go on.
 */
static time_t end_of(const job_record_t *job, time_t now)
{
	uint16_t grace = slurm_conf.over_time_limit;

	if (job->end_time > now)
		return job->end_time;
	if (job->part_ptr && job->part_ptr->over_time_limit != NO_VAL16)
		grace = job->part_ptr->over_time_limit;
	if (grace == INFINITE16)
		return now + MIN((time_t)job->time_limit * 60, YEAR_SECONDS) +
		       1;
	return MAX(job->end_time + (time_t)grace * 60 + slurm_conf.kill_wait,
		   now + 1);
}

struct noting {
	bitstr_t *hosts;
	const char **fields;
};

/* A job that has shrunk has plans for hosts that are no longer its own. */
static void note_fields(const snuma_entry_t *entry, void *context)
{
	const node_record_t *node = find_node_record2((char *)entry->host);
	const struct noting *noting = context;

	if (node && bit_test(noting->hosts, node->index))
		noting->fields[node->index] = entry->fields;
}

static void enter_share(snuma_ledger_t *ledger, const job_record_t *job,
			const snuma_share_t *share, snuma_hold_t hold,
			const char *fields)
{
	int host = (int)share->node->index;
	snuma_plan_t plan;
	bool planned = snuma_plan_read(&plan, fields, ledger->hosts[host].shape,
				       &share->cores);

	hold.memory =
		(int64_t)job->job_resrcs->memory_allocated[share->position];
	hold.gpus = snuma_gpus_held(job, share->position, &hold.gpu_set);
	hold.claim.memory = snuma_job_memory(job, share);
	snuma_cores_and(&hold.cores, &share->cores);
	snuma_ledger_release(ledger, host, job->job_id);
	snuma_ledger_take(ledger, host, &hold, planned ? &plan : NULL);
}

static void enter(snuma_mirror_t *mirror, snuma_ledger_t *ledger,
		  const job_record_t *job, bool suspended)
{
	const job_resources_t *resources = job->job_resrcs;
	snuma_hold_t hold = {.job = job->job_id};
	snuma_request_t request = {0};
	snuma_share_t share = {0};
	char *record;

	if (!job->details || !resources || !resources->core_bitmap ||
	    !resources->node_bitmap)
		return;
	record = snuma_record_from_env(job->details->env_sup,
				       job->details->env_cnt, job->job_id);
	if (record && snuma_record_request(record, &request, NULL))
		snuma_record_each(record, note_fields,
				  &(struct noting){resources->node_bitmap,
						   mirror->fields});

	hold.end = end_of(job, time(NULL));
	hold.claim.local = snuma_request_is_local(&request);
	/*
	 * A suspended job keeps GRES, which stop a job that wants a whole host.
	 */
	hold.shares = suspended ? job->gres_list_alloc != NULL :
				  resources->node_req == NODE_CR_AVAILABLE;
	if (!suspended)
		memset(&hold.cores, 0xff, sizeof(hold.cores));
	while (snuma_job_next_share(resources, &share)) {
		int host = (int)share.node->index;

		/*
		 * With -m plane a host may have cores and no CPUs, and they are
		 * held.
		 */
		if (ledger->hosts[host].shape)
			enter_share(ledger, job, &share, hold,
				    mirror->fields[host]);
		mirror->fields[host] = NULL;
	}
	snuma_bounds_exclude(ledger, &request,
			     snuma_words(resources->node_bitmap), &hold);
	free(record);
}

static int enter_if_active(void *item, void *context)
{
	const struct entering *entering = context;
	const job_record_t *job = item;

	if (IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job))
		enter(entering->mirror, entering->ledger, job,
		      snuma_job_is_suspended(job));
	return 0;
}

static void define(snuma_mirror_t *mirror, snuma_ledger_t *ledger,
		   const node_record_t *node)
{
	snuma_spec_t spec;

	snuma_census_spec(mirror->census, node, &spec);
	snuma_ledger_define(ledger, (int)node->index, &spec);
}

static snuma_ledger_t *build(snuma_mirror_t *mirror)
{
	struct entering entering = {mirror,
				    snuma_ledger_create(node_record_count)};
	const node_record_t *node;

	snuma_ledger_set_units(entering.ledger,
			       snuma_chart_draw(&mirror->chart, mirror->conf));
	free(mirror->fields);
	mirror->fields = snuma_alloc(node_record_count, sizeof(char *));
	for (int i = 0; (node = next_node(&i)); i++) {
		snuma_census_update(mirror->census, node);
		define(mirror, entering.ledger, node);
		snuma_ledger_weigh(entering.ledger, i,
				   snuma_census_weight(node));
	}
	list_for_each_ro(job_list, enter_if_active, &entering);
	return entering.ledger;
}

/* Returns whether the host was as the ledger had it. */
static bool update_host(snuma_mirror_t *mirror, const node_record_t *node)
{
	int host = (int)node->index;
	uint64_t weight = snuma_census_weight(node);
	bool same = mirror->ledger->hosts[host].weight == weight;

	snuma_ledger_weigh(mirror->ledger, host, weight);
	if (!snuma_census_update(mirror->census, node))
		return same;
	if (mirror->ledger->hosts[host].holds)
		snuma_mirror_reset(mirror);
	else
		define(mirror, mirror->ledger, node);
	return false;
}

static const char *audit(snuma_mirror_t *mirror)
{
	snuma_ledger_t *rebuilt = build(mirror);
	int host = snuma_ledger_compare(mirror->ledger, rebuilt);
	const char *name;

	if (host < 0) {
		snuma_ledger_destroy(rebuilt);
		return NULL;
	}
	name = node_record_table_ptr[host] ? node_record_table_ptr[host]->name :
					     "(removed)";
	error("select/cons_tres_numa: the ledger of node %s differed from Slurm's records, and has been rebuilt",
	      name);
	snuma_journal_add(mirror->journal,
			  &(snuma_event_t){.kind = "mismatch", .hosts = name});
	snuma_mirror_reset(mirror);
	mirror->ledger = rebuilt;
	return name;
}

/* Returns the host on which an audit, if wanted, has found a difference. */
static const char *refresh(snuma_mirror_t *mirror, bool audits)
{
	int64_t start = nanoseconds();
	const node_record_t *node;
	const char *differed = NULL;

	if (mirror->ledger && mirror->ledger->host_count != node_record_count)
		snuma_mirror_reset(mirror);
	if (mirror->ledger && start < mirror->hosts_due && !audits)
		return NULL;

	if (!mirror->ledger || start >= mirror->chart_due || audits) {
		mirror->chart_due = start + LONGEST_REST;
		if (snuma_chart_update(&mirror->chart, mirror->conf))
			snuma_mirror_reset(mirror);
	}
	for (int i = 0; mirror->ledger && (node = next_node(&i)); i++)
		update_host(mirror, node);
	if (!mirror->ledger)
		mirror->ledger = build(mirror);
	else if (audits)
		differed = audit(mirror);
	mirror->hosts_due = next_due(start);
	return differed;
}

const char *snuma_mirror_audit(snuma_mirror_t *mirror)
{
	return refresh(mirror, true);
}

snuma_ledger_t *snuma_mirror_ledger(snuma_mirror_t *mirror)
{
	refresh(mirror, snuma_conf_audits(mirror->conf));
	return mirror->ledger;
}

bool snuma_mirror_confirm(snuma_mirror_t *mirror, const snuma_choice_t *choice)
{
	for (int i = 0; i < choice->count; i++) {
		if (!update_host(
			    mirror,
			    node_record_table_ptr[choice->spots[i].host])) {
			mirror->hosts_due = 0;
			return false;
		}
	}
	return true;
}

/* Returns false if it moved a hold, as the list is then in another order. */
static bool update_ends_on(snuma_ledger_t *ledger, int host, time_t now)
{
	snuma_each_hold(hold, &ledger->hosts[host]) {
		const job_record_t *job = find_job_record(hold->job);

		if (job && end_of(job, now) != hold->end) {
			snuma_ledger_set_end(ledger, host, hold->job,
					     end_of(job, now));
			return false;
		}
	}
	return true;
}

void snuma_mirror_update_ends(snuma_mirror_t *mirror)
{
	int64_t start = nanoseconds();
	time_t now = time(NULL);

	if (start < mirror->ends_due)
		return;
	for (int host = 0; host < mirror->ledger->host_count;)
		host += update_ends_on(mirror->ledger, host, now);
	mirror->ends_due = next_due(start);
}

void snuma_mirror_take(snuma_mirror_t *mirror, job_record_t *job,
		       bool suspended)
{
	if (mirror->ledger && mirror->ledger->host_count != node_record_count)
		snuma_mirror_reset(mirror);
	if (mirror->ledger)
		enter(mirror, mirror->ledger, job, suspended);
}

void snuma_mirror_release_host(snuma_mirror_t *mirror, const job_record_t *job,
			       const node_record_t *node)
{
	int host = (int)node->index;

	if (!mirror->ledger || host >= mirror->ledger->host_count)
		return;
	/* The job may still have the unit, or have left it with this host. */
	if (snuma_bits_test(mirror->ledger->closed, host))
		snuma_mirror_reset(mirror);
	else
		snuma_ledger_release(mirror->ledger, host, job->job_id);
}

void snuma_mirror_release(snuma_mirror_t *mirror, const job_record_t *job)
{
	bitstr_t *hosts = job->job_resrcs ? job->job_resrcs->node_bitmap : NULL;
	snuma_ledger_t *ledger = mirror->ledger;
	bool closes = false;

	if (!ledger || !hosts || bit_size(hosts) != ledger->host_count) {
		snuma_mirror_reset(mirror);
		return;
	}
	snuma_each_host(host, snuma_words(hosts), ledger->words) {
		closes |= snuma_bits_test(ledger->closed, host);
		snuma_ledger_release(ledger, host, job->job_id);
	}
	if (closes)
		snuma_each_host(host, ledger->closed, ledger->words)
			snuma_ledger_release(ledger, host, job->job_id);
}
