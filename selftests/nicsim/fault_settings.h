/* SPDX-License-Identifier: GPL-2.0 */
/* The ways in which every model can misbehave. docs/models.md describes them. */
#ifndef NICSIM_FAULT_SETTINGS_H
#define NICSIM_FAULT_SETTINGS_H

#include "core/faults.h"
#include "core/settings.h"

#define MISREPORTS_MAX 8

enum breakdown {
	BREAKDOWN_CRASH, /* firmware says so, and stops until the next reset */
	BREAKDOWN_DEATH, /* it stops without a word, and no reset helps */
	BREAKDOWN_RESTART, /* the device resets itself */
	BREAKDOWN_ALL_ONES, /* its registers can no longer be read */
};

/* A field in which firmware describes the device. The NIC interprets its place. */
struct limit {
	const char *name;
	u32 reply;
	u32 bit;
	u32 width;
};

struct misreport {
	const struct limit *limit;
	u32 value; /* it fits the field */
};

struct fault_ops {
	const struct limit *limits; /* ends with a row that has no name */
	void (*release_commands)(struct nic *nic);
	void (*break_down)(struct nic *nic, enum breakdown how);
	u32 (*count_objects)(struct nic *nic);
};

/* All of this outlasts a reset. */
struct nic_faults {
	struct faults commands;
	/* Apart, so that a command can both start a reset and be struck. */
	struct faults resets;
	struct misreport misreports[MISREPORTS_MAX];
	unsigned int misreport_count;
	u32 latency_us;
	u32 page_budget; /* 0 for the NIC's own */
	u32 storm_events; /* that are still to be posted */
	u64 held_vectors; /* a bit for each */
	bool holds_interrupts;
	u32 noted_objects;
	bool is_dead;
};

/* What is left of a budget of at most @most pages. */
u64 faults_pages_left(const struct nic_faults *faults, u64 most, u64 used);

/* As pci_interrupt(), for completion events, whose interrupts may be held. */
void faults_completion_interrupt(struct nic *nic, unsigned int vector);

/* For the NICs whose RDMA driver matches replies to commands itself. */
int use_wrong_token(struct nic *nic, const char *value, struct message *error);

#endif /* NICSIM_FAULT_SETTINGS_H */
