// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware's asynchronous events, which mlx5_core forwards from its interrupt.
 * An object is used only under its array's lock, so once it has been taken out
 * of the array no event can reach it.
 */
#include <core/event.h>

#include "ethernet.h"

#define NUMBER(field) (be32_to_cpu(field) & MLX5R_NO_NUMBER)

/* ib_uverbs completes a work queue only after the driver has made it. */
static void tell_wq(struct ib_wq *wq)
{
	struct ib_event event = {
		.device = wq->device,
		.element.wq = wq,
		.event = IB_EVENT_WQ_FATAL,
	};

	if (READ_ONCE(wq->uobject))
		wq->event_handler(&event, wq->wq_context);
}

/* The Ethernet driver's queues are not in the array. */
static void tell_eth_queue(struct mlx5r_dev *dev, const struct mlx5_eqe *eqe)
{
	struct mlx5r_eth_queue *queue;
	unsigned long flags;

	xa_lock_irqsave(&dev->eth_queues, flags);
	queue = xa_load(&dev->eth_queues,
			mlx5r_eth_queue_key(eqe->data.qp_srq.type,
					    NUMBER(eqe->data.qp_srq.qp_srq_n)));
	if (queue && queue->wq)
		tell_wq(queue->wq);
	else if (queue)
		verbena_report_qp_event(queue->qp, IB_EVENT_QP_FATAL);
	xa_unlock_irqrestore(&dev->eth_queues, flags);
}

static void tell_qp(struct mlx5r_dev *dev, const struct mlx5_eqe *eqe,
		    enum ib_event_type type)
{
	unsigned long flags;
	struct ib_qp *qp;

	/* SQs and RQs have numbers of their own, and can only fail. */
	if (eqe->data.qp_srq.type != MLX5_EVENT_QUEUE_TYPE_QP) {
		if (type == IB_EVENT_QP_FATAL)
			tell_eth_queue(dev, eqe);
		return;
	}

	xa_lock_irqsave(&dev->qps, flags);
	qp = xa_load(&dev->qps, NUMBER(eqe->data.qp_srq.qp_srq_n));
	if (qp)
		verbena_report_qp_event(qp, type);
	xa_unlock_irqrestore(&dev->qps, flags);
}

static void tell_srq(struct mlx5r_dev *dev, const struct mlx5_eqe *eqe,
		     enum ib_event_type type)
{
	verbena_report_srq_event(&dev->srqs, NUMBER(eqe->data.qp_srq.qp_srq_n),
				 type);
}

static void dct_drained(struct mlx5r_dev *dev, const struct mlx5_eqe *eqe)
{
	struct mlx5r_dct *dct;
	unsigned long flags;

	xa_lock_irqsave(&dev->dcts, flags);
	dct = xa_load(&dev->dcts, NUMBER(eqe->data.dct.dctn));
	if (dct && READ_ONCE(dct->draining))
		WRITE_ONCE(dct->drained, true);
	xa_unlock_irqrestore(&dev->dcts, flags);
	wake_up_all(&dev->dct_drained);
}

static void port_changed(struct mlx5r_dev *dev, const struct mlx5_eqe *eqe)
{
	enum ib_event_type type;

	if (eqe->data.port.port >> 4 != MLX5R_PORT)
		return;

	mlx5r_forget_speed(dev);
	switch (eqe->sub_type) {
	case MLX5_PORT_CHANGE_SUBTYPE_ACTIVE:
		type = IB_EVENT_PORT_ACTIVE;
		break;
	case MLX5_PORT_CHANGE_SUBTYPE_DOWN:
	case MLX5_PORT_CHANGE_SUBTYPE_INITIALIZED:
		type = IB_EVENT_PORT_ERR;
		break;
	case MLX5_PORT_CHANGE_SUBTYPE_LID:
		type = IB_EVENT_LID_CHANGE;
		break;
	case MLX5_PORT_CHANGE_SUBTYPE_PKEY:
		type = IB_EVENT_PKEY_CHANGE;
		queue_work(ib_wq, &dev->pkeys_changed);
		break;
	case MLX5_PORT_CHANGE_SUBTYPE_GUID:
		type = IB_EVENT_GID_CHANGE;
		break;
	case MLX5_PORT_CHANGE_SUBTYPE_CLIENT_REREG:
		type = IB_EVENT_CLIENT_REREGISTER;
		break;
	default:
		return;
	}

	/* A RoCE port's state is that of its netdev. */
	if (dev->port.is_roce &&
	    (type == IB_EVENT_PORT_ACTIVE || type == IB_EVENT_PORT_ERR))
		return;
	verbena_report_port_event(&dev->vdev.ibdev, MLX5R_PORT, type);
}

