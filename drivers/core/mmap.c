// SPDX-License-Identifier: GPL-2.0
/* Lets user space map doorbells, device memory and rings. */
#include <linux/export.h>
#include <linux/io.h>
#include <linux/mm.h>

#include "mmap.h"
#include "refuse.h"

/* A QP may have four, so it pays that this fits 64 bytes. */
struct verbena_mmap_entry {
	struct rdma_user_mmap_entry rdma;
	unsigned long pfn;
	void (*release)(struct ib_device *ibdev, u32 id);
	u32 id;
	enum verbena_mmap_kind kind;
};

static const struct verbena_mmap_terms usual_terms = { .last_page = U32_MAX };

static struct verbena_mmap_entry *to_entry(struct rdma_user_mmap_entry *rdma)
{
	return container_of(rdma, struct verbena_mmap_entry, rdma);
}

static int offer(struct verbena_mmap *map, struct ib_ucontext *context,
		 phys_addr_t start, size_t length, enum verbena_mmap_kind kind,
		 const struct verbena_mmap_terms *terms)
{
	unsigned long i, pages = PFN_UP(offset_in_page(start) + length);
	struct verbena_mmap_entry *entry;
	int err;

	entry = kzalloc_obj(*entry);
	if (!entry)
		return -ENOMEM;

	entry->kind = kind;
	entry->pfn = PHYS_PFN(start);
	err = rdma_user_mmap_entry_insert_range(context, &entry->rdma,
						pages * PAGE_SIZE,
						terms->first_page,
						terms->last_page);
	if (err) {
		kfree(entry);
		return err;
	}

	/* An mmap() in progress can outlast the object that owns the pages. */
	for (i = 0; kind == VERBENA_MMAP_RAM && i < pages; i++)
		get_page(pfn_to_page(entry->pfn + i));

	entry->release = terms->release;
	entry->id = map->id;
	map->entry = &entry->rdma;
	map->offset = offset_in_page(start);
	return 0;
}

/**
 * verbena_mmap_offer_io() - Let a context map the pages around part of a BAR
 * @map: receives what user space needs to know
 * @context: the only context that may map it
 * @bar: the BAR
 * @offset: where the part starts; firmware's word, so it is checked
 * @length: its size in bytes
 * @kind: any but RAM
 * @terms: NULL for the usual ones
 *
 * Return: 0, -EPROTO if the part is not within @bar, or -ENOMEM.
 */
int verbena_mmap_offer_io(struct verbena_mmap *map, struct ib_ucontext *context,
			  const struct resource *bar, u64 offset, size_t length,
			  enum verbena_mmap_kind kind,
			  const struct verbena_mmap_terms *terms)
{
	resource_size_t size = resource_size(bar);

	if (offset >= size || length > size - offset) {
		dev_err_ratelimited(&context->device->dev,
				    "%zu bytes at %#llx are outside %pR\n",
				    length, offset, bar);
		return -EPROTO;
	}
	return offer(map, context, bar->start + offset, length, kind,
		     terms ?: &usual_terms);
}
EXPORT_SYMBOL_GPL(verbena_mmap_offer_io);

/**
 * verbena_mmap_offer_ram() - Let a context map kernel pages
 * @map: receives what user space needs to know
 * @context: the only context that may map them
 * @pages: from alloc_pages_exact(); the caller may free them at any time
 * @length: their size in bytes
 *
 * Return: 0 or -ENOMEM.
 */
int verbena_mmap_offer_ram(struct verbena_mmap *map,
			   struct ib_ucontext *context, void *pages,
			   size_t length)
{
	return offer(map, context, virt_to_phys(pages), length,
		     VERBENA_MMAP_RAM, &usual_terms);
}
EXPORT_SYMBOL_GPL(verbena_mmap_offer_ram);

/**
 * verbena_mmap_withdraw() - Refuse new mappings; existing ones stay
 * @map: an offer, or all zero
 */
void verbena_mmap_withdraw(struct verbena_mmap *map)
{
	rdma_user_mmap_entry_remove(map->entry);
	memset(map, 0, sizeof(*map));
}
EXPORT_SYMBOL_GPL(verbena_mmap_withdraw);

static int map_entry(struct verbena_mmap_entry *entry,
		     struct ib_ucontext *context, struct vm_area_struct *vma)
{
	unsigned long i, pages = entry->rdma.npages;
	pgprot_t prot = vma->vm_page_prot;
	int err = 0;

	if (entry->kind == VERBENA_MMAP_RAM) {
		for (i = 0; !err && i < pages; i++)
			err = vm_insert_page(vma, vma->vm_start + i * PAGE_SIZE,
					     pfn_to_page(entry->pfn + i));
		return err;
	}

	if (entry->kind == VERBENA_MMAP_WRITE_COMBINED)
		prot = pgprot_writecombine(prot);
	else if (entry->kind == VERBENA_MMAP_POSTED)
		prot = pgprot_device(prot);
	else
		prot = pgprot_noncached(prot);
	return rdma_user_mmap_io(context, vma, entry->pfn, pages * PAGE_SIZE,
				 prot, &entry->rdma);
}

int verbena_mmap(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *rdma;
	int err;

	/* This matches only a shared mapping of exactly one whole entry. */
	rdma = rdma_user_mmap_entry_get(context, vma);
	if (!rdma)
		return verbena_refuse_ib(
			context->device, -EINVAL,
			"nothing to map at page %#lx, %lu long", vma->vm_pgoff,
			vma_pages(vma));

	err = map_entry(to_entry(rdma), context, vma);
	rdma_user_mmap_entry_put(rdma);
	return err;
}
EXPORT_SYMBOL_GPL(verbena_mmap);

void verbena_mmap_free(struct rdma_user_mmap_entry *rdma_entry)
{
	struct verbena_mmap_entry *entry = to_entry(rdma_entry);
	unsigned long i, pages = rdma_entry->npages;

	for (i = 0; entry->kind == VERBENA_MMAP_RAM && i < pages; i++)
		put_page(pfn_to_page(entry->pfn + i));
	if (entry->release)
		entry->release(rdma_entry->ucontext->device, entry->id);
	kfree(entry);
}
EXPORT_SYMBOL_GPL(verbena_mmap_free);

/*
 * Having this operation lets a device go while applications hold it. Nothing
 * is left to do: ib_uverbs has replaced the I/O mappings with a dummy page,
 * and RAM mappings hold their own pages.
 */
void verbena_disassociate_ucontext(struct ib_ucontext *context)
{
}
EXPORT_SYMBOL_GPL(verbena_disassociate_ucontext);
