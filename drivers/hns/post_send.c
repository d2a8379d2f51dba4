// SPDX-License-Identifier: GPL-2.0
/* Posts to the send queues of the kernel's QPs. */
#include <linux/if_vlan.h>

#include "queues.h"

#define WQE_WORDS	(HNS_SEND_WQE_SIZE / sizeof(__le32))
#define SGE_WORDS	(HNS_SGE_SIZE / sizeof(__le32))
#define BODY_WORD	(HNS_WQE_BODY_OFFSET / sizeof(__le32))
#define BODY_BYTES	(HNS_SEND_WQE_SIZE - HNS_WQE_BODY_OFFSET)
#define ATOMIC_BYTES	8
#define USES_OWN_QKEY	BIT(31)
#define LOW_LEVEL_WIDTH 2

static void *next_extra_sge(struct hns_qp *qp)
{
	u32 index = qp->extra.head++ & (qp->extra.count - 1);

	return hns_buffer_at(qp->buffer,
			     qp->extra.offset + index * HNS_SGE_SIZE);
}

static void mark_first_extra_sge(struct hns_qp *qp, __le32 *wqe)
{
	hns_set(wqe, HNS_WQE_FIRST_EXTRA_SGE,
		qp->extra.head & (qp->extra.count - 1));
}

/* The device would take a length of zero for 2 GiB, so those are left out. */
static void add_sges(struct hns_qp *qp, __le32 *wqe,
		     const struct ib_send_wr *wr, unsigned int in_wqe)
{
	unsigned int i, count = 0;

	mark_first_extra_sge(qp, wqe);
	for (i = 0; i < wr->num_sge; i++) {
		if (!wr->sg_list[i].length)
			continue;
		hns_set_sge(count < in_wqe ?
				    wqe + BODY_WORD + count * SGE_WORDS :
				    next_extra_sge(qp),
			    &wr->sg_list[i]);
		count++;
	}
	hns_set(wqe, HNS_WQE_SGE_COUNT, count);
}

static int add_inline_data(struct hns_qp *qp, __le32 *wqe,
			   const struct ib_send_wr *wr, u32 length)
{
	bool is_extra = length > BODY_BYTES;
	size_t room = is_extra ? 0 : BODY_BYTES;
	void *into = wqe + BODY_WORD;
	unsigned int i;

	if (wr->opcode == IB_WR_RDMA_READ || length > qp->inline_bytes ||
	    length > qp->settings.mtu)
		return verbena_refuse_ib(qp->ibqp.device, -EINVAL,
					 "opcode %d with %u bytes inline",
					 wr->opcode, length);

	mark_first_extra_sge(qp, wqe);
	hns_set(wqe, HNS_WQE_IS_INLINE, true);
	if (is_extra) {
		hns_set(wqe, HNS_WQE_INLINE_IS_EXTRA, true);
		hns_set(wqe, HNS_WQE_SGE_COUNT,
			DIV_ROUND_UP(length, HNS_SGE_SIZE));
	}

	for (i = 0; i < wr->num_sge; i++) {
		const void *from = (const void *)(uintptr_t)wr->sg_list[i].addr;
		size_t piece, left = wr->sg_list[i].length;

		for (; left; left -= piece, room -= piece) {
			if (!room) {
				into = next_extra_sge(qp);
				room = HNS_SGE_SIZE;
			}
			piece = min(left, room);
			memcpy(into, from, piece);
			into += piece;
			from += piece;
		}
	}
	return 0;
}

static void set_immediate(__le32 *wqe, const struct ib_send_wr *wr)
{
	hns_set(wqe, HNS_WQE_IMMEDIATE_OR_KEY, be32_to_cpu(wr->ex.imm_data));
}

static void set_remote(__le32 *wqe, enum hns_wqe_opcode opcode, u32 key,
		       u64 address)
{
	hns_set(wqe, HNS_WQE_OPCODE, opcode);
	hns_set(wqe, HNS_WQE_REMOTE_KEY, key);
	hns_set(wqe, HNS_WQE_REMOTE_ADDRESS, address);
}

