// SPDX-License-Identifier: GPL-2.0
/*
 * What connections add to both sides: strict order, sequence numbers, the timers
 * that the QPs were given, and errors that end the connection.
 */
#include <stdlib.h>

#include "transport/engine.h"

#define PSN_MASK	    GENMASK(23, 0)
#define ACK_TIMEOUT_UNIT_NS 4096ULL
#define RNR_TIMER_UNIT_US   10

u32 connection_next_psn(const struct qp *sender, u32 psn, u64 length)
{
	u32 mtu = sender->connection.mtu ?: sender->port->mtu;

	return (psn + (div_round_up(length, mtu) ?: 1)) & PSN_MASK;
}

/* The scale runs 1, 2, 3, 4, 6, 8, 12 and so on, and has its top at code 0. */
static u64 rnr_delay_us(u8 code)
{
	unsigned int step = code ?: 32;
	u64 units = step == 1 ? 1 : (2ULL + step % 2) << (step / 2 - 1);

	return units * RNR_TIMER_UNIT_US;
}

static void wait_for(struct qp *qp, u64 delay_us)
{
	if (delay_us < RETRY_DELAY_US)
		delay_us = RETRY_DELAY_US;
	qp->stalled->retry_at_us = loop_of(qp)->now_us + delay_us;
}

/* Decides whether the stalled request waits after @status, and how long. */
static bool stays_stalled(struct qp *qp, enum wc_status status)
{
	const struct connection *connection = &qp->connection;
	struct stalled_wr *stalled = qp->stalled;

	if (status == WC_REMOTE_NOT_READY) {
		counters_of(qp)->rnr_naks++;
		wait_for(qp, rnr_delay_us(qp->reply.rnr_timer));
		return qp->rnr_retry == RNR_RETRY_FOREVER ||
		       stalled->rnr_retries++ < qp->rnr_retry;
	}
	if (status == WC_REMOTE_OUT_OF_SEQUENCE) {
		counters_of(qp)->sequence_naks++;
		wait_for(qp, 0);
		return stalled->retries++ < connection->retry_count;
	}
	if (!is_timeout(status))
		return false;

	/* A time-out of 0 is endless. */
	wait_for(qp, (ACK_TIMEOUT_UNIT_NS << connection->ack_timeout) / 1000);
	if (connection->ack_timeout) {
		counters_of(qp)->timeouts++;
		stalled->timed_out = stalled->retries++ ==
				     connection->retry_count;
	}
	return true;
}

static bool take_next(struct qp *qp)
{
	if (qp->state != QP_RTS && !is_flushing(qp))
		return false;
	qp->stalled = zalloc(sizeof(*qp->stalled));
	if (qp->port->ops->next_send(qp, &qp->stalled->wr))
		return true;
	requester_forget(qp);
	return false;
}

void connection_run(struct qp *qp)
{
	struct loop *loop = loop_of(qp);
	u64 moved = 0;

	while (qp->stalled || take_next(qp)) {
		struct stalled_wr *stalled = qp->stalled;
		enum wc_status status = WC_REMOTE_DOWN;

		if (is_flushing(qp)) {
			status = WC_FLUSHED;
		} else if (stalled->retry_at_us > loop->now_us) {
			timer_start(loop, &qp->work,
				    stalled->retry_at_us - loop->now_us);
			return;
		} else if (!stalled->timed_out) {
			status = requester_attempt(qp, &stalled->wr);
			if (stays_stalled(qp, status))
				continue;
		}
		moved += requester_finish(qp, &stalled->wr, status);
		requester_forget(qp);
		if (moved >= BYTES_PER_TURN) {
			qp_kick(qp);
			return;
		}
	}
}

/* Acknowledgements take the responder's own path, so it must lead back. */
static bool is_peer(const struct qp *qp, const struct qp *sender)
{
	const struct destination *peer = &qp->connection.peer;

	return peer->qp_number == sender->number &&
	       sender->port->ops->is_addressed(sender->port, &peer->route);
}

enum wc_status connection_admit(struct qp *qp, const struct request *request)
{
	const struct destination *named = &request->wr->destination;
	const struct qp *sender = request->sender;

	if (qp->service == SERVICE_DYNAMIC_CONNECTION) {
		if (named->target_key == qp->connection.target_key)
			return WC_SUCCESS;
		qp->key_violations++;
		return WC_REMOTE_DOWN;
	}
	if (!is_reliable(qp))
		qp->connection.receive_psn = sender->connection.send_psn;
	else if (!is_peer(qp, sender))
		return WC_REMOTE_DOWN;
	if (qp->connection.receive_psn != sender->connection.send_psn)
		return WC_REMOTE_OUT_OF_SEQUENCE;

	if (qp->state == QP_RTR && !qp->established)
		qp_notify(qp, QP_EVENT_ESTABLISHED);
	qp->established = true;
	if (qp->service == SERVICE_EXTENDED_CONNECTION &&
	    !qp->port->ops->select_srq(qp, named->srq_number))
		return WC_REMOTE_INVALID;
	return WC_SUCCESS;
}

static void accept_request(struct qp *qp, const struct request *request)
{
	enum wr_opcode opcode = request->wr->opcode;

	qp->connection.receive_psn =
		connection_next_psn(request->sender, qp->connection.receive_psn,
				    request->buffer->length);
	if (qp->service == SERVICE_DYNAMIC_CONNECTION)
		counters_of(qp)->dynamic_connects++;
	if (opcode == WR_WRITE)
		counters_of(qp)->writes++;
	else if (opcode == WR_READ)
		counters_of(qp)->reads++;
	else if (is_atomic(opcode))
		counters_of(qp)->atomics++;
}

/* A failed receive says why in its completion; the others need an event. */
static void break_connection(struct qp *qp, enum wc_status status)
{
	if (!is_reliable(qp) || qp->service == SERVICE_DYNAMIC_CONNECTION)
		return;
	if (status == WC_REMOTE_ACCESS)
		qp_notify(qp, QP_EVENT_ACCESS_ERROR);
	else if (status == WC_REMOTE_INVALID)
		qp_notify(qp, QP_EVENT_INVALID_REQUEST);
	qp_fail(qp);
}

void connection_settle(struct qp *qp, const struct request *request,
		       enum wc_status status)
{
	switch (status) {
	case WC_SUCCESS:
		accept_request(qp, request);
		break;
	case WC_REMOTE_NOT_READY:
		request->reply->rnr_timer = qp->connection.min_rnr_timer;
		break;
	case WC_REMOTE_OUT_OF_SEQUENCE:
		counters_of(qp)->out_of_sequence++;
		break;
	case WC_REMOTE_ACCESS:
		counters_of(qp)->access_errors++;
		break_connection(qp, status);
		break;
	case WC_REMOTE_INVALID:
		counters_of(qp)->invalid_requests++;
		break_connection(qp, status);
		break;
	case WC_REMOTE_LENGTH:
	case WC_REMOTE_ABORTED:
		break_connection(qp, status);
		break;
	default:
		break;
	}
}
