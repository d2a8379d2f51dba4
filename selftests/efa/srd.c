// SPDX-License-Identifier: GPL-2.0
/* SRD QPs: the datagram cases, and the attributes that only SRD has. */
#include <string.h>

#include "lib/datagram_cases.h"
#include "lib/efa.h"

#define LOW_LATENCY_SL 8

struct ibv_qp *create_qp_under_test(const struct nic *nic)
{
	require_efa();
	return srd_create(nic);
}

static void rnr_retry_reads_back(void)
{
	struct nic nic = efa_open();
	struct ibv_qp *qp = srd_create(&nic);
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	for (int retries = 0; retries <= 7; retries++) {
		srd_start_with_retries(&nic, qp, retries);
		assert_ok(ibv_query_qp(qp, &attr, IBV_QP_RNR_RETRY, &init));
		assert_eq(attr.rnr_retry, retries);
		assert_ok(qp_try_move(qp, IBV_QPS_RESET));
	}
}

static void rnr_retry_is_only_for_srd_going_to_rts(void)
{
	int to_rts = qp_required_mask(IBV_QPS_RTR, IBV_QPS_RTS);
	struct ibv_qp_attr attr = qp_attributes(IBV_QPS_RTS);
	struct nic nic = efa_open();
	struct ibv_qp *ud = ud_create(&nic), *srd = srd_create(&nic);

	qp_bring_to(ud, IBV_QPS_RTR);
	assert_errno(ibv_modify_qp(ud, &attr, to_rts | IBV_QP_RNR_RETRY),
		     EINVAL);
	qp_bring_to(srd, IBV_QPS_RTS);
	assert_errno(ibv_modify_qp(srd, &attr, IBV_QP_RNR_RETRY), EINVAL);
}

static void drained_qp_resumes(void)
{
	struct ibv_qp_attr attr = qp_attributes(IBV_QPS_SQD);
	struct pair pair = srd_pair();
	struct ibv_qp *qp = pair.sender.qp;

	assert_delivers(&pair, 10);
	assert_ok(ibv_modify_qp(qp, &attr,
				IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY));
	assert_eq(qp_state(qp), IBV_QPS_SQD);
	assert_ok(qp_try_move(qp, IBV_QPS_RTS));
	assert_delivers(&pair, 11);
}

static void low_latency_service_level(void)
{
	struct pair pair = { .nic = efa_open() };
	struct ibv_qp_init_attr_ex attr = srd_defaults(&pair.nic);
	struct ibv_qp *qp;

	require_library(LIBRARY_HAS_SERVICE_LEVEL, "service levels");
	qp = srd_try_create(&attr, 0, LOW_LATENCY_SL);

	/* No capability bit tells whether the firmware has this level. */
	if (!qp && (errno == EINVAL || errno == EOPNOTSUPP))
		test_skip("the device lacks service level %d", LOW_LATENCY_SL);
	pair.sender = endpoint_start(&pair.nic, assert_created(qp));
	pair.receiver = endpoint_start(&pair.nic, srd_create(&pair.nic));
	assert_delivers(&pair, 100);
}

static void largest_message(void)
{
	struct pair pair = srd_pair();

	assert_delivers(&pair, pair.nic.port.max_msg_sz);
}

static void deepest_queues(void)
{
	struct pair pair = { .nic = efa_open() };
	struct efadv_device_attr limits = efa_limits(&pair.nic);
	struct ibv_qp_init_attr_ex attr = srd_defaults(&pair.nic);

	attr.cap.max_send_wr = pair.nic.limits.max_qp_wr;
	attr.cap.max_send_sge = limits.max_sq_sge;
	attr.cap.max_recv_wr = limits.max_rq_wr;
	attr.cap.max_recv_sge = 1;
	attr.cap.max_inline_data = limits.inline_buf_size;
	pair.sender = endpoint_start(
		&pair.nic, assert_created(srd_try_create(&attr, 0, 0)));
	pair.receiver = pair.sender;
	assert_delivers(&pair, 100);
}

/*
 * The device gives the sender's GID only if it has no AH for it. Whether the
 * sender's own AH counts, on the same device, is the firmware's choice.
 */
static void assert_source(struct ibv_cq_ex *cq, const struct pair *pair)
{
	struct efadv_ah_attr ah;
	union ibv_gid gid;
	int error;

	error = efadv_wc_read_sgid(efadv_cq_from_ibv_cq_ex(cq), &gid);
	if (error) {
		assert_eq(error, -ENOENT);
		assert_ok(efadv_query_ah(pair->sender.ah, &ah, sizeof(ah)));
		assert_eq(ibv_wc_read_slid(cq), ah.ahn);
	} else {
		assert_eq(memcmp(&gid, &pair->nic.gid, sizeof(gid)), 0);
	}
}

static void completion_names_the_sender(void)
{
	struct efadv_cq_init_attr efa_attr = { .wc_flags =
						       EFADV_WC_EX_WITH_SGID };
	struct ibv_cq_init_attr_ex cq_attr = {
		.cqe = 64,
		.wc_flags = IBV_WC_EX_WITH_SLID | IBV_WC_EX_WITH_SRC_QP,
	};
	struct nic home = efa_open(), away = efa_open();
	struct ibv_qp_init_attr_ex attr = srd_defaults(&away);
	struct buffer source = buffer_alloc(home.pd, 64, 0);
	struct buffer sink = buffer_alloc(away.pd, 64, IBV_ACCESS_LOCAL_WRITE);
	struct pair pair = { .nic = home };
	struct ibv_cq_ex *cq;

	require_feature(&away, FEATURE_SOURCE_GID);
	cq = assert_created(efadv_create_cq(away.context, &cq_attr, &efa_attr,
					    sizeof(efa_attr)));
	attr.recv_cq = ibv_cq_ex_to_cq(cq);
	pair.receiver.qp = assert_created(srd_try_create(&attr, 0, 0));
	qp_bring_to(pair.receiver.qp, IBV_QPS_RTS);
	pair.sender = endpoint_start(&home, srd_create(&home));

	pattern_fill(source.data, source.size, 0);
	post_receive(&pair.receiver, &sink);
	post_send(&pair, &source);
	begin_next_completion(cq);
	assert_eq(cq->status, IBV_WC_SUCCESS);
	assert_eq(ibv_wc_read_src_qp(cq), pair.sender.qp->qp_num);
	assert_source(cq, &pair);
	ibv_end_poll(cq);
	assert_pattern(sink.data, sink.size, 0);
}

const struct test tests[] = {
	TEST(only_legal_transitions_succeed),
	TEST(required_attributes_are_enforced),
	TEST(foreign_attributes_are_refused),
	TEST(query_returns_what_was_set),
	TEST(works_again_after_reset),
	TEST(send_sizes),
	TEST(send_inline),
	TEST(send_with_immediate),
	TEST(gather_and_scatter),
	TEST(queues_wrap_around),
	TEST(between_contexts),
	TEST(rnr_retry_reads_back),
	TEST(rnr_retry_is_only_for_srd_going_to_rts),
	TEST(drained_qp_resumes),
	TEST(low_latency_service_level),
	TEST(largest_message),
	TEST(deepest_queues),
	TEST(completion_names_the_sender),
	{},
};
