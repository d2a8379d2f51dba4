// SPDX-License-Identifier: GPL-2.0
/* Memory regions. Their pages stay pinned for as long as a key can reach them. */
#include "mlx5r.h"

/* What a UMR can change, unless the device says otherwise. */
#define RIGHTS                                              \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ |    \
	 IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC | \
	 IB_ACCESS_RELAXED_ORDERING)

/* Returns the memory that @mr had before. */
static struct ib_umem *swap_memory(struct mlx5r_dev *dev, struct mlx5r_mr *mr,
				   struct ib_umem *umem)
{
	atomic_t *registered = &dev->mdev->priv.reg_pages;

	if (umem)
		atomic_add(ib_umem_num_pages(umem), registered);
	swap(mr->umem, umem);
	if (umem)
		atomic_sub(ib_umem_num_pages(umem), registered);
	return umem;
}

/* Frees a key. If this fails, the key may still reach its pages. */
static int retire(struct mlx5r_dev *dev, struct mlx5r_mkey *mkey, bool insist)
{
	int err;

	if (mkey->class && !mlx5r_umr_revoke(dev, mkey->key)) {
		mlx5r_mkey_pool_put(dev, mkey);
		return 0;
	}

	err = mlx5r_mkey_destroy(dev, mkey->key, insist);
	if (err && !mlx5r_gives_up(err, insist))
		return err;
	if (err)
		mlx5r_abandon(dev, "key", mkey->key);
	kfree(mkey);
	return err;
}

static int describe(struct mlx5r_dev *dev, struct mlx5r_region *region,
		    struct ib_umem *umem)
{
	u32 largest = MLX5R_MORE_CAP_2(dev->mdev, log_max_page_size) ?: 31;
	u32 smallest =
		max_t(u32, MLX5_ADAPTER_PAGE_SHIFT,
		      MLX5_CAP_GEN_2(dev->mdev, log_min_mkey_entity_size));

	if (!umem->length || largest < smallest ||
	    verbena_pages_init(&region->pages, umem,
			       GENMASK_ULL(largest, smallest), region->iova))
		return verbena_refuse(dev, -EINVAL,
				      "no page size suits the region");
	return 0;
}

/* Peer-to-peer traffic is faster if the device translates addresses itself. */
static bool wants_ats(struct mlx5r_dev *dev, const struct mlx5r_region *region)
{
	return MLX5_CAP_GEN(dev->mdev, ats) && region->pages.umem->is_dmabuf &&
	       (region->access & IB_ACCESS_RELAXED_ORDERING);
}

static int take_own_key(struct mlx5r_dev *dev, struct mlx5r_mr *mr,
			const struct mlx5r_region *region)
{
	struct mlx5r_mkey *mkey = kzalloc_obj(*mkey);
	int err;

	if (!mkey)
		return -ENOMEM;

	err = mlx5r_mkey_create_loaded(dev, region, wants_ats(dev, region),
				       &mkey->key);
	if (err)
		kfree(mkey);
	else
		mr->mkey = mkey;
	return err;
}

/* After a failure too, @mr may have a key that reaches the pages. */
static int take_pool_key(struct mlx5r_dev *dev, struct mlx5r_mr *mr,
			 const struct mlx5r_region *region)
{
	struct mlx5r_mkey_shape shape = {
		.ats = wants_ats(dev, region),
		.access = region->access & mlx5r_fixed_access(dev),
		.capacity = region->pages.count,
	};
	struct mlx5r_mkey *mkey;

	/* Sized for the smallest pages, as the in-tree driver does for these. */
	if (region->pages.umem->is_dmabuf)
		shape.capacity = max(shape.capacity,
				     ib_umem_num_dma_blocks(region->pages.umem,
							    PAGE_SIZE));

	mkey = mlx5r_mkey_pool_get(dev, &shape);
	if (IS_ERR(mkey))
		return PTR_ERR(mkey);

	mr->mkey = mkey;
	return mlx5r_umr_load(dev, mkey->key, region);
}

static struct ib_mr *publish(struct mlx5r_mr *mr)
{
	mr->ibmr.lkey = mr->mkey->key;
	mr->ibmr.rkey = mr->mkey->key;
	return &mr->ibmr;
}

/* Takes over umem, even if it fails. */
static struct ib_mr *create_mr(struct ib_pd *ibpd, struct ib_umem *umem,
			       u64 iova, int access)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibpd->device);
	struct mlx5r_region region = {
		.iova = iova,
		.pdn = to_mlx5r_pd(ibpd)->pdn,
		.access = access,
	};
	bool is_pooled = mlx5r_umr_can_load(dev, umem->length);
	struct mlx5r_mr *mr = kzalloc_obj(*mr);
	int err;

	err = mr ? describe(dev, &region, umem) : -ENOMEM;
	if (!err)
		err = (is_pooled ? take_pool_key : take_own_key)(dev, mr,
								 &region);
	if (err) {
		/* The command that makes a key of its own names the pages. */
		if (err == -ETIMEDOUT && !is_pooled)
			mlx5r_abandon_late(dev, "key");
		else if (!mr || !mr->mkey || !retire(dev, mr->mkey, true))
			ib_umem_release(umem);
		kfree(mr);
		return ERR_PTR(err);
	}

	swap_memory(dev, mr, umem);
	mr->access = access;
	mr->ibmr.iova = iova;
	mr->ibmr.length = umem->length;
	return publish(mr);
}

/* Even a key that is made with its pages may need a UMR, to be re-registered. */
static int prepare(struct mlx5r_dev *dev, struct ib_dmah *dmah)
{
	if (dmah)
		return verbena_refuse(dev, -EOPNOTSUPP, "MR with a DMA handle");
	return mlx5r_umr_start(dev);
}

