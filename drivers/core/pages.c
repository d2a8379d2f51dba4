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
	unsigned long size;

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
 * verbena_pages_store() - Write out the pages' DMA addresses
 * @pages: the pages
 * @tables: filled one after another; together they hold @pages->count entries
 * @per_table: the entries in each table but the last
 *
 * Context: may sleep.
 */
void verbena_pages_store(const struct verbena_pages *pages,
			 __le64 *const *tables, size_t per_table)
{
	size_t stored = 0, slot = 0;
	struct ib_block_iter block;

	rdma_umem_for_each_dma_block(pages->umem, &block, BIT(pages->shift)) {
		(*tables)[slot] =
			cpu_to_le64(rdma_block_iter_dma_address(&block));

		/* The tables end here, wherever the iterator would. */
		if (++stored == pages->count)
			break;
		if (++slot == per_table) {
			slot = 0;
			tables++;
		}
		if (!(stored % PAGES_PER_YIELD))
			cond_resched();
	}
}
EXPORT_SYMBOL_GPL(verbena_pages_store);
