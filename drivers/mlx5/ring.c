// SPDX-License-Identifier: GPL-2.0
/* The memory of a queue, in user space or in the kernel. */
#include "queues.h"

#define RECORD_SIZE (2 * sizeof(__be32))

/**
 * mlx5r_user_buffer_init() - Choose the largest pages that can describe a queue
 * @buffer: receives the choice
 * @umem: the queue's memory
 * @page_aligned: the queue must start where one of those pages does
 *
 * Return: 0, or -EINVAL if the memory is not aligned well enough for any.
 */
int mlx5r_user_buffer_init(struct mlx5r_user_buffer *buffer,
			   struct ib_umem *umem, bool page_aligned)
{
	u64 sizes = U64_MAX << MLX5_ADAPTER_PAGE_SHIFT;
	u64 start = page_aligned ? 0 : ib_umem_dma_offset(umem, SZ_2G);

	while (!verbena_pages_init(&buffer->pages, umem, sizes, start)) {
		u64 size = BIT_ULL(buffer->pages.shift);
		u64 step = size / MLX5R_PAGE_OFFSET_STEPS;

		if (IS_ALIGNED(start, step)) {
			buffer->offset = (start & (size - 1)) >> ilog2(step);
			return 0;
		}
		sizes &= size - 1;
	}
	return verbena_refuse_ib(umem->ibdev, -EINVAL,
				 "no page size suits the queue");
}

struct mlx5r_ring_layout
mlx5r_user_buffer_layout(const struct mlx5r_user_buffer *buffer)
{
	if (!buffer->pages.umem)
		return (struct mlx5r_ring_layout){};

	return (struct mlx5r_ring_layout){
		.pages = buffer->pages.count,
		.log_page_size = buffer->pages.shift - MLX5_ADAPTER_PAGE_SHIFT,
		.page_offset = buffer->offset,
	};
}

void mlx5r_user_buffer_store(const struct mlx5r_user_buffer *buffer,
			     __be64 *list)
{
	struct verbena_page_walk walk;

	verbena_page_walk_start(&walk, &buffer->pages);
	mlx5r_store_pages(&walk, list, walk.left, 0);
}

/**
 * mlx5r_ring_adopt() - Make a ring of user memory
 * @ring: all zero; stays so after a failure
 * @context: the memory's owner
 * @umem: the entries, NULL or an ERR_PTR(); taken over even after a failure
 * @page_aligned: as for mlx5r_user_buffer_init()
 * @record: the user address of the doorbell record
 *
 * Return: 0 or an errno.
 */
int mlx5r_ring_adopt(struct mlx5r_ring *ring, struct mlx5r_context *context,
		     struct ib_umem *umem, bool page_aligned, u64 record)
{
	int err = 0;

	if (IS_ERR(umem))
		return PTR_ERR(umem);

	ring->context = context;
	if (umem)
		err = mlx5r_user_buffer_init(&ring->user, umem, page_aligned);
	if (!err)
		err = verbena_record_pin(&ring->user_record,
					 &context->record_pages, record,
					 RECORD_SIZE);
	if (err) {
		ib_umem_release(umem);
		memset(ring, 0, sizeof(*ring));
		return err;
	}

	ring->record_dma = ring->user_record.dma;
	return 0;
}

/* For an adopted ring of an RMP, SQ or RQ, whose offset reaches half a page. */
int mlx5r_ring_shorten_offset(struct mlx5r_ring *ring)
{
	const u32 limit = BIT(__mlx5_bit_sz(wq, page_offset));
	struct mlx5r_user_buffer *buffer = &ring->user;
	struct verbena_pages *pages = &buffer->pages;

	while (buffer->offset >= limit) {
		if (pages->shift == MLX5_ADAPTER_PAGE_SHIFT ||
		    verbena_pages_init(pages, pages->umem,
				       BIT_ULL(pages->shift - 1),
				       ib_umem_dma_offset(pages->umem, SZ_2G)))
			return verbena_refuse_ib(
				pages->umem->ibdev, -EINVAL,
				"the queue starts too far into its page");
		buffer->offset = (buffer->offset - limit) * 2;
	}
	return 0;
}

/*
 * Keeps the UAR of an adopted ring's queue until the ring is released. Through
 * another context's UAR, that one could ring the queue's doorbell.
 */
