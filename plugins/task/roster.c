/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/task/roster.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/slurm/slurmd.h"
#include "plugins/task/cpuset.h"

/*
 * Steps outlive an upgrade. An entry that changes needs a file of a new name.
 */
#define FILE_NAME "numa_steps.1"

/* The file's first byte guards the whole, and the next ones an entry each. */
#define GUARD 0

struct entry {
	uint32_t job; /* 0 for an entry that is vacant */
	int shape_hash;
	snuma_cores_t cores;
	snuma_claim_t claim; /* with no set until the step is fenced */
	snuma_mems_t reach;  /* as its cpuset has it */
	cpuset_t cpuset;     /* with no folder if it is to be left alone */
};

struct roster {
	struct entry *entries;
	int count;
};

static int file = -1;
static int own = -1;

static bool lock_byte(int command, short type, off_t byte)
{
	struct flock lock = {.l_type = type, .l_start = byte, .l_len = 1};
	int rc;

	do
		rc = fcntl(file, command, &lock);
	while (rc && errno == EINTR);
	return !rc && (command != F_GETLK || lock.l_type == F_UNLCK);
}

static bool open_roster(struct roster *roster)
{
	struct stat status;
	ssize_t size;

	if (file < 0) {
		char *path = xstrdup_printf("%s/" FILE_NAME, conf->spooldir);

		file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
		xfree(path);
	}
	*roster = (struct roster){0};
	if (file < 0 || !lock_byte(F_SETLKW, F_WRLCK, GUARD) ||
	    fstat(file, &status))
		return false;
	roster->entries = snuma_alloc(status.st_size + sizeof(struct entry), 1);
	size = pread(file, roster->entries, status.st_size, 0);
	roster->count = (int)(MAX(size, 0) / sizeof(struct entry));
	for (int i = 0; i < roster->count; i++)
		if (i != own && lock_byte(F_GETLK, F_WRLCK, GUARD + 1 + i))
			roster->entries[i].job = 0;
	return size >= 0;
}

static void close_roster(struct roster *roster)
{
	if (file >= 0)
		lock_byte(F_SETLK, F_UNLCK, GUARD);
	free(roster->entries);
}

static bool save(const struct roster *roster, int index)
{
	return pwrite(file, &roster->entries[index], sizeof(struct entry),
		      (off_t)(index * sizeof(struct entry))) ==
	       sizeof(struct entry);
}

static bool enter(struct roster *roster, const snuma_binding_t *binding,
		  uint32_t job)
{
	int index = 0;

	while (index < roster->count && roster->entries[index].job)
		index++;
	roster->entries[index] =
		(struct entry){.job = job, .shape_hash = binding->shape->hash};
	if (binding->owns_cores)
		roster->entries[index].cores = binding->cores;
	if (!save(roster, index) ||
	    !lock_byte(F_SETLK, F_WRLCK, GUARD + 1 + index))
		return false;
	own = index;
	return true;
}

bool roster_join(snuma_binding_t *binding, snuma_step_t *step, uint32_t job,
		 snuma_error_t *cause)
{
	struct roster roster;
	bool listed = open_roster(&roster), bound;

	for (int i = 0; i < roster.count; i++)
		if (roster.entries[i].job == job)
			snuma_cores_or(&step->taken, &roster.entries[i].cores);
	bound = snuma_binding_make(binding, step, cause);
	if (bound && !(listed && enter(&roster, binding, job)))
		error("task/numa: cannot use %s/" FILE_NAME ": %m",
		      conf->spooldir);
	close_roster(&roster);
	return bound;
}

static bool counts(const struct entry *entry, const snuma_shape_t *shape)
{
	return entry->job && entry->claim.set &&
	       entry->shape_hash == shape->hash;
}

/* Returns whether this step's own cpuset is as it should be. */
static bool reconcile(struct roster *roster, const snuma_shape_t *shape)
{
	snuma_claim_t *list = snuma_alloc(roster->count, sizeof(*list));
	snuma_claims_t claims = {.shape = shape, .claims = list};
	bool own_done = true;

	for (int i = 0; i < roster->count; i++)
		if (counts(&roster->entries[i], shape))
			claims.count = snuma_claims_add(
				list, claims.count, &roster->entries[i].claim);
	for (int i = 0; i < roster->count; i++) {
		struct entry *entry = &roster->entries[i];
		snuma_mems_t reach = snuma_memory_reach(&claims, &entry->claim);

		if (!counts(entry, shape) || !entry->cpuset.folder[0] ||
		    (reach == entry->reach &&
		     !(i == own && entry->claim.local)))
			continue;
		if (cpuset_confine(&entry->cpuset, shape, entry->reach, reach,
				   entry->claim.local)) {
			entry->reach = reach;
			save(roster, i);
		} else if (i == own) {
			own_done = false;
		} else if (errno != ENOENT) { /* or the step is just ending */
			error("task/numa: cannot set the memory nodes of %s: %m",
			      entry->cpuset.folder);
		}
	}
	free(list);
	return own_done;
}

bool roster_fence(const snuma_shape_t *shape, const snuma_claim_t *claim,
		  bool exempt, snuma_error_t *error)
{
	struct roster roster = {0};
	bool ok = own >= 0 && open_roster(&roster) && own < roster.count;

	if (ok) {
		struct entry *entry = &roster.entries[own];

		entry->claim = *claim;
		entry->reach = shape->all_nodes;
		ok = (exempt || cpuset_find(&entry->cpuset)) &&
		     save(&roster, own) && reconcile(&roster, shape);
	}
	if (!ok)
		snuma_fail(
			error,
			"--numa-mem=local: cannot fence memory on node %s: %s",
			conf->node_name, strerror(errno));
	close_roster(&roster);
	return ok;
}

void roster_leave(const snuma_shape_t *shape)
{
	struct roster roster;

	if (own < 0)
		return;
	if (open_roster(&roster) && own < roster.count &&
	    roster.entries[own].claim.local) {
		roster.entries[own].job = 0;
		reconcile(&roster, shape);
	}
	free(roster.entries);
	close(file); /* which drops both locks */
	file = own = -1;
}
