// SPDX-License-Identifier: GPL-2.0
/* Buffers, and the trees of pointer pages that lead the device to them. */
#include <linux/dmapool.h>

#include <core/pages.h>

#include "fw.h"

#define POINTER_SIZE_SHIFT 3

struct pointer_page {
	struct list_head in_buffer;
	struct hns_dma dma;
};

/* Goes through a buffer's pages, one section after another. */
struct builder {
	struct hns_fw *fw;
	struct hns_buffer *buffer;
	unsigned int page_shift;
	struct verbena_page_walk user_pages;
	size_t taken;
	/* Of the current section. */
	dma_addr_t *starts;
	size_t first;
};

int hns_dma_alloc(struct hns_fw *fw, struct hns_dma *dma, size_t size)
{
	dma->cpu = dma_alloc_coherent(fw->dev, size, &dma->address,
				      GFP_KERNEL | __GFP_NOWARN);
	dma->size = size;
	return dma->cpu ? 0 : -ENOMEM;
}

void hns_dma_free(struct hns_fw *fw, struct hns_dma *dma)
{
	if (dma->cpu && !fw->keeps_memory)
		dma_free_coherent(fw->dev, dma->size, dma->cpu, dma->address);
	memset(dma, 0, sizeof(*dma));
}

static size_t count_pages(const struct hns_shape *shape)
{
	size_t i, pages = 0;

	for (i = 0; i < HNS_MAX_SECTIONS; i++)
		pages += shape->sections[i].pages;
	return pages;
}

size_t hns_shape_size(const struct hns_shape *shape)
{
	return count_pages(shape) << shape->page_shift;
}

/* One section, of the kernel's pages. */
struct hns_shape hns_simple_shape(size_t size, u8 hops, u8 pointer_shift)
{
	return (struct hns_shape){
		.page_shift = PAGE_SHIFT,
		.pointer_shift = pointer_shift,
		.sections = { { .pages = PFN_UP(size), .hops = hops } },
	};
}

/* How many data pages lie behind a pointer that is @hops away from them. */
static u64 reach(unsigned int pointer_shift, unsigned int hops)
{
	return BIT_ULL((hops - 1) * (pointer_shift - POINTER_SIZE_SHIFT));
}

static size_t root_entries(const struct hns_shape *shape, unsigned int section,
			   unsigned int pointer_shift)
{
	unsigned int hops = shape->sections[section].hops;

	return hops ? DIV_ROUND_UP(shape->sections[section].pages,
				   reach(pointer_shift, hops)) :
		      0;
}

static __le64 *add_pointer_page(struct hns_fw *fw, struct hns_buffer *buffer,
				size_t size, dma_addr_t *address)
{
	struct pointer_page *page = kzalloc_obj(*page);

	if (!page || hns_dma_alloc(fw, &page->dma, size)) {
		kfree(page);
		return NULL;
	}

	list_add_tail(&page->in_buffer, &buffer->pointer_pages);
	*address = page->dma.address;
	return page->dma.cpu;
}

/* Returns the root, NULL if no section has hops, or an ERR_PTR(). */
static __le64 *add_root(struct hns_fw *fw, struct hns_buffer *buffer,
			const struct hns_shape *shape)
{
	unsigned long sizes = fw->caps.page_sizes;
	unsigned int i, shift = shape->pointer_shift;

	for_each_set_bit_from(shift, &sizes, BITS_PER_TYPE(u32)) {
		size_t size = 0;

		for (i = 0; i < HNS_MAX_SECTIONS; i++)
			size += root_entries(shape, i, shift) * sizeof(__le64);
		if (!size)
			return NULL;
		if (size > BIT(shift))
			continue;

		buffer->place.pointer_shift = shift;
		return add_pointer_page(fw, buffer, size, &buffer->place.root) ?:
			       ERR_PTR(-ENOMEM);
	}
	return ERR_PTR(-ERANGE);
}

static dma_addr_t take_page(struct builder *builder)
{
	size_t index = builder->taken++;
	dma_addr_t address;

	if (builder->buffer->umem)
		address = verbena_page_walk_next(&builder->user_pages);
	else
		address = hns_buffer_address(builder->buffer,
					     index << builder->page_shift);
	if (index - builder->first < 2)
		builder->starts[index - builder->first] = address;
	return address;
}

