/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VERBENA_CORE_RECORD_H
#define VERBENA_CORE_RECORD_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <rdma/ib_verbs.h>

/* The pages into which one user context packs its doorbell records. */
struct verbena_record_pages {
	struct ib_device *ibdev;
	/* Guards the list, and the users of its pages. Held while pinning. */
	struct mutex lock;
	struct list_head list;
};

/* A doorbell record in user memory. All zero while there is none. */
struct verbena_record {
	struct verbena_record_pages *home;
	struct verbena_record_page *page;
	void *cpu;
	dma_addr_t dma;
};

void verbena_record_pages_init(struct verbena_record_pages *pages,
			       struct ib_device *ibdev);
int verbena_record_pin(struct verbena_record *record,
		       struct verbena_record_pages *pages, u64 address,
		       size_t size);
void verbena_record_disown(struct verbena_record *record);
void verbena_record_unpin(struct verbena_record *record);

#endif
