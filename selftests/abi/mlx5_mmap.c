// SPDX-License-Identifier: GPL-2.0
/*
 * UARs in each of their three schemes, the clock pages, and what may not be
 * mapped. A UAR is proven by ringing it: a QP hears only its own.
 */
#include <endian.h>
#include <sys/mman.h>

#include "lib/backing.h"
#include "lib/buffer.h"
#include "lib/mlx5_host.h"
#include "lib/mlx5_uverbs.h"

#define WRITABLE (PROT_READ | PROT_WRITE)

#define FIRST_DOORBELL 0x800
/* Indices count four registers to a UAR, of which two are in use. */
#define INDICES_PER_UAR 4

#define ASKS_FOR_CQE 0x8
#define CQE_SIZE     64

static uint8_t *map_at(const struct mlx5_raw *raw, uint64_t offset, size_t size,
		       int protection)
{
	void *data =
		mmap(NULL, size, protection, MAP_SHARED, raw->file.fd, offset);

	return data == MAP_FAILED ? NULL : data;
}

static uint64_t offset_of(enum mlx5_ib_mmap_cmd command, unsigned int index)
{
	return (command << 8 | index) * PAGE;
}

static uint8_t *map(const struct mlx5_raw *raw, enum mlx5_ib_mmap_cmd command,
		    unsigned int index, int protection)
{
	return map_at(raw, offset_of(command, index), PAGE, protection);
}

/* The QP has a CQ of its own, so its completion is the ring's first entry. */
struct bell {
	struct mlx5_raw_cq cq;
	struct mlx5_raw_qp qp;
};

static struct bell create_bell(const struct mlx5_raw *raw, uint32_t flags,
			       uint32_t index)
{
	struct bell bell = { mlx5_raw_cq_defaults(),
			     mlx5_raw_qp_defaults(raw) };

	assert_ok(mlx5_raw_create_cq(raw, &bell.cq, NULL));
	bell.qp.core.send_cq_handle = bell.cq.handle;
	bell.qp.request.flags = flags;
	bell.qp.request.bfreg_index = index;
	assert_ok(mlx5_raw_create_qp(raw, &bell.qp, NULL));
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		assert_ok(mlx5_raw_advance_qp(raw, &bell.qp, state, NULL));
	return bell;
}

static void assert_rings(const struct bell *bell, uint8_t *uar)
{
	volatile uint8_t *cqe = (uint8_t *)(uintptr_t)bell->cq.request.buf_addr;
	__be32 *nop = (__be32 *)(uintptr_t)bell->qp.request.buf_addr;

	nop[1] = htobe32(bell->qp.number << 8 | 1);
	nop[2] = htobe32(ASKS_FOR_CQE);
	ring_send_doorbell((__be32 *)(uintptr_t)bell->qp.request.db_addr, 1,
			   uar + FIRST_DOORBELL, nop);
	while (cqe[CQE_SIZE - 1] == POISON)
		test_wait_for("the NOP to complete");
	assert_eq(cqe[CQE_SIZE - 1] >> 4, 0);
}

/* More QPs than registers, so that the driver must share some. */
static void uars_of_the_context(void)
{
	struct mlx5_raw raw = mlx5_raw_open();
	unsigned int used = 0;

	assert_eq(raw.context.tot_bfregs,
		  legacy_context_request.total_num_bfregs);
	for (int i = 0; i < 6; i++) {
		struct bell bell = create_bell(&raw, 0, 0);
		unsigned int index = bell.qp.response.bfreg_index;

		test_step("register %u", index);
		used |= 1 << index;
		assert_rings(
			&bell,
			assert_created(map(&raw,
					   i % 2 ? MLX5_IB_MMAP_NC_PAGE :
						   MLX5_IB_MMAP_REGULAR_PAGE,
					   index / INDICES_PER_UAR, WRITABLE)));
	}
	assert_ge(__builtin_popcount(used), 3);
}

