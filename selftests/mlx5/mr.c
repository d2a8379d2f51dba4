// SPDX-License-Identifier: GPL-2.0
/* Memory regions of every shape, their reuse of keys, and re-registration. */
#include "lib/key_cases.h"
#include "lib/mlx5.h"
#include "lib/region_cases.h"

/* More pages than one UMR WQE can name. */
#define LARGE_PAGES 140000

struct pair reading_pair(void)
{
	return mlx5_pair(RC);
}

/* The sizes of the pool's keys are powers of two, from four pages on. */
static void page_lists(void)
{
	static const size_t counts[] = { 4, 5, 8, 9, 513 };
	struct pair pair = reading_pair();

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		test_step("%zu pages", counts[i]);
		assert_page_list_works(&pair, counts[i]);
	}
}

static void large_region(void)
{
	struct pair pair = reading_pair();
	long pinned = pinned_pages();
	struct buffer region = register_large(pair.nic.pd, LARGE_PAGES);

	for (size_t page = 4096; page < LARGE_PAGES; page += 4096)
		assert_readable_at(&pair, &region, page * PAGE - 32);
	assert_readable_at(&pair, &region, 0);
	assert_readable_at(&pair, &region, region.size - SAMPLE_SIZE);
	assert_ok(ibv_dereg_mr(region.mr));
	assert_eq(pinned_pages(), pinned);
}

static void pinned_dmabuf(long pages)
{
	if (in_lab())
		require_verbena("needs on-demand paging for a dma-buf");
	dmabuf(pages);
}

static uint64_t key_commands(void)
{
	return commands_sent("create_mkey") + commands_sent("destroy_mkey");
}

static void warm_registration_costs_no_command(void)
{
	struct pair pair = reading_pair();
	struct buffer region = buffer_of_small_pages(16);
	uint64_t before = 0;

	for (int round = 0; round < 20; round++) {
		if (round == 1)
			before = key_commands();
		assert_created(buffer_try_register(pair.nic.pd, &region,
						   REMOTE_READABLE));
		assert_readable_at(&pair, &region, round * 3000);
		assert_ok(ibv_dereg_mr(region.mr));
	}
	assert_eq(key_commands(), before);
}

const struct family *const family = &mlx5_family;

const struct test tests[] = {
	TEST(page_lists),
	TEST(unaligned_start_and_end),
	TEST_WITH(huge_pages, "aligned", 0),
	TEST_WITH(huge_pages, "skewed", 1),
	TEST_WITH(pinned_dmabuf, "few_pages", 2),
	TEST_WITH(pinned_dmabuf, "many_pages", 40),
	TEST(large_region),
	TEST(warm_registration_costs_no_command),
	TEST(a_deregistered_key_is_dead),
	TEST(a_reused_key_keeps_no_rights),
	TEST(no_write_lands_after_deregistration),
	TEST(threads_register_at_once),
	TEST(reregistration_changes_rights),
	TEST(reregistration_changes_the_pd),
	TEST(reregistration_changes_the_memory),
	TEST(failed_reregistration_changes_nothing),
	{},
};
