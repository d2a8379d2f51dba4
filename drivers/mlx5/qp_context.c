// SPDX-License-Identifier: GPL-2.0
/* Writes a QP's context, for CREATE_QP and for the transitions. */
#include <linux/etherdevice.h>

#include "queues.h"

#define LOG_ACK_INTERVAL 8

static void encode_scatter(void *qpc, const struct mlx5r_qp *qp)
{
	const struct ib_qp *ibqp = &qp->ibqp;

	if (!(qp->dv_flags & MLX5_QP_FLAG_SCATTER_CQE))
		return;

	if (qp->type == IB_QPT_RC || qp->type == IB_QPT_UC)
		MLX5_SET(qpc, qpc, cs_res,
			 mlx5r_has_long_cqes(ibqp->recv_cq) ?
				 MLX5R_RESPONDER_SCATTER_64 :
				 MLX5R_RESPONDER_SCATTER_32);

	/* An unsignaled read has no CQE to land in, so the caller must allow it. */
	if ((qp->type == IB_QPT_RC || qp->type == MLX5R_QPT_DCI) &&
	    (qp->signals_all ||
	     (qp->dv_flags & MLX5_QP_FLAG_ALLOW_SCATTER_CQE)))
		MLX5_SET(qpc, qpc, cs_req,
			 mlx5r_has_long_cqes(ibqp->send_cq) ?
				 MLX5R_REQUESTER_SCATTER_64 :
				 MLX5R_REQUESTER_SCATTER_32);
}

static void encode_features(void *qpc, const struct mlx5r_qp *qp)
{
	encode_scatter(qpc, qp);
	if (qp->dv_flags & MLX5_QP_FLAG_PACKET_BASED_CREDIT_MODE)
		MLX5_SET(qpc, qpc, req_e2e_credit_mode, 1);
	if (qp->dv_flags & MLX5_QP_FLAG_SIGNATURE)
		MLX5_SET(qpc, qpc, wq_signature, 1);
	if ((qp->verbs_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK) &&
	    qp->type != MLX5R_QPT_DCI)
		MLX5_SET(qpc, qpc, block_lb_mc, 1);
	if (qp->verbs_flags & IB_QP_CREATE_PCI_WRITE_END_PADDING)
		MLX5_SET(qpc, qpc, end_padding_mode,
			 MLX5_WQ_END_PAD_MODE_ALIGN);

	if (qp->reported_as) {
		/* Lets the kernel use DMA addresses, and change mkeys. */
		MLX5_SET(qpc, qpc, rlky, 1);
		MLX5_SET(qpc, qpc, fre, 1);
	}
	MLX5_SET(qpc, qpc, deth_sqpn, qp->type == MLX5R_QPT_QP1_SENDER);
}

static void encode_queues(void *qpc, const struct mlx5r_qp *qp)
{
	struct mlx5r_ring_layout layout = mlx5r_ring_layout(&qp->ring);
	u8 receives = MLX5_ZERO_LEN_RQ;

	if (qp->ibqp.srq || qp->service == MLX5_QP_ST_XRC ||
	    qp->service == MLX5_QP_ST_DCI)
		receives = MLX5_SRQ_RQ;
	if (qp->rq.entries) {
		receives = MLX5_NON_ZERO_RQ;
		MLX5_SET(qpc, qpc, log_rq_size, ilog2(qp->rq.entries));
		MLX5_SET(qpc, qpc, log_rq_stride,
			 qp->rq.log_stride - ilog2(MLX5_SEND_WQE_DS));
	}
	MLX5_SET(qpc, qpc, rq_type, receives);

	if (qp->sq.entries)
		MLX5_SET(qpc, qpc, log_sq_size, ilog2(qp->sq.entries));
	else
		MLX5_SET(qpc, qpc, no_sq, 1);

	MLX5_SET(qpc, qpc, log_page_size, layout.log_page_size);
	MLX5_SET(qpc, qpc, page_offset, layout.page_offset);
	MLX5_SET64(qpc, qpc, dbr_addr, qp->ring.record_dma);
}

