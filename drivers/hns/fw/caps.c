// SPDX-License-Identifier: GPL-2.0
/* Reads what firmware offers. This is the only file that knows the revisions. */
#include "fw.h"

#define DESCRIPTORS_HIP08 5
#define DESCRIPTORS_HIP09 6

#define HIGH_FEATURES_SHIFT 12

/* As much as the fields of contexts and doorbells can say. */
#define MAX_LOG_OBJECTS	 24
#define MAX_LOG_WQ_DEPTH 15
#define MAX_LOG_CQ_DEPTH 23
#define MAX_LOG_EQ_DEPTH 16
#define MAX_SGES	 255
#define MAX_READS	 128
#define MAX_GIDS	 256
#define MAX_CEQS	 255
#define PAGE_SIZES	 GENMASK(27, HNS_PAGE_SHIFT)

/* With HIP08's end mark, such a WQE fills a page. None may cross one. */
#define MAX_RECEIVE_SGES 128U

#define MAX_LOG_CHUNK_SIZE 22
#define MIN_EQ_DEPTH	   64

#define TRAITS_HIP08                                                \
	(BIT_ULL(HNS_NEEDS_MR_FENCE) | BIT_ULL(HNS_NEEDS_END_SGE) | \
	 BIT_ULL(HNS_NEEDS_SECOND_RQ_PAGE) | BIT_ULL(HNS_HAS_FAST_CLOCK))
#define TRAITS_HIP09 GENMASK_ULL(HNS_HAS_COUNTERS, HNS_HAS_ADDRESS_TABLE)

static bool is_hip08(struct hns_fw *fw)
{
	return fw->pdev->revision < HNS_REVISION_HIP09;
}

int hns_caps_read_identity(struct hns_fw *fw)
{
	struct hns_descriptor hardware = {}, firmware = {};
	struct hns_caps *caps = &fw->caps;
	int err;

	err = hns_ask(fw, HNS_OP_HARDWARE_VERSION, &hardware, 1) ?:
		      hns_ask(fw, HNS_OP_FIRMWARE_VERSION, &firmware, 1);
	if (err)
		return err;

	caps->hardware_version =
		hns_get(hardware.payload, HNS_HARDWARE_VERSION);
	caps->firmware_version =
		hns_get(firmware.payload, HNS_FIRMWARE_VERSION);
	caps->features = is_hip08(fw) ? TRAITS_HIP08 : TRAITS_HIP09;
	if (fw->is_vf)
		caps->features &= ~(BIT_ULL(HNS_HAS_FUNCTIONS) |
				    BIT_ULL(HNS_HAS_COUNTERS));
	return 0;
}

/* Reads a field of the descriptor that its name says. */
#define CAP(index, name)	  hns_get(reply[index].payload, HNS_CAP##index##_##name)
#define POWER(index, name, limit) BIT(min_t(u64, CAP(index, name), limit))

static void read_features(struct hns_fw *fw, const struct hns_descriptor *reply)
{
	struct hns_caps *caps = &fw->caps;

	caps->features |= CAP(2, LOW_FEATURES) |
			  CAP(3, HIGH_FEATURES) << HIGH_FEATURES_SHIFT |
			  CAP(3, CONGESTION) << HNS_HAS_ALGORITHM;
	if (is_hip08(fw) && hns_has(fw, HNS_HAS_FLOW_CONTROL))
		caps->features |= BIT_ULL(HNS_NEEDS_SCC_CLEAR);

	caps->default_congestion = CAP(3, DEFAULT_CONGESTION);
	if (caps->default_congestion >= HNS_CONGESTION_COUNT)
		caps->default_congestion = HNS_DCQCN;
}

static void read_ranges(struct hns_caps *caps,
			const struct hns_descriptor *reply)
{
	caps->pds.count = POWER(2, LOG_PDS, MAX_LOG_OBJECTS);
	caps->pds.reserved = CAP(3, RESERVED_PDS);
	caps->xrcds.count = POWER(2, LOG_XRCDS, MAX_LOG_OBJECTS);
	caps->xrcds.reserved = CAP(4, RESERVED_XRCDS);
	caps->mrs.count = POWER(2, LOG_MRS, MAX_LOG_OBJECTS);
	caps->mrs.reserved = CAP(4, RESERVED_MRS);
	caps->cqs.count = POWER(2, LOG_CQS, MAX_LOG_OBJECTS);
	caps->cqs.reserved = CAP(4, RESERVED_CQS);
	caps->srqs.count = POWER(3, LOG_SRQS, MAX_LOG_OBJECTS);
	caps->srqs.reserved = CAP(4, RESERVED_SRQS);
	caps->qps.count = POWER(2, LOG_QPS, MAX_LOG_OBJECTS);
	caps->qps.reserved =
		max_t(u32, CAP(3, RESERVED_QPS), HNS_GSI_NUMBER + 1);
}

