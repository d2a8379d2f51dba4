// SPDX-License-Identifier: GPL-2.0
/* RDMA read, write and write with immediate over SRD. */
#include <endian.h>
#include <string.h>

#include "lib/efa.h"

#define MARGIN	     77
#define LARGEST_SIZE 200001

/* Around a word, a page, the MTU, and the 16 bits of a completion's length. */
static const size_t sizes[] = { 1, 63, 4096, 4097, 9001, 65536, LARGEST_SIZE };

static void assert_write_received(const struct pair *pair,
				  const struct buffer *receive, size_t size)
{
	struct ibv_wc wc =
		assert_completion(pair->receiver.qp->recv_cq, IBV_WC_SUCCESS);

	assert_eq(wc.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
	assert_eq(wc.wr_id, (uintptr_t)receive->data);
	assert_eq(wc.src_qp, pair->sender.qp->qp_num);
	assert_eq(wc.byte_len, size);
	assert_true(wc.wc_flags & IBV_WC_WITH_IMM);
	assert_eq(be32toh(wc.imm_data), ~(uint32_t)size);
	assert_filled(receive->data, receive->size, POISON);
}

static void transfer(const struct pair *pair, enum ibv_wr_opcode opcode,
		     const struct buffer *source, const struct buffer *sink)
{
	struct buffer receive =
		buffer_alloc(pair->nic.pd, 64, IBV_ACCESS_LOCAL_WRITE);
	struct rdma_request request =
		opcode == IBV_WR_RDMA_READ ?
			rdma_request(opcode, sink, source) :
			rdma_request(opcode, source, sink);
	struct ibv_wc wc;

	request.immediate = ~(uint32_t)source->size;
	if (opcode == IBV_WR_RDMA_WRITE_WITH_IMM)
		post_receive(&pair->receiver, &receive);

	wc = rdma_execute(pair, &request);
	assert_eq(wc.status, IBV_WC_SUCCESS);
	/* rdma-core 56 and older report a read as a send. */
	if (opcode != IBV_WR_RDMA_READ)
		assert_eq(wc.opcode, IBV_WC_RDMA_WRITE);

	if (opcode == IBV_WR_RDMA_WRITE_WITH_IMM)
		assert_write_received(pair, &receive, source->size);
	assert_no_completion(pair->receiver.qp->recv_cq);
	buffer_free(&receive);
}

static void moves_exactly_the_bytes(long opcode)
{
	bool reads = opcode == IBV_WR_RDMA_READ;
	size_t room = LARGEST_SIZE + 2 * MARGIN;
	struct pair pair = srd_pair();
	struct buffer source, sink;

	require_feature(&pair.nic,
			reads ? FEATURE_RDMA_READ : FEATURE_RDMA_WRITE);
	source = buffer_alloc(pair.nic.pd, room, reads ? REMOTE_READABLE : 0);
	sink = buffer_alloc(pair.nic.pd, room,
			    reads ? IBV_ACCESS_LOCAL_WRITE : REMOTE_WRITABLE);
	pattern_fill(source.data, source.size, 0);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct buffer from = buffer_slice(&source, i, sizes[i]);
		struct buffer to = buffer_slice(&sink, MARGIN, sizes[i]);

		test_step("%zu bytes", sizes[i]);
		transfer(&pair, opcode, &from, &to);
		assert_filled(sink.data, MARGIN, POISON);
		assert_pattern(to.data, to.size, i);
		assert_filled(to.data + to.size, MARGIN, POISON);
		memset(to.data, POISON, to.size);
	}
}

static void between_contexts(void)
{
	struct pair pair = srd_pair();
	struct nic away = efa_open();
	struct buffer remote;

	require_feature(&away, FEATURE_RDMA_READ);
	remote = buffer_alloc(away.pd, 5000, REMOTE_READABLE);
	pair.receiver = endpoint_start(&away, srd_create(&away));
	assert_readable(&pair, &remote);
}

const struct test tests[] = {
	TEST_WITH(moves_exactly_the_bytes, "read", IBV_WR_RDMA_READ),
	TEST_WITH(moves_exactly_the_bytes, "write", IBV_WR_RDMA_WRITE),
	TEST_WITH(moves_exactly_the_bytes, "write_with_immediate",
		  IBV_WR_RDMA_WRITE_WITH_IMM),
	TEST(between_contexts),
	{},
};