static void set_rdma(__le32 *wqe, enum hns_wqe_opcode opcode,
		     const struct ib_send_wr *wr)
{
	set_remote(wqe, opcode, rdma_wr(wr)->rkey, rdma_wr(wr)->remote_addr);
}

static int build_atomic(struct hns_qp *qp, __le32 *wqe,
			const struct ib_atomic_wr *atomic, u32 length)
{
	bool swaps = atomic->wr.opcode == IB_WR_ATOMIC_CMP_AND_SWP;

	/* The operands take the place of the second SGE. */
	if (length != ATOMIC_BYTES || atomic->wr.sg_list[0].length != length)
		return verbena_refuse_ib(qp->ibqp.device, -EINVAL,
					 "an atomic takes 8 bytes in one SGE");

	set_remote(wqe, swaps ? HNS_WQE_COMPARE_SWAP : HNS_WQE_FETCH_ADD,
		   atomic->rkey, atomic->remote_addr);
	hns_set(wqe, HNS_WQE_SWAP_OR_ADD,
		swaps ? atomic->swap : atomic->compare_add);
	hns_set(wqe, HNS_WQE_COMPARE, swaps ? atomic->compare_add : 0);
	add_sges(qp, wqe, &atomic->wr, 1);
	return 0;
}

static int build_registration(__le32 *wqe, const struct ib_reg_wr *wr)
{
	const struct hns_mr *mr = to_hns_mr(wr->mr);

	if (!mr->page_list)
		return verbena_refuse_ib(wr->mr->device, -EINVAL,
					 "the MR is not for fast registration");

	hns_set(wqe, HNS_WQE_OPCODE, HNS_WQE_FAST_REGISTER);
	hns_set(wqe, HNS_FAST_KEY, wr->key);
	hns_set(wqe, HNS_FAST_IOVA, wr->mr->iova);
	hns_set(wqe, HNS_FAST_LENGTH, wr->mr->length);
	hns_set(wqe, HNS_FAST_ROOT, mr->buffer->place.root);
	hns_set(wqe, HNS_FAST_PAGE_COUNT, mr->mapped_pages);
	hns_set(wqe, HNS_FAST_DATA_PAGE,
		mr->layout.page_shift - HNS_PAGE_SHIFT);
	hns_set(wqe, HNS_FAST_LOCAL_WRITE,
		!!(wr->access & IB_ACCESS_LOCAL_WRITE));
	hns_set(wqe, HNS_FAST_REMOTE_WRITE,
		!!(wr->access & IB_ACCESS_REMOTE_WRITE));
	hns_set(wqe, HNS_FAST_REMOTE_READ,
		!!(wr->access & IB_ACCESS_REMOTE_READ));
	hns_set(wqe, HNS_FAST_REMOTE_ATOMIC,
		!!(wr->access & IB_ACCESS_REMOTE_ATOMIC));
	return 0;
}

static int build_connected(struct hns_qp *qp, __le32 *wqe,
			   const struct ib_send_wr *wr, u32 length)
{
	hns_set(wqe, HNS_WQE_FENCED, !!(wr->send_flags & IB_SEND_FENCE));

	switch (wr->opcode) {
	case IB_WR_SEND:
		hns_set(wqe, HNS_WQE_OPCODE, HNS_WQE_SEND);
		break;
	case IB_WR_SEND_WITH_IMM:
		hns_set(wqe, HNS_WQE_OPCODE, HNS_WQE_SEND_IMMEDIATE);
		set_immediate(wqe, wr);
		break;
	case IB_WR_SEND_WITH_INV:
		hns_set(wqe, HNS_WQE_OPCODE, HNS_WQE_SEND_INVALIDATE);
		hns_set(wqe, HNS_WQE_IMMEDIATE_OR_KEY, wr->ex.invalidate_rkey);
		break;
	case IB_WR_RDMA_WRITE:
		set_rdma(wqe, HNS_WQE_WRITE, wr);
		break;
	case IB_WR_RDMA_WRITE_WITH_IMM:
		set_rdma(wqe, HNS_WQE_WRITE_IMMEDIATE, wr);
		set_immediate(wqe, wr);
		break;
	case IB_WR_RDMA_READ:
		set_rdma(wqe, HNS_WQE_READ, wr);
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		return build_atomic(qp, wqe, atomic_wr(wr), length);
	case IB_WR_REG_MR:
		return build_registration(wqe, reg_wr(wr));
	default:
		return verbena_refuse_ib(qp->ibqp.device, -EINVAL, "opcode %d",
					 wr->opcode);
	}

	if (wr->send_flags & IB_SEND_INLINE)
		return add_inline_data(qp, wqe, wr, length);
	add_sges(qp, wqe, wr, HNS_WQE_BODY_SGES);
	return 0;
}

