/* SPDX-License-Identifier: GPL-2.0-or-later */
/* snuma: shows hosts and jobs by NUMA node, and explains every decision. */
#include <getopt.h>
#include <stdio_ext.h>
#include <stdlib.h>

#include "common/slurm/api.h"
#include "contrib/snuma/command.h"

#define FIRST_FLAG 256

static const struct command {
	const char *name, *arguments, *summary;
	int (*run)(const options_t *options);
	const char *options; /* their long names */
} commands[] = {
	{"nodes", "[HOSTLIST...]",
	 "each host's NUMA nodes, what is free, and who holds which core",
	 command_nodes, "partition,user,json,svg"},
	{"job", "[JOB...]",
	 "each job's request, and each task's CPUs and memory", command_job,
	 "partition,user,json,verify,hostfile"},
	{"why", "[JOB...]", "why a job waits, and which option to relax",
	 command_why, "partition,user,json"},
	{"place", "", "where such a job would go", command_place,
	 "partition,json,svg,topology,ntasks,cpus-per-task,nodes,ntasks-per-node,"
	 "mem,mem-per-cpu,gpus,gpus-per-task,gpus-per-node,gres,exclusive,"
	 "threads-per-core,hint,nodelist,exclude"},
	{"units", "",
	 "the units of the network, and how many tasks each has room for",
	 command_units,
	 "partition,json,cpus-per-task,mem,mem-per-cpu,gpus-per-task,gpus-per-node,exclusive,threads-per-core,hint"},
	{"log", "[JOB...]", "a job's story, also after it has ended",
	 command_log, "partition,user,json,file"},
	{"doctor", "",
	 "what is wrong with the installation, and how to mend it",
	 command_doctor, "json"},
	{"hold", "", "hold the waiting jobs that have a hard request",
	 command_hold, "partition,user,json"},
	{"unused", "[PLUGIN...]",
	 "whether the plugins can be removed from this machine", command_unused,
	 ""},
	{"exec", "COMMAND...",
	 "bind a rank that mpirun has started to its slot", command_exec, ""},
};

static const struct known {
	const char *name;
	char letter;
	const char *value, *help;
} known[] = {
	{"partition", 'p', "LIST", "only these partitions"},
	{"user", 'u', "LIST", "only these users' jobs"},
	{"json", 0, NULL, "print JSON"},
	{"svg", 0, NULL, "print the picture as SVG"},
	{"verify", 0, NULL,
	 "on the job's host: compare its processes with the plan"},
	{"hostfile", 0, NULL, "print LSF's affinity host file"},
	{"file", 0, "FILE", "read this log, and not the cluster's"},
	{"topology", 0, "T",
	 "on idle hosts like T: hwloc's XML or synthetic description, or \"host\""},
	{"ntasks", 'n', "N", "as in sbatch"},
	{"cpus-per-task", 'c', "N", "as in sbatch"},
	{"nodes", 'N', "MIN[-MAX]", "as in sbatch"},
	{"ntasks-per-node", 0, "N", "as in sbatch"},
	{"mem", 0, "SIZE", "as in sbatch"},
	{"mem-per-cpu", 0, "SIZE", "as in sbatch"},
	{"gpus", 'G', "N", "as in sbatch, for one host"},
	{"gpus-per-task", 0, "N", "as in sbatch"},
	{"gpus-per-node", 0, "N", "as in sbatch"},
	{"gres", 0, "gpu:N", "as in sbatch"},
	{"exclusive", 0, NULL, "as in sbatch"},
	{"threads-per-core", 0, "N", "as in sbatch"},
	{"hint", 0, "nomultithread", "as in sbatch"},
	{"nodelist", 'w', "HOSTLIST", "as in sbatch"},
	{"exclude", 'x', "HOSTLIST", "as in sbatch"},
	{"help", 'h', NULL, "print this help"},
	{"version", 'V', NULL, "print the version"},
};

static bool takes(const struct command *command, const struct known *option)
{
	return lists_meet(option->name, "help,version") ||
	       (command && lists_meet(option->name, command->options));
}

static bool takes_flags(const struct command *command)
{
	return command &&
	       (command->run == command_place || command->run == command_units);
}

static void print_option(FILE *out, const struct known *option)
{
	int width = option->letter ? fprintf(out, "  -%c, ", option->letter) :
				     fprintf(out, "      ");

	width += fprintf(out, option->value ? "--%s=%s" : "--%s", option->name,
			 option->value);
	fprintf(out, "%s%*s%s\n", width > 29 ? "\n" : "",
		width > 29 ? 31 : 31 - width, "", option->help);
}