/* Without write combining there are no such UARs. */
static void uars_made_by_mapping(void)
{
	struct mlx5_raw raw = mlx5_raw_open();
	uint8_t *uar = map(&raw, MLX5_IB_MMAP_ALLOC_WC, 3, WRITABLE);
	struct bell bell;

	if (!uar) {
		assert_eq(errno, EPERM);
		assert_refused(map(&raw, MLX5_IB_MMAP_WC_PAGE, 0, WRITABLE),
			       EPERM);
		return;
	}
	assert_ge(raw.context.num_dyn_bfregs, 8);
	bell = create_bell(&raw, MLX5_QP_FLAG_BFREG_INDEX, 3 * 2);
	assert_rings(&bell, uar);
	assert_refused(map(&raw, MLX5_IB_MMAP_ALLOC_WC, 3, WRITABLE), EINVAL);
	assert_created(map(&raw, MLX5_IB_MMAP_WC_PAGE, 0, WRITABLE));
}

static struct mlx5_raw_uar alloc_uar(const struct mlx5_raw *raw)
{
	struct mlx5_raw_uar uar;

	assert_ok(mlx5_raw_alloc_uar(&raw->file, MLX5_IB_UAPI_UAR_ALLOC_TYPE_NC,
				     &uar));
	assert_eq(uar.length, PAGE);
	return uar;
}

static void uars_as_objects(void)
{
	struct mlx5_raw raw = mlx5_raw_open();
	struct mlx5_raw_uar uars[] = { alloc_uar(&raw), alloc_uar(&raw) };

	assert_ne(uars[0].number, uars[1].number);
	for (size_t i = 0; i < ARRAY_SIZE(uars); i++) {
		struct bell bell = create_bell(
			&raw, MLX5_QP_FLAG_UAR_PAGE_INDEX, uars[i].number);

		assert_rings(&bell, assert_created(map_at(&raw, uars[i].offset,
							  PAGE, WRITABLE)));
	}
	assert_errno(mlx5_raw_alloc_uar(&raw.file, 2, uars), EOPNOTSUPP);
}

/* A process that has it mapped could ring the doorbells of its next owner. */
static void a_uar_lasts_as_long_as_its_mapping(void)
{
	struct mlx5_raw raw = mlx5_raw_open();
	struct mlx5_raw_uar uar = alloc_uar(&raw);
	uint8_t *page =
		assert_created(map_at(&raw, uar.offset, PAGE, WRITABLE));
	uint64_t freed = commands_sent("dealloc_uar");

	assert_ok(mlx5_raw_free_uar(&raw.file, &uar));
	assert_refused(map_at(&raw, uar.offset, PAGE, WRITABLE), EINVAL);
	assert_eq(commands_sent("dealloc_uar"), freed);
	assert_ok(munmap(page, PAGE));
	assert_eq(commands_sent("dealloc_uar"), freed + 1);
}

/* Its next owner could ring their doorbells. */
static void a_uar_lasts_as_long_as_its_queues(void)
{
	struct mlx5_raw raw = mlx5_raw_open();
	struct mlx5_raw_uar uar = alloc_uar(&raw);
	struct mlx5_raw_qp qp = mlx5_raw_qp_defaults(&raw);
	struct mlx5_raw_cq cq = mlx5_raw_cq_defaults();
	uint64_t freed = commands_sent("dealloc_uar");

	require_verbena("frees a UAR that a queue still names");
	qp.request.flags = MLX5_QP_FLAG_UAR_PAGE_INDEX;
	qp.request.bfreg_index = uar.number;
	assert_ok(mlx5_raw_create_qp(&raw, &qp, NULL));
	cq.request.flags = MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX;
	cq.request.uar_page_index = uar.number;
	assert_ok(mlx5_raw_create_cq(&raw, &cq, NULL));

	assert_ok(mlx5_raw_free_uar(&raw.file, &uar));
	assert_ok(uverbs_destroy(&raw.file, IB_USER_VERBS_CMD_DESTROY_QP,
				 qp.handle, NULL));
	assert_eq(commands_sent("dealloc_uar"), freed);
	assert_errno(mlx5_raw_create_qp(&raw, &qp, NULL), EINVAL);
	assert_ok(uverbs_destroy(&raw.file, IB_USER_VERBS_CMD_DESTROY_CQ,
				 cq.handle, NULL));
	assert_eq(commands_sent("dealloc_uar"), freed + 1);
}

