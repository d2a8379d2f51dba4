// SPDX-License-Identifier: GPL-2.0
/* Regions that kernel users give their pages by UMRs, on their own QPs. */
#include "mlx5r.h"

#define LIST_ALIGNMENT	  SZ_2K
#define LIST_GRANULE	  64
#define CAPACITY_STEP	  4
#define OCTWORD		  16
#define PAGES_PER_OCTWORD (OCTWORD / sizeof(__be64))

#define REGISTERED_FIELDS                                                     \
	(MLX5_MKEY_MASK_FREE | MLX5_MKEY_MASK_KEY |                           \
	 MLX5_MKEY_MASK_START_ADDR | MLX5_MKEY_MASK_LEN |                     \
	 MLX5_MKEY_MASK_PAGE_SIZE | MLX5_MKEY_MASK_LR | MLX5_MKEY_MASK_RR |   \
	 MLX5_MKEY_MASK_LW | MLX5_MKEY_MASK_RW | MLX5_MKEY_MASK_SMALL_FENCE | \
	 MLX5_MKEY_MASK_EN_RINVAL)

/* The device reads a list in whole granules. */
static size_t list_size(u32 pages)
{
	return ALIGN(pages * sizeof(__be64), LIST_GRANULE);
}

static int alloc_list(struct ib_device *ibdev, struct mlx5r_page_list *list)
{
	size_t size = list_size(list->capacity);

	/* An allocation of a power of two is aligned to its size. */
	list->pages =
		kzalloc(max_t(size_t, roundup_pow_of_two(size), LIST_ALIGNMENT),
			GFP_KERNEL);
	if (!list->pages)
		return -ENOMEM;

	list->dma = ib_dma_map_single(ibdev, list->pages, size, DMA_TO_DEVICE);
	if (!ib_dma_mapping_error(ibdev, list->dma))
		return 0;

	kfree(list->pages);
	list->pages = NULL;
	return -ENOMEM;
}

void mlx5r_page_list_free(struct ib_device *ibdev, struct mlx5r_page_list *list)
{
	if (list->pages)
		ib_dma_unmap_single(ibdev, list->dma, list_size(list->capacity),
				    DMA_TO_DEVICE);
	kfree(list->pages);
}

static int create_key(struct ib_pd *ibpd, struct mlx5r_mr *mr)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibpd->device);
	const struct mlx5r_mkey_shape shape = {
		.ats = MLX5_CAP_GEN(dev->mdev, ats),
		.access = IB_ACCESS_RELAXED_ORDERING,
		/* An octword for each page leaves room for the list's padding. */
		.capacity = mr->list.capacity * PAGES_PER_OCTWORD,
	};

	mr->mkey = kzalloc_obj(*mr->mkey);
	if (!mr->mkey)
		return -ENOMEM;
	return mlx5r_mkey_create_idle(dev, ibpd, &shape, &mr->mkey->key);
}

static struct ib_mr *mlx5r_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type,
				    u32 pages)
{
	struct ib_device *ibdev = ibpd->device;
	struct mlx5r_mr *mr;
	int err;

	if (type != IB_MR_TYPE_MEM_REG || !pages ||
	    pages > ibdev->attrs.max_fast_reg_page_list_len)
		return ERR_PTR(verbena_refuse(to_mlx5r_dev(ibdev), -EINVAL,
					      "MR of type %d for %u pages",
					      type, pages));

	mr = kzalloc_obj(*mr);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	mr->list.capacity = ALIGN(pages, CAPACITY_STEP);
	err = alloc_list(ibdev, &mr->list) ?: create_key(ibpd, mr);
	if (err) {
		mlx5r_page_list_free(ibdev, &mr->list);
		kfree(mr->mkey);
		kfree(mr);
		return ERR_PTR(err);
	}

	mr->ibmr.lkey = mr->mkey->key;
	mr->ibmr.rkey = mr->mkey->key;
	return &mr->ibmr;
}

