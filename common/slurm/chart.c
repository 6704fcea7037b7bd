/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/chart.h"

#include <stdlib.h>

#include "common/slurm/ctld.h"

void snuma_chart_free(snuma_chart_t *chart)
{
	free(chart->topology);
}

static char *print_topology(void)
{
	topo_info_response_msg_t *message;
	int plugin = topology_get_plugin_id(), count = 0;

	if (plugin == TOPOLOGY_PLUGIN_TREE || plugin == TOPOLOGY_PLUGIN_BLOCK)
		snuma_topology_get(TOPO_DATA_REC_CNT, &count);
	if (!count)
		return NULL;
	message = xmalloc(sizeof(*message));
	snuma_topology_get(TOPO_DATA_TOPOLOGY_PTR, &message->topo_info);
	return snuma_network_print(message);
}

static uint64_t hash_names(void)
{
	const node_record_t *node;
	uint64_t hash = 0;

	for (int i = 0; (node = next_node(&i)); i++) {
		hash = hash * 1000003 + i;
		for (const char *at = node->name; *at; at++)
			hash = hash * 257 + (unsigned char)*at;
	}
	return hash;
}

bool snuma_chart_update(snuma_chart_t *chart, const snuma_conf_t *conf)
{
	bool listed = snuma_conf_network(conf)->line_count;
	snuma_chart_t now = {listed ? NULL : print_topology(), 0, false};

	if (listed || now.topology)
		now.names = hash_names();
	if (now.names == chart->names &&
	    !xstrcmp(now.topology, chart->topology)) {
		snuma_chart_free(&now);
		return false;
	}
	snuma_chart_free(chart);
	*chart = now;
	return true;
}

static int find_host(const char *name, void *unused)
{
	const node_record_t *node = find_node_record2((char *)name);

	(void)unused;
	return node ? (int)node->index : -1;
}

snuma_units_t *snuma_chart_draw(snuma_chart_t *chart, const snuma_conf_t *conf)
{
	snuma_roll_t roll = {node_record_count, active_node_record_count,
			     find_host, NULL};
	snuma_error_t cause;
	snuma_units_t *units = snuma_network_units(
		snuma_conf_network(conf), chart->topology, &roll, &cause);

	if (cause.text[0] && !chart->complained)
		error("select/cons_tres_numa: %s. So there are no units: --cu is refused, and Slurm chooses the hosts of parallel jobs",
		      cause.text);
	chart->complained = true;
	return units;
}
