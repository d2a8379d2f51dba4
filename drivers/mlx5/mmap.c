// SPDX-License-Identifier: GPL-2.0
/* What user space maps at the fixed offsets that the ABI gives. */
#include <linux/bitfield.h>
#include <linux/mm.h>

#include <core/mmap.h>

#include "context.h"

/* An index lies on both sides of the command. */
#define INDEX_LOW  GENMASK(7, 0)
#define INDEX_HIGH GENMASK(23, 16)

static int map_bar(struct mlx5r_context *context, struct vm_area_struct *vma,
		   u64 address, bool combined)
{
	pgprot_t protection = combined ?
				      pgprot_writecombine(vma->vm_page_prot) :
				      pgprot_noncached(vma->vm_page_prot);

	return rdma_user_mmap_io(&context->ibcontext, vma, PHYS_PFN(address),
				 PAGE_SIZE, protection, NULL);
}

static int map_fixed_uar(struct mlx5r_dev *dev, struct mlx5r_context *context,
			 struct vm_area_struct *vma, bool combined)
{
	u32 index = FIELD_GET(INDEX_LOW, vma->vm_pgoff);

	if (index >= context->legacy.fixed_pages)
		return verbena_refuse(dev, -EINVAL, "the context has no UAR %u",
				      index);
	return map_bar(context, vma,
		       mlx5r_uar_address(dev, context->legacy.pages[index]),
		       combined);
}

static int map_new_uar(struct mlx5r_dev *dev, struct mlx5r_context *context,
		       struct vm_area_struct *vma)
{
	u32 index = FIELD_GET(INDEX_HIGH, vma->vm_pgoff) << 8 |
		    FIELD_GET(INDEX_LOW, vma->vm_pgoff);
	u32 uar;
	int err;

	err = mlx5r_legacy_add_page(context, index, &uar);
	if (err)
		return err;

	err = map_bar(context, vma, mlx5r_uar_address(dev, uar), true);
	if (err)
		mlx5r_legacy_remove_page(context, index);
	return err;
}

static int keep_read_only(struct mlx5r_dev *dev, struct vm_area_struct *vma,
			  unsigned long barred)
{
	if (vma->vm_flags & barred)
		return verbena_refuse(dev, -EPERM, "the clock is read-only");
	vm_flags_clear(vma, VM_MAYWRITE);
	return 0;
}

static int map_clock(struct mlx5r_dev *dev, struct mlx5r_context *context,
		     struct vm_area_struct *vma)
{
	u64 address = dev->mdev->bar_addr + MLX5R_CLOCK_OFFSET;
	int err;

	if (!MLX5R_CAN_MAP_CLOCK)
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "the clock needs pages of 4 KiB");

	err = keep_read_only(dev, vma, VM_WRITE);
	return err ?: map_bar(context, vma, address, false);
}

/* The page on which mlx5_core says how to turn that clock into time. */
static int map_clock_info(struct mlx5r_dev *dev, struct vm_area_struct *vma)
{
	void *info = dev->mdev->clock_info;
	int err;

	if (!(vma->vm_flags & VM_SHARED))
		return verbena_refuse(dev, -EINVAL,
				      "private mapping of the clock");
	if (FIELD_GET(INDEX_LOW, vma->vm_pgoff) != MLX5_IB_CLOCK_INFO_V1)
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "unknown version of the clock's page");

	err = keep_read_only(dev, vma, VM_WRITE | VM_EXEC);
	if (err)
		return err;
	if (!info)
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "the kernel has no PTP clock");
	return vm_insert_page(vma, vma->vm_start, virt_to_page(info));
}

int mlx5r_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma)
{
	struct mlx5r_context *context = to_mlx5r_context(ibcontext);
	struct mlx5r_dev *dev = to_mlx5r_dev(ibcontext->device);
	u8 command = FIELD_GET(MLX5R_MMAP_COMMAND, vma->vm_pgoff);

	if (vma_pages(vma) != 1)
		return verbena_refuse(dev, -EINVAL, "mapping of %lu pages",
				      vma_pages(vma));

	/* The library then asks for an uncached page. */
	if ((command == MLX5_IB_MMAP_WC_PAGE ||
	     command == MLX5_IB_MMAP_ALLOC_WC) &&
	    !mlx5_wc_support_get(dev->mdev))
		return verbena_refuse(dev, -EPERM,
				      "the host cannot combine writes");

	switch (command) {
	case MLX5_IB_MMAP_REGULAR_PAGE:
	case MLX5_IB_MMAP_WC_PAGE:
		return map_fixed_uar(dev, context, vma, true);
	case MLX5_IB_MMAP_NC_PAGE:
		return map_fixed_uar(dev, context, vma, false);
	case MLX5_IB_MMAP_ALLOC_WC:
		return map_new_uar(dev, context, vma);
	case MLX5_IB_MMAP_CORE_CLOCK:
		return map_clock(dev, context, vma);
	case MLX5_IB_MMAP_CLOCK_INFO:
		return map_clock_info(dev, vma);
	case MLX5_IB_MMAP_GET_CONTIGUOUS_PAGES:
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "mapping of contiguous pages");
	default:
		return verbena_mmap(ibcontext, vma);
	}
}
