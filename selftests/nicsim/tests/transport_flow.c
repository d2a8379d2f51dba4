// SPDX-License-Identifier: GPL-2.0
/* The transport engine's order, retries, states and flushing. */
#include "tests/toy_nic.h"

#define A_WHILE (100 * RETRY_DELAY_US)

static struct toy *a, *b;
static struct sge here, there;

static void set_up(enum qp_service service)
{
	a = toy_create(service);
	b = toy_create(service);
	here = toy_region(a, 100, ALL_ACCESS);
	there = toy_region(b, 200, ALL_ACCESS);
}

static void post_numbered(u32 number)
{
	struct send_wr wr = toy_send(b, here);

	wr.has_immediate = true;
	wr.immediate = number;
	toy_post_send(a, wr);
}

static void check_next(struct toy *toy, u64 id, enum wc_status status)
{
	struct completion completion = toy_poll(toy);

	check_eq(completion.id, id);
	check_eq(completion.status, status);
}

TEST(unreliable_send_is_dropped_without_a_receive)
{
	set_up(SERVICE_UNRELIABLE_DATAGRAM);
	check_eq(toy_run(a, toy_send(b, here)), WC_SUCCESS);
	toy_post_recv(b, there);
	run_for(A_WHILE);
	check_eq(toy_unpolled(b), 0);
	check_eq(b->port.counters.drops, 1);
}

TEST(waiting_messages_keep_their_order)
{
	set_up(SERVICE_RELIABLE_DATAGRAM);
	post_numbered(1);
	post_numbered(2);
	run_for(A_WHILE);
	check_eq(toy_unpolled(a), 0);

	/* The newcomer must not take the receive that the first one waits for. */
	toy_post_recv(b, there);
	post_numbered(3);
	toy_post_recv(b, there);
	toy_post_recv(b, there);
	run_for(A_WHILE);
	for (u32 number = 1; number <= 3; number++) {
		check_eq(toy_poll(b).immediate, number);
		check_next(a, number, WC_SUCCESS);
	}
}

TEST(busy_peer_holds_up_no_other)
{
	struct toy *c;

	set_up(SERVICE_RELIABLE_DATAGRAM);
	c = toy_create(SERVICE_RELIABLE_DATAGRAM);
	toy_post_send(a, toy_send(b, here));
	toy_post_send(a, toy_send(c, here));
	check_eq(toy_run(a, toy_rdma(WR_WRITE, b, here, there)), WC_SUCCESS);
	toy_post_recv(c, toy_region(c, 100, ALL_ACCESS));
	run_for(A_WHILE);
	check_next(a, 2, WC_SUCCESS);
	check_eq(toy_unpolled(a), 0);
}

TEST(rnr_retries_run_out)
{
	set_up(SERVICE_RELIABLE_DATAGRAM);
	a->qp.rnr_retry = 0;
	check_eq(toy_run(a, toy_send(b, here)), WC_REMOTE_NOT_READY);

	/* Doorbells in between use up nothing. */
	a->qp.rnr_retry = 3;
	for (u32 number = 2; number <= 6; number++)
		post_numbered(number);
	run_for(3 * RETRY_DELAY_US - 1);
	check_eq(toy_unpolled(a), 0);
	run_for(1);
	for (u32 number = 2; number <= 6; number++)
		check_next(a, number, WC_REMOTE_NOT_READY);
	check_eq(a->port.counters.retransmitted.count, 5 * 3);
	check_eq(a->qp.state, QP_RTS);
}

TEST(silent_peers_time_out)
{
	struct send_wr to_nobody;

	set_up(SERVICE_RELIABLE_DATAGRAM);
	to_nobody = toy_send(b, here);
	to_nobody.destination.gid.bytes[5]++;
	b->port.up = false;
	toy_post_send(a, toy_send(b, here));
	toy_post_send(a, to_nobody);
	check_eq(toy_unpolled(a), 0);
	run_for(A_WHILE);
	check_next(a, 1, WC_REMOTE_DOWN);
	check_next(a, 2, WC_REMOTE_UNREACHABLE);
	check_eq(a->port.counters.timeouts, 2 * TIMEOUT_RETRIES);
	check_eq(a->port.counters.silent_peers, 2);
}

TEST(retry_checks_the_key_again)
{
	set_up(SERVICE_RELIABLE_DATAGRAM);
	toy_post_send(a, toy_send(b, here));
	toy_mr(a, here)->pd++;
	toy_post_recv(b, there);
	run_for(A_WHILE);
	check_next(a, 1, WC_LOCAL_PROTECTION);
	check_eq(toy_unpolled(b), 0);
}

