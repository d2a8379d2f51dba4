/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Queue pairs, as the transport engine sees them. A NIC decodes its WQEs into
 * these work requests and encodes these completions into its CQEs.
 */
#ifndef NICSIM_TRANSPORT_QP_H
#define NICSIM_TRANSPORT_QP_H

#include "transport/memory.h"
#include "transport/route.h"

#define MAX_INLINE_DATA 1024
/* The most that a completion can carry in place of the request's buffer. */
#define MAX_COMPLETION_DATA 64
#define ATOMIC_SIZE	    8

#define MANAGEMENT_QP_NUMBER 1
#define MULTICAST_QP_NUMBER  0xffffff

#define RNR_RETRY_FOREVER 7
#define TIMEOUT_RETRIES	  3
#define RETRY_DELAY_US	  1000

enum qp_service {
	/* Sends only. What cannot be delivered is dropped in silence. */
	SERVICE_UNRELIABLE_DATAGRAM,
	/* Acknowledged and retried. A remote error spares the QP. */
	SERVICE_RELIABLE_DATAGRAM,

	/* On connections, a request that has to wait holds up the rest. */
	SERVICE_UNRELIABLE_CONNECTION,
	SERVICE_RELIABLE_CONNECTION,
	/* XRC: each request names an SRQ at the peer. */
	SERVICE_EXTENDED_CONNECTION,
	/* Each request names a target and its key. Targets survive errors. */
	SERVICE_DYNAMIC_CONNECTION,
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
	WR_COMPARE_SWAP,
	WR_FETCH_ADD,
	WR_NOTHING,
	WR_LOCAL, /* the NIC's own work on a key, in its turn */
};

enum wc_status {
	WC_SUCCESS,
	WC_FLUSHED,

	/*
	 * After one of these on its send queue, a QP is in QP_SQE. A reliable
	 * connection is in QP_ERR instead, and after any other error too.
	 */
	WC_LOCAL_MALFORMED,
	WC_LOCAL_UNSUPPORTED,
	WC_LOCAL_BAD_ADDRESS_HANDLE,
	WC_LOCAL_PROTECTION,
	WC_LOCAL_LENGTH,
	WC_LOCAL_BAD_KEY_CHANGE,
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
	WC_REMOTE_INVALID,
	WC_REMOTE_OUT_OF_SEQUENCE,
};

struct destination {
	struct gid gid;
	u32 qp_number;
	u32 qkey;
	struct route route; /* instead of @gid, for ports with is_addressed() */
	u32 srq_number;
	u64 target_key;
};

struct send_wr {
	u64 id;
	enum wc_status status; /* what was wrong with the WQE, if anything */
	enum wr_opcode opcode;
	bool signalled;
	bool has_immediate;
	u32 immediate;
	bool invalidates; /* the key in @immediate, at the peer */
	bool solicited;
	struct destination destination;
	u64 remote_address;
	u32 remote_key;
	u64 compare;
	u64 swap_or_add;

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
	bool is_shared; /* it comes from an SRQ, whose PD is @pd */
	u32 pd;
};

/* Data that the NIC hands over with a completion. Its buffer is untouched. */
struct completion_data {
	u32 length;
	u8 bytes[MAX_COMPLETION_DATA];
};

struct completion {
	u64 id;
	enum wc_status status;
	enum wr_opcode opcode;
	bool is_receive;
	u32 length;
	struct completion_data data;

	/* The rest is for receives that met a message. */
	const struct gid *source;
	const struct route *route;
	u32 source_qp;
	bool has_immediate;
	u32 immediate;
	bool unsolicited;
	bool invalidated; /* the key in @immediate */
	bool solicited;
};

/* What the engine counts for a QP. Several QPs may share one set. */
struct qp_counters {
	/* As a responder. */
	u32 writes;
	u32 reads;
	u32 atomics;
	u32 dynamic_connects;
	u32 out_of_buffer;
	u32 out_of_sequence;
	u32 access_errors;
	u32 invalid_requests;
	/* As a requester. */
	u32 rnr_naks;
	u32 sequence_naks;
	u32 timeouts;
};

/* The attributes of a connection, set by the NIC. The engine moves the PSNs. */
struct connection {
	struct destination peer;
	u64 target_key;
	unsigned int access;
	u32 mtu;
	u32 send_psn;
	u32 receive_psn;
	u8 retry_count;
	/* In the encodings of InfiniBand. */
	u8 ack_timeout;
	u8 min_rnr_timer;
};

/* What a responder tells a requester besides a status. */
struct reply {
	u8 rnr_timer;
	struct completion_data data;
};

/* The one request of a connection that is under way. */
struct stalled_wr {
	struct send_wr wr;
	u64 retry_at_us;
	unsigned int rnr_retries;
	unsigned int retries;
	bool timed_out; /* for the last time, once @retry_at_us has come */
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
	struct connection connection;
	/* A receive may overrun its region where the message does not reach. */
	bool ignores_unused_room;
	u32 alias; /* if not 0, the number that its datagrams say they are from */
	bool manages_subnet; /* QP0, which talks only to its like */
	bool ignores_own_multicast;
	bool has_shared_receives; /* which an error does not flush */
	/* Up to these sizes, data comes with the completion. */
	u32 send_completion_room;
	u32 receive_completion_room;
	struct qp_counters *counters; /* may be NULL */

	/* The engine's. */
	struct port *port;
	enum qp_state state;
	struct timer work;
	struct list waiting; /* requests to be retried, oldest first */
	u32 waiting_count;
	struct stalled_wr *stalled;
	struct reply reply; /* to the latest attempt */
	bool established;
	u32 key_violations;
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
