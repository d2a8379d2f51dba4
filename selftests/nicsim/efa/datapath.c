// SPDX-License-Identifier: GPL-2.0
/*
 * Translates between EFA's WQEs and CQEs and the transport engine. Applications
 * write WQEs, and may change them at any time, so each is copied before use.
 */
#include <string.h>

#include "efa/efa.h"

static_assert(EFA_WQE_WIDE_INLINE <= MAX_INLINE_DATA);
static_assert(EFA_MAX_RECV_SGES <= MAX_SGES);

static struct efa_qp *to_efa_qp(struct qp *qp)
{
	return container_of(qp, struct efa_qp, qp);
}

static struct qp *find_qp(struct port *port, u32 number)
{
	struct efa_qp *qp = efa_qp_by_number(efa_of_port(port), number);

	return qp ? &qp->qp : NULL;
}

static const struct mr *find_mr(struct port *port, u32 key, enum key_kind kind)
{
	struct efa_mr *mr =
		efa_mr_by_lkey(efa_of_port(port),
			       kind == KEY_REMOTE ? key ^ EFA_RKEY_MASK : key);

	return mr ? &mr->mr : NULL;
}

static bool accepts_rdma(struct qp *qp, const struct gid *source)
{
	return efa_ah_number(efa_of_port(qp->port), to_efa_qp(qp)->pd,
			     source) != EFA_CQE_UNKNOWN_AH;
}

static bool decode_opcode(const struct efa *efa, u16 control,
			  struct send_wr *wr)
{
	switch (field_get(EFA_WQE_OPCODE, control)) {
	case EFA_IO_SEND:
		wr->opcode = WR_SEND;
		return true;
	case EFA_IO_READ:
		wr->opcode = WR_READ;
		return efa_has(efa, EFA_HAS_RDMA_READ);
	case EFA_IO_WRITE:
		wr->opcode = WR_WRITE;
		return efa_has(efa, EFA_HAS_RDMA_WRITE);
	}
	return false;
}

static u32 inline_room(const struct efa_qp *qp, enum wr_opcode opcode)
{
	if (qp->sq.entry_size == EFA_WQE_WIDE_SIZE)
		return EFA_WQE_WIDE_INLINE;
	return opcode == WR_SEND ? EFA_WQE_INLINE : 0;
}

static enum wc_status decode_payload(const struct efa_qp *qp,
				     const struct efa_send_wqe *wqe,
				     struct send_wr *wr)
{
	bool is_send = wr->opcode == WR_SEND;
	const union efa_wqe_data *data = is_send ? &wqe->send :
						   &wqe->rdma.local;
	u16 count = le16toh(wqe->count);

	if (le16toh(wqe->control) & EFA_WQE_IS_INLINE) {
		if (count > inline_room(qp, wr->opcode))
			return WC_LOCAL_LENGTH;
		wr->inline_length = count;
		memcpy(wr->inline_data, data->bytes, count);
	} else {
		if (count > (is_send ? EFA_WQE_SEND_SGES : EFA_WQE_RDMA_SGES))
			return WC_LOCAL_MALFORMED;
		wr->sge_count = count;
		for (u16 i = 0; i < count; i++) {
			wr->sges[i].address = le64toh(data->sges[i].address);
			wr->sges[i].length = le32toh(data->sges[i].length);
			wr->sges[i].key = le32toh(data->sges[i].key);
		}
	}
	if (is_send)
		return WC_SUCCESS;

	wr->remote_address = le64toh(wqe->rdma.remote.address);
	wr->remote_key = le32toh(wqe->rdma.remote.key);
	return le32toh(wqe->rdma.remote.length) ==
			       wr->inline_length + wr->sges[0].length ?
		       WC_SUCCESS :
		       WC_LOCAL_LENGTH;
}

