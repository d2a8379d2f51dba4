// SPDX-License-Identifier: GPL-2.0
/* Posting to the send queues of the kernel's QPs. */
#include <linux/mlx5/doorbell.h>

#include "queues.h"

/* A send WQE that is being written. Its control segment comes last. */
struct wqe {
	struct mlx5r_qp *qp;
	u32 size;
	u8 opcode;
	u8 flags;
	__be32 immediate;
	enum ib_wc_opcode completion;
};

static const struct {
	u8 opcode;
	u8 completion;
} operations[] = {
	[IB_WR_SEND] = { MLX5_OPCODE_SEND, IB_WC_SEND },
	[IB_WR_SEND_WITH_IMM] = { MLX5_OPCODE_SEND_IMM, IB_WC_SEND },
	[IB_WR_SEND_WITH_INV] = { MLX5_OPCODE_SEND_INVAL, IB_WC_SEND },
	[IB_WR_RDMA_WRITE] = { MLX5_OPCODE_RDMA_WRITE, IB_WC_RDMA_WRITE },
	[IB_WR_RDMA_WRITE_WITH_IMM] = { MLX5_OPCODE_RDMA_WRITE_IMM,
					IB_WC_RDMA_WRITE },
	[IB_WR_RDMA_READ] = { MLX5_OPCODE_RDMA_READ, IB_WC_RDMA_READ },
	[IB_WR_LOCAL_INV] = { MLX5_OPCODE_UMR, IB_WC_LOCAL_INV },
	[IB_WR_REG_MR] = { MLX5_OPCODE_UMR, IB_WC_REG_MR },
};

static void *byte_at(struct mlx5r_qp *qp, u32 byte)
{
	struct mlx5r_wq *sq = &qp->sq;
	size_t offset = sq->position * MLX5_SEND_WQE_BB + byte;

	return mlx5r_ring_at(
		&qp->ring,
		sq->offset + (offset & (sq->entries * MLX5_SEND_WQE_BB - 1)));
}

/* A block at a time, since a WQE may wrap around or go on in another page. */
static void append(struct wqe *wqe, const void *bytes, size_t size)
{
	while (size) {
		size_t room = MLX5_SEND_WQE_BB - wqe->size % MLX5_SEND_WQE_BB;
		size_t piece = min(size, room);

		memcpy(byte_at(wqe->qp, wqe->size), bytes, piece);
		wqe->size += piece;
		bytes += piece;
		size -= piece;
	}
}

static struct mlx5_wqe_ctrl_seg *finish(struct wqe *wqe, u64 wr_id)
{
	struct mlx5r_qp *qp = wqe->qp;
	struct mlx5_wqe_ctrl_seg *control = byte_at(qp, 0);

	*control = (struct mlx5_wqe_ctrl_seg){
		.opmod_idx_opcode =
			cpu_to_be32(qp->sq.position << 8 | wqe->opcode),
		.qpn_ds =
			cpu_to_be32(qp->qpn << 8 |
				    DIV_ROUND_UP(wqe->size, MLX5_SEND_WQE_DS)),
		.fm_ce_se = wqe->flags,
		.imm = wqe->immediate,
	};
	mlx5r_wq_push(&qp->sq, wr_id, wqe->completion);
	qp->sq.position += DIV_ROUND_UP(wqe->size, MLX5_SEND_WQE_BB);
	return control;
}

static void ring_doorbell(struct mlx5r_qp *qp, struct mlx5_wqe_ctrl_seg *last)
{
	struct mlx5_core_dev *mdev = to_mlx5r_dev(qp->ibqp.device)->mdev;

	/* The device may read the record at any time, and then the WQEs. */
	dma_wmb();
	WRITE_ONCE(qp->ring.record.db[MLX5_SND_DBR],
		   cpu_to_be32(qp->sq.position));
	/* The doorbell is a raw write, which orders nothing by itself. */
	wmb();
	mlx5_write64((__be32 *)last, qp->doorbell->map + qp->doorbell_half);
	qp->doorbell_half ^= BIT(MLX5_CAP_GEN(mdev, log_bf_reg_size)) / 2;
}

