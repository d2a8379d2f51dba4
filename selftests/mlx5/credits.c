// SPDX-License-Identifier: GPL-2.0
/* Packet-based credits: offered with the capability, and on RC alone. */
#include "lib/mlx5.h"

#define CREDITS MLX5DV_QP_CREATE_PACKET_BASED_CREDIT_MODE

static bool is_offered(const struct nic *nic)
{
	return mlx5_flags(nic) & MLX5DV_CONTEXT_FLAGS_PACKET_BASED_CREDIT_MODE;
}

static struct nic open_with_credits(void)
{
	struct nic nic = mlx5_open();

	if (!is_offered(&nic) && !in_lab())
		test_skip("the device lacks packet-based credits");
	assert_true(is_offered(&nic));
	return nic;
}

static struct ibv_qp *create_rc(const struct nic *nic, uint32_t flags)
{
	struct ibv_qp_init_attr_ex attr = connection_defaults(nic, RC);
	struct ibv_qp *qp;

	trace_ignore();
	qp = assert_created(mlx5_try_create_qp(&attr, flags));
	trace_expect("create_qp req_e2e_credit_mode=%d", !!flags);
	return qp;
}

static void assert_rc_works(const struct nic *nic, uint32_t flags)
{
	struct pair pair = {
		.nic = *nic,
		.sender.qp = create_rc(nic, flags),
		.receiver.qp = create_rc(nic, flags),
	};

	pair_connect(&pair, NULL);
	assert_delivers(&pair, 100);
	assert_delivers(&pair, 20000);
}

static void rc_carries_messages(long flags)
{
	struct nic nic = open_with_credits();

	assert_rc_works(&nic, flags);
}

static void assert_flag_is_refused(const struct nic *nic, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex attr =
		type == IBV_QPT_UD ? qp_defaults(nic) :
				     connection_defaults(nic, type);

	trace_ignore();
	assert_refused(mlx5_try_create_qp(&attr, CREDITS), EINVAL);
	trace_expect("nothing");
	assert_created(mlx5_try_create_qp(&attr, 0));
}

static void other_types_are_refused(long type)
{
	struct nic nic = open_with_credits();

	assert_flag_is_refused(&nic, type);
}

static void without_the_capability(void)
{
	struct nic nic;

	reload_without_capabilities("packet-based-credits");
	nic = mlx5_open();
	assert_true(!is_offered(&nic));
	assert_flag_is_refused(&nic, RC);
	assert_rc_works(&nic, 0);
}

const struct test tests[] = {
	TEST_WITH(rc_carries_messages, "by_packets", CREDITS),
	TEST_WITH(rc_carries_messages, "by_messages", 0),
	TEST_WITH(other_types_are_refused, "uc", UC),
	TEST_WITH(other_types_are_refused, "ud", IBV_QPT_UD),
	TEST_WITH(other_types_are_refused, "xrc", XRC),
	TEST_WITH(other_types_are_refused, "dci", DC),
	TEST(without_the_capability),
	{},
};
