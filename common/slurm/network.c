/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/network.h"

#include <search.h>
#include <stdlib.h>

#include "common/words.h"
#include "src/interfaces/topology.h"

#define MAX_LISTED (1 << 20) /* hosts, over all lines */

void snuma_network_free(snuma_network_t *network)
{
	for (int i = 0; i < network->line_count; i++) {
		xfree(network->lines[i].name);
		xfree(network->lines[i].type);
		xfree(network->lines[i].hosts);
		xfree(network->lines[i].members);
	}
	free(network->lines);
	xfree(network->types);
	xfree(network->usual_type);
}

static bool read_types(const char *at, snuma_grains_t *grains,
		       snuma_error_t *error)
{
	do {
		char *name = grains->names[grains->count];

		if (!snuma_grains_take_name(&at, name, error))
			return false;
		if (snuma_grains_find(grains, name) >= 0)
			return snuma_fail(error, "it has %s twice", name);
	} while (++grains->count < SNUMA_MAX_GRAINS &&
		 snuma_take_mark(&at, ','));
	return snuma_take_end(&at) ||
	       snuma_fail(error, "use up to %d names, with commas between",
			  SNUMA_MAX_GRAINS);
}

/* Levels of Slurm's that the site has not named go by their numbers. */
static bool read_grains(const snuma_network_t *network, int levels,
			snuma_grains_t *grains, snuma_error_t *error)
{
	snuma_error_t cause;

	*grains = (snuma_grains_t){0};
	if (network->types && !read_types(network->types, grains, &cause))
		return snuma_fail(error, "UnitTypes=%s: %s", network->types,
				  cause.text);
	if (network->usual_type)
		grains->usual = snuma_grains_find(grains, network->usual_type);
	if (grains->usual < 0)
		return snuma_fail(error,
				  "DefaultUnitType=%s: use one of UnitTypes=",
				  network->usual_type);
	for (; grains->count < levels; grains->count++)
		sprintf(grains->names[grains->count], "level%d", grains->count);
	return true;
}

struct building {
	snuma_units_t *units;
	const snuma_roll_t *roll;
	const char *key; /* with which a unit's line starts */
	snuma_error_t *error;
};

static const char *name_of(const struct building *building, int unit)
{
	return building->units->units[unit].name;
}

static bool join_hosts(const struct building *building, int unit,
		       const char *list)
{
	hostlist_t *names = hostlist_create(list);
	int other = -1;

	if (!names)
		return snuma_fail(building->error,
				  "%s=%s: Nodes=%s is not a list of hosts",
				  building->key, name_of(building, unit), list);
	for (char *name; other < 0 && (name = hostlist_shift(names));
	     free(name)) {
		int host = building->roll->find(name, building->roll->context);

		if (host >= 0)
			other = snuma_units_join(building->units, unit, host);
		if (other >= 0)
			snuma_fail(building->error,
				   "%s=%s: host %s is in %s too", building->key,
				   name_of(building, unit), name,
				   name_of(building, other));
	}
	hostlist_destroy(names);
	return other < 0;
}

static bool nest(const struct building *building)
{
	int unit = snuma_units_nest(building->units);

	return unit < 0 ||
	       snuma_fail(
		       building->error, "%s=%s: only a part of it is in %s",
		       building->key, name_of(building, unit),
		       name_of(building, building->units->units[unit].parent));
}

/* The lines of numa.conf, whose numbers are those of their units. */
struct listing {
	struct building building;
	const snuma_unit_line_t *lines;
	struct hsearch_data by_name;
	int *owners; /* the line that has each among its members, or -1 */
};

static bool add_line(struct listing *listing, const snuma_unit_line_t *line)
{
	snuma_units_t *units = listing->building.units;
	snuma_error_t *error = listing->building.error;
	int grain =
		line->type ? snuma_grains_find(&units->grains, line->type) : 0;
	ENTRY *entry;

	if (!units->grains.count)
		return snuma_fail(error, "UnitName=%s: UnitTypes= is missing",
				  line->name);
	if (grain < 0)
		return snuma_fail(error,
				  "UnitName=%s: there is no Type=%s; use %s",
				  line->name, line->type,
				  snuma_grains_list(&units->grains).text);
	if (!line->type && units->grains.count > 1)
		return snuma_fail(error, "UnitName=%s: Type= is missing",
				  line->name);
	if (!line->hosts && !line->members)
		return snuma_fail(error,
				  "UnitName=%s: Nodes= or Units= is missing",
				  line->name);
	hsearch_r((ENTRY){line->name, (void *)line}, ENTER, &entry,
		  &listing->by_name);
	if (entry->data != line)
		return snuma_fail(error, "UnitName=%s: it has two lines",
				  line->name);
	listing->owners[snuma_units_add(units, line->name, grain)] = -1;
	return true;
}

