// SPDX-License-Identifier: GPL-2.0
/*
 * The details that "rdma resource" shows. A queue may be in the middle of its
 * destruction, so nothing here follows a pointer of the driver's.
 */
#include <net/netlink.h>
#include <rdma/restrack.h>

#include "queues.h"

struct detail {
	const char *name;
	u32 value;
};

static int put_details(struct sk_buff *message, const struct detail *details,
		       int (*put)(struct sk_buff *, const char *, u32))
{
	struct nlattr *nest = nla_nest_start(message, RDMA_NLDEV_ATTR_DRIVER);

	if (!nest)
		return -EMSGSIZE;

	for (; details->name; details++) {
		if (put(message, details->name, details->value)) {
			nla_nest_cancel(message, nest);
			return -EMSGSIZE;
		}
	}
	nla_nest_end(message, nest);
	return 0;
}

static int put_cq_details(struct sk_buff *message, struct ib_cq *ibcq)
{
	const struct hns_cq *cq = to_hns_cq(ibcq);
	const struct detail details[] = {
		{ "cq_depth", cq->depth },
		{ "cons_index", READ_ONCE(cq->consumer) },
		{ "cqe_size", cq->cqe_size },
		{ "arm_sn", READ_ONCE(cq->sequence) },
		{},
	};

	return put_details(message, details, rdma_nl_put_driver_u32);
}

static int put_qp_details(struct sk_buff *message, struct ib_qp *ibqp)
{
	const struct hns_qp *qp = to_hns_qp(ibqp);
	const struct detail details[] = {
		{ "sq_wqe_cnt", qp->sq.depth },
		{ "sq_max_gs", qp->sq.sges },
		{ "rq_wqe_cnt", qp->rq.depth },
		{ "rq_max_gs", qp->rq.wqe_size / HNS_SGE_SIZE },
		{ "ext_sge_sge_cnt", qp->extra.count },
		{},
	};

	return put_details(message, details, rdma_nl_put_driver_u32_hex);
}

static int put_mr_details(struct sk_buff *message, struct ib_mr *ibmr)
{
	const struct hns_mr_layout *layout = &to_hns_mr(ibmr)->layout;
	const struct detail details[] = {
		{ "pbl_hop_num", layout->hops },
		{ "ba_pg_shift", layout->pointer_shift },
		{ "buf_pg_shift", layout->page_shift },
		{},
	};

	return put_details(message, details, rdma_nl_put_driver_u32_hex);
}

int hns_put_srq_details(struct sk_buff *message, struct ib_srq *ibsrq)
{
	const struct hns_srq *srq = to_hns_srq(ibsrq);
	const struct detail details[] = {
		{ "srqn", srq->object.number },
		{ "wqe_cnt", srq->wq.depth },
		{ "max_gs", srq->wq.wqe_size / HNS_SGE_SIZE },
		{ "xrcdn", srq->xrcd },
		{},
	};

	return put_details(message, details, rdma_nl_put_driver_u32_hex);
}

static int put_context(struct sk_buff *message, struct ib_device *ibdev,
		       u8 query, const struct hns_object *object)
{
	u8 context[HNS_CONTEXT_SIZE];
	int err;

	err = hns_mail_query(&to_hns_dev(ibdev)->fw, query, object->number,
			     context, sizeof(context));
	if (err)
		return err;
	return nla_put(message, RDMA_NLDEV_ATTR_RES_RAW, sizeof(context),
		       context);
}

static int put_raw_cq(struct sk_buff *message, struct ib_cq *ibcq)
{
	return put_context(message, ibcq->device, HNS_MAIL_QUERY_CQ,
			   &to_hns_cq(ibcq)->object);
}

static int put_raw_mr(struct sk_buff *message, struct ib_mr *ibmr)
{
	return put_context(message, ibmr->device, HNS_MAIL_QUERY_MR,
			   &to_hns_mr(ibmr)->object);
}

int hns_put_raw_srq(struct sk_buff *message, struct ib_srq *ibsrq)
{
	return put_context(message, ibsrq->device, HNS_MAIL_QUERY_SRQ,
			   &to_hns_srq(ibsrq)->object);
}

/* Has HIP09's sizes on either revision. What is not to be had stays zero. */
static int put_raw_qp(struct sk_buff *message, struct ib_qp *ibqp)
{
	struct hns_fw *fw = &to_hns_dev(ibqp->device)->fw;
	struct hns_qp *qp = to_hns_qp(ibqp);
	u32 scc = qp->congestion == HNS_DIP ?
			  READ_ONCE(qp->settings.destination) :
			  qp->object.number;
	struct {
		u8 qp[HNS_QPC_SIZE_HIP09];
		u8 scc[HNS_SCC_SIZE_HIP09];
	} contexts = {};
	int err;

	err = hns_mail_query(fw, HNS_MAIL_QUERY_QP, qp->object.number,
			     contexts.qp, fw->caps.entry_sizes[HNS_QP_TABLE]);
	if (err)
		return err;

	if (scc && hns_has(fw, HNS_HAS_FLOW_CONTROL))
		hns_mail_query(fw, HNS_MAIL_QUERY_SCC, scc, contexts.scc,
			       sizeof(contexts.scc));
	return nla_put(message, RDMA_NLDEV_ATTR_RES_RAW, sizeof(contexts),
		       &contexts);
}

const struct ib_device_ops hns_restrack_ops = {
	.fill_res_cq_entry = put_cq_details,
	.fill_res_qp_entry = put_qp_details,
	.fill_res_mr_entry = put_mr_details,
	.fill_res_cq_entry_raw = put_raw_cq,
	.fill_res_qp_entry_raw = put_raw_qp,
	.fill_res_mr_entry_raw = put_raw_mr,
};
