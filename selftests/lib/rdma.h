/* SPDX-License-Identifier: GPL-2.0 */
/* Work requests of any opcode and transport, through the ibv_wr_*() calls. */
#ifndef SELFTESTS_RDMA_H
#define SELFTESTS_RDMA_H

#include "endpoint.h"

#define REMOTE_READABLE (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ)
#define REMOTE_WRITABLE (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE)
#define REMOTE_ANYTHING \
	(REMOTE_READABLE | REMOTE_WRITABLE | IBV_ACCESS_REMOTE_ATOMIC)

struct rdma_request {
	enum ibv_wr_opcode opcode;
	/* Beside IBV_SEND_SIGNALED. */
	unsigned int flags;
	struct ibv_sge local;
	uint64_t remote_address;
	/* Also the key to invalidate. */
	uint32_t rkey;
	uint32_t immediate;
	/* What an atomic adds or swaps in, and what it compares with. */
	uint64_t operand, expected;
};

/* A transfer of all of @local from or to the start of @remote. */
struct rdma_request rdma_request(enum ibv_wr_opcode opcode,
				 const struct buffer *local,
				 const struct buffer *remote);

void rdma_post(const struct pair *pair, const struct rdma_request *request,
	       uint64_t wr_id);

/* Post @request on the sender, and return its completion. */
struct ibv_wc rdma_execute(const struct pair *pair,
			   const struct rdma_request *request);

/* Carry out one transfer and assert that it succeeds. */
void rdma_transfer(const struct pair *pair, enum ibv_wr_opcode opcode,
		   const struct buffer *local, const struct buffer *remote);

/* Try one transfer, and return the status of its completion. */
enum ibv_wc_status rdma_outcome(const struct pair *pair,
				enum ibv_wr_opcode opcode,
				const struct buffer *local,
				const struct buffer *remote);

/* Fill all of @remote with a pattern, and check it by RDMA read. */
void assert_readable(const struct pair *pair, const struct buffer *remote);

/* The same for the few bytes of @region that start at @offset. */
#define SAMPLE_SIZE 64
void assert_readable_at(const struct pair *pair, const struct buffer *region,
			size_t offset);

#endif
