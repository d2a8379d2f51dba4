// SPDX-License-Identifier: GPL-2.0
/* The commands of shared receive queues. receive.c takes their WQEs. */
#include <stdlib.h>
#include <string.h>

#include "hns/command.h"

static struct hns_srq *named_srq(struct hns_mail *mail)
{
	struct hns_srq *srq = hns_find(mail->hns, srqs, mail->tag);

	if (!srq)
		hns_violation(mail->hns, "SRQ %u does not exist", mail->tag);
	return srq;
}

static bool check_context(struct hns *hns, u32 number, const __le32 *context)
{
	u32 cq = hns_get(context, HNS_SRQC_XRC_CQ);

	if (!hns_require(hns, HNS_HAS_SRQ))
		return false;
	if (hns_get(context, HNS_SRQC_STATE) != HNS_STATE_VALID ||
	    hns_get(context, HNS_SRQC_NUMBER) != number ||
	    hns_get(context, HNS_SRQC_LOG_SGES) > HNS_LOG_RECEIVE_SLOTS)
		return hns_violation(hns, "wrong state, number or WQE size");
	if (hns_get(context, HNS_SRQC_HAS_RECORD) &&
	    !hns_require(hns, HNS_HAS_SRQ_RECORD))
		return false;
	if (!hns_get(context, HNS_SRQC_IS_XRC))
		return true;
	return hns_require(hns, HNS_HAS_XRC) &&
	       (hns_find(hns, cqs, cq) ||
		hns_violation(hns, "CQ %u does not exist", cq));
}

static void decode(struct hns_srq *srq)
{
	const __le32 *context = srq->context;

	srq->ring.depth = 1U << hns_get(context, HNS_SRQC_LOG_DEPTH);
	srq->ring.buffer = hns_buffer(
		"an SRQ's ring", hns_get(context, HNS_SRQC_RING_ROOT),
		hns_get(context, HNS_SRQC_RING_HOPS),
		hns_get(context, HNS_SRQC_RING_POINTER_PAGE),
		hns_get(context, HNS_SRQC_RING_DATA_PAGE));
	srq->wqes = hns_buffer("an SRQ", hns_get(context, HNS_SRQC_WQE_ROOT),
			       hns_get(context, HNS_SRQC_WQE_HOPS),
			       hns_get(context, HNS_SRQC_WQE_POINTER_PAGE),
			       hns_get(context, HNS_SRQC_WQE_DATA_PAGE));
}

bool hns_create_srq(struct hns_mail *mail)
{
	struct hns *hns = mail->hns;
	struct hns_srq srq = {};

	if (hns_find(hns, srqs, mail->tag) &&
	    !hns_unless_excused(hns, "SRQ %u exists already", mail->tag))
		return false;
	memcpy(srq.context, mail->input, sizeof(srq.context));
	decode(&srq);
	if (!check_context(hns, mail->tag, srq.context) ||
	    !hns_buffer_starts_at(hns, &srq.ring.buffer,
				  hns_get(srq.context,
					  HNS_SRQC_RING_FIRST_PAGE)) ||
	    !hns_table_store(hns, HNS_SRQ_TABLE, mail->tag, srq.context))
		return false;

	if (!hns->roce.srqs[mail->tag])
		hns->roce.srqs[mail->tag] = zalloc(sizeof(srq));
	*hns->roce.srqs[mail->tag] = srq;
	return true;
}

bool hns_modify_srq(struct hns_mail *mail)
{
	struct hns_srq *srq = named_srq(mail);

	if (!srq || !hns_mail_changes_only(mail, HNS_SRQC_LIMIT))
		return false;
	hns_mail_merge(mail, srq->context);
	return hns_table_store(mail->hns, HNS_SRQ_TABLE, mail->tag,
			       srq->context);
}

bool hns_query_srq(struct hns_mail *mail)
{
	struct hns_srq *srq = named_srq(mail);

	if (!srq)
		return false;
	hns_set(srq->context, HNS_SRQC_PRODUCER, srq->ring.producer);
	hns_set(srq->context, HNS_SRQC_CONSUMER, srq->ring.consumer);
	return hns_mail_reply(mail, srq->context, sizeof(srq->context));
}

bool hns_destroy_srq(struct hns_mail *mail)
{
	struct hns_srq *srq = named_srq(mail);
	struct hns *hns = mail->hns;

	if (!srq)
		return false;
	for (u32 i = 0; i < HNS_QPS; i++) {
		const struct hns_qp *qp = hns->roce.qps[i];

		if (qp && hns_get(qp->context, HNS_QPC_HAS_SRQ) &&
		    hns_get(qp->context, HNS_QPC_SRQ) == mail->tag &&
		    !hns_unless_excused(hns, "QP %u still uses SRQ %u", i,
					mail->tag))
			return false;
	}
	free(srq);
	hns->roce.srqs[mail->tag] = NULL;
	return true;
}
