// SPDX-License-Identifier: GPL-2.0
#include <infiniband/verbs.h>
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>
#include <string.h>
#include <sys/socket.h>

#include "nic.h"
#include "nldev.h"

#define MAX_ATTRIBUTES 5

struct attribute {
	struct nlattr header;
	uint32_t value;
};

#define U32(name, value) \
	{ { sizeof(struct attribute), RDMA_NLDEV_ATTR_##name }, value }
#define ON_PORT	  U32(PORT_INDEX, NIC_PORT)
#define ABOUT_QPS U32(STAT_RES, RDMA_NLDEV_ATTR_RES_QP)

struct request {
	uint16_t command, flags;
	/* Beside the device. The rest is zero. */
	struct attribute attributes[MAX_ATTRIBUTES];
	/* All attributes of this type in the reply are added to @sum. */
	uint16_t wanted;
	uint64_t sum;
};

static void add_up(struct request *request, const void *data, int size)
{
	while (size >= NLA_HDRLEN) {
		const struct nlattr *attribute = data;
		int type = attribute->nla_type & NLA_TYPE_MASK;
		int length = attribute->nla_len - NLA_HDRLEN;
		uint64_t value = 0;

		if (type == RDMA_NLDEV_ATTR_RES_SUMMARY ||
		    type == RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY)
			add_up(request, data + NLA_HDRLEN, length);
		if (type == request->wanted && length <= (int)sizeof(value))
			memcpy(&value, data + NLA_HDRLEN, length);
		request->sum += value;
		data += NLA_ALIGN(attribute->nla_len);
		size -= NLA_ALIGN(attribute->nla_len);
	}
}

static void send_request(const struct nldev *nldev,
			 const struct request *request)
{
	struct {
		struct nlmsghdr header;
		struct attribute device, others[MAX_ATTRIBUTES];
	} message = {
		.header.nlmsg_len = NLMSG_LENGTH(sizeof(message.device)),
		.header.nlmsg_type =
			RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, request->command),
		.header.nlmsg_flags = NLM_F_REQUEST |
				      (request->flags ?: NLM_F_ACK),
		.device = U32(DEV_INDEX, nldev->device),
	};

	memcpy(message.others, request->attributes, sizeof(message.others));
	for (int i = 0; i < MAX_ATTRIBUTES; i++)
		message.header.nlmsg_len += message.others[i].header.nla_len;
	assert_ge(send(nldev->fd, &message, message.header.nlmsg_len, 0), 0);
}

static int exchange(const struct nldev *nldev, struct request *request)
{
	static uint32_t reply[8192];

	send_request(nldev, request);
	for (;;) {
		int size = recv(nldev->fd, reply, sizeof(reply), 0);
		struct nlmsghdr *message = (void *)reply;

		assert_ge(size, 0);
		for (; NLMSG_OK(message, size);
		     message = NLMSG_NEXT(message, size)) {
			if (message->nlmsg_type == NLMSG_ERROR ||
			    message->nlmsg_type == NLMSG_DONE)
				return -*(int *)NLMSG_DATA(message);
			add_up(request, NLMSG_DATA(message),
			       NLMSG_PAYLOAD(message, 0));
		}
	}
}

struct nldev nldev_open(void)
{
	struct ibv_context *context = assert_created(nic_try_context());
	struct nldev nldev = {
		.fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_RDMA),
		.device = ibv_get_device_index(context->device),
	};

	assert_ge(nldev.fd, 0);
	assert_ok(ibv_close_device(context));
	return nldev;
}

int nldev_bind(const struct nldev *nldev, uint32_t qp, uint32_t *set)
{
	struct request request = {
		.command = RDMA_NLDEV_CMD_STAT_SET,
		.attributes = { ON_PORT, ABOUT_QPS,
				U32(STAT_MODE, RDMA_COUNTER_MODE_MANUAL),
				U32(RES_LQPN, qp), U32(STAT_COUNTER_ID, *set) },
		.wanted = RDMA_NLDEV_ATTR_STAT_COUNTER_ID,
	};
	int error;

	if (!*set)
		request.attributes[MAX_ATTRIBUTES - 1].header.nla_len = 0;
	error = exchange(nldev, &request);
	if (!error)
		*set = request.sum;
	return error;
}

int nldev_unbind(const struct nldev *nldev, uint32_t qp, uint32_t set)
{
	struct request request = {
		.command = RDMA_NLDEV_CMD_STAT_DEL,
		.attributes = { ON_PORT, ABOUT_QPS, U32(RES_LQPN, qp),
				U32(STAT_COUNTER_ID, set) },
	};

	return exchange(nldev, &request);
}

int nldev_bind_automatically(const struct nldev *nldev, bool on)
{
	struct request request = {
		.command = RDMA_NLDEV_CMD_STAT_SET,
		.attributes = { ON_PORT, ABOUT_QPS,
				U32(STAT_MODE, RDMA_COUNTER_MODE_AUTO),
				U32(STAT_AUTO_MODE_MASK,
				    on ? RDMA_COUNTER_MASK_PID : 0) },
	};

	return exchange(nldev, &request);
}

unsigned long nldev_count_resources(const struct nldev *nldev)
{
	struct request request = {
		.command = RDMA_NLDEV_CMD_RES_GET,
		.wanted = RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR,
	};

	assert_ok(exchange(nldev, &request));
	assert_ne(request.sum, 0);
	return request.sum;
}

/* Objects may go in the middle of a dump, which can then fail. */
void nldev_read_everything(const struct nldev *nldev)
{
	static const uint16_t commands[] = {
		RDMA_NLDEV_CMD_RES_QP_GET,  RDMA_NLDEV_CMD_RES_QP_GET_RAW,
		RDMA_NLDEV_CMD_RES_CQ_GET,  RDMA_NLDEV_CMD_RES_CQ_GET_RAW,
		RDMA_NLDEV_CMD_RES_MR_GET,  RDMA_NLDEV_CMD_RES_MR_GET_RAW,
		RDMA_NLDEV_CMD_RES_SRQ_GET, RDMA_NLDEV_CMD_STAT_GET,
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		struct request request = { .command = commands[i],
					   .flags = NLM_F_DUMP,
					   .attributes = { ON_PORT,
							   ABOUT_QPS } };

		/* Only these belong to a port. */
		if (commands[i] != RDMA_NLDEV_CMD_STAT_GET)
			memset(request.attributes, 0,
			       sizeof(request.attributes));
		exchange(nldev, &request);
	}
}
