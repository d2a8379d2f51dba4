// SPDX-License-Identifier: GPL-2.0
/* Polling and arming the kernel's CQs. */
#include <linux/bitfield.h>
#include <linux/if_vlan.h>
#include <rdma/ib_cache.h>

#include "queues.h"

/* In an entry of 128 bytes, the CQE is the second half. */
static struct mlx5_cqe64 *cqe_at(struct mlx5r_cq *cq, u32 index)
{
	size_t end = ((size_t)(index & cq->ibcq.cqe) + 1) * cq->core.cqe_sz;

	return mlx5r_ring_at(&cq->ring, end - sizeof(struct mlx5_cqe64));
}

void mlx5r_cq_init_entries(struct mlx5r_cq *cq)
{
	u32 i;

	for (i = 0; i <= cq->ibcq.cqe; i++)
		cqe_at(cq, i)->op_own = MLX5_CQE_INVALID << 4;
}

/* The device writes the parity of its lap around the ring into each entry. */
static u8 lap_of(const struct mlx5r_cq *cq, u32 index)
{
	return index & (cq->ibcq.cqe + 1) ? MLX5_CQE_OWNER_MASK : 0;
}

static bool is_written(struct mlx5r_cq *cq, u32 index)
{
	u8 op_own = READ_ONCE(cqe_at(cq, index)->op_own);

	if (op_own >> 4 == MLX5_CQE_INVALID ||
	    (op_own & MLX5_CQE_OWNER_MASK) != lap_of(cq, index))
		return false;

	/* The rest of the entry must not be read before its last byte. */
	dma_rmb();
	return true;
}

static u32 qpn_of(const struct mlx5_cqe64 *cqe)
{
	return FIELD_GET(MLX5R_CQE_QPN, be32_to_cpu(cqe->sop_drop_qpn));
}

static void hand_back_entries(struct mlx5r_cq *cq)
{
	u32 index = cq->core.cons_index & GENMASK(23, 0);

	/* The device may overwrite them as soon as it sees the new index. */
	virt_store_release(cq->core.set_ci_db, cpu_to_be32(index));
}

static enum ib_wc_status status_of(u8 syndrome)
{
	static const u8 statuses[] = {
		[MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR] = IB_WC_LOC_LEN_ERR,
		[MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR] = IB_WC_LOC_QP_OP_ERR,
		[MLX5_CQE_SYNDROME_LOCAL_PROT_ERR] = IB_WC_LOC_PROT_ERR,
		[MLX5_CQE_SYNDROME_WR_FLUSH_ERR] = IB_WC_WR_FLUSH_ERR,
		[MLX5_CQE_SYNDROME_MW_BIND_ERR] = IB_WC_MW_BIND_ERR,
		[MLX5_CQE_SYNDROME_LOCAL_ACCESS_ERR] = IB_WC_LOC_ACCESS_ERR,
		[MLX5_CQE_SYNDROME_BAD_RESP_ERR] = IB_WC_BAD_RESP_ERR,
		[MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR] =
			IB_WC_REM_INV_REQ_ERR,
		[MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR] = IB_WC_REM_ACCESS_ERR,
		[MLX5_CQE_SYNDROME_REMOTE_OP_ERR] = IB_WC_REM_OP_ERR,
		[MLX5_CQE_SYNDROME_REMOTE_ABORTED_ERR] = IB_WC_REM_ABORT_ERR,
		[MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR] =
			IB_WC_RETRY_EXC_ERR,
		[MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR] = IB_WC_RNR_RETRY_EXC_ERR,
	};

	if (syndrome < ARRAY_SIZE(statuses) && statuses[syndrome])
		return statuses[syndrome];
	return IB_WC_GENERAL_ERR;
}

static struct mlx5r_posted *posted_at(struct mlx5r_wq *wq, u32 index)
{
	return &wq->posted[index & (wq->entries - 1)];
}

/* Takes the oldest work request off a queue, or returns false. */
static bool retire(struct mlx5r_wq *wq, u32 index, struct ib_wc *wc)
{
	/* Pairs with the release in mlx5r_wq_push(), after the request's note. */
	if (index == smp_load_acquire(&wq->head))
		return false;

	wc->wr_id = posted_at(wq, index)->wr_id;
	wc->opcode = posted_at(wq, index)->completion;
	/* Pairs with the acquire of a poster, who then reuses the note. */
	smp_store_release(&wq->tail, index + 1);
	return true;
}

