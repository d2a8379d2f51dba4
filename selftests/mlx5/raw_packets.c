// SPDX-License-Identifier: GPL-2.0
/* Raw packet QPs: frames, offloads, states and counter sets. */
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/counter_sets.h"
#include "lib/event_cases.h"
#include "lib/mlx5_ethernet.h"

#define DROPS "out_of_buffer"

/* The QP under test is the receiver. It has a flow, but no buffers yet. */
struct fixture {
	struct nic nic;
	struct ibv_qp *qp, *sender;
	struct headers headers;
};

static struct fixture set_up(enum ibv_qp_state state, uint32_t create_flags)
{
	struct fixture f = { .nic = ethernet_open() };
	struct ibv_qp_init_attr_ex attr = raw_defaults(&f.nic);
	struct flow flow = flow_of_tests();

	attr.comp_mask |= IBV_QP_INIT_ATTR_CREATE_FLAGS;
	attr.create_flags = create_flags;
	f.qp = assert_created(ibv_create_qp_ex(f.nic.context, &attr));
	raw_bring_to(f.qp, state);
	assert_created(ibv_create_flow(f.qp, &flow.attr));
	f.sender = raw_qp(NULL);
	f.headers = default_headers(4);
	return f;
}

static struct fixture listening(uint32_t create_flags)
{
	struct fixture f = set_up(IBV_QPS_RTS, create_flags);

	raw_post_receives(f.qp);
	return f;
}

static void assert_carries(const struct fixture *f)
{
	struct frame frame = send_headers(f->sender, &f->headers);

	assert_receives(f->qp->recv_cq, &frame);
}

static void restart(struct ibv_qp *qp)
{
	assert_ok(raw_try_move(qp, IBV_QPS_RESET));
	raw_bring_to(qp, IBV_QPS_RTS);
}

/* Enough to go around the send queue more than once. */
static void frames_arrive_whole(void)
{
	struct fixture f = set_up(IBV_QPS_RTR, 0);
	const size_t largest = ETH_FRAME_LEN - frame_of(&f.headers, 0).size;

	for (size_t i = 0; i < 5 * QUEUE_DEPTH; i++) {
		struct frame frame = frame_of(&f.headers, largest - 9 * i);

		test_step("frame of %zu bytes", frame.size);
		if (i % QUEUE_DEPTH == 0)
			raw_post_receives(f.qp);
		send_frame(f.sender, &frame, 0);
		assert_receives(f.qp->recv_cq, &frame);
	}
}

static void only_with_cap_net_raw(void)
{
	struct __user_cap_header_struct self = { _LINUX_CAPABILITY_VERSION_3,
						 0 };
	struct __user_cap_data_struct held[_LINUX_CAPABILITY_U32S_3];
	struct nic nic = ethernet_open();
	struct ibv_qp_init_attr_ex attr = raw_defaults(&nic);
	struct ibv_wq *wq =
		assert_created(wq_try_create(&nic, attr.recv_cq, 0));
	struct ibv_rwq_ind_table *table =
		assert_created(table_try_create(&wq, 0));
	struct ibv_qp *earlier = raw_qp(&nic);
	struct flow flow = flow_of_tests();

	assert_ok(syscall(SYS_capget, &self, held));
	held[0].effective &= ~CAP_TO_MASK(CAP_NET_RAW);
	assert_ok(syscall(SYS_capset, &self, held));

	assert_refused(ibv_create_qp_ex(nic.context, &attr), EPERM);
	assert_refused(rss_try_create(&nic, table, 0, 0), EPERM);
	assert_refused(ibv_create_flow(earlier, &flow.attr), EPERM);
}

/* With one context, only that flag can have turned the port's loopback on. */
static void a_context_hears_itself_on_request(void)
{
	struct nic nic = ethernet_open();
	struct ibv_qp_init_attr_ex attr = raw_defaults(&nic);
	struct headers headers = default_headers(4);
	struct flow flow = flow_of_tests();
	struct ibv_qp *deaf = raw_listener(&nic, &flow), *hearing;
	struct frame frame;

	hearing = assert_created(mlx5_try_create_qp(
		&attr, MLX5DV_QP_CREATE_TIR_ALLOW_SELF_LOOPBACK_UC));
	raw_post_receives(raw_bring_to(hearing, IBV_QPS_RTR));
	assert_created(ibv_create_flow(hearing, &flow.attr));

	frame = send_headers(deaf, &headers);
	assert_receives(hearing->recv_cq, &frame);
	assert_no_completion(deaf->recv_cq);
}

