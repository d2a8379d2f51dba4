// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. */
#include "queues.h"

/* What the pointer pages of an SRQ's two buffers are sized for. */
#define MOST_ENTRIES	 SZ_16M
#define NOMINAL_WQE_SIZE 64

static int size_srq(struct hns_dev *dev, struct hns_srq *srq,
		    struct ib_srq_init_attr *init, bool is_user)
{
	struct ib_srq_attr *attr = &init->attr;
	int err;

	if (init->srq_type != IB_SRQT_BASIC && init->srq_type != IB_SRQT_XRC)
		return verbena_refuse(dev, -EOPNOTSUPP, "no SRQs of type %d",
				      init->srq_type);
	if (attr->max_wr > dev->fw.caps.max_srq_wqes || !attr->max_sge)
		return verbena_refuse(dev, -EINVAL, "%u WQEs of %u SGEs",
				      attr->max_wr, attr->max_sge);

	err = hns_size_receives(dev, &srq->wq, attr->max_sge,
				dev->fw.caps.srq_sges, is_user);
	if (err)
		return err;

	srq->wq.depth = roundup_pow_of_two(max(attr->max_wr, 1U));
	*attr = (struct ib_srq_attr){
		.max_wr = srq->wq.depth,
		.max_sge = srq->wq.sges,
	};
	return 0;
}

static int alloc_buffers(struct hns_dev *dev, struct hns_srq *srq,
			 struct ib_udata *udata)
{
	struct hns_roce_ib_create_srq request = {
		.req_cap_flags = HNS_ROCE_SRQ_CAP_RECORD_DB,
	};
	struct hns_wq *wq = &srq->wq;
	struct hns_shape shape;
	int err;

	if (udata) {
		err = ib_copy_validate_udata_in(udata, request, que_addr);
	} else {
		srq->posted = bitmap_zalloc(wq->depth, GFP_KERNEL);
		err = srq->posted ? hns_wq_alloc_ids(wq) : -ENOMEM;
	}
	if (err)
		return err;

	shape = hns_ring_shape(dev, wq->depth * HNS_SRQ_INDEX_SIZE,
			       MOST_ENTRIES, HNS_SRQ_INDEX_SIZE);
	srq->ring = hns_ring_buffer(dev, &shape, udata, request.que_addr);
	if (IS_ERR(srq->ring))
		return PTR_ERR(srq->ring);

	shape = hns_ring_shape(dev, wq->depth * wq->wqe_size, MOST_ENTRIES,
			       NOMINAL_WQE_SIZE);
	srq->wqes = hns_ring_buffer(dev, &shape, udata, request.buf_addr);
	if (IS_ERR(srq->wqes))
		return PTR_ERR(srq->wqes);

	if (!hns_has(&dev->fw, HNS_HAS_SRQ_RECORD) ||
	    !(request.req_cap_flags & HNS_ROCE_SRQ_CAP_RECORD_DB))
		return 0;
	return hns_ring_add_record(dev, srq->ring, udata, request.db_addr);
}

static void free_buffers(struct hns_dev *dev, struct hns_srq *srq)
{
	hns_buffer_release(&dev->fw, srq->wqes, srq->object.is_held);
	hns_buffer_release(&dev->fw, srq->ring, srq->object.is_held);
	kvfree(srq->wq.wr_ids);
	bitmap_free(srq->posted);
}

static int respond(struct hns_srq *srq, struct ib_udata *udata)
{
	struct hns_roce_ib_create_srq_resp resp = {
		.srqn = srq->object.number,
		.cap_flags =
			srq->ring->record ? HNS_ROCE_RSP_SRQ_CAP_RECORD_DB : 0,
	};

	return udata ? ib_respond_udata(udata, resp) : 0;
}