/* A send's CQE stands for the unsignaled ones before it too. */
static bool retire_send(struct mlx5r_wq *sq, u16 position, struct ib_wc *wc)
{
	/* As in retire(). */
	u32 index, head = smp_load_acquire(&sq->head);

	for (index = sq->tail; index != head; index++) {
		if (posted_at(sq, index)->position == position)
			return retire(sq, index, wc);
	}
	return false;
}

static void read_roce_source(struct mlx5_cqe64 *cqe, u32 source,
			     struct ib_wc *wc)
{
	static const u8 networks[MLX5R_CQE_ROCE_KINDS] = {
		[MLX5_CQE_ROCE_L3_HEADER_TYPE_GRH] = RDMA_NETWORK_ROCE_V1,
		[MLX5_CQE_ROCE_L3_HEADER_TYPE_IPV6] = RDMA_NETWORK_IPV6,
		[MLX5_CQE_ROCE_L3_HEADER_TYPE_IPV4] = RDMA_NETWORK_IPV4,
	};
	u16 tag = be16_to_cpu(cqe->vlan_info);

	wc->network_hdr_type = networks[FIELD_GET(MLX5R_CQE_ROCE_KIND, source)];
	wc->wc_flags |= IB_WC_WITH_NETWORK_HDR_TYPE;
	if (cqe_has_vlan(cqe)) {
		wc->vlan_id = FIELD_GET(VLAN_VID_MASK, tag);
		wc->sl = FIELD_GET(VLAN_PRIO_MASK, tag);
		wc->wc_flags |= IB_WC_WITH_VLAN;
	}
}

static void read_source(struct mlx5r_qp *qp, struct mlx5_cqe64 *cqe,
			struct ib_wc *wc)
{
	struct ib_device *ibdev = qp->ibqp.device;
	u32 source = be32_to_cpu(cqe->flags_rqpn);

	wc->byte_len = be32_to_cpu(cqe->byte_cnt);
	wc->src_qp = FIELD_GET(MLX5R_CQE_QPN, source);
	wc->dlid_path_bits = cqe->ml_path;
	if (source & MLX5R_CQE_GRH)
		wc->wc_flags |= IB_WC_GRH;

	/* QP1 takes every partition's packets, so its CQEs say which. */
	if (qp->type == MLX5R_QPT_QP1)
		ib_find_cached_pkey(ibdev, MLX5R_PORT, be32_to_cpu(cqe->pkey),
				    &wc->pkey_index);

	if (to_mlx5r_dev(ibdev)->port.is_roce) {
		read_roce_source(cqe, source, wc);
	} else {
		wc->slid = be16_to_cpu(cqe->slid);
		wc->sl = FIELD_GET(MLX5R_CQE_SL, source);
	}
}

static bool is_receive(const struct mlx5_cqe64 *cqe)
{
	u8 opcode = cqe->op_own >> 4;

	return opcode == MLX5_CQE_RESP_ERR ||
	       (opcode >= MLX5_CQE_RESP_WR_IMM &&
		opcode <= MLX5_CQE_RESP_SEND_INV);
}

static bool complete_send(struct mlx5r_qp *qp, const struct mlx5_cqe64 *cqe,
			  struct ib_wc *wc)
{
	u8 sent = be32_to_cpu(cqe->sop_drop_qpn) >> 24;

	if (sent == MLX5_OPCODE_SEND_IMM || sent == MLX5_OPCODE_RDMA_WRITE_IMM)
		wc->wc_flags = IB_WC_WITH_IMM;
	if (sent == MLX5_OPCODE_RDMA_READ)
		wc->byte_len = be32_to_cpu(cqe->byte_cnt);
	return retire_send(&qp->sq, be16_to_cpu(cqe->wqe_counter), wc);
}

static bool complete_receive(struct mlx5r_qp *qp, struct mlx5_cqe64 *cqe,
			     struct ib_wc *wc)
{
	u8 opcode = cqe->op_own >> 4;

	if (qp->ibqp.srq ? !mlx5r_srq_take_back(qp->ibqp.srq,
						be16_to_cpu(cqe->wqe_counter),
						&wc->wr_id) :
			   !retire(&qp->rq, qp->rq.tail, wc))
		return false;

