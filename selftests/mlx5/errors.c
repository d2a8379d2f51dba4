// SPDX-License-Identifier: GPL-2.0
/* Error completions, and the events and counters that go with them. */
#include "lib/counters.h"
#include "lib/mlx5.h"

struct fixture {
	struct pair pair;
	struct buffer local, remote;
};

static struct fixture set_up_with(struct pair pair)
{
	struct fixture f = { .pair = pair };

	f.local = buffer_alloc(pair.nic.pd, 200, IBV_ACCESS_LOCAL_WRITE);
	f.remote = buffer_alloc(pair.nic.pd, 200, REMOTE_READABLE);
	pattern_fill(f.local.data, f.local.size, 0);
	return f;
}

static struct fixture set_up(enum ibv_qp_type transport)
{
	return set_up_with(mlx5_pair(transport));
}

static void assert_fails(const struct fixture *f, enum ibv_wr_opcode opcode,
			 enum ibv_wc_status status)
{
	assert_eq(rdma_outcome(&f->pair, opcode, &f->local, &f->remote),
		  status);
	assert_filled(f->remote.data, 200, POISON);
	assert_pattern(f->local.data, 200, 0);
}

static void region_without_the_right(long transport)
{
	struct fixture f = set_up(transport);

	assert_fails(&f, IBV_WR_RDMA_WRITE, IBV_WC_REM_ACCESS_ERR);
	assert_eq(qp_state(f.pair.sender.qp), IBV_QPS_ERR);
	assert_fails(&f, IBV_WR_RDMA_READ, IBV_WC_WR_FLUSH_ERR);
	if (transport != DC)
		assert_true(await_async_event(f.pair.nic.context,
					      IBV_EVENT_QP_ACCESS_ERR)
				    .element.qp == f.pair.receiver.qp);
}

static void past_the_end_of_the_region(void)
{
	struct fixture f = set_up(RC);

	f.remote.iova++;
	assert_fails(&f, IBV_WR_RDMA_READ, IBV_WC_REM_ACCESS_ERR);
}

static void region_of_another_pd(void)
{
	struct fixture f = set_up(RC);
	struct ibv_pd *other = assert_created(ibv_alloc_pd(f.pair.nic.context));

	f.remote = buffer_alloc(other, 200, REMOTE_ANYTHING);
	assert_fails(&f, IBV_WR_RDMA_WRITE, IBV_WC_REM_ACCESS_ERR);
}

static void local_region_that_is_read_only(void)
{
	struct fixture f = set_up(RC);

	f.local = buffer_register(f.pair.nic.pd, f.local.data, 200,
				  f.local.iova, 0);
	assert_fails(&f, IBV_WR_RDMA_READ, IBV_WC_LOC_PROT_ERR);
}

static void qp_without_the_right(long transport)
{
	struct fixture f = set_up_with(mlx5_unconnected_pair(transport));
	struct ibv_qp_attr attr = connection_attributes(&f.pair.nic, 0);

	attr.qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
	pair_connect(&f.pair, &attr);
	assert_fails(&f, IBV_WR_RDMA_READ, IBV_WC_REM_INV_REQ_ERR);
}

static void message_longer_than_the_receive(void)
{
	struct fixture f = set_up(RC);
	struct buffer small = buffer_slice(&f.remote, 0, 100);

	post_receive(&f.pair.receiver, &small);
	post_send(&f.pair, &f.local);
	assert_completion(f.pair.sender.qp->send_cq, IBV_WC_REM_INV_REQ_ERR);
	assert_completion(f.pair.receiver.qp->recv_cq, IBV_WC_LOC_LEN_ERR);
	assert_filled(f.remote.data + 100, 100, POISON);
}

static void no_receive_is_posted(long transport)
{
	struct fixture f = set_up_with(mlx5_unconnected_pair(transport));
	struct ibv_qp_attr attr = connection_attributes(&f.pair.nic, 0);
	uint64_t before;

	counters_refresh();
	before = port_counter("out_of_buffer");
	attr.rnr_retry = 0;
	pair_connect(&f.pair, &attr);
	assert_fails(&f, IBV_WR_SEND, IBV_WC_RNR_RETRY_EXC_ERR);
	counters_refresh();
	assert_eq(port_counter("out_of_buffer") - before, 1);
}

