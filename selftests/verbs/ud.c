// SPDX-License-Identifier: GPL-2.0
/* UD QPs: creation, states and traffic. */
#include "lib/datagram_cases.h"

struct ibv_qp *create_qp_under_test(const struct nic *nic)
{
	return ud_create(nic);
}

static void wrong_qkey_is_dropped(void)
{
	struct pair pair = ud_pair();
	struct buffer source = buffer_alloc(pair.nic.pd, 10, 0);
	struct buffer sink =
		buffer_alloc(pair.nic.pd, 256, IBV_ACCESS_LOCAL_WRITE);
	struct ibv_sge sge = buffer_sge(&source);
	struct ibv_send_wr stray = send_request(&pair, &sge, 1);
	struct buffer wanted = buffer_slice(&source, 0, 5);
	struct ibv_wc wc;

	pattern_fill(source.data, source.size, 0);
	post_receive(&pair.receiver, &sink);
	stray.wr.ud.remote_qkey = TEST_QKEY + 1;
	assert_ok(try_post_send(&pair.sender, &stray));
	assert_completion(pair.sender.qp->send_cq, IBV_WC_SUCCESS);
	post_send(&pair, &wanted);

	wc = assert_completion(pair.receiver.qp->recv_cq, IBV_WC_SUCCESS);
	assert_eq(wc.byte_len, sizeof(struct ibv_grh) + wanted.size);
	assert_pattern(sink.data + sizeof(struct ibv_grh), wanted.size, 0);
}

static void qp_holds_its_pd_and_cqs(void)
{
	struct nic nic = nic_open();
	struct ibv_qp *qp = ud_create(&nic);
	struct ibv_cq *send_cq = qp->send_cq, *recv_cq = qp->recv_cq;

	assert_errno(ibv_destroy_cq(send_cq), EBUSY);
	assert_errno(ibv_destroy_cq(recv_cq), EBUSY);
	assert_errno(ibv_dealloc_pd(nic.pd), EBUSY);

	assert_ok(ibv_destroy_qp(qp));
	assert_ok(ibv_destroy_cq(send_cq));
	assert_ok(ibv_destroy_cq(recv_cq));
	assert_ok(ibv_dealloc_pd(nic.pd));
}

static void live_qps_have_distinct_numbers(void)
{
	struct nic nic = nic_open();
	struct ibv_qp_init_attr_ex attr = plain_defaults(&nic);
	struct ibv_qp *qps[8];

	for (size_t i = 0; i < ARRAY_SIZE(qps); i++) {
		qps[i] = assert_created(ibv_create_qp_ex(nic.context, &attr));
		for (size_t j = 0; j < i; j++)
			assert_ne(qps[i]->qp_num, qps[j]->qp_num);
	}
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
	TEST(wrong_qkey_is_dropped),
	TEST(qp_holds_its_pd_and_cqs),
	TEST(live_qps_have_distinct_numbers),
	{},
};
