// SPDX-License-Identifier: GPL-2.0
/*
 * DC targets. Verbs make them look like QPs, but firmware has an object of its
 * own, with no states: it is created at RTR, with all attributes at once.
 */
#include <core/qp.h>

#include "queues.h"

#define TO_INIT \
	(IB_QP_STATE | IB_QP_ACCESS_FLAGS | IB_QP_PKEY_INDEX | IB_QP_PORT)
#define TO_RTR (IB_QP_STATE | IB_QP_MIN_RNR_TIMER | IB_QP_AV | IB_QP_PATH_MTU)

/* As long as mlx5_core waits for a command. */
#define DRAIN_TIMEOUT (60 * HZ)

static void encode_target(void *dctc, struct mlx5r_qp *qp)
{
	const struct ib_qp *ibqp = &qp->ibqp;

	MLX5_SET(dctc, dctc, pd, mlx5r_qp_pdn(qp));
	MLX5_SET(dctc, dctc, cqn, mlx5r_cqn(ibqp->recv_cq));
	MLX5_SET(dctc, dctc, srqn_xrqn, to_mlx5r_srq(ibqp->srq)->srqn);
	MLX5_SET(dctc, dctc, user_index, qp->dct.user_index);
	MLX5_SET64(dctc, dctc, dc_access_key, qp->dct.key);
	MLX5_SET(dctc, dctc, counter_set_id, mlx5r_qp_wanted_set(qp));

	/* A DCT has no mode for 32 bytes, which is all that short CQEs hold. */
	if ((qp->dv_flags & MLX5_QP_FLAG_SCATTER_CQE) &&
	    mlx5r_has_long_cqes(ibqp->recv_cq))
		MLX5_SET(dctc, dctc, cs_res, MLX5R_RESPONDER_SCATTER_64);

	MLX5_SET(dctc, dctc, rre, !!(qp->access & IB_ACCESS_REMOTE_READ));
	MLX5_SET(dctc, dctc, rwe, !!(qp->access & IB_ACCESS_REMOTE_WRITE));
	if (qp->access & IB_ACCESS_REMOTE_ATOMIC) {
		MLX5_SET(dctc, dctc, rae, 1);
		MLX5_SET(dctc, dctc, atomic_mode, mlx5r_atomic_mode(qp));
	}
}

/* Initiators bring their own addresses; this is the DCT's half of a path. */
static void encode_path(void *dctc, const struct mlx5r_qp *qp,
			const struct ib_qp_attr *attr)
{
	const struct rdma_ah_attr *ah = &attr->ah_attr;

	MLX5_SET(dctc, dctc, port, MLX5R_PORT);
	MLX5_SET(dctc, dctc, pkey_index, qp->dct.pkey_index);
	MLX5_SET(dctc, dctc, mtu, attr->path_mtu);
	MLX5_SET(dctc, dctc, min_rnr_nak, attr->min_rnr_timer);
	MLX5_SET(dctc, dctc, my_addr_index, ah->grh.sgid_index);
	MLX5_SET(dctc, dctc, hop_limit, ah->grh.hop_limit);
	MLX5_SET(dctc, dctc, tclass, ah->grh.traffic_class);
	MLX5_SET(dctc, dctc, flow_label, ah->grh.flow_label);
	if (ah->type == RDMA_AH_ATTR_TYPE_ROCE)
		MLX5_SET(dctc, dctc, eth_prio, ah->sl);
}

/* Firmware lets the connections that are open end first, and says when. */
static int drain(struct mlx5r_dev *dev, struct mlx5r_qp *qp, bool insist)
{
	struct mlx5r_dct *dct = &qp->dct;
	int err;

	if (!dct->draining) {
		WRITE_ONCE(dct->draining, true);
		err = mlx5r_cmd_destroy(dev->mdev, MLX5_CMD_OP_DRAIN_DCT,
					qp->qpn, insist);
		if (err && !mlx5r_is_dead(dev->mdev)) {
			WRITE_ONCE(dct->draining, false);
			return err;
		}
	}

	if (!wait_event_timeout(dev->dct_drained,
				READ_ONCE(dct->drained) ||
					mlx5r_is_dead(dev->mdev),
				DRAIN_TIMEOUT))
		return -ETIMEDOUT;
	return 0;
}

static int destroy_in_firmware(struct mlx5r_qp *qp, bool insist)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	int err;

	err = drain(dev, qp, insist);
	if (!err) {
		err = mlx5r_cmd_destroy(dev->mdev, MLX5_CMD_OP_DESTROY_DCT,
					qp->qpn, insist);
		insist = mlx5r_gives_up(err, insist);
	}
	if (err && !insist)
		return err;
	if (err)
		mlx5r_abandon(dev, "DCT", qp->qpn);

	/* Firmware may have given the number to another DCT by now. */
	xa_cmpxchg_irq(&dev->dcts, qp->qpn, &qp->dct, NULL, 0);
	qp->dct.draining = false;
	qp->dct.drained = false;
	return 0;
}

