// SPDX-License-Identifier: GPL-2.0
/* The commands that make and destroy memory keys. */
#include "mlx5r.h"

#define PAGES_PER_OCTWORD 2
#define KLM_ALIGNMENT	  4

/* The access flags that a UMR cannot change on this device. */
int mlx5r_fixed_access(struct mlx5r_dev *dev)
{
	struct mlx5_core_dev *mdev = dev->mdev;
	bool relaxes_reads = MLX5R_MORE_CAP(mdev, relaxed_read) ||
			     MLX5R_MORE_CAP(mdev, relaxed_read_with_pci);
	int fixed = 0;

	if (MLX5_CAP_GEN(mdev, atomic) &&
	    MLX5_CAP_GEN(mdev, umr_modify_atomic_disabled))
		fixed |= IB_ACCESS_REMOTE_ATOMIC;
	if ((relaxes_reads && !MLX5_CAP_GEN(mdev, relaxed_ordering_read_umr)) ||
	    (MLX5_CAP_GEN(mdev, relaxed_ordering_write) &&
	     !MLX5_CAP_GEN(mdev, relaxed_ordering_write_umr)))
		fixed |= IB_ACCESS_RELAXED_ORDERING;
	return fixed;
}

void mlx5r_encode_access(void *mkc, int access)
{
	MLX5_SET(mkc, mkc, lr, 1);
	MLX5_SET(mkc, mkc, lw, !!(access & IB_ACCESS_LOCAL_WRITE));
	MLX5_SET(mkc, mkc, rr, !!(access & IB_ACCESS_REMOTE_READ));
	MLX5_SET(mkc, mkc, rw, !!(access & IB_ACCESS_REMOTE_WRITE));
	MLX5_SET(mkc, mkc, a, !!(access & IB_ACCESS_REMOTE_ATOMIC));
}

/* Starts a command, and returns its context. */
static void *begin(struct mlx5r_dev *dev, void *in, u8 mode, u32 pdn,
		   int access)
{
	void *mkc = MLX5_ADDR_OF(create_mkey_in, in, memory_key_mkey_entry);
	struct mlx5_core_dev *mdev = dev->mdev;

	MLX5_SET(mkc, mkc, access_mode_1_0, mode);
	MLX5_SET(mkc, mkc, pd, pdn);
	MLX5_SET(mkc, mkc, qpn, MLX5R_NO_NUMBER);
	/* Firmware reuses indices, so this keeps a stale key from matching. */
	MLX5_SET(mkc, mkc, mkey_7_0, atomic_inc_return(&dev->mkey_tag));
	mlx5r_encode_access(mkc, access);

	if (access & IB_ACCESS_RELAXED_ORDERING) {
		MLX5_SET(mkc, mkc, relaxed_ordering_write,
			 MLX5_CAP_GEN(mdev, relaxed_ordering_write));
		MLX5_SET(mkc, mkc, relaxed_ordering_read,
			 MLX5R_MORE_CAP(mdev, relaxed_read) ||
				 (MLX5R_MORE_CAP(mdev, relaxed_read_with_pci) &&
				  pcie_relaxed_ordering_enabled(mdev->pdev)));
	}
	return mkc;
}

static int create(struct mlx5r_dev *dev, void *in, size_t size, u32 *key)
{
	u32 index;
	int err;

	err = mlx5r_cmd_create(dev->mdev, MLX5_CMD_OP_CREATE_MKEY, in, size,
			       &index);
	if (!err)
		*key = mlx5_idx_to_mkey(index) |
		       MLX5_GET(create_mkey_in, in,
				memory_key_mkey_entry.mkey_7_0);
	return err;
}

