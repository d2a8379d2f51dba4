// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "hns.h"

const struct family hns_family = { hns_open, hns_unconnected_pair };

void require_hns(void)
{
	if (!is_hns())
		test_skip("needs an hns device");
}

void require_hip08(void)
{
	if (!is_hip08())
		test_skip("needs HIP08");
}

void require_hip09(void)
{
	if (!is_hns() || is_hip08())
		test_skip("needs HIP09");
}

struct nic hns_open(void)
{
	require_hns();
	return nic_open();
}

struct pair hns_unconnected_pair(enum ibv_qp_type transport)
{
	struct nic nic = hns_open();

	if (transport == XRC)
		require_hip09();
	return unconnected_pair(&nic, transport);
}

struct pair hns_pair(enum ibv_qp_type transport)
{
	struct pair pair = hns_unconnected_pair(transport);

	pair_connect(&pair, NULL);
	return pair;
}

void model_apply(const char *settings)
{
	char *rest = strdupa(settings);

	require_hns();
	require_model();
	while (rest) {
		const char *setting = strsep(&rest, " ");

		if (*setting)
			lab_set("%s", setting);
	}
}

void reload_with(const char *settings, const char *restore)
{
	require_hns();
	require_model();
	device_rebind_at_end();
	test_defer(model_apply, restore);
	model_apply(settings);
	device_rebind();
}

void isolate_faults(void)
{
	reload_with("", "clear-faults=1");
}

void refuse_next(const char *name)
{
	require_model();
	lab_set("fail-command=%s", name);
}
