// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues, plain and XRC, and XRC domains. */
#include "lib/hns.h"
#include "lib/srq_cases.h"

const struct family *const family = &hns_family;

static void beyond_the_limits_is_refused(void)
{
	struct nic nic = hns_open();
	struct ibv_srq *srq = srq_create(&nic);
	struct ibv_srq_attr attr = { .max_wr = 1000, .srq_limit = 1000 };
	struct ibv_srq_init_attr deep = { .attr = { nic.limits.max_srq_wr + 1,
						    1, 0 } };

	assert_errno(ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR), EOPNOTSUPP);
	assert_errno(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT), EINVAL);
	assert_true(!ibv_create_srq(nic.pd, &deep));
}

static void the_widest_receive_works(void)
{
	struct nic nic = hns_open();
	struct ibv_srq_init_attr wide = {
		.attr = { 1000, nic.limits.max_srq_sge, 0 }
	};
	struct pair pair =
		rc_into(&nic, assert_created(ibv_create_srq(nic.pd, &wide)));

	assert_ge(wide.attr.max_sge, nic.limits.max_srq_sge);
	for (size_t size = 1; size < 8; size++)
		assert_delivers(&pair, size);
}

/* The model has few enough domains for this. */
static void domains_run_out_and_come_back(void)
{
	struct nic nic = hns_open();
	struct ibv_xrcd *last = NULL, *next;

	require_hip09();
	require_model();
	while ((next = xrcd_try_open(&nic, -1)))
		last = next;
	if (driver_is_verbena())
		assert_eq(errno, ENOMEM);
	assert_ok(ibv_close_xrcd(assert_created(last)));
	assert_created(xrcd_try_open(&nic, -1));
}

const struct test tests[] = {
	TEST(one_srq_serves_several_qps),
	TEST_WITH(limit_raises_an_event, "plain", RC),
	TEST_WITH(limit_raises_an_event, "xrc", XRC),
	TEST(a_failed_qp_reports_its_last_wqe),
	TEST(beyond_the_limits_is_refused),
	TEST(the_widest_receive_works),
	TEST(a_target_serves_the_srqs_of_its_domain),
	TEST(domains_run_out_and_come_back),
	{},
};
