/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A device's view of guest memory. Without an IOMMU it is a few large mappings;
 * with one, tens of thousands of single pages of the same file.
 */
#ifndef NICSIM_PCI_DMA_H
#define NICSIM_PCI_DMA_H

#include "core/list.h"

#define DMA_MAX_MAPPINGS (1U << 22)

struct dma_space {
	void *tree; /* of struct dma_mapping, for tsearch(3) */
	unsigned int mapping_count;
	struct list files;
};

enum dma_direction {
	DMA_READ,
	DMA_WRITE,
};

enum dma_fault {
	DMA_OK,
	DMA_UNMAPPED,
	DMA_READ_ONLY,
};

struct dma_request {
	u64 address;
	u64 size;
	int fd; /* stays the caller's; negative for ROM and other devices' BARs */
	u64 offset;
	bool writable;
};

void dma_init(struct dma_space *space);

/* These return 0 or a negative errno. An unmap may cover or cut any mappings. */
int dma_map(struct dma_space *space, const struct dma_request *request);
int dma_unmap(struct dma_space *space, u64 address, u64 size);
void dma_unmap_all(struct dma_space *space);

/* Finds @address, and cuts @size down to what is contiguous from there. */
enum dma_fault dma_translate(struct dma_space *space, u64 address,
			     enum dma_direction direction, u8 **memory,
			     u64 *size);

#endif /* NICSIM_PCI_DMA_H */
