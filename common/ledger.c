/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/ledger.h"

#include <limits.h>
#include <stdlib.h>

/* The least that is left to the kernel on a node, whatever the percentage. */
#define LEAST_RESERVE 48

snuma_ledger_t *snuma_ledger_create(int hosts)
{
	snuma_ledger_t *ledger = snuma_alloc(1, sizeof(*ledger));

	ledger->host_count = hosts;
	ledger->node_cpus = INT_MAX;
	ledger->words = snuma_bits_words(hosts);
	ledger->hosts = snuma_alloc(hosts, sizeof(snuma_host_t));
	ledger->first_end = snuma_alloc(hosts, sizeof(time_t));
	ledger->unmodelled = snuma_alloc(ledger->words, sizeof(uint64_t));
	ledger->closed = snuma_alloc(ledger->words, sizeof(uint64_t));
	ledger->index = snuma_index_create(hosts);
	for (int i = 0; i < hosts; i++)
		ledger->first_end[i] = SNUMA_NEVER;
	return ledger;
}

void snuma_ledger_set_units(snuma_ledger_t *ledger, snuma_units_t *units)
{
	ledger->units = units;
	ledger->crowd = units ? snuma_crowd_create(units) : NULL;
}

static void clear_host(snuma_host_t *host)
{
	while (host->holds) {
		snuma_hold_t *hold = host->holds;

		host->holds = hold->next;
		free(hold);
	}
	free(host->room);
	free(host->capacity);
}

void snuma_ledger_destroy(snuma_ledger_t *ledger)
{
	if (!ledger)
		return;
	for (int i = 0; i < ledger->host_count; i++)
		clear_host(&ledger->hosts[i]);
	snuma_index_destroy(ledger->index);
	free(ledger->hosts);
	free(ledger->first_end);
	free(ledger->unmodelled);
	free(ledger->closed);
	snuma_crowd_destroy(ledger->crowd);
	snuma_units_destroy(ledger->units);
	free(ledger->tiers);
	free(ledger->claims);
	free(ledger->ratings);
	free(ledger);
}

/* The most free CPUs in one domain of a level. A missing level is no limit. */
static int most_free(const snuma_host_t *host, const int *counts,
		     snuma_level_t level)
{
	const snuma_shape_t *shape = host->shape;
	int most = 0;

	if (!(shape->levels & snuma_levels_of(level)))
		return counts[0] * host->cpus_per_core;
	for (int i = 0; i < shape->domain_count; i++)
		if (shape->domains[i].levels & snuma_levels_of(level))
			most = snuma_max(most, counts[i]);
	return most * host->cpus_per_core;
}

/* Each further task goes to the node whose tasks then have the most. */
static void share_nodes(const snuma_host_t *host, const int *counts,
			int *values)
{
	const snuma_shape_t *shape = host->shape;
	int tasks[SNUMA_MAX_NODES] = {0};

	for (int measure = SNUMA_FREE_IN_NUMA; measure <= SNUMA_FOUR_IN_NUMA;
	     measure++) {
		int best = 0;

		values[measure] = shape->levels & snuma_levels_of(SNUMA_NUMA) ?
					  0 :
					  counts[0] * host->cpus_per_core;
		for (int node = 0; node < shape->node_count; node++) {
			int domain = shape->node_domain[node];
			int each = domain < 0 ? 0 :
						counts[domain] *
							host->cpus_per_core /
							(tasks[node] + 1);

			if (each > values[measure]) {
				values[measure] = each;
				best = node;
			}
		}
		tasks[best]++;
	}
}

/* On a node with so many free CPUs. */
static int most_room(const snuma_host_t *host, const int *counts, int cpus)
{
	const snuma_shape_t *shape = host->shape;
	int64_t most =
		shape->levels & snuma_levels_of(SNUMA_NUMA) ? 0 : INT_MAX;

	for (int node = 0; node < shape->node_count; node++)
		if (shape->node_domain[node] >= 0 &&
		    counts[shape->node_domain[node]] * host->cpus_per_core >=
			    cpus)
			most = snuma_max64(most, host->room[node]);
	return (int)(most / SNUMA_MEMORY_UNIT);
}

