/* SPDX-License-Identifier: GPL-2.0 */
/* Building and posting work requests, and checking what comes of them. */
#ifndef KVERBS_REQUESTS_H
#define KVERBS_REQUESTS_H

#include "objects.h"

/* A work request for a send queue, with room for every kind. */
struct request {
	union {
		struct ib_send_wr wr;
		struct ib_rdma_wr rdma;
		struct ib_atomic_wr atomic;
		struct ib_ud_wr ud;
		struct ib_reg_wr reg;
	};
	struct ib_sge sges[MAX_SGES];
};

struct ib_sge sge_of(const struct side *side, size_t offset, u32 length);

/* Makes @request a signalled one with no data and no successor. */
void request_init(struct request *request, enum ib_wr_opcode opcode, u64 id);
void request_add(struct request *request, struct ib_sge sge);

/* Directs a read or a write at the buffer of @peer. */
void request_aim(struct request *request, const struct side *peer,
		 size_t offset);

/* Links the first @count of an array. */
void requests_chain(struct request *requests, unsigned int count);

void post(struct side *side, struct request *request);
void post_send(struct side *side, u64 id, size_t offset, u32 length);

/* These go to the side's SRQ, if it has one. */
int try_receives(struct side *side, const struct ib_recv_wr *wr,
		 const struct ib_recv_wr **bad);
void post_scatter(struct side *side, u64 id, struct ib_sge *sges, int count);
void post_receive(struct side *side, u64 id, size_t offset, u32 length);

struct ib_wc check_completion(const char *at, const struct side *side,
			      struct ib_cq *cq, u64 id,
			      enum ib_wc_status status);

/* Wait for the next completion of a queue, which must be this one. */
#define assert_sent(side, id, status) \
	check_completion(HERE, side, (side)->send_cq, id, status)
#define assert_received(side, id, status) \
	check_completion(HERE, side, (side)->recv_cq, id, status)

#define assert_no_completion(cq) \
	assert_eq(ib_poll_cq(cq, 1, &(struct ib_wc){}), 0)

/* Returns once the receiver has dealt with all that was sent before. */
void fence(struct pair *pair);

/* Moves one message and checks all of it. Both queues must be idle. */
void exchange(struct pair *pair, u32 length);

void check_arrived(const char *at, struct buffer *buffer, size_t offset,
		   const void *expected, size_t length);

/* Compares, and wipes what matched, so that assert_untouched() can follow. */
#define assert_arrived(buffer, offset, expected, length) \
	check_arrived(HERE, buffer, offset, expected, length)
#define assert_untouched(buffer) \
	assert_true(!memchr_inv((buffer)->bytes, UNTOUCHED, BUFFER_SIZE))

#endif
