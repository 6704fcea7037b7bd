/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "common/slurm/conffile.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *const replacements[][2] = {
	{"\r\n", "\n"},
	{"\r", "\n"},
	{"\xef\xbb\xbf", ""},
	{"\xc2\xa0", " "},
};

static void copy_plainly(const char *text, FILE *out)
{
	while (*text) {
		int i = 0;

		while (i < SNUMA_COUNT(replacements) &&
		       strncmp(text, replacements[i][0],
			       strlen(replacements[i][0])) != 0)
			i++;
		if (i < SNUMA_COUNT(replacements)) {
			fputs(replacements[i][1], out);
			text += strlen(replacements[i][0]);
		} else {
			fputc(*text++, out);
		}
	}
}

/* The result is to be freed. */
static char *read_text(const char *path, snuma_error_t *error)
{
	FILE *file = fopen(path, "re");
	char *text = snuma_resize(NULL, SNUMA_MAX_CONF + 1, 1);
	size_t size = file ? fread(text, 1, SNUMA_MAX_CONF, file) : 0;
	bool ok = true;

	text[size] = '\0';
	if (!file || ferror(file))
		ok = snuma_fail(error, "cannot read it: %s", strerror(errno));
	else if (size == SNUMA_MAX_CONF)
		ok = snuma_fail(error, "it has %d MiB or more",
				SNUMA_MAX_CONF >> 20);
	else if (strlen(text) != size)
		ok = snuma_fail(
			error,
			"it has zero bytes, as UTF-16 does; save it as UTF-8");
	if (file)
		fclose(file);
	if (ok)
		return text;
	free(text);
	return NULL;
}

bool snuma_conffile_parse(s_p_hashtbl_t *table, const char *path,
			  snuma_error_t *error)
{
	char *text = read_text(path, error), name[32];
	FILE *copy;
	bool ok;

	if (!text)
		return false;
	copy = fdopen(memfd_create("numa.conf", MFD_CLOEXEC), "w");
	if (copy) {
		copy_plainly(text, copy);
		snprintf(name, sizeof(name), "/proc/self/fd/%d", fileno(copy));
	}
	free(text);
	if (!copy || fflush(copy) || access(name, R_OK))
		ok = snuma_fail(error, "cannot copy it: %s", strerror(errno));
	else
		ok = s_p_parse_file(table, NULL, name, 0, NULL) ==
			     SLURM_SUCCESS ||
		     snuma_fail(
			     error,
			     "Slurm's parser refuses it, as logged above for %s",
			     name);
	if (copy)
		fclose(copy);
	return ok;
}
