// SPDX-License-Identifier: GPL-2.0
/* The transitions and attributes of connected QPs, and ECE. */
#include <string.h>

#include "lib/mlx5.h"

#define ECE_VERSION_1	  0x10000000
#define MODEL_ECE_OPTIONS 0xf

static const enum ibv_qp_state states[] = {
	IBV_QPS_RESET, IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS, IBV_QPS_ERR,
};

struct fixture {
	struct pair pair;
	struct ibv_qp *qp;
	struct ibv_qp_attr attr;
};

/* The QP under test is the sender, unless its type is one that only receives. */
static struct fixture set_up(enum ibv_qp_type type)
{
	bool is_target = type == IBV_QPT_XRC_RECV;
	struct pair pair = mlx5_unconnected_pair(is_target ? XRC : type);

	return (struct fixture){
		pair,
		is_target ? pair.receiver.qp : pair.sender.qp,
		connection_attributes(&pair.nic, pair.receiver.qp->qp_num),
	};
}

static bool is_legal(enum ibv_qp_state from, enum ibv_qp_state to)
{
	if (to == IBV_QPS_RESET)
		return true;
	if (to == IBV_QPS_ERR)
		return from != IBV_QPS_RESET;
	return to == from + 1 || (to == from && to != IBV_QPS_RTR);
}

static void try_transition(const struct fixture *f, enum ibv_qp_state from,
			   enum ibv_qp_state to)
{
	bool legal = is_legal(from, to);

	test_step("state %d to %d", from, to);
	if (f->qp->state != from) {
		assert_ok(qp_try_move(f->qp, IBV_QPS_RESET));
		connection_bring_to(f->qp, &f->attr, from);
	}
	assert_errno(connection_try_move(f->qp, &f->attr, to),
		     legal ? 0 : EINVAL);
	assert_eq(qp_state(f->qp), legal ? to : from);
}

static void only_legal_transitions_succeed(long type)
{
	struct fixture f = set_up(type);

	for (size_t from = 0; from < ARRAY_SIZE(states); from++)
		for (size_t to = 0; to < ARRAY_SIZE(states); to++)
			try_transition(&f, states[from], states[to]);

	assert_ok(qp_try_move(f.qp, IBV_QPS_RESET));
	pair_connect(&f.pair, NULL);
	assert_delivers(&f.pair, 100);
}

/* Each required attribute is left out once, and a foreign one is added. */
static void assert_mask_is_enforced(struct ibv_qp *qp, struct ibv_qp_attr attr,
				    int optional)
{
	int mask = connection_mask(qp, qp->state + 1);

	attr.qp_state = qp->state + 1;
	for (int bit = IBV_QP_STATE << 1; bit <= mask; bit <<= 1) {
		test_step("to state %d without %#x", attr.qp_state, bit);
		if (mask & bit & ~optional)
			assert_errno(ibv_modify_qp(qp, &attr, mask & ~bit),
				     EINVAL);
	}
	assert_errno(ibv_modify_qp(qp, &attr, mask | IBV_QP_QKEY), EINVAL);
	assert_ok(ibv_modify_qp(qp, &attr, mask));
}

static void attributes_are_enforced(long type)
{
	struct fixture f = set_up(type);

	while (f.qp->state < IBV_QPS_RTS)
		assert_mask_is_enforced(f.qp, f.attr,
					type == DC ? IBV_QP_AV : 0);
}

static void assert_value_is_refused(const struct fixture *f,
				    struct ibv_qp_attr *attr)
{
	enum ibv_qp_state state = f->qp->state;

	assert_errno(connection_try_move(f->qp, attr, state + 1), EINVAL);
	assert_eq(qp_state(f->qp), state);
	*attr = f->attr;
}

static void bad_values_are_refused(void)
{
	struct fixture f = set_up(RC);
	const struct nic *nic = &f.pair.nic;
	struct ibv_qp_attr attr = f.attr;

	attr.pkey_index = nic->limits.max_pkeys;
	assert_value_is_refused(&f, &attr);
	attr.port_num = nic->limits.phys_port_cnt + 1;
	assert_value_is_refused(&f, &attr);
	connection_bring_to(f.qp, &attr, IBV_QPS_INIT);

	attr.path_mtu = IBV_MTU_4096 + 1;
	assert_value_is_refused(&f, &attr);
	attr.path_mtu = 0;
	assert_value_is_refused(&f, &attr);
	attr.max_dest_rd_atomic = nic->limits.max_qp_rd_atom + 1;
	assert_value_is_refused(&f, &attr);
	attr.ah_attr.grh.sgid_index = nic->port.gid_tbl_len;
	assert_value_is_refused(&f, &attr);
	connection_bring_to(f.qp, &attr, IBV_QPS_RTR);

	attr.max_rd_atomic = nic->limits.max_qp_init_rd_atom + 1;
	assert_value_is_refused(&f, &attr);
}

static struct ibv_qp_attr query(struct ibv_qp *qp, int mask)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	assert_ok(ibv_query_qp(qp, &attr, mask, &init));
	return attr;
}

