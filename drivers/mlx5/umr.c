// SPDX-License-Identifier: GPL-2.0
/*
 * Changing keys by work requests, on a QP that all callers share. A request
 * that fails stops the QP and flushes those behind it: they are posted again
 * once it has been restarted.
 */
#include "queues.h"

#define QUEUE_DEPTH 128
/* As long as mlx5_core waits for a command. */
#define TIMEOUT (60 * HZ)
/* The last two keep others out: one to get past them, and one on its own. */
#define ATTEMPTS       8
#define ATTEMPTS_ALONE 2

/* A page list is aligned to this, and so is its length. */
#define LIST_ALIGNMENT 64
#define OCTWORD	       16
/* Without a capability, the offset into a key's list has 16 bits. */
#define SHORT_LIST_PAGES SZ_64K

struct umr_request {
	struct mlx5_wqe_umr_ctrl_seg control;
	struct mlx5_mkey_seg mkc;
	struct mlx5_wqe_data_seg list; /* absent if it has no length */
};

struct umr_waiter {
	struct list_head in_queue;
	struct completion done;
	enum ib_wc_status status;
};

/* The part of a page list that one request carries. */
struct list_buffer {
	struct list_head in_stranded;
	struct device *device;
	__be64 *pages;
	size_t size;
	dma_addr_t dma;
};

static void free_list(struct list_buffer *list)
{
	dma_unmap_single(list->device, list->dma, list->size, DMA_TO_DEVICE);
	kfree(list->pages);
	kfree(list);
}

static void free_stranded(struct mlx5r_umr *umr)
{
	struct list_buffer *list, *next;

	list_for_each_entry_safe(list, next, &umr->stranded, in_stranded)
		free_list(list);
	INIT_LIST_HEAD(&umr->stranded);
}

void mlx5r_umr_init(struct mlx5r_umr *umr)
{
	mutex_init(&umr->lock);
	INIT_LIST_HEAD(&umr->stranded);
	sema_init(&umr->free_slots, QUEUE_DEPTH);
	spin_lock_init(&umr->waiters_lock);
	INIT_LIST_HEAD(&umr->waiters);
}

static void wake_first(struct mlx5r_umr *umr, enum ib_wc_status status)
{
	struct umr_waiter *waiter;

	lockdep_assert_held(&umr->waiters_lock);

	waiter = list_first_entry_or_null(&umr->waiters, struct umr_waiter,
					  in_queue);
	if (!waiter)
		return;
	list_del_init(&waiter->in_queue);
	waiter->status = status;
	complete(&waiter->done);
}

/* Polls under the lock, so that no stale completion can outlive a restart. */
static void completed(struct ib_cq *cq, void *context)
{
	struct mlx5r_umr *umr = context;
	unsigned long flags;
	struct ib_wc wc;

	spin_lock_irqsave(&umr->waiters_lock, flags);
	do {
		while (mlx5r_poll_cq(cq, 1, &wc) > 0)
			wake_first(umr, wc.status);
	} while (
		mlx5r_arm_cq(cq, IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS));
	spin_unlock_irqrestore(&umr->waiters_lock, flags);
}

static int make_pd(struct mlx5r_dev *dev)
{
	struct ib_pd *pd = dev->umr.pd ?: ib_alloc_pd(&dev->vdev.ibdev, 0);

	if (IS_ERR(pd))
		return PTR_ERR(pd);
	dev->umr.pd = pd;
	return 0;
}

int mlx5r_umr_alloc_pd(struct mlx5r_dev *dev)
{
	int err;

	mutex_lock(&dev->umr.lock);
	err = make_pd(dev);
	mutex_unlock(&dev->umr.lock);
	return err;
}

static int make_qp(struct mlx5r_dev *dev)
{
	const struct ib_cq_init_attr cq_init = { .cqe = QUEUE_DEPTH };
	struct mlx5r_umr *umr = &dev->umr;
	struct ib_qp_init_attr init = {
		.qp_type = MLX5R_QPT_UMR,
		.port_num = MLX5R_PORT,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.cap = { .max_send_wr = QUEUE_DEPTH, .max_send_sge = 1 },
	};
	struct ib_cq *cq;
	struct ib_qp *qp;

	cq = ib_create_cq(&dev->vdev.ibdev, completed, NULL, umr, &cq_init);
	if (IS_ERR(cq))
		return PTR_ERR(cq);

	init.send_cq = cq;
	init.recv_cq = cq;
	qp = ib_create_qp(umr->pd, &init);
	if (IS_ERR(qp)) {
		ib_destroy_cq(cq);
		return PTR_ERR(qp);
	}

	mlx5r_arm_cq(cq, IB_CQ_NEXT_COMP);
	umr->cq = cq;
	umr->qp = qp;
	return 0;
}

