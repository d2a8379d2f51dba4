/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VERBENA_CORE_EVENT_H
#define VERBENA_CORE_EVENT_H

#include <rdma/ib_verbs.h>

void verbena_report_port_event(struct ib_device *ibdev, u32 port,
			       enum ib_event_type type);

static inline void verbena_report_device_event(struct ib_device *ibdev,
					       enum ib_event_type type)
{
	verbena_report_port_event(ibdev, 0, type);
}

#endif
