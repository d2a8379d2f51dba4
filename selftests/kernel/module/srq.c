// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues. */
#include "requests.h"

#define SLOT_SIZE 64

static void shared_pair_create(struct pair *pair, struct ib_srq *srq)
{
	pair->to.srq = srq;
	pair_create(pair);
}

void srq_serves_two_qps(void)
{
	struct pair *pairs = case_alloc(2 * sizeof(*pairs));
	struct ib_srq_attr granted;
	struct ib_srq *srq = srq_create(&granted);
	struct side *owner = &pairs[0].to;
	struct ib_sge sges[3];

	shared_pair_create(&pairs[0], srq);
	shared_pair_create(&pairs[1], srq);
	for (int id = 0; id < 2; id++) {
		for (int i = 0; i < ARRAY_SIZE(sges); i++)
			sges[i] = sge_of(owner, id * 1000 + i * 100, 10);
		post_scatter(owner, id, sges, ARRAY_SIZE(sges));
	}
	for (int id = 0; id < 2; id++) {
		post_send(&pairs[id].from, 9, id, 30);
		assert_sent(&pairs[id].from, 9, IB_WC_SUCCESS);
	}

	/* Polled against the order of arrival, so slots come back unsorted. */
	for (int id = 1; id >= 0; id--) {
		assert_received(&pairs[id].to, id, IB_WC_SUCCESS);
		for (int i = 0; i < ARRAY_SIZE(sges); i++)
			assert_arrived(
				owner->buffer, id * 1000 + i * 100,
				pairs[id].from.buffer->bytes + id + i * 10, 10);
	}
	assert_untouched(owner->buffer);
	exchange(&pairs[0], 500);
	exchange(&pairs[1], 500);
}

static void fill_srq(struct side *side, u32 depth)
{
	struct ib_recv_wr extra = {};
	const struct ib_recv_wr *bad = NULL;

	for (u32 id = 0; id < depth; id++)
		post_receive(side, id, id * SLOT_SIZE, SLOT_SIZE);
	assert_eq(try_receives(side, &extra, &bad), -ENOMEM);
	assert_true(bad == &extra);
}

static void send_one(struct pair *pair, u32 id)
{
	post_send(&pair->from, id, id, SLOT_SIZE);
	assert_sent(&pair->from, id, IB_WC_SUCCESS);
}

void srq_full_and_wrapping(void)
{
	struct ib_srq_attr granted;
	struct pair pair = {};
	u32 depth;

	shared_pair_create(&pair, srq_create(&granted));
	depth = granted.max_wr;
	fill_srq(&pair.to, depth);
	for (u32 id = 0; id < 3 * depth; id++) {
		size_t slot = id % depth * SLOT_SIZE;

		step("message %u", id);
		send_one(&pair, id);
		assert_received(&pair.to, id, IB_WC_SUCCESS);
		assert_arrived(pair.to.buffer, slot,
			       pair.from.buffer->bytes + id, SLOT_SIZE);
		post_receive(&pair.to, id + depth, slot, SLOT_SIZE);
	}
	assert_untouched(pair.to.buffer);
}

/* Completions that nobody has polled vanish with their QP; the slots do not. */
void srq_slots_outlive_a_qp(void)
{
	struct ib_srq_attr granted;
	struct pair pair = {};

	shared_pair_create(&pair, srq_create(&granted));
	fill_srq(&pair.to, granted.max_wr);
	for (u32 id = 0; id < granted.max_wr; id++)
		send_one(&pair, id);

	fence(&pair);
	release_now(pair.to.qp);
	assert_no_completion(pair.to.recv_cq);
	fill_srq(&pair.to, granted.max_wr);
}

void srq_events(void)
{
	struct ib_srq_attr granted, limit = { .srq_limit = 4 };
	struct pair pair = {};

	shared_pair_create(&pair, srq_create(&granted));
	for (u32 id = 0; id < 8; id++)
		post_receive(&pair.to, id, 0, SLOT_SIZE);
	assert_ok(ib_modify_srq(pair.to.srq, &limit, IB_SRQ_LIMIT));
	for (u32 id = 0; id < 6; id++) {
		if (id < 3)
			assert_true(!event_seen(IB_EVENT_SRQ_LIMIT_REACHED));
		send_one(&pair, id);
		assert_received(&pair.to, id, IB_WC_SUCCESS);
	}
	wait_until(event_seen(IB_EVENT_SRQ_LIMIT_REACHED));

	assert_true(!event_seen(IB_EVENT_QP_LAST_WQE_REACHED));
	side_set_state(&pair.to, IB_QPS_ERR);
	wait_until(event_seen(IB_EVENT_QP_LAST_WQE_REACHED));
	assert_no_completion(pair.to.recv_cq);
}
