// SPDX-License-Identifier: GPL-2.0
/* Raw Ethernet when firmware refuses, memory is short, or the device goes. */
#include <string.h>

#include "lib/counter_sets.h"
#include "lib/faults.h"
#include "lib/mlx5_ethernet.h"
#include "lib/objects.h"

static struct nic nic;
static struct ibv_qp_init_attr_ex qp_attr;
static struct ibv_qp *qp;
static struct ibv_wq *wq;
static struct ibv_rwq_ind_table *table;

static void *create_qp(void)
{
	return mlx5_try_create_qp(&qp_attr,
				  MLX5DV_QP_CREATE_TIR_ALLOW_SELF_LOOPBACK_UC);
}

static void *create_wq(void)
{
	return wq_try_create(&nic, qp_attr.recv_cq, 0);
}

static int destroy_wq(void *object)
{
	return ibv_destroy_wq(object);
}

static void *create_table(void)
{
	return table_try_create(&wq, 0);
}

static int destroy_table(void *object)
{
	return ibv_destroy_rwq_ind_table(object);
}

static void *create_rss_qp(void)
{
	return rss_try_create(&nic, table, 0, 0);
}

static void *create_flow(void)
{
	struct flow flow = flow_empty();

	flow.attr.type = IBV_FLOW_ATTR_ALL_DEFAULT;
	return ibv_create_flow(qp, &flow.attr);
}

/* Unlike those of create_flow(), their one rule starts a group of its own. */
static void *create_multicast_flow(void)
{
	struct flow flow = flow_empty();

	flow.attr.type = IBV_FLOW_ATTR_MC_DEFAULT;
	return ibv_create_flow(qp, &flow.attr);
}

/* With specifications, ib_uverbs would leak if one of its allocations failed. */
static void *create_normal_flow(void)
{
	struct flow flow = flow_empty();

	return ibv_create_flow(qp, &flow.attr);
}

static int destroy_flow(void *object)
{
	return ibv_destroy_flow(object);
}

/* A kind has a row for each of its commands. */
static const struct object_kind kinds[] = {
	{ create_qp, object_destroy_qp, "create_tis", "destroy_tis" },
	{ create_qp, object_destroy_qp, "create_sq", "destroy_sq" },
	{ create_qp, object_destroy_qp, "create_rq", "destroy_rq" },
	{ create_qp, object_destroy_qp, "create_tir", "destroy_tir" },
	{ create_rss_qp, object_destroy_qp, "create_tir", "destroy_tir" },
	{ create_wq, destroy_wq, "create_rq", "destroy_rq" },
	{ create_table, destroy_table, "create_rqt", "destroy_rqt" },
	{ create_flow, destroy_flow, "create_flow_table",
	  "destroy_flow_table" },
	{ create_flow, destroy_flow, "create_flow_group",
	  "destroy_flow_group" },
	{},
};

static void set_up(void)
{
	nic = ethernet_open();
	qp_attr = raw_defaults(&nic);
	qp = raw_qp(&nic);
	wq = assert_created(create_wq());
	table = assert_created(create_table());
}

/* It includes the failed attempts to create, which are the caller's to count. */
static int64_t live_objects(void)
{
	int64_t sum = 0;

	for (const struct object_kind *kind = kinds; kind->create; kind++) {
		if (kind->create != create_rss_qp && kind->create != create_wq)
			sum += commands_sent(kind->create_command) -
			       commands_sent(kind->destroy_command);
	}
	return sum;
}

static void assert_frames_pass(void)
{
	struct headers headers = default_headers(4);
	struct flow flow = flow_of_tests();
	struct ibv_qp *listener = raw_listener(NULL, &flow);
	struct frame frame = send_headers(raw_qp(NULL), &headers);

	assert_receives(listener->recv_cq, &frame);
}

static void creating(void)
{
	set_up();
	for (const struct object_kind *kind = kinds; kind->create; kind++) {
		int64_t live = live_objects();
		long pinned = pinned_pages();

		test_step("%s", kind->create_command);
		fail_next_command(kind->create_command);
		assert_refused(kind->create(), FIRMWARE_ERRNO);
		assert_eq(live_objects(), live + 1);
		assert_eq(pinned_pages(), pinned);
		assert_ok(kind->destroy(assert_created(kind->create())));
	}
	assert_frames_pass();
}

static void changing(void)
{
	struct ibv_qp *changed;
	uint64_t sent;
	int64_t live;

	require_mlx5();
	require_verbena("leaves the RQ of a QP in RESET running");
	isolate_case();
	set_up();

	live = live_objects();
	fail_next_command("modify_nic_vport_context");
	assert_refused(create_qp(), FIRMWARE_ERRNO);
	assert_eq(live_objects(), live);

	changed = assert_created(create_qp());
	sent = commands_sent("modify_rq");
	fail_next_command("modify_sq");
	assert_errno(raw_try_move(changed, IBV_QPS_INIT), FIRMWARE_ERRNO);
	assert_eq(commands_sent("modify_rq"), sent + 2);
	assert_eq(qp_state(changed), IBV_QPS_RESET);

	/* Half of a reset leaves a QP that only another reset can help. */
	raw_bring_to(changed, IBV_QPS_RTS);
	fail_next_command("modify_sq");
	assert_errno(raw_try_move(changed, IBV_QPS_RESET), FIRMWARE_ERRNO);
	assert_eq(qp_state(changed), IBV_QPS_ERR);
	assert_ok(raw_try_move(changed, IBV_QPS_RESET));
	raw_bring_to(changed, IBV_QPS_RTS);

	fail_next_command("modify_rq");
	assert_errno(wq_try_move(wq, IBV_WQS_RDY), FIRMWARE_ERRNO);
	wq_start(wq);
}

