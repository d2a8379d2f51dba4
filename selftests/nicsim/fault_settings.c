// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "nic.h"

#define MAX_LATENCY_US (3600U * 1000 * 1000)

static bool is_one(const char *value, struct message *error)
{
	static const char *const names[] = { "1" };

	return !setting_choice(value, names, ARRAY_SIZE(names), error);
}

static int fail_command(struct nic *nic, const char *value,
			struct message *error)
{
	return faults_arm(&nic->faults.commands, FAULT_FAIL, value, error);
}

static int drop_command(struct nic *nic, const char *value,
			struct message *error)
{
	return faults_arm(&nic->faults.commands, FAULT_DROP, value, error);
}

static int delay_command(struct nic *nic, const char *value,
			 struct message *error)
{
	return faults_arm(&nic->faults.commands, FAULT_DELAY, value, error);
}

static int forge_reply(struct nic *nic, const char *value,
		       struct message *error)
{
	return faults_arm(&nic->faults.commands, FAULT_FORGE, value, error);
}

int use_wrong_token(struct nic *nic, const char *value, struct message *error)
{
	return faults_arm(&nic->faults.commands, FAULT_WRONG_TOKEN, value,
			  error);
}

static int release_commands(struct nic *nic, const char *value,
			    struct message *error)
{
	if (!is_one(value, error))
		return -1;
	nic->type->fault_ops->release_commands(nic);
	return 0;
}

static int check_struck(struct nic *nic, const char *value,
			struct message *error)
{
	if (!is_one(value, error))
		return -1;
	if (nic->faults.commands.count || nic->faults.resets.count ||
	    nic->faults.storm_events)
		return message_add(error, "a fault is still waiting");
	return 0;
}

void faults_completion_interrupt(struct nic *nic, unsigned int vector)
{
	if (nic->faults.holds_interrupts && vector < PCI_MAX_VECTORS)
		nic->faults.held_vectors |= BIT(vector);
	else
		pci_interrupt(&nic->pci, vector);
}

static int hold_interrupts(struct nic *nic, const char *value,
			   struct message *error)
{
	if (!is_one(value, error))
		return -1;
	nic->faults.holds_interrupts = true;
	return 0;
}

static void release_interrupts(struct nic *nic)
{
	for (unsigned int vector = 0; vector < PCI_MAX_VECTORS; vector++) {
		if (nic->faults.held_vectors & BIT(vector))
			pci_interrupt(&nic->pci, vector);
	}
	nic->faults.held_vectors = 0;
	nic->faults.holds_interrupts = false;
}

static int clear_faults(struct nic *nic, const char *value,
			struct message *error)
{
	if (!is_one(value, error))
		return -1;
	nic->faults.commands.count = 0;
	nic->faults.resets.count = 0;
	nic->faults.misreport_count = 0;
	nic->faults.storm_events = 0;
	release_interrupts(nic);
	return 0;
}

/* Unlike the checks at unload, this one knows no excuses. */
static int audit_objects(struct nic *nic, const char *value,
			 struct message *error)
{
	static const char *const names[] = {
		[false] = "note", [true] = "check"
	};
	int checks = setting_choice(value, names, ARRAY_SIZE(names), error);
	u32 count = nic->type->fault_ops->count_objects(nic);

	if (checks < 0)
		return -1;
	if (!checks)
		nic->faults.noted_objects = count;
	if (count > nic->faults.noted_objects)
		return message_add(error, "there are %u objects, and were %u",
				   count, nic->faults.noted_objects);
	return 0;
}

static int set_latency(struct nic *nic, const char *value,
		       struct message *error)
{
	return setting_number(value, MAX_LATENCY_US, &nic->faults.latency_us,
			      error);
}

static int set_event_storm(struct nic *nic, const char *value,
			   struct message *error)
{
	return setting_number(value, UINT32_MAX, &nic->faults.storm_events,
			      error);
}

