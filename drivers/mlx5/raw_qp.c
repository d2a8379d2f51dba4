// SPDX-License-Identifier: GPL-2.0
/* Raw packet QPs: making and destroying their parts. */
#include "ethernet.h"

#define dev_of(qp) to_mlx5r_dev((qp)->ibqp.device)

/* From here on, only mlx5r_raw_qp_destroy() undoes anything. */
int mlx5r_raw_qp_alloc(struct mlx5r_qp *qp, struct mlx5r_context *context)
{
	/* Version 0 names a queue by its number, and this QP has two. */
	if (!context->cqe_version)
		return verbena_refuse(dev_of(qp), -EINVAL,
				      "raw packet QP with CQE version 0");

	qp->raw = kzalloc_obj(*qp->raw);
	if (!qp->raw)
		return -ENOMEM;
	qp->raw->context = context;
	return 0;
}

/* @in is a CREATE_TIR that so far says only where frames go. */
int mlx5r_raw_qp_add_tir(struct mlx5r_qp *qp, void *in)
{
	struct mlx5r_tir *tir = &qp->raw->tir;
	struct mlx5r_dev *dev = dev_of(qp);
	u8 own_frames = 0;
	int err;

	/* Whatever their names say, these bits let the context's own frames in. */
	if (qp->dv_flags & MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_UC)
		own_frames |= MLX5_TIRC_SELF_LB_BLOCK_BLOCK_UNICAST;
	if (qp->dv_flags & MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_MC)
		own_frames |= MLX5_TIRC_SELF_LB_BLOCK_BLOCK_MULTICAST;

	MLX5_SET(create_tir_in, in, ctx.self_lb_block, own_frames);
	MLX5_SET(create_tir_in, in, ctx.transport_domain,
		 qp->raw->context->transport_domain);
	err = mlx5r_cmd_create(dev->mdev, MLX5_CMD_OP_CREATE_TIR, in,
			       MLX5_ST_SZ_BYTES(create_tir_in), &tir->number);
	tir->exists = !err;
	if (err || !own_frames)
		return err;

	err = mlx5r_roce_add_self_listener(dev);
	tir->holds_loopback = !err;
	return err;
}

static int add_tis(struct mlx5r_qp *qp)
{
	struct mlx5_core_dev *mdev = dev_of(qp)->mdev;
	u32 in[MLX5_ST_SZ_DW(create_tis_in)] = {};
	struct mlx5r_raw_qp *raw = qp->raw;
	int err;

	MLX5_SET(create_tis_in, in, ctx.transport_domain,
		 raw->context->transport_domain);
	/* Frames stay on this function's port, should it be bonded later. */
	MLX5_SET(create_tis_in, in, ctx.strict_lag_tx_port_affinity,
		 !!mlx5_lag_is_lacp_owner(mdev));
	err = mlx5r_cmd_create(mdev, MLX5_CMD_OP_CREATE_TIS, in, sizeof(in),
			       &raw->tisn);
	raw->has_tis = !err;
	return err;
}

static int add_sender(struct mlx5r_qp *qp, u32 user_index, u32 uar)
{
	struct mlx5r_eth_request request = {
		.pd = qp->ibqp.pd,
		.cq = qp->ibqp.send_cq,
		.entries = qp->sq.entries,
		.log_stride = qp->sq.log_stride,
		.user_index = user_index,
		.uar = uar,
	};
	int err = add_tis(qp);

	request.tisn = qp->raw->tisn;
	return err ?: mlx5r_sq_create(&qp->raw->sq, &request);
}

static int add_receiver(struct mlx5r_qp *qp, u32 user_index)
{
	const struct mlx5r_eth_request request = {
		.pd = qp->ibqp.pd,
		.cq = qp->ibqp.recv_cq,
		.entries = qp->rq.entries,
		.log_stride = qp->rq.log_stride,
		.user_index = user_index,
		.flags = qp->verbs_flags,
	};
	u32 in[MLX5_ST_SZ_DW(create_tir_in)] = {};
	int err;

	err = mlx5r_rq_create(&qp->raw->rq, &request);
	if (err)
		return err;

	MLX5_SET(create_tir_in, in, ctx.disp_type, MLX5_TIRC_DISP_TYPE_DIRECT);
	MLX5_SET(create_tir_in, in, ctx.inline_rqn, qp->raw->rq.number);
	return mlx5r_raw_qp_add_tir(qp, in);
}

/* Each queue has its own buffer, and its half of one doorbell record. */
static int adopt_rings(struct mlx5r_qp *qp,
		       const struct mlx5_ib_create_qp *request,
		       struct ib_udata *udata)
{
	struct mlx5r_raw_qp *raw = qp->raw;
	struct ib_umem *umem;
	int err = 0;

