// SPDX-License-Identifier: GPL-2.0
/* Completion queues. The library polls and arms them itself. */
#include <linux/bitfield.h>
#include <rdma/ib_umem.h>

#include <core/udata.h>

#include "efa.h"

void efa_cq_notify(void *listener)
{
	struct ib_cq *ibcq = listener;

	ibcq->comp_handler(ibcq, ibcq->cq_context);
}

static int check_shape(struct efa_dev *dev, const struct ib_cq_init_attr *attr,
		       const struct efa_ibv_create_cq *req)
{
	const struct efa_feature_queues *limits = &dev->fw.attrs.queues;
	bool wide = req->cq_entry_size == EFA_CQE_WIDE_SIZE;

	if (!attr->cqe || attr->cqe > U16_MAX ||
	    attr->cqe > le32_to_cpu(limits->max_cq_depth))
		return verbena_refuse(dev, -EINVAL, "CQ of %u entries",
				      attr->cqe);

	if (!wide && req->cq_entry_size != EFA_CQE_SIZE)
		return verbena_refuse(dev, -EINVAL, "CQ entries of %u bytes",
				      req->cq_entry_size);

	if (!wide && (req->flags & EFA_CREATE_CQ_WITH_SGID))
		return verbena_refuse(dev, -EINVAL,
				      "source GIDs need wide CQEs");

	if (!req->num_sub_cqs ||
	    req->num_sub_cqs != le16_to_cpu(limits->sub_cqs))
		return verbena_refuse(dev, -EINVAL, "CQ of %u sub-CQs",
				      req->num_sub_cqs);
	return 0;
}

/* If a caller's buffer were ignored, it would poll memory that stays blank. */
static int refuse_own_buffer(struct efa_dev *dev, size_t size,
			     struct uverbs_attr_bundle *attrs)
{
	struct ib_umem *umem;

	umem = ib_umem_get_cq_buf(&dev->vdev.ibdev, attrs, size,
				  IB_ACCESS_LOCAL_WRITE);
	if (IS_ERR_OR_NULL(umem))
		return PTR_ERR_OR_ZERO(umem);

	ib_umem_release(umem);
	return verbena_refuse(dev, -EOPNOTSUPP, "CQ in the caller's memory");
}

/* Checks a request, and fills in all of its command but the address. */
static int parse(struct efa_dev *dev, struct efa_cq *cq,
		 const struct ib_cq_init_attr *attr, struct ib_udata *udata,
		 struct efa_cmd_create_cq *cmd)
{
	struct efa_ibv_create_cq req;
	u32 features;
	int err;

	if (attr->flags)
		return verbena_refuse(dev, -EOPNOTSUPP, "CQ flags %#x",
				      attr->flags);

	err = ib_copy_validate_udata_in_cm(udata, req, num_sub_cqs, 0);
	if (err)
		return err;

	if (memchr_inv(req.reserved_58, 0, sizeof(req.reserved_58)))
		return verbena_refuse(dev, -EINVAL,
				      "reserved CQ bytes are set");

	err = check_shape(dev, attr, &req);
	if (err)
		return err;

	err = efa_features_encode(dev, EFA_OBJECT_CQ, req.flags, &features);
	if (err)
		return err;

	*cmd = (struct efa_cmd_create_cq){
		.format = features |
			  FIELD_PREP(EFA_CQ_ENTRY_WORDS,
				     req.cq_entry_size / sizeof(u32)),
		.sub_cq_depth = cpu_to_le16(attr->cqe),
		.sub_cqs = cpu_to_le16(req.num_sub_cqs),
		.uar = cpu_to_le16(efa_context_of(udata)->uar),
	};

	/* ib_uverbs has checked the vector. */
	if (req.flags & EFA_CREATE_CQ_WITH_COMPLETION_CHANNEL) {
		cq->eq = &dev->fw.eqs[attr->comp_vector];
		cmd->mode = EFA_CQ_INTERRUPTS;
		cmd->eqn = cpu_to_le16(cq->eq->eqn);
	}
	return 0;
}

