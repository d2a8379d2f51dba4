// SPDX-License-Identifier: GPL-2.0
/*
 * Hands a region's page list to firmware, which copies it. The list travels:
 *
 *   inline    within the command, if it fits
 *   direct    in one contiguous buffer, if there is one to be had
 *   indirect  in 4 KiB blocks, which a chain of chunks lists
 */
#include <linux/bitfield.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "page_list.h"

#define EFA_BLOCK_PAGES (EFA_BLOCK_SIZE / sizeof(__le64))

/* Blocks for the device to read: allocated together, then mapped in order. */
struct efa_tables {
	struct device *dev;
	size_t count;
	size_t mapped;
	__le64 **cpu;
	dma_addr_t *dma;
};

/* Fills one table after another; together they have room for all pages. */
static void store_pages(const struct verbena_pages *pages,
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

static void free_tables(struct efa_tables *tables)
{
	size_t i;

	for (i = 0; i < tables->count; i++) {
		if (i < tables->mapped)
			dma_unmap_single(tables->dev, tables->dma[i],
					 EFA_BLOCK_SIZE, DMA_TO_DEVICE);
		kfree(tables->cpu[i]);
		cond_resched();
	}
	kvfree(tables->dma);
	kvfree(tables->cpu);
}

/* Even after a failure, free_tables() undoes this. */
static int alloc_tables(struct efa_tables *tables, size_t count)
{
	tables->cpu = kvzalloc_objs(*tables->cpu, count);
	tables->dma = kvzalloc_objs(*tables->dma, count);
	if (!tables->cpu || !tables->dma)
		return -ENOMEM;

	/* The size is a power of two, so each block is aligned to it. */
	for (; tables->count < count; tables->count++) {
		tables->cpu[tables->count] =
			kzalloc(EFA_BLOCK_SIZE, GFP_KERNEL);
		if (!tables->cpu[tables->count])
			return -ENOMEM;
	}
	return 0;
}

static int map_next(struct efa_tables *tables)
{
	dma_addr_t dma;

	dma = dma_map_single(tables->dev, tables->cpu[tables->mapped],
			     EFA_BLOCK_SIZE, DMA_TO_DEVICE);
	if (dma_mapping_error(tables->dev, dma))
		return -ENOMEM;

	tables->dma[tables->mapped++] = dma;
	cond_resched();
	return 0;
}

/*
 * Lists the blocks in chunks, and points head at the first. A chunk cannot be
 * written once it is mapped, so the chain is built from its end.
 */
static int chain(struct efa_tables *chunks, const struct efa_tables *blocks,
		 struct efa_buffer *head)
{
	size_t i, j, first, used;
	struct efa_chunk *chunk;
	int err;

	err = alloc_tables(chunks,
			   DIV_ROUND_UP(blocks->count, EFA_CHUNK_BLOCKS));
	if (err)
		return err;

	*head = (struct efa_buffer){};
	for (i = 0; i < chunks->count; i++) {
		first = (chunks->count - 1 - i) * EFA_CHUNK_BLOCKS;
		used = min_t(size_t, blocks->count - first, EFA_CHUNK_BLOCKS);

		chunk = (struct efa_chunk *)chunks->cpu[i];
		for (j = 0; j < used; j++)
			chunk->blocks[j] = cpu_to_le64(blocks->dma[first + j]);
		chunk->next = *head;

		err = map_next(chunks);
		if (err)
			return err;

		head->address = cpu_to_le64(chunks->dma[i]);
		head->length =
			cpu_to_le32(used * sizeof(__le64) + sizeof(*head));
	}
	return 0;
}

static int send_indirect(struct efa_fw *fw, const struct verbena_pages *pages,
			 struct efa_command *command, struct efa_buffer *head)
{
	struct efa_tables blocks = { .dev = &fw->pdev->dev };
	struct efa_tables chunks = { .dev = &fw->pdev->dev };
	int err;

	command->flags = EFA_AQ_BUFFER | EFA_AQ_BUFFER_INDIRECT;

	err = alloc_tables(&blocks,
			   DIV_ROUND_UP(pages->count, EFA_BLOCK_PAGES));
	if (!err)
		store_pages(pages, blocks.cpu, EFA_BLOCK_PAGES);
	while (!err && blocks.mapped < blocks.count)
		err = map_next(&blocks);
	if (!err)
		err = chain(&chunks, &blocks, head);
	if (!err)
		err = efa_admin_run(fw, command);

	free_tables(&chunks);
	free_tables(&blocks);
	return err;
}

static int send_direct(struct efa_fw *fw, __le64 *list, size_t size,
		       struct efa_command *command, struct efa_buffer *head)
{
	struct device *dev = &fw->pdev->dev;
	dma_addr_t dma;
	int err;

	dma = dma_map_single(dev, list, size, DMA_TO_DEVICE);
	if (dma_mapping_error(dev, dma))
		return -ENOMEM;

	command->flags = EFA_AQ_BUFFER;
	head->address = cpu_to_le64(dma);
	head->length = cpu_to_le32(size);
	err = efa_admin_run(fw, command);

	dma_unmap_single(dev, dma, size, DMA_TO_DEVICE);
	return err;
}

/* Completes a REG_MR command with its pages, and runs it. */
int efa_register_pages(struct efa_fw *fw, const struct verbena_pages *pages,
		       struct efa_cmd_reg_mr *cmd,
		       struct efa_reply_reg_mr *reply)
{
	struct efa_command command = {
		.opcode = EFA_OP_REG_MR,
		EFA_CMD(*cmd),
		EFA_REPLY(*reply),
	};
	size_t size = array_size(pages->count, sizeof(__le64));
	__le64 few[EFA_MR_INLINE_PAGES], *list = few;
	int err;

	cmd->flags = FIELD_PREP(EFA_MR_PAGE_SHIFT, pages->shift);

	if (pages->count <= EFA_MR_INLINE_PAGES) {
		store_pages(pages, &list, pages->count);
		memcpy(cmd->pages, few, size);
		return efa_admin_run(fw, &command);
	}

	list = kmalloc(size, GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
	if (!list)
		return send_indirect(fw, pages, &command, &cmd->page_list);

	store_pages(pages, &list, pages->count);
	err = send_direct(fw, list, size, &command, &cmd->page_list);
	kfree(list);
	return err;
}
