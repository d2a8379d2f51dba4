// SPDX-License-Identifier: GPL-2.0
/* A client of ib_core that runs one case on one device when it is loaded. */
#include <linux/module.h>

#include "harness.h"

static char *device = "";
module_param(device, charp, 0444);
MODULE_PARM_DESC(device, "The RDMA device to test");

unsigned int gid_index;
module_param(gid_index, uint, 0444);
MODULE_PARM_DESC(gid_index, "The GID that traffic loops back through");

static char *case_name = "";
module_param_named(case, case_name, charp, 0444);
MODULE_PARM_DESC(case, "The case to run");

module_param_named(state, case_state, int, 0444);
MODULE_PARM_DESC(state, "Output: an enum case_state");

module_param_string(report, case_report, REPORT_SIZE, 0444);
MODULE_PARM_DESC(report, "Output: what the case waits for, or why it ended");

#define LIST_CASE(name, ...) { #name, name },

static const struct {
	const char *name;
	void (*body)(void);
} cases[] = { KERNEL_CASES(LIST_CASE) LIST_CASE(time_data_path) };

/* Set once, when the case has started. */
struct ib_device *nic;
static bool removed;

void await_removal(void)
{
	WRITE_ONCE(case_state, CASE_AWAITS_REMOVAL);
	wait_until(READ_ONCE(removed));
}

static int add_device(struct ib_device *candidate)
{
	int err = -EINVAL;

	if (nic || strcmp(dev_name(&candidate->dev), device))
		return -EOPNOTSUPP;

	nic = candidate;
	for (int i = 0; i < ARRAY_SIZE(cases); i++)
		if (!strcmp(cases[i].name, case_name))
			err = case_start(cases[i].body);
	if (err)
		nic = NULL;
	return err;
}

/* ib_core lets a client use the device until this returns. */
static void remove_device(struct ib_device *leaving, void *data)
{
	if (READ_ONCE(case_state) != CASE_AWAITS_REMOVAL)
		case_abandon();
	WRITE_ONCE(removed, true);
	case_join();
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

static int __init kverbs_init(void)
{
	int err = ib_register_client(&client);

	if (err || nic)
		return err;

	ib_unregister_client(&client);
	return -ENODEV;
}

static void __exit kverbs_exit(void)
{
	case_abandon();
	ib_unregister_client(&client);
}

module_init(kverbs_init);
module_exit(kverbs_exit);

MODULE_DESCRIPTION("Tests of an RDMA driver's kernel verbs");
MODULE_LICENSE("GPL");
