/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Firmware layouts are the kernel's own, in mlx5_ifc.h. This adds what is not
 * there, and the fields that only newer kernels name: firmware has them
 * whatever the kernel. MLX5_GET() reads these as it does the others.
 */
#ifndef MLX5R_FW_LAYOUTS_H
#define MLX5R_FW_LAYOUTS_H

#include <linux/mlx5/driver.h>

struct mlx5_ifc_more_caps_bits {
	u8 skip_0[0xe9];
	u8 relaxed_read_with_pci[0x1];
	u8 skip_ea[0xc];
	u8 terminator_mkey[0x1];
	u8 skip_f7[0x233];
	u8 relaxed_read[0x1];
	u8 skip_32b[0x87];
	u8 no_latency_sensitive_qps[0x1];
};

struct mlx5_ifc_more_caps_2_bits {
	u8 skip_0[0x98];
	u8 wide_umr_page_size[0x1];
	u8 skip_99[0x3f];
	u8 multiplane[0x1];
	u8 skip_d9[0x2d1];
	u8 log_max_page_size[0x6];
};

#define MLX5R_MORE_CAP(mdev, field) \
	MLX5_GET(more_caps, (mdev)->caps.hca[MLX5_CAP_GENERAL]->cur, field)
#define MLX5R_MORE_CAP_2(mdev, field) \
	MLX5_GET(more_caps_2, (mdev)->caps.hca[MLX5_CAP_GENERAL_2]->cur, field)

struct mlx5_ifc_more_special_contexts_bits {
	u8 skip_0[0xa0];
	u8 terminator_mkey[0x20];
};

struct mlx5_ifc_more_hca_vport_bits {
	u8 skip_0[0x188];
	u8 planes[0x8];
};

struct mlx5_ifc_more_q_counters_bits {
	u8 skip_0[0x380];
	u8 req_rnr_retries_exceeded[0x20];
};

/* The hardware reads no more than this of a WQE with a remote address. */
#define MLX5R_MAX_RDMA_WQE 512

/* Ends a receive's scatter list, unless firmware names another key. */
#define MLX5R_DEFAULT_TERMINATOR 0x100

/* In a context, stands for no user index or no QP. */
#define MLX5R_NO_NUMBER 0xffffff

/* How much of a message may be put in its CQE. */
enum {
	MLX5R_RESPONDER_SCATTER_32 = 0x01,
	MLX5R_RESPONDER_SCATTER_64 = 0x02,
	MLX5R_REQUESTER_SCATTER_32 = 0x11,
	MLX5R_REQUESTER_SCATTER_64 = 0x22,
};

/* A queue starts at a multiple of this fraction of its first page. */
#define MLX5R_PAGE_OFFSET_STEPS 64

/* The low bits of a page's address in an mkey: readable and writable. */
#define MLX5R_PAGE_PRESENT 0x3

/* Lets a UMR set the sixth bit of the page size. */
#define MLX5R_UMR_MASK_WIDE_PAGE_SIZE BIT_ULL(42)

/* Bits of struct mlx5_av. */
#define MLX5R_AV_RATE	    GENMASK(7, 4)
#define MLX5R_AV_SL	    GENMASK(3, 0)
#define MLX5R_AV_PRIORITY   GENMASK(3, 1)
#define MLX5R_AV_PATH_BITS  GENMASK(6, 0)
#define MLX5R_AV_GRH	    BIT(30)
#define MLX5R_AV_GID_INDEX  GENMASK(27, 20)
#define MLX5R_AV_FLOW_LABEL GENMASK(19, 0)

/* Bits of struct mlx5_cqe64. */
#define MLX5R_CQE_QPN	     GENMASK(23, 0)
#define MLX5R_CQE_GRH	     GENMASK(29, 28)
#define MLX5R_CQE_SL	     GENMASK(27, 24)
#define MLX5R_CQE_ROCE_KIND  GENMASK(25, 24)
#define MLX5R_CQE_ROCE_KINDS 4

#endif
