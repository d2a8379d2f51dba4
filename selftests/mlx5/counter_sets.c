// SPDX-License-Identifier: GPL-2.0
/* Per-QP counter sets. RDMA writes are what is counted, at their target. */
#include <unistd.h>

#include "lib/counter_sets.h"
#include "lib/counters.h"
#include "lib/mlx5.h"

#define WRITES "rx_write_requests"

#define FREES_EARLY "frees a set that a QP's context still names"

/* An RC pair whose receiver is under test. */
struct fixture {
	struct pair pair;
	struct ibv_qp *qp;
	struct ibv_qp_attr attr;
	struct buffer source, sink;
};

static struct fixture set_up_pair(enum ibv_qp_type transport)
{
	struct fixture f = { .pair = mlx5_unconnected_pair(transport) };

	require_counter_sets();
	f.qp = f.pair.receiver.qp;
	f.attr = connection_attributes(&f.pair.nic, f.pair.sender.qp->qp_num);
	f.source = buffer_alloc(f.pair.nic.pd, 64, 0);
	f.sink = buffer_alloc(f.pair.nic.pd, 64,
			      REMOTE_READABLE | REMOTE_WRITABLE);
	return f;
}

static void move(const struct fixture *f, enum ibv_qp_state state)
{
	if (state == IBV_QPS_RESET)
		assert_ok(connection_try_move(f->qp, &f->attr, state));
	else
		connection_bring_to(f->qp, &f->attr, state);
}

/* The first transition also shows the trace which set is the port's. */
static struct fixture set_up(enum ibv_qp_state state)
{
	struct fixture f = set_up_pair(RC);

	trace_ignore();
	move(&f, IBV_QPS_INIT);
	trace_expect("rst2init_qp qpn=%u set=default", f.qp->qp_num);
	move(&f, state);
	trace_ignore();
	return f;
}

/* The receiver must be in RTR or RTS. */
static void write_to(const struct fixture *f, int times)
{
	struct ibv_qp_attr attr = f->attr;

	attr.dest_qp_num = f->qp->qp_num;
	connection_bring_to(f->pair.sender.qp, &attr, IBV_QPS_RTS);
	pattern_fill(f->source.data, 64, times);
	for (int i = 0; i < times; i++)
		rdma_transfer(&f->pair, IBV_WR_RDMA_WRITE, &f->source,
			      &f->sink);
	assert_pattern(f->sink.data, 64, times);
	trace_ignore();
}

static uint64_t port_writes(void)
{
	counters_refresh();
	return port_counter(WRITES);
}

static void unbind(const struct fixture *f, int set)
{
	assert_true(set_try_unbind(f->qp, set));
	assert_eq(set_of(f->qp), 0);
}

static void in_reset_it_rides_on_the_first_transition(void)
{
	struct fixture f = set_up(IBV_QPS_RESET);
	int set = set_bind(f.qp);

	trace_expect("alloc_q_counter set=%d", set);
	move(&f, IBV_QPS_RTR);
	trace_expect("rst2init_qp set=%d, init2rtr_qp", set);
	write_to(&f, 3);
	assert_eq(set_counter(set, WRITES), 3);
	move(&f, IBV_QPS_RTS);
	trace_expect("rtr2rts_qp");
}

static void in_rts_it_applies_at_once(void)
{
	struct fixture f = set_up(IBV_QPS_RTS);
	int set;

	write_to(&f, 2);
	set = set_bind(f.qp);
	trace_expect(
		"alloc_q_counter set=%d, rts2rts_qp qpn=%u rebinds=1 set=%d",
		set, f.qp->qp_num, set);
	write_to(&f, 5);
	assert_eq(set_counter(set, WRITES), 5);
}

static void is_deferred_until_rts(long state)
{
	struct fixture f = set_up(state);
	int set = set_bind(f.qp);

	trace_expect("alloc_q_counter set=%d", set);
	move(&f, IBV_QPS_RTR);
	write_to(&f, 2);
	assert_eq(set_counter(set, WRITES), 0);

	move(&f, IBV_QPS_RTS);
	trace_expect("rtr2rts_qp, rts2rts_qp rebinds=1 set=%d", set);
	write_to(&f, 4);
	assert_eq(set_counter(set, WRITES), 4);
}

/* The port's figures are the sum of all sets, those that are gone included. */
static void unbinding_returns_to_the_default(void)
{
	struct fixture f = set_up(IBV_QPS_RTS);
	uint64_t before = port_writes();
	int set = set_bind(f.qp);

	write_to(&f, 3);
	assert_eq(port_writes() - before, 3);
	unbind(&f, set);
	trace_expect(
		"rts2rts_qp rebinds=1 set=default, dealloc_q_counter set=%d",
		set);
	assert_eq(set_counter(set, WRITES), -1);
	write_to(&f, 2);
	assert_eq(port_writes() - before, 5);
}

