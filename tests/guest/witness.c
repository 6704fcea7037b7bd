/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * witness MIB [NAME]
 *
 * Touches so much memory, and prints what the kernel says of this task:
 *
 *   RANK CPUS ALLOWED-NODES POLICY NODES-WITH-PAGES
 *
 * With a NAME it creates NAME.full before it prints, and keeps the memory until
 * there is a file NAME.go.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096

static void print_status(const char *key)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[512];

	while (status && fgets(line, sizeof(line), status))
		if (!strncmp(line, key, strlen(key)))
			printf(" %s", strtok(line + strlen(key), "\t\n"));
	if (status)
		fclose(status);
}

/*
 * A line is like "7f00 prefer (many):0-1 anon=9 N0=4 N1=5 kernelpagesize_kB=4".
 */
static void print_mapping(const void *start)
{
	FILE *maps = fopen("/proc/self/numa_maps", "r");
	const char *separator = " ";
	char line[512];

	while (maps && fgets(line, sizeof(line), maps)) {
		bool in_policy = true;
		char *rest;

		if (strtoul(line, &rest, 16) != (unsigned long)start)
			continue;
		putchar(' ');
		for (char *word = strtok(rest, " "); word;
		     word = strtok(NULL, " ")) {
			in_policy &=
				strncmp(word, "anon=", strlen("anon=")) != 0;
			if (in_policy) {
				fputs(word, stdout);
			} else if (*word == 'N') {
				printf("%s%ld", separator,
				       strtol(word + 1, NULL, 10));
				separator = ",";
			}
		}
	}
	if (maps)
		fclose(maps);
}

static void await_release(const char *name)
{
	char path[256];
	FILE *full;

	snprintf(path, sizeof(path), "%s.full", name);
	full = fopen(path, "w");
	if (full)
		fclose(full);
	snprintf(path, sizeof(path), "%s.go", name);
	while (access(path, F_OK))
		usleep(200000);
}

int main(int argc, char **argv)
{
	size_t size = argc > 1 ? strtoul(argv[1], NULL, 10) << 20 : 0;
	const char *rank = getenv("SLURM_PROCID");
	/* A page on each side keeps the mapping apart from its neighbours. */
	char *memory = mmap(NULL, size + 2 * PAGE, PROT_NONE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED ||
	    mprotect(memory += PAGE, size, PROT_READ | PROT_WRITE))
		return 1;
	for (size_t at = 0; at < size; at += PAGE)
		memory[at] = 1;
	if (argc > 2)
		await_release(argv[2]);

	fputs(rank ? rank : "-", stdout);
	print_status("Cpus_allowed_list:");
	print_status("Mems_allowed_list:");
	print_mapping(memory);
	putchar('\n');
	return 0;
}
