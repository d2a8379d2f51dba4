/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VERBENA_CORE_REFUSE_H
#define VERBENA_CORE_REFUSE_H

#include <rdma/ib_verbs.h>

/* Yields the errno, and says why through dynamic debug. Context: any. */
#define verbena_refuse_ib(ibdev, err, format, ...)                        \
	({                                                                \
		ibdev_dbg(ibdev, "refused: " format "\n", ##__VA_ARGS__); \
		err;                                                      \
	})

/* @dev is a driver's own device, whose struct verbena_device is called vdev. */
#define verbena_refuse(dev, ...) \
	verbena_refuse_ib(&(dev)->vdev.ibdev, __VA_ARGS__)

#endif
