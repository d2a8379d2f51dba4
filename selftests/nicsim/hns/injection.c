// SPDX-License-Identifier: GPL-2.0
/* The async-event setting: events that a test asks for. */
#include "hns/hns.h"

#define QUEUE_NUMBER_MASK GENMASK(23, 0)

static const char *const names[] = {
	[HNS_EVENT_ESTABLISHED] = "established",
	[HNS_EVENT_QP_FATAL] = "qp-fatal",
	[HNS_EVENT_INVALID_REQUEST] = "invalid-request",
	[HNS_EVENT_ACCESS_ERROR] = "access-error",
	[HNS_EVENT_SRQ_LIMIT] = "srq-limit",
	[HNS_EVENT_LAST_WQE] = "last-wqe",
	[HNS_EVENT_SRQ_FATAL] = "srq-fatal",
	[HNS_EVENT_CQ_ACCESS_ERROR] = "cq-error",
	[HNS_EVENT_CQ_OVERFLOW] = "cq-overflow",
	[HNS_EVENT_WRONG_XRCD] = "wrong-xrcd",
	[HNS_EVENT_BAD_XRC_HEADER] = "bad-xrc-header",
};

static bool breaks_qp(int event)
{
	return event == HNS_EVENT_QP_FATAL || event == HNS_EVENT_ACCESS_ERROR ||
	       event == HNS_EVENT_INVALID_REQUEST ||
	       event == HNS_EVENT_WRONG_XRCD ||
	       event == HNS_EVENT_BAD_XRC_HEADER;
}

static int find_event(const char *name, struct message *error)
{
	u64 code;
	int event;

	if (parse_number(name, UINT8_MAX, &code))
		return code;
	event = setting_choice(name, names, ARRAY_SIZE(names), error);
	return event < 0 ? message_add(error, ", or a code up to 255") : event;
}

int hns_inject_event(struct nic *nic, const char *value, struct message *error)
{
	struct hns *hns = hns_of_nic(nic);
	char name[SETTING_WORD_SIZE];
	const char *subject = setting_split(value, name);
	int event = find_event(name, error);
	struct hns_qp *qp;
	u32 number;

	if (event < 0)
		return -1;
	if (!*subject)
		return message_add(error, "valid values: %s:NUMBER", name);
	if (setting_number(subject, QUEUE_NUMBER_MASK, &number, error))
		return -1;
	if (!hns->roce.aeq.depth)
		return message_add(error, "there is no AEQ");

	hns_queue_event(hns, event, number);
	qp = hns_find(hns, qps, number);
	if (qp && breaks_qp(event))
		qp_set_state(&qp->qp, QP_ERR);
	return 0;
}
