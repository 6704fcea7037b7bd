/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/conf.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/slurm/conffile.h"
#include "common/slurm/journal.h"

#define MAX_RESERVE 50
#define UNSET (-1)

/* What the cluster or one partition sets. */
struct settings {
	char *partition;
	int mode, fill;
	snuma_request_t defaults;
	snuma_access_t *exclusive, *excl;
};

struct topology {
	hostlist_t *hosts;
	snuma_probe_t *probe;
	/* Hosts of one line are mostly defined alike, so one report is kept. */
	snuma_numbering_t numbering;
	char *report;

	snuma_level_t gpu_level;
	int gpus[SNUMA_MAX_GPUS], gpu_count;
};

struct snuma_conf {
	struct settings cluster;
	struct settings *partitions;
	int partition_count;
	struct topology *topologies;
	int topology_count;
	snuma_network_t network;
	int reserve;
	int audit;
	char *log;
	char *fault;
};

static const char *const mode_names[] = {"on", "observe", "off", NULL};
static const char *const fill_names[] = {"busy", "idle", NULL};
static const char *const flag_names[] = {"no", "yes", NULL};
static const char *const option_keys[] = {"DefaultScope", "DefaultDist",
					  "DefaultMem"};

#define STRING_KEY(name) \
	{ \
		.key = (name), .type = S_P_STRING \
	}
#define POLICY_KEYS \
	STRING_KEY("Mode"), STRING_KEY("Fill"), STRING_KEY("DefaultScope"), \
		STRING_KEY("DefaultDist"), STRING_KEY("DefaultMem"), \
		STRING_KEY("AllowExclusive"), \
		STRING_KEY("AllowExclusiveUnits")
#define LINE_KEY(name) \
	{ \
		.key = (name), .type = S_P_ARRAY, .handler = parse_line, \
		.destroy = free_line \
	}

/*
 * A PartitionName, NodeName or UnitName line: the name, and the keys that
 * follow it.
 */
struct line {
	char *name;
	s_p_hashtbl_t *table;
};

static void free_line(void *data)
{
	struct line *line = data;

	s_p_hashtbl_destroy(line->table);
	xfree(line->name);
	xfree(line);
}

static int parse_line(void **data, slurm_parser_enum_t type, const char *key,
		      const char *value, const char *text, char **leftover)
{
	static const s_p_options_t partition_keys[] = {POLICY_KEYS, {0}};
	static const s_p_options_t node_keys[] = {STRING_KEY("Topology"),
						  STRING_KEY("GpuL3"),
						  STRING_KEY("GpuNuma"),
						  {0}};
	static const s_p_options_t unit_keys[] = {STRING_KEY("Type"),
						  STRING_KEY("Nodes"),
						  STRING_KEY("Units"),
						  {0}};
	struct line *line = xmalloc(sizeof(*line));

	(void)type;
	(void)text;
	line->name = xstrdup(value);
	line->table = s_p_hashtbl_create(
		!xstrcasecmp(key, "NodeName") ? node_keys :
		!xstrcasecmp(key, "UnitName") ? unit_keys :
						partition_keys);
	if (!s_p_parse_line(line->table, *leftover, leftover)) {
		free_line(line);
		return -1;
	}
	*data = line;
	return 1;
}

static bool read_choice(const s_p_hashtbl_t *table, const char *key,
			const char *const *names, int *choice,
			snuma_error_t *error)
{
	char *value = NULL, *known = NULL;
	bool found = false;

	if (!s_p_get_string(&value, key, table))
		return true;
	for (int i = 0; names[i] && !found; i++) {
		xstrfmtcat(known, "%s%s",
			   !i           ? "" :
			   names[i + 1] ? ", " :
					  " or ",
			   names[i]);
		found = !xstrcasecmp(value, names[i]);
		*choice = i;
	}
	if (!found)
		snuma_fail(error, "%s=%s: use %s", key, value, known);
	xfree(value);
	xfree(known);
	return found;
}

static bool read_access(const s_p_hashtbl_t *table, const char *key,
			snuma_access_t **access, snuma_error_t *error)
{
	snuma_error_t cause;
	char *value = NULL;

	if (!s_p_get_string(&value, key, table))
		return true;
	snuma_access_destroy(*access);
	*access = snuma_access_create(value, &cause);
	if (!*access)
		snuma_fail(error, "%s=%s: %s", key, value, cause.text);
	xfree(value);
	return *access;
}

