// SPDX-License-Identifier: GPL-2.0
/* UARs: the pages of the BAR through which user space rings doorbells. */
#include <linux/bitfield.h>

#define UVERBS_MODULE_NAME mlx5_ib
#include <rdma/uverbs_named_ioctl.h>

#include <core/mmap.h>

#include "context.h"

#define dev_of(context) to_mlx5r_dev((context)->ibcontext.device)

/* With 4 KiB UARs, firmware hands out a whole page of them at a time. */
static u32 page_of(struct mlx5r_dev *dev, u32 uar)
{
	return MLX5_CAP_GEN(dev->mdev, uar_4k) ? uar / MLX5_UARS_IN_PAGE : uar;
}

u64 mlx5r_uar_address(struct mlx5r_dev *dev, u32 uar)
{
	return dev->mdev->bar_addr + ((u64)page_of(dev, uar) << PAGE_SHIFT);
}

/* Returns the BAR that holds a UAR, if any. A subfunction's is not the first. */
static const struct resource *bar_of(struct mlx5r_dev *dev, u32 uar)
{
	struct resource first = DEFINE_RES_MEM(dev->mdev->bar_addr, PAGE_SIZE);
	struct resource *bar = pci_find_resource(dev->mdev->pdev, &first);

	return bar && mlx5r_uar_address(dev, uar) <= bar->end ? bar : NULL;
}

/* Otherwise another process could ring the doorbells of this one's queues. */
bool mlx5r_owns_uar(struct mlx5r_context *context, u32 uar)
{
	return xa_load(&context->uar_pages, page_of(dev_of(context), uar));
}

static void free_uar(struct ib_device *ibdev, u32 uar)
{
	mlx5r_cmd_destroy(to_mlx5r_dev(ibdev)->mdev, MLX5_CMD_OP_DEALLOC_UAR,
			  uar, true);
}

static void disown_uar(struct mlx5r_context *context, u32 uar)
{
	xa_erase(&context->uar_pages, page_of(dev_of(context), uar));
}

static int alloc_uar(struct mlx5r_context *context, u32 *made)
{
	struct mlx5r_dev *dev = dev_of(context);
	u32 uar;
	int err;

	err = mlx5r_cmd_alloc(dev->mdev, MLX5_CMD_OP_ALLOC_UAR, &uar);
	if (err)
		return err;

	/* The first page has the command queue's registers. */
	if (!page_of(dev, uar) || !bar_of(dev, uar))
		err = verbena_refuse(dev, -EPROTO, "firmware gives UAR %#x",
				     uar);
	else
		err = xa_insert(&context->uar_pages, page_of(dev, uar),
				xa_mk_value(uar), GFP_KERNEL);
	if (err) {
		free_uar(&dev->vdev.ibdev, uar);
		return err;
	}
	*made = uar;
	return 0;
}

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
		err = alloc_uar(context, &legacy->pages[i]);
	return err;
}

static void free_page_at(struct mlx5r_context *context, u32 *page)
{
	if (*page == MLX5R_NO_UAR)
		return;
	disown_uar(context, *page);
	free_uar(context->ibcontext.device, *page);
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
	xa_destroy(&context->uar_pages);
}

