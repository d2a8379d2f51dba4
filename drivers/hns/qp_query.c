// SPDX-License-Identifier: GPL-2.0
/* Reads a QP's attributes back from its context. */
#include <core/qp.h>

#include "queues.h"

static const u8 states[] = {
	[HNS_QP_RESET] = IB_QPS_RESET, [HNS_QP_INIT] = IB_QPS_INIT,
	[HNS_QP_RTR] = IB_QPS_RTR,     [HNS_QP_RTS] = IB_QPS_RTS,
	[HNS_QP_SQD] = IB_QPS_SQD,     [HNS_QP_SQE] = IB_QPS_SQE,
	[HNS_QP_ERR] = IB_QPS_ERR,     [HNS_QP_DRAINING] = IB_QPS_SQD,
};

static void read_path(struct hns_qp *qp, const __le32 *context,
		      struct rdma_ah_attr *path)
{
	rdma_ah_set_port_num(path, HNS_PORT);
	rdma_ah_set_sl(path, hns_get(context, HNS_QPC_SERVICE_LEVEL));
	rdma_ah_set_grh(path, NULL, hns_get(context, HNS_QPC_FLOW_LABEL),
			hns_get(context, HNS_QPC_GID_INDEX),
			hns_get(context, HNS_QPC_HOP_LIMIT),
			qp->settings.asked_traffic_class);
	rdma_ah_set_dgid_raw(path, (u8 *)context + HNS_QPC_PEER_GID_OFFSET);
}

static int read_access(const __le32 *context)
{
	return verbena_remote_access(hns_get(context, HNS_QPC_REMOTE_READ),
				     hns_get(context, HNS_QPC_REMOTE_WRITE),
				     hns_get(context, HNS_QPC_REMOTE_ATOMIC));
}

static int read_context(struct hns_qp *qp, struct ib_qp_attr *attr)
{
	__le32 context[HNS_QPC_SIZE_HIP08 / sizeof(__le32)];
	struct hns_fw *fw = &to_hns_dev(qp->ibqp.device)->fw;
	int err;

	err = hns_mail_query(fw, HNS_MAIL_QUERY_QP, qp->object.number, context,
			     sizeof(context));
	if (err)
		return err;

	*attr = (struct ib_qp_attr){
		.qp_state = states[hns_get(context, HNS_QPC_STATE)],
		.qp_access_flags = read_access(context),
		.port_num = HNS_PORT,
		.path_mtu = hns_get(context, HNS_QPC_MTU),
		.path_mig_state = IB_MIG_ARMED,
		.ah_attr.type = RDMA_AH_ATTR_TYPE_ROCE,
		.dest_qp_num = hns_get(context, HNS_QPC_PEER_QP),
		.sq_psn = hns_get(context, HNS_QPC_SEND_PSN),
		.rq_psn = hns_get(context, HNS_QPC_RECEIVE_PSN),
		.max_rd_atomic = BIT(hns_get(context, HNS_QPC_LOG_SENT_READS)),
		.max_dest_rd_atomic =
			BIT(hns_get(context, HNS_QPC_LOG_SERVED_READS)),
		.timeout = hns_get(context, HNS_QPC_ACK_TIMEOUT),
		.retry_cnt = hns_get(context, HNS_QPC_RETRIES),
		.rnr_retry = hns_get(context, HNS_QPC_RNR_RETRIES),
		.min_rnr_timer = hns_get(context, HNS_QPC_MIN_RNR_TIMER),
	};

	if (hns_has(fw, HNS_HAS_FAST_CLOCK))
		attr->timeout -=
			min_t(u8, attr->timeout, HNS_ACK_TIMEOUT_BIAS_HIP08);
	if (hns_is_datagram(qp))
		attr->qkey = hns_get(context, HNS_QPC_QKEY_OR_XRCD);
	else
		read_path(qp, context, &attr->ah_attr);

	/* An error that only a completion has told of; the kernel polls its own. */
	if (attr->qp_state == IB_QPS_ERR && qp->is_user)
		WRITE_ONCE(qp->has_failed, true);
	return 0;
}

int hns_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init_attr)
{
	struct hns_qp *qp = to_hns_qp(ibqp);
	int err = 0;

	memset(attr, 0, sizeof(*attr));
	mutex_lock(&qp->lock);
	if (qp->state != IB_QPS_RESET)
		err = read_context(qp, attr);
	mutex_unlock(&qp->lock);
	if (err)
		return err;

	attr->cur_qp_state = attr->qp_state;
	attr->cap = (struct ib_qp_cap){
		.max_send_wr = qp->sq.depth,
		.max_send_sge = qp->sq.sges,
		.max_recv_wr = qp->rq.depth,
		.max_recv_sge = qp->rq.sges,
		.max_inline_data = qp->inline_bytes,
	};
	*init_attr = verbena_qp_init_attr(ibqp, &attr->cap, qp->signals_all);
	return 0;
}
