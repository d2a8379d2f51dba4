/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Making the EFA model misbehave; docs/models.md has the settings. Each
 * function skips the case on a real NIC, and a lasting setting goes back to
 * its default when the case ends.
 */
#ifndef SELFTESTS_EFA_MODEL_H
#define SELFTESTS_EFA_MODEL_H

#include "harness.h"

/* The statuses with which firmware refuses a command. */
enum firmware_status {
	FIRMWARE_NO_RESOURCES = 1,
	FIRMWARE_BAD_OPCODE = 2,
	FIRMWARE_UNSUPPORTED = 3,
	FIRMWARE_MALFORMED = 4,
	FIRMWARE_BAD_PARAMETER = 5,
	FIRMWARE_UNKNOWN_ERROR = 6,
	FIRMWARE_BUSY = 7,
};

void require_efa_model(void);

/*
 * The model looks for leaked objects at a reset, but not after a fault that
 * can cause leaks. A case with such a fault starts with this, to keep it apart
 * from the other cases.
 */
void model_isolate_case(void);

/* These two affect the next command called @name, and only that one. */
void model_fail_command(const char *name, enum firmware_status status);
void model_drop_command(const char *name);

/* Let firmware carry out and answer the commands that it dropped. */
void model_release_commands(void);

void model_raise_event(const char *kind);
void model_limit_pages(unsigned int budget);

/* The driver reads these at probe, so they leave the device unbound. */
void model_withdraw_capability(const char *name);
void model_set_api_version(const char *version);
void model_set_link_speed(unsigned int gbps);
void model_shorten_admin_timeout(void);

#endif
