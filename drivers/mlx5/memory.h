/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory keys. Creating one takes a command, so keys are kept in a pool and
 * given their pages by work requests (UMRs) on a QP of the driver's own.
 */
#ifndef MLX5R_MEMORY_H
#define MLX5R_MEMORY_H

#include <linux/mlx5/qp.h>
#include <linux/rbtree.h>
#include <linux/semaphore.h>
#include <rdma/ib_verbs.h>

#include <core/pages.h>

struct mlx5r_dev;

/* What a key gives access to. */
struct mlx5r_region {
	struct verbena_pages pages;
	u64 iova;
	u32 pdn;
	int access;
};

/* What a key was created with, and no UMR can change. */
struct mlx5r_mkey_shape {
	bool ats;
	int access;
	size_t capacity; /* in pages */
};

struct mlx5r_mkey {
	u32 key;
	struct mlx5r_mkey_class *class; /* NULL if it is not the pool's */
	/* While idle. */
	struct list_head in_class;
	struct list_head by_age;
};

struct mlx5r_mkey_pool {
	/* Guards the pool, its classes and its idle keys. Process context. */
	spinlock_t lock;
	struct rb_root classes;
	struct list_head by_age;
	size_t idle_keys;
	size_t idle_pages;
};

struct mlx5r_umr {
	/* Held to start, restart or post to the QP; guards the next six. */
	struct mutex lock;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_qp *qp;
	bool running;
	/* The last reset failed, so the QP may yet read the stranded lists. */
	bool stuck;
	struct list_head stranded;
	struct semaphore free_slots;
	/* Guards waiters, which are in the QP's order. Disables interrupts. */
	spinlock_t waiters_lock;
	struct list_head waiters;
	unsigned int restarts; /* changed under both locks */
};

/* The pages for a region's next fast registration. */
struct mlx5r_page_list {
	__be64 *pages; /* NULL for other regions */
	dma_addr_t dma;
	u32 capacity;
	u32 count;
};

struct mlx5r_mr {
	struct ib_mr ibmr;
	struct mlx5r_mkey *mkey;
	struct ib_umem *umem; /* NULL if it has none, or has passed it on */
	int access;
	struct mlx5r_page_list list;
};

#define to_mlx5r_mr(ptr) container_of(ptr, struct mlx5r_mr, ibmr)

/* What follows the control segment in a kernel user's UMR. */
struct mlx5r_key_change {
	struct mlx5_wqe_umr_ctrl_seg control;
	struct mlx5_mkey_seg mkc;
	union {
		struct mlx5_wqe_data_seg list;
		__be64 pages[MLX5_SEND_WQE_BB / sizeof(__be64)];
	};
};

struct mlx5r_mw {
	struct ib_mw ibmw;
	u32 key;
};

/* Writes out the next addresses, with @flags in each. Returns how many. */
static inline size_t mlx5r_store_pages(struct verbena_page_walk *walk,
				       __be64 *list, size_t room, u64 flags)
{
	size_t i, count = min(room, walk->left);

	for (i = 0; i < count; i++)
		list[i] = cpu_to_be64(verbena_page_walk_next(walk) | flags);
	return count;
}

/* mkey.c */
int mlx5r_fixed_access(struct mlx5r_dev *dev);
void mlx5r_encode_access(void *mkc, int access);
int mlx5r_mkey_create_idle(struct mlx5r_dev *dev, struct ib_pd *ibpd,
			   const struct mlx5r_mkey_shape *shape, u32 *key);
int mlx5r_mkey_create_loaded(struct mlx5r_dev *dev,
			     const struct mlx5r_region *region, bool ats,
			     u32 *key);
int mlx5r_mkey_create_physical(struct mlx5r_dev *dev, u32 pdn, int access,
			       u32 *key);
int mlx5r_mkey_create_indirect(struct mlx5r_dev *dev, u32 pdn, u32 keys,
			       bool peer_may_invalidate, u32 *key);
int mlx5r_mkey_destroy(struct mlx5r_dev *dev, u32 key, bool insist);

/* mw.c */
int mlx5r_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata);
int mlx5r_dealloc_mw(struct ib_mw *ibmw);

/* mkey_pool.c */
void mlx5r_mkey_pool_init(struct mlx5r_mkey_pool *pool);
struct mlx5r_mkey *mlx5r_mkey_pool_get(struct mlx5r_dev *dev,
				       const struct mlx5r_mkey_shape *shape);
void mlx5r_mkey_pool_put(struct mlx5r_dev *dev, struct mlx5r_mkey *mkey);
size_t mlx5r_mkey_capacity(const struct mlx5r_mkey *mkey);
void mlx5r_mkey_pool_empty(struct mlx5r_dev *dev);

/* umr.c */
void mlx5r_umr_init(struct mlx5r_umr *umr);
int mlx5r_umr_alloc_pd(struct mlx5r_dev *dev);
int mlx5r_umr_start(struct mlx5r_dev *dev);
void mlx5r_umr_stop(struct mlx5r_dev *dev);
bool mlx5r_umr_can_load(struct mlx5r_dev *dev, u64 length);
int mlx5r_umr_load(struct mlx5r_dev *dev, u32 key,
		   const struct mlx5r_region *region);
int mlx5r_umr_set_access(struct mlx5r_dev *dev, u32 key, u32 pdn, int access);
int mlx5r_umr_revoke(struct mlx5r_dev *dev, u32 key);

/* fast_mr.c */
extern const struct ib_device_ops mlx5r_fast_mr_ops;
void mlx5r_page_list_free(struct ib_device *ibdev,
			  struct mlx5r_page_list *list);
int mlx5r_encode_registration(struct mlx5r_key_change *change,
			      const struct ib_reg_wr *wr, struct ib_pd *qp_pd);
int mlx5r_encode_invalidation(struct mlx5r_key_change *change);

/* mr.c */
struct ib_mr *mlx5r_get_dma_mr(struct ib_pd *ibpd, int access);
struct ib_mr *mlx5r_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length,
				u64 iova, int access, struct ib_dmah *dmah,
				struct ib_udata *udata);
struct ib_mr *mlx5r_reg_dmabuf_mr(struct ib_pd *ibpd, u64 offset, u64 length,
				  u64 iova, int fd, int access,
				  struct ib_dmah *dmah,
				  struct uverbs_attr_bundle *attrs);
struct ib_mr *mlx5r_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start,
				  u64 length, u64 iova, int access,
				  struct ib_pd *ibpd, struct ib_udata *udata);
int mlx5r_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);

#endif
