/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VERBENA_CORE_REFUSE_H
#define VERBENA_CORE_REFUSE_H

#include <rdma/ib_verbs.h>

/*
 * Yields the errno, and says why through dynamic debug. @dev is a driver's own
 * device, whose struct verbena_device is called vdev.
 */
#define verbena_refuse(dev, err, format, ...)                              \
	({                                                                 \
		ibdev_dbg(&(dev)->vdev.ibdev, format "\n", ##__VA_ARGS__); \
		err;                                                       \
	})

#endif