/* Names the QP's PD, CQs, SRQ and XRC domain, or spares in their place. */
static void encode_neighbours(void *qpc, const struct mlx5r_qp *qp,
			      const struct ib_qp_init_attr *init)
{
	const struct mlx5r_spares *spares =
		&to_mlx5r_dev(qp->ibqp.device)->spares;
	struct ib_cq *send_cq = init->send_cq, *recv_cq = init->recv_cq;
	u32 xrcdn = spares->xrcd_without_srq;
	struct mlx5r_srq *srq = spares->srq;

	if (qp->service == MLX5_QP_ST_XRC) {
		srq = spares->xrc_srq;
		recv_cq = recv_cq ?: spares->cq;
	} else if (init->srq) {
		srq = to_mlx5r_srq(init->srq);
		xrcdn = spares->xrcd_with_srq;
	}
	if (qp->type == IB_QPT_XRC_TGT) {
		xrcdn = to_mlx5r_xrcd(init->xrcd)->xrcdn;
		send_cq = spares->cq;
	}

	MLX5_SET(qpc, qpc, cqn_snd, mlx5r_cqn(send_cq));
	MLX5_SET(qpc, qpc, cqn_rcv, mlx5r_cqn(recv_cq));
	MLX5_SET(qpc, qpc, srqn_rmpn_xrqn, srq->srqn);
	MLX5_SET(qpc, qpc, xrcd, xrcdn);
	/* The UMR QP gets its PD only on the way to INIT. */
	if (qp->type != MLX5R_QPT_UMR)
		MLX5_SET(qpc, qpc, pd, mlx5r_qp_pdn(qp));
}

void mlx5r_qp_encode_new(void *qpc, const struct mlx5r_qp *qp,
			 const struct ib_qp_init_attr *init)
{
	MLX5_SET(qpc, qpc, st, qp->service);
	MLX5_SET(qpc, qpc, pm_state, MLX5_QP_PM_MIGRATED);
	encode_features(qpc, qp);
	encode_queues(qpc, qp);
	encode_neighbours(qpc, qp, init);
}

/* Returns the widest atomics that the QP may serve, or an errno. */
int mlx5r_atomic_mode(struct mlx5r_qp *qp)
{
	const u8 standard = MLX5_ATOMIC_OPS_CMP_SWAP |
			    MLX5_ATOMIC_OPS_FETCH_ADD;
	const u8 extended = MLX5_ATOMIC_OPS_EXTENDED_CMP_SWAP |
			    MLX5_ATOMIC_OPS_EXTENDED_FETCH_ADD;
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	u32 operations = 0, sizes;

	if (MLX5_CAP_GEN(dev->mdev, atomic))
		operations = MLX5_CAP_ATOMIC(dev->mdev, atomic_operations);
	sizes = qp->type == MLX5R_QPT_DCT ?
			MLX5_CAP_ATOMIC(dev->mdev, atomic_size_dc) :
			MLX5_CAP_ATOMIC(dev->mdev, atomic_size_qp);
	sizes &= GENMASK(MLX5_ATOMIC_MODE_256B, 0);

	/* From 8 bytes on, a mode is the logarithm of its size. */
	if ((operations & extended) && sizes)
		return max_t(int, __fls(sizes), MLX5_ATOMIC_MODE_8B);
	if ((operations & standard) == standard)
		return MLX5_ATOMIC_MODE_IB_COMP;
	return verbena_refuse(dev, -EOPNOTSUPP, "the device has no atomics");
}

static int encode_address(void *path, struct mlx5r_dev *dev,
			  const struct rdma_ah_attr *ah)
{
	int rate = mlx5r_encode_rate(dev, ah->static_rate);
	const struct ib_global_route *grh = &ah->grh;

	if (rate < 0)
		return rate;

	MLX5_SET(ads, path, vhca_port_num, MLX5R_PORT);
	MLX5_SET(ads, path, stat_rate, rate);

	/* ib_core has looked up the source GID, and RoCE always has one. */
	if (ah->ah_flags & IB_AH_GRH) {
		MLX5_SET(ads, path, src_addr_index, grh->sgid_index);
		MLX5_SET(ads, path, hop_limit, grh->hop_limit);
		MLX5_SET(ads, path, tclass, grh->traffic_class);
		MLX5_SET(ads, path, flow_label, grh->flow_label);
		memcpy(MLX5_ADDR_OF(ads, path, rgid_rip), &grh->dgid,
		       sizeof(grh->dgid));
	}

	if (ah->type == RDMA_AH_ATTR_TYPE_ROCE) {
		memcpy(MLX5_ADDR_OF(ads, path, rmac_47_32), ah->roce.dmac,
		       ETH_ALEN);
		MLX5_SET(ads, path, eth_prio, ah->sl);
	} else {
		MLX5_SET(ads, path, grh, !!(ah->ah_flags & IB_AH_GRH));
		MLX5_SET(ads, path, rlid, rdma_ah_get_dlid(ah));
		MLX5_SET(ads, path, mlid, rdma_ah_get_path_bits(ah));
		MLX5_SET(ads, path, sl, ah->sl);
	}
	return 0;
}

