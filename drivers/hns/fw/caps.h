/* SPDX-License-Identifier: GPL-2.0 */
/* What firmware offers, checked once so that nothing else has to. */
#ifndef HNS_FW_CAPS_H
#define HNS_FW_CAPS_H

#include "command_defs.h"

/* What follows from the revision. These go on from enum hns_feature. */
enum hns_trait {
	/* HIP08 */
	HNS_NEEDS_SCC_CLEAR = 32,
	HNS_NEEDS_MR_FENCE,
	HNS_NEEDS_END_SGE,
	HNS_NEEDS_SECOND_RQ_PAGE,
	HNS_HAS_FAST_CLOCK,

	/* HIP09 */
	HNS_HAS_ADDRESS_TABLE,
	HNS_HAS_LONG_ENTRIES,
	HNS_HAS_SQ_WINDOWS,
	HNS_HAS_USER_DATAGRAMS,
	HNS_HAS_INLINE_IN_SGES,
	HNS_HAS_REGISTER_WQE,
	HNS_HAS_CONTEXT_BANKS,
	HNS_HAS_ECC_REPORTS,
	HNS_HAS_CONGESTION_CHOICE,
	HNS_HAS_FUNCTIONS,
	HNS_HAS_COUNTERS,

	/* Plus an enum hns_congestion. */
	HNS_HAS_ALGORITHM,
};

/* The numbers of one kind of object. Firmware keeps the lowest for itself. */
struct hns_range {
	u32 count;
	u32 reserved;
};

/* What a physical function divides evenly between itself and its VFs. */
enum hns_share {
	/* The roots of each enum hns_table_kind come first. */
	HNS_SHARE_EQS = HNS_TABLE_COUNT,
	HNS_SHARE_SERVICE_LEVELS,
	HNS_SHARE_MACS,
	HNS_SHARE_GIDS,
	HNS_SHARE_ADDRESS_PAGES,
	HNS_SHARE_COUNT,
};

struct hns_caps {
	u64 features;
	u32 firmware_version;
	u16 hardware_version;
	u32 functions;
	u32 shares[HNS_SHARE_COUNT];
	u32 qp_timer_pages;
	u32 cq_timer_pages;

	struct hns_range pds, xrcds, mrs, cqs, srqs, qps;
	u32 gids;
	u32 pkeys;
	u32 ceqs;
	u32 doorbell_page; /* the kernel's */

	u32 min_cqes, max_cqes;
	u32 min_wqes, max_wqes;
	u32 max_srq_wqes;
	u32 ceq_depth, aeq_depth;
	u32 send_sges, receive_sges, srq_sges;
	u32 inline_bytes;
	u32 reads;
	u32 bytes_per_ack;
	u32 page_sizes;
	u8 mtu;
	u8 ack_delay;

	u8 default_congestion;
	u8 first_template;

	/* In bytes. */
	u32 entry_sizes[HNS_TABLE_COUNT];
	u32 cqe_size;
	u32 sent_reads_size, served_reads_size; /* of one QP */
	u32 reads_chunk_size;

	u8 table_hops, buffer_hops;
	u8 sq_hops, sge_hops, rq_hops;
};

#endif
