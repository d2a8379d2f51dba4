// SPDX-License-Identifier: GPL-2.0
/*
 * Clearing a QP's congestion context on HIP08: reset the done flag, clear, and
 * query until done. The flag names no QP, so sequences must not overlap.
 */
#include "hns/command.h"

#define INTERLEAVED "SCC clear sequences are interleaved: "

bool hns_scc_reset_flag(struct hns_command *command)
{
	struct hns *hns = command->hns;
	struct hns_scc *scc = &hns->roce.scc;

	if (!hns_require(hns, HNS_HAS_FLOW_CONTROL))
		return false;
	if (scc->phase == HNS_SCC_CLEARING && hns->settings.scc_is_late)
		scc->has_straggler = true;
	if (scc->was_interrupted)
		scc->phase = HNS_SCC_IDLE;
	scc->was_interrupted = false;
	if (scc->phase == HNS_SCC_FLAG_RESET)
		return hns_violation(hns,
				     INTERLEAVED "the flag is reset twice");
	/* After a miss, this is how a driver that has timed out goes on. */
	if (scc->phase == HNS_SCC_CLEARING && !scc->queries)
		return hns_violation(hns,
				     INTERLEAVED "nobody has asked about QP %u",
				     scc->qp_number);
	scc->phase = HNS_SCC_FLAG_RESET;
	return true;
}

bool hns_scc_clear(struct hns_command *command)
{
	static const __le32 zeroes[WORDS(HNS_SCC_SIZE_HIP09)];
	u32 number = hns_get(command->payload, HNS_SCC_CLEAR_QP);
	struct hns *hns = command->hns;
	struct hns_scc *scc = &hns->roce.scc;

	if (!hns_require(hns, HNS_HAS_FLOW_CONTROL))
		return false;
	if (scc->phase != HNS_SCC_FLAG_RESET)
		return hns_violation(hns,
				     INTERLEAVED
				     "the flag was not reset for QP %u",
				     number);
	scc->phase = HNS_SCC_IDLE;
	if (hns_find(hns, qps, number) &&
	    !hns_unless_excused(hns, "QP %u is not in RESET", number))
		return false;
	if (!hns_table_store(hns, HNS_SCC_TABLE, number, zeroes))
		return false;

	scc->phase = HNS_SCC_CLEARING;
	scc->qp_number = number;
	scc->queries = 0;
	scc->grants[number].state = HNS_NOT_CLEARED;
	return true;
}

static void advance_clear(struct hns *hns)
{
	u32 done_after = hns->settings.scc_done_after;
	struct hns_scc *scc = &hns->roce.scc;
	struct hns_scc_grant *grant = &scc->grants[scc->qp_number];

	if (scc->queries < UINT32_MAX)
		scc->queries++;
	if (scc->has_straggler)
		grant->state = HNS_FALSELY_DONE;
	else if (done_after && scc->queries >= done_after)
		grant->state = HNS_CLEARED;
	else
		return;
	scc->has_straggler = false;
	scc->phase = HNS_SCC_IDLE;
}

bool hns_scc_query(struct hns_command *command)
{
	struct hns *hns = command->hns;
	struct hns_scc *scc = &hns->roce.scc;

	if (!hns_require(hns, HNS_HAS_FLOW_CONTROL))
		return false;
	if (scc->phase == HNS_SCC_CLEARING)
		advance_clear(hns);
	else if (!scc->was_interrupted)
		return hns_violation(hns, INTERLEAVED "no clear is under way");
	hns_set(command->payload, HNS_SCC_QUERY_DONE,
		scc->phase == HNS_SCC_IDLE);
	return true;
}

void hns_scc_interrupt(struct hns *hns, u16 opcode)
{
	if (opcode == HNS_OP_SCC_RESET_FLAG || opcode == HNS_OP_SCC_CLEAR ||
	    opcode == HNS_OP_SCC_QUERY)
		hns->roce.scc.was_interrupted = true;
}

/*
 * Firmware is not told when a QP is destroyed. But no verb changes these, so a
 * number that comes back with others belongs to a new QP.
 */
static const unsigned int traits[] = {
	HNS_QPC_SERVICE,    HNS_QPC_PD,	 HNS_QPC_SEND_CQ,
	HNS_QPC_RECEIVE_CQ, HNS_QPC_SRQ, HNS_QPC_LOG_SQ_DEPTH,
	HNS_QPC_RQ_RECORD,
};

static_assert(ARRAY_SIZE(traits) == HNS_QP_TRAITS);

static const char *use_grant(struct hns_scc_grant *grant, const __le32 *context)
{
	if (grant->state == HNS_NOT_CLEARED)
		return "no query has reported that";
	if (grant->state == HNS_FALSELY_DONE)
		return "an abandoned clear set the flag";
	for (size_t i = 0; i < ARRAY_SIZE(traits); i++) {
		u64 trait = hns_get(context, traits[i]);

		if (grant->state == HNS_CLEARED_AND_USED &&
		    grant->traits[i] != trait)
			return "an earlier QP used the last clear";
		grant->traits[i] = trait;
	}
	grant->state = HNS_CLEARED_AND_USED;
	return NULL;
}

bool hns_scc_use_clear(struct hns *hns, u32 qp_number, const __le32 *context)
{
	const char *objection;

	if (hns->is_hip09 || !hns_offers(hns, HNS_HAS_FLOW_CONTROL))
		return true;
	objection = use_grant(&hns->roce.scc.grants[qp_number], context);
	return !objection ||
	       hns_violation(
		       hns,
		       "QP %u leaves RESET without its SCC context cleared: %s",
		       qp_number, objection);
}

bool hns_query_scc(struct hns_mail *mail)
{
	struct hns *hns = mail->hns;
	__le32 context[WORDS(HNS_SCC_SIZE_HIP09)];

	return hns_require(hns, HNS_HAS_FLOW_CONTROL) &&
	       hns_table_load(hns, HNS_SCC_TABLE, mail->tag, context) &&
	       hns_mail_reply(mail, context,
			      hns->roce.tables[HNS_SCC_TABLE].entry_size);
}
