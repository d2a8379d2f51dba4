// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware refuses a command. The verb must report that and change nothing;
 * the model finds whatever is left over when the driver is unloaded.
 */
#include <unistd.h>

#include "lib/hns_objects.h"
#include "lib/hns_uverbs.h"

static void creating_each_object(void)
{
	isolate_faults();
	hns_objects_prepare();
	for (int i = 0; i < hns_kind_count(); i++) {
		const struct object_kind *kind = &hns_kinds[i];
		long pinned = pinned_pages();

		test_step("kind %d", i);
		refuse_next(kind->create_command);
		assert_refused(kind->create(), MAILBOX_ERRNO);
		assert_eq(pinned_pages(), pinned);
		assert_ok(kind->destroy(assert_created(kind->create())));
	}
}

/* After a load, numbers soon reach a page of contexts that is not there yet. */
static void growing_each_table(void)
{
	static const char *const commands[] = {
		[HNS_CQ] = "set_cq_table",
		[HNS_MR] = "set_mr_table",
		[HNS_SRQ] = "set_srq_table",
		[HNS_QP] = "set_qp_table",
	};

	isolate_faults();
	hns_objects_prepare();
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		int created = 0;

		test_step("%s", commands[i]);
		refuse_next(commands[i]);
		while (hns_kinds[i].create())
			assert_true(++created < 200);
		assert_created(hns_kinds[i].create());
	}
	assert_device_works();
}

static void queries_and_changes(void)
{
	struct ibv_modify_cq_attr moderation = { IBV_CQ_ATTR_MODERATE,
						 { 4, 4 } };
	struct ibv_srq_attr limit = { .srq_limit = 1 };
	struct pair pair = hns_pair(RC);
	struct ibv_srq *srq = srq_create(&pair.nic);
	struct ibv_qp *qp = pair.sender.qp;
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	refuse_next("query_qp");
	assert_ne(ibv_query_qp(qp, &attr, IBV_QP_STATE, &init), 0);
	refuse_next("modify_cq");
	assert_errno(ibv_modify_cq(qp->send_cq, &moderation), MAILBOX_ERRNO);
	refuse_next("modify_srq");
	assert_errno(ibv_modify_srq(srq, &limit, IBV_SRQ_LIMIT), MAILBOX_ERRNO);
	refuse_next("query_srq");
	assert_errno(ibv_query_srq(srq, &limit), MAILBOX_ERRNO);
	assert_delivers(&pair, 100);
}

static void transitions(void)
{
	static const enum ibv_qp_state states[] = {
		IBV_QPS_INIT, IBV_QPS_INIT, IBV_QPS_RTR,   IBV_QPS_RTS,
		IBV_QPS_RTS,  IBV_QPS_ERR,  IBV_QPS_RESET,
	};
	struct ibv_qp_attr attr;
	struct ibv_qp *qp;
	struct pair pair;

	isolate_faults();
	pair = hns_unconnected_pair(RC);
	qp = pair.sender.qp;
	attr = connection_attributes(&pair.nic, 0);
	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		enum ibv_qp_state from = qp->state;

		test_step("state %d to %d", from, states[i]);
		refuse_next("modify_qp");
		assert_errno(connection_try_move(qp, &attr, states[i]),
			     MAILBOX_ERRNO);
		assert_eq(qp_state(qp), from);
		assert_ok(connection_try_move(qp, &attr, states[i]));
	}
	pair_connect(&pair, NULL);
	assert_delivers(&pair, 100);
}

/* The queue's results have errnos of their own. 8 asks for another try. */
static void posting_to_the_mailbox(void)
{
	static const struct {
		int result, error;
	} results[] = {
		{ 1, EPERM }, { 2, EOPNOTSUPP }, { 6, EINVAL }, { 200, EIO }
	};
	struct pair pair;
	struct ibv_srq_attr attr;
	struct ibv_srq *srq;

	isolate_faults();
	pair = hns_pair(RC);
	srq = srq_create(&pair.nic);
	for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
		test_step("result %d", results[i].result);
		lab_set("fail-command=post_mailbox:%d", results[i].result);
		assert_errno(ibv_query_srq(srq, &attr), results[i].error);
	}
	lab_set("fail-command=post_mailbox:8");
	assert_ok(ibv_query_srq(srq, &attr));
	assert_delivers(&pair, 100);
}

