/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contrib/snuma/process.h"

#include <glob.h>
#include <stdlib.h>

#include "common/masks.h"

/*
 * The rest of the first entry of a file that starts so, to be freed, or NULL.
 */
static char *find_entry(const char *folder, const char *name, int separator,
			const char *start)
{
	char *path = snuma_format("%s/%s", folder, name), *entry = NULL,
	     *found = NULL;
	FILE *file = fopen(path, "re");
	size_t size = 0;

	while (file && !found && getdelim(&entry, &size, separator, file) > 0) {
		if (strncmp(entry, start, strlen(start)) != 0)
			continue;
		*strchrnul(entry, separator) = '\0';
		found = snuma_copy(entry + strlen(start));
	}
	if (file)
		fclose(file);
	free(entry);
	free(path);
	return found;
}

static char *read_cpus(const char *folder)
{
	hwloc_bitmap_t all = hwloc_bitmap_alloc(), own = hwloc_bitmap_alloc();
	char *pattern = snuma_format("%s/task/*", folder), *list;
	glob_t threads;

	glob(pattern, GLOB_NOSORT, NULL, &threads);
	for (size_t i = 0; i < threads.gl_pathc; i++) {
		list = find_entry(threads.gl_pathv[i], "status", '\n',
				  "Cpus_allowed_list:\t");
		if (list && !hwloc_bitmap_list_sscanf(own, list))
			hwloc_bitmap_or(all, all, own);
		free(list);
	}
	list = snuma_binding_list(all);
	globfree(&threads);
	free(pattern);
	hwloc_bitmap_free(all);
	hwloc_bitmap_free(own);
	return list;
}

static void add_mapping(process_t *process, const char *line)
{
	const char *size = strstr(line, " kernelpagesize_kB=");
	long kib = size ? strtol(strchr(size, '=') + 1, NULL, 10) : 0;

	/* Pages that a fork still shares were placed for the parent. */
	if (!strstr(line, " anon=") || strstr(line, " file=") ||
	    strstr(line, " mapmax="))
		return;
	for (const char *at = line; (at = strstr(at, " N"));) {
		char *end;
		long id = strtol(at + 2, &end, 10);

		if (*end == '=' && id >= 0 && id <= SNUMA_MAX_NODE_ID)
			process->kib[id] += kib * strtol(end + 1, NULL, 10);
		at = end;
	}
}

static void read_pages(process_t *process, const char *folder)
{
	char *path = snuma_format("%s/numa_maps", folder), *line = NULL;
	FILE *file = fopen(path, "re");
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0)
		add_mapping(process, line);
	if (file)
		fclose(file);
	free(line);
	free(path);
}

bool process_read(process_t *process, pid_t pid)
{
	char folder[32];

	snprintf(folder, sizeof(folder), "/proc/%d", (int)pid);
	*process = (process_t){
		.command = find_entry(folder, "comm", '\n', ""),
		.cpus = read_cpus(folder),
		.allowed_mems = find_entry(folder, "status", '\n',
					   "Mems_allowed_list:\t"),
		.rank = find_entry(folder, "environ", '\0', "SLURM_PROCID="),
		.told_cpus = find_entry(folder, "environ", '\0', "SNUMA_CPUS="),
		.told_mems = find_entry(folder, "environ", '\0', "SNUMA_MEMS="),
	};
	read_pages(process, folder);
	if (process->command && process->allowed_mems && *process->cpus)
		return true;
	process_free(process);
	return false;
}

void process_free(process_t *process)
{
	free(process->command);
	free(process->cpus);
	free(process->allowed_mems);
	free(process->rank);
	free(process->told_cpus);
	free(process->told_mems);
}
