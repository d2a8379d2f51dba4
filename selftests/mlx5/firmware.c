// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware refuses a command. The verb must report that and change nothing;
 * the model finds whatever is left over when mlx5_core lets go of the device.
 */
#include "lib/mlx5_objects.h"

static void creating_each_object(void)
{
	objects_prepare();
	for (int i = 0; i < OBJECT_KINDS; i++) {
		const struct object_kind *kind = &object_kinds[i];

		test_step("%s", kind->create_command);
		fail_next_command(kind->create_command);
		assert_refused(kind->create(), FIRMWARE_ERRNO);
		assert_ok(kind->destroy(assert_created(kind->create())));
	}
}

/* No other case has a region of this size, so the pool has no key for it. */
static void creating_a_key(void)
{
	struct pair pair = mlx5_pair(RC);
	struct buffer region = buffer_of_small_pages(1500);
	long pinned;

	assert_delivers(&pair, 1);
	pinned = pinned_pages();
	fail_next_command("create_mkey");
	assert_refused(buffer_try_register(pair.nic.pd, &region,
					   REMOTE_READABLE),
		       FIRMWARE_ERRNO);
	assert_eq(pinned_pages(), pinned);
	assert_created(
		buffer_try_register(pair.nic.pd, &region, REMOTE_READABLE));
	assert_readable_at(&pair, &region, region.size - SAMPLE_SIZE);
}

static void queries(void)
{
	struct pair rc = mlx5_pair(RC), dc = mlx5_pair(DC);
	struct ibv_qp_init_attr init;
	struct ibv_srq_attr srq;
	struct ibv_qp_attr attr;

	fail_next_command("query_qp");
	assert_errno(ibv_query_qp(rc.sender.qp, &attr, IBV_QP_STATE, &init),
		     FIRMWARE_ERRNO);
	fail_next_command("query_dct");
	assert_errno(ibv_query_qp(dc.receiver.qp, &attr, IBV_QP_STATE, &init),
		     FIRMWARE_ERRNO);
	fail_next_command("query_rmp");
	assert_errno(ibv_query_srq(dc.receiver.qp->srq, &srq), FIRMWARE_ERRNO);
	assert_delivers(&rc, 100);
}

/*
 * The model forgives leaks from a failed change until the next reload, so such
 * a case must not share a load with those that came before. Where reloads take
 * minutes, that check is left to the other kernels.
 */
static void isolate_case(void)
{
	require_mlx5();
	if (iommu_is_emulated())
		return;
	core_reload_at_end();
	core_reload();
}

static void assert_transitions_can_fail(const struct pair *pair)
{
	static const struct {
		const char *command;
		enum ibv_qp_state to;
	} steps[] = {
		{ "rst2init_qp", IBV_QPS_INIT },
		{ "init2init_qp", IBV_QPS_INIT },
		{ "init2rtr_qp", IBV_QPS_RTR },
		{ "rtr2rts_qp", IBV_QPS_RTS },
		{ "rts2rts_qp", IBV_QPS_RTS },
		{ "qp_2err", IBV_QPS_ERR },
		{ "qp_2rst", IBV_QPS_RESET },
	};
	struct ibv_qp_attr attr = connection_attributes(&pair->nic, 0);
	struct ibv_qp *qp = pair->sender.qp;

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		enum ibv_qp_state from = qp->state;

		test_step("%s", steps[i].command);
		fail_next_command(steps[i].command);
		assert_errno(connection_try_move(qp, &attr, steps[i].to),
			     FIRMWARE_ERRNO);
		assert_eq(qp_state(qp), from);
		assert_ok(connection_try_move(qp, &attr, steps[i].to));
	}
}