static void encode_udp(void *path, const struct mlx5r_qp *qp,
		       const struct ib_qp_attr *attr)
{
	const struct ib_global_route *grh = &attr->ah_attr.grh;
	u32 flow = grh->flow_label;

	if (attr->ah_attr.type != RDMA_AH_ATTR_TYPE_ROCE ||
	    grh->sgid_attr->gid_type != IB_GID_TYPE_ROCE_UDP_ENCAP)
		return;

	MLX5_SET(ads, path, dscp, grh->traffic_class >> 2);
	if (!mlx5r_is_connected(qp))
		return;

	/* Switches spread connections over their links by the source port. */
	flow = flow ?: rdma_calc_flow_label(qp->qpn, attr->dest_qp_num);
	MLX5_SET(ads, path, udp_sport, rdma_flow_label_to_udp_sport(flow));
}

static int encode_paths(void *qpc, struct mlx5r_qp *qp,
			const struct ib_qp_attr *attr, int mask)
{
	void *primary = MLX5_ADDR_OF(qpc, qpc, primary_address_path);
	void *other = MLX5_ADDR_OF(qpc, qpc, secondary_address_path);
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	int err;

	if ((mask & IB_QP_PORT) || qp->service == MLX5_QP_ST_QP0 ||
	    qp->service == MLX5_QP_ST_QP1)
		MLX5_SET(ads, primary, vhca_port_num, MLX5R_PORT);
	if (mask & IB_QP_PKEY_INDEX)
		MLX5_SET(ads, primary, pkey_index, attr->pkey_index);
	if (mask & IB_QP_TIMEOUT)
		MLX5_SET(ads, primary, ack_timeout, attr->timeout);
	if (mask & IB_QP_AV) {
		err = encode_address(primary, dev, &attr->ah_attr);
		if (err)
			return err;
		encode_udp(primary, qp, attr);
	}
	if (!(mask & IB_QP_ALT_PATH))
		return 0;

	MLX5_SET(ads, other, pkey_index, attr->alt_pkey_index);
	MLX5_SET(ads, other, ack_timeout, attr->alt_timeout);
	return encode_address(other, dev, &attr->alt_ah_attr);
}

/* The rights and the depth are one setting to firmware, so both are kept. */
static int encode_access(void *qpc, struct mlx5r_qp *qp,
			 const struct ib_qp_attr *attr, int mask)
{
	int access = mask & IB_QP_ACCESS_FLAGS ? attr->qp_access_flags :
						 qp->access;
	u8 depth = mask & IB_QP_MAX_DEST_RD_ATOMIC ? attr->max_dest_rd_atomic :
						     qp->responder_depth;
	int mode;

	if (!(mask & (IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC)))
		return 0;

	MLX5_SET(qpc, qpc, rwe, !!(access & IB_ACCESS_REMOTE_WRITE));
	if (!depth)
		return 0;

	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		MLX5_SET(qpc, qpc, log_rra_max, order_base_2(depth));
	MLX5_SET(qpc, qpc, rre, !!(access & IB_ACCESS_REMOTE_READ));
	if (!(access & IB_ACCESS_REMOTE_ATOMIC))
		return 0;

	mode = mlx5r_atomic_mode(qp);
	if (mode < 0)
		return mode;
	MLX5_SET(qpc, qpc, rae, 1);
	MLX5_SET(qpc, qpc, atomic_mode, mode);
	return 0;
}

