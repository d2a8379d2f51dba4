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
struct send_wr;

struct gid {
	u8 bytes[16];
};

enum key_kind {
	KEY_LOCAL,
	KEY_REMOTE,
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

bool gid_equal(const struct gid *a, const struct gid *b);

/* Counts a message of @length bytes as the packets that it takes on @port. */
void count_packets(struct traffic *traffic, const struct port *port,
		   u64 length);
void count_message(struct traffic *traffic, u64 length);

#endif /* NICSIM_TRANSPORT_FABRIC_H */
