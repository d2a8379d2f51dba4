// SPDX-License-Identifier: GPL-2.0
/* What the transport engine asks of the NIC. */
#include "mlx5/ethernet.h"

#define FLUSH_POLL_US 10000

static struct qp *find_qp(struct port *port, u32 number)
{
	struct mlx5 *mlx5 = mlx5_of_port(port);
	struct mlx5_qp *qp;

	if (number == MLX5_SMI_NUMBER)
		qp = mlx5_has_smi(mlx5) ? mlx5->state.smi : NULL;
	else if (number == MLX5_GSI_NUMBER)
		qp = mlx5->state.gsi;
	else
		qp = mlx5_find(mlx5, MLX5_QP, number) ?:
			     mlx5_find(mlx5, MLX5_DCT, number);
	if (!qp || qp->qp.number != number || qp->type == MLX5_QPC_ST_DCI ||
	    qp->type == MLX5_QPC_ST_REG_UMR)
		return NULL;
	return &qp->qp;
}

static const struct mr *find_mr(struct port *port, u32 key, enum key_kind kind)
{
	static const struct mr nothing = { .kind = MR_NOTHING,
					   .access = ACCESS_LOCAL_WRITE,
					   .length = UINT64_MAX };
	struct mlx5 *mlx5 = mlx5_of_port(port);
	struct mlx5_mkey *mkey = mlx5_mkey_find(mlx5, key);

	if (key == MLX5_KEY_DUMP_AND_FILL &&
	    mlx5_has(mlx5, MLX5_HAS_SPECIAL_MKEYS))
		return &nothing;
	return mkey && mkey->is_usable && mkey->variant == (u8)key ? &mkey->mr :
								     NULL;
}

static bool next_recv(struct qp *engine_qp, struct recv_wr *wr)
{
	struct mlx5_qp *qp = mlx5_qp_of(engine_qp);
	struct mlx5_srq *srq = qp->xrc_srq ?: qp->srq;

	if (srq)
		return mlx5_srq_fetch(srq, wr);
	/* A flush must end, however fast the guest posts. */
	if (engine_qp->state != QP_ERR)
		mlx5_rq_refresh(&qp->rq);
	return mlx5_rq_fetch(&qp->rq, wr);
}

static bool select_srq(struct qp *engine_qp, u32 number)
{
	struct mlx5_qp *qp = mlx5_qp_of(engine_qp);
	struct mlx5_srq *srq = mlx5_find(qp->object.mlx5, MLX5_XRC_SRQ, number);

	/* One with a send queue is an initiator, whose PD is its own. */
	if (!srq || qp->sq.ring.pages ||
	    srq->xrcd != IFC_GET(qpc, qp->context, xrcd))
		return false;
	qp->xrc_srq = srq;
	engine_qp->pd = srq->pd;
	return true;
}

static void look_for_work(struct mlx5_qp *qp)
{
	if (!qp->rq.ring.pages)
		return;
	mlx5_rq_refresh(&qp->rq);
	timer_start(qp->object.mlx5->host->loop, &qp->flush_poll,
		    FLUSH_POLL_US);
}

/* Receives ring no doorbell, so those posted to a failed QP must be looked for. */
void mlx5_qp_poll_flush(struct timer *timer)
{
	struct mlx5_qp *qp = container_of(timer, struct mlx5_qp, flush_poll);

	/* Nothing reads the queue of a driver that has let go of the device. */
	if (!(qp->qp.port->pci->config[PCI_COMMAND] & PCI_COMMAND_MASTER))
		return;
	look_for_work(qp);
	qp_kick(&qp->qp);
}

static void notify(struct qp *engine_qp, enum qp_event event)
{
	struct mlx5_qp *qp = mlx5_qp_of(engine_qp);

	switch (event) {
	case QP_EVENT_ESTABLISHED:
		mlx5_object_event(&qp->object, MLX5_EVENT_ESTABLISHED);
		break;
	case QP_EVENT_ACCESS_ERROR:
		mlx5_object_event(&qp->object, MLX5_EVENT_ACCESS_ERROR);
		break;
	case QP_EVENT_INVALID_REQUEST:
		mlx5_object_event(&qp->object, MLX5_EVENT_INVALID_REQUEST);
		break;
	case QP_EVENT_ENTERED_ERROR:
		look_for_work(qp);
		if (qp->srq && engine_qp->service != SERVICE_DYNAMIC_CONNECTION)
			mlx5_object_event(&qp->object, MLX5_EVENT_LAST_WQE);
		break;
	}
}

const struct port_ops mlx5_port_ops = {
	.find_qp = find_qp,
	.find_mr = find_mr,
	.next_send = mlx5_next_send,
	.next_recv = next_recv,
	.complete = mlx5_complete,
	.is_addressed = mlx5_is_addressed,
	.next_member = mlx5_next_member,
	.notify = notify,
	.run_local = mlx5_umr_run,
	.invalidate = mlx5_remote_invalidate,
	.select_srq = select_srq,
	.answer_mad = mlx5_answer_mad,
	.receive_frame = mlx5_receive_frame,
};