TEST(no_more_requests_wait_than_the_queue_holds)
{
	set_up(SERVICE_RELIABLE_DATAGRAM);
	a->qp.send_depth = 4;
	for (u32 number = 1; number <= 10; number++)
		post_numbered(number);
	check_eq(a->sends_taken, 4);
}

TEST(unsignalled_requests_complete_only_on_error)
{
	struct send_wr wr;

	set_up(SERVICE_RELIABLE_DATAGRAM);
	wr = toy_rdma(WR_WRITE, b, here, there);
	wr.signalled = false;
	toy_post_send(a, wr);
	wr.remote_key++;
	check_eq(toy_run(a, wr), WC_REMOTE_ACCESS);
}

TEST(local_error_stops_sends_but_not_receives)
{
	set_up(SERVICE_RELIABLE_DATAGRAM);
	toy_post_send(a, toy_send(b, here));
	toy_post_send(a, toy_send(b, slice(here, 1, 100)));
	check_next(a, 2, WC_LOCAL_PROTECTION);
	check_next(a, 1, WC_FLUSHED);
	check_eq(a->qp.state, QP_SQE);
	check_eq(toy_run(a, toy_send(b, here)), WC_FLUSHED);

	toy_post_recv(a, here);
	check_eq(toy_run(b, toy_send(a, slice(there, 0, 100))), WC_SUCCESS);
	check_next(a, 1, WC_SUCCESS);

	qp_set_state(&a->qp, QP_RTS);
	check_eq(toy_run(a, toy_rdma(WR_WRITE, b, here, there)), WC_SUCCESS);
}

TEST(error_state_flushes_both_queues_in_order)
{
	set_up(SERVICE_RELIABLE_DATAGRAM);
	post_numbered(1);
	qp_set_state(&a->qp, QP_SQD);
	post_numbered(2);
	toy_post_recv(a, here);
	toy_post_recv(a, here);
	qp_set_state(&a->qp, QP_ERR);
	for (unsigned int i = 0; i < 4; i++) {
		check_eq(a->completions[i].is_receive, i >= 2);
		check_next(a, 1 + i % 2, WC_FLUSHED);
	}
	check_eq(toy_run(b, toy_send(a, there)), WC_REMOTE_BAD_QP);
}

TEST(reset_forgets_without_completions)
{
	set_up(SERVICE_RELIABLE_DATAGRAM);
	post_numbered(1);
	qp_set_state(&a->qp, QP_RESET);
	qp_set_state(&a->qp, QP_RTS);
	toy_post_recv(b, there);
	run_for(A_WHILE);
	check_eq(toy_unpolled(a) + toy_unpolled(b), 0);
}

TEST(draining_finishes_old_requests_and_holds_new_ones)
{
	set_up(SERVICE_RELIABLE_DATAGRAM);
	post_numbered(1);
	qp_set_state(&a->qp, QP_SQD);
	post_numbered(2);
	check(qp_is_draining(&a->qp));
	toy_post_recv(b, there);
	toy_post_recv(b, there);
	run_for(A_WHILE);
	check(!qp_is_draining(&a->qp));
	check_eq(toy_unpolled(b), 1);

	qp_set_state(&a->qp, QP_RTS);
	run_for(0);
	check_eq(toy_unpolled(b), 2);
}

TEST(lost_completion_fails_only_its_own_qp)
{
	set_up(SERVICE_RELIABLE_DATAGRAM);
	b->cq_room = 0;
	toy_post_recv(b, there);
	check_eq(toy_run(a, toy_send(b, here)), WC_REMOTE_ABORTED);
	check_eq(b->qp.state, QP_ERR);
	check_eq(a->qp.state, QP_RTS);
}

TEST(long_transfers_yield_to_the_loop)
{
	struct send_wr wr;

	set_up(SERVICE_RELIABLE_DATAGRAM);
	wr = toy_rdma(WR_WRITE, b, toy_region(a, 8 * MIB, 0),
		      toy_region(b, 8 * MIB, ALL_ACCESS));
	qp_set_state(&a->qp, QP_SQD);
	toy_post_send(a, wr);
	toy_post_send(a, wr);
	qp_set_state(&a->qp, QP_RTS);
	loop_turn(&test_loop);
	check_eq(toy_unpolled(a), 1);
	loop_turn(&test_loop);
	check_eq(toy_unpolled(a), 2);
}