	wc->opcode = opcode == MLX5_CQE_RESP_WR_IMM ? IB_WC_RECV_RDMA_WITH_IMM :
						      IB_WC_RECV;
	if (opcode == MLX5_CQE_RESP_SEND_IMM ||
	    opcode == MLX5_CQE_RESP_WR_IMM) {
		wc->ex.imm_data = cqe->immediate;
		wc->wc_flags = IB_WC_WITH_IMM;
	} else if (opcode == MLX5_CQE_RESP_SEND_INV) {
		wc->ex.invalidate_rkey = be32_to_cpu(cqe->inval_rkey);
		wc->wc_flags = IB_WC_WITH_INVALIDATE;
	}
	if (opcode != MLX5_CQE_RESP_ERR)
		read_source(qp, cqe, wc);
	return true;
}

static struct mlx5r_qp *find_qp(struct mlx5r_cq *cq, u32 qpn)
{
	if (!cq->last_polled || cq->last_polled->qpn != qpn)
		cq->last_polled = xa_load(&cq->qps, qpn);
	return cq->last_polled;
}

/* Returns false if the entry answers nothing that is waiting on this CQ. */
static bool translate(struct mlx5r_cq *cq, struct mlx5_cqe64 *cqe,
		      struct ib_wc *wc)
{
	const struct mlx5_err_cqe *error = (const void *)cqe;
	struct mlx5r_qp *qp = find_qp(cq, qpn_of(cqe));
	u8 opcode = cqe->op_own >> 4;

	if (!qp)
		return false;

	*wc = (struct ib_wc){ .qp = qp->reported_as, .port_num = MLX5R_PORT };
	if (opcode == MLX5_CQE_REQ_ERR || opcode == MLX5_CQE_RESP_ERR) {
		wc->status = status_of(error->syndrome);
		wc->vendor_err = error->vendor_err_synd;
	}

	if (opcode == MLX5_CQE_REQ || opcode == MLX5_CQE_REQ_ERR)
		return qp->ibqp.send_cq == &cq->ibcq &&
		       complete_send(qp, cqe, wc);
	return is_receive(cqe) && qp->ibqp.recv_cq == &cq->ibcq &&
	       complete_receive(qp, cqe, wc);
}

static int poll_device(struct mlx5r_cq *cq, int room, struct ib_wc *wc)
{
	const u32 first = cq->core.cons_index;
	int count = 0;

	while (count < room && cq->core.cons_index - first <= cq->ibcq.cqe &&
	       is_written(cq, cq->core.cons_index)) {
		struct mlx5_cqe64 cqe = *cqe_at(cq, cq->core.cons_index++);

		if (translate(cq, &cqe, &wc[count]))
			count++;
		else
			ibdev_err_ratelimited(cq->ibcq.device,
					      "stray CQE for QP %#x\n",
					      qpn_of(&cqe));
	}
	if (cq->core.cons_index != first)
		hand_back_entries(cq);
	return count;
}

static int flush(struct mlx5r_qp *qp, struct mlx5r_wq *wq, int room,
		 struct ib_wc *wc)
{
	int count;

	for (count = 0; count < room; count++) {
		wc[count] = (struct ib_wc){
			.qp = qp->reported_as,
			.status = IB_WC_WR_FLUSH_ERR,
		};
		if (!retire(wq, wq->tail, &wc[count]))
			break;
	}
	return count;
}

/* A dead device flushes nothing, so this does it in its place. */
static int poll_dead(struct mlx5r_cq *cq, int room, struct ib_wc *wc)
{
	struct mlx5r_qp *qp;
	unsigned long qpn;
	int count = 0;

	xa_for_each(&cq->qps, qpn, qp) {
		if (qp->ibqp.send_cq == &cq->ibcq)
			count += flush(qp, &qp->sq, room - count, wc + count);
		if (qp->ibqp.recv_cq == &cq->ibcq)
			count += flush(qp, &qp->rq, room - count, wc + count);
	}
	return count;
}

int mlx5r_poll_cq(struct ib_cq *ibcq, int room, struct ib_wc *wc)
{
	struct mlx5r_cq *cq = to_mlx5r_cq(ibcq);
	unsigned long flags;
	int count = 0;

	/* ib_uverbs would poll a user CQ here, if it were asked to. */
	if (cq->ring.context)
		return verbena_refuse_ib(ibcq->device, -EOPNOTSUPP,
					 "polling a user CQ in the kernel");

	spin_lock_irqsave(&cq->lock, flags);
	if (cq->gsi)
		count = mlx5r_gsi_poll(cq->gsi, room, wc);
	if (mlx5r_is_dead(to_mlx5r_dev(ibcq->device)->mdev))
		count += poll_dead(cq, room - count, wc + count);
	else
		count += poll_device(cq, room - count, wc + count);
	spin_unlock_irqrestore(&cq->lock, flags);
	return count;
}

