// SPDX-License-Identifier: GPL-2.0
/* Polls and arms the kernel's CQs. Nothing in a CQE is taken on trust. */
#include "queues.h"

#define CQE_WORDS    (HNS_CQE_SIZE / sizeof(__le32))
#define ATOMIC_BYTES 8

static const struct {
	u8 device;
	u8 verbs;
} statuses[] = {
	{ HNS_CQE_OK, IB_WC_SUCCESS },
	{ HNS_CQE_FLUSHED, IB_WC_WR_FLUSH_ERR },
	{ HNS_CQE_LOCAL_LENGTH, IB_WC_LOC_LEN_ERR },
	{ HNS_CQE_LOCAL_OPERATION, IB_WC_LOC_QP_OP_ERR },
	{ HNS_CQE_LOCAL_PROTECTION, IB_WC_LOC_PROT_ERR },
	{ HNS_CQE_LOCAL_ACCESS, IB_WC_LOC_ACCESS_ERR },
	{ HNS_CQE_KEY_CHANGE, IB_WC_MW_BIND_ERR },
	{ HNS_CQE_BAD_RESPONSE, IB_WC_BAD_RESP_ERR },
	{ HNS_CQE_REMOTE_INVALID, IB_WC_REM_INV_REQ_ERR },
	{ HNS_CQE_REMOTE_ACCESS, IB_WC_REM_ACCESS_ERR },
	{ HNS_CQE_REMOTE_OPERATION, IB_WC_REM_OP_ERR },
	{ HNS_CQE_REMOTE_ABORT, IB_WC_REM_ABORT_ERR },
	{ HNS_CQE_RETRIES_EXCEEDED, IB_WC_RETRY_EXC_ERR },
	{ HNS_CQE_RNR_RETRIES_EXCEEDED, IB_WC_RNR_RETRY_EXC_ERR },
};

static enum ib_wc_status translate_status(u8 status)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(statuses); i++) {
		if (statuses[i].device == status)
			return statuses[i].verbs;
	}
	return IB_WC_GENERAL_ERR;
}

static __le32 *cqe_at(const struct hns_cq *cq, u32 index)
{
	return hns_buffer_at(cq->buffer,
			     (size_t)(index & (cq->depth - 1)) * cq->cqe_size);
}

static bool is_written(const struct hns_cq *cq, u32 index)
{
	__le32 first = READ_ONCE(*cqe_at(cq, index));

	return hns_get(&first, HNS_CQE_OWNER) == !(index & cq->depth);
}

static void ring(struct hns_cq *cq, enum hns_doorbell_kind kind, u32 sequence,
		 bool solicited_only)
{
	struct hns_fw *fw = &to_hns_dev(cq->ibcq.device)->fw;
	__le32 doorbell[2] = {};

	hns_set(doorbell, HNS_DOORBELL_QUEUE, cq->object.number);
	hns_set(doorbell, HNS_DOORBELL_KIND, kind);
	hns_set(doorbell, HNS_DOORBELL_CONSUMER, cq->consumer);
	hns_set(doorbell, HNS_DOORBELL_SEQUENCE, sequence);
	hns_set(doorbell, HNS_DOORBELL_SOLICITED_ONLY, solicited_only);
	hns_ring(fw, hns_kernel_doorbell(fw), doorbell);
}

static void give_room_back(struct hns_cq *cq)
{
	u32 mask = BIT(hns_field_width(HNS_DOORBELL_CONSUMER)) - 1;

	if (!cq->buffer->record) {
		ring(cq, HNS_RING_CQ, 1, false);
		return;
	}

	/* The CQEs have been read, or moved, before the device may reuse them. */
	mb();
	WRITE_ONCE(*cq->buffer->record, cpu_to_le32(cq->consumer & mask));
}

static u32 outstanding(struct hns_wq *wq)
{
	/* Pairs with hns_wq_push(). */
	return smp_load_acquire(&wq->head) - wq->tail;
}

/* Ends the oldest @count requests, and gives the id of the last of them. */
static bool retire(struct hns_wq *wq, u32 count, u64 *wr_id)
{
	if (count > outstanding(wq))
		return false;

	*wr_id = wq->wr_ids[(wq->tail + count - 1) & (wq->depth - 1)];
	/* Pairs with hns_wq_is_full(). */
	smp_store_release(&wq->tail, wq->tail + count);
	return true;
}

static bool retire_for(struct hns_qp *qp, const __le32 *cqe, u64 *wr_id)
{
	u32 index = hns_get(cqe, HNS_CQE_WQE_INDEX), silent = 0;

	if (hns_get(cqe, HNS_CQE_IS_RECEIVE))
		return qp->ibqp.srq ?
			       hns_srq_take_back(to_hns_srq(qp->ibqp.srq),
						 index, wr_id) :
			       retire(&qp->rq, 1, wr_id);

	if (!qp->signals_all)
		silent = (index - qp->sq.tail) & (qp->sq.depth - 1);
	return retire(&qp->sq, silent + 1, wr_id);
}

