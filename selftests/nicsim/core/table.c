// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <stdlib.h>

#include "core/table.h"

void table_init(struct table *table, u32 size)
{
	*table = (struct table){
		.objects = zalloc(size * sizeof(*table->objects)),
		.generations = zalloc(size),
		.size = size,
	};
}

void table_release(struct table *table)
{
	assert(!table->used);
	free(table->objects);
	free(table->generations);
	*table = (struct table){};
}

void *table_alloc(struct table *table, size_t size, u32 *slot)
{
	if (table->used == table->size)
		return NULL;
	while (table->objects[table->search_from])
		table->search_from++;
	*slot = table->search_from;
	table->objects[*slot] = zalloc(size);
	table->used++;
	return table->objects[*slot];
}

void table_free(struct table *table, u32 slot)
{
	free(table->objects[slot]);
	table->objects[slot] = NULL;
	table->generations[slot]++;
	table->used--;
	table->search_from = min_u64(table->search_from, slot);
}
