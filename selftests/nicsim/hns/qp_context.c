// SPDX-License-Identifier: GPL-2.0
/* What a QP's context means, and what it must not say. */
#include <string.h>

#include "hns/command.h"

/* Code 1 stands for 256 bytes. */
#define MTU_CODE_UNIT 128
#define MAX_MTU_CODE  5

struct queues {
	struct hns_buffer sq;
	struct hns_buffer extra_sges;
	struct hns_buffer rq;
};

static bool is_xrc(const __le32 *context)
{
	return hns_get(context, HNS_QPC_SERVICE) == HNS_SERVICE_XRC;
}

static bool sends(const __le32 *context)
{
	return !hns_get(context, HNS_QPC_IS_XRC_TARGET);
}

static bool shares_receives(const __le32 *context)
{
	return is_xrc(context) || hns_get(context, HNS_QPC_HAS_SRQ);
}

static bool has_rq(const __le32 *context)
{
	return !shares_receives(context) &&
	       hns_get(context, HNS_QPC_LOG_RECEIVE_SGES) != HNS_NO_RQ;
}

bool hns_qp_uses_cq(const struct hns_qp *qp, u32 number)
{
	const __le32 *context = qp->context;

	return (sends(context) &&
		hns_get(context, HNS_QPC_SEND_CQ) == number) ||
	       (!is_xrc(context) &&
		hns_get(context, HNS_QPC_RECEIVE_CQ) == number);
}

/* Takes a queue's share of the root, which moves on to the next one's. */
static struct hns_buffer carve(const __le32 *context, const char *what,
			       u64 *root, unsigned int hops_field,
			       unsigned int first_page_field, u64 size)
{
	struct hns_buffer buffer =
		hns_buffer(what, *root, hns_get(context, hops_field),
			   hns_get(context, HNS_QPC_POINTER_PAGE),
			   hns_get(context, HNS_QPC_DATA_PAGE));

	if (!buffer.hops)
		buffer.root = hns_get(context, first_page_field)
			      << HNS_PAGE_SHIFT;
	*root += hns_buffer_root_entries(&buffer, size);
	return buffer;
}

static struct queues find_queues(const __le32 *context)
{
	u32 log_sges = hns_get(context, HNS_QPC_LOG_EXTRA_SGES);
	u32 log_sq = hns_get(context, HNS_QPC_LOG_SQ_DEPTH);
	u64 root = hns_get(context, HNS_QPC_ROOT);
	struct queues queues;

	queues.sq = carve(context, "an SQ", &root, HNS_QPC_SQ_HOPS,
			  HNS_QPC_SQ_FIRST_PAGE, HNS_SEND_WQE_SIZE << log_sq);
	queues.extra_sges = carve(context, "an SQ's extra SGEs", &root,
				  HNS_QPC_SGE_HOPS, HNS_QPC_SGE_FIRST_PAGE,
				  log_sges ? (u64)HNS_SGE_SIZE << log_sges : 0);
	queues.rq = carve(context, "an RQ", &root, HNS_QPC_RQ_HOPS,
			  HNS_QPC_RQ_FIRST_PAGE, 0);
	return queues;
}

static bool check_service(struct hns *hns, u32 number, const __le32 *context)
{
	u32 service = hns_get(context, HNS_QPC_SERVICE);

	if (!number || (number == HNS_GSI_NUMBER && service != HNS_SERVICE_UD))
		return hns_violation(hns, "QP %u is reserved", number);
	if (service == HNS_SERVICE_XRC)
		return hns_require(hns, HNS_HAS_XRC);
	if ((service != HNS_SERVICE_RC && service != HNS_SERVICE_UD) ||
	    !sends(context))
		return hns_violation(hns, "service %u was not offered",
				     service);
	return true;
}

static bool check_cq(struct hns *hns, u32 number)
{
	return hns_find(hns, cqs, number) ||
	       hns_unless_excused(hns, "CQ %u does not exist", number);
}

