// SPDX-License-Identifier: GPL-2.0
/* Sends between datagram QPs. No case relies on the order of delivery. */
#include <endian.h>
#include <string.h>

#include "datagram_cases.h"

#define SLOT_SIZE 256

static struct endpoint start_endpoint(const struct nic *nic)
{
	return endpoint_start(nic, create_qp_under_test(nic));
}

static struct pair open_pair(void)
{
	struct pair pair = { .nic = nic_open() };

	pair.sender = start_endpoint(&pair.nic);
	pair.receiver = start_endpoint(&pair.nic);
	return pair;
}

static struct buffer alloc_slots(const struct pair *pair, size_t count)
{
	return buffer_alloc(pair->nic.pd, count * SLOT_SIZE,
			    IBV_ACCESS_LOCAL_WRITE);
}

/* Post @request, and return the completion of the receive that it meets. */
static struct ibv_wc exchange(const struct pair *pair,
			      struct ibv_send_wr *request)
{
	assert_ok(try_post_send(&pair->sender, request));
	assert_completion(pair->sender.qp->send_cq, IBV_WC_SUCCESS);
	return assert_completion(pair->receiver.qp->recv_cq, IBV_WC_SUCCESS);
}

void send_sizes(void)
{
	struct pair pair = open_pair();
	size_t mtu = 128 << pair.nic.port.active_mtu;
	size_t room = mtu - header_size(&pair.receiver);
	size_t sizes[] = { 0, 1, 33, 255, room - 1, room };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		test_step("%zu bytes", sizes[i]);
		assert_delivers(&pair, sizes[i]);
	}
}

void send_inline(void)
{
	static const size_t sizes[] = { 1, INLINE_SIZE - 1, INLINE_SIZE };
	struct pair pair = open_pair();
	struct buffer sink = alloc_slots(&pair, 1);
	size_t header = header_size(&pair.receiver);
	uint8_t unregistered[INLINE_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct ibv_sge sge = { (uintptr_t)unregistered, sizes[i], 0 };
		struct ibv_send_wr request = send_request(&pair, &sge, 1);

		test_step("%zu bytes", sizes[i]);
		pattern_fill(unregistered, sizeof(unregistered), i);
		request.send_flags |= IBV_SEND_INLINE;
		post_receive(&pair.receiver, &sink);
		assert_eq(exchange(&pair, &request).byte_len,
			  header + sizes[i]);
		assert_pattern(sink.data + header, sizes[i], i);
		assert_eq(sink.data[header + sizes[i]], POISON);
	}
}

void send_with_immediate(void)
{
	struct pair pair = open_pair();
	struct buffer source = buffer_alloc(pair.nic.pd, 100, 0);
	struct buffer sink = alloc_slots(&pair, 1);
	struct ibv_sge sge = buffer_sge(&source);
	struct ibv_send_wr request = send_request(&pair, &sge, 1);
	struct ibv_wc wc;

	pattern_fill(source.data, source.size, 0);
	request.opcode = IBV_WR_SEND_WITH_IMM;
	request.imm_data = htobe32(0x01020304);
	post_receive(&pair.receiver, &sink);

	wc = exchange(&pair, &request);
	assert_true(wc.wc_flags & IBV_WC_WITH_IMM);
	assert_eq(be32toh(wc.imm_data), 0x01020304);
	assert_pattern(sink.data + header_size(&pair.receiver), source.size, 0);
}

void gather_and_scatter(void)
{
	struct pair pair = open_pair();
	size_t header = header_size(&pair.receiver);
	struct buffer head = buffer_alloc(pair.nic.pd, 70, 0);
	struct buffer tail = buffer_alloc(pair.nic.pd, 130, 0);
	struct buffer first = alloc_slots(&pair, 1);
	struct buffer second = alloc_slots(&pair, 1);
	struct ibv_sge gather[] = { buffer_sge(&head), buffer_sge(&tail) };
	struct ibv_sge scatter[] = { buffer_sge(&first), buffer_sge(&second) };
	struct ibv_send_wr request = send_request(&pair, gather, 2);

	/* The two lists break the message at different bytes. */
	pattern_fill(head.data, 70, 0);
	pattern_fill(tail.data, 130, 70);
	scatter[0].length = header + 111;
	assert_ok(try_post_receive(&pair.receiver, scatter, 2, 0));

	assert_eq(exchange(&pair, &request).byte_len, header + 200);
	assert_pattern(first.data + header, 111, 0);
	assert_eq(first.data[header + 111], POISON);
	assert_pattern(second.data, 89, 111);
	assert_eq(second.data[89], POISON);
}

/* Fill both queues. The immediate tells which message a receive has caught. */
static void pass_burst(const struct pair *pair, const struct buffer *sources,
		       const struct buffer *sinks, uint64_t position)
{
	size_t header = header_size(&pair->receiver);
	struct ibv_send_wr requests[QUEUE_DEPTH];
	struct ibv_sge sges[QUEUE_DEPTH];
	bool arrived[QUEUE_DEPTH] = {};

	pattern_fill(sources->data, sources->size, position);
	for (size_t i = 0; i < QUEUE_DEPTH; i++) {
		struct buffer from = buffer_slice(sources, i * SLOT_SIZE, 64);
		struct buffer to =
			buffer_slice(sinks, i * SLOT_SIZE, SLOT_SIZE);

		post_receive(&pair->receiver, &to);
		sges[i] = buffer_sge(&from);
		requests[i] = send_request(pair, &sges[i], 1);
		requests[i].opcode = IBV_WR_SEND_WITH_IMM;
		requests[i].imm_data = htobe32(i);
		requests[i].next = i + 1 < QUEUE_DEPTH ? &requests[i + 1] :
							 NULL;
	}
	assert_ok(try_post_send(&pair->sender, requests));

	for (size_t i = 0; i < QUEUE_DEPTH; i++) {
		struct ibv_wc wc;
		uint32_t slot;

		assert_completion(pair->sender.qp->send_cq, IBV_WC_SUCCESS);
		wc = assert_completion(pair->receiver.qp->recv_cq,
				       IBV_WC_SUCCESS);
		slot = be32toh(wc.imm_data);
		assert_true(slot < QUEUE_DEPTH && !arrived[slot]);
		arrived[slot] = true;
		assert_pattern((uint8_t *)(uintptr_t)wc.wr_id + header, 64,
			       position + slot * SLOT_SIZE);
	}
}

void queues_wrap_around(void)
{
	struct pair pair = open_pair();
	struct buffer sources = alloc_slots(&pair, QUEUE_DEPTH);
	struct buffer sinks = alloc_slots(&pair, QUEUE_DEPTH);
	int laps = 2 * pair.receiver.qp->recv_cq->cqe / QUEUE_DEPTH + 1;

	/* One message first, so that every burst straddles the end of a ring. */
	assert_delivers(&pair, 1);
	for (int lap = 0; lap < laps; lap++) {
		test_step("burst %d", lap);
		pass_burst(&pair, &sources, &sinks, lap * sources.size);
	}
	assert_no_completion(pair.sender.qp->send_cq);
	assert_no_completion(pair.receiver.qp->recv_cq);
}

void between_contexts(void)
{
	struct nic one = nic_open(), other = nic_open();
	struct endpoint here = start_endpoint(&one);
	struct endpoint there = start_endpoint(&other);

	assert_delivers(&(struct pair){ one, here, there }, 150);
	assert_delivers(&(struct pair){ other, there, here }, 151);
}
