// SPDX-License-Identifier: GPL-2.0
/* The states of a queue pair. */
#include "transport/engine.h"

static void do_work(struct timer *timer)
{
	struct qp *qp = container_of(timer, struct qp, work);

	requester_run(qp);
	if (qp->state == QP_ERR && !qp->has_shared_receives)
		responder_flush(qp);
}

void qp_init(struct qp *qp, struct port *port)
{
	*qp = (struct qp){ .port = port, .rnr_retry = RNR_RETRY_FOREVER };
	timer_init(&qp->work, do_work);
	list_init(&qp->waiting);
}

bool qp_transition_is_legal(enum qp_state from, enum qp_state to)
{
	static const unsigned int sources[] = {
		[QP_RESET] = ~0U,
		[QP_INIT] = BIT(QP_RESET) | BIT(QP_INIT),
		[QP_RTR] = BIT(QP_INIT),
		[QP_RTS] = BIT(QP_RTR) | BIT(QP_RTS) | BIT(QP_SQD) |
			   BIT(QP_SQE),
		[QP_SQD] = BIT(QP_RTS) | BIT(QP_SQD),
		[QP_SQE] = 0,
		[QP_ERR] = ~(unsigned int)BIT(QP_RESET),
	};

	return sources[to] & BIT(from);
}

void qp_set_state(struct qp *qp, enum qp_state state)
{
	/* What was posted before the repair is flushed, not sent. */
	if (qp->state == QP_SQE && state == QP_RTS)
		requester_run(qp);

	if (state == QP_ERR && qp->state != QP_ERR)
		qp_notify(qp, QP_EVENT_ENTERED_ERROR);
	qp->state = state;
	if (state == QP_RESET) {
		qp->established = false;
		timer_stop(&qp->work);
		requester_forget(qp);
	} else if (state == QP_ERR) {
		do_work(&qp->work);
	} else {
		qp_kick(qp);
	}
}

void qp_kick(struct qp *qp)
{
	timer_start(loop_of(qp), &qp->work, 0);
}

bool qp_is_draining(const struct qp *qp)
{
	return qp->state == QP_SQD && qp->waiting_count;
}

void qp_notify(struct qp *qp, enum qp_event event)
{
	if (qp->port->ops->notify)
		qp->port->ops->notify(qp, event);
}

void qp_fail(struct qp *qp)
{
	if (qp->state == QP_ERR)
		return;
	qp_notify(qp, QP_EVENT_ENTERED_ERROR);
	qp->state = QP_ERR;
	qp_kick(qp);
}

bool qp_complete(struct qp *qp, const struct completion *completion)
{
	if (qp->port->ops->complete(qp, completion))
		return true;
	qp_fail(qp);
	return false;
}
