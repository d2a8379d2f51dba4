/* SPDX-License-Identifier: GPL-2.0 */
/* mlx5_core's interface, as the newest kernel has it. */
#ifndef VERBENA_COMPAT_MLX5_H
#define VERBENA_COMPAT_MLX5_H

#include <linux/mlx5/driver.h>
#include <linux/pci.h>
#include <rdma/mlx5_user_ioctl_cmds.h>

#ifndef HAVE_MLX5_COMP_EQN_GET
#define mlx5_comp_eqn_get     mlx5_vector2eqn
#define mlx5_comp_vectors_max mlx5_comp_vectors_count
#endif

/*
 * Such a core does not test whether writes are combined. A wrong answer only
 * costs speed, so BlueFlame is used wherever a hypervisor is not likely to be
 * in the way.
 */
#ifndef HAVE_MLX5_WC_SUPPORT_GET
static inline bool mlx5_wc_support_get(struct mlx5_core_dev *mdev)
{
	return MLX5_CAP_GEN(mdev, bf) && !mlx5_core_is_vf(mdev) &&
	       arch_can_pci_mmap_wc();
}
#endif

/* The UAR through which the kernel arms its CQs. */
static inline struct mlx5_uars_page *mlx5_kernel_uar(struct mlx5_core_dev *mdev)
{
#ifdef HAVE_MLX5_PRIV_BFREG
	return mdev->priv.bfreg.up;
#else
	return mdev->priv.uar;
#endif
}

#ifndef HAVE_MLX5_CQ_UAR_INDEX
#define MLX5_IB_ATTR_CREATE_CQ_UAR_INDEX (UVERBS_ATTR_UHW_OUT + 1)
#endif

#endif