/* Receive WQEs come in powers of two. */
static u32 receive_sges(u32 offered)
{
	return offered ? roundup_pow_of_two(min(offered, MAX_RECEIVE_SGES)) : 0;
}

static void read_limits(struct hns_caps *caps,
			const struct hns_descriptor *reply)
{
	u32 first_uar = CAP(3, RESERVED_UARS), pages = CAP(1, DOORBELL_PAGES);

	caps->min_cqes = CAP(1, MIN_CQES);
	caps->max_cqes = POWER(2, LOG_CQ_DEPTH, MAX_LOG_CQ_DEPTH);
	caps->min_wqes = CAP(1, MIN_WQES);
	caps->max_wqes = POWER(2, LOG_WQ_DEPTH, MAX_LOG_WQ_DEPTH);
	caps->max_srq_wqes = POWER(3, LOG_SRQ_DEPTH, MAX_LOG_WQ_DEPTH);
	caps->ceq_depth = POWER(3, LOG_CEQ_DEPTH, MAX_LOG_EQ_DEPTH);
	caps->aeq_depth = POWER(3, LOG_AEQ_DEPTH, MAX_LOG_EQ_DEPTH);
	caps->send_sges = min_t(u32, CAP(0, SEND_SGES), MAX_SGES);
	caps->receive_sges = receive_sges(CAP(0, RECEIVE_SGES));
	caps->srq_sges = receive_sges(CAP(0, SRQ_SGES));
	caps->inline_bytes = min_t(u32, CAP(0, INLINE_BYTES), SZ_2K);
	caps->reads = min_t(u32, CAP(2, READS), MAX_READS);
	caps->bytes_per_ack = CAP(5, BYTES_PER_ACK);
	caps->mtu = CAP(1, MTU);
	caps->ack_delay = CAP(0, ACK_DELAY);
	caps->pkeys = CAP(1, PKEYS);
	caps->gids = CAP(2, GIDS);
	caps->ceqs = CAP(3, CEQS);

	/* The kernel has the first free UAR. All but UAR 0 share pages 1 and up. */
	if (first_uar && pages > 1)
		caps->doorbell_page = 1 + (first_uar - 1) % (pages - 1);

	/* Some firmware names only sizes that are of no use to this kernel. */
	caps->page_sizes = CAP(1, PAGE_SIZES) & PAGE_SIZES;
	if (!(caps->page_sizes & PAGE_SIZE))
		caps->page_sizes = PAGE_SIZES;
}

static void read_layout(struct hns_fw *fw, const struct hns_descriptor *reply)
{
	struct hns_caps *caps = &fw->caps;
	bool is_long = hns_has(fw, HNS_HAS_LONG_ENTRIES);

	caps->entry_sizes[HNS_QP_TABLE] = is_long ? HNS_QPC_SIZE_HIP09 :
						    CAP(1, QP_SIZE);
	caps->entry_sizes[HNS_SCC_TABLE] = is_long ? HNS_SCC_SIZE_HIP09 :
						     CAP(1, SCC_SIZE);
	caps->entry_sizes[HNS_SRQ_TABLE] = CAP(1, SRQ_SIZE);
	caps->entry_sizes[HNS_CQ_TABLE] = CAP(1, CQ_SIZE);
	caps->entry_sizes[HNS_MR_TABLE] = CAP(1, MR_SIZE);
	caps->cqe_size = is_long ? HNS_LONG_ENTRY_SIZE : CAP(0, CQE_SIZE);

	caps->sent_reads_size = CAP(1, SENT_READ_SIZE) * CAP(2, READS);
	caps->served_reads_size = CAP(1, SERVED_READ_SIZE) * CAP(2, READS);
	caps->reads_chunk_size = POWER(4, LOG_CHUNK_SIZE, MAX_LOG_CHUNK_SIZE);

	caps->table_hops = CAP(1, TABLE_HOPS);
	if (caps->table_hops == HNS_CAP_NO_HOPS)
		caps->table_hops = 0;
	caps->buffer_hops = CAP(1, BUFFER_HOPS);
	caps->sq_hops = CAP(3, SQ_HOPS);
	caps->sge_hops = CAP(3, SGE_HOPS);
	caps->rq_hops = CAP(3, RQ_HOPS);
}

