// SPDX-License-Identifier: GPL-2.0
/* Error completions. A refused operation must also leave memory alone. */
#include "lib/efa.h"

#define REGION_SIZE	  1000
#define RNR_RETRY_FOREVER 7

struct fixture {
	struct pair pair;
	struct buffer local;
	struct buffer remote;
	struct rdma_request request;
};

/* A valid transfer of REGION_SIZE bytes, for the case to spoil. */
static struct fixture set_up(enum ibv_wr_opcode opcode)
{
	bool reads = opcode == IBV_WR_RDMA_READ;
	struct fixture fixture = { .pair = srd_pair() };
	struct ibv_pd *pd = fixture.pair.nic.pd;

	require_feature(&fixture.pair.nic,
			reads ? FEATURE_RDMA_READ : FEATURE_RDMA_WRITE);
	fixture.local = buffer_alloc(pd, REGION_SIZE, IBV_ACCESS_LOCAL_WRITE);
	fixture.remote = buffer_alloc(
		pd, REGION_SIZE, reads ? REMOTE_READABLE : REMOTE_WRITABLE);
	pattern_fill(reads ? fixture.remote.data : fixture.local.data,
		     REGION_SIZE, 0);
	fixture.request = rdma_request(opcode, &fixture.local, &fixture.remote);
	return fixture;
}

static void assert_fails(const struct fixture *fixture,
			 enum efa_completion_code code)
{
	const struct buffer *sink =
		fixture->request.opcode == IBV_WR_RDMA_READ ? &fixture->local :
							      &fixture->remote;

	assert_eq(rdma_failure(&fixture->pair, &fixture->request), code);
	assert_filled(sink->data, sink->size, POISON);
}

static void rkey_of_a_deregistered_region(long opcode)
{
	struct fixture fixture = set_up(opcode);

	assert_ok(ibv_dereg_mr(fixture.remote.mr));
	assert_fails(&fixture, CODE_BAD_REMOTE_ADDRESS);
}

static void past_the_end_of_the_remote_region(long opcode)
{
	struct fixture fixture = set_up(opcode);

	fixture.request.remote_address++;
	assert_fails(&fixture, CODE_BAD_REMOTE_ADDRESS);
}

static void before_the_start_of_the_remote_region(long opcode)
{
	struct fixture fixture = set_up(opcode);

	fixture.request.remote_address--;
	assert_fails(&fixture, CODE_BAD_REMOTE_ADDRESS);
}

static void remote_region_without_the_right(long opcode)
{
	struct fixture fixture = set_up(opcode);
	struct buffer guarded = buffer_register(
		fixture.pair.nic.pd, fixture.remote.data, REGION_SIZE,
		fixture.remote.iova, IBV_ACCESS_LOCAL_WRITE);

	fixture.request.rkey = guarded.mr->rkey;
	assert_fails(&fixture, CODE_BAD_REMOTE_ADDRESS);
}

static void remote_region_in_another_pd(long opcode)
{
	struct fixture fixture = set_up(opcode);
	struct nic away = efa_open();

	fixture.pair.receiver = endpoint_start(&away, srd_create(&away));
	assert_fails(&fixture, CODE_BAD_REMOTE_ADDRESS);
}

static void lkey_of_a_deregistered_region(long opcode)
{
	struct fixture fixture = set_up(opcode);

	assert_ok(ibv_dereg_mr(fixture.local.mr));
	assert_fails(&fixture, CODE_BAD_LOCAL_KEY);
}

static void send_past_the_end_of_its_region(void)
{
	struct pair pair = srd_pair();
	struct buffer source = buffer_alloc(pair.nic.pd, 100, 0);
	struct buffer overhang = buffer_slice(&source, 1, 100);
	struct buffer sink =
		buffer_alloc(pair.nic.pd, 100, IBV_ACCESS_LOCAL_WRITE);

	post_receive(&pair.receiver, &sink);
	post_send(&pair, &overhang);
	assert_completion(pair.sender.qp->send_cq, IBV_WC_LOC_PROT_ERR);
	assert_no_completion(pair.receiver.qp->recv_cq);
}

static void send_longer_than_the_mtu(void)
{
	struct pair pair = srd_pair();
	struct buffer source =
		buffer_alloc(pair.nic.pd, 2 * pair.nic.port.max_msg_sz, 0);

	post_send(&pair, &source);
	assert_completion(pair.sender.qp->send_cq, IBV_WC_LOC_LEN_ERR);
}

