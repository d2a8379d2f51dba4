// SPDX-License-Identifier: GPL-2.0
/* Completion events. */
#include "requests.h"

#define MAX_VECTORS 8

static void send_flagged(struct pair *pair, int flags)
{
	struct request request;

	request_init(&request, IB_WR_SEND, 1);
	request.wr.send_flags |= flags;
	post_receive(&pair->to, 2, 0, 0);
	post(&pair->from, &request);
	assert_sent(&pair->from, 1, IB_WC_SUCCESS);
	assert_received(&pair->to, 2, IB_WC_SUCCESS);
}

/* A vector keeps its order, so a later event shows that no other is due. */
static int settled_events(struct pair *pair)
{
	struct ib_cq *later = pair->from.send_cq;
	int before = cq_events(later);

	assert_ok(ib_req_notify_cq(later, IB_CQ_NEXT_COMP));
	fence(pair);
	wait_until(cq_events(later) > before);
	return cq_events(pair->to.recv_cq);
}

void one_event_per_arming(void)
{
	struct pair pair = {};

	pair_create(&pair);
	send_flagged(&pair, 0);
	assert_eq(settled_events(&pair), 0);

	/* Often enough for the sequence number of a doorbell to wrap. */
	for (int round = 1; round <= 10; round++) {
		step("round %d", round);
		assert_ok(ib_req_notify_cq(pair.to.recv_cq, IB_CQ_NEXT_COMP));
		send_flagged(&pair, 0);
		send_flagged(&pair, 0);
		wait_until(cq_events(pair.to.recv_cq) >= round);
		assert_eq(settled_events(&pair), round);
	}
}

void solicited_events(void)
{
	struct pair pair = {};
	struct ib_cq *cq;

	pair_create(&pair);
	cq = pair.to.recv_cq;
	assert_ok(ib_req_notify_cq(cq, IB_CQ_SOLICITED));
	send_flagged(&pair, 0);
	assert_eq(settled_events(&pair), 0);
	send_flagged(&pair, IB_SEND_SOLICITED);
	wait_until(cq_events(cq) == 1);

	step("an error counts as solicited");
	assert_ok(ib_req_notify_cq(cq, IB_CQ_SOLICITED));
	post_receive(&pair.to, 2, 0, 0);
	side_set_state(&pair.to, IB_QPS_ERR);
	wait_until(cq_events(cq) == 2);
}

/* ib_core's own polling relies on either answer. */
void arming_over_unread_entries(void)
{
	struct pair pair = {};
	int missed;

	pair_create(&pair);
	post_receive(&pair.to, 2, 0, 0);
	post_send(&pair.from, 1, 0, 0);
	assert_sent(&pair.from, 1, IB_WC_SUCCESS);
	fence(&pair);

	missed = ib_req_notify_cq(pair.to.recv_cq,
				  IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS);
	wait_until(missed > 0 || cq_events(pair.to.recv_cq));
	assert_received(&pair.to, 2, IB_WC_SUCCESS);
}

void events_on_each_vector(void)
{
	int vectors = min(nic->num_comp_vectors, MAX_VECTORS);

	assert_true(vectors > 0);
	for (int vector = 0; vector < vectors; vector++) {
		struct pair pair = { .to.recv_cq = cq_create(8, vector) };

		step("vector %d", vector);
		pair_create(&pair);
		assert_ok(ib_req_notify_cq(pair.to.recv_cq, IB_CQ_NEXT_COMP));
		send_flagged(&pair, 0);
		wait_until(cq_events(pair.to.recv_cq) == 1);
	}
}
