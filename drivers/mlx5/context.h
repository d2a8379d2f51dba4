/* SPDX-License-Identifier: GPL-2.0 */
/* A user context, and the doorbell pages (UARs) that it owns. */
#ifndef MLX5R_CONTEXT_H
#define MLX5R_CONTEXT_H

#include <core/record.h>

#include "mlx5r.h"

#define MLX5R_NO_BFREG BIT(31)
#define MLX5R_NO_UAR   U32_MAX

/* A larger page would show user space more registers than the clock. */
#define MLX5R_CAN_MAP_CLOCK (PAGE_SIZE == SZ_4K)
#define MLX5R_CLOCK_OFFSET  offsetof(struct mlx5_init_seg, internal_timer_h)

/* The page offset of mmap() has a command in its second byte. */
#define MLX5R_MMAP_COMMAND GENMASK(15, 8)

/*
 * The scheme of libraries that do not allocate UAR objects. Some pages come
 * with the context, and the driver spreads QPs over their BlueFlame registers.
 * More appear when they are mapped, and the library manages those.
 */
struct mlx5r_legacy_uars {
	/* Guards pages and users. Held across commands. */
	struct mutex lock;
	u32 *pages; /* UAR numbers, the fixed pages first */
	u32 *users; /* QPs on each register of the fixed pages */
	u32 fixed_pages;
	u32 extra_pages;
	u32 per_page; /* registers */
	u32 shared; /* registers after the first that several QPs may use */
	bool spreads;
};

struct mlx5r_context {
	struct ib_ucontext ibcontext;
	u32 transport_domain;
	u8 cqe_version;
	struct mlx5r_legacy_uars legacy; /* no pages if it is not used */
	struct verbena_record_pages record_pages;
};

#define to_mlx5r_context(ptr) container_of(ptr, struct mlx5r_context, ibcontext)

static inline struct mlx5r_context *mlx5r_context_of(struct ib_udata *udata)
{
	return rdma_udata_to_drv_context(udata, struct mlx5r_context,
					 ibcontext);
}

/* context.c */
int mlx5r_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata);
int mlx5r_query_ucontext(struct ib_ucontext *ibcontext,
			 struct uverbs_attr_bundle *attrs);
void mlx5r_dealloc_ucontext(struct ib_ucontext *ibcontext);
int mlx5r_check_user_index(struct mlx5r_context *context, u32 index);
extern const struct uapi_definition mlx5r_context_methods[];

/* uar.c */
u64 mlx5r_uar_address(struct mlx5r_dev *dev, u32 uar);
int mlx5r_uar_alloc(struct mlx5r_context *context, u32 *made);
void mlx5r_uar_free(struct mlx5r_dev *dev, u32 number);
struct mlx5r_uar *mlx5r_uar_get(struct mlx5r_context *context, u32 number);
void mlx5r_uar_put(struct mlx5r_dev *dev, struct mlx5r_uar *uar);
void mlx5r_uars_forget(struct mlx5r_dev *dev);
extern const struct uapi_definition mlx5r_uar_methods[];

/* uar_legacy.c */
int mlx5r_legacy_uars_alloc(struct mlx5r_context *context,
			    const struct mlx5_ib_alloc_ucontext_req_v2 *request,
			    bool spreads);
void mlx5r_legacy_uars_free(struct mlx5r_context *context);
int mlx5r_legacy_add_page(struct mlx5r_context *context, u32 index, u32 *uar);
void mlx5r_legacy_remove_page(struct mlx5r_context *context, u32 index);
u32 mlx5r_legacy_uar(struct mlx5r_context *context, u32 bfreg, bool extra);
u32 mlx5r_bfreg_get(struct mlx5r_context *context);
void mlx5r_bfreg_put(struct mlx5r_context *context, u32 bfreg);

/* mmap.c */
int mlx5r_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma);

#endif