/* Beside local jobs, a job can bring less memory than the host has free. */
static int64_t admissible_memory(snuma_ledger_t *ledger,
				 const snuma_host_t *host)
{
	snuma_claims_t claims = {host->shape, host->capacity, ledger->claims,
				 0};
	snuma_mems_t homes = 0;

	if (!host->locals)
		return host->free_memory;
	snuma_each_hold(hold, host)
		claims.count = snuma_claims_add(ledger->claims, claims.count,
						&hold->claim);
	snuma_each_core(core, &host->free) {
		int node = snuma_shape_home(host->shape, core);

		homes |=
			node < 0 ? host->shape->all_nodes : snuma_mems_of(node);
	}
	return snuma_min64(host->free_memory,
			   snuma_memory_ceiling(&claims, homes));
}

static void index_host(snuma_ledger_t *ledger, int number)
{
	const snuma_host_t *host = &ledger->hosts[number];
	int counts[SNUMA_MAX_DOMAINS], values[SNUMA_MEASURES];

	snuma_shape_count(host->shape, &host->free, counts);
	values[SNUMA_FREE_CPUS] = host->free_count * host->cpus_per_core;
	values[SNUMA_FREE_IN_L3] = most_free(host, counts, SNUMA_L3);
	share_nodes(host, counts, values);
	values[SNUMA_FREE_IN_SOCKET] = most_free(host, counts, SNUMA_SOCKET);
	values[SNUMA_FREE_MEMORY] = (int)snuma_min64(
		admissible_memory(ledger, host) / SNUMA_MEMORY_UNIT, INT_MAX);
	values[SNUMA_NODE_MEMORY] = most_room(host, counts, 1);
	values[SNUMA_ROOMY_NODE_MEMORY] = most_room(host, counts, SNUMA_ROOMY);
	values[SNUMA_FREE_GPUS] = host->free_gpus;
	values[SNUMA_ALL_FREE] = host->free_count == host->core_count;
	snuma_index_set(ledger->index, number, values);
}

/* Derives all that a host has free from its holds, which may overlap. */
static void settle(snuma_ledger_t *ledger, int number)
{
	snuma_host_t *host = &ledger->hosts[number];
	int held = 0;
	bool closed = false;

	ledger->locals -= host->locals;
	host->free = host->usable;
	host->free_memory = host->memory;
	host->free_gpus = host->gpus;
	host->locals = 0;
	host->shared = false;
	snuma_each_hold(hold, host) {
		snuma_cores_minus(&host->free, &hold->cores);
		held += hold->core_count;
		host->free_memory -= hold->memory;
		host->free_gpus -= hold->gpus;
		host->locals += hold->claim.local;
		host->shared |= hold->shares;
		closed |= hold->closes;
	}
	host->free_count = snuma_cores_count(&host->free);
	host->shared |= held + host->free_count != host->core_count;

	ledger->locals += host->locals;
	ledger->first_end[number] =
		host->holds ? host->holds->end : SNUMA_NEVER;
	snuma_bits_put(ledger->unmodelled, number, host->odd || host->shared);
	ledger->closed_count +=
		closed - snuma_bits_test(ledger->closed, number);
	snuma_bits_put(ledger->closed, number, closed);
	if (ledger->crowd)
		snuma_crowd_note(ledger->crowd, number, host->holds);
	index_host(ledger, number);
}

static int capacity_of(int size, int percent)
{
	int64_t reserve = (int64_t)size * percent / 100;

	return snuma_max(size - snuma_max((int)reserve, LEAST_RESERVE), 0);
}

static bool are_twins(const snuma_host_t *a, const snuma_host_t *b)
{
	return a->shape == b->shape && a->memory == b->memory &&
	       a->gpus == b->gpus && a->cpus_per_core == b->cpus_per_core &&
	       a->sockets == b->sockets && a->flags == b->flags &&
	       a->awaited == b->awaited &&
	       snuma_cores_equal(&a->usable, &b->usable) &&
	       !memcmp(a->capacity, b->capacity,
		       a->shape->node_count * sizeof(int)) &&
	       !memcmp(&a->devices, &b->devices, sizeof(a->devices));
}

