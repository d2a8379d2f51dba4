// SPDX-License-Identifier: GPL-2.0
/* Doorbells and direct WQEs. Applications write them, so nothing is a violation. */
#include <string.h>

#include "hns/hns.h"

#define ALL_BYTES UINT64_MAX

static void report(struct hns *hns, u32 bar, u64 offset, const u8 *data,
		   u32 size)
{
	static const char event[] = "bad-doorbell";
	struct trace *trace;

	if (!host_may_report(hns->host, event))
		return;
	trace = host_begin_event(hns->host, event);
	trace_number(trace, "bar", bar);
	trace_number(trace, "offset", offset);
	trace_hex(trace, "data", data, size);
	trace_end(trace);
}

bool hns_advance(struct hns_work_queue *queue, u16 producer)
{
	if ((u16)(producer - queue->consumer) > queue->depth)
		return false;
	queue->producer = producer;
	return true;
}

bool hns_read_record(struct hns *hns, u64 shifted_address, u32 *value)
{
	u64 size = sizeof(__le32);
	const u8 *record = pci_dma_find(&hns->nic.pci, "a doorbell record",
					shifted_address << HNS_RECORD_SHIFT,
					DMA_READ, &size);

	/* The guest is running, so it must be one load. */
	if (!record || size != sizeof(__le32) || (uintptr_t)record % size)
		return false;
	*value = le32toh(
		__atomic_load_n((const __le32 *)record, __ATOMIC_ACQUIRE));
	return true;
}

/* A QP in error takes its indices only from the driver. */
static bool ring(struct hns_qp *qp, struct hns_work_queue *queue, u16 producer)
{
	if (qp->qp.state == QP_SQE || qp->qp.state == QP_ERR)
		return true;
	if (!hns_advance(queue, producer))
		return false;
	if (queue == &qp->sq)
		qp_kick(&qp->qp);
	return true;
}

static bool queue_doorbell(struct hns *hns, const __le32 *doorbell)
{
	u32 consumer = hns_get(doorbell, HNS_DOORBELL_CONSUMER);
	u16 producer = hns_get(doorbell, HNS_DOORBELL_PRODUCER);
	u32 number = hns_get(doorbell, HNS_DOORBELL_QUEUE);
	struct hns_srq *srq = hns_find(hns, srqs, number);
	struct hns_qp *qp = hns_find(hns, qps, number);
	struct hns_cq *cq = hns_find(hns, cqs, number);

	switch (hns_get(doorbell, HNS_DOORBELL_KIND)) {
	case HNS_RING_SQ:
		return qp && ring(qp, &qp->sq, producer);
	case HNS_RING_RQ:
		return qp && ring(qp, &qp->rq, producer);
	case HNS_RING_SRQ:
		return srq && hns_advance(&srq->ring, producer);
	case HNS_RING_CQ:
		if (cq)
			cq->consumer = consumer;
		return cq;
	case HNS_ARM_CQ:
		if (cq)
			hns_cq_arm(hns, cq, consumer,
				   hns_get(doorbell,
					   HNS_DOORBELL_SOLICITED_ONLY));
		return cq;
	}
	return false;
}

static bool take_doorbell(struct hns *hns, u64 offset, const u8 *data, u32 size)
{
	__le32 doorbell[WORDS(HNS_DOORBELL_SIZE)];

	if (size != sizeof(doorbell))
		return false;
	memcpy(doorbell, data, size);
	if (offset == HNS_REG_EQ_DOORBELL)
		return hns_eq_doorbell(hns, doorbell);
	return offset == HNS_REG_DOORBELL && queue_doorbell(hns, doorbell);
}

void hns_doorbell_write(struct hns *hns, u64 offset, const u8 *data, u32 size)
{
	if (!take_doorbell(hns, offset, data, size))
		report(hns, HNS_REGISTER_BAR, offset, data, size);
}

static bool take_direct(struct hns_qp *qp, u32 offset, const u8 *data, u32 size)
{
	__le32 start[WORDS(HNS_DOORBELL_SIZE)];

	if (!offset && size == sizeof(start)) {
		memcpy(start, data, size);
		if (!hns_get(start, HNS_WQE_IS_DIRECT))
			return hns_get(start, HNS_DOORBELL_KIND) ==
				       HNS_RING_SQ &&
			       hns_get(start, HNS_DOORBELL_QUEUE) ==
				       qp->qp.number &&
			       queue_doorbell(qp->hns, start);
	}
	if (!hns_offers(qp->hns, HNS_HAS_DIRECT_WQE) ||
	    !range_fits(offset, size, sizeof(qp->direct)))
		return false;

	if (qp->direct_bytes == ALL_BYTES)
		qp->direct_bytes = 0;
	memcpy((u8 *)qp->direct + offset, data, size);
	qp->direct_bytes |= GENMASK_ULL(offset + size - 1, offset);
	return qp->direct_bytes != ALL_BYTES ||
	       ring(qp, &qp->sq, hns_get(qp->direct, HNS_WQE_PRODUCER));
}

void hns_direct_write(struct pci_function *pci, u64 offset, const u8 *data,
		      u32 size)
{
	struct hns *hns = hns_of_pci(pci);
	struct hns_qp *qp = hns_find(hns, qps, offset / HNS_DIRECT_WINDOW_SIZE);

	hns_trace_write(hns, HNS_DIRECT_BAR, offset, data, size);
	if (!qp ||
	    !take_direct(qp, offset % HNS_DIRECT_WINDOW_SIZE, data, size))
		report(hns, HNS_DIRECT_BAR, offset, data, size);
}

bool hns_take_direct_wqe(struct hns_qp *qp)
{
	if (qp->direct_bytes != ALL_BYTES ||
	    hns_get(qp->direct, HNS_WQE_PRODUCER) != (u16)(qp->sq.consumer + 1))
		return false;
	memcpy(qp->wqe, qp->direct, sizeof(qp->wqe));
	qp->direct_bytes = 0;
	return true;
}