/* Makes one of the extra pages, which must not exist yet. */
int mlx5r_legacy_add_page(struct mlx5r_context *context, u32 index, u32 *uar)
{
	struct mlx5r_legacy_uars *legacy = &context->legacy;
	int err = -EINVAL;
	u32 *page;

	if (index >= legacy->extra_pages)
		return -EINVAL;

	mutex_lock(&legacy->lock);
	page = &legacy->pages[legacy->fixed_pages + index];
	if (*page == MLX5R_NO_UAR)
		err = alloc_uar(context, page);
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

/* A UAR must not go to another context while this one still has it mapped. */
static const struct verbena_mmap_terms uar_terms = {
	.first_page = (MLX5_IB_MMAP_DEVICE_MEM + 1)
		      << __bf_shf(MLX5R_MMAP_COMMAND),
	.last_page = U16_MAX,
	.release = free_uar,
};

static int offer_uar(struct mlx5r_context *context, struct verbena_mmap *map,
		     enum verbena_mmap_kind kind)
{
	struct mlx5r_dev *dev = dev_of(context);
	const struct resource *bar;
	int err;

	err = alloc_uar(context, &map->id);
	if (err)
		return err;

	bar = bar_of(dev, map->id);
	map->terms = &uar_terms;
	err = verbena_mmap_offer_io(
		map, &context->ibcontext, bar,
		mlx5r_uar_address(dev, map->id) - bar->start, PAGE_SIZE, kind);
	if (err) {
		disown_uar(context, map->id);
		free_uar(&dev->vdev.ibdev, map->id);
	}
	return err;
}

static int
UVERBS_HANDLER(MLX5_IB_METHOD_UAR_OBJ_ALLOC)(struct uverbs_attr_bundle *attrs)
{
	const u16 handle = MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE;
	struct ib_uobject *object = uverbs_attr_get_uobject(attrs, handle);
	struct mlx5r_context *context = to_mlx5r_context(object->context);
	enum verbena_mmap_kind kind = VERBENA_MMAP_UNCACHED;
	enum mlx5_ib_uapi_uar_alloc_type type;
	const u32 length = PAGE_SIZE;
	struct verbena_mmap *map;
	int err;

	err = uverbs_get_const(&type, attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE);
	if (err)
		return err;

	if (type == MLX5_IB_UAPI_UAR_ALLOC_TYPE_BF &&
	    mlx5_wc_support_get(dev_of(context)->mdev))
		kind = VERBENA_MMAP_WRITE_COMBINED;
	else if (type != MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC)
		return verbena_refuse(dev_of(context), -EOPNOTSUPP,
				      "UAR of type %d", type);

	map = kzalloc_obj(*map);
	if (!map)
		return -ENOMEM;

	err = offer_uar(context, map, kind);
	if (err) {
		kfree(map);
		return err;
	}

	/* From here on, ib_uverbs destroys the object if the method fails. */
	object->object = map;
	uverbs_finalize_uobj_create(attrs, handle);

	err = uverbs_copy_to(attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID,
			     &map->id, sizeof(map->id));
	if (!err)
		err = uverbs_copy_to(attrs,
				     MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH,
				     &length, sizeof(length));
	if (!err)
		err = uverbs_copy_to(attrs,
				     MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET,
				     &map->key, sizeof(map->key));
	return err;
}

static int destroy_uar_object(struct ib_uobject *object,
			      enum rdma_remove_reason why,
			      struct uverbs_attr_bundle *attrs)
{
	struct verbena_mmap *map = object->object;

	disown_uar(to_mlx5r_context(object->context), map->id);
	verbena_mmap_withdraw(map);
	kfree(map);
	return 0;
}

#define OUT(id, type) \
	UVERBS_ATTR_PTR_OUT(id, UVERBS_ATTR_TYPE(type), UA_MANDATORY)

DECLARE_UVERBS_NAMED_METHOD(
	MLX5_IB_METHOD_UAR_OBJ_ALLOC,
	UVERBS_ATTR_IDR(MLX5_IB_ATTR_UAR_OBJ_ALLOC_HANDLE, MLX5_IB_OBJECT_UAR,
			UVERBS_ACCESS_NEW, UA_MANDATORY),
	UVERBS_ATTR_CONST_IN(MLX5_IB_ATTR_UAR_OBJ_ALLOC_TYPE,
			     enum mlx5_ib_uapi_uar_alloc_type, UA_MANDATORY),
	OUT(MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID, u32),
	OUT(MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH, u32),
	OUT(MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET, u64));

DECLARE_UVERBS_NAMED_METHOD_DESTROY(
	MLX5_IB_METHOD_UAR_OBJ_DESTROY,
	UVERBS_ATTR_IDR(MLX5_IB_ATTR_UAR_OBJ_DESTROY_HANDLE, MLX5_IB_OBJECT_UAR,
			UVERBS_ACCESS_DESTROY, UA_MANDATORY));

DECLARE_UVERBS_NAMED_OBJECT(MLX5_IB_OBJECT_UAR,
			    UVERBS_TYPE_ALLOC_IDR(destroy_uar_object),
			    &UVERBS_METHOD(MLX5_IB_METHOD_UAR_OBJ_ALLOC),
			    &UVERBS_METHOD(MLX5_IB_METHOD_UAR_OBJ_DESTROY));

const struct uapi_definition mlx5r_uar_methods[] = {
	UAPI_DEF_CHAIN_OBJ_TREE_NAMED(MLX5_IB_OBJECT_UAR),
	{},
};
