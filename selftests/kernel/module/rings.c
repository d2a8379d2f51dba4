// SPDX-License-Identifier: GPL-2.0
/* The bookkeeping of work queues and CQs: wrapping, filling and purging. */
#include "requests.h"

#define SLOT_SIZE 48
#define PIECES	  6

static void take_all(struct ib_cq *cq, struct ib_wc *wcs, int count,
		     u64 first_id)
{
	for (int taken = 0, polled; taken < count; taken += polled) {
		wait_until(polled = ib_poll_cq(cq, count - taken, wcs + taken));
		assert_true(polled > 0 && polled <= count - taken);
	}
	for (int i = 0; i < count; i++) {
		assert_eq(wcs[i].status, IB_WC_SUCCESS);
		assert_eq(wcs[i].wr_id, first_id + i);
	}
}

/* Chains of every size cross the end of each ring at ever new places. */
void rings_wrap(void)
{
	const int longest = 23;
	struct request *chain = case_alloc(longest * sizeof(*chain));
	struct ib_wc *wcs = case_alloc(longest * sizeof(*wcs));
	struct pair pair = { .from.send_cq = cq_create(longest, 0),
			     .to.recv_cq = cq_create(longest, 0) };
	u64 id = 0;

	pair_create(&pair);
	for (int round = 0; round < 2 * longest; round++) {
		int count = 1 + round % longest;

		step("%d from request %llu", count, id);
		for (int i = 0; i < count; i++) {
			request_init(&chain[i], IB_WR_SEND, id + i);
			for (int at = 0; at < SLOT_SIZE;
			     at += SLOT_SIZE / PIECES)
				request_add(&chain[i],
					    sge_of(&pair.from, id + i + at,
						   SLOT_SIZE / PIECES));
			post_receive(&pair.to, id + i, i * SLOT_SIZE,
				     SLOT_SIZE);
		}
		requests_chain(chain, count);
		post(&pair.from, chain);
		take_all(pair.from.send_cq, wcs, count, id);
		take_all(pair.to.recv_cq, wcs, count, id);
		for (int i = 0; i < count; i++, id++)
			assert_arrived(pair.to.buffer, i * SLOT_SIZE,
				       pair.from.buffer->bytes + id, SLOT_SIZE);
	}
	assert_untouched(pair.to.buffer);
}

/* Doorbells and completions carry only the low bits of an index. */
void indices_outgrow_16_bits(void)
{
	const int count = 250;
	struct ib_recv_wr *receives = case_alloc(count * sizeof(*receives));
	struct request *chain = case_alloc(count * sizeof(*chain));
	struct ib_wc *wcs = case_alloc(count * sizeof(*wcs));
	struct pair pair = { .from.cap.max_send_wr = count,
			     .to.cap.max_recv_wr = count };

	pair_create(&pair);
	for (int i = 0; i < count; i++) {
		request_init(&chain[i], IB_WR_SEND, i);
		if (i + 1 < count) {
			chain[i].wr.send_flags = 0;
			receives[i].next = &receives[i + 1];
		}
		receives[i].wr_id = i;
	}
	requests_chain(chain, count);

	for (int done = 0; done <= U16_MAX; done += count) {
		step("from request %d", done);
		assert_ok(try_receives(&pair.to, receives, NULL));
		post(&pair.from, chain);
		assert_sent(&pair.from, count - 1, IB_WC_SUCCESS);
		take_all(pair.to.recv_cq, wcs, count, 0);
	}
	exchange(&pair, 100);
}

/* A slot is taken until its completion has been polled. */
void full_send_queue(void)
{
	const struct ib_send_wr *bad = NULL;
	struct request *chain;
	struct pair pair = {};
	u32 depth;

	pair_create(&pair);
	depth = pair.from.cap.max_send_wr;
	chain = case_alloc((depth + 1) * sizeof(*chain));
	for (u32 i = 0; i <= depth; i++) {
		request_init(&chain[i], IB_WR_RDMA_WRITE, i);
		request_add(&chain[i], sge_of(&pair.from, i, 1));
		request_aim(&chain[i], &pair.to, i);
	}
	requests_chain(chain, depth + 1);
	assert_eq(ib_post_send(pair.from.qp, &chain->wr, &bad), -ENOMEM);
	assert_true(bad == &chain[depth].wr);

	assert_sent(&pair.from, 0, IB_WC_SUCCESS);
	post(&pair.from, &chain[depth]);
	assert_eq(ib_post_send(pair.from.qp, &chain[depth].wr, NULL), -ENOMEM);
	for (u32 i = 1; i <= depth; i++)
		assert_sent(&pair.from, i, IB_WC_SUCCESS);
	assert_arrived(pair.to.buffer, 0, pair.from.buffer->bytes, depth + 1);
	assert_untouched(pair.to.buffer);
}

