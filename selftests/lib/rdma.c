// SPDX-License-Identifier: GPL-2.0
#include <endian.h>

#include "rdma.h"

struct rdma_request rdma_request(enum ibv_wr_opcode opcode,
				 const struct buffer *local,
				 const struct buffer *remote)
{
	return (struct rdma_request){
		.opcode = opcode,
		.local = buffer_sge(local),
		.remote_address = remote->iova,
		.rkey = remote->mr->rkey,
	};
}

static void choose_operation(struct ibv_qp_ex *qp,
			     const struct rdma_request *request)
{
	__be32 immediate = htobe32(request->immediate);
	uint64_t address = request->remote_address;
	uint32_t rkey = request->rkey;

	switch (request->opcode) {
	case IBV_WR_RDMA_READ:
		return ibv_wr_rdma_read(qp, rkey, address);
	case IBV_WR_RDMA_WRITE:
		return ibv_wr_rdma_write(qp, rkey, address);
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		return ibv_wr_rdma_write_imm(qp, rkey, address, immediate);
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		return ibv_wr_atomic_fetch_add(qp, rkey, address,
					       request->operand);
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		return ibv_wr_atomic_cmp_swp(
			qp, rkey, address, request->expected, request->operand);
	case IBV_WR_SEND_WITH_IMM:
		return ibv_wr_send_imm(qp, immediate);
	case IBV_WR_SEND_WITH_INV:
		return ibv_wr_send_inv(qp, rkey);
	default:
		assert_eq(request->opcode, IBV_WR_SEND);
		return ibv_wr_send(qp);
	}
}

static void choose_destination(struct ibv_qp_ex *qp, const struct pair *pair)
{
	if (pair->sender.address)
		pair->sender.address(qp, pair);
	else if (pair->sender.ah)
		ibv_wr_set_ud_addr(qp, pair->sender.ah,
				   pair->receiver.qp->qp_num, TEST_QKEY);
}

void rdma_post(const struct pair *pair, const struct rdma_request *request,
	       uint64_t wr_id)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(pair->sender.qp);
	const struct ibv_sge *local = &request->local;

	ibv_wr_start(qp);
	qp->wr_id = wr_id;
	qp->wr_flags = IBV_SEND_SIGNALED | request->flags;
	choose_operation(qp, request);
	if (request->flags & IBV_SEND_INLINE)
		ibv_wr_set_inline_data(qp, (void *)(uintptr_t)local->addr,
				       local->length);
	else
		ibv_wr_set_sge_list(qp, 1, local);
	choose_destination(qp, pair);
	assert_ok(ibv_wr_complete(qp));
}

struct ibv_wc rdma_execute(const struct pair *pair,
			   const struct rdma_request *request)
{
	struct ibv_wc wc;

	rdma_post(pair, request, (uintptr_t)request);
	wc = poll_one(pair->sender.qp->send_cq);
	assert_eq(wc.wr_id, (uintptr_t)request);
	return wc;
}

enum ibv_wc_status rdma_outcome(const struct pair *pair,
				enum ibv_wr_opcode opcode,
				const struct buffer *local,
				const struct buffer *remote)
{
	struct rdma_request request = rdma_request(opcode, local, remote);

	return rdma_execute(pair, &request).status;
}

void rdma_transfer(const struct pair *pair, enum ibv_wr_opcode opcode,
		   const struct buffer *local, const struct buffer *remote)
{
	assert_eq(rdma_outcome(pair, opcode, local, remote), IBV_WC_SUCCESS);
}

void assert_readable(const struct pair *pair, const struct buffer *remote)
{
	struct buffer local = buffer_alloc(pair->sender.qp->pd, remote->size,
					   IBV_ACCESS_LOCAL_WRITE);

	pattern_fill(remote->data, remote->size, remote->iova);
	rdma_transfer(pair, IBV_WR_RDMA_READ, &local, remote);
	assert_same(local.data, remote->data, remote->size);
	buffer_free(&local);
}

void assert_readable_at(const struct pair *pair, const struct buffer *region,
			size_t offset)
{
	struct buffer sample = buffer_slice(region, offset, SAMPLE_SIZE);

	test_step("offset %#zx", offset);
	assert_readable(pair, &sample);
}
