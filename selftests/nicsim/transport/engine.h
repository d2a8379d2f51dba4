/* SPDX-License-Identifier: GPL-2.0 */
/* What the two halves of the transport engine share. Not for NICs. */
#ifndef NICSIM_TRANSPORT_ENGINE_H
#define NICSIM_TRANSPORT_ENGINE_H

#include "transport/qp.h"

/* A request as it reaches the responder. */
struct request {
	const struct qp *sender;
	const struct send_wr *wr;
	const struct buffer *buffer; /* the sender's end of the data */
	struct reply *reply;
};

/* What a QP may move before the loop serves everyone else. */
#define BYTES_PER_TURN (8 * MIB)

static inline struct qp_counters *counters_of(const struct qp *qp)
{
	static struct qp_counters discarded;

	return qp->counters ?: &discarded;
}

static inline struct loop *loop_of(const struct qp *qp)
{
	return qp->port->pci->host->loop;
}

static inline bool is_connected(const struct qp *qp)
{
	return qp->service >= SERVICE_UNRELIABLE_CONNECTION;
}

static inline bool is_reliable(const struct qp *qp)
{
	return qp->service != SERVICE_UNRELIABLE_DATAGRAM &&
	       qp->service != SERVICE_UNRELIABLE_CONNECTION;
}

static inline bool is_flushing(const struct qp *qp)
{
	return qp->state == QP_SQE || qp->state == QP_ERR;
}

static inline bool is_atomic(enum wr_opcode opcode)
{
	return opcode == WR_COMPARE_SWAP || opcode == WR_FETCH_ADD;
}

static inline bool is_timeout(enum wc_status status)
{
	return status == WC_REMOTE_DOWN || status == WC_REMOTE_UNREACHABLE;
}

/* Serves @request at @port and returns what its sender is told. */
enum wc_status responder_serve(struct port *port,
			       const struct request *request);
/* Gives a copy to each member of its group, on every port. */
void responder_multicast(const struct request *request);
void responder_flush(struct qp *qp);

/* Retries, starts or flushes the requests of @qp, as its state demands. */
void requester_run(struct qp *qp);
void requester_forget(struct qp *qp);
enum wc_status requester_attempt(struct qp *qp, const struct send_wr *wr);
/* Returns the number of bytes that the request may have moved. */
u64 requester_finish(struct qp *qp, const struct send_wr *wr,
		     enum wc_status status);

/* What requester_run() does for a connection. */
void connection_run(struct qp *qp);
/* A connection's responder calls these before and after it serves a request. */
enum wc_status connection_admit(struct qp *qp, const struct request *request);
void connection_settle(struct qp *qp, const struct request *request,
		       enum wc_status status);
/* The PSN that follows a request of @sender which starts at @psn. */
u32 connection_next_psn(const struct qp *sender, u32 psn, u64 length);

void qp_notify(struct qp *qp, enum qp_event event);
/* Enters QP_ERR. The flush waits, as callers are in the middle of a queue. */
void qp_fail(struct qp *qp);

/* A QP that loses a completion enters QP_ERR; then this returns false. */
bool qp_complete(struct qp *qp, const struct completion *completion);

#endif /* NICSIM_TRANSPORT_ENGINE_H */
