// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. Firmware calls the basic kind an RMP. */
#include "queues.h"

#define LINK_SIZE  sizeof(struct mlx5_wqe_srq_next_seg)
#define MIN_STRIDE 32

/* What firmware must know besides the ring. */
struct srq_context {
	u32 pdn;
	bool signature;
	/* For XRC only. */
	u32 xrcdn;
	u32 cqn;
	u32 user_index;
};

/* The entries form a list, whose last is never used. */
static size_t lay_out(struct mlx5r_srq *srq, u32 max_wr, u32 max_sge)
{
	size_t stride = LINK_SIZE + max_sge * sizeof(struct mlx5_wqe_data_seg);

	srq->max_sge = max_sge;
	srq->entries = roundup_pow_of_two(max_wr + 1);
	srq->log_stride = order_base_2(max_t(size_t, stride, MIN_STRIDE));
	return (size_t)srq->entries << srq->log_stride;
}

static void encode_rmp(void *rmpc, const struct mlx5r_srq *srq,
		       const struct srq_context *context)
{
	struct mlx5r_ring_layout layout = mlx5r_ring_layout(&srq->ring);
	void *wq = MLX5_ADDR_OF(rmpc, rmpc, wq);

	MLX5_SET(rmpc, rmpc, state, MLX5_RMPC_STATE_RDY);
	MLX5_SET(wq, wq, pd, context->pdn);
	MLX5_SET(wq, wq, wq_signature, context->signature);
	MLX5_SET(wq, wq, log_wq_sz, ilog2(srq->entries));
	MLX5_SET(wq, wq, log_wq_stride, srq->log_stride);
	MLX5_SET(wq, wq, log_wq_pg_sz, layout.log_page_size);
	MLX5_SET(wq, wq, page_offset, layout.page_offset);
	MLX5_SET64(wq, wq, dbr_addr, srq->ring.record_dma);
}

static void encode_xrc(void *srqc, const struct mlx5r_srq *srq,
		       const struct srq_context *context)
{
	struct mlx5r_ring_layout layout = mlx5r_ring_layout(&srq->ring);

	MLX5_SET(xrc_srqc, srqc, pd, context->pdn);
	MLX5_SET(xrc_srqc, srqc, xrcd, context->xrcdn);
	MLX5_SET(xrc_srqc, srqc, cqn, context->cqn);
	MLX5_SET(xrc_srqc, srqc, user_index, context->user_index);
	MLX5_SET(xrc_srqc, srqc, wq_signature, context->signature);
	MLX5_SET(xrc_srqc, srqc, log_xrc_srq_size, ilog2(srq->entries));
	MLX5_SET(xrc_srqc, srqc, log_rq_stride,
		 srq->log_stride - ilog2(MLX5_SEND_WQE_DS));
	MLX5_SET(xrc_srqc, srqc, log_page_size, layout.log_page_size);
	MLX5_SET(xrc_srqc, srqc, page_offset, layout.page_offset);
	MLX5_SET(xrc_srqc, srqc, db_record_addr_h,
		 upper_32_bits(srq->ring.record_dma));
	MLX5_SET(xrc_srqc, srqc, db_record_addr_l,
		 lower_32_bits(srq->ring.record_dma) >> 2);
}

/* Releases the ring if it fails. */
static int create_in_firmware(struct mlx5r_dev *dev, struct mlx5r_srq *srq,
			      struct srq_context *context)
{
	size_t size = srq->is_xrc ? MLX5_ST_SZ_BYTES(create_xrc_srq_in) :
				    MLX5_ST_SZ_BYTES(create_rmp_in);
	u16 opcode = MLX5_CMD_OP_CREATE_RMP;
	void *in;
	int err = 0;

	if (!srq->is_xrc && srq->ring.context)
		err = mlx5r_ring_shorten_offset(&srq->ring);
	if (err)
		goto out;

	in = mlx5r_ring_command(&srq->ring, &size);
	if (!in) {
		err = -ENOMEM;
		goto out;
	}

	if (!MLX5_CAP_GEN(dev->mdev, cqe_version))
		context->user_index = 0;
	if (srq->is_xrc) {
		opcode = MLX5_CMD_OP_CREATE_XRC_SRQ;
		encode_xrc(MLX5_ADDR_OF(create_xrc_srq_in, in,
					xrc_srq_context_entry),
			   srq, context);
	} else {
		encode_rmp(MLX5_ADDR_OF(create_rmp_in, in, ctx), srq, context);
	}
	err = mlx5r_cmd_create(dev->mdev, opcode, in, size, &srq->srqn);
	kvfree(in);
out:
	if (err)
		mlx5r_undo_create(dev, err, &srq->ring);
	return err;
}