static void two_qps_count_their_own_traffic(void)
{
	struct fixture one = set_up(IBV_QPS_RTS), other = set_up(IBV_QPS_RTS);
	struct fixture unbound = set_up(IBV_QPS_RTS);
	int first = set_bind(one.qp), second = set_bind(other.qp);

	assert_ne(first, second);
	write_to(&one, 3);
	write_to(&other, 7);
	write_to(&unbound, 2);
	assert_readable(&other.pair, &other.sink);
	assert_eq(set_counter(first, WRITES), 3);
	assert_eq(set_counter(second, WRITES), 7);
	assert_eq(set_counter(first, "rx_read_requests"), 0);
	assert_eq(set_counter(second, "rx_read_requests"), 1);
}

static void a_shared_set_lasts_until_its_last_qp(void)
{
	struct fixture one = set_up(IBV_QPS_RTS), other = set_up(IBV_QPS_RTS);
	int set = set_bind(one.qp);

	trace_ignore();
	assert_true(set_try_bind(other.qp, set));
	trace_expect("rts2rts_qp qpn=%u set=%d", other.qp->qp_num, set);
	write_to(&one, 1);
	write_to(&other, 2);

	unbind(&one, set);
	trace_expect("rts2rts_qp qpn=%u set=default", one.qp->qp_num);
	write_to(&one, 4);
	write_to(&other, 8);
	assert_eq(set_counter(set, WRITES), 11);

	assert_ok(ibv_destroy_qp(other.qp));
	assert_eq(set_counter(set, WRITES), -1);
}

static void automatic_by_type(void)
{
	struct fixture one = set_up(IBV_QPS_RESET),
		       other = set_up(IBV_QPS_RESET);
	struct fixture uc = set_up_pair(UC);
	int set;

	sets_bind_automatically("type");
	trace_ignore();
	move(&one, IBV_QPS_INIT);
	move(&other, IBV_QPS_INIT);
	set = set_of(one.qp);
	trace_expect(
		"alloc_q_counter set=%d, rst2init_qp set=%d, rst2init_qp set=%d",
		set, set, set);
	move(&uc, IBV_QPS_RTS);
	assert_eq(set_of(other.qp), set);
	assert_ne(set_of(uc.qp), set);

	move(&one, IBV_QPS_RTS);
	move(&other, IBV_QPS_RTS);
	write_to(&one, 2);
	write_to(&other, 3);
	assert_eq(set_counter(set, WRITES), 5);
	assert_eq(set_counter(set_of(uc.qp), WRITES), 0);
}

static void automatic_by_pid(void)
{
	struct fixture rc = set_up(IBV_QPS_RESET), uc = set_up_pair(UC);
	pid_t child;
	int set;

	sets_bind_automatically("pid");
	move(&rc, IBV_QPS_RTS);
	move(&uc, IBV_QPS_RTS);
	set = set_of(rc.qp);
	assert_eq(set_of(uc.qp), set);
	assert_eq(set_counter(set, "pid"), getpid());
	write_to(&rc, 2);

	child = test_fork();
	if (!child) {
		struct fixture own = set_up_pair(RC);

		move(&own, IBV_QPS_RTS);
		write_to(&own, 5);
		assert_eq(set_counter(set_of(own.qp), WRITES), 5);
		_exit(0);
	}
	test_join(child);
	assert_eq(set_counter(set, WRITES), 2);
}

static void a_bind_that_firmware_refuses_leaves_nothing(void)
{
	struct fixture f = set_up(IBV_QPS_RTS);
	int set;

	fail_next_command("alloc_q_counter");
	assert_true(!set_try_bind(f.qp, 0));
	trace_expect("alloc_q_counter failed=1");
	fail_next_command("rts2rts_qp");
	assert_true(!set_try_bind(f.qp, 0));
	trace_expect(
		"alloc_q_counter set=new, rts2rts_qp failed=1, dealloc_q_counter set=new");
	assert_eq(set_of(f.qp), 0);

	set = set_bind(f.qp);
	fail_next_command("rts2rts_qp");
	assert_true(!set_try_unbind(f.qp, set));
	write_to(&f, 2);
	assert_eq(set_counter(set, WRITES), 2);
}

static void an_xrc_target_counts_from_rts_on(void)
{
	struct fixture f = set_up_pair(XRC);
	int set;

	move(&f, IBV_QPS_RTR);
	set = set_bind(f.qp);
	move(&f, IBV_QPS_RTS);
	write_to(&f, 3);
	assert_eq(set_counter(set, WRITES), 3);
}

/* A DCT's set is fixed when it is created. */
static void a_dct_is_refused(void)
{
	struct fixture f = set_up_pair(DC);

	move(&f, IBV_QPS_RTR);
	assert_true(!set_try_bind(f.qp, 0));
	assert_eq(set_of(f.qp), 0);
	write_to(&f, 1);
}

