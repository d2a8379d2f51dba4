// SPDX-License-Identifier: GPL-2.0
/* Moves QPs between states, for their owners and to flush them. */
#include <core/event.h>
#include <core/trace.h>

#include "queues.h"

#define FLUSH_RETRY_DELAY HZ

static int check_attributes(struct hns_dev *dev, const struct ib_qp_attr *attr,
			    int mask)
{
	const struct hns_caps *caps = &dev->fw.caps;

	if (mask & (IB_QP_ALT_PATH | IB_QP_PATH_MIG_STATE))
		return verbena_refuse(dev, -EINVAL, "no alternate paths");
	if ((mask & IB_QP_PORT && attr->port_num != HNS_PORT) ||
	    (mask & IB_QP_PKEY_INDEX && attr->pkey_index >= caps->pkeys))
		return verbena_refuse(dev, -EINVAL, "no such port or P_Key");
	if ((mask & IB_QP_MAX_QP_RD_ATOMIC &&
	     attr->max_rd_atomic > caps->reads) ||
	    (mask & IB_QP_MAX_DEST_RD_ATOMIC &&
	     attr->max_dest_rd_atomic > caps->reads))
		return verbena_refuse(dev, -EINVAL,
				      "too many outstanding reads");
	if (mask & IB_QP_PATH_MTU && (attr->path_mtu < IB_MTU_256 ||
				      attr->path_mtu > hns_active_mtu(dev)))
		return verbena_refuse(dev, -EINVAL, "MTU %d", attr->path_mtu);
	return 0;
}

static int check_transition(struct hns_qp *qp, enum ib_qp_state from,
			    enum ib_qp_state to, const struct ib_qp_attr *attr,
			    int mask)
{
	struct hns_dev *dev = to_hns_dev(qp->ibqp.device);

	if (mask & ~IB_QP_ATTR_STANDARD_BITS)
		return verbena_refuse(dev, -EOPNOTSUPP, "attributes %#x", mask);
	if (mask & IB_QP_CUR_STATE && attr->cur_qp_state != from)
		return verbena_refuse(dev, -EINVAL, "the QP is in state %d",
				      from);
	if ((unsigned int)to > IB_QPS_ERR || to == IB_QPS_SQD ||
	    to == IB_QPS_SQE ||
	    !ib_modify_qp_is_ok(from, to, qp->ibqp.qp_type, mask))
		return verbena_refuse(dev, -EINVAL,
				      "no move from %d to %d with %#x", from,
				      to, mask);
	return check_attributes(dev, attr, mask);
}

static void rewind(struct hns_qp *qp)
{
	hns_qp_leave_cqs(qp, false);
	if (qp->buffer->record)
		WRITE_ONCE(*qp->buffer->record, 0);

	spin_lock_irq(&qp->sq.lock);
	qp->sq.head = 0;
	qp->sq.tail = 0;
	qp->extra.head = 0;
	qp->has_datagram_level = false;
	spin_unlock_irq(&qp->sq.lock);

	spin_lock_irq(&qp->rq.lock);
	qp->rq.head = 0;
	qp->rq.tail = 0;
	spin_unlock_irq(&qp->rq.lock);
}

static void commit(struct hns_qp *qp, const struct hns_qp_change *change,
		   enum ib_qp_state to)
{
	bool starts_anew = qp->state == IB_QPS_RESET || to == IB_QPS_RESET;

	if (to == IB_QPS_RESET)
		hns_destination_put(to_hns_dev(qp->ibqp.device),
				    qp->settings.destination);
	qp->settings = change->settings;
	WRITE_ONCE(qp->state, to);

	if (to == IB_QPS_RESET && !qp->is_user)
		rewind(qp);
	/* Earlier events came before the command's, through the same queue. */
	if (starts_anew)
		WRITE_ONCE(qp->has_failed, false);
}

static int respond(const struct hns_path *path, struct ib_udata *udata)
{
	struct hns_roce_ib_modify_qp_resp resp = {
		.tc_mode = path->priority_mode,
		.priority = path->service_level,
	};

	return udata && udata->outlen ? ib_respond_udata(udata, resp) : 0;
}

