// SPDX-License-Identifier: GPL-2.0
/*
 * The doorbell BAR. Applications write to it directly, so nothing that arrives
 * here is a violation, and a page acts only on the queues of its own UAR.
 */
#include "efa/efa.h"

#define OFFSET_UAR  GENMASK(23, 16)
#define OFFSET_KIND GENMASK(15, 12)
#define OFFSET_WORD GENMASK(11, 2)

/* No doorbell is at the start of a page, where a lost offset would point. */
#define FIRST_WORD 16

static_assert(!((EFA_DOORBELL_BAR_SIZE - EFA_GUEST_PAGE) & ~OFFSET_UAR));

u32 efa_doorbell_offset(const struct efa_domain *uar,
			enum efa_doorbell_kind kind, u32 slot)
{
	return field_prep(OFFSET_UAR, uar->number - EFA_UAR_BASE) |
	       field_prep(OFFSET_KIND, kind) |
	       field_prep(OFFSET_WORD, FIRST_WORD * (kind + 1) + slot);
}

static bool advance(u32 *posted, const struct efa_ring *ring, u32 value,
		    u32 max_batch)
{
	u16 count = field_get(EFA_DOORBELL_INDEX, value) - *posted;

	if (count > max_batch || *posted + count - ring->index > ring->depth)
		return false;
	*posted += count;
	return true;
}

static bool ring_work_queue(struct efa *efa, struct efa_qp *qp,
			    enum efa_doorbell_kind kind, u32 value)
{
	u32 batch = UINT16_MAX;
	bool valid;

	if (qp->qp.state == QP_RESET)
		return false;
	if (efa_has(efa, EFA_HAS_TX_BATCH))
		batch = EFA_MAX_TX_BATCH * EFA_WQE_SIZE / qp->sq.entry_size;

	if (kind == EFA_DOORBELL_SQ)
		valid = advance(&qp->sq_posted, &qp->sq, value, batch);
	else
		valid = advance(&qp->rq_posted, &qp->rq, value, UINT16_MAX);

	if (!valid)
		qp_set_state(&qp->qp, QP_ERR);
	else if (kind == EFA_DOORBELL_SQ || qp->qp.state == QP_ERR)
		qp_kick(&qp->qp);
	return valid;
}

static bool ring_doorbell(struct efa *efa, u64 offset, u32 value)
{
	const struct efa_domain *uar = table_get(&efa->objects[EFA_UARS],
						 field_get(OFFSET_UAR, offset));
	u32 kind = field_get(OFFSET_KIND, offset);
	u32 slot = field_get(OFFSET_WORD, offset) - FIRST_WORD * (kind + 1);

	if (kind == EFA_DOORBELL_CQ) {
		struct efa_cq *cq = table_get(&efa->objects[EFA_CQS], slot);

		return cq && cq->uar == uar && cq->has_doorbell &&
		       efa_cq_doorbell(efa, cq, value);
	}
	if (kind == EFA_DOORBELL_SQ || kind == EFA_DOORBELL_RQ) {
		struct efa_qp *qp = table_get(&efa->objects[EFA_QPS], slot);

		return qp && qp->uar == uar &&
		       ring_work_queue(efa, qp, kind, value);
	}
	return false;
}

void efa_doorbell_write(struct pci_function *pci, u64 offset, u32 value)
{
	static const char event[] = "bad-doorbell";
	struct trace *trace;

	if (ring_doorbell(efa_of_pci(pci), offset, value) ||
	    !host_may_report(pci->host, event))
		return;
	trace = host_begin_event(pci->host, event);
	trace_number(trace, "offset", offset);
	trace_number(trace, "value", value);
	trace_end(trace);
}
