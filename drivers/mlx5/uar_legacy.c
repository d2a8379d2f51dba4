// SPDX-License-Identifier: GPL-2.0
/* The UARs of a context whose library does not allocate them as objects. */
#include "context.h"

#define dev_of(context) to_mlx5r_dev((context)->ibcontext.device)

/* After a failure too, the caller must call mlx5r_legacy_uars_free(). */
int mlx5r_legacy_uars_alloc(struct mlx5r_context *context,
			    const struct mlx5_ib_alloc_ucontext_req_v2 *request,
			    bool spreads)
{
	struct mlx5r_legacy_uars *legacy = &context->legacy;
	struct mlx5r_dev *dev = dev_of(context);
	u32 extra = MLX5_MAX_DYN_BFREGS, fixed, pages, i;
	int err = 0;

	if (!request->total_num_bfregs)
		return verbena_refuse(dev, -EINVAL, "context without UARs");
	if (request->total_num_bfregs > MLX5_MAX_BFREGS)
		return verbena_refuse(dev, -ENOMEM, "too many UARs");

	legacy->per_page = MLX5_NON_FP_BFREGS_PER_UAR;
	if ((request->lib_caps & MLX5_LIB_CAP_4K_UAR) &&
	    MLX5_CAP_GEN(dev->mdev, uar_4k))
		legacy->per_page = MLX5_NON_FP_BFREGS_IN_PAGE;
	else if (PAGE_SIZE > SZ_4K)
		extra = MLX5_MIN_DYN_BFREGS;

	fixed = ALIGN(request->total_num_bfregs, legacy->per_page);
	pages = (fixed + extra) / legacy->per_page;
	legacy->shared = fixed - request->num_low_latency_bfregs - 1;
	legacy->spreads = spreads;
	legacy->users = kcalloc(fixed, sizeof(*legacy->users), GFP_KERNEL);
	legacy->pages = kcalloc(pages, sizeof(*legacy->pages), GFP_KERNEL);
	if (!legacy->users || !legacy->pages)
		return -ENOMEM;

	memset32(legacy->pages, MLX5R_NO_UAR, pages);
	legacy->fixed_pages = fixed / legacy->per_page;
	legacy->extra_pages = extra / legacy->per_page;
	for (i = 0; !err && i < legacy->fixed_pages; i++)
		err = mlx5r_uar_alloc(context, &legacy->pages[i]);
	return err;
}

static void free_page_at(struct mlx5r_context *context, u32 *page)
{
	if (*page == MLX5R_NO_UAR)
		return;
	mlx5r_uar_free(dev_of(context), *page);
	*page = MLX5R_NO_UAR;
}

void mlx5r_legacy_uars_free(struct mlx5r_context *context)
{
	struct mlx5r_legacy_uars *legacy = &context->legacy;
	u32 i;

	for (i = 0; i < legacy->fixed_pages + legacy->extra_pages; i++)
		free_page_at(context, &legacy->pages[i]);
	kfree(legacy->pages);
	kfree(legacy->users);
}

/* Makes one of the extra pages, which must not exist yet. */
int mlx5r_legacy_add_page(struct mlx5r_context *context, u32 index, u32 *uar)
{
	struct mlx5r_legacy_uars *legacy = &context->legacy;
	u32 *page;
	int err;

	if (index >= legacy->extra_pages)
		return verbena_refuse(dev_of(context), -EINVAL,
				      "the context has no extra UAR %u", index);

	mutex_lock(&legacy->lock);
	page = &legacy->pages[legacy->fixed_pages + index];
	if (*page == MLX5R_NO_UAR)
		err = mlx5r_uar_alloc(context, page);
	else
		err = verbena_refuse(dev_of(context), -EINVAL,
				     "extra UAR %u exists", index);
	*uar = *page;
	mutex_unlock(&legacy->lock);
	return err;
}

void mlx5r_legacy_remove_page(struct mlx5r_context *context, u32 index)
{
	struct mlx5r_legacy_uars *legacy = &context->legacy;

	mutex_lock(&legacy->lock);
	free_page_at(context, &legacy->pages[legacy->fixed_pages + index]);
	mutex_unlock(&legacy->lock);
}

/* Returns the UAR of a register of the fixed or extra pages, if it has one. */
u32 mlx5r_legacy_uar(struct mlx5r_context *context, u32 bfreg, bool extra)
{
	struct mlx5r_legacy_uars *legacy = &context->legacy;
	u32 pages = extra ? legacy->extra_pages : legacy->fixed_pages, uar;

	if (bfreg >= pages * legacy->per_page)
		return MLX5R_NO_UAR;

	mutex_lock(&legacy->lock);
	uar = legacy->pages[(extra ? legacy->fixed_pages : 0) +
			    bfreg / legacy->per_page];
	mutex_unlock(&legacy->lock);
	if (uar == MLX5R_NO_UAR)
		return uar;
	return uar + bfreg % legacy->per_page / MLX5_NON_FP_BFREGS_PER_UAR;
}

/*
 * Register 0 takes plain doorbells, from any number of QPs. The shared ones
 * follow, and then those that serve one QP each, which are used up first.
 */
static u32 choose_bfreg(const struct mlx5r_legacy_uars *legacy)
{
	u32 i, best = 0;

	if (!legacy->spreads)
		return 0;

	for (i = legacy->shared + 1; i < legacy->fixed_pages * legacy->per_page;
	     i++) {
		if (!legacy->users[i])
			return i;
	}
	for (i = 1; i <= legacy->shared; i++) {
		if (!best || legacy->users[i] < legacy->users[best])
			best = i;
	}
	return best;
}

/* Returns MLX5R_NO_BFREG if the context leaves the choice to its library. */
u32 mlx5r_bfreg_get(struct mlx5r_context *context)
{
	struct mlx5r_legacy_uars *legacy = &context->legacy;
	u32 bfreg;

	if (!legacy->fixed_pages)
		return MLX5R_NO_BFREG;

	mutex_lock(&legacy->lock);
	bfreg = choose_bfreg(legacy);
	legacy->users[bfreg]++;
	mutex_unlock(&legacy->lock);
	return bfreg;
}

void mlx5r_bfreg_put(struct mlx5r_context *context, u32 bfreg)
{
	if (bfreg == MLX5R_NO_BFREG)
		return;

	mutex_lock(&context->legacy.lock);
	context->legacy.users[bfreg]--;
	mutex_unlock(&context->legacy.lock);
}
