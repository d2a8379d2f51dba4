// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues, plain and XRC, and XRC domains. */
#include "lib/mlx5.h"
#include "lib/srq_cases.h"

static void beyond_the_limits_is_refused(void)
{
	struct nic nic = mlx5_open();
	struct ibv_srq *srq = srq_create(&nic);
	struct ibv_srq_attr attr = { .max_wr = 1000, .srq_limit = 1000 };
	struct ibv_srq_init_attr deep = { .attr = { nic.limits.max_srq_wr + 1,
						    1, 0 } };

	assert_errno(ibv_modify_srq(srq, &attr, IBV_SRQ_MAX_WR), EINVAL);
	assert_errno(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT), EINVAL);
	assert_refused(ibv_create_srq(nic.pd, &deep), EINVAL);
}

const struct family *const family = &mlx5_family;

const struct test tests[] = {
	TEST(one_srq_serves_several_qps),
	TEST_WITH(limit_raises_an_event, "plain", RC),
	TEST_WITH(limit_raises_an_event, "xrc", XRC),
	TEST(a_failed_qp_reports_its_last_wqe),
	TEST(beyond_the_limits_is_refused),
	TEST(a_target_serves_the_srqs_of_its_domain),
	{},
};