static enum wc_status decode_send(struct efa *efa, const struct efa_qp *qp,
				  const struct efa_send_wqe *wqe,
				  struct send_wr *wr)
{
	const struct efa_ah *ah = table_get(&efa->objects[EFA_AHS],
					    le16toh(wqe->ah) - EFA_AH_BASE);
	u16 control = le16toh(wqe->control);

	wr->id = le16toh(wqe->id);
	for (size_t i = 0; qp->has_64_bit_ids && i < ARRAY_SIZE(wqe->id_high);
	     i++)
		wr->id |= (u64)le16toh(wqe->id_high[i]) << 16 * (i + 1);
	wr->signalled = control & EFA_WQE_SIGNALLED;
	wr->has_immediate = control & EFA_WQE_HAS_IMMEDIATE;
	wr->immediate = le32toh(wqe->immediate);

	if ((control & (EFA_WQE_MUST_BE_SET | EFA_WQE_MUST_BE_CLEAR)) !=
	    EFA_WQE_MUST_BE_SET)
		return WC_LOCAL_MALFORMED;
	if (!decode_opcode(efa, control, wr))
		return WC_LOCAL_UNSUPPORTED;
	if (!ah || ah->pd != qp->pd)
		return WC_LOCAL_BAD_ADDRESS_HANDLE;
	wr->destination = (struct destination){
		.gid = ah->gid,
		.qp_number = le16toh(wqe->qpn),
		.qkey = le32toh(wqe->qkey),
	};
	return decode_payload(qp, wqe, wr);
}

/* The phase bit goes unchecked: rdma-core does not restart it after a reset. */
static bool next_send(struct qp *engine_qp, struct send_wr *wr)
{
	struct efa *efa = efa_of_port(engine_qp->port);
	struct efa_qp *qp = to_efa_qp(engine_qp);
	struct efa_send_wqe wqe = {};

	if (qp->sq.index == qp->sq_posted)
		return false;
	memcpy(&wqe,
	       efa->nic.pci.memory[EFA_BAR_LLQ].bytes +
		       efa_ring_address(&qp->sq),
	       qp->sq.entry_size);
	qp->sq.index++;
	wr->status = decode_send(efa, qp, &wqe, wr);
	return true;
}

static enum wc_status decode_recv(struct efa_qp *qp, struct recv_wr *wr)
{
	while (qp->rq.index != qp->rq_posted &&
	       wr->sge_count < EFA_MAX_RECV_SGES) {
		struct efa_recv_descriptor descriptor;
		u64 address = efa_ring_address(&qp->rq);
		bool is_first = !wr->sge_count;
		u32 flags;

		qp->rq.index++;
		if (!pci_dma_read(qp->qp.port->pci, "an RQ", address,
				  &descriptor, sizeof(descriptor)))
			return WC_LOCAL_DMA_FAULT;
		flags = le32toh(descriptor.key_and_flags);
		if (is_first)
			wr->id = le16toh(descriptor.id);
		if (is_first != !!(flags & EFA_RECV_FIRST))
			break;

		wr->sges[wr->sge_count++] = (struct sge){
			.address = le64toh(descriptor.address),
			.length = le16toh(descriptor.length),
			.key = field_get(EFA_IO_LKEY, flags),
		};
		if (flags & EFA_RECV_LAST)
			return WC_SUCCESS;
	}
	return WC_LOCAL_MALFORMED;
}

static bool next_recv(struct qp *engine_qp, struct recv_wr *wr)
{
	struct efa_qp *qp = to_efa_qp(engine_qp);

	if (qp->rq.index == qp->rq_posted)
		return false;
	wr->status = decode_recv(qp, wr);
	return true;
}

