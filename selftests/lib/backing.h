/* SPDX-License-Identifier: GPL-2.0 */
/* Memory of other kinds than anonymous pages. A case skips if one is lacking. */
#ifndef SELFTESTS_BACKING_H
#define SELFTESTS_BACKING_H

#include <unistd.h>

#include "harness.h"

#define PAGE	  ((size_t)getpagesize())
#define HUGE_PAGE (2UL << 20)

int create_memfd(size_t size);

/* Map a file at @address, or anywhere if that is NULL. */
uint8_t *map_shared(void *address, size_t size, int fd, off_t offset);

uint8_t *alloc_huge_pages(int count);

/* Returns a dma-buf of @size bytes, and in @data a mapping of its pages. */
int create_dmabuf(size_t size, uint8_t **data);

#endif