/* While firmware has an object, the memory that it can reach stays pinned. */
static void destroying_each_object(void)
{
	require_hns();
	require_verbena("unpins what firmware still has");
	isolate_faults();
	hns_objects_prepare();

	/* ib_core takes no error from destroying an XRC target. */
	for (int i = 0; i < hns_kind_count() && i != HNS_XRC_TARGET; i++) {
		const struct object_kind *kind = &hns_kinds[i];
		long without = pinned_pages();
		void *object = assert_created(kind->create());
		long with = pinned_pages();

		test_step("kind %d", i);
		refuse_next(kind->destroy_command);
		assert_errno(kind->destroy(object), MAILBOX_ERRNO);
		assert_eq(pinned_pages(), with);
		assert_ok(kind->destroy(object));
		assert_eq(pinned_pages(), without);
	}
	assert_device_works();
}

/* The driver asks twice. Then only clearing the function ends these objects. */
static void destroying_with_the_context(void)
{
	struct hns_raw_srq srq, next_srq;
	struct hns_raw_qp qp;
	struct hns_raw raw;
	uint32_t mr;
	long pinned;

	require_hns();
	require_verbena("unpins what firmware still has");
	isolate_faults();
	raw = hns_raw_open();
	srq = hns_raw_srq_defaults(&raw);
	qp = hns_raw_qp_defaults(&raw);
	assert_ok(hns_raw_create_srq(&raw, &srq, NULL));
	assert_ok(hns_raw_create_qp(&raw, &qp, NULL));
	assert_ok(hns_raw_advance_qp(&raw, &qp, IBV_QPS_INIT, NULL));
	assert_ok(uverbs_reg_mr(&raw.file, raw.pd, &mr, NULL));
	pinned = pinned_pages();

	/* The CQ stays because the QP names it. Only the SQ's record can go. */
	for (int attempt = 0; attempt < 2; attempt++)
		model_apply(
			"fail-command=modify_qp fail-command=destroy_srq fail-command=destroy_mr");
	assert_ok(close(raw.file.fd));
	assert_eq(pinned_pages(), pinned - 1);

	raw = hns_raw_open();
	next_srq = hns_raw_srq_defaults(&raw);
	assert_ok(hns_raw_create_srq(&raw, &next_srq, NULL));
	assert_ne(next_srq.response.srqn, srq.response.srqn);
	assert_device_works();
	assert_ok(device_unbind());
	assert_eq(pinned_pages(), 0);
}

static int grow(const struct buffer *region)
{
	return ibv_rereg_mr(region->mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
			    memory_alloc(9000), 9000, 0);
}

static void reregistering(void)
{
	static const char *const commands[] = { "query_mr", "destroy_mr",
						"create_mr" };
	struct buffer region;
	struct pair pair;
	long pinned;

	require_hns();
	require_verbena("leaves the region revoked");
	isolate_faults();
	pair = hns_pair(RC);
	region = buffer_alloc(pair.nic.pd, 100, REMOTE_READABLE);
	pinned = pinned_pages();
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		test_step("%s", commands[i]);
		refuse_next(commands[i]);
		assert_eq(grow(&region), IBV_REREG_MR_ERR_CMD);
		assert_eq(pinned_pages(), pinned);
		assert_readable(&pair, &region);
	}

	test_step("the old region cannot be put back either");
	model_apply("fail-command=create_mr fail-command=create_mr");
	assert_eq(grow(&region), IBV_REREG_MR_ERR_CMD);
	assert_eq(grow(&region), IBV_REREG_MR_ERR_CMD);
	assert_ok(ibv_dereg_mr(region.mr));
	assert_eq(pinned_pages(), pinned - 1);
}

static void a_refused_flush_is_tried_again(void)
{
	struct buffer sink;
	struct pair pair;

	require_hns();
	require_verbena("never flushes the QP");
	isolate_faults();
	pair = hns_pair(RC);
	sink = buffer_alloc(pair.nic.pd, 8, IBV_ACCESS_LOCAL_WRITE);
	post_receive(&pair.receiver, &sink);
	refuse_next("modify_qp");
	raise_event("qp-fatal", pair.receiver.qp->qp_num);
	assert_completion(pair.receiver.qp->recv_cq, IBV_WC_WR_FLUSH_ERR);
}

const struct test tests[] = {
	TEST(creating_each_object),
	TEST(growing_each_table),
	TEST(queries_and_changes),
	TEST(transitions),
	TEST(posting_to_the_mailbox),
	TEST(destroying_each_object),
	TEST(destroying_with_the_context),
	TEST(reregistering),
	TEST(a_refused_flush_is_tried_again),
	{},
};
