// SPDX-License-Identifier: GPL-2.0
/* Reading a QP's attributes back from firmware. */
#include <core/qp.h>

#include "ethernet.h"

static int decode_state(struct mlx5r_dev *dev, u8 state)
{
	switch (state) {
	case MLX5_QP_STATE_RST:
		return IB_QPS_RESET;
	case MLX5_QP_STATE_INIT:
		return IB_QPS_INIT;
	case MLX5_QP_STATE_RTR:
		return IB_QPS_RTR;
	case MLX5_QP_STATE_RTS:
		return IB_QPS_RTS;
	case MLX5_QP_STATE_SQ_DRAINING:
	case MLX5_QP_STATE_SQD:
		return IB_QPS_SQD;
	case MLX5_QP_STATE_SQER:
		return IB_QPS_SQE;
	case MLX5_QP_STATE_ERR:
		return IB_QPS_ERR;
	default:
		return verbena_refuse(dev, -EPROTO,
				      "firmware reports QP state %u", state);
	}
}

static enum ib_mig_state decode_migration(u8 state)
{
	if (state == MLX5_QP_PM_ARMED)
		return IB_MIG_ARMED;
	return state == MLX5_QP_PM_REARM ? IB_MIG_REARM : IB_MIG_MIGRATED;
}

static void decode_address(struct mlx5r_dev *dev, void *path,
			   struct rdma_ah_attr *ah)
{
	/* A path that has never been set has no port. */
	if (MLX5_GET(ads, path, vhca_port_num) != MLX5R_PORT)
		return;

	ah->type = rdma_ah_find_type(&dev->vdev.ibdev, MLX5R_PORT);
	ah->port_num = MLX5R_PORT;
	ah->sl = MLX5_GET(ads, path, sl);
	ah->static_rate = mlx5r_decode_rate(MLX5_GET(ads, path, stat_rate));
	rdma_ah_set_dlid(ah, MLX5_GET(ads, path, rlid));
	rdma_ah_set_path_bits(ah, MLX5_GET(ads, path, mlid));

	if (dev->port.is_roce || MLX5_GET(ads, path, grh)) {
		ah->ah_flags = IB_AH_GRH;
		ah->grh.sgid_index = MLX5_GET(ads, path, src_addr_index);
		ah->grh.hop_limit = MLX5_GET(ads, path, hop_limit);
		ah->grh.traffic_class = MLX5_GET(ads, path, tclass);
		ah->grh.flow_label = MLX5_GET(ads, path, flow_label);
		rdma_ah_set_dgid_raw(ah, MLX5_ADDR_OF(ads, path, rgid_rip));
	}
}

static void decode_context(struct mlx5r_qp *qp, void *qpc,
			   struct ib_qp_attr *attr)
{
	void *primary = MLX5_ADDR_OF(qpc, qpc, primary_address_path);
	void *other = MLX5_ADDR_OF(qpc, qpc, secondary_address_path);
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);

#define FIELD(name) MLX5_GET(qpc, qpc, name)
	*attr = (struct ib_qp_attr){
		.sq_draining = FIELD(state) == MLX5_QP_STATE_SQ_DRAINING,
		.path_mig_state = decode_migration(FIELD(pm_state)),
		.path_mtu = FIELD(mtu),
		.dest_qp_num = FIELD(remote_qpn),
		.qkey = FIELD(q_key),
		.sq_psn = FIELD(next_send_psn),
		.rq_psn = FIELD(next_rcv_psn),
		.qp_access_flags = verbena_remote_access(FIELD(rre), FIELD(rwe),
							 FIELD(rae)),
		.max_rd_atomic = BIT(FIELD(log_sra_max)),
		.max_dest_rd_atomic = BIT(FIELD(log_rra_max)),
		.retry_cnt = FIELD(retry_count),
		.rnr_retry = FIELD(rnr_retry),
		.min_rnr_timer = FIELD(min_rnr_nak),
		.port_num = MLX5_GET(ads, primary, vhca_port_num),
		.pkey_index = MLX5_GET(ads, primary, pkey_index),
		.timeout = MLX5_GET(ads, primary, ack_timeout),
		.alt_timeout = MLX5_GET(ads, other, ack_timeout),
	};
#undef FIELD

	if (mlx5r_is_connected(qp)) {
		decode_address(dev, primary, &attr->ah_attr);
		decode_address(dev, other, &attr->alt_ah_attr);
		attr->alt_port_num = MLX5_GET(ads, other, vhca_port_num);
		attr->alt_pkey_index = MLX5_GET(ads, other, pkey_index);
	}
}

/* Returns the state, or an errno. */
static int query_context(struct mlx5r_qp *qp, struct ib_qp_attr *attr)
{
	void *out, *qpc;
	int state;

	if (qp->raw) {
		*attr = (struct ib_qp_attr){ .port_num = MLX5R_PORT };
		return mlx5r_raw_qp_query_state(qp);
	}

	out = mlx5r_cmd_query(to_mlx5r_dev(qp->ibqp.device)->mdev,
			      MLX5_CMD_OP_QUERY_QP, qp->qpn,
			      MLX5_ST_SZ_BYTES(query_qp_out));
	if (IS_ERR(out))
		return PTR_ERR(out);

	qpc = MLX5_ADDR_OF(query_qp_out, out, qpc);
	state = decode_state(to_mlx5r_dev(qp->ibqp.device),
			     MLX5_GET(qpc, qpc, state));
	decode_context(qp, qpc, attr);
	kfree(out);
	return state;
}

static int query(struct mlx5r_qp *qp, struct ib_qp_attr *attr,
		 struct ib_qp_init_attr *init)
{
	int state;

	lockdep_assert_held(&qp->lock);

	state = query_context(qp, attr);
	if (state < 0)
		return state;

	/* The device moves a QP on by itself when a work request fails. */
	qp->state = state;
	attr->qp_state = state;
	attr->cur_qp_state = state;

	/* Only its library knows what a user QP's sends can hold. */
	attr->cap = (struct ib_qp_cap){
		.max_recv_wr = qp->rq.entries,
		.max_recv_sge = qp->rq.max_sge,
		.max_send_wr = qp->sq.max_posted,
		.max_send_sge = qp->sq.max_sge,
		.max_inline_data = qp->inline_bytes,
	};
	*init = verbena_qp_init_attr(&qp->ibqp, &attr->cap, qp->signals_all);
	init->create_flags = qp->verbs_flags;
	return 0;
}

int mlx5r_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		   struct ib_qp_init_attr *init)
{
	struct mlx5r_qp *qp = to_mlx5r_qp(ibqp);
	int err;

	if (ibqp->rwq_ind_tbl)
		return verbena_refuse(to_mlx5r_dev(ibqp->device), -EOPNOTSUPP,
				      "RSS QPs have no state");
	if (qp->gsi)
		return mlx5r_gsi_query(qp, attr, mask, init);

	memset(init, 0, sizeof(*init));
	mutex_lock(&qp->lock);
	if (qp->type == MLX5R_QPT_DCT)
		err = mlx5r_dct_query(qp, attr, mask);
	else
		err = query(qp, attr, init);
	mutex_unlock(&qp->lock);
	return err;
}
