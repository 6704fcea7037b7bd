/* SPDX-License-Identifier: GPL-2.0-or-later */
/* snuma why: why a job waits, the nearest miss, and which option to relax. */
#include <stdlib.h>

#include "common/slurm/record.h"
#include "contrib/snuma/jobs.h"
#include "contrib/snuma/reasons.h"
#include "src/common/job_state_reason.h"

struct asking {
	const options_t *options;
	cluster_t cluster;
	holders_t holders;
	size_t count;
};

static void put_notice(json_object *tree, const job_info_t *job)
{
	const char *notice = xstrstr(job->system_comment, SNUMA_NOTICE_TAG);

	if (!notice)
		return;
	notice += strlen(SNUMA_NOTICE_TAG);
	json_put_new(tree, "notice",
		     snuma_format("%.*s", (int)strcspn(notice, "}"), notice));
}

static void describe_partitions(struct asking *asking, const job_info_t *job,
				json_object *list)
{
	cluster_t *cluster = &asking->cluster;
	char *names = snuma_copy(job->partition);

	if (!asking->holders.ledger) {
		uint64_t *all = cluster_all(cluster);

		holders_load(&asking->holders, cluster, all, NULL);
		free(all);
	}
	for (char *rest = names; rest;) {
		const partition_info_t *partition =
			cluster_partition(cluster, strsep(&rest, ","));
		json_object *item = json_append(list);
		order_t order;

		order_read_demand(&order.demand, job, partition);
		order.demand.request = jobs_request(job);
		snuma_demand_tighten(&order.demand,
				     asking->holders.ledger->most_cpus);
		order_offer(&order, cluster, &asking->holders, job, partition);
		json_put_text(item, "name", partition->name);
		reasons_describe(item, &order, cluster);
		order_free(&order);
	}
	free(names);
}

static void print(json_object *tree)
{
	bool hidden = false;

	jobs_print_title(tree);
	if (!json_text(tree, "reason")) {
		puts("  It is not waiting.");
		return;
	}
	printf("  Slurm's reason: %s\n", json_text(tree, "reason"));
	json_each(partition, tree, "partitions") {
		printf(json_number(partition, "fits") ?
			       "  Partition %s has room now, so it waits for something else:\n" :
			       "  Partition %s has no room now:\n",
		       json_text(partition, "name"));
		reasons_print(partition);
		json_each(reason, partition, "reasons")
			hidden |=
				!strcmp(json_text(reason, "reason"), "hidden");
	}
	if (json_text(tree, "notice") &&
	    (hidden || !json_count(tree, "partitions")))
		printf("  The controller says: %s\n",
		       json_text(tree, "notice"));
}

static void answer(const job_info_t *job, void *context)
{
	struct asking *asking = context;
	snuma_request_t request = jobs_request(job);
	json_object *tree = jobs_describe(job, &request);

	if (IS_JOB_PENDING(job)) {
		json_put_text(tree, "reason",
			      job->state_desc ? job->state_desc :
						job_state_reason_string(
							job->state_reason));
		put_notice(tree, job);
		/* For a whole queue, the controller's short form has to do. */
		if (asking->options->count)
			describe_partitions(asking, job,
					    json_put_array(tree, "partitions"));
	}
	if (asking->options->json) {
		json_print_item("jobs", tree, &asking->count);
	} else {
		if (asking->count++)
			putchar('\n');
		print(tree);
	}
	json_object_put(tree);
}

int command_why(const options_t *options)
{
	static struct asking asking;
	bool ok;

	asking.options = options;
	cluster_load(&asking.cluster);
	ok = jobs_each(options, 1U << JOB_PENDING, answer, &asking);
	if (options->json)
		json_print_end("jobs", asking.count);
	return !ok;
}
