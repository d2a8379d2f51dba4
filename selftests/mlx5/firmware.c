// SPDX-License-Identifier: GPL-2.0
/*
 * Firmware refuses a command. The verb must report that and change nothing;
 * the model finds whatever is left over when mlx5_core lets go of the device.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/backing.h"
#include "lib/mlx5_objects.h"
#include "lib/mlx5_uverbs.h"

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
		uint64_t sent = commands_sent(kind->destroy_command);
		long pinned = pinned_pages();

		test_step("%s", kind->destroy_command);
		fail_next_command(kind->destroy_command);

		/* For these the driver cannot report it, and asks again. */
		if (i != OBJECT_UAR && i != OBJECT_XRCD && i != OBJECT_MW &&
		    i != OBJECT_XRC_TARGET)
			assert_errno(kind->destroy(object), FIRMWARE_ERRNO);
		assert_eq(pinned_pages(), pinned);
		assert_ok(kind->destroy(object));
		assert_eq(commands_sent(kind->destroy_command), sent + 2);
	}
	assert_device_works();
}

/* libmlx5 leaves the UAR of a live QP mapped, which keeps the file open. */
static void unmap_doorbells(void)
{
	FILE *maps = assert_created(fopen("/proc/self/maps", "r"));
	char line[256];

	while (fgets(line, sizeof(line), maps)) {
		if (strstr(line, "/infiniband/uverbs"))
			assert_ok(
				munmap((void *)strtoul(line, NULL, 16), PAGE));
	}
	fclose(maps);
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
	unmap_doorbells();
	assert_eq(pinned_pages(), 0);
	assert_device_works();
}

/* The device can still write to its ring, and its UAR can still arm it. */
static void a_cq_that_firmware_keeps(long is_silent)
{
	struct mlx5_raw raw;
	uint64_t freed;
	long pinned;

	require_mlx5();
	require_verbena("warns, and frees the UAR");
	core_reload_at_end();
	core_reload();
	raw = mlx5_raw_open();
	pinned = pinned_pages();
	freed = commands_sent("dealloc_uar");

	/* A second command would succeed, but must not follow a time-out. */
	if (is_silent) {
		lab_set_until_end("drop-command=destroy_cq",
				  "release-commands=1");
	} else {
		fail_next_command("destroy_cq");
		fail_next_command("destroy_cq");
	}
	assert_ok(close(raw.file.fd));
	assert_eq(pinned_pages(), pinned);

	/* A UAR has two registers, and the CQ is on the first UAR. */
	assert_eq(commands_sent("dealloc_uar") - freed,
		  raw.context.tot_bfregs / 2 - 1);
	assert_device_works();
}

/* Of the QPs that the driver has made for itself, only this one is listed. */
static uint32_t umr_qp_number(void)
{
	char *lines = strdupa(run_program("rdma -dd resource show qp link %s",
					  device_name()));
	const char *line;

	while ((line = strsep(&lines, "\n")) && !strstr(line, "[mlx5_ib]"))
		;
	assert_true(line);
	return number_after(line, "lqpn");
}

/* The QP that loads keys breaks, and firmware may refuse to reset it. */
static void loading_a_key(long refused_resets)
{
	struct buffer region = buffer_of_small_pages(16);
	struct pair pair;
	long pinned;

	require_mlx5();
	require_verbena("waits for another caller to restart the QP");
	isolate_case();
	pair = mlx5_pair(RC);
	assert_delivers(&pair, 1);
	pinned = pinned_pages();

	raise_event("qp-fatal", umr_qp_number());
	for (int i = 0; i < refused_resets; i++)
		fail_next_command("qp_2rst");
	if (refused_resets > 1) {
		assert_refused(buffer_try_register(pair.nic.pd, &region,
						   REMOTE_READABLE),
			       EIO);
		assert_eq(pinned_pages(), pinned);
	}
	assert_created(
		buffer_try_register(pair.nic.pd, &region, REMOTE_READABLE));
	assert_readable_at(&pair, &region, region.size - SAMPLE_SIZE);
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
	TEST_WITH(a_cq_that_firmware_keeps, "refused", false),
	TEST_WITH(a_cq_that_firmware_keeps, "timed_out", true),
	TEST_WITH(loading_a_key, "reset_works", 0),
	TEST_WITH(loading_a_key, "reset_is_refused", 2),
	TEST(probing),
	{},
};
