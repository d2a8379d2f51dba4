// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <string.h>

#include "host.h"
#include "port_cases.h"

/* From the range that is set aside for documentation. */
#define SPARE_IPV4 "192.0.2.9"
#define SPARE_IPV6 "2001:db8::9"

struct nic open_link(bool roce)
{
	struct nic nic = family->open();

	if (is_roce(&nic) != roce)
		test_skip("needs %s", roce ? "RoCE" : "InfiniBand");
	return nic;
}

struct ibv_port_attr port_now(const struct nic *nic)
{
	struct ibv_port_attr port;

	assert_ok(ibv_query_port(nic->context, NIC_PORT, &port));
	return port;
}

void await_port_event(const struct nic *nic, enum ibv_event_type type)
{
	assert_eq(await_async_event(nic->context, type).element.port_num,
		  NIC_PORT);
}

void cable_is_pulled_and_plugged(void)
{
	struct nic nic = family->open();

	require_model();
	lab_set_until_end("link=down", "link=up");
	await_port_event(&nic, IBV_EVENT_PORT_ERR);
	assert_eq(port_now(&nic).state, IBV_PORT_DOWN);

	lab_set("link=up");
	await_port_event(&nic, IBV_EVENT_PORT_ACTIVE);
	device_wait_until_active();
	assert_device_works();
}

static void restore_mtu(const char *mtu)
{
	run_program("ip link set %s mtu %s", netdev_name(), mtu);
}

void mtu_follows_the_netdev(void)
{
	struct nic nic = open_link(true);
	struct pair pair;

	require_disruption();
	test_defer(restore_mtu,
		   read_text("/sys/class/net/%s/mtu", netdev_name()));
	restore_mtu("4200");
	assert_eq(port_now(&nic).active_mtu, IBV_MTU_4096);
	pair = plain_pair();
	assert_delivers(&pair, 4096);
	restore_mtu("4096");
	assert_eq(port_now(&nic).active_mtu, IBV_MTU_2048);
}

/* Returns the index of a GID of @type, or -1. */
static int find_gid(const struct nic *nic, const union ibv_gid *gid,
		    enum ibv_gid_type type)
{
	struct ibv_gid_entry entry;

	for (int index = 0; index < nic->port.gid_tbl_len; index++)
		if (!ibv_query_gid_ex(nic->context, NIC_PORT, index, &entry,
				      0) &&
		    entry.gid_type == type &&
		    !memcmp(&entry.gid, gid, sizeof(*gid)))
			return index;
	return -1;
}

static void remove_address(const char *address)
{
	try_program("ip address del %s dev %s", address, netdev_name());
}

void an_address_becomes_a_gid(long version)
{
	const char *address = version == AF_INET ? SPARE_IPV4 : SPARE_IPV6;
	struct nic nic = open_link(true);

	require_disruption();
	assert_eq(inet_pton(AF_INET6,
			    version == AF_INET ? "::ffff:" SPARE_IPV4 :
						 SPARE_IPV6,
			    &nic.gid),
		  1);
	test_defer(remove_address, address);
	run_program("ip address add %s dev %s%s", address, netdev_name(),
		    version == AF_INET ? "" : " nodad");
	await_port_event(&nic, IBV_EVENT_GID_CHANGE);

	for (int type = IBV_GID_TYPE_ROCE_V1; type <= IBV_GID_TYPE_ROCE_V2;
	     type++) {
		struct pair pair = { .nic = nic };

		test_step("GID type %d", type);
		while ((pair.nic.gid_index = find_gid(&nic, &nic.gid, type)) <
		       0)
			test_wait_for("the GID");
		if (has_datagrams()) {
			pair.sender =
				endpoint_start(&pair.nic, ud_create(&nic));
			pair.receiver = pair.sender;
			assert_delivers(&pair, 100);
		}
		pair = connected_pair(&pair.nic, RC);
		assert_delivers(&pair, 3000);
	}

	remove_address(address);
	while (find_gid(&nic, &nic.gid, IBV_GID_TYPE_ROCE_V2) >= 0)
		test_wait_for("the GID to go");
}

void roce_needs_a_grh(void)
{
	struct nic nic = open_link(true);
	struct ibv_qp_attr attr = connection_attributes(&nic, 0);
	struct ibv_qp *qp = connection_create(&nic, RC);

	connection_bring_to(qp, &attr, IBV_QPS_INIT);
	attr.ah_attr.is_global = 0;
	assert_errno(connection_try_move(qp, &attr, IBV_QPS_RTR), EINVAL);
}
