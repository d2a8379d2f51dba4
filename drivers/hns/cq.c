// SPDX-License-Identifier: GPL-2.0
/* Completion queues. */
#include "queues.h"

#define ENDS_WITH(type, member) offsetofend(struct type, member)

static int size_cq(struct hns_dev *dev, struct hns_cq *cq,
		   const struct ib_cq_init_attr *attr)
{
	const struct hns_caps *caps = &dev->fw.caps;

	if (attr->flags)
		return verbena_refuse(dev, -EOPNOTSUPP, "CQ flags %#x",
				      attr->flags);
	if (!attr->cqe || attr->cqe > caps->max_cqes)
		return verbena_refuse(dev, -EINVAL, "%u CQEs", attr->cqe);
	if (attr->comp_vector >= caps->ceqs)
		return verbena_refuse(dev, -EINVAL, "no vector %u",
				      attr->comp_vector);

	cq->depth = roundup_pow_of_two(max(attr->cqe, caps->min_cqes));
	cq->ibcq.cqe = cq->depth - 1;
	cq->cqe_size = caps->cqe_size;
	cq->vector = attr->comp_vector;
	return 0;
}

static int read_request(struct hns_dev *dev, struct hns_cq *cq,
			struct hns_roce_ib_create_cq *request,
			struct ib_udata *udata)
{
	int err = ib_copy_validate_udata_in(udata, *request, db_addr);

	if (err)
		return err;

	if (udata->inlen < ENDS_WITH(hns_roce_ib_create_cq, cqe_size))
		request->cqe_size = HNS_CQE_SIZE;
	if (request->cqe_size != HNS_CQE_SIZE &&
	    request->cqe_size != dev->fw.caps.cqe_size)
		return verbena_refuse(dev, -EINVAL, "CQEs of %u bytes",
				      request->cqe_size);

	cq->cqe_size = request->cqe_size;
	return 0;
}

static int alloc_ring(struct hns_dev *dev, struct hns_cq *cq,
		      struct ib_udata *udata)
{
	const struct hns_caps *caps = &dev->fw.caps;
	struct hns_roce_ib_create_cq request = {};
	struct hns_shape shape;
	int err;

	err = udata ? read_request(dev, cq, &request, udata) : 0;
	if (err)
		return err;

	shape = hns_ring_shape(dev, (size_t)cq->depth * cq->cqe_size,
			       caps->max_cqes, caps->cqe_size);
	cq->buffer = hns_ring_buffer(dev, &shape, udata, request.buf_addr);
	if (IS_ERR(cq->buffer))
		return PTR_ERR(cq->buffer);

	/* A library that cannot be told of a record keeps none. */
	if (!hns_has(&dev->fw, HNS_HAS_CQ_RECORD) ||
	    (udata &&
	     udata->outlen < ENDS_WITH(hns_roce_ib_create_cq_resp, cap_flags)))
		return 0;
	return hns_ring_add_record(dev, cq->buffer, udata, request.db_addr);
}

static unsigned long banks_for(struct hns_dev *dev, struct ib_udata *udata)
{
	if (!hns_has(&dev->fw, HNS_HAS_CONTEXT_BANKS))
		return HNS_ANY_BANK;
	return BIT(udata ? hns_context_of(udata)->cq_bank : 0);
}

static int respond(struct hns_cq *cq, struct ib_udata *udata)
{
	struct hns_roce_ib_create_cq_resp resp = {
		.cqn = cq->object.number,
		.cap_flags = cq->buffer->record ? HNS_ROCE_CQ_FLAG_RECORD_DB :
						  0,
	};

	return udata ? ib_respond_udata(udata, resp) : 0;
}