static int send_create(struct mlx5r_qp *qp, const struct ib_qp_attr *attr,
		       u32 *ece)
{
	struct mlx5_core_dev *mdev = to_mlx5r_dev(qp->ibqp.device)->mdev;
	bool has_ece = MLX5_CAP_GEN(mdev, ece_support);
	u32 out[MLX5_ST_SZ_DW(create_dct_out)] = {};
	u32 in[MLX5_ST_SZ_DW(create_dct_in)] = {};
	void *dctc = MLX5_ADDR_OF(create_dct_in, in, dct_context_entry);
	int err;

	MLX5_SET(create_dct_in, in, opcode, MLX5_CMD_OP_CREATE_DCT);
	MLX5_SET(dctc, dctc, ece, has_ece ? qp->dct.ece : 0);
	encode_target(dctc, qp);
	encode_path(dctc, qp, attr);

	err = mlx5r_cmd_run(mdev, in, sizeof(in), out, sizeof(out));
	qp->qpn = MLX5_GET(create_dct_out, out, dctn);
	*ece = has_ece ? MLX5_GET(create_dct_out, out, ece) : 0;
	return err;
}

static int create_in_firmware(struct mlx5r_qp *qp,
			      const struct ib_qp_attr *attr,
			      struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	struct mlx5_ib_modify_qp_resp resp = { .response_length =
						       sizeof(resp) };
	int err;

	/* Libraries from before ECE have room only up to the number. */
	if (udata->outlen < sizeof(resp))
		resp.response_length = offsetofend(typeof(resp), dctn);
	if (udata->outlen < resp.response_length)
		return verbena_refuse(dev, -EINVAL,
				      "no room for a DCT's number");

	err = send_create(qp, attr, &resp.ece_options);
	if (err)
		return err;

	/* Unless it is there, the DCT can never be seen to drain. */
	xa_store_irq(&dev->dcts, qp->qpn, &qp->dct, GFP_KERNEL | __GFP_NOFAIL);

	resp.dctn = qp->qpn;
	err = ib_respond_udata(udata, resp);
	if (err)
		destroy_in_firmware(qp, true);
	return err;
}

static int initialize(struct mlx5r_qp *qp, const struct ib_qp_attr *attr)
{
	if (attr->qp_access_flags & IB_ACCESS_REMOTE_ATOMIC) {
		int mode = mlx5r_atomic_mode(qp);

		if (mode < 0)
			return mode;
	}
	qp->access = attr->qp_access_flags;
	qp->dct.pkey_index = attr->pkey_index;
	return 0;
}

int mlx5r_dct_modify(struct mlx5r_qp *qp, const struct ib_qp_attr *attr,
		     int mask, u32 ece, struct ib_udata *udata)
{
	int err;

	lockdep_assert_held(&qp->lock);

	/* Options may come with any call; the last ones count. */
	qp->dct.ece = ece ?: qp->dct.ece;

	if (qp->state == IB_QPS_RESET && mask == TO_INIT &&
	    attr->qp_state == IB_QPS_INIT)
		err = initialize(qp, attr);
	else if (qp->state == IB_QPS_INIT && mask == TO_RTR &&
		 attr->qp_state == IB_QPS_RTR)
		err = create_in_firmware(qp, attr, udata);
	else
		err = verbena_refuse(to_mlx5r_dev(qp->ibqp.device), -EINVAL,
				     "DCT from state %d with attributes %#x",
				     qp->state, mask);
	if (!err)
		qp->state = attr->qp_state;
	return err;
}

int mlx5r_dct_query(struct mlx5r_qp *qp, struct ib_qp_attr *attr, int mask)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	void *out, *dctc;

	lockdep_assert_held(&qp->lock);

	if (qp->state != IB_QPS_RTR || (mask & ~(TO_INIT | TO_RTR)))
		return verbena_refuse(dev, -EINVAL,
				      "query %#x of a DCT in state %d", mask,
				      qp->state);

	out = mlx5r_cmd_query(dev->mdev, MLX5_CMD_OP_QUERY_DCT, qp->qpn,
			      MLX5_ST_SZ_BYTES(query_dct_out));
	if (IS_ERR(out))
		return PTR_ERR(out);

	dctc = MLX5_ADDR_OF(query_dct_out, out, dct_context_entry);
#define FIELD(name)	  MLX5_GET(dctc, dctc, name)
#define ASKED(bit, value) (mask & (bit) ? (value) : 0)
	*attr = (struct ib_qp_attr){
		.qp_state = ASKED(IB_QP_STATE, IB_QPS_RTR),
		.port_num = ASKED(IB_QP_PORT, MLX5R_PORT),
		.pkey_index = ASKED(IB_QP_PKEY_INDEX, FIELD(pkey_index)),
		.path_mtu = ASKED(IB_QP_PATH_MTU, FIELD(mtu)),
		.min_rnr_timer = ASKED(IB_QP_MIN_RNR_TIMER, FIELD(min_rnr_nak)),
		.qp_access_flags =
			ASKED(IB_QP_ACCESS_FLAGS,
			      verbena_remote_access(FIELD(rre), FIELD(rwe),
						    FIELD(rae))),
	};
	if (mask & IB_QP_AV)
		attr->ah_attr.grh = (struct ib_global_route){
			.sgid_index = FIELD(my_addr_index),
			.hop_limit = FIELD(hop_limit),
			.traffic_class = FIELD(tclass),
			.flow_label = FIELD(flow_label),
		};
#undef ASKED
#undef FIELD
	kfree(out);
	return 0;
}

int mlx5r_dct_destroy(struct mlx5r_qp *qp, bool insist)
{
	return qp->state == IB_QPS_RTR ? destroy_in_firmware(qp, insist) : 0;
}