/* What depends on this function's share of the chip. */
static void apply_shares(struct hns_fw *fw)
{
	struct hns_caps *caps = &fw->caps;
	int ceq_vectors = hns_nic_vectors(fw) - HNS_VECTOR_FIRST_CEQ;
	int ceqs = caps->ceqs ?: caps->shares[HNS_SHARE_EQS] - 1;

	caps->ceqs = clamp(min(ceqs, ceq_vectors), 0, MAX_CEQS);
	if (hns_has(fw, HNS_HAS_ADDRESS_TABLE))
		caps->gids = caps->shares[HNS_SHARE_ADDRESS_PAGES] *
			     HNS_ADDRESSES_PER_PAGE;
	caps->gids = min_t(u32, caps->gids, MAX_GIDS);
}

static bool table_is_usable(struct hns_fw *fw, enum hns_table_kind kind,
			    u32 least_size)
{
	return fw->caps.shares[kind] &&
	       fw->caps.entry_sizes[kind] >= least_size;
}

/* Returns the first thing that the driver could not work with, or NULL. */
static const char *find_fault(struct hns_fw *fw,
			      const struct hns_descriptor *reply)
{
	const struct hns_caps *caps = &fw->caps;
	u32 qp_size = caps->entry_sizes[HNS_QP_TABLE];

	if (CAP(0, AEQ_VECTORS) != 1 || CAP(0, ALARM_VECTORS) != 1 ||
	    !caps->ceqs || min(caps->ceq_depth, caps->aeq_depth) < MIN_EQ_DEPTH)
		return "event queues";
	if (CAP(0, SEND_WQE_SIZE) != HNS_SEND_WQE_SIZE ||
	    CAP(0, RECEIVE_SGE_SIZE) != HNS_SGE_SIZE ||
	    (caps->cqe_size != HNS_CQE_SIZE &&
	     caps->cqe_size != HNS_LONG_ENTRY_SIZE) ||
	    !caps->send_sges || !caps->receive_sges)
		return "queue entries";
	if (caps->table_hops > HNS_MAX_TABLE_HOPS || !caps->buffer_hops ||
	    caps->buffer_hops > HNS_MAX_BUFFER_HOPS)
		return "hops";
	if ((qp_size != HNS_QPC_SIZE_HIP08 && qp_size != HNS_QPC_SIZE_HIP09) ||
	    !table_is_usable(fw, HNS_QP_TABLE, qp_size) ||
	    !table_is_usable(fw, HNS_CQ_TABLE, HNS_CONTEXT_SIZE) ||
	    !table_is_usable(fw, HNS_MR_TABLE, HNS_CONTEXT_SIZE) ||
	    (hns_has(fw, HNS_HAS_SRQ) &&
	     !table_is_usable(fw, HNS_SRQ_TABLE, HNS_CONTEXT_SIZE)) ||
	    (hns_has(fw, HNS_HAS_FLOW_CONTROL) &&
	     !table_is_usable(fw, HNS_SCC_TABLE, HNS_SCC_SIZE_HIP08)))
		return "context tables";
	if (!caps->sent_reads_size || !caps->served_reads_size ||
	    max(caps->sent_reads_size, caps->served_reads_size) >
		    caps->reads_chunk_size)
		return "outstanding reads";
	if (!caps->gids || !caps->pkeys || caps->mtu < IB_MTU_256 ||
	    caps->mtu > IB_MTU_4096 || !caps->shares[HNS_SHARE_SERVICE_LEVELS])
		return "port limits";
	if ((caps->doorbell_page + 1) * HNS_DOORBELL_PAGE_SIZE >
		    pci_resource_len(fw->pdev, HNS_REGISTER_BAR) ||
	    (!fw->sq_windows && (hns_has(fw, HNS_HAS_SQ_WINDOWS) ||
				 hns_has(fw, HNS_HAS_DIRECT_WQE))))
		return "doorbells";
	return NULL;
}

int hns_caps_read(struct hns_fw *fw)
{
	struct hns_descriptor reply[DESCRIPTORS_HIP09] = {};
	const char *fault;
	int err;

	err = hns_ask(fw,
		      fw->is_vf ? HNS_OP_VF_CAPABILITIES : HNS_OP_CAPABILITIES,
		      reply,
		      is_hip08(fw) ? DESCRIPTORS_HIP08 : DESCRIPTORS_HIP09);
	if (!err)
		err = hns_shares_read(fw);
	if (err)
		return err;

	read_features(fw, reply);
	read_ranges(&fw->caps, reply);
	read_limits(&fw->caps, reply);
	read_layout(fw, reply);
	apply_shares(fw);

	fault = find_fault(fw, reply);
	if (fault)
		dev_err(fw->dev, "firmware describes unusable %s\n", fault);
	return fault ? -EPROTO : 0;
}
