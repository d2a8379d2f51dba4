// SPDX-License-Identifier: GPL-2.0
/* Queue pairs: create and destroy. */
#include "ethernet.h"

#define DC_TYPES (MLX5_QP_FLAG_TYPE_DCI | MLX5_QP_FLAG_TYPE_DCT)

enum owner {
	USER = BIT(0),
	KERNEL = BIT(1)
};

static const struct qp_kind {
	enum ib_qp_type type;
	u8 service;
	enum owner owners;
	u32 needs;
} kinds[] = {
	{ IB_QPT_RC, MLX5_QP_ST_RC, USER | KERNEL },
	{ IB_QPT_UC, MLX5_QP_ST_UC, USER },
	{ IB_QPT_UD, MLX5_QP_ST_UD, USER | KERNEL },
	{ IB_QPT_XRC_INI, MLX5_QP_ST_XRC, USER, MLX5R_CAP_XRC },
	/* Processes share these, so ib_core makes them in its own name. */
	{ IB_QPT_XRC_TGT, MLX5_QP_ST_XRC, KERNEL, MLX5R_CAP_XRC },
	{ MLX5R_QPT_DCI, MLX5_QP_ST_DCI, USER, MLX5R_CAP_DC },
	{ MLX5R_QPT_DCT, MLX5_QP_ST_DCT, USER, MLX5R_CAP_DC },
	{ IB_QPT_RAW_PACKET, MLX5_QP_ST_RAW_ETHERTYPE, USER,
	  MLX5R_CAP_RAW_PACKETS },
	{ IB_QPT_SMI, MLX5_QP_ST_QP0, KERNEL },
	{ IB_QPT_GSI, MLX5_QP_ST_QP1, KERNEL },
	{ MLX5R_QPT_QP1, MLX5_QP_ST_QP1, KERNEL },
	{ MLX5R_QPT_QP1_SENDER, MLX5_QP_ST_UD, KERNEL },
	{ MLX5R_QPT_UMR, MLX5_QP_ST_REG_UMR, KERNEL },
};

/* What goes into CREATE_QP and is not kept. */
struct qp_request {
	const struct ib_qp_init_attr *init;
	u32 uar;
	u32 user_index;
	u8 timestamp_format;
	u32 ece; /* comes back as firmware has accepted it */
};

static int set_type(struct mlx5r_qp *qp, enum ib_qp_type type, enum owner owner)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	const struct qp_kind *kind;

	for (kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (kind->type == type && (kind->owners & owner) &&
		    mlx5r_has(dev, kind->needs)) {
			qp->type = type;
			qp->service = kind->service;
			return 0;
		}
	}
	return verbena_refuse(dev, -EOPNOTSUPP, "%s QP of type %d",
			      owner == USER ? "user" : "kernel", type);
}

static enum mlx5r_object object_of(const struct mlx5r_qp *qp)
{
	switch (qp->type) {
	case IB_QPT_RC:
		return MLX5R_OBJECT_RC;
	case MLX5R_QPT_DCT:
		return MLX5R_OBJECT_DCT;
	case IB_QPT_RAW_PACKET:
		return qp->ibqp.rwq_ind_tbl ? MLX5R_OBJECT_RSS_QP :
					      MLX5R_OBJECT_RAW_QP;
	default:
		return MLX5R_OBJECT_OTHER_QP;
	}
}

static int set_flags(struct mlx5r_qp *qp, u32 verbs_flags, u32 dv_flags)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	enum mlx5r_object object = object_of(qp);
	bool takes_none = object & (MLX5R_OBJECT_DCT | MLX5R_OBJECT_RSS_QP);

	if (verbena_features_encode(&dev->dv_features, object, dv_flags,
				    &qp->dv_flags))
		return verbena_refuse(dev, -EINVAL,
				      "QP of type %d with mlx5dv flags %#x",
				      qp->type, dv_flags);
	if (verbena_features_encode(&dev->verbs_features, object, verbs_flags,
				    &qp->verbs_flags))
		return verbena_refuse(dev, takes_none ? -EINVAL : -EOPNOTSUPP,
				      "QP of type %d with flags %#x", qp->type,
				      verbs_flags);
	return 0;
}

