// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mlx5_host.h"

#define COMMANDS "/sys/kernel/debug/mlx5/%s/commands"

/* mlx5_core turns this status into FIRMWARE_ERRNO. */
#define STATUS_NO_RESOURCES 0xf

bool is_mlx5(void)
{
	return !strcmp(driver_module(), "mlx5_ib");
}

void require_mlx5(void)
{
	if (!is_mlx5())
		test_skip("needs an mlx5 device");
}

void require_clock_page(void)
{
	if (!file_exists("/sys/class/ptp"))
		test_skip("the kernel lacks PTP clocks");
}

uint64_t commands_sent(const char *name)
{
	char *folder = strdupa(name);

	for (char *letter = folder; *letter; letter++)
		*letter = toupper(*letter);
	if (!file_exists(COMMANDS, pci_address()))
		test_skip("needs mlx5_core's debugfs");
	return read_number(COMMANDS "/%s/n", pci_address(), folder);
}

void core_reload(void)
{
	require_mlx5();
	function_rebind();
}

static void reload_again(const char *unused __attribute__((unused)))
{
	core_reload();
}

void core_reload_at_end(void)
{
	require_mlx5();
	require_model();
	if (iommu_is_emulated() && netdev_name())
		test_skip("too many Ethernet buffers for an emulated IOMMU");
	test_defer(reload_again, "");
}

void isolate_case(void)
{
	require_mlx5();
	if (iommu_is_emulated())
		return;
	core_reload_at_end();
	core_reload();
}

void reload_without_capabilities(const char *names)
{
	char *rest = strdupa(names);

	core_reload_at_end();
	while (rest) {
		char withdraw[64];

		snprintf(withdraw, sizeof(withdraw), "no-cap=%s",
			 strsep(&rest, " "));
		lab_set_until_end(withdraw, withdraw + strlen("no-"));
	}
	core_reload();
}

void fail_command(const char *name, unsigned int nth)
{
	require_model();
	lab_set("fail-command=%s@%u:%d", name, nth, STATUS_NO_RESOURCES);
}

void fail_next_command(const char *name)
{
	fail_command(name, 1);
}
