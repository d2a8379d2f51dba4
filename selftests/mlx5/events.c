// SPDX-License-Identifier: GPL-2.0
/* Asynchronous events reach the object that they name, and no other. */
#include "lib/event_cases.h"
#include "lib/mlx5.h"

static const struct {
	const char *name;
	enum ibv_event_type type;
} qp_events[] = {
	{ "established", IBV_EVENT_COMM_EST },
	{ "path-migrated", IBV_EVENT_PATH_MIG },
	{ "migration-failed", IBV_EVENT_PATH_MIG_ERR },
	{ "last-wqe", IBV_EVENT_QP_LAST_WQE_REACHED },
	{ "sq-drained", IBV_EVENT_SQ_DRAINED },
	{ "invalid-request", IBV_EVENT_QP_REQ_ERR },
	{ "access-error", IBV_EVENT_QP_ACCESS_ERR },
	{ "qp-fatal", IBV_EVENT_QP_FATAL },
};

static void every_qp_event(long transport)
{
	struct pair pair = mlx5_pair(transport);
	struct ibv_qp *qp = pair.receiver.qp;

	for (size_t i = 0; i < ARRAY_SIZE(qp_events); i++) {
		test_step("%s", qp_events[i].name);
		raise_event(qp_events[i].name, qp->qp_num);
		assert_event(&pair.nic, qp_events[i].type, qp);
	}
	assert_eq(qp_state(qp), IBV_QPS_ERR);
}

static void a_drained_qp_resumes(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTS,
				    .cur_qp_state = IBV_QPS_SQD };
	struct pair pair = mlx5_pair(RC);
	struct ibv_qp *qp = pair.sender.qp;

	raise_event("sq-drained", qp->qp_num);
	assert_event(&pair.nic, IBV_EVENT_SQ_DRAINED, qp);
	assert_eq(qp_state(qp), IBV_QPS_SQD);
	assert_ok(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_CUR_STATE));
	assert_delivers(&pair, 100);
}

static void errors_of_cqs_and_srqs(void)
{
	struct nic nic = mlx5_open();
	struct ibv_cq *cq = nic_create_cq(&nic, 8);
	struct ibv_srq *srq = srq_create(&nic);

	raise_event("cq-error", cq_number(cq));
	assert_event(&nic, IBV_EVENT_CQ_ERR, cq);
	raise_event("srq-fatal", srq_number(srq));
	assert_event(&nic, IBV_EVENT_SRQ_ERR, srq);
}

static void events_of_the_dead_are_dropped(void)
{
	struct pair pair = mlx5_pair(RC);
	struct ibv_srq *srq = srq_create(&pair.nic);
	uint32_t dead_qp = pair.sender.qp->qp_num, dead_srq = srq_number(srq);

	assert_ok(ibv_destroy_qp(pair.sender.qp));
	assert_ok(ibv_destroy_srq(srq));
	raise_event("qp-fatal", dead_qp);
	raise_event("srq-limit", dead_srq);
	raise_event("dct-drained", dead_qp);
	raise_event("dct-drained", pair.receiver.qp->qp_num);
	raise_event("established", 0xffffff);
	raise_event("port-initialized", 9);

	raise_event("path-migrated", pair.receiver.qp->qp_num);
	assert_event(&pair.nic, IBV_EVENT_PATH_MIG, pair.receiver.qp);
}

const struct family *const family = &mlx5_family;

const struct test tests[] = {
	TEST(first_packet_in_rtr),
	TEST_WITH(every_qp_event, "rc", RC),
	TEST_WITH(every_qp_event, "xrc_target", XRC),
	TEST(a_drained_qp_resumes),
	TEST(errors_of_cqs_and_srqs),
	TEST(events_of_the_dead_are_dropped),
	{},
};
