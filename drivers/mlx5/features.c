// SPDX-License-Identifier: GPL-2.0
/* Every optional feature, from its capability to the flags that ask for it. */
#include "mlx5r.h"

#define QUEUE_PAIRS (MLX5R_OBJECT_RC | MLX5R_OBJECT_OTHER_QP)
#define ALL_QPS	    (QUEUE_PAIRS | MLX5R_OBJECT_DCT)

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
	{
		.needs = MLX5R_CAP_CQE_PADDING,
		.reported = MLX5_IB_QUERY_DEV_RESP_FLAGS_CQE_128B_PAD,
		TAKES(MLX5R_OBJECT_CQ, MLX5_IB_CREATE_CQ_FLAGS_CQE_128B_PAD),
	},
};

#define GENERAL(field, cap) (MLX5_CAP_GEN(mdev, field) ? (cap) : 0)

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

void mlx5r_features_init(struct mlx5r_dev *dev)
{
	u64 caps = read_caps(dev->mdev);

	dev->verbs_features =
		(struct verbena_features){ verbs_features,
					   ARRAY_SIZE(verbs_features), caps };
	dev->dv_features = (struct verbena_features){ dv_features,
						      ARRAY_SIZE(dv_features),
						      caps };
}
