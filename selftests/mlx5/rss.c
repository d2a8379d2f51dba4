// SPDX-License-Identifier: GPL-2.0
/* Work queues, indirection tables and RSS QPs. */
#include "lib/event_cases.h"
#include "lib/mlx5_ethernet.h"

#define LOG_QUEUES 4
#define QUEUES	   (1 << LOG_QUEUES)

#define IPV4 (IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4)
#define IPV6 (IBV_RX_HASH_SRC_IPV6 | IBV_RX_HASH_DST_IPV6)
#define TCP  (IBV_RX_HASH_SRC_PORT_TCP | IBV_RX_HASH_DST_PORT_TCP)
#define UDP  (IBV_RX_HASH_SRC_PORT_UDP | IBV_RX_HASH_DST_PORT_UDP)

/* Microsoft's published examples for verifying the hash. */
static const struct example {
	uint64_t fields;
	const char *from, *to;
	uint16_t from_port, to_port;
	uint32_t hash;
} examples[] = {
	{ IPV4, "66.9.149.187", "161.142.100.80", 2794, 1766, 0x323e8fc2 },
	{ IPV4 | TCP, "66.9.149.187", "161.142.100.80", 2794, 1766,
	  0x51ccc178 },
	{ IPV4 | UDP, "199.92.111.2", "65.69.140.83", 14230, 4739, 0xc626b0ea },
	{ IPV6, "3ffe:2501:200:1fff::7", "3ffe:2501:200:3::1", 2794, 1766,
	  0x2cc18cd5 },
	{ IPV6 | TCP, "3ffe:2501:200:1fff::7", "3ffe:2501:200:3::1", 2794, 1766,
	  0x40207d3d },
};

/* One work queue in RESET, behind an RSS QP that takes the tests' frames. */
struct fixture {
	struct nic nic;
	struct ibv_wq *wq;
	struct ibv_rwq_ind_table *table;
	struct ibv_qp *qp, *sender;
	struct ibv_flow *flow;
	struct headers headers;
};

static struct ibv_wq *create_wq(const struct nic *nic, uint32_t flags)
{
	return assert_created(
		wq_try_create(nic, nic_create_cq(nic, 2 * QUEUE_DEPTH), flags));
}

static struct fixture set_up(uint32_t flags)
{
	struct fixture f = { .nic = ethernet_open() };
	struct flow flow = flow_of_tests();

	f.wq = create_wq(&f.nic, flags);
	f.table = assert_created(table_try_create(&f.wq, 0));
	f.qp = assert_created(rss_try_create(&f.nic, f.table, 0, 0));
	f.flow = assert_created(ibv_create_flow(f.qp, &flow.attr));
	f.sender = raw_qp(NULL);
	f.headers = default_headers(4);
	return f;
}

static void assert_carries(const struct fixture *f)
{
	struct frame frame = send_headers(f->sender, &f->headers);

	assert_receives(f->wq->cq, &frame);
}

/* The queues share a CQ, so that a stray frame ends the wait too. */
static void the_hash_chooses_the_queue(void)
{
	struct nic nic = ethernet_open();
	struct ibv_cq *cq = nic_create_cq(&nic, QUEUES * QUEUE_DEPTH);
	struct ibv_qp *sender = raw_qp(NULL);
	struct flow flow = flow_of_tests();
	struct ibv_rwq_ind_table *table;
	struct ibv_wq *wqs[QUEUES];

	for (int i = 0; i < QUEUES; i++) {
		wqs[i] = assert_created(wq_try_create(&nic, cq, 0));
		wq_start(wqs[i]);
	}
	table = assert_created(table_try_create(wqs, LOG_QUEUES));

	for (size_t i = 0; i < ARRAY_SIZE(examples); i++) {
		const struct example *example = &examples[i];
		struct headers headers = default_headers(4);
		struct ibv_flow *made;
		struct frame frame;
		struct ibv_qp *qp;

		test_step("hash %#x", example->hash);
		qp = assert_created(
			rss_try_create(&nic, table, example->fields, 0));
		made = assert_created(ibv_create_flow(qp, &flow.attr));
		headers.from = example->from;
		headers.to = example->to;
		headers.from_port = example->from_port;
		headers.to_port = example->to_port;
		if (example->fields & TCP)
			headers.protocol = IPPROTO_TCP;

		frame = send_headers(sender, &headers);
		assert_eq(assert_receives(cq, &frame).qp_num,
			  wqs[example->hash % QUEUES]->wq_num);
		assert_ok(ibv_destroy_flow(made));
		assert_ok(ibv_destroy_qp(qp));
	}
}

