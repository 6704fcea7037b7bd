/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/sizing.h"

#include "common/search.h"

/* Slurm keeps -c in 16 bits, less the values that stand for "none". */
#define MAX_CPUS_PER_TASK 65533

static void add(snuma_sizes_t *sizes, const snuma_request_t *request,
		int unit_cpus, int units)
{
	int64_t cpus = (int64_t)unit_cpus * request->units *
		       snuma_request_repeats(request);
	struct snuma_tally tally = {(int)snuma_min64(cpus, MAX_CPUS_PER_TASK),
				    (int64_t)unit_cpus * units};
	int at = 0;

	while (at < sizes->count &&
	       sizes->sizes[at].cpus_per_task != tally.cpus_per_task)
		at++;
	if (!tally.total || at == SNUMA_MAX_SIZES)
		return;
	if (at == sizes->count)
		sizes->count++;
	else
		tally.total += sizes->sizes[at].total;
	for (; at && sizes->sizes[at - 1].total < tally.total; at--)
		sizes->sizes[at] = sizes->sizes[at - 1];
	sizes->sizes[at] = tally;
}

void snuma_sizes_add(snuma_sizes_t *sizes, const snuma_request_t *request,
		     const snuma_shape_t *shape, const snuma_cores_t *usable,
		     int per_core)
{
	int type = request->unit_type, counts[SNUMA_MAX_DOMAINS];
	snuma_cores_t cores = *usable;

	if (type == SNUMA_ECORE)
		snuma_cores_and(&cores, &shape->ecores);
	if (type == SNUMA_PCORE)
		snuma_cores_minus(&cores, &shape->ecores);
	snuma_shape_count(shape, &cores, counts);
	if (type == SNUMA_THREAD)
		add(sizes, request, 1, counts[0] * per_core);
	else if (type == SNUMA_CORE || type >= SNUMA_LEVELS)
		add(sizes, request, per_core, counts[0]);
	else
		snuma_each_domain(domain, shape, type)
			add(sizes, request,
			    counts[domain->around[type]] * per_core, 1);
}

static snuma_sizes_t list_sizes(const snuma_offer_t *offer)
{
	int threads = offer->demand->threads_per_core;
	snuma_sizes_t sizes = {0};

	snuma_each_host(number, offer->hosts, offer->ledger->words) {
		const snuma_host_t *host = &offer->ledger->hosts[number];

		if (host->shape)
			snuma_sizes_add(&sizes, &offer->demand->request,
					host->shape, &host->usable,
					threads ?
						snuma_min(threads,
							  host->cpus_per_core) :
						host->cpus_per_core);
	}
	return sizes;
}

bool snuma_sizing_settle(const snuma_offer_t *offer, snuma_demand_t *demand,
			 const char *place, snuma_error_t *error)
{
	snuma_request_text_t flag =
		snuma_request_flag(&demand->request, SNUMA_OPTION_CPUS);
	snuma_offer_t empty = *offer;
	snuma_sizes_t sizes;

	if (!demand->request.units)
		return true;
	sizes = list_sizes(offer);
	if (!sizes.count)
		return snuma_fail(
			error,
			"%s: no host in %s is known to have any %s; use another type",
			flag.text, place,
			snuma_level_noun(demand->request.unit_type));
	empty.moment = SNUMA_EMPTY;
	empty.hopeful = true;
	for (int i = 0; i < sizes.count; i++) {
		if (!demand->cpus_given)
			demand->cpus_per_task = sizes.sizes[i].cpus_per_task;
		if (demand->cpus_per_task == sizes.sizes[i].cpus_per_task &&
		    (demand->cpus_given || snuma_search_succeeds(&empty))) {
			demand->cpus_given = true;
			return true;
		}
	}
	if (demand->cpus_given)
		return snuma_fail(
			error,
			"%s: that is %d CPUs in %s, and -c says %d; leave -c out",
			flag.text, sizes.sizes[0].cpus_per_task, place,
			demand->cpus_per_task);
	/* The job fits with none, and its refusal will speak of this one. */
	demand->cpus_per_task = sizes.sizes[0].cpus_per_task;
	demand->cpus_given = true;
	return true;
}
