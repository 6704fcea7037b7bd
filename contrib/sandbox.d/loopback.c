/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Preloaded in the sandbox, so that Slurm listens on loopback only. Slurm
 * itself can listen on every address, or on that of the machine's name, which
 * need not be loopback. Other programs are left as they are.
 */
#include <dlfcn.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int bind(int socket, __CONST_SOCKADDR_ARG address, socklen_t length)
{
	const struct sockaddr *wanted = address.__sockaddr__;
	struct sockaddr_in local;

	if (length >= sizeof(local) && wanted->sa_family == AF_INET &&
	    dlsym(RTLD_DEFAULT, "slurm_conf")) {
		memcpy(&local, wanted, sizeof(local));
		local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
		return (int)syscall(SYS_bind, socket, &local, sizeof(local));
	}
	return (int)syscall(SYS_bind, socket, wanted, length);
}
