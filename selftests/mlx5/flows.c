// SPDX-License-Identifier: GPL-2.0
/*
 * Flows. Frames keep their order, so one that must not arrive is sent before
 * one that must.
 */
#include <arpa/inet.h>
#include <string.h>

#include "lib/mlx5_ethernet.h"

static const uint8_t group[ETH_ALEN] = { 0x03, 0x76, 0x62, 0x6e, 0x61, 0x09 };

static struct nic nic;
static struct ibv_qp *sender;
static struct headers plain;

static void set_up(int ip_version)
{
	nic = ethernet_open();
	sender = raw_qp(NULL);
	plain = default_headers(ip_version);
}

/* @flow must take the plain frame, and none of @others. It does not last. */
static void assert_tells_apart(struct flow *flow, const struct headers *others,
			       size_t count)
{
	struct ibv_qp *qp = raw_qp(&nic);
	struct ibv_flow *made =
		assert_created(ibv_create_flow(qp, &flow->attr));

	raw_post_receives(qp);
	for (size_t i = 0; i < count; i++) {
		struct frame frame;

		test_step("other frame %zu", i);
		send_headers(sender, &others[i]);
		frame = send_headers(sender, &plain);
		assert_receives(qp->recv_cq, &frame);
	}
	assert_ok(ibv_destroy_flow(made));
}

static void copy_plain(struct headers *others, size_t count)
{
	for (size_t i = 0; i < count; i++)
		others[i] = plain;
}

static void by_mac_type_and_vlan(void)
{
	struct ibv_flow_spec_eth eth = {
		.type = IBV_FLOW_SPEC_ETH,
		.size = sizeof(eth),
		.val = { .src_mac = TEST_SOURCE_MAC,
			 .ether_type = htons(ETHERTYPE_IP),
			 .vlan_tag = htons(0xa123) },
	};
	struct flow flow = flow_empty();
	struct headers others[6];

	/* On a real NIC, the frame for a group also leaves the host. */
	require_disruption();
	set_up(4);
	plain.vlan = 0xa123;
	memcpy(eth.val.dst_mac, plain.target, ETH_ALEN);
	memset(&eth.mask, 0xff, sizeof(eth.mask));
	flow_append(&flow, &eth, sizeof(eth));

	copy_plain(others, ARRAY_SIZE(others));
	memcpy(others[0].target, group, ETH_ALEN);
	others[1].source[ETH_ALEN - 1]++;
	others[2] = default_headers(6);
	others[2].vlan = plain.vlan;
	others[3].vlan = 0xa124;
	others[4].vlan = 0x2123;
	others[5].vlan = 0;
	assert_tells_apart(&flow, others, ARRAY_SIZE(others));
}

static void by_ipv4(void)
{
	struct flow flow = flow_empty();
	struct headers others[6];

	set_up(4);
	plain.traffic_class = 0xb9;
	flow_add(&flow, ipv4_ext, IPV4_EXT,
		 .val = { inet_addr("198.18.0.0"), inet_addr(plain.to),
			  IPPROTO_UDP, 0xb9, 0, 0 },
		 .mask = { inet_addr("255.255.255.0"), ~0U, 0xff, 0xff, 0, 0 });

	copy_plain(others, ARRAY_SIZE(others));
	others[0].from = "198.18.1.1";
	others[1].to = "198.18.0.3";
	others[2].protocol = IPPROTO_TCP;
	others[3].traffic_class = 0xb8;
	others[4].traffic_class = 0x39;
	others[5] = default_headers(6);
	assert_tells_apart(&flow, others, ARRAY_SIZE(others));
}

