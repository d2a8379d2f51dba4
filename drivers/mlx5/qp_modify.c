// SPDX-License-Identifier: GPL-2.0
/* Transitions of a QP. Each has a command, which carries a whole context. */
#include <linux/etherdevice.h>
#include <rdma/ib_mad.h>

#include "ethernet.h"

#define LOG_ACK_INTERVAL 8

#define ACCESS	(MLX5_QP_OPTPAR_RRE | MLX5_QP_OPTPAR_RAE | MLX5_QP_OPTPAR_RWE)
#define WRITES	MLX5_QP_OPTPAR_RWE
#define PKEY	MLX5_QP_OPTPAR_PKEY_INDEX
#define PORT	MLX5_QP_OPTPAR_PRI_PORT
#define QKEY	MLX5_QP_OPTPAR_Q_KEY
#define RNR	MLX5_QP_OPTPAR_RNR_TIMEOUT
#define ALT	MLX5_QP_OPTPAR_ALT_ADDR_PATH
#define MIGRATE (MLX5_QP_OPTPAR_ALT_ADDR_PATH | MLX5_QP_OPTPAR_PM_STATE)

/* Firmware takes a transition's optional fields only where a mask says so. */
static const struct transition {
	enum ib_qp_state from, to;
	u16 opcode;
	/* By service, from RC to XRC. The others have none. */
	u32 optional[MLX5_QP_ST_XRC + 1];
} transitions[] = {
	{ IB_QPS_RESET, IB_QPS_INIT, MLX5_CMD_OP_RST2INIT_QP },
	{ IB_QPS_INIT,
	  IB_QPS_INIT,
	  MLX5_CMD_OP_INIT2INIT_QP,
	  { ACCESS | PKEY | PORT, WRITES | PKEY | PORT, QKEY | PKEY | PORT,
	    ACCESS | PKEY | PORT } },
	{ IB_QPS_INIT,
	  IB_QPS_RTR,
	  MLX5_CMD_OP_INIT2RTR_QP,
	  { ACCESS | PKEY | ALT, WRITES | PKEY | ALT, QKEY | PKEY,
	    ACCESS | PKEY | ALT } },
	{ IB_QPS_RTR,
	  IB_QPS_RTS,
	  MLX5_CMD_OP_RTR2RTS_QP,
	  { ACCESS | MIGRATE | RNR, WRITES | MIGRATE, QKEY,
	    ACCESS | MIGRATE | RNR } },
	{ IB_QPS_RTS,
	  IB_QPS_RTS,
	  MLX5_CMD_OP_RTS2RTS_QP,
	  { ACCESS | MIGRATE | RNR, WRITES | MIGRATE, QKEY,
	    ACCESS | MIGRATE | RNR } },
	{ IB_QPS_SQE,
	  IB_QPS_RTS,
	  MLX5_CMD_OP_SQERR2RTS_QP,
	  { ACCESS | RNR, WRITES, QKEY, ACCESS | RNR } },
	{ IB_QPS_SQD,
	  IB_QPS_RTS,
	  MLX5_CMD_OP_SQD_RTS_QP,
	  { ACCESS | RNR, WRITES, QKEY } },
};

/* ib_core knows nothing of DC, so these are the rules for a DCI. */
static const struct dci_rule {
	enum ib_qp_state from, to;
	int required, optional;
} dci_rules[] = {
	{ IB_QPS_RESET, IB_QPS_INIT, IB_QP_PKEY_INDEX | IB_QP_PORT },
	{ IB_QPS_INIT, IB_QPS_INIT, 0, IB_QP_PKEY_INDEX | IB_QP_PORT },
	{ IB_QPS_INIT, IB_QPS_RTR, IB_QP_PATH_MTU,
	  IB_QP_PKEY_INDEX | IB_QP_AV },
	{ IB_QPS_RTR, IB_QPS_RTS,
	  IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
		  IB_QP_MAX_QP_RD_ATOMIC | IB_QP_SQ_PSN,
	  IB_QP_MIN_RNR_TIMER },
	{ IB_QPS_RTS, IB_QPS_RTS, 0, IB_QP_MIN_RNR_TIMER },
};

/* One call of modify_qp. */
struct change {
	const struct ib_qp_attr *attr;
	int mask;
	enum ib_qp_state from, to;
	u32 ece; /* comes back as firmware has accepted it */
};

static bool dci_may(const struct change *change)
{
	const struct dci_rule *rule;

	if (change->to == IB_QPS_RESET ||
	    (change->to == IB_QPS_ERR && change->from != IB_QPS_RESET))
		return change->mask == IB_QP_STATE;

	for (rule = dci_rules; rule < dci_rules + ARRAY_SIZE(dci_rules);
	     rule++) {
		if (rule->from == change->from && rule->to == change->to)
			return (change->mask & ~rule->optional) ==
			       (rule->required | IB_QP_STATE);
	}
	return false;
}

