// SPDX-License-Identifier: GPL-2.0
/* Finds the bytes of queues and regions, through up to three hops. */
#include "hns/hns.h"

#define POINTER_SIZE_SHIFT 3

struct hns_buffer hns_buffer(const char *what, u64 root, u8 hops,
			     u8 pointer_page, u8 data_page)
{
	return (struct hns_buffer){
		.what = what,
		.root = root << HNS_ROOT_SHIFT,
		.hops = hops,
		.pointer_shift = HNS_PAGE_SHIFT + pointer_page,
		.page_shift = HNS_PAGE_SHIFT + data_page,
	};
}

/* How many data pages lie behind a pointer that has @hops more to go, as a shift. */
static unsigned int reach(const struct hns_buffer *buffer, unsigned int hops)
{
	return hops * (buffer->pointer_shift - POINTER_SIZE_SHIFT);
}

u64 hns_buffer_root_entries(const struct hns_buffer *buffer, u64 size)
{
	if (!buffer->hops)
		return 0;
	return div_round_up(div_round_up(size, BIT_ULL(buffer->page_shift)),
			    BIT_ULL(reach(buffer, buffer->hops - 1)));
}

bool hns_buffer_find(struct hns *hns, const struct hns_buffer *buffer,
		     u64 offset, u64 *address)
{
	u64 page = offset >> buffer->page_shift;
	u64 list = buffer->root;

	for (unsigned int hops = buffer->hops; hops--;) {
		u64 index = page >> reach(buffer, hops);
		__le64 pointer;

		page -= index << reach(buffer, hops);
		if (!pci_dma_read(&hns->nic.pci, buffer->what,
				  list + index * sizeof(pointer), &pointer,
				  sizeof(pointer)))
			return false;
		list = le64toh(pointer);
		if (!list ||
		    list % BIT(hops ? POINTER_SIZE_SHIFT : buffer->page_shift))
			return hns_violation(
				hns,
				"%s has a missing or misaligned page, %#llx",
				buffer->what, list);
	}
	if (buffer->hops)
		offset %= BIT_ULL(buffer->page_shift);
	*address = list + offset;
	return true;
}

bool hns_buffer_read(struct hns *hns, const struct hns_buffer *buffer,
		     u64 offset, void *entry, u32 size)
{
	u64 address;

	return hns_buffer_find(hns, buffer, offset, &address) &&
	       pci_dma_read(&hns->nic.pci, buffer->what, address, entry, size);
}

bool hns_buffer_publish(struct hns *hns, const struct hns_buffer *buffer,
			u64 offset, const void *entry, u32 size)
{
	u64 address;

	return hns_buffer_find(hns, buffer, offset, &address) &&
	       pci_dma_publish(&hns->nic.pci, buffer->what, address, entry,
			       size, 0);
}

bool hns_buffer_starts_at(struct hns *hns, const struct hns_buffer *buffer,
			  u64 first_page)
{
	u64 address;

	if (!hns_buffer_find(hns, buffer, 0, &address))
		return false;
	return address == first_page << HNS_PAGE_SHIFT ||
	       hns_violation(hns, "%s does not start where its context says",
			     buffer->what);
}
