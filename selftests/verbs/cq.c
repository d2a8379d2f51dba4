// SPDX-License-Identifier: GPL-2.0
/* Completion queues and completion channels. */
#include "lib/endpoint.h"
#include "lib/host.h"

/* A large host has hundreds of vectors; the first ones and the last will do. */
#define LEADING_VECTORS 8

/* Some devices allow a ring of hundreds of megabytes. */
#define DEEPEST 32768

static void depth_is_at_least_the_request(void)
{
	struct nic nic = nic_open();
	int largest = nic.limits.max_cqe < DEEPEST ? nic.limits.max_cqe :
						     DEEPEST;
	int depths[] = { 1, 63, 64, 65, 1000, largest };

	for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
		struct ibv_cq *cq;

		test_step("%d entries", depths[i]);
		cq = nic_create_cq(&nic, depths[i]);

		/* hns reports its last index, and can fill the whole ring. */
		assert_ge(cq->cqe + is_hns(), depths[i]);
		assert_ok(ibv_destroy_cq(cq));
	}
}

static void beyond_the_limits_is_refused(void)
{
	struct nic nic = nic_open();
	int vectors = nic.context->num_comp_vectors;
	int too_deep = nic.limits.max_cqe + 1;

	assert_refused(ibv_create_cq(nic.context, too_deep, NULL, NULL, 0),
		       EINVAL);
	assert_refused(ibv_create_cq(nic.context, 64, NULL, NULL, vectors),
		       EINVAL);
}

static void one_cq_serves_several_queues(void)
{
	struct pair pair = { .nic = nic_open() };
	struct ibv_qp_init_attr_ex attr = plain_defaults(&pair.nic);
	struct buffer source = buffer_alloc(pair.nic.pd, 64, 0);
	struct buffer sink =
		buffer_alloc(pair.nic.pd, 256, IBV_ACCESS_LOCAL_WRITE);
	struct ibv_qp *qps[2];
	struct ibv_wc wcs[2];
	int received;

	attr.recv_cq = attr.send_cq;
	for (size_t i = 0; i < ARRAY_SIZE(qps); i++)
		qps[i] = assert_created(
			ibv_create_qp_ex(pair.nic.context, &attr));
	pair = plain_pair_of(&pair.nic, qps[0], qps[1]);

	pattern_fill(source.data, source.size, 0);
	post_receive(&pair.receiver, &sink);
	post_send(&pair, &source);
	wcs[0] = assert_completion(attr.send_cq, IBV_WC_SUCCESS);
	wcs[1] = assert_completion(attr.send_cq, IBV_WC_SUCCESS);

	received = wcs[1].opcode == IBV_WC_RECV;
	assert_eq(wcs[received].qp_num, pair.receiver.qp->qp_num);
	assert_eq(wcs[!received].qp_num, pair.sender.qp->qp_num);
	assert_pattern(sink.data + header_size(&pair.receiver), source.size, 0);
}

/* A QP that sends to itself, and whose receives notify @channel. */
static struct pair notifying_loop(const struct nic *nic,
				  struct ibv_comp_channel *channel, int vector)
{
	struct ibv_qp_init_attr_ex attr = plain_defaults(nic);
	struct ibv_qp *qp;

	assert_ok(ibv_destroy_cq(attr.recv_cq));
	attr.recv_cq = ibv_create_cq(nic->context, 64, NULL, channel, vector);
	if (!attr.recv_cq && errno == EOPNOTSUPP)
		test_skip("the device lacks completion channels");
	assert_created(attr.recv_cq);

	qp = assert_created(ibv_create_qp_ex(nic->context, &attr));
	return plain_pair_of(nic, qp, qp);
}

static void assert_notifies(const struct pair *loop)
{
	struct ibv_cq *cq = loop->receiver.qp->recv_cq;
	struct ibv_cq *notified;
	void *cq_context;

	assert_ok(ibv_req_notify_cq(cq, 0));
	assert_delivers(loop, 50);

	wait_until_readable(cq->channel->fd, "a completion event");
	assert_ok(ibv_get_cq_event(cq->channel, &notified, &cq_context));
	assert_true(notified == cq);
	ibv_ack_cq_events(cq, 1);
}

static struct ibv_comp_channel *create_channel(const struct nic *nic)
{
	return assert_created(ibv_create_comp_channel(nic->context));
}

static void every_vector_notifies(void)
{
	struct nic nic = nic_open();
	struct ibv_comp_channel *channel = create_channel(&nic);
	int last = nic.context->num_comp_vectors - 1;

	for (int vector = 0; vector <= last; vector++) {
		struct pair loop;

		if (vector >= LEADING_VECTORS && vector < last)
			continue;
		test_step("vector %d", vector);
		loop = notifying_loop(&nic, channel, vector);
		assert_notifies(&loop);
		endpoint_destroy(&loop.sender);
	}
	assert_ok(ibv_destroy_comp_channel(channel));
}

/*
 * Both CQs share a vector and a channel, so an event that the quiet one should
 * not have raised would be read in place of the other's.
 */
static void one_event_per_arming(void)
{
	struct nic nic = nic_open();
	struct ibv_comp_channel *channel = create_channel(&nic);
	struct pair quiet = notifying_loop(&nic, channel, 0);
	struct pair other = notifying_loop(&nic, channel, 0);

	for (int round = 0; round < 5; round++) {
		test_step("round %d", round);
		assert_delivers(&quiet, 10);
		assert_notifies(&other);
		assert_notifies(&quiet);
	}
	assert_true(!is_readable(channel->fd));
}

static void destroy_discards_unread_events(void)
{
	struct nic nic = nic_open();
	struct ibv_comp_channel *channel = create_channel(&nic);
	struct pair loop = notifying_loop(&nic, channel, 0);

	assert_ok(ibv_req_notify_cq(loop.receiver.qp->recv_cq, 0));
	assert_delivers(&loop, 10);
	wait_until_readable(channel->fd, "a completion event");
	endpoint_destroy(&loop.sender);
	assert_true(!is_readable(channel->fd));

	/* The new CQ is likely to get the old one's number. */
	loop = notifying_loop(&nic, channel, 0);
	assert_notifies(&loop);
}

const struct test tests[] = {
	TEST(depth_is_at_least_the_request),
	TEST(beyond_the_limits_is_refused),
	TEST(one_cq_serves_several_queues),
	TEST(every_vector_notifies),
	TEST(one_event_per_arming),
	TEST(destroy_discards_unread_events),
	{},
};
