// SPDX-License-Identifier: GPL-2.0
/* The receive side. A request that is refused changes no memory. */
#include "transport/engine.h"

static bool is_receiving(const struct qp *qp)
{
	return qp->state >= QP_RTR && qp->state != QP_ERR;
}

static struct completion arrival_of(const struct request *request)
{
	return (struct completion){
		.opcode = request->wr->opcode,
		.is_receive = true,
		.source = &request->sender->port->gid,
		.route = &request->wr->destination.route,
		.source_qp = request->sender->alias ?: request->sender->number,
		.length = request->buffer->length,
		.has_immediate = request->wr->has_immediate,
		.immediate = request->wr->immediate,
		.invalidated = request->wr->invalidates,
		.solicited = request->wr->solicited,
	};
}

/* What the sender learns from a copy, of which its own memory is one end. */
static enum wc_status status_of_copy(enum copy_result result,
				     enum copy_result senders_fault)
{
	if (result == COPY_DONE)
		return WC_SUCCESS;
	return result == senders_fault ? WC_LOCAL_DMA_FAULT : WC_REMOTE_ABORTED;
}

static bool write_route_header(const struct buffer *target,
			       const struct completion *arrival)
{
	u8 header[GRH_SIZE];

	if (arrival->route->header == ROUTE_LOCAL)
		return true;
	route_build_header(arrival->route, arrival->length, header);
	return buffer_write(target, 0, header, sizeof(header));
}

static bool resolve_receive(struct qp *qp, const struct recv_wr *wr, u64 needed,
			    struct buffer *target)
{
	struct sge sges[MAX_SGES];

	for (unsigned int i = 0; i < wr->sge_count; i++) {
		sges[i] = wr->sges[i];
		if (qp->ignores_unused_room) {
			sges[i].length = min_u64(sges[i].length, needed);
			needed -= sges[i].length;
		}
	}
	return buffer_resolve(target, qp->port, wr->is_shared ? wr->pd : qp->pd,
			      sges, wr->sge_count, ACCESS_LOCAL_WRITE);
}

/* Returns the sender's status and sets the receiver's in @arrival. */
static enum wc_status scatter(struct qp *qp, const struct recv_wr *wr,
			      const struct buffer *message,
			      struct completion *arrival)
{
	u32 offset = qp->service == SERVICE_UNRELIABLE_DATAGRAM ? GRH_SIZE : 0;
	enum copy_result result;
	struct buffer target;

	arrival->status = wr->status;
	if (arrival->status)
		return WC_REMOTE_ABORTED;
	if (!resolve_receive(qp, wr, offset + message->length, &target)) {
		arrival->status = WC_LOCAL_PROTECTION;
		return WC_REMOTE_ABORTED;
	}
	if (!range_fits(offset, message->length, target.length)) {
		arrival->status = WC_LOCAL_LENGTH;
		return WC_REMOTE_LENGTH;
	}

	if (offset && !write_route_header(&target, arrival)) {
		arrival->status = WC_LOCAL_DMA_FAULT;
		return WC_REMOTE_ABORTED;
	}
	if (!offset && message->length <= qp->receive_completion_room) {
		target.landing = arrival->data.bytes;
		arrival->data.length = message->length;
	}

	arrival->length += offset;
	result = buffer_copy(&target, offset, message);
	if (result != COPY_DONE)
		arrival->status = WC_LOCAL_DMA_FAULT;
	return status_of_copy(result, COPY_SOURCE_FAULT);
}

static enum wc_status serve_send(struct qp *qp, const struct request *request)
{
	struct completion arrival = arrival_of(request);
	struct recv_wr wr = {};
	enum wc_status status;

	if (!qp->port->ops->next_recv(qp, &wr))
		return WC_REMOTE_NOT_READY;
	arrival.id = wr.id;
	status = scatter(qp, &wr, request->buffer, &arrival);
	if (!status && arrival.invalidated &&
	    !qp->port->ops->invalidate(qp, arrival.immediate)) {
		arrival.status = WC_LOCAL_BAD_KEY_CHANGE;
		status = WC_REMOTE_ABORTED;
	}
	if (!qp_complete(qp, &arrival))
		return WC_REMOTE_ABORTED;
	if (!status)
		count_message(&qp->port->counters.receives,
			      request->buffer->length);
	return status;
}

