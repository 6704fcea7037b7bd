/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/view.h"

static bool is_gone(const snuma_hold_t *hold, const snuma_moment_t *moment)
{
	return (moment->at && hold->end <= moment->at) ||
	       (hold->rank && hold->rank <= moment->evict);
}

static bool lends_cores(const snuma_hold_t *hold, const snuma_moment_t *moment)
{
	return moment->sharing && !hold->closes &&
	       (hold->shares || hold->yields);
}

bool snuma_view_is_idle(const snuma_host_t *host, const snuma_moment_t *moment)
{
	snuma_each_hold(hold, host)
		if (!is_gone(hold, moment))
			return false;
	return true;
}

bool snuma_view_is_closed(const snuma_host_t *host,
			  const snuma_moment_t *moment)
{
	snuma_each_hold(hold, host)
		if (hold->closes && !is_gone(hold, moment))
			return true;
	return false;
}

snuma_totals_t snuma_view_totals(const snuma_host_t *host,
				 const snuma_moment_t *moment)
{
	snuma_totals_t totals = {host->free_count, host->free_gpus,
				 host->free_memory};

	if (moment->at == SNUMA_NEVER)
		return (snuma_totals_t){host->core_count, host->gpus,
					host->memory};
	if (snuma_moment_is_now(moment))
		return totals;
	snuma_each_hold(hold, host) {
		if (is_gone(hold, moment)) {
			totals.cores += hold->core_count;
			totals.gpus += hold->gpus;
			totals.memory += hold->memory;
		} else if (lends_cores(hold, moment)) {
			totals.cores += hold->core_count;
		} else if (!moment->evict && !moment->sharing) {
			break;
		}
	}
	totals.cores = snuma_min(totals.cores, host->core_count);
	return totals;
}

static snuma_gpus_t free_gpus(const snuma_host_t *host,
			      const snuma_moment_t *moment)
{
	snuma_gpus_t free = snuma_devices_all(&host->devices);

	for (const snuma_hold_t *hold = host->holds; hold && free;
	     hold = hold->next) {
		if (!is_gone(hold, moment))
			free &= hold->gpus && !hold->gpu_set ? 0 :
							       ~hold->gpu_set;
	}
	return free;
}

void snuma_view_host(snuma_view_t *view, snuma_ledger_t *ledger, int number,
		     const snuma_moment_t *moment,
		     const snuma_request_t *request)
{
	const snuma_host_t *host = &ledger->hosts[number];
	int nodes = host->shape->node_count;

	view->shape = snuma_shape_for(host->shape, request->kind);
	view->usable = view->whole = &host->usable;
	view->devices = &host->devices;
	view->free_gpus = free_gpus(host, moment);
	view->free = host->free;
	view->can_fence = host->flags & SNUMA_CAN_FENCE;
	view->guarded = snuma_request_is_local(request) || host->locals;
	view->claims = (snuma_claims_t){view->shape, host->capacity,
					ledger->claims, 0};
	memcpy(view->room, host->room, nodes * sizeof(int64_t));
	if (!view->guarded && snuma_moment_is_now(moment))
		return;

	view->free = host->usable;
	snuma_each_hold(hold, host) {
		if (is_gone(hold, moment)) {
			for (int node = 0; node < nodes; node++)
				view->room[node] += hold->booked[node];
			continue;
		}
		if (!lends_cores(hold, moment))
			snuma_cores_minus(&view->free, &hold->cores);
		if (view->guarded)
			view->claims.count = snuma_claims_add(
				ledger->claims, view->claims.count,
				&hold->claim);
	}
}