static int move(struct hns_qp *qp, enum ib_qp_state from, enum ib_qp_state to,
		const struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct hns_dev *dev = to_hns_dev(qp->ibqp.device);
	struct hns_fw *fw = &dev->fw;
	struct hns_qp_change change;
	int err;

	err = hns_qp_describe_change(qp, &change, from, to, attr, mask);
	if (err)
		return err;

	err = respond(&change.settings.path, udata) ?:
		      hns_mail_send(fw, HNS_MAIL_MODIFY_QP, qp->object.number,
				    change.words,
				    2 * fw->caps.entry_sizes[HNS_QP_TABLE]);
	/* A reset stops the QP as well, and the kernel's requests get flushed. */
	if (err && to == IB_QPS_ERR && !qp->is_user && hns_is_down(fw))
		err = 0;

	if (!err)
		commit(qp, &change, to);
	else if (hns_outcome_is_unknown(fw, err))
		qp->is_unsettled = true;
	else if (to == IB_QPS_RTR)
		hns_destination_put(dev, change.settings.destination);
	return err;
}

/* To RESET or ERR, which need no attributes. The caller holds the QP's lock. */
int hns_qp_move(struct hns_qp *qp, enum ib_qp_state to)
{
	static const struct ib_qp_attr none;
	enum ib_qp_state from = qp->state;
	int err;

	err = move(qp, from, to, &none, 0, NULL);
	trace_verbena_qp_transition(&qp->ibqp, from, to, 0, err);
	return err;
}

int hns_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_udata *udata)
{
	struct hns_qp *qp = to_hns_qp(ibqp);
	enum ib_qp_state from, to;
	int err;

	mutex_lock(&qp->lock);
	/* An XRC target was made for no context, and serves the one that asks. */
	if (qp->xrcd && udata)
		qp->config = hns_context_of(udata)->config;
	from = hns_qp_state(qp);
	to = mask & IB_QP_STATE ? attr->qp_state : from;
	err = check_transition(qp, from, to, attr, mask);
	if (!err && (from != IB_QPS_RESET || to != IB_QPS_RESET))
		err = move(qp, from, to, attr, mask, udata);
	trace_verbena_qp_transition(ibqp, from, to, mask, err);
	mutex_unlock(&qp->lock);
	return err;
}

/* For a QP that has failed, or that got requests since. Context: any. */
void hns_qp_flush_soon(struct hns_qp *qp)
{
	WRITE_ONCE(qp->has_failed, true);
	mod_delayed_work(to_hns_dev(qp->ibqp.device)->flushes, &qp->flush, 0);
}

/* Polling completes the requests; this only tells their owner to poll. */
static void flush_in_software(struct hns_qp *qp)
{
	if (hns_wq_head(&qp->sq) != READ_ONCE(qp->sq.tail))
		hns_cq_notify_if_armed(qp->ibqp.send_cq);
	if (hns_wq_head(&qp->rq) != READ_ONCE(qp->rq.tail))
		hns_cq_notify_if_armed(qp->ibqp.recv_cq);
	if (qp->ibqp.srq)
		verbena_report_qp_event(&qp->ibqp,
					IB_EVENT_QP_LAST_WQE_REACHED);
}

void hns_qp_flush(struct work_struct *work)
{
	struct hns_qp *qp = container_of(work, struct hns_qp, flush.work);
	struct hns_dev *dev = to_hns_dev(qp->ibqp.device);
	int err = 0;

	if (READ_ONCE(dev->is_dead) && !qp->is_user) {
		flush_in_software(qp);
		return;
	}

	mutex_lock(&qp->lock);
	if (hns_qp_state(qp) == IB_QPS_ERR)
		err = hns_qp_move(qp, IB_QPS_ERR);
	mutex_unlock(&qp->lock);

	/* Somebody may be waiting for those completions. */
	if (err && err != -EINVAL && !hns_is_down(&dev->fw))
		queue_delayed_work(dev->flushes, &qp->flush, FLUSH_RETRY_DELAY);
}
