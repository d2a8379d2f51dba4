// SPDX-License-Identifier: GPL-2.0
/* Page lists of every form, proved by moving bytes through them. */
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/efa.h"
#include "lib/efa_model.h"
#include "lib/host.h"

#define PAGE	  ((size_t)getpagesize())
#define HUGE_PAGE (2UL << 20)
#define HUGE_POOL "/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages"

#define SOME_IOVA 0x7000000000

static struct pair reading_pair(void)
{
	struct pair pair = srd_pair();

	require_feature(&pair.nic, FEATURE_RDMA_READ);
	return pair;
}

static int create_memfd(size_t size)
{
	int fd = memfd_create("selftest", MFD_ALLOW_SEALING);

	assert_ge(fd, 0);
	assert_ok(ftruncate(fd, size));
	return fd;
}

static uint8_t *map_shared(void *address, size_t size, int fd, off_t offset)
{
	int flags = MAP_SHARED | MAP_POPULATE | (address ? MAP_FIXED : 0);
	void *data =
		mmap(address, size, PROT_READ | PROT_WRITE, flags, fd, offset);

	assert_true(data != MAP_FAILED);
	return data;
}

/* Read, by RDMA, the few bytes of @region that start at @offset. */
static void assert_readable_at(const struct pair *pair,
			       const struct buffer *region, size_t offset)
{
	struct buffer sample = buffer_slice(region, offset, 64);

	test_step("offset %#zx", offset);
	assert_readable(pair, &sample);
}

/* The command holds four addresses, and a page of the list holds 512. */
static void page_list(long pages)
{
	struct pair pair = reading_pair();
	struct buffer region = buffer_of_small_pages(pages);

	assert_created(
		buffer_try_register(pair.nic.pd, &region, REMOTE_READABLE));
	assert_readable(&pair, &region);
}

/*
 * A list is chained only once it outgrows kmalloc(), at 2 GiB of 4 KiB pages.
 * One small file, mapped over and over, stands in for that much memory. Its
 * odd size makes a misplaced piece of the list point to the wrong bytes.
 */
static void chained_page_list(void)
{
	size_t window = 4099 * PAGE, size = 129 * window;
	struct pair pair = reading_pair();
	int fd = create_memfd(window);
	struct buffer region;
	uint8_t *memory;

	if (in_lab() && file_exists("/sys/kernel/iommu_groups/0"))
		test_skip("too many pages for an emulated IOMMU");

	memory =
		mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_true(memory != MAP_FAILED);
	for (size_t offset = 0; offset < size; offset += window)
		map_shared(memory + offset, window, fd, 0);

	region = buffer_register(pair.nic.pd, memory, size, SOME_IOVA,
				 REMOTE_READABLE);
	assert_readable_at(&pair, &region, 0);
	assert_readable_at(&pair, &region, size - 64);

	/* Across the joints: a link of the chain names 510 pages of the list. */
	for (size_t page = 510 * 512; page < size / PAGE; page += 510 * 512)
		assert_readable_at(&pair, &region, page * PAGE - 32);
	for (size_t page = 512; page < size / PAGE; page += 61 * 512)
		assert_readable_at(&pair, &region, page * PAGE - 32);

	assert_ok(ibv_dereg_mr(region.mr));
	assert_eq(pinned_pages(), 0);
}

static void unaligned_start_and_end(void)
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

static void iova_replaces_the_address(void)
{
	static const uint64_t bases[] = { 0, 1ULL << 32, 0xfedcULL << 32 };
	struct pair pair = reading_pair();
	uint8_t *memory = memory_alloc(8 * PAGE);
	struct buffer local =
		buffer_alloc(pair.nic.pd, 8, IBV_ACCESS_LOCAL_WRITE);
	struct rdma_request by_address;
	struct buffer region;

	for (size_t i = 0; i < ARRAY_SIZE(bases); i++) {
		test_step("base %zu", i);
		region = buffer_register(pair.nic.pd, memory + 40, 7 * PAGE,
					 bases[i] + 40, REMOTE_READABLE);
		assert_readable(&pair, &region);
	}

	by_address = rdma_request(IBV_WR_RDMA_READ, &local, &region);
	by_address.remote_address = (uintptr_t)region.data;
	assert_eq(rdma_failure(&pair, &by_address), CODE_BAD_REMOTE_ADDRESS);
}

static uint8_t *alloc_huge_pages(int count)
{
	char pool[24];
	void *memory;

	require_disruption();
	if (!file_exists(HUGE_POOL))
		test_skip("the kernel lacks 2 MiB pages");

	snprintf(pool, sizeof(pool), "%d", (int)read_number(HUGE_POOL) + count);
	tune_kernel(HUGE_POOL, pool);
	memory = mmap(NULL, count * HUGE_PAGE, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB |
			      21 << MAP_HUGE_SHIFT,
		      -1, 0);
	assert_true(memory != MAP_FAILED);
	return memory;
}

