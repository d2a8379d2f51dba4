// SPDX-License-Identifier: GPL-2.0
/*
 * Every way of losing the device while applications use it; with live firmware,
 * TEST_CYCLES times each. Every case needs the model.
 */
#include <stdio.h>
#include <time.h>

#include "lib/application.h"
#include "lib/endpoint.h"
#include "lib/mlx5_host.h"
#include "lib/random.h"

#define FUNCTION "/sys/bus/pci/devices/%s"

/* Applications are at another point of their work in each cycle. */
#define MOST_YIELDS 50

struct way {
	void (*take)(void);
	void (*give_back)(void);
};

static void unbind(void)
{
	assert_ok(device_unbind());
}

static void unload(void)
{
	run_program("rmmod %s", driver_module());
}

static void load(void)
{
	run_program("modprobe %s", driver_module());
	device_wait_until_active();
}

static void bind_function(void)
{
	if (!file_exists(FUNCTION "/driver", pci_address()))
		assert_ok(function_bind());
	function_configure();
}

static void unplug(void)
{
	assert_ok(write_text("1", FUNCTION "/remove", pci_address()));
}

static void plug(void)
{
	assert_ok(write_text("1", "/sys/bus/pci/rescan"));
	function_configure();
}

/* Each in the way that its PCI driver offers to operators. */
static void reset(void)
{
	if (is_efa() || is_hns())
		assert_ok(write_text("1", FUNCTION "/reset", pci_address()));
	else
		run_program("devlink dev reload pci/%s", pci_address());
}

/* The drivers recover by themselves, but not as often as cases ask. */
static void lift_recovery_limits(void)
{
	if (is_efa())
		tune_kernel("/sys/module/efa/parameters/max_restarts",
			    "1000000");
	if (is_mlx5())
		run_program(
			"devlink health set pci/%s reporter fw_fatal grace_period 0",
			pci_address());
}

static void crash(void)
{
	lab_set("firmware=crashed");
}

enum {
	UNBIND,
	UNLOAD,
	UNBIND_FUNCTION,
	UNPLUG,
	RESET,
	CRASH,
};

static const struct way ways[] = {
	[UNBIND] = { unbind, device_rebind },
	[UNLOAD] = { unload, load },
	[UNBIND_FUNCTION] = { function_unbind_if_bound, bind_function },
	[UNPLUG] = { unplug, plug },
	[RESET] = { reset, function_configure },
	[CRASH] = { crash, function_configure },
};

static double now(void)
{
	struct timespec time;

	assert_ok(clock_gettime(CLOCK_MONOTONIC, &time));
	return time.tv_sec + time.tv_nsec / 1e9;
}

static struct applications *start_and_warn(void)
{
	struct applications *all = applications_start();

	assert_ne(applications_pinned_pages(all), 0);
	for (int i = random_below(MOST_YIELDS); i; i--)
		test_wait_for("the moment to strike");
	applications_expect_trouble(all);
	return all;
}

/* Returns the seconds until the device had gone. */
static double take_from(struct applications *all, const struct way *way)
{
	ino_t incarnation = device_incarnation();
	double start = now();

	way->take();
	applications_await_cut_off(all);
	while (device_incarnation() == incarnation)
		test_wait_for("the device to go");
	return now() - start;
}

/* From whichever of the ways a failed case has stopped in. */
static void restore(const char *unused __attribute__((unused)))
{
	run_program("modprobe %s", driver_module());
	assert_ok(write_text("1", "/sys/bus/pci/rescan"));
	if (file_exists(FUNCTION "/driver", pci_address()) &&
	    !device_incarnation())
		assert_ok(device_bind());
	bind_function();
}

static void live_firmware(long index)
{
	unsigned long cycles = test_setting("TEST_CYCLES", 1);
	double longest = 0;

	require_model();
	require_verbena("is not held to this");
	test_defer(restore, "");
	if (index == CRASH)
		lift_recovery_limits();

	random_start(index);
	for (unsigned long cycle = 1; cycle <= cycles; cycle++) {
		struct applications *all;
		double seconds;

		test_step("cycle %lu", cycle);
		all = start_and_warn();
		seconds = take_from(all, &ways[index]);
		longest = seconds > longest ? seconds : longest;

		/* Pages that a reset caught in a command go after the device. */
		while (applications_pinned_pages(all))
			test_wait_for("the applications' pages to be unpinned");

		ways[index].give_back();
		assert_device_works();
		applications_finish(all);
	}
	printf("# cycles: %lu, the longest took %.1f s\n", cycles, longest);
}

static void revive(const char *unused __attribute__((unused)))
{
	lab_set("all-ones=off");
	/* Without these answers, mlx5_core neither recovers nor unbinds. */
	if (is_mlx5())
		lab_set("release-commands=1");
	lab_set("firmware=restarted");
	run_program("modprobe %s", driver_module());
	assert_ok(write_text("1", "/sys/bus/pci/rescan"));
	function_rebind();
}

/* hns's driver has time-outs of its own, and they are short. */
static void shorten_time_outs(void)
{
	if (is_hns())
		return;
	lab_set_until_end("admin-timeout-ms=2000", "admin-timeout-ms=0");
	function_rebind();
}

static void lose_broken_device(const char *breakdown, long index)
{
	struct applications *all;

	require_model();
	require_verbena("is not held to this");
	test_defer(revive, "");
	shorten_time_outs();

	random_start(index);
	all = start_and_warn();
	lab_set("%s", breakdown);
	printf("# it took %.1f s\n", take_from(all, &ways[index]));

	/* The others cannot stop a device, so they leave it what it may reach. */
	if (is_efa())
		assert_eq(applications_pinned_pages(all), 0);

	revive("");
	assert_device_works();
	applications_finish(all);
}

static void dead_firmware(long index)
{
	if (is_mlx5() && index != UNBIND)
		test_skip("mlx5_core waits for each of its own commands");
	lose_broken_device("firmware=dead", index);
}

/* The command queue answers, and each time says that the mailbox is busy. */
static void stuck_mailbox(void)
{
	if (!is_hns())
		test_skip("needs an hns device");
	lose_broken_device("delay-command=destroy_cq:3600000", UNBIND);
}

/* To a driver, this is a card that has been pulled out without notice. */
static void unplug_by_surprise(void)
{
	lose_broken_device("all-ones=on", UNPLUG);
}

static void unplug_during_recovery(void)
{
	lose_broken_device("firmware=crashed", UNPLUG);
}

const struct test tests[] = {
	TEST_WITH(live_firmware, "unbind", UNBIND),
	TEST_WITH(live_firmware, "unload", UNLOAD),
	TEST_WITH(live_firmware, "unbind_function", UNBIND_FUNCTION),
	TEST_WITH(live_firmware, "unplug", UNPLUG),
	TEST_WITH(live_firmware, "reset", RESET),
	TEST_WITH(live_firmware, "crash", CRASH),
	TEST_WITH(dead_firmware, "unbind", UNBIND),
	TEST_WITH(dead_firmware, "unplug", UNPLUG),
	TEST_WITH(dead_firmware, "reset", RESET),
	TEST(stuck_mailbox),
	TEST(unplug_by_surprise),
	TEST(unplug_during_recovery),
	{},
};