static bool read_settings(const s_p_hashtbl_t *table, struct settings *settings,
			  snuma_error_t *error)
{
	bool ok = read_choice(table, "Mode", mode_names, &settings->mode,
			      error) &&
		  read_choice(table, "Fill", fill_names, &settings->fill,
			      error) &&
		  read_access(table, "AllowExclusive", &settings->exclusive,
			      error) &&
		  read_access(table, "AllowExclusiveUnits", &settings->excl,
			      error);

	for (int option = 0; ok && option < SNUMA_COUNT(option_keys);
	     option++) {
		snuma_error_t cause;
		char *value = NULL;

		if (s_p_get_string(&value, option_keys[option], table) &&
		    !snuma_request_set(&settings->defaults, option, value,
				       &cause))
			ok = snuma_fail(error, "%s=%s: %s", option_keys[option],
					value, cause.text);
		xfree(value);
	}
	return ok;
}

static struct settings *find_partition(const snuma_conf_t *conf,
				       const char *name)
{
	for (int i = 0; i < conf->partition_count; i++)
		if (!xstrcmp(conf->partitions[i].partition, name))
			return &conf->partitions[i];
	return NULL;
}

static bool read_partitions(const s_p_hashtbl_t *table, snuma_conf_t *conf,
			    snuma_error_t *error)
{
	struct line **lines = NULL;
	int count = 0;

	s_p_get_array((void ***)&lines, &count, "PartitionName", table);
	conf->partitions = snuma_alloc(count, sizeof(struct settings));
	for (int i = 0; i < count; i++) {
		struct settings *settings =
			find_partition(conf, lines[i]->name);
		snuma_error_t cause;

		if (!settings) {
			settings = &conf->partitions[conf->partition_count++];
			*settings = (struct settings){
				.partition = xstrdup(lines[i]->name),
				.mode = UNSET,
				.fill = UNSET};
		}
		if (!read_settings(lines[i]->table, settings, &cause))
			return snuma_fail(error, "PartitionName=%s %s",
					  lines[i]->name, cause.text);
	}
	return true;
}

static bool read_gpus(const struct line *line, const char *key,
		      snuma_level_t level, struct topology *topology,
		      snuma_error_t *error)
{
	char *value = NULL, *end;
	bool ok = true;

	if (!s_p_get_string(&value, key, line->table))
		return true;
	if (topology->gpu_count)
		ok = snuma_fail(error, "give GpuL3= or GpuNuma=, and not both");
	topology->gpu_level = level;
	for (const char *at = value; ok && at; at = *end ? end + 1 : NULL) {
		long id = strtol(at, &end, 10);

		ok = end > at && (!*end || *end == ',') && id >= 0 &&
		     id <= SNUMA_MAX_NODE_ID &&
		     topology->gpu_count < SNUMA_MAX_GPUS;
		if (ok)
			topology->gpus[topology->gpu_count++] = (int)id;
		else
			snuma_fail(
				error,
				"%s=%s: use a number for each of up to %d GPUs, with commas between",
				key, value, SNUMA_MAX_GPUS);
	}
	xfree(value);
	return ok;
}

static bool read_topology(const struct line *line, struct topology *topology,
			  snuma_error_t *error)
{
	char *name = NULL, *path;

	topology->hosts = hostlist_create(line->name);
	if (!topology->hosts)
		return snuma_fail(error, "that is not a list of hosts");
	if (!read_gpus(line, "GpuL3", SNUMA_L3, topology, error) ||
	    !read_gpus(line, "GpuNuma", SNUMA_NUMA, topology, error))
		return false;
	if (!s_p_get_string(&name, "Topology", line->table))
		return topology->gpu_count ||
		       snuma_fail(error,
				  "Topology=, GpuL3= or GpuNuma= is missing");
	path = get_extra_conf_path(name);
	topology->probe = snuma_probe_create(path, error);
	xfree(name);
	xfree(path);
	return topology->probe;
}

