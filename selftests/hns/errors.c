// SPDX-License-Identifier: GPL-2.0
/* Error completions. The device flushes only as far as the driver tells it. */
#include "lib/connected_cases.h"
#include "lib/hns.h"

#define BACKLOG 5

const struct family *const family = &hns_family;

static void no_receive_is_posted(void)
{
	struct transfer f = transfer_between(hns_unconnected_pair(RC));
	struct ibv_qp_attr attr = connection_attributes(&f.pair.nic, 0);

	attr.rnr_retry = 0;
	pair_connect(&f.pair, &attr);
	assert_fails(&f, IBV_WR_SEND, IBV_WC_RNR_RETRY_EXC_ERR);
}

static void assert_flushes(struct ibv_cq *cq, int first, int last)
{
	for (int id = first; id <= last; id++)
		assert_eq(assert_completion(cq, IBV_WC_WR_FLUSH_ERR).wr_id, id);
	assert_no_completion(cq);
}

/* The sends wait, because the peer has no receive. */
static void post_backlog(const struct transfer *f, int first, int last)
{
	struct rdma_request send =
		rdma_request(IBV_WR_SEND, &f->local, &f->remote);

	for (int id = first; id <= last; id++) {
		rdma_post(&f->pair, &send, id);
		assert_ok(
			try_post_receive(&f->pair.sender, &send.local, 1, id));
	}
}

static void both_queues_flush_in_order(void)
{
	struct transfer f = transfer_on(RC);
	struct ibv_qp *qp = f.pair.sender.qp;

	post_backlog(&f, 1, BACKLOG);
	assert_ok(qp_try_move(qp, IBV_QPS_ERR));
	assert_flushes(qp->send_cq, 1, BACKLOG);
	assert_flushes(qp->recv_cq, 1, BACKLOG);

	test_step("requests that come after the error");
	post_backlog(&f, BACKLOG + 1, 2 * BACKLOG);
	assert_flushes(qp->send_cq, BACKLOG + 1, 2 * BACKLOG);
	assert_flushes(qp->recv_cq, BACKLOG + 1, 2 * BACKLOG);
}

/* The responder has no error completion, so only the driver can start this. */
static void an_access_error_flushes_the_responder(void)
{
	struct transfer f = transfer_on(RC);
	struct ibv_sge sge = buffer_sge(&f.remote);

	for (int id = 1; id <= BACKLOG; id++)
		assert_ok(try_post_receive(&f.pair.receiver, &sge, 1, id));
	assert_fails(&f, IBV_WR_RDMA_WRITE, IBV_WC_REM_ACCESS_ERR);
	assert_flushes(f.pair.receiver.qp->recv_cq, 1, BACKLOG);
}

static void a_misaligned_atomic_is_an_invalid_request(void)
{
	struct transfer f = transfer_on(RC);
	struct buffer cells = buffer_alloc(f.pair.nic.pd, 16, REMOTE_ANYTHING);
	struct buffer cell = buffer_slice(&cells, 4, 8);
	struct buffer old = buffer_slice(&f.local, 0, 8);

	assert_eq(rdma_outcome(&f.pair, IBV_WR_ATOMIC_FETCH_AND_ADD, &old,
			       &cell),
		  IBV_WC_REM_INV_REQ_ERR);
	assert_true(await_async_event(f.pair.nic.context, IBV_EVENT_QP_REQ_ERR)
			    .element.qp == f.pair.receiver.qp);
}

static void a_failed_pair_recovers(void)
{
	struct transfer f = transfer_on(RC);

	post_receive(&f.pair.receiver, &f.remote);
	assert_fails(&f, IBV_WR_RDMA_WRITE, IBV_WC_REM_ACCESS_ERR);
	assert_completion(f.pair.receiver.qp->recv_cq, IBV_WC_WR_FLUSH_ERR);

	assert_ok(qp_try_move(f.pair.sender.qp, IBV_QPS_RESET));
	assert_ok(qp_try_move(f.pair.receiver.qp, IBV_QPS_RESET));
	pair_connect(&f.pair, NULL);
	assert_delivers(&f.pair, 100);
}

const struct test tests[] = {
	TEST_WITH(region_without_the_right, "rc", RC),
	TEST_WITH(region_without_the_right, "xrc", XRC),
	TEST(past_the_end_of_the_region),
	TEST(region_of_another_pd),
	TEST(local_region_that_is_read_only),
	TEST_WITH(qp_without_the_right, "rc", RC),
	TEST(message_longer_than_the_receive),
	TEST(no_receive_is_posted),
	TEST_WITH(peer_that_is_gone, "rc", RC),
	TEST_WITH(error_state_flushes_receives, "rc", RC),
	TEST(both_queues_flush_in_order),
	TEST(an_access_error_flushes_the_responder),
	TEST(a_misaligned_atomic_is_an_invalid_request),
	TEST(a_failed_pair_recovers),
	{},
};
