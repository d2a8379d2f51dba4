// SPDX-License-Identifier: GPL-2.0
/* The transitions and attributes of connected QPs, and their limits. */
#include "lib/connected_cases.h"
#include "lib/hns.h"

const struct family *const family = &hns_family;

static void query_returns_what_was_set(void)
{
	struct subject f = subject_of(RC);
	struct ibv_qp_attr got = assert_query_returns_what_is_set(&f);

	assert_eq(got.ah_attr.sl, f.attr.ah_attr.sl);
	assert_eq(got.ah_attr.grh.hop_limit, f.attr.ah_attr.grh.hop_limit);

	/* The in-tree driver returns the DSCP, which is what firmware keeps. */
	if (driver_is_verbena())
		assert_eq(got.ah_attr.grh.traffic_class,
			  f.attr.ah_attr.grh.traffic_class);
}

static void paths_beyond_the_port_are_refused(void)
{
	struct subject f = subject_of(RC);
	struct ibv_qp_attr attr = f.attr;

	connection_bring_to(f.qp, &attr, IBV_QPS_INIT);
	attr.path_mtu = f.pair.nic.port.active_mtu + 1;
	assert_errno(connection_try_move(f.qp, &attr, IBV_QPS_RTR), EINVAL);
	attr = f.attr;
	attr.ah_attr.sl = 8;
	assert_errno(connection_try_move(f.qp, &attr, IBV_QPS_RTR), EINVAL);
	assert_eq(qp_state(f.qp), IBV_QPS_INIT);
}

static void there_is_no_drained_state(void)
{
	struct pair pair = hns_pair(RC);

	assert_errno(qp_try_move(pair.sender.qp, IBV_QPS_SQD), EINVAL);
	assert_delivers(&pair, 100);
}

static void there_is_no_alternate_path(void)
{
	struct subject f = subject_of(RC);

	require_verbena("takes an alternate path, and ignores it");
	pair_connect(&f.pair, NULL);
	f.attr.alt_ah_attr = f.attr.ah_attr;
	f.attr.alt_port_num = NIC_PORT;
	f.attr.path_mig_state = IBV_MIG_REARM;
	assert_errno(ibv_modify_qp(f.qp, &f.attr, IBV_QP_ALT_PATH), EINVAL);
	assert_errno(ibv_modify_qp(f.qp, &f.attr, IBV_QP_PATH_MIG_STATE),
		     EINVAL);
	assert_delivers(&f.pair, 100);
}

/* More than a page of contexts, and several for each of the eight banks. */
static void many_qps_have_distinct_numbers(void)
{
	struct nic nic = hns_open();
	struct ibv_qp_init_attr_ex attr = connection_defaults(&nic, RC);
	struct ibv_qp *qps[40];
	struct pair pair;

	for (size_t i = 0; i < ARRAY_SIZE(qps); i++) {
		qps[i] = assert_created(ibv_create_qp_ex(nic.context, &attr));
		for (size_t j = 0; j < i; j++)
			assert_ne(qps[i]->qp_num, qps[j]->qp_num);
	}
	pair = plain_pair_of(&nic, qps[0], qps[ARRAY_SIZE(qps) - 1]);
	assert_delivers(&pair, 100);
}

const struct test tests[] = {
	TEST_WITH(every_transition, "rc", RC),
	TEST_WITH(every_transition, "xrc_initiator", XRC),
	TEST_WITH(every_transition, "xrc_target", IBV_QPT_XRC_RECV),
	TEST_WITH(attributes_are_enforced, "rc", RC),
	TEST(bad_values_are_refused),
	TEST(paths_beyond_the_port_are_refused),
	TEST(query_returns_what_was_set),
	TEST(rights_change_in_rts),
	TEST(there_is_no_drained_state),
	TEST(there_is_no_alternate_path),
	TEST(many_qps_have_distinct_numbers),
	{},
};
