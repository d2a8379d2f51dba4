// SPDX-License-Identifier: GPL-2.0
/*
 * Every way of losing the device while applications use it, TEST_CYCLES times
 * each. Every case needs the model.
 */
#include <stdio.h>
#include <time.h>

#include "lib/application.h"
#include "lib/endpoint.h"
#include "lib/host.h"
#include "lib/random.h"

#define FUNCTION "/sys/bus/pci/devices/%s"

/* Applications are at another point of their work in each cycle. */
#define MOST_YIELDS 50

struct way {
	void (*take)(void);
	/* Also restores the host after a case that has failed half-way. */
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

enum {
	UNBIND,
	UNLOAD,
	UNBIND_FUNCTION,
	UNPLUG,
	RESET,
};

static const struct way ways[] = {
	[UNBIND] = { unbind, device_rebind },
	[UNLOAD] = { unload, load },
	[UNBIND_FUNCTION] = { function_unbind_if_bound, bind_function },
	[UNPLUG] = { unplug, plug },
	[RESET] = { reset, function_configure },
};

static const struct way *way_of(const char *name)
{
	return &ways[*name - '0'];
}

static void restore(const char *name)
{
	way_of(name)->give_back();
}

static double now(void)
{
	struct timespec time;

	assert_ok(clock_gettime(CLOCK_MONOTONIC, &time));
	return time.tv_sec + time.tv_nsec / 1e9;
}

/* Returns the seconds that it took to lose the device. */
static double cycle(const struct way *way)
{
	struct applications *all = applications_start();
	double seconds;

	assert_ne(applications_pinned_pages(all), 0);
	for (int i = random_below(MOST_YIELDS); i; i--)
		test_wait_for("the moment to strike");

	applications_expect_trouble(all);
	seconds = now();
	way->take();
	applications_await_cut_off(all);
	seconds = now() - seconds;
	assert_eq(applications_pinned_pages(all), 0);

	way->give_back();
	assert_device_works();
	applications_finish(all);
	return seconds;
}

static void live_firmware(long index)
{
	unsigned long cycles = test_setting("TEST_CYCLES", 2);
	double longest = 0;

	require_model();
	test_defer(restore, (char[]){ '0' + index, '\0' });
	random_start(index);
	for (unsigned long i = 1; i <= cycles; i++) {
		double seconds;

		test_step("cycle %lu", i);
		seconds = cycle(&ways[index]);
		longest = seconds > longest ? seconds : longest;
	}
	printf("# cycles: %lu, the longest loss took %.1f s\n", cycles,
	       longest);
}

const struct test tests[] = {
	TEST_WITH(live_firmware, "unbind", UNBIND),
	TEST_WITH(live_firmware, "unload", UNLOAD),
	TEST_WITH(live_firmware, "unbind_function", UNBIND_FUNCTION),
	TEST_WITH(live_firmware, "unplug", UNPLUG),
	TEST_WITH(live_firmware, "reset", RESET),
	{},
};
