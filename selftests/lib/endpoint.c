// SPDX-License-Identifier: GPL-2.0
#include "connection.h"
#include "host.h"

#define GUARD_SIZE 64

struct ibv_qp_init_attr_ex qp_defaults(const struct nic *nic)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_UD,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = nic->pd,
		.cap.max_send_wr = QUEUE_DEPTH,
		.cap.max_recv_wr = QUEUE_DEPTH,
		.cap.max_send_sge = 2,
		.cap.max_recv_sge = 2,
		.cap.max_inline_data = INLINE_SIZE,
	};

	attr.send_cq = nic_create_cq(nic, 2 * QUEUE_DEPTH);
	attr.recv_cq = nic_create_cq(nic, 2 * QUEUE_DEPTH);
	return attr;
}

struct ibv_qp *ud_create(const struct nic *nic)
{
	struct ibv_qp_init_attr_ex attr = qp_defaults(nic);

	require_datagrams();
	return assert_created(ibv_create_qp_ex(nic->context, &attr));
}

struct ibv_qp_attr qp_attributes(enum ibv_qp_state state)
{
	return (struct ibv_qp_attr){
		.qp_state = state,
		.port_num = NIC_PORT,
		.qkey = TEST_QKEY,
		.sq_psn = TEST_PSN,
	};
}

int qp_required_mask(enum ibv_qp_state from, enum ibv_qp_state to)
{
	if (from == IBV_QPS_RESET && to == IBV_QPS_INIT)
		return IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
		       IBV_QP_QKEY;
	if (from == IBV_QPS_RTR && to == IBV_QPS_RTS)
		return IBV_QP_STATE | IBV_QP_SQ_PSN;
	return IBV_QP_STATE;
}

int qp_try_move(struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = qp_attributes(state);

	return ibv_modify_qp(qp, &attr, qp_required_mask(qp->state, state));
}

void qp_bring_to(struct ibv_qp *qp, enum ibv_qp_state state)
{
	enum ibv_qp_state last = state == IBV_QPS_ERR ? IBV_QPS_INIT : state;

	for (enum ibv_qp_state next = IBV_QPS_INIT; next <= last; next++)
		assert_ok(qp_try_move(qp, next));
	if (state == IBV_QPS_ERR)
		assert_ok(qp_try_move(qp, state));
}

enum ibv_qp_state qp_state(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	assert_ok(ibv_query_qp(qp, &attr, IBV_QP_STATE, &init));
	return attr.qp_state;
}

struct endpoint endpoint_start(const struct nic *nic, struct ibv_qp *qp)
{
	qp_bring_to(qp, IBV_QPS_RTS);
	return (struct endpoint){ .qp = qp, .ah = nic_create_ah(nic) };
}

void endpoint_destroy(const struct endpoint *endpoint)
{
	struct ibv_cq *send_cq = endpoint->qp->send_cq;
	struct ibv_cq *recv_cq = endpoint->qp->recv_cq;

	assert_ok(ibv_destroy_qp(endpoint->qp));
	assert_ok(ibv_destroy_cq(send_cq));
	assert_ok(ibv_destroy_cq(recv_cq));
	if (endpoint->ah)
		assert_ok(ibv_destroy_ah(endpoint->ah));
}

struct pair ud_pair(void)
{
	struct pair pair = { .nic = nic_open() };

	pair.sender = endpoint_start(&pair.nic, ud_create(&pair.nic));
	pair.receiver = endpoint_start(&pair.nic, ud_create(&pair.nic));
	return pair;
}

struct ibv_qp_init_attr_ex plain_defaults(const struct nic *nic)
{
	return has_datagrams() ? qp_defaults(nic) :
				 connection_defaults(nic, RC);
}

struct pair plain_pair_of(const struct nic *nic, struct ibv_qp *from,
			  struct ibv_qp *to)
{
	struct pair pair = { .nic = *nic,
			     .sender.qp = from,
			     .receiver.qp = to };

	if (from->qp_type != IBV_QPT_UD) {
		pair_connect(&pair, NULL);
		return pair;
	}
	pair.sender = endpoint_start(nic, from);
	pair.receiver = to == from ? pair.sender : endpoint_start(nic, to);
	return pair;
}

struct pair plain_pair(void)
{
	struct nic nic;

	if (has_datagrams())
		return ud_pair();
	nic = nic_open();
	return connected_pair(&nic, RC);
}

