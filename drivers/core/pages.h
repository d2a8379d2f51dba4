/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VERBENA_CORE_PAGES_H
#define VERBENA_CORE_PAGES_H

#include <rdma/ib_umem.h>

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
u64 verbena_page_walk_next(struct verbena_page_walk *walk);
size_t verbena_page_walk_store_be(struct verbena_page_walk *walk, __be64 *list,
				  size_t room, u64 flags);
void verbena_pages_store(const struct verbena_pages *pages,
			 __le64 *const *tables, size_t per_table);

#endif
