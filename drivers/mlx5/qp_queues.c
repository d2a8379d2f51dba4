// SPDX-License-Identifier: GPL-2.0
/* A QP's two queues. They share a ring, with the receive queue first. */
#include "queues.h"

#define SGE_SIZE  sizeof(struct mlx5_wqe_data_seg)
#define LOG_BLOCK ilog2(MLX5_SEND_WQE_BB)

#define INLINE_HEADER sizeof(struct mlx5_wqe_inline_seg)
#define RDMA_HEADER \
	(sizeof(struct mlx5_wqe_ctrl_seg) + sizeof(struct mlx5_wqe_raddr_seg))

static bool fits(struct mlx5_core_dev *mdev, u64 entries)
{
	return entries <= BIT_ULL(MLX5_CAP_GEN(mdev, log_max_qp_sz));
}

bool mlx5r_is_receive_stride(struct mlx5_core_dev *mdev, u32 shift)
{
	return shift >= ilog2(SGE_SIZE) &&
	       shift <= ilog2(MLX5_CAP_GEN(mdev, max_wqe_sz_rq));
}

/* An SRQ takes the place of the receive queue, and XRC always has one. */
static bool wants_rq(const struct mlx5r_qp *qp, const struct ib_qp_cap *cap)
{
	return cap->max_recv_wr && !qp->ibqp.srq &&
	       qp->service != MLX5_QP_ST_XRC;
}

static bool take_user_rq(struct mlx5_core_dev *mdev, struct mlx5r_qp *qp,
			 struct ib_qp_cap *cap,
			 const struct mlx5_ib_create_qp *request)
{
	u32 count = request->rq_wqe_count, shift = request->rq_wqe_shift;

	if (!fits(mdev, cap->max_recv_wr))
		return false;

	if (!wants_rq(qp, cap)) {
		cap->max_recv_wr = 0;
		cap->max_recv_sge = 0;
		return !count && !shift;
	}

	if (!is_power_of_2(count) || !fits(mdev, count) ||
	    !mlx5r_is_receive_stride(mdev, shift))
		return false;

	qp->rq.entries = count;
	qp->rq.log_stride = shift;
	/* A signature takes the room of an SGE. */
	qp->rq.max_sge = BIT(shift) / SGE_SIZE -
			 !!(qp->dv_flags & MLX5_QP_FLAG_SIGNATURE);
	return true;
}

/* The library has laid out the queues; this checks that the device can follow. */
int mlx5r_qp_take_sizes(struct mlx5r_qp *qp, struct ib_qp_cap *cap,
			const struct mlx5_ib_create_qp *request)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	u32 blocks = request->sq_wqe_count;

	if (!take_user_rq(dev->mdev, qp, cap, request) ||
	    (blocks & (blocks - 1)) || !fits(dev->mdev, blocks))
		return verbena_refuse(dev, -EINVAL,
				      "QP of %u blocks and %u receives of 2^%u",
				      blocks, request->rq_wqe_count,
				      request->rq_wqe_shift);

	qp->sq.entries = blocks;
	qp->sq.log_stride = LOG_BLOCK;
	return 0;
}

int mlx5r_qp_adopt_queues(struct mlx5r_qp *qp, struct ib_qp_cap *cap,
			  const struct mlx5_ib_create_qp *request,
			  struct ib_udata *udata)
{
	struct ib_umem *umem = NULL;
	size_t size;
	int err;

	err = mlx5r_qp_take_sizes(qp, cap, request);
	if (err)
		return err;

	size = mlx5r_wq_size(&qp->rq) + mlx5r_wq_size(&qp->sq);
	if (size)
		umem = ib_umem_get_attr_or_va(
			qp->ibqp.device,
			rdma_udata_to_uverbs_attr_bundle(udata),
			UVERBS_ATTR_CREATE_QP_BUF_UMEM, request->buf_addr, size,
			0);
	return mlx5r_ring_adopt(&qp->ring, mlx5r_context_of(udata), umem, false,
				request->db_addr);
}

static bool size_kernel_rq(struct mlx5_core_dev *mdev, struct mlx5r_wq *rq,
			   const struct ib_qp_cap *cap)
{
	if (!fits(mdev, cap->max_recv_wr) ||
	    cap->max_recv_sge > MLX5_CAP_GEN(mdev, max_wqe_sz_rq) / SGE_SIZE)
		return false;

	rq->max_sge = roundup_pow_of_two(cap->max_recv_sge ?: 1);
	rq->log_stride = ilog2(rq->max_sge * SGE_SIZE);
	/* The send queue has to start on a block. */
	rq->entries = max_t(u32, roundup_pow_of_two(cap->max_recv_wr),
			    MLX5_SEND_WQE_BB >> rq->log_stride);
	rq->max_posted = rq->entries;
	return true;
}

/* What a QP's WQEs need besides their data. For RC, the most is a UMR's. */
static u32 header_size(const struct mlx5r_qp *qp)
{
	u32 control = sizeof(struct mlx5_wqe_ctrl_seg);
	u32 umr = offsetofend(struct mlx5r_key_change, mkc);

	if (qp->type == MLX5R_QPT_UMR)
		return control + umr;
	/* The last word rounds a WQE up to the block for a short page list. */
	if (qp->type == IB_QPT_RC)
		return control + umr + sizeof(__be32);
	return control + sizeof(struct mlx5_av);
}