static enum wc_status resolve_remote(struct qp *qp,
				     const struct request *request,
				     enum mr_access access,
				     struct buffer *buffer)
{
	struct sge sge = {
		.address = request->wr->remote_address,
		.length = request->buffer->length,
		.key = request->wr->remote_key,
	};
	const struct mr *mr;

	if (is_connected(qp)) {
		if (!(qp->connection.access & access))
			return WC_REMOTE_INVALID;
	} else if (!qp->port->ops->accepts_rdma(qp,
						&request->sender->port->gid)) {
		return WC_REMOTE_UNKNOWN_PEER;
	}
	if (!buffer_resolve(buffer, qp->port, qp->pd, &sge, 1, access))
		return WC_REMOTE_ACCESS;
	mr = buffer->spans[0].mr;
	if (mr && mr->only_qp && mr->only_qp != qp->number)
		return WC_REMOTE_ACCESS;
	return WC_SUCCESS;
}

static enum wc_status serve_read(struct qp *qp, const struct request *request)
{
	struct port *port = qp->port;
	enum wc_status status;
	struct buffer source;

	status = resolve_remote(qp, request, ACCESS_REMOTE_READ, &source);
	if (status)
		return status;
	status = status_of_copy(buffer_copy(request->buffer, 0, &source),
				COPY_TARGET_FAULT);
	if (status)
		return status;
	count_packets(&port->counters.transmitted, port, source.length);
	count_message(&port->counters.reads_served, source.length);
	return WC_SUCCESS;
}

/* The operand and the result are in the guests' byte order. */
static enum wc_status serve_atomic(struct qp *qp, const struct request *request)
{
	const struct send_wr *wr = request->wr;
	__le64 before, after;
	enum wc_status status;
	struct buffer operand;

	if (wr->remote_address % ATOMIC_SIZE)
		return WC_REMOTE_INVALID;
	status = resolve_remote(qp, request, ACCESS_REMOTE_ATOMIC, &operand);
	if (status)
		return status;
	if (!buffer_read(&operand, &before))
		return WC_REMOTE_ABORTED;

	after = htole64(wr->swap_or_add);
	if (wr->opcode == WR_FETCH_ADD)
		after = htole64(le64toh(before) + wr->swap_or_add);
	if ((wr->opcode == WR_FETCH_ADD || le64toh(before) == wr->compare) &&
	    !buffer_write(&operand, 0, &after, sizeof(after)))
		return WC_REMOTE_ABORTED;
	return buffer_write(request->buffer, 0, &before, sizeof(before)) ?
		       WC_SUCCESS :
		       WC_LOCAL_DMA_FAULT;
}

/* Finds the receive, if any, that announces a write with immediate. */
static enum wc_status claim_notice(struct qp *qp, const struct request *request,
				   struct completion *arrival)
{
	struct recv_wr wr = {};

	if (qp->unsolicited_writes != request->sender->unsolicited_writes)
		return WC_REMOTE_MISMATCH;
	arrival->unsolicited = qp->unsolicited_writes;
	if (!arrival->unsolicited && !qp->port->ops->next_recv(qp, &wr))
		return WC_REMOTE_NOT_READY;
	arrival->id = wr.id;
	return WC_SUCCESS;
}

static enum wc_status serve_write(struct qp *qp, const struct request *request)
{
	struct completion arrival = arrival_of(request);
	enum wc_status status;
	struct buffer target;

	status = resolve_remote(qp, request, ACCESS_REMOTE_WRITE, &target);
	if (!status && arrival.has_immediate)
		status = claim_notice(qp, request, &arrival);
	if (status)
		return status;

	status = status_of_copy(buffer_copy(&target, 0, request->buffer),
				COPY_SOURCE_FAULT);
	arrival.status = status ? WC_LOCAL_DMA_FAULT : WC_SUCCESS;
	if (arrival.has_immediate && !qp_complete(qp, &arrival))
		return WC_REMOTE_ABORTED;
	if (!status)
		count_message(&qp->port->counters.writes_served, target.length);
	return status;
}

static enum wc_status serve(struct qp *qp, const struct request *request)
{
	enum wc_status status;

	if (request->wr->opcode == WR_SEND)
		status = serve_send(qp, request);
	else if (request->wr->opcode == WR_READ)
		status = serve_read(qp, request);
	else if (request->wr->opcode == WR_WRITE)
		status = serve_write(qp, request);
	else
		status = serve_atomic(qp, request);
	if (status == WC_REMOTE_NOT_READY)
		counters_of(qp)->out_of_buffer++;
	return status;
}