static bool read_topologies(const s_p_hashtbl_t *table, snuma_conf_t *conf,
			    snuma_error_t *error)
{
	struct line **lines = NULL;
	int count = 0;

	s_p_get_array((void ***)&lines, &count, "NodeName", table);
	conf->topologies = snuma_alloc(count, sizeof(struct topology));
	conf->topology_count = count;
	for (int i = 0; i < count; i++) {
		snuma_error_t cause;

		if (!read_topology(lines[i], &conf->topologies[i], &cause))
			return snuma_fail(error, "NodeName=%s: %s",
					  lines[i]->name, cause.text);
	}
	return true;
}

static bool read_network(const s_p_hashtbl_t *table, snuma_network_t *network,
			 snuma_error_t *error)
{
	struct line **lines = NULL;

	s_p_get_string(&network->types, "UnitTypes", table);
	s_p_get_string(&network->usual_type, "DefaultUnitType", table);
	s_p_get_array((void ***)&lines, &network->line_count, "UnitName",
		      table);
	network->lines =
		snuma_alloc(network->line_count, sizeof(snuma_unit_line_t));
	for (int i = 0; i < network->line_count; i++) {
		snuma_unit_line_t *line = &network->lines[i];

		line->name = xstrdup(lines[i]->name);
		s_p_get_string(&line->type, "Type", lines[i]->table);
		s_p_get_string(&line->hosts, "Nodes", lines[i]->table);
		s_p_get_string(&line->members, "Units", lines[i]->table);
	}
	return snuma_network_check(network, error);
}

static bool read_reserve(const s_p_hashtbl_t *table, snuma_conf_t *conf,
			 snuma_error_t *error)
{
	char *value = NULL, *end;
	long percent;
	bool ok;

	if (!s_p_get_string(&value, "KernelReserve", table))
		return true;
	percent = strtol(value, &end, 10);
	ok = end != value && (!*end || !xstrcmp(end, "%")) && percent >= 0 &&
	     percent <= MAX_RESERVE;
	if (ok)
		conf->reserve = (int)percent;
	else
		snuma_fail(error,
			   "KernelReserve=%s: use a percentage from 0 to %d",
			   value, MAX_RESERVE);
	xfree(value);
	return ok;
}

static bool read_log(const s_p_hashtbl_t *table, snuma_conf_t *conf,
		     snuma_error_t *error)
{
	return !s_p_get_string(&conf->log, "LogFile", table) ||
	       conf->log[0] == '/' || !xstrcasecmp(conf->log, "none") ||
	       snuma_fail(error, "LogFile=%s: use a full path, or none",
			  conf->log);
}

static bool read_file(const char *path, snuma_conf_t *conf,
		      snuma_error_t *error)
{
	static const s_p_options_t keys[] = {
		POLICY_KEYS,
		STRING_KEY("KernelReserve"),
		STRING_KEY("Audit"),
		STRING_KEY("LogFile"),
		STRING_KEY("UnitTypes"),
		STRING_KEY("DefaultUnitType"),
		LINE_KEY("PartitionName"),
		LINE_KEY("NodeName"),
		LINE_KEY("UnitName"),
		{0},
	};
	s_p_hashtbl_t *table = s_p_hashtbl_create(keys);
	bool ok =
		snuma_conffile_parse(table, path, error) &&
		read_log(table, conf, error) &&
		read_settings(table, &conf->cluster, error) &&
		read_reserve(table, conf, error) &&
		read_choice(table, "Audit", flag_names, &conf->audit, error) &&
		read_partitions(table, conf, error) &&
		read_network(table, &conf->network, error) &&
		read_topologies(table, conf, error);

	s_p_hashtbl_destroy(table);
	return ok;
}

static snuma_conf_t *create(void)
{
	snuma_conf_t *conf = snuma_alloc(1, sizeof(*conf));

	conf->reserve = SNUMA_DEFAULT_RESERVE;
	return conf;
}

snuma_conf_t *snuma_conf_read(const char *path)
{
	snuma_conf_t *conf = create();
	snuma_error_t error;

	if ((!access(path, F_OK) || errno != ENOENT) &&
	    !read_file(path, conf, &error)) {
		snuma_conf_destroy(conf);
		conf = create();
		conf->fault = snuma_text_tame(
			snuma_format("%s: %s", path, error.text));
	}
	return conf;
}

snuma_conf_t *snuma_conf_load(void)
{
	char *path = get_extra_conf_path("numa.conf");
	snuma_conf_t *conf = snuma_conf_read(path);

	xfree(path);
	return conf;
}