/* Makes a key that gives no access until a UMR has loaded it. */
int mlx5r_mkey_create_idle(struct mlx5r_dev *dev, struct ib_pd *ibpd,
			   const struct mlx5r_mkey_shape *shape, u32 *key)
{
	u32 in[MLX5_ST_SZ_DW(create_mkey_in)] = {};
	void *mkc = begin(dev, in, MLX5_MKC_ACCESS_MODE_MTT,
			  to_mlx5r_pd(ibpd)->pdn, shape->access);

	MLX5_SET(mkc, mkc, free, 1);
	MLX5_SET(mkc, mkc, umr_en, 1);
	MLX5_SET(mkc, mkc, ma_translation_mode, shape->ats);
	MLX5_SET(mkc, mkc, log_page_size, PAGE_SHIFT);
	MLX5_SET(mkc, mkc, translations_octword_size,
		 DIV_ROUND_UP(shape->capacity, PAGES_PER_OCTWORD));
	return create(dev, in, sizeof(in), key);
}

/* Makes a key with all its pages in the command. */
int mlx5r_mkey_create_loaded(struct mlx5r_dev *dev,
			     const struct mlx5r_region *region, bool ats,
			     u32 *key)
{
	size_t octwords = DIV_ROUND_UP(region->pages.count, PAGES_PER_OCTWORD);
	size_t header = MLX5_ST_SZ_BYTES(create_mkey_in);
	size_t size = header + octwords * PAGES_PER_OCTWORD * sizeof(__be64);
	bool per_page_rights = MLX5_CAP_GEN(dev->mdev, pg);
	struct verbena_page_walk walk;
	void *in, *mkc;
	int err;

	in = size <= INT_MAX ? kvzalloc(size, GFP_KERNEL) : NULL;
	if (!in)
		return -ENOMEM;

	mkc = begin(dev, in, MLX5_MKC_ACCESS_MODE_MTT, region->pdn,
		    region->access);
	MLX5_SET(mkc, mkc, umr_en, 1);
	MLX5_SET(mkc, mkc, ma_translation_mode, ats);
	MLX5_SET64(mkc, mkc, start_addr, region->iova);
	MLX5_SET64(mkc, mkc, len, region->pages.umem->length);
	MLX5_SET(mkc, mkc, log_page_size, region->pages.shift);
	MLX5_SET(mkc, mkc, translations_octword_size, octwords);
	MLX5_SET(create_mkey_in, in, translations_octword_actual_size,
		 octwords);
	MLX5_SET(create_mkey_in, in, pg_access, per_page_rights);

	verbena_page_walk_start(&walk, &region->pages);
	mlx5r_store_pages(&walk, in + header, walk.left,
			  per_page_rights ? MLX5R_PAGE_PRESENT : 0);
	err = create(dev, in, size, key);
	kvfree(in);
	return err;
}

/* Makes a key for the kernel, under which an address is a DMA address. */
int mlx5r_mkey_create_physical(struct mlx5r_dev *dev, u32 pdn, int access,
			       u32 *key)
{
	u32 in[MLX5_ST_SZ_DW(create_mkey_in)] = {};
	void *mkc = begin(dev, in, MLX5_MKC_ACCESS_MODE_PA, pdn,
			  access | IB_ACCESS_RELAXED_ORDERING);

	MLX5_SET(mkc, mkc, length64, 1);
	MLX5_SET(mkc, mkc, ma_translation_mode, MLX5_CAP_GEN(dev->mdev, ats));
	return create(dev, in, sizeof(in), key);
}

/* Makes a key that names up to @keys others, once a UMR has bound it. */
int mlx5r_mkey_create_indirect(struct mlx5r_dev *dev, u32 pdn, u32 keys,
			       bool peer_may_invalidate, u32 *key)
{
	u32 in[MLX5_ST_SZ_DW(create_mkey_in)] = {};
	void *mkc = begin(dev, in, MLX5_MKC_ACCESS_MODE_KLMS, pdn, 0);

	MLX5_SET(mkc, mkc, free, 1);
	MLX5_SET(mkc, mkc, umr_en, 1);
	MLX5_SET(mkc, mkc, en_rinval, peer_may_invalidate);
	MLX5_SET(mkc, mkc, translations_octword_size,
		 ALIGN(keys, KLM_ALIGNMENT));
	return create(dev, in, sizeof(in), key);
}

int mlx5r_mkey_destroy(struct mlx5r_dev *dev, u32 key, bool insist)
{
	return mlx5r_cmd_destroy(dev->mdev, MLX5_CMD_OP_DESTROY_MKEY,
				 mlx5_mkey_to_idx(key), insist);
}
