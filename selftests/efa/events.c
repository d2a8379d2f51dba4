// SPDX-License-Identifier: GPL-2.0
/* Asynchronous events, and firmware that dies. Every case needs the model. */
#include <pthread.h>
#include <unistd.h>

#include "lib/counters.h"
#include "lib/efa.h"
#include "lib/efa_model.h"
#include "lib/efa_uverbs.h"
#include "lib/host.h"

/* Events arrive in order, so this also waits for all the earlier ones. */
static void send_keep_alive(void)
{
	uint64_t before;

	counters_refresh();
	before = device_counter("keep_alive_rcvd");
	model_raise_event("keep-alive");
	while (device_counter("keep_alive_rcvd") == before)
		test_wait_for("the keep-alive to be counted");
	assert_eq(device_counter("keep_alive_rcvd"), before + 1);
}

static void keep_alives_are_counted(void)
{
	require_efa_model();
	for (int i = 0; i < 3; i++)
		send_keep_alive();
}

static void harmless_events_disturb_nothing(void)
{
	struct pair pair = srd_pair();

	model_raise_event("warning");
	model_raise_event("notification");
	send_keep_alive();
	assert_true(!is_readable(pair.nic.context->async_fd));
	assert_delivers(&pair, 100);
}

/* The halted device then stays, for the case to examine. */
static void forbid_restarts(void)
{
	tune_kernel("/sys/module/efa/parameters/max_restarts", "0");
}

static void assert_dead_until_rebind(const struct pair *pair,
				     const struct buffer *buffer)
{
	struct raw_context newcomer = { .file = raw_open_file() };
	struct ibv_port_attr port;
	uint64_t commands;

	assert_eq(take_async_event(pair->nic.context).event_type,
		  IBV_EVENT_DEVICE_FATAL);

	assert_ok(ibv_query_port(pair->nic.context, NIC_PORT, &port));
	assert_eq(port.state, IBV_PORT_DOWN);

	/* Failing fast means that nothing is even sent to firmware. */
	commands = firmware_commands();
	assert_refused(ibv_alloc_pd(pair->nic.context), ENODEV);
	assert_errno(raw_get_context(&newcomer.file, &newcomer.context),
		     ENODEV);
	assert_errno(qp_try_move(pair->sender.qp, IBV_QPS_ERR), ENODEV);
	assert_eq(firmware_commands(), commands);

	/* The application can let go of some objects, and keep the rest. */
	endpoint_destroy(&pair->sender);
	buffer_free(buffer);
	device_rebind();
	assert_eq(pinned_pages(), 0);
	assert_device_works();
}

static void fatal_event(void)
{
	struct buffer buffer;
	struct pair pair;

	require_verbena("only logs a fatal event");
	model_isolate_case();
	forbid_restarts();
	pair = srd_pair();
	buffer = buffer_alloc(pair.nic.pd, 1 << 16, REMOTE_READABLE);
	buffer_alloc(pair.nic.pd, 1 << 16, REMOTE_READABLE);

	model_raise_event("fatal");
	assert_dead_until_rebind(&pair, &buffer);
}

/* Only a function reset makes the model answer again. */
static void firmware_ignores_the_reset(void)
{
	struct buffer buffer;
	struct pair pair;

	require_verbena("leaves a device that it cannot reset as it is");
	model_isolate_case();
	forbid_restarts();
	pair = srd_pair();
	buffer = buffer_alloc(pair.nic.pd, 1 << 16, REMOTE_READABLE);

	lab_set("ignore-reads=1");
	model_raise_event("fatal");
	assert_dead_until_rebind(&pair, &buffer);
}

static void exit_while_firmware_refuses(const char *command, int refusals)
{
	uint64_t errors;
	pid_t child;

	counters_refresh();
	errors = device_counter("cmds_err");
	child = test_fork();
	if (!child) {
		struct pair pair = srd_pair();

		buffer_alloc(pair.nic.pd, 1 << 16, REMOTE_READABLE);
		for (int i = 1; i <= refusals; i++)
			lab_set("fail-command=%s@%d", command, i);
		_exit(0);
	}
	test_join(child);
	while (device_counter("cmds_err") < errors + refusals)
		test_wait_for("the child's objects to be destroyed");
}

static void refused_destroy_at_exit(long refusals)
{
	static const char *const commands[] = { "dereg_mr", "destroy_qp",
						"destroy_cq" };
	struct buffer buffer;
	struct pair pair;

	require_verbena("can leave objects behind, with a kernel warning");
	model_isolate_case();
	forbid_restarts();
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		test_step("%s", commands[i]);
		pair = srd_pair();
		buffer = buffer_alloc(pair.nic.pd, 4096, REMOTE_READABLE);
		exit_while_firmware_refuses(commands[i], refusals);
		if (refusals > 1)
			assert_dead_until_rebind(&pair, &buffer);
		else
			assert_delivers(&pair, 100);
	}
}

static void command_times_out(void)
{
	struct buffer buffer;
	struct pair pair;

	require_efa_model();
	require_verbena("tells no application of a dead admin queue");
	model_shorten_admin_timeout();
	forbid_restarts();
	device_rebind();
	pair = srd_pair();
	buffer = buffer_alloc(pair.nic.pd, 1 << 16, REMOTE_READABLE);

	model_drop_command("reg_mr");
	assert_refused(ibv_reg_mr(pair.nic.pd, buffer.data, buffer.size, 0),
		       ETIME);
	counters_refresh();
	assert_eq(device_counter("no_completion_cmds"), 1);
	assert_dead_until_rebind(&pair, &buffer);
}

static void *expect_no_device(void *context)
{
	assert_refused(ibv_alloc_pd(context), ENODEV);
	return NULL;
}

static void fatal_event_wakes_a_waiting_command(void)
{
	uint64_t commands;
	pthread_t caller;
	struct nic nic;

	require_verbena("only logs a fatal event");
	model_isolate_case();
	forbid_restarts();
	nic = efa_open();
	commands = firmware_commands();
	model_drop_command("alloc_pd");
	assert_ok(pthread_create(&caller, NULL, expect_no_device, nic.context));
	while (firmware_commands() == commands)
		test_wait_for("the command to be sent");

	model_raise_event("fatal");
	assert_ok(pthread_join(caller, NULL));
	counters_refresh();
	assert_eq(device_counter("no_completion_cmds"), 0);
}

static void unbind_outlasts_firmware(long ignores)
{
	struct pair pair;

	require_efa_model();
	require_verbena("blocks an unbind until every application has left");
	model_shorten_admin_timeout();
	device_rebind();
	pair = srd_pair();
	buffer_alloc(pair.nic.pd, 1 << 16, REMOTE_READABLE);

	if (ignores)
		model_drop_command("dereg_mr");
	else
		model_fail_command("dereg_mr", FIRMWARE_UNKNOWN_ERROR);
	assert_ok(device_unbind());
	assert_eq(pinned_pages(), 0);
	device_rebind();
	assert_device_works();
}

const struct test tests[] = {
	TEST(keep_alives_are_counted),
	TEST(harmless_events_disturb_nothing),
	TEST(fatal_event),
	TEST(fatal_event_wakes_a_waiting_command),
	TEST(firmware_ignores_the_reset),
	TEST(command_times_out),
	TEST_WITH(refused_destroy_at_exit, "once", 1),
	TEST_WITH(refused_destroy_at_exit, "twice", 2),
	TEST_WITH(unbind_outlasts_firmware, "that_refuses", false),
	TEST_WITH(unbind_outlasts_firmware, "that_is_silent", true),
	{},
};
