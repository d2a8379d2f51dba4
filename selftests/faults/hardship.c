// SPDX-License-Identifier: GPL-2.0
/*
 * Honest firmware in hard times: slow, out of room, with a bad cable, or with
 * too much to tell. Every case needs the model.
 */
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/backing.h"
#include "lib/mlx5_host.h"
#include "lib/objects.h"
#include "lib/random.h"
#include "lib/tour.h"

#define FLAPS	     20
#define MOST_OBJECTS 1024

/* Enough for one of them to get the number that has become free. */
#define HEIRS 8

/* Together, more than any device has slots for commands. */
#define THREADS		    8
#define REFUSALS_PER_THREAD 12

static void every_command_is_slow(void)
{
	require_model();
	lab_set_until_end("fw-latency-us=2000", "fw-latency-us=0");
	assert_tour_succeeds();
}

static void await_port(const struct nic *nic, enum ibv_port_state state)
{
	struct ibv_port_attr port;

	do {
		test_wait_for("the port's state to follow the cable");
		assert_ok(ibv_query_port(nic->context, NIC_PORT, &port));
	} while (port.state != state);
}

static void the_link_flaps(void)
{
	struct pair pair = plain_pair();

	require_model();
	lab_set_until_end("link=down", "link=up");
	for (int i = 0; i < FLAPS; i++) {
		struct ibv_port_attr port;

		lab_set("link=up");
		assert_ok(ibv_query_port(pair.nic.context, NIC_PORT, &port));
		lab_set("link=down");
	}

	/* EFA tells its driver nothing of the cable. */
	if (!is_efa())
		await_port(&pair.nic, IBV_PORT_DOWN);
	lab_set("link=up");
	device_wait_until_active();
	assert_delivers(&pair, 100);
}

/* The application takes none of them, and its CQ goes in the middle. */
static void a_storm_of_completion_events(void)
{
	struct ibv_comp_channel *channel;
	struct ibv_qp_init_attr_ex attr;
	struct nic nic = nic_open();
	struct ibv_qp *qp;
	struct pair pair;

	lab_forget_faults_at_end();
	channel = assert_created(ibv_create_comp_channel(nic.context));
	attr = plain_defaults(&nic);
	attr.recv_cq = assert_created(
		ibv_create_cq(nic.context, QUEUE_DEPTH, NULL, channel, 0));
	qp = assert_created(ibv_create_qp_ex(nic.context, &attr));
	pair = plain_pair_of(&nic, qp, qp);

	assert_ok(ibv_req_notify_cq(attr.recv_cq, 0));
	lab_set("event-storm=%lu", test_setting("TEST_EVENTS", 5000));
	assert_delivers(&pair, 100);
	wait_until_readable(channel->fd, "the storm");
	assert_tour_succeeds();
	endpoint_destroy(&pair.sender);
	while (lab_try_set("check-struck=1"))
		test_wait_for("the storm to end");
	assert_device_works();
}

static struct ibv_cq *create_cq_on(const struct nic *nic,
				   struct ibv_comp_channel *channel)
{
	return assert_created(
		ibv_create_cq(nic->context, QUEUE_DEPTH, NULL, channel, 0));
}

static void cause_event(struct nic *nic, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr_ex attr = plain_defaults(nic);
	struct ibv_qp *qp;
	struct pair pair;

	attr.recv_cq = cq;
	qp = assert_created(ibv_create_qp_ex(nic->context, &attr));
	pair = plain_pair_of(nic, qp, qp);
	assert_ok(ibv_req_notify_cq(cq, 0));
	assert_delivers(&pair, 100);
	assert_ok(ibv_destroy_qp(qp));
}

/* During its creation, such an event would even name no CQ at all. */
static void an_event_spares_the_heir_of_its_cq(void)
{
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq, *witness;
	struct nic nic = nic_open();
	void *unused;

	require_verbena("passes the event on");
	if (is_mlx5())
		test_skip("the EQs are mlx5_core's");
	lab_forget_faults_at_end();
	channel = assert_created(ibv_create_comp_channel(nic.context));
	witness = create_cq_on(&nic, channel);

	lab_set("hold-interrupts=1");
	cq = create_cq_on(&nic, channel);
	cause_event(&nic, cq);
	assert_ok(ibv_destroy_cq(cq));
	for (int i = 0; i < HEIRS; i++)
		create_cq_on(&nic, channel);
	lab_set("clear-faults=1");

	cause_event(&nic, witness);
	assert_ok(ibv_get_cq_event(channel, &cq, &unused));
	assert_true(cq == witness);
}

