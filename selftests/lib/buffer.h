/* SPDX-License-Identifier: GPL-2.0 */
/* Registered memory, and contents that show where every byte came from. */
#ifndef SELFTESTS_BUFFER_H
#define SELFTESTS_BUFFER_H

#include <infiniband/verbs.h>

#include "harness.h"

/* What new memory holds, so that both missing and stray writes show. */
#define POISON 0xa5

struct buffer {
	uint8_t *data;
	size_t size;
	struct ibv_mr *mr;
	/* The address of @data as the device knows it. */
	uint64_t iova;
};

/* Page-aligned memory full of POISON. */
uint8_t *memory_alloc(size_t size);

/* The same full of zeroes, by its address, as raw requests want it. */
uintptr_t zeroed_memory(size_t size);

struct buffer buffer_register(struct ibv_pd *pd, void *data, size_t size,
			      uint64_t iova, unsigned int access);
struct buffer buffer_alloc(struct ibv_pd *pd, size_t size, unsigned int access);
void buffer_free(const struct buffer *buffer);

/*
 * At least 4 pages, not yet registered, for which a driver can choose no larger
 * page size, so that its page list has exactly @pages entries.
 */
struct buffer buffer_of_small_pages(size_t pages);

/* Returns the new MR, which @buffer keeps too, or NULL with errno set. */
struct ibv_mr *buffer_try_register(struct ibv_pd *pd, struct buffer *buffer,
				   unsigned int access);

/* A part of @buffer under the same keys. */
struct buffer buffer_slice(const struct buffer *buffer, size_t offset,
			   size_t size);
struct ibv_sge buffer_sge(const struct buffer *buffer);

/* Write the bytes that an endless, aperiodic stream has from @position on. */
void pattern_fill(void *data, size_t size, uint64_t position);

void check_pattern(const struct assertion *at, const void *data, size_t size,
		   uint64_t position);
void check_filled(const struct assertion *at, const void *data, size_t size,
		  uint8_t value);
void check_same(const struct assertion *at, const void *data,
		const void *expected, size_t size);

#define assert_same(data, expected, size) \
	check_same(ASSERTION(#data), data, expected, size)
#define assert_pattern(data, size, position) \
	check_pattern(ASSERTION(#data), data, size, position)
#define assert_filled(data, size, value) \
	check_filled(ASSERTION(#data), data, size, value)

#endif
