// SPDX-License-Identifier: GPL-2.0
/* The port: its events and addresses, and the device's identity. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "lib/hns.h"
#include "lib/port_cases.h"

#define DEVICE "/sys/class/infiniband/%s"

#define SPARE_MAC "02:11:22:33:44:55"
#define SPARE_GID "fe80:0000:0000:0000:0011:22ff:fe33:4455"

const struct family *const family = &hns_family;

static void identity_is_in_sysfs(void)
{
	struct nic nic = hns_open();
	char path[128];

	assert_eq(nic.limits.vendor_id, 0x19e5);
	assert_eq(nic.limits.hw_ver, is_hip08() ? 0x100 : 0x130);
	assert_true(strchr(read_text(DEVICE "/fw_ver", device_name()), '.'));

	require_disruption();
	snprintf(path, sizeof(path), DEVICE "/node_desc", device_name());
	tune_kernel(path, "a selftest");
	assert_ok(strcmp(read_text("%s", path), "a selftest"));
}

static void set_mac(const char *mac)
{
	run_program("ip link set %s address %s", netdev_name(), mac);
}

static void a_new_mac_reaches_firmware(void)
{
	struct pair pair;

	require_hns();
	require_disruption();
	device_rebind_at_end();
	test_defer(set_mac,
		   read_text("/sys/class/net/%s/address", netdev_name()));

	trace_ignore();
	set_mac(SPARE_MAC);
	while (strcmp(try_read_text(DEVICE "/ports/1/gids/0", device_name()) ?:
									       "",
		      SPARE_GID))
		test_wait_for("the new default GID");
	device_wait_until_active();
	trace_expect("macs (" SPARE_MAC " )+");

	pair = hns_pair(RC);
	assert_delivers(&pair, 100);
}

const struct test tests[] = {
	TEST(identity_is_in_sysfs),
	TEST(cable_is_pulled_and_plugged),
	TEST(mtu_follows_the_netdev),
	TEST_WITH(an_address_becomes_a_gid, "ipv4", AF_INET),
	TEST_WITH(an_address_becomes_a_gid, "ipv6", AF_INET6),
	TEST(roce_needs_a_grh),
	TEST(a_new_mac_reaches_firmware),
	{},
};
