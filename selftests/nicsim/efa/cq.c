// SPDX-License-Identifier: GPL-2.0
/* Completion queues. Each is several rings, of which a work queue uses one. */
#include "efa/command.h"

#define FORMAT_BITS \
	(EFA_CQ_ENTRY_WORDS | EFA_CQ_SOURCE_GID | EFA_CQ_64_BIT_REQ_ID)

static enum efa_admin_status check_shape(struct efa_command *command,
					 const struct efa_ring *ring)
{
	const struct efa_cmd_create_cq *in = &command->in.create_cq;

	if (in->mode & ~EFA_CQ_INTERRUPTS || in->format & ~FORMAT_BITS ||
	    in->reserved || in->lkey || (in->eqn && !in->mode))
		return efa_reserved_violation(command);
	if (ring->entry_size != EFA_CQE_WIDE_SIZE &&
	    (ring->entry_size != EFA_CQE_SIZE ||
	     in->format & EFA_CQ_SOURCE_GID))
		return efa_violation(command,
				     "entries of %u bytes do not suit this CQ",
				     ring->entry_size);
	if (le16toh(in->sub_cqs) != EFA_SUB_CQS)
		return efa_violation(command, "%u sub-CQs, not %d",
				     le16toh(in->sub_cqs), EFA_SUB_CQS);

	/* Applications choose the rest, and drivers pass it on. */
	if (!is_power_of_2(ring->depth) || ring->address % sizeof(u32))
		return EFA_ADMIN_BAD_PARAMETER;
	if (in->format & EFA_CQ_64_BIT_REQ_ID &&
	    !efa_has(command->efa, EFA_HAS_64_BIT_REQ_ID))
		return EFA_ADMIN_BAD_PARAMETER;
	return EFA_ADMIN_OK;
}

static void describe_cq(const struct efa_cq *cq,
			struct efa_reply_create_cq *out)
{
	out->cqn = htole16(cq->number);
	out->sub_cq_depth = htole16(cq->rings[0].depth);
	if (cq->has_doorbell) {
		out->doorbell = htole32(efa_doorbell_offset(
			cq->uar, EFA_DOORBELL_CQ, cq->number - EFA_CQ_BASE));
		out->flags = htole32(EFA_CQ_DOORBELL_VALID);
	}
}

enum efa_admin_status efa_create_cq(struct efa_command *command)
{
	const struct efa_cmd_create_cq *in = &command->in.create_cq;
	struct efa_ring ring = {
		.address = le64toh(in->address),
		.depth = le16toh(in->sub_cq_depth),
		.entry_size =
			field_get(EFA_CQ_ENTRY_WORDS, in->format) * sizeof(u32),
	};
	enum efa_admin_status status = check_shape(command, &ring);
	struct efa_eq *eq = NULL;
	struct efa_domain *uar;
	struct efa_cq *cq;
	u32 slot;

	if (status)
		return status;
	uar = efa_find(command, EFA_UARS, le16toh(in->uar));
	if (in->mode & EFA_CQ_INTERRUPTS)
		eq = efa_find(command, EFA_EQS, le16toh(in->eqn));
	if (!uar || (in->mode & EFA_CQ_INTERRUPTS && !eq))
		return EFA_ADMIN_BAD_PARAMETER;
	cq = table_alloc(&command->efa->objects[EFA_CQS], sizeof(*cq), &slot);
	if (!cq)
		return EFA_ADMIN_NO_RESOURCES;

	for (int i = 0; i < EFA_SUB_CQS; i++) {
		cq->rings[i] = ring;
		ring.address += ring.depth * ring.entry_size;
	}
	cq->number = EFA_CQ_BASE + slot;
	cq->uar = uar;
	cq->eq = eq;
	cq->reports_source = in->format & EFA_CQ_SOURCE_GID;
	cq->has_64_bit_ids = in->format & EFA_CQ_64_BIT_REQ_ID;
	cq->has_doorbell = eq ||
			   efa_offers_now(command->efa, EFA_HAS_CQ_DOORBELL);
	uar->users++;
	describe_cq(cq, &command->out.create_cq);
	return EFA_ADMIN_OK;
}

void efa_free_cq(struct efa *efa, u32 slot)
{
	struct efa_cq *cq = table_get(&efa->objects[EFA_CQS], slot);

	cq->uar->users--;
	table_free(&efa->objects[EFA_CQS], slot);
}

enum efa_admin_status efa_destroy_cq(struct efa_command *command)
{
	const struct efa_cq *cq;

	if (command->in.number.reserved)
		return efa_reserved_violation(command);
	cq = efa_find(command, EFA_CQS, le16toh(command->in.number.number));
	if (!cq)
		return EFA_ADMIN_BAD_PARAMETER;
	if (cq->users)
		return efa_busy(command, cq->number, cq->users);
	efa_free_cq(command->efa, cq->number - EFA_CQ_BASE);
	return EFA_ADMIN_OK;
}

/*
 * The doorbell says how many entries were read, but not from which ring. A ring
 * is known to be full only if the others cannot account for the unread ones.
 */
static bool is_surely_full(const struct efa_cq *cq, u8 sub_cq)
{
	u32 elsewhere = 0;

	for (int i = 0; i < EFA_SUB_CQS; i++) {
		if (i != sub_cq)
			elsewhere += cq->most_unread[i];
	}
	return cq->has_doorbell &&
	       cq->unread >= elsewhere + cq->rings[sub_cq].depth;
}

static void trace_overflow(struct efa *efa, struct efa_cq *cq,
			   const struct efa_cqe *lost)
{
	struct trace *trace;

	if (cq->overflowing)
		return;
	cq->overflowing = true;
	trace = host_begin_event(efa->host, "cq-overflow");
	trace_number(trace, "cq", cq->number);
	trace_number(trace, "qp", le16toh(lost->qpn));
	trace_end(trace);
}

static void notify_if_armed(struct efa *efa, struct efa_cq *cq)
{
	if (!cq->armed || !cq->unread || !cq->eq)
		return;
	cq->armed = false;
	cq->event_due = true;
	efa_eq_deliver(efa, cq->eq);
}

bool efa_cq_post(struct efa *efa, struct efa_cq *cq, u8 sub_cq,
		 struct efa_cqe *cqe)
{
	struct efa_ring *ring = &cq->rings[sub_cq];

	if (is_surely_full(cq, sub_cq)) {
		trace_overflow(efa, cq, cqe);
		return false;
	}
	cqe->flags |= efa_ring_phase(ring);
	if (!pci_dma_publish(&efa->nic.pci, "a CQ", efa_ring_address(ring), cqe,
			     ring->entry_size, 0))
		return false;

	ring->index++;
	cq->unread++;
	cq->most_unread[sub_cq]++;
	cq->overflowing = false;
	notify_if_armed(efa, cq);
	return true;
}

bool efa_cq_doorbell(struct efa *efa, struct efa_cq *cq, u32 value)
{
	u32 read_before = -cq->unread;
	u16 count;

	for (int i = 0; i < EFA_SUB_CQS; i++)
		read_before += cq->rings[i].index;
	count = field_get(EFA_DOORBELL_INDEX, value) - read_before;
	if (count > cq->unread)
		return false;

	cq->unread -= count;
	for (int i = 0; i < EFA_SUB_CQS; i++)
		cq->most_unread[i] = min_u64(cq->most_unread[i], cq->unread);
	if (value & EFA_CQ_DOORBELL_ARM) {
		cq->armed = true;
		notify_if_armed(efa, cq);
	}
	return true;
}
