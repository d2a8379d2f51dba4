// SPDX-License-Identifier: GPL-2.0
/* Posts to the receive queues of the kernel's QPs and SRQs. */
#include "queues.h"

static int write_wqe(struct ib_device *ibdev, const struct hns_wq *wq,
		     void *wqe, const struct ib_recv_wr *wr)
{
	void *end = wqe + wq->wqe_size;
	int i;

	if (wr->num_sge < 0 || wr->num_sge > wq->sges)
		return verbena_refuse_ib(ibdev, -EINVAL, "receive with %d SGEs",
					 wr->num_sge);

	for (i = 0; i < wr->num_sge; i++) {
		if (!wr->sg_list[i].length)
			continue;
		hns_set_sge(wqe, &wr->sg_list[i]);
		wqe += HNS_SGE_SIZE;
	}

	memset(wqe, 0, end - wqe);
	/* A WQE has a slot to spare only where the device wants this mark. */
	if (wq->sges * HNS_SGE_SIZE < wq->wqe_size)
		hns_set(wqe, HNS_SGE_LENGTH, HNS_SGE_END);
	return 0;
}

static void announce(struct hns_fw *fw, __le32 *record,
		     enum hns_doorbell_kind kind, u32 number, u16 head)
{
	__le32 doorbell[2] = {};

	if (record) {
		dma_wmb();
		WRITE_ONCE(*record, cpu_to_le32(head));
		return;
	}

	hns_set(doorbell, HNS_DOORBELL_QUEUE, number);
	hns_set(doorbell, HNS_DOORBELL_KIND, kind);
	hns_set(doorbell, HNS_DOORBELL_PRODUCER, head);
	/* SRQs are rung in the page that applications share. */
	hns_ring(fw,
		 kind == HNS_RING_SRQ ? fw->registers + HNS_REG_DOORBELL :
					hns_kernel_doorbell(fw),
		 doorbell);
}

static int post_to_rq(struct hns_qp *qp, const struct ib_recv_wr *wr)
{
	struct hns_wq *rq = &qp->rq;
	int err;

	if (!rq->depth || hns_qp_state(qp) == IB_QPS_RESET)
		return verbena_refuse_ib(qp->ibqp.device, -EINVAL,
					 "receive in RESET, or with no RQ");
	if (hns_wq_is_full(rq))
		return verbena_refuse_ib(qp->ibqp.device, -ENOMEM,
					 "the RQ is full");

	err = write_wqe(qp->ibqp.device, rq,
			hns_wqe_at(qp->buffer, rq, rq->head), wr);
	if (!err)
		hns_wq_push(rq, wr->wr_id);
	return err;
}

int hns_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		  const struct ib_recv_wr **bad_wr)
{
	struct hns_qp *qp = to_hns_qp(ibqp);
	const struct ib_recv_wr *first = wr;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&qp->rq.lock, flags);
	for (; wr; wr = wr->next) {
		err = post_to_rq(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}

	if (wr != first && hns_qp_needs_flush(qp))
		hns_qp_flush_soon(qp);
	else if (wr != first)
		announce(&to_hns_dev(ibqp->device)->fw, qp->buffer->record,
			 HNS_RING_RQ, qp->object.number, qp->rq.head);
	spin_unlock_irqrestore(&qp->rq.lock, flags);
	return err;
}

/* WQEs complete in any order, so the ring only lists which ones are posted. */
static int post_to_srq(struct hns_srq *srq, const struct ib_recv_wr *wr)
{
	struct hns_wq *wq = &srq->wq;
	u32 index = find_first_zero_bit(srq->posted, wq->depth);
	__le32 *entry;
	int err;

	if (index >= wq->depth)
		return verbena_refuse_ib(srq->ibsrq.device, -ENOMEM,
					 "the SRQ is full");

	err = write_wqe(srq->ibsrq.device, wq, hns_wqe_at(srq->wqes, wq, index),
			wr);
	if (err)
		return err;

	__set_bit(index, srq->posted);
	wq->wr_ids[index] = wr->wr_id;
	entry = hns_buffer_at(srq->ring,
			      (wq->head++ & (wq->depth - 1)) * sizeof(*entry));
	*entry = cpu_to_le32(index);
	return 0;
}

int hns_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr)
{
	struct hns_srq *srq = to_hns_srq(ibsrq);
	const struct ib_recv_wr *first = wr;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&srq->wq.lock, flags);
	for (; wr; wr = wr->next) {
		err = post_to_srq(srq, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}

	if (wr != first)
		announce(&to_hns_dev(ibsrq->device)->fw, srq->ring->record,
			 HNS_RING_SRQ, srq->object.number, srq->wq.head);
	spin_unlock_irqrestore(&srq->wq.lock, flags);
	return err;
}

/* Returns false if the WQE was not posted. Called under a CQ's lock. */
bool hns_srq_take_back(struct hns_srq *srq, u32 index, u64 *wr_id)
{
	bool was_posted;

	spin_lock(&srq->wq.lock);
	was_posted = index < srq->wq.depth &&
		     __test_and_clear_bit(index, srq->posted);
	if (was_posted)
		*wr_id = srq->wq.wr_ids[index];
	spin_unlock(&srq->wq.lock);
	return was_posted;
}
