// SPDX-License-Identifier: GPL-2.0
/* Every operation on RC and XRC, and each layout that a WQE can have. */
#include "lib/connected_cases.h"
#include "lib/hns.h"

#define PIECE 10

const struct family *const family = &hns_family;

static struct pair pair_with(const struct nic *nic, struct ibv_qp_cap cap)
{
	struct ibv_qp_init_attr_ex attr = connection_defaults(nic, RC);
	struct ibv_qp *qp;

	attr.cap = cap;
	qp = assert_created(ibv_create_qp_ex(nic->context, &attr));
	return plain_pair_of(nic, qp, qp);
}

/* The message is gathered backwards, so a lost SGE cannot go unseen. */
static void assert_gathers(const struct pair *pair, int count)
{
	struct buffer source = buffer_alloc(pair->nic.pd, count * PIECE, 0);
	struct buffer sink =
		buffer_alloc(pair->nic.pd, source.size, IBV_ACCESS_LOCAL_WRITE);
	struct ibv_sge gather[count], scatter[count];
	struct ibv_send_wr request = send_request(pair, gather, count);

	test_step("%d SGEs", count);
	for (int i = 0; i < count; i++) {
		struct buffer from =
			buffer_slice(&source, (count - 1 - i) * PIECE, PIECE);
		struct buffer to = buffer_slice(&sink, i * PIECE, PIECE);

		pattern_fill(from.data, PIECE, i * PIECE);
		gather[i] = buffer_sge(&from);
		scatter[i] = buffer_sge(&to);
	}
	assert_ok(try_post_receive(&pair->receiver, scatter, count, 0));
	assert_ok(try_post_send(&pair->sender, &request));
	assert_completion(pair->sender.qp->send_cq, IBV_WC_SUCCESS);
	assert_completion(pair->receiver.qp->recv_cq, IBV_WC_SUCCESS);
	assert_pattern(sink.data, sink.size, 0);
}

/* Two SGEs fit a WQE. The others lie between the SQ and the RQ. */
static void extra_sges(void)
{
	struct nic nic = hns_open();
	int most = nic.limits.max_sge;
	struct pair pair =
		pair_with(&nic, (struct ibv_qp_cap){ QUEUE_DEPTH, QUEUE_DEPTH,
						     most, most, 0 });

	assert_gathers(&pair, 2);
	assert_gathers(&pair, 3);
	assert_gathers(&pair, most);
}

static void long_inline_data(void)
{
	struct nic nic = hns_open();
	struct buffer source = buffer_alloc(nic.pd, 512, 0);
	struct buffer sink = buffer_alloc(nic.pd, 512, REMOTE_WRITABLE);
	struct rdma_request write =
		rdma_request(IBV_WR_RDMA_WRITE, &source, &sink);
	struct pair pair;

	require_hip09();
	pair = pair_with(&nic, (struct ibv_qp_cap){ QUEUE_DEPTH, QUEUE_DEPTH, 1,
						    1, source.size });
	pattern_fill(source.data, source.size, 0);
	write.flags = IBV_SEND_INLINE;
	assert_eq(rdma_execute(&pair, &write).status, IBV_WC_SUCCESS);
	assert_pattern(sink.data, sink.size, 0);
}

/* Each queue has more pages than one page of addresses can list. */
static void deepest_queues(void)
{
	struct nic nic = hns_open();
	int depth = nic.limits.max_qp_wr;
	struct pair pair;

	if (iommu_is_emulated())
		depth /= 16;
	pair = pair_with(&nic, (struct ibv_qp_cap){ depth, depth, 4, 4, 0 });
	assert_gathers(&pair, 4);
}

const struct test tests[] = {
	TEST_WITH(every_operation, "rc", RC),
	TEST_WITH(every_operation, "xrc", XRC),
	TEST_WITH(rings_wrap_around, "rc", RC),
	TEST_WITH(rings_wrap_around, "xrc", XRC),
	TEST(extra_sges),
	TEST(long_inline_data),
	TEST(deepest_queues),
	{},
};
