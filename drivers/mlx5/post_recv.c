// SPDX-License-Identifier: GPL-2.0
/* Posting to the receive queues of the kernel's QPs and SRQs. */
#include "queues.h"

static void write_sges(struct ib_device *ibdev, struct mlx5_wqe_data_seg *data,
		       u32 room, const struct ib_recv_wr *wr)
{
	u32 terminator = to_mlx5r_dev(ibdev)->terminator_mkey;
	int i, used = 0;

	for (i = 0; i < wr->num_sge; i++) {
		if (wr->sg_list[i].length)
			data[used++] = mlx5r_encode_sge(&wr->sg_list[i]);
	}
	if (used < room)
		data[used] = (struct mlx5_wqe_data_seg){
			.lkey = cpu_to_be32(terminator),
		};
}

int mlx5r_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		    const struct ib_recv_wr **bad_wr)
{
	struct mlx5r_qp *qp = to_mlx5r_qp(ibqp);
	struct mlx5r_wq *rq = &qp->rq;
	unsigned long flags;
	size_t entry;
	int err = 0;

	if (qp->gsi)
		return mlx5r_post_recv(mlx5r_gsi_receiver(qp->gsi), wr, bad_wr);
	if (!rq->posted) {
		*bad_wr = wr;
		return verbena_refuse_ib(ibqp->device, -EOPNOTSUPP,
					 "the QP has no RQ in the kernel");
	}

	spin_lock_irqsave(&rq->lock, flags);
	for (; wr; wr = wr->next) {
		if ((u32)wr->num_sge > rq->max_sge)
			err = verbena_refuse_ib(ibqp->device, -EINVAL,
						"receive with %d SGEs",
						wr->num_sge);
		else if (mlx5r_wq_is_full(rq))
			err = verbena_refuse_ib(ibqp->device, -ENOMEM,
						"the RQ is full");
		if (err) {
			*bad_wr = wr;
			break;
		}

		entry = (size_t)(rq->head & (rq->entries - 1))
			<< rq->log_stride;
		write_sges(ibqp->device, mlx5r_ring_at(&qp->ring, entry),
			   rq->max_sge, wr);
		mlx5r_wq_push(rq, wr->wr_id, IB_WC_RECV);
	}

	/* The device may read the record at any time, and then the WQEs. */
	dma_wmb();
	WRITE_ONCE(qp->ring.record.db[MLX5_RCV_DBR],
		   cpu_to_be32(rq->head & U16_MAX));
	spin_unlock_irqrestore(&rq->lock, flags);

	mlx5r_cq_kick_if_dead(ibqp->recv_cq);
	return err;
}

static struct mlx5_wqe_srq_next_seg *link_at(struct mlx5r_srq *srq, u32 index)
{
	return mlx5r_ring_at(&srq->ring, (size_t)index << srq->log_stride);
}

/* The device follows this list. Entries come back to its end in any order. */
void mlx5r_srq_link_entries(struct mlx5r_srq *srq)
{
	u32 i;

	for (i = 0; i < srq->entries; i++)
		link_at(srq, i)->next_wqe_index =
			cpu_to_be16((i + 1) & (srq->entries - 1));
	srq->last_free = srq->entries - 1;
}

static int post_to_srq(struct mlx5r_srq *srq, const struct ib_recv_wr *wr)
{
	struct mlx5_wqe_srq_next_seg *link = link_at(srq, srq->first_free);
	size_t room = BIT(srq->log_stride) - sizeof(*link);

	if ((u32)wr->num_sge > srq->max_sge)
		return verbena_refuse_ib(srq->ibsrq.device, -EINVAL,
					 "receive with %d SGEs", wr->num_sge);
	if (srq->first_free == srq->last_free)
		return verbena_refuse_ib(srq->ibsrq.device, -ENOMEM,
					 "the SRQ is full");

	write_sges(srq->ibsrq.device, (void *)(link + 1),
		   room / sizeof(struct mlx5_wqe_data_seg), wr);
	srq->slots[srq->first_free] =
		(struct mlx5r_srq_slot){ wr->wr_id, true };
	srq->first_free = be16_to_cpu(link->next_wqe_index) &
			  (srq->entries - 1);
	srq->posts++;
	return 0;
}

int mlx5r_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			const struct ib_recv_wr **bad_wr)
{
	struct mlx5r_srq *srq = to_mlx5r_srq(ibsrq);
	unsigned long flags;
	int err = 0;

	if (!srq->slots) {
		*bad_wr = wr;
		return verbena_refuse_ib(ibsrq->device, -EOPNOTSUPP,
					 "posting to a user SRQ in the kernel");
	}

	spin_lock_irqsave(&srq->lock, flags);
	for (; wr; wr = wr->next) {
		err = post_to_srq(srq, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}

	/* The device may read the record at any time, and then the WQEs. */
	dma_wmb();
	WRITE_ONCE(*srq->ring.record.db, cpu_to_be32(srq->posts));
	spin_unlock_irqrestore(&srq->lock, flags);
	return err;
}

/* Returns false if the entry was not posted. Called under a CQ's lock. */
bool mlx5r_srq_take_back(struct ib_srq *ibsrq, u16 index, u64 *wr_id)
{
	struct mlx5r_srq *srq = to_mlx5r_srq(ibsrq);
	bool was_posted;

	spin_lock(&srq->lock);
	was_posted = index < srq->entries && srq->slots[index].is_posted;
	if (was_posted) {
		*wr_id = srq->slots[index].wr_id;
		srq->slots[index].is_posted = false;
		link_at(srq, srq->last_free)->next_wqe_index =
			cpu_to_be16(index);
		srq->last_free = index;
	}
	spin_unlock(&srq->lock);
	return was_posted;
}
