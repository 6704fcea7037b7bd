/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/journal.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/masks.h"
#include "common/slurm/api.h"
#include "common/slurm/record.h"
#include "common/tree.h"

/* Beyond this, a disk that hangs costs lines and not memory. */
#define MAX_WAITING (32 << 20)
#define PAUSE 10000 /* microseconds, in which events gather for one write */

#define TEXT(field) \
	{ \
#field, offsetof(snuma_event_t, field) \
	}

static const struct {
	const char *key;
	size_t offset;
} texts[] = {TEXT(alias),   TEXT(step),  TEXT(name), TEXT(partition),
	     TEXT(request), TEXT(hosts), TEXT(cpus), TEXT(mems),
	     TEXT(detail),  TEXT(record)};

static const char **text_of(const snuma_event_t *event, int index)
{
	return (const char **)((const char *)event + texts[index].offset);
}

struct entry {
	struct entry *next;
	struct timespec time;
	snuma_event_t event;
	char strings[];
};

struct snuma_journal {
	char *path;
	pthread_t writer;
	pthread_mutex_t lock;
	pthread_cond_t wake;
	struct entry *first, **end;
	size_t waiting; /* bytes */
	int dropped;
	bool writing, closing;
};

char *snuma_journal_path(const char *daemon_log, const char *host)
{
	const char *slash = daemon_log ? strrchr(daemon_log, '/') : NULL;

	if (!slash || !xstrncmp(daemon_log, "/dev/", strlen("/dev/")))
		return NULL;
	return xstrdup_printf("%.*s/numa%s%s.log", (int)(slash - daemon_log),
			      daemon_log, host ? "-" : "", host ? host : "");
}

struct placing {
	const snuma_event_t *event;
	json_object *list;
};

static void put_group(const snuma_entry_t *group, void *context)
{
	const struct placing *placing = context;
	const snuma_shape_t *const *shapes = placing->event->shapes;
	json_object *item = json_append(placing->list);
	snuma_plan_t plan;

	json_put_text(item, "hosts", group->host);
	for (int i = 0; i < SNUMA_LOG_SHAPES && shapes[i]; i++) {
		snuma_cores_t cores;

		if (!snuma_plan_parse(&plan, group->fields, shapes[i], NULL))
			continue;
		cores = snuma_plan_cores(&plan);
		json_put_number(item, "tasks", plan.tasks);
		json_put_new(item, "cpus",
			     snuma_binding_core_list(shapes[i], &cores));
		json_put_new(item, "mems",
			     snuma_binding_node_list(shapes[i], plan.set));
		if (plan.gpus)
			json_put_new(item, "gpus",
				     snuma_binding_gpu_list(plan.gpus));
		return;
	}
}