void full_receive_queue(void)
{
	const struct ib_recv_wr *bad = NULL;
	struct ib_recv_wr *chain;
	struct pair pair = {};
	u32 depth;

	pair_create(&pair);
	depth = pair.to.cap.max_recv_wr;
	chain = case_alloc((depth + 1) * sizeof(*chain));
	for (u32 i = 0; i <= depth; i++) {
		chain[i].wr_id = i;
		chain[i].next = i < depth ? &chain[i + 1] : NULL;
	}
	assert_eq(try_receives(&pair.to, chain, &bad), -ENOMEM);
	assert_true(bad == &chain[depth]);

	for (u32 i = 0; i <= depth; i++) {
		post_send(&pair.from, i, 0, 0);
		assert_sent(&pair.from, i, IB_WC_SUCCESS);
		assert_received(&pair.to, i, IB_WC_SUCCESS);
		if (!i)
			assert_ok(try_receives(&pair.to, bad, NULL));
	}
}

static void write_byte(struct pair *pair, u32 id, bool signalled)
{
	struct request request;

	request_init(&request, IB_WR_RDMA_WRITE, id);
	request.wr.send_flags = signalled ? IB_SEND_SIGNALED : 0;
	request_add(&request, sge_of(&pair->from, id, 1));
	request_aim(&request, &pair->to, id);
	post(&pair->from, &request);
}

/* One completion frees the slots of all the silent requests before it. */
void selective_signalling(void)
{
	struct pair pair = {};
	u32 id = 0;

	pair_create(&pair);
	for (u32 round = 0; round < 4; round++) {
		u32 count = round % 2 ? pair.from.cap.max_send_wr : 5;

		for (u32 i = 1; i <= count; i++)
			write_byte(&pair, id++, i == count);
		assert_sent(&pair.from, id - 1, IB_WC_SUCCESS);
	}
	assert_no_completion(pair.from.send_cq);
	assert_arrived(pair.to.buffer, 0, pair.from.buffer->bytes, id);
}

void signalling_everything(void)
{
	struct pair pair = { .from.signals_all = true };

	pair_create(&pair);
	for (u32 id = 0; id < 5; id++)
		write_byte(&pair, id, id == 4);
	for (u32 id = 0; id < 5; id++)
		assert_sent(&pair.from, id, IB_WC_SUCCESS);
}

/* Leaves a completion in the receiver's CQ. */
static void deliver(struct pair *pair, u32 id)
{
	post_receive(&pair->to, id, 0, 0);
	post_send(&pair->from, id, 0, 0);
	assert_sent(&pair->from, id, IB_WC_SUCCESS);
	fence(pair);
}

void destroy_purges_a_shared_cq(void)
{
	struct pair *pairs = case_alloc(2 * sizeof(*pairs));
	struct pair *stays = &pairs[0], *goes = &pairs[1];
	struct ib_cq *cq = cq_create(QUEUE_DEPTH, 0);

	for (int i = 0; i < 2; i++) {
		pairs[i].to.recv_cq = cq;
		pair_create(&pairs[i]);
	}

	/*
	 * So that the entries which must move lie across the ring's end, and
	 * the QP that goes is the last that the CQ has seen.
	 */
	for (int id = 0; id < cq->cqe - 5; id++) {
		deliver(goes, id);
		assert_received(&goes->to, id, IB_WC_SUCCESS);
	}
	for (int id = 0; id < 20; id++)
		deliver(id % 3 ? goes : stays, id);

	release_now(goes->to.qp);
	for (int id = 0; id < 20; id += 3)
		assert_received(&stays->to, id, IB_WC_SUCCESS);
	assert_no_completion(cq);
	exchange(stays, 100);
}

void qp_is_empty_after_reset(void)
{
	struct pair pair = {};

	pair_create(&pair);
	for (int round = 0; round < 2; round++) {
		step("round %d", round);
		deliver(&pair, 1);
		post_receive(&pair.to, 2, 0, 0);
		post_send(&pair.to, 3, 0, 0);

		side_set_state(&pair.to, IB_QPS_RESET);
		side_set_state(&pair.from, IB_QPS_RESET);
		assert_no_completion(pair.to.recv_cq);
		assert_no_completion(pair.to.send_cq);
		pair_connect(&pair);
		exchange(&pair, 100);
	}
}