void snuma_conf_destroy(snuma_conf_t *conf)
{
	if (!conf)
		return;
	for (int i = 0; i < conf->partition_count; i++) {
		xfree(conf->partitions[i].partition);
		snuma_access_destroy(conf->partitions[i].exclusive);
		snuma_access_destroy(conf->partitions[i].excl);
	}
	snuma_access_destroy(conf->cluster.exclusive);
	snuma_access_destroy(conf->cluster.excl);
	snuma_network_free(&conf->network);
	xfree(conf->log);
	for (int i = 0; i < conf->topology_count; i++) {
		FREE_NULL_HOSTLIST(conf->topologies[i].hosts);
		snuma_probe_destroy(conf->topologies[i].probe);
		free(conf->topologies[i].report);
	}
	free(conf->partitions);
	free(conf->topologies);
	free(conf->fault);
	free(conf);
}

const char *snuma_conf_fault(const snuma_conf_t *conf)
{
	return conf->fault;
}

snuma_policy_t snuma_conf_apply(const snuma_conf_t *conf, const char *partition,
				snuma_request_t *request)
{
	const struct settings *own = find_partition(conf, partition);
	snuma_policy_t policy = {conf->cluster.mode, conf->cluster.fill,
				 conf->cluster.exclusive, conf->cluster.excl};

	if (own && own->mode != UNSET)
		policy.mode = own->mode;
	if (own && own->fill != UNSET)
		policy.fill = own->fill;
	if (own && own->exclusive)
		policy.exclusive = own->exclusive;
	if (own && own->excl)
		policy.excl = own->excl;

	if (conf->fault &&
	    (!request->given || request->exclusive[SNUMA_FROM_JOBS] ||
	     request->cu.count))
		policy.mode = SNUMA_MODE_OFF;
	if (own && policy.mode == SNUMA_MODE_ON)
		snuma_request_default(request, &own->defaults);
	if (policy.mode == SNUMA_MODE_ON)
		snuma_request_default(request, &conf->cluster.defaults);
	return policy;
}

const snuma_network_t *snuma_conf_network(const snuma_conf_t *conf)
{
	return &conf->network;
}

int snuma_conf_reserve(const snuma_conf_t *conf)
{
	return conf->reserve;
}

bool snuma_conf_audits(const snuma_conf_t *conf)
{
	return conf->audit;
}

bool snuma_conf_log(const snuma_conf_t *conf, char **path)
{
	*path = conf->log ?
			xstrdup(conf->log) :
			snuma_journal_path(slurm_conf.slurmctld_logfile, NULL);
	return xstrcasecmp(conf->log, "none");
}

bool snuma_conf_place_gpus(const snuma_conf_t *conf, const char *host,
			   snuma_hardware_t *hardware, snuma_error_t *error)
{
	for (int i = conf->topology_count - 1; i >= 0; i--) {
		const struct topology *line = &conf->topologies[i];

		if (line->gpu_count && hostlist_find(line->hosts, host) >= 0)
			return snuma_hardware_place_gpus(
				hardware, line->gpu_level, line->gpus,
				line->gpu_count, error);
	}
	return true;
}

const char *snuma_conf_stray_partition(const snuma_conf_t *conf,
				       bool (*exists)(const char *name))
{
	for (int i = 0; i < conf->partition_count; i++)
		if (!exists(conf->partitions[i].partition))
			return conf->partitions[i].partition;
	return NULL;
}

const char *snuma_conf_report(snuma_conf_t *conf, const char *host,
			      const snuma_numbering_t *numbering,
			      snuma_error_t *error)
{
	error->text[0] = '\0';
	for (int i = conf->topology_count - 1; i >= 0; i--) {
		struct topology *topology = &conf->topologies[i];

		if (!topology->probe ||
		    hostlist_find(topology->hosts, host) < 0)
			continue;
		if (!topology->report ||
		    topology->numbering.cores != numbering->cores ||
		    topology->numbering.threads != numbering->threads ||
		    topology->numbering.memory != numbering->memory) {
			free(topology->report);
			topology->numbering = *numbering;
			topology->report = snuma_probe_report(topology->probe,
							      numbering, error);
		}
		return topology->report;
	}
	return NULL;
}
