// SPDX-License-Identifier: GPL-2.0
/* Work requests that must be refused when they are posted. */
#include "requests.h"

void posting_too_early(void)
{
	const struct ib_recv_wr *bad_receive = NULL;
	const struct ib_send_wr *bad = NULL;
	struct ib_recv_wr receive = {};
	struct request request;
	struct pair pair = {};

	side_create(&pair.from);
	side_create(&pair.to);
	request_init(&request, IB_WR_SEND, 1);

	skip_unless(try_receives(&pair.to, &receive, &bad_receive),
		    "the driver leaves the states to the device");
	assert_true(bad_receive == &receive);
	assert_eq(ib_post_send(pair.from.qp, &request.wr, &bad), -EINVAL);
	assert_true(bad == &request.wr);
	side_to_init(&pair.from);
	assert_eq(ib_post_send(pair.from.qp, &request.wr, NULL), -EINVAL);
	side_to_rtr(&pair.from, &pair.to);
	assert_eq(ib_post_send(pair.from.qp, &request.wr, NULL), -EINVAL);
	side_to_rts(&pair.from);

	/* INIT is early enough for a receive. */
	side_to_init(&pair.to);
	post_receive(&pair.to, 2, 0, 0);
	side_to_rtr(&pair.to, &pair.from);
	post_send(&pair.from, 3, 0, 0);
	assert_sent(&pair.from, 3, IB_WC_SUCCESS);
	assert_received(&pair.to, 2, IB_WC_SUCCESS);
}

/* In a chain, what stands before @wrong is sent, and what follows is not. */
static void assert_refused(struct pair *pair, struct request *wrong)
{
	const struct ib_send_wr *bad = NULL;
	struct request before, after;

	request_init(&before, IB_WR_SEND, 1);
	request_init(&after, IB_WR_SEND, 3);
	before.wr.next = &wrong->wr;
	wrong->wr.next = &after.wr;

	post_receive(&pair->to, 4, 0, 0);
	assert_true(ib_post_send(pair->from.qp, &before.wr, &bad) < 0);
	assert_true(bad == &wrong->wr);
	assert_sent(&pair->from, 1, IB_WC_SUCCESS);
	assert_received(&pair->to, 4, IB_WC_SUCCESS);
	exchange(pair, 100);
}

static struct ib_sge *many_sges(const struct side *side, u32 count)
{
	struct ib_sge *sges = case_alloc(count * sizeof(*sges));

	for (u32 i = 0; i < count; i++)
		sges[i] = sge_of(side, i, 1);
	return sges;
}

static void refuse_receive(struct pair *pair, u32 sge_count)
{
	struct ib_recv_wr wr = { .sg_list = many_sges(&pair->to, sge_count),
				 .num_sge = sge_count };
	const struct ib_recv_wr *bad = NULL;

	assert_eq(try_receives(&pair->to, &wr, &bad), -EINVAL);
	assert_true(bad == &wr);
	exchange(pair, 100);
}

void oversized_requests(void)
{
	struct pair pair = { .from.cap.max_inline_data = 32 };
	struct request *request = case_alloc(sizeof(*request));
	struct ib_srq_attr granted;

	pair_create(&pair);

	step("too many SGEs to send");
	request_init(request, IB_WR_SEND, 2);
	request->wr.num_sge = nic->attrs.max_send_sge + 1;
	request->wr.sg_list = many_sges(&pair.from, request->wr.num_sge);
	assert_refused(&pair, request);

	step("too much inline data");
	request_init(request, IB_WR_SEND, 2);
	request->wr.send_flags |= IB_SEND_INLINE;
	request_add(request,
		    (struct ib_sge){
			    .addr = (uintptr_t)pair.from.buffer->bytes,
			    .length = pair.from.cap.max_inline_data + 1,
		    });
	assert_refused(&pair, request);

	step("too many SGEs to receive");
	refuse_receive(&pair, pair.to.cap.max_recv_sge + 1);

	step("too many SGEs for an SRQ");
	pair = (struct pair){ .to.srq = srq_create(&granted) };
	pair_create(&pair);
	refuse_receive(&pair, granted.max_sge + 1);

	step("too many pages for a region");
	if (nic->attrs.device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS)
		assert_true(IS_ERR(ib_alloc_mr(
			nic_pd(), IB_MR_TYPE_MEM_REG,
			nic->attrs.max_fast_reg_page_list_len + 1)));
}

/* The in-tree hns driver refuses these too, but with a kernel warning. */
void foreign_opcodes(void)
{
	static const int opcodes[] = { IB_WR_LSO, IB_WR_RESERVED10, -1 };
	struct request *request = case_alloc(sizeof(*request));
	struct side datagram = { .type = IB_QPT_UD };
	struct pair pair = {};

	pair_create(&pair);
	for (int i = 0; i < ARRAY_SIZE(opcodes); i++) {
		step("opcode %d", opcodes[i]);
		request_init(request, opcodes[i], 2);
		assert_refused(&pair, request);
	}

	step("a write on UD");
	side_create(&datagram);
	side_to_init(&datagram);
	side_to_rtr(&datagram, &datagram);
	side_to_rts(&datagram);
	request_init(request, IB_WR_RDMA_WRITE, 2);
	assert_eq(ib_post_send(datagram.qp, &request->wr, NULL), -EINVAL);
}
