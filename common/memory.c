/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/memory.h"

#include <limits.h>

int snuma_claims_add(snuma_claim_t *claims, int count,
		     const snuma_claim_t *claim)
{
	for (int i = 0; i < count; i++) {
		if (claims[i].set == claim->set &&
		    claims[i].local == claim->local) {
			claims[i].memory += claim->memory;
			return count;
		}
	}
	claims[count] = *claim;
	return count + 1;
}

/* The distinct sets of a host's local jobs. They are few, and walked often. */
static int list_fences(const snuma_claims_t *claims, snuma_mems_t *fences)
{
	int count = 0;

	for (int i = 0; i < claims->count; i++)
		if (claims->claims[i].local)
			fences[count++] = claims->claims[i].set;
	return count;
}

static snuma_mems_t reach_of(const snuma_shape_t *shape,
			     const snuma_mems_t *fences, int count,
			     const snuma_claim_t *claim)
{
	snuma_mems_t met = 0, unmet = 0;

	if (claim->local)
		return claim->set;
	for (int i = 0; i < count; i++)
		*(fences[i] & claim->set ? &met : &unmet) |= fences[i];
	return (met ? met | claim->set : shape->all_nodes) & ~unmet;
}

snuma_mems_t snuma_memory_reach(const snuma_claims_t *claims,
				const snuma_claim_t *claim)
{
	snuma_mems_t fences[claims->count + 1];

	return reach_of(claims->shape, fences, list_fences(claims, fences),
			claim);
}

static int64_t capacity_of(const snuma_claims_t *claims, snuma_mems_t nodes)
{
	int64_t total = 0;

	snuma_each_node(node, nodes)
		total += claims->capacity[node];
	return total;
}

/*
 * Whether the nodes hold all that reaches them, and so much more. A job that
 * may use every node is not confined, and Slurm's own count covers it.
 */
static bool holds(const snuma_claims_t *claims, const snuma_mems_t *reach,
		  snuma_mems_t nodes, int64_t more)
{
	if (nodes == claims->shape->all_nodes)
		return true;
	for (int i = 0; i < claims->count; i++)
		if (reach[i] & nodes)
			more += claims->claims[i].memory;
	return more <= capacity_of(claims, nodes);
}

/* A job that reaches all of a local job's set is as safe as that job. */
static bool is_sheltered(const snuma_mems_t *fences, int count,
			 snuma_mems_t reach)
{
	for (int i = 0; i < count; i++)
		if (!(fences[i] & ~reach))
			return true;
	return false;
}

bool snuma_memory_admits(const snuma_claims_t *claims,
			 const snuma_claim_t *claim)
{
	snuma_claim_t list[claims->count + 1];
	snuma_mems_t reach[claims->count + 1], fences[claims->count + 1],
		checked = 0;
	snuma_claims_t after = *claims;
	int count;

	/* The new claim comes first: it is the likeliest not to fit. */
	list[0] = *claim;
	for (int i = 0; i < claims->count; i++)
		list[i + 1] = claims->claims[i];
	after.count++;
	after.claims = list;
	count = list_fences(&after, fences);

	for (int i = 0; i < after.count; i++)
		reach[i] = reach_of(claims->shape, fences, count, &list[i]);
	for (int i = 0; i < after.count; i++) {
		if (reach[i] == checked ||
		    (!list[i].local && is_sheltered(fences, count, reach[i])))
			continue;
		checked = reach[i];
		if (!holds(&after, reach, checked, 0))
			return false;
	}
	return true;
}

snuma_mems_t snuma_memory_alike(const snuma_claims_t *claims, int node)
{
	snuma_mems_t alike = claims->shape->all_nodes;

	for (int i = 0; i < claims->count; i++) {
		snuma_mems_t set = claims->claims[i].set;

		if (claims->claims[i].local)
			alike &= set & snuma_mems_of(node) ? set : ~set;
	}
	return alike;
}

/*
 * What the nodes have left after the claims that meet them, or that lie inside.
 */
