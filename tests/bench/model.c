/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Benchmarks of libsnuma alone, with no Slurm.
 *
 *   bench-model search   the time of a search, and memory, at 65,536 hosts
 *   bench-model price    a simulation of what hard requests cost
 */
#include <malloc.h>
#include <math.h>

#include "common/forecast.h"
#include "common/search.h"
#include "tests/bench/host.h"
#include "tests/unit/unit.h"

#define MANY_HOSTS 65536
#define SEARCHES 5000

static void demand_typical(world_t *world, const char *request)
{
	int cpus, gib;

	draw_typical_task(&cpus, &gib);
	world_demand(world, request, 1 + random_below(4), cpus, gib * 1000);
	world->demand.max_hosts = 1;
}

static size_t heap_bytes(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

static void time_searches(world_t *world, const char *state)
{
	static const char *const requests[] = {"", "scope=numa", "mem=local"};

	printf("  %-22s", state);
	for (int r = 0; r < SNUMA_COUNT(requests); r++) {
		double took = 0;

		for (int i = 0; i < SEARCHES; i++) {
			double start;

			demand_typical(world, requests[r]);
			start = seconds();
			snuma_search(&world->offer, &world->choice);
			took += seconds() - start;
		}
		printf(" %8.1f", took * 1e6 / SEARCHES);
	}
	putchar('\n');
}

/* Starts jobs, a tenth of them local, until they hold a part of all cores. */
static void fill(world_t *world, int64_t *held, double part)
{
	for (int refused = 0; (double)*held < part * MANY_HOSTS * HOST_CORES &&
			      refused < 1000;) {
		demand_typical(world, random_below(10) ? "" : "mem=local");
		if (world_start(world, 1))
			*held += (int64_t)world->demand.tasks *
				 world->demand.cpus_per_task;
		else
			refused++;
	}
}

static void run_search(void)
{
	size_t before = heap_bytes();
	world_t *world = world_create(MANY_HOSTS, HOST_REPORT);
	size_t empty = heap_bytes();
	int64_t held = 0;

	seed_random(1);
	printf("  %-22s %8s %8s %8s\n", "us for a one-host job", "plain",
	       "scope", "local");
	time_searches(world, "empty");
	fill(world, &held, 0.8);
	printf("  (%zu bytes for each host, and %zu for each job on it)\n",
	       (empty - before) / MANY_HOSTS,
	       (heap_bytes() - empty) / world->last_job);
	time_searches(world, "80% of cores held");
	fill(world, &held, 0.95);
	time_searches(world, "95% of cores held");
	world_destroy(world);
}

#define HOSTS 32
#define JOBS 20000
#define DEPTH 50 /* of the queue that backfill looks at */

struct job {
	snuma_demand_t demand;
	time_t arrival, length, end;
	uint32_t id;
	bool wide;
};

struct run {
	world_t *world;
	struct job jobs[JOBS];
	int waiting[JOBS], waiting_count, running[JOBS], running_count;
	time_t now;
	double wide_wait, wide_count;
};

static double exponential(double mean)
{
	return -mean * log((1 + random_below(1000000)) / 1e6);
}

/* One job in twenty is wide: one to four whole hosts of 8-core tasks. */
static void draw_jobs(struct run *run, const char *request, int percent,
		      double load)
{
	double arrival = 1;

	seed_random(1);
	for (struct job *job = run->jobs; job < run->jobs + JOBS; job++) {
		const char *own = random_below(100) < percent ? request : "";

		job->wide = !random_below(20);
		if (job->wide)
			world_demand(run->world, own,
				     16 * (1 + random_below(4)), 8, 2000);
		else
			demand_typical(run->world, own);
		job->demand = run->world->demand;
		job->length = 60 + (time_t)exponential(3600);
		job->arrival = (time_t)arrival;
		/* The mean job has 29.8 cores for 3,660 s. */
		arrival +=
			exponential(29.8 * 3660 / (HOSTS * HOST_CORES * load));
	}
}

static bool try_start(struct run *run, int index)
{
	struct job *job = &run->jobs[index];

	run->world->demand = job->demand;
	job->end = run->now + job->length;
	job->id = world_start(run->world, job->end);
	if (!job->id)
		return false;
	run->running[run->running_count++] = index;
	run->wide_wait += job->wide ? (double)(run->now - job->arrival) : 0;
	run->wide_count += job->wide;
	return true;
}

/* The first job that must wait reserves its hosts, as in Slurm's backfill. */
static void schedule(struct run *run)
{
	world_t *world = run->world;
	uint64_t unreserved = world->all[0];
	time_t reserved_at = 0;
	int kept = 0;

	for (int i = 0; i < run->waiting_count; i++) {
		int index = run->waiting[i];
		bool overruns =
			reserved_at &&
			run->now + run->jobs[index].length > reserved_at;

		world->offer.hosts = overruns ? &unreserved : world->all;
		if (kept < DEPTH && try_start(run, index))
			continue;
		if (!kept && snuma_forecast(&world->offer, SNUMA_NEVER,
					    &reserved_at, &world->choice))
			for (int spot = 0; spot < world->choice.count; spot++)
				snuma_bits_clear(
					&unreserved,
					world->choice.spots[spot].host);
		run->waiting[kept++] = index;
	}
	run->waiting_count = kept;
}

/*
 * Ends the jobs that are due. Returns the next end, and adds up the cores in
 * use.
 */
static time_t end_jobs(struct run *run, int *cores)
{
	time_t next = SNUMA_NEVER;

	*cores = 0;
	for (int i = run->running_count - 1; i >= 0; i--) {
		const struct job *job = &run->jobs[run->running[i]];

		if (job->end <= run->now) {
			world_end(run->world, job->id);
			run->running[i] = run->running[--run->running_count];
		} else {
			next = snuma_min64(next, job->end);
			*cores += job->demand.tasks * job->demand.cpus_per_task;
		}
	}
	return next;
}

/* Runs until the last arrival. Returns the percentage of cores in use. */
static double simulate(const char *request, int percent, double load,
		       double *wide_minutes)
{
	struct run *run = snuma_alloc(1, sizeof(*run));
	double used = 0;

	run->world = world_create(HOSTS, HOST_REPORT);
	draw_jobs(run, request, percent, load);
	for (int arrived = 0, cores; arrived < JOBS;) {
		time_t next;

		end_jobs(run, &cores);
		schedule(run);
		next = snuma_min64(end_jobs(run, &cores),
				   run->jobs[arrived].arrival);
		used += (double)cores * (double)(next - run->now);
		run->now = next;
		while (arrived < JOBS && run->jobs[arrived].arrival <= run->now)
			run->waiting[run->waiting_count++] = arrived++;
	}
	used = 100 * used / (double)run->now / (HOSTS * HOST_CORES);
	*wide_minutes = run->wide_wait / run->wide_count / 60;
	world_destroy(run->world);
	free(run);
	return used;
}

static void run_price(void)
{
	static const struct {
		const char *request;
		int percent;
	} mixes[] = {{"", 0},
		     {"scope=numa", 10},
		     {"scope=numa", 50},
		     {"mem=local", 10},
		     {"mem=local", 50}};

	printf("  %-18s %22s %32s\n", "hard jobs", "cores in use, at most",
	       "wait of wide jobs at 85% load");
	for (int i = 0; i < SNUMA_COUNT(mixes); i++) {
		double minutes,
			used = simulate(mixes[i].request, mixes[i].percent, 1.1,
					&minutes);

		simulate(mixes[i].request, mixes[i].percent, 0.85, &minutes);
		printf("  %3d%% %-13s %21.1f%% %28.1f min\n", mixes[i].percent,
		       mixes[i].request, used, minutes);
	}
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "search"))
		run_search();
	else if (argc == 2 && !strcmp(argv[1], "price"))
		run_price();
	else
		return 2;
	return 0;
}
