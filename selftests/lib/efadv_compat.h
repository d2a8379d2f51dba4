/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stand-ins for what an older rdma-core lacks, so that the tests compile
 * unchanged. The Makefile probes each LIBRARY_HAS_* as 0 or 1, and a case
 * skips before it reaches a stand-in.
 */
#ifndef SELFTESTS_EFADV_COMPAT_H
#define SELFTESTS_EFADV_COMPAT_H

#include <errno.h>
#include <infiniband/efadv.h>
#include <stdbool.h>

#include "probed.h"

#if !LIBRARY_HAS_RDMA_WRITE
#define EFADV_DEVICE_ATTR_CAPS_RDMA_WRITE 0
#endif

#if !LIBRARY_HAS_DATA_IN_ORDER
#define IBV_QUERY_QP_DATA_IN_ORDER_RETURN_CAPS	     0
#define IBV_QUERY_QP_DATA_IN_ORDER_ALIGNED_128_BYTES 0
#endif

#if !LIBRARY_HAS_QUERY_MR
struct efadv_mr_attr {
	uint16_t ic_id_validity;
	uint16_t recv_ic_id;
	uint16_t rdma_read_ic_id;
	uint16_t rdma_recv_ic_id;
};

#define efadv_query_mr(mr, attr, size) \
	((void)(mr), (void)(attr), (void)(size), EOPNOTSUPP)
#endif

#if LIBRARY_HAS_UNSOLICITED
#define efadv_set_qp_flags(attr, value) ((attr)->flags = (value))
#else
#define EFADV_DEVICE_ATTR_CAPS_UNSOLICITED_WRITE_RECV 0
#define EFADV_QP_FLAGS_UNSOLICITED_WRITE_RECV	      0
#define EFADV_WC_EX_WITH_IS_UNSOLICITED		      0
#define efadv_set_qp_flags(attr, value)		      ((void)(attr), (void)(value))
#define efadv_wc_is_unsolicited(cq)		      ((void)(cq), false)
#endif

#if LIBRARY_HAS_SERVICE_LEVEL
#define efadv_set_qp_sl(attr, value) ((attr)->sl = (value))
#else
#define efadv_set_qp_sl(attr, value) ((void)(attr), (void)(value))
#endif

#endif
