// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "efa.h"
#include "efa_model.h"
#include "host.h"

#define SETTING_SIZE 64

void require_efa_model(void)
{
	require_efa();
	require_model();
}

void model_isolate_case(void)
{
	require_efa_model();
	device_rebind_at_end();
	device_rebind();
}

void model_fail_command(const char *name, enum firmware_status status)
{
	require_efa_model();
	lab_set("fail-command=%s:%d", name, status);
}

void model_drop_command(const char *name)
{
	require_efa_model();
	lab_set("drop-command=%s", name);
}

void model_release_commands(void)
{
	lab_set("release-commands=1");
}

void model_raise_event(const char *kind)
{
	require_efa_model();
	lab_set("async-event=%s", kind);
}

void model_limit_pages(unsigned int budget)
{
	char setting[SETTING_SIZE];

	require_efa_model();
	snprintf(setting, sizeof(setting), "page-budget=%u", budget);
	lab_set_until_end(setting, "page-budget=0");
}

static void set_while_unbound(const char *setting, const char *restore)
{
	require_efa_model();
	device_rebind_at_end();
	device_unbind_if_bound();
	lab_set_until_end(setting, restore);
}

void model_withdraw_capability(const char *name)
{
	char withdraw[SETTING_SIZE], offer[SETTING_SIZE];

	snprintf(withdraw, sizeof(withdraw), "no-cap=%s", name);
	snprintf(offer, sizeof(offer), "cap=%s", name);
	set_while_unbound(withdraw, offer);
}

void model_set_api_version(const char *version)
{
	char setting[SETTING_SIZE];

	snprintf(setting, sizeof(setting), "api-version=%s", version);
	set_while_unbound(setting, "api-version=0.3");
}

void model_set_link_speed(unsigned int gbps)
{
	char setting[SETTING_SIZE];

	snprintf(setting, sizeof(setting), "link-gbps=%u", gbps);
	set_while_unbound(setting, "link-gbps=200");
}

void model_shorten_admin_timeout(void)
{
	set_while_unbound("admin-timeout-ms=1000", "admin-timeout-ms=0");
}
