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
};

/* Serves @request at @port and returns what its sender is told. */
enum wc_status responder_serve(struct port *port,
			       const struct request *request);
void responder_flush(struct qp *qp);

/* Retries, starts or flushes the requests of @qp, as its state demands. */
void requester_run(struct qp *qp);
void requester_forget(struct qp *qp);

/* A QP that loses a completion enters QP_ERR; then this returns false. */
bool qp_complete(struct qp *qp, const struct completion *completion);

#endif /* NICSIM_TRANSPORT_ENGINE_H */
