// SPDX-License-Identifier: GPL-2.0
/* The device, its port and user contexts. */
#include <arpa/inet.h>
#include <pthread.h>
#include <string.h>

#include "lib/endpoint.h"
#include "lib/host.h"

#define DEVICE_DIR "/sys/class/infiniband/%s"

static void limits_are_usable(void)
{
	struct nic nic = nic_open();

	assert_ge(nic.limits.phys_port_cnt, 1);
	assert_ge(nic.limits.max_pd, 1);
	assert_ge(nic.limits.max_ah, 1);
	assert_ge(nic.limits.max_mr, 1);
	assert_ge(nic.limits.max_cq, 1);
	assert_ge(nic.limits.max_qp, 1);
	assert_ge(nic.limits.max_sge, 1);
	assert_ge(nic.limits.max_qp_wr, QUEUE_DEPTH);
	assert_ge(nic.limits.max_cqe, nic.limits.max_qp_wr);
	assert_true(nic.limits.max_mr_size >= 1 << 20);
	assert_true(nic.limits.page_size_cap & 4096);
	assert_ge(nic.context->num_comp_vectors, 1);
}

static void identity_matches_the_pci_function(void)
{
	struct nic nic = nic_open();

	assert_eq(nic.limits.vendor_part_id,
		  read_number(DEVICE_DIR "/device/device", device_name()));
	assert_eq(nic.limits.node_guid,
		  ibv_get_device_guid(nic.context->device));
}

static void port_is_active(void)
{
	struct nic nic = nic_open();

	assert_eq(nic.port.state, IBV_PORT_ACTIVE);
	assert_ge(nic.port.active_mtu, IBV_MTU_256);
	assert_ge(nic.port.max_mtu, nic.port.active_mtu);
	assert_ge(nic.port.max_msg_sz, 128 << nic.port.active_mtu);
	assert_ne(nic.port.active_speed, 0);
	assert_ne(nic.port.active_width, 0);
}

static void absent_ports_are_refused(void)
{
	struct nic nic = nic_open();
	int beyond = nic.limits.phys_port_cnt + 1;

	assert_errno(ibv_query_port(nic.context, 0, &nic.port), EINVAL);
	assert_errno(ibv_query_port(nic.context, beyond, &nic.port), EINVAL);
}

static void gid_matches_sysfs(void)
{
	struct nic nic = nic_open();
	const char *text = read_text(DEVICE_DIR "/ports/%d/gids/%d",
				     device_name(), NIC_PORT, nic.gid_index);
	union ibv_gid gid;

	assert_true(nic.gid.global.subnet_prefix ||
		    nic.gid.global.interface_id);
	assert_eq(inet_pton(AF_INET6, text, gid.raw), 1);
	assert_eq(memcmp(&gid, &nic.gid, sizeof(gid)), 0);
	assert_ne(ibv_query_gid(nic.context, NIC_PORT, nic.port.gid_tbl_len,
				&gid),
		  0);
}

static void first_pkey_is_the_default(void)
{
	struct nic nic = nic_open();
	__be16 pkey;

	assert_ok(ibv_query_pkey(nic.context, NIC_PORT, 0, &pkey));
	assert_eq(ntohs(pkey), 0xffff);
	assert_ne(ibv_query_pkey(nic.context, NIC_PORT, nic.port.pkey_tbl_len,
				 &pkey),
		  0);
}

static void closing_a_context_releases_its_objects(void)
{
	struct pair survivor = plain_pair();
	long pinned = pinned_pages();
	struct nic closed = nic_open();

	if (has_datagrams())
		nic_create_ah(&closed);
	buffer_alloc(closed.pd, 1 << 16, IBV_ACCESS_LOCAL_WRITE);
	assert_ne(pinned_pages(), pinned);
	assert_ok(ibv_close_device(closed.context));
	assert_eq(pinned_pages(), pinned);
	assert_delivers(&survivor, 100);
}

static void *come_and_go(void *rounds)
{
	for (uintptr_t round = 0; round < (uintptr_t)rounds; round++)
		assert_device_works();
	return NULL;
}

static void contexts_work_in_parallel(void)
{
	pthread_t threads[4];

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_ok(pthread_create(&threads[i], NULL, come_and_go,
					 (void *)3));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_ok(pthread_join(threads[i], NULL));
}

const struct test tests[] = {
	TEST(limits_are_usable),
	TEST(identity_matches_the_pci_function),
	TEST(port_is_active),
	TEST(absent_ports_are_refused),
	TEST(gid_matches_sysfs),
	TEST(first_pkey_is_the_default),
	TEST(closing_a_context_releases_its_objects),
	TEST(contexts_work_in_parallel),
	{},
};
