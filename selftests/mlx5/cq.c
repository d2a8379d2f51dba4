// SPDX-License-Identifier: GPL-2.0
/* What mlx5 CQs have beyond verbs/cq, and the clock behind their timestamps. */
#include "lib/event_cases.h"
#include "lib/mlx5.h"

static void resizing_keeps_unread_entries(long entry_size)
{
	static const int depths[] = { 1000, 15, 15, 100 };
	struct nic nic = mlx5_open();
	struct ibv_cq *cq = mlx5_create_cq(&nic, entry_size);
	struct pair pair = pair_into(&nic, cq);

	for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
		struct buffer sinks = leave_unread(&pair, 5, 0);

		test_step("to %d entries", depths[i]);
		assert_ok(ibv_resize_cq(cq, depths[i]));
		assert_true(cq->cqe >= depths[i] && cq->cqe < 2 * depths[i]);
		for (size_t at = 0; at < sinks.size; at += UNREAD_SIZE)
			assert_eq(assert_completion(cq, IBV_WC_SUCCESS).wr_id,
				  (uintptr_t)sinks.data + at);
		assert_pattern(sinks.data, sinks.size, 0);
		assert_delivers(&pair, 200);
	}
}

static void resizing_unpins_the_old_ring(void)
{
	struct nic nic = mlx5_open();
	struct ibv_cq *cq = nic_create_cq(&nic, 63);
	long pinned = pinned_pages();

	assert_ok(ibv_resize_cq(cq, 4000));
	assert_true(pinned_pages() > pinned);
	assert_ok(ibv_resize_cq(cq, 63));
	assert_eq(pinned_pages(), pinned);
}

static void moderation(void)
{
	struct ibv_modify_cq_attr attr = {
		.attr_mask = IBV_CQ_ATTR_MODERATE,
		.moderate = { .cq_count = 4, .cq_period = 10 },
	};
	struct pair pair = mlx5_pair(RC);
	struct ibv_cq *cq = pair.receiver.qp->recv_cq;
	uint64_t before = commands_sent("modify_cq");
	struct ibv_device_attr_ex limits;

	assert_ok(ibv_query_device_ex(pair.nic.context, NULL, &limits));
	assert_ge(limits.cq_mod_caps.max_cq_count, 4);
	assert_ok(ibv_modify_cq(cq, &attr));
	assert_ge(commands_sent("modify_cq") - before, 1);
	assert_delivers(&pair, 100);

	attr.moderate.cq_period = limits.cq_mod_caps.max_cq_period + 1;
	assert_errno(ibv_modify_cq(cq, &attr), EINVAL);
}

static uint64_t device_ticks(const struct nic *nic)
{
	struct ibv_values_ex values = { .comp_mask =
						IBV_VALUES_MASK_RAW_CLOCK };

	assert_ok(ibv_query_rt_values_ex(nic->context, &values));
	return values.raw_clock.tv_nsec;
}

static void timestamps_follow_the_clock(void)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = QUEUE_DEPTH,
		.wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP,
	};
	struct nic nic = mlx5_open();
	struct ibv_cq_ex *cq =
		assert_created(ibv_create_cq_ex(nic.context, &attr));
	struct pair pair = pair_into(&nic, ibv_cq_ex_to_cq(cq));
	uint64_t before = device_ticks(&nic);

	leave_unread(&pair, 1, 0);
	begin_next_completion(cq);
	assert_true(before < ibv_wc_read_completion_ts(cq));
	assert_true(ibv_wc_read_completion_ts(cq) < device_ticks(&nic));
	ibv_end_poll(cq);
}

static void clock_page_converts_ticks(void)
{
	struct nic nic = mlx5_open();
	struct ibv_device_attr_ex limits;
	struct mlx5dv_clock_info clock;
	uint64_t now = device_ticks(&nic), millisecond;

	require_clock_page();
	assert_ok(ibv_query_device_ex(nic.context, NULL, &limits));
	assert_ok(mlx5dv_get_clock_info(nic.context, &clock));
	millisecond = mlx5dv_ts_to_ns(&clock, now + limits.hca_core_clock) -
		      mlx5dv_ts_to_ns(&clock, now);
	assert_true(millisecond > 990000 && millisecond < 1010000);
}

static void overflow_can_be_ignored(void)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = 3,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN,
	};
	struct nic nic = mlx5_open();
	struct pair pair =
		pair_into(&nic, ibv_cq_ex_to_cq(assert_created(
					ibv_create_cq_ex(nic.context, &attr))));
	struct buffer sinks = leave_unread(&pair, 12, 0);

	assert_pattern(sinks.data, sinks.size, 0);
	assert_eq(qp_state(pair.receiver.qp), IBV_QPS_RTS);
}

const struct family *const family = &mlx5_family;

const struct test tests[] = {
	TEST_WITH(resizing_keeps_unread_entries, "short_cqes", 64),
	TEST_WITH(resizing_keeps_unread_entries, "long_cqes", 128),
	TEST(resizing_unpins_the_old_ring),
	TEST(moderation),
	TEST(timestamps_follow_the_clock),
	TEST(clock_page_converts_ticks),
	TEST(only_solicited_messages_notify),
	TEST(overflow_is_an_event),
	TEST(overflow_can_be_ignored),
	{},
};
