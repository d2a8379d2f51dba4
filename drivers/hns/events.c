// SPDX-License-Identifier: GPL-2.0
/* Hands the device's events to their objects, and notices when it has died. */
#include <core/event.h>

#include "queues.h"

#define WATCH_PERIOD (HZ / 10)
/* In periods. A reset that takes longer may never end. */
#define PATIENCE 300

static struct hns_dev *dev_of(struct hns_fw *fw)
{
	return container_of(fw, struct hns_dev, fw);
}

static void notify(struct hns_cq *cq)
{
	if (cq->ibcq.comp_handler)
		cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
}

static void completed(struct hns_fw *fw, u32 vector, u32 cqn)
{
	struct xarray *cqs = &dev_of(fw)->vectors[vector].cqs;
	unsigned long flags;
	struct hns_cq *cq;

	xa_lock_irqsave(cqs, flags);
	cq = xa_load(cqs, cqn);
	if (cq) {
		WRITE_ONCE(cq->sequence, cq->sequence + 1);
		atomic_set(&cq->is_armed, false);
		notify(cq);
	}
	xa_unlock_irqrestore(cqs, flags);
}

/* Does in the place of a dead device what its interrupt would have done. */
void hns_cq_notify_if_armed(struct ib_cq *ibcq)
{
	struct hns_cq *cq = to_hns_cq(ibcq);
	struct xarray *cqs = &to_hns_dev(ibcq->device)->vectors[cq->vector].cqs;

	local_bh_disable();
	xa_lock_irq(cqs);
	if (atomic_xchg(&cq->is_armed, false))
		notify(cq);
	xa_unlock_irq(cqs);
	/* This runs the softirq that a handler has raised. */
	local_bh_enable();
}

static void cq_failed(struct hns_dev *dev, u32 cqn)
{
	unsigned long flags;
	struct hns_cq *cq;
	u32 vector;

	for (vector = 0; vector < dev->fw.caps.ceqs; vector++) {
		struct xarray *cqs = &dev->vectors[vector].cqs;

		xa_lock_irqsave(cqs, flags);
		cq = xa_load(cqs, cqn);
		if (cq)
			verbena_report_cq_error(&cq->ibcq);
		xa_unlock_irqrestore(cqs, flags);
	}
}

static void qp_event(struct hns_dev *dev, u32 qpn, enum ib_event_type type)
{
	bool is_error = type != IB_EVENT_COMM_EST &&
			type != IB_EVENT_QP_LAST_WQE_REACHED;
	unsigned long flags;
	struct hns_qp *qp;

	xa_lock_irqsave(&dev->qps, flags);
	qp = xa_load(&dev->qps, qpn);
	if (qp && is_error)
		hns_qp_flush_soon(qp);
	if (qp)
		verbena_report_qp_event(&qp->ibqp, type);
	xa_unlock_irqrestore(&dev->qps, flags);
}

static void happened(struct hns_fw *fw, u8 event, u32 number)
{
	struct hns_dev *dev = dev_of(fw);

	switch (event) {
	case HNS_EVENT_ESTABLISHED:
		return qp_event(dev, number, IB_EVENT_COMM_EST);
	case HNS_EVENT_LAST_WQE:
		return qp_event(dev, number, IB_EVENT_QP_LAST_WQE_REACHED);
	case HNS_EVENT_QP_FATAL:
		return qp_event(dev, number, IB_EVENT_QP_FATAL);
	case HNS_EVENT_INVALID_REQUEST:
		return qp_event(dev, number, IB_EVENT_QP_REQ_ERR);
	case HNS_EVENT_ACCESS_ERROR:
	case HNS_EVENT_WRONG_XRCD:
	case HNS_EVENT_BAD_XRC_HEADER:
		return qp_event(dev, number, IB_EVENT_QP_ACCESS_ERR);
	case HNS_EVENT_SRQ_LIMIT:
		return verbena_report_srq_event(&dev->srqs, number,
						IB_EVENT_SRQ_LIMIT_REACHED);
	case HNS_EVENT_SRQ_FATAL:
		return verbena_report_srq_event(&dev->srqs, number,
						IB_EVENT_SRQ_ERR);
	case HNS_EVENT_CQ_ACCESS_ERROR:
	case HNS_EVENT_CQ_OVERFLOW:
		return cq_failed(dev, number);
	default:
		dev_warn_ratelimited(fw->dev, "event %#x for queue %u\n", event,
				     number);
	}
}

static const struct hns_fw_listener listener = {
	.completed = completed,
	.happened = happened,
};

/* From now on, the driver completes whatever the kernel's QPs have posted. */
void hns_declare_death(struct hns_dev *dev)
{
	unsigned long qpn;
	struct hns_qp *qp;

	WRITE_ONCE(dev->is_dead, true);
	xa_lock_irq(&dev->qps);
	xa_for_each(&dev->qps, qpn, qp) {
		if (!qp->is_user)
			hns_qp_flush_soon(qp);
	}
	xa_unlock_irq(&dev->qps);
}

static void watch(struct work_struct *work)
{
	struct hns_dev *dev =
		container_of(work, struct hns_dev, death_watch.work);

	if (hns_is_down(&dev->fw) && !dev->patience--) {
		hns_declare_death(dev);
		return;
	}

	/* The period to come is for the last of its DMA. */
	if (hns_has_forgotten(&dev->fw))
		dev->patience = 0;
	hns_watch_for_death(dev);
}

/*
 * Kernel users wait for their last completions, also during a reset whose end
 * the driver is not told of. The caller cancels the watch.
 */
void hns_watch_for_death(struct hns_dev *dev)
{
	if (!READ_ONCE(dev->is_dead))
		queue_delayed_work(dev->flushes, &dev->death_watch,
				   WATCH_PERIOD);
}

int hns_events_init(struct hns_dev *dev)
{
	/* Firmware has yet to say how many of these get a CEQ. */
	unsigned int i, vectors = hns_nic_vectors(&dev->fw);

	dev->vectors = kvzalloc_objs(*dev->vectors, vectors);
	if (!dev->vectors)
		return -ENOMEM;

	dev->flushes =
		alloc_workqueue("hns-flush", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!dev->flushes) {
		kvfree(dev->vectors);
		return -ENOMEM;
	}

	for (i = 0; i < vectors; i++)
		xa_init_flags(&dev->vectors[i].cqs, XA_FLAGS_LOCK_IRQ);
	xa_init_flags(&dev->qps, XA_FLAGS_LOCK_IRQ);
	xa_init_flags(&dev->srqs, XA_FLAGS_LOCK_IRQ);
	INIT_DELAYED_WORK(&dev->death_watch, watch);
	dev->patience = PATIENCE;
	dev->fw.listener = &listener;
	return 0;
}

void hns_events_destroy(struct hns_dev *dev)
{
	destroy_workqueue(dev->flushes);
	kvfree(dev->vectors);
}
