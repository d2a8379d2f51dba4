// SPDX-License-Identifier: GPL-2.0
/* Every operation between connected QPs, with every byte checked. */
#include "connected_cases.h"

#define GUARD	  16
#define IMMEDIATE 0x01020304

/* Around the room in a CQE, the path MTU and a page. */
static const size_t sizes[] = { 1, 32, 33, 1024, 1025, 9000 };

void assert_sends(const struct pair *pair)
{
	struct buffer source = buffer_alloc(pair->nic.pd, INLINE_SIZE, 0);
	struct buffer sink =
		buffer_alloc(pair->nic.pd, 64, IBV_ACCESS_LOCAL_WRITE);
	struct rdma_request request = {
		.opcode = IBV_WR_SEND_WITH_IMM,
		.flags = IBV_SEND_INLINE,
		.local = buffer_sge(&source),
		.immediate = IMMEDIATE,
	};
	struct ibv_wc wc;

	assert_delivers(pair, 0);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		test_step("a send of %zu bytes", sizes[i]);
		assert_delivers(pair, sizes[i]);
	}

	test_step("an inline send with an immediate");
	pattern_fill(source.data, source.size, 0);
	post_receive(&pair->receiver, &sink);
	assert_eq(rdma_execute(pair, &request).status, IBV_WC_SUCCESS);
	wc = assert_completion(receive_cq(&pair->receiver), IBV_WC_SUCCESS);
	assert_eq(be32toh(wc.imm_data), IMMEDIATE);
	assert_pattern(sink.data, source.size, 0);
}

/* The immediate tells when a write has landed, which UC does not otherwise. */
static void assert_writes(const struct pair *pair, size_t size)
{
	struct buffer source = buffer_alloc(pair->nic.pd, 2 * size, 0);
	struct buffer region = buffer_alloc(pair->nic.pd, 2 * size + 2 * GUARD,
					    REMOTE_WRITABLE);
	struct buffer nothing = buffer_slice(&region, 0, 1);
	struct ibv_wc wc;

	test_step("writes of %zu bytes", size);
	pattern_fill(source.data, source.size, size);
	post_receive(&pair->receiver, &nothing);
	for (int half = 0; half < 2; half++) {
		struct buffer from = buffer_slice(&source, half * size, size);
		struct buffer to =
			buffer_slice(&region, GUARD + half * size, size);
		struct rdma_request write = rdma_request(
			half ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE,
			&from, &to);

		write.immediate = IMMEDIATE;
		assert_eq(rdma_execute(pair, &write).status, IBV_WC_SUCCESS);
	}

	wc = assert_completion(receive_cq(&pair->receiver), IBV_WC_SUCCESS);
	assert_eq(wc.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
	assert_eq(be32toh(wc.imm_data), IMMEDIATE);
	assert_filled(region.data, GUARD, POISON);
	assert_pattern(region.data + GUARD, 2 * size, size);
	assert_filled(region.data + GUARD + 2 * size, GUARD, POISON);
}

static uint64_t atomic(const struct pair *pair, const struct buffer *cell,
		       enum ibv_wr_opcode opcode, uint64_t operand,
		       uint64_t expected)
{
	struct buffer old =
		buffer_alloc(pair->nic.pd, 8, IBV_ACCESS_LOCAL_WRITE);
	struct rdma_request request = rdma_request(opcode, &old, cell);

	request.operand = operand;
	request.expected = expected;
	assert_eq(rdma_execute(pair, &request).status, IBV_WC_SUCCESS);
	return *(uint64_t *)old.data;
}

static void assert_atomics(const struct pair *pair)
{
	struct buffer cell = buffer_alloc(pair->nic.pd, 16, REMOTE_ANYTHING);
	uint64_t *value = (uint64_t *)cell.data;

	test_step("atomics");
	*value = 0xffffffff;
	assert_eq(atomic(pair, &cell, IBV_WR_ATOMIC_FETCH_AND_ADD, 2, 0),
		  0xffffffff);
	assert_eq(atomic(pair, &cell, IBV_WR_ATOMIC_CMP_AND_SWP, 7, 1),
		  0x100000001);
	assert_eq(atomic(pair, &cell, IBV_WR_ATOMIC_CMP_AND_SWP, 9,
			 0x100000001),
		  0x100000001);
	assert_eq(*value, 9);
	assert_filled(cell.data + 8, 8, POISON);
}

void every_operation(long transport)
{
	struct pair pair = family_pair(transport);
	struct buffer remote = buffer_alloc(pair.nic.pd, 9000, REMOTE_READABLE);

	assert_sends(&pair);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		assert_writes(&pair, sizes[i]);
	if (transport == UC)
		return;

	assert_readable(&pair, &remote);
	assert_readable_at(&pair, &remote, 4090);
	assert_atomics(&pair);
}

void rings_wrap_around(long transport)
{
	struct pair pair = family_pair(transport);
	struct buffer source = buffer_alloc(pair.nic.pd, 100, 0);
	struct buffer sink =
		buffer_alloc(pair.nic.pd, 100, IBV_ACCESS_LOCAL_WRITE);
	struct ibv_cq *cq = receive_cq(&pair.receiver);

	for (int round = 0; round < 2 * cq->cqe + 5; round++) {
		test_step("message %d", round);
		pattern_fill(source.data, source.size, round);
		post_receive(&pair.receiver, &sink);
		post_send(&pair, &source);
		assert_completion(pair.sender.qp->send_cq, IBV_WC_SUCCESS);
		assert_completion(cq, IBV_WC_SUCCESS);
		assert_pattern(sink.data, sink.size, round);
	}
}
