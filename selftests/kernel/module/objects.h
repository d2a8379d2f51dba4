/* SPDX-License-Identifier: GPL-2.0 */
/* Verbs objects that last until the case ends, and QPs that talk by loopback. */
#ifndef KVERBS_OBJECTS_H
#define KVERBS_OBJECTS_H

#include <linux/sizes.h>

#include "harness.h"

#define NIC_PORT    1
#define QKEY	    0x11223344
#define BUFFER_SIZE SZ_64K
#define QUEUE_DEPTH 64
#define MAX_SGES    8
#define MAX_INLINE  256

/* What a buffer holds where nothing has been written. */
#define UNTOUCHED 0xa5

struct buffer {
	u8 *bytes;
	dma_addr_t dma;
};

/* A QP with all that it needs. Callers may set members before side_create(). */
struct side {
	enum ib_qp_type type;
	bool signals_all;
	struct ib_srq *srq;
	struct ib_cq *send_cq;
	struct ib_cq *recv_cq;
	/* What is asked for, and then what the driver has granted. */
	struct ib_qp_cap cap;
	/* Retries are endless or many, unless this is set. */
	bool impatient;

	struct ib_qp *qp;
	struct buffer *buffer;
};

struct pair {
	struct side from;
	struct side to;
};

/* Its local_dma_lkey and unsafe_global_rkey reach every buffer. */
struct ib_pd *nic_pd(void);

struct rdma_ah_attr own_address(void);

struct buffer *buffer_create(void);
void buffer_clear(struct buffer *buffer);

/* No two offsets nearby, and no two seeds, give the same bytes. */
void buffer_fill(struct buffer *buffer, u8 seed);

/* A CQ to poll by hand, and the completion events that it has raised. */
struct ib_cq *cq_create(unsigned int entries, int vector);
int cq_events(struct ib_cq *cq);

struct ib_srq *srq_create(struct ib_srq_attr *granted);

/* Whether any QP or SRQ of the case has had this asynchronous event. */
bool event_seen(enum ib_event_type type);

void side_create(struct side *side);
void side_set_state(struct side *side, enum ib_qp_state state);
void side_to_init(struct side *side);
void side_to_rtr(struct side *side, const struct side *peer);
void side_to_rts(struct side *side);

/* Takes both sides from RESET to RTS. */
void pair_connect(struct pair *pair);

/* Creates and connects, and fills the sender's buffer. The default is RC. */
void pair_create(struct pair *pair);

#endif