/*
 * After this no waiter is left. If it also succeeds, the device will carry out
 * none of their requests any more.
 */
static int halt_qp(struct mlx5r_umr *umr)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_RESET };
	int err = ib_modify_qp(umr->qp, &attr, IB_QP_STATE);

	umr->running = false;
	umr->stuck = err;
	if (!err)
		free_stranded(umr);

	spin_lock_irq(&umr->waiters_lock);
	while (!list_empty(&umr->waiters))
		wake_first(umr, IB_WC_WR_FLUSH_ERR);
	umr->restarts++;
	spin_unlock_irq(&umr->waiters_lock);
	return err;
}

static int get_running(struct mlx5r_dev *dev)
{
	struct mlx5r_umr *umr = &dev->umr;
	int err;

	lockdep_assert_held(&umr->lock);

	if (umr->running)
		return 0;

	/* A QP that is in RESET already costs no command here. */
	err = umr->qp ? halt_qp(umr) : make_pd(dev) ?: make_qp(dev);
	if (!err)
		err = mlx5r_start_kernel_qp(umr->qp, 0);
	umr->running = !err;
	return err;
}

/* The QP is made on first use: many hosts never register memory. */
int mlx5r_umr_start(struct mlx5r_dev *dev)
{
	int err;

	mutex_lock(&dev->umr.lock);
	err = get_running(dev);
	mutex_unlock(&dev->umr.lock);
	return err;
}

void mlx5r_umr_stop(struct mlx5r_dev *dev)
{
	struct mlx5r_umr *umr = &dev->umr;

	if (umr->stuck && halt_qp(umr))
		mlx5r_abandon(dev, "the requests of QP", umr->qp->qp_num);

	if (umr->qp) {
		ib_destroy_qp(umr->qp);
		ib_destroy_cq(umr->cq);
	}
	if (umr->pd)
		ib_dealloc_pd(umr->pd);
}

static int post(struct mlx5r_dev *dev, u32 key,
		const struct umr_request *request, struct umr_waiter *waiter)
{
	size_t size = request->list.byte_count ?
			      sizeof(*request) :
			      offsetof(struct umr_request, list);
	struct mlx5r_umr *umr = &dev->umr;
	int err;

	if (mlx5r_is_dead(dev->mdev) || mlx5r_is_silent(dev->mdev))
		return -EIO;

	err = get_running(dev);
	if (err)
		return err;

	init_completion(&waiter->done);
	spin_lock_irq(&umr->waiters_lock);
	list_add_tail(&waiter->in_queue, &umr->waiters);
	spin_unlock_irq(&umr->waiters_lock);

	/* The slots see to it that there is room, unless the QP has stuck. */
	err = mlx5r_post_umr(umr->qp, key, request, size);
	if (err)
		halt_qp(umr);
	return err;
}

/* Returns -EAGAIN if the request was flushed through no fault of its own. */
static int attempt(struct mlx5r_dev *dev, u32 key,
		   const struct umr_request *request, bool alone)
{
	struct mlx5r_umr *umr = &dev->umr;
	struct umr_waiter waiter;
	unsigned int restarts;
	bool answered;
	int err;

	lockdep_assert_held(&umr->lock);

	err = post(dev, key, request, &waiter);
	if (err)
		return err == -EAGAIN ? -EIO : err;

	restarts = umr->restarts;
	if (!alone)
		mutex_unlock(&umr->lock);
	answered = wait_for_completion_timeout(&waiter.done, TIMEOUT);
	if (!alone)
		mutex_lock(&umr->lock);
	if (answered && waiter.status == IB_WC_SUCCESS)
		return 0;

	/* Whoever halts the QP, the waiter is off the list afterwards. */
	if (restarts == umr->restarts)
		halt_qp(umr);

	if (answered && waiter.status == IB_WC_WR_FLUSH_ERR)
		return -EAGAIN;

	ibdev_warn_ratelimited(&dev->vdev.ibdev, "UMR of key %#x: %s\n", key,
			       answered ? ib_wc_status_msg(waiter.status) :
					  "no answer");
	return answered ? -EIO : -ETIMEDOUT;
}

