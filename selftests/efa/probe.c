// SPDX-License-Identifier: GPL-2.0
/* Binding to firmware that is old or unwell. Every case needs the model. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/counters.h"
#include "lib/efa.h"
#include "lib/efa_model.h"
#include "lib/efa_uverbs.h"
#include "lib/host.h"

#define DEFAULT_GBPS 100

/* 0.2 added a checksum to completions, and 0.3 a longer command format. */
static void older_api(long minor)
{
	model_set_api_version(minor == 1 ? "0.1" : "0.2");
	device_rebind();
	assert_device_works();
}

static void withdraw_all(const char *const *names)
{
	for (; *names; names++)
		model_withdraw_capability(*names);
	device_rebind();
}

static void without_optional_queries(void)
{
	struct raw_context raw;

	withdraw_all((const char *[]){ "host-info", "queue-attr-2", NULL });
	raw = raw_open();
	assert_eq(raw.context.inline_buf_size_ex, raw.context.inline_buf_size);
	assert_device_works();
}

static void without_send_queue_rules(void)
{
	struct uverbs file;

	withdraw_all((const char *[]){ "tx-batch", "min-sq-depth", NULL });

	/* The first libraries sent no driver data at all. */
	file = raw_open_file();
	assert_ok(uverbs_get_context(&file, NULL));
	assert_device_works();
}

static void without_event_queues(void)
{
	struct raw_context raw;
	struct raw_cq cq;

	withdraw_all((const char *[]){ "event-queues", "cq-doorbell", NULL });
	raw = raw_open();
	assert_eq(raw.device.device_caps &
			  EFA_QUERY_DEVICE_CAPS_CQ_NOTIFICATIONS,
		  0);
	assert_device_works();

	cq = raw_cq_defaults(&raw);
	assert_ok(raw_create_cq(&raw, &cq, NULL));
	assert_eq(cq.response.comp_mask & EFA_CREATE_CQ_RESP_DB_OFF, 0);
}

static void channel_without_event_queues(void)
{
	struct raw_context raw;
	struct raw_cq cq;

	require_efa_model();
	require_verbena("crashes on a completion channel without event queues");
	withdraw_all((const char *[]){ "event-queues", NULL });
	raw = raw_open();
	cq = raw_cq_defaults(&raw);
	cq.request.flags = EFA_CREATE_CQ_WITH_COMPLETION_CHANNEL;
	assert_errno(raw_create_cq(&raw, &cq, NULL), EOPNOTSUPP);
}

/* Firmware gives a rate, and the port must show lanes that add up to it. */
static void link_speed(long gbps)
{
	if (gbps)
		model_set_link_speed(gbps);
	else
		model_withdraw_capability("link-speed");
	device_rebind();
	assert_eq(read_number("/sys/class/infiniband/%s/ports/1/rate",
			      device_name()),
		  gbps ?: DEFAULT_GBPS);
}

/* An old libefa leaks mappings, which would block the next in-tree unbind. */
static void assert_device_works_for_a_child(void)
{
	pid_t pid = test_fork();

	if (!pid) {
		assert_device_works();
		exit(EXIT_SUCCESS);
	}
	test_join(pid);
}

/*
 * Not counting the last few, with which ib_core reads the port's counters: in
 * Linux 6.12 it leaks them if that fails.
 */
static uint64_t commands_of_a_probe(void)
{
	uint64_t after_probe = firmware_commands();

	port_counter("tx_pkts");
	return after_probe - (firmware_commands() - after_probe);
}

static void each_command_fails_in_turn(void)
{
	uint64_t commands, failures = 0;

	model_isolate_case();
	commands = commands_of_a_probe();

	for (unsigned int nth = 1; nth <= commands; nth++) {
		char command[16];

		test_step("command %u", nth);
		device_unbind_if_bound();
		snprintf(command, sizeof(command), "any@%u", nth);
		model_fail_command(command, FIRMWARE_NO_RESOURCES);

		/* The driver can do without some, such as the host's details. */
		if (device_bind()) {
			assert_refused(nic_try_context(), ENODEV);
			failures++;
		} else {
			assert_device_works_for_a_child();
		}
	}
	assert_ge(failures, commands / 2);
	device_rebind();
	assert_device_works();
}

const struct test tests[] = {
	TEST_WITH(older_api, "0_1", 1),
	TEST_WITH(older_api, "0_2", 2),
	TEST(without_optional_queries),
	TEST(without_send_queue_rules),
	TEST(without_event_queues),
	TEST(channel_without_event_queues),
	TEST_WITH(link_speed, "unreported", 0),
	TEST_WITH(link_speed, "25", 25),
	TEST_WITH(link_speed, "400", 400),
	TEST(each_command_fails_in_turn),
	{},
};
