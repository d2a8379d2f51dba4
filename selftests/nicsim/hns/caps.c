// SPDX-License-Identifier: GPL-2.0
/* What firmware says that the RoCE engine can do. */
#include "hns/command.h"

#define CAPABILITY_DESCRIPTORS 5

#define MTU_4096	 5
#define PAGE_SIZES	 GENMASK(27, 12)
#define MIN_CQES	 64
#define MIN_WQES	 8
#define READS		 128
#define SENT_READ_SIZE	 64
#define SERVED_READ_SIZE 100
#define RESERVED_QPS	 8
#define RESERVED_MRS	 1
#define LOG_CHUNK_SIZE	 18

struct fact {
	u8 descriptor;
	unsigned int field;
	u32 value;
};

/* HIP09's longer entries are not reported: the driver asks for them. */
static const struct fact capabilities[] = {
	{ 0, HNS_CAP0_PORTS, 1 },
	{ 0, HNS_CAP0_SEND_SGES, MAX_SGES },
	{ 0, HNS_CAP0_RECEIVE_SGES, MAX_SGES },
	{ 0, HNS_CAP0_SRQ_SGES, MAX_SGES },
	{ 0, HNS_CAP0_AEQ_VECTORS, 1 },
	{ 0, HNS_CAP0_ALARM_VECTORS, 1 },
	{ 0, HNS_CAP0_SEND_WQE_SIZE, HNS_SEND_WQE_SIZE },
	{ 0, HNS_CAP0_RECEIVE_SGE_SIZE, HNS_SGE_SIZE },
	{ 0, HNS_CAP0_CQE_SIZE, HNS_CQE_SIZE },
	{ 1, HNS_CAP1_MR_SIZE, HNS_CONTEXT_SIZE },
	{ 1, HNS_CAP1_SENT_READ_SIZE, SENT_READ_SIZE },
	{ 1, HNS_CAP1_SERVED_READ_SIZE, SERVED_READ_SIZE },
	{ 1, HNS_CAP1_CQ_SIZE, HNS_CONTEXT_SIZE },
	{ 1, HNS_CAP1_SRQ_SIZE, HNS_CONTEXT_SIZE },
	{ 1, HNS_CAP1_SRQ_INDEX_SIZE, HNS_SRQ_INDEX_SIZE },
	{ 1, HNS_CAP1_SCC_SIZE, HNS_SCC_SIZE_HIP08 },
	{ 1, HNS_CAP1_MTU, MTU_4096 },
	{ 1, HNS_CAP1_QP_SIZE, HNS_QPC_SIZE_HIP08 },
	{ 1, HNS_CAP1_MIN_CQES, MIN_CQES },
	{ 1, HNS_CAP1_MIN_WQES, MIN_WQES },
	{ 1, HNS_CAP1_PAGE_SIZES, PAGE_SIZES },
	{ 1, HNS_CAP1_PKEYS, 1 },
	{ 1, HNS_CAP1_DOORBELL_PAGES, 1 },
	{ 2, HNS_CAP2_LOG_PDS, HNS_LOG_PDS },
	{ 2, HNS_CAP2_LOG_CQS, HNS_LOG_CQS },
	{ 2, HNS_CAP2_GIDS, HNS_GIDS_HIP08 },
	{ 2, HNS_CAP2_LOG_CQ_DEPTH, HNS_LOG_CQ_DEPTH },
	{ 2, HNS_CAP2_LOG_XRCDS, HNS_LOG_XRCDS },
	{ 2, HNS_CAP2_LOG_MRS, HNS_LOG_MRS },
	{ 2, HNS_CAP2_LOG_QPS, HNS_LOG_QPS },
	{ 2, HNS_CAP2_READS, READS },
	{ 2, HNS_CAP2_LOG_WQ_DEPTH, HNS_LOG_WQ_DEPTH },
	{ 3, HNS_CAP3_LOG_SRQS, HNS_LOG_SRQS },
	{ 3, HNS_CAP3_SGE_HOPS, 1 },
	{ 3, HNS_CAP3_LOG_SRQ_DEPTH, HNS_LOG_WQ_DEPTH },
	{ 3, HNS_CAP3_LOG_CEQ_DEPTH, HNS_LOG_EQ_DEPTH },
	{ 3, HNS_CAP3_CEQS, HNS_CEQS },
	{ 3, HNS_CAP3_LOG_AEQ_DEPTH, HNS_LOG_EQ_DEPTH },
	{ 3, HNS_CAP3_DEFAULT_CONGESTION, HNS_DCQCN },
	{ 3, HNS_CAP3_LOG_UARS, HNS_LOG_UARS },
	{ 3, HNS_CAP3_RESERVED_QPS, RESERVED_QPS },
	{ 4, HNS_CAP4_RESERVED_MRS, RESERVED_MRS },
	{ 4, HNS_CAP4_LOG_CHUNK_SIZE, LOG_CHUNK_SIZE },
};

static void put(struct hns_command *command, u8 descriptor, unsigned int field,
		u32 value)
{
	hns_set(command->descriptors[descriptor].payload, field, value);
}

void hns_offer(struct hns *hns)
{
	hns->roce.offered = hns->settings.options;
	hns->roce.functions[0].is_cleared = false;
}

bool hns_capabilities(struct hns_command *command)
{
	struct hns *hns = command->hns;
	const struct hns_settings *settings = &hns->settings;

	/* Newer drivers ask HIP09 for one more, which may stay empty. */
	if (command->count != CAPABILITY_DESCRIPTORS &&
	    command->count != CAPABILITY_DESCRIPTORS + (u32)hns->is_hip09)
		return hns_violation(hns, "it cannot have %u descriptors",
				     command->count);
	hns_offer(hns);

	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++)
		put(command, capabilities[i].descriptor, capabilities[i].field,
		    capabilities[i].value);
	put(command, 0, HNS_CAP0_INLINE_BYTES,
	    hns->is_hip09 ? HNS_INLINE_HIP09 : HNS_INLINE_HIP08);
	put(command, 1, HNS_CAP1_TABLE_HOPS,
	    settings->table_hops ?: HNS_CAP_NO_HOPS);
	put(command, 1, HNS_CAP1_BUFFER_HOPS, settings->buffer_hops);
	put(command, 2, HNS_CAP2_LOW_FEATURES, settings->options);
	put(command, 3, HNS_CAP3_HIGH_FEATURES,
	    settings->options >> hns_field_width(HNS_CAP2_LOW_FEATURES));
	put(command, 3, HNS_CAP3_CONGESTION,
	    settings->options >> HNS_FIRST_CONGESTION_OPTION);
	put(command, 3, HNS_CAP3_SQ_HOPS, settings->wqe_hops);
	put(command, 3, HNS_CAP3_RQ_HOPS, settings->wqe_hops);
	hns_misreport(hns, command->descriptors);
	return true;
}

bool hns_timer_resources(struct hns_command *command)
{
	put(command, 0, HNS_TIMER_QP_PAGES, HNS_TIMER_PAGES);
	put(command, 0, HNS_TIMER_CQ_PAGES, HNS_TIMER_PAGES);
	return true;
}
