// SPDX-License-Identifier: GPL-2.0
#include "requests.h"

struct ib_sge sge_of(const struct side *side, size_t offset, u32 length)
{
	return (struct ib_sge){ .addr = side->buffer->dma + offset,
				.length = length,
				.lkey = nic_pd()->local_dma_lkey };
}

void request_init(struct request *request, enum ib_wr_opcode opcode, u64 id)
{
	memset(request, 0, sizeof(*request));
	request->wr.opcode = opcode;
	request->wr.wr_id = id;
	request->wr.send_flags = IB_SEND_SIGNALED;
	request->wr.sg_list = request->sges;
}

void request_add(struct request *request, struct ib_sge sge)
{
	assert_true(request->wr.num_sge < MAX_SGES);
	request->sges[request->wr.num_sge++] = sge;
}

void request_aim(struct request *request, const struct side *peer,
		 size_t offset)
{
	request->rdma.remote_addr = peer->buffer->dma + offset;
	request->rdma.rkey = nic_pd()->unsafe_global_rkey;
}

void requests_chain(struct request *requests, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		requests[i].wr.next = i + 1 < count ? &requests[i + 1].wr :
						      NULL;
}

void post(struct side *side, struct request *request)
{
	assert_ok(ib_post_send(side->qp, &request->wr, NULL));
}

void post_send(struct side *side, u64 id, size_t offset, u32 length)
{
	struct request request;

	request_init(&request, IB_WR_SEND, id);
	if (length)
		request_add(&request, sge_of(side, offset, length));
	post(side, &request);
}

int try_receives(struct side *side, const struct ib_recv_wr *wr,
		 const struct ib_recv_wr **bad)
{
	return side->srq ? ib_post_srq_recv(side->srq, wr, bad) :
			   ib_post_recv(side->qp, wr, bad);
}

void post_scatter(struct side *side, u64 id, struct ib_sge *sges, int count)
{
	struct ib_recv_wr wr = { .wr_id = id,
				 .sg_list = sges,
				 .num_sge = count };

	assert_ok(try_receives(side, &wr, NULL));
}

void post_receive(struct side *side, u64 id, size_t offset, u32 length)
{
	struct ib_sge sge = sge_of(side, offset, length);

	post_scatter(side, id, &sge, length ? 1 : 0);
}

struct ib_wc check_completion(const char *at, const struct side *side,
			      struct ib_cq *cq, u64 id,
			      enum ib_wc_status status)
{
	struct ib_wc wc;
	int polled;

	/* So that a member which the driver leaves alone is not right by luck. */
	memset(&wc, 0x5a, sizeof(wc));
	while (!(polled = ib_poll_cq(cq, 1, &wc)))
		pause_for(at, "a completion");
	check_eq(at, "completions", polled, 1);
	check_eq(at, "status", wc.status, status);
	check_eq(at, "wr_id", wc.wr_id, id);
	check_eq(at, "its own QP", wc.qp == side->qp, true);
	return wc;
}

void check_arrived(const char *at, struct buffer *buffer, size_t offset,
		   const void *expected, size_t length)
{
	check_eq(at, "memcmp", memcmp(buffer->bytes + offset, expected, length),
		 0);
	memset(buffer->bytes + offset, UNTOUCHED, length);
}

void fence(struct pair *pair)
{
	struct request read;

	request_init(&read, IB_WR_RDMA_READ, 0);
	request_add(&read, sge_of(&pair->from, BUFFER_SIZE - 1, 1));
	request_aim(&read, &pair->to, BUFFER_SIZE - 1);
	post(&pair->from, &read);
	assert_sent(&pair->from, 0, IB_WC_SUCCESS);
}

void exchange(struct pair *pair, u32 length)
{
	const u64 send_id = 0xfedcba9876543210, receive_id = ~send_id;
	struct ib_wc wc;

	post_receive(&pair->to, receive_id, 5, length + 100);
	post_send(&pair->from, send_id, 3, length);

	wc = assert_sent(&pair->from, send_id, IB_WC_SUCCESS);
	assert_eq(wc.opcode, IB_WC_SEND);
	wc = assert_received(&pair->to, receive_id, IB_WC_SUCCESS);
	assert_eq(wc.opcode, IB_WC_RECV);
	assert_eq(wc.byte_len, length);
	assert_eq(wc.wc_flags & (IB_WC_WITH_IMM | IB_WC_WITH_INVALIDATE), 0);

	assert_arrived(pair->to.buffer, 5, pair->from.buffer->bytes + 3,
		       length);
	assert_untouched(pair->to.buffer);
}
