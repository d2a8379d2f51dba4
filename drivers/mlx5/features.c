// SPDX-License-Identifier: GPL-2.0
/* Every optional feature, from its capability to the flags that ask for it. */
#include <linux/mlx5/fs.h>

#include "mlx5r.h"

/* An RSS QP is in neither: it has no queues, and so no CQEs to scatter to. */
#define QUEUE_PAIRS \
	(MLX5R_OBJECT_RC | MLX5R_OBJECT_RAW_QP | MLX5R_OBJECT_OTHER_QP)
#define ALL_QPS (QUEUE_PAIRS | MLX5R_OBJECT_DCT)

#define WITH_A_TIR (MLX5R_OBJECT_RAW_QP | MLX5R_OBJECT_RSS_QP)

/* The flag stays set in the object, where the code that encodes it looks. */
#define TAKES(kinds, bit) .objects = (kinds), .flag = (bit), .encoding = (bit)
/* The flag is only a wish. */
#define IGNORES(kinds, bit) .objects = (kinds), .flag = (bit)

/* Reported in device_cap_flags, and asked for in a QP's create_flags. */
static const struct verbena_feature verbs_features[] = {
	{
		.reported = IB_DEVICE_CHANGE_PHY_PORT |
			    IB_DEVICE_PORT_ACTIVE_EVENT |
			    IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_RC_RNR_NAK_GEN,
	},
	{
		.needs = MLX5R_CAP_BAD_PKEY_COUNTER,
		.reported = IB_DEVICE_BAD_PKEY_CNTR,
	},
	{
		.needs = MLX5R_CAP_BAD_QKEY_COUNTER,
		.reported = IB_DEVICE_BAD_QKEY_CNTR,
	},
	{
		.needs = MLX5R_CAP_PATH_MIGRATION,
		.reported = IB_DEVICE_AUTO_PATH_MIG,
	},
	{
		.needs = MLX5R_CAP_XRC,
		.reported = IB_DEVICE_XRC,
	},
	{
		.needs = MLX5R_CAP_WINDOWS,
		.reported = IB_DEVICE_MEM_WINDOW | IB_DEVICE_MEM_WINDOW_TYPE_2B,
	},
	{
		/* Invalidation, and for the kernel also fast registration. */
		.needs = MLX5R_CAP_UMR_PAGES,
		.reported = IB_DEVICE_MEM_MGT_EXTENSIONS,
	},
	{
		.needs = MLX5R_CAP_END_PADDING,
		.reported = IB_DEVICE_PCI_WRITE_END_PADDING,
		TAKES(QUEUE_PAIRS, IB_QP_CREATE_PCI_WRITE_END_PADDING),
	},
	{
		.needs = MLX5R_CAP_BLOCK_LOOPBACK,
		TAKES(QUEUE_PAIRS, IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK),
	},
	{
		.needs = MLX5R_CAP_CHECKSUMS,
		.reported = IB_DEVICE_RAW_IP_CSUM,
	},
	{
		.needs = MLX5R_CAP_VLAN_STRIPPING,
		TAKES(MLX5R_OBJECT_RAW_QP, IB_QP_CREATE_CVLAN_STRIPPING),
	},
	{
		.needs = MLX5R_CAP_SCATTER_FCS,
		.reported = IB_DEVICE_RAW_SCATTER_FCS,
		TAKES(MLX5R_OBJECT_RAW_QP, IB_QP_CREATE_SCATTER_FCS),
	},
	{
		.needs = MLX5R_CAP_FLOWS,
		.reported = IB_DEVICE_MANAGED_FLOW_STEERING,
	},
};

/* A work queue's flag becomes the one that means the same for a QP's RQ. */
#define WQ_TAKES(name)                                          \
	.objects = MLX5R_OBJECT_WQ, .flag = IB_WQ_FLAGS_##name, \
	.encoding = IB_QP_CREATE_##name

/* Reported in raw_packet_caps, and asked for in a work queue's flags. */
static const struct verbena_feature raw_features[] = {
	{
		.needs = MLX5R_CAP_CHECKSUMS,
		.reported = IB_RAW_PACKET_CAP_IP_CSUM,
	},
	{
		.needs = MLX5R_CAP_VLAN_STRIPPING,
		.reported = IB_RAW_PACKET_CAP_CVLAN_STRIPPING,
		WQ_TAKES(CVLAN_STRIPPING),
	},
	{
		.needs = MLX5R_CAP_SCATTER_FCS,
		.reported = IB_RAW_PACKET_CAP_SCATTER_FCS,
		WQ_TAKES(SCATTER_FCS),
	},
	{
		.needs = MLX5R_CAP_END_PADDING,
		WQ_TAKES(PCI_WRITE_END_PADDING),
	},
};