static void changes(void)
{
	struct ibv_modify_cq_attr moderation = { IBV_CQ_ATTR_MODERATE,
						 { 4, 4 } };
	struct ibv_srq_attr limit = { .srq_limit = 1 };
	struct pair pair;
	struct ibv_cq *cq;
	long pinned;

	isolate_case();
	pair = mlx5_unconnected_pair(XRC);
	cq = pair.receiver.xrc_cq;
	assert_transitions_can_fail(&pair);
	pair_connect(&pair, NULL);

	test_step("CQs and SRQs");
	pinned = pinned_pages();
	fail_next_command("modify_cq");
	assert_errno(ibv_resize_cq(cq, 1000), FIRMWARE_ERRNO);
	assert_eq(pinned_pages(), pinned);
	fail_next_command("modify_cq");
	assert_errno(ibv_modify_cq(cq, &moderation), FIRMWARE_ERRNO);
	fail_next_command("arm_xrc_srq");
	assert_errno(ibv_modify_srq(pair.receiver.xrc_srq, &limit,
				    IBV_SRQ_LIMIT),
		     FIRMWARE_ERRNO);
	fail_next_command("modify_rmp");
	assert_errno(ibv_modify_srq(srq_create(&pair.nic), &limit,
				    IBV_SRQ_LIMIT),
		     FIRMWARE_ERRNO);
	assert_delivers(&pair, 100);
}

/* While firmware has an object, the memory that it can reach stays pinned. */
static void destroying_each_object(void)
{
	require_mlx5();
	require_verbena("unpins the rings of a QP that firmware still has");
	isolate_case();
	objects_prepare();
	for (int i = 0; i < OBJECT_KINDS; i++) {
		const struct object_kind *kind = &object_kinds[i];
		void *object = assert_created(kind->create());
		long pinned = pinned_pages();

		test_step("%s", kind->destroy_command);
		fail_next_command(kind->destroy_command);

		/* For these the driver cannot report it, and asks again. */
		if (i != OBJECT_UAR && i != OBJECT_XRCD && i != OBJECT_MW)
			assert_errno(kind->destroy(object), FIRMWARE_ERRNO);
		assert_eq(pinned_pages(), pinned);
		assert_ok(kind->destroy(object));
	}
	assert_device_works();
}

/* No one is left to try again, so the driver must. */
static void destroying_with_the_context(void)
{
	static const char *const commands[] = {
		"destroy_qp", "destroy_dct", "destroy_rmp",
		"destroy_cq", "dealloc_pd",
	};
	struct nic nic;

	require_mlx5();
	require_verbena("warns, and leaks the objects");
	isolate_case();
	nic = objects_prepare();
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fail_next_command(commands[i]);
	assert_ok(ibv_close_device(nic.context));
	assert_eq(pinned_pages(), 0);
	assert_device_works();
}

/* Fail the first few of each of these commands that a probe is seen to send. */
static void probing(void)
{
	static const char *const names[] = {
		"alloc_q_counter",
		"alloc_pd",
		"alloc_uar",
		"alloc_xrcd",
		"create_cq",
		"create_mkey",
		"create_qp",
		"query_adapter",
		"query_special_contexts",
		"query_hca_vport_context",
		"query_hca_vport_pkey",
	};
	uint64_t counts[ARRAY_SIZE(names)];
	int refusals = 0;

	require_mlx5();
	require_model();
	device_rebind_at_end();
	assert_ok(device_unbind());
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		counts[i] = commands_sent(names[i]);
	assert_ok(device_bind());
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		counts[i] = commands_sent(names[i]) - counts[i];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		for (unsigned int nth = 1; nth <= counts[i] && nth <= 3;
		     nth++) {
			test_step("%s number %u", names[i], nth);
			device_unbind_if_bound();
			fail_command(names[i], nth);
			if (device_bind()) {
				assert_refused(nic_try_context(), ENODEV);
				refusals++;
			}
		}
	}
	assert_ge(refusals, 1);
	device_rebind();
	assert_device_works();
}

const struct test tests[] = {
	TEST(creating_each_object),
	TEST(creating_a_key),
	TEST(queries),
	TEST(changes),
	TEST(destroying_each_object),
	TEST(destroying_with_the_context),
	TEST(probing),
	{},
};