static bool check_links(struct hns *hns, const __le32 *context)
{
	u32 srq = hns_get(context, HNS_QPC_SRQ);

	if (sends(context) && !check_cq(hns, hns_get(context, HNS_QPC_SEND_CQ)))
		return false;
	if (!is_xrc(context) &&
	    !check_cq(hns, hns_get(context, HNS_QPC_RECEIVE_CQ)))
		return false;
	if (hns_get(context, HNS_QPC_HAS_SRQ) && !hns_find(hns, srqs, srq))
		return hns_violation(hns, "SRQ %u does not exist", srq);
	if (!has_rq(context))
		return true;
	if (hns_get(context, HNS_QPC_LOG_RECEIVE_SGES) > HNS_LOG_RECEIVE_SLOTS)
		return hns_violation(hns, "its receive WQEs are too long");
	return !hns_get(context, HNS_QPC_HAS_RQ_RECORD) ||
	       hns_require(hns, HNS_HAS_QP_RECORD);
}

static bool check_congestion(struct hns *hns, const __le32 *context)
{
	u32 algorithm = hns_get(context, HNS_QPC_CONGESTION_TEMPLATE) /
			HNS_TEMPLATES_PER_ALGORITHM;
	bool is_hc3 = algorithm == HNS_HC3, is_dip = algorithm == HNS_DIP;

	if (hns_get(context, HNS_QPC_USES_WINDOW) !=
		    (algorithm == HNS_LDCP || is_hc3) ||
	    hns_get(context, HNS_QPC_WINDOW_IS_HC3) != is_hc3 ||
	    hns_get(context, HNS_QPC_USES_DIP) != is_dip)
		return hns_violation(
			hns, "the congestion template is another algorithm's");
	return algorithm == HNS_DCQCN ||
	       hns_require(hns, HNS_FIRST_CONGESTION_OPTION + algorithm);
}

static bool check_receiving(struct hns *hns, const __le32 *context)
{
	u32 mtu = hns_get(context, HNS_QPC_MTU);
	struct queues queues = find_queues(context);

	if (hns_get(context, HNS_QPC_SERVICE) != HNS_SERVICE_UD &&
	    (!mtu || mtu > MAX_MTU_CODE))
		return hns_violation(hns, "there is no MTU code %u", mtu);
	/* The in-tree driver gives its loopback QPs no queue sizes. */
	return !has_rq(context) || hns_get(context, HNS_QPC_LOOPS_BACK) ||
	       hns_buffer_starts_at(hns, &queues.rq,
				    hns_get(context, HNS_QPC_RQ_FIRST_PAGE));
}

static bool check_sending(struct hns *hns, const __le32 *context)
{
	struct queues queues = find_queues(context);

	if (!hns_buffer_starts_at(hns, &queues.sq,
				  hns_get(context, HNS_QPC_SQ_FIRST_PAGE)))
		return false;
	return !hns_get(context, HNS_QPC_LOG_EXTRA_SGES) ||
	       hns_buffer_starts_at(hns, &queues.extra_sges,
				    hns_get(context, HNS_QPC_SGE_FIRST_PAGE));
}

bool hns_qp_check(struct hns *hns, u32 number, const __le32 *context,
		  enum qp_state from, enum qp_state to)
{
	const struct hns_qp *qp = hns->roce.qps[number];

	if (!check_service(hns, number, context) ||
	    !check_links(hns, context) || !check_congestion(hns, context))
		return false;
	if (from >= QP_RTR && hns_get(context, HNS_QPC_SERVICE) !=
				      hns_get(qp->context, HNS_QPC_SERVICE))
		return hns_violation(hns, "the service cannot change any more");
	if (to == QP_RTR)
		return check_receiving(hns, context);
	if (from == QP_RTR && to == QP_RTS && sends(context))
		return check_sending(hns, context);
	return true;
}

static struct route decode_route(struct hns *hns, const __le32 *context)
{
	struct route route = {
		.link_target = hns_get(context, HNS_QPC_PEER_MAC),
		.service_level = hns_get(context, HNS_QPC_SERVICE_LEVEL),
		.flow_label = hns_get(context, HNS_QPC_FLOW_LABEL),
		.traffic_class = hns_get(context, HNS_QPC_TRAFFIC_CLASS),
		.hop_limit = hns_get(context, HNS_QPC_HOP_LIMIT),
	};

