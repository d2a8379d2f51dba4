// SPDX-License-Identifier: GPL-2.0
/*
 * The send side. Requests start in the order they were posted. A datagram that
 * finds its peer not ready, or silent, waits without holding up the others.
 * Waiting ones always go first, so messages to one QP never overtake each other.
 */
#include <stdlib.h>

#include "transport/engine.h"

struct waiting_wr {
	struct list node;
	struct send_wr wr;
	u64 retry_at_us;
	unsigned int retries;
};

static u64 wr_length(const struct send_wr *wr)
{
	u64 length = wr->inline_length;

	for (unsigned int i = 0; i < wr->sge_count; i++)
		length += wr->sges[i].length;
	return length;
}

static bool is_local_error(enum wc_status status)
{
	return status >= WC_LOCAL_MALFORMED && status <= WC_LOCAL_DMA_FAULT;
}

static bool fetches_data(enum wr_opcode opcode)
{
	return opcode == WR_READ || is_atomic(opcode);
}

static bool service_offers(const struct qp *qp, enum wr_opcode opcode)
{
	if (opcode == WR_SEND)
		return true;
	if (opcode == WR_WRITE)
		return qp->service != SERVICE_UNRELIABLE_DATAGRAM;
	return is_reliable(qp);
}

static enum wc_status check_request(struct qp *qp, const struct send_wr *wr,
				    struct buffer *buffer)
{
	struct port *port = qp->port;
	bool is_datagram = wr->opcode == WR_SEND && !is_connected(qp);
	bool fetches = fetches_data(wr->opcode);

	if (!service_offers(qp, wr->opcode))
		return WC_LOCAL_UNSUPPORTED;
	if (fetches && (wr->inline_length || wr->has_immediate))
		return WC_LOCAL_UNSUPPORTED;
	if (wr_length(wr) > (is_datagram ? port->mtu : port->max_rdma_size))
		return WC_LOCAL_LENGTH;
	if (is_atomic(wr->opcode) && wr_length(wr) != ATOMIC_SIZE)
		return WC_LOCAL_LENGTH;

	if (!buffer_resolve(buffer, port, qp->pd, wr->sges, wr->sge_count,
			    fetches ? ACCESS_LOCAL_WRITE : ACCESS_LOCAL_READ))
		return WC_LOCAL_PROTECTION;
	buffer_prepend(buffer, wr->inline_data, wr->inline_length);

	if (fetches && wr->signalled &&
	    buffer->length <= qp->send_completion_room) {
		buffer->landing = qp->reply.data.bytes;
		qp->reply.data.length = buffer->length;
	}
	return WC_SUCCESS;
}

static struct port *find_peer(struct port *port, const struct destination *to)
{
	if (port->ops->is_addressed)
		return port->up ? fabric_route(port->fabric, &to->route) : NULL;
	return fabric_find(port->fabric, &to->gid);
}

static bool is_multicast(const struct qp *qp, const struct send_wr *wr)
{
	return qp->service == SERVICE_UNRELIABLE_DATAGRAM &&
	       qp->port->ops->next_member &&
	       wr->destination.qp_number == MULTICAST_QP_NUMBER;
}

/* Keys are checked on every attempt, since a region can go away in between. */
enum wc_status requester_attempt(struct qp *qp, const struct send_wr *wr)
{
	struct buffer buffer;
	struct request request = {
		.sender = qp, .wr = wr, .buffer = &buffer, .reply = &qp->reply
	};
	enum wc_status status;
	struct port *peer;

	qp->reply.data.length = 0;
	if (is_flushing(qp))
		return WC_FLUSHED;
	if (wr->status || wr->opcode == WR_NOTHING)
		return wr->status;
	if (wr->opcode == WR_LOCAL)
		return qp->port->ops->run_local(qp) ? WC_SUCCESS :
						      WC_LOCAL_BAD_KEY_CHANGE;
	status = check_request(qp, wr, &buffer);
	if (status)
		return status;
	if (is_multicast(qp, wr)) {
		count_packets(&qp->port->counters.multicast_transmitted,
			      qp->port, buffer.length);
		responder_multicast(&request);
		return WC_SUCCESS;
	}

	peer = find_peer(qp->port, &wr->destination);
	if (!peer)
		status = WC_REMOTE_UNREACHABLE;
	else if (!peer->up)
		status = WC_REMOTE_DOWN;
	else
		status = responder_serve(peer, &request);

	if (!is_reliable(qp) && !is_local_error(status))
		status = WC_SUCCESS;
	if (!status && is_connected(qp))
		qp->connection.send_psn = connection_next_psn(
			qp, qp->connection.send_psn, buffer.length);
	return status;
}

static void count_request(struct port *port, const struct send_wr *wr,
			  enum wc_status status)
{
	struct port_counters *counters = &port->counters;
	u64 length = wr_length(wr);

	if (wr->opcode == WR_NOTHING || wr->opcode == WR_LOCAL)
		return;
	if (status != WC_FLUSHED && !is_local_error(status))
		count_packets(&counters->transmitted, port,
			      wr->opcode == WR_READ ? 0 : length);

