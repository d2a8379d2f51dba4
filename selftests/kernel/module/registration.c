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

/* The list is too long to fit in a WQE, and the send must wait for it. */
void registration_in_a_chain(void)
{
	const unsigned int pages = BUFFER_SIZE / SZ_4K;
	struct scatterlist *list = case_alloc(pages * sizeof(*list));
	struct request *chain = case_alloc(2 * sizeof(*chain));
	struct ib_mr *mr = region_create(pages);
	struct pair pair = {};
	struct buffer *source;

	pair_create(&pair);
	source = pair.from.buffer;
	sg_init_table(list, pages);
	for (unsigned int i = 0; i < pages; i++) {
		sg_dma_address(&list[i]) =
			source->dma + (pages - 1 - i) * SZ_4K;
		sg_dma_len(&list[i]) = SZ_4K;
	}
	assert_eq(ib_map_mr_sg(mr, list, pages, NULL, SZ_4K), pages);

	request_init(&chain[0], IB_WR_REG_MR, 1);
	chain[0].wr.send_flags = 0;
	chain[0].reg.mr = mr;
	chain[0].reg.key = mr->lkey;
	chain[0].reg.access = IB_ACCESS_LOCAL_WRITE;
	request_init(&chain[1], IB_WR_SEND, 2);
	chain[1].wr.send_flags |= IB_SEND_FENCE;
	request_add(&chain[1],
		    (struct ib_sge){ mr->iova, BUFFER_SIZE, mr->lkey });
	requests_chain(chain, 2);

	post_receive(&pair.to, 3, 0, BUFFER_SIZE);
	post(&pair.from, chain);
	assert_sent(&pair.from, 2, IB_WC_SUCCESS);
	assert_received(&pair.to, 3, IB_WC_SUCCESS);
	for (unsigned int i = 0; i < pages; i++)
		assert_arrived(pair.to.buffer, i * SZ_4K,
			       source->bytes + (pages - 1 - i) * SZ_4K, SZ_4K);
}

void local_invalidate(void)
{
	struct ib_mr *mr = region_create(PAGES);
	struct request request;
	struct pair pair = {};

	pair_create(&pair);
	for (int round = 0; round < 3; round++) {
		step("round %d", round);
		region_register(mr, &pair.to, ALL_ACCESS);
		access_region(&pair, IB_WR_RDMA_WRITE, mr->rkey, REGION_SIZE,
			      IB_WC_SUCCESS);
		assert_region_filled(&pair);

		request_init(&request, IB_WR_LOCAL_INV, 2);
		request.wr.ex.invalidate_rkey = mr->rkey;
		skip_unless(!ib_post_send(pair.to.qp, &request.wr, NULL) ||
				    round,
			    "the device has no local invalidation");
		assert_eq(assert_sent(&pair.to, 2, IB_WC_SUCCESS).opcode,
			  IB_WC_LOCAL_INV);
	}
	access_region(&pair, IB_WR_RDMA_WRITE, mr->rkey, 8,
		      IB_WC_REM_ACCESS_ERR);
	assert_untouched(pair.to.buffer);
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
