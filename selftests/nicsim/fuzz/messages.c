// SPDX-License-Identifier: GPL-2.0
/* vfio-user messages through a socket, and so registers and DMA mappings too. */
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "pci/vfio_user.h"

static size_t draft_body(struct input *input, struct vfio_user_message *message)
{
	const size_t access = offsetof(struct vfio_user_access, data);

	switch (message->header.command) {
	case VFIO_USER_DMA_MAP:
		message->map = (struct vfio_user_dma_map){
			sizeof(message->map),
			VFIO_DMA_MAP_FLAG_READ | VFIO_DMA_MAP_FLAG_WRITE, 0,
			UNMAPPED, PAGE
		};
		return sizeof(message->map);
	case VFIO_USER_DMA_UNMAP:
		message->unmap = (struct vfio_user_dma_unmap){
			sizeof(message->unmap), 0,
			RAM_BASE + take(input, 1) * PAGE, PAGE
		};
		return sizeof(message->unmap);
	case VFIO_USER_REGION_READ:
	case VFIO_USER_REGION_WRITE:
		message->access.region = take(input, 1) % VFIO_PCI_NUM_REGIONS;
		message->access.offset = take(input, 2) * sizeof(u32);
		message->access.count = BIT(take(input, 1) % 7);
		if (message->header.command == VFIO_USER_REGION_READ)
			return access;
		take_bytes(input, message->access.data, message->access.count);
		return access + message->access.count;
	default:
		return take(input, 1);
	}
}

static void post(int qemu, const void *message, size_t size, int fd)
{
	struct iovec whole = { (void *)message, size };
	char space[CMSG_SPACE(sizeof(fd))] __attribute__((aligned(8))) = {};
	struct msghdr header = {
		.msg_iov = &whole,
		.msg_iovlen = 1,
		.msg_control = space,
		.msg_controllen = fd < 0 ? 0 : sizeof(space),
	};
	struct cmsghdr *rights = (void *)space;

	*rights = (struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET,
				    SCM_RIGHTS };
	memcpy(CMSG_DATA(rights), &fd, sizeof(fd));
	sendmsg(qemu, &header, MSG_NOSIGNAL);
}

void fuzz(struct input *input, const struct subject *subject)
{
	int ends[2], interrupt = eventfd(0, EFD_NONBLOCK);
	const int fds[] = { -1, input->machine->ram_fd, interrupt };
	static struct vfio_server server;

	check(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
	vfio_server_init(&server, &input->machine->nic->pci);
	server.listener.client.fd = ends[0];

	for (int step = 0; input->size && step < MAX_STEPS; step++) {
		struct vfio_user_message message = {
			.header.command = take(input, 1) % 16,
		};
		size_t size =
			sizeof(message.header) + draft_body(input, &message);

		message.header.size = size;
		spoil(input, &message, size);
		post(ends[1], &message, size, take_element(input, fds));
		do
			vfio_server_drain(&server);
		while (read(ends[1], &message, sizeof(message)) > 0);
		run_for(0);
	}
	vfio_server_close(&server);
	close(ends[1]);
	close(interrupt);
}
