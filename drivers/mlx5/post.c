// SPDX-License-Identifier: GPL-2.0
/* Posting to the kernel's QPs, which carry datagrams or UMRs. */
#include <linux/mlx5/doorbell.h>

#include "queues.h"

/* A send WQE that is being written, in units of 16 bytes. */
struct wqe {
	struct mlx5r_qp *qp;
	u32 units;
};

static void *unit_at(struct mlx5r_qp *qp, u32 unit)
{
	struct mlx5r_wq *sq = &qp->sq;
	size_t offset =
		sq->position * MLX5_SEND_WQE_BB + unit * MLX5_SEND_WQE_DS;

	return mlx5r_ring_at(
		&qp->ring,
		sq->offset + (offset & (sq->entries * MLX5_SEND_WQE_BB - 1)));
}

/* A unit at a time, since a WQE may wrap around or go on in another page. */
static void append(struct wqe *wqe, const void *segment, size_t size)
{
	const void *end = segment + size;

	for (; segment < end; segment += MLX5_SEND_WQE_DS)
		memcpy(unit_at(wqe->qp, wqe->units++), segment,
		       MLX5_SEND_WQE_DS);
}

static struct mlx5_wqe_data_seg encode_sge(const struct ib_sge *sge)
{
	return (struct mlx5_wqe_data_seg){
		.byte_count = cpu_to_be32(sge->length),
		.lkey = cpu_to_be32(sge->lkey),
		.addr = cpu_to_be64(sge->addr),
	};
}

static bool is_full(struct mlx5r_wq *wq)
{
	/* Pairs with the release in poll.c. */
	return wq->head - smp_load_acquire(&wq->tail) >= wq->max_posted;
}

static void note_posted(struct mlx5r_wq *wq, u64 wr_id)
{
	wq->posted[wq->head & (wq->entries - 1)] =
		(struct mlx5r_posted){ wr_id, wq->position };
	/* Pairs with the acquires in poll.c. */
	smp_store_release(&wq->head, wq->head + 1);
}

