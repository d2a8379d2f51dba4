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

/*
 * Firmware gets a UAR back only once nobody has it mapped and no queue names
 * it. Until then, its next owner would share doorbells with the last.
 */
struct mlx5r_uar {
	u32 number;
	refcount_t holders;
	/* Who may make queues on it, if anyone. Guarded by the array's lock. */
	struct mlx5r_context *owner;
};

static void free_in_firmware(struct mlx5r_dev *dev, u32 number)
{
	mlx5r_cmd_destroy(dev->mdev, MLX5_CMD_OP_DEALLOC_UAR, number, true);
}

/* Returns NULL unless the UAR is the context's. */
struct mlx5r_uar *mlx5r_uar_get(struct mlx5r_context *context, u32 number)
{
	struct mlx5r_dev *dev = dev_of(context);
	struct mlx5r_uar *uar;

	xa_lock(&dev->uars);
	uar = xa_load(&dev->uars, page_of(dev, number));
	if (uar && uar->owner == context)
		refcount_inc(&uar->holders);
	else
		uar = NULL;
	xa_unlock(&dev->uars);
	return uar;
}

void mlx5r_uar_put(struct mlx5r_dev *dev, struct mlx5r_uar *uar)
{
	if (!uar || !refcount_dec_and_test(&uar->holders))
		return;

	xa_erase(&dev->uars, page_of(dev, uar->number));
	free_in_firmware(dev, uar->number);
	kfree(uar);
}

/* What is left at removal is held by queues that firmware has kept. */
void mlx5r_uars_forget(struct mlx5r_dev *dev)
{
	struct mlx5r_uar *uar;
	unsigned long page;

	xa_for_each(&dev->uars, page, uar)
		kfree(uar);
	xa_destroy(&dev->uars);
}

/* A new UAR has one holder, which stands for its owner and its mappings. */
static int publish_uar(struct mlx5r_context *context, u32 number)
{
	struct mlx5r_dev *dev = dev_of(context);
	struct mlx5r_uar *uar;
	int err;

	/* The first page has the command queue's registers. */
	if (!page_of(dev, number) || !bar_of(dev, number))
		return verbena_refuse(dev, -EPROTO, "firmware gives UAR %#x",
				      number);

	uar = kzalloc_obj(*uar);
	if (!uar)
		return -ENOMEM;

	uar->number = number;
	uar->owner = context;
	refcount_set(&uar->holders, 1);
	err = xa_insert(&dev->uars, page_of(dev, number), uar, GFP_KERNEL);
	if (err)
		kfree(uar);
	return err;
}

int mlx5r_uar_alloc(struct mlx5r_context *context, u32 *made)
{
	struct mlx5r_dev *dev = dev_of(context);
	u32 number;
	int err;

	err = mlx5r_cmd_alloc(dev->mdev, MLX5_CMD_OP_ALLOC_UAR, &number);
	if (err)
		return err;

	err = publish_uar(context, number);
	if (err)
		free_in_firmware(dev, number);
	else
		*made = number;
	return err;
}

static void disown_uar(struct mlx5r_dev *dev, u32 number)
{
	struct mlx5r_uar *uar;

	xa_lock(&dev->uars);
	uar = xa_load(&dev->uars, page_of(dev, number));
	uar->owner = NULL;
	xa_unlock(&dev->uars);
}

static void release_uar(struct ib_device *ibdev, u32 number)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibdev);

	mlx5r_uar_put(dev, xa_load(&dev->uars, page_of(dev, number)));
}

void mlx5r_uar_free(struct mlx5r_dev *dev, u32 number)
{
	disown_uar(dev, number);
	release_uar(&dev->vdev.ibdev, number);
}

/* A UAR must not go to another context while this one still has it mapped. */
static const struct verbena_mmap_terms uar_terms = {
	.first_page = (MLX5_IB_MMAP_DEVICE_MEM + 1)
		      << __bf_shf(MLX5R_MMAP_COMMAND),
	.last_page = U16_MAX,
	.release = release_uar,
};

static int offer_uar(struct mlx5r_context *context, struct verbena_mmap *map,
		     enum verbena_mmap_kind kind)
{
	struct mlx5r_dev *dev = dev_of(context);
	const struct resource *bar;
	int err;

	err = mlx5r_uar_alloc(context, &map->id);
	if (err)
		return err;

	bar = bar_of(dev, map->id);
	err = verbena_mmap_offer_io(map, &context->ibcontext, bar,
				    mlx5r_uar_address(dev, map->id) -
					    bar->start,
				    PAGE_SIZE, kind, &uar_terms);
	if (err)
		mlx5r_uar_free(dev, map->id);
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
	u64 key;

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

	key = verbena_mmap_key(map);
	err = uverbs_copy_to(attrs, MLX5_IB_ATTR_UAR_OBJ_ALLOC_PAGE_ID,
			     &map->id, sizeof(map->id));
	if (!err)
		err = uverbs_copy_to(attrs,
				     MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_LENGTH,
				     &length, sizeof(length));
	if (!err)
		err = uverbs_copy_to(attrs,
				     MLX5_IB_ATTR_UAR_OBJ_ALLOC_MMAP_OFFSET,
				     &key, sizeof(key));
	return err;
}

static int destroy_uar_object(struct ib_uobject *object,
			      enum rdma_remove_reason why,
			      struct uverbs_attr_bundle *attrs)
{
	struct verbena_mmap *map = object->object;

	disown_uar(to_mlx5r_dev(object->context->device), map->id);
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