static void a_late_receive_is_waited_for(void)
{
	struct fixture f = set_up(RC);
	uint64_t before = port_counter("out_of_buffer");

	post_send(&f.pair, &f.local);
	while (port_counter("out_of_buffer") == before)
		test_wait_for("the first attempt");
	post_receive(&f.pair.receiver, &f.remote);
	assert_completion(f.pair.receiver.qp->recv_cq, IBV_WC_SUCCESS);
	assert_pattern(f.remote.data, 200, 0);
}

static void peer_that_is_gone(long transport)
{
	struct fixture f = set_up_with(mlx5_unconnected_pair(transport));
	struct ibv_qp_attr attr = connection_attributes(&f.pair.nic, 0);
	struct ibv_qp gone;

	attr.timeout = 8;
	attr.retry_cnt = 1;
	pair_connect(&f.pair, &attr);
	gone = *f.pair.receiver.qp;
	assert_ok(ibv_destroy_qp(f.pair.receiver.qp));
	f.pair.receiver.qp = &gone;
	assert_fails(&f, IBV_WR_RDMA_READ, IBV_WC_RETRY_EXC_ERR);
}

static void error_state_flushes_receives(long transport)
{
	struct fixture f = set_up(transport);
	struct ibv_qp *qp = f.pair.receiver.qp;

	post_receive(&f.pair.receiver, &f.remote);
	assert_ok(qp_try_move(qp, IBV_QPS_ERR));
	assert_eq(assert_completion(qp->recv_cq, IBV_WC_WR_FLUSH_ERR).wr_id,
		  (uintptr_t)f.remote.data);
}

static void a_failed_dci_recovers(void)
{
	struct fixture f = set_up(DC);

	assert_fails(&f, IBV_WR_RDMA_WRITE, IBV_WC_REM_ACCESS_ERR);
	assert_ok(qp_try_move(f.pair.sender.qp, IBV_QPS_RESET));
	pair_connect(&f.pair, NULL);
	assert_readable(&f.pair, &f.remote);
}

static void ud_resumes_after_a_send_error(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTS,
				    .cur_qp_state = IBV_QPS_SQE };
	struct fixture f;

	require_mlx5();
	f = set_up_with(ud_pair());
	f.local.iova++;
	post_send(&f.pair, &f.local);
	assert_completion(f.pair.sender.qp->send_cq, IBV_WC_LOC_PROT_ERR);
	assert_eq(qp_state(f.pair.sender.qp), IBV_QPS_SQE);
	assert_ok(ibv_modify_qp(f.pair.sender.qp, &attr,
				IBV_QP_STATE | IBV_QP_CUR_STATE));
	assert_delivers(&f.pair, 100);
}

const struct test tests[] = {
	TEST_WITH(region_without_the_right, "rc", RC),
	TEST_WITH(region_without_the_right, "xrc", XRC),
	TEST_WITH(region_without_the_right, "dc", DC),
	TEST(past_the_end_of_the_region),
	TEST(region_of_another_pd),
	TEST(local_region_that_is_read_only),
	TEST_WITH(qp_without_the_right, "rc", RC),
	TEST_WITH(qp_without_the_right, "dc", DC),
	TEST(message_longer_than_the_receive),
	TEST_WITH(no_receive_is_posted, "rc", RC),
	TEST_WITH(no_receive_is_posted, "dc", DC),
	TEST(a_late_receive_is_waited_for),
	TEST_WITH(peer_that_is_gone, "rc", RC),
	TEST_WITH(peer_that_is_gone, "dc", DC),
	TEST_WITH(error_state_flushes_receives, "rc", RC),
	TEST_WITH(error_state_flushes_receives, "uc", UC),
	TEST(a_failed_dci_recovers),
	TEST(ud_resumes_after_a_send_error),
	{},
};