void snuma_ledger_define(snuma_ledger_t *ledger, int number,
			 const snuma_spec_t *spec)
{
	snuma_host_t *host = &ledger->hosts[number];
	const snuma_shape_t *shape = spec->hardware.shape;
	int counts[SNUMA_MAX_DOMAINS];

	ledger->locals -= host->locals;
	ledger->overstated += spec->overstated - host->overstated;
	clear_host(host);
	*host = (snuma_host_t){
		.shape = shape,
		.memory = spec->memory,
		.gpus = spec->gpus,
		.cpus_per_core = spec->cpus_per_core,
		.sockets = spec->sockets,
		.flags = spec->hardware.flags,
		.awaited = spec->awaited,
		.odd = spec->odd,
		.weight = host->weight,
		.room = snuma_alloc(shape->node_count, sizeof(int64_t)),
		.capacity = snuma_alloc(shape->node_count, sizeof(int)),
		.usable = spec->usable,
		.overstated = spec->overstated,
		.devices = spec->hardware.devices,
	};
	if (host->devices.gpu_count != host->gpus)
		host->devices.gpu_count = 0;
	snuma_cores_and(&host->usable, &shape->domains[0].cores);
	host->core_count = snuma_cores_count(&host->usable);
	for (int node = 0; node < shape->node_count; node++) {
		host->capacity[node] =
			capacity_of(spec->hardware.memory[node], spec->reserve);
		host->room[node] = host->capacity[node];
	}
	host->make = number && are_twins(host, host - 1) ? host[-1].make :
							   ++ledger->makes;
	ledger->most_cpus = snuma_max(ledger->most_cpus,
				      host->core_count * host->cpus_per_core);
	snuma_shape_count(shape, &host->usable, counts);
	if (shape->levels & snuma_levels_of(SNUMA_NUMA))
		ledger->node_cpus = snuma_min(
			ledger->node_cpus, most_free(host, counts, SNUMA_NUMA));
	ledger->tier_count = 0;
	settle(ledger, number);
}

void snuma_ledger_weigh(snuma_ledger_t *ledger, int host, uint64_t weight)
{
	if (ledger->hosts[host].weight != weight)
		ledger->tier_count = 0;
	ledger->hosts[host].weight = weight;
}

