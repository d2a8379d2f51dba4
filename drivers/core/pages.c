// SPDX-License-Identifier: GPL-2.0
/* Turns pinned memory into a device's page list. */
#include <linux/export.h>
#include <linux/log2.h>

#include "pages.h"

/* Older kernels' block iterator steps in 32 bits. */
#define USABLE_PAGE_SIZES GENMASK(31, 0)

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
	if (size) {
		pages->umem = umem;
		pages->shift = ilog2(size);
		pages->count = ib_umem_num_dma_blocks(umem, size);
	}

	/*
	 * That call has stored the iova, by which ib_umem_release() would then
	 * refund other pages than those that pinning has charged.
	 */
	umem->iova = umem->address;
	return size ? 0 : -EOPNOTSUPP;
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