/* After a failure, the key may be as it was or as it was meant to become. */
static int run(struct mlx5r_dev *dev, u32 key,
	       const struct umr_request *request)
{
	int left = ATTEMPTS, err;

	down(&dev->umr.free_slots);
	mutex_lock(&dev->umr.lock);
	do {
		err = attempt(dev, key, request, left <= ATTEMPTS_ALONE);
	} while (err == -EAGAIN && --left);
	mutex_unlock(&dev->umr.lock);
	up(&dev->umr.free_slots);
	return err == -EAGAIN ? -EIO : err;
}

static void encode_owner(struct umr_request *request, u32 key, u32 pdn)
{
	MLX5_SET(mkc, &request->mkc, pd, pdn);
	MLX5_SET(mkc, &request->mkc, qpn, MLX5R_NO_NUMBER);
	MLX5_SET(mkc, &request->mkc, mkey_7_0, mlx5_mkey_variant(key));
}

/* Returns the mask that makes the rights count. */
static u64 encode_rights(struct mlx5_core_dev *mdev,
			 struct umr_request *request, int access)
{
	u64 mask = MLX5_MKEY_MASK_PD | MLX5_MKEY_MASK_LR | MLX5_MKEY_MASK_LW |
		   MLX5_MKEY_MASK_RR | MLX5_MKEY_MASK_RW;

	mlx5r_encode_access(&request->mkc, access);
	if (access & IB_ACCESS_RELAXED_ORDERING) {
		MLX5_SET(mkc, &request->mkc, relaxed_ordering_write, 1);
		MLX5_SET(mkc, &request->mkc, relaxed_ordering_read,
			 MLX5R_MORE_CAP(mdev, relaxed_read) ||
				 pcie_relaxed_ordering_enabled(mdev->pdev));
	}

	if (MLX5_CAP_GEN(mdev, atomic) &&
	    !MLX5_CAP_GEN(mdev, umr_modify_atomic_disabled))
		mask |= MLX5_MKEY_MASK_A;
	if (MLX5_CAP_GEN(mdev, relaxed_ordering_write_umr))
		mask |= MLX5_MKEY_MASK_RELAXED_ORDERING_WRITE;
	if (MLX5_CAP_GEN(mdev, relaxed_ordering_read_umr))
		mask |= MLX5_MKEY_MASK_RELAXED_ORDERING_READ;
	return mask;
}

int mlx5r_umr_set_access(struct mlx5r_dev *dev, u32 key, u32 pdn, int access)
{
	struct umr_request request = {
		.control.flags = MLX5_UMR_INLINE | MLX5_UMR_CHECK_FREE,
	};

	encode_owner(&request, key, pdn);
	request.control.mkey_mask =
		cpu_to_be64(encode_rights(dev->mdev, &request, access));
	return run(dev, key, &request);
}

/* The key also leaves its PD, so that its last owner cannot bring it back. */
int mlx5r_umr_revoke(struct mlx5r_dev *dev, u32 key)
{
	struct umr_request request = {
		.control.flags = MLX5_UMR_INLINE,
		.control.mkey_mask =
			cpu_to_be64(MLX5_MKEY_MASK_FREE | MLX5_MKEY_MASK_PD),
	};

	encode_owner(&request, key, to_mlx5r_pd(dev->umr.pd)->pdn);
	MLX5_SET(mkc, &request.mkc, free, 1);
	return run(dev, key, &request);
}

bool mlx5r_umr_can_load(struct mlx5r_dev *dev, u64 length)
{
	return mlx5r_has(dev, MLX5R_CAP_UMR_PAGES) &&
	       (length < (u64)SHORT_LIST_PAGES * PAGE_SIZE ||
		MLX5_CAP_GEN(dev->mdev, umr_extended_translation_offset));
}

/* A smaller buffer only takes more requests. */
static struct list_buffer *alloc_list(struct device *device, size_t pages)
{
	static const size_t limits[] = { SZ_1M - LIST_ALIGNMENT, SZ_64K,
					 PAGE_SIZE };
	size_t wanted = ALIGN(pages * sizeof(__be64), LIST_ALIGNMENT);
	struct list_buffer *list = kzalloc_obj(*list);
	int i;

