// SPDX-License-Identifier: GPL-2.0
/* The queue of asynchronous events (AENQ), and those of completion events. */
#include "efa/command.h"

/* The first write tells the device that the ring is ready. */
void efa_aenq_doorbell(struct efa *efa, u32 value)
{
	struct efa_aenq *aenq = &efa->aenq;
	u16 count = value - aenq->consumed;

	/* An interrupt handler may still be at work when the device is reset. */
	if (!aenq->ring.depth)
		return;
	if (count > aenq->ring.index - aenq->consumed) {
		host_violation(
			efa->host,
			"AENQ doorbell %u is ahead of the %u events posted",
			value, aenq->ring.index);
		return;
	}
	aenq->consumed += count;
	aenq->started = true;
}

bool efa_aenq_post(struct efa *efa, enum efa_aenq_group group)
{
	struct efa_aenq *aenq = &efa->aenq;
	struct efa_aenq_entry entry = {
		.group = htole16(group),
		.flags = efa_ring_phase(&aenq->ring),
	};

	if (!aenq->started || !(aenq->enabled_groups & BIT(group)))
		return true;
	if (aenq->ring.index - aenq->consumed == aenq->ring.depth)
		return false;

	trace_number(host_begin_event(efa->host, "async-event"), "group",
		     group);
	trace_end(efa->host->trace);
	if (group == EFA_AENQ_FATAL)
		efa->state.leaks_excused = true;
	if (pci_dma_publish(&efa->nic.pci, "the AENQ",
			    efa_ring_address(&aenq->ring), &entry,
			    sizeof(entry),
			    offsetof(struct efa_aenq_entry, flags)))
		efa_management_interrupt(efa, aenq->vector);
	aenq->ring.index++;
	return true;
}

static void post_completion_event(struct efa *efa, struct efa_eq *eq,
				  u16 cq_number)
{
	struct efa_eq_entry entry = {
		.flags = htole32(efa_ring_phase(&eq->ring) |
				 field_prep(EFA_EQE_TYPE, EFA_EQE_COMPLETION)),
		.cqn = htole16(cq_number),
	};

	pci_dma_publish(&efa->nic.pci, "an EQ", efa_ring_address(&eq->ring),
			&entry, sizeof(entry), 0);
	eq->ring.index++;
}

/*
 * An EQ has no consumer index, but a driver arms it only once it is empty. So
 * events wait for that, and no application can make an EQ overflow.
 */
void efa_eq_deliver(struct efa *efa, struct efa_eq *eq)
{
	u32 *storm = &efa->nic.faults.storm_events;
	u32 posted = 0;

	if (!eq->armed)
		return;
	for (u32 slot = 0; slot < EFA_MAX_CQ && posted < eq->ring.depth;
	     slot++) {
		struct efa_cq *cq = table_get(&efa->objects[EFA_CQS], slot);

		if (cq && cq->eq == eq && cq->event_due) {
			cq->event_due = false;
			post_completion_event(efa, eq, cq->number);
			posted++;
			if (*storm && !eq->storm_cq)
				eq->storm_cq = cq->number;
		}
	}
	for (; *storm && eq->storm_cq && posted < eq->ring.depth; posted++) {
		post_completion_event(efa, eq, eq->storm_cq);
		--*storm;
	}
	if (!*storm)
		eq->storm_cq = 0;
	if (posted) {
		eq->armed = false;
		faults_completion_interrupt(&efa->nic, eq->vector);
	}
}

void efa_eq_doorbell(struct efa *efa, u32 value)
{
	u32 number = field_get(EFA_EQ_DOORBELL_EQN, value);
	struct efa_eq *eq =
		table_get(&efa->objects[EFA_EQS], number - EFA_EQ_BASE);

	if (eq) {
		eq->armed = value & EFA_EQ_DOORBELL_ARM;
		efa_eq_deliver(efa, eq);
	} else if (number - EFA_EQ_BASE >= EFA_MAX_EQ &&
		   !efa->state.is_misled) {
		/* A late interrupt handler may arm an EQ that has just gone. */
		host_violation(efa->host,
			       "doorbell for EQ %#x, which never existed",
			       number);
	}
}

enum efa_admin_status efa_create_eq(struct efa_command *command)
{
	const struct efa_cmd_create_eq *in = &command->in.create_eq;
	struct efa_ring ring = {
		.address = le64toh(in->address),
		.depth = le16toh(in->depth),
		.entry_size =
			field_get(EFA_EQ_ENTRY_WORDS, in->format) * sizeof(u32),
	};
	struct efa_eq *eq;
	u32 slot;

	if (!efa_has(command->efa, EFA_HAS_EVENT_QUEUES))
		return efa_violation(command, "event queues were not offered");
	if (in->reserved || in->format & ~EFA_EQ_ENTRY_WORDS)
		return efa_reserved_violation(command);
	if (!is_power_of_2(ring.depth) || ring.depth > EFA_MAX_EQ_DEPTH ||
	    ring.entry_size != sizeof(struct efa_eq_entry))
		return efa_violation(command,
				     "bad ring of %u entries of %u bytes",
				     ring.depth, ring.entry_size);
	if (in->vector >= EFA_VECTORS ||
	    le32toh(in->events) != EFA_EQ_COMPLETIONS)
		return efa_violation(command, "bad vector %u or events %#x",
				     in->vector, le32toh(in->events));

	eq = table_alloc(&command->efa->objects[EFA_EQS], sizeof(*eq), &slot);
	if (!eq)
		return EFA_ADMIN_NO_RESOURCES;
	eq->ring = ring;
	eq->number = EFA_EQ_BASE + slot;
	eq->vector = in->vector;
	command->out.number.number = htole16(eq->number);
	return EFA_ADMIN_OK;
}

/* At shutdown, drivers destroy EQs that CQs still use. Those fall silent. */
void efa_free_eq(struct efa *efa, u32 slot)
{
	const struct efa_eq *eq = table_get(&efa->objects[EFA_EQS], slot);

	for (u32 cq_slot = 0; cq_slot < EFA_MAX_CQ; cq_slot++) {
		struct efa_cq *cq = table_get(&efa->objects[EFA_CQS], cq_slot);

		if (cq && cq->eq == eq)
			cq->eq = NULL;
	}
	table_free(&efa->objects[EFA_EQS], slot);
}

enum efa_admin_status efa_destroy_eq(struct efa_command *command)
{
	const struct efa_eq *eq;

	if (command->in.number.reserved)
		return efa_reserved_violation(command);
	eq = efa_find(command, EFA_EQS, le16toh(command->in.number.number));
	if (!eq)
		return EFA_ADMIN_BAD_PARAMETER;
	efa_free_eq(command->efa, eq->number - EFA_EQ_BASE);
	return EFA_ADMIN_OK;
}
