// SPDX-License-Identifier: GPL-2.0
/* Asynchronous events reach the object that they name; the alarm has the rest. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/event_cases.h"
#include "lib/hns.h"
#include "lib/hns_uverbs.h"

const struct family *const family = &hns_family;

/* Each must also make the driver start the flush. */
static void each_error_of_a_qp(void)
{
	static const struct {
		const char *name;
		enum ibv_event_type type;
	} errors[] = {
		{ "qp-fatal", IBV_EVENT_QP_FATAL },
		{ "invalid-request", IBV_EVENT_QP_REQ_ERR },
		{ "access-error", IBV_EVENT_QP_ACCESS_ERR },
		{ "wrong-xrcd", IBV_EVENT_QP_ACCESS_ERR },
		{ "bad-xrc-header", IBV_EVENT_QP_ACCESS_ERR },
	};
	struct nic nic = hns_open();
	struct buffer sink = buffer_alloc(nic.pd, 8, IBV_ACCESS_LOCAL_WRITE);

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		struct ibv_qp *qp = connection_create(&nic, RC);
		struct pair loop = plain_pair_of(&nic, qp, qp);

		test_step("%s", errors[i].name);
		post_receive(&loop.receiver, &sink);
		raise_event(errors[i].name, qp->qp_num);
		assert_event(&nic, errors[i].type, qp);
		assert_completion(qp->recv_cq, IBV_WC_WR_FLUSH_ERR);
	}
}

/* Returns the handle of its object. */
static uint64_t await_raw_event(const struct nic *nic, enum ibv_event_type type)
{
	struct ib_uverbs_async_event_desc event;

	do {
		wait_until_readable(nic->context->async_fd,
				    ibv_event_type_str(type));
		assert_eq(read(nic->context->async_fd, &event, sizeof(event)),
			  sizeof(event));
	} while (event.event_type != type);
	return event.element;
}

/* The library does not tell these numbers, so the objects go around it. */
static void errors_of_cqs_and_srqs(void)
{
	struct nic nic = hns_open();
	struct hns_raw raw = {
		.file = { nic.context->cmd_fd, RDMA_DRIVER_HNS },
		.context.cqe_size = is_hip08() ? 32 : 64,
		.pd = nic.pd->handle,
	};
	struct hns_raw_srq srq = hns_raw_srq_defaults(&raw);
	struct hns_raw_cq cq = hns_raw_cq_defaults(&raw);

	cq.core.user_handle = 1;
	srq.core.user_handle = 2;
	assert_ok(hns_raw_create_cq(&raw, &cq, NULL));
	assert_ok(hns_raw_create_srq(&raw, &srq, NULL));

	raise_event("cq-error", cq.response.cqn);
	assert_eq(await_raw_event(&nic, IBV_EVENT_CQ_ERR), cq.core.user_handle);
	raise_event("srq-fatal", srq.response.srqn);
	assert_eq(await_raw_event(&nic, IBV_EVENT_SRQ_ERR),
		  srq.core.user_handle);
}

static void events_of_the_dead_are_dropped(void)
{
	struct pair pair = hns_pair(RC);
	uint32_t dead = pair.sender.qp->qp_num, live = pair.receiver.qp->qp_num;

	assert_ok(ibv_destroy_qp(pair.sender.qp));
	raise_event("qp-fatal", dead);
	raise_event("srq-limit", 4000);
	raise_event("cq-error", 60000);
	raise_event("200", live);

	raise_event("established", live);
	assert_event(&pair.nic, IBV_EVENT_COMM_EST, pair.receiver.qp);
}

static void await_message(int log, const char *text)
{
	char line[1024] = "";

	while (!strstr(line, text)) {
		memset(line, 0, sizeof(line));
		if (read(log, line, sizeof(line) - 1) < 0)
			test_wait_for(text);
	}
}

static void ecc_errors_are_repaired(void)
{
	static const char *const memories[] = { "qp",	    "cq",
						"mr",	    "srq",
						"scc",	    "address",
						"qp-timer", "cq-timer" };
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	struct pair pair;

	require_hip09();
	require_verbena("does not say when it is done");
	model_apply("alarm=spurious");
	pair = hns_pair(RC);
	srq_create(&pair.nic);
	assert_ok(lseek(log, 0, SEEK_END));
	for (size_t i = 0; i < ARRAY_SIZE(memories); i++) {
		trace_ignore();
		lab_set("ecc-error=%s", memories[i]);
		await_message(log, ", corrected");
		trace_expect("repairs %s", memories[i]);
	}
	assert_delivers(&pair, 100);
}

const struct test tests[] = {
	TEST(first_packet_in_rtr),     TEST(each_error_of_a_qp),
	TEST(errors_of_cqs_and_srqs),  TEST(events_of_the_dead_are_dropped),
	TEST(ecc_errors_are_repaired), {},
};