static int destroy(struct mlx5r_dev *dev, struct mlx5r_srq *srq, bool insist)
{
	u16 opcode = srq->is_xrc ? MLX5_CMD_OP_DESTROY_XRC_SRQ :
				   MLX5_CMD_OP_DESTROY_RMP;
	int err = mlx5r_cmd_destroy(dev->mdev, opcode, srq->srqn, insist);

	return mlx5r_finish_destroy(dev, err, insist, &srq->ring, "SRQ",
				    srq->srqn);
}

static int parse(struct mlx5r_dev *dev, const struct ib_srq_init_attr *init,
		 struct ib_udata *udata, struct mlx5_ib_create_srq *request)
{
	int err = ib_copy_validate_udata_in(udata, *request, flags);

	if (err)
		return err;
	if (request->reserved0 || request->reserved1)
		return verbena_refuse(dev, -EINVAL, "malformed SRQ request");
	if (init->srq_type == IB_SRQT_BASIC)
		return 0;

	if (udata->inlen < offsetofend(typeof(*request), uidx))
		request->uidx = MLX5R_NO_NUMBER;
	return mlx5r_check_user_index(mlx5r_context_of(udata), request->uidx);
}

static int adopt_ring(struct mlx5r_srq *srq,
		      const struct ib_srq_init_attr *init,
		      struct ib_udata *udata, struct srq_context *context)
{
	struct ib_device *ibdev = srq->ibsrq.device;
	struct mlx5_ib_create_srq request;
	struct ib_umem *umem;
	int err;

	err = parse(to_mlx5r_dev(ibdev), init, udata, &request);
	if (err)
		return err;

	context->signature = request.flags & MLX5_SRQ_FLAG_SIGNATURE;
	srq->is_xrc = init->srq_type == IB_SRQT_XRC;
	if (srq->is_xrc) {
		context->xrcdn = to_mlx5r_xrcd(init->ext.xrc.xrcd)->xrcdn;
		context->cqn = mlx5r_cqn(init->ext.cq);
		context->user_index = request.uidx;
	}

	umem = ib_umem_get_attr_or_va(
		ibdev, rdma_udata_to_uverbs_attr_bundle(udata),
		UVERBS_ATTR_CREATE_SRQ_BUF_UMEM, request.buf_addr,
		lay_out(srq, init->attr.max_wr, init->attr.max_sge), 0);
	return mlx5r_ring_adopt(&srq->ring, mlx5r_context_of(udata), umem,
				false, request.db_addr);
}

static int alloc_ring(struct mlx5r_dev *dev, struct mlx5r_srq *srq, u32 max_wr,
		      u32 max_sge)
{
	int err = mlx5r_ring_alloc(dev, &srq->ring,
				   lay_out(srq, max_wr, max_sge));

	if (!err)
		mlx5r_srq_link_entries(srq);
	return err;
}

static int alloc_kernel_queue(struct mlx5r_dev *dev, struct mlx5r_srq *srq,
			      const struct ib_srq_attr *attr)
{
	spin_lock_init(&srq->lock);
	srq->slots = kvzalloc_objs(*srq->slots,
				   roundup_pow_of_two(attr->max_wr + 1));
	if (!srq->slots)
		return -ENOMEM;
	return alloc_ring(dev, srq, attr->max_wr, attr->max_sge);
}

int mlx5r_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
		     struct ib_udata *udata)
{
	struct srq_context context = { .pdn = to_mlx5r_pd(ibsrq->pd)->pdn };
	const struct ib_device_attr *limits = &ibsrq->device->attrs;
	struct mlx5r_dev *dev = to_mlx5r_dev(ibsrq->device);
	struct mlx5r_srq *srq = to_mlx5r_srq(ibsrq);
	struct mlx5_ib_create_srq_resp resp = {};
	int err;

	if (init->srq_type != IB_SRQT_BASIC &&
	    (init->srq_type != IB_SRQT_XRC || !udata))
		return verbena_refuse(dev, -EOPNOTSUPP, "SRQ of type %d",
				      init->srq_type);
	if (init->attr.max_wr > limits->max_srq_wr ||
	    init->attr.max_sge > limits->max_srq_sge)
		return verbena_refuse(dev, -EINVAL, "SRQ is too large");

	err = udata ? adopt_ring(srq, init, udata, &context) :
		      alloc_kernel_queue(dev, srq, &init->attr);
	if (!err)
		err = create_in_firmware(dev, srq, &context);
	if (err) {
		kvfree(srq->slots);
		return err;
	}

	ibsrq->ext.xrc.srq_num = srq->srqn;
	init->attr.max_wr = srq->entries - 1;
	resp.srqn = srq->srqn;
	err = xa_err(xa_store_irq(&dev->srqs, srq->srqn, ibsrq, GFP_KERNEL));
	if (!err && udata)
		err = ib_respond_udata(udata, resp);
	if (err)
		mlx5r_destroy_srq(ibsrq, NULL);
	return err;
}

