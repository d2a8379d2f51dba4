// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "core/settings.h"

static void list_keys(const struct setting *settings, struct message *error)
{
	for (; settings->key; settings++)
		message_add(error, " %s", settings->key);
}

static int refuse_key(const struct setting *settings, const char *key,
		      size_t length, struct message *error)
{
	message_add(error, "unknown setting '%.*s'; valid keys:",
		    (int)min_u64(length, 64), key);
	list_keys(settings, error);
	list_keys(fault_settings, error);
	return -1;
}

static const struct setting *find_key(const struct setting *settings,
				      const char *key, size_t length)
{
	for (; settings->key; settings++) {
		if (strlen(settings->key) == length &&
		    !memcmp(settings->key, key, length))
			return settings;
	}
	return NULL;
}

int settings_apply(const struct setting *settings, struct nic *nic,
		   const char *assignment, enum setting_time now,
		   struct message *error)
{
	size_t length = strcspn(assignment, "=");
	const struct setting *setting =
		find_key(settings, assignment, length) ?:
			find_key(fault_settings, assignment, length);
	struct message reason = {};
	const char *value;

	if (!setting)
		return refuse_key(settings, assignment, length, error);
	if (!(setting->times & now))
		return message_add(error, "%s can only be set %s", setting->key,
				   now == SETTING_AT_START ?
					   "while a guest runs" :
					   "at the start");

	value = assignment[length] ? assignment + length + 1 : "";
	if (setting->apply(nic, value, &reason))
		return message_add(error, "bad value '%.64s' for %s; %s", value,
				   setting->key, reason.text);
	return 0;
}

int setting_choice(const char *value, const char *const *names, size_t count,
		   struct message *error)
{
	for (size_t i = 0; i < count; i++) {
		if (names[i] && !strcmp(names[i], value))
			return i;
	}
	message_add(error, "valid values:");
	for (size_t i = 0; i < count; i++) {
		if (names[i])
			message_add(error, " %s", names[i]);
	}
	return -1;
}

int setting_number(const char *value, u32 max, u32 *number,
		   struct message *error)
{
	u64 parsed;

	if (!parse_number(value, max, &parsed))
		return message_add(error, "valid values: 0 to %u", max);
	*number = parsed;
	return 0;
}

const char *setting_split(const char *value, char first[SETTING_WORD_SIZE])
{
	size_t length = strcspn(value, ":");

	snprintf(first, SETTING_WORD_SIZE, "%.*s", (int)length, value);
	return value[length] ? value + length + 1 : "";
}