static void by_ipv6(void)
{
	struct ibv_flow_spec_ipv6 ip = {
		.type = IBV_FLOW_SPEC_IPV6,
		.size = sizeof(ip),
		.val = { .flow_label = htonl(0x9abcd),
			 .next_hdr = IPPROTO_UDP,
			 .traffic_class = 0xb9 },
		.mask = { .flow_label = htonl(0xfffff),
			  .next_hdr = 0xff,
			  .traffic_class = 0xff },
	};
	struct flow flow = flow_empty();
	struct headers others[5];

	set_up(6);
	plain.traffic_class = 0xb9;
	plain.flow_label = 0x9abcd;
	inet_pton(AF_INET6, plain.from, ip.val.src_ip);
	inet_pton(AF_INET6, plain.to, ip.val.dst_ip);
	memset(ip.mask.src_ip, 0xff, sizeof(ip.mask.src_ip));
	memset(ip.mask.dst_ip, 0xff, sizeof(ip.mask.dst_ip));
	flow_append(&flow, &ip, sizeof(ip));

	copy_plain(others, ARRAY_SIZE(others));
	others[0].from = "2001:db8:1::1";
	others[1].to = "2001:db8::3";
	others[2].protocol = IPPROTO_TCP;
	others[3].traffic_class = 0x39;
	others[4].flow_label = 0x1abcd;
	assert_tells_apart(&flow, others, ARRAY_SIZE(others));
}

static void by_ports(long protocol)
{
	struct ibv_flow_spec_tcp_udp ports = {
		.type = protocol == IPPROTO_TCP ? IBV_FLOW_SPEC_TCP :
						  IBV_FLOW_SPEC_UDP,
		.size = sizeof(ports),
		.mask = { 0xffff, 0xffff },
	};
	struct flow flow = flow_of_tests();
	struct headers others[3];

	set_up(4);
	plain.protocol = protocol;
	ports.val.src_port = htons(plain.from_port);
	ports.val.dst_port = htons(plain.to_port);
	flow_append(&flow, &ports, sizeof(ports));

	copy_plain(others, ARRAY_SIZE(others));
	others[0].from_port++;
	others[1].to_port++;
	others[2].protocol ^= IPPROTO_TCP ^ IPPROTO_UDP;
	assert_tells_apart(&flow, others, ARRAY_SIZE(others));
}

/* While @first lasts, frames go to its QP unless it drops them. */
static void assert_outranks(struct flow *first, bool drops, bool passes_on)
{
	struct flow later = flow_of_tests();
	struct ibv_qp *winner = raw_qp(&nic), *loser;
	struct ibv_flow *made;
	struct frame frame;

	later.attr.priority = 15;
	loser = raw_listener(&nic, &later);
	raw_post_receives(winner);
	made = assert_created(ibv_create_flow(winner, &first->attr));
	assert_errno(ibv_destroy_qp(winner), EBUSY);

	frame = send_headers(sender, &plain);
	if (!drops)
		assert_receives(winner->recv_cq, &frame);
	if (passes_on)
		assert_receives(loser->recv_cq, &frame);

	assert_ok(ibv_destroy_flow(made));
	frame = send_headers(sender, &plain);
	assert_receives(loser->recv_cq, &frame);
	assert_no_completion(winner->recv_cq);
}

static void the_lower_priority_wins(void)
{
	struct flow flow = flow_of_tests();

	set_up(4);
	flow.attr.priority = 14;
	assert_outranks(&flow, false, false);
}

static void a_flow_need_not_trap(void)
{
	struct flow flow = flow_of_tests();

	set_up(4);
	flow.attr.priority = 15;
	flow.attr.flags = IBV_FLOW_ATTR_FLAGS_DONT_TRAP;
	assert_outranks(&flow, false, true);
}

static void a_flow_can_drop(void)
{
	struct flow flow = flow_of_tests();

	set_up(4);
	flow_add(&flow, action_drop, ACTION_DROP);
	assert_outranks(&flow, true, false);
}

static void a_tag_reaches_the_completion(void)
{
	struct ibv_cq_init_attr_ex tagged = {
		.cqe = QUEUE_DEPTH,
		.wc_flags = IBV_WC_EX_WITH_FLOW_TAG,
	};
	struct flow flow = flow_of_tests();
	struct ibv_qp_init_attr_ex attr;
	struct ibv_cq_ex *cq;
	struct ibv_qp *qp;

	set_up(4);
	cq = assert_created(ibv_create_cq_ex(nic.context, &tagged));
	attr = raw_defaults(&nic);
	attr.recv_cq = ibv_cq_ex_to_cq(cq);
	qp = assert_created(ibv_create_qp_ex(nic.context, &attr));
	raw_post_receives(raw_bring_to(qp, IBV_QPS_RTR));
	flow_add(&flow, action_tag, ACTION_TAG, .tag_id = 0xabcdef);
	assert_created(ibv_create_flow(qp, &flow.attr));

	send_headers(sender, &plain);
	begin_next_completion(cq);
	assert_eq(cq->status, IBV_WC_SUCCESS);
	assert_eq(ibv_wc_read_flow_tag(cq), 0xabcdef);
	ibv_end_poll(cq);
}