static void checksums_are_made_and_checked(void)
{
	struct fixture f = listening(0);
	struct frame frame = frame_of(&f.headers, 100);

	assert_true(f.nic.limits.device_cap_flags & IBV_DEVICE_RAW_IP_CSUM);
	send_frame(f.sender, &frame, 0);
	assert_eq(receive_frame(f.qp->recv_cq).wc_flags & IBV_WC_IP_CSUM_OK, 0);
	send_frame(f.sender, &frame, IBV_SEND_IP_CSUM);
	assert_true(receive_frame(f.qp->recv_cq).wc_flags & IBV_WC_IP_CSUM_OK);
}

static void vlan_tags_are_stripped_on_request(void)
{
	struct fixture keeps = listening(0);
	struct fixture strips = listening(IBV_QP_CREATE_CVLAN_STRIPPING);
	struct frame frame;

	keeps.headers.vlan = 0x123;
	frame = send_headers(keeps.sender, &keeps.headers);
	assert_receives(keeps.qp->recv_cq, &frame);
	assert_receives_untagged(strips.qp->recv_cq, &frame);
}

static void the_fcs_is_kept_on_request(void)
{
	struct fixture f = listening(IBV_QP_CREATE_SCATTER_FCS);
	struct frame frame = send_headers(f.sender, &f.headers);
	struct ibv_wc wc = receive_frame(f.qp->recv_cq);

	assert_eq(wc.byte_len, frame.size + ETH_FCS_LEN);
	assert_same((void *)wc.wr_id, frame.bytes, frame.size);
}

static void tcp_is_segmented(void)
{
	const size_t mss = 500, total = 2 * mss + 123;
	struct fixture f = listening(0);
	struct nic nic = ethernet_open();
	struct ibv_qp_init_attr_ex attr = raw_defaults(&nic);
	struct buffer payload = buffer_alloc(nic.pd, total, 0);
	struct ibv_sge sge = buffer_sge(&payload);
	struct endpoint sender = {};
	struct frame frame;

	f.headers.protocol = IPPROTO_TCP;
	frame = frame_of(&f.headers, total);
	pattern_fill(payload.data, total, 0);
	attr.comp_mask |= IBV_QP_INIT_ATTR_MAX_TSO_HEADER;
	attr.max_tso_header = frame.header_size;
	sender.qp = assert_created(ibv_create_qp_ex(nic.context, &attr));
	raw_bring_to(sender.qp, IBV_QPS_RTS);

	assert_ok(try_post_send(
		&sender, &(struct ibv_send_wr){
				 .opcode = IBV_WR_TSO,
				 .send_flags = IBV_SEND_IP_CSUM,
				 .sg_list = &sge,
				 .num_sge = 1,
				 .tso = { frame.bytes, frame.header_size, mss },
			 }));
	for (size_t at = 0; at < total; at += mss) {
		size_t size = total - at < mss ? total - at : mss;
		struct ibv_wc wc = receive_frame(f.qp->recv_cq);

		assert_eq(wc.byte_len, frame.header_size + size);
		assert_pattern((void *)wc.wr_id + frame.header_size, size, at);
	}
}

static void every_state_is_reported(void)
{
	struct fixture f = set_up(IBV_QPS_RESET, 0);

	assert_errno(raw_try_move(f.qp, IBV_QPS_RTS), EINVAL);
	for (enum ibv_qp_state state = IBV_QPS_RESET; state <= IBV_QPS_RTS;
	     state++)
		assert_eq(qp_state(raw_bring_to(f.qp, state)), state);
	assert_errno(raw_try_move(f.qp, IBV_QPS_SQD), EINVAL);

	raw_post_receives(f.qp);
	assert_ok(raw_try_move(f.qp, IBV_QPS_ERR));
	assert_eq(qp_state(f.qp), IBV_QPS_ERR);
	for (int i = 0; i < QUEUE_DEPTH; i++)
		assert_completion(f.qp->recv_cq, IBV_WC_WR_FLUSH_ERR);

	restart(f.qp);
	raw_post_receives(f.qp);
	assert_carries(&f);
}

static void break_sender(struct ibv_qp *qp)
{
	struct buffer buffer = buffer_alloc(qp->pd, 100, 0);
	struct ibv_sge sge = buffer_sge(&buffer);
	struct ibv_send_wr request = { .opcode = IBV_WR_SEND,
				       .sg_list = &sge,
				       .num_sge = 1 };

	sge.lkey ^= 0xff;
	assert_ok(try_post_send(&(struct endpoint){ .qp = qp }, &request));
	assert_completion(qp->send_cq, IBV_WC_LOC_PROT_ERR);
}

static void a_failed_send_stops_only_sending(void)
{
	struct fixture f = listening(0);

	break_sender(f.qp);
	assert_eq(qp_state(f.qp), IBV_QPS_SQE);
	assert_carries(&f);
}

static void a_failed_qp_is_reset_unasked(void)
{
	struct fixture f = listening(0);

	require_verbena("resets a failed queue only after a query");
	break_sender(f.sender);
	restart(f.sender);
	assert_carries(&f);

	break_sender(f.sender);
	assert_eq(qp_state(f.sender), IBV_QPS_SQE);
	assert_errno(raw_try_move(f.sender, IBV_QPS_RTS), EINVAL);
}

