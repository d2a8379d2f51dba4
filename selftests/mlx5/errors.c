// SPDX-License-Identifier: GPL-2.0
/* Error completions, and the events and counters that go with them. */
#include "lib/counters.h"
#include "lib/connected_cases.h"
#include "lib/mlx5.h"

static void no_receive_is_posted(long transport)
{
	struct transfer f = transfer_between(mlx5_unconnected_pair(transport));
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
	struct transfer f = transfer_on(RC);
	uint64_t before = port_counter("out_of_buffer");

	post_send(&f.pair, &f.local);
	while (port_counter("out_of_buffer") == before)
		test_wait_for("the first attempt");
	post_receive(&f.pair.receiver, &f.remote);
	assert_completion(f.pair.receiver.qp->recv_cq, IBV_WC_SUCCESS);
	assert_pattern(f.remote.data, 200, 0);
}

static void a_failed_dci_recovers(void)
{
	struct transfer f = transfer_on(DC);

	assert_fails(&f, IBV_WR_RDMA_WRITE, IBV_WC_REM_ACCESS_ERR);
	assert_ok(qp_try_move(f.pair.sender.qp, IBV_QPS_RESET));
	pair_connect(&f.pair, NULL);
	assert_readable(&f.pair, &f.remote);
}

static void ud_resumes_after_a_send_error(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_RTS,
				    .cur_qp_state = IBV_QPS_SQE };
	struct transfer f;

	require_mlx5();
	f = transfer_between(ud_pair());
	f.local.iova++;
	post_send(&f.pair, &f.local);
	assert_completion(f.pair.sender.qp->send_cq, IBV_WC_LOC_PROT_ERR);
	assert_eq(qp_state(f.pair.sender.qp), IBV_QPS_SQE);
	assert_ok(ibv_modify_qp(f.pair.sender.qp, &attr,
				IBV_QP_STATE | IBV_QP_CUR_STATE));
	assert_delivers(&f.pair, 100);
}

const struct family *const family = &mlx5_family;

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
