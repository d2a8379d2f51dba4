/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VERBENA_CORE_EVENT_H
#define VERBENA_CORE_EVENT_H

#include <linux/netdevice.h>
#include <rdma/ib_verbs.h>

void verbena_report_port_event(struct ib_device *ibdev, u32 port,
			       enum ib_event_type type);

static inline void verbena_report_device_event(struct ib_device *ibdev,
					       enum ib_event_type type)
{
	verbena_report_port_event(ibdev, 0, type);
}

static inline bool verbena_link_is_up(const struct net_device *netdev)
{
	return netif_running(netdev) && netif_carrier_ok(netdev);
}

void verbena_report_link(struct ib_device *ibdev, u32 port,
			 const struct net_device *netdev, bool *was_up);

void verbena_report_srq_event(struct xarray *srqs, u32 number,
			      enum ib_event_type type);

/* The caller keeps the object alive. Context: any. */
void verbena_report_qp_event(struct ib_qp *qp, enum ib_event_type type);
void verbena_report_cq_error(struct ib_cq *cq);

#endif