/* An iova that is aligned differently must make the driver use small pages. */
static void huge_pages(long iova_skew)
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

static void page_budget(void)
{
	struct buffer first = buffer_of_small_pages(60);
	struct buffer second = buffer_of_small_pages(60);
	struct pair pair = reading_pair();
	struct buffer huge;
	uint8_t *memory;

	model_limit_pages(100);
	assert_created(buffer_try_register(pair.nic.pd, &first, 0));
	assert_refused(buffer_try_register(pair.nic.pd, &second, 0), ENOMEM);
	assert_eq(pinned_pages(), 60);

	/* This is many times the budget, unless the driver picks large pages. */
	memory = alloc_huge_pages(2);
	huge = buffer_register(pair.nic.pd, memory, 2 * HUGE_PAGE,
			       (uintptr_t)memory, REMOTE_READABLE);
	assert_readable_at(&pair, &huge, HUGE_PAGE - 32);

	buffer_free(&first);
	assert_created(
		buffer_try_register(pair.nic.pd, &second, REMOTE_READABLE));
	assert_readable_at(&pair, &second, second.size - 64);
}

/* Returns a dma-buf of @size bytes, and in @data a mapping of its pages. */
static int create_dmabuf(size_t size, uint8_t **data)
{
	int device = open("/dev/udmabuf", O_RDWR);
	struct udmabuf_create request = {
		.memfd = create_memfd(size),
		.size = size,
	};
	int fd;

	if (device < 0)
		test_skip("cannot open /dev/udmabuf");

	assert_ok(fcntl(request.memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	fd = ioctl(device, UDMABUF_CREATE, &request);
	assert_ge(fd, 0);
	*data = map_shared(NULL, size, request.memfd, 0);
	return fd;
}

static void dmabuf(long pages)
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

static void dmabuf_refusals(void)
{
	struct nic nic = efa_open();
	uint8_t *data;
	int fd = create_dmabuf(PAGE, &data);

	assert_refused(ibv_reg_dmabuf_mr(nic.pd, 0, PAGE + 1, 0, fd, 0),
		       EINVAL);
	assert_refused(ibv_reg_dmabuf_mr(nic.pd, 0, PAGE, 0, create_memfd(PAGE),
					 0),
		       EINVAL);
	assert_refused(ibv_reg_dmabuf_mr(nic.pd, 0, PAGE, 0, fd,
					 IBV_ACCESS_LOCAL_WRITE |
						 IBV_ACCESS_REMOTE_ATOMIC),
		       EOPNOTSUPP);
}

static void query_mr(void)
{
	struct nic nic = efa_open();
	struct buffer buffer = buffer_alloc(nic.pd, 64, IBV_ACCESS_LOCAL_WRITE);
	struct efadv_mr_attr ids = {};

	require_library(LIBRARY_HAS_QUERY_MR, "efadv_query_mr");
	assert_ok(efadv_query_mr(buffer.mr, &ids, sizeof(ids)));

	buffer.mr->handle = nic.pd->handle;
	assert_errno(efadv_query_mr(buffer.mr, &ids, sizeof(ids)), EINVAL);
}

static struct efadv_mr_attr interconnect_ids(const struct nic *nic)
{
	struct buffer buffer = buffer_alloc(nic->pd, 64, REMOTE_READABLE);
	struct efadv_mr_attr ids = {};

	assert_ok(efadv_query_mr(buffer.mr, &ids, sizeof(ids)));
	return ids;
}

static void interconnect_ids_come_from_firmware(void)
{
	struct nic nic = efa_open();
	struct efadv_mr_attr ids = {};

	require_efa_model();
	require_library(LIBRARY_HAS_QUERY_MR, "efadv_query_mr");
	ids = interconnect_ids(&nic);
	assert_eq(ids.ic_id_validity, 0x7);
	assert_eq(ids.recv_ic_id, 1);
	assert_eq(ids.rdma_read_ic_id, 2);
	assert_eq(ids.rdma_recv_ic_id, 3);

	lab_set_until_end("no-cap=interconnect-ids", "cap=interconnect-ids");
	assert_eq(interconnect_ids(&nic).ic_id_validity, 0);
}

const struct test tests[] = {
	TEST_WITH(page_list, "largest_inline", 4),
	TEST_WITH(page_list, "smallest_direct", 5),
	TEST_WITH(page_list, "two_page_list", 513),
	TEST(chained_page_list),
	TEST(unaligned_start_and_end),
	TEST(iova_replaces_the_address),
	TEST_WITH(huge_pages, "aligned", 0),
	TEST_WITH(huge_pages, "skewed", 1),
	TEST(page_budget),
	TEST_WITH(dmabuf, "few_pages", 2),
	TEST_WITH(dmabuf, "many_pages", 40),
	TEST(dmabuf_refusals),
	TEST(query_mr),
	TEST(interconnect_ids_come_from_firmware),
	{},
};
