// SPDX-License-Identifier: GPL-2.0
#include <linux/export.h>

#include "event.h"

/**
 * verbena_report_port_event() - Tell all of a device's users of an event
 * @ibdev: the device, which need not be registered yet or any more
 * @port: the port that it concerns, or 0 for none
 * @type: an event that concerns no object
 *
 * Context: any.
 */
void verbena_report_port_event(struct ib_device *ibdev, u32 port,
			       enum ib_event_type type)
{
	struct ib_event event = {
		.device = ibdev,
		.element.port_num = port,
		.event = type,
	};

	/* Delivery is deferred, and only unregistering waits for it. */
	if (!ib_device_try_get(ibdev))
		return;
	ib_dispatch_event(&event);
	ib_device_put(ibdev);
}
EXPORT_SYMBOL_GPL(verbena_report_port_event);

/**
 * verbena_report_link() - Turn a change of a RoCE port's link into a port event
 * @ibdev: the device
 * @port: the port
 * @netdev: its netdev, which has gone up, gone down or changed
 * @was_up: the state at the last call, which is updated
 *
 * Context: under RTNL.
 */
void verbena_report_link(struct ib_device *ibdev, u32 port,
			 const struct net_device *netdev, bool *was_up)
{
	bool up = verbena_link_is_up(netdev);

	if (up != *was_up && !ib_core_reports_link(netdev))
		verbena_report_port_event(ibdev, port,
					  up ? IB_EVENT_PORT_ACTIVE :
					       IB_EVENT_PORT_ERR);
	*was_up = up;
}
EXPORT_SYMBOL_GPL(verbena_report_link);

void verbena_report_qp_event(struct ib_qp *qp, enum ib_event_type type)
{
	struct ib_event event = {
		.device = qp->device,
		.element.qp = qp,
		.event = type,
	};

	if (qp->event_handler)
		qp->event_handler(&event, qp->qp_context);
}
EXPORT_SYMBOL_GPL(verbena_report_qp_event);

/**
 * verbena_report_srq_event() - Tell an SRQ's owner of an event, if it is there
 * @srqs: a struct ib_srq for each number; its lock keeps them alive
 * @number: as the device has given it
 * @type: the event
 *
 * Context: any.
 */
void verbena_report_srq_event(struct xarray *srqs, u32 number,
			      enum ib_event_type type)
{
	struct ib_event event = { .event = type };
	unsigned long flags;
	struct ib_srq *srq;

	xa_lock_irqsave(srqs, flags);
	srq = xa_load(srqs, number);
	if (srq && srq->event_handler) {
		event.device = srq->device;
		event.element.srq = srq;
		srq->event_handler(&event, srq->srq_context);
	}
	xa_unlock_irqrestore(srqs, flags);
}
EXPORT_SYMBOL_GPL(verbena_report_srq_event);

void verbena_report_cq_error(struct ib_cq *cq)
{
	struct ib_event event = {
		.device = cq->device,
		.element.cq = cq,
		.event = IB_EVENT_CQ_ERR,
	};

	if (cq->event_handler)
		cq->event_handler(&event, cq->cq_context);
}
EXPORT_SYMBOL_GPL(verbena_report_cq_error);
