// SPDX-License-Identifier: GPL-2.0
/*
 * The states of QPs. One command makes every transition. A QP in RESET is only
 * its entry in the table, which is also what a mask then keeps.
 */
#include <stdlib.h>
#include <string.h>

#include "hns/command.h"

void hns_qp_free(struct hns *hns, u32 number)
{
	struct hns_qp *qp = hns->roce.qps[number];

	if (!qp)
		return;
	qp_set_state(&qp->qp, QP_RESET);
	free(qp);
	hns->roce.qps[number] = NULL;
}

static struct hns_qp *create(struct hns *hns, u32 number)
{
	struct hns_qp *qp = zalloc(sizeof(*qp));

	qp_init(&qp->qp, &hns->port);
	qp->qp.number = number;
	qp->hns = hns;
	hns->roce.qps[number] = qp;
	return qp;
}

static bool current_context(struct hns *hns, u32 number, __le32 *context)
{
	struct hns_qp *qp = hns_find(hns, qps, number);

	if (qp) {
		hns_qp_encode(qp);
		memcpy(context, qp->context, sizeof(qp->context));
		return true;
	}
	if (!hns_table_load(hns, HNS_QP_TABLE, number, context))
		return false;
	hns_set(context, HNS_QPC_STATE, HNS_QP_RESET);
	return true;
}

static bool decode_state(struct hns *hns, const __le32 *context,
			 enum qp_state *state)
{
	u32 code = hns_get(context, HNS_QPC_STATE);

	switch (code) {
	case HNS_QP_RESET:
		*state = QP_RESET;
		return true;
	case HNS_QP_INIT:
		*state = QP_INIT;
		return true;
	case HNS_QP_RTR:
		*state = QP_RTR;
		return true;
	case HNS_QP_RTS:
		*state = QP_RTS;
		return true;
	case HNS_QP_ERR:
		*state = QP_ERR;
		return true;
	}
	return hns_violation(hns, "state %u was not offered", code);
}

static bool check_transition(struct hns *hns, u32 number, enum qp_state from,
			     enum qp_state to)
{
	static const char *const names[] = {
		[QP_RESET] = "RESET", [QP_INIT] = "INIT", [QP_RTR] = "RTR",
		[QP_RTS] = "RTS",     [QP_ERR] = "ERR",
	};

	if (qp_transition_is_legal(from, to))
		return true;
	/* The driver need not know yet that the QP has failed. */
	if (from != QP_ERR || hns->roce.qps[number]->may_flush)
		hns_unless_excused(hns, "QP %u cannot go from %s to %s", number,
				   names[from], names[to]);
	return false;
}

/* A flush reaches as far as the driver says that the queues are filled. */
static void allow_flush(struct hns_qp *qp)
{
	hns_advance(&qp->sq, hns_get(qp->context, HNS_QPC_SQ_PRODUCER));
	hns_advance(&qp->rq, hns_get(qp->context, HNS_QPC_RQ_PRODUCER));
	qp->may_flush = true;
}

bool hns_modify_qp(struct hns_mail *mail)
{
	__le32 context[WORDS(HNS_QPC_SIZE_HIP09)] = {};
	enum qp_state from = QP_RESET, to = QP_RESET;
	struct hns *hns = mail->hns;
	struct hns_qp *qp;

	if (!current_context(hns, mail->tag, context) ||
	    !decode_state(hns, context, &from))
		return false;
	hns_mail_merge(mail, context);
	if (!decode_state(hns, context, &to) ||
	    !check_transition(hns, mail->tag, from, to) ||
	    (to != QP_RESET &&
	     !hns_qp_check(hns, mail->tag, context, from, to)) ||
	    (from == QP_RESET && to != QP_RESET &&
	     !hns_scc_use_clear(hns, mail->tag, context)) ||
	    !hns_table_store(hns, HNS_QP_TABLE, mail->tag, context))
		return false;

	if (to == QP_RESET) {
		hns_qp_free(hns, mail->tag);
		return true;
	}
	qp = hns->roce.qps[mail->tag] ?: create(hns, mail->tag);
	memcpy(qp->context, context, sizeof(context));
	hns_qp_decode(qp);
	if (to == QP_ERR)
		allow_flush(qp);
	qp_set_state(&qp->qp, to);
	return true;
}

bool hns_query_qp(struct hns_mail *mail)
{
	__le32 context[WORDS(HNS_QPC_SIZE_HIP09)];
	struct hns *hns = mail->hns;

	return current_context(hns, mail->tag, context) &&
	       hns_mail_reply(mail, context,
			      hns->roce.tables[HNS_QP_TABLE].entry_size);
}