static void set_up_group(void)
{
	require_disruption();
	set_up(4);
	memcpy(plain.target, group, ETH_ALEN);
}

static void multicast_reaches_every_priority(void)
{
	struct flow flow = flow_empty();
	struct ibv_qp *members[2];
	struct frame frame;

	set_up_group();
	flow_add(&flow, eth, ETH, .val.dst_mac = { group[0], group[1] },
		 .mask.dst_mac = { 0xff, 0xff });
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		flow.attr.priority = i;
		members[i] = raw_listener(&nic, &flow);
	}
	frame = send_headers(sender, &plain);
	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		assert_receives(members[i]->recv_cq, &frame);
}

static void leftovers_go_to_the_default(long type)
{
	struct flow flow = flow_empty();
	struct headers for_the_netdev;
	struct frame frame;
	struct ibv_qp *qp;

	set_up_group();
	for_the_netdev = default_headers(4);
	flow.attr.type = type;
	qp = raw_listener(&nic, &flow);
	send_headers(sender, &for_the_netdev);
	frame = send_headers(sender, &plain);
	assert_receives(qp->recv_cq, &frame);
}

static void contradictions_are_refused(void)
{
	struct flow type = flow_empty(), protocol = flow_empty();
	struct flow tag = flow_of_tests(), ttl = flow_empty();

	set_up(4);
	flow_add(&type, eth, ETH, .val.ether_type = htons(ETHERTYPE_IPV6),
		 .mask.ether_type = 0xffff);
	flow_add(&type, ipv4, IPV4);
	assert_refused(ibv_create_flow(sender, &type.attr), EINVAL);

	flow_add(&protocol, ipv4_ext, IPV4_EXT, .val.proto = IPPROTO_UDP,
		 .mask.proto = 0xff);
	flow_add(&protocol, tcp_udp, TCP);
	assert_refused(ibv_create_flow(sender, &protocol.attr), EINVAL);

	flow_add(&tag, action_tag, ACTION_TAG, .tag_id = 1 << 24);
	assert_refused(ibv_create_flow(sender, &tag.attr), EINVAL);

	flow_add(&ttl, ipv4_ext, IPV4_EXT, .mask.ttl = 0xff);
	assert_refused(ibv_create_flow(sender, &ttl.attr), EOPNOTSUPP);
}

static void a_flow_needs_a_receive_queue(void)
{
	struct flow flow = flow_of_tests();
	struct ibv_qp_init_attr_ex attr;
	struct ibv_qp *qp;

	set_up(4);
	require_verbena("sends such frames to TIR 0, whoever has that");
	attr = raw_defaults(&nic);
	attr.cap.max_recv_wr = 0;
	qp = assert_created(ibv_create_qp_ex(nic.context, &attr));
	assert_refused(ibv_create_flow(qp, &flow.attr), EINVAL);
}

const struct test tests[] = {
	TEST(by_mac_type_and_vlan),
	TEST(by_ipv4),
	TEST(by_ipv6),
	TEST_WITH(by_ports, "tcp", IPPROTO_TCP),
	TEST_WITH(by_ports, "udp", IPPROTO_UDP),
	TEST(the_lower_priority_wins),
	TEST(a_flow_need_not_trap),
	TEST(a_flow_can_drop),
	TEST(a_tag_reaches_the_completion),
	TEST(multicast_reaches_every_priority),
	TEST_WITH(leftovers_go_to_the_default, "all",
		  IBV_FLOW_ATTR_ALL_DEFAULT),
	TEST_WITH(leftovers_go_to_the_default, "multicast",
		  IBV_FLOW_ATTR_MC_DEFAULT),
	TEST(contradictions_are_refused),
	TEST(a_flow_needs_a_receive_queue),
	{},
};
