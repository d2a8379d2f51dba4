// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/faults.h"

#define ANY_COMMAND  "any"
#define MAX_DELAY_MS (3600 * 1000)

static const char *const syntax[FAULT_RESET + 1] = {
	[FAULT_FAIL] = "[:STATUS]",
	[FAULT_DELAY] = ":MS",
	[FAULT_FORGE] = ":OFFSET:HEX",
};

static bool parse_positive(const char *text, u64 max, u64 *number)
{
	return text && parse_number(text, max, number) && *number;
}

static bool parse_forgery(char *text, struct fault *fault)
{
	const char *offset_text = strsep(&text, ":");
	size_t digits = text ? strlen(text) : 0;
	u64 offset;

	if (!digits || digits % 2 ||
	    digits / 2 > sizeof(fault->forgery.bytes) ||
	    strspn(text, "0123456789abcdef") != digits ||
	    !parse_number(offset_text, UINT16_MAX, &offset))
		return false;
	fault->forgery.offset = offset;
	fault->forgery.size = digits / 2;
	for (u32 i = 0; i < fault->forgery.size; i++) {
		const char byte[] = { text[2 * i], text[2 * i + 1], '\0' };

		fault->forgery.bytes[i] = strtoul(byte, NULL, 16);
	}
	return true;
}

/* @text is what follows the first colon, or NULL. */
static bool parse_details(char *text, struct fault *fault)
{
	u64 number = fault->status;

	switch (fault->kind) {
	case FAULT_FAIL:
		if (text && !parse_positive(text, UINT8_MAX, &number))
			return false;
		fault->status = number;
		return true;
	case FAULT_DELAY:
		if (!parse_positive(text, MAX_DELAY_MS, &number))
			return false;
		fault->delay_us = number * 1000;
		return true;
	case FAULT_FORGE:
		return parse_forgery(text, fault);
	default:
		return !text;
	}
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
		    syntax[kind] ?: "");
	for (unsigned int opcode = 0; opcode < faults->opcode_limit; opcode++) {
		if (faults->command_name(opcode))
			message_add(error, " %s", faults->command_name(opcode));
	}
	return -1;
}

int faults_arm(struct faults *faults, enum fault_kind kind, const char *spec,
	       struct message *error)
{
	struct fault fault = { .kind = kind, .status = faults->default_status };
	char text[96], *details = text, *nth;
	u64 countdown = 1;
	const char *name;

	if (snprintf(text, sizeof(text), "%s", spec) >= (int)sizeof(text))
		return refuse(faults, kind, error);
	nth = strsep(&details, ":");
	name = strsep(&nth, "@");
	if ((nth && !parse_positive(nth, UINT32_MAX, &countdown)) ||
	    !parse_details(details, &fault) ||
	    !find_command(faults, name, &fault.command))
		return refuse(faults, kind, error);
	if (faults->count == FAULTS_MAX)
		return message_add(error, "%d faults are waiting already",
				   FAULTS_MAX);

	fault.countdown = countdown;
	faults->armed[faults->count++] = fault;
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

bool fault_forge(const struct fault *fault, void *reply, size_t size)
{
	if (fault->kind != FAULT_FORGE ||
	    !range_fits(fault->forgery.offset, fault->forgery.size, size))
		return false;
	memcpy((u8 *)reply + fault->forgery.offset, fault->forgery.bytes,
	       fault->forgery.size);
	return true;
}
