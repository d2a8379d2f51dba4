/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that the device reaches. context_defs.h says how it finds the pages. */
#ifndef HNS_FW_BUFFER_H
#define HNS_FW_BUFFER_H

#include <core/record.h>

#include "context_defs.h"

#define HNS_MAX_SECTIONS    3
#define HNS_MAX_BUFFER_HOPS 3

struct hns_fw;

/* Contiguous, coherent and zeroed. All zero while there is none. */
struct hns_dma {
	void *cpu;
	dma_addr_t address;
	size_t size;
};

/* What a buffer is to be like. Its sections follow one another. */
struct hns_shape {
	u8 page_shift;
	/* The least size of the pointer pages. It grows until the root fits. */
	u8 pointer_shift;
	struct {
		size_t pages; /* may be 0 */
		u8 hops;
	} sections[HNS_MAX_SECTIONS];
};

/* What contexts say of a buffer. */
struct hns_placement {
	dma_addr_t root;
	u8 page_shift;
	u8 pointer_shift;
	/* The first two pages of each section, or 0. */
	dma_addr_t starts[HNS_MAX_SECTIONS][2];
};

/* A queue's or a region's pages, and the doorbell record that goes with them. */
struct hns_buffer {
	struct hns_placement place;
	struct list_head pointer_pages; /* the root first */
	struct list_head in_kept;

	/* User memory */
	struct ib_umem *umem;
	struct verbena_record user_record;

	/* Kernel memory */
	struct hns_dma *chunks;
	size_t chunk_count;
	u8 chunk_shift;

	/* Of either. NULL and 0 if there is no record. */
	__le32 *record;
	dma_addr_t record_address;
};

int hns_dma_alloc(struct hns_fw *fw, struct hns_dma *dma, size_t size);
void hns_dma_free(struct hns_fw *fw, struct hns_dma *dma);

size_t hns_shape_size(const struct hns_shape *shape);
struct hns_shape hns_simple_shape(size_t size, u8 hops, u8 pointer_shift);

/* These three return an ERR_PTR() on failure. */
struct hns_buffer *hns_buffer_alloc(struct hns_fw *fw,
				    const struct hns_shape *shape);
struct hns_buffer *hns_buffer_adopt(struct hns_fw *fw,
				    const struct hns_shape *shape,
				    struct ib_umem *umem);
struct hns_buffer *hns_buffer_alloc_list(struct hns_fw *fw,
					 const struct hns_shape *shape,
					 __le64 **list);

int hns_buffer_add_record(struct hns_fw *fw, struct hns_buffer *buffer,
			  struct verbena_record_pages *user_pages, u64 address);
void hns_buffer_release(struct hns_fw *fw, struct hns_buffer *buffer,
			bool still_reached);
void hns_buffers_free_kept(struct hns_fw *fw);

static inline void hns_set_page(__le32 *context, unsigned int field,
				dma_addr_t page)
{
	hns_set(context, field, page >> HNS_PAGE_SHIFT);
}

/* Sets the fields PREFIX##ROOT, PREFIX##POINTER_PAGE and PREFIX##DATA_PAGE. */
#define hns_set_place(context, prefix, place)              \
	hns_set_place_fields(context, place, prefix##ROOT, \
			     prefix##POINTER_PAGE, prefix##DATA_PAGE)

static inline void hns_set_place_fields(__le32 *context,
					const struct hns_placement *place,
					unsigned int root,
					unsigned int pointer_page,
					unsigned int data_page)
{
	hns_set(context, root, place->root >> HNS_ROOT_SHIFT);
	hns_set(context, pointer_page, place->pointer_shift - HNS_PAGE_SHIFT);
	hns_set(context, data_page, place->page_shift - HNS_PAGE_SHIFT);
}

/* In kernel memory, which is contiguous to the end of each 4 KiB. */
static inline void *hns_buffer_at(const struct hns_buffer *buffer,
				  size_t offset)
{
	return buffer->chunks[offset >> buffer->chunk_shift].cpu +
	       (offset & (BIT(buffer->chunk_shift) - 1));
}

static inline dma_addr_t hns_buffer_address(const struct hns_buffer *buffer,
					    size_t offset)
{
	return buffer->chunks[offset >> buffer->chunk_shift].address +
	       (offset & (BIT(buffer->chunk_shift) - 1));
}

#endif
