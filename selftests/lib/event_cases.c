// SPDX-License-Identifier: GPL-2.0
#include "event_cases.h"

/* The port may still have news, some of types that the library has no name for. */
static bool is_about_the_port(enum ibv_event_type type)
{
	return type == IBV_EVENT_PORT_ACTIVE || type == IBV_EVENT_GID_CHANGE ||
	       type > IBV_EVENT_WQ_FATAL;
}

void assert_event(const struct nic *nic, enum ibv_event_type type,
		  const void *object)
{
	struct ibv_async_event event;

	do
		event = take_async_event(nic->context);
	while (is_about_the_port(event.event_type));
	assert_eq(event.event_type, type);
	assert_true((void *)event.element.qp == object);
}

void first_packet_in_rtr(void)
{
	struct pair pair = family->unconnected_pair(RC);
	struct ibv_qp_attr attr =
		connection_attributes(&pair.nic, pair.sender.qp->qp_num);

	connection_bring_to(pair.receiver.qp, &attr, IBV_QPS_RTR);
	attr.dest_qp_num = pair.receiver.qp->qp_num;
	connection_bring_to(pair.sender.qp, &attr, IBV_QPS_RTS);
	assert_delivers(&pair, 100);
	assert_event(&pair.nic, IBV_EVENT_COMM_EST, pair.receiver.qp);
}

struct pair pair_into(const struct nic *nic, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr_ex attr = connection_defaults(nic, RC);
	struct pair pair = { .nic = *nic,
			     .sender.qp = connection_create(nic, RC) };

	attr.recv_cq = cq;
	pair.receiver.qp =
		assert_created(ibv_create_qp_ex(nic->context, &attr));
	pair_connect(&pair, NULL);
	return pair;
}

struct buffer leave_unread(const struct pair *pair, int count,
			   unsigned int flags)
{
	struct buffer source =
		buffer_alloc(pair->nic.pd, count * UNREAD_SIZE, 0);
	struct buffer sinks = buffer_alloc(pair->nic.pd, count * UNREAD_SIZE,
					   IBV_ACCESS_LOCAL_WRITE);

	pattern_fill(source.data, source.size, 0);
	for (int i = 0; i < count; i++) {
		struct buffer from =
			buffer_slice(&source, i * UNREAD_SIZE, UNREAD_SIZE);
		struct buffer to =
			buffer_slice(&sinks, i * UNREAD_SIZE, UNREAD_SIZE);
		struct rdma_request send =
			rdma_request(IBV_WR_SEND, &from, &to);

		send.flags = flags;
		post_receive(&pair->receiver, &to);
		assert_eq(rdma_execute(pair, &send).status, IBV_WC_SUCCESS);
	}
	return sinks;
}

void only_solicited_messages_notify(void)
{
	struct nic nic = family->open();
	struct ibv_comp_channel *channel =
		assert_created(ibv_create_comp_channel(nic.context));
	struct ibv_cq *cqs[2], *notified;
	void *unused;

	/* They share a vector, so the first one's event would come first. */
	for (int solicited = 0; solicited < 2; solicited++) {
		struct pair pair;

		cqs[solicited] = assert_created(
			ibv_create_cq(nic.context, 8, NULL, channel, 0));
		pair = pair_into(&nic, cqs[solicited]);
		assert_ok(ibv_req_notify_cq(cqs[solicited], 1));
		leave_unread(&pair, 1, solicited ? IBV_SEND_SOLICITED : 0);
	}
	assert_ok(ibv_get_cq_event(channel, &notified, &unused));
	assert_true(notified == cqs[1]);
}

void overflow_is_an_event(void)
{
	struct nic nic = family->open();
	struct ibv_cq *cq = nic_create_cq(&nic, 3);
	struct pair pair = pair_into(&nic, cq);
	struct buffer buffer =
		buffer_alloc(nic.pd, UNREAD_SIZE, IBV_ACCESS_LOCAL_WRITE);

	for (int i = 0; i < cq->cqe + 3; i++) {
		/* A library counts a queue as full until it has polled. */
		if (i && !(i % QUEUE_DEPTH))
			pair = pair_into(&nic, cq);
		post_receive(&pair.receiver, &buffer);
		post_send(&pair, &buffer);
	}
	assert_true(
		await_async_event(nic.context, IBV_EVENT_CQ_ERR).element.cq ==
		cq);
}
