// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "pci/dma.h"

/* A file of guest RAM, mapped whole and once for all mappings into it. */
struct dma_file {
	struct list node;
	dev_t device;
	ino_t inode;
	u8 *memory;
	u64 size;
	unsigned int users;
};

struct dma_mapping {
	u64 first;
	u64 last;
	struct dma_file *file;
	u8 *memory;
	bool writable;
};

/* Mappings never overlap, so any range compares equal to those it touches. */
static int compare_ranges(const void *left, const void *right)
{
	const struct dma_mapping *a = left, *b = right;

	if (a->last < b->first)
		return -1;
	return a->first > b->last;
}

static struct dma_mapping *find_overlap(struct dma_space *space, u64 first,
					u64 last)
{
	struct dma_mapping range = { .first = first, .last = last };
	struct dma_mapping **found =
		tfind(&range, &space->tree, compare_ranges);

	return found ? *found : NULL;
}

static struct dma_file *get_file(struct dma_space *space, int fd,
				 const struct stat *status)
{
	struct dma_file *file;
	void *memory;

	for (struct list *node = space->files.next; node != &space->files;
	     node = node->next) {
		file = container_of(node, struct dma_file, node);
		if (file->device == status->st_dev &&
		    file->inode == status->st_ino &&
		    file->size == (u64)status->st_size)
			return file;
	}

	memory = mmap(NULL, status->st_size, PROT_READ | PROT_WRITE, MAP_SHARED,
		      fd, 0);
	if (memory == MAP_FAILED)
		return NULL;
	file = zalloc(sizeof(*file));
	file->device = status->st_dev;
	file->inode = status->st_ino;
	file->memory = memory;
	file->size = status->st_size;
	list_insert_before(&space->files, &file->node);
	return file;
}

static void put_file(struct dma_file *file)
{
	if (--file->users)
		return;
	munmap(file->memory, file->size);
	list_remove(&file->node);
	free(file);
}

/* Adds the part of @whole from @first to @last. */
static void add_mapping(struct dma_space *space,
			const struct dma_mapping *whole, u64 first, u64 last)
{
	struct dma_mapping *mapping = zalloc(sizeof(*mapping));

	*mapping = *whole;
	mapping->first = first;
	mapping->last = last;
	mapping->memory += first - whole->first;
	mapping->file->users++;
	if (!tsearch(mapping, &space->tree, compare_ranges))
		abort();
	space->mapping_count++;
}

static void remove_range(struct dma_space *space, u64 first, u64 last)
{
	struct dma_mapping *mapping;

	while ((mapping = find_overlap(space, first, last))) {
		tdelete(mapping, &space->tree, compare_ranges);
		space->mapping_count--;
		if (mapping->first < first)
			add_mapping(space, mapping, mapping->first, first - 1);
		if (mapping->last > last)
			add_mapping(space, mapping, last + 1, mapping->last);
		put_file(mapping->file);
		free(mapping);
	}
}

static bool is_range(u64 address, u64 size)
{
	return size && size - 1 <= UINT64_MAX - address;
}

void dma_init(struct dma_space *space)
{
	*space = (struct dma_space){};
	list_init(&space->files);
}

int dma_map(struct dma_space *space, const struct dma_request *request)
{
	struct dma_mapping mapping = {
		.first = request->address,
		.last = request->address + request->size - 1,
		.writable = request->writable,
	};
	struct stat status;

	if (!is_range(request->address, request->size))
		return -EINVAL;
	if (find_overlap(space, mapping.first, mapping.last))
		return -EEXIST;
	/* No model has business outside RAM, so the rest stays unmapped. */
	if (request->fd < 0)
		return 0;
	if (space->mapping_count >= DMA_MAX_MAPPINGS)
		return -ENOSPC;
	if (fstat(request->fd, &status) ||
	    !range_fits(request->offset, request->size, status.st_size))
		return -EINVAL;

	mapping.file = get_file(space, request->fd, &status);
	if (!mapping.file)
		return -errno;
	mapping.memory = mapping.file->memory + request->offset;
	add_mapping(space, &mapping, mapping.first, mapping.last);
	return 0;
}

int dma_unmap(struct dma_space *space, u64 address, u64 size)
{
	if (!is_range(address, size))
		return -EINVAL;
	remove_range(space, address, address + size - 1);
	return 0;
}

void dma_unmap_all(struct dma_space *space)
{
	remove_range(space, 0, UINT64_MAX);
}

enum dma_fault dma_translate(struct dma_space *space, u64 address,
			     enum dma_direction direction, u8 **memory,
			     u64 *size)
{
	struct dma_mapping *mapping = find_overlap(space, address, address);

	if (!mapping)
		return DMA_UNMAPPED;
	if (direction == DMA_WRITE && !mapping->writable)
		return DMA_READ_ONLY;
	*memory = mapping->memory + (address - mapping->first);
	*size = min_u64(*size, mapping->last - address + 1);
	return DMA_OK;
}
