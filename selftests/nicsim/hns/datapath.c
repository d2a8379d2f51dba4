// SPDX-License-Identifier: GPL-2.0
/* What the transport engine asks of the NIC, and the completions that it gets. */
#include "hns/hns.h"

#define PORT_NUMBER 1

static struct qp *find_qp(struct port *port, u32 number)
{
	struct hns_qp *qp = hns_find(hns_of_port(port), qps, number);

	return qp ? &qp->qp : NULL;
}

static enum hns_cqe_status encode_status(enum wc_status status)
{
	switch (status) {
	case WC_SUCCESS:
		return HNS_CQE_OK;
	case WC_FLUSHED:
		return HNS_CQE_FLUSHED;
	case WC_LOCAL_LENGTH:
		return HNS_CQE_LOCAL_LENGTH;
	case WC_LOCAL_PROTECTION:
	case WC_LOCAL_DMA_FAULT:
		return HNS_CQE_LOCAL_PROTECTION;
	case WC_LOCAL_BAD_KEY_CHANGE:
		return HNS_CQE_KEY_CHANGE;
	case WC_REMOTE_ACCESS:
		return HNS_CQE_REMOTE_ACCESS;
	case WC_REMOTE_LENGTH:
	case WC_REMOTE_INVALID:
		return HNS_CQE_REMOTE_INVALID;
	case WC_REMOTE_ABORTED:
		return HNS_CQE_REMOTE_OPERATION;
	case WC_REMOTE_NOT_READY:
		return HNS_CQE_RNR_RETRIES_EXCEEDED;
	case WC_REMOTE_DOWN:
	case WC_REMOTE_UNREACHABLE:
	case WC_REMOTE_OUT_OF_SEQUENCE:
		return HNS_CQE_RETRIES_EXCEEDED;
	default:
		return HNS_CQE_LOCAL_OPERATION;
	}
}

static enum hns_arrival encode_arrival(const struct completion *completion)
{
	if (completion->opcode == WR_WRITE)
		return HNS_GOT_WRITE_IMMEDIATE;
	if (completion->invalidated)
		return HNS_GOT_SEND_INVALIDATE;
	return completion->has_immediate ? HNS_GOT_SEND_IMMEDIATE :
					   HNS_GOT_SEND;
}

static void describe_sender(const struct hns_qp *qp,
			    const struct completion *completion, __le32 *cqe)
{
	static const enum hns_gid_kind kinds[] = {
		[ROUTE_GRH] = HNS_GID_ROCE_V1,
		[ROUTE_UDP_IPV4] = HNS_GID_UDP_IPV4,
		[ROUTE_UDP_IPV6] = HNS_GID_UDP_IPV6,
	};
	const struct route *route = completion->route;

	if (completion->has_immediate || completion->invalidated)
		hns_set(cqe, HNS_CQE_IMMEDIATE_OR_KEY, completion->immediate);
	hns_set(cqe, HNS_CQE_GID_KIND, kinds[route->header]);
	hns_set(cqe, HNS_CQE_SOURCE_QP, completion->source_qp);
	hns_set(cqe, HNS_CQE_SERVICE_LEVEL, route->service_level);
	hns_set(cqe, HNS_CQE_HAS_VLAN, !!route->vlan);
	hns_set(cqe, HNS_CQE_VLAN, route->vlan);
	hns_set(cqe, HNS_CQE_PORT, PORT_NUMBER);
	hns_set(cqe, HNS_CQE_HAS_GRH,
		qp->qp.service == SERVICE_UNRELIABLE_DATAGRAM);
}

/* Returns the CQ of a receive. */
static u32 describe_receive(struct hns_qp *qp,
			    const struct completion *completion, __le32 *cqe)
{
	hns_set(cqe, HNS_CQE_IS_RECEIVE, 1);
	hns_set(cqe, HNS_CQE_OPCODE, encode_arrival(completion));
	if (completion->route)
		describe_sender(qp, completion, cqe);
	if (qp->qp.service != SERVICE_EXTENDED_CONNECTION)
		return hns_get(qp->context, HNS_QPC_RECEIVE_CQ);
	hns_set(cqe, HNS_CQE_XRC_SRQ, qp->xrc_srq);
	return hns_get(qp->hns->roce.srqs[qp->xrc_srq]->context,
		       HNS_SRQC_XRC_CQ);
}

static bool complete(struct qp *engine_qp, const struct completion *completion)
{
	__le32 cqe[WORDS(HNS_LONG_ENTRY_SIZE)] = {};
	struct hns_qp *qp = hns_qp_of(engine_qp);
	u32 cq = hns_get(qp->context, HNS_QPC_SEND_CQ);

	hns_set(cqe, HNS_CQE_STATUS, encode_status(completion->status));
	hns_set(cqe, HNS_CQE_WQE_INDEX, completion->id);
	hns_set(cqe, HNS_CQE_QP, engine_qp->number);
	hns_set(cqe, HNS_CQE_LENGTH, completion->length);
	if (completion->is_receive)
		cq = describe_receive(qp, completion, cqe);
	else
		hns_set(cqe, HNS_CQE_OPCODE,
			completion->id >> HNS_ID_OPCODE_SHIFT);
	return hns_cq_post(qp->hns, cq, cqe,
			   completion->solicited || completion->status);
}

static void notify(struct qp *engine_qp, enum qp_event event)
{
	static const enum hns_event events[] = {
		[QP_EVENT_ESTABLISHED] = HNS_EVENT_ESTABLISHED,
		[QP_EVENT_ACCESS_ERROR] = HNS_EVENT_ACCESS_ERROR,
		[QP_EVENT_INVALID_REQUEST] = HNS_EVENT_INVALID_REQUEST,
		[QP_EVENT_ENTERED_ERROR] = HNS_EVENT_LAST_WQE,
	};
	struct hns_qp *qp = hns_qp_of(engine_qp);

	if (event != QP_EVENT_ENTERED_ERROR ||
	    hns_get(qp->context, HNS_QPC_HAS_SRQ))
		hns_queue_event(qp->hns, events[event], engine_qp->number);
}

const struct port_ops hns_port_ops = {
	.find_qp = find_qp,
	.find_mr = hns_find_mr,
	.next_send = hns_next_send,
	.next_recv = hns_next_receive,
	.complete = complete,
	.is_addressed = hns_is_addressed,
	.notify = notify,
	.run_local = hns_fast_register,
	.invalidate = hns_remote_invalidate,
	.select_srq = hns_select_srq,
	.receive_frame = hns_receive_frame,
};
