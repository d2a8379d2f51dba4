/* SPDX-License-Identifier: GPL-2.0 */
/* A Unix socket that serves one client at a time. */
#ifndef NICSIM_CORE_LISTENER_H
#define NICSIM_CORE_LISTENER_H

#include <sys/un.h>

#include "core/loop.h"

struct listener {
	struct watch socket;
	struct watch client; /* non-blocking */
	struct sockaddr_un address;
};

void listener_init(struct listener *listener, struct loop *loop,
		   void (*client_ready)(struct watch *client));
/* Listens on @directory/@name<@index>.sock. Returns 0, or -1 and @error. */
int listener_open(struct listener *listener, const char *directory,
		  const char *name, unsigned int index, struct message *error);
void listener_drop_client(struct listener *listener);
void listener_close(struct listener *listener);

#endif /* NICSIM_CORE_LISTENER_H */
