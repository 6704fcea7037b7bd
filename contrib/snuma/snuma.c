/* SPDX-License-Identifier: GPL-2.0-or-later */
/* snuma: shows hosts and jobs by NUMA node. */
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>

#include "common/base.h"
#include "common/slurm/api.h"
#include "contrib/snuma/command.h"

#define USAGE_ERROR 2

static const struct {
	const char *name;
	int (*run)(const options_t *options);
} commands[] = {
	{"nodes", command_nodes},
	{"job", command_job},
	{"hold", command_hold},
};

static const char usage[] =
	"Usage: snuma nodes [OPTION...] [HOSTLIST...]\n"
	"       snuma job [OPTION...] [JOB...]\n"
	"       snuma hold [OPTION...]\n"
	"\n"
	"  nodes  each host's NUMA nodes, what is free, and who holds which core\n"
	"  job    each job's request, and each task's CPUs and memory\n"
	"  hold   hold the waiting jobs that have a hard request, and list them\n"
	"\n"
	"  -p, --partition=LIST  only these partitions\n"
	"  -u, --user=LIST       only these users' jobs, or the hosts that run them\n"
	"      --json            print JSON\n"
	"  -h, --help            print this help\n"
	"  -V, --version         print the version\n";

static void report(const char *format, va_list args)
{
	fputs("snuma: error: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report(format, args);
	va_end(args);
	exit(1);
}

bool lists_meet(const char *a, const char *b)
{
	for (; a && *a; a += *a == ',') {
		size_t length = strcspn(a, ",");

		for (const char *at = b; at && *at; at += *at == ',') {
			if (strcspn(at, ",") == length &&
			    !strncmp(a, at, length))
				return true;
			at += strcspn(at, ",");
		}
		a += length;
	}
	return false;
}

static void parse_options(int argc, char **argv, options_t *options)
{
	static const struct option known[] = {
		{"partition", required_argument, NULL, 'p'},
		{"user", required_argument, NULL, 'u'},
		{"json", no_argument, NULL, 'j'},
		{"help", no_argument, NULL, 'h'},
		{"version", no_argument, NULL, 'V'},
		{0},
	};
	int option;

	while ((option = getopt_long(argc, argv, "p:u:hV", known, NULL)) >= 0) {
		switch (option) {
		case 'p':
			options->partitions = optarg;
			break;
		case 'u':
			options->users = optarg;
			break;
		case 'j':
			options->json = true;
			break;
		case 'h':
			fputs(usage, stdout);
			exit(0);
		case 'V':
			puts("snuma " SNUMA_VERSION
			     " (for Slurm " SLURM_VERSION_STRING ")");
			exit(0);
		default:
			exit(USAGE_ERROR);
		}
	}
	options->arguments = argv + optind + 1;
	options->count = argc - optind - 1;
}

int main(int argc, char **argv)
{
	options_t options = {0};
	int status;

	parse_options(argc, argv, &options);
	if (options.count < 0) {
		fputs(usage, stderr);
		return USAGE_ERROR;
	}
	for (int i = 0; i < SNUMA_COUNT(commands); i++) {
		if (strcmp(argv[optind], commands[i].name) != 0)
			continue;
		log_init("snuma", (log_options_t)LOG_OPTS_STDERR_ONLY, 0, NULL);
		slurm_init(NULL);
		status = commands[i].run(&options);
		if (fflush(stdout))
			die("cannot write: %s", strerror(errno));
		return status;
	}
	complain("there is no command \"%s\"; use nodes, job or hold",
		 argv[optind]);
	return USAGE_ERROR;
}