static enum wc_status serve_connection(struct qp *qp,
				       const struct request *request)
{
	enum wc_status status = connection_admit(qp, request);

	if (!status)
		status = serve(qp, request);
	connection_settle(qp, request, status);
	return status;
}

static enum wc_status dispatch(struct port *port, struct qp *qp,
			       const struct request *request)
{
	if (!qp || !is_receiving(qp) ||
	    qp->service != request->sender->service ||
	    qp->manages_subnet != request->sender->manages_subnet)
		return is_connected(request->sender) ? WC_REMOTE_DOWN :
						       WC_REMOTE_BAD_QP;
	if (is_connected(qp))
		return serve_connection(qp, request);
	if (qp->qkey != request->wr->destination.qkey && !qp->manages_subnet) {
		port->counters.qkey_violations++;
		return WC_REMOTE_BAD_QP;
	}
	return serve(qp, request);
}

/* Returns whether the NIC's own agent has taken the request. */
static bool serve_mad(struct port *port, const struct request *request)
{
	const struct destination *to = &request->wr->destination;
	struct qp agent = { .service = SERVICE_UNRELIABLE_DATAGRAM,
			    .number = MANAGEMENT_QP_NUMBER,
			    .port = port };
	struct send_wr wr = { .opcode = WR_SEND, .destination = *to };
	struct buffer mad = {};
	struct request reply = { &agent, &wr, &mad, &agent.reply };

	if (request->sender->service != agent.service ||
	    request->buffer->length != MAD_SIZE ||
	    !buffer_read(request->buffer, wr.inline_data) ||
	    !port->ops->answer_mad(port, wr.inline_data))
		return false;

	wr.destination.qp_number = request->sender->alias ?:
					   request->sender->number;
	wr.destination.route.link_source = to->route.link_target;
	wr.destination.route.link_target = to->route.link_source;
	wr.destination.route.source = to->route.target;
	wr.destination.route.target = to->route.source;
	buffer_prepend(&mad, wr.inline_data, MAD_SIZE);
	count_packets(&port->counters.transmitted, port, MAD_SIZE);
	responder_serve(request->sender->port, &reply);
	return true;
}

enum wc_status responder_serve(struct port *port, const struct request *request)
{
	bool reliable = is_reliable(request->sender);
	bool carries_data = request->wr->opcode != WR_READ;
	u32 number = request->wr->destination.qp_number;
	enum wc_status status = WC_SUCCESS;

	if (number != MANAGEMENT_QP_NUMBER || !port->ops->answer_mad ||
	    !serve_mad(port, request))
		status = dispatch(port, port->ops->find_qp(port, number),
				  request);
	if (!status)
		count_packets(&port->counters.received, port,
			      carries_data ? request->buffer->length : 0);
	/* Retries depend on timing, and would make the count unrepeatable. */
	else if (status != WC_REMOTE_NOT_READY || !reliable)
		port->counters.drops++;
	return status;
}

static void serve_members(struct port *port, const struct request *request)
{
	const struct route *route = &request->wr->destination.route;
	bool is_taken = false;
	u32 cursor = 0;
	struct qp *qp;

	while ((qp = port->ops->next_member(port, route, &cursor))) {
		if (qp != request->sender || !qp->ignores_own_multicast)
			is_taken |= !dispatch(port, qp, request);
	}
	if (!is_taken)
		return;
	count_packets(&port->counters.received, port, request->buffer->length);
	count_packets(&port->counters.multicast_received, port,
		      request->buffer->length);
}

void responder_multicast(const struct request *request)
{
	const struct port *from = request->sender->port;
	struct list *ports = &from->fabric->ports;

	for (struct list *node = ports->next; from->up && node != ports;
	     node = node->next) {
		struct port *port = container_of(node, struct port, node);

		if (port->up && port->ops->next_member)
			serve_members(port, request);
	}
}

void responder_flush(struct qp *qp)
{
	for (;;) {
		struct completion completion = { .status = WC_FLUSHED,
						 .is_receive = true };
		struct recv_wr wr = {};

		if (!qp->port->ops->next_recv(qp, &wr))
			return;
		completion.id = wr.id;
		qp_complete(qp, &completion);
	}
}
