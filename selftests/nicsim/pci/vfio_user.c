// SPDX-License-Identifier: GPL-2.0
/* The vfio-user connection: framing, descriptors and back pressure. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "pci/vfio_user.h"

/* More than a socket holds, yet a client that never pauses cannot starve others. */
#define MAX_STEPS_PER_DRAIN 16384

enum progress {
	PROGRESS_MADE,
	PROGRESS_BLOCKED,
	PROGRESS_CLOSED,
};

union fd_space {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(VFIO_USER_MAX_FDS * sizeof(int))];
};

static enum progress progress_of(ssize_t count)
{
	if (count > 0)
		return PROGRESS_MADE;
	return count < 0 && errno == EAGAIN ? PROGRESS_BLOCKED :
					      PROGRESS_CLOSED;
}

static void collect_fds(struct vfio_exchange *exchange, struct msghdr *header)
{
	struct cmsghdr *rights = CMSG_FIRSTHDR(header);

	if (!rights || rights->cmsg_type != SCM_RIGHTS)
		return;
	for (size_t at = 0; CMSG_LEN(at) < rights->cmsg_len;
	     at += sizeof(int)) {
		int fd;

		memcpy(&fd, CMSG_DATA(rights) + at, sizeof(fd));
		if (exchange->fd_count < VFIO_USER_MAX_FDS)
			exchange->fds[exchange->fd_count++] = fd;
		else
			close(fd);
	}
}

static void close_fds(struct vfio_exchange *exchange)
{
	for (unsigned int i = 0; i < exchange->fd_count; i++) {
		if (exchange->fds[i] >= 0)
			close(exchange->fds[i]);
	}
	exchange->fd_count = 0;
}

static void execute_request(struct vfio_server *server)
{
	struct vfio_exchange *exchange = &server->exchange;
	struct vfio_user_header *header = &exchange->message.header;
	int result;

	exchange->reply_fd = -1;
	result = vfio_execute(server->pci, exchange);
	close_fds(exchange);

	server->transferred = 0;
	server->replying = !(header->flags & VFIO_USER_NO_REPLY);
	header->flags = VFIO_USER_TYPE_REPLY |
			(result < 0 ? VFIO_USER_ERROR : 0);
	header->error = result < 0 ? -result : 0;
	header->size = sizeof(*header) + (result < 0 ? 0 : result);
}

/* Never reads past a message, because descriptors belong to its first byte. */
static enum progress receive_request(struct vfio_server *server)
{
	struct vfio_user_message *message = &server->exchange.message;
	bool has_header = server->transferred >= sizeof(message->header);
	size_t size = has_header ? message->header.size :
				   sizeof(message->header);
	struct iovec rest = {
		.iov_base = (u8 *)message + server->transferred,
		.iov_len = size - server->transferred,
	};
	union fd_space fds;
	struct msghdr header = {
		.msg_iov = &rest,
		.msg_iovlen = 1,
		.msg_control = &fds,
		.msg_controllen = sizeof(fds),
	};
	ssize_t count =
		recvmsg(server->listener.client.fd, &header, MSG_CMSG_CLOEXEC);

	if (count <= 0)
		return progress_of(count);
	collect_fds(&server->exchange, &header);
	server->transferred += count;
	if (server->transferred < sizeof(message->header))
		return PROGRESS_MADE;

	size = message->header.size;
	if (size < sizeof(message->header) || size > sizeof(*message)) {
		host_violation(server->pci->host,
			       "vfio-user message of %zu bytes", size);
		return PROGRESS_CLOSED;
	}
	if (server->transferred == size)
		execute_request(server);
	return PROGRESS_MADE;
}

static enum progress send_reply(struct vfio_server *server)
{
	struct vfio_exchange *exchange = &server->exchange;
	struct iovec rest = {
		.iov_base = (u8 *)&exchange->message + server->transferred,
		.iov_len = exchange->message.header.size - server->transferred,
	};
	struct msghdr header = { .msg_iov = &rest, .msg_iovlen = 1 };
	union fd_space fds = {};
	ssize_t count;

	if (exchange->reply_fd >= 0 && !server->transferred) {
		fds.header.cmsg_level = SOL_SOCKET;
		fds.header.cmsg_type = SCM_RIGHTS;
		fds.header.cmsg_len = CMSG_LEN(sizeof(int));
		memcpy(CMSG_DATA(&fds.header), &exchange->reply_fd,
		       sizeof(int));
		header.msg_control = &fds;
		header.msg_controllen = CMSG_SPACE(sizeof(int));
	}
	count = sendmsg(server->listener.client.fd, &header, MSG_NOSIGNAL);
	if (count <= 0)
		return progress_of(count);

	server->transferred += count;
	if (server->transferred == exchange->message.header.size) {
		server->replying = false;
		server->transferred = 0;
	}
	return PROGRESS_MADE;
}

static void disconnect(struct vfio_server *server)
{
	listener_drop_client(&server->listener);
	close_fds(&server->exchange);
	server->replying = false;
	server->transferred = 0;
	pci_detach(server->pci);
}

void vfio_server_drain(struct vfio_server *server)
{
	enum progress progress = PROGRESS_MADE;

	if (server->listener.client.fd < 0)
		return;
	for (int i = 0; i < MAX_STEPS_PER_DRAIN && progress == PROGRESS_MADE;
	     i++)
		progress = server->replying ? send_reply(server) :
					      receive_request(server);

	if (progress == PROGRESS_CLOSED)
		disconnect(server);
	else
		server->listener.client.events = server->replying ? POLLOUT :
								    POLLIN;
}

static void client_ready(struct watch *watch)
{
	vfio_server_drain(
		container_of(watch, struct vfio_server, listener.client));
}

void vfio_server_init(struct vfio_server *server, struct pci_function *pci)
{
	*server = (struct vfio_server){ .pci = pci };
	listener_init(&server->listener, pci->host->loop, client_ready);
}

void vfio_server_close(struct vfio_server *server)
{
	disconnect(server);
	listener_close(&server->listener);
}
