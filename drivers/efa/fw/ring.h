/* SPDX-License-Identifier: GPL-2.0 */
/* The rings that the driver itself shares with the device. */
#ifndef EFA_FW_RING_H
#define EFA_FW_RING_H

#include <linux/dma-mapping.h>

#include "admin_defs.h"

struct efa_ring {
	void *entries;
	dma_addr_t dma;
	u32 position; /* entries that the driver has passed; it only wraps */
	u16 depth; /* a power of two */
	u16 entry_size;
};

/* The memory lasts until the driver unbinds, so until after the last reset. */
static inline int efa_ring_alloc(struct efa_ring *ring, struct device *dev,
				 u16 depth, u16 entry_size)
{
	ring->depth = depth;
	ring->entry_size = entry_size;
	ring->entries = dmam_alloc_coherent(dev, (size_t)depth * entry_size,
					    &ring->dma,
					    GFP_KERNEL | __GFP_NOWARN);
	return ring->entries ? 0 : -ENOMEM;
}

static inline void *efa_ring_entry(const struct efa_ring *ring)
{
	return ring->entries +
	       (ring->position & (ring->depth - 1)) * ring->entry_size;
}

static inline u8 efa_ring_phase(const struct efa_ring *ring)
{
	return ring->position & ring->depth ? 0 : EFA_PHASE;
}

/*
 * Copies out the next entry if the device has written it, which the phase in
 * the byte at flags_offset tells. Callers check and use only the copy.
 */
static inline bool efa_ring_take(struct efa_ring *ring, void *copy,
				 size_t flags_offset)
{
	const u8 *entry = efa_ring_entry(ring);

	if ((READ_ONCE(entry[flags_offset]) & EFA_PHASE) !=
	    efa_ring_phase(ring))
		return false;

	/* The phase vouches for the rest of the entry. */
	dma_rmb();
	memcpy(copy, entry, ring->entry_size);
	ring->position++;
	return true;
}

#endif
