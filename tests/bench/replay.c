/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Replays a log of jobs in the Standard Workload Format. Time and the queue are
 * simulated, first come first served with EASY backfill. The controller is
 * asked to start each job whose turn it is, and chooses its hosts.
 */
#include <math.h>

#include "tests/bench/driver.h"

#define LEVELS 2 /* below the top */

struct entry {
	int64_t submitted, length, limit, started;
	int tasks;
	uint32_t id;
};

struct replay {
	int cores, sizes[LEVELS]; /* of a host, and the hosts of a unit */
	int free;
	int64_t now;
	struct entry **queue, **running; /* the latter by their limits */
	int waiting, active;
	int *host_of; /* each rank of one job */

	int started, parallel, refused;
	double waited, excess[LEVELS];
	double pairs[LEVELS], neighbours[LEVELS], weight;
};

static int read_log(struct entry *entries, int count, int most_tasks)
{
	char line[512];
	int read = 0;

	while (read < count && fgets(line, sizeof(line), stdin)) {
		int64_t fields[9];
		char *at = line;

		for (int i = 0; i < SNUMA_COUNT(fields); i++)
			fields[i] = (int64_t)strtod(at, &at);
		if (fields[3] > 0 && fields[4] > 0 && fields[4] <= most_tasks)
			entries[read++] = (struct entry){
				.submitted = fields[1],
				.length = fields[3],
				.limit = MAX(fields[8], fields[3]),
				.tasks = (int)fields[4]};
	}
	return read;
}

static void list_ranks(struct replay *replay,
		       const resource_allocation_response_msg_t *response,
		       int tasks)
{
	hostlist_t *hosts = hostlist_create(response->node_list);
	int rank = 0;

	for (uint32_t group = 0; group < response->num_cpu_groups; group++) {
		for (uint32_t i = 0; i < response->cpu_count_reps[group]; i++) {
			char *name = hostlist_shift(hosts);

			for (int cpu = response->cpus_per_node[group];
			     cpu && rank < tasks; cpu--)
				replay->host_of[rank++] = number(name + 1) - 1;
			free(name);
		}
	}
	hostlist_destroy(hosts);
}

/* Of the edges of a square grid of ranks, those that leave a unit. */
static double share_of_edges(const int *host_of, int tasks, int size)
{
	int width = (int)sqrt(tasks), edges = 0, leaving = 0;

	for (int rank = 0; rank < tasks; rank++) {
		int next[] = {(rank + 1) % width ? rank + 1 : tasks,
			      rank + width};

		for (int i = 0; i < SNUMA_COUNT(next); i++) {
			edges += next[i] < tasks;
			leaving +=
				next[i] < tasks &&
				host_of[rank] / size != host_of[next[i]] / size;
		}
	}
	return (double)leaving / edges;
}

/* Every task is taken to send alike, for as long as its job runs. */
static void measure(struct replay *replay, const struct entry *job)
{
	double weight = (double)job->tasks * (double)job->length;
	const int *host_of = replay->host_of;

	replay->parallel++;
	replay->weight += weight;
	for (int level = 0; level < LEVELS; level++) {
		int size = replay->sizes[level], units = 0;
		double within = 0;

		for (int first = 0, end = 0; first < job->tasks; first = end) {
			while (end < job->tasks &&
			       host_of[end] / size == host_of[first] / size)
				end++;
			units++;
			within += (double)(end - first) * (end - first - 1);
		}
		replay->excess[level] +=
			units - snuma_div_up(job->tasks, size * replay->cores);
		replay->pairs[level] +=
			weight * (1 - within / job->tasks / (job->tasks - 1));
		replay->neighbours[level] +=
			weight * share_of_edges(host_of, job->tasks, size);
	}
}

