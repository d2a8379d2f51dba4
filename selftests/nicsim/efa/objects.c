// SPDX-License-Identifier: GPL-2.0
/* The tables of firmware objects, and the two that are no more than a number. */
#include "efa/command.h"

static void free_pd(struct efa *efa, u32 slot)
{
	table_free(&efa->objects[EFA_PDS], slot);
}

static void free_uar(struct efa *efa, u32 slot)
{
	table_free(&efa->objects[EFA_UARS], slot);
}

static const struct {
	const char *name;
	u32 count;
	void (*free)(struct efa *efa, u32 slot);
	u32 base; /* QPs and MRs are numbered in ways of their own */
} kinds[EFA_KIND_COUNT] = {
	[EFA_QPS] = { "QP", EFA_MAX_QP, efa_free_qp, 0 },
	[EFA_CQS] = { "CQ", EFA_MAX_CQ, efa_free_cq, EFA_CQ_BASE },
	[EFA_MRS] = { "MR", EFA_MAX_MR, efa_free_mr, 0 },
	[EFA_AHS] = { "AH", EFA_MAX_AH, efa_free_ah, EFA_AH_BASE },
	[EFA_EQS] = { "EQ", EFA_MAX_EQ, efa_free_eq, EFA_EQ_BASE },
	[EFA_PDS] = { "PD", EFA_MAX_PD, free_pd, EFA_PD_BASE },
	[EFA_UARS] = { "UAR", EFA_MAX_UAR, free_uar, EFA_UAR_BASE },
};

void efa_objects_release(struct efa *efa)
{
	for (int kind = 0; kind < EFA_KIND_COUNT; kind++) {
		struct table *table = &efa->objects[kind];

		for (u32 slot = 0; table->used; slot++) {
			if (table_get(table, slot))
				kinds[kind].free(efa, slot);
		}
		table_release(table);
	}
}

void efa_objects_reset(struct efa *efa)
{
	efa_objects_release(efa);
	for (int kind = 0; kind < EFA_KIND_COUNT; kind++)
		table_init(&efa->objects[kind], kinds[kind].count);
}

void efa_check_no_objects(struct efa *efa, const char *when)
{
	struct message left = {};

	for (int kind = 0; kind < EFA_KIND_COUNT; kind++) {
		if (efa->objects[kind].used)
			message_add(&left, "%s%u %s", *left.text ? ", " : "",
				    efa->objects[kind].used, kinds[kind].name);
	}
	if (*left.text && !efa->state.leaks_excused)
		host_violation(efa->host, "objects left %s: %s", when,
			       left.text);
}

void *efa_find(struct efa_command *command, enum efa_kind kind, u32 number)
{
	void *object = table_get(&command->efa->objects[kind],
				 number - kinds[kind].base);

	if (!object)
		efa_violation(command, "%s %#x does not exist",
			      kinds[kind].name, number);
	return object;
}

static enum efa_admin_status alloc_domain(struct efa_command *command,
					  enum efa_kind kind)
{
	struct efa_domain *domain;
	u32 slot;

	domain = table_alloc(&command->efa->objects[kind], sizeof(*domain),
			     &slot);
	if (!domain)
		return EFA_ADMIN_NO_RESOURCES;
	domain->number = kinds[kind].base + slot;
	command->out.number.number = htole16(domain->number);
	return EFA_ADMIN_OK;
}

static enum efa_admin_status dealloc_domain(struct efa_command *command,
					    enum efa_kind kind)
{
	struct efa_domain *domain;

	if (command->in.number.reserved)
		return efa_reserved_violation(command);
	domain = efa_find(command, kind, le16toh(command->in.number.number));
	if (!domain)
		return EFA_ADMIN_BAD_PARAMETER;
	if (domain->users)
		return efa_busy(command, domain->number, domain->users);
	kinds[kind].free(command->efa, domain->number - kinds[kind].base);
	return EFA_ADMIN_OK;
}

enum efa_admin_status efa_alloc_pd(struct efa_command *command)
{
	return alloc_domain(command, EFA_PDS);
}

enum efa_admin_status efa_dealloc_pd(struct efa_command *command)
{
	return dealloc_domain(command, EFA_PDS);
}

enum efa_admin_status efa_alloc_uar(struct efa_command *command)
{
	return alloc_domain(command, EFA_UARS);
}

enum efa_admin_status efa_dealloc_uar(struct efa_command *command)
{
	return dealloc_domain(command, EFA_UARS);
}
