/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The commands that time a controller, which runs with the spy (tests/spy.h).
 */
#include "tests/bench/driver.h"
#include "tests/spy.h"

#define HOST_GPUS 4

static int count_hosts(void)
{
	partition_info_msg_t *partitions;
	int hosts;

	if (slurm_load_partitions(0, &partitions, 0))
		fatal("cannot list the partitions: %m");
	hosts = (int)partitions->partition_array->total_nodes;
	slurm_free_partition_info_msg(partitions);
	return hosts;
}

/*
 * fill PERCENT GPUS: starts jobs of a quarter or a half of 1 to 4 hosts, which
 * end within a day, until they hold so much more of the cluster or none fits.
 */
void run_fill(char **arguments)
{
	int left = count_hosts() * 4 * number(arguments[0]) / 100, refused = 0;

	seed_random(number(arguments[0]));
	while (left > 0 && refused < 50) {
		int quarters = 1 + random_below(2), hosts = 1 + random_below(4);
		job_t job = {.tasks = hosts * quarters * 4,
			     .cpus = HOST_CORES / 16,
			     .gib_per_cpu = 1 + random_below(3),
			     .hosts = hosts,
			     .gpus = number(arguments[1]) * quarters,
			     .minutes = 60 + random_below(1300)};

		if (allocate(&job))
			left -= hosts * quarters;
		else
			refused++;
	}
}

static job_t draw_small(const char *request, const char *gpus)
{
	job_t job = {.tasks = 1 + random_below(4),
		     .hosts = 1,
		     .gpus = number(gpus),
		     .request = request};

	draw_typical_task(&job.cpus, &job.gib_per_cpu);
	job.gib_per_cpu = MIN(job.gib_per_cpu, 3);
	return job;
}

/*
 * start JOBS REQUEST GPUS: starts small jobs, in rounds that the cluster has
 * room for. Prints the microseconds of the select plugin for each, and jobs a
 * second.
 */
void run_start(char **arguments)
{
	int count = number(arguments[0]), round = MIN(count, count_hosts() / 4);
	uint32_t *ids = snuma_alloc(round, sizeof(*ids));
	spy_counts_t *counts = spy_counts();
	double took = 0, plugin_ns = 0;
	int started = 0;

	seed_random(1);
	/* The first round only warms the controller up. */
	for (int pass = 0; started < count; pass++) {
		double start = seconds();
		int64_t before = counts->start_ns;

		for (int i = 0; i < round; i++) {
			job_t job = draw_small(arguments[1], arguments[2]);

			ids[i] = allocate(&job);
			if (!ids[i])
				fatal("a job did not start");
		}
		if (pass) {
			took += seconds() - start;
			plugin_ns += (double)(counts->start_ns - before);
			started += round;
		}
		for (int i = 0; i < round; i++)
			complete(ids[i]);
		for (int i = 0; i < round; i++)
			await_end(ids[i]);
	}
	printf("%.1f %.0f\n", plugin_ns / 1e3 / started, started / took);
	free(ids);
}

/*
 * wide HOSTS REQUEST: for each of five starts, prints the milliseconds that the
 * select plugin takes to decide, and in all.
 */
void run_wide(char **arguments)
{
	job_t job = {.tasks = 4 * number(arguments[0]),
		     .cpus = HOST_CORES / 16,
		     .gib_per_cpu = 2,
		     .hosts = number(arguments[0]),
		     .request = arguments[1]};
	spy_counts_t *counts = spy_counts();

	/* The first only warms the controller up. */
	for (int turn = 0; turn <= 5; turn++) {
		int64_t before = counts->start_ns, choosing = counts->choice_ns;
		uint32_t id = allocate(&job);

		if (!id)
			fatal("the job did not start");
		if (turn)
			printf("%.2f %.2f\n",
			       (double)(counts->choice_ns - choosing) / 1e6,
			       (double)(counts->start_ns - before) / 1e6);
		complete(id);
		await_end(id);
	}
}

/* crowd JOBS: starts so many small jobs, a third of them hard. */
void run_crowd(char **arguments)
{
	static const char *const requests[] = {"", "",           "",
					       "", "scope=numa", "mem=local"};

	seed_random(3);
	for (int started = 0; started < number(arguments[0]);) {
		job_t job = draw_small(
			requests[random_below(SNUMA_COUNT(requests))], "0");

		started += allocate(&job) != 0;
	}
}

/* queue JOBS REQUEST GPUS: submits jobs for half or all of 1 to 4 hosts. */
void run_queue(char **arguments)
{
	seed_random(2);
	for (int i = 0; i < number(arguments[0]); i++) {
		int hosts = random_below(4) ? 1 : 2 + random_below(3);
		int halves = 1 + random_below(2);

		submit(&(job_t){.tasks = hosts * halves * 8,
				.cpus = HOST_CORES / 16,
				.gib_per_cpu = 1 + random_below(3),
				.hosts = hosts,
				.gpus = number(arguments[2]) * halves *
					HOST_GPUS / 2,
				.minutes = 30 + random_below(210),
				.request = arguments[1]});
	}
}

static stats_info_response_msg_t statistics(void)
{
	stats_info_request_msg_t request = {.command_id = STAT_COMMAND_GET};
	stats_info_response_msg_t *response, copy;

	while (slurm_get_statistics(&response, &request))
		usleep(200000); /* a long cycle holds the locks */
	copy = *response;
	slurm_free_stats_response_msg(response);
	return copy;
}

/* Backfill rests until something changes. */
static void poke(void)
{
	update_node_msg_t update;

	slurm_init_update_node_msg(&update);
	update.node_names = "n1";
	update.comment = "poked";
	slurm_update_node(&update);
}

/*
 * cycle: waits for a whole backfill cycle. Prints its milliseconds, those of
 * them in the select plugin, and the jobs that it has tried.
 */
void run_cycle(char **arguments)
{
	spy_counts_t *counts = spy_counts();
	stats_info_response_msg_t before, after;
	int64_t plugin_ns;

	(void)arguments;
	for (before = statistics(); before.bf_active; before = statistics())
		usleep(50000);
	plugin_ns = counts->forecast_ns;
	poke();
	do {
		usleep(100000);
		after = statistics();
	} while (after.bf_cycle_counter == before.bf_cycle_counter);
	printf("%.1f %.1f %u\n", after.bf_cycle_last / 1e3,
	       (double)(counts->forecast_ns - plugin_ns) / 1e6 /
		       (after.bf_cycle_counter - before.bf_cycle_counter),
	       after.bf_last_depth_try);
}

/* soak JOBS: jobs of every kind come and go. */
void run_soak(char **arguments)
{
	static const char *const requests[] = {"", "", "scope=numa",
					       "mem=local",
					       "dist=balance,mem=interleave"};
	uint32_t running[128] = {0};

	seed_random(getpid());
	for (int started = 0; started < number(arguments[0]);) {
		uint32_t *id = &running[random_below(SNUMA_COUNT(running))];
		job_t job = draw_small(
			requests[random_below(SNUMA_COUNT(requests))],
			random_below(4) ? "0" : "1");

		job.hosts = 1 + random_below(MIN(job.tasks, 2));
		if (*id)
			complete(*id);
		*id = allocate(&job);
		started += *id != 0;
	}
	for (int i = 0; i < SNUMA_COUNT(running); i++)
		if (running[i])
			complete(running[i]);
}

/* heap: prints the KiB that the controller had in use at its last forecast. */
void run_heap(char **arguments)
{
	(void)arguments;
	printf("%" PRId64 "\n", spy_counts()->heap / 1024);
}