static void a_queue_is_flushed_and_restarted(void)
{
	struct fixture f = set_up(0);

	wq_start(f.wq);
	assert_ok(wq_try_move(f.wq, IBV_WQS_ERR));
	for (int i = 0; i < QUEUE_DEPTH; i++)
		assert_completion(f.wq->cq, IBV_WC_WR_FLUSH_ERR);

	assert_ok(wq_try_move(f.wq, IBV_WQS_RESET));
	wq_start(f.wq);
	assert_carries(&f);
}

static void a_queue_reports_its_failure(void)
{
	struct fixture f = set_up(0);

	assert_ok(wq_try_move(f.wq, IBV_WQS_RDY));
	raise_event("rq-fatal", f.wq->wq_num);
	assert_event(&f.nic, IBV_EVENT_WQ_FATAL, f.wq);

	assert_ok(
		ibv_modify_wq(f.wq, &(struct ibv_wq_attr){
					    .attr_mask = IBV_WQ_ATTR_STATE |
							 IBV_WQ_ATTR_CURR_STATE,
					    .curr_wq_state = IBV_WQS_ERR,
					    .wq_state = IBV_WQS_RESET,
				    }));
	wq_start(f.wq);
	assert_carries(&f);
}

static void wrong_transitions_are_refused(void)
{
	struct fixture f = set_up(0);
	struct ibv_wq_attr mistaken = {
		.attr_mask = IBV_WQ_ATTR_STATE | IBV_WQ_ATTR_CURR_STATE,
		.curr_wq_state = IBV_WQS_ERR,
		.wq_state = IBV_WQS_RESET,
	};

	require_verbena("leaves these to firmware");
	assert_ok(wq_try_move(f.wq, IBV_WQS_RDY));
	assert_errno(ibv_modify_wq(f.wq, &mistaken), EINVAL);
	assert_ok(wq_try_move(f.wq, IBV_WQS_ERR));
	assert_errno(wq_try_move(f.wq, IBV_WQS_RDY), EINVAL);
}

static void vlan_stripping_is_changed_while_live(void)
{
	struct fixture f = set_up(IBV_WQ_FLAGS_CVLAN_STRIPPING);
	struct ibv_wq_attr keep = { .attr_mask = IBV_WQ_ATTR_FLAGS,
				    .flags_mask =
					    IBV_WQ_FLAGS_CVLAN_STRIPPING };
	struct frame frame;

	wq_start(f.wq);
	f.headers.vlan = 0x123;
	frame = send_headers(f.sender, &f.headers);
	assert_receives_untagged(f.wq->cq, &frame);

	assert_ok(ibv_modify_wq(f.wq, &keep));
	assert_carries(&f);
}

static void scatter_to_cqe_is_refused(void)
{
	struct fixture f = set_up(0);

	assert_refused(rss_try_create(&f.nic, f.table, 0,
				      MLX5DV_QP_CREATE_ALLOW_SCATTER_TO_CQE),
		       EINVAL);
}

static void impossible_hashes_are_refused(void)
{
	struct fixture f = set_up(0);
	struct ibv_wq *wqs[] = { f.wq, create_wq(&f.nic, 0) };
	struct ibv_rwq_ind_table *two =
		assert_created(table_try_create(wqs, 1));

	assert_refused(rss_try_create(&f.nic, two, 0, 0), EINVAL);
	assert_refused(rss_try_create(&f.nic, two, IPV4 | IPV6, 0), EINVAL);
	assert_refused(rss_try_create(&f.nic, two, TCP | UDP, 0), EINVAL);
	assert_refused(rss_try_create(&f.nic, two, IPV4 | IBV_RX_HASH_INNER, 0),
		       EOPNOTSUPP);
}

static void parts_go_in_order(void)
{
	struct fixture f = set_up(0);
	long pinned = pinned_pages();

	assert_errno(ibv_destroy_wq(f.wq), EBUSY);
	assert_errno(ibv_destroy_rwq_ind_table(f.table), EBUSY);
	assert_ok(ibv_destroy_flow(f.flow));
	assert_ok(ibv_destroy_qp(f.qp));
	assert_ok(ibv_destroy_rwq_ind_table(f.table));
	assert_ok(ibv_destroy_wq(f.wq));
	assert_true(pinned_pages() < pinned);
}

const struct family *const family = &mlx5_family;

const struct test tests[] = {
	TEST(the_hash_chooses_the_queue),
	TEST(a_queue_is_flushed_and_restarted),
	TEST(a_queue_reports_its_failure),
	TEST(wrong_transitions_are_refused),
	TEST(vlan_stripping_is_changed_while_live),
	TEST(scatter_to_cqe_is_refused),
	TEST(impossible_hashes_are_refused),
	TEST(parts_go_in_order),
	{},
};
