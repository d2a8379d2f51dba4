// SPDX-License-Identifier: GPL-2.0
/* The transitions and attributes of connected QPs, and ECE. */
#include <string.h>

#include "lib/connected_cases.h"
#include "lib/mlx5.h"

#define ECE_VERSION_1	  0x10000000
#define MODEL_ECE_OPTIONS 0xf

static void query_returns_what_was_set(void)
{
	struct subject f = subject_of(RC);
	struct ibv_qp_attr got;

	f.attr.ah_attr.static_rate = IBV_RATE_10_GBPS;
	got = assert_query_returns_what_is_set(&f);
	assert_eq(got.path_mig_state, IBV_MIG_MIGRATED);
	assert_eq(got.ah_attr.static_rate, IBV_RATE_10_GBPS);
	assert_eq(got.ah_attr.grh.traffic_class,
		  f.attr.ah_attr.grh.traffic_class);
	if (!is_roce(&f.pair.nic))
		assert_eq(got.ah_attr.sl, f.attr.ah_attr.sl);
}

static void alternate_path(void)
{
	struct subject f = subject_of(RC);
	struct ibv_qp_attr got;

	if (is_roce(&f.pair.nic))
		test_skip("needs InfiniBand");
	connection_bring_to(f.qp, &f.attr, IBV_QPS_RTS);
	f.attr.alt_ah_attr = (struct ibv_ah_attr){
		.dlid = 77, .sl = 2, .src_path_bits = 1, .port_num = NIC_PORT
	};
	f.attr.alt_port_num = NIC_PORT;
	f.attr.alt_timeout = 17;
	f.attr.path_mig_state = IBV_MIG_REARM;
	assert_ok(ibv_modify_qp(f.qp, &f.attr,
				IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE));

	got = qp_query(f.qp, IBV_QP_ALT_PATH);
	assert_eq(got.alt_ah_attr.dlid, 77);
	assert_eq(got.alt_ah_attr.sl, 2);
	assert_eq(got.alt_port_num, NIC_PORT);
	assert_eq(got.alt_timeout, 17);
	assert_ne(got.path_mig_state, IBV_MIG_MIGRATED);
	assert_eq(got.ah_attr.dlid, f.pair.nic.port.lid);
}

static void a_dct_only_goes_forward(void)
{
	int mask = IBV_QP_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_PORT |
		   IBV_QP_MIN_RNR_TIMER | IBV_QP_AV | IBV_QP_PATH_MTU |
		   IBV_QP_PKEY_INDEX;
	struct subject f = subject_of(DC);
	struct ibv_qp *dct = f.pair.receiver.qp;
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr got;

	choose_distinct_values(&f.attr);
	assert_errno(connection_try_move(dct, &f.attr, IBV_QPS_RTR), EINVAL);
	assert_mask_is_enforced(dct, f.attr, 0);
	assert_errno(ibv_query_qp(dct, &got, mask, &init), EINVAL);
	assert_mask_is_enforced(dct, f.attr, 0);
	for (int to = IBV_QPS_RESET; to <= IBV_QPS_ERR; to++)
		assert_errno(connection_try_move(dct, &f.attr, to), EINVAL);

	got = qp_query(dct, mask);
	assert_eq(got.qp_state, IBV_QPS_RTR);
	assert_eq(got.qp_access_flags, f.attr.qp_access_flags);
	assert_eq(got.port_num, NIC_PORT);
	assert_eq(got.min_rnr_timer, f.attr.min_rnr_timer);
	assert_eq(got.path_mtu, f.attr.path_mtu);
	assert_errno(ibv_query_qp(dct, &got, IBV_QP_SQ_PSN, &init), EINVAL);
}

static void ece_is_agreed_with_firmware(long transport)
{
	struct subject f = subject_of(transport);
	struct ibv_qp *qp = f.pair.receiver.qp;
	struct ibv_ece ece;

	require_model();
	assert_ok(ibv_query_ece(f.qp, &ece));
	assert_eq(ece.options, ECE_VERSION_1 | MODEL_ECE_OPTIONS);

	connection_bring_to(qp, &f.attr, IBV_QPS_INIT);
	ece.options = ECE_VERSION_1 | 0x35;
	assert_ok(ibv_set_ece(qp, &ece));
	pair_connect(&f.pair, NULL);
	assert_ok(ibv_query_ece(qp, &ece));
	assert_eq(ece.options, ECE_VERSION_1 | 0x5);
	assert_delivers(&f.pair, 100);
}

const struct family *const family = &mlx5_family;

const struct test tests[] = {
	TEST_WITH(every_transition, "rc", RC),
	TEST_WITH(every_transition, "uc", UC),
	TEST_WITH(every_transition, "xrc_initiator", XRC),
	TEST_WITH(every_transition, "xrc_target", IBV_QPT_XRC_RECV),
	TEST_WITH(every_transition, "dci", DC),
	TEST_WITH(attributes_are_enforced, "rc", RC),
	TEST_WITH(attributes_are_enforced, "dci", DC),
	TEST(bad_values_are_refused),
	TEST(query_returns_what_was_set),
	TEST(rights_change_in_rts),
	TEST(alternate_path),
	TEST(a_dct_only_goes_forward),
	TEST_WITH(ece_is_agreed_with_firmware, "rc", RC),
	TEST_WITH(ece_is_agreed_with_firmware, "dc", DC),
	{},
};