static size_t queue_size(const struct efa_cmd_create_cq *cmd)
{
	return FIELD_GET(EFA_CQ_ENTRY_WORDS, cmd->format) * sizeof(u32) *
	       le16_to_cpu(cmd->sub_cq_depth) * le16_to_cpu(cmd->sub_cqs);
}

/* Even after a failure, release() undoes this. */
static int publish(struct efa_cq *cq, const struct efa_reply_create_cq *reply,
		   struct efa_context *context)
{
	int err;

	err = verbena_mmap_offer_ram(&cq->queue_map, &context->ibcontext,
				     cq->queue.pages, cq->queue.size);
	if (!err && (le32_to_cpu(reply->flags) & EFA_CQ_DOORBELL_VALID))
		err = efa_offer_doorbell(&cq->doorbell_map, context,
					 reply->doorbell);
	if (!err && cq->eq)
		err = efa_eq_listen(cq->eq, cq->cqn, &cq->ibcq);
	return err;
}

/* Frees the host's side of a CQ that the device does not have. */
static void release(struct efa_dev *dev, struct efa_cq *cq)
{
	if (cq->eq)
		efa_eq_unlisten(cq->eq, cq->cqn, &cq->ibcq);
	verbena_mmap_withdraw(&cq->doorbell_map);
	verbena_mmap_withdraw(&cq->queue_map);
	efa_queue_free(dev, &cq->queue);
}

static int respond(const struct efa_cq *cq, struct ib_udata *udata)
{
	struct efa_ibv_create_cq_resp resp = {
		.cq_idx = cq->cqn,
		.q_mmap_key = verbena_mmap_key(&cq->queue_map),
		.q_mmap_size = cq->queue.size,
		.db_mmap_key = verbena_mmap_key(&cq->doorbell_map),
		.db_off = cq->doorbell_map.offset,
	};

	if (cq->doorbell_map.entry)
		resp.comp_mask = EFA_CREATE_CQ_RESP_DB_OFF;
	return ib_respond_udata(udata, resp);
}

static int create_cq(struct efa_dev *dev, struct efa_cq *cq,
		     const struct ib_cq_init_attr *attr,
		     struct uverbs_attr_bundle *attrs)
{
	struct ib_udata *udata = &attrs->driver_udata;
	struct efa_reply_create_cq reply;
	struct efa_cmd_create_cq cmd;
	struct efa_command command = {
		.opcode = EFA_OP_CREATE_CQ,
		EFA_CMD(cmd),
		EFA_REPLY(reply),
	};
	int err;

	err = parse(dev, cq, attr, udata, &cmd);
	if (err)
		return err;

	err = refuse_own_buffer(dev, queue_size(&cmd), attrs);
	if (err)
		return err;

	err = efa_queue_alloc(dev, &cq->queue, queue_size(&cmd),
			      DMA_FROM_DEVICE);
	if (err)
		return err;

	cmd.address = cpu_to_le64(cq->queue.dma);
	err = efa_admin_run(&dev->fw, &command);
	if (err)
		goto release;

	cq->cqn = le16_to_cpu(reply.cqn);
	cq->ibcq.cqe = attr->cqe;
	err = publish(cq, &reply, efa_context_of(udata));
	if (err)
		goto destroy;

	err = respond(cq, udata);
	if (err)
		goto destroy;
	return 0;

destroy:
	efa_admin_free_number(&dev->fw, EFA_OP_DESTROY_CQ, cq->cqn, true);
release:
	release(dev, cq);
	return err;
}

int efa_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		  struct uverbs_attr_bundle *attrs)
{
	struct efa_dev *dev = to_efa_dev(ibcq->device);

	return efa_count_error(&dev->errors.create_cq,
			       create_cq(dev, to_efa_cq(ibcq), attr, attrs));
}

int efa_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct efa_dev *dev = to_efa_dev(ibcq->device);
	struct efa_cq *cq = to_efa_cq(ibcq);
	int err;

	err = efa_admin_free_number(&dev->fw, EFA_OP_DESTROY_CQ, cq->cqn,
				    verbena_is_teardown(udata));
	if (!err)
		release(dev, cq);
	return err;
}
