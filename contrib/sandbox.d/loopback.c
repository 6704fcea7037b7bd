/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preloaded in the sandbox, so that Slurm listens on loopback only. Slurm
 * itself can listen on every address, or on that of the machine's name, which
 * need not be loopback. Other programs are left as they are. SNUMA_LOOPBACK
 * names another loopback address, for a backup controller.
 */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int socket, __CONST_SOCKADDR_ARG address, socklen_t length)
{
	const struct sockaddr *wanted = address.__sockaddr__;
	const char *chosen = getenv("SNUMA_LOOPBACK");
	struct sockaddr_in local;

	if (length >= sizeof(local) && wanted->sa_family == AF_INET &&
	    dlsym(RTLD_DEFAULT, "slurm_conf")) {
		memcpy(&local, wanted, sizeof(local));
		if (!chosen || strncmp(chosen, "127.", 4) != 0 ||
		    !inet_aton(chosen, &local.sin_addr))
			local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
		return (int)syscall(SYS_bind, socket, &local, sizeof(local));
	}
	return (int)syscall(SYS_bind, socket, wanted, length);
}