static int append_data(struct wqe *wqe, const struct ib_send_wr *wr)
{
	const struct ib_sge *sge, *end = wr->sg_list + wr->num_sge;
	u64 length = 0;
	__be32 header;

	if (!(wr->send_flags & IB_SEND_INLINE) || !wr->num_sge) {
		for (sge = wr->sg_list; sge < end; sge++) {
			struct mlx5_wqe_data_seg data = mlx5r_encode_sge(sge);

			/* To the device, a length of 0 means 2 GiB. */
			if (sge->length)
				append(wqe, &data, sizeof(data));
		}
		return 0;
	}

	for (sge = wr->sg_list; sge < end; sge++)
		length += sge->length;
	if (length > wqe->qp->inline_bytes || wr->opcode == IB_WR_RDMA_READ)
		return verbena_refuse_ib(wqe->qp->ibqp.device, -EINVAL,
					 "opcode %d with %llu bytes inline",
					 wr->opcode, length);

	header = cpu_to_be32(MLX5_INLINE_SEG | length);
	append(wqe, &header, sizeof(header));
	for (sge = wr->sg_list; sge < end; sge++)
		append(wqe, (const void *)(uintptr_t)sge->addr, sge->length);
	return 0;
}

static int build_datagram(struct wqe *wqe, const struct ib_send_wr *wr)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(wqe->qp->ibqp.device);
	const struct ib_ud_wr *ud = ud_wr(wr);
	struct mlx5_av address;

	if (wr->opcode != IB_WR_SEND && wr->opcode != IB_WR_SEND_WITH_IMM)
		return verbena_refuse(dev, -EINVAL, "datagram with opcode %d",
				      wr->opcode);
	if (wqe->qp->type == IB_QPT_SMI && !dev->port.has_smi)
		return verbena_refuse(dev, -EPERM,
				      "the port may not send SMPs");

	address = to_mlx5r_ah(ud->ah)->av;
	address.dqp_dct = cpu_to_be32(MLX5_EXTENDED_UD_AV | ud->remote_qpn);
	address.key.qkey.qkey = cpu_to_be32(ud->remote_qkey);
	append(wqe, &address, sizeof(address));
	return append_data(wqe, wr);
}

static int build_rdma(struct wqe *wqe, const struct ib_rdma_wr *rdma)
{
	struct mlx5_wqe_raddr_seg remote = {
		.raddr = cpu_to_be64(rdma->remote_addr),
		.rkey = cpu_to_be32(rdma->rkey),
	};

	append(wqe, &remote, sizeof(remote));
	return append_data(wqe, &rdma->wr);
}

static int build_connected(struct wqe *wqe, const struct ib_send_wr *wr)
{
	struct mlx5r_key_change change;
	int size;

	switch (wr->opcode) {
	case IB_WR_SEND_WITH_INV:
		wqe->immediate = cpu_to_be32(wr->ex.invalidate_rkey);
		fallthrough;
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
		return append_data(wqe, wr);
	case IB_WR_RDMA_READ:
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		return build_rdma(wqe, rdma_wr(wr));
	case IB_WR_LOCAL_INV:
		wqe->immediate = cpu_to_be32(wr->ex.invalidate_rkey);
		size = mlx5r_encode_invalidation(&change);
		break;
	case IB_WR_REG_MR:
		wqe->immediate = cpu_to_be32(reg_wr(wr)->key);
		size = mlx5r_encode_registration(&change, reg_wr(wr),
						 wqe->qp->ibqp.pd);
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		/* No driver is known to have posted these from the kernel. */
		return verbena_refuse_ib(wqe->qp->ibqp.device, -EOPNOTSUPP,
					 "atomics from the kernel");
	default:
		return verbena_refuse_ib(wqe->qp->ibqp.device, -EINVAL,
					 "opcode %d", wr->opcode);
	}

	if (size < 0)
		return size;
	append(wqe, &change, size);
	return 0;
}

static u8 fence_for(struct mlx5r_qp *qp, const struct ib_send_wr *wr)
{
	u8 needed =
		MLX5_CAP_GEN(to_mlx5r_dev(qp->ibqp.device)->mdev, umr_fence);

	if (wr->opcode == IB_WR_REG_MR) {
		if (needed == MLX5_CAP_UMR_FENCE_NONE)
			return MLX5_FENCE_MODE_NONE;
		return needed == MLX5_CAP_UMR_FENCE_SMALL ?
			       MLX5_FENCE_MODE_INITIATOR_SMALL :
			       MLX5_FENCE_MODE_STRONG_ORDERING;
	}

	if (!qp->awaits_key)
		return wr->send_flags & IB_SEND_FENCE ? MLX5_FENCE_MODE_FENCE :
							MLX5_FENCE_MODE_NONE;
	return wr->send_flags & IB_SEND_FENCE ?
		       MLX5_FENCE_MODE_SMALL_AND_FENCE :
		       MLX5_FENCE_MODE_INITIATOR_SMALL;
}