struct ib_mr *mlx5r_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length,
				u64 iova, int access, struct ib_dmah *dmah,
				struct ib_udata *udata)
{
	int err = prepare(to_mlx5r_dev(ibpd->device), dmah);
	struct ib_umem *umem;

	if (err)
		return ERR_PTR(err);

	umem = ib_umem_get_va(ibpd->device, start, length, access);
	if (IS_ERR(umem))
		return ERR_CAST(umem);
	return create_mr(ibpd, umem, iova, access);
}

struct ib_mr *mlx5r_reg_dmabuf_mr(struct ib_pd *ibpd, u64 offset, u64 length,
				  u64 iova, int fd, int access,
				  struct ib_dmah *dmah,
				  struct uverbs_attr_bundle *attrs)
{
	int err = prepare(to_mlx5r_dev(ibpd->device), dmah);
	struct ib_umem_dmabuf *dmabuf;

	if (err)
		return ERR_PTR(err);

	/* The driver serves no page faults, so the buffer must not move. */
	dmabuf = ib_umem_dmabuf_get_pinned(ibpd->device, offset, length, fd,
					   access);
	if (IS_ERR(dmabuf))
		return ERR_CAST(dmabuf);
	return create_mr(ibpd, &dmabuf->umem, iova, access);
}

struct ib_mr *mlx5r_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct mlx5r_mkey *mkey = kzalloc_obj(*mkey);
	struct mlx5r_mr *mr = kzalloc_obj(*mr);
	int err = -ENOMEM;

	if (mkey && mr)
		err = mlx5r_mkey_create_physical(to_mlx5r_dev(ibpd->device),
						 to_mlx5r_pd(ibpd)->pdn, access,
						 &mkey->key);
	if (err) {
		kfree(mkey);
		kfree(mr);
		return ERR_PTR(err);
	}

	mr->mkey = mkey;
	return publish(mr);
}

int mlx5r_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibmr->device);
	bool insist = verbena_is_teardown(udata);
	struct mlx5r_mr *mr = to_mlx5r_mr(ibmr);
	int err;

	err = retire(dev, mr->mkey, insist);
	if (err && !mlx5r_gives_up(err, insist))
		return err;

	if (!err) {
		ib_umem_release(swap_memory(dev, mr, NULL));
		mlx5r_page_list_free(ibmr->device, &mr->list);
	}
	kfree(mr);
	return 0;
}

static bool umr_can_change(struct mlx5r_dev *dev, const struct mlx5r_mr *mr,
			   int access)
{
	return !((mr->access ^ access) & (~RIGHTS | mlx5r_fixed_access(dev)));
}

/* The same pages, with other rights or in another PD. */
static struct ib_mr *change_access(struct mlx5r_dev *dev, struct mlx5r_mr *mr,
				   struct ib_pd *ibpd, int access)
{
	int err;

	if (!mr->umem)
		return ERR_PTR(verbena_refuse(dev, -EINVAL,
					      "the MR has no user memory"));
	if (ib_access_writable(access) && !mr->umem->writable)
		return ERR_PTR(verbena_refuse(
			dev, -EACCES, "the pages were pinned to be read"));

	if (umr_can_change(dev, mr, access)) {
		err = mlx5r_umr_set_access(dev, mr->mkey->key,
					   to_mlx5r_pd(ibpd)->pdn, access);
		if (!err)
			mr->access = access;
		return ERR_PTR(err);
	}

	/* The old key must be dead before another MR decides when to unpin. */
	err = mlx5r_umr_revoke(dev, mr->mkey->key);
	if (err)
		return ERR_PTR(err);
	return create_mr(ibpd, swap_memory(dev, mr, NULL), mr->ibmr.iova,
			 access);
}

/* Other pages, under the same key if it has room for them. Takes over umem. */
static struct ib_mr *change_pages(struct mlx5r_dev *dev, struct mlx5r_mr *mr,
				  struct ib_pd *ibpd, struct ib_umem *umem,
				  u64 iova, int access)
{
	struct mlx5r_region region = {
		.iova = iova,
		.pdn = to_mlx5r_pd(ibpd)->pdn,
		.access = access,
	};
	int err;

	if (!umr_can_change(dev, mr, access) ||
	    !mlx5r_umr_can_load(dev, umem->length) ||
	    describe(dev, &region, umem) ||
	    region.pages.count > mlx5r_mkey_capacity(mr->mkey))
		return create_mr(ibpd, umem, iova, access);

	err = mlx5r_umr_revoke(dev, mr->mkey->key);
	if (err) {
		ib_umem_release(umem);
		return ERR_PTR(err);
	}

	/* Whatever comes of the load, the key can only reach the new pages. */
	ib_umem_release(swap_memory(dev, mr, umem));
	mr->access = access;
	return ERR_PTR(mlx5r_umr_load(dev, mr->mkey->key, &region));
}

/*
 * Returns NULL if the MR has been changed, or one to replace it with. After a
 * failure, verbs promise only that it can be deregistered.
 */
struct ib_mr *mlx5r_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start,
				  u64 length, u64 iova, int access,
				  struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibmr->device);
	struct mlx5r_mr *mr = to_mlx5r_mr(ibmr);
	struct ib_umem *umem;

	if (mr->umem && mr->umem->is_dmabuf)
		return ERR_PTR(verbena_refuse(dev, -EOPNOTSUPP,
					      "re-registering a dma-buf"));

	if (!(flags & IB_MR_REREG_ACCESS))
		access = mr->access;
	if (!(flags & IB_MR_REREG_TRANS))
		return change_access(dev, mr, ibpd, access);

	umem = ib_umem_get_va(ibmr->device, start, length, access);
	if (IS_ERR(umem))
		return ERR_CAST(umem);
	return change_pages(dev, mr, ibpd, umem, iova, access);
}
