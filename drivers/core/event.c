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
