// SPDX-License-Identifier: GPL-2.0
/*
 * Ends the kernel under busy applications. No case returns, so each runs only
 * in the lab and with TEST_SHUTDOWN=1, and suite/test_stress.py judges it.
 */
#include <fcntl.h>
#include <linux/reboot.h>
#include <stdio.h>
#include <string.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/application.h"
#include "lib/host.h"
#include "lib/random.h"

static void require_permission(void)
{
	require_model();
	if (!test_setting("TEST_SHUTDOWN", 0))
		test_skip("ends the kernel; set TEST_SHUTDOWN=1 to run it");
}

static void end_kernel(int how, const char *breakdown)
{
	applications_expect_trouble(applications_start());
	if (breakdown)
		lab_set("%s", breakdown);
	lab_mark("shutdown");
	assert_ok(reboot(how));
}

static void power_off(void)
{
	require_permission();
	end_kernel(LINUX_REBOOT_CMD_POWER_OFF, NULL);
}

static void power_off_with_dead_firmware(void)
{
	require_permission();
	end_kernel(LINUX_REBOOT_CMD_POWER_OFF, "firmware=dead");
}

/* The files lie in the working directory. The new kernel gets AFTER_KEXEC=1. */
static void load_kernel(void)
{
	char options[1024];
	int image, initramfs;

	image = open("kernel-image", O_RDONLY | O_CLOEXEC);
	initramfs = open("initramfs", O_RDONLY | O_CLOEXEC);
	assert_ge(image, 0);
	assert_ge(initramfs, 0);
	snprintf(options, sizeof(options), "%s AFTER_KEXEC=1",
		 read_text("/proc/cmdline"));
	assert_ok(syscall(SYS_kexec_file_load, image, initramfs,
			  strlen(options) + 1, options, 0));
}

static void kexec(void)
{
	require_permission();
	if (!read_number("/sys/kernel/kexec_loaded"))
		load_kernel();
	end_kernel(LINUX_REBOOT_CMD_KEXEC, NULL);
}

const struct test tests[] = {
	TEST(power_off),
	TEST(power_off_with_dead_firmware),
	TEST(kexec),
	{},
};