	if (qp->rq.entries) {
		umem = ib_umem_get_attr_or_va(
			qp->ibqp.device,
			rdma_udata_to_uverbs_attr_bundle(udata),
			UVERBS_ATTR_CREATE_QP_RQ_BUF_UMEM, request->buf_addr,
			mlx5r_wq_size(&qp->rq), 0);
		err = mlx5r_ring_adopt(&raw->rq.ring, raw->context, umem, false,
				       request->db_addr);
	}
	if (err || !qp->sq.entries)
		return err;

	umem = ib_umem_get_attr_or_va(qp->ibqp.device,
				      rdma_udata_to_uverbs_attr_bundle(udata),
				      UVERBS_ATTR_CREATE_QP_SQ_BUF_UMEM,
				      request->sq_buf_addr,
				      mlx5r_wq_size(&qp->sq), 0);
	return mlx5r_ring_adopt(&raw->sq.ring, raw->context, umem, false,
				request->db_addr);
}

/* Gives a QP from mlx5r_raw_qp_alloc() its queues. */
int mlx5r_raw_qp_create(struct mlx5r_qp *qp, struct ib_qp_cap *cap,
			const struct mlx5_ib_create_qp *request, u32 uar,
			struct ib_udata *udata)
{
	struct mlx5r_raw_qp *raw = qp->raw;
	struct mlx5r_eth_queue *first;
	int err;

	err = mlx5r_qp_take_sizes(qp, cap, request);
	if (err)
		return err;
	if (!qp->sq.entries && !qp->rq.entries)
		return verbena_refuse(dev_of(qp), -EINVAL,
				      "raw packet QP without a queue");

	raw->sq.qp = &qp->ibqp;
	raw->rq.qp = &qp->ibqp;
	first = qp->sq.entries ? &raw->sq : &raw->rq;
	err = adopt_rings(qp, request, udata) ?:
		      mlx5r_ring_hold_uar(&first->ring, uar);
	if (!err && qp->sq.entries)
		err = add_sender(qp, request->uidx, uar);
	if (!err && qp->rq.entries)
		err = add_receiver(qp, request->uidx);

	qp->qpn = first->number;
	qp->ibqp.qp_num = first->number;
	return err;
}

/* A TIR or a TIS reaches no memory: if firmware keeps it, so be it. */
static int destroy_interface(struct mlx5r_dev *dev, u16 opcode, u32 number,
			     bool *exists, bool insist)
{
	int err;

	if (!*exists)
		return 0;

	err = mlx5r_cmd_destroy(dev->mdev, opcode, number, insist);
	if (err && !mlx5r_gives_up(err, insist))
		return err;
	*exists = false;
	return 0;
}

/* Each part goes before the one that it names. */
static int destroy_parts(struct mlx5r_dev *dev, struct mlx5r_raw_qp *raw,
			 bool insist)
{
	int err;

	if (raw->tir.holds_loopback)
		mlx5r_roce_remove_self_listener(dev);
	raw->tir.holds_loopback = false;

	err = destroy_interface(dev, MLX5_CMD_OP_DESTROY_TIR, raw->tir.number,
				&raw->tir.exists, insist);
	if (!err)
		err = mlx5r_eth_queue_destroy(dev, &raw->rq, insist);
	if (!err)
		err = mlx5r_eth_queue_destroy(dev, &raw->sq, insist);
	if (!err)
		err = destroy_interface(dev, MLX5_CMD_OP_DESTROY_TIS, raw->tisn,
					&raw->has_tis, insist);
	return err;
}

/* After a failure, another call goes on with the parts that are left. */
int mlx5r_raw_qp_destroy(struct mlx5r_qp *qp, bool insist)
{
	struct mlx5r_raw_qp *raw = qp->raw;
	int err;

	mutex_lock(&qp->lock);
	/* If the reset fails, firmware may still agree to the rest. */
	if (qp->state != IB_QPS_RESET && !mlx5r_raw_qp_move(qp, IB_QPS_RESET))
		qp->state = IB_QPS_RESET;

	raw->is_going = true;
	err = destroy_parts(dev_of(qp), raw, insist);
	if (raw->rq.state == MLX5R_ETH_RESET)
		mlx5r_qp_note_set(qp, 0);
	if (!err)
		qp->raw = NULL;
	mutex_unlock(&qp->lock);
	if (err)
		return err;

	mlx5r_bfreg_put(raw->context, qp->bfreg);
	kfree(raw);
	return 0;
}
