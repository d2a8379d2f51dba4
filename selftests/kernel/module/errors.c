// SPDX-License-Identifier: GPL-2.0
/* Error completions, and the flushing that follows them. */
#include "requests.h"
#include "tally.h"

#define NO_SUCH_KEY 0x00fedc00

/* @wrong fails, and takes all other work of its QP with it, old and new. */
static void assert_fails(struct pair *pair, struct request *wrong,
			 enum ib_wc_status status)
{
	struct side *side = &pair->from;
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;
	struct request after;

	/* A failure is reported even if no completion was asked for. */
	wrong->wr.send_flags = 0;
	wrong->wr.next = &after.wr;
	request_init(&after, IB_WR_SEND, 2);
	post_receive(side, 3, 0, 8);
	post(side, wrong);
	assert_sent(side, 1, status);
	assert_sent(side, 2, IB_WC_WR_FLUSH_ERR);
	assert_received(side, 3, IB_WC_WR_FLUSH_ERR);

	post_send(side, 4, 0, 8);
	assert_sent(side, 4, IB_WC_WR_FLUSH_ERR);
	assert_ok(ib_query_qp(side->qp, &attr, IB_QP_STATE, &init));
	assert_eq(attr.qp_state, IB_QPS_ERR);
}

static void send_init(struct request *request, struct pair *pair)
{
	request_init(request, IB_WR_SEND, 1);
	request_add(request, sge_of(&pair->from, 0, 100));
}

void bad_local_key(void)
{
	struct request request;
	struct pair pair = {};

	pair_create(&pair);
	post_receive(&pair.to, 9, 0, 100);
	send_init(&request, &pair);
	request.sges[0].lkey = NO_SUCH_KEY;
	assert_fails(&pair, &request, IB_WC_LOC_PROT_ERR);
	assert_untouched(pair.to.buffer);
}

void bad_remote_key(void)
{
	struct request request;
	struct pair pair = {};

	pair_create(&pair);
	post_receive(&pair.to, 9, 0, 100);
	send_init(&request, &pair);
	request.wr.opcode = IB_WR_RDMA_WRITE;
	request_aim(&request, &pair.to, 0);
	request.rdma.rkey = NO_SUCH_KEY;
	assert_fails(&pair, &request, IB_WC_REM_ACCESS_ERR);
	assert_untouched(pair.to.buffer);

	/* The responder has no completion to learn it from. */
	wait_until(event_seen(IB_EVENT_QP_ACCESS_ERR));
	assert_received(&pair.to, 9, IB_WC_WR_FLUSH_ERR);
}

void message_too_long(void)
{
	struct request request;
	struct pair pair = {};

	pair_create(&pair);
	post_receive(&pair.to, 8, 0, 99);
	post_receive(&pair.to, 9, 0, 100);
	send_init(&request, &pair);
	assert_fails(&pair, &request, IB_WC_REM_INV_REQ_ERR);
	assert_received(&pair.to, 8, IB_WC_LOC_LEN_ERR);
	assert_received(&pair.to, 9, IB_WC_WR_FLUSH_ERR);
	assert_eq(pair.to.buffer->bytes[99], UNTOUCHED);
}

void receiver_not_ready(void)
{
	struct pair pair = { .from.impatient = true };
	struct request request;

	pair_create(&pair);
	send_init(&request, &pair);
	assert_fails(&pair, &request, IB_WC_RNR_RETRY_EXC_ERR);
}

void silent_peer(void)
{
	struct pair pair = { .from.impatient = true };
	struct request request;

	pair_create(&pair);
	side_set_state(&pair.to, IB_QPS_RESET);
	send_init(&request, &pair);
	assert_fails(&pair, &request, IB_WC_RETRY_EXC_ERR);
}

void error_state_flushes(void)
{
	struct side *side;
	struct pair pair = {};

	pair_create(&pair);
	side = &pair.from;
	exchange(&pair, 100);

	/* The sends wait, since the peer has no receive. */
	for (u32 id = 0; id < QUEUE_DEPTH; id++) {
		post_send(side, id, 0, 8);
		post_receive(side, id, 0, 8);
	}
	side_set_state(side, IB_QPS_ERR);

	/* Posting goes on while the driver flushes, and no request is lost. */
	for (u32 id = 0; id < 3 * QUEUE_DEPTH; id++) {
		step("request %u", id);
		assert_sent(side, id, IB_WC_WR_FLUSH_ERR);
		assert_received(side, id, IB_WC_WR_FLUSH_ERR);
		if (id < 2 * QUEUE_DEPTH) {
			post_send(side, id + QUEUE_DEPTH, 0, 8);
			post_receive(side, id + QUEUE_DEPTH, 0, 8);
		}
	}

	step("a request on its own");
	post_receive(side, 1, 0, 8);
	assert_received(side, 1, IB_WC_WR_FLUSH_ERR);
	post_send(side, 2, 0, 8);
	assert_sent(side, 2, IB_WC_WR_FLUSH_ERR);

	step("after recovery");
	side_set_state(&pair.from, IB_QPS_RESET);
	side_set_state(&pair.to, IB_QPS_RESET);
	pair_connect(&pair);
	exchange(&pair, 100);
}

void drain_in_each_context(void)
{
	static const enum ib_poll_context contexts[] = {
		IB_POLL_SOFTIRQ, IB_POLL_WORKQUEUE, IB_POLL_UNBOUND_WORKQUEUE,
		IB_POLL_DIRECT
	};

	for (int i = 0; i < ARRAY_SIZE(contexts); i++) {
		step("context %d", contexts[i]);
		tally_drain(tally_create(contexts[i]));
	}
}
