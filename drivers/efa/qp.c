// SPDX-License-Identifier: GPL-2.0
/*
 * Creates and destroys UD and SRD queue pairs. The send queue is device
 * memory, the receive queue host memory, and the library posts to both.
 */
#include <core/udata.h>

#include "efa.h"

static int check_limits(struct efa_dev *dev, const struct ib_qp_cap *cap,
			const struct efa_ibv_create_qp *req)
{
	const struct efa_feature_queues *queues = &dev->fw.attrs.queues;
	const struct {
		const char *what;
		u32 asked;
		u32 most;
	} limits[] = {
		{ "sends", cap->max_send_wr,
		  le32_to_cpu(queues->max_sq_depth) },
		{ "send queue bytes", req->sq_ring_size,
		  le32_to_cpu(queues->max_llq_bytes) },
		{ "send SGEs", cap->max_send_sge,
		  le16_to_cpu(queues->max_send_sge) },
		{ "inline bytes", cap->max_inline_data,
		  dev->fw.attrs.max_inline },
		{ "receives", cap->max_recv_wr,
		  le32_to_cpu(queues->max_rq_depth) },
		{ "receive SGEs", cap->max_recv_sge,
		  le16_to_cpu(queues->max_recv_sge) },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(limits); i++) {
		if (limits[i].asked > limits[i].most)
			return verbena_refuse(dev, -EINVAL,
					      "%u %s; the most is %u",
					      limits[i].asked, limits[i].what,
					      limits[i].most);
	}
	return 0;
}

static int check_kind(struct efa_dev *dev, const struct ib_qp_init_attr *init,
		      const struct efa_ibv_create_qp *req)
{
	bool srd = init->qp_type == IB_QPT_DRIVER &&
		   req->driver_qp_type == EFA_QP_DRIVER_TYPE_SRD;

	if (!srd && init->qp_type != IB_QPT_UD)
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "QP type %d, subtype %u", init->qp_type,
				      req->driver_qp_type);

	if (init->srq || init->create_flags)
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "QP with an SRQ or with create flags");
	return 0;
}

/* Checks a request, and fills in all of its command but the RQ's address. */
static int parse(struct efa_qp *qp, const struct ib_qp_init_attr *init,
		 struct ib_udata *udata, struct efa_cmd_create_qp *cmd)
{
	struct efa_dev *dev = to_efa_dev(qp->ibqp.device);
	bool ud = init->qp_type == IB_QPT_UD;
	struct efa_ibv_create_qp req;
	u32 features;
	int err;

	err = ib_copy_validate_udata_in_cm(udata, req, driver_qp_type, 0);
	if (err)
		return err;

	if (memchr_inv(req.reserved_98, 0, sizeof(req.reserved_98)))
		return verbena_refuse(dev, -EINVAL,
				      "reserved QP bytes are set");

	err = efa_features_encode(dev, ud ? EFA_OBJECT_UD : EFA_OBJECT_SRD,
				  req.flags, &features);
	if (err)
		return err;

	err = check_limits(dev, &init->cap, &req);
	if (err)
		return err;

	err = check_kind(dev, init, &req);
	if (err)
		return err;

	*cmd = (struct efa_cmd_create_qp){
		.type = ud ? EFA_QP_UD : EFA_QP_SRD,
		.flags = features,
		.sl = req.sl,
		.pd = cpu_to_le16(to_efa_pd(qp->ibqp.pd)->pdn),
		.uar = cpu_to_le16(efa_context_of(udata)->uar),
		.send_cq = cpu_to_le32(to_efa_cq(init->send_cq)->cqn),
		.sq_bytes = cpu_to_le32(req.sq_ring_size),
		.sq_depth = cpu_to_le32(init->cap.max_send_wr),
		.recv_cq = cpu_to_le32(to_efa_cq(init->recv_cq)->cqn),
		.rq_bytes = cpu_to_le32(req.rq_ring_size),
		.rq_depth = cpu_to_le32(init->cap.max_recv_wr),
	};
	return 0;
}

/* Even after a failure, release() undoes this. */
static int publish(struct efa_qp *qp, const struct efa_cmd_create_qp *cmd,
		   const struct efa_reply_create_qp *reply,
		   struct efa_context *context)
{
	struct efa_dev *dev = to_efa_dev(qp->ibqp.device);
	int err;

	err = efa_offer_doorbell(&qp->sq_doorbell_map, context,
				 reply->sq_doorbell);
	if (err)
		return err;