static void qp1_is_refused(void)
{
	require_mlx5();
	require_counter_sets();
	require_verbena("accepts a bind of QP1 that has no effect");

	/* The kernel tracks it under its port's number and its own. */
	assert_true(!set_try_bind(
		&(struct ibv_qp){ .qp_num = NIC_PORT << 24 | 1 }, 0));
}

/* Leaves the QP in RTR with a set in its context that is no longer listed. */
static int orphan_a_set(const struct fixture *f)
{
	int set;

	require_verbena(FREES_EARLY);
	set = set_bind(f->qp);
	move(f, IBV_QPS_RTR);
	trace_ignore();
	unbind(f, set);
	trace_expect("nothing");
	return set;
}

static void a_named_set_is_freed_in_rts(void)
{
	struct fixture f = set_up(IBV_QPS_RESET), other = set_up(IBV_QPS_RTS);
	int set = orphan_a_set(&f), next = set_bind(other.qp);

	/* Had the number been freed, this traffic could land in the new set. */
	assert_ne(next, set);
	write_to(&f, 3);
	assert_eq(set_counter(next, WRITES), 0);
	move(&f, IBV_QPS_RTS);
	trace_expect(
		"rtr2rts_qp, rts2rts_qp rebinds=1 set=default, dealloc_q_counter set=%d",
		set);
}

static void a_named_set_is_freed_in_reset(void)
{
	struct fixture f = set_up(IBV_QPS_RESET);
	int set = orphan_a_set(&f);

	move(&f, IBV_QPS_ERR);
	trace_expect("qp_2err");
	move(&f, IBV_QPS_RESET);
	trace_expect("qp_2rst, dealloc_q_counter set=%d", set);
	move(&f, IBV_QPS_RTS);
	trace_expect("rst2init_qp set=default, init2rtr_qp, rtr2rts_qp");
}

static void a_named_set_is_freed_with_its_qp(void)
{
	struct fixture f = set_up(IBV_QPS_RESET);
	uint64_t freed;

	orphan_a_set(&f);
	freed = commands_sent("dealloc_q_counter");
	assert_ok(ibv_destroy_qp(f.qp));
	assert_eq(commands_sent("dealloc_q_counter") - freed, 1);
}

static void a_failed_rebind_does_not_fail_the_transition(void)
{
	struct fixture f = set_up(IBV_QPS_RTR);

	require_verbena("reports a failure for a QP that is in RTS");
	set_bind(f.qp);
	fail_next_command("rts2rts_qp");
	trace_ignore();
	move(&f, IBV_QPS_RTS);
	trace_expect("rtr2rts_qp, rts2rts_qp failed=1");
	assert_eq(qp_state(f.qp), IBV_QPS_RTS);
	write_to(&f, 1);
}

static void reset_clears_what_was_pending(void)
{
	struct fixture f = set_up(IBV_QPS_INIT);
	int set;

	require_verbena("rebinds once more after a reset");
	set = set_bind(f.qp);
	move(&f, IBV_QPS_RESET);
	trace_ignore();
	move(&f, IBV_QPS_RTS);
	trace_expect("rst2init_qp set=%d, init2rtr_qp, rtr2rts_qp", set);
	write_to(&f, 2);
	assert_eq(set_counter(set, WRITES), 2);
}

static void without_the_capability(void)
{
	struct fixture f;
	int set;

	reload_without_capabilities("rts2rts-counter-set");
	f = set_up(IBV_QPS_INIT);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS;
	     state++) {
		test_step("state %d", state);
		move(&f, state);
		assert_true(!set_try_bind(f.qp, 0));
		assert_eq(set_of(f.qp), 0);
	}

	move(&f, IBV_QPS_RESET);
	set = set_bind(f.qp);
	trace_ignore();
	move(&f, IBV_QPS_RTS);
	trace_expect("rst2init_qp set=%d, init2rtr_qp, rtr2rts_qp", set);
	write_to(&f, 3);
	assert_eq(set_counter(set, WRITES), 3);
}

const struct test tests[] = {
	TEST(in_reset_it_rides_on_the_first_transition),
	TEST(in_rts_it_applies_at_once),
	TEST_WITH(is_deferred_until_rts, "from_init", IBV_QPS_INIT),
	TEST_WITH(is_deferred_until_rts, "from_rtr", IBV_QPS_RTR),
	TEST(unbinding_returns_to_the_default),
	TEST(two_qps_count_their_own_traffic),
	TEST(a_shared_set_lasts_until_its_last_qp),
	TEST(automatic_by_type),
	TEST(automatic_by_pid),
	TEST(an_xrc_target_counts_from_rts_on),
	TEST(a_dct_is_refused),
	TEST(qp1_is_refused),
	TEST(a_named_set_is_freed_in_rts),
	TEST(a_named_set_is_freed_in_reset),
	TEST(a_named_set_is_freed_with_its_qp),
	TEST(reset_clears_what_was_pending),
	TEST(without_the_capability),
	TEST(a_bind_that_firmware_refuses_leaves_nothing),
	TEST(a_failed_rebind_does_not_fail_the_transition),
	{},
};