/* Returns the WQE's control segment, or an ERR_PTR(). */
static struct mlx5_wqe_ctrl_seg *post_one(struct mlx5r_qp *qp,
					  const struct ib_send_wr *wr)
{
	struct wqe wqe = { qp, sizeof(struct mlx5_wqe_ctrl_seg) };
	int err;

	if ((u32)wr->num_sge > qp->sq.max_sge ||
	    wr->send_flags & IB_SEND_IP_CSUM)
		return ERR_PTR(
			verbena_refuse_ib(qp->ibqp.device, -EINVAL,
					  "send with %d SGEs and flags %#x",
					  wr->num_sge, wr->send_flags));
	if (mlx5r_wq_is_full(&qp->sq))
		return ERR_PTR(verbena_refuse_ib(qp->ibqp.device, -ENOMEM,
						 "the SQ is full"));

	err = qp->type == IB_QPT_RC ? build_connected(&wqe, wr) :
				      build_datagram(&wqe, wr);
	if (err)
		return ERR_PTR(err);

	wqe.opcode = operations[wr->opcode].opcode;
	wqe.completion = operations[wr->opcode].completion;
	if (wr->opcode == IB_WR_SEND_WITH_IMM ||
	    wr->opcode == IB_WR_RDMA_WRITE_WITH_IMM)
		wqe.immediate = wr->ex.imm_data;

	wqe.flags = fence_for(qp, wr);
	if (qp->signals_all || (wr->send_flags & IB_SEND_SIGNALED))
		wqe.flags |= MLX5_WQE_CTRL_CQ_UPDATE;
	if (wr->send_flags & IB_SEND_SOLICITED)
		wqe.flags |= MLX5_WQE_CTRL_SOLICITED;
	return finish(&wqe, wr->wr_id);
}

int mlx5r_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		    const struct ib_send_wr **bad_wr)
{
	struct mlx5r_qp *qp = to_mlx5r_qp(ibqp);
	struct mlx5_wqe_ctrl_seg *last = NULL;
	bool has_registered = false;
	unsigned long flags;
	int err = 0;

	if (qp->gsi)
		return mlx5r_gsi_post_send(qp->gsi, wr, bad_wr);
	/* ib_uverbs would post to a user QP here, if it were asked to. */
	if (!qp->sq.posted) {
		*bad_wr = wr;
		return verbena_refuse_ib(ibqp->device, -EOPNOTSUPP,
					 "the QP has no SQ in the kernel");
	}

	spin_lock_irqsave(&qp->sq.lock, flags);
	for (; wr; wr = wr->next) {
		struct mlx5_wqe_ctrl_seg *control = post_one(qp, wr);

		if (IS_ERR(control)) {
			err = PTR_ERR(control);
			*bad_wr = wr;
			break;
		}

		last = control;
		/* The rest of this list, and the first of the next, wait for it. */
		has_registered |= wr->opcode == IB_WR_REG_MR;
		qp->awaits_key = has_registered;
	}
	if (last)
		ring_doorbell(qp, last);
	spin_unlock_irqrestore(&qp->sq.lock, flags);

	mlx5r_cq_kick_if_dead(ibqp->send_cq);
	return err;
}

/* @segments are all of the WQE that follows its control segment. */
int mlx5r_post_umr(struct ib_qp *ibqp, u32 key, const void *segments,
		   size_t size)
{
	struct mlx5r_qp *qp = to_mlx5r_qp(ibqp);
	struct wqe wqe = {
		.qp = qp,
		.size = sizeof(struct mlx5_wqe_ctrl_seg),
		.opcode = MLX5_OPCODE_UMR,
		.flags = MLX5_WQE_CTRL_CQ_UPDATE |
			 MLX5_FENCE_MODE_INITIATOR_SMALL,
		.immediate = cpu_to_be32(key),
	};
	int err = -ENOMEM;

	spin_lock_irq(&qp->sq.lock);
	if (!mlx5r_wq_is_full(&qp->sq)) {
		append(&wqe, segments, size);
		ring_doorbell(qp, finish(&wqe, 0));
		err = 0;
	}
	spin_unlock_irq(&qp->sq.lock);

	mlx5r_cq_kick_if_dead(ibqp->send_cq);
	return err;
}