int mlx5r_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibsrq->device);
	struct mlx5r_srq *srq = to_mlx5r_srq(ibsrq);
	int err;

	err = destroy(dev, srq, verbena_is_teardown(udata));
	if (err)
		return err;

	/* Firmware may have given the number to another SRQ by now. */
	xa_cmpxchg_irq(&dev->srqs, srq->srqn, ibsrq, NULL, 0);
	kvfree(srq->slots);
	return 0;
}

static int arm_xrc(struct mlx5_core_dev *mdev, u32 srqn, u16 limit)
{
	u32 in[MLX5_ST_SZ_DW(arm_xrc_srq_in)] = {};

	MLX5_SET(arm_xrc_srq_in, in, opcode, MLX5_CMD_OP_ARM_XRC_SRQ);
	MLX5_SET(arm_xrc_srq_in, in, op_mod,
		 MLX5_ARM_XRC_SRQ_IN_OP_MOD_XRC_SRQ);
	MLX5_SET(arm_xrc_srq_in, in, xrc_srqn, srqn);
	MLX5_SET(arm_xrc_srq_in, in, lwm, limit);
	return mlx5r_cmd_tell(mdev, in, sizeof(in));
}

static int arm_rmp(struct mlx5_core_dev *mdev, u32 rmpn, u16 limit)
{
	u32 in[MLX5_ST_SZ_DW(modify_rmp_in)] = {};

	MLX5_SET(modify_rmp_in, in, opcode, MLX5_CMD_OP_MODIFY_RMP);
	MLX5_SET(modify_rmp_in, in, rmpn, rmpn);
	MLX5_SET(modify_rmp_in, in, rmp_state, MLX5_RMPC_STATE_RDY);
	MLX5_SET(modify_rmp_in, in, ctx.state, MLX5_RMPC_STATE_RDY);
	MLX5_SET(modify_rmp_in, in, bitmask.lwm, 1);
	MLX5_SET(modify_rmp_in, in, ctx.wq.lwm, limit);
	return mlx5r_cmd_tell(mdev, in, sizeof(in));
}

int mlx5r_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		     enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibsrq->device);
	struct mlx5r_srq *srq = to_mlx5r_srq(ibsrq);

	if (mask & IB_SRQ_MAX_WR)
		return verbena_refuse(dev, -EINVAL, "SRQs cannot be resized");
	if (!(mask & IB_SRQ_LIMIT))
		return 0;
	if (attr->srq_limit >= srq->entries)
		return verbena_refuse(dev, -EINVAL, "SRQ limit %u",
				      attr->srq_limit);

	return (srq->is_xrc ? arm_xrc : arm_rmp)(dev->mdev, srq->srqn,
						 attr->srq_limit);
}

int mlx5r_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct mlx5_core_dev *mdev = to_mlx5r_dev(ibsrq->device)->mdev;
	struct mlx5r_srq *srq = to_mlx5r_srq(ibsrq);
	void *out;

	if (srq->is_xrc)
		out = mlx5r_cmd_query(mdev, MLX5_CMD_OP_QUERY_XRC_SRQ,
				      srq->srqn,
				      MLX5_ST_SZ_BYTES(query_xrc_srq_out));
	else
		out = mlx5r_cmd_query(mdev, MLX5_CMD_OP_QUERY_RMP, srq->srqn,
				      MLX5_ST_SZ_BYTES(query_rmp_out));
	if (IS_ERR(out))
		return PTR_ERR(out);

	attr->max_wr = srq->entries - 1;
	attr->max_sge = srq->max_sge;
	attr->srq_limit =
		srq->is_xrc ? MLX5_GET(query_xrc_srq_out, out,
				       xrc_srq_context_entry.lwm) :
			      MLX5_GET(query_rmp_out, out, rmp_context.wq.lwm);
	kfree(out);
	return 0;
}

/* Makes an SRQ to which nothing is ever posted. */
int mlx5r_create_spare_srq(struct mlx5r_dev *dev, bool is_xrc,
			   struct mlx5r_srq **made)
{
	struct srq_context context = {
		.pdn = to_mlx5r_pd(dev->spares.pd)->pdn,
		.xrcdn = dev->spares.xrcd_with_srq,
		.cqn = mlx5r_cqn(dev->spares.cq),
		.user_index = MLX5R_NO_NUMBER,
	};
	struct mlx5r_srq *srq = kzalloc_obj(*srq);
	int err;

	if (!srq)
		return -ENOMEM;

	srq->is_xrc = is_xrc;
	err = alloc_ring(dev, srq, 1, 1) ?:
					   create_in_firmware(dev, srq, &context);
	if (err)
		kfree(srq);
	else
		*made = srq;
	return err;
}

void mlx5r_destroy_spare_srq(struct mlx5r_dev *dev, struct mlx5r_srq *srq)
{
	if (srq)
		destroy(dev, srq, true);
	kfree(srq);
}
