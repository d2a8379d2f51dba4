// SPDX-License-Identifier: GPL-2.0
/* Regions that work requests register and invalidate. */
#include "requests.h"

/* A region has these pages of a buffer, less a margin at either end. */
static const unsigned int page_order[] = { 9, 2, 3, 12, 0 };

#define PAGES	    ARRAY_SIZE(page_order)
#define MARGIN	    256
#define REGION_SIZE (PAGES * SZ_4K - 2 * MARGIN)
#define IOVA	    (0x123456789000ULL + MARGIN)

#define ALL_ACCESS \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE)

static size_t piece_start(unsigned int page)
{
	return page_order[page] * SZ_4K + (page ? 0 : MARGIN);
}

static size_t piece_length(unsigned int page)
{
	return page && page < PAGES - 1 ? SZ_4K : SZ_4K - MARGIN;
}

static int destroy_mr(void *mr)
{
	return ib_dereg_mr(mr);
}

static struct ib_mr *region_create(unsigned int pages)
{
	struct ib_mr *mr;

	skip_unless(nic->attrs.device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS,
		    "the device has no fast registration");
	mr = assert_created(ib_alloc_mr(nic_pd(), IB_MR_TYPE_MEM_REG, pages));
	defer(STAGE_OBJECTS, destroy_mr, mr);
	return mr;
}

/* Returns how many pages the region has taken. */
static int region_map(struct ib_mr *mr, const struct side *side)
{
	struct scatterlist list[PAGES];

	sg_init_table(list, PAGES);
	for (unsigned int i = 0; i < PAGES; i++) {
		sg_dma_address(&list[i]) = side->buffer->dma + piece_start(i);
		sg_dma_len(&list[i]) = piece_length(i);
	}
	return ib_map_mr_sg(mr, list, PAGES, NULL, SZ_4K);
}

/* Gives the region a new key and the pages of @side. */
static void region_register(struct ib_mr *mr, struct side *side, int access)
{
	struct request request;

	assert_eq(region_map(mr, side), PAGES);
	assert_eq(mr->length, REGION_SIZE);
	mr->iova = IOVA;
	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));

	request_init(&request, IB_WR_REG_MR, 7);
	request.reg.mr = mr;
	request.reg.key = mr->rkey;
	request.reg.access = access;
	post(side, &request);
	assert_eq(assert_sent(side, 7, IB_WC_SUCCESS).opcode, IB_WC_REG_MR);
}

static void access_region(struct pair *pair, enum ib_wr_opcode opcode, u32 rkey,
			  u32 length, enum ib_wc_status status)
{
	struct request request;

	request_init(&request, opcode, 1);
	request_add(&request, sge_of(&pair->from, 0, length));
	request.rdma.remote_addr = IOVA;
	request.rdma.rkey = rkey;
	post(&pair->from, &request);
	assert_sent(&pair->from, 1, status);
}

static void assert_region_filled(struct pair *pair)
{
	const u8 *expected = pair->from.buffer->bytes;

	for (unsigned int i = 0; i < PAGES; expected += piece_length(i++))
		assert_arrived(pair->to.buffer, piece_start(i), expected,
			       piece_length(i));
	assert_untouched(pair->to.buffer);
}

void fast_registration(void)
{
	struct ib_mr *mr = region_create(PAGES);
	struct pair pair = {};
	struct ib_sge whole;

	pair_create(&pair);
	region_register(mr, &pair.to, ALL_ACCESS);

	step("by its remote key");
	access_region(&pair, IB_WR_RDMA_WRITE, mr->rkey, REGION_SIZE,
		      IB_WC_SUCCESS);
	assert_region_filled(&pair);

	step("by its local key");
	whole = (struct ib_sge){ IOVA, REGION_SIZE, mr->lkey };
	post_scatter(&pair.to, 2, &whole, 1);
	post_send(&pair.from, 1, 0, REGION_SIZE);
	assert_sent(&pair.from, 1, IB_WC_SUCCESS);
	assert_received(&pair.to, 2, IB_WC_SUCCESS);
	assert_region_filled(&pair);

	step("asking for too many pages");
	assert_true(
		IS_ERR(ib_alloc_mr(nic_pd(), IB_MR_TYPE_MEM_REG,
				   nic->attrs.max_fast_reg_page_list_len + 1)));
}

static void assert_denied(int access, enum ib_wr_opcode opcode, u32 length)
{
	struct ib_mr *mr = region_create(PAGES);
	struct pair pair = {};

	step("access %#x, opcode %d, %u bytes", access, opcode, length);
	pair_create(&pair);
	region_register(mr, &pair.to, access);
	access_region(&pair, opcode, mr->rkey, length, IB_WC_REM_ACCESS_ERR);
}

void fast_registration_limits_access(void)
{
	assert_denied(ALL_ACCESS & ~IB_ACCESS_REMOTE_WRITE, IB_WR_RDMA_WRITE,
		      8);
	assert_denied(ALL_ACCESS & ~IB_ACCESS_REMOTE_READ, IB_WR_RDMA_READ, 8);
	assert_denied(ALL_ACCESS, IB_WR_RDMA_READ, REGION_SIZE + 1);
}

static void invalidate_remotely(struct pair *pair, u32 rkey)
{
	struct request request;
	struct ib_wc wc;

	request_init(&request, IB_WR_SEND_WITH_INV, 1);
	request.wr.ex.invalidate_rkey = rkey;
	post_receive(&pair->to, 2, 0, 0);
	post(&pair->from, &request);
	assert_eq(assert_sent(&pair->from, 1, IB_WC_SUCCESS).opcode,
		  IB_WC_SEND);
	wc = assert_received(&pair->to, 2, IB_WC_SUCCESS);
	assert_true(wc.wc_flags & IB_WC_WITH_INVALIDATE);
	assert_eq(wc.ex.invalidate_rkey, rkey);
}

void send_with_invalidate(void)
{
	struct ib_mr *mr = region_create(PAGES);
	struct pair pair = {};

	pair_create(&pair);
	for (int round = 0; round < 3; round++) {
		step("round %d", round);
		region_register(mr, &pair.to, ALL_ACCESS);
		access_region(&pair, IB_WR_RDMA_WRITE, mr->rkey, REGION_SIZE,
			      IB_WC_SUCCESS);
		assert_region_filled(&pair);
		invalidate_remotely(&pair, mr->rkey);
	}
	access_region(&pair, IB_WR_RDMA_WRITE, mr->rkey, 8,
		      IB_WC_REM_ACCESS_ERR);
	assert_untouched(pair.to.buffer);
}