static bool start(struct replay *replay, struct entry *job)
{
	resource_allocation_response_msg_t *response;
	int at;

	if (job->tasks > replay->free)
		return false;
	response = request_allocation(
		&(job_t){.tasks = job->tasks, .cpus = 1, .gib_per_cpu = 1});
	replay->refused += !response;
	if (!response)
		return false;
	job->id = snuma_job_id_of(response);
	job->started = replay->now;
	list_ranks(replay, response, job->tasks);
	slurm_free_resource_allocation_response_msg(response);
	if (job->tasks > 1)
		measure(replay, job);
	replay->started++;
	replay->waited += (double)(job->started - job->submitted);
	replay->free -= job->tasks;
	for (at = replay->active++;
	     at &&
	     replay->running[at - 1]->started + replay->running[at - 1]->limit >
		     job->started + job->limit;
	     at--)
		replay->running[at] = replay->running[at - 1];
	replay->running[at] = job;
	return true;
}

static void schedule(struct replay *replay)
{
	int64_t promised = INT64_MAX;
	int kept = 0, spare = 0;

	for (int i = 0; i < replay->waiting; i++) {
		struct entry *job = replay->queue[i];
		bool in_time = replay->now + job->limit <= promised;

		if ((in_time || job->tasks <= spare) && start(replay, job)) {
			spare -= in_time ? 0 : job->tasks;
			continue;
		}
		replay->queue[kept] = job;
		if (kept++)
			continue;
		spare = replay->free - job->tasks;
		for (int j = 0; spare < 0; j++) {
			spare += replay->running[j]->tasks;
			promised = replay->running[j]->started +
				   replay->running[j]->limit;
		}
	}
	replay->waiting = kept;
}

static int64_t end_of(const struct entry *job)
{
	return job->started + job->length;
}

static void end_jobs(struct replay *replay)
{
	int kept = 0;

	for (int i = 0; i < replay->active; i++) {
		struct entry *job = replay->running[i];

		if (end_of(job) > replay->now) {
			replay->running[kept++] = job;
			continue;
		}
		complete(job->id);
		await_end(job->id);
		replay->free += job->tasks;
	}
	replay->active = kept;
}

static void print(const struct replay *replay)
{
	printf("%d %d %.1f", replay->parallel, replay->refused,
	       replay->waited / replay->started / 60);
	for (int level = 0; level < LEVELS; level++)
		printf(" %.3f %.1f %.1f",
		       replay->excess[level] / replay->parallel,
		       100 * replay->pairs[level] / replay->weight,
		       100 * replay->neighbours[level] / replay->weight);
	putchar('\n');
}

/*
 * replay JOBS HOSTS CORES LEAF RACK <LOG: prints the jobs of several tasks, the
 * starts that were refused, and the mean wait in minutes. Then, for leaves and
 * for racks: the mean of units beyond the least, and the percentages of
 * all-to-all and of stencil traffic between units.
 */
void run_replay(char **arguments)
{
	int count = number(arguments[0]), next = 0;
	struct entry *entries = snuma_alloc(count, sizeof(*entries));
	struct replay replay = {
		.cores = number(arguments[2]),
		.sizes = {number(arguments[3]), number(arguments[4])},
		.free = number(arguments[1]) * number(arguments[2]),
		.queue = snuma_alloc(count, sizeof(void *)),
		.running = snuma_alloc(count, sizeof(void *))};

	replay.host_of = snuma_alloc(replay.free, sizeof(int));
	count = read_log(entries, count, replay.free);
	while (replay.started < count) {
		replay.now = next < count ? entries[next].submitted : INT64_MAX;
		for (int i = 0; i < replay.active; i++)
			replay.now = MIN(replay.now, end_of(replay.running[i]));
		if (replay.now == INT64_MAX)
			fatal("a job does not start on the idle cluster");
		end_jobs(&replay);
		while (next < count && entries[next].submitted <= replay.now)
			replay.queue[replay.waiting++] = &entries[next++];
		schedule(&replay);
	}
	print(&replay);
	free(replay.host_of);
	free(replay.queue);
	free(replay.running);
	free(entries);
}