	if (!list)
		return NULL;

	for (i = 0; !list->pages && i < ARRAY_SIZE(limits); i++) {
		list->size = min(wanted, limits[i]);
		/* Whole pages have the alignment that the device needs. */
		list->pages = kmalloc(PAGE_ALIGN(list->size),
				      list->size > PAGE_SIZE ?
					      GFP_KERNEL | __GFP_NORETRY |
						      __GFP_NOWARN :
					      GFP_KERNEL);
	}

	if (list->pages) {
		list->device = device;
		list->dma = dma_map_single(device, list->pages, list->size,
					   DMA_TO_DEVICE);
		if (!dma_mapping_error(device, list->dma))
			return list;
	}
	kfree(list->pages);
	kfree(list);
	return NULL;
}

/* A request that has failed is out of the device's hands only after a reset. */
static void retire_failed_list(struct mlx5r_umr *umr, struct list_buffer *list)
{
	mutex_lock(&umr->lock);
	if (umr->stuck)
		list_add(&list->in_stranded, &umr->stranded);
	else
		free_list(list);
	mutex_unlock(&umr->lock);
}

/* Puts the next pages in the buffer, and points the request at them. */
static void fill_list(struct list_buffer *list, struct verbena_page_walk *walk,
		      size_t done, struct umr_request *request)
{
	u64 offset = done * sizeof(__be64) / OCTWORD;
	struct device *device = list->device;
	size_t used, size;

	dma_sync_single_for_cpu(device, list->dma, list->size, DMA_TO_DEVICE);
	used = sizeof(__be64) * mlx5r_store_pages(walk, list->pages,
						  list->size / sizeof(__be64),
						  MLX5R_PAGE_PRESENT);
	size = ALIGN(used, LIST_ALIGNMENT);
	memset((void *)list->pages + used, 0, size - used);
	dma_sync_single_for_device(device, list->dma, list->size,
				   DMA_TO_DEVICE);

	request->list.addr = cpu_to_be64(list->dma);
	request->list.byte_count = cpu_to_be32(size);
	request->control.xlt_octowords = cpu_to_be16(size / OCTWORD);
	request->control.xlt_offset = cpu_to_be16(lower_16_bits(offset));
	request->control.xlt_offset_47_16 = cpu_to_be32(offset >> 16);
}

/* Gives a revoked key a region. Only the last request makes it usable. */
int mlx5r_umr_load(struct mlx5r_dev *dev, u32 key,
		   const struct mlx5r_region *region)
{
	u64 mask = MLX5_MKEY_MASK_FREE | MLX5_MKEY_MASK_KEY |
		   MLX5_MKEY_MASK_START_ADDR | MLX5_MKEY_MASK_LEN |
		   MLX5_MKEY_MASK_PAGE_SIZE;
	struct umr_request request = {
		.control.flags = MLX5_UMR_CHECK_NOT_FREE |
				 MLX5_UMR_TRANSLATION_OFFSET_EN,
		.list.lkey = cpu_to_be32(dev->umr.pd->local_dma_lkey),
	};
	struct verbena_page_walk walk;
	struct list_buffer *list;
	int err = 0;

	if (MLX5R_MORE_CAP_2(dev->mdev, wide_umr_page_size))
		mask |= MLX5R_UMR_MASK_WIDE_PAGE_SIZE;
	mask |= encode_rights(dev->mdev, &request, region->access);
	encode_owner(&request, key, region->pdn);
	MLX5_SET64(mkc, &request.mkc, start_addr, region->iova);
	MLX5_SET64(mkc, &request.mkc, len, region->pages.umem->length);
	MLX5_SET(mkc, &request.mkc, log_page_size, region->pages.shift);

	list = alloc_list(&dev->mdev->pdev->dev, region->pages.count);
	if (!list)
		return -ENOMEM;

	for (verbena_page_walk_start(&walk, &region->pages);
	     !err && walk.left;) {
		fill_list(list, &walk, region->pages.count - walk.left,
			  &request);
		if (!walk.left)
			request.control.mkey_mask = cpu_to_be64(mask);
		err = run(dev, key, &request);
	}

	if (err)
		retire_failed_list(&dev->umr, list);
	else
		free_list(list);
	return err;
}