static void a_failed_receive_is_an_error(void)
{
	struct fixture f = set_up(IBV_QPS_RTS, 0);
	struct buffer small =
		buffer_alloc(f.nic.pd, 20, IBV_ACCESS_LOCAL_WRITE);

	require_verbena("warns of a QP whose RQ alone has failed");
	post_receive(&(struct endpoint){ .qp = f.qp }, &small);
	send_headers(f.sender, &f.headers);
	assert_completion(f.qp->recv_cq, IBV_WC_LOC_LEN_ERR);
	assert_eq(qp_state(f.qp), IBV_QPS_ERR);

	restart(f.qp);
	raw_post_receives(f.qp);
	assert_carries(&f);
}

/* A QP has the number of its SQ, if there is one. */
static void each_queue_reports_its_failure(void)
{
	struct nic nic = ethernet_open();
	struct ibv_qp_init_attr_ex attr = raw_defaults(&nic);
	struct ibv_qp *both = raw_qp(&nic), *receiver;

	attr.cap.max_send_wr = 0;
	receiver = assert_created(ibv_create_qp_ex(nic.context, &attr));
	raw_bring_to(receiver, IBV_QPS_RTR);

	/* The first two name nothing: each kind of queue has its own numbers. */
	raise_event("rq-fatal", both->qp_num);
	raise_event("qp-fatal", both->qp_num);
	raise_event("rq-fatal", receiver->qp_num);
	assert_event(&nic, IBV_EVENT_QP_FATAL, receiver);
	raise_event("sq-fatal", both->qp_num);
	assert_event(&nic, IBV_EVENT_QP_FATAL, both);
	assert_eq(qp_state(receiver), IBV_QPS_ERR);
}

/* What an RQ counts is the frames for which it has no buffer. */
static void assert_drops_reach(const struct fixture *f, int set, long count)
{
	send_headers(f->sender, &f->headers);
	while (set_counter(set, DROPS) < count)
		test_wait_for("the drop to be counted");
	assert_eq(set_counter(set, DROPS), count);
}

static void a_set_is_bound(long state)
{
	struct fixture f = set_up(state, 0);
	int set;

	if (state == IBV_QPS_RTR)
		require_verbena("changes the set only in RTS");
	require_counter_sets();
	set = set_bind(f.qp);
	raw_bring_to(f.qp, IBV_QPS_RTR);
	assert_drops_reach(&f, set, 1);
	assert_drops_reach(&f, set, 2);
}

static void a_set_is_changed_while_live(void)
{
	struct fixture f = set_up(IBV_QPS_RTS, 0);
	struct ibv_qp *keeper = raw_qp(&f.nic);
	int first, second;

	require_counter_sets();
	first = set_bind(keeper);
	assert_true(set_try_bind(f.qp, first));
	assert_drops_reach(&f, first, 1);

	assert_true(set_try_unbind(f.qp, first));
	second = set_bind(f.qp);
	assert_drops_reach(&f, second, 1);
	assert_eq(set_counter(first, DROPS), 1);
}

/* After one refused bind, 6.1 would never change its automatic mode again. */
static void a_qp_that_only_sends_takes_a_set(void)
{
	struct nic nic = ethernet_open();
	struct ibv_qp_init_attr_ex attr = raw_defaults(&nic);
	struct ibv_qp *qp;
	int set;

	require_counter_sets();
	attr.cap.max_recv_wr = 0;
	qp = assert_created(ibv_create_qp_ex(nic.context, &attr));
	set = set_bind(qp);
	raw_bring_to(qp, IBV_QPS_RTS);
	assert_eq(set_counter(set, DROPS), 0);
	assert_true(set_try_unbind(qp, set));
	set_bind(qp);
}

const struct family *const family = &mlx5_family;

const struct test tests[] = {
	TEST(frames_arrive_whole),
	TEST(only_with_cap_net_raw),
	TEST(a_context_hears_itself_on_request),
	TEST(checksums_are_made_and_checked),
	TEST(vlan_tags_are_stripped_on_request),
	TEST(the_fcs_is_kept_on_request),
	TEST(tcp_is_segmented),
	TEST(every_state_is_reported),
	TEST(a_failed_send_stops_only_sending),
	TEST(a_failed_qp_is_reset_unasked),
	TEST(a_failed_receive_is_an_error),
	TEST(each_queue_reports_its_failure),
	TEST_WITH(a_set_is_bound, "in_reset", IBV_QPS_RESET),
	TEST_WITH(a_set_is_bound, "in_rtr", IBV_QPS_RTR),
	TEST(a_set_is_changed_while_live),
	TEST(a_qp_that_only_sends_takes_a_set),
	{},
};
