// SPDX-License-Identifier: GPL-2.0
/* Firmware's SQs and RQs, of which raw packet QPs and work queues are made. */
#include "ethernet.h"

/* Where the two differ. Their commands to modify and to query look alike. */
struct mlx5r_eth_kind {
	const char *name;
	u8 event_type;
	u16 create, modify, query, destroy;
};

static const struct mlx5r_eth_kind sq_kind = {
	.name = "SQ",
	.event_type = MLX5_EVENT_QUEUE_TYPE_SQ,
	.create = MLX5_CMD_OP_CREATE_SQ,
	.modify = MLX5_CMD_OP_MODIFY_SQ,
	.query = MLX5_CMD_OP_QUERY_SQ,
	.destroy = MLX5_CMD_OP_DESTROY_SQ,
};

static const struct mlx5r_eth_kind rq_kind = {
	.name = "RQ",
	.event_type = MLX5_EVENT_QUEUE_TYPE_RQ,
	.create = MLX5_CMD_OP_CREATE_RQ,
	.modify = MLX5_CMD_OP_MODIFY_RQ,
	.query = MLX5_CMD_OP_QUERY_RQ,
	.destroy = MLX5_CMD_OP_DESTROY_RQ,
};

static_assert(MLX5_ST_SZ_BYTES(sqc) == MLX5_ST_SZ_BYTES(rqc));
static_assert(__mlx5_bit_off(sqc, state) == __mlx5_bit_off(rqc, state));
static_assert(__mlx5_bit_off(sqc, wq) == __mlx5_bit_off(rqc, wq));

static unsigned long key_of(const struct mlx5r_eth_queue *queue)
{
	return mlx5r_eth_queue_key(queue->kind->event_type, queue->number);
}

static void encode_ring(void *wq, const struct mlx5r_ring *ring,
			const struct mlx5r_eth_request *request)
{
	struct mlx5r_ring_layout layout = mlx5r_ring_layout(ring);

	MLX5_SET(wq, wq, wq_type, MLX5_WQ_TYPE_CYCLIC);
	MLX5_SET(wq, wq, pd, to_mlx5r_pd(request->pd)->pdn);
	MLX5_SET(wq, wq, log_wq_sz, ilog2(request->entries));
	MLX5_SET(wq, wq, log_wq_stride, request->log_stride);
	MLX5_SET(wq, wq, log_wq_pg_sz, layout.log_page_size);
	MLX5_SET(wq, wq, page_offset, layout.page_offset);
	MLX5_SET64(wq, wq, dbr_addr, ring->record_dma);
}

static void encode_sq(void *sqc, struct mlx5_core_dev *mdev,
		      const struct mlx5r_eth_request *request, u8 timestamps)
{
	MLX5_SET(sqc, sqc, cqn, mlx5r_cqn(request->cq));
	MLX5_SET(sqc, sqc, user_index, request->user_index);
	MLX5_SET(sqc, sqc, ts_format, timestamps);
	MLX5_SET(sqc, sqc, flush_in_error_en, 1);
	MLX5_SET(sqc, sqc, tis_lst_sz, 1);
	MLX5_SET(sqc, sqc, tis_num_0, request->tisn);
	MLX5_SET(sqc, sqc, wq.uar_page, request->uar);

	/* Each WQE says whether it uses these. */
	MLX5_SET(sqc, sqc, allow_multi_pkt_send_wqe,
		 !!MLX5_CAP_ETH(mdev, multi_pkt_send_wqe));
	MLX5_SET(sqc, sqc, allow_swp, MLX5_CAP_ETH(mdev, swp));
}

static void encode_rq(void *rqc, const struct mlx5r_eth_request *request,
		      u8 timestamps)
{
	u32 flags = request->flags;

	MLX5_SET(rqc, rqc, cqn, mlx5r_cqn(request->cq));
	MLX5_SET(rqc, rqc, user_index, request->user_index);
	MLX5_SET(rqc, rqc, ts_format, timestamps);
	MLX5_SET(rqc, rqc, flush_in_error_en, 1);
	MLX5_SET(rqc, rqc, vsd, !(flags & IB_QP_CREATE_CVLAN_STRIPPING));
	MLX5_SET(rqc, rqc, scatter_fcs, !!(flags & IB_QP_CREATE_SCATTER_FCS));
	MLX5_SET(rqc, rqc, wq.wq_signature, request->signature);
	if (flags & IB_QP_CREATE_PCI_WRITE_END_PADDING)
		MLX5_SET(rqc, rqc, wq.end_padding_mode,
			 MLX5_WQ_END_PAD_MODE_ALIGN);
}

static int create(struct mlx5r_eth_queue *queue,
		  const struct mlx5r_eth_kind *kind,
		  const struct mlx5r_eth_request *request, u8 timestamp_formats)
{
	int timestamps = mlx5r_cq_timestamps(request->cq, timestamp_formats);
	struct mlx5r_dev *dev = to_mlx5r_dev(request->pd->device);
	size_t size = MLX5_ST_SZ_BYTES(create_rq_in);
	void *in, *context;
	int err;

	if (timestamps < 0)
		return verbena_refuse(dev, timestamps,
				      "no format of timestamps suits the CQ");
	err = mlx5r_ring_shorten_offset(&queue->ring);
	if (err)
		return err;

	in = mlx5r_ring_command(&queue->ring, &size);
	if (!in)
		return -ENOMEM;

	context = MLX5_ADDR_OF(create_rq_in, in, ctx);
	encode_ring(MLX5_ADDR_OF(rqc, context, wq), &queue->ring, request);
	if (kind == &sq_kind)
		encode_sq(context, dev->mdev, request, timestamps);
	else
		encode_rq(context, request, timestamps);
	err = mlx5r_cmd_create(dev->mdev, kind->create, in, size,
			       &queue->number);
	kvfree(in);
	if (err) {
		mlx5r_undo_create(dev, err, &queue->ring);
		return err;
	}

	queue->kind = kind;
	return xa_err(xa_store_irq(&dev->eth_queues, key_of(queue), queue,
				   GFP_KERNEL));
}