static const u8 statuses[] = {
	[WC_SUCCESS] = EFA_IO_OK,
	[WC_FLUSHED] = EFA_IO_FLUSHED,
	[WC_LOCAL_MALFORMED] = EFA_IO_QP_ERROR,
	[WC_LOCAL_UNSUPPORTED] = EFA_IO_UNSUPPORTED,
	[WC_LOCAL_BAD_ADDRESS_HANDLE] = EFA_IO_BAD_AH,
	[WC_LOCAL_PROTECTION] = EFA_IO_BAD_LKEY,
	[WC_LOCAL_LENGTH] = EFA_IO_BAD_LENGTH,
	[WC_LOCAL_DMA_FAULT] = EFA_IO_QP_ERROR,
	[WC_REMOTE_ACCESS] = EFA_IO_REMOTE_BAD_ADDRESS,
	[WC_REMOTE_ABORTED] = EFA_IO_REMOTE_ABORT,
	[WC_REMOTE_BAD_QP] = EFA_IO_REMOTE_BAD_QPN,
	[WC_REMOTE_NOT_READY] = EFA_IO_REMOTE_RNR,
	[WC_REMOTE_LENGTH] = EFA_IO_REMOTE_BAD_LENGTH,
	[WC_REMOTE_UNKNOWN_PEER] = EFA_IO_REMOTE_UNKNOWN_PEER,
	[WC_REMOTE_MISMATCH] = EFA_IO_REMOTE_MISMATCH,
	[WC_REMOTE_DOWN] = EFA_IO_UNRESPONSIVE,
	[WC_REMOTE_UNREACHABLE] = EFA_IO_UNREACHABLE,
};

static const u8 opcodes[] = {
	[WR_SEND] = EFA_IO_SEND,
	[WR_READ] = EFA_IO_READ,
	[WR_WRITE] = EFA_IO_WRITE,
};

static void encode_arrival(struct efa *efa, const struct efa_qp *qp,
			   const struct completion *arrival,
			   struct efa_cqe *cqe)
{
	u16 ah = efa_ah_number(efa, qp->pd, arrival->source);

	cqe->length = htole16(arrival->length);
	cqe->ah = htole16(ah);
	cqe->source_qpn = htole16(arrival->source_qp);
	if (arrival->has_immediate) {
		cqe->flags |= EFA_CQE_HAS_IMMEDIATE;
		cqe->immediate = htole32(arrival->immediate);
	}
	if (arrival->unsolicited)
		cqe->flags |= EFA_CQE_UNSOLICITED;

	if (arrival->opcode == WR_WRITE)
		cqe->length_high = htole16(arrival->length >> 16);
	else if (ah == EFA_CQE_UNKNOWN_AH && qp->recv_cq->reports_source)
		memcpy(cqe->source_gid, arrival->source, EFA_GID_SIZE);
}

static bool complete(struct qp *engine_qp, const struct completion *completion)
{
	struct efa *efa = efa_of_port(engine_qp->port);
	struct efa_qp *qp = to_efa_qp(engine_qp);
	struct efa_cqe cqe = {
		.id = htole16(completion->id),
		.status = statuses[completion->status],
		.flags =
			field_prep(EFA_CQE_OPCODE, opcodes[completion->opcode]),
		.qpn = htole16(engine_qp->number),
	};

	if (completion->is_receive) {
		cqe.flags |= EFA_CQE_RECV_QUEUE;
		if (completion->source)
			encode_arrival(efa, qp, completion, &cqe);
		return efa_cq_post(efa, qp->recv_cq, qp->recv_sub_cq, &cqe);
	}

	cqe.flags |= EFA_CQE_SEND_QUEUE;
	for (size_t i = 0; i < ARRAY_SIZE(cqe.id_high); i++)
		cqe.id_high[i] = htole16(completion->id >> 16 * (i + 1));
	return efa_cq_post(efa, qp->send_cq, qp->send_sub_cq, &cqe);
}

const struct port_ops efa_port_ops = {
	.find_qp = find_qp,
	.find_mr = find_mr,
	.next_send = next_send,
	.next_recv = next_recv,
	.complete = complete,
	.accepts_rdma = accepts_rdma,
};
