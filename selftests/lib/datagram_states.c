// SPDX-License-Identifier: GPL-2.0
/* The state machine of a datagram QP. */
#include "datagram_cases.h"
#include "mlx5_host.h"

#define TO(state)   (1U << IBV_QPS_##state)
#define TO_TEARDOWN (TO(RESET) | TO(ERR))

/* SQE is missing because only the device can put a QP there. */
static const struct {
	const char *name;
	enum ibv_qp_state state;
	unsigned int successors;
} states[] = {
	{ "RESET", IBV_QPS_RESET, TO(RESET) | TO(INIT) },
	{ "INIT", IBV_QPS_INIT, TO_TEARDOWN | TO(INIT) | TO(RTR) },
	{ "RTR", IBV_QPS_RTR, TO_TEARDOWN | TO(RTS) },
	{ "RTS", IBV_QPS_RTS, TO_TEARDOWN | TO(RTS) | TO(SQD) },
	{ "SQD", IBV_QPS_SQD, TO_TEARDOWN | TO(RTS) | TO(SQD) },
	{ "ERR", IBV_QPS_ERR, TO_TEARDOWN },
};

static void try_transition(struct ibv_qp *qp, size_t from, size_t to)
{
	bool legal = states[from].successors & 1U << states[to].state;
	bool has_sqd = !is_mlx5() && !is_hns();

	if (!has_sqd && states[from].state == IBV_QPS_SQD)
		return;
	if (!has_sqd && states[to].state == IBV_QPS_SQD)
		legal = false;

	test_step("%s to %s", states[from].name, states[to].name);
	if (qp->state != states[from].state) {
		assert_ok(qp_try_move(qp, IBV_QPS_RESET));
		qp_bring_to(qp, states[from].state);
	}
	assert_errno(qp_try_move(qp, states[to].state), legal ? 0 : EINVAL);
	assert_eq(qp_state(qp), states[legal ? to : from].state);
}

void only_legal_transitions_succeed(void)
{
	struct nic nic = nic_open();
	struct ibv_qp *qp = create_qp_under_test(&nic);

	for (size_t from = 0; from < ARRAY_SIZE(states); from++)
		for (size_t to = 0; to < ARRAY_SIZE(states); to++)
			try_transition(qp, from, to);
}

static void omit_each_attribute(struct ibv_qp *qp, enum ibv_qp_state to)
{
	int required = qp_required_mask(qp->state, to);
	struct ibv_qp_attr attr = qp_attributes(to);
	enum ibv_qp_state from = qp->state;

	for (int bit = IBV_QP_STATE << 1; bit <= required; bit <<= 1) {
		if (!(required & bit))
			continue;
		test_step("to state %d without attribute %#x", to, bit);
		assert_errno(ibv_modify_qp(qp, &attr, required & ~bit), EINVAL);
		assert_eq(qp_state(qp), from);
	}
	assert_ok(ibv_modify_qp(qp, &attr, required));
}

void required_attributes_are_enforced(void)
{
	struct nic nic = nic_open();
	struct ibv_qp *qp = create_qp_under_test(&nic);

	omit_each_attribute(qp, IBV_QPS_INIT);
	assert_ok(qp_try_move(qp, IBV_QPS_RTR));
	omit_each_attribute(qp, IBV_QPS_RTS);
}

void foreign_attributes_are_refused(void)
{
	int required = qp_required_mask(IBV_QPS_RESET, IBV_QPS_INIT);
	struct ibv_qp_attr attr = qp_attributes(IBV_QPS_INIT);
	struct nic nic = nic_open();
	struct ibv_qp *qp = create_qp_under_test(&nic);

	assert_errno(ibv_modify_qp(qp, &attr, required | IBV_QP_SQ_PSN),
		     EINVAL);

	attr.cur_qp_state = IBV_QPS_RESET;
	assert_errno(ibv_modify_qp(qp, &attr, required | IBV_QP_CUR_STATE),
		     EINVAL);

	attr.port_num = nic.limits.phys_port_cnt + 1;
	assert_errno(ibv_modify_qp(qp, &attr, required), EINVAL);
	assert_eq(qp_state(qp), IBV_QPS_RESET);
}

void query_returns_what_was_set(void)
{
	int mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
		   IBV_QP_QKEY | IBV_QP_SQ_PSN | IBV_QP_CAP;
	struct nic nic = nic_open();
	struct ibv_qp *qp = create_qp_under_test(&nic);
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	qp_bring_to(qp, IBV_QPS_RTS);
	assert_ok(ibv_query_qp(qp, &attr, mask, &init));
	assert_eq(attr.qp_state, IBV_QPS_RTS);
	assert_eq(attr.pkey_index, 0);
	assert_eq(attr.port_num, NIC_PORT);
	assert_eq(attr.qkey, TEST_QKEY);
	assert_eq(attr.sq_psn, TEST_PSN);
	assert_ge(attr.cap.max_send_wr, QUEUE_DEPTH);
	assert_ge(attr.cap.max_recv_wr, QUEUE_DEPTH);
	assert_ge(attr.cap.max_recv_sge, 2);
	assert_ge(attr.cap.max_inline_data, INLINE_SIZE);

	/* A change within a state, then one that names the current state. */
	attr.qkey = TEST_QKEY + 1;
	assert_ok(ibv_modify_qp(qp, &attr, IBV_QP_QKEY));
	attr.cur_qp_state = IBV_QPS_RTS;
	assert_ok(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_CUR_STATE));

	assert_ok(ibv_query_qp(qp, &attr, mask, &init));
	assert_eq(attr.qp_state, IBV_QPS_RTS);
	assert_eq(attr.qkey, TEST_QKEY + 1);
}

void works_again_after_reset(void)
{
	struct pair pair = { .nic = nic_open() };

	pair.sender =
		endpoint_start(&pair.nic, create_qp_under_test(&pair.nic));
	pair.receiver = pair.sender;
	assert_delivers(&pair, 100);

	assert_ok(qp_try_move(pair.sender.qp, IBV_QPS_ERR));
	assert_ok(qp_try_move(pair.sender.qp, IBV_QPS_RESET));
	qp_bring_to(pair.sender.qp, IBV_QPS_RTS);
	assert_delivers(&pair, 101);
}