/* These two return false for an unknown opcode. */
static bool read_send(const __le32 *cqe, struct ib_wc *wc)
{
	switch (hns_get(cqe, HNS_CQE_OPCODE)) {
	case HNS_WQE_SEND_IMMEDIATE:
		wc->wc_flags = IB_WC_WITH_IMM;
		fallthrough;
	case HNS_WQE_SEND:
	case HNS_WQE_SEND_INVALIDATE:
		wc->opcode = IB_WC_SEND;
		return true;
	case HNS_WQE_WRITE_IMMEDIATE:
		wc->wc_flags = IB_WC_WITH_IMM;
		fallthrough;
	case HNS_WQE_WRITE:
		wc->opcode = IB_WC_RDMA_WRITE;
		return true;
	case HNS_WQE_READ:
		wc->opcode = IB_WC_RDMA_READ;
		wc->byte_len = hns_get(cqe, HNS_CQE_LENGTH);
		return true;
	case HNS_WQE_COMPARE_SWAP:
		wc->opcode = IB_WC_COMP_SWAP;
		wc->byte_len = ATOMIC_BYTES;
		return true;
	case HNS_WQE_FETCH_ADD:
		wc->opcode = IB_WC_FETCH_ADD;
		wc->byte_len = ATOMIC_BYTES;
		return true;
	case HNS_WQE_FAST_REGISTER:
		wc->opcode = IB_WC_REG_MR;
		return true;
	default:
		return false;
	}
}

static bool read_receive(const __le32 *cqe, struct ib_wc *wc)
{
	u32 extra = hns_get(cqe, HNS_CQE_IMMEDIATE_OR_KEY);

	wc->opcode = IB_WC_RECV;
	wc->byte_len = hns_get(cqe, HNS_CQE_LENGTH);
	wc->src_qp = hns_get(cqe, HNS_CQE_SOURCE_QP);
	wc->sl = hns_get(cqe, HNS_CQE_SERVICE_LEVEL);
	wc->port_num = HNS_PORT;
	wc->vlan_id = U16_MAX;
	if (hns_get(cqe, HNS_CQE_HAS_GRH))
		wc->wc_flags |= IB_WC_GRH;
	if (hns_get(cqe, HNS_CQE_HAS_VLAN)) {
		wc->wc_flags |= IB_WC_WITH_VLAN;
		wc->vlan_id = hns_get(cqe, HNS_CQE_VLAN);
	}

	switch (hns_get(cqe, HNS_CQE_OPCODE)) {
	case HNS_GOT_WRITE_IMMEDIATE:
		wc->opcode = IB_WC_RECV_RDMA_WITH_IMM;
		fallthrough;
	case HNS_GOT_SEND_IMMEDIATE:
		wc->wc_flags |= IB_WC_WITH_IMM;
		wc->ex.imm_data = cpu_to_be32(extra);
		return true;
	case HNS_GOT_SEND_INVALIDATE:
		wc->wc_flags |= IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = extra;
		return true;
	default:
		return hns_get(cqe, HNS_CQE_OPCODE) == HNS_GOT_SEND;
	}
}

static struct ib_cq *cq_for(const struct hns_qp *qp, const __le32 *cqe)
{
	return hns_get(cqe, HNS_CQE_IS_RECEIVE) ? qp->ibqp.recv_cq :
						  qp->ibqp.send_cq;
}

static struct hns_qp *find_qp(struct hns_cq *cq, u32 qpn)
{
	if (!cq->last_polled || cq->last_polled->object.number != qpn)
		cq->last_polled = xa_load(&cq->qps, qpn);
	return cq->last_polled;
}

/* Returns false if the CQE ends no request. */
static bool complete_one(struct hns_cq *cq, const __le32 *cqe, struct ib_wc *wc)
{
	struct hns_qp *qp = find_qp(cq, hns_get(cqe, HNS_CQE_QP));
	u8 status = hns_get(cqe, HNS_CQE_STATUS);
	bool is_known;

	memset(wc, 0, sizeof(*wc));
	if (!qp || cq_for(qp, cqe) != &cq->ibcq ||
	    !retire_for(qp, cqe, &wc->wr_id)) {
		dev_err_ratelimited(to_hns_dev(cq->ibcq.device)->fw.dev,
				    "CQ %u has a completion for no request\n",
				    cq->object.number);
		return false;
	}

	wc->qp = &qp->ibqp;
	wc->status = translate_status(status);
	is_known = hns_get(cqe, HNS_CQE_IS_RECEIVE) ? read_receive(cqe, wc) :
						      read_send(cqe, wc);
	if (status == HNS_CQE_OK && !is_known)
		wc->status = IB_WC_GENERAL_ERR;
	if (status == HNS_CQE_OK || status == HNS_CQE_FLUSHED)
		return true;

	wc->vendor_err = hns_get(cqe, HNS_CQE_DETAIL);
	if (status != HNS_CQE_GENERAL_ERROR)
		hns_qp_flush_soon(qp);
	return true;
}

