// SPDX-License-Identifier: GPL-2.0
/* The library's half of the rig: WQEs, doorbells and CQEs. */
#include "tests/efa_rig.h"

struct endpoint endpoint_create(struct rig *rig, const struct rig *peer,
				struct efa_cmd_create_cq cq,
				struct efa_cmd_create_qp qp)
{
	struct efa_cmd_reg_mr mr = rig_mr_command(rig);
	struct endpoint endpoint = { .rig = rig, .buffer = mr.iova };
	u32 cqe_size = field_get(EFA_CQ_ENTRY_WORDS, cq.format) * sizeof(u32);

	check_eq(rig_command(rig, EFA_OP_REG_MR, mr), EFA_ADMIN_OK);
	endpoint.mr = rig_reply(rig, efa_reply_reg_mr);
	check_eq(rig_command(rig, EFA_OP_CREATE_CQ, cq), EFA_ADMIN_OK);
	endpoint.cq = rig_reply(rig, efa_reply_create_cq);
	qp.send_cq = endpoint.cq.cqn;
	qp.recv_cq = endpoint.cq.cqn;
	check_eq(rig_command(rig, EFA_OP_CREATE_QP, qp), EFA_ADMIN_OK);
	endpoint.qp = rig_reply(rig, efa_reply_create_qp);
	for (u32 state = EFA_QP_RESET; state < EFA_QP_RTS; state++)
		check_eq(rig_move_qp(rig, endpoint.qp.handle, state, state + 1),
			 EFA_ADMIN_OK);
	if (peer)
		endpoint.ah = rig_create_ah(rig, peer);

	for (int i = 0; i < EFA_SUB_CQS; i++)
		endpoint.cq_rings[i] =
			(struct efa_ring){ cq.address + i * cq.sub_cq_depth *
								cqe_size,
					   cq.sub_cq_depth, cqe_size, 0 };
	endpoint.sq = (struct efa_ring){ endpoint.qp.llq_offset, qp.sq_depth,
					 qp.sq_bytes / qp.sq_depth, 0 };
	endpoint.rq = (struct efa_ring){ qp.rq_address, qp.rq_depth,
					 sizeof(struct efa_recv_descriptor),
					 0 };
	return endpoint;
}

struct endpoint endpoint_open(struct rig *rig, const struct rig *peer)
{
	return endpoint_create(rig, peer, rig_cq_command(rig),
			       rig_qp_command(rig, 0));
}

struct efa_send_wqe endpoint_send_wqe(const struct endpoint *from,
				      const struct endpoint *to, u32 length)
{
	return (struct efa_send_wqe){
		.id = from->sq.index,
		.control = EFA_WQE_MUST_BE_SET | EFA_WQE_SIGNALLED,
		.qpn = to->qp.qpn,
		.count = 1,
		.ah = from->ah,
		.qkey = RIG_QKEY,
		.send.sges = { { length, from->mr.lkey, from->buffer } },
	};
}

struct efa_send_wqe endpoint_write_wqe(const struct endpoint *from,
				       const struct endpoint *to, u32 length)
{
	struct efa_send_wqe wqe = endpoint_send_wqe(from, to, length);

	wqe.control |= EFA_IO_WRITE;
	wqe.rdma.remote =
		(struct efa_wqe_sge){ length, to->mr.rkey, to->buffer };
	wqe.rdma.local.sges[0] =
		(struct efa_wqe_sge){ length, from->mr.lkey, from->buffer };
	return wqe;
}

void endpoint_post_send(struct endpoint *endpoint, struct efa_send_wqe wqe)
{
	struct efa_ring *sq = &endpoint->sq;

	check(pci_bar_write(&endpoint->rig->nic->pci, EFA_BAR_LLQ,
			    efa_ring_address(sq), &wqe, sq->entry_size));
	sq->index++;
	rig_write(endpoint->rig, EFA_BAR_DOORBELLS, endpoint->qp.sq_doorbell,
		  (u16)sq->index);
	run_for(0);
}

void endpoint_post_descriptor(struct endpoint *endpoint,
			      struct efa_recv_descriptor descriptor)
{
	struct efa_ring *rq = &endpoint->rq;
	struct efa_recv_descriptor *slot =
		machine_at(endpoint->rig->machine, efa_ring_address(rq));

	*slot = descriptor;
	rq->index++;
	rig_write(endpoint->rig, EFA_BAR_DOORBELLS, endpoint->qp.rq_doorbell,
		  (u16)rq->index);
}

void endpoint_post_recv(struct endpoint *endpoint, u16 id)
{
	struct efa_recv_descriptor descriptor = {
		.address = endpoint->buffer,
		.id = id,
		.length = PAGE,
		.key_and_flags = endpoint->mr.lkey | EFA_RECV_FIRST |
				 EFA_RECV_LAST,
	};

	endpoint_post_descriptor(endpoint, descriptor);
}

const struct efa_cqe *endpoint_poll(struct endpoint *endpoint, u16 sub_cq)
{
	struct efa_ring *ring = &endpoint->cq_rings[sub_cq];
	const struct efa_cqe *cqe =
		machine_at(endpoint->rig->machine, efa_ring_address(ring));

	if ((cqe->flags & EFA_PHASE) != efa_ring_phase(ring))
		return NULL;
	ring->index++;
	return cqe;
}

void endpoint_ring_cq(struct endpoint *endpoint, u32 flags)
{
	u16 polled = endpoint->cq_rings[0].index + endpoint->cq_rings[1].index;

	rig_write(endpoint->rig, EFA_BAR_DOORBELLS, endpoint->cq.doorbell,
		  flags | polled);
}

u8 endpoint_run(struct endpoint *endpoint, struct efa_send_wqe wqe)
{
	const struct efa_cqe *cqe;

	endpoint_post_send(endpoint, wqe);
	cqe = endpoint_poll(endpoint, endpoint->qp.send_sub_cq);
	check(cqe && cqe->id == wqe.id && cqe->qpn == endpoint->qp.qpn);
	check(cqe->flags & EFA_CQE_SEND_QUEUE);
	endpoint_ring_cq(endpoint, 0);
	return cqe->status;
}