static int send_create(struct mlx5r_qp *qp, struct qp_request *request)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	bool has_ece = MLX5_CAP_GEN(dev->mdev, ece_support);
	u32 out[MLX5_ST_SZ_DW(create_qp_out)] = {};
	size_t size = MLX5_ST_SZ_BYTES(create_qp_in);
	void *in = mlx5r_ring_command(&qp->ring, &size), *qpc;
	int err;

	if (!in)
		return -ENOMEM;

	MLX5_SET(create_qp_in, in, opcode, MLX5_CMD_OP_CREATE_QP);
	MLX5_SET(create_qp_in, in, ece, has_ece ? request->ece : 0);
	qpc = MLX5_ADDR_OF(create_qp_in, in, qpc);
	mlx5r_qp_encode_new(qpc, qp, request->init);
	MLX5_SET(qpc, qpc, uar_page, request->uar);
	MLX5_SET(qpc, qpc, ts_format, request->timestamp_format);
	MLX5_SET(qpc, qpc, latency_sensitive,
		 qp->doorbell == &dev->fast_doorbell);
	if (MLX5_CAP_GEN(dev->mdev, cqe_version))
		MLX5_SET(qpc, qpc, user_index, request->user_index);

	err = mlx5r_cmd_run(dev->mdev, in, size, out, sizeof(out));
	kvfree(in);
	qp->qpn = MLX5_GET(create_qp_out, out, qpn);
	request->ece = has_ece ? MLX5_GET(create_qp_out, out, ece) : 0;
	return err;
}

/* Frees what a QP holds besides its ring. */
static void release(struct mlx5r_qp *qp, struct mlx5r_context *context)
{
	mlx5r_qp_free_posted(qp);
	if (context)
		mlx5r_bfreg_put(context, qp->bfreg);
}

/* If this fails, the QP holds nothing any more. */
static int create_in_firmware(struct mlx5r_qp *qp, struct qp_request *request)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	int err;

	err = send_create(qp, request);
	if (err) {
		release(qp, qp->ring.context);
		mlx5r_undo_create(dev, err, &qp->ring);
		return err;
	}

	if (qp->service == MLX5_QP_ST_QP0 || qp->service == MLX5_QP_ST_QP1)
		qp->ibqp.qp_num = qp->service == MLX5_QP_ST_QP1;
	else
		qp->ibqp.qp_num = qp->qpn;

	err = xa_err(xa_store_irq(&dev->qps, qp->qpn, &qp->ibqp, GFP_KERNEL));
	if (!err && qp->reported_as)
		err = mlx5r_qp_join_cqs(qp);
	if (err)
		mlx5r_destroy_qp(&qp->ibqp, NULL);
	return err;
}

static int create_kernel_qp(struct mlx5r_qp *qp, struct ib_qp_init_attr *init)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	struct qp_request request = {
		.init = init,
		.user_index = MLX5R_NO_NUMBER,
		.timestamp_format = mlx5_get_qp_default_ts(dev->mdev),
	};
	int err;

	err = set_type(qp, init->qp_type, KERNEL) ?:
		      set_flags(qp, init->create_flags, 0);
	if (err)
		return err;

	if (qp->type == IB_QPT_XRC_TGT)
		return create_in_firmware(qp, &request);
	if (!init->send_cq || !init->recv_cq)
		return verbena_refuse(dev, -EINVAL, "kernel QP without a CQ");
	if (qp->type == IB_QPT_GSI)
		return mlx5r_gsi_create(qp, init);

	/* The GSI QP is the one that is listed. */
	if (qp->type == MLX5R_QPT_QP1 || qp->type == MLX5R_QPT_QP1_SENDER)
		rdma_restrack_no_track(&qp->ibqp.res);

	qp->reported_as = &qp->ibqp;
	qp->doorbell = qp->type == MLX5R_QPT_UMR && dev->fast_doorbell.map ?
			       &dev->fast_doorbell :
			       &dev->doorbell;
	request.uar = qp->doorbell->index;

	err = mlx5r_qp_alloc_queues(qp, &init->cap);
	if (err) {
		release(qp, NULL);
		return err;
	}
	return create_in_firmware(qp, &request);
}

