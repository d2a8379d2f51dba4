// SPDX-License-Identifier: GPL-2.0
/*
 * Creates and destroys QPs. Firmware has no command for either: a QP is the
 * context at its number, and is as good as gone in RESET.
 */
#include "queues.h"

#define QP_BANKS_PER_CQ_BANK (HNS_QP_BANKS / HNS_CQ_BANKS)
/* With HNS_HAS_HALF_THE_BANKS, only these can fetch extra SGEs. */
#define BANKS_WITH_EXTRA_SGES (BIT(1) | BIT(6))

/*
 * Whoever still maps a QP's window could post to the number's next QP. So both
 * hold the number: the first to go takes the mark, and the second finds none.
 */
static void let_go_of_number(struct ib_device *ibdev, u32 number)
{
	struct hns_object object = { .kind = HNS_QP, .number = number };
	struct hns_dev *dev = to_hns_dev(ibdev);

	if (!xa_erase(&dev->windows, number))
		hns_object_remove(dev, &object);
}

/* Offset 0 is the context's doorbells. */
static const struct verbena_mmap_terms window_terms = {
	.first_page = 1,
	.last_page = U32_MAX,
	.release = let_go_of_number,
};

/* A QP belongs in a bank beside that of its send CQ. */
static unsigned long banks_for(struct hns_dev *dev, struct hns_qp *qp,
			       const struct ib_qp_init_attr *attr)
{
	unsigned int cq_bank = hns_cqn(attr->send_cq) % HNS_CQ_BANKS;
	unsigned long banks = HNS_ANY_BANK;

	if (attr->send_cq)
		banks = GENMASK(QP_BANKS_PER_CQ_BANK - 1, 0)
			<< cq_bank * QP_BANKS_PER_CQ_BANK;
	if (hns_has(&dev->fw, HNS_HAS_HALF_THE_BANKS) &&
	    (hns_is_datagram(qp) || attr->cap.max_send_sge > HNS_WQE_BODY_SGES))
		banks &= BANKS_WITH_EXTRA_SGES;
	return banks;
}

static int take_number(struct hns_dev *dev, struct hns_qp *qp,
		       const struct ib_qp_init_attr *attr)
{
	int err = 0;

	if (attr->qp_type == IB_QPT_GSI)
		qp->object.number = HNS_GSI_NUMBER;
	else
		err = hns_object_add(dev, &qp->object, HNS_QP,
				     banks_for(dev, qp, attr));
	qp->ibqp.qp_num = qp->object.number;
	return err;
}

static void return_number(struct hns_qp *qp)
{
	if (qp->ibqp.qp_type != IB_QPT_GSI && !qp->object.is_held)
		let_go_of_number(qp->ibqp.device, qp->object.number);
}

/* The device goes on using the pages of QP and SCC contexts, so those stay. */
static int enter_tables(struct hns_fw *fw, struct hns_qp *qp)
{
	u32 qpn = qp->object.number;
	int err;

	err = hns_table_get(fw, &fw->tables[HNS_QP_TABLE], qpn, NULL);
	if (!err && hns_has(fw, HNS_HAS_FLOW_CONTROL))
		err = hns_table_get(fw, &fw->tables[HNS_SCC_TABLE], qpn, NULL);
	if (!err)
		err = hns_table_get(fw, &fw->sent_reads, qpn, &qp->sent_reads);
	if (err)
		return err;

	err = hns_table_get(fw, &fw->served_reads, qpn, &qp->served_reads);
	if (err)
		hns_table_put(fw, &fw->sent_reads, qpn);
	return err;
}

static void leave_tables(struct hns_fw *fw, struct hns_qp *qp)
{
	hns_table_put(fw, &fw->served_reads, qp->object.number);
	hns_table_put(fw, &fw->sent_reads, qp->object.number);
}

static u64 window_offset(const struct hns_qp *qp)
{
	return (u64)qp->object.number * HNS_DIRECT_WINDOW_SIZE;
}

