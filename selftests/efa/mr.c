// SPDX-License-Identifier: GPL-2.0
/* Page lists of every form, proved by moving bytes through them. */
#include "lib/efa.h"
#include "lib/efa_model.h"
#include "lib/host.h"
#include "lib/region_cases.h"

struct pair reading_pair(void)
{
	struct pair pair = srd_pair();

	require_feature(&pair.nic, FEATURE_RDMA_READ);
	return pair;
}

/* The command holds four addresses, and a page of the list holds 512. */
static void page_list(long pages)
{
	struct pair pair = reading_pair();

	assert_page_list_works(&pair, pages);
}

/* A list is chained only once it outgrows kmalloc(), at 2 GiB of 4 KiB pages. */
static void chained_page_list(void)
{
	struct pair pair = reading_pair();
	struct buffer region = register_large(pair.nic.pd, 528000);
	size_t size = region.size;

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