static int read_request(struct mlx5r_dev *dev, struct ib_udata *udata,
			struct mlx5_ib_create_qp *request)
{
	int err = ib_copy_validate_udata_in(udata, *request, access_key);

	/* Unlike other verbs, this one calls an unknown tail invalid. */
	if (err == -EOPNOTSUPP || (!err && request->reserved))
		return verbena_refuse(dev, -EINVAL, "malformed QP request");
	return err;
}

static int parse(struct mlx5r_qp *qp, const struct ib_qp_init_attr *init,
		 struct ib_udata *udata, struct mlx5_ib_create_qp *request)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	enum ib_qp_type type = init->qp_type;
	u32 flags;
	int err;

	/* The two kinds of DC have the same needs, so either will do here. */
	err = set_type(qp, type == IB_QPT_DRIVER ? MLX5R_QPT_DCI : type, USER) ?:
		      read_request(dev, udata, request);
	if (err)
		return err;

	flags = request->flags;
	if (type == IB_QPT_DRIVER) {
		if (!is_power_of_2(flags & DC_TYPES))
			return verbena_refuse(dev, -EINVAL,
					      "neither a DCI nor a DCT");
		if (flags & MLX5_QP_FLAG_TYPE_DCT)
			set_type(qp, MLX5R_QPT_DCT, USER);
		flags &= ~DC_TYPES;
	}

	return mlx5r_check_user_index(mlx5r_context_of(udata), request->uidx) ?:
		       set_flags(qp, init->create_flags, flags);
}

static bool has_right_queues(const struct mlx5r_qp *qp,
			     const struct ib_qp_init_attr *init)
{
	switch (qp->type) {
	case MLX5R_QPT_DCT:
		return init->srq && init->recv_cq;
	case MLX5R_QPT_DCI:
		return init->send_cq && !init->cap.max_recv_wr &&
		       !init->cap.max_recv_sge;
	case IB_QPT_XRC_INI:
		return init->send_cq;
	default:
		return init->send_cq && init->recv_cq;
	}
}

static int choose_timestamps(struct mlx5r_dev *dev, struct qp_request *request)
{
	u8 offered = MLX5_CAP_ROCE(dev->mdev, qp_ts_format);
	int send = mlx5r_cq_timestamps(request->init->send_cq, offered);
	int recv = mlx5r_cq_timestamps(request->init->recv_cq, offered);

	if (send == MLX5_TIMESTAMP_FORMAT_DEFAULT)
		send = recv;
	if (send < 0 || (recv != send && recv != MLX5_TIMESTAMP_FORMAT_DEFAULT))
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "no format of timestamps suits the CQs");
	request->timestamp_format = send;
	return 0;
}

/* Either the library names a UAR, or it is told which register to use. */
static u32 choose_uar(struct mlx5r_qp *qp, struct mlx5r_context *context,
		      u32 named)
{
	switch (qp->dv_flags &
		(MLX5_QP_FLAG_UAR_PAGE_INDEX | MLX5_QP_FLAG_BFREG_INDEX)) {
	case MLX5_QP_FLAG_UAR_PAGE_INDEX:
		return named;
	case MLX5_QP_FLAG_BFREG_INDEX:
		return mlx5r_legacy_uar(context, named, true);
	case 0:
		qp->bfreg = mlx5r_bfreg_get(context);
		return mlx5r_legacy_uar(context, qp->bfreg, false);
	default:
		return MLX5R_NO_UAR;
	}
}