/* Values that differ from one another, so that a mix-up shows. */
static void choose_distinct_values(struct ibv_qp_attr *attr)
{
	attr->path_mtu = IBV_MTU_512;
	attr->rq_psn = 0xabcdef;
	attr->min_rnr_timer = 11;
	attr->timeout = 13;
	attr->retry_cnt = 5;
	attr->rnr_retry = 6;
	attr->max_rd_atomic = 8;
	attr->max_dest_rd_atomic = 2;
	attr->ah_attr.sl = 3;
	attr->ah_attr.grh.hop_limit = 64;
	attr->ah_attr.grh.traffic_class = 0x28;
	attr->ah_attr.grh.flow_label = 0x54321;
}

static void query_returns_what_was_set(void)
{
	struct fixture f = set_up(RC);
	const struct ibv_qp_attr *set = &f.attr;
	struct ibv_qp_attr got;

	choose_distinct_values(&f.attr);
	f.attr.ah_attr.static_rate = IBV_RATE_10_GBPS;
	connection_bring_to(f.qp, set, IBV_QPS_RTS);
	got = query(f.qp, IBV_QP_STATE | IBV_QP_AV | IBV_QP_CAP);

	assert_eq(got.qp_access_flags, set->qp_access_flags);
	assert_eq(got.port_num, NIC_PORT);
	assert_eq(got.path_mtu, set->path_mtu);
	assert_eq(got.dest_qp_num, set->dest_qp_num);
	assert_eq(got.rq_psn, set->rq_psn);
	assert_eq(got.sq_psn, set->sq_psn);
	assert_eq(got.min_rnr_timer, set->min_rnr_timer);
	assert_eq(got.timeout, set->timeout);
	assert_eq(got.retry_cnt, set->retry_cnt);
	assert_eq(got.rnr_retry, set->rnr_retry);
	assert_eq(got.max_rd_atomic, set->max_rd_atomic);
	assert_eq(got.max_dest_rd_atomic, set->max_dest_rd_atomic);
	assert_eq(got.path_mig_state, IBV_MIG_MIGRATED);
	assert_ge(got.cap.max_recv_wr, QUEUE_DEPTH);
	assert_eq(got.ah_attr.dlid, set->ah_attr.dlid);
	assert_eq(got.ah_attr.static_rate, set->ah_attr.static_rate);
	assert_eq(got.ah_attr.grh.sgid_index, f.pair.nic.gid_index);
	assert_eq(got.ah_attr.grh.traffic_class, 0x28);
	assert_eq(got.ah_attr.grh.flow_label, 0x54321);
	assert_same(&got.ah_attr.grh.dgid, &f.pair.nic.gid,
		    sizeof(union ibv_gid));
	if (!is_roce(&f.pair.nic))
		assert_eq(got.ah_attr.sl, 3);
}

static void rights_change_in_rts(void)
{
	struct pair pair = mlx5_unconnected_pair(RC);
	struct ibv_qp_attr attr = connection_attributes(&pair.nic, 0);
	struct buffer remote = buffer_alloc(pair.nic.pd, 100, REMOTE_READABLE);

	attr.qp_access_flags = 0;
	pair_connect(&pair, &attr);
	attr.qp_access_flags = IBV_ACCESS_REMOTE_READ;
	attr.min_rnr_timer = 9;
	assert_ok(ibv_modify_qp(pair.receiver.qp, &attr,
				IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER));
	assert_readable(&pair, &remote);
	assert_eq(query(pair.receiver.qp, IBV_QP_MIN_RNR_TIMER).min_rnr_timer,
		  9);
}

static void alternate_path(void)
{
	struct fixture f = set_up(RC);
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

	got = query(f.qp, IBV_QP_ALT_PATH);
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
	struct fixture f = set_up(DC);
	struct ibv_qp *dct = f.pair.receiver.qp;
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr got;

	choose_distinct_values(&f.attr);
	assert_errno(connection_try_move(dct, &f.attr, IBV_QPS_RTR), EINVAL);
	assert_mask_is_enforced(dct, f.attr, 0);
	assert_errno(ibv_query_qp(dct, &got, mask, &init), EINVAL);
	assert_mask_is_enforced(dct, f.attr, 0);
	for (size_t to = 0; to < ARRAY_SIZE(states); to++)
		assert_errno(connection_try_move(dct, &f.attr, states[to]),
			     EINVAL);

	got = query(dct, mask);
	assert_eq(got.qp_state, IBV_QPS_RTR);
	assert_eq(got.qp_access_flags, f.attr.qp_access_flags);
	assert_eq(got.port_num, NIC_PORT);
	assert_eq(got.min_rnr_timer, f.attr.min_rnr_timer);
	assert_eq(got.path_mtu, f.attr.path_mtu);
	assert_errno(ibv_query_qp(dct, &got, IBV_QP_SQ_PSN, &init), EINVAL);
}

static void ece_is_agreed_with_firmware(long transport)
{
	struct fixture f = set_up(transport);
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

const struct test tests[] = {
	TEST_WITH(only_legal_transitions_succeed, "rc", RC),
	TEST_WITH(only_legal_transitions_succeed, "uc", UC),
	TEST_WITH(only_legal_transitions_succeed, "xrc_initiator", XRC),
	TEST_WITH(only_legal_transitions_succeed, "xrc_target",
		  IBV_QPT_XRC_RECV),
	TEST_WITH(only_legal_transitions_succeed, "dci", DC),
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