/* Writes the control segment, for which the first unit was left free. */
static struct mlx5_wqe_ctrl_seg *finish(struct wqe *wqe, u8 opcode, u8 flags,
					__be32 immediate, u64 wr_id)
{
	struct mlx5r_qp *qp = wqe->qp;
	struct mlx5_wqe_ctrl_seg *control = unit_at(qp, 0);

	*control = (struct mlx5_wqe_ctrl_seg){
		.opmod_idx_opcode = cpu_to_be32(qp->sq.position << 8 | opcode),
		.qpn_ds = cpu_to_be32(qp->qpn << 8 | wqe->units),
		.fm_ce_se = flags,
		.imm = immediate,
	};
	note_posted(&qp->sq, wr_id);
	qp->sq.position += DIV_ROUND_UP(wqe->units, MLX5_SEND_WQEBB_NUM_DS);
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

/* A dead device takes work all the same: it is flushed, as drains expect. */
static void kick_if_dead(struct ib_cq *ibcq)
{
	if (unlikely(mlx5r_is_dead(to_mlx5r_dev(ibcq->device)->mdev)))
		mlx5r_cq_kick(ibcq);
}

static int check_datagram(struct mlx5r_qp *qp, const struct ib_send_wr *wr)
{
	if ((wr->opcode != IB_WR_SEND && wr->opcode != IB_WR_SEND_WITH_IMM) ||
	    (wr->send_flags & (IB_SEND_INLINE | IB_SEND_IP_CSUM)) ||
	    (u32)wr->num_sge > qp->sq.max_sge)
		return -EINVAL;
	if (qp->type == IB_QPT_SMI &&
	    !to_mlx5r_dev(qp->ibqp.device)->port.has_smi)
		return -EPERM;
	return is_full(&qp->sq) ? -ENOMEM : 0;
}

static struct mlx5_wqe_ctrl_seg *write_datagram(struct mlx5r_qp *qp,
						const struct ib_ud_wr *ud)
{
	struct mlx5_av address = to_mlx5r_ah(ud->ah)->av;
	const struct ib_send_wr *wr = &ud->wr;
	struct wqe wqe = { qp, 1 };
	u8 flags = 0;
	int i;

	address.dqp_dct = cpu_to_be32(MLX5_EXTENDED_UD_AV | ud->remote_qpn);
	address.key.qkey.qkey = cpu_to_be32(ud->remote_qkey);
	append(&wqe, &address, sizeof(address));

	for (i = 0; i < wr->num_sge; i++) {
		struct mlx5_wqe_data_seg data = encode_sge(&wr->sg_list[i]);

		/* To the device, a length of 0 means 2 GiB. */
		if (data.byte_count)
			append(&wqe, &data, sizeof(data));
	}

	if (qp->signals_all || (wr->send_flags & IB_SEND_SIGNALED))
		flags |= MLX5_WQE_CTRL_CQ_UPDATE;
	if (wr->send_flags & IB_SEND_SOLICITED)
		flags |= MLX5_WQE_CTRL_SOLICITED;
	if (wr->send_flags & IB_SEND_FENCE)
		flags |= MLX5_FENCE_MODE_FENCE;

	if (wr->opcode == IB_WR_SEND_WITH_IMM)
		return finish(&wqe, MLX5_OPCODE_SEND_IMM, flags,
			      wr->ex.imm_data, wr->wr_id);
	return finish(&wqe, MLX5_OPCODE_SEND, flags, 0, wr->wr_id);
}

int mlx5r_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		    const struct ib_send_wr **bad_wr)
{
	struct mlx5r_qp *qp = to_mlx5r_qp(ibqp);
	struct mlx5_wqe_ctrl_seg *last = NULL;
	unsigned long flags;
	int err = 0;

	if (qp->gsi)
		return mlx5r_gsi_post_send(qp->gsi, wr, bad_wr);
	/* ib_uverbs would post to a user QP here, if it were asked to. */
	if (!qp->sq.posted) {
		*bad_wr = wr;
		return -EOPNOTSUPP;
	}

	spin_lock_irqsave(&qp->sq.lock, flags);
	for (; wr; wr = wr->next) {
		err = check_datagram(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
		last = write_datagram(qp, ud_wr(wr));
	}
	if (last)
		ring_doorbell(qp, last);
	spin_unlock_irqrestore(&qp->sq.lock, flags);

	kick_if_dead(ibqp->send_cq);
	return err;
}

/* @segments are all of the WQE that follows its control segment. */
int mlx5r_post_umr(struct ib_qp *ibqp, u32 key, const void *segments,
		   size_t size)
{
	const u8 flags = MLX5_WQE_CTRL_CQ_UPDATE |
			 MLX5_FENCE_MODE_INITIATOR_SMALL;
	struct mlx5r_qp *qp = to_mlx5r_qp(ibqp);
	struct wqe wqe = { qp, 1 };
	int err = -ENOMEM;

	spin_lock_irq(&qp->sq.lock);
	if (!is_full(&qp->sq)) {
		append(&wqe, segments, size);
		ring_doorbell(qp, finish(&wqe, MLX5_OPCODE_UMR, flags,
					 cpu_to_be32(key), 0));
		err = 0;
	}
	spin_unlock_irq(&qp->sq.lock);

	kick_if_dead(ibqp->send_cq);
	return err;
}

static void write_receive(struct mlx5r_qp *qp, const struct ib_recv_wr *wr)
{
	struct mlx5r_wq *rq = &qp->rq;
	size_t entry = (size_t)(rq->head & (rq->entries - 1)) << rq->log_stride;
	struct mlx5_wqe_data_seg *data = mlx5r_ring_at(&qp->ring, entry);
	int i, used = 0;

	for (i = 0; i < wr->num_sge; i++) {
		if (wr->sg_list[i].length)
			data[used++] = encode_sge(&wr->sg_list[i]);
	}
	if (used < rq->max_sge)
		data[used] = (struct mlx5_wqe_data_seg){
			.lkey = cpu_to_be32(
				to_mlx5r_dev(qp->ibqp.device)->terminator_mkey),
		};
	note_posted(rq, wr->wr_id);
}

int mlx5r_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		    const struct ib_recv_wr **bad_wr)
{
	struct mlx5r_qp *qp = to_mlx5r_qp(ibqp);
	struct mlx5r_wq *rq = &qp->rq;
	unsigned long flags;
	int err = 0;

	if (qp->gsi)
		return mlx5r_post_recv(mlx5r_gsi_receiver(qp->gsi), wr, bad_wr);
	if (!rq->posted) {
		*bad_wr = wr;
		return -EOPNOTSUPP;
	}

	spin_lock_irqsave(&rq->lock, flags);
	for (; wr; wr = wr->next) {
		if ((u32)wr->num_sge > rq->max_sge)
			err = -EINVAL;
		else if (is_full(rq))
			err = -ENOMEM;
		if (err) {
			*bad_wr = wr;
			break;
		}
		write_receive(qp, wr);
	}

	/* The device may read the record at any time, and then the WQEs. */
	dma_wmb();
	WRITE_ONCE(qp->ring.record.db[MLX5_RCV_DBR],
		   cpu_to_be32(rq->head & U16_MAX));
	spin_unlock_irqrestore(&rq->lock, flags);

	kick_if_dead(ibqp->recv_cq);
	return err;
}
