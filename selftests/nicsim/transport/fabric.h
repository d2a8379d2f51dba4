/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The network between the NICs of a run, and what a NIC provides to the
 * transport engine. The fabric carries whole messages at once and loses none.
 */
#ifndef NICSIM_TRANSPORT_FABRIC_H
#define NICSIM_TRANSPORT_FABRIC_H

#include "pci/function.h"

struct completion;
struct mr;
struct port;
struct qp;
struct recv_wr;
struct route;
struct send_wr;

#define MAD_SIZE 256

struct gid {
	u8 bytes[16];
};

enum key_kind {
	KEY_LOCAL,
	KEY_REMOTE,
};

enum qp_event {
	QP_EVENT_ESTABLISHED, /* the first request arrived, in QP_RTR */
	QP_EVENT_ACCESS_ERROR,
	QP_EVENT_INVALID_REQUEST,
	QP_EVENT_ENTERED_ERROR, /* for any cause, before the flush */
};

/* Everything that differs between NICs. None of these may call the engine. */
struct port_ops {
	struct qp *(*find_qp)(struct port *port, u32 number);
	const struct mr *(*find_mr)(struct port *port, u32 key,
				    enum key_kind kind);
	/* These decode and consume the next WQE, or return false. @wr is zeroed. */
	bool (*next_send)(struct qp *qp, struct send_wr *wr);
	bool (*next_recv)(struct qp *qp, struct recv_wr *wr);
	/* Returns false if the completion was lost. */
	bool (*complete)(struct qp *qp, const struct completion *completion);
	/* Whether @qp serves RDMA reads and writes that come from @source. */
	bool (*accepts_rdma)(struct qp *qp, const struct gid *source);

	/* The rest is optional, until a NIC uses what calls for it. */

	/* For a port with other addresses than its one GID. */
	bool (*is_addressed)(struct port *port, const struct route *route);
	/* Steps through the QPs in the multicast group that @route leads to. */
	struct qp *(*next_member)(struct port *port, const struct route *route,
				  u32 *cursor);
	void (*notify)(struct qp *qp, enum qp_event event);
	/* Executes the WR_LOCAL request that next_send() has just returned. */
	bool (*run_local)(struct qp *qp);
	/* Revokes @key for the peer of @qp, if it may do so. */
	bool (*invalidate)(struct qp *qp, u32 key);
	/* Points an XRC target's receives and PD at an SRQ of its domain. */
	bool (*select_srq)(struct qp *qp, u32 number);
	/* May turn a datagram for QP1 into its reply, in place of software. */
	bool (*answer_mad)(struct port *port, u8 *mad);
	/* Every Ethernet frame of other ports comes here; the NIC filters. */
	void (*receive_frame)(struct port *port, const u8 *frame, u32 size);
};

struct traffic {
	u64 count;
	u64 bytes;
};

struct port_counters {
	/* In packets. */
	struct traffic transmitted;
	struct traffic received;
	struct traffic retransmitted;
	struct traffic multicast_transmitted; /* parts of the above */
	struct traffic multicast_received;
	u64 drops;
	u64 qkey_violations;

	/* In work requests that succeeded. */
	struct traffic sends;
	struct traffic receives;
	struct traffic reads;
	struct traffic writes;
	struct traffic reads_served;
	struct traffic writes_served;

	u64 read_errors;
	u64 write_errors;
	u64 timeouts;
	u64 silent_peers; /* requests given up for want of an answer */
};

struct fabric {
	struct list ports;
};

struct port {
	struct list node;
	struct fabric *fabric;
	const struct port_ops *ops;
	struct pci_function *pci;
	struct gid gid;
	u32 mtu;
	u32 max_rdma_size;
	bool up;
	struct port_counters counters;
};

void fabric_init(struct fabric *fabric);
void fabric_attach(struct fabric *fabric, struct port *port);
void fabric_detach(struct port *port);
struct port *fabric_find(struct fabric *fabric, const struct gid *gid);
struct port *fabric_route(struct fabric *fabric, const struct route *route);
void fabric_send_frame(struct port *from, const u8 *frame, u32 size);

bool gid_equal(const struct gid *a, const struct gid *b);

/* Counts a message of @length bytes as the packets that it takes on @port. */
void count_packets(struct traffic *traffic, const struct port *port,
		   u64 length);
void count_message(struct traffic *traffic, u64 length);

#endif /* NICSIM_TRANSPORT_FABRIC_H */