static int64_t slack_of(const snuma_claims_t *claims, snuma_mems_t nodes,
			bool inside)
{
	int64_t slack = capacity_of(claims, nodes);

	if (nodes == claims->shape->all_nodes)
		return INT64_MAX;
	for (int i = 0; i < claims->count; i++)
		if (inside ? !(claims->claims[i].set & ~nodes) :
			     (claims->claims[i].set & nodes) != 0)
			slack -= claims->claims[i].memory;
	return slack;
}

snuma_mems_t snuma_memory_closed(const snuma_claims_t *claims, int64_t memory)
{
	snuma_mems_t closed = 0;

	for (int i = 0; i < claims->count; i++)
		if (claims->claims[i].local &&
		    slack_of(claims, claims->claims[i].set, false) < memory)
			closed |= claims->claims[i].set;
	return closed;
}

int64_t snuma_memory_ceiling(const snuma_claims_t *claims, snuma_mems_t homes)
{
	snuma_mems_t open = claims->shape->all_nodes;
	int64_t ceiling = 0;

	for (int i = 0; i < claims->count; i++)
		if (claims->claims[i].local)
			open &= ~claims->claims[i].set;
	/* A job with cores outside every set may still join any. */
	if (homes & open) {
		ceiling = slack_of(claims, open, true);
		homes = claims->shape->all_nodes;
	}
	for (int i = 0; i < claims->count; i++)
		if (claims->claims[i].local && (claims->claims[i].set & homes))
			ceiling = snuma_max64(
				ceiling,
				slack_of(claims, claims->claims[i].set, false));
	return ceiling;
}

/* The node among choices with room that is nearest to homes, or -1. */
static int nearest_with_room(const snuma_shape_t *shape, snuma_mems_t homes,
			     snuma_mems_t choices, const int64_t *room)
{
	int best = -1, best_distance = INT_MAX;

	snuma_each_node(node, choices) {
		int distance = homes & snuma_mems_of(node) ? 0 : INT_MAX;

		if (room[node] <= 0)
			continue;
		snuma_each_node(home, homes)
			distance = snuma_min(
				distance,
				shape->distances[home * shape->node_count +
						 node]);
		if (best < 0 || distance < best_distance ||
		    (distance == best_distance && room[node] > room[best])) {
			best = node;
			best_distance = distance;
		}
	}
	return best;
}

/* Moves what the home nodes have no room for to other nodes. */
static void spill(const snuma_claims_t *claims, const int64_t *room,
		  snuma_claim_t *claim, int *booked)
{
	snuma_mems_t homes = claim->set;
	snuma_mems_t reach =
		snuma_memory_reach(claims, claim) & claims->shape->spare_nodes;
	int64_t left[SNUMA_MAX_NODES];

	for (int node = 0; node < claims->shape->node_count; node++)
		left[node] = snuma_max64(room[node], 0) - booked[node];
	snuma_each_node(home, homes) {
		while (left[home] < 0) {
			int node = nearest_with_room(claims->shape, homes,
						     reach, left);
			int moved;

			if (node < 0)
				return;
			moved = (int)snuma_min64(left[node], -left[home]);
			booked[home] -= moved;
			left[home] += moved;
			booked[node] += moved;
			left[node] -= moved;
			claim->set |= snuma_mems_of(node);
		}
	}
}

void snuma_memory_book(const snuma_claims_t *claims, const int64_t *room,
		       const int *weights, snuma_claim_t *claim, int *booked)
{
	const snuma_shape_t *shape = claims->shape;
	int64_t total = 0, passed = 0, given = 0;
	bool homeless;

	for (int node = 0; node < shape->node_count; node++) {
		booked[node] = 0;
		total += weights[node];
		if (weights[node])
			claim->set |= snuma_mems_of(node);
	}
	/* Cores with no memory of their own use whatever is open to them. */
	homeless = !total;
	if (homeless) {
		if (!claim->set)
			claim->set = snuma_memory_reach(claims, claim) &
				     shape->spare_nodes;
		if (!claim->set)
			claim->set = shape->spare_nodes;
		total = snuma_mems_count(claim->set);
	}

	snuma_each_node(node, claim->set) {
		passed += homeless ? 1 : weights[node];
		booked[node] = (int)snuma_min64(
			claim->memory * passed / total - given, INT_MAX);
		given += booked[node];
	}
	if (!claim->local && room)
		spill(claims, room, claim, booked);
}
