/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/access.h"

#include <grp.h>
#include <stdlib.h>

#include "common/slurm/api.h"
#include "src/common/uid.h"

struct ids {
	uint32_t *list;
	int count;
};

struct snuma_access {
	bool all;
	struct ids users, groups;
};

static void add(struct ids *ids, uint32_t id)
{
	ids->list = snuma_resize(ids->list, ids->count + 1, sizeof(id));
	ids->list[ids->count++] = id;
}

static bool has(const struct ids *ids, uint32_t id)
{
	for (int i = 0; i < ids->count; i++)
		if (ids->list[i] == id)
			return true;
	return false;
}

static bool add_user(snuma_access_t *access, const char *name)
{
	uid_t user;

	if (uid_from_string(name, &user))
		return false;
	add(&access->users, user);
	return true;
}

static bool add_group(snuma_access_t *access, const char *name)
{
	struct group group, *found = NULL;
	char *buffer = NULL;
	size_t size = 4096;

	do
		buffer = snuma_resize(buffer, size *= 2, 1);
	while (getgrnam_r(name, &group, buffer, size, &found) == ERANGE);
	if (found)
		add(&access->groups, group.gr_gid);
	for (int i = 0; found && group.gr_mem[i]; i++)
		add_user(access, group.gr_mem[i]);
	free(buffer);
	return found;
}

snuma_access_t *snuma_access_create(const char *list, snuma_error_t *error)
{
	snuma_access_t *access = snuma_alloc(1, sizeof(*access));
	char *copy = xstrdup(list), *rest = NULL;

	access->all = !xstrcasecmp(list, "ALL");
	for (char *name = strtok_r(copy, ", ", &rest);
	     name && access && !access->all && xstrcasecmp(list, "NONE");
	     name = strtok_r(NULL, ", ", &rest)) {
		if (*name == '@' ? add_group(access, name + 1) :
				   add_user(access, name))
			continue;
		snuma_fail(error, "there is no %s %s",
			   *name == '@' ? "group" : "user",
			   name + (*name == '@'));
		snuma_access_destroy(access);
		access = NULL;
	}
	xfree(copy);
	return access;
}

void snuma_access_destroy(snuma_access_t *access)
{
	if (!access)
		return;
	free(access->users.list);
	free(access->groups.list);
	free(access);
}

bool snuma_access_allows(const snuma_access_t *access, uint32_t user,
			 uint32_t group)
{
	return !access || access->all || has(&access->users, user) ||
	       has(&access->groups, group);
}
