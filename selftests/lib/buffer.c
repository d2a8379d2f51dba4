// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "buffer.h"

uint8_t *memory_alloc(size_t size)
{
	void *data = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	assert_true(data != MAP_FAILED);
	return memset(data, POISON, size);
}

uintptr_t zeroed_memory(size_t size)
{
	return (uintptr_t)memset(memory_alloc(size), 0, size);
}

struct buffer buffer_of_small_pages(size_t pages)
{
	size_t page = getpagesize();
	uint8_t *data = mmap(NULL, pages * page, PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	/* Fresh pages may be contiguous by chance. One page twice never is. */
	assert_ge(pages, 4);
	assert_true(data != MAP_FAILED);
	assert_true(mremap(data + page, 0, page, MREMAP_MAYMOVE | MREMAP_FIXED,
			   data + 2 * page) != MAP_FAILED);

	/* An IOMMU makes them contiguous again, but from an even page on. */
	return (struct buffer){ .data = data,
				.size = pages * page,
				.iova = page };
}

struct ibv_mr *buffer_try_register(struct ibv_pd *pd, struct buffer *buffer,
				   unsigned int access)
{
	buffer->mr = ibv_reg_mr_iova2(pd, buffer->data, buffer->size,
				      buffer->iova, access);
	return buffer->mr;
}

struct buffer buffer_register(struct ibv_pd *pd, void *data, size_t size,
			      uint64_t iova, unsigned int access)
{
	struct buffer buffer = { .data = data, .size = size, .iova = iova };

	assert_created(buffer_try_register(pd, &buffer, access));
	return buffer;
}

struct buffer buffer_alloc(struct ibv_pd *pd, size_t size, unsigned int access)
{
	uint8_t *data = memory_alloc(size);

	return buffer_register(pd, data, size, (uintptr_t)data, access);
}

void buffer_free(const struct buffer *buffer)
{
	assert_ok(ibv_dereg_mr(buffer->mr));
	assert_ok(munmap(buffer->data, buffer->size));
}

struct buffer buffer_slice(const struct buffer *buffer, size_t offset,
			   size_t size)
{
	return (struct buffer){
		.data = buffer->data + offset,
		.size = size,
		.mr = buffer->mr,
		.iova = buffer->iova + offset,
	};
}

struct ibv_sge buffer_sge(const struct buffer *buffer)
{
	return (struct ibv_sge){
		.addr = buffer->iova,
		.length = buffer->size,
		.lkey = buffer->mr->lkey,
	};
}

/* Never POISON, so that even a single missing byte is noticed. */
static uint8_t pattern_byte(uint64_t position)
{
	uint64_t hash = (position + 1) * 0x9e3779b97f4a7c15;
	uint8_t byte = (hash >> 56) ^ (hash >> 29);

	return byte == POISON ? 0 : byte;
}

void pattern_fill(void *data, size_t size, uint64_t position)
{
	uint8_t *bytes = data;

	for (size_t i = 0; i < size; i++)
		bytes[i] = pattern_byte(position + i);
}

static __noreturn void fail_byte(const struct assertion *at,
				 const uint8_t *bytes, size_t index,
				 size_t size, uint8_t expected)
{
	fail_at(at, "byte %zu of %zu is %#04x, expected %#04x", index, size,
		bytes[index], expected);
}

void check_pattern(const struct assertion *at, const void *data, size_t size,
		   uint64_t position)
{
	const uint8_t *bytes = data;

	for (size_t i = 0; i < size; i++)
		if (bytes[i] != pattern_byte(position + i))
			fail_byte(at, bytes, i, size,
				  pattern_byte(position + i));
}

void check_same(const struct assertion *at, const void *data,
		const void *expected, size_t size)
{
	const uint8_t *bytes = data, *wanted = expected;

	for (size_t i = 0; i < size; i++)
		if (bytes[i] != wanted[i])
			fail_byte(at, bytes, i, size, wanted[i]);
}

void check_filled(const struct assertion *at, const void *data, size_t size,
		  uint8_t value)
{
	const uint8_t *bytes = data;

	for (size_t i = 0; i < size; i++)
		if (bytes[i] != value)
			fail_byte(at, bytes, i, size, value);
}
