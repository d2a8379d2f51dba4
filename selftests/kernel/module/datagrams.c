// SPDX-License-Identifier: GPL-2.0
/* Unreliable datagrams. */
#include "requests.h"

#define GRH_SIZE   sizeof(struct ib_grh)
#define PIECE_SIZE 25

/* A Q_Key with this bit stands for the sending QP's own. */
#define OWN_QKEY BIT(31)

static int destroy_ah(void *ah)
{
	return rdma_destroy_ah_user(ah, RDMA_DESTROY_AH_SLEEPABLE, NULL);
}

static struct ib_ah *datagram_pair_create(struct pair *pair)
{
	struct rdma_ah_attr address = own_address();
	struct ib_ah *ah;

	pair->from.type = IB_QPT_UD;
	pair->to.type = IB_QPT_UD;
	pair_create(pair);
	ah = assert_created(
		rdma_create_ah(nic_pd(), &address, RDMA_CREATE_AH_SLEEPABLE));
	defer(STAGE_OBJECTS, destroy_ah, ah);
	return ah;
}

static void datagram_init(struct request *request, struct pair *pair,
			  struct ib_ah *ah, int pieces)
{
	request_init(request, IB_WR_SEND, 1);
	request->ud.ah = ah;
	request->ud.remote_qpn = pair->to.qp->qp_num;
	request->ud.remote_qkey = QKEY;
	for (int i = 0; i < pieces; i++)
		request_add(request,
			    sge_of(&pair->from, i * PIECE_SIZE, PIECE_SIZE));
}

static struct ib_wc assert_datagram(struct pair *pair, int pieces)
{
	struct ib_wc wc = assert_received(&pair->to, 2, IB_WC_SUCCESS);

	assert_eq(wc.byte_len, GRH_SIZE + pieces * PIECE_SIZE);
	assert_eq(wc.src_qp, pair->from.qp->qp_num);
	assert_true(wc.wc_flags & IB_WC_GRH);
	assert_arrived(pair->to.buffer, GRH_SIZE, pair->from.buffer->bytes,
		       pieces * PIECE_SIZE);

	assert_true(memchr_inv(pair->to.buffer->bytes, UNTOUCHED, GRH_SIZE));
	memset(pair->to.buffer->bytes, UNTOUCHED, GRH_SIZE);
	assert_untouched(pair->to.buffer);
	return wc;
}

void datagrams(void)
{
	struct request request;
	struct pair pair = {};
	struct ib_ah *ah = datagram_pair_create(&pair);
	struct ib_wc wc;

	for (u32 i = 0; i < 3 * pair.from.cap.max_send_wr; i++) {
		int pieces = i % (MAX_SGES + 1);

		step("datagram %u", i);
		datagram_init(&request, &pair, ah, pieces);
		if (i % 2) {
			request.wr.opcode = IB_WR_SEND_WITH_IMM;
			request.wr.ex.imm_data = cpu_to_be32(i);
		}
		post_receive(&pair.to, 2, 0, 1000);
		post(&pair.from, &request);

		wc = assert_sent(&pair.from, 1, IB_WC_SUCCESS);
		assert_eq(wc.opcode, IB_WC_SEND);
		wc = assert_datagram(&pair, pieces);
		assert_eq(!!(wc.wc_flags & IB_WC_WITH_IMM), i % 2);
		if (i % 2)
			assert_eq(be32_to_cpu(wc.ex.imm_data), i);
	}
}

void datagram_qkeys(void)
{
	struct request request;
	struct pair pair = {};
	struct ib_ah *ah = datagram_pair_create(&pair);

	post_receive(&pair.to, 2, 0, 1000);
	datagram_init(&request, &pair, ah, 1);
	request.ud.remote_qkey = QKEY + 1;
	post(&pair.from, &request);
	assert_sent(&pair.from, 1, IB_WC_SUCCESS);

	/* The first was dropped, or it would have taken the receive. */
	datagram_init(&request, &pair, ah, 2);
	request.ud.remote_qkey = OWN_QKEY;
	post(&pair.from, &request);
	assert_sent(&pair.from, 1, IB_WC_SUCCESS);
	assert_datagram(&pair, 2);
}