static int create_in_firmware(struct hns_dev *dev, struct hns_srq *srq)
{
	const struct hns_placement *ring = &srq->ring->place;
	__le32 context[HNS_CONTEXT_WORDS] = {};
	struct ib_srq *ibsrq = &srq->ibsrq;

	hns_set(context, HNS_SRQC_STATE, HNS_STATE_VALID);
	hns_set(context, HNS_SRQC_NUMBER, srq->object.number);
	hns_set(context, HNS_SRQC_PD, hns_pdn(ibsrq->pd));
	hns_set(context, HNS_SRQC_LOG_DEPTH, ilog2(srq->wq.depth));
	hns_set(context, HNS_SRQC_LOG_SGES,
		ilog2(srq->wq.wqe_size / HNS_SGE_SIZE));
	if (ibsrq->srq_type == IB_SRQT_XRC) {
		srq->xrcd = to_hns_xrcd(ibsrq->ext.xrc.xrcd)->object.number;
		hns_set(context, HNS_SRQC_IS_XRC, true);
		hns_set(context, HNS_SRQC_XRCD, srq->xrcd);
		hns_set(context, HNS_SRQC_XRC_CQ, hns_cqn(ibsrq->ext.cq));
	}

	hns_set(context, HNS_SRQC_WQE_HOPS, dev->fw.caps.buffer_hops);
	hns_set_place(context, HNS_SRQC_WQE_, &srq->wqes->place);
	hns_set(context, HNS_SRQC_RING_HOPS, dev->fw.caps.buffer_hops);
	hns_set_place(context, HNS_SRQC_RING_, ring);
	hns_set_page(context, HNS_SRQC_RING_FIRST_PAGE, ring->starts[0][0]);
	hns_set_page(context, HNS_SRQC_RING_SECOND_PAGE, ring->starts[0][1]);
	hns_set(context, HNS_SRQC_HAS_RECORD, !!srq->ring->record);
	hns_set(context, HNS_SRQC_RECORD,
		srq->ring->record_address >> HNS_RECORD_SHIFT);
	return hns_object_create(dev, &srq->object, context);
}

static void release(struct hns_dev *dev, struct hns_srq *srq)
{
	struct ib_srq *ibsrq = &srq->ibsrq;

	if (srq->object.is_held)
		hns_hold(&to_hns_pd(ibsrq->pd)->object);
	if (srq->object.is_held && ibsrq->srq_type == IB_SRQT_XRC) {
		hns_hold(&to_hns_xrcd(ibsrq->ext.xrc.xrcd)->object);
		hns_hold(&to_hns_cq(ibsrq->ext.cq)->object);
	}

	xa_erase_irq(&dev->srqs, srq->object.number);
	hns_object_remove(dev, &srq->object);
	free_buffers(dev, srq);
}

static int hns_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			  struct ib_udata *udata)
{
	struct hns_dev *dev = to_hns_dev(ibsrq->device);
	struct hns_srq *srq = to_hns_srq(ibsrq);
	int err;

	spin_lock_init(&srq->wq.lock);
	err = size_srq(dev, srq, init, udata) ?: alloc_buffers(dev, srq, udata);
	if (!err)
		err = hns_object_add(dev, &srq->object, HNS_SRQ, HNS_ANY_BANK);
	if (err) {
		free_buffers(dev, srq);
		return err;
	}

	err = xa_insert_irq(&dev->srqs, srq->object.number, ibsrq, GFP_KERNEL);
	if (!err)
		err = respond(srq, udata) ?: create_in_firmware(dev, srq);
	if (err)
		release(dev, srq);
	return err;
}

static int hns_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct hns_dev *dev = to_hns_dev(ibsrq->device);
	struct hns_srq *srq = to_hns_srq(ibsrq);
	int err = hns_object_destroy(dev, &srq->object, udata);

	if (!err)
		release(dev, srq);
	return err;
}

static int hns_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			  enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct hns_dev *dev = to_hns_dev(ibsrq->device);
	struct hns_srq *srq = to_hns_srq(ibsrq);

	if (mask & IB_SRQ_MAX_WR)
		return verbena_refuse(dev, -EOPNOTSUPP, "SRQs keep their size");
	if (!(mask & IB_SRQ_LIMIT))
		return 0;
	if (attr->srq_limit > srq->wq.depth)
		return verbena_refuse(dev, -EINVAL, "a limit beyond the SRQ");

	return hns_mail_modify(&dev->fw, HNS_MAIL_MODIFY_SRQ,
			       srq->object.number, HNS_SRQC_LIMIT,
			       attr->srq_limit);
}

static int hns_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct hns_srq *srq = to_hns_srq(ibsrq);
	__le32 context[HNS_CONTEXT_WORDS];
	int err;

	err = hns_mail_query(&to_hns_dev(ibsrq->device)->fw, HNS_MAIL_QUERY_SRQ,
			     srq->object.number, context, sizeof(context));
	if (err)
		return err;

	attr->max_wr = srq->wq.depth;
	attr->max_sge = srq->wq.sges;
	attr->srq_limit = hns_get(context, HNS_SRQC_LIMIT);
	return 0;
}

const struct ib_device_ops hns_srq_ops = {
	.create_srq = hns_create_srq,
	.modify_srq = hns_modify_srq,
	.query_srq = hns_query_srq,
	.destroy_srq = hns_destroy_srq,
	.post_srq_recv = hns_post_srq_recv,
	INIT_RDMA_OBJ_SIZE(ib_srq, hns_srq, ibsrq),
};