/* The library also counts the two registers of each UAR that it cannot use. */
static u32 bfreg_for_library(u32 bfreg)
{
	if (bfreg == MLX5R_NO_BFREG)
		return bfreg;
	return bfreg + rounddown(bfreg, MLX5_NON_FP_BFREGS_PER_UAR);
}

static int create_raw_qp(struct mlx5r_qp *qp, struct ib_qp_cap *cap,
			 const struct mlx5_ib_create_qp *user,
			 struct ib_udata *udata)
{
	struct mlx5r_context *context = mlx5r_context_of(udata);
	struct mlx5_ib_create_qp_resp resp = {};
	u32 uar;
	int err;

	err = mlx5r_raw_qp_alloc(qp, context);
	if (err)
		return err;

	uar = choose_uar(qp, context, user->bfreg_index);
	resp.bfreg_index = bfreg_for_library(qp->bfreg);
	err = mlx5r_raw_qp_create(qp, cap, user, uar, udata) ?:
		      ib_respond_udata(udata, resp);
	if (err)
		mlx5r_raw_qp_destroy(qp, true);
	return err;
}

static int parse_rss(struct mlx5r_qp *qp, const struct ib_qp_init_attr *init,
		     struct ib_udata *udata,
		     struct mlx5_ib_create_qp_rss *request)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	int err;

	if (init->qp_type != IB_QPT_RAW_PACKET || init->send_cq)
		return verbena_refuse(dev, -EINVAL,
				      "RSS QP that is not raw, or that sends");

	err = ib_copy_validate_udata_in(udata, *request, flags);
	if (err == -EFAULT)
		return err;
	if (err ||
	    memchr_inv(request->reserved, 0, sizeof(request->reserved)) ||
	    udata->outlen <
		    sizeof_field(struct mlx5_ib_create_qp_resp, bfreg_index))
		return verbena_refuse(dev, -EINVAL, "malformed RSS request");

	return set_type(qp, IB_QPT_RAW_PACKET, USER) ?:
		       set_flags(qp, init->create_flags, request->flags);
}

static int create_rss_qp(struct mlx5r_qp *qp,
			 const struct ib_qp_init_attr *init,
			 struct ib_udata *udata)
{
	struct mlx5_ib_create_qp_resp resp = {};
	struct mlx5_ib_create_qp_rss request;
	int err;

	err = parse_rss(qp, init, udata, &request) ?:
		      mlx5r_raw_qp_alloc(qp, mlx5r_context_of(udata));
	if (err)
		return err;

	/* It has no number, by which it could be listed or bound. */
	rdma_restrack_no_track(&qp->ibqp.res);
	err = mlx5r_rss_qp_create(qp, &request);
	if (!err)
		err = ib_respond_udata(udata, resp);
	if (err)
		mlx5r_raw_qp_destroy(qp, true);
	return err;
}

static int create_user_qp(struct mlx5r_qp *qp, struct ib_qp_init_attr *init,
			  struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	struct mlx5r_context *context = mlx5r_context_of(udata);
	struct qp_request request = { .init = init };
	struct mlx5_ib_create_qp_resp resp = {};
	struct mlx5_ib_create_qp user;
	int err;

	err = parse(qp, init, udata, &user);
	if (err)
		return err;
	if (!has_right_queues(qp, init))
		return verbena_refuse(dev, -EINVAL,
				      "wrong queues for a QP of type %d",
				      qp->type);

	if (qp->type == IB_QPT_RAW_PACKET)
		return create_raw_qp(qp, &init->cap, &user, udata);
	if (qp->type == MLX5R_QPT_DCT) {
		/* It has no number yet, by which it could be listed or bound. */
		rdma_restrack_no_track(&qp->ibqp.res);
		qp->dct.key = user.access_key;
		qp->dct.user_index = user.uidx;
		qp->dct.ece = user.ece_options;
		return ib_respond_udata(udata, resp);
	}

	request.user_index = user.uidx;
	request.ece = user.ece_options;
	request.uar = choose_uar(qp, context, user.bfreg_index);
	err = choose_timestamps(dev, &request);
	if (!err)
		err = mlx5r_qp_adopt_queues(qp, &init->cap, &user, udata);
	if (!err)
		err = mlx5r_ring_hold_uar(&qp->ring, request.uar);
	if (err) {
		release(qp, context);
		mlx5r_ring_release(dev, &qp->ring);
		return err;
	}

	err = create_in_firmware(qp, &request);
	if (err)
		return err;

	resp.bfreg_index = bfreg_for_library(qp->bfreg);
	resp.ece_options = request.ece;
	err = ib_respond_udata(udata, resp);
	if (err)
		mlx5r_destroy_qp(&qp->ibqp, NULL);
	return err;
}

