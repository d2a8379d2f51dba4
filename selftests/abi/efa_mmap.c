// SPDX-License-Identifier: GPL-2.0
/* The rings and doorbells that user space maps, and what it may not map. */
#include <sys/mman.h>
#include <unistd.h>

#include "lib/buffer.h"
#include "lib/efa_uverbs.h"

#define PAGE ((size_t)getpagesize())

enum {
	CQ_RING,
	RQ_RING,
	RQ_DOORBELL,
	SQ_DOORBELL,
	SQ_RING,
	CQ_DOORBELL
};

struct region {
	uint64_t key;
	size_t size;
};

struct fixture {
	struct raw_context raw;
	struct raw_cq cq;
	struct raw_qp qp;
	struct region regions[CQ_DOORBELL + 1];
	size_t count;
};

static size_t page_align(size_t size)
{
	return (size + PAGE - 1) / PAGE * PAGE;
}

static void list_regions(struct fixture *fixture)
{
	const struct efa_ibv_create_cq_resp *cq = &fixture->cq.response;
	const struct efa_ibv_create_qp_resp *qp = &fixture->qp.response;
	size_t sq_end = qp->llq_desc_offset + fixture->qp.request.sq_ring_size;
	struct region *regions = fixture->regions;

	regions[CQ_RING] = (struct region){ cq->q_mmap_key, cq->q_mmap_size };
	regions[RQ_RING] = (struct region){ qp->rq_mmap_key, qp->rq_mmap_size };
	regions[RQ_DOORBELL] = (struct region){ qp->rq_db_mmap_key, PAGE };
	regions[SQ_DOORBELL] = (struct region){ qp->sq_db_mmap_key, PAGE };
	regions[SQ_RING] =
		(struct region){ qp->llq_desc_mmap_key, page_align(sq_end) };
	regions[CQ_DOORBELL] = (struct region){ cq->db_mmap_key, PAGE };
	fixture->count =
		CQ_DOORBELL + !!(cq->comp_mask & EFA_CREATE_CQ_RESP_DB_OFF);
}

static struct fixture set_up(void)
{
	struct fixture fixture = { .raw = raw_open() };

	/* A ring of several pages, so that a part of it can be asked for. */
	fixture.cq = raw_cq_defaults(&fixture.raw);
	fixture.cq.core.cqe = 2 * PAGE / EFA_EXTENDED_CQE_SIZE;
	if (fixture.raw.device.device_caps &
	    EFA_QUERY_DEVICE_CAPS_CQ_NOTIFICATIONS)
		fixture.cq.request.flags =
			EFA_CREATE_CQ_WITH_COMPLETION_CHANNEL;
	assert_ok(raw_create_cq(&fixture.raw, &fixture.cq, NULL));

	fixture.qp = raw_srd_defaults(&fixture.raw);
	assert_ok(raw_create_qp(&fixture.raw, &fixture.qp, NULL));
	list_regions(&fixture);
	return fixture;
}

static uint8_t *map(const struct raw_context *raw, struct region region,
		    int flags)
{
	void *data = mmap(NULL, region.size, PROT_READ | PROT_WRITE, flags,
			  raw->file.fd, region.key);

	return data == MAP_FAILED ? NULL : data;
}

static void assert_unmappable(const struct raw_context *raw, uint64_t key,
			      size_t size)
{
	assert_refused(map(raw, (struct region){ key, size }, MAP_SHARED),
		       EINVAL);
}

static void destroy_objects(const struct fixture *fixture)
{
	raw_destroy(&fixture->raw, IB_USER_VERBS_CMD_DESTROY_QP,
		    fixture->qp.handle);
	raw_destroy(&fixture->raw, IB_USER_VERBS_CMD_DESTROY_CQ,
		    fixture->cq.handle);
}

static void responses_describe_mappable_regions(void)
{
	struct fixture fixture = set_up();
	const struct raw_cq *cq = &fixture.cq;
	const struct raw_qp *qp = &fixture.qp;

	assert_eq(cq->response.q_mmap_size,
		  page_align(cq->core.cqe * cq->request.cq_entry_size *
			     cq->request.num_sub_cqs));
	assert_eq(qp->response.rq_mmap_size,
		  page_align(qp->request.rq_ring_size));
	assert_true(cq->response.db_off < PAGE);
	assert_true(qp->response.rq_db_offset < PAGE);
	assert_true(qp->response.sq_db_offset < PAGE);
	assert_true(qp->response.llq_desc_offset < PAGE);

	for (size_t i = 0; i < fixture.count; i++) {
		test_step("region %zu", i);
		assert_created(
			map(&fixture.raw, fixture.regions[i], MAP_SHARED));
		for (size_t j = 0; j < i; j++)
			assert_ne(fixture.regions[i].key,
				  fixture.regions[j].key);
	}
}

