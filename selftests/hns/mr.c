// SPDX-License-Identifier: GPL-2.0
/* Memory regions of every shape, their keys, and re-registration. */
#include "lib/hns.h"
#include "lib/key_cases.h"
#include "lib/region_cases.h"

#define RESERVED_QPS 8

const struct family *const family = &hns_family;

struct pair reading_pair(void)
{
	return hns_pair(RC);
}

/* A page of addresses has 512, and a longer list takes another hop. */
static void page_lists(void)
{
	static const size_t counts[] = { 4, 512, 513 };
	struct pair pair = reading_pair();

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct buffer region = buffer_of_small_pages(counts[i]);

		assert_created(buffer_try_register(pair.nic.pd, &region,
						   REMOTE_READABLE));
		assert_readable_at(&pair, &region, PAGE - SAMPLE_SIZE / 2);
		assert_readable_at(&pair, &region,
				   region.size - PAGE - SAMPLE_SIZE / 2);
		buffer_free(&region);
	}
}

static void large_region(void)
{
	struct pair pair = reading_pair();
	struct buffer region = register_large(pair.nic.pd, 8000);

	for (size_t page = 512; page < 8000; page += 1024)
		assert_readable_at(&pair, &region,
				   page * PAGE - SAMPLE_SIZE / 2);
	assert_readable_at(&pair, &region, region.size - SAMPLE_SIZE);
}

/* HIP08 may still be using the pages until each reserved QP has sent once. */
static void deregistration_flushes_only_hip08(void)
{
	struct nic nic = hns_open();
	struct buffer region = buffer_alloc(nic.pd, PAGE, REMOTE_WRITABLE);

	require_model();
	lab_set_until_end("trace-detail=on", "trace-detail=off");
	trace_ignore();
	buffer_free(&region);
	trace_expect("keys (send ){%d}destroy", is_hip08() ? RESERVED_QPS : 0);
}

/* The reserved QPs have short rings. */
static void deregistration_goes_on_and_on(void)
{
	struct pair pair = reading_pair();
	struct buffer region = buffer_alloc(pair.nic.pd, PAGE, REMOTE_READABLE);

	require_hip08();
	for (int round = 0; round < 70; round++) {
		assert_ok(ibv_dereg_mr(region.mr));
		assert_created(buffer_try_register(pair.nic.pd, &region,
						   REMOTE_READABLE));
	}
	assert_readable(&pair, &region);
}

static void memory_windows_are_absent(void)
{
	struct nic nic = hns_open();

	assert_eq(nic.limits.device_cap_flags & IBV_DEVICE_MEM_WINDOW, 0);
	assert_true(!ibv_alloc_mw(nic.pd, IBV_MW_TYPE_1));
}

static void reregistration_outgrows_one_page(void)
{
	require_hns();
	require_verbena("keeps the hop count of the old page list");
	reregistration_changes_the_memory();
}

static void failed_reregistration_keeps_the_region(void)
{
	require_hns();
	require_verbena("revokes the key before it looks at the new memory");
	failed_reregistration_changes_nothing();
}

static void read_only_pages_do_not_become_writable(void)
{
	struct nic nic = hns_open();
	struct buffer region = buffer_alloc(nic.pd, PAGE, 0);

	assert_eq(ibv_rereg_mr(region.mr, IBV_REREG_MR_CHANGE_ACCESS, NULL,
			       NULL, 0, REMOTE_WRITABLE),
		  IBV_REREG_MR_ERR_CMD);
}

const struct test tests[] = {
	TEST(page_lists),
	TEST(unaligned_start_and_end),
	TEST_WITH(huge_pages, "aligned", 0),
	TEST_WITH(huge_pages, "skewed", 1),
	TEST(large_region),
	TEST(a_deregistered_key_is_dead),
	TEST(a_reused_key_keeps_no_rights),
	TEST(no_write_lands_after_deregistration),
	TEST(deregistration_flushes_only_hip08),
	TEST(deregistration_goes_on_and_on),
	TEST(threads_register_at_once),
	TEST(reregistration_changes_rights),
	TEST(reregistration_changes_the_pd),
	TEST(reregistration_outgrows_one_page),
	TEST(failed_reregistration_keeps_the_region),
	TEST(read_only_pages_do_not_become_writable),
	TEST(memory_windows_are_absent),
	{},
};
