// SPDX-License-Identifier: GPL-2.0
/* Transitions of a QP. Each has a command, which carries a whole context. */
#include <rdma/ib_mad.h>

#include "ethernet.h"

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

	err = mlx5r_qp_encode_change(qpc, qp, change->attr, change->mask,
				     change->from == IB_QPS_RESET);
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
