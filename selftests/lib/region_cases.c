// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>

#include "host.h"
#include "region_cases.h"

#define SOME_IOVA 0x7000000000

void unaligned_start_and_end(void)
{
	struct pair pair = reading_pair();
	uint8_t *memory = memory_alloc(8 * PAGE);
	const struct {
		size_t offset, size;
	} cases[] = {
		{ 1, 1 },
		{ PAGE - 1, 2 },
		{ 3, 4 * PAGE - 3 },
		{ 3, 4 * PAGE - 2 },
		{ PAGE + 777, 6 * PAGE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint8_t *start = memory + cases[i].offset;
		struct buffer region =
			buffer_register(pair.nic.pd, start, cases[i].size,
					(uintptr_t)start, REMOTE_READABLE);

		test_step("%zu bytes at %zu", cases[i].size, cases[i].offset);
		assert_readable(&pair, &region);
	}
}

void huge_pages(long iova_skew)
{
	size_t start = HUGE_PAGE / 2 + 5, size = 5 * HUGE_PAGE;
	struct pair pair = reading_pair();
	uint8_t *memory = alloc_huge_pages(6) + start;
	struct buffer region = buffer_register(
		pair.nic.pd, memory, size, (uintptr_t)memory + iova_skew * PAGE,
		REMOTE_READABLE);

	assert_readable_at(&pair, &region, 0);
	assert_readable_at(&pair, &region, size - 64);
	for (size_t joint = HUGE_PAGE - start; joint < size; joint += HUGE_PAGE)
		assert_readable_at(&pair, &region, joint - 32);
}

void dmabuf(long pages)
{
	size_t offset = PAGE + 24;
	struct pair pair = reading_pair();
	struct buffer region = { .size = pages * PAGE,
				 .iova = SOME_IOVA + offset };
	int fd = create_dmabuf((pages + 2) * PAGE, &region.data);

	region.data += offset;
	region.mr = assert_created(ibv_reg_dmabuf_mr(pair.nic.pd, offset,
						     region.size, region.iova,
						     fd, REMOTE_READABLE));
	assert_ok(close(fd));
	assert_readable(&pair, &region);
	assert_ok(ibv_dereg_mr(region.mr));
}

void assert_page_list_works(const struct pair *pair, size_t pages)
{
	struct buffer region = buffer_of_small_pages(pages);

	assert_created(
		buffer_try_register(pair->nic.pd, &region, REMOTE_READABLE));
	assert_readable(pair, &region);
	buffer_free(&region);
}

/*
 * One small file is mapped over and over. Its odd size makes a misplaced piece
 * of the page list point to the wrong bytes.
 */
struct buffer register_large(struct ibv_pd *pd, size_t pages)
{
	size_t window = 4099 * PAGE, size = (pages / 4099 + 1) * window;
	int fd = create_memfd(window);
	uint8_t *memory;

	if (iommu_is_emulated())
		test_skip("too many pages for an emulated IOMMU");

	memory =
		mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_true(memory != MAP_FAILED);
	for (size_t offset = 0; offset < size; offset += window)
		map_shared(memory + offset, window, fd, 0);
	return buffer_register(pd, memory, size, SOME_IOVA, REMOTE_READABLE);
}