size_t header_size(const struct endpoint *receiver)
{
	return receiver->qp->qp_type == IBV_QPT_UD ? sizeof(struct ibv_grh) : 0;
}

struct ibv_cq *receive_cq(const struct endpoint *receiver)
{
	return receiver->xrc_cq ?: receiver->qp->recv_cq;
}

int try_post_receive(const struct endpoint *receiver, struct ibv_sge *sges,
		     int count, uint64_t wr_id)
{
	struct ibv_recv_wr request = {
		.wr_id = wr_id,
		.sg_list = sges,
		.num_sge = count,
	};
	struct ibv_srq *srq = receiver->xrc_srq ?: receiver->qp->srq;
	struct ibv_recv_wr *refused;

	if (srq)
		return ibv_post_srq_recv(srq, &request, &refused);
	return ibv_post_recv(receiver->qp, &request, &refused);
}

void post_receive(const struct endpoint *receiver, const struct buffer *buffer)
{
	struct ibv_sge sge = buffer_sge(buffer);

	assert_ok(try_post_receive(receiver, &sge, 1, (uintptr_t)buffer->data));
}

struct ibv_send_wr send_request(const struct pair *pair, struct ibv_sge *sges,
				int count)
{
	return (struct ibv_send_wr){
		.sg_list = sges,
		.num_sge = count,
		.opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.ud.ah = pair->sender.ah,
		.wr.ud.remote_qpn = pair->receiver.qp->qp_num,
		.wr.ud.remote_qkey = TEST_QKEY,
	};
}

int try_post_send(const struct endpoint *sender, struct ibv_send_wr *request)
{
	struct ibv_send_wr *refused;

	return ibv_post_send(sender->qp, request, &refused);
}

void post_send(const struct pair *pair, const struct buffer *buffer)
{
	struct ibv_sge sge = buffer_sge(buffer);
	struct ibv_send_wr request = send_request(pair, &sge, !!buffer->size);

	request.wr_id = (uintptr_t)buffer->data;
	if (pair->sender.address)
		rdma_post(pair,
			  &(struct rdma_request){ .opcode = IBV_WR_SEND,
						  .local = sge },
			  request.wr_id);
	else
		assert_ok(try_post_send(&pair->sender, &request));
}

void assert_delivers(const struct pair *pair, size_t size)
{
	struct ibv_qp *from = pair->sender.qp, *to = pair->receiver.qp;
	size_t header = header_size(&pair->receiver);
	struct buffer source = buffer_alloc(from->pd, size + GUARD_SIZE, 0);
	struct buffer message = buffer_slice(&source, 0, size);
	struct buffer sink = buffer_alloc(to->pd ?: pair->nic.pd,
					  header + size + GUARD_SIZE,
					  IBV_ACCESS_LOCAL_WRITE);
	struct ibv_wc wc;

	pattern_fill(source.data, source.size, size);
	post_receive(&pair->receiver, &sink);
	post_send(pair, &message);

	wc = assert_completion(from->send_cq, IBV_WC_SUCCESS);
	assert_eq(wc.opcode, IBV_WC_SEND);
	assert_eq(wc.wr_id, (uintptr_t)source.data);
	assert_eq(wc.qp_num, from->qp_num);

	wc = assert_completion(receive_cq(&pair->receiver), IBV_WC_SUCCESS);
	assert_eq(wc.opcode, IBV_WC_RECV);
	assert_eq(wc.wr_id, (uintptr_t)sink.data);
	assert_eq(wc.qp_num, to->qp_num);
	if (pair->sender.ah)
		assert_eq(wc.src_qp, from->qp_num);
	assert_eq(wc.byte_len, header + size);
	assert_eq(wc.wc_flags & IBV_WC_WITH_IMM, 0);
	assert_pattern(sink.data + header, size, size);
	assert_filled(sink.data + header + size, GUARD_SIZE, POISON);

	buffer_free(&source);
	buffer_free(&sink);
}

void assert_device_works(void)
{
	struct pair pair = plain_pair();

	assert_delivers(&pair, 200);
	endpoint_destroy(&pair.sender);
	endpoint_destroy(&pair.receiver);
	assert_ok(ibv_dealloc_pd(pair.nic.pd));
	assert_ok(ibv_close_device(pair.nic.context));
}