static int find_sq_doorbell(struct hns_fw *fw, struct hns_qp *qp)
{
	if (!hns_has(fw, HNS_HAS_SQ_WINDOWS))
		qp->sq_doorbell = hns_kernel_doorbell(fw);
	else if (window_offset(qp) < pci_resource_len(fw->pdev, HNS_DIRECT_BAR))
		qp->sq_doorbell = fw->sq_windows + window_offset(qp);
	if (!qp->sq_doorbell)
		return verbena_refuse_ib(
			qp->ibqp.device, -EPROTO,
			"the QP's doorbell is outside its BAR");
	return 0;
}

static int offer_window(struct hns_qp *qp, struct hns_context *context)
{
	struct hns_dev *dev = to_hns_dev(qp->ibqp.device);
	u32 number = qp->object.number;
	int err;

	err = xa_insert(&dev->windows, number, xa_mk_value(0), GFP_KERNEL);
	if (err)
		return err;

	qp->window.id = number;
	err = verbena_mmap_offer_io(&qp->window, &context->ibcontext,
				    &dev->fw.pdev->resource[HNS_DIRECT_BAR],
				    window_offset(qp), HNS_DIRECT_WINDOW_SIZE,
				    VERBENA_MMAP_POSTED, &window_terms);
	if (err)
		let_go_of_number(qp->ibqp.device, number);
	return err;
}

static int respond(struct hns_fw *fw, struct hns_qp *qp, struct ib_udata *udata)
{
	struct hns_roce_ib_create_qp_resp resp = {};
	int err;

	if (hns_has(fw, HNS_HAS_DIRECT_WQE)) {
		err = offer_window(qp, hns_context_of(udata));
		if (err)
			return err;

		resp.cap_flags |= HNS_ROCE_QP_CAP_DIRECT_WQE;
		resp.dwqe_mmap_key = verbena_mmap_key(&qp->window);
	}

	if (qp->buffer->record)
		resp.cap_flags |= HNS_ROCE_QP_CAP_RQ_RECORD_DB;
	if (qp->sq_record.cpu)
		resp.cap_flags |= HNS_ROCE_QP_CAP_SQ_RECORD_DB;
	if (hns_has(fw, HNS_HAS_OWNER_DOORBELL))
		resp.cap_flags |= HNS_ROCE_QP_CAP_OWNER_DB;
	return ib_respond_udata(udata, resp);
}

static int join_cq(struct ib_cq *ibcq, struct hns_qp *qp)
{
	if (!ibcq || qp->is_user)
		return 0;
	return xa_err(xa_store_irq(&to_hns_cq(ibcq)->qps, qp->object.number, qp,
				   GFP_KERNEL));
}

/* Lets events and completions find the QP. */
static int publish(struct hns_dev *dev, struct hns_qp *qp)
{
	int err = join_cq(qp->ibqp.send_cq, qp);

	if (!err)
		err = join_cq(qp->ibqp.recv_cq, qp);
	if (err)
		return err;
	return xa_insert_irq(&dev->qps, qp->object.number, qp, GFP_KERNEL);
}

static void release(struct hns_dev *dev, struct hns_qp *qp)
{
	xa_cmpxchg_irq(&dev->qps, qp->object.number, qp, NULL, 0);
	hns_qp_leave_cqs(qp, true);
	cancel_delayed_work_sync(&qp->flush);
	verbena_mmap_withdraw(&qp->window);

	if (!qp->object.is_held) {
		hns_destination_put(dev, qp->settings.destination);
		leave_tables(&dev->fw, qp);
	}
	return_number(qp);
	hns_qp_free_queues(qp, qp->object.is_held);
}

static int read_request(struct hns_dev *dev, struct hns_qp *qp,
			const struct ib_qp_init_attr *attr,
			struct hns_roce_ib_create_qp *request,
			struct ib_udata *udata)
{
	int err = hns_check_qp_type(dev, attr->qp_type, udata);

	if (err)
		return err;
	if (attr->create_flags)
		return verbena_refuse(dev, -EOPNOTSUPP, "QP flags %#x",
				      attr->create_flags);

	qp->is_user = udata;
	qp->signals_all = attr->sq_sig_type == IB_SIGNAL_ALL_WR;
	if (attr->qp_type == IB_QPT_XRC_TGT)
		qp->xrcd = &to_hns_xrcd(attr->xrcd)->object;

