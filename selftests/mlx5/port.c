// SPDX-License-Identifier: GPL-2.0
/* The port: its events, addresses and keys, and the device's identity. */
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "lib/mlx5.h"
#include "lib/port_cases.h"

#define DEVICE "/sys/class/infiniband/%s"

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

/* The verbs' codes for one lane and for four. */
#define WIDTH_1X 1
#define WIDTH_4X 2

static void restore_lanes(const char *setting)
{
	lab_set("%s", setting);
	lab_set("link=up");
	device_wait_until_active();
}

static void the_speed_is_fresh_after_a_port_event(void)
{
	struct nic nic = mlx5_open();
	uint64_t before;

	require_model();
	test_defer(restore_lanes, "lanes=4");
	assert_eq(port_now(&nic).active_width, WIDTH_4X);
	lab_set("link=down");
	await_port_event(&nic, IBV_EVENT_PORT_ERR);
	assert_eq(port_now(&nic).active_width, WIDTH_4X);

	/* A port that is down might hear of no change, so it always asks. */
	before = commands_sent("access_reg");
	for (int i = 0; i < 20; i++)
		port_now(&nic);
	assert_ge(commands_sent("access_reg") - before, 20);

	lab_set("lanes=1");
	lab_set("link=up");
	await_port_event(&nic, IBV_EVENT_PORT_ACTIVE);
	assert_eq(port_now(&nic).active_width, WIDTH_1X);

	/* This time, the link is back before the netdev can notice. */
	lab_set("lanes=4");
	while (port_now(&nic).active_width != WIDTH_4X)
		test_wait_for("four lanes");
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

const struct family *const family = &mlx5_family;

const struct test tests[] = {
	TEST(identity_is_in_sysfs),
	TEST(registered_pages_are_counted),
	TEST(description_reaches_firmware),
	TEST(cable_is_pulled_and_plugged),
	TEST(the_speed_is_fresh_after_a_port_event),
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