static int link_pages(struct builder *builder, __le64 *pointers,
		      unsigned int hops, size_t pages)
{
	unsigned int shift = builder->buffer->place.pointer_shift;

	if (hops == 1) {
		while (pages--)
			*pointers++ = cpu_to_le64(take_page(builder));
		return 0;
	}

	while (pages) {
		size_t behind = min_t(u64, pages, reach(shift, hops));
		dma_addr_t address;
		__le64 *below;

		below = add_pointer_page(builder->fw, builder->buffer,
					 BIT(shift), &address);
		if (!below || link_pages(builder, below, hops - 1, behind))
			return -ENOMEM;
		*pointers++ = cpu_to_le64(address);
		pages -= behind;
	}
	return 0;
}

/* With no hops, the device counts on from the first page. */
static int check_contiguous(struct builder *builder, size_t pages)
{
	size_t i;

	for (i = 0; i < pages; i++) {
		dma_addr_t address = take_page(builder);

		if (address != builder->starts[0] + (i << builder->page_shift))
			return -ENOBUFS;
	}
	return 0;
}

/* Without a root, the whole buffer is one page. */
static void place_directly(struct hns_placement *place,
			   const struct hns_shape *shape)
{
	unsigned int i;

	place->root = place->starts[0][0];
	place->page_shift = order_base_2(hns_shape_size(shape));
	place->pointer_shift = place->page_shift;
	for (i = 0; i < HNS_MAX_SECTIONS; i++)
		place->starts[i][1] = 0;
}

static int build(struct hns_fw *fw, struct hns_buffer *buffer,
		 const struct hns_shape *shape)
{
	const struct verbena_pages user_pages = {
		.umem = buffer->umem,
		.shift = shape->page_shift,
		.count = count_pages(shape),
	};
	struct builder builder = {
		.fw = fw,
		.buffer = buffer,
		.page_shift = shape->page_shift,
	};
	struct hns_placement *place = &buffer->place;
	__le64 *root = add_root(fw, buffer, shape);
	size_t used = 0;
	unsigned int i;
	int err = 0;

	if (IS_ERR(root))
		return PTR_ERR(root);
	if (buffer->umem)
		verbena_page_walk_start(&builder.user_pages, &user_pages);

	for (i = 0; !err && i < HNS_MAX_SECTIONS; i++) {
		size_t pages = shape->sections[i].pages;
		unsigned int hops = shape->sections[i].hops;

		builder.starts = place->starts[i];
		builder.first = builder.taken;
		if (root && hops) {
			err = link_pages(&builder, root + used, hops, pages);
			used += root_entries(shape, i, place->pointer_shift);
		} else {
			err = check_contiguous(&builder, pages);
		}
		if (!root && pages &&
		    place->starts[i][0] !=
			    place->starts[0][0] +
				    (builder.first << shape->page_shift))
			err = -ENOBUFS;
	}

	place->page_shift = shape->page_shift;
	if (!root)
		place_directly(place, shape);
	return err;
}

static int alloc_chunks(struct hns_fw *fw, struct hns_buffer *buffer,
			const struct hns_shape *shape)
{
	size_t i, count, size = hns_shape_size(shape);

	buffer->chunk_shift = PAGE_SHIFT;
	for (i = 0; i < HNS_MAX_SECTIONS; i++) {
		if (shape->sections[i].pages && !shape->sections[i].hops)
			buffer->chunk_shift = order_base_2(PAGE_ALIGN(size));
	}

	count = DIV_ROUND_UP(size, BIT(buffer->chunk_shift));
	buffer->chunks = kvzalloc_objs(*buffer->chunks, count);
	if (!buffer->chunks)
		return -ENOMEM;

	for (; buffer->chunk_count < count; buffer->chunk_count++) {
		if (hns_dma_alloc(fw, &buffer->chunks[buffer->chunk_count],
				  BIT(buffer->chunk_shift)))
			return -ENOMEM;
	}
	return 0;
}

static struct hns_buffer *new_buffer(void)
{
	struct hns_buffer *buffer = kzalloc_obj(*buffer);

	if (buffer)
		INIT_LIST_HEAD(&buffer->pointer_pages);
	return buffer;
}