	err = verbena_mmap_offer_io(&qp->sq_map, &context->ibcontext,
				    dev->fw.llq_bar,
				    le32_to_cpu(reply->llq_offset),
				    le32_to_cpu(cmd->sq_bytes),
				    VERBENA_MMAP_WRITE_COMBINED, NULL);
	if (err || !qp->rq.size)
		return err;

	err = efa_offer_doorbell(&qp->rq_doorbell_map, context,
				 reply->rq_doorbell);
	if (err)
		return err;

	return verbena_mmap_offer_ram(&qp->rq_map, &context->ibcontext,
				      qp->rq.pages, qp->rq.size);
}

/* Frees the host's side of a QP that the device does not have. */
static void release(struct efa_qp *qp)
{
	verbena_mmap_withdraw(&qp->rq_map);
	verbena_mmap_withdraw(&qp->rq_doorbell_map);
	verbena_mmap_withdraw(&qp->sq_map);
	verbena_mmap_withdraw(&qp->sq_doorbell_map);
	efa_queue_free(to_efa_dev(qp->ibqp.device), &qp->rq);
}

static int respond(const struct efa_qp *qp,
		   const struct efa_reply_create_qp *reply,
		   struct ib_udata *udata)
{
	struct efa_ibv_create_qp_resp resp = {
		.sq_db_mmap_key = verbena_mmap_key(&qp->sq_doorbell_map),
		.sq_db_offset = qp->sq_doorbell_map.offset,
		.llq_desc_mmap_key = verbena_mmap_key(&qp->sq_map),
		.llq_desc_offset = qp->sq_map.offset,
		.send_sub_cq_idx = le16_to_cpu(reply->send_sub_cq),
		.rq_db_mmap_key = verbena_mmap_key(&qp->rq_doorbell_map),
		.rq_db_offset = qp->rq_doorbell_map.offset,
		.rq_mmap_key = verbena_mmap_key(&qp->rq_map),
		.rq_mmap_size = qp->rq.size,
		.recv_sub_cq_idx = le16_to_cpu(reply->recv_sub_cq),
	};

	return ib_respond_udata(udata, resp);
}

static int destroy_in_firmware(struct efa_qp *qp, bool final)
{
	struct efa_cmd_qp cmd = { .handle = cpu_to_le32(qp->handle) };
	struct efa_command command = {
		.opcode = EFA_OP_DESTROY_QP,
		EFA_CMD(cmd),
	};

	return efa_admin_destroy(&to_efa_dev(qp->ibqp.device)->fw, &command,
				 final);
}

static int create_qp(struct efa_dev *dev, struct efa_qp *qp,
		     const struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct efa_reply_create_qp reply;
	struct efa_cmd_create_qp cmd;
	struct efa_command command = {
		.opcode = EFA_OP_CREATE_QP,
		EFA_CMD(cmd),
		EFA_REPLY(reply),
	};
	int err;

	err = parse(qp, init, udata, &cmd);
	if (err)
		return err;

	err = efa_queue_alloc(dev, &qp->rq, le32_to_cpu(cmd.rq_bytes),
			      DMA_TO_DEVICE);
	if (err)
		return err;

	cmd.rq_address = cpu_to_le64(qp->rq.dma);
	err = efa_admin_run(&dev->fw, &command);
	if (err)
		goto release;

	qp->handle = le32_to_cpu(reply.handle);
	qp->ibqp.qp_num = le16_to_cpu(reply.qpn);
	qp->cap = init->cap;
	qp->state = IB_QPS_RESET;
	mutex_init(&qp->lock);

	err = publish(qp, &cmd, &reply, efa_context_of(udata));
	if (err)
		goto destroy;

	err = respond(qp, &reply, udata);
	if (err)
		goto destroy;
	return 0;

destroy:
	destroy_in_firmware(qp, true);
release:
	release(qp);
	return err;
}

int efa_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		  struct ib_udata *udata)
{
	struct efa_dev *dev = to_efa_dev(ibqp->device);

	return efa_count_error(&dev->errors.create_qp,
			       create_qp(dev, to_efa_qp(ibqp), init, udata));
}

int efa_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct efa_qp *qp = to_efa_qp(ibqp);
	int err;

	err = destroy_in_firmware(qp, verbena_is_teardown(udata));
	if (!err)
		release(qp);
	return err;
}