int mlx5r_ring_hold_uar(struct mlx5r_ring *ring, u32 number)
{
	ring->uar = mlx5r_uar_get(ring->context, number);
	if (ring->uar)
		return 0;
	return verbena_refuse(to_mlx5r_dev(ring->context->ibcontext.device),
			      -EINVAL, "UAR %#x is not the context's", number);
}

/* Makes a ring of zeroed kernel memory. After a failure, @ring is all zero. */
int mlx5r_ring_alloc(struct mlx5r_dev *dev, struct mlx5r_ring *ring,
		     size_t size)
{
	int err;

	err = mlx5_db_alloc(dev->mdev, &ring->record);
	if (err)
		goto clear;

	err = mlx5_frag_buf_alloc_node(dev->mdev, size, &ring->fragments,
				       dev->mdev->priv.numa_node);
	if (err) {
		mlx5_db_free(dev->mdev, &ring->record);
		goto clear;
	}

	ring->record_dma = ring->record.dma;
	return 0;

clear:
	memset(ring, 0, sizeof(*ring));
	return err;
}

/* The device must have let go of the ring. It may be all zero. */
void mlx5r_ring_release(struct mlx5r_dev *dev, struct mlx5r_ring *ring)
{
	if (ring->context) {
		mlx5r_uar_put(dev, ring->uar);
		verbena_record_unpin(&ring->user_record);
		ib_umem_release(ring->user.pages.umem);
	} else if (ring->record.db) {
		mlx5_frag_buf_free(dev->mdev, &ring->fragments);
		mlx5_db_free(dev->mdev, &ring->record);
	}
}

static void abandon(struct mlx5r_ring *ring)
{
	if (ring->context)
		verbena_record_disown(&ring->user_record);
}

/*
 * Disposes of a ring whose queue could not be created, and leaves it all zero.
 * A command that timed out may yet run, so its queue keeps the memory.
 */
void mlx5r_undo_create(struct mlx5r_dev *dev, int err, struct mlx5r_ring *ring)
{
	if (err == -ETIMEDOUT) {
		mlx5r_abandon_late(dev, "queue");
		abandon(ring);
	} else {
		mlx5r_ring_release(dev, ring);
	}
	memset(ring, 0, sizeof(*ring));
}

/**
 * mlx5r_finish_destroy() - Dispose of a ring after its queue's destroy command
 * @dev: the device
 * @err: what the command gave
 * @insist: the queue has to go in any case
 * @ring: its ring, which stays if the device can still reach it
 * @what: the kind of queue, for the log
 * @number: its number
 *
 * Return: 0 if the queue is to be forgotten, or else @err.
 */
int mlx5r_finish_destroy(struct mlx5r_dev *dev, int err, bool insist,
			 struct mlx5r_ring *ring, const char *what, u32 number)
{
	if (!err) {
		mlx5r_ring_release(dev, ring);
		return 0;
	}
	if (!mlx5r_gives_up(err, insist))
		return err;

	mlx5r_abandon(dev, what, number);
	abandon(ring);
	return 0;
}

struct mlx5r_ring_layout mlx5r_ring_layout(const struct mlx5r_ring *ring)
{
	if (ring->context)
		return mlx5r_user_buffer_layout(&ring->user);
	if (!ring->record.db)
		return (struct mlx5r_ring_layout){};

	return (struct mlx5r_ring_layout){
		.pages = ring->fragments.npages,
		.log_page_size =
			ring->fragments.page_shift - MLX5_ADAPTER_PAGE_SHIFT,
	};
}

/**
 * mlx5r_ring_command() - Allocate a command that ends in a ring's pages
 * @ring: the ring
 * @size: the size of the command up to the pages; they are added to it
 *
 * Return: the command, zero but for the pages and to be given to kvfree(); or
 * NULL.
 */
void *mlx5r_ring_command(struct mlx5r_ring *ring, size_t *size)
{
	size_t header = *size, pages = mlx5r_ring_layout(ring).pages;
	void *in;

	*size += pages * sizeof(__be64);
	in = kvzalloc(*size, GFP_KERNEL);
	if (!in || !pages)
		return in;

	if (ring->context)
		mlx5r_user_buffer_store(&ring->user, in + header);
	else
		mlx5_fill_page_frag_array(&ring->fragments, in + header);
	return in;
}
