// SPDX-License-Identifier: GPL-2.0
/* The memory of CQs and receive queues, which the device needs contiguous. */
#include <linux/gfp.h>

#include "efa.h"

/* A size of zero makes no queue, and efa_queue_free() accepts that. */
int efa_queue_alloc(struct efa_dev *dev, struct efa_queue *queue, size_t size,
		    enum dma_data_direction direction)
{
	struct device *dma_dev = &dev->fw.pdev->dev;

	queue->size = PAGE_ALIGN(size);
	queue->direction = direction;
	if (!size)
		return 0;

	/* User space chooses the size, so it may well be absurd. */
	queue->pages = alloc_pages_exact(
		queue->size, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (!queue->pages)
		return -ENOMEM;

	queue->dma =
		dma_map_single(dma_dev, queue->pages, queue->size, direction);
	if (dma_mapping_error(dma_dev, queue->dma)) {
		free_pages_exact(queue->pages, queue->size);
		return -ENOMEM;
	}
	return 0;
}

void efa_queue_free(struct efa_dev *dev, struct efa_queue *queue)
{
	if (!queue->size)
		return;

	dma_unmap_single(&dev->fw.pdev->dev, queue->dma, queue->size,
			 queue->direction);
	free_pages_exact(queue->pages, queue->size);
}
