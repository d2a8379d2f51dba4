/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers for the objects that firmware hands out. The lowest free slot is
 * always taken, so the same commands always get the same numbers.
 */
#ifndef NICSIM_CORE_TABLE_H
#define NICSIM_CORE_TABLE_H

#include "core/util.h"

struct table {
	void **objects;
	u8 *generations;
	u32 size;
	u32 used;
	u32 search_from; /* no slot below this one is free */
};

void table_init(struct table *table, u32 size);
/* Frees the table itself. It must be empty, or all zeroes. */
void table_release(struct table *table);

/* Puts a zeroed object of @size bytes into a slot. NULL if the table is full. */
void *table_alloc(struct table *table, size_t size, u32 *slot);
void table_free(struct table *table, u32 slot);

/* NULL if @slot is free or out of range. */
static inline void *table_get(const struct table *table, u32 slot)
{
	return slot < table->size ? table->objects[slot] : NULL;
}

/* Changes whenever @slot is freed, so that stale numbers can be told apart. */
static inline u8 table_generation(const struct table *table, u32 slot)
{
	return table->generations[slot];
}

#endif /* NICSIM_CORE_TABLE_H */