	if (hns_get(context, HNS_QPC_LOOPS_BACK))
		return hns_loopback_route(hns);
	memcpy(&route.target, context + WORDS(HNS_QPC_PEER_GID_OFFSET),
	       sizeof(route.target));
	hns_route_from(hns, hns_get(context, HNS_QPC_GID_INDEX), &route);
	return route;
}

static struct connection decode_connection(struct hns *hns,
					   const __le32 *context)
{
	u32 bias = hns->is_hip09 ? 0 : HNS_ACK_TIMEOUT_BIAS_HIP08;
	u32 timeout = hns_get(context, HNS_QPC_ACK_TIMEOUT);
	struct connection connection = {
		.peer.qp_number = hns_get(context, HNS_QPC_PEER_QP),
		.peer.route = decode_route(hns, context),
		.mtu = MTU_CODE_UNIT << hns_get(context, HNS_QPC_MTU),
		.send_psn = hns_get(context, HNS_QPC_SEND_PSN),
		.receive_psn = hns_get(context, HNS_QPC_RECEIVE_PSN),
		.retry_count = hns_get(context, HNS_QPC_RETRIES),
		/* Too short a time-out must not become an endless one. */
		.ack_timeout = timeout >= bias ? timeout - bias : !!timeout,
		.min_rnr_timer = hns_get(context, HNS_QPC_MIN_RNR_TIMER),
	};

	if (hns_get(context, HNS_QPC_REMOTE_READ))
		connection.access |= ACCESS_REMOTE_READ;
	if (hns_get(context, HNS_QPC_REMOTE_WRITE))
		connection.access |= ACCESS_REMOTE_WRITE;
	if (hns_get(context, HNS_QPC_REMOTE_ATOMIC) &&
	    hns_offers(hns, HNS_HAS_ATOMICS))
		connection.access |= ACCESS_REMOTE_ATOMIC;
	return connection;
}

void hns_qp_decode(struct hns_qp *qp)
{
	const __le32 *context = qp->context;
	struct queues queues = find_queues(context);
	struct qp *engine_qp = &qp->qp;

	qp->sq.buffer = queues.sq;
	qp->sq.depth = sends(context) << hns_get(context, HNS_QPC_LOG_SQ_DEPTH);
	qp->extra_sges = queues.extra_sges;
	qp->rq.buffer = queues.rq;
	qp->rq.depth = has_rq(context)
		       << hns_get(context, HNS_QPC_LOG_RQ_DEPTH);

	engine_qp->service = is_xrc(context) ? SERVICE_EXTENDED_CONNECTION :
					       SERVICE_RELIABLE_CONNECTION;
	if (hns_get(context, HNS_QPC_SERVICE) == HNS_SERVICE_UD)
		engine_qp->service = SERVICE_UNRELIABLE_DATAGRAM;
	engine_qp->pd = hns_get(context, HNS_QPC_PD);
	engine_qp->qkey = hns_get(context, HNS_QPC_QKEY_OR_XRCD);
	engine_qp->send_depth = qp->sq.depth;
	engine_qp->rnr_retry = hns_get(context, HNS_QPC_RNR_RETRIES);
	engine_qp->connection = decode_connection(qp->hns, context);
	engine_qp->ignores_unused_room = true;
	engine_qp->has_shared_receives = shares_receives(context);
}

void hns_qp_encode(struct hns_qp *qp)
{
	const struct connection *connection = &qp->qp.connection;
	__le32 *context = qp->context;

	/* The driver knows no way out of SQE. */
	if (qp->qp.state == QP_SQE || qp->qp.state == QP_ERR)
		hns_set(context, HNS_QPC_STATE, HNS_QP_ERR);
	hns_set(context, HNS_QPC_SEND_PSN, connection->send_psn);
	hns_set(context, HNS_QPC_RECEIVE_PSN, connection->receive_psn);
	hns_set(context, HNS_QPC_SQ_PRODUCER, qp->sq.producer);
	hns_set(context, HNS_QPC_SQ_CONSUMER, qp->sq.consumer);
	hns_set(context, HNS_QPC_RQ_PRODUCER, qp->rq.producer);
	hns_set(context, HNS_QPC_RQ_CONSUMER, qp->rq.consumer);
}
