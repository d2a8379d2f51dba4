// SPDX-License-Identifier: GPL-2.0
/* The transitions and attributes of connected QPs. */
#include "connected_cases.h"
#include "host.h"

static const enum ibv_qp_state states[] = {
	IBV_QPS_RESET, IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS, IBV_QPS_ERR,
};

struct subject subject_of(enum ibv_qp_type type)
{
	bool is_target = type == IBV_QPT_XRC_RECV;
	struct pair pair = family->unconnected_pair(is_target ? XRC : type);

	return (struct subject){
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

static void try_transition(const struct subject *f, enum ibv_qp_state from,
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

void every_transition(long type)
{
	struct subject f = subject_of(type);

	for (size_t from = 0; from < ARRAY_SIZE(states); from++)
		for (size_t to = 0; to < ARRAY_SIZE(states); to++)
			try_transition(&f, states[from], states[to]);

	assert_ok(qp_try_move(f.qp, IBV_QPS_RESET));
	pair_connect(&f.pair, NULL);
	assert_delivers(&f.pair, 100);
}

void assert_mask_is_enforced(struct ibv_qp *qp, struct ibv_qp_attr attr,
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

void attributes_are_enforced(long type)
{
	struct subject f = subject_of(type);

	while (f.qp->state < IBV_QPS_RTS)
		assert_mask_is_enforced(f.qp, f.attr,
					type == DC ? IBV_QP_AV : 0);
}

static void assert_value_is_refused(const struct subject *f,
				    struct ibv_qp_attr *attr)
{
	enum ibv_qp_state state = f->qp->state;

	assert_errno(connection_try_move(f->qp, attr, state + 1), EINVAL);
	assert_eq(qp_state(f->qp), state);
	*attr = f->attr;
}

void bad_values_are_refused(void)
{
	struct subject f = subject_of(RC);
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

struct ibv_qp_attr qp_query(struct ibv_qp *qp, int mask)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	assert_ok(ibv_query_qp(qp, &attr, mask, &init));
	return attr;
}

void choose_distinct_values(struct ibv_qp_attr *attr)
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

/* HIP08 is always given the shortest. */
static uint8_t rnr_timer_for(const struct ibv_qp_attr *attr)
{
	return is_hip08() ? 1 : attr->min_rnr_timer;
}

struct ibv_qp_attr assert_query_returns_what_is_set(struct subject *f)
{
	const struct ibv_qp_attr *set = &f->attr;
	struct ibv_qp_attr got;

	choose_distinct_values(&f->attr);
	connection_bring_to(f->qp, set, IBV_QPS_RTS);
	got = qp_query(f->qp, IBV_QP_STATE | IBV_QP_AV | IBV_QP_CAP);

	assert_eq(got.qp_access_flags, set->qp_access_flags);
	assert_eq(got.port_num, NIC_PORT);
	assert_eq(got.path_mtu, set->path_mtu);
	assert_eq(got.dest_qp_num, set->dest_qp_num);
	assert_eq(got.rq_psn, set->rq_psn);
	assert_eq(got.sq_psn, set->sq_psn);
	assert_eq(got.min_rnr_timer, rnr_timer_for(set));
	assert_eq(got.timeout, set->timeout);
	assert_eq(got.retry_cnt, set->retry_cnt);
	assert_eq(got.rnr_retry, set->rnr_retry);
	assert_eq(got.max_rd_atomic, set->max_rd_atomic);
	assert_eq(got.max_dest_rd_atomic, set->max_dest_rd_atomic);
	assert_ge(got.cap.max_recv_wr, QUEUE_DEPTH);
	assert_eq(got.ah_attr.dlid, set->ah_attr.dlid);
	assert_eq(got.ah_attr.grh.sgid_index, f->pair.nic.gid_index);
	assert_eq(got.ah_attr.grh.flow_label, 0x54321);
	assert_same(&got.ah_attr.grh.dgid, &f->pair.nic.gid,
		    sizeof(union ibv_gid));
	return got;
}

void rights_change_in_rts(void)
{
	struct pair pair = family->unconnected_pair(RC);
	struct ibv_qp_attr attr = connection_attributes(&pair.nic, 0);
	struct buffer remote = buffer_alloc(pair.nic.pd, 100, REMOTE_READABLE);

	attr.qp_access_flags = 0;
	pair_connect(&pair, &attr);
	attr.qp_access_flags = IBV_ACCESS_REMOTE_READ;
	attr.min_rnr_timer = 9;
	assert_ok(ibv_modify_qp(pair.receiver.qp, &attr,
				IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER));
	assert_readable(&pair, &remote);
	assert_eq(
		qp_query(pair.receiver.qp, IBV_QP_MIN_RNR_TIMER).min_rnr_timer,
		rnr_timer_for(&attr));
}
