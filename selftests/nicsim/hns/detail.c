// SPDX-License-Identifier: GPL-2.0
/*
 * What trace-detail=on adds to the trace: all else that the RoCE driver tells
 * the device. This only looks, so it never causes a violation.
 */
#include <stdlib.h>
#include <string.h>

#include "hns/command.h"

#define POINTER_SIZE_SHIFT 3

static bool is_wanted(const struct hns *hns)
{
	return hns->settings.traces_detail;
}

void hns_trace_write(struct hns *hns, u32 bar, u64 offset, const u8 *data,
		     u32 size)
{
	struct trace *trace;

	if (!is_wanted(hns))
		return;
	trace = host_begin_event(hns->host, "register-write");
	trace_number(trace, "bar", bar);
	trace_number(trace, "offset", offset);
	trace_hex(trace, "data", data, size);
	trace_end(trace);
}

void hns_trace_entry(struct hns *hns, const char *what, u32 index,
		     const void *entry, u32 size)
{
	struct trace *trace;

	if (!is_wanted(hns))
		return;
	trace = host_begin_event(hns->host, "queue-entry");
	trace_string(trace, "what", what);
	trace_number(trace, "index", index);
	trace_hex(trace, "data", entry, size);
	trace_end(trace);
}

/* 0 if it is not mapped. */
static u64 peek(struct hns *hns, u64 address)
{
	u64 size = sizeof(__le64);
	__le64 pointer;
	u8 *memory;

	if (dma_translate(&hns->nic.pci.dma, address, DMA_READ, &memory,
			  &size) ||
	    size != sizeof(pointer))
		return 0;
	memcpy(&pointer, memory, sizeof(pointer));
	return le64toh(pointer);
}

/* 0 if it is missing. */
static u64 find_page(struct hns *hns, const struct hns_buffer *buffer, u64 page)
{
	u64 address = buffer->root;

	if (!buffer->hops)
		return address + (page << buffer->page_shift);
	for (unsigned int hops = buffer->hops; address && hops--;) {
		unsigned int reach =
			hops * (buffer->pointer_shift - POINTER_SIZE_SHIFT);

		address = peek(hns, address + (page >> reach) * sizeof(__le64));
		page %= BIT_ULL(reach);
	}
	return address;
}

static void trace_pages(struct hns *hns, const struct hns_buffer *buffer,
			u64 size)
{
	u64 count = min_u64(div_round_up(size, BIT_ULL(buffer->page_shift)),
			    HNS_MAX_PAGES);
	struct trace *trace;
	__le64 *pages;

	if (!count)
		return;
	pages = zalloc(count * sizeof(*pages));
	for (u64 i = 0; i < count; i++)
		pages[i] = htole64(find_page(hns, buffer, i));
	trace = host_begin_event(hns->host, "page-list");
	trace_string(trace, "what", buffer->what);
	trace_hex(trace, "pages", pages, count * sizeof(*pages));
	trace_end(trace);
	free(pages);
}

static void trace_eq(struct hns *hns, const struct hns_eq *eq)
{
	trace_pages(hns, &eq->buffer, (u64)eq->depth * eq->entry_size);
}

static void trace_cq(struct hns *hns, const struct hns_cq *cq)
{
	u64 size = hns_get(cq->context, HNS_CQC_LONG_ENTRIES) ?
			   HNS_LONG_ENTRY_SIZE :
			   HNS_CQE_SIZE;

	trace_pages(hns, &cq->buffer, cq->depth * size);
}

static void trace_srq(struct hns *hns, const struct hns_srq *srq)
{
	u64 depth = srq->ring.depth;

	trace_pages(hns, &srq->wqes,
		    depth * HNS_SGE_SIZE
			    << hns_get(srq->context, HNS_SRQC_LOG_SGES));
	trace_pages(hns, &srq->ring.buffer, depth * HNS_SRQ_INDEX_SIZE);
}

void hns_trace_mr(struct hns *hns, const struct hns_mr *mr)
{
	const __le32 *context = mr->context;
	struct hns_buffer list =
		hns_buffer("an MR", hns_get(context, HNS_MRC_ROOT),
			   hns_get(context, HNS_MRC_HOPS),
			   hns_get(context, HNS_MRC_POINTER_PAGE),
			   hns_get(context, HNS_MRC_DATA_PAGE));

	if (is_wanted(hns))
		trace_pages(hns, &list, (u64)mr->page_count << list.page_shift);
}

/* The move to RTR gives the root. */
static void trace_qp(struct hns *hns, const struct hns_qp *qp)
{
	u32 log_sges;

	if (!qp || qp->qp.state != QP_RTR)
		return;
	log_sges = hns_get(qp->context, HNS_QPC_LOG_EXTRA_SGES);
	trace_pages(hns, &qp->sq.buffer, (u64)qp->sq.depth * HNS_SEND_WQE_SIZE);
	trace_pages(hns, &qp->extra_sges,
		    log_sges ? (u64)HNS_SGE_SIZE << log_sges : 0);
	trace_pages(hns, &qp->rq.buffer,
		    (u64)qp->rq.depth * HNS_SGE_SIZE
			    << hns_get(qp->context, HNS_QPC_LOG_RECEIVE_SGES));
}

void hns_trace_page_lists(const struct hns_mail *mail)
{
	struct hns *hns = mail->hns;
	const struct hns_roce *roce = &hns->roce;

	if (!is_wanted(hns))
		return;
	switch (mail->opcode) {
	case HNS_MAIL_CREATE_AEQ:
		trace_eq(hns, &roce->aeq);
		break;
	case HNS_MAIL_CREATE_CEQ:
		trace_eq(hns, &roce->ceqs[mail->tag]);
		break;
	case HNS_MAIL_CREATE_CQ:
		trace_cq(hns, roce->cqs[mail->tag]);
		break;
	case HNS_MAIL_CREATE_SRQ:
		trace_srq(hns, roce->srqs[mail->tag]);
		break;
	case HNS_MAIL_CREATE_MR:
		hns_trace_mr(hns, roce->mrs[mail->tag]);
		break;
	case HNS_MAIL_MODIFY_QP:
		trace_qp(hns, roce->qps[mail->tag]);
		break;
	}
}
