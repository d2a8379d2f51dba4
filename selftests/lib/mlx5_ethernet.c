// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "mlx5_ethernet.h"

#define SHORT_PAYLOAD 40

struct nic ethernet_open(void)
{
	struct nic nic = mlx5_open();

	if (!is_roce(&nic))
		test_skip("needs Ethernet");
	return nic;
}

struct ibv_qp_init_attr_ex raw_defaults(const struct nic *nic)
{
	struct ibv_qp_init_attr_ex attr = qp_defaults(nic);

	attr.qp_type = IBV_QPT_RAW_PACKET;
	return attr;
}

int raw_try_move(struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state, .port_num = NIC_PORT };
	bool starts = qp->state == IBV_QPS_RESET && state == IBV_QPS_INIT;

	return ibv_modify_qp(qp, &attr,
			     IBV_QP_STATE | (starts ? IBV_QP_PORT : 0));
}

struct ibv_qp *raw_bring_to(struct ibv_qp *qp, enum ibv_qp_state state)
{
	while (qp->state < state)
		assert_ok(raw_try_move(qp, qp->state + 1));
	return qp;
}

struct ibv_qp *raw_qp(const struct nic *nic)
{
	struct nic owner = nic ? *nic : ethernet_open();
	struct ibv_qp_init_attr_ex attr = raw_defaults(&owner);

	return raw_bring_to(
		assert_created(ibv_create_qp_ex(owner.context, &attr)),
		IBV_QPS_RTS);
}

static void post_receives(struct ibv_pd *pd, struct ibv_qp *qp,
			  struct ibv_wq *wq)
{
	struct buffer all = buffer_alloc(pd, QUEUE_DEPTH * FRAME_ROOM,
					 IBV_ACCESS_LOCAL_WRITE);

	for (size_t at = 0; at < all.size; at += FRAME_ROOM) {
		struct buffer one = buffer_slice(&all, at, FRAME_ROOM);
		struct ibv_sge sge = buffer_sge(&one);
		struct ibv_recv_wr request = { .wr_id = (uintptr_t)one.data,
					       .sg_list = &sge,
					       .num_sge = 1 };
		struct ibv_recv_wr *refused;

		assert_ok(qp ? ibv_post_recv(qp, &request, &refused) :
			       ibv_post_wq_recv(wq, &request, &refused));
	}
}

void raw_post_receives(struct ibv_qp *qp)
{
	post_receives(qp->pd, qp, NULL);
}

struct ibv_qp *raw_listener(const struct nic *nic, struct flow *flow)
{
	struct ibv_qp *qp = raw_qp(nic);

	raw_post_receives(qp);
	assert_created(ibv_create_flow(qp, &flow->attr));
	return qp;
}

struct ibv_wq *wq_try_create(const struct nic *nic, struct ibv_cq *cq,
			     uint32_t flags)
{
	struct ibv_wq_init_attr attr = {
		.wq_type = IBV_WQT_RQ,
		.max_wr = QUEUE_DEPTH,
		.max_sge = 1,
		.pd = nic->pd,
		.cq = cq,
		.comp_mask = IBV_WQ_INIT_ATTR_FLAGS,
		.create_flags = flags,
	};

	return ibv_create_wq(nic->context, &attr);
}

int wq_try_move(struct ibv_wq *wq, enum ibv_wq_state state)
{
	struct ibv_wq_attr attr = { .attr_mask = IBV_WQ_ATTR_STATE,
				    .wq_state = state };

	return ibv_modify_wq(wq, &attr);
}

void wq_start(struct ibv_wq *wq)
{
	assert_ok(wq_try_move(wq, IBV_WQS_RDY));
	post_receives(wq->pd, NULL, wq);
}

struct ibv_rwq_ind_table *table_try_create(struct ibv_wq **wqs, int log_size)
{
	struct ibv_rwq_ind_table_init_attr attr = { log_size, wqs, 0 };

	return ibv_create_rwq_ind_table(wqs[0]->context, &attr);
}