static void restore_supply(const char *unused __attribute__((unused)))
{
	lab_set(is_mlx5() ? "object-budget=0" : "clear-faults=1");
	device_rebind();
}

/* On hns it is the driver that runs out of numbers. EFA has few enough. */
static void shorten_supply(void)
{
	static const char *const fields[] = { "log_pds", "log_cqs", "log_qps" };

	require_model();
	test_defer(restore_supply, "");
	assert_tour_succeeds();
	for (size_t i = 0; is_hns() && i < ARRAY_SIZE(fields); i++)
		lab_set("misreport=%s:6", fields[i]);
	if (is_hns())
		device_rebind();
	if (is_mlx5())
		lab_set("object-budget=64");
}

static struct ibv_qp_init_attr_ex plain;

static void *create_plain_qp(void)
{
	struct ibv_qp_init_attr_ex attr = plain;

	return ibv_create_qp_ex(plain.pd->context, &attr);
}

static void objects_run_out(void)
{
	static const struct object_kind kinds[] = {
		{ .create = object_create_pd, .destroy = object_destroy_pd },
		{ .create = object_create_cq, .destroy = object_destroy_cq },
		{ .create = create_plain_qp, .destroy = object_destroy_qp },
	};
	static void *objects[MOST_OBJECTS];
	struct pair pair;

	shorten_supply();
	pair = plain_pair();
	plain = plain_defaults(&pair.nic);
	objects_belong_to(&pair.nic);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		size_t count = 0;

		test_step("kind %zu", i);
		while ((objects[count] = kinds[i].create()))
			assert_true(++count < MOST_OBJECTS);
		assert_refused(kinds[i].create(), ENOMEM);

		assert_ok(kinds[i].destroy(objects[count - 1]));
		objects[count - 1] = assert_created(kinds[i].create());
		while (count)
			assert_ok(kinds[i].destroy(objects[--count]));
	}
	assert_delivers(&pair, 100);
}

static void *register_in_vain(void *pd)
{
	struct buffer region = buffer_of_small_pages(8);

	for (int i = 0; i < REFUSALS_PER_THREAD; i++)
		assert_true(!buffer_try_register(pd, &region, 0));
	return NULL;
}

/* mlx5's pool has keys that count against the budget, or that escape it. */
static void start_with_budget(unsigned int pages)
{
	char setting[32];

	require_model();
	device_rebind();
	snprintf(setting, sizeof(setting), "page-budget=%u", pages);
	lab_set_until_end(setting, "page-budget=0");
}

static void refusals_cost_no_command_slot(void)
{
	pthread_t threads[THREADS];
	struct nic nic;
	long pinned;

	start_with_budget(1);
	nic = nic_open();
	pinned = pinned_pages();
	for (int i = 0; i < THREADS; i++)
		assert_ok(pthread_create(&threads[i], NULL, register_in_vain,
					 nic.pd));
	for (int i = 0; i < THREADS; i++)
		assert_ok(pthread_join(threads[i], NULL));
	assert_eq(pinned_pages(), pinned);

	lab_set("page-budget=0");
	assert_tour_succeeds();
}

static void pages_run_out(void)
{
	struct buffer first = buffer_of_small_pages(60);
	struct buffer second = buffer_of_small_pages(60);
	uint8_t *huge = alloc_huge_pages(2);
	struct nic nic;
	long pinned;

	start_with_budget(100);
	nic = nic_open();
	assert_created(buffer_try_register(nic.pd, &first, 0));
	pinned = pinned_pages();
	/* The mailbox of hns gives no reason. */
	assert_refused(buffer_try_register(nic.pd, &second, 0),
		       is_hns() ? EIO : ENOMEM);
	assert_eq(pinned_pages(), pinned);

	assert_created(ibv_reg_mr(nic.pd, huge, 2 * HUGE_PAGE, 0));
	assert_ok(ibv_dereg_mr(first.mr));
	assert_created(buffer_try_register(nic.pd, &second, 0));
}

const struct test tests[] = {
	TEST(every_command_is_slow),
	TEST(the_link_flaps),
	TEST(a_storm_of_completion_events),
	TEST(an_event_spares_the_heir_of_its_cq),
	TEST(objects_run_out),
	TEST(refusals_cost_no_command_slot),
	TEST(pages_run_out),
	{},
};