static int add_page(struct ib_mr *ibmr, u64 address)
{
	struct mlx5r_page_list *list = &to_mlx5r_mr(ibmr)->list;

	if (list->count == list->capacity)
		return -ENOMEM;

	list->pages[list->count++] = cpu_to_be64(address | MLX5R_PAGE_PRESENT);
	return 0;
}

static int mlx5r_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *entries,
			   int count, unsigned int *offset)
{
	struct mlx5r_page_list *list = &to_mlx5r_mr(ibmr)->list;
	size_t size = list_size(list->capacity);

	if (!list->pages)
		return verbena_refuse_ib(ibmr->device, -EINVAL,
					 "the MR is not for fast registration");

	ib_dma_sync_single_for_cpu(ibmr->device, list->dma, size,
				   DMA_TO_DEVICE);
	list->count = 0;
	count = ib_sg_to_pages(ibmr, entries, count, offset, add_page);
	ib_dma_sync_single_for_device(ibmr->device, list->dma, size,
				      DMA_TO_DEVICE);
	return count;
}

const struct ib_device_ops mlx5r_fast_mr_ops = {
	.alloc_mr = mlx5r_alloc_mr,
	.map_mr_sg = mlx5r_map_mr_sg,
};

static void encode_key(void *mkc, const struct ib_reg_wr *wr, u32 octwords)
{
	mlx5r_encode_access(mkc, wr->access);
	MLX5_SET(mkc, mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_MTT);
	MLX5_SET(mkc, mkc, umr_en, 1);
	MLX5_SET(mkc, mkc, en_rinval, 1);
	MLX5_SET(mkc, mkc, qpn, MLX5R_NO_NUMBER);
	MLX5_SET(mkc, mkc, mkey_7_0, wr->key);
	MLX5_SET64(mkc, mkc, start_addr, wr->mr->iova);
	MLX5_SET64(mkc, mkc, len, wr->mr->length);
	MLX5_SET(mkc, mkc, log_page_size, ilog2(wr->mr->page_size));
	MLX5_SET(mkc, mkc, translations_octword_size, octwords);
}

/* Returns how much of @change belongs in the WQE, or an errno. */
int mlx5r_encode_registration(struct mlx5r_key_change *change,
			      const struct ib_reg_wr *wr, struct ib_pd *qp_pd)
{
	const struct mlx5r_page_list *list = &to_mlx5r_mr(wr->mr)->list;
	size_t size = list_size(list->count);
	u64 fields = REGISTERED_FIELDS;

	if (!list->pages || wr->wr.send_flags & IB_SEND_INLINE ||
	    wr->access & mlx5r_fixed_access(to_mlx5r_dev(qp_pd->device)))
		return verbena_refuse_ib(
			qp_pd->device, -EINVAL,
			"fast registration of that MR, inline or with access %#x",
			wr->access);
	if (wr->access & IB_ACCESS_REMOTE_ATOMIC)
		fields |= MLX5_MKEY_MASK_A;

	memset(change, 0, sizeof(*change));
	change->control.flags = MLX5_UMR_CHECK_NOT_FREE;
	change->control.mkey_mask = cpu_to_be64(fields);
	change->control.xlt_octowords = cpu_to_be16(size / OCTWORD);
	encode_key(&change->mkc, wr, size / OCTWORD);

	if (size <= sizeof(change->pages)) {
		change->control.flags |= MLX5_UMR_INLINE;
		memcpy(change->pages, list->pages,
		       list->count * sizeof(__be64));
		return offsetof(typeof(*change), pages) + size;
	}

	change->list.addr = cpu_to_be64(list->dma);
	change->list.byte_count = cpu_to_be32(size);
	change->list.lkey = cpu_to_be32(qp_pd->local_dma_lkey);
	return offsetofend(typeof(*change), list);
}

/* Returns how much of @change belongs in the WQE. */
int mlx5r_encode_invalidation(struct mlx5r_key_change *change)
{
	memset(change, 0, sizeof(*change));
	change->control.flags = MLX5_UMR_INLINE;
	change->control.mkey_mask = cpu_to_be64(MLX5_MKEY_MASK_FREE);
	MLX5_SET(mkc, &change->mkc, free, 1);
	return offsetofend(typeof(*change), mkc);
}
