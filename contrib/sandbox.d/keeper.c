/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * sandbox-keeper FOLDER COMMAND...
 *
 * Runs the command. When it ends, or on a signal, ends every process that it
 * has started, removes the folder, and exits with the command's status. Daemons
 * and job steps leave their parents, so the keeper adopts them as a subreaper.
 */
#include <dirent.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIGNALLED 128

static long parent_of(const char *pid)
{
	char path[300], line[512], *end = NULL;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%s/stat", pid);
	file = fopen(path, "r");
	if (!file)
		return 0;
	if (fgets(line, sizeof(line), file))
		end = strrchr(line, ')');
	fclose(file);
	/* After the name come the state, one letter, and the parent. */
	return end ? strtol(end + strlen(") S "), NULL, 10) : 0;
}

/*
 * The children of each one that dies become ours, so this goes on until none
 * is.
 */
static void end_descendants(void)
{
	do {
		DIR *processes = opendir("/proc");
		const struct dirent *entry;

		while (processes && (entry = readdir(processes))) {
			pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

			if (pid > 0 && parent_of(entry->d_name) == getpid())
				kill(pid, SIGKILL);
		}
		if (processes)
			closedir(processes);
	} while (wait(NULL) > 0);
}

static int remove_entry(const char *path, const struct stat *status, int type,
			struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	remove(path);
	return 0;
}

static int await(pid_t command, const sigset_t *signals)
{
	for (;;) {
		int signal = sigwaitinfo(signals, NULL), status;
		pid_t pid;

		if (signal > 0 && signal != SIGCHLD)
			return SIGNALLED + signal;
		while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
			if (pid == command)
				return WIFEXITED(status) ?
					       WEXITSTATUS(status) :
					       SIGNALLED + WTERMSIG(status);
	}
}

int main(int argc, char **argv)
{
	sigset_t signals, before;
	pid_t command;
	int status;

	if (argc < 3) {
		fputs("usage: sandbox-keeper FOLDER COMMAND...\n", stderr);
		return 2;
	}
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, &before);
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	command = fork();
	if (command <= 0) {
		sigprocmask(SIG_SETMASK, &before, NULL);
		if (!command)
			execvp(argv[2], argv + 2);
		perror(argv[2]);
		return 1;
	}
	status = await(command, &signals);
	end_descendants();
	nftw(argv[1], remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
	return status;
}
