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

int verbena_pages_init(struct verbena_pages *pages, struct ib_umem *umem,
		       u64 page_sizes, u64 iova);
void verbena_pages_store(const struct verbena_pages *pages,
			 __le64 *const *tables, size_t per_table);

#endif
