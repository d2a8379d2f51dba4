// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "core/faults.h"

#define ANY_COMMAND "any"

/* Cuts "<separator>NUMBER" off the end of @spec, if it is there. */
static bool take_suffix(char *spec, char separator, u64 max, u64 *number)
{
	char *suffix = strrchr(spec, separator);

	if (!suffix)
		return true;
	*suffix = '\0';
	return parse_number(suffix + 1, max, number) && *number;
}

static bool find_command(const struct faults *faults, const char *name,
			 const char **command)
{
	for (unsigned int opcode = 0; opcode < faults->opcode_limit; opcode++) {
		*command = faults->command_name(opcode);
		if (*command && !strcmp(*command, name))
			return true;
	}
	*command = NULL;
	return !strcmp(name, ANY_COMMAND);
}

static int refuse(const struct faults *faults, enum fault_kind kind,
		  struct message *error)
{
	message_add(error,
		    "valid values: NAME[@N]%s with NAME one of: " ANY_COMMAND,
		    kind == FAULT_FAIL ? "[:STATUS]" : "");
	for (unsigned int opcode = 0; opcode < faults->opcode_limit; opcode++) {
		if (faults->command_name(opcode))
			message_add(error, " %s", faults->command_name(opcode));
	}
	return -1;
}

int faults_arm(struct faults *faults, enum fault_kind kind, const char *spec,
	       struct message *error)
{
	u64 status = faults->default_status;
	const char *command;
	u64 countdown = 1;
	char name[64];

	if (snprintf(name, sizeof(name), "%s", spec) >= (int)sizeof(name) ||
	    (kind == FAULT_FAIL &&
	     !take_suffix(name, ':', UINT8_MAX, &status)) ||
	    !take_suffix(name, '@', UINT32_MAX, &countdown) ||
	    !find_command(faults, name, &command))
		return refuse(faults, kind, error);
	if (faults->count == FAULTS_MAX)
		return message_add(error, "%d faults are waiting already",
				   FAULTS_MAX);

	faults->armed[faults->count++] = (struct fault){
		.kind = kind,
		.command = command,
		.countdown = countdown,
		.status = status,
	};
	return 0;
}

struct fault faults_check(struct faults *faults, unsigned int opcode)
{
	const char *command = faults->command_name(opcode);
	struct fault struck = { .kind = FAULT_NONE };
	unsigned int kept = 0;

	for (unsigned int i = 0; i < faults->count; i++) {
		struct fault fault = faults->armed[i];
		bool matches = !fault.command || fault.command == command;

		/* Of two faults that are due, the second takes the next command. */
		if (matches && fault.countdown == 1 &&
		    struck.kind == FAULT_NONE) {
			struck = fault;
			continue;
		}
		if (matches && fault.countdown > 1)
			fault.countdown--;
		faults->armed[kept++] = fault;
	}
	faults->count = kept;
	return struck;
}
