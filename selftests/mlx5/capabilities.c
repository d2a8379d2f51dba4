// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware that lacks optional features. The model objects to any use of what
 * it has not offered. A reload is slow, so each case withdraws several.
 */
#include "lib/counter_sets.h"
#include "lib/mlx5.h"

#define COUNTER "/sys/class/infiniband/%s/ports/1/hw_counters/%s"

static void assert_transports_work(void)
{
	static const enum ibv_qp_type transports[] = { RC, XRC, DC };

	for (size_t i = 0; i < ARRAY_SIZE(transports); i++) {
		struct pair pair = mlx5_pair(transports[i]);

		test_step("transport %d", transports[i]);
		assert_delivers(&pair, 20);
		assert_delivers(&pair, 9000);
	}
	assert_device_works();
}

static void without_optional_verbs(void)
{
	struct ibv_ece ece = { .vendor_id = 0x15b3, .options = 1 };
	struct ibv_qp_init_attr_ex blocking;
	struct ibv_qp_attr attr;
	struct ibv_qp *qp;
	struct nic nic;

	reload_without_capabilities(
		"atomic cq-resize ece path-migration block-multicast-loopback multicast");
	nic = mlx5_open();
	qp = connection_create(&nic, RC);
	assert_eq(nic.limits.atomic_cap, IBV_ATOMIC_NONE);
	assert_eq(nic.limits.device_cap_flags & IBV_DEVICE_AUTO_PATH_MIG, 0);
	assert_eq(nic.limits.max_mcast_qp_attach, 0);
	assert_ne(ibv_resize_cq(qp->send_cq, 1000), 0);
	assert_errno(ibv_set_ece(qp, &ece), EOPNOTSUPP);

	attr = connection_attributes(&nic, 0);
	attr.qp_access_flags |= IBV_ACCESS_REMOTE_ATOMIC;
	connection_bring_to(qp, &attr, IBV_QPS_INIT);
	assert_errno(connection_try_move(qp, &attr, IBV_QPS_RTR), EOPNOTSUPP);

	blocking = qp_defaults(&nic);
	blocking.comp_mask |= IBV_QP_INIT_ATTR_CREATE_FLAGS;
	blocking.create_flags = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB;
	assert_refused(ibv_create_qp_ex(nic.context, &blocking), EOPNOTSUPP);
	assert_transports_work();
}

static void with_older_interfaces(void)
{
	struct nic nic;

	reload_without_capabilities(
		"cqe-version-1 blueflame uar-4k special-mkeys ib-virt loopback-control dci-short-scatter vport-counters");
	nic = mlx5_open();
	assert_eq(mlx5_flags(&nic) & MLX5DV_CONTEXT_FLAGS_CQE_V1, 0);
	assert_eq(nic.limits.vendor_id, 0x02c9);
	assert_eq(nic.port.state, IBV_PORT_ACTIVE);
	assert_ne(nic.port.active_speed, 0);
	assert_transports_work();
}

static void with_fewer_counters(void)
{
	static const char *const absent[] = {
		"out_of_sequence",
		"duplicate_request",
		"req_cqe_error",
		"np_cnp_sent",
	};

	reload_without_capabilities(
		"out-of-sequence-counter retransmission-counters error-counters roce-accl-counters congestion-counters icrc-counter smi");
	for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
		assert_true(!file_exists(COUNTER, device_name(), absent[i]));
	assert_eq(read_number(COUNTER, device_name(), "rx_read_requests"), 0);
	assert_transports_work();
}

static void without_counter_sets(void)
{
	struct pair pair;

	reload_without_capabilities("counter-sets relaxed-ordering");
	assert_true(!file_exists(COUNTER, device_name(), "rx_read_requests"));
	pair = mlx5_pair(RC);
	assert_true(!set_try_bind(pair.sender.qp, 0));
	assert_delivers(&pair, 100);
	buffer_alloc(pair.nic.pd, 64, IBV_ACCESS_RELAXED_ORDERING);
}

/* What UMR cannot change takes a key of its own. */
static void with_a_weaker_umr(long index)
{
	static const char *const lacking[] = { "umr-atomic",
					       "umr-relaxed-ordering",
					       "umr-page-size" };
	static const int rights[] = {
		REMOTE_READABLE,
		REMOTE_ANYTHING,
		REMOTE_ANYTHING | IBV_ACCESS_RELAXED_ORDERING,
	};
	struct buffer region = buffer_of_small_pages(600), old;
	struct pair pair;

	if (!index)
		require_verbena("warns, and registers nothing");
	reload_without_capabilities(lacking[index]);
	pair = mlx5_pair(RC);
	old = buffer_alloc(pair.nic.pd, 8, IBV_ACCESS_LOCAL_WRITE);
	for (size_t i = 0; i < ARRAY_SIZE(rights); i++) {
		int next = rights[(i + 1) % ARRAY_SIZE(rights)];

		test_step("rights %#x", rights[i]);
		assert_created(
			buffer_try_register(pair.nic.pd, &region, rights[i]));
		if (rights[i] & IBV_ACCESS_REMOTE_ATOMIC)
			rdma_transfer(&pair, IBV_WR_ATOMIC_FETCH_AND_ADD, &old,
				      &region);
		assert_ok(ibv_rereg_mr(region.mr, IBV_REREG_MR_CHANGE_ACCESS,
				       NULL, NULL, 0, next));
		assert_readable_at(&pair, &region, region.size - SAMPLE_SIZE);
		if (next & IBV_ACCESS_REMOTE_ATOMIC)
			rdma_transfer(&pair, IBV_WR_ATOMIC_FETCH_AND_ADD, &old,
				      &region);
		assert_ok(ibv_dereg_mr(region.mr));
	}
}

const struct test tests[] = {
	TEST(without_optional_verbs),
	TEST(with_older_interfaces),
	TEST(with_fewer_counters),
	TEST(without_counter_sets),
	TEST_WITH(with_a_weaker_umr, "atomics", 0),
	TEST_WITH(with_a_weaker_umr, "ordering", 1),
	TEST_WITH(with_a_weaker_umr, "page_size", 2),
	{},
};