/* Reported and asked for in the flags of the driver's own structures. */
static const struct verbena_feature dv_features[] = {
	{
		.needs = MLX5R_CAP_PACKET_CREDITS,
		.reported = MLX5_IB_QUERY_DEV_RESP_PACKET_BASED_CREDIT_MODE,
		TAKES(MLX5R_OBJECT_RC, MLX5_QP_FLAG_PACKET_BASED_CREDIT_MODE),
	},
	{
		.needs = MLX5R_CAP_SCATTER_TO_CQE | MLX5R_CAP_DC,
		.reported = MLX5_IB_QUERY_DEV_RESP_FLAGS_SCAT2CQE_DCT,
		TAKES(MLX5R_OBJECT_DCT, MLX5_QP_FLAG_SCATTER_CQE),
	},
	{
		.needs = MLX5R_CAP_SCATTER_TO_CQE,
		TAKES(QUEUE_PAIRS, MLX5_QP_FLAG_SCATTER_CQE),
	},
	{
		.needs = MLX5R_CAP_SCATTER_TO_CQE,
		TAKES(QUEUE_PAIRS, MLX5_QP_FLAG_ALLOW_SCATTER_CQE),
	},
	/* The library asks for scatter without looking at any capability. */
	{ IGNORES(ALL_QPS, MLX5_QP_FLAG_SCATTER_CQE) },
	{ IGNORES(ALL_QPS, MLX5_QP_FLAG_ALLOW_SCATTER_CQE) },
	{ TAKES(ALL_QPS, MLX5_QP_FLAG_SIGNATURE) },
	{ TAKES(ALL_QPS, MLX5_QP_FLAG_BFREG_INDEX) },
	{ TAKES(ALL_QPS, MLX5_QP_FLAG_UAR_PAGE_INDEX) },
	{ TAKES(WITH_A_TIR, MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_UC) },
	{ TAKES(WITH_A_TIR, MLX5_QP_FLAG_TIR_ALLOW_SELF_LB_MC) },
	{
		.needs = MLX5R_CAP_CQE_PADDING,
		.reported = MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_PAD,
		TAKES(MLX5R_OBJECT_CQ, MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD),
	},
};

#define GENERAL(field, cap) (MLX5_CAP_GEN(mdev, field) ? (cap) : 0)
#define OFFLOAD(field, cap) (MLX5_CAP_ETH(mdev, field) ? (cap) : 0)

static u64 read_ethernet_caps(struct mlx5_core_dev *mdev)
{
	u64 caps = MLX5R_CAP_RAW_PACKETS;

	if (MLX5_CAP_GEN(mdev, port_type) != MLX5_CAP_PORT_TYPE_ETH ||
	    !MLX5_CAP_GEN(mdev, eth_net_offloads) ||
	    !MLX5_CAP_GEN(mdev, log_max_transport_domain))
		return 0;

	if (mlx5_get_flow_namespace(mdev, MLX5_FLOW_NAMESPACE_BYPASS))
		caps |= MLX5R_CAP_FLOWS;
	return caps | OFFLOAD(csum_cap, MLX5R_CAP_CHECKSUMS) |
	       OFFLOAD(vlan_cap, MLX5R_CAP_VLAN_STRIPPING) |
	       OFFLOAD(scatter_fcs, MLX5R_CAP_SCATTER_FCS) |
	       GENERAL(modify_rq_counter_set_id, MLX5R_CAP_RQ_COUNTER_SET);
}

static u64 read_caps(struct mlx5_core_dev *mdev)
{
	u64 caps =
		GENERAL(pkv, MLX5R_CAP_BAD_PKEY_COUNTER) |
		GENERAL(qkv, MLX5R_CAP_BAD_QKEY_COUNTER) |
		GENERAL(apm, MLX5R_CAP_PATH_MIGRATION) |
		GENERAL(xrc, MLX5R_CAP_XRC) | GENERAL(dct, MLX5R_CAP_DC) |
		GENERAL(imaicl, MLX5R_CAP_WINDOWS) |
		GENERAL(block_lb_mc, MLX5R_CAP_BLOCK_LOOPBACK) |
		GENERAL(end_pad, MLX5R_CAP_END_PADDING) |
		GENERAL(cqe_128_always, MLX5R_CAP_CQE_PADDING) |
		GENERAL(sctr_data_cqe, MLX5R_CAP_SCATTER_TO_CQE) |
		GENERAL(qp_packet_based, MLX5R_CAP_PACKET_CREDITS) |
		GENERAL(out_of_seq_cnt, MLX5R_CAP_SEQUENCE_COUNTER) |
		GENERAL(retransmission_q_counters, MLX5R_CAP_RETRY_COUNTERS) |
		GENERAL(enhanced_error_q_counters, MLX5R_CAP_ERROR_COUNTERS) |
		GENERAL(cc_query_allowed, MLX5R_CAP_CONGESTION_COUNTERS);

	if (!MLX5_CAP_GEN(mdev, umr_modify_entity_size_disabled))
		caps |= MLX5R_CAP_UMR_PAGES;
	if (MLX5_CAP_PCAM_FEATURE(mdev, rx_icrc_encapsulated_counter))
		caps |= MLX5R_CAP_ICRC_COUNTER;
	return caps;
}

#define TABLE(rows) ((struct verbena_features){ rows, ARRAY_SIZE(rows), caps })

void mlx5r_features_init(struct mlx5r_dev *dev)
{
	u64 caps = read_caps(dev->mdev) | read_ethernet_caps(dev->mdev);

	dev->verbs_features = TABLE(verbs_features);
	dev->raw_features = TABLE(raw_features);
	dev->dv_features = TABLE(dv_features);
}
