/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * snuma log: a job's story, from the logs of the controller and of its hosts.
 */
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "common/slurm/api.h"
#include "common/slurm/conf.h"
#include "common/slurm/journal.h"
#include "contrib/snuma/command.h"
#include "src/common/uid.h"

#define CHUNK (1 << 20)

struct reading {
	const options_t *options;
	glob_t files;
	const char *needle; /* that a line must have, or NULL */
	json_object *events;
	bool may_see_all;
	int damaged;
	bool ok;
};

static bool is_selected(const struct reading *reading, json_object *event)
{
	const options_t *options = reading->options;
	bool has_user = json_text(event, "uid");
	uid_t user = (uid_t)json_number(event, "uid");

	if (!reading->may_see_all && (!has_user || user != getuid()))
		return false;
	return (!options->users ||
		(has_user &&
		 lists_meet(options->users, uid_to_string_cached(user)))) &&
	       (!options->partitions ||
		lists_meet(options->partitions, json_text(event, "partition")));
}

static void read_line(struct reading *reading, const char *line)
{
	json_object *event = json_tokener_parse(line);

	if (!json_text(event, "time") || !json_text(event, "event"))
		reading->damaged++;
	else if (is_selected(reading, event))
		json_object_array_add(reading->events, json_object_get(event));
	json_object_put(event);
}

/*
 * Reads the whole lines of a text that have the needle. Returns what is left.
 */
static char *read_lines(struct reading *reading, char *text, char *end)
{
	const char *needle = reading->needle ? reading->needle : "";
	char *last = memrchr(text, '\n', end - text), *found;

	while (last && text < last &&
	       (found = memmem(text, last - text, needle, strlen(needle)))) {
		char *start = memrchr(text, '\n', found - text);

		start = start ? start + 1 : text;
		text = memchr(found, '\n', last + 1 - found);
		*text++ = '\0';
		if (start[strspn(start, " \r")])
			read_line(reading, start);
	}
	return last ? last + 1 : text;
}

/* zlib reads a rotated file whether or not it is compressed. */
static void read_file(struct reading *reading, const char *path)
{
	gzFile file = gzopen(path, "rbe");
	char *text = NULL;
	size_t kept = 0;
	int got = file ? 1 : -1;

	while (got > 0) {
		char *rest;

		text = snuma_resize(text, kept + CHUNK, 1);
		got = gzread(file, text + kept, CHUNK);
		if (got <= 0)
			text[kept++] = '\n';
		kept += snuma_max(got, 0);
		rest = read_lines(reading, text, text + kept);
		kept -= rest - text;
		memmove(text, rest, kept);
	}
	if (got < 0) {
		complain("cannot read %s: %s", path,
			 file ? gzerror(file, &got) : strerror(errno));
		reading->ok = false;
	}
	gzclose(file);
	free(text);
}

static void read_all(struct reading *reading, const char *needle)
{
	reading->needle = needle;
	for (size_t i = 0; i < reading->files.gl_pathc; i++)
		read_file(reading, reading->files.gl_pathv[i]);
}

static void add_files(glob_t *files, char *path)
{
	char *pattern = xstrdup_printf("%s*", path);

	xstrsubstituteall(pattern, "%n", "*");
	xstrsubstituteall(pattern, "%h", "*");
	if (path)
		glob(pattern, files->gl_pathc ? GLOB_APPEND : 0, NULL, files);
	xfree(pattern);
	xfree(path);
}

static void find_files(struct reading *reading)
{
	const options_t *options = reading->options;
	glob_t *files = &reading->files;
	snuma_conf_t *conf;
	char *path;

	for (int i = 0; i < options->setting_count; i++)
		if (!strcmp(options->settings[i].name, "file"))
			glob(options->settings[i].value,
			     GLOB_NOCHECK | (files->gl_pathc ? GLOB_APPEND : 0),
			     NULL, files);
	reading->may_see_all = true;
	if (files->gl_pathc)
		return;

	slurm_conf_init(NULL);
	reading->may_see_all = !(slurm_conf.private_data & PRIVATE_DATA_JOBS) ||
			       !getuid() ||
			       getuid() == slurm_conf.slurm_user_id;
	conf = snuma_conf_load();
	if (snuma_conf_log(conf, &path))
		add_files(files, xstrdup(path));
	add_files(files, snuma_journal_path(slurm_conf.slurmd_logfile, "*"));
	if (!files->gl_pathc)
		die("there is no log here%s%s; run this on the controller or on a job's host, or give --file",
		    path ? " at " : "", path ? path : "");
	xfree(path);
	snuma_conf_destroy(conf);
}

