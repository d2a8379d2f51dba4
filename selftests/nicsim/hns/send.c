// SPDX-License-Identifier: GPL-2.0
/* Decodes send WQEs. */
#include <string.h>

#include "hns/hns.h"

#define SGE_WORDS WORDS(HNS_SGE_SIZE)

/* Reads slots of the extra SGEs' ring, from where the WQE says. */
static enum wc_status read_extra(struct hns_qp *qp, __le32 *slots, u32 count)
{
	u32 log_size = hns_get(qp->context, HNS_QPC_LOG_EXTRA_SGES);
	u64 first = hns_get(qp->wqe, HNS_WQE_FIRST_EXTRA_SGE);

	if (count && !log_size)
		return WC_LOCAL_MALFORMED;
	for (u32 i = 0; i < count; i++) {
		u64 slot = (first + i) % BIT_ULL(log_size);

		if (!hns_buffer_read(qp->hns, &qp->extra_sges,
				     slot * HNS_SGE_SIZE, slots + i * SGE_WORDS,
				     HNS_SGE_SIZE))
			return WC_LOCAL_DMA_FAULT;
		hns_trace_entry(qp->hns, "an extra SGE", slot,
				slots + i * SGE_WORDS, HNS_SGE_SIZE);
	}
	return WC_SUCCESS;
}

static enum wc_status take_sges(struct hns_qp *qp, u32 in_body,
				struct send_wr *wr)
{
	u32 count = hns_get(qp->wqe, HNS_WQE_SGE_COUNT);
	__le32 slots[MAX_SGES * SGE_WORDS];
	enum wc_status status;
	u64 length = 0;

	if (count > MAX_SGES)
		return WC_LOCAL_MALFORMED;
	in_body = min_u64(in_body, count);
	memcpy(slots, qp->wqe + WORDS(HNS_WQE_BODY_OFFSET),
	       in_body * HNS_SGE_SIZE);
	status = read_extra(qp, slots + in_body * SGE_WORDS, count - in_body);
	if (status)
		return status;

	wr->sge_count = count;
	for (u32 i = 0; i < count; i++) {
		wr->sges[i] = hns_decode_sge(slots + i * SGE_WORDS);
		length += wr->sges[i].length;
	}
	return length == hns_get(qp->wqe, HNS_WQE_LENGTH) ? WC_SUCCESS :
							    WC_LOCAL_LENGTH;
}

static enum wc_status set_inline(struct send_wr *wr, const void *data, u32 room,
				 u32 length)
{
	if (length > room)
		return WC_LOCAL_LENGTH;
	memcpy(wr->inline_data, data, length);
	wr->inline_length = length;
	return WC_SUCCESS;
}

static enum wc_status take_extra_inline(struct hns_qp *qp, struct send_wr *wr)
{
	u32 room = qp->hns->is_hip09 ? HNS_INLINE_HIP09 : HNS_INLINE_HIP08;
	u32 length = hns_get(qp->wqe, HNS_WQE_LENGTH);
	__le32 slots[WORDS(HNS_INLINE_HIP09)];

	return read_extra(qp, slots, div_round_up(min_u64(length, room), HNS_SGE_SIZE)) ?:
		       set_inline(wr, slots, room, length);
}

static enum wc_status take_datagram_inline(const __le32 *wqe,
					   struct send_wr *wr)
{
	__le64 data = htole64(hns_get(wqe, HNS_UD_INLINE_BYTES_0_1) |
			      hns_get(wqe, HNS_UD_INLINE_BYTES_2_5) << 16 |
			      hns_get(wqe, HNS_UD_INLINE_BYTES_6_7) << 48);

	return set_inline(wr, &data, HNS_UD_INLINE_SIZE,
			  hns_get(wqe, HNS_UD_INLINE_LENGTH));
}

static enum wc_status take_payload(struct hns_qp *qp, struct send_wr *wr)
{
	bool is_datagram = qp->qp.service == SERVICE_UNRELIABLE_DATAGRAM;
	const __le32 *wqe = qp->wqe;

	if (!hns_get(wqe, HNS_WQE_IS_INLINE))
		return take_sges(qp, is_datagram ? 0 : HNS_WQE_BODY_SGES, wr);
	if (hns_get(wqe, HNS_WQE_INLINE_IS_EXTRA))
		return take_extra_inline(qp, wr);
	if (is_datagram)
		return take_datagram_inline(wqe, wr);
	return set_inline(wr, wqe + WORDS(HNS_WQE_BODY_OFFSET),
			  HNS_SEND_WQE_SIZE - HNS_WQE_BODY_OFFSET,
			  hns_get(wqe, HNS_WQE_LENGTH));
}

static enum wc_status decode_datagram(struct hns_qp *qp, u32 opcode,
				      struct send_wr *wr)
{
	struct route *route = &wr->destination.route;
	const __le32 *wqe = qp->wqe;