static void print_event(FILE *out, const snuma_event_t *event,
			const struct timespec *time)
{
	json_object *line = json_object_new_object();
	char stamp[32];
	struct tm parts;

	strftime(stamp, sizeof(stamp), "%FT%T",
		 gmtime_r(&time->tv_sec, &parts));
	json_put_number(line, "v", SNUMA_LOG_VERSION);
	json_put_new(line, "time",
		     snuma_format("%s.%03ldZ", stamp, time->tv_nsec / 1000000));
	json_put_text(line, "event", event->kind);
	if (event->job)
		json_put_number(line, "job", event->job);
	if (event->has_user)
		json_put_number(line, "uid", event->user);
	for (int i = 0; i < SNUMA_COUNT(texts); i++)
		if (*text_of(event, i) && text_of(event, i) != &event->record)
			json_put_text(line, texts[i].key, *text_of(event, i));
	if (event->record)
		snuma_record_each_group(
			event->record, put_group,
			&(struct placing){event,
					  json_put_array(line, "plans")});
	fprintf(out, "%s\n",
		json_object_to_json_string_ext(line,
					       JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(line);
}

/* A full disk may have cut the last line short. The next must not join it. */
static bool end_line(int file, off_t size)
{
	char last = '\n';

	return size && pread(file, &last, 1, size - 1) == 1 && last != '\n' ?
		       write(file, "\n", 1) == 1 :
		       true;
}

static bool write_lines(const char *path, const char *lines)
{
	bool private = slurm_conf.private_data & PRIVATE_DATA_JOBS;
	ssize_t length = (ssize_t)strlen(lines);
	struct stat status;
	int file;
	bool ok;

	if (!path) {
		for (const char *end; (end = strchr(lines, '\n'));
		     lines = end + 1)
			info("numa: %.*s", (int)(end - lines), lines);
		return true;
	}
	file = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW,
		    private ? 0600 : 0644);
	if (file < 0)
		return false;
	ok = !fstat(file, &status) &&
	     (!private || !S_ISREG(status.st_mode) ||
	      !(status.st_mode & S_IROTH) ||
	      !fchmod(file, status.st_mode & ~S_IRWXO)) &&
	     end_line(file, status.st_size) &&
	     write(file, lines, length) == length;
	return !close(file) && ok;
}

void snuma_journal_append(const char *path, const snuma_event_t *event)
{
	struct timespec now;
	snuma_text_t text;
	char *line;

	clock_gettime(CLOCK_REALTIME, &now);
	print_event(snuma_text_open(&text), event, &now);
	line = snuma_text_close(&text);
	if (!write_lines(path, line))
		verbose("numa: cannot write %s: %m", path);
	free(line);
}

/* Frees the entries. Returns how many lines are lost so far. */
static int write_entries(const char *path, struct entry *entry, int lost)
{
	snuma_text_t text;
	FILE *out = snuma_text_open(&text);
	char *lines, detail[32];
	bool was_whole = !lost;

	snprintf(detail, sizeof(detail), "%d lines", lost);
	if (lost)
		print_event(out,
			    &(snuma_event_t){.kind = "lost", .detail = detail},
			    &entry->time);
	for (struct entry *next; entry; entry = next, lost++) {
		next = entry->next;
		print_event(out, &entry->event, &entry->time);
		free(entry);
	}
	lines = snuma_text_close(&text);
	if (write_lines(path, lines))
		lost = 0;
	else if (was_whole)
		error("select/cons_tres_numa: cannot write %s: %m", path);
	free(lines);
	return lost;
}

static void *keep_writing(void *context)
{
	snuma_journal_t *journal = context;
	int lost = 0;

	slurm_mutex_lock(&journal->lock);
	while (journal->first || !journal->closing) {
		struct entry *entries = journal->first;

		if (!entries) {
			slurm_cond_wait(&journal->wake, &journal->lock);
			continue;
		}
		lost += journal->dropped;
		journal->first = NULL;
		journal->end = &journal->first;
		journal->waiting = journal->dropped = 0;
		slurm_mutex_unlock(&journal->lock);
		lost = write_entries(journal->path, entries, lost);
		usleep(PAUSE);
		slurm_mutex_lock(&journal->lock);
	}
	slurm_mutex_unlock(&journal->lock);
	return NULL;
}

snuma_journal_t *snuma_journal_create(const char *path)
{
	snuma_journal_t *journal = snuma_alloc(1, sizeof(*journal));

	journal->path = xstrdup(path);
	journal->end = &journal->first;
	slurm_mutex_init(&journal->lock);
	slurm_cond_init(&journal->wake, NULL);
	return journal;
}

void snuma_journal_destroy(snuma_journal_t *journal)
{
	if (!journal)
		return;
	slurm_mutex_lock(&journal->lock);
	journal->closing = true;
	slurm_cond_signal(&journal->wake);
	slurm_mutex_unlock(&journal->lock);
	if (journal->writing)
		pthread_join(journal->writer, NULL);
	xfree(journal->path);
	free(journal);
}

void snuma_journal_add(snuma_journal_t *journal, const snuma_event_t *event)
{
	size_t size = sizeof(struct entry);
	struct entry *entry;
	char *at;

	if (!journal)
		return;
	for (int i = 0; i < SNUMA_COUNT(texts); i++)
		if (*text_of(event, i))
			size += strlen(*text_of(event, i)) + 1;
	entry = snuma_resize(NULL, size, 1);
	*entry = (struct entry){.event = *event};
	clock_gettime(CLOCK_REALTIME, &entry->time);
	at = entry->strings;
	for (int i = 0; i < SNUMA_COUNT(texts); i++) {
		if (*text_of(event, i)) {
			*text_of(&entry->event, i) = at;
			at = stpcpy(at, *text_of(event, i)) + 1;
		}
	}

	slurm_mutex_lock(&journal->lock);
	/*
	 * A daemon may fork after it has loaded us, so the thread starts late.
	 */
	if (!journal->writing)
		journal->writing = !pthread_create(&journal->writer, NULL,
						   keep_writing, journal);
	if (journal->waiting > MAX_WAITING) {
		journal->dropped++;
		free(entry);
	} else {
		*journal->end = entry;
		journal->end = &entry->next;
		journal->waiting += size;
		slurm_cond_signal(&journal->wake);
	}
	slurm_mutex_unlock(&journal->lock);
}