static bool is_busy(const struct mlx5r_wq *wq)
{
	return READ_ONCE(wq->head) != wq->tail;
}

static bool software_has_completions(struct mlx5r_cq *cq, bool dead)
{
	struct mlx5r_qp *qp;
	unsigned long qpn;

	if (cq->gsi && mlx5r_gsi_can_poll(cq->gsi))
		return true;
	if (!dead)
		return false;

	xa_for_each(&cq->qps, qpn, qp) {
		if ((qp->ibqp.send_cq == &cq->ibcq && is_busy(&qp->sq)) ||
		    (qp->ibqp.recv_cq == &cq->ibcq && is_busy(&qp->rq)))
			return true;
	}
	return false;
}

/* The device itself reports entries that it has written since the index. */
int mlx5r_arm_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	struct mlx5_core_dev *mdev = to_mlx5r_dev(ibcq->device)->mdev;
	bool solicited = (flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED;
	struct mlx5r_cq *cq = to_mlx5r_cq(ibcq);
	unsigned long irq_flags;
	bool missed;

	if (cq->ring.context)
		return verbena_refuse_ib(ibcq->device, -EOPNOTSUPP,
					 "arming a user CQ in the kernel");

	/* Pairs with mlx5r_cq_kick(): either it sees this, or we see its work. */
	smp_store_mb(cq->wants_kick, true);

	spin_lock_irqsave(&cq->lock, irq_flags);
	missed = software_has_completions(cq, mlx5r_is_dead(mdev));
	mlx5_cq_arm(&cq->core,
		    solicited ? MLX5_CQ_DB_REQ_NOT_SOL : MLX5_CQ_DB_REQ_NOT,
		    mlx5_kernel_uar(mdev)->map, cq->core.cons_index);
	spin_unlock_irqrestore(&cq->lock, irq_flags);

	return missed && (flags & IB_CQ_REPORT_MISSED_EVENTS);
}

/* Does for completions that software makes what an interrupt does otherwise. */
void mlx5r_cq_kick(struct ib_cq *ibcq)
{
	if (xchg(&to_mlx5r_cq(ibcq)->wants_kick, false) && ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
}

/* A dead device takes work all the same: it is flushed, as drains expect. */
void mlx5r_cq_kick_if_dead(struct ib_cq *ibcq)
{
	if (unlikely(mlx5r_is_dead(to_mlx5r_dev(ibcq->device)->mdev)))
		mlx5r_cq_kick(ibcq);
}

/* For a dead device. An idle CQ is left alone: it may be on its way out. */
void mlx5r_cq_flush(struct mlx5r_cq *cq)
{
	unsigned long flags;
	bool busy;

	spin_lock_irqsave(&cq->lock, flags);
	busy = software_has_completions(cq, true);
	spin_unlock_irqrestore(&cq->lock, flags);
	if (busy)
		mlx5r_cq_kick(&cq->ibcq);
}

/* Drops the entries of a QP that the device has stopped working on. */
void mlx5r_cq_purge(struct mlx5r_cq *cq, struct mlx5r_qp *qp)
{
	u32 first = cq->core.cons_index, from, to;
	u64 unused;

	lockdep_assert_held(&cq->lock);

	for (to = first; to - first <= cq->ibcq.cqe && is_written(cq, to); to++)
		;

	/* The others move towards the newest, over the gaps. */
	for (from = to; from-- != first;) {
		struct mlx5_cqe64 cqe = *cqe_at(cq, from);

		if (qpn_of(&cqe) == qp->qpn) {
			if (qp->ibqp.srq && is_receive(&cqe))
				mlx5r_srq_take_back(
					qp->ibqp.srq,
					be16_to_cpu(cqe.wqe_counter), &unused);
			continue;
		}
		to--;
		cqe.op_own &= ~MLX5_CQE_OWNER_MASK;
		cqe.op_own |= lap_of(cq, to);
		*cqe_at(cq, to) = cqe;
	}

	cq->core.cons_index = to;
	hand_back_entries(cq);
}