static void free_buffer(struct hns_fw *fw, struct hns_buffer *buffer)
{
	struct pointer_page *page, *next;
	size_t i;

	list_for_each_entry_safe(page, next, &buffer->pointer_pages,
				 in_buffer) {
		hns_dma_free(fw, &page->dma);
		kfree(page);
		cond_resched();
	}
	for (i = 0; i < buffer->chunk_count; i++)
		hns_dma_free(fw, &buffer->chunks[i]);

	if (!fw->keeps_memory) {
		if (buffer->record && !buffer->umem)
			dma_pool_free(fw->records, buffer->record,
				      buffer->record_address);
		verbena_record_unpin(&buffer->user_record);
		ib_umem_release(buffer->umem);
	}
	kvfree(buffer->chunks);
	kfree(buffer);
}

static struct hns_buffer *unless_failed(struct hns_fw *fw,
					struct hns_buffer *buffer, int err)
{
	if (!err)
		return buffer;
	free_buffer(fw, buffer);
	return ERR_PTR(err);
}

/* Makes a buffer of zeroed kernel memory. */
struct hns_buffer *hns_buffer_alloc(struct hns_fw *fw,
				    const struct hns_shape *shape)
{
	struct hns_buffer *buffer = new_buffer();
	int err;

	if (!buffer)
		return ERR_PTR(-ENOMEM);

	err = alloc_chunks(fw, buffer, shape);
	if (!err)
		err = build(fw, buffer, shape);
	return unless_failed(fw, buffer, err);
}

/**
 * hns_buffer_adopt() - Make a buffer of user memory
 * @fw: the function
 * @shape: its shape, with no more pages than @umem has
 * @umem: the memory, or an ERR_PTR(); taken over even after a failure
 *
 * Return: the buffer, or an ERR_PTR().
 */
struct hns_buffer *hns_buffer_adopt(struct hns_fw *fw,
				    const struct hns_shape *shape,
				    struct ib_umem *umem)
{
	struct hns_buffer *buffer;

	if (IS_ERR(umem))
		return ERR_CAST(umem);

	buffer = new_buffer();
	if (!buffer) {
		ib_umem_release(umem);
		return ERR_PTR(-ENOMEM);
	}

	buffer->umem = umem;
	return unless_failed(fw, buffer, build(fw, buffer, shape));
}

/* Makes the root of one hop alone, as a @list for the caller to fill. */
struct hns_buffer *hns_buffer_alloc_list(struct hns_fw *fw,
					 const struct hns_shape *shape,
					 __le64 **list)
{
	struct hns_buffer *buffer = new_buffer();

	if (!buffer)
		return ERR_PTR(-ENOMEM);

	buffer->place.page_shift = shape->page_shift;
	*list = add_root(fw, buffer, shape);
	return unless_failed(fw, buffer, PTR_ERR_OR_ZERO(*list));
}

/* For user memory, the record is at @address; the kernel's starts at zero. */
int hns_buffer_add_record(struct hns_fw *fw, struct hns_buffer *buffer,
			  struct verbena_record_pages *user_pages, u64 address)
{
	int err;

	if (!buffer->umem) {
		buffer->record = dma_pool_zalloc(fw->records, GFP_KERNEL,
						 &buffer->record_address);
		return buffer->record ? 0 : -ENOMEM;
	}

	err = verbena_record_pin(&buffer->user_record, user_pages, address,
				 sizeof(*buffer->record));
	buffer->record = buffer->user_record.cpu;
	buffer->record_address = buffer->user_record.dma;
	return err;
}

/**
 * hns_buffer_release() - Give a buffer up
 * @fw: the function
 * @buffer: the buffer, NULL or an ERR_PTR()
 * @still_reached: keep it until the function has been cleared or reset
 */
void hns_buffer_release(struct hns_fw *fw, struct hns_buffer *buffer,
			bool still_reached)
{
	if (IS_ERR_OR_NULL(buffer))
		return;
	if (!still_reached) {
		free_buffer(fw, buffer);
		return;
	}

	verbena_record_disown(&buffer->user_record);
	spin_lock(&fw->kept_lock);
	list_add(&buffer->in_kept, &fw->kept);
	spin_unlock(&fw->kept_lock);
}

void hns_buffers_free_kept(struct hns_fw *fw)
{
	struct hns_buffer *buffer, *next;

	list_for_each_entry_safe(buffer, next, &fw->kept, in_kept)
		free_buffer(fw, buffer);
}
