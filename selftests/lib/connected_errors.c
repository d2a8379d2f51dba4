// SPDX-License-Identifier: GPL-2.0
/* Error completions of connected QPs. */
#include "connected_cases.h"

struct transfer transfer_between(struct pair pair)
{
	struct transfer f = { .pair = pair };

	f.local = buffer_alloc(pair.nic.pd, 200, IBV_ACCESS_LOCAL_WRITE);
	f.remote = buffer_alloc(pair.nic.pd, 200, REMOTE_READABLE);
	pattern_fill(f.local.data, f.local.size, 0);
	return f;
}

struct transfer transfer_on(enum ibv_qp_type transport)
{
	return transfer_between(family_pair(transport));
}

void assert_fails(const struct transfer *f, enum ibv_wr_opcode opcode,
		  enum ibv_wc_status status)
{
	assert_eq(rdma_outcome(&f->pair, opcode, &f->local, &f->remote),
		  status);
	assert_filled(f->remote.data, 200, POISON);
	assert_pattern(f->local.data, 200, 0);
}

void region_without_the_right(long transport)
{
	struct transfer f = transfer_on(transport);

	assert_fails(&f, IBV_WR_RDMA_WRITE, IBV_WC_REM_ACCESS_ERR);
	assert_eq(qp_state(f.pair.sender.qp), IBV_QPS_ERR);
	assert_fails(&f, IBV_WR_RDMA_READ, IBV_WC_WR_FLUSH_ERR);
	if (transport != DC)
		assert_true(await_async_event(f.pair.nic.context,
					      IBV_EVENT_QP_ACCESS_ERR)
				    .element.qp == f.pair.receiver.qp);
}

void past_the_end_of_the_region(void)
{
	struct transfer f = transfer_on(RC);

	f.remote.iova++;
	assert_fails(&f, IBV_WR_RDMA_READ, IBV_WC_REM_ACCESS_ERR);
}

void region_of_another_pd(void)
{
	struct transfer f = transfer_on(RC);
	struct ibv_pd *other = assert_created(ibv_alloc_pd(f.pair.nic.context));

	f.remote = buffer_alloc(other, 200, REMOTE_ANYTHING);
	assert_fails(&f, IBV_WR_RDMA_WRITE, IBV_WC_REM_ACCESS_ERR);
}

void local_region_that_is_read_only(void)
{
	struct transfer f = transfer_on(RC);

	f.local = buffer_register(f.pair.nic.pd, f.local.data, 200,
				  f.local.iova, 0);
	assert_fails(&f, IBV_WR_RDMA_READ, IBV_WC_LOC_PROT_ERR);
}

void qp_without_the_right(long transport)
{
	struct transfer f =
		transfer_between(family->unconnected_pair(transport));
	struct ibv_qp_attr attr = connection_attributes(&f.pair.nic, 0);

	attr.qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
	pair_connect(&f.pair, &attr);
	assert_fails(&f, IBV_WR_RDMA_READ, IBV_WC_REM_INV_REQ_ERR);
}

void message_longer_than_the_receive(void)
{
	struct transfer f = transfer_on(RC);
	struct buffer small = buffer_slice(&f.remote, 0, 100);

	post_receive(&f.pair.receiver, &small);
	post_send(&f.pair, &f.local);
	assert_completion(f.pair.sender.qp->send_cq, IBV_WC_REM_INV_REQ_ERR);
	assert_completion(f.pair.receiver.qp->recv_cq, IBV_WC_LOC_LEN_ERR);
	assert_filled(f.remote.data + 100, 100, POISON);
}

void peer_that_is_gone(long transport)
{
	struct transfer f =
		transfer_between(family->unconnected_pair(transport));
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

void error_state_flushes_receives(long transport)
{
	struct transfer f = transfer_on(transport);
	struct ibv_qp *qp = f.pair.receiver.qp;

	post_receive(&f.pair.receiver, &f.remote);
	assert_ok(qp_try_move(qp, IBV_QPS_ERR));
	assert_eq(assert_completion(qp->recv_cq, IBV_WC_WR_FLUSH_ERR).wr_id,
		  (uintptr_t)f.remote.data);
}
