// SPDX-License-Identifier: GPL-2.0
/* What hns CQs have beyond verbs/cq. */
#include "lib/event_cases.h"
#include "lib/hns.h"

const struct family *const family = &hns_family;

/* HIP08 counts the period in nanoseconds. */
static void moderation_reaches_firmware(void)
{
	struct ibv_modify_cq_attr attr = {
		.attr_mask = IBV_CQ_ATTR_MODERATE,
		.moderate = { .cq_count = 4, .cq_period = 10 },
	};
	struct pair pair = hns_pair(RC);
	struct ibv_cq *cq = pair.receiver.qp->recv_cq;
	int scale = is_hip08() ? 1000 : 1;
	struct ibv_device_attr_ex limits;

	assert_ok(ibv_query_device_ex(pair.nic.context, NULL, &limits));
	trace_ignore();
	assert_ok(ibv_modify_cq(cq, &attr));
	attr.moderate.cq_period = UINT16_MAX;
	assert_ok(ibv_modify_cq(cq, &attr));
	trace_expect("moderation 4/%d 4/%d", 10 * scale,
		     limits.cq_mod_caps.max_cq_period * scale);
	assert_delivers(&pair, 100);
}

/* A page holds 64 contexts, and goes back when the last of them is gone. */
static void pages_of_contexts_come_and_go(void)
{
	struct nic nic = hns_open();
	struct ibv_cq *cqs[80];

	for (size_t i = 0; i < ARRAY_SIZE(cqs); i++)
		cqs[i] = nic_create_cq(&nic, 1);
	for (size_t i = 0; i < ARRAY_SIZE(cqs) - 1; i++)
		assert_ok(ibv_destroy_cq(cqs[i]));
	for (int fresh = 0; fresh < 2; fresh++) {
		struct pair pair =
			pair_into(&nic, fresh ? nic_create_cq(&nic, 1) :
						cqs[ARRAY_SIZE(cqs) - 1]);

		assert_delivers(&pair, 100);
	}
}

const struct test tests[] = {
	TEST(moderation_reaches_firmware),
	TEST(pages_of_contexts_come_and_go),
	TEST(only_solicited_messages_notify),
	TEST(overflow_is_an_event),
	{},
};
