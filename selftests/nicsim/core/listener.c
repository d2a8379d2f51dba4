// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/listener.h"

static void accept_client(struct watch *watch)
{
	struct listener *listener =
		container_of(watch, struct listener, socket);

	listener->client.fd =
		accept4(watch->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	/* The next client waits in the backlog until this one has left. */
	if (listener->client.fd >= 0)
		watch->events = 0;
}

void listener_init(struct listener *listener, struct loop *loop,
		   void (*client_ready)(struct watch *client))
{
	loop_watch(loop, &listener->socket, accept_client);
	loop_watch(loop, &listener->client, client_ready);
}

int listener_open(struct listener *listener, const char *directory,
		  const char *name, unsigned int index, struct message *error)
{
	struct sockaddr_un *address = &listener->address;
	int fd;

	address->sun_family = AF_UNIX;
	if (snprintf(address->sun_path, sizeof(address->sun_path),
		     "%s/%s%u.sock", directory, name,
		     index) >= (int)sizeof(address->sun_path))
		return message_add(error, "%s: path too long for a socket",
				   directory);

	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return message_add(error, "socket: %s", strerror(errno));
	if (bind(fd, (struct sockaddr *)address, sizeof(*address)) ||
	    listen(fd, 4)) {
		message_add(error, "%s: %s", address->sun_path,
			    strerror(errno));
		close(fd);
		return -1;
	}
	listener->socket.fd = fd;
	return 0;
}

void listener_drop_client(struct listener *listener)
{
	if (listener->client.fd >= 0)
		close(listener->client.fd);
	listener->client.fd = -1;
	listener->client.events = POLLIN;
	listener->socket.events = POLLIN;
}

void listener_close(struct listener *listener)
{
	listener_drop_client(listener);
	if (listener->socket.fd < 0)
		return;
	close(listener->socket.fd);
	listener->socket.fd = -1;
	unlink(listener->address.sun_path);
}