/*
 * For these two, the queue has its ring and its owner. After a failure too, the
 * caller must call mlx5r_eth_queue_destroy().
 */
int mlx5r_sq_create(struct mlx5r_eth_queue *sq,
		    const struct mlx5r_eth_request *request)
{
	struct mlx5_core_dev *mdev = to_mlx5r_dev(request->pd->device)->mdev;

	return create(sq, &sq_kind, request, MLX5_CAP_GEN(mdev, sq_ts_format));
}

int mlx5r_rq_create(struct mlx5r_eth_queue *rq,
		    const struct mlx5r_eth_request *request)
{
	struct mlx5_core_dev *mdev = to_mlx5r_dev(request->pd->device)->mdev;

	return create(rq, &rq_kind, request, MLX5_CAP_GEN(mdev, rq_ts_format));
}

/* Asks firmware for the state, since a failed work request changes it. */
int mlx5r_eth_queue_refresh(struct mlx5r_dev *dev,
			    struct mlx5r_eth_queue *queue)
{
	void *out;
	u8 state;

	if (!queue->kind)
		return 0;

	out = mlx5r_cmd_query(dev->mdev, queue->kind->query, queue->number,
			      MLX5_ST_SZ_BYTES(query_rq_out));
	if (IS_ERR(out))
		return PTR_ERR(out);
	state = MLX5_GET(query_rq_out, out, rq_context.state);
	kfree(out);

	if (state != MLX5R_ETH_RESET && state != MLX5R_ETH_READY &&
	    state != MLX5R_ETH_ERROR)
		return verbena_refuse(dev, -EPROTO,
				      "firmware reports queue state %u", state);
	queue->state = state;
	return 0;
}

static int send_change(struct mlx5r_dev *dev, struct mlx5r_eth_queue *queue,
		       const struct mlx5r_eth_change *change)
{
	u32 in[MLX5_ST_SZ_DW(modify_rq_in)] = {};
	u64 fields = 0;
	int err;

	if (change->names_set && mlx5r_has(dev, MLX5R_CAP_RQ_COUNTER_SET)) {
		fields |= MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_RQ_COUNTER_SET_ID;
		MLX5_SET(modify_rq_in, in, ctx.counter_set_id, change->set);
	}
	if (change->changes_stripping) {
		fields |= MLX5_MODIFY_RQ_IN_MODIFY_BITMASK_VSD;
		MLX5_SET(modify_rq_in, in, ctx.vsd, !change->strips_vlan);
	}

	MLX5_SET(modify_rq_in, in, opcode, queue->kind->modify);
	MLX5_SET(modify_rq_in, in, rqn, queue->number);
	MLX5_SET(modify_rq_in, in, rq_state, queue->state);
	MLX5_SET(modify_rq_in, in, ctx.state, change->to);
	MLX5_SET64(modify_rq_in, in, modify_bitmask, fields);
	err = mlx5r_cmd_tell(dev->mdev, in, sizeof(in));
	if (!err)
		queue->state = change->to;
	return err;
}

/* A queue that does not exist takes any change. */
int mlx5r_eth_queue_change(struct mlx5r_dev *dev, struct mlx5r_eth_queue *queue,
			   const struct mlx5r_eth_change *change)
{
	enum mlx5r_eth_state believed = queue->state;
	int err;

	if (!queue->kind)
		return 0;
	if (believed == MLX5R_ETH_ERROR && change->to == MLX5R_ETH_READY)
		return verbena_refuse(dev, -EINVAL, "%s %#x needs a reset",
				      queue->kind->name, queue->number);

	err = send_change(dev, queue, change);
	if (err != -EINVAL || change->to == MLX5R_ETH_READY)
		return err;

	/* The command names the old state, which the device may have left. */
	if (mlx5r_eth_queue_refresh(dev, queue) || queue->state == believed)
		return err;
	return send_change(dev, queue, change);
}

/*
 * Releases whatever the queue has, as mlx5r_finish_destroy() does. Of one that
 * firmware keeps, only the state is left.
 */
int mlx5r_eth_queue_destroy(struct mlx5r_dev *dev,
			    struct mlx5r_eth_queue *queue, bool insist)
{
	const struct mlx5r_eth_kind *kind = queue->kind;
	int err;

	if (!kind) {
		mlx5r_ring_release(dev, &queue->ring);
		memset(&queue->ring, 0, sizeof(queue->ring));
		return 0;
	}

	err = mlx5r_cmd_destroy(dev->mdev, kind->destroy, queue->number,
				insist);
	if (mlx5r_finish_destroy(dev, err, insist, &queue->ring, kind->name,
				 queue->number))
		return err;

	/* Firmware may have given the number to another queue by now. */
	xa_cmpxchg_irq(&dev->eth_queues, key_of(queue), queue, NULL, 0);
	*queue = (struct mlx5r_eth_queue){ .state = err ? queue->state :
							  MLX5R_ETH_RESET };
	return 0;
}