	if (opcode != HNS_WQE_SEND && opcode != HNS_WQE_SEND_IMMEDIATE)
		return WC_LOCAL_UNSUPPORTED;
	wr->destination.qp_number = hns_get(wqe, HNS_UD_PEER_QP);
	wr->destination.qkey = hns_get(wqe, HNS_UD_QKEY);
	*route = (struct route){
		.link_target = hns_get(wqe, HNS_UD_PEER_MAC),
		.service_level = hns_get(wqe, HNS_UD_SERVICE_LEVEL),
		.flow_label = hns_get(wqe, HNS_UD_FLOW_LABEL),
		.traffic_class = hns_get(wqe, HNS_UD_TRAFFIC_CLASS),
		.hop_limit = hns_get(wqe, HNS_UD_HOP_LIMIT),
	};
	memcpy(&route->target, wqe + WORDS(HNS_UD_PEER_GID_OFFSET),
	       sizeof(route->target));
	if (hns_get(wqe, HNS_UD_HAS_VLAN))
		route->vlan = hns_get(wqe, HNS_UD_VLAN);
	/* Without a source, the datagram reaches nobody. */
	if (hns_link_is_up(qp->hns))
		hns_route_from(qp->hns, hns_get(wqe, HNS_UD_GID_INDEX), route);
	return take_payload(qp, wr);
}

/* The operands take the place of the second SGE. Inline is meaningless. */
static enum wc_status decode_atomic(struct hns_qp *qp, struct send_wr *wr)
{
	if (!hns_offers(qp->hns, HNS_HAS_ATOMICS))
		return WC_LOCAL_UNSUPPORTED;
	if (hns_get(qp->wqe, HNS_WQE_SGE_COUNT) != 1)
		return WC_LOCAL_LENGTH;
	wr->swap_or_add = hns_get(qp->wqe, HNS_WQE_SWAP_OR_ADD);
	wr->compare = hns_get(qp->wqe, HNS_WQE_COMPARE);
	return take_sges(qp, 1, wr);
}

static enum wc_status decode_connected(struct hns_qp *qp, u32 opcode,
				       struct send_wr *wr)
{
	wr->destination = qp->qp.connection.peer;
	wr->destination.srq_number = hns_get(qp->wqe, HNS_WQE_XRC_SRQ);
	wr->remote_key = hns_get(qp->wqe, HNS_WQE_REMOTE_KEY);
	wr->remote_address = hns_get(qp->wqe, HNS_WQE_REMOTE_ADDRESS);
	wr->invalidates = opcode == HNS_WQE_SEND_INVALIDATE;

	switch (opcode) {
	case HNS_WQE_SEND:
	case HNS_WQE_SEND_INVALIDATE:
	case HNS_WQE_SEND_IMMEDIATE:
		wr->opcode = WR_SEND;
		return take_payload(qp, wr);
	case HNS_WQE_WRITE:
	case HNS_WQE_WRITE_IMMEDIATE:
		wr->opcode = WR_WRITE;
		return take_payload(qp, wr);
	case HNS_WQE_READ:
		wr->opcode = WR_READ;
		return take_payload(qp, wr);
	case HNS_WQE_COMPARE_SWAP:
		wr->opcode = WR_COMPARE_SWAP;
		return decode_atomic(qp, wr);
	case HNS_WQE_FETCH_ADD:
		wr->opcode = WR_FETCH_ADD;
		return decode_atomic(qp, wr);
	case HNS_WQE_FAST_REGISTER:
		wr->opcode = WR_LOCAL;
		return qp->hns->is_hip09 ? WC_SUCCESS : WC_LOCAL_UNSUPPORTED;
	}
	return WC_LOCAL_UNSUPPORTED;
}

static enum wc_status decode(struct hns_qp *qp, struct send_wr *wr)
{
	u32 opcode = hns_get(qp->wqe, HNS_WQE_OPCODE);

	hns_trace_entry(qp->hns, "a send", wr->id, qp->wqe, sizeof(qp->wqe));
	wr->id |= opcode << HNS_ID_OPCODE_SHIFT;
	wr->signalled = hns_get(qp->wqe, HNS_WQE_SIGNALLED) ||
			!hns_get(qp->context, HNS_QPC_SIGNALS_ON_REQUEST);
	wr->solicited = hns_get(qp->wqe, HNS_WQE_SOLICITED);
	wr->immediate = hns_get(qp->wqe, HNS_WQE_IMMEDIATE_OR_KEY);
	wr->has_immediate = opcode == HNS_WQE_SEND_IMMEDIATE ||
			    opcode == HNS_WQE_WRITE_IMMEDIATE;
	if (qp->qp.service == SERVICE_UNRELIABLE_DATAGRAM)
		return decode_datagram(qp, opcode, wr);
	return decode_connected(qp, opcode, wr);
}

bool hns_next_send(struct qp *engine_qp, struct send_wr *wr)
{
	struct hns_qp *qp = hns_qp_of(engine_qp);
	struct hns_work_queue *sq = &qp->sq;
	bool has_failed = engine_qp->state != QP_RTS;

	if (sq->consumer == sq->producer || !sq->depth ||
	    (has_failed && !qp->may_flush))
		return false;
	wr->id = sq->consumer % sq->depth;
	/* A flush reads nothing: in INIT the context has no buffers yet. */
	if (has_failed)
		wr->status = WC_FLUSHED;
	else if (hns_take_direct_wqe(qp) ||
		 hns_buffer_read(qp->hns, &sq->buffer,
				 wr->id * HNS_SEND_WQE_SIZE, qp->wqe,
				 sizeof(qp->wqe)))
		wr->status = decode(qp, wr);
	else
		wr->status = WC_LOCAL_DMA_FAULT;
	sq->consumer++;
	return true;
}