static bool is_legal(const struct mlx5r_qp *qp, const struct change *change)
{
	enum ib_qp_type type = qp->type;

	if (type == MLX5R_QPT_UMR)
		return true;
	if (type == MLX5R_QPT_DCI)
		return dci_may(change);

	if (type == MLX5R_QPT_QP1 || type == MLX5R_QPT_QP1_SENDER)
		type = type == MLX5R_QPT_QP1 ? IB_QPT_GSI : IB_QPT_UD;
	return ib_modify_qp_is_ok(change->from, change->to, type, change->mask);
}

/* Returns the attribute that is out of range, if any. */
static int bad_attribute(struct mlx5r_qp *qp, const struct ib_qp_attr *attr,
			 int mask)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	u32 log_initiated = MLX5_CAP_GEN(dev->mdev, log_max_ra_res_qp);
	u32 log_served = MLX5_CAP_GEN(dev->mdev, log_max_ra_req_qp);

	if (qp->type == MLX5R_QPT_DCI)
		log_initiated = MLX5_CAP_GEN(dev->mdev, log_max_ra_res_dc);

	if ((mask & IB_QP_PORT) && attr->port_num != MLX5R_PORT)
		return IB_QP_PORT;
	if ((mask & IB_QP_PKEY_INDEX) && attr->pkey_index >= dev->port.pkeys)
		return IB_QP_PKEY_INDEX;
	if ((mask & IB_QP_ALT_PATH) && attr->alt_pkey_index >= dev->port.pkeys)
		return IB_QP_ALT_PATH;
	if ((mask & IB_QP_PATH_MTU) &&
	    (attr->path_mtu < IB_MTU_256 || attr->path_mtu > IB_MTU_4096))
		return IB_QP_PATH_MTU;
	if ((mask & IB_QP_PATH_MIG_STATE) &&
	    attr->path_mig_state > IB_MIG_ARMED)
		return IB_QP_PATH_MIG_STATE;
	if ((mask & IB_QP_MAX_QP_RD_ATOMIC) &&
	    attr->max_rd_atomic > BIT_ULL(log_initiated))
		return IB_QP_MAX_QP_RD_ATOMIC;
	if ((mask & IB_QP_MAX_DEST_RD_ATOMIC) &&
	    attr->max_dest_rd_atomic > BIT_ULL(log_served))
		return IB_QP_MAX_DEST_RD_ATOMIC;
	return 0;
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

static u32 optional_fields(const struct transition *transition, u8 service,
			   int mask)
{
	static const struct {
		int attributes;
		u32 fields;
	} carried_by[] = {
		{ IB_QP_ACCESS_FLAGS | IB_QP_MAX_DEST_RD_ATOMIC, ACCESS },
		{ IB_QP_PKEY_INDEX, PKEY },
		{ IB_QP_PORT, PORT },
		{ IB_QP_QKEY, QKEY },
		{ IB_QP_MIN_RNR_TIMER, RNR },
		{ IB_QP_ALT_PATH, ALT },
		{ IB_QP_PATH_MIG_STATE, MLX5_QP_OPTPAR_PM_STATE },
	};
	u32 i, fields = 0;

	if (service >= ARRAY_SIZE(transition->optional))
		return 0;

	for (i = 0; i < ARRAY_SIZE(carried_by); i++) {
		if (mask & carried_by[i].attributes)
			fields |= carried_by[i].fields;
	}
	return fields & transition->optional[service];
}

/* All commands that carry a context have the layout of RTS2RTS. */
static int send_context(struct mlx5r_qp *qp, struct change *change,
			const struct transition *transition)
{
	bool has_ece = change->from != IB_QPS_SQE && change->from != IB_QPS_SQD;
	u32 in[MLX5_ST_SZ_DW(rts2rts_qp_in)] = {};
	u32 out[MLX5_ST_SZ_DW(rts2rts_qp_out)] = {};
	void *qpc = MLX5_ADDR_OF(rts2rts_qp_in, in, qpc);
	int err;

	encode_identity(qpc, qp, change->from == IB_QPS_RESET);
	encode_sizes(qpc, qp, change->attr, change->mask);
	encode_transport(qpc, change->attr, change->mask);
	err = encode_paths(qpc, qp, change->attr, change->mask) ?:
		      encode_access(qpc, qp, change->attr, change->mask);
	if (err)
		return err;

	MLX5_SET(rts2rts_qp_in, in, opcode, transition->opcode);
	MLX5_SET(rts2rts_qp_in, in, qpn, qp->qpn);
	MLX5_SET(rts2rts_qp_in, in, ece, has_ece ? change->ece : 0);
	MLX5_SET(rts2rts_qp_in, in, opt_param_mask,
		 optional_fields(transition, qp->service, change->mask));
	err = mlx5r_cmd_run(to_mlx5r_dev(qp->ibqp.device)->mdev, in, sizeof(in),
			    out, sizeof(out));
	change->ece = has_ece ? MLX5_GET(rts2rts_qp_out, out, ece) : 0;
	return err;
}