static void send_longer_than_the_receive(void)
{
	struct pair pair = srd_pair();
	struct buffer source = buffer_alloc(pair.nic.pd, 101, 0);
	struct buffer sink =
		buffer_alloc(pair.nic.pd, 200, IBV_ACCESS_LOCAL_WRITE);
	struct buffer too_short = buffer_slice(&sink, 0, 100);

	pattern_fill(source.data, source.size, 0);
	post_receive(&pair.receiver, &too_short);
	post_send(&pair, &source);
	assert_completion(pair.sender.qp->send_cq, IBV_WC_REM_INV_REQ_ERR);
	assert_filled(sink.data + 100, 100, POISON);
}

static void send_to_a_qp_in_error(void)
{
	struct pair pair = srd_pair();
	struct buffer source = buffer_alloc(pair.nic.pd, 100, 0);

	assert_ok(qp_try_move(pair.receiver.qp, IBV_QPS_ERR));
	post_send(&pair, &source);
	assert_completion(pair.sender.qp->send_cq, IBV_WC_REM_INV_RD_REQ_ERR);
}

static struct pair pair_with_retries(uint8_t rnr_retry)
{
	struct pair pair = { .nic = efa_open() };

	pair.sender = srd_start_with_retries(&pair.nic, srd_create(&pair.nic),
					     rnr_retry);
	pair.receiver = endpoint_start(&pair.nic, srd_create(&pair.nic));
	return pair;
}

static void receiver_not_ready(long rnr_retry)
{
	struct pair pair = pair_with_retries(rnr_retry);
	struct buffer source = buffer_alloc(pair.nic.pd, 100, 0);

	post_send(&pair, &source);
	assert_completion(pair.sender.qp->send_cq, IBV_WC_RNR_RETRY_EXC_ERR);

	/* Unlike RC, the QP carries on. */
	assert_eq(qp_state(pair.sender.qp), IBV_QPS_RTS);
	assert_delivers(&pair, 100);
}

static void endless_retry_waits_for_the_receiver(void)
{
	struct pair pair = pair_with_retries(RNR_RETRY_FOREVER);
	struct buffer source = buffer_alloc(pair.nic.pd, 100, 0);
	struct buffer sink =
		buffer_alloc(pair.nic.pd, 100, IBV_ACCESS_LOCAL_WRITE);

	pattern_fill(source.data, source.size, 0);
	post_send(&pair, &source);

	/* A command's round trip gives the send time to find no receive. */
	assert_eq(qp_state(pair.sender.qp), IBV_QPS_RTS);
	assert_no_completion(pair.sender.qp->send_cq);

	post_receive(&pair.receiver, &sink);
	assert_completion(pair.sender.qp->send_cq, IBV_WC_SUCCESS);
	assert_completion(pair.receiver.qp->recv_cq, IBV_WC_SUCCESS);
	assert_pattern(sink.data, sink.size, 0);
}

const struct test tests[] = {
	TEST_WITH(rkey_of_a_deregistered_region, "read", IBV_WR_RDMA_READ),
	TEST_WITH(rkey_of_a_deregistered_region, "write", IBV_WR_RDMA_WRITE),
	TEST_WITH(past_the_end_of_the_remote_region, "read", IBV_WR_RDMA_READ),
	TEST_WITH(past_the_end_of_the_remote_region, "write",
		  IBV_WR_RDMA_WRITE),
	TEST_WITH(before_the_start_of_the_remote_region, "read",
		  IBV_WR_RDMA_READ),
	TEST_WITH(before_the_start_of_the_remote_region, "write",
		  IBV_WR_RDMA_WRITE),
	TEST_WITH(remote_region_without_the_right, "read", IBV_WR_RDMA_READ),
	TEST_WITH(remote_region_without_the_right, "write", IBV_WR_RDMA_WRITE),
	TEST_WITH(remote_region_in_another_pd, "read", IBV_WR_RDMA_READ),
	TEST_WITH(remote_region_in_another_pd, "write", IBV_WR_RDMA_WRITE),
	TEST_WITH(lkey_of_a_deregistered_region, "read", IBV_WR_RDMA_READ),
	TEST_WITH(lkey_of_a_deregistered_region, "write", IBV_WR_RDMA_WRITE),
	TEST(send_past_the_end_of_its_region),
	TEST(send_longer_than_the_mtu),
	TEST(send_longer_than_the_receive),
	TEST(send_to_a_qp_in_error),
	TEST_WITH(receiver_not_ready, "no_retry", 0),
	TEST_WITH(receiver_not_ready, "three_retries", 3),
	TEST(endless_retry_waits_for_the_receiver),
	{},
};
