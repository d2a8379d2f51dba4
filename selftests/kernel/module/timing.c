// SPDX-License-Identifier: GPL-2.0
/* Times ib_post_send() and ib_poll_cq(), for selftests/benchmark. */
#include <linux/module.h>

#include "requests.h"

#define MESSAGE_SIZE 64

static int timing_stage;
module_param(timing_stage, int, 0644);
MODULE_PARM_DESC(timing_stage, "An enum timing_stage");

static unsigned int post_ns[TIMING_SAMPLES];
module_param_array(post_ns, uint, NULL, 0444);
MODULE_PARM_DESC(post_ns, "Output: the time of each post");

static unsigned int poll_ns[TIMING_SAMPLES];
module_param_array(poll_ns, uint, NULL, 0444);
MODULE_PARM_DESC(poll_ns, "Output: the time of each poll that found an entry");

static bool timed_poll(struct ib_cq *cq, struct ib_wc *wc, unsigned int *ns)
{
	u64 start = ktime_get_ns();
	int found = ib_poll_cq(cq, 1, wc);

	*ns = ktime_get_ns() - start;
	return found == 1;
}

static void time_writes(struct pair *pair)
{
	struct request request;
	struct ib_wc wc;

	request_init(&request, IB_WR_RDMA_WRITE, 0);
	request_add(&request, sge_of(&pair->from, 0, MESSAGE_SIZE));
	request_aim(&request, &pair->to, 0);

	for (int i = 0; i < TIMING_SAMPLES; i++) {
		u64 start = ktime_get_ns();

		post(&pair->from, &request);
		post_ns[i] = ktime_get_ns() - start;
		wait_until(timed_poll(pair->from.send_cq, &wc, &poll_ns[i]));
		assert_eq(wc.status, IB_WC_SUCCESS);
	}
}

void time_data_path(void)
{
	struct pair pair = {};

	pair_create(&pair);
	/* The first turn only warms up. */
	time_writes(&pair);
	WRITE_ONCE(timing_stage, TIMING_READY);
	wait_until(READ_ONCE(timing_stage) == TIMING_STARTED);

	time_writes(&pair);
	/* Whoever sees the stage must see the times. */
	smp_store_release(&timing_stage, TIMING_DONE);

	/* Destroying the pair would add to the model's tally: await unloading. */
	wait_until(false);
}