	if (!udata) {
		qp->config = verbena_features_report(&dev->context_features) &
			     HNS_ROCE_EXSGE_FLAGS;
		return 0;
	}

	qp->config = hns_context_of(udata)->config;
	return ib_copy_validate_udata_in_cm(
		udata, *request, reserved,
		HNS_ROCE_CREATE_QP_MASK_CONGEST_TYPE);
}

int hns_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr,
		  struct ib_udata *udata)
{
	struct hns_dev *dev = to_hns_dev(ibqp->device);
	struct hns_roce_ib_create_qp request = {};
	struct hns_qp *qp = to_hns_qp(ibqp);
	struct hns_fw *fw = &dev->fw;
	int err;

	mutex_init(&qp->lock);
	spin_lock_init(&qp->sq.lock);
	spin_lock_init(&qp->rq.lock);
	INIT_DELAYED_WORK(&qp->flush, hns_qp_flush);

	err = read_request(dev, qp, attr, &request, udata) ?:
		      hns_choose_congestion(qp, &request);
	if (err)
		return err;

	err = hns_qp_alloc_queues(qp, attr, &request, udata) ?:
		      take_number(dev, qp, attr);
	if (err)
		goto free_queues;
	err = enter_tables(fw, qp);
	if (err)
		goto return_number;

	err = udata ? respond(fw, qp, udata) : find_sq_doorbell(fw, qp);
	if (!err)
		err = hns_scc_clear(fw, qp->object.number) ?: publish(dev, qp);
	if (err)
		release(dev, qp);
	return err;

return_number:
	return_number(qp);
free_queues:
	hns_qp_free_queues(qp, false);
	return err;
}

static void hold_what_it_names(struct hns_qp *qp)
{
	struct ib_qp *ibqp = &qp->ibqp;

	if (qp->xrcd)
		hns_hold(qp->xrcd);
	if (ibqp->pd)
		hns_hold(&to_hns_pd(ibqp->pd)->object);
	if (ibqp->srq)
		hns_hold(&to_hns_srq(ibqp->srq)->object);
	if (ibqp->send_cq)
		hns_hold(&to_hns_cq(ibqp->send_cq)->object);
	if (ibqp->recv_cq)
		hns_hold(&to_hns_cq(ibqp->recv_cq)->object);
}

static int stop(struct hns_dev *dev, struct hns_qp *qp, struct ib_udata *udata)
{
	int err = 0;

	mutex_lock(&qp->lock);
	if (qp->state != IB_QPS_RESET || qp->is_unsettled)
		err = hns_qp_move(qp, IB_QPS_RESET);
	if (hns_should_ask_again(dev, err, udata))
		err = hns_qp_move(qp, IB_QPS_RESET);
	/* A late command could bring it back. */
	if (!err && qp->is_unsettled && hns_mailbox_is_behind(&dev->fw))
		err = verbena_refuse(dev, -EBUSY,
				     "a late command may still change the QP");
	mutex_unlock(&qp->lock);

	err = hns_settle_destroy(dev, &qp->object, err, udata);
	if (qp->object.is_held)
		hold_what_it_names(qp);
	return err;
}

int hns_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct hns_dev *dev = to_hns_dev(ibqp->device);
	struct hns_qp *qp = to_hns_qp(ibqp);
	int err = 0;

	/* When the device goes, QP1 is left to the clearing of the function. */
	if (ibqp->qp_type == IB_QPT_GSI && !READ_ONCE(dev->is_in_service))
		hns_hold(&qp->object);
	else
		err = stop(dev, qp, udata);
	if (!err)
		release(dev, qp);
	return err;
}

const struct ib_device_ops hns_qp_ops = {
	.create_qp = hns_create_qp,
	.modify_qp = hns_modify_qp,
	.query_qp = hns_query_qp,
	.destroy_qp = hns_destroy_qp,
	.post_send = hns_post_send,
	.post_recv = hns_post_recv,
	INIT_RDMA_OBJ_SIZE(ib_qp, hns_qp, ibqp),
};