	if (status) {
		counters->read_errors += wr->opcode == WR_READ;
		counters->write_errors += wr->opcode == WR_WRITE;
		counters->silent_peers += is_timeout(status);
	} else if (wr->opcode == WR_READ) {
		count_packets(&counters->received, port, length);
		count_message(&counters->reads, length);
	} else if (!is_atomic(wr->opcode)) {
		count_message(wr->opcode == WR_SEND ? &counters->sends :
						      &counters->writes,
			      length);
	}
}

u64 requester_finish(struct qp *qp, const struct send_wr *wr,
		     enum wc_status status)
{
	struct completion completion = {
		.id = wr->id,
		.status = status,
		.opcode = wr->opcode,
		.length = wr_length(wr),
		.data = qp->reply.data,
	};

	count_request(qp->port, wr, status);
	if (status && is_connected(qp) && is_reliable(qp)) {
		qp_fail(qp);
	} else if (is_local_error(status) && qp->state != QP_ERR) {
		qp->state = QP_SQE;
		/* Requests that were passed over in this turn need flushing. */
		qp_kick(qp);
	}
	if (status || wr->signalled)
		qp_complete(qp, &completion);
	return status == WC_FLUSHED ? 0 : wr_length(wr);
}

static bool may_retry(const struct qp *qp, enum wc_status status,
		      unsigned int retries)
{
	if (status == WC_REMOTE_NOT_READY)
		return qp->rnr_retry == RNR_RETRY_FOREVER ||
		       retries < qp->rnr_retry;
	return is_timeout(status) && retries < TIMEOUT_RETRIES;
}

static void start_waiting(struct qp *qp, const struct send_wr *wr)
{
	struct waiting_wr *waiting = zalloc(sizeof(*waiting));

	waiting->wr = *wr;
	waiting->retry_at_us = loop_of(qp)->now_us + RETRY_DELAY_US;
	list_insert_before(&qp->waiting, &waiting->node);
	qp->waiting_count++;
}

static void stop_waiting(struct qp *qp, struct waiting_wr *waiting)
{
	list_remove(&waiting->node);
	qp->waiting_count--;
	free(waiting);
}

/* Attempts come with every doorbell, but only one per delay uses up a retry. */
static bool keeps_waiting(struct qp *qp, struct waiting_wr *waiting,
			  enum wc_status status)
{
	struct port_counters *counters = &qp->port->counters;
	u64 now_us = loop_of(qp)->now_us;

	if (now_us >= waiting->retry_at_us && status != WC_FLUSHED) {
		waiting->retry_at_us = now_us + RETRY_DELAY_US;
		waiting->retries++;
		count_packets(&counters->retransmitted, qp->port,
			      waiting->wr.opcode == WR_READ ?
				      0 :
				      wr_length(&waiting->wr));
		counters->timeouts += is_timeout(status);
	}
	return may_retry(qp, status, waiting->retries);
}

static bool shares_fate(const struct send_wr *a, const struct send_wr *b)
{
	return a->opcode == b->opcode &&
	       a->destination.qp_number == b->destination.qp_number &&
	       gid_equal(&a->destination.gid, &b->destination.gid);
}

static u64 retry_waiting(struct qp *qp)
{
	const struct send_wr *blocked = NULL;
	enum wc_status status = WC_SUCCESS;
	struct list *node = qp->waiting.next;
	u64 moved = 0;

	while (node != &qp->waiting && moved < BYTES_PER_TURN) {
		struct waiting_wr *waiting =
			container_of(node, struct waiting_wr, node);

		node = node->next;
		/* A full queue behind one busy peer costs a single attempt. */
		if (!blocked || !shares_fate(blocked, &waiting->wr))
			status = requester_attempt(qp, &waiting->wr);
		blocked = NULL;
		if (keeps_waiting(qp, waiting, status)) {
			blocked = &waiting->wr;
		} else {
			moved += requester_finish(qp, &waiting->wr, status);
			stop_waiting(qp, waiting);
		}
	}
	return moved;
}

static bool may_start(const struct qp *qp)
{
	return (qp->state == QP_RTS || is_flushing(qp)) &&
	       qp->waiting_count < qp->send_depth;
}

static void run_datagrams(struct qp *qp)
{
	u64 moved = retry_waiting(qp);

	while (moved < BYTES_PER_TURN && may_start(qp)) {
		struct send_wr wr = {};
		enum wc_status status;

		if (!qp->port->ops->next_send(qp, &wr))
			break;
		status = requester_attempt(qp, &wr);
		if (may_retry(qp, status, 0))
			start_waiting(qp, &wr);
		else
			moved += requester_finish(qp, &wr, status);
	}

	if (moved >= BYTES_PER_TURN)
		qp_kick(qp);
	else if (qp->waiting_count)
		timer_start(loop_of(qp), &qp->work, RETRY_DELAY_US);
}

void requester_run(struct qp *qp)
{
	if (is_connected(qp))
		connection_run(qp);
	else
		run_datagrams(qp);
}

void requester_forget(struct qp *qp)
{
	free(qp->stalled);
	qp->stalled = NULL;
	for (struct list *node = qp->waiting.next, *next; node != &qp->waiting;
	     node = next) {
		next = node->next;
		stop_waiting(qp, container_of(node, struct waiting_wr, node));
	}
}