static int send_transition(struct mlx5r_qp *qp, struct change *change)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	int i;

	if (qp->raw)
		return mlx5r_raw_qp_move(qp, change->to);

	if (change->to == IB_QPS_RESET || change->to == IB_QPS_ERR) {
		change->ece = 0;
		return mlx5r_cmd_on(dev->mdev,
				    change->to == IB_QPS_ERR ?
					    MLX5_CMD_OP_2ERR_QP :
					    MLX5_CMD_OP_2RST_QP,
				    qp->qpn);
	}

	for (i = 0; i < ARRAY_SIZE(transitions); i++) {
		if (transitions[i].from == change->from &&
		    transitions[i].to == change->to)
			return send_context(qp, change, &transitions[i]);
	}
	return verbena_refuse(dev, -EINVAL, "the device cannot drain a QP");
}

static void note_change(struct mlx5r_qp *qp, const struct change *change)
{
	qp->state = change->to;
	if (change->mask & IB_QP_ACCESS_FLAGS)
		qp->access = change->attr->qp_access_flags;
	if (change->mask & IB_QP_MAX_DEST_RD_ATOMIC)
		qp->responder_depth = change->attr->max_dest_rd_atomic;

	if (change->to == IB_QPS_RESET) {
		mlx5r_qp_note_set(qp, 0);
		if (qp->reported_as)
			mlx5r_qp_rewind(qp);
	} else if (change->from == IB_QPS_RESET) {
		mlx5r_qp_note_set(qp, qp->bound_set);
	} else if (change->to == IB_QPS_RTS) {
		mlx5r_qp_catch_up_set(qp);
	}
}

static int modify(struct mlx5r_qp *qp, const struct ib_qp_attr *attr, int mask,
		  u32 ece, struct ib_udata *udata)
{
	struct change change = { .attr = attr, .mask = mask, .ece = ece };
	struct mlx5_ib_modify_qp_resp resp = { .response_length =
						       sizeof(resp) };
	int err;

	lockdep_assert_held(&qp->lock);

	/* The device moves a QP on by itself when a work request fails. */
	change.from = mask & IB_QP_CUR_STATE ? attr->cur_qp_state : qp->state;
	change.to = mask & IB_QP_STATE ? attr->qp_state : change.from;
	if (!is_legal(qp, &change))
		return verbena_refuse(
			to_mlx5r_dev(qp->ibqp.device), -EINVAL,
			"QP from state %d to %d with attributes %#x",
			change.from, change.to, mask);
	if (change.from == IB_QPS_RESET && change.to == IB_QPS_RESET)
		return 0;

	err = send_transition(qp, &change);
	if (err)
		return err;
	note_change(qp, &change);

	resp.ece_options = change.ece;
	if (!udata || udata->outlen < sizeof(resp) || qp->raw)
		return 0;
	return ib_respond_udata(udata, resp);
}

static int parse(struct mlx5r_dev *dev, struct ib_udata *udata, u32 *ece)
{
	struct mlx5_ib_modify_qp request;
	int err;

	if (!udata || !udata->inlen)
		return 0;

	err = ib_copy_validate_udata_in_cm(udata, request, ece_options, 0);
	if (err)
		return err;
	if (request.burst_info.reserved)
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "reserved bytes in the burst");

	if (MLX5_CAP_GEN(dev->mdev, ece_support))
		*ece = request.ece_options;
	return 0;
}

int mlx5r_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibqp->device);
	struct mlx5r_qp *qp = to_mlx5r_qp(ibqp);
	enum ib_qp_state from;
	u32 ece = 0;
	int err, bad;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return verbena_refuse(dev, -EOPNOTSUPP, "QP attributes %#x",
				      mask);
	if (ibqp->rwq_ind_tbl)
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "RSS QPs have no state");
	if (qp->gsi)
		return mlx5r_gsi_modify(qp->gsi, attr, mask);

	err = parse(dev, udata, &ece);
	if (err)
		return err;

	bad = bad_attribute(qp, attr, mask);
	if (bad)
		return verbena_refuse(dev, -EINVAL,
				      "QP attribute %#x is out of range", bad);

	mutex_lock(&qp->lock);
	from = qp->state;
	if (qp->type == MLX5R_QPT_DCT)
		err = mlx5r_dct_modify(qp, attr, mask, ece, udata);
	else
		err = modify(qp, attr, mask, ece, udata);
	trace_verbena_qp_transition(ibqp, from,
				    mask & IB_QP_STATE ? attr->qp_state : from,
				    mask, err);
	mutex_unlock(&qp->lock);
	return err;
}

/* Takes the UMR QP, or one that sends for QP1, from RESET to RTS. */
int mlx5r_start_kernel_qp(struct ib_qp *ibqp, u16 pkey_index)
{
	bool sends = ibqp->qp_type != MLX5R_QPT_UMR;
	struct ib_qp_attr attr = {
		.port_num = MLX5R_PORT,
		.pkey_index = pkey_index,
		.qkey = IB_QP1_QKEY,
	};
	const int masks[] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT |
				(sends ? IB_QP_QKEY : 0),
		[IB_QPS_RTS] = sends ? IB_QP_SQ_PSN : 0,
	};
	int err = 0;

	while (!err && attr.qp_state++ < IB_QPS_RTS)
		err = ib_modify_qp(ibqp, &attr,
				   IB_QP_STATE | masks[attr.qp_state]);
	return err;
}