static bool adopt(struct listing *listing, int owner, char *name)
{
	const char *own = listing->lines[owner].name;
	snuma_error_t *error = listing->building.error;
	ENTRY *entry;
	int member;

	if (!hsearch_r((ENTRY){name, NULL}, FIND, &entry, &listing->by_name))
		return snuma_fail(error, "UnitName=%s: there is no unit %s",
				  own, name);
	member = (int)((const snuma_unit_line_t *)entry->data - listing->lines);
	if (listing->owners[member] >= 0 && listing->owners[member] != owner)
		return snuma_fail(error, "UnitName=%s: unit %s is in %s too",
				  own, name,
				  listing->lines[listing->owners[member]].name);
	for (int at = owner, depth = 0; at >= 0 && depth <= SNUMA_MAX_GRAINS;
	     at = listing->owners[at], depth++)
		if (at == member)
			return snuma_fail(
				error,
				"UnitName=%s: it lies within %s, so that is a loop",
				own, name);
	listing->owners[member] = owner;
	return true;
}

static bool adopt_members(struct listing *listing, int owner)
{
	const snuma_unit_line_t *line = &listing->lines[owner];
	hostlist_t *names = hostlist_create(line->members);
	bool ok = names || snuma_fail(listing->building.error,
				      "UnitName=%s: Units=%s is not a list",
				      line->name, line->members);

	for (char *name; ok && (name = hostlist_shift(names)); free(name))
		ok = adopt(listing, owner, name);
	FREE_NULL_HOSTLIST(names);
	return ok;
}

/* A line's hosts are those of every unit around it too. */
static bool fill_line(const struct listing *listing, int line)
{
	const snuma_units_t *units = listing->building.units;
	const char *hosts = listing->lines[line].hosts;

	for (int at = line; at >= 0; at = listing->owners[at]) {
		int owner = listing->owners[at];

		if (owner >= 0 &&
		    units->units[owner].grain <= units->units[at].grain)
			return snuma_fail(
				listing->building.error,
				"UnitName=%s: its member %s is not of a finer type; UnitTypes= runs from fine to coarse",
				units->units[owner].name,
				units->units[at].name);
		if (hosts && !join_hosts(&listing->building, at, hosts))
			return false;
	}
	return true;
}

static bool read_lines(const snuma_network_t *network,
		       const struct building *building)
{
	int count = network->line_count;
	struct listing listing = {*building,
				  network->lines,
				  {0},
				  snuma_alloc(count, sizeof(int))};
	bool ok = hcreate_r(2 * (size_t)count, &listing.by_name);

	for (int i = 0; ok && i < count; i++)
		ok = add_line(&listing, &network->lines[i]);
	for (int i = 0; ok && i < count; i++)
		ok = !network->lines[i].members || adopt_members(&listing, i);
	for (int i = 0; ok && i < count; i++)
		ok = fill_line(&listing, i);
	hdestroy_r(&listing.by_name);
	free(listing.owners);
	return ok;
}

char *snuma_network_print(topo_info_response_msg_t *message)
{
	snuma_text_t text;
	FILE *out = snuma_text_open(&text);
	const dynamic_plugin_data_t *data = message->topo_info;

	if (data && (data->plugin_id == TOPOLOGY_PLUGIN_TREE ||
		     data->plugin_id == TOPOLOGY_PLUGIN_BLOCK))
		snuma_print_topology(out, message);
	slurm_free_topo_info_msg(message);
	return snuma_text_close(&text);
}

/* A line of Slurm's, cut up in place. */
struct printed {
	const char *name, *hosts;
	long level; /* of a block, at first its size */
};

static struct printed read_printed(char *line)
{
	struct printed printed = {.hosts = ""};

	while (line) {
		char *value = strsep(&line, " "), *key = strsep(&value, "=");

		if (!printed.name)
			printed.name = value;
		else if (value && !strcmp(key, "Nodes"))
			printed.hosts = value;
		else if (value &&
			 (!strcmp(key, "Level") || !strcmp(key, "BlockSize")))
			printed.level = strtol(value, NULL, 10);
	}
	return printed;
}

static int by_hosts(const void *a, const void *b)
{
	const struct printed *x = a, *y = b;

	return x->level != y->level ? (int)(x->level - y->level) :
				      strcmp(x->hosts, y->hosts);
}

static void keep(void *item)
{
	(void)item;
}

/*
 * The spines of a fat tree have the same hosts, and the first stands for all.
 */
static bool add_printed(const struct building *building,
			const struct printed *lines, int count)
{
	void *seen = NULL;
	bool ok = true;

	for (const struct printed *line = lines; ok && line < lines + count;
	     line++)
		if (*(const void **)tsearch(line, &seen, by_hosts) == line)
			ok = join_hosts(building,
					snuma_units_add(building->units,
							line->name,
							(int)line->level),
					line->hosts);
	tdestroy(seen, keep);
	return ok;
}

