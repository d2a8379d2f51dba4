// SPDX-License-Identifier: GPL-2.0
/* Completion queues. */
#include <stdlib.h>
#include <string.h>

#include "hns/command.h"

/* libhns reports its index modulo twice the depth. */
static u32 distance(const struct hns_cq *cq, u32 consumer)
{
	return (cq->producer - consumer) % (2 * cq->depth);
}

static void fire(struct hns *hns, struct hns_cq *cq)
{
	cq->arming = HNS_DISARMED;
	hns_completion_event(hns, hns_get(cq->context, HNS_CQC_CEQ),
			     hns_get(cq->context, HNS_CQC_NUMBER));
}

void hns_cq_arm(struct hns *hns, struct hns_cq *cq, u32 consumer,
		bool solicited_only)
{
	u32 unread = distance(cq, consumer);
	bool has_news = unread;

	if (solicited_only)
		has_news = cq->has_solicited &&
			   cq->producer - cq->after_solicited < unread;
	if (has_news)
		fire(hns, cq);
	else if (cq->arming != HNS_ARMED)
		cq->arming = solicited_only ? HNS_ARMED_SOLICITED : HNS_ARMED;
}

static bool has_room(struct hns *hns, struct hns_cq *cq)
{
	if (distance(cq, cq->consumer) >= cq->depth &&
	    hns_get(cq->context, HNS_CQC_HAS_RECORD))
		hns_read_record(hns, hns_get(cq->context, HNS_CQC_RECORD),
				&cq->consumer);
	return distance(cq, cq->consumer) < cq->depth;
}

bool hns_cq_post(struct hns *hns, u32 number, __le32 *entry, bool solicited)
{
	struct hns_cq *cq = hns_find(hns, cqs, number);
	u32 size = HNS_CQE_SIZE;

	if (!cq || cq->has_overflowed)
		return false;
	if (!has_room(hns, cq)) {
		cq->has_overflowed = true;
		trace_number(host_begin_event(hns->host, "cq-overflow"), "cq",
			     number);
		trace_end(hns->host->trace);
		hns_queue_event(hns, HNS_EVENT_CQ_OVERFLOW, number);
		return false;
	}

	if (hns_get(cq->context, HNS_CQC_LONG_ENTRIES))
		size = HNS_LONG_ENTRY_SIZE;
	hns_set(entry, HNS_CQE_OWNER, !(cq->producer & cq->depth));
	if (!hns_buffer_publish(hns, &cq->buffer,
				cq->producer % cq->depth * size, entry, size))
		return false;
	cq->producer++;
	hns->roce.cqes++;
	if (solicited) {
		cq->has_solicited = true;
		cq->after_solicited = cq->producer;
	}
	if (cq->arming == HNS_ARMED || (solicited && cq->arming))
		fire(hns, cq);
	return true;
}

static struct hns_cq *named_cq(struct hns_mail *mail)
{
	struct hns_cq *cq = hns_find(mail->hns, cqs, mail->tag);

	if (!cq)
		hns_violation(mail->hns, "CQ %u does not exist", mail->tag);
	return cq;
}

static bool check_context(struct hns *hns, u32 number, const __le32 *context)
{
	u32 ceq = hns_get(context, HNS_CQC_CEQ);

	if (hns_get(context, HNS_CQC_STATE) != HNS_STATE_VALID ||
	    hns_get(context, HNS_CQC_NUMBER) != number ||
	    hns_get(context, HNS_CQC_LONG_ENTRIES) > hns->is_hip09 ||
	    hns_get(context, HNS_CQC_LOG_DEPTH) > HNS_LOG_CQ_DEPTH)
		return hns_violation(
			hns, "wrong state, number, entry size or depth");
	if (ceq >= HNS_CEQS || !hns->roce.ceqs[ceq].depth)
		return hns_violation(hns, "CEQ %u does not exist", ceq);
	return !hns_get(context, HNS_CQC_HAS_RECORD) ||
	       hns_require(hns, HNS_HAS_CQ_RECORD);
}

bool hns_create_cq(struct hns_mail *mail)
{
	const __le32 *context = mail->input;
	struct hns *hns = mail->hns;
	struct hns_buffer buffer =
		hns_buffer("a CQ", hns_get(context, HNS_CQC_ROOT),
			   hns_get(context, HNS_CQC_HOPS),
			   hns_get(context, HNS_CQC_POINTER_PAGE),
			   hns_get(context, HNS_CQC_DATA_PAGE));
	struct hns_cq *cq;

	if (hns_find(hns, cqs, mail->tag) &&
	    !hns_unless_excused(hns, "CQ %u exists already", mail->tag))
		return false;
	if (!check_context(hns, mail->tag, context) ||
	    !hns_buffer_starts_at(hns, &buffer,
				  hns_get(context, HNS_CQC_FIRST_PAGE)) ||
	    !hns_table_store(hns, HNS_CQ_TABLE, mail->tag, context))
		return false;

	cq = zalloc(sizeof(*cq));
	memcpy(cq->context, context, sizeof(cq->context));
	cq->buffer = buffer;
	cq->depth = 1U << hns_get(context, HNS_CQC_LOG_DEPTH);
	free(hns->roce.cqs[mail->tag]);
	hns->roce.cqs[mail->tag] = cq;
	return true;
}

bool hns_modify_cq(struct hns_mail *mail)
{
	struct hns_cq *cq = named_cq(mail);

	if (!cq || !hns_mail_changes_only(mail, HNS_CQC_MODERATION))
		return false;
	hns_mail_merge(mail, cq->context);
	return hns_table_store(mail->hns, HNS_CQ_TABLE, mail->tag, cq->context);
}

bool hns_query_cq(struct hns_mail *mail)
{
	struct hns_cq *cq = named_cq(mail);

	if (!cq)
		return false;
	hns_set(cq->context, HNS_CQC_PRODUCER, cq->producer);
	hns_set(cq->context, HNS_CQC_CONSUMER, cq->consumer);
	return hns_mail_reply(mail, cq->context, sizeof(cq->context));
}

static bool check_unused(struct hns *hns, u32 number)
{
	struct hns_qp *gsi = hns->roce.qps[HNS_GSI_NUMBER];

	/* The in-tree driver leaves QP1 as it is, so it ends with its CQ. */
	if (gsi && hns_qp_uses_cq(gsi, number))
		hns_qp_free(hns, HNS_GSI_NUMBER);
	for (u32 i = 0; i < HNS_QPS; i++) {
		if (hns->roce.qps[i] &&
		    hns_qp_uses_cq(hns->roce.qps[i], number))
			return hns_unless_excused(hns, "QP %u still uses CQ %u",
						  i, number);
	}
	for (u32 i = 0; i < HNS_SRQS; i++) {
		const struct hns_srq *srq = hns->roce.srqs[i];

		if (srq && hns_get(srq->context, HNS_SRQC_IS_XRC) &&
		    hns_get(srq->context, HNS_SRQC_XRC_CQ) == number)
			return hns_unless_excused(
				hns, "SRQ %u still uses CQ %u", i, number);
	}
	return true;
}

bool hns_destroy_cq(struct hns_mail *mail)
{
	struct hns_cq *cq = named_cq(mail);

	if (!cq || !check_unused(mail->hns, mail->tag))
		return false;
	free(cq);
	mail->hns->roce.cqs[mail->tag] = NULL;
	return true;
}
