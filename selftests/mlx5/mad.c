// SPDX-License-Identifier: GPL-2.0
/*
 * Management datagrams through ib_umad, and rdma_cm. These take the kernel's
 * own QP0 and QP1, and with them the driver's post and poll path.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <rdma/ib_user_mad.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/mlx5.h"

#define CLASS_SUBNET   0x01
#define CLASS_DIRECTED 0x81
/* A vendor's class that firmware does not answer. */
#define CLASS_PRIVATE 0x0e

#define METHOD_GET	0x01
#define METHOD_SEND	0x03
#define METHOD_RESPONSE 0x81

#define NODE_INFO      0x11
#define PORT_INFO      0x15
#define PERMISSIVE_LID 0xffff
#define QP1_QKEY       0x80010000
#define PORT_IS_SM     (1 << 1)

struct message {
	struct ib_user_mad_hdr envelope;
	uint8_t base_version, class, class_version, method;
	__be16 status, hops;
	__be64 transaction;
	__be16 attribute, reserved0;
	__be32 modifier;
	uint8_t reserved1[8];
	__be16 directed_lids[2];
	uint8_t reserved2[28];
	uint8_t data[192];
};

struct agent {
	struct nic nic;
	int fd;
	/* A Get to the port itself, which lacks only its attribute. */
	struct message request;
};

static int open_node(const char *kind)
{
	char path[PATH_MAX];
	glob_t nodes;
	int fd;

	require_disruption();
	if (!file_exists("/sys/class/infiniband_mad"))
		run_program("modprobe ib_umad");
	snprintf(path, sizeof(path),
		 "/sys/class/infiniband/%s/device/infiniband_mad/%s*",
		 device_name(), kind);
	assert_ok(glob(path, 0, NULL, &nodes));
	snprintf(path, sizeof(path), "/dev/infiniband/%s",
		 basename(nodes.gl_pathv[0]));
	fd = open(path, O_RDWR);
	assert_ge(fd, 0);
	return fd;
}

static struct agent open_agent(uint8_t class)
{
	struct agent agent = { .nic = mlx5_open() };
	struct ib_user_mad_hdr *envelope = &agent.request.envelope;
	struct ib_user_mad_reg_req2 registration = {
		.qpn = class != CLASS_SUBNET && class != CLASS_DIRECTED,
		.mgmt_class = class,
		.mgmt_class_version = 1,
		.method_mask[0] = class == CLASS_PRIVATE ? 1 << METHOD_SEND : 0,
	};

	if (is_roce(&agent.nic) && class != CLASS_PRIVATE)
		test_skip("needs InfiniBand");
	agent.fd = open_node("umad");
	assert_ok(ioctl(agent.fd, IB_USER_MAD_REGISTER_AGENT2, &registration));
	agent.request = (struct message){
		.envelope.id = registration.id,
		.envelope.timeout_ms = 60000,
		.envelope.qpn = htonl(registration.qpn),
		.envelope.qkey = htonl(registration.qpn ? QP1_QKEY : 0),
		.envelope.lid = htons(agent.nic.port.lid),
		.base_version = 1,
		.class = class,
		.class_version = 1,
		.method = METHOD_GET,
	};
	if (is_roce(&agent.nic)) {
		envelope->grh_present = 1;
		envelope->gid_index = agent.nic.gid_index;
		envelope->hop_limit = 1;
		memcpy(envelope->gid, &agent.nic.gid, sizeof(envelope->gid));
	}
	return agent;
}

static void transmit(struct agent *agent)
{
	agent->request.transaction =
		htobe64(be64toh(agent->request.transaction) + 1);
	assert_eq(write(agent->fd, &agent->request, sizeof(agent->request)),
		  sizeof(agent->request));
}

static struct message receive(const struct agent *agent)
{
	struct message message;

	wait_until_readable(agent->fd, "a MAD");
	assert_eq(read(agent->fd, &message, sizeof(message)), sizeof(message));
	assert_eq(message.envelope.status, 0);
	return message;
}