static bool size_kernel_sq(struct mlx5_core_dev *mdev, struct mlx5r_qp *qp,
			   const struct ib_qp_cap *cap)
{
	u64 data = (u64)cap->max_send_sge * SGE_SIZE, wqe, blocks;
	u32 header = header_size(qp), room;
	struct mlx5r_wq *sq = &qp->sq;

	if (cap->max_inline_data)
		data = max(data, (u64)cap->max_inline_data + INLINE_HEADER);
	wqe = ALIGN(header + data, MLX5_SEND_WQE_BB);
	blocks = cap->max_send_wr * (wqe >> LOG_BLOCK);
	if (wqe > MLX5_CAP_GEN(mdev, max_wqe_sz_sq) || !fits(mdev, blocks))
		return false;

	sq->entries = roundup_pow_of_two(blocks);
	sq->log_stride = LOG_BLOCK;
	sq->max_posted = sq->entries / (u32)(wqe >> LOG_BLOCK);

	room = wqe - header;
	qp->inline_bytes = room - min_t(u32, room, INLINE_HEADER);
	sq->max_sge = room / SGE_SIZE;
	if (qp->type == IB_QPT_RC) {
		header = RDMA_HEADER;
		sq->max_sge = (min_t(u32, wqe, MLX5R_MAX_RDMA_WQE) - header) /
			      SGE_SIZE;
	}

	/* A WQE gives its length in six bits. */
	return sq->max_sge >= cap->max_send_sge &&
	       header + room <= MLX5_WQE_CTRL_DS_MASK * MLX5_SEND_WQE_DS;
}

static int alloc_posted(struct mlx5r_wq *wq)
{
	spin_lock_init(&wq->lock);
	if (!wq->entries)
		return 0;
	wq->posted = kvzalloc_objs(*wq->posted, wq->entries);
	return wq->posted ? 0 : -ENOMEM;
}

/* After a failure too, the caller must call mlx5r_qp_free_posted(). */
int mlx5r_qp_alloc_queues(struct mlx5r_qp *qp, struct ib_qp_cap *cap)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);

	if (!wants_rq(qp, cap)) {
		cap->max_recv_wr = 0;
		cap->max_recv_sge = 0;
	}
	if ((!cap->max_recv_wr && !cap->max_send_wr) ||
	    (cap->max_recv_wr && !size_kernel_rq(dev->mdev, &qp->rq, cap)) ||
	    (cap->max_send_wr && !size_kernel_sq(dev->mdev, qp, cap)))
		return verbena_refuse(dev, -EINVAL, "kernel QP of such a size");

	cap->max_send_wr = qp->sq.max_posted;
	cap->max_send_sge = qp->sq.max_sge;
	cap->max_inline_data = qp->inline_bytes;
	qp->sq.offset = mlx5r_wq_size(&qp->rq);
	if (alloc_posted(&qp->rq) || alloc_posted(&qp->sq))
		return -ENOMEM;
	return mlx5r_ring_alloc(dev, &qp->ring,
				qp->sq.offset + mlx5r_wq_size(&qp->sq));
}

void mlx5r_qp_free_posted(struct mlx5r_qp *qp)
{
	kvfree(qp->sq.posted);
	kvfree(qp->rq.posted);
}

static int join(struct mlx5r_qp *qp, struct ib_cq *ibcq)
{
	return xa_err(
		xa_store_irq(&to_mlx5r_cq(ibcq)->qps, qp->qpn, qp, GFP_KERNEL));
}

/* Lets the CQs of a kernel QP find it. */
int mlx5r_qp_join_cqs(struct mlx5r_qp *qp)
{
	return join(qp, qp->ibqp.send_cq) ?: join(qp, qp->ibqp.recv_cq);
}

static void leave(struct mlx5r_qp *qp, struct ib_cq *ibcq)
{
	struct mlx5r_cq *cq = to_mlx5r_cq(ibcq);

	spin_lock_irq(&cq->lock);
	mlx5r_cq_purge(cq, qp);
	xa_cmpxchg(&cq->qps, qp->qpn, qp, NULL, 0);
	cq->last_polled = NULL;
	spin_unlock_irq(&cq->lock);
}

void mlx5r_qp_leave_cqs(struct mlx5r_qp *qp)
{
	leave(qp, qp->ibqp.send_cq);
	leave(qp, qp->ibqp.recv_cq);
}

static void rewind(struct mlx5r_qp *qp, struct mlx5r_wq *wq, struct ib_cq *ibcq)
{
	struct mlx5r_cq *cq = to_mlx5r_cq(ibcq);

	spin_lock_irq(&cq->lock);
	mlx5r_cq_purge(cq, qp);
	spin_lock(&wq->lock);
	wq->head = 0;
	wq->tail = 0;
	wq->position = 0;
	spin_unlock(&wq->lock);
	spin_unlock_irq(&cq->lock);
}

/* Forgets all work of a kernel QP that is back in RESET. */
void mlx5r_qp_rewind(struct mlx5r_qp *qp)
{
	rewind(qp, &qp->sq, qp->ibqp.send_cq);
	rewind(qp, &qp->rq, qp->ibqp.recv_cq);
	qp->ring.record.db[MLX5_SND_DBR] = 0;
	qp->ring.record.db[MLX5_RCV_DBR] = 0;
}
