// SPDX-License-Identifier: GPL-2.0
/* The sizes and the memory of a QP's queues. libhns works out the same sizes. */
#include "queues.h"

#define SGES_PER_PAGE (BIT(HNS_PAGE_SHIFT) / HNS_SGE_SIZE)
#define BODY_BYTES    (HNS_WQE_BODY_SGES * HNS_SGE_SIZE)

/* Returns the depth of a queue for @wrs requests, or 0 if there is none. */
static u32 depth_for(const struct hns_caps *caps, u32 wrs)
{
	u32 least = max(wrs, caps->min_wqes);

	return wrs && least <= caps->max_wqes ? roundup_pow_of_two(least) : 0;
}

static int size_rq(struct hns_dev *dev, struct hns_qp *qp,
		   struct ib_qp_cap *cap)
{
	const struct hns_caps *caps = &dev->fw.caps;
	int err;

	if (cap->max_recv_wr && !qp->ibqp.srq && !hns_is_xrc(qp)) {
		qp->rq.depth = depth_for(caps, cap->max_recv_wr);
		if (!qp->rq.depth)
			return verbena_refuse(dev, -EINVAL, "%u receives",
					      cap->max_recv_wr);

		err = hns_size_receives(dev, &qp->rq, cap->max_recv_sge,
					caps->receive_sges, qp->is_user);
		if (err)
			return err;
	}

	cap->max_recv_wr = qp->rq.depth;
	cap->max_recv_sge = qp->rq.sges;
	return 0;
}

/* Makes room beyond the WQEs for SGEs and, where agreed, for inline data. */
static void size_sends(const struct hns_caps *caps, struct hns_qp *qp,
		       const struct ib_qp_cap *cap)
{
	u32 in_wqe = hns_is_datagram(qp) ? 0 : HNS_WQE_BODY_SGES;
	u32 bytes = min(cap->max_inline_data, caps->inline_bytes);
	u32 sges = max(cap->max_send_sge, 1U);
	u32 extra = sges - min(sges, in_wqe);

	bytes = bytes ? roundup_pow_of_two(bytes) : 0;
	qp->inline_bytes = min(bytes, caps->inline_bytes);

	if (qp->config & HNS_ROCE_EXSGE_FLAGS) {
		if (bytes / HNS_SGE_SIZE > in_wqe)
			extra = max(extra, bytes / HNS_SGE_SIZE);
		extra = extra ? roundup_pow_of_two(extra) : 0;
		sges = min(in_wqe + extra, caps->send_sges);
		qp->inline_bytes = max(qp->inline_bytes,
				       max(in_wqe, extra) * HNS_SGE_SIZE);
	} else if (!qp->is_user) {
		qp->inline_bytes = min_t(u32, qp->inline_bytes, BODY_BYTES);
	}
	if (!qp->is_user && hns_is_datagram(qp))
		qp->inline_bytes = 0;

	qp->sq.sges = sges;
	if (extra)
		qp->extra.count = max(roundup_pow_of_two(qp->sq.depth * extra),
				      SGES_PER_PAGE);
}

static int size_sq(struct hns_dev *dev, struct hns_qp *qp,
		   struct ib_qp_cap *cap,
		   const struct hns_roce_ib_create_qp *request)
{
	const struct hns_caps *caps = &dev->fw.caps;

	if (!qp->is_user)
		qp->sq.depth = depth_for(caps, cap->max_send_wr);
	else if (request->log_sq_bb_count <= ilog2(caps->max_wqes) &&
		 request->log_sq_stride == ilog2(HNS_SEND_WQE_SIZE))
		qp->sq.depth = BIT(request->log_sq_bb_count);
	if (!qp->sq.depth)
		return verbena_refuse(dev, -EINVAL, "no SQ has that size");
	if (cap->max_send_sge > caps->send_sges)
		return verbena_refuse(dev, -EINVAL, "%u send SGEs",
				      cap->max_send_sge);

	qp->sq.wqe_size = HNS_SEND_WQE_SIZE;
	size_sends(caps, qp, cap);
	cap->max_inline_data = qp->inline_bytes;
	if (!qp->is_user)
		cap->max_send_wr = qp->sq.depth;
	return 0;
}

/* Each section starts one of the device's pages, whatever the kernel's size. */
static struct hns_shape lay_out(const struct hns_caps *caps, struct hns_qp *qp)
{
	const size_t page = BIT(HNS_PAGE_SHIFT);
	size_t sq = DIV_ROUND_UP(qp->sq.depth * qp->sq.wqe_size, page);
	size_t sges = qp->extra.count / SGES_PER_PAGE;
	size_t rq = DIV_ROUND_UP(qp->rq.depth * qp->rq.wqe_size, page);

	qp->extra.offset = sq * page;
	qp->rq.offset = (sq + sges) * page;
	return (struct hns_shape){
		.page_shift = HNS_PAGE_SHIFT,
		.pointer_shift = PAGE_SHIFT,
		.sections[HNS_SQ_SECTION] = { sq, caps->sq_hops },
		.sections[HNS_SGE_SECTION] = { sges, caps->sge_hops },
		.sections[HNS_RQ_SECTION] = { rq, caps->rq_hops },
	};
}

static int add_records(struct hns_dev *dev, struct hns_qp *qp,
		       const struct hns_roce_ib_create_qp *request,
		       struct ib_udata *udata)
{
	int err = 0;

	/* A library that cannot be told of records keeps none. */
	if (!hns_has(&dev->fw, HNS_HAS_QP_RECORD) ||
	    (udata &&
	     udata->outlen <
		     offsetofend(struct hns_roce_ib_create_qp_resp, cap_flags)))
		return 0;

	if (udata && qp->can_send &&
	    udata->inlen >= offsetofend(typeof(*request), sdb_addr))
		err = verbena_record_pin(&qp->sq_record,
					 &hns_context_of(udata)->records,
					 request->sdb_addr, sizeof(__le32));
	if (!err && qp->rq.depth)
		err = hns_ring_add_record(dev, qp->buffer, udata,
					  request->db_addr);
	return err;
}

/* hns_qp_free_queues() also undoes a failure. */
int hns_qp_alloc_queues(struct hns_qp *qp, struct ib_qp_init_attr *attr,
			const struct hns_roce_ib_create_qp *request,
			struct ib_udata *udata)
{
	struct hns_dev *dev = to_hns_dev(qp->ibqp.device);
	struct hns_shape shape;
	int err;

	qp->can_send = attr->cap.max_send_wr;
	err = size_rq(dev, qp, &attr->cap) ?:
		      size_sq(dev, qp, &attr->cap, request);
	if (!err && !udata)
		err = hns_wq_alloc_ids(&qp->sq) ?: hns_wq_alloc_ids(&qp->rq);
	if (err)
		return err;

	shape = lay_out(&dev->fw.caps, qp);
	qp->buffer = hns_ring_buffer(dev, &shape, udata, request->buf_addr);
	if (IS_ERR(qp->buffer))
		return PTR_ERR(qp->buffer);
	return add_records(dev, qp, request, udata);
}

void hns_qp_free_queues(struct hns_qp *qp, bool still_reached)
{
	hns_buffer_release(&to_hns_dev(qp->ibqp.device)->fw, qp->buffer,
			   still_reached);
	verbena_record_unpin(&qp->sq_record);
	kvfree(qp->sq.wr_ids);
	kvfree(qp->rq.wr_ids);
}
