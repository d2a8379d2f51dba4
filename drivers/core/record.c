// SPDX-License-Identifier: GPL-2.0
/* Libraries pack doorbell records into pages, which are pinned once. */
#include <linux/export.h>
#include <linux/refcount.h>

#include "record.h"
#include "refuse.h"

struct verbena_record_page {
	struct list_head in_home;
	struct ib_umem *umem;
	/* Records that keep it in its home, and those that keep it pinned. */
	unsigned int users;
	refcount_t pins;
};

void verbena_record_pages_init(struct verbena_record_pages *pages,
			       struct ib_device *ibdev)
{
	pages->ibdev = ibdev;
	mutex_init(&pages->lock);
	INIT_LIST_HEAD(&pages->list);
}
EXPORT_SYMBOL_GPL(verbena_record_pages_init);

static struct verbena_record_page *take_page(struct verbena_record_pages *pages,
					     unsigned long address)
{
	struct verbena_record_page *page;
	struct ib_umem *umem;

	lockdep_assert_held(&pages->lock);

	/* A context can be shared, so an address alone means nothing. */
	list_for_each_entry(page, &pages->list, in_home) {
		if (page->umem->address == address &&
		    page->umem->owning_mm == current->mm) {
			page->users++;
			refcount_inc(&page->pins);
			return page;
		}
	}

	umem = ib_umem_get_va(pages->ibdev, address, PAGE_SIZE, 0);
	if (IS_ERR(umem))
		return ERR_CAST(umem);

	page = kzalloc_obj(*page);
	if (!page) {
		ib_umem_release(umem);
		return ERR_PTR(-ENOMEM);
	}

	page->umem = umem;
	page->users = 1;
	refcount_set(&page->pins, 1);
	list_add(&page->in_home, &pages->list);
	return page;
}

/**
 * verbena_record_pin() - Let the device read a doorbell record
 * @record: receives its addresses
 * @pages: those of the calling context
 * @address: the record's user address
 * @size: its size
 *
 * Return: 0, -EINVAL if it crosses a page or is not aligned to a word, or what
 * pinning gave.
 */
int verbena_record_pin(struct verbena_record *record,
		       struct verbena_record_pages *pages, u64 address,
		       size_t size)
{
	size_t offset = offset_in_page(address);
	struct verbena_record_page *page;
	struct scatterlist *mapping;

	if (offset > PAGE_SIZE - size || !IS_ALIGNED(offset, sizeof(u32)))
		return verbena_refuse_ib(pages->ibdev, -EINVAL,
					 "misaligned doorbell record at %#llx",
					 address);

	mutex_lock(&pages->lock);
	page = take_page(pages, address & PAGE_MASK);
	mutex_unlock(&pages->lock);
	if (IS_ERR(page))
		return PTR_ERR(page);

	mapping = page->umem->sgt_append.sgt.sgl;
	record->home = pages;
	record->page = page;
	record->cpu = sg_virt(mapping) + offset;
	record->dma = sg_dma_address(mapping) + offset;
	return 0;
}
EXPORT_SYMBOL_GPL(verbena_record_pin);

/**
 * verbena_record_disown() - Keep a record pinned beyond the life of its context
 * @record: a record, or all zero
 */
void verbena_record_disown(struct verbena_record *record)
{
	if (!record->home)
		return;

	mutex_lock(&record->home->lock);
	if (!--record->page->users)
		list_del(&record->page->in_home);
	mutex_unlock(&record->home->lock);
	record->home = NULL;
}
EXPORT_SYMBOL_GPL(verbena_record_disown);

/**
 * verbena_record_unpin() - Undo verbena_record_pin()
 * @record: a record that the device has let go of, or all zero
 */
void verbena_record_unpin(struct verbena_record *record)
{
	verbena_record_disown(record);
	if (record->page && refcount_dec_and_test(&record->page->pins)) {
		ib_umem_release(record->page->umem);
		kfree(record->page);
	}
	memset(record, 0, sizeof(*record));
}
EXPORT_SYMBOL_GPL(verbena_record_unpin);