static int by_weight(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static void build_tiers(snuma_ledger_t *ledger)
{
	uint64_t *weights = snuma_alloc(ledger->host_count, sizeof(uint64_t));
	int count = 0, distinct = 1;

	for (int i = 0; i < ledger->host_count; i++)
		if (ledger->hosts[i].shape &&
		    (!count || weights[count - 1] != ledger->hosts[i].weight))
			weights[count++] = ledger->hosts[i].weight;
	qsort(weights, count, sizeof(uint64_t), by_weight);
	for (int i = 1; i < count; i++)
		if (weights[i] != weights[distinct - 1])
			weights[distinct++] = weights[i];

	free(ledger->tiers);
	ledger->tier_count = snuma_min(distinct, SNUMA_MAX_TIERS);
	ledger->tiers = snuma_alloc((size_t)ledger->tier_count * ledger->words,
				    sizeof(uint64_t));
	for (int i = 0; i < ledger->host_count; i++) {
		const uint64_t *found;
		size_t tier;

		if (!ledger->hosts[i].shape)
			continue;
		found = bsearch(&ledger->hosts[i].weight, weights, distinct,
				sizeof(uint64_t), by_weight);
		tier = (size_t)(found - weights) * ledger->tier_count /
		       distinct;
		snuma_bits_set(ledger->tiers + tier * ledger->words, i);
	}
	free(weights);
}

const uint64_t *snuma_ledger_tiers(snuma_ledger_t *ledger, int *count)
{
	if (!ledger->tier_count)
		build_tiers(ledger);
	*count = ledger->tier_count;
	return ledger->tiers;
}

/* Returns how many holds the host has now. */
static int link_hold(snuma_host_t *host, snuma_hold_t *hold)
{
	snuma_hold_t **at = &host->holds;
	int count = 0;

	while (*at && (*at)->end < hold->end)
		at = &(*at)->next;
	hold->next = *at;
	*at = hold;
	snuma_each_hold(each, host)
		count++;
	return count;
}

static snuma_hold_t *unlink_hold(snuma_host_t *host, uint32_t job)
{
	snuma_hold_t **at = &host->holds, *hold;

	while (*at && (*at)->job != job)
		at = &(*at)->next;
	hold = *at;
	if (hold)
		*at = hold->next;
	return hold;
}

/* The guess must not depend on other jobs, or a rebuilt ledger would differ. */
static void book_unplanned(const snuma_host_t *host, snuma_hold_t *hold)
{
	const snuma_shape_t *shape = host->shape;
	snuma_claims_t none = {.shape = shape};
	int weights[SNUMA_MAX_NODES] = {0};

	snuma_each_core(core, &hold->cores)
		if (snuma_shape_home(shape, core) >= 0)
			weights[snuma_shape_home(shape, core)]++;
	hold->claim.set = 0;
	snuma_memory_book(&none, NULL, weights, &hold->claim, hold->booked);
	hold->claim.set = shape->all_nodes;
	hold->claim.local = false;
}

void snuma_ledger_take(snuma_ledger_t *ledger, int number,
		       const snuma_hold_t *model, const snuma_plan_t *plan)
{
	snuma_host_t *host = &ledger->hosts[number];
	int nodes = host->shape->node_count, count;
	snuma_hold_t *hold =
		snuma_alloc(1, sizeof(*hold) + nodes * sizeof(int));

	*hold = *model;
	snuma_cores_and(&hold->cores, &host->shape->domains[0].cores);
	hold->core_count = snuma_cores_count(&hold->cores);
	if (plan) {
		hold->claim.set = plan->set;
		hold->claim.memory = 0;
		for (int node = 0; node < nodes; node++) {
			hold->booked[node] = plan->booked[node];
			hold->claim.memory += plan->booked[node];
		}
	} else {
		book_unplanned(host, hold);
	}
	for (int node = 0; node < nodes; node++)
		host->room[node] -= hold->booked[node];

	count = link_hold(host, hold);
	if (count > ledger->claim_space) {
		ledger->claim_space = 2 * count;
		ledger->claims =
			snuma_resize(ledger->claims, ledger->claim_space,
				     sizeof(snuma_claim_t));
	}
	settle(ledger, number);
}

void snuma_ledger_close(snuma_ledger_t *ledger, int number, uint32_t job,
			time_t end)
{
	snuma_host_t *host = &ledger->hosts[number];
	snuma_hold_t *hold = snuma_ledger_find(ledger, number, job);

	if (!hold) {
		snuma_ledger_take(ledger, number,
				  &(snuma_hold_t){.job = job,
						  .end = end,
						  .cores = host->usable,
						  .closes = true},
				  NULL);
		return;
	}
	hold->closes = true;
	snuma_cores_or(&hold->cores, &host->usable);
	hold->core_count = snuma_cores_count(&hold->cores);
	settle(ledger, number);
}

void snuma_ledger_release(snuma_ledger_t *ledger, int number, uint32_t job)
{
	snuma_host_t *host = &ledger->hosts[number];
	snuma_hold_t *hold = unlink_hold(host, job);

	if (!hold)
		return;
	for (int node = 0; node < host->shape->node_count; node++)
		host->room[node] += hold->booked[node];
	free(hold);
	settle(ledger, number);
}

void snuma_ledger_set_end(snuma_ledger_t *ledger, int number, uint32_t job,
			  time_t end)
{
	snuma_host_t *host = &ledger->hosts[number];
	snuma_hold_t *hold = unlink_hold(host, job);

	if (!hold)
		return;
	hold->end = end;
	link_hold(host, hold);
	ledger->first_end[number] = host->holds->end;
}

static snuma_hold_t *find(const snuma_host_t *host, uint32_t job)
{
	snuma_each_hold(hold, host)
		if (hold->job == job)
			return hold;
	return NULL;
}

snuma_hold_t *snuma_ledger_find(snuma_ledger_t *ledger, int host, uint32_t job)
{
	return find(&ledger->hosts[host], job);
}

static bool has_holds_of(const snuma_host_t *a, const snuma_host_t *b)
{
	snuma_each_hold(x, b) {
		const snuma_hold_t *y = find(a, x->job);

		if (!y || !snuma_cores_equal(&x->cores, &y->cores) ||
		    x->memory != y->memory || x->gpus != y->gpus ||
		    x->gpu_set != y->gpu_set || x->shares != y->shares ||
		    x->closes != y->closes || x->claim.set != y->claim.set ||
		    x->claim.memory != y->claim.memory ||
		    x->claim.local != y->claim.local)
			return false;
	}
	return true;
}

static bool hosts_agree(const snuma_host_t *a, const snuma_host_t *b)
{
	if (a->shape != b->shape || !a->shape)
		return a->shape == b->shape;
	return snuma_cores_equal(&a->free, &b->free) &&
	       a->free_memory == b->free_memory &&
	       a->free_gpus == b->free_gpus &&
	       !memcmp(a->room, b->room,
		       a->shape->node_count * sizeof(int64_t)) &&
	       has_holds_of(a, b) && has_holds_of(b, a);
}

int snuma_ledger_compare(const snuma_ledger_t *a, const snuma_ledger_t *b)
{
	int common = snuma_min(a->host_count, b->host_count);

	for (int i = 0; i < common; i++)
		if (!hosts_agree(&a->hosts[i], &b->hosts[i]))
			return i;
	return a->host_count == b->host_count ? -1 : common;
}
