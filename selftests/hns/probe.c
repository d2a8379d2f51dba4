// SPDX-License-Identifier: GPL-2.0
/*
 * A command of the probe fails. There must be no device then, and nothing left
 * in firmware that is in the way of the next probe.
 */
#include "lib/hns.h"

/* "@N" picks a later command of that name, so that there is more to undo. */
static const char *const on_both[] = {
	"hardware_version",    "firmware_version",
	"set_globals",	       "switch@2",
	"capabilities",	       "resources",
	"timer_resources",     "assign_resources",
	"set_geometry",	       "create_ceq@2",
	"create_aeq",	       "clear_doorbell_list",
	"set_qp_timer_page@2", "set_cq_timer_page@2",
	"set_link_table",
};

static const char *const on_hip08[] = {
	"set_cq_table", "create_cq",   "set_qp_table", "set_scc_table",
	"scc_clear@3",	"modify_qp@5", "set_mac",
};

static const char *const on_hip09[] = {
	"functions",
	"set_entry_size@2",
	"set_address_page@2",
};

static void fail_each(const char *const *commands, size_t count)
{
	require_model();
	device_rebind_at_end();
	test_defer(model_apply, "clear-faults=1");
	assert_ok(device_unbind());
	for (size_t i = 0; i < count; i++) {
		test_step("%s", commands[i]);
		refuse_next(commands[i]);
		assert_errno(device_bind(), ENODEV);
	}
	device_rebind();
	assert_device_works();
}

static void common_commands(void)
{
	require_hns();
	if (is_hip08())
		require_verbena("leaves its reserved QPs in firmware");
	fail_each(on_both, ARRAY_SIZE(on_both));
}

static void commands_of_the_revision(void)
{
	require_hns();
	if (is_hip08())
		fail_each(on_hip08, ARRAY_SIZE(on_hip08));
	else
		fail_each(on_hip09, ARRAY_SIZE(on_hip09));
}

const struct test tests[] = {
	TEST(common_commands),
	TEST(commands_of_the_revision),
	{},
};
