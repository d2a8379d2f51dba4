// SPDX-License-Identifier: GPL-2.0
/* Choosing a QP's congestion algorithm through hnsdv. */
#include <arpa/inet.h>
#include <infiniband/hnsdv.h>

#include "lib/hns.h"

/* By the numbers of their templates. hnsdv has a bit for each. */
enum {
	DCQCN,
	LDCP,
	HC3,
	DIP,
	ALGORITHMS
};

static uint8_t offered(const struct nic *nic)
{
	struct hnsdv_context attr;

	assert_ok(hnsdv_query_device(nic->context, &attr));
	return attr.congest_type;
}

static struct ibv_qp *try_create(const struct nic *nic, enum ibv_qp_type type,
				 int algorithm)
{
	struct ibv_qp_init_attr_ex attr =
		type == IBV_QPT_UD ? qp_defaults(nic) :
				     connection_defaults(nic, type);
	struct hnsdv_qp_init_attr choice = {
		.comp_mask = HNSDV_QP_INIT_ATTR_MASK_QP_CONGEST_TYPE,
		.congest_type = 1 << algorithm,
	};

	return hnsdv_create_qp(nic->context, &attr, &choice);
}

static struct nic open_with(int algorithm)
{
	struct nic nic = hns_open();

	require_hip09();
	if (!in_lab() && !(offered(&nic) & 1 << algorithm))
		test_skip("firmware lacks the algorithm");
	return nic;
}

static void only_hip09_offers_a_choice(void)
{
	struct nic nic = hns_open();

	require_model();
	assert_eq(offered(&nic), is_hip08() ? 0 : (1 << ALGORITHMS) - 1);
	assert_eq(!try_create(&nic, RC, LDCP), is_hip08());
}

static void the_choice_reaches_firmware(long algorithm)
{
	struct nic nic = open_with(algorithm);
	struct ibv_qp *qp = assert_created(try_create(&nic, RC, algorithm));
	struct pair pair;

	trace_ignore();
	pair = plain_pair_of(&nic, qp, qp);
	trace_expect("algorithms %ld%s", algorithm,
		     algorithm == DIP ? "@\\d+" : "");
	assert_delivers(&pair, 3000);
}

static void datagrams_have_only_dcqcn(void)
{
	struct nic nic = open_with(LDCP);

	assert_created(try_create(&nic, IBV_QPT_UD, DCQCN));
	assert_true(!try_create(&nic, IBV_QPT_UD, LDCP));
}

static void forget_neighbours(const char *netdev)
{
	run_program("ip neighbour flush dev %s nud permanent", netdev);
}

/* The peer is another host of the lab's subnet. It is never sent anything. */
static struct ibv_qp *connect_by_dip(const struct nic *nic, uint8_t peer)
{
	struct ibv_qp *qp = assert_created(try_create(nic, RC, DIP));
	struct ibv_qp_attr attr = connection_attributes(nic, 0);
	uint8_t *ipv4 = attr.ah_attr.grh.dgid.raw + 12;
	char address[INET_ADDRSTRLEN];

	ipv4[3] = 200 + peer;
	assert_true(inet_ntop(AF_INET, ipv4, address, sizeof(address)));
	run_program("ip neighbour replace %s lladdr 02:00:00:00:01:%02x dev %s",
		    address, peer, netdev_name());
	connection_bring_to(qp, &attr, IBV_QPS_RTR);
	return qp;
}

/* The context outlives the QP that asked for it first. */
static void dip_has_one_context_per_peer(void)
{
	struct nic nic = open_with(DIP);
	struct ibv_qp *first;

	require_model();
	test_defer(forget_neighbours, netdev_name());
	trace_ignore();
	first = connect_by_dip(&nic, 1);
	connect_by_dip(&nic, 1);
	assert_ok(ibv_destroy_qp(first));
	connect_by_dip(&nic, 2);
	connect_by_dip(&nic, 1);
	trace_expect("algorithms (3@\\d+ )\\1(?!\\1)3@\\d+ \\1");
}

const struct test tests[] = {
	TEST(only_hip09_offers_a_choice),
	TEST_WITH(the_choice_reaches_firmware, "dcqcn", DCQCN),
	TEST_WITH(the_choice_reaches_firmware, "ldcp", LDCP),
	TEST_WITH(the_choice_reaches_firmware, "hc3", HC3),
	TEST_WITH(the_choice_reaches_firmware, "dip", DIP),
	TEST(datagrams_have_only_dcqcn),
	TEST(dip_has_one_context_per_peer),
	{},
};
