// SPDX-License-Identifier: GPL-2.0
/* The vfio-user server and the control socket, with a socket pair for QEMU. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control.h"
#include "tests/efa_rig.h"

#define ACCESS_SIZE offsetof(struct vfio_user_access, data)

static struct rig *rig;
static struct vfio_server server;
static struct vfio_user_message reply;
static int qemu;

static int connect_to(struct listener *listener)
{
	int pair[2];

	check(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair));
	listener->client.fd = pair[0];
	return pair[1];
}

static void set_up(void)
{
	rig = rig_create(NULL);
	vfio_server_init(&server, &rig->nic->pci);
	qemu = connect_to(&server.listener);
}

static bool post(u16 command, u32 flags, const void *body, size_t size, int fd)
{
	struct vfio_user_header header = { 77, command, sizeof(header) + size,
					   flags, 0 };
	struct iovec parts[] = { { &header, sizeof(header) },
				 { (void *)body, size } };
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(fd))];
	} rights = { { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = {
		.msg_iov = parts,
		.msg_iovlen = ARRAY_SIZE(parts),
		.msg_control = &rights,
		.msg_controllen = fd < 0 ? 0 : sizeof(rights),
	};

	memcpy(CMSG_DATA(&rights.header), &fd, sizeof(fd));
	return sendmsg(qemu, &message, 0) == header.size;
}

static u32 take_reply(void)
{
	ssize_t size;

	vfio_server_drain(&server);
	size = read(qemu, &reply, sizeof(reply));
	check(size > 0 && size == reply.header.size && reply.header.id == 77);
	check_eq(!!(reply.header.flags & VFIO_USER_ERROR),
		 !!reply.header.error);
	return reply.header.error;
}

static u32 ask(u16 command, const void *body, size_t size, int fd)
{
	check(post(command, 0, body, size, fd));
	return take_reply();
}

static u32 try_read(u32 region, u64 offset, u32 count)
{
	struct vfio_user_access access = { offset, region, count, {} };

	return ask(VFIO_USER_REGION_READ, &access, ACCESS_SIZE, -1);
}

static void post_write(u32 region, u64 offset, u32 value)
{
	struct vfio_user_access access = { offset, region, sizeof(value), {} };

	memcpy(access.data, &value, sizeof(value));
	check(post(VFIO_USER_REGION_WRITE, VFIO_USER_NO_REPLY, &access,
		   ACCESS_SIZE + sizeof(value), -1));
}

static u32 read_config(u64 offset)
{
	u32 value;

	check_eq(try_read(VFIO_PCI_CONFIG_REGION_INDEX, offset, sizeof(value)),
		 0);
	memcpy(&value, reply.access.data, sizeof(value));
	return value;
}

static int count_open_fds(void)
{
	int count = 0;

	for (struct pollfd fd = {}; fd.fd < 1024; fd.fd++)
		count += poll(&fd, 1, 0) >= 0 && !(fd.revents & POLLNVAL);
	return count;
}

TEST(config_space_sizes_bars_and_keeps_its_ids)
{
	set_up();
	post_write(VFIO_PCI_CONFIG_REGION_INDEX, PCI_VENDOR_ID, 0);
	post_write(VFIO_PCI_CONFIG_REGION_INDEX, PCI_BASE_ADDRESS_4,
		   UINT32_MAX);
	check_eq(read_config(PCI_VENDOR_ID), 0xefa21d0f);
	check_eq(read_config(PCI_BASE_ADDRESS_4),
		 -EFA_DOORBELL_BAR_SIZE | PCI_BASE_ADDRESS_MEM_TYPE_64);
	check_eq(ask(VFIO_USER_RESET, "", 0, -1), 0);
	check_eq(read_config(PCI_BASE_ADDRESS_4), PCI_BASE_ADDRESS_MEM_TYPE_64);
}

TEST(bad_requests_get_errors)
{
	struct vfio_user_set_irqs irqs = {
		20, VFIO_IRQ_SET_ACTION_TRIGGER | VFIO_IRQ_SET_DATA_EVENTFD,
		VFIO_PCI_MSIX_IRQ_INDEX, UINT32_MAX, 2
	};
	struct vfio_user_access lying = { 0, EFA_BAR_LLQ, 64, {} };

	set_up();
	check_eq(ask(99, "", 0, -1), ENOTSUP);
	check_eq(ask(VFIO_USER_GET_INFO, "", 1, -1), EINVAL);
	check_eq(ask(VFIO_USER_SET_IRQS, &irqs, sizeof(irqs), -1), EINVAL);
	check_eq(ask(VFIO_USER_REGION_WRITE, &lying, ACCESS_SIZE + 4, -1),
		 EINVAL);
	check_eq(try_read(EFA_BAR_LLQ, 0, VFIO_USER_MAX_DATA + 1), EINVAL);
	check_eq(try_read(EFA_BAR_LLQ, EFA_LLQ_BAR_SIZE - 1, 2), EINVAL);
	check_eq(try_read(EFA_BAR_LLQ, UINT64_MAX, 2), EINVAL);
	check_eq(try_read(1, 0, 4), EINVAL);
	check_eq(try_read(99, 0, 4), EINVAL);
	check_eq(try_read(VFIO_PCI_CONFIG_REGION_INDEX, 254, 4), EINVAL);
}

TEST(request_may_arrive_in_pieces)
{
	struct vfio_user_message message = {
		.header = { 77, VFIO_USER_GET_INFO, 32, 0, 0 },
	};

	set_up();
	for (u32 i = 0; i < message.header.size; i++) {
		vfio_server_drain(&server);
		check_eq(write(qemu, (u8 *)&message + i, 1), 1);
	}
	check_eq(take_reply(), 0);
	check_eq(reply.info.regions, VFIO_PCI_NUM_REGIONS);
}

TEST(impossible_size_ends_the_connection)
{
	static const u32 sizes[] = { 0, 15, sizeof(reply) + 1, UINT32_MAX };

	set_up();
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct vfio_user_header header = { .size = sizes[i] };

		check_eq(write(qemu, &header, sizeof(header)), sizeof(header));
		vfio_server_drain(&server);
		check_eq(read(qemu, &reply, 1), 0);
		check_violation(rig->machine, "vfio-user message of");
		check_eq(rig->nic->pci.dma.mapping_count, 0);
		qemu = connect_to(&server.listener);
	}
}

TEST(client_that_reads_late_loses_nothing)
{
	size_t asked = 0, answered = 0;
	ssize_t size;

	set_up();
	while (post(99, 0, "", 0, -1)) {
		vfio_server_drain(&server);
		asked++;
	}
	check_eq(server.listener.client.events, POLLOUT);
	while ((size = read(qemu, &reply, sizeof(reply))) > 0) {
		answered += size;
		vfio_server_drain(&server);
	}
	check_eq(answered, asked * sizeof(reply.header));
}

TEST(interrupt_waits_for_its_eventfd)
{
	struct vfio_user_set_irqs irqs = { 20,
					   VFIO_IRQ_SET_ACTION_TRIGGER |
						   VFIO_IRQ_SET_DATA_EVENTFD,
					   VFIO_PCI_MSIX_IRQ_INDEX, 3, 1 };
	int fd = eventfd(0, EFD_NONBLOCK);
	eventfd_t count;

	set_up();
	pci_interrupt(&rig->nic->pci, 3);
	check_eq(ask(VFIO_USER_SET_IRQS, &irqs, sizeof(irqs), fd), 0);
	check(!eventfd_read(fd, &count) && count == 1);
}

TEST(random_requests_are_answered_and_leak_no_descriptor)
{
	int before;

	set_up();
	before = count_open_fds() - ARRAY_SIZE(rig->vector_fds);
	for (int i = 0; i < 20000; i++) {
		u32 body[12];

		for (size_t word = 0; word < ARRAY_SIZE(body); word++)
			body[word] =
				random_below(3) ?
					random_below(2) * random_below(10) :
					random_below(BIT(32));
		ask(random_below(15), body, 4 * random_below(ARRAY_SIZE(body)),
		    random_below(2) ? rig->machine->ram_fd : -1);
	}
	pci_detach(&rig->nic->pci);
	check_eq(count_open_fds(), before);
	rig->machine->host.violations = 0;
}

TEST(mark_follows_the_writes_posted_before_it)
{
	static struct control control;
	char answer[16] = "";
	int guest;

	set_up();
	control_init(&control, rig->nic, &server);
	guest = connect_to(&control.listener);
	post_write(EFA_BAR_REGS, EFA_REG_INTR_MASK, 1);
	check_eq(write(guest, "mark here\n", 10), 10);
	control.listener.client.ready(&control.listener.client);
	check_eq(read(guest, answer, sizeof(answer)), 3);
	check_contains(
		trace_text(),
		"\"name\": \"intr_mask\", \"offset\": 76, \"value\": 1}\n{\"mark\": \"here\"}\n");
}