/* Nobody may go on waiting for the device. */
static void release_waiters(struct mlx5r_dev *dev)
{
	struct mlx5r_cq *cq;
	unsigned long flags;

	wake_up_all(&dev->dct_drained);

	spin_lock_irqsave(&dev->kernel_cqs_lock, flags);
	list_for_each_entry(cq, &dev->kernel_cqs, in_device)
		mlx5r_cq_flush(cq);
	spin_unlock_irqrestore(&dev->kernel_cqs_lock, flags);
}

static void device_died(struct mlx5r_dev *dev)
{
	release_waiters(dev);
	verbena_report_device_event(&dev->vdev.ibdev, IB_EVENT_DEVICE_FATAL);
}

static void look_for_death(struct work_struct *work)
{
	struct mlx5r_dev *dev =
		container_of(work, struct mlx5r_dev, death_watch.work);

	if (mlx5r_is_dead(dev->mdev))
		release_waiters(dev);
	schedule_delayed_work(&dev->death_watch, HZ);
}

/* Once mlx5_core is removing a function, it no longer reports its death. */
void mlx5r_events_watch_for_death(struct mlx5r_dev *dev)
{
	schedule_delayed_work(&dev->death_watch, 0);
}

static const struct {
	u8 code;
	enum ib_event_type type;
	void (*tell)(struct mlx5r_dev *dev, const struct mlx5_eqe *eqe,
		     enum ib_event_type type);
} object_events[] = {
	{ MLX5_EVENT_TYPE_COMM_EST, IB_EVENT_COMM_EST, tell_qp },
	{ MLX5_EVENT_TYPE_SQ_DRAINED, IB_EVENT_SQ_DRAINED, tell_qp },
	{ MLX5_EVENT_TYPE_PATH_MIG, IB_EVENT_PATH_MIG, tell_qp },
	{ MLX5_EVENT_TYPE_PATH_MIG_FAILED, IB_EVENT_PATH_MIG_ERR, tell_qp },
	{ MLX5_EVENT_TYPE_SRQ_LAST_WQE, IB_EVENT_QP_LAST_WQE_REACHED, tell_qp },
	{ MLX5_EVENT_TYPE_WQ_CATAS_ERROR, IB_EVENT_QP_FATAL, tell_qp },
	{ MLX5_EVENT_TYPE_WQ_INVAL_REQ_ERROR, IB_EVENT_QP_REQ_ERR, tell_qp },
	{ MLX5_EVENT_TYPE_WQ_ACCESS_ERROR, IB_EVENT_QP_ACCESS_ERR, tell_qp },
	{ MLX5_EVENT_TYPE_SRQ_RQ_LIMIT, IB_EVENT_SRQ_LIMIT_REACHED, tell_srq },
	{ MLX5_EVENT_TYPE_SRQ_CATAS_ERROR, IB_EVENT_SRQ_ERR, tell_srq },
};

static int handle_event(struct notifier_block *block, unsigned long code,
			void *eqe)
{
	struct mlx5r_dev *dev = container_of(block, struct mlx5r_dev, events);
	int i;

	if (code == MLX5_DEV_EVENT_SYS_ERROR)
		device_died(dev);
	else if (code == MLX5_EVENT_TYPE_PORT_CHANGE)
		port_changed(dev, eqe);
	else if (code == MLX5_EVENT_TYPE_DCT_DRAINED)
		dct_drained(dev, eqe);

	for (i = 0; i < ARRAY_SIZE(object_events); i++) {
		if (object_events[i].code == code)
			object_events[i].tell(dev, eqe, object_events[i].type);
	}
	return NOTIFY_OK;
}

void mlx5r_events_start(struct mlx5r_dev *dev)
{
	xa_init_flags(&dev->qps, XA_FLAGS_LOCK_IRQ);
	xa_init_flags(&dev->dcts, XA_FLAGS_LOCK_IRQ);
	xa_init_flags(&dev->srqs, XA_FLAGS_LOCK_IRQ);
	xa_init_flags(&dev->eth_queues, XA_FLAGS_LOCK_IRQ);
	init_waitqueue_head(&dev->dct_drained);
	INIT_DELAYED_WORK(&dev->death_watch, look_for_death);

	dev->events.notifier_call = handle_event;
	mlx5_notifier_register(dev->mdev, &dev->events);
}

void mlx5r_events_stop(struct mlx5r_dev *dev)
{
	mlx5_notifier_unregister(dev->mdev, &dev->events);
	cancel_delayed_work_sync(&dev->death_watch);
	cancel_work_sync(&dev->pkeys_changed);
}
