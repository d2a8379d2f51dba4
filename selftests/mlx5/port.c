// SPDX-License-Identifier: GPL-2.0
/* The port: its events, addresses and keys, and the device's identity. */
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "lib/mlx5.h"

#define DEVICE "/sys/class/infiniband/%s"

/* From the range that is set aside for documentation. */
#define SPARE_IPV4 "192.0.2.9"
#define SPARE_IPV6 "2001:db8::9"

static struct nic open_link(bool roce)
{
	struct nic nic = mlx5_open();

	if (is_roce(&nic) != roce)
		test_skip("needs %s", roce ? "RoCE" : "InfiniBand");
	return nic;
}

static struct ibv_port_attr port_now(const struct nic *nic)
{
	struct ibv_port_attr port;

	assert_ok(ibv_query_port(nic->context, NIC_PORT, &port));
	return port;
}

static void await_port_event(const struct nic *nic, enum ibv_event_type type)
{
	assert_eq(await_async_event(nic->context, type).element.port_num,
		  NIC_PORT);
}

static void identity_is_in_sysfs(void)
{
	struct nic nic = mlx5_open();
	char type[16];

	assert_eq(nic.limits.vendor_id, 0x02c9);
	assert_ne(nic.limits.sys_image_guid, 0);
	assert_ok(strcmp(read_text(DEVICE "/fw_ver", device_name()),
			 nic.limits.fw_ver));
	snprintf(type, sizeof(type), "MT%u", nic.limits.vendor_part_id);
	assert_ok(strcmp(read_text(DEVICE "/hca_type", device_name()), type));
	assert_eq(read_number(DEVICE "/hw_rev", device_name()),
		  nic.limits.hw_ver);
	assert_true(*read_text(DEVICE "/board_id", device_name()));
	assert_ge(read_number(DEVICE "/fw_pages", device_name()), 1);
}

static void registered_pages_are_counted(void)
{
	struct nic nic = mlx5_open();
	uint64_t before = read_number(DEVICE "/reg_pages", device_name());
	struct buffer buffer = buffer_of_small_pages(7);

	assert_created(buffer_try_register(nic.pd, &buffer, 0));
	assert_eq(read_number(DEVICE "/reg_pages", device_name()) - before, 7);
	buffer_free(&buffer);
	assert_eq(read_number(DEVICE "/reg_pages", device_name()), before);
}

static void description_reaches_firmware(void)
{
	char path[128];
	uint64_t before;

	require_mlx5();
	require_disruption();
	snprintf(path, sizeof(path), DEVICE "/node_desc", device_name());
	before = commands_sent("access_reg");
	tune_kernel(path, "a selftest");
	assert_ge(commands_sent("access_reg") - before, 1);
	assert_ok(strcmp(read_text("%s", path), "a selftest"));
}

static void cable_is_pulled_and_plugged(void)
{
	struct nic nic = mlx5_open();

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

static void mtu_follows_the_netdev(void)
{
	struct nic nic = open_link(true);
	struct pair pair;

	require_disruption();
	test_defer(restore_mtu,
		   read_text("/sys/class/net/%s/mtu", netdev_name()));
	restore_mtu("4200");
	assert_eq(port_now(&nic).active_mtu, IBV_MTU_4096);
	pair = ud_pair();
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

static void an_address_becomes_a_gid(long family)
{
	const char *address = family == AF_INET ? SPARE_IPV4 : SPARE_IPV6;
	struct nic nic = open_link(true);

	require_disruption();
	assert_eq(inet_pton(AF_INET6,
			    family == AF_INET ? "::ffff:" SPARE_IPV4 :
						SPARE_IPV6,
			    &nic.gid),
		  1);
	test_defer(remove_address, address);
	run_program("ip address add %s dev %s%s", address, netdev_name(),
		    family == AF_INET ? "" : " nodad");
	await_port_event(&nic, IBV_EVENT_GID_CHANGE);

	for (int type = IBV_GID_TYPE_ROCE_V1; type <= IBV_GID_TYPE_ROCE_V2;
	     type++) {
		struct pair pair = { .nic = nic };

		test_step("GID type %d", type);
		while ((pair.nic.gid_index = find_gid(&nic, &nic.gid, type)) <
		       0)
			test_wait_for("the GID");
		pair.sender = endpoint_start(&pair.nic, ud_create(&nic));
		pair.receiver = pair.sender;
		assert_delivers(&pair, 100);
		pair = connected_pair(&pair.nic, RC);
		assert_delivers(&pair, 3000);
	}

	remove_address(address);
	while (find_gid(&nic, &nic.gid, IBV_GID_TYPE_ROCE_V2) >= 0)
		test_wait_for("the GID to go");
}

static void roce_needs_a_grh(void)
{
	struct nic nic = open_link(true);
	struct ibv_qp_attr attr = connection_attributes(&nic, 0);
	struct ibv_qp *qp = connection_create(&nic, RC);

	connection_bring_to(qp, &attr, IBV_QPS_INIT);
	attr.ah_attr.is_global = 0;
	assert_errno(connection_try_move(qp, &attr, IBV_QPS_RTR), EINVAL);
}

static void infiniband_needs_only_a_lid(void)
{
	struct nic nic = open_link(false);
	struct ibv_qp_attr attr = connection_attributes(&nic, 0);
	struct pair pair = unconnected_pair(&nic, RC);

	attr.ah_attr = (struct ibv_ah_attr){ .dlid = nic.port.lid,
					     .port_num = NIC_PORT };
	pair_connect(&pair, &attr);
	assert_delivers(&pair, 3000);

	pair = ud_pair();
	pair.sender.ah =
		assert_created(ibv_create_ah(pair.nic.pd, &attr.ah_attr));
	assert_delivers(&pair, 100);
}

static void a_new_lid_is_announced(void)
{
	struct nic nic = open_link(false);
	char restore[16];

	require_model();
	snprintf(restore, sizeof(restore), "lid=%u", nic.port.lid);
	lab_set_until_end("lid=321", restore);
	await_port_event(&nic, IBV_EVENT_LID_CHANGE);
	assert_eq(port_now(&nic).lid, 321);
	assert_device_works();
}

static void a_new_pkey_is_announced(void)
{
	struct nic nic = open_link(false);
	__be16 pkey;

	require_model();
	lab_set_until_end("pkey=40:33059", "pkey=40:0");
	await_port_event(&nic, IBV_EVENT_PKEY_CHANGE);
	assert_ok(ibv_query_pkey(nic.context, NIC_PORT, 40, &pkey));
	assert_eq(ntohs(pkey), 33059);
}

static void the_manager_is_heard(void)
{
	struct nic nic = open_link(false);

	raise_event("client-reregister", NIC_PORT);
	await_port_event(&nic, IBV_EVENT_CLIENT_REREGISTER);
}

const struct test tests[] = {
	TEST(identity_is_in_sysfs),
	TEST(registered_pages_are_counted),
	TEST(description_reaches_firmware),
	TEST(cable_is_pulled_and_plugged),
	TEST(mtu_follows_the_netdev),
	TEST_WITH(an_address_becomes_a_gid, "ipv4", AF_INET),
	TEST_WITH(an_address_becomes_a_gid, "ipv6", AF_INET6),
	TEST(roce_needs_a_grh),
	TEST(infiniband_needs_only_a_lid),
	TEST(a_new_lid_is_announced),
	TEST(a_new_pkey_is_announced),
	TEST(the_manager_is_heard),
	{},
};