static int create_in_firmware(struct hns_dev *dev, struct hns_cq *cq)
{
	const struct hns_placement *place = &cq->buffer->place;
	__le32 context[HNS_CONTEXT_WORDS] = {};

	hns_set(context, HNS_CQC_STATE, HNS_STATE_VALID);
	hns_set(context, HNS_CQC_NUMBER, cq->object.number);
	hns_set(context, HNS_CQC_CEQ, cq->vector);
	hns_set(context, HNS_CQC_LOG_DEPTH, ilog2(cq->depth));
	hns_set(context, HNS_CQC_LONG_ENTRIES,
		cq->cqe_size == HNS_LONG_ENTRY_SIZE);
	hns_set(context, HNS_CQC_STASHES,
		hns_has(&dev->fw, HNS_HAS_CACHE_STASH));

	hns_set(context, HNS_CQC_HOPS, dev->fw.caps.buffer_hops);
	hns_set_place(context, HNS_CQC_, place);
	hns_set_page(context, HNS_CQC_FIRST_PAGE, place->starts[0][0]);
	hns_set_page(context, HNS_CQC_SECOND_PAGE, place->starts[0][1]);
	hns_set(context, HNS_CQC_HAS_RECORD, !!cq->buffer->record);
	hns_set(context, HNS_CQC_RECORD,
		cq->buffer->record_address >> HNS_RECORD_SHIFT);
	return hns_object_create(dev, &cq->object, context);
}

static void release(struct hns_dev *dev, struct hns_cq *cq)
{
	xa_erase_irq(&dev->vectors[cq->vector].cqs, cq->object.number);
	hns_object_remove(dev, &cq->object);
	hns_buffer_release(&dev->fw, cq->buffer, cq->object.is_held);
}

/* @attrs is NULL for the kernel's CQs. */
int hns_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		  struct uverbs_attr_bundle *attrs)
{
	struct ib_udata *udata = attrs ? &attrs->driver_udata : NULL;
	struct hns_dev *dev = to_hns_dev(ibcq->device);
	struct hns_cq *cq = to_hns_cq(ibcq);
	int err;

	spin_lock_init(&cq->lock);
	xa_init_flags(&cq->qps, XA_FLAGS_LOCK_IRQ);
	cq->sequence = 1;

	err = size_cq(dev, cq, attr) ?: alloc_ring(dev, cq, udata);
	if (!err)
		err = hns_object_add(dev, &cq->object, HNS_CQ,
				     banks_for(dev, udata));
	if (err) {
		hns_buffer_release(&dev->fw, cq->buffer, false);
		return err;
	}

	/* Events for the last CQ of this number must not find the new one. */
	hns_ceq_catch_up(&dev->fw, cq->vector);
	err = xa_insert_irq(&dev->vectors[cq->vector].cqs, cq->object.number,
			    cq, GFP_KERNEL);
	if (!err)
		err = respond(cq, udata) ?: create_in_firmware(dev, cq);
	if (err)
		release(dev, cq);
	return err;
}

int hns_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct hns_dev *dev = to_hns_dev(ibcq->device);
	struct hns_cq *cq = to_hns_cq(ibcq);
	int err = hns_object_destroy(dev, &cq->object, udata);

	if (!err)
		release(dev, cq);
	return err;
}

static int hns_modify_cq(struct ib_cq *ibcq, u16 count, u16 period_us)
{
	struct hns_fw *fw = &to_hns_dev(ibcq->device)->fw;
	u32 period = period_us;

	if (hns_has(fw, HNS_HAS_FAST_CLOCK))
		period = min_t(u32, period, HNS_MAX_FAST_PERIOD_US) *
			 NSEC_PER_USEC;
	return hns_mail_modify(fw, HNS_MAIL_MODIFY_CQ, hns_cqn(ibcq),
			       HNS_CQC_MODERATION, period << 16 | count);
}

const struct ib_device_ops hns_cq_ops = {
	.modify_cq = hns_modify_cq,
	.destroy_cq = hns_destroy_cq,
	.poll_cq = hns_poll_cq,
	.req_notify_cq = hns_arm_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, hns_cq, ibcq),
};
