/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/teams.h"

#include <limits.h>

struct seat {
	int inner; /* the domain, or top where that is the smaller */
	int gpus, teams, large;
};

struct dealing {
	const snuma_shape_t *shape;
	const int *room;
	int *tasks;
	int team_tasks, team_gpus; /* of a small team */
	bool more_tasks; /* is what a large team has; else more GPUs */
	struct seat seats[SNUMA_MAX_GPUS];
	int seat_count;
};

static int room_left(const struct dealing *dealing, const struct seat *seat)
{
	int left = INT_MAX;

	for (int i = seat->inner; i >= 0; i = dealing->shape->domains[i].parent)
		left = snuma_min(left, dealing->room[i] - dealing->tasks[i]);
	return left;
}

static void give(struct dealing *dealing, struct seat *seat, int tasks,
		 int gpus)
{
	for (int i = seat->inner; i >= 0; i = dealing->shape->domains[i].parent)
		dealing->tasks[i] += tasks;
	seat->gpus -= gpus;
}

/* How many of its teams a seat could make large, if it got so many more. */
static int growth(const struct dealing *dealing, const struct seat *seat,
		  int more)
{
	int slack =
		dealing->more_tasks ?
			room_left(dealing, seat) - more * dealing->team_tasks :
			seat->gpus - more * dealing->team_gpus;

	return snuma_min(seat->teams + more - seat->large, slack);
}

/*
 * Each further team costs a seat more growth than the one before. So the
 * greatest gain at each turn leaves the most room for large teams in the end.
 */
static bool deal_small(struct dealing *dealing, bool must_grow, bool spread)
{
	int64_t best_rank = INT64_MIN;
	struct seat *best = NULL;

	for (int i = 0; i < dealing->seat_count; i++) {
		struct seat *seat = &dealing->seats[i];
		int64_t gain = must_grow ? growth(dealing, seat, 1) -
						   growth(dealing, seat, 0) :
					   0;
		int64_t rank =
			(gain * 128 + (spread ? -seat->teams : seat->teams)) *
				64 +
			seat->gpus;

		if (seat->gpus >= dealing->team_gpus &&
		    room_left(dealing, seat) >= dealing->team_tasks &&
		    rank > best_rank) {
			best = seat;
			best_rank = rank;
		}
	}
	if (!best)
		return false;
	best->teams++;
	give(dealing, best, dealing->team_tasks, dealing->team_gpus);
	return true;
}

static bool make_large(struct dealing *dealing)
{
	for (int i = 0; i < dealing->seat_count; i++) {
		struct seat *seat = &dealing->seats[i];

		if (growth(dealing, seat, 0) > 0) {
			seat->large++;
			give(dealing, seat, dealing->more_tasks,
			     !dealing->more_tasks);
			return true;
		}
	}
	return false;
}

bool snuma_teams_deal(const snuma_fit_t *fit, bool spread, const int *room,
		      int top, int *tasks)
{
	const snuma_view_t *view = fit->view;
	const snuma_size_t *size = &fit->size;
	int teams = snuma_min(size->tasks, size->gpus);
	int large = snuma_max(size->tasks, size->gpus) % teams;
	struct dealing dealing = {.shape = view->shape,
				  .room = room,
				  .tasks = tasks,
				  .team_tasks = size->tasks / teams,
				  .team_gpus = size->gpus / teams,
				  .more_tasks = size->tasks > size->gpus};

	memset(tasks, 0, view->shape->domain_count * sizeof(int));
	snuma_each_domain(domain, view->shape, fit->terms.near) {
		int at = domain->around[fit->terms.near],
		    inner = snuma_max(at, top);
		snuma_gpus_t gpus = snuma_devices_gpus_in(
			view->devices, view->shape, view->free_gpus, at);

		if (gpus && snuma_shape_contains(view->shape,
						 snuma_min(at, top), inner))
			dealing.seats[dealing.seat_count++] = (struct seat){
				inner, snuma_mems_count(gpus), 0, 0};
	}
	while (teams--)
		if (!deal_small(&dealing, large, spread))
			return false;
	while (large--)
		if (!make_large(&dealing))
			return false;
	return true;
}