/* Returns the lines, to be freed, with levels that count from 0. */
static struct printed *cut_up(char *text, bool blocks, int *count, int *levels)
{
	struct printed *lines = NULL;
	long size = -1;

	for (*count = *levels = 0; text;) {
		struct printed line = read_printed(strsep(&text, "\n"));

		if (!line.name)
			continue;
		if (blocks) {
			*levels += line.level != size;
			size = line.level;
			line.level = *levels - 1;
		}
		*levels = snuma_max(*levels, (int)line.level + 1);
		if (*count % 1024 == 0)
			lines = snuma_resize(lines, *count + 1024,
					     sizeof(line));
		lines[(*count)++] = line;
	}
	return lines;
}

/* Slurm's tree lets no job span switches that are not joined. */
static void note_tree(snuma_units_t *units, const snuma_roll_t *roll)
{
	const char *parameters = slurm_conf.topology_param;

	units->is_tree = !xstrcasestr(parameters, "dragonfly");
	units->apart = !xstrcasestr(parameters, "TopoOptional");
	for (int i = 0; i < units->count; i++)
		if (units->units[i].host_count == roll->named)
			units->apart = false;
}

static bool read_topology(const snuma_network_t *network, const char *topology,
			  struct building *building)
{
	bool blocks = !xstrncmp(topology, "Block", 5), ok;
	char *text = snuma_copy(topology);
	snuma_grains_t grains;
	int count, levels;
	struct printed *lines = cut_up(text, blocks, &count, &levels);

	building->key = blocks ? "BlockName" : "SwitchName";
	ok = (levels <= SNUMA_MAX_GRAINS ||
	      snuma_fail(building->error,
			 "Slurm's topology has more than %d levels",
			 SNUMA_MAX_GRAINS)) &&
	     read_grains(network, levels, &grains, building->error);
	if (ok) {
		building->units =
			snuma_units_create(&grains, building->roll->count);
		ok = add_printed(building, lines, count);
	}
	if (ok && !blocks)
		note_tree(building->units, building->roll);
	free(lines);
	free(text);
	return ok;
}

snuma_units_t *snuma_network_units(const snuma_network_t *network,
				   const char *topology,
				   const snuma_roll_t *roll,
				   snuma_error_t *error)
{
	struct building building = {NULL, roll, "UnitName", error};
	snuma_grains_t grains;
	bool ok = false;

	error->text[0] = '\0';
	if (!network->line_count) {
		ok = topology && *topology &&
		     read_topology(network, topology, &building);
	} else if (read_grains(network, 0, &grains, error)) {
		building.units = snuma_units_create(&grains, roll->count);
		ok = read_lines(network, &building);
	}
	if (ok && nest(&building))
		return building.units;
	snuma_units_destroy(building.units);
	return NULL;
}

/* Gives each name that is asked for a number. */
struct enrolment {
	struct hsearch_data by_name;
	char **names;
	int count;
};

static int enrol(const char *name, void *context)
{
	struct enrolment *hosts = context;
	char **next = &hosts->names[hosts->count];
	ENTRY *entry;

	if (!hsearch_r((ENTRY){(char *)name, NULL}, FIND, &entry,
		       &hosts->by_name)) {
		*next = snuma_copy(name);
		hsearch_r((ENTRY){*next, next}, ENTER, &entry, &hosts->by_name);
		hosts->count++;
	}
	return (int)((char **)entry->data - hosts->names);
}

bool snuma_network_check(const snuma_network_t *network, snuma_error_t *error)
{
	struct enrolment hosts = {0};
	snuma_roll_t roll = {.find = enrol, .context = &hosts};
	snuma_grains_t grains;

	if (!network->line_count)
		return read_grains(network, 0, &grains, error);
	for (int i = 0; i < network->line_count; i++) {
		hostlist_t *names = hostlist_create(network->lines[i].hosts);

		roll.count += names ? hostlist_count(names) : 0;
		FREE_NULL_HOSTLIST(names);
		if (roll.count > MAX_LISTED)
			return snuma_fail(
				error,
				"UnitName=%s: the units list more than %d hosts",
				network->lines[i].name, MAX_LISTED);
	}
	hosts.names = snuma_alloc(roll.count + 1, sizeof(char *));
	hcreate_r(2 * (size_t)roll.count + 1, &hosts.by_name);
	snuma_units_destroy(snuma_network_units(network, NULL, &roll, error));
	hdestroy_r(&hosts.by_name);
	while (hosts.count)
		free(hosts.names[--hosts.count]);
	free(hosts.names);
	return !error->text[0];
}
