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
	FAULT_RESET, /* a reset begins as the command arrives */
};

struct fault {
	enum fault_kind kind;
	const char *command; /* NULL matches any */
	u32 countdown;
	u8 status;
};

struct faults {
	/* Set by the NIC. */
	const char *(*command_name)(unsigned int opcode); /* NULL if unknown */
	unsigned int opcode_limit;
	u8 default_status;

	struct fault armed[FAULTS_MAX];
	unsigned int count;
};

/* @spec is NAME[@N], and for FAULT_FAIL also [:STATUS]. Returns 0 or -1. */
int faults_arm(struct faults *faults, enum fault_kind kind, const char *spec,
	       struct message *error);

/* Counts one command against every armed fault and returns its fate. */
struct fault faults_check(struct faults *faults, unsigned int opcode);

#endif /* NICSIM_CORE_FAULTS_H */