static void set_path(struct hns_qp *qp, __le32 *wqe, const struct hns_ah *ah)
{
	const struct ib_global_route *route = &ah->attr.grh;

	/* The device would reorder the WQEs of one queue between levels. */
	if (!qp->has_datagram_level)
		qp->datagram_level = ah->path.service_level;
	qp->has_datagram_level = true;

	hns_set(wqe, HNS_UD_SERVICE_LEVEL, qp->datagram_level);
	hns_set(wqe, HNS_UD_TRAFFIC_CLASS, ah->path.traffic_class);
	hns_set(wqe, HNS_UD_UDP_PORT, ah->udp_port);
	hns_set(wqe, HNS_UD_FLOW_LABEL, route->flow_label);
	hns_set(wqe, HNS_UD_HOP_LIMIT, route->hop_limit);
	hns_set(wqe, HNS_UD_GID_INDEX, route->sgid_index);
	hns_set_bytes(wqe, HNS_UD_PEER_MAC, ah->attr.roce.dmac);
	memcpy((u8 *)wqe + HNS_UD_PEER_GID_OFFSET, &route->dgid,
	       sizeof(route->dgid));

	if (!hns_has(&to_hns_dev(qp->ibqp.device)->fw, HNS_HAS_ADDRESS_TABLE)) {
		hns_set(wqe, HNS_UD_HAS_VLAN, ah->path.vlan < VLAN_N_VID);
		hns_set(wqe, HNS_UD_VLAN, ah->path.vlan);
	}
}

static int build_datagram(struct hns_qp *qp, __le32 *wqe,
			  const struct ib_send_wr *wr)
{
	bool has_immediate = wr->opcode == IB_WR_SEND_WITH_IMM;
	const struct ib_ud_wr *ud = ud_wr(wr);

	if ((wr->opcode != IB_WR_SEND && !has_immediate) ||
	    wr->send_flags & IB_SEND_INLINE)
		return verbena_refuse_ib(
			qp->ibqp.device, -EINVAL,
			"datagram with opcode %d and flags %#x", wr->opcode,
			wr->send_flags);

	hns_set(wqe, HNS_WQE_OPCODE,
		has_immediate ? HNS_WQE_SEND_IMMEDIATE : HNS_WQE_SEND);
	if (has_immediate)
		set_immediate(wqe, wr);
	hns_set(wqe, HNS_UD_PD, hns_pdn(qp->ibqp.pd));
	hns_set(wqe, HNS_UD_PEER_QP, ud->remote_qpn);
	hns_set(wqe, HNS_UD_QKEY,
		ud->remote_qkey & USES_OWN_QKEY ? qp->settings.qkey :
						  ud->remote_qkey);
	set_path(qp, wqe, to_hns_ah(ud->ah));
	add_sges(qp, wqe, wr, 0);
	return 0;
}

