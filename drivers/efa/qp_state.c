// SPDX-License-Identifier: GPL-2.0
/* A queue pair's state and attributes: modify and query. */
#include <core/qp.h>
#include <core/trace.h>

#include "efa.h"

#define EFA_QP_ATTRS                                                \
	(IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY | \
	 IB_QP_SQ_PSN | IB_QP_RNR_RETRY)
#define EFA_MODIFY_ATTRS \
	(EFA_QP_ATTRS | IB_QP_CUR_STATE | IB_QP_EN_SQD_ASYNC_NOTIFY)
#define EFA_QUERY_ATTRS (EFA_QP_ATTRS | IB_QP_CAP)

/* States pass between verbs and firmware untranslated. */
static_assert((int)EFA_QP_ERR == (int)IB_QPS_ERR);

static int check_transition(struct efa_qp *qp, const struct ib_qp_attr *attr,
			    int mask, enum ib_qp_state from,
			    enum ib_qp_state to)
{
	struct efa_dev *dev = to_efa_dev(qp->ibqp.device);
	int ud_mask = mask;

	if (mask & ~EFA_MODIFY_ATTRS)
		return verbena_refuse(dev, -EOPNOTSUPP, "QP attributes %#x",
				      mask & ~EFA_MODIFY_ATTRS);

	/* SRD follows UD's rules, with one more option on the way to RTS. */
	if (qp->ibqp.qp_type == IB_QPT_DRIVER && from == IB_QPS_RTR &&
	    to == IB_QPS_RTS)
		ud_mask &= ~IB_QP_RNR_RETRY;

	if (!ib_modify_qp_is_ok(from, to, IB_QPT_UD, ud_mask))
		return verbena_refuse(
			dev, -EINVAL,
			"QP from state %d to %d with attributes %#x", from, to,
			mask);

	if (((mask & IB_QP_PORT) && attr->port_num != EFA_PORT) ||
	    ((mask & IB_QP_PKEY_INDEX) && attr->pkey_index))
		return verbena_refuse(dev, -EOPNOTSUPP,
				      "no such port or P_Key");
	return 0;
}

static int modify_in_firmware(struct efa_qp *qp, const struct ib_qp_attr *attr,
			      int mask, enum ib_qp_state from)
{
	struct efa_cmd_modify_qp cmd = { .handle = cpu_to_le32(qp->handle) };
	struct efa_command command = {
		.opcode = EFA_OP_MODIFY_QP,
		EFA_CMD(cmd),
	};
	u32 fields = 0;

	lockdep_assert_held(&qp->lock);

	if (mask & IB_QP_STATE) {
		fields |= EFA_MODIFY_STATE | EFA_MODIFY_CUR_STATE;
		cmd.state = cpu_to_le32(attr->qp_state);
		cmd.cur_state = cpu_to_le32(from);
	}
	if (mask & IB_QP_QKEY) {
		fields |= EFA_MODIFY_QKEY;
		cmd.qkey = cpu_to_le32(attr->qkey);
	}
	if (mask & IB_QP_SQ_PSN) {
		fields |= EFA_MODIFY_SQ_PSN;
		cmd.sq_psn = cpu_to_le32(attr->sq_psn);
	}
	if (mask & IB_QP_EN_SQD_ASYNC_NOTIFY) {
		fields |= EFA_MODIFY_SQD_NOTIFY;
		cmd.sqd_notify = attr->en_sqd_async_notify;
	}
	if (mask & IB_QP_RNR_RETRY) {
		fields |= EFA_MODIFY_RNR_RETRY;
		cmd.rnr_retry = attr->rnr_retry;
	}
	cmd.mask = cpu_to_le32(fields);

	return efa_admin_run(&to_efa_dev(qp->ibqp.device)->fw, &command);
}

int efa_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_udata *udata)
{
	struct efa_qp *qp = to_efa_qp(ibqp);
	enum ib_qp_state from, to;
	int err;

	err = ib_is_udata_in_empty(udata);
	if (err)
		return err;

	mutex_lock(&qp->lock);
	from = mask & IB_QP_CUR_STATE ? attr->cur_qp_state : qp->state;
	to = mask & IB_QP_STATE ? attr->qp_state : from;

	err = check_transition(qp, attr, mask, from, to);
	if (!err)
		err = modify_in_firmware(qp, attr, mask, from);
	if (!err)
		qp->state = to;
	trace_verbena_qp_transition(ibqp, from, to, mask, err);
	mutex_unlock(&qp->lock);
	return err;
}

int efa_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init)
{
	struct efa_dev *dev = to_efa_dev(ibqp->device);
	struct efa_qp *qp = to_efa_qp(ibqp);
	struct efa_cmd_qp cmd = { .handle = cpu_to_le32(qp->handle) };
	struct efa_reply_query_qp reply;
	struct efa_command command = {
		.opcode = EFA_OP_QUERY_QP,
		EFA_CMD(cmd),
		EFA_REPLY(reply),
	};
	int err;

	if (mask & ~EFA_QUERY_ATTRS)
		return verbena_refuse(dev, -EOPNOTSUPP, "QP attributes %#x",
				      mask & ~EFA_QUERY_ATTRS);

	/* The device moves a QP on by itself when a work request fails. */
	err = efa_admin_run(&dev->fw, &command);
	if (err)
		return err;

	if (le32_to_cpu(reply.state) > EFA_QP_ERR)
		return verbena_refuse(dev, -EPROTO,
				      "firmware reports QP state %u",
				      le32_to_cpu(reply.state));

	*attr = (struct ib_qp_attr){
		.qp_state = le32_to_cpu(reply.state),
		.qkey = le32_to_cpu(reply.qkey),
		.sq_psn = le32_to_cpu(reply.sq_psn),
		.sq_draining = reply.sq_draining,
		.rnr_retry = reply.rnr_retry,
		.port_num = EFA_PORT,
		.cap = qp->cap,
	};
	*init = verbena_qp_init_attr(ibqp, &qp->cap, true);
	return 0;
}