static void rings_hold_no_old_data(void)
{
	struct fixture fixture = set_up();

	/* The second round is likely to get the pages that the first dirtied. */
	for (int round = 0; round < 2; round++) {
		for (int i = CQ_RING; i <= RQ_RING; i++) {
			size_t size = fixture.regions[i].size;
			uint8_t *ring = assert_created(map(
				&fixture.raw, fixture.regions[i], MAP_SHARED));

			assert_filled(ring, size, 0);
			pattern_fill(ring, size, 0);
			assert_ok(munmap(ring, size));
		}
		destroy_objects(&fixture);
		fixture = set_up();
	}
}

static void qp_without_a_receive_ring(void)
{
	struct raw_context raw = raw_open();
	struct raw_qp qp = raw_srd_defaults(&raw);

	qp.core.max_recv_wr = 0;
	qp.request.rq_ring_size = 0;
	assert_ok(raw_create_qp(&raw, &qp, NULL));
	assert_eq(qp.response.rq_mmap_size, 0);
	assert_eq(qp.response.rq_mmap_key, 0);
	assert_eq(qp.response.rq_db_mmap_key, 0);
}

static void wrong_lengths(void)
{
	struct fixture fixture = set_up();

	for (size_t i = 0; i < fixture.count; i++) {
		struct region region = fixture.regions[i];

		test_step("region %zu", i);
		assert_unmappable(&fixture.raw, region.key, region.size + PAGE);
		if (region.size > PAGE)
			assert_unmappable(&fixture.raw, region.key,
					  region.size - PAGE);
	}
}

static void wrong_offsets(void)
{
	struct fixture fixture = set_up();
	struct region ring = fixture.regions[CQ_RING];

	assert_unmappable(&fixture.raw, ring.key + PAGE, ring.size);
	assert_unmappable(&fixture.raw, ring.key + PAGE, ring.size - PAGE);
	assert_unmappable(&fixture.raw, 1ULL << 40, PAGE);
	/* This page number is the ring's if it is cut to 32 bits. */
	assert_unmappable(&fixture.raw, ring.key + (PAGE << 32), ring.size);
}

static void private_mappings_are_refused(void)
{
	struct fixture fixture = set_up();

	for (size_t i = 0; i < fixture.count; i++) {
		test_step("region %zu", i);
		assert_refused(map(&fixture.raw, fixture.regions[i],
				   MAP_PRIVATE),
			       EINVAL);
	}
}

static void keys_belong_to_their_context(void)
{
	struct fixture fixture = set_up();
	struct raw_context other = raw_open();

	raw_destroy(&other, IB_USER_VERBS_CMD_DESTROY_CQ, other.cq);
	for (size_t i = 0; i < fixture.count; i++) {
		test_step("region %zu", i);
		assert_unmappable(&other, fixture.regions[i].key,
				  fixture.regions[i].size);
	}
}

static void keys_die_with_their_objects(void)
{
	struct fixture fixture = set_up();

	/* A mapping that is still in place must not keep the key alive. */
	for (size_t i = 0; i < fixture.count; i++)
		assert_created(
			map(&fixture.raw, fixture.regions[i], MAP_SHARED));
	destroy_objects(&fixture);
	for (size_t i = 0; i < fixture.count; i++) {
		test_step("region %zu", i);
		assert_unmappable(&fixture.raw, fixture.regions[i].key,
				  fixture.regions[i].size);
	}
}

static void mapped_ring_outlives_its_object(void)
{
	struct fixture fixture = set_up();
	struct region region = fixture.regions[CQ_RING];
	uint8_t *ring = assert_created(map(&fixture.raw, region, MAP_SHARED));

	pattern_fill(ring, region.size, 0);
	destroy_objects(&fixture);

	/* Had the pages been freed, one of these would take them over. */
	set_up();
	memory_alloc(1 << 20);
	assert_pattern(ring, region.size, 0);
}

const struct test tests[] = {
	TEST(responses_describe_mappable_regions),
	TEST(rings_hold_no_old_data),
	TEST(qp_without_a_receive_ring),
	TEST(wrong_lengths),
	TEST(wrong_offsets),
	TEST(private_mappings_are_refused),
	TEST(keys_belong_to_their_context),
	TEST(keys_die_with_their_objects),
	TEST(mapped_ring_outlives_its_object),
	{},
};