static struct message get(struct agent *agent, uint16_t attribute)
{
	struct message reply;

	agent->request.attribute = htons(attribute);
	transmit(agent);
	reply = receive(agent);
	assert_eq(reply.method, METHOD_RESPONSE);
	assert_eq(ntohs(reply.status),
		  reply.class == CLASS_DIRECTED ? 0x8000 : 0);
	return reply;
}

/* Enough for the send queue, the receive queue and the CQ to wrap around. */
static void qp1_carries_messages(void)
{
	struct agent agent = open_agent(CLASS_PRIVATE);

	agent.request.method = METHOD_SEND;
	agent.request.envelope.timeout_ms = 0;
	for (int burst = 0; burst < 70; burst++) {
		test_step("burst %d", burst);
		for (int i = 0; i < 8; i++) {
			pattern_fill(agent.request.data,
				     sizeof(agent.request.data), burst + i);
			transmit(&agent);
		}
		for (int i = 0; i < 8; i++) {
			struct message got = receive(&agent);

			assert_pattern(got.data, sizeof(got.data), burst + i);
			assert_eq(ntohl(got.envelope.qpn), 1);
			assert_eq(got.envelope.lid, agent.request.envelope.lid);
			assert_same(got.envelope.gid,
				    agent.request.envelope.gid, 16);
		}
	}
}

static void subnet_agent_answers(long class)
{
	struct agent agent = open_agent(class);
	__be16 lid = htons(agent.nic.port.lid);
	struct message reply;

	if (class == CLASS_DIRECTED) {
		agent.request.envelope.lid = PERMISSIVE_LID;
		agent.request.directed_lids[0] = PERMISSIVE_LID;
		agent.request.directed_lids[1] = PERMISSIVE_LID;
	}
	reply = get(&agent, NODE_INFO);
	assert_same(reply.data + 12, &agent.nic.limits.node_guid, 8);
	reply = get(&agent, PORT_INFO);
	assert_same(reply.data + 16, &lid, sizeof(lid));
}

static bool port_has_a_manager(struct agent *agent)
{
	assert_ok(
		ibv_query_port(agent->nic.context, NIC_PORT, &agent->nic.port));
	return agent->nic.port.port_cap_flags & PORT_IS_SM;
}

static void a_manager_shows_in_the_capabilities(void)
{
	struct agent agent = open_agent(CLASS_SUBNET);
	int fd;

	require_model();
	fd = open_node("issm");
	assert_true(port_has_a_manager(&agent));
	assert_ok(close(fd));
	assert_true(!port_has_a_manager(&agent));
}

static void rdma_cm_connects(void)
{
	struct nic nic = mlx5_open();
	char address[INET_ADDRSTRLEN];
	pid_t server;

	if (!IN6_IS_ADDR_V4MAPPED(nic.gid.raw))
		test_skip("needs RoCE, and the GID of an IPv4 address");
	inet_ntop(AF_INET, nic.gid.raw + 12, address, sizeof(address));
	if (!file_exists("/sys/class/misc/rdma_cm")) {
		require_disruption();
		run_program("modprobe rdma_ucm");
	}
	try_program("rping -h");

	server = test_fork();
	if (!server) {
		run_program("rping -s -V -C 3 -a %s", address);
		_exit(0);
	}
	while (!strstr(run_program("rdma resource show cm_id"), "LISTEN"))
		test_wait_for("rping to listen");
	assert_true(strstr(run_program("rping -c -v -V -C 3 -a %s", address),
			   "rdma-ping-2:"));
	test_join(server);
}

const struct test tests[] = {
	TEST(qp1_carries_messages),
	TEST_WITH(subnet_agent_answers, "by_lid", CLASS_SUBNET),
	TEST_WITH(subnet_agent_answers, "by_directed_route", CLASS_DIRECTED),
	TEST(a_manager_shows_in_the_capabilities),
	TEST(rdma_cm_connects),
	{},
};
