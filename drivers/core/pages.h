/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VERBENA_CORE_PAGES_H
#define VERBENA_CORE_PAGES_H

#include <linux/sched.h>
#include <rdma/ib_umem.h>

#define VERBENA_PAGES_PER_YIELD 4096

/* Pinned memory, cut into device pages of 2^shift bytes. */
struct verbena_pages {
	struct ib_umem *umem;
	unsigned int shift;
	size_t count;
};

/* A position in a struct verbena_pages. */
struct verbena_page_walk {
	struct ib_block_iter block;
	size_t left;
};

int verbena_pages_init(struct verbena_pages *pages, struct ib_umem *umem,
		       u64 page_sizes, u64 iova);
void verbena_page_walk_start(struct verbena_page_walk *walk,
			     const struct verbena_pages *pages);

/* Takes a page, which must be left, and returns its DMA address. May sleep. */
static inline u64 verbena_page_walk_next(struct verbena_page_walk *walk)
{
	if (!(--walk->left % VERBENA_PAGES_PER_YIELD))
		cond_resched();
	if (!__rdma_block_iter_next(&walk->block))
		return 0;
	return rdma_block_iter_dma_address(&walk->block);
}

#endif
