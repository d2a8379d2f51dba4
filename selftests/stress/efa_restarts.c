// SPDX-License-Identifier: GPL-2.0
/* The EFA driver restarts a device that has failed. Every case needs the model. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/efa.h"
#include "lib/efa_model.h"
#include "lib/host.h"

#define MAX_RESTARTS "/sys/module/efa/parameters/max_restarts"

static int follow_kernel_log(void)
{
	int log = open("/dev/kmsg", O_RDONLY | O_CLOEXEC);

	assert_ge(log, 0);
	assert_eq(lseek(log, 0, SEEK_END), 0);
	return log;
}

/* Returns the restarts that the driver has announced until then. */
static int await_message(int log, const char *text)
{
	char record[8192] = "";
	int restarts = 0;

	test_step("awaiting '%s'", text);
	while (!strstr(record, text)) {
		ssize_t length = read(log, record, sizeof(record) - 1);

		assert_ge(length, 0);
		record[length] = '\0';
		restarts += !!strstr(record, "restarting the device");
	}
	return restarts;
}

static void prepare_for_restarts(void)
{
	require_efa_model();
	require_verbena("never restarts a device");
	model_isolate_case();
}

static void survive_a_fatal_event(void)
{
	ino_t incarnation = device_incarnation();

	model_raise_event("fatal");
	await_successor(incarnation);
	assert_device_works();
}

enum breakdown {
	FATAL_EVENT,
	LOST_COMMAND,
	IGNORED_RESET,
};

static void restarts_after(long breakdown)
{
	ino_t incarnation;
	struct pair pair;

	prepare_for_restarts();
	if (breakdown == LOST_COMMAND) {
		model_shorten_admin_timeout();
		device_rebind();
	}
	incarnation = device_incarnation();
	pair = srd_pair();
	buffer_alloc(pair.nic.pd, 1 << 16, REMOTE_READABLE);

	if (breakdown == IGNORED_RESET)
		lab_set("ignore-reads=1");
	if (breakdown == LOST_COMMAND) {
		model_drop_command("alloc_pd");
		assert_refused(ibv_alloc_pd(pair.nic.context), ETIME);
	} else {
		model_raise_event("fatal");
	}

	await_successor(incarnation);
	assert_cut_off(&pair.nic);
	assert_device_works();
}

static void a_failed_restart_is_repeated(void)
{
	int log;

	prepare_for_restarts();
	log = follow_kernel_log();
	model_fail_command("get_feature", FIRMWARE_UNKNOWN_ERROR);
	survive_a_fatal_event();
	assert_eq(await_message(log, "driven by Verbena"), 2);
}

static void restarts_are_bounded(void)
{
	struct ibv_port_attr port;
	struct nic nic;
	int log;

	prepare_for_restarts();
	tune_kernel(MAX_RESTARTS, "1");
	log = follow_kernel_log();
	survive_a_fatal_event();

	nic = nic_open();
	model_raise_event("fatal");
	assert_eq(await_message(log, "giving up"), 1);
	assert_ok(ibv_query_port(nic.context, NIC_PORT, &port));
	assert_eq(port.state, IBV_PORT_DOWN);
	assert_refused(ibv_alloc_pd(nic.context), ENODEV);

	/* This starts the count again. */
	device_rebind();
	survive_a_fatal_event();
}

static void a_reset_revives_the_device(void)
{
	int log;

	prepare_for_restarts();
	tune_kernel(MAX_RESTARTS, "1");
	log = follow_kernel_log();
	model_fail_command("get_feature", FIRMWARE_UNKNOWN_ERROR);
	model_raise_event("fatal");
	assert_eq(await_message(log, "giving up"), 1);
	assert_refused(nic_try_context(), ENODEV);

	assert_ok(write_text("1", "/sys/bus/pci/devices/%s/reset",
			     pci_address()));
	device_wait_until_active();
	assert_device_works();
}

const struct test tests[] = {
	TEST_WITH(restarts_after, "fatal_event", FATAL_EVENT),
	TEST_WITH(restarts_after, "lost_command", LOST_COMMAND),
	TEST_WITH(restarts_after, "ignored_reset", IGNORED_RESET),
	TEST(a_failed_restart_is_repeated),
	TEST(restarts_are_bounded),
	TEST(a_reset_revives_the_device),
	{},
};