/* Only a job's first lines have its name in an array, such as 12_3. */
static uint32_t resolve(struct reading *reading, const char *name)
{
	json_object *kept = reading->events;
	char *needle = snuma_format("\"alias\":\"%s\"", name), *end;
	unsigned long id = strtoul(name, &end, 10);

	if (end == name || *name == '-' || id >= NO_VAL ||
	    (*end && !strchr("_+", *end)))
		die("\"%s\" is not a job id", name);
	if (*end) {
		reading->events = json_object_new_array();
		read_all(reading, needle);
		id = json_number(json_object_array_get_idx(reading->events, 0),
				 "job");
		json_object_put(reading->events);
		reading->events = kept;
	}
	free(needle);
	return id;
}

static void read_job(struct reading *reading, const char *name)
{
	char *needle = snuma_format("\"job\":%u,", resolve(reading, name));
	size_t before = json_object_array_length(reading->events);

	read_all(reading, needle);
	if (json_object_array_length(reading->events) == before) {
		complain("the log has nothing of job %s", name);
		reading->ok = false;
	}
	free(needle);
}

static int by_time(const void *a, const void *b)
{
	return strcmp(json_text(*(json_object *const *)a, "time"),
		      json_text(*(json_object *const *)b, "time"));
}

/* A log is a file like any other, so its text is tamed again. */
static void print_part(json_object *object, const char *key, const char *format)
{
	const char *text = json_text(object, key);
	char *tame = text && *text ? snuma_text_tame(snuma_copy(text)) : NULL;

	if (tame)
		printf(format, tame);
	free(tame);
}

static void print_event(json_object *event)
{
	print_part(event, "time", "%s");
	print_part(event, "event", "  %-8s");
	print_part(event, "job", " job %s");
	print_part(event, "step", ".%s");
	print_part(event, "name", " (%s)");
	if (json_text(event, "name") && json_text(event, "uid"))
		printf(" of %s",
		       uid_to_string_cached((uid_t)json_number(event, "uid")));
	print_part(event, "partition", " in %s");
	print_part(event, "hosts", " on %s");
	print_part(event, "cpus", ", CPUs %s");
	print_part(event, "mems", ", NUMA %s");
	if (!json_text(event, "step"))
		print_part(event, "request", ", %s");
	print_part(event, "detail", ": %s");
	json_each(plan, event, "plans") {
		print_part(plan, "hosts", "\n    %s");
		print_part(plan, "tasks",
			   json_number(plan, "tasks") == 1 ? ": %s task" :
							     ": %s tasks");
		print_part(plan, "cpus", ", CPUs %s");
		print_part(plan, "mems", ", NUMA %s");
		print_part(plan, "gpus", ", GPUs %s");
	}
	putchar('\n');
}

int command_log(const options_t *options)
{
	json_object *root = json_object_new_object();
	struct reading reading = {.options = options,
				  .events = json_put_array(root, "events"),
				  .ok = true};
	size_t count = 0;

	find_files(&reading);
	for (int i = 0; i < options->count; i++)
		for (char *rest = options->arguments[i]; rest;)
			read_job(&reading, strsep(&rest, ","));
	if (!options->count)
		read_all(&reading, NULL);
	json_object_array_sort(reading.events, by_time);
	json_each(event, root, "events") {
		if (options->json)
			json_print_item("events", event, &count);
		else
			print_event(event);
	}
	if (options->json)
		json_print_end("events", count);
	if (reading.damaged)
		fprintf(stderr, "snuma: %d damaged lines are left out\n",
			reading.damaged);
	json_object_put(root);
	globfree(&reading.files);
	return !reading.ok;
}