static void print_usage(FILE *out, const struct command *command)
{
	if (command) {
		fprintf(out, "Usage: snuma %s [OPTION...] %s\n  %s\n\n",
			command->name, command->arguments, command->summary);
	} else {
		fputs("Usage: snuma COMMAND [OPTION...] [ARGUMENT...]\n\n",
		      out);
		for (int i = 0; i < SNUMA_COUNT(commands); i++)
			fprintf(out, "  %-8s %s\n", commands[i].name,
				commands[i].summary);
		fputs("\nEach command has a --help of its own.\n", out);
	}
	for (int i = 0; takes_flags(command) && i < SNUMA_FLAG_COUNT; i++)
		print_option(out, &(struct known){snuma_flags[i].name, 0,
						  snuma_flags[i].values,
						  snuma_flags[i].help});
	for (int i = 0; i < SNUMA_COUNT(known); i++)
		if (takes(command, &known[i]))
			print_option(out, &known[i]);
}

static void take(const struct command *command, const struct known *option,
		 const char *value, options_t *options)
{
	if (option->letter == 'h')
		print_usage(stdout, command);
	if (option->letter == 'V')
		puts("snuma " SNUMA_VERSION " (for Slurm " SLURM_VERSION_STRING
		     ")");
	if (option->letter == 'h' || option->letter == 'V')
		exit(0);
	if (options->setting_count == MAX_SETTINGS)
		die("there are more than %d options", MAX_SETTINGS);
	options->settings[options->setting_count++] =
		(setting_t){option->name, value ? value : ""};
}

struct grammar {
	struct option longs[SNUMA_COUNT(known) + SNUMA_FLAG_COUNT + 1];
	char shorts[2 * SNUMA_COUNT(known) + 2];
};

/* An option's code is its letter, or else 1 more than its place. */
static int code_of(int index)
{
	return known[index].letter ? known[index].letter : index + 1;
}

static void make_grammar(const struct command *command, struct grammar *grammar)
{
	struct option *next = grammar->longs;
	char *letter = grammar->shorts;

	/* The options of a command that is to be run are its own. */
	if (!command || command->run == command_exec)
		*letter++ = '+';
	for (int i = 0; i < SNUMA_COUNT(known); i++) {
		if (!takes(command, &known[i]))
			continue;
		*next++ = (struct option){known[i].name, known[i].value != NULL,
					  NULL, code_of(i)};
		if (known[i].letter)
			letter += sprintf(letter, known[i].value ? "%c:" : "%c",
					  known[i].letter);
	}
	for (int i = 0; takes_flags(command) && i < SNUMA_FLAG_COUNT; i++)
		*next++ =
			(struct option){snuma_flags[i].name, required_argument,
					NULL, FIRST_FLAG + i};
}

static void parse(int argc, char **argv, const struct command *command,
		  options_t *options)
{
	struct grammar grammar = {0};
	snuma_error_t cause;
	int code;

	make_grammar(command, &grammar);
	while ((code = getopt_long(argc, argv, grammar.shorts, grammar.longs,
				   NULL)) >= 0) {
		if (code == '?')
			exit(USAGE_ERROR);
		if (code >= FIRST_FLAG &&
		    !snuma_flags_give(&options->given, code - FIRST_FLAG,
				      optarg, &cause))
			die("%s", cause.text);
		for (int i = 0; i < SNUMA_COUNT(known); i++)
			if (code == code_of(i))
				take(command, &known[i], optarg, options);
	}
	options->json = setting(options, "json");
	options->svg = setting(options, "svg");
	options->partitions = setting(options, "partition");
	options->users = setting(options, "user");
	options->arguments = argv + optind;
	options->count = argc - optind;
}

/* Options may come before the command's name. It is taken out of the list. */
static const struct command *find_command(int *argc, char **argv)
{
	for (int at = 1; at < *argc; at++) {
		for (int i = 0; i < SNUMA_COUNT(commands); i++) {
			if (strcmp(argv[at], commands[i].name) != 0 ||
			    lists_meet(argv[at - 1],
				       "-p,-u,--partition,--user"))
				continue;
			memmove(argv + at, argv + at + 1,
				(*argc - at) * sizeof(*argv));
			--*argc;
			return &commands[i];
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	const struct command *command = find_command(&argc, argv);
	static options_t options;
	int status;

	parse(argc, argv, command, &options);
	if (!command && options.count)
		complain("there is no command \"%s\"; see snuma --help",
			 options.arguments[0]);
	else if (!command)
		print_usage(stderr, NULL);
	else if (options.count && !*command->arguments)
		complain("%s takes no argument, and has \"%s\"", command->name,
			 options.arguments[0]);
	if (!command || (options.count && !*command->arguments))
		return USAGE_ERROR;

	log_init("snuma", (log_options_t)LOG_OPTS_STDERR_ONLY, 0, NULL);
	/* Much of a long listing's time would go to these. */
	__fsetlocking(stdout, FSETLOCKING_BYCALLER);
	json_global_set_string_hash(JSON_C_STR_HASH_PERLLIKE);
	status = command->run(&options);
	if (fflush(stdout) || ferror(stdout))
		die("cannot write: %s", strerror(errno));
	return status;
}