int mlx5r_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		    struct ib_udata *udata)
{
	struct mlx5r_qp *qp = to_mlx5r_qp(ibqp);
	int err;

	err = mlx5r_spares_complete(to_mlx5r_dev(ibqp->device));
	if (err)
		return err;

	mutex_init(&qp->lock);
	qp->bfreg = MLX5R_NO_BFREG;
	qp->signals_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	if (!udata)
		return create_kernel_qp(qp, init);
	return init->rwq_ind_tbl ? create_rss_qp(qp, init, udata) :
				   create_user_qp(qp, init, udata);
}

static int destroy_in_firmware(struct mlx5r_qp *qp, bool insist)
{
	struct mlx5_core_dev *mdev = to_mlx5r_dev(qp->ibqp.device)->mdev;
	int err;

	mutex_lock(&qp->lock);
	/* If the reset fails, firmware may still agree to the rest. */
	if (qp->state != IB_QPS_RESET &&
	    !mlx5r_cmd_on(mdev, MLX5_CMD_OP_2RST_QP, qp->qpn))
		qp->state = IB_QPS_RESET;

	/* Before firmware can give the number to a QP on the same CQs. */
	if (qp->reported_as)
		mlx5r_qp_leave_cqs(qp);

	err = mlx5r_cmd_destroy(mdev, MLX5_CMD_OP_DESTROY_QP, qp->qpn, insist);
	if (!err || qp->state == IB_QPS_RESET)
		mlx5r_qp_note_set(qp, 0);
	mutex_unlock(&qp->lock);
	return err;
}

/*
 * ib_core undoes such a QP with a bare udata, and takes no error. Adding a QP
 * to the resource tracker is its last step, even for one that is not listed.
 */
static bool was_never_handed_out(const struct ib_qp *ibqp)
{
	return !ibqp->res.valid;
}

static int destroy(struct mlx5r_qp *qp, bool insist)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(qp->ibqp.device);
	int err;

	if (qp->type == MLX5R_QPT_DCT)
		return mlx5r_dct_destroy(qp, insist);
	if (qp->raw)
		return mlx5r_raw_qp_destroy(qp, insist);
	if (qp->gsi) {
		mlx5r_gsi_destroy(qp->gsi);
		return 0;
	}

	err = mlx5r_finish_destroy(dev, destroy_in_firmware(qp, insist), insist,
				   &qp->ring, "QP", qp->qpn);
	if (err)
		return err;

	/* Firmware may have given the number to another QP by now. */
	xa_cmpxchg_irq(&dev->qps, qp->qpn, &qp->ibqp, NULL, 0);
	release(qp, qp->ring.context);
	return 0;
}

int mlx5r_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	bool insist = was_never_handed_out(ibqp) || verbena_is_teardown(udata);
	struct mlx5r_qp *qp = to_mlx5r_qp(ibqp);
	int err;

	/* ib_core has let go of the counter, even if unbinding failed. */
	mutex_lock(&qp->lock);
	ibqp->counter = NULL;
	qp->bound_set = 0;
	qp->is_going = true;
	mutex_unlock(&qp->lock);

	err = destroy(qp, insist);
	if (err) {
		mutex_lock(&qp->lock);
		qp->is_going = false;
		mutex_unlock(&qp->lock);
	}
	return err;
}