static int poll_ring(struct hns_cq *cq, int count, struct ib_wc *wc)
{
	u32 start = cq->consumer;
	__le32 cqe[CQE_WORDS];
	int polled = 0;

	while (polled < count && cq->consumer - start < cq->depth &&
	       is_written(cq, cq->consumer)) {
		dma_rmb();
		memcpy(cqe, cqe_at(cq, cq->consumer++), sizeof(cqe));
		polled += complete_one(cq, cqe, &wc[polled]);
	}

	if (cq->consumer != start)
		give_room_back(cq);
	return polled;
}

/* Finds a queue with requests that a dead device has left to @cq. */
static struct hns_wq *find_orphans(struct hns_cq *cq, struct hns_qp **owner)
{
	unsigned long qpn;
	struct hns_qp *qp;

	if (!READ_ONCE(to_hns_dev(cq->ibcq.device)->is_dead))
		return NULL;

	xa_for_each(&cq->qps, qpn, qp) {
		*owner = qp;
		if (qp->ibqp.send_cq == &cq->ibcq && outstanding(&qp->sq))
			return &qp->sq;
		if (qp->ibqp.recv_cq == &cq->ibcq && outstanding(&qp->rq))
			return &qp->rq;
	}
	return NULL;
}

int hns_poll_cq(struct ib_cq *ibcq, int count, struct ib_wc *wc)
{
	struct hns_cq *cq = to_hns_cq(ibcq);
	unsigned long flags;
	struct hns_qp *qp;
	int polled;

	spin_lock_irqsave(&cq->lock, flags);
	for (polled = poll_ring(cq, count, wc); polled < count; polled++) {
		struct hns_wq *wq = find_orphans(cq, &qp);

		if (!wq)
			break;
		wc[polled] = (struct ib_wc){
			.qp = &qp->ibqp,
			.status = IB_WC_WR_FLUSH_ERR,
		};
		retire(wq, 1, &wc[polled].wr_id);
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return polled;
}

/* A living device notifies at once if there are CQEs, so none is missed. */
int hns_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags wanted)
{
	struct hns_cq *cq = to_hns_cq(ibcq);
	unsigned long flags;
	struct hns_qp *qp;
	bool missed;

	/* As a full barrier: either we see orphans, or their flush sees this. */
	atomic_xchg(&cq->is_armed, true);

	spin_lock_irqsave(&cq->lock, flags);
	ring(cq, HNS_ARM_CQ, READ_ONCE(cq->sequence),
	     (wanted & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED);
	missed = wanted & IB_CQ_REPORT_MISSED_EVENTS && find_orphans(cq, &qp);
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed;
}

/* Drops a QP's CQEs. The others close up towards the producer. */
static void discard(struct hns_cq *cq, struct hns_qp *qp)
{
	u32 index = cq->consumer, gap = 0;
	u64 unused;

	while (index - cq->consumer < cq->depth && is_written(cq, index))
		index++;
	dma_rmb();

	while (index-- != cq->consumer) {
		const __le32 *cqe = cqe_at(cq, index);
		__le32 *place = cqe_at(cq, index + gap);

		if (hns_get(cqe, HNS_CQE_QP) == qp->object.number) {
			if (qp->ibqp.srq && hns_get(cqe, HNS_CQE_IS_RECEIVE))
				retire_for(qp, cqe, &unused);
			gap++;
		} else if (gap) {
			memcpy(place, cqe, HNS_CQE_SIZE);
			hns_set(place, HNS_CQE_OWNER,
				!((index + gap) & cq->depth));
		}
	}

	cq->consumer += gap;
	if (gap)
		give_room_back(cq);
}

static void leave_cq(struct ib_cq *ibcq, struct hns_qp *qp, bool for_good)
{
	struct hns_cq *cq = to_hns_cq(ibcq);

	spin_lock_irq(&cq->lock);
	discard(cq, qp);
	if (for_good)
		xa_erase(&cq->qps, qp->object.number);
	cq->last_polled = NULL;
	spin_unlock_irq(&cq->lock);
}

/* Takes what a kernel QP has completed out of its CQs, and maybe the QP too. */
void hns_qp_leave_cqs(struct hns_qp *qp, bool for_good)
{
	struct ib_qp *ibqp = &qp->ibqp;

	if (qp->is_user)
		return;
	if (ibqp->send_cq)
		leave_cq(ibqp->send_cq, qp, for_good);
	if (ibqp->recv_cq && ibqp->recv_cq != ibqp->send_cq)
		leave_cq(ibqp->recv_cq, qp, for_good);
}