struct ibv_qp *rss_try_create(const struct nic *nic,
			      struct ibv_rwq_ind_table *table, uint64_t fields,
			      uint32_t flags)
{
	/* The key of Microsoft's examples for verifying the RSS hash. */
	static uint8_t key[RSS_KEY_SIZE] = {
		0x6d, 0x5a, 0x56, 0xda, 0x25, 0x5b, 0x0e, 0xc2, 0x41, 0x67,
		0x25, 0x3d, 0x43, 0xa3, 0x8f, 0xb0, 0xd0, 0xca, 0x2b, 0xcb,
		0xae, 0x7b, 0x30, 0xb4, 0x77, 0xcb, 0x2d, 0xa3, 0x80, 0x30,
		0xf2, 0x0c, 0x6a, 0x42, 0xb7, 0x3b, 0xbe, 0xac, 0x01, 0xfa,
	};
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE |
			     IBV_QP_INIT_ATTR_RX_HASH,
		.pd = nic->pd,
		.rwq_ind_tbl = table,
		.rx_hash_conf = { IBV_RX_HASH_FUNC_TOEPLITZ, sizeof(key), key,
				  fields },
	};
	struct mlx5dv_qp_init_attr extra = {
		.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
		.create_flags = flags,
	};

	return mlx5dv_create_qp(nic->context, &attr, &extra);
}

struct flow flow_empty(void)
{
	return (struct flow){ .attr = { .size = sizeof(struct ibv_flow_attr),
					.port = NIC_PORT } };
}

struct flow flow_of_tests(void)
{
	struct flow flow = flow_empty();

	flow_add(&flow, eth, ETH, .val.src_mac = TEST_SOURCE_MAC,
		 .mask.src_mac = { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff });
	return flow;
}

void flow_append(struct flow *flow, const void *spec, size_t size)
{
	assert_ge(sizeof(*flow), flow->attr.size + size);
	memcpy((void *)flow + flow->attr.size, spec, size);
	flow->attr.size += size;
	flow->attr.num_of_specs++;
}

void send_frame(struct ibv_qp *qp, const struct frame *frame,
		unsigned int flags)
{
	struct buffer buffer = buffer_alloc(qp->pd, frame->size, 0);
	struct ibv_sge sge = buffer_sge(&buffer);
	struct ibv_send_wr request = { .opcode = IBV_WR_SEND,
				       .send_flags = IBV_SEND_SIGNALED | flags,
				       .sg_list = &sge,
				       .num_sge = 1 };

	memcpy(buffer.data, frame->bytes, frame->size);
	assert_ok(try_post_send(&(struct endpoint){ .qp = qp }, &request));
	assert_completion(qp->send_cq, IBV_WC_SUCCESS);
	buffer_free(&buffer);
}

struct frame send_headers(struct ibv_qp *qp, const struct headers *headers)
{
	struct frame frame = frame_of(headers, SHORT_PAYLOAD);

	send_frame(qp, &frame, 0);
	return frame;
}

/* A wide flow also catches what the host and its neighbours send. */
struct ibv_wc receive_frame(struct ibv_cq *cq)
{
	static const uint8_t source[] = TEST_SOURCE_MAC;
	struct ibv_wc wc;

	do
		wc = assert_completion(cq, IBV_WC_SUCCESS);
	while (memcmp((uint8_t *)wc.wr_id + ETH_ALEN, source, ETH_ALEN - 1));
	return wc;
}

struct ibv_wc assert_receives(struct ibv_cq *cq, const struct frame *frame)
{
	struct ibv_wc wc = receive_frame(cq);
	const uint8_t *got = (void *)wc.wr_id;

	assert_eq(wc.byte_len, frame->size);
	assert_same(got, frame->bytes, frame->size);
	assert_filled(got + frame->size, FRAME_ROOM - frame->size, POISON);
	return wc;
}

void assert_receives_untagged(struct ibv_cq *cq, const struct frame *frame)
{
	struct frame bare = *frame;
	uint8_t *tag = bare.bytes + 2 * ETH_ALEN;

	bare.size -= VLAN_SIZE;
	memmove(tag, tag + VLAN_SIZE, bare.size - 2 * ETH_ALEN);
	assert_receives(cq, &bare);
}
