/* SPDX-License-Identifier: GPL-2.0 */
/* QPs that talk to one another through the NIC's own address. */
#ifndef SELFTESTS_ENDPOINT_H
#define SELFTESTS_ENDPOINT_H

#include "buffer.h"
#include "nic.h"

#define QUEUE_DEPTH 32
#define INLINE_SIZE 32
#define TEST_QKEY   0x1badcafe
#define TEST_PSN    0x123456

struct pair;

struct endpoint {
	struct ibv_qp *qp;
	struct ibv_ah *ah;
	/* Where an XRC target's receives are posted, and where they complete. */
	struct ibv_srq *xrc_srq;
	struct ibv_cq *xrc_cq;
	/* Names the receiver in a request, where no UD address does. */
	void (*address)(struct ibv_qp_ex *qp, const struct pair *pair);
};

struct pair {
	struct nic nic;
	struct endpoint sender;
	struct endpoint receiver;
};

/* The attributes of an ordinary UD QP, with a new CQ for each queue. */
struct ibv_qp_init_attr_ex qp_defaults(const struct nic *nic);
struct ibv_qp *ud_create(const struct nic *nic);

/* Values for every attribute of a datagram QP that is going to @state. */
struct ibv_qp_attr qp_attributes(enum ibv_qp_state state);

/* The attributes that a datagram QP must be given on this transition. */
int qp_required_mask(enum ibv_qp_state from, enum ibv_qp_state to);

/* Try a single transition, and return 0 or an errno. */
int qp_try_move(struct ibv_qp *qp, enum ibv_qp_state state);

/* Take a QP in RESET through all the states that lead to @state. */
void qp_bring_to(struct ibv_qp *qp, enum ibv_qp_state state);

/* The state according to the kernel, not the library's note of it. */
enum ibv_qp_state qp_state(struct ibv_qp *qp);

/* Bring @qp from RESET to RTS, and give it an address handle. */
struct endpoint endpoint_start(const struct nic *nic, struct ibv_qp *qp);

/* Destroy the QP, its two CQs and any address handle. */
void endpoint_destroy(const struct endpoint *endpoint);

struct pair ud_pair(void);

/* For cases that need any traffic at all: UD, or RC on a device without it. */
struct ibv_qp_init_attr_ex plain_defaults(const struct nic *nic);
struct pair plain_pair(void);

/* Starts two such QPs that are in RESET, or one that sends to itself. */
struct pair plain_pair_of(const struct nic *nic, struct ibv_qp *from,
			  struct ibv_qp *to);

/* The bytes that precede the payload in a receive buffer. */
size_t header_size(const struct endpoint *receiver);

struct ibv_cq *receive_cq(const struct endpoint *receiver);

/* The wr_id of a work request is the address of its data. */
void post_receive(const struct endpoint *receiver, const struct buffer *buffer);
void post_send(const struct pair *pair, const struct buffer *buffer);

/* A signalled send of @sges from the sender to the receiver. */
struct ibv_send_wr send_request(const struct pair *pair, struct ibv_sge *sges,
				int count);

/* These return 0 or an errno. */
int try_post_send(const struct endpoint *sender, struct ibv_send_wr *request);
int try_post_receive(const struct endpoint *receiver, struct ibv_sge *sges,
		     int count, uint64_t wr_id);

/* Send @size bytes, and check both completions and every byte received. */
void assert_delivers(const struct pair *pair, size_t size);

/* Open the device afresh and pass a message through it. */
void assert_device_works(void);

#endif
