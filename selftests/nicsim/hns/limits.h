/* SPDX-License-Identifier: GPL-2.0 */
/* The sizes of the modelled device. They are the model's own. */
#ifndef NICSIM_HNS_LIMITS_H
#define NICSIM_HNS_LIMITS_H

#include "core/util.h"

#define HNS_LOG_QPS   12
#define HNS_LOG_SRQS  12
#define HNS_LOG_CQS   16
#define HNS_LOG_MRS   16
#define HNS_LOG_PDS   16
#define HNS_LOG_UARS  8
#define HNS_LOG_XRCDS 8

#define HNS_QPS	 (1U << HNS_LOG_QPS)
#define HNS_SRQS (1U << HNS_LOG_SRQS)
#define HNS_CQS	 (1U << HNS_LOG_CQS)
#define HNS_MRS	 (1U << HNS_LOG_MRS)

#define HNS_LOG_WQ_DEPTH 15
#define HNS_LOG_CQ_DEPTH 22
#define HNS_LOG_EQ_DEPTH 12

/* HIP08's receives need a slot beyond their 64 SGEs, for the end mark. */
#define HNS_LOG_RECEIVE_SLOTS 7

#define HNS_INLINE_HIP08 32
#define HNS_INLINE_HIP09 1024
#define HNS_MAX_MESSAGE	 (2 * GIB)
#define HNS_MTU		 4096
/* Of all MRs together. */
#define HNS_MAX_PAGES (1U << 22)

#define HNS_QP_ROOTS	   256
#define HNS_OTHER_ROOTS	   64
#define HNS_TIMER_PAGES	   4
#define HNS_GIDS_HIP08	   16
#define HNS_MACS_HIP08	   8
#define HNS_ADDRESS_PAGES  2
#define HNS_SERVICE_LEVELS 8

/* With more, the first QP of a share would not fit its field. */
#define HNS_MAX_FUNCTIONS 4

#define HNS_CEQS	 2
#define HNS_NIC_VECTORS	 4
#define HNS_ROCE_VECTORS (2 + HNS_CEQS)

#define HNS_NIC_QUEUES	      2
#define HNS_UNICAST_FILTERS   256
#define HNS_FRAME_RING_DEPTH  256
#define HNS_FRAME_BUFFER_SIZE 2048
#define HNS_LINK_MBPS	      25000

/* The longest command, in descriptors. */
#define HNS_MAX_DESCRIPTORS 64

#endif /* NICSIM_HNS_LIMITS_H */
