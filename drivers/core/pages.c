// SPDX-License-Identifier: GPL-2.0
/* Turns pinned memory into a device's page list. */
#include <linux/export.h>
#include <linux/log2.h>
#include <linux/sched.h>

#include "pages.h"

/* Older kernels' block iterator steps in 32 bits. */
#define USABLE_PAGE_SIZES GENMASK(31, 0)

#define PAGES_PER_YIELD 4096

/**
 * verbena_pages_init() - Choose the largest page size that fits
 * @pages: receives the choice
 * @umem: the memory
 * @page_sizes: a bit for each size that the device supports
 * @iova: the address at which the device will see the memory
 *
 * Return: 0, or -EOPNOTSUPP if no size fits.
 */
int verbena_pages_init(struct verbena_pages *pages, struct ib_umem *umem,
		       u64 page_sizes, u64 iova)
{
	u64 last = iova + umem->length - 1;
	unsigned long size;

	/* Older kernels shift by 64 for addresses that differ in every bit. */
	if ((iova ^ last) & BIT_ULL(63))
		return -EOPNOTSUPP;

	size = ib_umem_find_best_pgsz(umem, page_sizes & USABLE_PAGE_SIZES,
				      iova);
	if (!size)
		return -EOPNOTSUPP;

	pages->umem = umem;
	pages->shift = ilog2(size);
	pages->count = ib_umem_num_dma_blocks(umem, size);
	return 0;
}
EXPORT_SYMBOL_GPL(verbena_pages_init);

/**
 * verbena_page_walk_start() - Go to the first page
 * @walk: receives the position
 * @pages: the pages
 */
void verbena_page_walk_start(struct verbena_page_walk *walk,
			     const struct verbena_pages *pages)
{
	__rdma_umem_block_iter_start(&walk->block, pages->umem,
				     BIT(pages->shift));
	walk->left = pages->count;
}
EXPORT_SYMBOL_GPL(verbena_page_walk_start);

/**
 * verbena_page_walk_next() - Take one page
 * @walk: the position, which must have pages left and moves on
 *
 * Context: may sleep.
 * Return: its DMA address.
 */
u64 verbena_page_walk_next(struct verbena_page_walk *walk)
{
	if (!(--walk->left % PAGES_PER_YIELD))
		cond_resched();
	if (!__rdma_block_iter_next(&walk->block))
		return 0;
	return rdma_block_iter_dma_address(&walk->block);
}
EXPORT_SYMBOL_GPL(verbena_page_walk_next);

/**
 * verbena_page_walk_store_be() - Write out the next addresses, big-endian
 * @walk: the position, which moves on
 * @list: receives them
 * @room: how many fit there
 * @flags: bits to set in each
 *
 * Context: may sleep.
 * Return: how many were written.
 */
size_t verbena_page_walk_store_be(struct verbena_page_walk *walk, __be64 *list,
				  size_t room, u64 flags)
{
	size_t i, count = min(room, walk->left);

	for (i = 0; i < count; i++)
		list[i] = cpu_to_be64(verbena_page_walk_next(walk) | flags);
	return count;
}
EXPORT_SYMBOL_GPL(verbena_page_walk_store_be);

/**
 * verbena_pages_store() - Write out all DMA addresses, little-endian
 * @pages: the pages
 * @tables: filled one after another; together they hold @pages->count entries
 * @per_table: the entries in each table but the last
 *
 * Context: may sleep.
 */
void verbena_pages_store(const struct verbena_pages *pages,
			 __le64 *const *tables, size_t per_table)
{
	struct verbena_page_walk walk;
	size_t slot;

	for (verbena_page_walk_start(&walk, pages); walk.left; tables++) {
		for (slot = 0; walk.left && slot < per_table; slot++)
			(*tables)[slot] =
				cpu_to_le64(verbena_page_walk_next(&walk));
	}
}
EXPORT_SYMBOL_GPL(verbena_pages_store);
