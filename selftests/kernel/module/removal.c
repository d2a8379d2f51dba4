// SPDX-License-Identifier: GPL-2.0
/* A client gets all of its requests back when the device goes away. */
#include "requests.h"
#include "tally.h"

#define OUTSTANDING 10

void work_ends_at_device_reset(void)
{
	struct tally *called_back = tally_create(IB_POLL_SOFTIRQ);
	struct tally *polled = tally_create(IB_POLL_DIRECT);
	struct pair pair = {};
	struct side *side = &pair.from;

	pair_create(&pair);
	exchange(&pair, 100);
	for (u32 id = 0; id < OUTSTANDING; id++) {
		post_send(side, id, 0, 8);
		post_receive(side, id, 0, 8);
	}
	assert_ok(ib_req_notify_cq(side->send_cq, IB_CQ_NEXT_COMP));
	assert_ok(ib_req_notify_cq(side->recv_cq, IB_CQ_NEXT_COMP));

	await_removal();

	/* The device has forgotten them, so these come from the driver. */
	wait_until(cq_events(side->send_cq) && cq_events(side->recv_cq));
	for (u32 id = 0; id < OUTSTANDING; id++) {
		assert_sent(side, id, IB_WC_WR_FLUSH_ERR);
		assert_received(side, id, IB_WC_WR_FLUSH_ERR);
	}
	assert_no_completion(side->send_cq);
	assert_no_completion(side->recv_cq);

	tally_drain(called_back);
	tally_drain(polled);
}

void work_ends_at_unbind(void)
{
	struct tally *called_back = tally_create(IB_POLL_WORKQUEUE);

	await_removal();
	tally_drain(called_back);
}
