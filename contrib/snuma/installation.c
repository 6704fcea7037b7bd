/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "contrib/snuma/installation.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_INCLUDES 8

char *installation_plugin(const char *name)
{
	char *folders = xstrdup(slurm_conf.plugindir), *path = NULL;

	if (*name == '/' && !access(name, R_OK))
		path = xstrdup(name);
	for (char *rest = folders; rest && !path && *name != '/';) {
		path = xstrdup_printf("%s/%s", strsep(&rest, ":"), name);
		if (access(path, R_OK))
			xfree(path);
	}
	xfree(folders);
	return path;
}

static char *find_spank_line(const char *pattern, int depth, bool *required)
{
	char *found = NULL, *line = NULL,
	     *full = get_extra_conf_path((char *)pattern);
	size_t size = 0;
	glob_t files;

	glob(full, 0, NULL, &files);
	for (size_t i = 0; !found && i < files.gl_pathc; i++) {
		FILE *file = fopen(files.gl_pathv[i], "re");

		while (file && !found && getline(&line, &size, file) > 0) {
			char *rest = NULL, *word, *name;

			*strchrnul(line, '#') = '\0';
			word = strtok_r(line, " \t\r\n", &rest);
			name = strtok_r(NULL, " \t\r\n", &rest);
			if (name && !strcmp(word, "include") &&
			    depth < MAX_INCLUDES)
				found = find_spank_line(name, depth + 1,
							required);
			else if (name && strstr(name, SPANK_FILE))
				found = xstrdup(name);
			if (found && strcmp(word, "include") != 0)
				*required = !strcmp(word, "required");
		}
		if (file)
			fclose(file);
	}
	globfree(&files);
	free(line);
	xfree(full);
	return found;
}

char *installation_spank_line(bool *required)
{
	return find_spank_line(slurm_conf.plugstack ? slurm_conf.plugstack :
						      "plugstack.conf",
			       0, required);
}

bool installation_find(const char *path, const void *bytes, size_t count,
		       snuma_error_t *text)
{
	int file = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status = {0};
	char *data = file < 0 || fstat(file, &status) ?
			     MAP_FAILED :
			     mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE,
				  file, 0);
	const char *found = data == MAP_FAILED ?
				    NULL :
				    memmem(data, status.st_size, bytes, count);

	if (found)
		snuma_fail(text, "%.*s",
			   (int)MIN(data + status.st_size - found, 80), found);
	if (data != MAP_FAILED)
		munmap(data, status.st_size);
	if (file >= 0)
		close(file);
	return found;
}
