/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Queue pairs, as the transport engine sees them. A NIC decodes its WQEs into
 * these work requests and encodes these completions into its CQEs.
 */
#ifndef NICSIM_TRANSPORT_QP_H
#define NICSIM_TRANSPORT_QP_H

#include "transport/memory.h"

#define MAX_INLINE_DATA 80

/* The room that a UD receive leaves for a global route header. */
#define GRH_SIZE 40

#define RNR_RETRY_FOREVER 7
#define TIMEOUT_RETRIES	  3
#define RETRY_DELAY_US	  1000

enum qp_service {
	/* Sends only. What cannot be delivered is dropped in silence. */
	SERVICE_UNRELIABLE_DATAGRAM,
	/* Acknowledged and retried. A remote error spares the QP. */
	SERVICE_RELIABLE_DATAGRAM,
};

enum qp_state {
	QP_RESET,
	QP_INIT,
	QP_RTR,
	QP_RTS,
	QP_SQD,
	QP_SQE,
	QP_ERR,
};

enum wr_opcode {
	WR_SEND,
	WR_READ,
	WR_WRITE,
};

enum wc_status {
	WC_SUCCESS,
	WC_FLUSHED,

	/* After one of these on its send queue, a QP is in QP_SQE. */
	WC_LOCAL_MALFORMED,
	WC_LOCAL_UNSUPPORTED,
	WC_LOCAL_BAD_ADDRESS_HANDLE,
	WC_LOCAL_PROTECTION,
	WC_LOCAL_LENGTH,
	WC_LOCAL_DMA_FAULT,

	WC_REMOTE_ACCESS,
	WC_REMOTE_ABORTED,
	WC_REMOTE_BAD_QP,
	WC_REMOTE_NOT_READY,
	WC_REMOTE_LENGTH,
	WC_REMOTE_UNKNOWN_PEER,
	WC_REMOTE_MISMATCH,
	WC_REMOTE_DOWN,
	WC_REMOTE_UNREACHABLE,
};

struct destination {
	struct gid gid;
	u32 qp_number;
	u32 qkey;
};

struct send_wr {
	u64 id;
	enum wc_status status; /* what was wrong with the WQE, if anything */
	enum wr_opcode opcode;
	bool signalled;
	bool has_immediate;
	u32 immediate;
	struct destination destination;
	u64 remote_address;
	u32 remote_key;

	/* The payload is in either of these. */
	unsigned int sge_count;
	struct sge sges[MAX_SGES];
	unsigned int inline_length;
	u8 inline_data[MAX_INLINE_DATA];
};

struct recv_wr {
	u64 id;
	enum wc_status status; /* what was wrong with the WQE, if anything */
	unsigned int sge_count;
	struct sge sges[MAX_SGES];
};

struct completion {
	u64 id;
	enum wc_status status;
	enum wr_opcode opcode;
	bool is_receive;

	/* The rest is for receives that met a message. */
	const struct gid *source;
	u32 source_qp;
	u32 length;
	bool has_immediate;
	u32 immediate;
	bool unsolicited;
};

struct qp {
	/* Set by the NIC. */
	enum qp_service service;
	u32 number;
	u32 pd;
	u32 qkey;
	u32 send_depth;
	u8 rnr_retry;
	/* Writes with immediate take no receive. Both ends must agree. */
	bool unsolicited_writes;

	/* The engine's. */
	struct port *port;
	enum qp_state state;
	struct timer work;
	struct list waiting; /* requests to be retried, oldest first */
	u32 waiting_count;
};

void qp_init(struct qp *qp, struct port *port);

bool qp_transition_is_legal(enum qp_state from, enum qp_state to);

/*
 * QP_ERR flushes both queues. QP_RESET forgets all work without completions,
 * and is where a QP must be before it is freed.
 */
void qp_set_state(struct qp *qp, enum qp_state state);

/* Tells the engine that a doorbell rang. The work is done from the loop. */
void qp_kick(struct qp *qp);

/* Whether requests that were started before QP_SQD are still under way. */
bool qp_is_draining(const struct qp *qp);

#endif /* NICSIM_TRANSPORT_QP_H */