/* No part is destroyed twice, since its number may be another's by then. */
static void destroying(void)
{
	require_mlx5();
	require_verbena("unpins the rings of queues that firmware still has");
	isolate_case();
	set_up();
	for (const struct object_kind *kind = kinds; kind->create; kind++) {
		int64_t live = live_objects();
		long pinned = pinned_pages();
		void *object;

		if (kind->create == create_flow)
			continue;
		test_step("%s", kind->destroy_command);
		object = assert_created(kind->create());
		fail_next_command(kind->destroy_command);

		/* For a table the driver cannot report it, and asks again. */
		if (kind->create != create_table)
			assert_errno(kind->destroy(object), FIRMWARE_ERRNO);
		if (kind->create == create_qp)
			assert_errno(raw_try_move(object, IBV_QPS_INIT),
				     EINVAL);
		if (strstr("destroy_sq destroy_rq", kind->destroy_command))
			assert_true(pinned_pages() > pinned);
		assert_ok(kind->destroy(object));
		assert_eq(live_objects(), live - 1);
		assert_eq(pinned_pages(), pinned);
	}
	assert_frames_pass();
}

/* The default table is unchained from the netdev's before it is destroyed. */
static void leave_a_table_chained(void)
{
	void *flow = assert_created(create_flow());
	uint64_t destroyed = commands_sent("destroy_flow_table");

	fail_next_command("modify_flow_table");
	assert_ok(destroy_flow(flow));
	assert_eq(commands_sent("destroy_flow_table"), destroyed);
}

static void unchaining_a_table(void)
{
	int64_t live;

	require_mlx5();
	require_verbena("forgets a table that it could not unchain");
	require_disruption();
	ethernet_open();
	live = live_objects();
	set_up();

	leave_a_table_chained();
	leave_a_table_chained();
	device_rebind_at_end();
	assert_ok(device_unbind());
	assert_eq(live_objects(), live);
}

static const struct object_kind *swept;

static void *create_swept(void)
{
	void *object = swept->create();

	/* ib_uverbs takes padding that it cannot read for an unknown request. */
	if (!object && errno == EOPNOTSUPP && swept->create == create_table)
		errno = EFAULT;
	return object;
}

static void destroy_swept(void *object)
{
	assert_ok(swept->destroy(object));
}

static void destroy_swept_flow(void *object)
{
	assert_ok(destroy_flow(object));
}

static void without_memory(void)
{
	require_mlx5();
	faults_prepare();
	set_up();
	for (const struct object_kind *kind = kinds; kind->create; kind++) {
		if (swept && swept->create == kind->create)
			continue;
		/* mlx5_core can leak a group that a second rule would join. */
		if (kind->create == create_flow)
			continue;
		swept = kind;
		faults_sweep(create_swept, destroy_swept);
	}
	faults_sweep(create_multicast_flow, destroy_swept_flow);
	faults_sweep(create_normal_flow, destroy_swept_flow);
	assert_frames_pass();
}

static void unbinding_under_an_application(void)
{
	int64_t live;

	require_mlx5();
	require_disruption();
	/* A first context makes mlx5_core test BlueFlame, with an SQ. */
	ethernet_open();
	live = live_objects();
	set_up();
	wq_start(wq);
	for (const struct object_kind *kind = kinds; kind->create; kind++)
		assert_created(kind->create());

	device_rebind_at_end();
	assert_ok(device_unbind());
	assert_cut_off(&nic);
	assert_eq(live_objects(), live);
}

static void without_optional_features(void)
{
	struct ibv_device_attr_ex limits;

	reload_without_capabilities("flow-steering rq-counter-set scatter-fcs");
	set_up();
	assert_ok(ibv_query_device_ex(nic.context, NULL, &limits));
	assert_eq(limits.raw_packet_caps & IBV_RAW_PACKET_CAP_SCATTER_FCS, 0);
	assert_eq(limits.device_cap_flags_ex &
			  (IBV_DEVICE_MANAGED_FLOW_STEERING |
			   IBV_DEVICE_RAW_SCATTER_FCS),
		  0);
	assert_refused(create_flow(), EOPNOTSUPP);

	qp_attr.comp_mask |= IBV_QP_INIT_ATTR_CREATE_FLAGS;
	qp_attr.create_flags = IBV_QP_CREATE_SCATTER_FCS;
	assert_refused(create_qp(), EOPNOTSUPP);
	wq_start(wq);

	/* The in-tree driver sends the command regardless. */
	if (driver_is_verbena())
		assert_true(!set_try_bind(qp, 0));
}

const struct test tests[] = {
	TEST(creating),
	TEST(changing),
	TEST(destroying),
	TEST(unchaining_a_table),
	TEST(without_memory),
	TEST(unbinding_under_an_application),
	TEST(without_optional_features),
	{},
};