static void uars_belong_to_their_context(void)
{
	struct mlx5_raw owner = mlx5_raw_open(), other = mlx5_raw_open();
	struct mlx5_raw_uar uar = alloc_uar(&owner);
	struct mlx5_raw_qp qp = mlx5_raw_qp_defaults(&other);
	struct mlx5_raw_cq cq = mlx5_raw_cq_defaults();

	assert_refused(map_at(&other, uar.offset, PAGE, WRITABLE), EINVAL);
	require_verbena("leaves a foreign UAR for firmware to find");
	qp.request.flags = MLX5_QP_FLAG_UAR_PAGE_INDEX;
	qp.request.bfreg_index = uar.number;
	assert_errno(mlx5_raw_create_qp(&other, &qp, NULL), EINVAL);
	cq.request.flags = MLX5_IB_CREATE_CQ_FLAGS_UAR_PAGE_INDEX;
	cq.request.uar_page_index = uar.number;
	assert_errno(mlx5_raw_create_cq(&other, &cq, NULL), EINVAL);
}

static void a_dynamic_context_has_no_uars_of_its_own(void)
{
	struct mlx5_ib_alloc_ucontext_req_v2 request = legacy_context_request;
	struct mlx5_raw raw = { .file = mlx5_raw_open_file(),
				.cq = mlx5_raw_cq_defaults() };

	request.lib_caps = MLX5_LIB_CAP_DYN_UAR;
	assert_ok(uverbs_get_context(&raw.file,
				     UVERBS_IO(&request, &raw.context)));
	assert_eq(raw.context.tot_bfregs, 0);
	assert_refused(map(&raw, MLX5_IB_MMAP_REGULAR_PAGE, 0, WRITABLE),
		       EINVAL);
	assert_errno(mlx5_raw_create_cq(&raw, &raw.cq, NULL), EINVAL);
}

static void clock_pages_are_read_only(long command)
{
	struct mlx5_raw raw = mlx5_raw_open();
	uint8_t *page;

	if (command == MLX5_IB_MMAP_CLOCK_INFO)
		require_clock_page();
	page = assert_created(map(&raw, command, 0, PROT_READ));
	assert_errno(mprotect(page, PAGE, WRITABLE), EACCES);
	assert_refused(map(&raw, command, 0, WRITABLE), EPERM);
	assert_refused(map_at(&raw, offset_of(command, 0), 2 * PAGE, PROT_READ),
		       EINVAL);
}

static void wrong_offsets_and_lengths(void)
{
	struct mlx5_raw raw = mlx5_raw_open();
	struct mlx5_raw_uar uar = alloc_uar(&raw);

	assert_refused(map(&raw, MLX5_IB_MMAP_REGULAR_PAGE,
			   raw.context.tot_bfregs / 2, WRITABLE),
		       EINVAL);
	assert_refused(map(&raw, MLX5_IB_MMAP_NC_PAGE, 255, WRITABLE), EINVAL);
	assert_refused(map_at(&raw, 0, 2 * PAGE, WRITABLE), EINVAL);
	assert_refused(map(&raw, MLX5_IB_MMAP_CLOCK_INFO, 1, PROT_READ),
		       EOPNOTSUPP);
	assert_true(!map(&raw, 1, 0, WRITABLE));
	assert_refused(map(&raw, 4, 0, WRITABLE), EINVAL);
	assert_refused(map(&raw, 8, 0, WRITABLE), EINVAL);
	assert_refused(map_at(&raw, uar.offset, 2 * PAGE, WRITABLE), EINVAL);
	assert_refused(map_at(&raw, uar.offset + PAGE, PAGE, WRITABLE), EINVAL);
	assert_true(mmap(NULL, PAGE, WRITABLE, MAP_PRIVATE, raw.file.fd,
			 uar.offset) == MAP_FAILED);
}

const struct test tests[] = {
	TEST(uars_of_the_context),
	TEST(uars_made_by_mapping),
	TEST(uars_as_objects),
	TEST(a_uar_lasts_as_long_as_its_mapping),
	TEST(a_uar_lasts_as_long_as_its_queues),
	TEST(uars_belong_to_their_context),
	TEST(a_dynamic_context_has_no_uars_of_its_own),
	TEST_WITH(clock_pages_are_read_only, "counter",
		  MLX5_IB_MMAP_CORE_CLOCK),
	TEST_WITH(clock_pages_are_read_only, "conversion",
		  MLX5_IB_MMAP_CLOCK_INFO),
	TEST(wrong_offsets_and_lengths),
	{},
};
