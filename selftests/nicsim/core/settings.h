/* SPDX-License-Identifier: GPL-2.0 */
/* KEY=VALUE settings, from the command line or from a guest. */
#ifndef NICSIM_CORE_SETTINGS_H
#define NICSIM_CORE_SETTINGS_H

#include "core/util.h"

struct nic;

enum setting_time {
	SETTING_AT_START = BIT(0),
	SETTING_ON_THE_FLY = BIT(1),
	SETTING_ANY_TIME = SETTING_AT_START | SETTING_ON_THE_FLY,
};

struct setting {
	const char *key;
	enum setting_time times;
	/* Returns 0, or -1 with nothing changed and the valid values in @error. */
	int (*apply)(struct nic *nic, const char *value, struct message *error);
};

/* A table ends with a row that has no key. Every NIC has this one, and its own. */
extern const struct setting fault_settings[];

/* Returns 0, or -1 and @error. */
int settings_apply(const struct setting *settings, struct nic *nic,
		   const char *assignment, enum setting_time now,
		   struct message *error);

/* Returns the index of @value in @names, which may have gaps, or -1. */
int setting_choice(const char *value, const char *const *names, size_t count,
		   struct message *error);
/* Returns 0, or -1 with @number unchanged. */
int setting_number(const char *value, u32 max, u32 *number,
		   struct message *error);

#define SETTING_WORD_SIZE 64

/* Copies what fits of @value before its colon. Returns what follows that, or "". */
const char *setting_split(const char *value, char first[SETTING_WORD_SIZE]);

#endif /* NICSIM_CORE_SETTINGS_H */
