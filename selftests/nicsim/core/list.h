/* SPDX-License-Identifier: GPL-2.0 */
/* Circular doubly linked lists. A node outside any list points to itself. */
#ifndef NICSIM_CORE_LIST_H
#define NICSIM_CORE_LIST_H

#include "core/util.h"

struct list {
	struct list *next;
	struct list *prev;
};

static inline void list_init(struct list *list)
{
	list->next = list;
	list->prev = list;
}

static inline bool list_empty(const struct list *list)
{
	return list->next == list;
}

/* Inserting before a list's head appends. */
static inline void list_insert_before(struct list *position, struct list *node)
{
	node->next = position;
	node->prev = position->prev;
	position->prev->next = node;
	position->prev = node;
}

static inline void list_remove(struct list *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	list_init(node);
}

#endif /* NICSIM_CORE_LIST_H */