static int post_one(struct hns_qp *qp, const struct ib_send_wr *wr)
{
	__le32 *slot = hns_wqe_at(qp->buffer, &qp->sq, qp->sq.head);
	__le32 wqe[WQE_WORDS] = {};
	u64 length = 0;
	int i, err;

	if (hns_wq_is_full(&qp->sq))
		return verbena_refuse_ib(qp->ibqp.device, -ENOMEM,
					 "the SQ is full");
	if (wr->num_sge < 0 || wr->num_sge > qp->sq.sges)
		return verbena_refuse_ib(qp->ibqp.device, -EINVAL,
					 "send with %d SGEs", wr->num_sge);

	for (i = 0; i < wr->num_sge; i++)
		length += wr->sg_list[i].length;
	if (length > SZ_2G)
		return verbena_refuse_ib(qp->ibqp.device, -EINVAL,
					 "send of %llu bytes", length);

	hns_set(wqe, HNS_WQE_LENGTH, length);
	hns_set(wqe, HNS_WQE_SIGNALLED, !!(wr->send_flags & IB_SEND_SIGNALED));
	hns_set(wqe, HNS_WQE_SOLICITED, !!(wr->send_flags & IB_SEND_SOLICITED));
	hns_set(wqe, HNS_WQE_OWNER, !(qp->sq.head & qp->sq.depth));
	err = hns_is_datagram(qp) ? build_datagram(qp, wqe, wr) :
				    build_connected(qp, wqe, wr, length);
	if (err)
		return err;

	/* With owner doorbells, the first word alone sets the device going. */
	memcpy(slot + 1, wqe + 1, sizeof(wqe) - sizeof(*wqe));
	hns_wq_push(&qp->sq, wr->wr_id);
	dma_wmb();
	WRITE_ONCE(*slot, wqe[0]);
	return 0;
}

/* Saves the device from fetching the last WQE. */
static void push_directly(struct hns_fw *fw, struct hns_qp *qp, u8 level)
{
	__le32 *wqe = hns_wqe_at(qp->buffer, &qp->sq, qp->sq.head - 1);
	unsigned int word;

	hns_set(wqe, HNS_WQE_IS_DIRECT, true);
	hns_set(wqe, HNS_WQE_PRODUCER, qp->sq.head);
	hns_set(wqe, HNS_WQE_DIRECT_LEVEL_LOW, level);
	hns_set(wqe, HNS_WQE_DIRECT_LEVEL_HIGH, level >> LOW_LEVEL_WIDTH);
	if (!hns_may_ring(fw))
		return;

	dma_wmb();
	for (word = 0; word < WQE_WORDS; word += 2)
		writeq_relaxed(hns_get(wqe + word, HNS_BITS(63, 0)),
			       qp->sq_doorbell + word * sizeof(*wqe));
}

static void ring(struct hns_fw *fw, struct hns_qp *qp, bool is_alone)
{
	u8 level = hns_is_datagram(qp) ? qp->datagram_level :
					 qp->settings.path.service_level;
	__le32 doorbell[2] = {};

	if (is_alone && hns_has(fw, HNS_HAS_DIRECT_WQE) &&
	    hns_has(fw, HNS_HAS_SQ_WINDOWS)) {
		push_directly(fw, qp, level);
		return;
	}

	hns_set(doorbell, HNS_DOORBELL_QUEUE, qp->object.number);
	hns_set(doorbell, HNS_DOORBELL_KIND, HNS_RING_SQ);
	hns_set(doorbell, HNS_DOORBELL_PRODUCER, qp->sq.head);
	hns_set(doorbell, HNS_DOORBELL_SERVICE_LEVEL, level);
	hns_ring(fw, qp->sq_doorbell, doorbell);
}

int hns_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		  const struct ib_send_wr **bad_wr)
{
	struct hns_qp *qp = to_hns_qp(ibqp);
	unsigned int posted = 0;
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&qp->sq.lock, flags);
	if (hns_qp_state(qp) < IB_QPS_RTS)
		err = verbena_refuse_ib(ibqp->device, -EINVAL,
					"send before RTS");
	for (; !err && wr; wr = wr->next, posted++) {
		err = post_one(qp, wr);
		if (err)
			break;
	}

	if (posted && hns_qp_needs_flush(qp))
		hns_qp_flush_soon(qp);
	else if (posted)
		ring(&to_hns_dev(ibqp->device)->fw, qp, posted == 1 && !err);
	spin_unlock_irqrestore(&qp->sq.lock, flags);

	if (err)
		*bad_wr = wr;
	return err;
}
