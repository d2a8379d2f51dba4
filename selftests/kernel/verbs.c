// SPDX-License-Identifier: GPL-2.0
/* The kernel's verbs: loads the module in module/ once for each of its cases. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cases.h"
#include "lib/host.h"

#define MODULE		 "verbena_kverbs"
#define PARAMETER	 "/sys/module/" MODULE "/parameters/"
#define POLL_INTERVAL_US 20000

static void unload_module(const char *name)
{
	assert_ok(syscall(SYS_delete_module, name, 0));
}

/* Each kernel's module lies beside this program. */
static int open_module(void)
{
	char *folder = assert_created(realpath("/proc/self/exe", NULL));
	struct utsname kernel;
	char path[PATH_MAX];
	int fd;

	assert_ok(uname(&kernel));
	*strrchr(folder, '/') = '\0';
	snprintf(path, sizeof(path), "%s/%s-%s.ko", folder, MODULE,
		 kernel.release);
	free(folder);

	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT)
		test_skip("needs its module: make -C selftests/kernel/module");
	assert_ge(fd, 0);
	return fd;
}

static void start_case(const char *name)
{
	int fd = open_module();
	char parameters[256];

	snprintf(parameters, sizeof(parameters),
		 "device=%s gid_index=%d case=%s", device_name(), gid_index(),
		 name);
	assert_ok(syscall(SYS_finit_module, fd, parameters, 0));
	test_defer(unload_module, MODULE);
}

static void await_state(enum case_state wanted)
{
	enum case_state state;

	while ((state = read_number(PARAMETER "state")) < wanted) {
		test_wait_for(read_text(PARAMETER "report"));
		usleep(POLL_INTERVAL_US);
	}
	if (state == CASE_SKIPPED)
		test_skip("%s", read_text(PARAMETER "report"));
	if (state != wanted)
		fail_at(ASSERTION("in the kernel"), "%s",
			read_text(PARAMETER "report"));
}

static void await_new_device(const char *unused)
{
	(void)unused;
	device_wait_until_active();
}

static void run(const char *name, enum case_need need)
{
	bool is_mlx5 = !strcmp(driver_module(), "mlx5_ib");
	bool removes = need == NEEDS_RESET || need == NEEDS_UNBIND;

	if (need == NEEDS_VERBENA ||
	    need == (is_mlx5 ? NEEDS_VERBENA_ON_MLX5 : NEEDS_VERBENA_ON_HNS))
		require_verbena("is known to get this wrong");

	/* The module can reach all memory; see nic_pd() there. */
	require_disruption();
	if (need == NEEDS_RESET)
		test_defer(await_new_device, "");
	if (need == NEEDS_UNBIND)
		device_rebind_at_end();

	start_case(name);
	if (removes)
		await_state(CASE_AWAITS_REMOVAL);
	if (need == NEEDS_RESET)
		function_reset();
	if (need == NEEDS_UNBIND)
		assert_ok(device_unbind());
	await_state(CASE_PASSED);
}

#define DEFINE_CASE(name, need)   \
	static void name(void)    \
	{                         \
		run(#name, need); \
	}
KERNEL_CASES(DEFINE_CASE)

#define LIST_CASE(name, ...) TEST(name),

const struct test tests[] = {
	KERNEL_CASES(LIST_CASE)
	/* The end of the list. */
	{},
};