static void encode_sizes(void *qpc, struct mlx5r_qp *qp,
			 const struct ib_qp_attr *attr, int mask)
{
	struct mlx5_core_dev *mdev = to_mlx5r_dev(qp->ibqp.device)->mdev;
	enum ib_mtu mtu;

	switch (qp->service) {
	case MLX5_QP_ST_QP0:
	case MLX5_QP_ST_QP1:
		mtu = IB_MTU_256;
		break;
	case MLX5_QP_ST_UD:
	case MLX5_QP_ST_REG_UMR:
		mtu = IB_MTU_4096;
		break;
	default:
		if (mask & IB_QP_PATH_MTU) {
			MLX5_SET(qpc, qpc, mtu, attr->path_mtu);
			MLX5_SET(qpc, qpc, log_msg_max,
				 MLX5_CAP_GEN(mdev, log_max_msg));
		}
		return;
	}

	/* A datagram is one packet. */
	MLX5_SET(qpc, qpc, mtu, mtu);
	MLX5_SET(qpc, qpc, log_msg_max, ilog2(ib_mtu_enum_to_int(mtu)));
}

static void encode_transport(void *qpc, const struct ib_qp_attr *attr, int mask)
{
	static const u8 migration[] = {
		[IB_MIG_MIGRATED] = MLX5_QP_PM_MIGRATED,
		[IB_MIG_REARM] = MLX5_QP_PM_REARM,
		[IB_MIG_ARMED] = MLX5_QP_PM_ARMED,
	};

#define GIVEN(bit, value) (mask & (bit) ? (value) : 0)
	MLX5_SET(qpc, qpc, pm_state,
		 migration[GIVEN(IB_QP_PATH_MIG_STATE, attr->path_mig_state)]);
	MLX5_SET(qpc, qpc, remote_qpn,
		 GIVEN(IB_QP_DEST_QPN, attr->dest_qp_num));
	MLX5_SET(qpc, qpc, q_key, GIVEN(IB_QP_QKEY, attr->qkey));
	MLX5_SET(qpc, qpc, next_send_psn, GIVEN(IB_QP_SQ_PSN, attr->sq_psn));
	MLX5_SET(qpc, qpc, next_rcv_psn, GIVEN(IB_QP_RQ_PSN, attr->rq_psn));
	MLX5_SET(qpc, qpc, retry_count,
		 GIVEN(IB_QP_RETRY_CNT, attr->retry_cnt));
	MLX5_SET(qpc, qpc, rnr_retry, GIVEN(IB_QP_RNR_RETRY, attr->rnr_retry));
	MLX5_SET(qpc, qpc, min_rnr_nak,
		 GIVEN(IB_QP_MIN_RNR_TIMER, attr->min_rnr_timer));
	MLX5_SET(qpc, qpc, log_sra_max,
		 GIVEN(IB_QP_MAX_QP_RD_ATOMIC,
		       order_base_2(attr->max_rd_atomic)));
#undef GIVEN
	MLX5_SET(qpc, qpc, log_ack_req_freq, LOG_ACK_INTERVAL);
}

/* What CREATE_QP has said, and firmware is used to hearing again. */
static void encode_identity(void *qpc, struct mlx5r_qp *qp, bool leaves_reset)
{
	MLX5_SET(qpc, qpc, st, qp->service);
	MLX5_SET(qpc, qpc, pd, mlx5r_qp_pdn(qp));
	MLX5_SET(qpc, qpc, deth_sqpn, qp->type == MLX5R_QPT_QP1_SENDER);
	if (qp->type != MLX5R_QPT_DCI) {
		MLX5_SET(qpc, qpc, cqn_snd, mlx5r_cqn(qp->ibqp.send_cq));
		if (qp->type != MLX5R_QPT_UMR && qp->type != IB_QPT_XRC_INI)
			MLX5_SET(qpc, qpc, cqn_rcv,
				 mlx5r_cqn(qp->ibqp.recv_cq));
	}
	if (!leaves_reset)
		return;

	MLX5_SET(qpc, qpc, counter_set_id, mlx5r_qp_wanted_set(qp));
	MLX5_SET(qpc, qpc, rlky, !qp->ring.context);
	if (qp->rq.entries)
		MLX5_SET64(qpc, qpc, dbr_addr, qp->ring.record_dma);
}

int mlx5r_qp_encode_change(void *qpc, struct mlx5r_qp *qp,
			   const struct ib_qp_attr *attr, int mask,
			   bool leaves_reset)
{
	encode_identity(qpc, qp, leaves_reset);
	encode_sizes(qpc, qp, attr, mask);
	encode_transport(qpc, attr, mask);
	return encode_paths(qpc, qp, attr, mask) ?:
		       encode_access(qpc, qp, attr, mask);
}
