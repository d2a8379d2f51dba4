/* SPDX-License-Identifier: GPL-2.0 */
/* Faults that lie in wait for a firmware command. Each strikes once. */
#ifndef NICSIM_CORE_FAULTS_H
#define NICSIM_CORE_FAULTS_H

#include "core/util.h"

#define FAULTS_MAX 32

enum fault_kind {
	FAULT_NONE,
	FAULT_FAIL, /* the command has no effect and returns a status */
	FAULT_DROP, /* the command is held back */
	FAULT_DELAY, /* the same, for a time */
	FAULT_FORGE, /* the command runs, and its reply is altered */
	FAULT_WRONG_TOKEN, /* the command runs, and its reply names another */
	FAULT_RESET, /* a reset begins as the command arrives */
};

struct fault {
	enum fault_kind kind;
	const char *command; /* NULL matches any */
	u32 countdown;
	u8 status;
	u32 delay_us;
	struct {
		u32 offset;
		u32 size;
		u8 bytes[8];
	} forgery;
};

struct faults {
	/* Set by the NIC. */
	const char *(*command_name)(unsigned int opcode); /* NULL if unknown */
	unsigned int opcode_limit;
	u8 default_status;

	struct fault armed[FAULTS_MAX];
	unsigned int count;
};

/* @spec is NAME[@N], and then what @kind needs after a colon. Returns 0 or -1. */
int faults_arm(struct faults *faults, enum fault_kind kind, const char *spec,
	       struct message *error);

/* Counts one command against every armed fault and returns its fate. */
struct fault faults_check(struct faults *faults, unsigned int opcode);

/* Alters @reply if @fault is a forgery that fits into it, and says so. */
bool fault_forge(const struct fault *fault, void *reply, size_t size);

#endif /* NICSIM_CORE_FAULTS_H */
