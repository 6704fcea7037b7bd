/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "plugins/task/cpuset.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/masks.h"
#include "common/slurm/slurmd.h"

static bool read_line(const char *folder, const char *name, char *line,
		      int size)
{
	char *path = xstrdup_printf("%s/%s", folder, name);
	FILE *file = fopen(path, "re");
	bool ok = file && fgets(line, size, file) && strchr(line, '\n');

	if (file)
		fclose(file);
	if (ok)
		line[strcspn(line, "\n")] = '\0';
	xfree(path);
	return ok;
}

static bool write_line(const char *folder, const char *name, const char *line)
{
	char *path = xstrdup_printf("%s/%s", folder, name);
	int file = open(path, O_WRONLY | O_CLOEXEC);
	bool ok = file >= 0 && write(file, line, strlen(line)) >= 0;
	int cause = errno;

	if (file >= 0)
		close(file);
	xfree(path);
	errno = cause;
	return ok;
}

bool cpuset_find(cpuset_t *cpuset)
{
	const char *root = slurm_cgroup_conf.cgroup_mountpoint;
	char own[sizeof(cpuset->folder)], *leaf;
	cpuset_t found = {0};
	bool unified;
	int length;

	if (!read_line("/proc/self", "cpuset", own, sizeof(own)))
		return false;
	/*
	 * In v2 slurmstepd is in step_N/slurm, and tasks are below step_N/user.
	 */
	leaf = strrchr(own, '/');
	unified = !xstrcmp(leaf, "/slurm");
	if (unified)
		*leaf = '\0';
	length = snprintf(found.folder, sizeof(found.folder),
			  unified ? "%s%s/user" : "%s/cpuset%s", root, own);
	errno = ENOENT;
	if (length >= (int)sizeof(found.folder) || !strstr(own, "/step_") ||
	    !read_line(found.folder, "cpuset.mems", found.nodes,
		       sizeof(found.nodes)) ||
	    (!unified &&
	     !write_line(found.folder, "cpuset.memory_migrate", "1")))
		return false;
	*cpuset = found;
	return true;
}

static bool write_nodes(const cpuset_t *cpuset, const snuma_shape_t *shape,
			snuma_mems_t mems, bool only)
{
	hwloc_bitmap_t nodes = hwloc_bitmap_alloc(), ids = hwloc_bitmap_alloc();
	char *list;
	bool ok;

	hwloc_bitmap_list_sscanf(nodes, cpuset->nodes);
	snuma_binding_node_ids(shape, only ? mems : shape->all_nodes & ~mems,
			       ids);
	(only ? hwloc_bitmap_and : hwloc_bitmap_andnot)(nodes, nodes, ids);
	list = snuma_binding_list(nodes);
	errno = EINVAL;
	ok = *list && write_line(cpuset->folder, "cpuset.mems", list);
	free(list);
	hwloc_bitmap_free(nodes);
	hwloc_bitmap_free(ids);
	return ok;
}

bool cpuset_confine(const cpuset_t *cpuset, const snuma_shape_t *shape,
		    snuma_mems_t from, snuma_mems_t to, bool only)
{
	/* Between two sets of one size, the kernel would move every page. */
	if ((from & ~to) && (to & ~from) &&
	    !write_nodes(cpuset, shape, from | to, only))
		return false;
	return write_nodes(cpuset, shape, to, only);
}

/* A counter of memory.events, so many folders above the step's tasks. */
static int count_events(const cpuset_t *cpuset, const char *up, const char *key)
{
	char *path = xstrdup_printf("%s/%smemory.events", cpuset->folder, up);
	FILE *file = fopen(path, "re");
	char line[64];
	long count = 0;

	while (file && fgets(line, sizeof(line), file))
		if (!strncmp(line, key, strlen(key)))
			count = strtol(line + strlen(key), NULL, 10);
	if (file)
		fclose(file);
	xfree(path);
	return (int)count;
}

int cpuset_oom_kills(bool *at_limit)
{
	cpuset_t cpuset;

	if (!cpuset_find(&cpuset))
		return 0;
	*at_limit = count_events(&cpuset, "../../", "oom ");
	return count_events(&cpuset, "", "oom_kill ");
}
