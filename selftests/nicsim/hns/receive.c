// SPDX-License-Identifier: GPL-2.0
/* Takes receive WQEs from RQs and SRQs. */
#include "hns/hns.h"

struct sge hns_decode_sge(const __le32 *words)
{
	return (struct sge){
		.address = hns_get(words, HNS_SGE_ADDRESS),
		.length = hns_get(words, HNS_SGE_LENGTH),
		.key = hns_get(words, HNS_SGE_KEY),
	};
}

static enum wc_status read_wqe(struct hns *hns, const struct hns_buffer *buffer,
			       u32 log_slots, struct recv_wr *wr)
{
	__le32 slots[1 << HNS_LOG_RECEIVE_SLOTS][WORDS(HNS_SGE_SIZE)];
	u32 size = HNS_SGE_SIZE << log_slots;

	if (!hns_buffer_read(hns, buffer, wr->id * size, slots, size))
		return WC_LOCAL_DMA_FAULT;
	hns_trace_entry(hns, "a receive", wr->id, slots, size);
	for (u32 i = 0; i < 1U << log_slots; i++) {
		struct sge sge = hns_decode_sge(slots[i]);

		if (sge.length == HNS_SGE_END)
			break;
		if (!sge.length)
			continue;
		if (wr->sge_count == MAX_SGES)
			return WC_LOCAL_MALFORMED;
		wr->sges[wr->sge_count++] = sge;
	}
	return WC_SUCCESS;
}

static void follow_record(struct hns *hns, struct hns_work_queue *queue,
			  u64 record)
{
	u32 producer;

	if (hns_read_record(hns, record, &producer))
		hns_advance(queue, producer);
}

static bool take_own(struct hns_qp *qp, struct recv_wr *wr)
{
	bool is_flushed = qp->qp.state == QP_ERR;
	struct hns_work_queue *rq = &qp->rq;
	const __le32 *context = qp->context;

	if (!rq->depth || (is_flushed && !qp->may_flush))
		return false;
	if (!is_flushed && hns_get(context, HNS_QPC_HAS_RQ_RECORD))
		follow_record(qp->hns, rq, hns_get(context, HNS_QPC_RQ_RECORD));
	if (rq->consumer == rq->producer)
		return false;

	wr->id = rq->consumer++ % rq->depth;
	if (!is_flushed)
		wr->status = read_wqe(
			qp->hns, &rq->buffer,
			hns_get(context, HNS_QPC_LOG_RECEIVE_SGES), wr);
	return true;
}

static void check_limit(struct hns *hns, struct hns_srq *srq)
{
	u16 left = srq->ring.producer - srq->ring.consumer;

	if (left >= hns_get(srq->context, HNS_SRQC_LIMIT))
		return;
	hns_set(srq->context, HNS_SRQC_LIMIT, 0);
	hns_queue_event(hns, HNS_EVENT_SRQ_LIMIT,
			hns_get(srq->context, HNS_SRQC_NUMBER));
}

static bool take_shared(struct hns *hns, struct hns_srq *srq,
			struct recv_wr *wr)
{
	struct hns_work_queue *ring = &srq->ring;
	const __le32 *context = srq->context;
	__le32 index;

	if (hns_get(context, HNS_SRQC_HAS_RECORD))
		follow_record(hns, ring, hns_get(context, HNS_SRQC_RECORD));
	if (ring->consumer == ring->producer ||
	    !hns_buffer_read(hns, &ring->buffer,
			     ring->consumer % ring->depth * sizeof(index),
			     &index, sizeof(index)))
		return false;
	ring->consumer++;
	check_limit(hns, srq);

	wr->id = le32toh(index) % ring->depth;
	wr->is_shared = true;
	wr->pd = hns_get(context, HNS_SRQC_PD);
	wr->status = read_wqe(hns, &srq->wqes,
			      hns_get(context, HNS_SRQC_LOG_SGES), wr);
	return true;
}

bool hns_next_receive(struct qp *engine_qp, struct recv_wr *wr)
{
	struct hns_qp *qp = hns_qp_of(engine_qp);
	u32 number = hns_get(qp->context, HNS_QPC_SRQ);
	struct hns_srq *srq;

	if (!engine_qp->has_shared_receives)
		return take_own(qp, wr);
	if (engine_qp->service == SERVICE_EXTENDED_CONNECTION)
		number = qp->xrc_srq;
	srq = hns_find(qp->hns, srqs, number);
	return srq && take_shared(qp->hns, srq, wr);
}

bool hns_select_srq(struct qp *engine_qp, u32 number)
{
	struct hns_qp *qp = hns_qp_of(engine_qp);
	const struct hns_srq *srq = hns_find(qp->hns, srqs, number);

	if (!srq || !hns_get(qp->context, HNS_QPC_IS_XRC_TARGET) ||
	    !hns_get(srq->context, HNS_SRQC_IS_XRC) ||
	    hns_get(srq->context, HNS_SRQC_XRCD) !=
		    hns_get(qp->context, HNS_QPC_QKEY_OR_XRCD))
		return false;
	qp->xrc_srq = number;
	engine_qp->pd = hns_get(srq->context, HNS_SRQC_PD);
	return true;
}
