// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "transport/memory.h"

u64 mr_page_count(u64 iova, u64 length, unsigned int page_shift)
{
	return ((iova + length - 1) >> page_shift) - (iova >> page_shift) + 1;
}

static bool mr_allows(const struct mr *mr, u32 pd, const struct sge *sge,
		      enum mr_access access)
{
	return (mr->pd == pd || mr->kind == MR_NOTHING) &&
	       (mr->access & access) == access && sge->address >= mr->iova &&
	       range_fits(sge->address - mr->iova, sge->length, mr->length);
}

/* Finds byte @offset of a window, and cuts @size down to one of its parts. */
static const struct mr *window_find(struct port *port, const struct mr *window,
				    u64 offset, u64 *address, u64 *size)
{
	for (u32 i = 0; i < window->part_count; i++) {
		const struct sge *part = &window->parts[i];

		if (offset < part->length) {
			*address = part->address + offset;
			*size = min_u64(*size, part->length - offset);
			return port->ops->find_mr(port, part->key, KEY_LOCAL);
		}
		offset -= part->length;
	}
	return NULL;
}

/* A window grants remote access of its own, but only to writable memory. */
static bool window_is_backed(struct port *port, const struct mr *window,
			     const struct sge *sge, enum mr_access access)
{
	enum mr_access needed = access & ~ACCESS_REMOTE_READ ?
					ACCESS_LOCAL_WRITE :
					ACCESS_LOCAL_READ;

	for (u64 done = 0, size; done < sge->length; done += size) {
		u64 offset = sge->address - window->iova + done;
		const struct mr *mr;
		struct sge part;

		size = sge->length - done;
		mr = window_find(port, window, offset, &part.address, &size);
		part.length = size;
		if (!mr || mr->kind == MR_WINDOW ||
		    !mr_allows(mr, window->pd, &part, needed))
			return false;
	}
	return true;
}

bool buffer_resolve(struct buffer *buffer, struct port *port, u32 pd,
		    const struct sge *sges, unsigned int count,
		    enum mr_access access)
{
	bool remote = access & ~ACCESS_LOCAL_WRITE;

	*buffer = (struct buffer){ .port = port };
	for (unsigned int i = 0; i < count; i++) {
		const struct mr *mr;

		/* As in InfiniBand, no bytes need no key. */
		if (!sges[i].length)
			continue;
		mr = port->ops->find_mr(port, sges[i].key,
					remote ? KEY_REMOTE : KEY_LOCAL);
		if (!mr || !mr_allows(mr, pd, &sges[i], access))
			return false;
		if (mr->kind == MR_WINDOW &&
		    !window_is_backed(port, mr, &sges[i], access))
			return false;
		buffer->spans[i].mr = mr;
		buffer->spans[i].address = sges[i].address;
		buffer->spans[i].length = sges[i].length;
		buffer->length += sges[i].length;
	}
	return true;
}

void buffer_prepend(struct buffer *source, const void *data, u64 size)
{
	source->inline_data = data;
	source->inline_length = size;
	source->length += size;
}

static u8 *nothing_find(enum dma_direction direction, u64 *size)
{
	static u8 zeros[4 * KIB], sink[sizeof(zeros)];

	*size = min_u64(*size, sizeof(zeros));
	return direction == DMA_READ ? zeros : sink;
}

/* Finds byte @offset of @buffer, and cuts @size down to what is contiguous. */
static u8 *buffer_find(const struct buffer *buffer, u64 offset,
		       enum dma_direction direction, u64 *size)
{
	u64 address, page, page_size, in_page;
	const struct mr *mr;
	unsigned int i;

	for (i = 0; offset >= buffer->spans[i].length; i++)
		offset -= buffer->spans[i].length;
	mr = buffer->spans[i].mr;
	address = buffer->spans[i].address + offset;
	*size = min_u64(*size, buffer->spans[i].length - offset);

	if (mr->kind == MR_WINDOW)
		mr = window_find(buffer->port, mr, address - mr->iova, &address,
				 size);
	if (mr->kind == MR_NOTHING)
		return nothing_find(direction, size);
	if (mr->kind == MR_PHYSICAL)
		return pci_dma_find(buffer->port->pci, "a physical region",
				    address, direction, size);

	page_size = BIT_ULL(mr->page_shift);
	page = (address >> mr->page_shift) - (mr->iova >> mr->page_shift);
	in_page = address & (page_size - 1);
	*size = min_u64(*size, page_size - in_page);
	return pci_dma_find(buffer->port->pci, "a memory region",
			    mr->pages[page] + in_page, direction, size);
}

/*
 * Applications poll the last byte of a message to learn that the rest is there.
 * memcpy() stores in any order, so it will not do.
 */
static void copy_ascending(u8 *to, const u8 *from, u64 size)
{
	for (u64 done = 0, word; done < size;) {
		if (size - done < sizeof(word) ||
		    (uintptr_t)(to + done) % sizeof(word)) {
			__atomic_store_n(to + done, from[done],
					 __ATOMIC_RELEASE);
			done++;
		} else {
			memcpy(&word, from + done, sizeof(word));
			__atomic_store_n((u64 *)(to + done), word,
					 __ATOMIC_RELEASE);
			done += sizeof(word);
		}
	}
}

enum copy_result buffer_copy(const struct buffer *target, u64 offset,
			     const struct buffer *source)
{
	for (u64 done = 0, piece; done < source->length; done += piece) {
		const u8 *from;
		u8 *to;

		piece = source->length - done;
		if (done < source->inline_length) {
			from = source->inline_data + done;
			piece = source->inline_length - done;
		} else {
			from = buffer_find(source, done - source->inline_length,
					   DMA_READ, &piece);
		}
		if (!from)
			return COPY_SOURCE_FAULT;
		if (target->landing)
			to = target->landing + offset + done;
		else
			to = buffer_find(target, offset + done, DMA_WRITE,
					 &piece);
		if (!to)
			return COPY_TARGET_FAULT;
		copy_ascending(to, from, piece);
	}
	return COPY_DONE;
}

bool buffer_read(const struct buffer *source, void *data)
{
	struct buffer target = { .landing = data };

	return buffer_copy(&target, 0, source) == COPY_DONE;
}

bool buffer_write(const struct buffer *target, u64 offset, const void *data,
		  u64 size)
{
	struct buffer source = {};

	buffer_prepend(&source, data, size);
	return buffer_copy(target, offset, &source) == COPY_DONE;
}
