// SPDX-License-Identifier: GPL-2.0
/* Memory registration: what is pinned, and what is refused. */
#include <sys/mman.h>
#include <unistd.h>

#include "lib/endpoint.h"
#include "lib/host.h"

static void every_touched_page_is_pinned(void)
{
	struct nic nic = nic_open();
	size_t page = getpagesize();
	uint8_t *memory = memory_alloc(8 * page);
	long before = pinned_pages();
	struct ibv_mr *mr;

	mr = assert_created(ibv_reg_mr(nic.pd, memory + page - 1, 5 * page + 2,
				       IBV_ACCESS_LOCAL_WRITE));
	assert_eq(pinned_pages() - before, 7);
	assert_ok(ibv_dereg_mr(mr));
	assert_eq(pinned_pages(), before);
}

static void overlapping_regions_are_independent(void)
{
	struct pair pair = plain_pair();
	size_t header = header_size(&pair.receiver);
	struct buffer first = buffer_alloc(pair.nic.pd, 100, 0);
	struct buffer second = buffer_register(pair.nic.pd, first.data,
					       first.size, first.iova, 0);
	struct buffer sink =
		buffer_alloc(pair.nic.pd, 256, IBV_ACCESS_LOCAL_WRITE);

	assert_ne(first.mr->lkey, second.mr->lkey);
	assert_ok(ibv_dereg_mr(first.mr));

	pattern_fill(second.data, second.size, 0);
	post_receive(&pair.receiver, &sink);
	post_send(&pair, &second);
	assert_completion(pair.receiver.qp->recv_cq, IBV_WC_SUCCESS);
	assert_pattern(sink.data + header, second.size, 0);
}

static void pages_stay_after_munmap(void)
{
	struct pair pair = plain_pair();
	size_t header = header_size(&pair.receiver);
	struct buffer sink =
		buffer_alloc(pair.nic.pd, 256, IBV_ACCESS_LOCAL_WRITE);
	struct buffer source =
		buffer_alloc(pair.nic.pd, 100, IBV_ACCESS_LOCAL_WRITE);

	/* If the page were free, the next allocation would poison it. */
	pattern_fill(source.data, source.size, 0);
	assert_ok(munmap(source.data, source.size));
	memory_alloc(1 << 16);

	post_receive(&pair.receiver, &sink);
	post_send(&pair, &source);
	assert_completion(pair.receiver.qp->recv_cq, IBV_WC_SUCCESS);
	assert_pattern(sink.data + header, source.size, 0);
}

static void hole_is_refused(void)
{
	struct nic nic = nic_open();
	size_t page = getpagesize();
	uint8_t *memory = memory_alloc(8 * page);
	long before = pinned_pages();

	assert_ok(munmap(memory + 6 * page, page));
	assert_refused(ibv_reg_mr(nic.pd, memory, 8 * page, 0),
		       pinning_errno(EFAULT));
	assert_eq(pinned_pages(), before);
}

static void read_only_memory_cannot_be_written(void)
{
	struct nic nic = nic_open();
	uint8_t *memory = memory_alloc(64);

	assert_ok(mprotect(memory, 64, PROT_READ));
	assert_refused(ibv_reg_mr(nic.pd, memory, 64, IBV_ACCESS_LOCAL_WRITE),
		       pinning_errno(EFAULT));
	assert_created(ibv_reg_mr(nic.pd, memory, 64, 0));
}

static void nonsense_is_refused(void)
{
	struct nic nic = nic_open();
	uint8_t *memory = memory_alloc(64);
	uint64_t iova = (uintptr_t)memory;

	/* libhns refuses by itself, and sets no errno. */
	assert_true(!ibv_reg_mr(nic.pd, memory, 0, 0));
	if (!is_hns())
		assert_eq(errno, EINVAL);

	assert_refused(ibv_reg_mr(nic.pd, memory, SIZE_MAX, 0),
		       pinning_errno(EINVAL));
	assert_refused(ibv_reg_mr_iova2(nic.pd, memory, 64, iova + 1, 0),
		       EINVAL);
	assert_refused(ibv_reg_mr(nic.pd, memory, 64, IBV_ACCESS_REMOTE_WRITE),
		       EINVAL);
	assert_refused(ibv_reg_mr(nic.pd, memory, 64, 1 << 19), EINVAL);
}

static void optional_access_flags_are_accepted(void)
{
	struct nic nic = nic_open();
	uint8_t *memory = memory_alloc(64);

	assert_created(ibv_reg_mr(nic.pd, memory, 64,
				  IBV_ACCESS_LOCAL_WRITE |
					  IBV_ACCESS_RELAXED_ORDERING));
}

const struct test tests[] = {
	TEST(every_touched_page_is_pinned),
	TEST(overlapping_regions_are_independent),
	TEST(pages_stay_after_munmap),
	TEST(hole_is_refused),
	TEST(read_only_memory_cannot_be_written),
	TEST(nonsense_is_refused),
	TEST(optional_access_flags_are_accepted),
	{},
};
