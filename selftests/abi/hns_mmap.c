// SPDX-License-Identifier: GPL-2.0
/*
 * The doorbell page, HIP09's windows for direct WQEs, and what may not be mapped.
 * A mapping is proven by ringing it.
 */
#include <endian.h>
#include <sys/mman.h>

#include "lib/backing.h"
#include "lib/hns.h"
#include "lib/hns_uverbs.h"

#define DOORBELL    0x230
#define WINDOW_SIZE 65536
#define LOG_FEW_QPS 6

/* An empty RDMA write that asks for a completion. */
#define FIRST_WQE_WORD (0x3 | 1 << 7 | 1 << 8)
#define CQE_OWNER      (1 << 7)

static void *map(const struct hns_raw *raw, uint64_t offset, size_t size,
		 int flags)
{
	void *data = mmap(NULL, size, PROT_READ | PROT_WRITE, flags,
			  raw->file.fd, offset);

	return data == MAP_FAILED ? NULL : data;
}

static struct hns_raw_qp create_qp(const struct hns_raw *raw)
{
	struct hns_raw_qp qp = hns_raw_qp_defaults(raw);

	assert_ok(hns_raw_create_qp(raw, &qp, NULL));
	return qp;
}

static void assert_rings(const struct hns_raw *raw, const struct hns_raw_qp *qp,
			 void *doorbell)
{
	volatile uint8_t *cqe = (uint8_t *)(uintptr_t)raw->cq.request.buf_addr;

	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		assert_ok(hns_raw_advance_qp(raw, qp, state, NULL));
	*(uint32_t *)(uintptr_t)qp->request.buf_addr = htole32(FIRST_WQE_WORD);
	__sync_synchronize();
	*(volatile uint64_t *)doorbell = htole64(1ULL << 32 | qp->number);
	while (!(*cqe & CQE_OWNER))
		test_wait_for("the write to complete");
}

static void the_doorbell_page_is_at_offset_0(void)
{
	struct hns_raw raw = hns_raw_open();
	struct hns_raw_qp qp = create_qp(&raw);
	uint8_t *page = assert_created(map(&raw, 0, PAGE, MAP_SHARED));

	assert_rings(&raw, &qp, page + DOORBELL);
}

static void wrong_offsets_and_lengths(void)
{
	struct hns_raw raw = hns_raw_open();

	assert_refused(map(&raw, PAGE, PAGE, MAP_SHARED), EINVAL);
	assert_refused(map(&raw, 1ULL << 40, PAGE, MAP_SHARED), EINVAL);
	assert_refused(map(&raw, 0, 2 * PAGE, MAP_SHARED), EINVAL);
	assert_refused(map(&raw, 0, PAGE, MAP_PRIVATE), EINVAL);
}

static void each_qp_has_a_window_of_its_own(void)
{
	struct hns_raw_qp one, other;
	struct hns_raw raw, foreign;
	uint64_t key;

	require_hip09();
	if (in_lab() && !LIBRARY_HAS_DIRECT_WQES)
		reload_with("cap=direct-wqe", "no-cap=direct-wqe");
	raw = hns_raw_open();
	foreign = hns_raw_open();
	other = create_qp(&raw);
	one = create_qp(&raw);
	if (!in_lab() && !(one.response.cap_flags & HNS_ROCE_QP_CAP_DIRECT_WQE))
		test_skip("the device lacks direct WQEs");

	key = one.response.dwqe_mmap_key;
	assert_ne(key, other.response.dwqe_mmap_key);
	assert_refused(map(&foreign, key, WINDOW_SIZE, MAP_SHARED), EINVAL);
	assert_refused(map(&raw, key, 2 * WINDOW_SIZE, MAP_SHARED), EINVAL);
	assert_rings(&raw, &one,
		     assert_created(map(&raw, key, WINDOW_SIZE, MAP_SHARED)));

	assert_ok(uverbs_destroy(&raw.file, IB_USER_VERBS_CMD_DESTROY_QP,
				 one.handle, NULL));
	assert_refused(map(&raw, key, WINDOW_SIZE, MAP_SHARED), EINVAL);
}

static bool number_comes_again(const struct hns_raw *raw, uint32_t number)
{
	bool has_come = false;

	for (int i = 0; i < 1 << LOG_FEW_QPS; i++) {
		struct hns_raw_qp qp = create_qp(raw);

		has_come |= qp.number == number;
		assert_ok(uverbs_destroy(&raw->file,
					 IB_USER_VERBS_CMD_DESTROY_QP,
					 qp.handle, NULL));
	}
	return has_come;
}

static struct hns_raw open_with_64_qps(void)
{
	require_hip09();
	require_verbena("hands it on");
	if (!LIBRARY_HAS_DIRECT_WQES)
		reload_with("cap=direct-wqe", "no-cap=direct-wqe");
	reload_with("misreport=log_qps:6", "clear-faults=1");
	return hns_raw_open();
}

static void *outlive_a_qp(struct hns_raw *raw, uint32_t *number)
{
	struct hns_raw_qp qp = create_qp(raw);
	void *window = assert_created(
		map(raw, qp.response.dwqe_mmap_key, WINDOW_SIZE, MAP_SHARED));

	assert_ok(uverbs_destroy(&raw->file, IB_USER_VERBS_CMD_DESTROY_QP,
				 qp.handle, NULL));
	*number = qp.number;
	return window;
}

static void a_mapped_window_goes_to_no_other_qp(void)
{
	struct hns_raw raw = open_with_64_qps();
	uint32_t number;
	void *window = outlive_a_qp(&raw, &number);

	assert_true(!number_comes_again(&raw, number));
	assert_ok(munmap(window, WINDOW_SIZE));
	assert_true(number_comes_again(&raw, number));

	/* More than a bank has, so its neighbour must take over. */
	for (int i = 0; i < 9; i++)
		outlive_a_qp(&raw, &number);
}

const struct test tests[] = {
	TEST(the_doorbell_page_is_at_offset_0),
	TEST(wrong_offsets_and_lengths),
	TEST(each_qp_has_a_window_of_its_own),
	TEST(a_mapped_window_goes_to_no_other_qp),
	{},
};
