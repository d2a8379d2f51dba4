/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VERBENA_CORE_MMAP_H
#define VERBENA_CORE_MMAP_H

#include <linux/ioport.h>
#include <rdma/ib_verbs.h>

enum verbena_mmap_kind {
	VERBENA_MMAP_UNCACHED,
	VERBENA_MMAP_POSTED, /* uncached, but writes need not be waited for */
	VERBENA_MMAP_WRITE_COMBINED,
	VERBENA_MMAP_RAM,
};

/* For a driver that needs more than the usual. */
struct verbena_mmap_terms {
	/* The page offsets that are free for keys. */
	u32 first_page;
	u32 last_page;
	/* Called once the offer is withdrawn and the last mapping has gone. */
	void (*release)(struct ib_device *ibdev, u32 id);
};

/* Memory that one user context may map. All zero while there is none. */
struct verbena_mmap {
	struct rdma_user_mmap_entry *entry;
	u32 offset; /* where the memory starts within the mapping */
	u32 id; /* for the terms' release(), and set before the offer is made */
};

/* The offset to give mmap(), or 0 without an offer. */
static inline u64 verbena_mmap_key(const struct verbena_mmap *map)
{
	return map->entry ? rdma_user_mmap_get_offset(map->entry) : 0;
}

int verbena_mmap_offer_io(struct verbena_mmap *map, struct ib_ucontext *context,
			  const struct resource *bar, u64 offset, size_t length,
			  enum verbena_mmap_kind kind,
			  const struct verbena_mmap_terms *terms);
int verbena_mmap_offer_ram(struct verbena_mmap *map,
			   struct ib_ucontext *context, void *pages,
			   size_t length);
void verbena_mmap_withdraw(struct verbena_mmap *map);

/* For struct ib_device_ops. */
int verbena_mmap(struct ib_ucontext *context, struct vm_area_struct *vma);
void verbena_mmap_free(struct rdma_user_mmap_entry *rdma_entry);
void verbena_disassociate_ucontext(struct ib_ucontext *context);

#endif
