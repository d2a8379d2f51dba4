// SPDX-License-Identifier: GPL-2.0
/*
 * The state of a raw packet QP, in terms of its queues. The RQ is ready from
 * INIT on, and names the counter set. The SQ is ready in RTS.
 */
#include "ethernet.h"

#define dev_of(qp) to_mlx5r_dev((qp)->ibqp.device)

static int move(struct mlx5r_qp *qp, struct mlx5r_eth_queue *queue,
		enum mlx5r_eth_state to)
{
	const struct mlx5r_eth_change change = { .to = to };

	return mlx5r_eth_queue_change(dev_of(qp), queue, &change);
}

/* Makes the RQ ready if it is not, and has it count into the bound set. */
int mlx5r_raw_qp_name_set(struct mlx5r_qp *qp)
{
	const struct mlx5r_eth_change change = {
		.to = MLX5R_ETH_READY,
		.names_set = true,
		.set = mlx5r_qp_wanted_set(qp),
	};

	return mlx5r_eth_queue_change(dev_of(qp), &qp->raw->rq, &change);
}

static int start(struct mlx5r_qp *qp)
{
	int err = mlx5r_raw_qp_name_set(qp);

	if (err)
		return err;

	/* The SQ is there already, but firmware is used to hearing it. */
	err = move(qp, &qp->raw->sq, MLX5R_ETH_RESET);
	if (err && move(qp, &qp->raw->rq, MLX5R_ETH_RESET))
		mlx5r_qp_note_set(qp, qp->bound_set);
	return err;
}

static int stop(struct mlx5r_qp *qp, enum mlx5r_eth_state to)
{
	return move(qp, &qp->raw->rq, to) ?: move(qp, &qp->raw->sq, to);
}

/* For a transition that the verbs allow. The caller records the new state. */
int mlx5r_raw_qp_move(struct mlx5r_qp *qp, enum ib_qp_state to)
{
	lockdep_assert_held(&qp->lock);

	if (to == IB_QPS_RESET)
		return stop(qp, MLX5R_ETH_RESET);
	if (qp->raw->is_going)
		return verbena_refuse(dev_of(qp), -EINVAL,
				      "QP %#x is half destroyed", qp->qpn);

	switch (to) {
	case IB_QPS_INIT:
		return qp->state == IB_QPS_RESET ? start(qp) : 0;
	case IB_QPS_RTR:
		return 0;
	case IB_QPS_RTS:
		return move(qp, &qp->raw->sq, MLX5R_ETH_READY);
	case IB_QPS_ERR:
		return stop(qp, MLX5R_ETH_ERROR);
	default:
		return verbena_refuse(dev_of(qp), -EINVAL,
				      "the device cannot drain a QP");
	}
}

/* Returns the state that the queues amount to, or an errno. */
int mlx5r_raw_qp_query_state(struct mlx5r_qp *qp)
{
	struct mlx5r_eth_queue *sq = &qp->raw->sq, *rq = &qp->raw->rq;
	int err;

	lockdep_assert_held(&qp->lock);

	err = mlx5r_eth_queue_refresh(dev_of(qp), sq) ?:
		      mlx5r_eth_queue_refresh(dev_of(qp), rq);
	if (err)
		return err;

	if (qp->state == IB_QPS_RESET || qp->state == IB_QPS_ERR)
		return qp->state;
	/* Either it has failed, or a reset has got no further. */
	if (rq->kind && rq->state != MLX5R_ETH_READY)
		return IB_QPS_ERR;
	return sq->state == MLX5R_ETH_ERROR ? IB_QPS_SQE : qp->state;
}
