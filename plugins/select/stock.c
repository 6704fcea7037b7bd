/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/select/stock.h"

#include <pthread.h>

#include "src/common/plugin.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static plugin_handle_t handle = PLUGIN_INVALID_HANDLE;
static stock_t entry_points;

#define AS_SYMBOL(type, name, parameters, arguments) "select_p_" #name,

static void load(void)
{
	static const char *symbols[] = {FORWARDED(AS_SYMBOL)
						WRAPPED(AS_SYMBOL)};

	handle = plugin_load_and_link("select/cons_tres", SNUMA_COUNT(symbols),
				      symbols, (void **)&entry_points);
	/* Slurm does the same when a configured plugin is missing. */
	if (handle == PLUGIN_INVALID_HANDLE)
		fatal("select/cons_tres_numa needs select/cons_tres in PluginDir");
}

const stock_t *stock(void)
{
	pthread_once(&once, load);
	return &entry_points;
}

void stock_unload(void)
{
	plugin_unload(handle);
	handle = PLUGIN_INVALID_HANDLE;
}

int stock_job_test(const snuma_call_t *call)
{
	return stock()->job_test(call->job, call->hosts, call->min_nodes,
				 call->max_nodes, call->req_nodes, call->mode,
				 call->candidates, call->victims,
				 call->reserved, call->window);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): this is a definition */
#define AS_FORWARDER(type, name, parameters, arguments) \
	extern type select_p_##name parameters \
	{ \
		return stock()->name arguments; \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

FORWARDED(AS_FORWARDER)
