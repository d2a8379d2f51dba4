// SPDX-License-Identifier: GPL-2.0
#include "requests.h"
#include "tally.h"

#define OUTSTANDING 10

struct tracked {
	struct ib_cqe cqe;
	atomic_t flushes;
	atomic_t other_completions;
};

struct tally {
	struct pair pair;
	struct tracked work[2 * OUTSTANDING];
};

static void count(struct ib_cq *cq, struct ib_wc *wc)
{
	struct tracked *work = container_of(wc->wr_cqe, struct tracked, cqe);

	atomic_inc(wc->status == IB_WC_WR_FLUSH_ERR ? &work->flushes :
						      &work->other_completions);
}

static int free_cq(void *cq)
{
	ib_free_cq(cq);
	return 0;
}

struct tally *tally_create(enum ib_poll_context context)
{
	struct tally *tally = case_alloc(sizeof(*tally));
	struct side *side = &tally->pair.from;

	side->send_cq = assert_created(
		ib_alloc_cq(nic, NULL, 2 * QUEUE_DEPTH, 0, context));
	defer(STAGE_OBJECTS, free_cq, side->send_cq);
	side->recv_cq = side->send_cq;
	pair_create(&tally->pair);

	for (int i = 0; i < ARRAY_SIZE(tally->work); i++) {
		/* A request's wr_cqe shares its place with wr_id. */
		u64 id = (uintptr_t)&tally->work[i].cqe;

		tally->work[i].cqe.done = count;
		if (i % 2)
			post_send(side, id, 0, 8);
		else
			post_receive(side, id, 0, 8);
	}
	return tally;
}

void tally_drain(struct tally *tally)
{
	ib_drain_qp(tally->pair.from.qp);
	for (int i = 0; i < ARRAY_SIZE(tally->work); i++) {
		assert_eq(atomic_read(&tally->work[i].flushes), 1);
		assert_eq(atomic_read(&tally->work[i].other_completions), 0);
	}
}