static int set_page_budget(struct nic *nic, const char *value,
			   struct message *error)
{
	return setting_number(value, UINT32_MAX, &nic->faults.page_budget,
			      error);
}

u64 faults_pages_left(const struct nic_faults *faults, u64 most, u64 used)
{
	u64 budget = min_u64(faults->page_budget ?: most, most);

	return budget - min_u64(budget, used);
}

static int break_firmware(struct nic *nic, const char *value,
			  struct message *error)
{
	static const char *const names[] = {
		[BREAKDOWN_CRASH] = "crashed",
		[BREAKDOWN_DEATH] = "dead",
		[BREAKDOWN_RESTART] = "restarted",
	};
	int how = setting_choice(value, names, ARRAY_SIZE(names), error);

	if (how < 0)
		return -1;
	trace_string(host_begin_event(nic->pci.host, "firmware"), "state",
		     value);
	trace_end(nic->pci.host->trace);
	nic->faults.is_dead = how == BREAKDOWN_DEATH;
	nic->pci.ignores_resets = nic->faults.is_dead;
	nic->type->fault_ops->break_down(nic, how);
	return 0;
}

static int set_all_ones(struct nic *nic, const char *value,
			struct message *error)
{
	static const char *const names[] = { [false] = "off", [true] = "on" };
	int is_on = setting_choice(value, names, ARRAY_SIZE(names), error);

	if (is_on < 0)
		return -1;
	nic->pci.reads_all_ones = is_on;
	if (is_on)
		nic->type->fault_ops->break_down(nic, BREAKDOWN_ALL_ONES);
	return 0;
}

static const struct limit *find_limit(const struct limit *limits,
				      const char *name, struct message *error)
{
	for (const struct limit *limit = limits; limit->name; limit++) {
		if (!strcmp(limit->name, name))
			return limit;
	}
	message_add(error, "valid values: FIELD:N with FIELD one of:");
	for (; limits->name; limits++)
		message_add(error, " %s", limits->name);
	return NULL;
}

static int misreport(struct nic *nic, const char *value, struct message *error)
{
	struct nic_faults *faults = &nic->faults;
	char name[SETTING_WORD_SIZE];
	const char *number = setting_split(value, name);
	struct misreport lie = {
		.limit = find_limit(nic->type->fault_ops->limits, name, error),
	};

	if (!lie.limit || setting_number(number, UINT32_MAX, &lie.value, error))
		return -1;
	if (faults->misreport_count == MISREPORTS_MAX)
		return message_add(error, "%d fields are misreported already",
				   MISREPORTS_MAX);

	if (lie.limit->width < 32)
		lie.value = min_u64(lie.value, BIT(lie.limit->width) - 1);
	faults->misreports[faults->misreport_count++] = lie;
	return 0;
}

const struct setting fault_settings[] = {
	{ "all-ones", SETTING_ON_THE_FLY, set_all_ones },
	{ "check-struck", SETTING_ON_THE_FLY, check_struck },
	{ "clear-faults", SETTING_ON_THE_FLY, clear_faults },
	{ "delay-command", SETTING_ANY_TIME, delay_command },
	{ "drop-command", SETTING_ANY_TIME, drop_command },
	{ "event-storm", SETTING_ON_THE_FLY, set_event_storm },
	{ "fail-command", SETTING_ANY_TIME, fail_command },
	{ "firmware", SETTING_ON_THE_FLY, break_firmware },
	{ "forge-reply", SETTING_ANY_TIME, forge_reply },
	{ "fw-latency-us", SETTING_ANY_TIME, set_latency },
	{ "hold-interrupts", SETTING_ON_THE_FLY, hold_interrupts },
	{ "misreport", SETTING_ANY_TIME, misreport },
	{ "objects", SETTING_ON_THE_FLY, audit_objects },
	{ "page-budget", SETTING_ANY_TIME, set_page_budget },
	{ "release-commands", SETTING_ON_THE_FLY, release_commands },
	{},
};
