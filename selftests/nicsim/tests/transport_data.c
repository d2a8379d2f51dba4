// SPDX-License-Identifier: GPL-2.0
/* The transport engine moves the right bytes, and only where it may. */
#include <string.h>

#include "tests/toy_nic.h"

static struct toy *a, *b;
static struct sge here, there;

static void set_up(enum qp_service service, u32 length)
{
	a = toy_create(service);
	b = toy_create(service);
	here = toy_region(a, length, ALL_ACCESS);
	there = toy_region(b, length, ALL_ACCESS);
	toy_fill(a, here, 0);
}

/* For a run of local errors, each of which stops the send queue. */
static enum wc_status run_and_repair(struct send_wr wr)
{
	enum wc_status status = toy_run(a, wr);

	qp_set_state(&a->qp, QP_RTS);
	return status;
}

TEST(send_gathers_and_scatters_across_pages)
{
	struct completion arrival;
	struct recv_wr *receive;
	struct send_wr wr;

	set_up(SERVICE_RELIABLE_DATAGRAM, 3 * PAGE);
	receive = toy_post_recv(b, slice(there, 7000, 1001));
	receive->sges[2] = slice(there, 3, 5000);
	receive->sge_count = 3;
	wr = toy_send(b, slice(here, 3000, 1500));
	wr.sges[wr.sge_count++] = slice(here, 4500, 2596);
	wr.has_immediate = true;
	wr.immediate = 0xfeed;

	check_eq(toy_run(a, wr), WC_SUCCESS);
	arrival = toy_poll(b);
	check(arrival.is_receive && arrival.has_immediate && !arrival.status);
	check_eq(arrival.immediate, 0xfeed);
	check_eq(arrival.length, 4096);
	check_eq(arrival.source_qp, a->qp.number);
	check(gid_equal(arrival.source, &a->port.gid));
	check(toy_holds(b, slice(there, 7000, 1001), 3000));
	check(toy_holds(b, slice(there, 3, 3095), 4001));
	check(toy_is_untouched(b, slice(there, 3098, 3902)));
}

TEST(inline_send_needs_no_key)
{
	struct send_wr wr;

	set_up(SERVICE_RELIABLE_DATAGRAM, 100);
	wr = toy_send(b, (struct sge){});
	wr.sge_count = 0;
	wr.inline_length = 6;
	memcpy(wr.inline_data, "hello", 6);
	toy_post_recv(b, there);
	check_eq(toy_run(a, wr), WC_SUCCESS);
	check_contains((char *)toy_byte(b, there, 0), "hello");
}

TEST(inline_data_comes_before_what_is_gathered)
{
	struct send_wr wr;

	set_up(SERVICE_RELIABLE_DATAGRAM, 100);
	wr = toy_send(b, slice(here, 0, 94));
	wr.inline_length = 6;
	memcpy(wr.inline_data, "hello", 6);
	toy_post_recv(b, there);
	check_eq(toy_run(a, wr), WC_SUCCESS);
	check_eq(toy_poll(b).length, 100);
	check_contains((char *)toy_byte(b, there, 0), "hello");
	check(toy_holds(b, slice(there, 6, 94), 0));
}

TEST(unreliable_receive_leaves_room_for_a_header)
{
	set_up(SERVICE_UNRELIABLE_DATAGRAM, 200);
	toy_post_recv(b, there);
	toy_post_recv(b, there);
	check_eq(toy_run(a, toy_send(b, slice(here, 0, 160))), WC_SUCCESS);
	check_eq(toy_poll(b).length, 200);
	check(toy_is_untouched(b, slice(there, 0, GRH_SIZE)));
	check(toy_holds(b, slice(there, GRH_SIZE, 160), 0));

	check_eq(toy_run(a, toy_send(b, slice(here, 0, 161))), WC_SUCCESS);
	check_eq(toy_poll(b).status, WC_LOCAL_LENGTH);
}

TEST(write_and_read_move_exactly_their_range)
{
	struct sge target, copy;

	set_up(SERVICE_RELIABLE_DATAGRAM, 5 * PAGE);
	target = slice(there, 1, 5 * PAGE - 2);
	copy = toy_region(a, target.length, ACCESS_LOCAL_WRITE);
	check_eq(toy_run(a, toy_rdma(WR_WRITE, b, slice(here, 2, target.length),
				     target)),
		 WC_SUCCESS);
	check(toy_holds(b, target, 2));
	check(!*toy_byte(b, there, 0) &&
	      !*toy_byte(b, there, there.length - 1));

	check_eq(toy_run(a, toy_rdma(WR_READ, b, copy, target)), WC_SUCCESS);
	check(toy_holds(a, copy, 2));
	check_eq(toy_unpolled(b), 0);
}

TEST(large_pages_start_at_the_iovas_offset)
{
	u64 base;
	struct mr *mr;

	set_up(SERVICE_RELIABLE_DATAGRAM, 2 * PAGE);
	base = machine_alloc(b->machine, 2 * MIB);
	mr = toy_mr(b, there);
	mr->page_shift = 20;
	mr->iova = 5 * MIB - 100;
	there.address = mr->iova;
	mr->pages[0] = base + MIB;
	mr->pages[1] = base;
	check_eq(toy_run(a, toy_rdma(WR_WRITE, b, slice(here, 0, 101), there)),
		 WC_SUCCESS);
	check_eq(*(u8 *)machine_at(b->machine, base + 2 * MIB - 100),
		 *toy_byte(a, here, 0));
	check_eq(*(u8 *)machine_at(b->machine, base), *toy_byte(a, here, 100));
}

TEST(remote_access_needs_key_bounds_rights_and_pd)
{
	struct sge ten, bad[6];

	set_up(SERVICE_RELIABLE_DATAGRAM, 100);
	ten = slice(here, 0, 10);
	bad[0] = (struct sge){ there.address, 10, 0x999 };
	bad[1] = (struct sge){ there.address - 1, 10, there.key };
	bad[2] = slice(there, 91, 10);
	bad[3] = (struct sge){ UINT64_MAX - 4, 10, there.key };
	bad[4] = toy_region(b, 10, ACCESS_LOCAL_WRITE);
	bad[5] = toy_region(b, 10, ALL_ACCESS);
	toy_mr(b, bad[5])->pd++;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		check_eq(toy_run(a, toy_rdma(WR_WRITE, b, ten, bad[i])),
			 WC_REMOTE_ACCESS);
		check_eq(toy_run(a, toy_rdma(WR_READ, b, ten, bad[i])),
			 WC_REMOTE_ACCESS);
	}
	check(is_zero(b->machine->ram, b->machine->ram_used));
	check(toy_holds(a, here, 0));
	check_eq(toy_run(a, toy_rdma(WR_WRITE, b, ten, slice(there, 90, 10))),
		 WC_SUCCESS);
}

TEST(one_remote_right_does_not_give_the_other)
{
	struct sge readable, writable;

	set_up(SERVICE_RELIABLE_DATAGRAM, 10);
	readable = toy_region(b, 10, ACCESS_REMOTE_READ);
	writable = toy_region(b, 10, ACCESS_REMOTE_WRITE);
	check_eq(toy_run(a, toy_rdma(WR_WRITE, b, here, readable)),
		 WC_REMOTE_ACCESS);
	check_eq(toy_run(a, toy_rdma(WR_READ, b, here, writable)),
		 WC_REMOTE_ACCESS);
	b->refuses_rdma = true;
	check_eq(toy_run(a, toy_rdma(WR_READ, b, here, readable)),
		 WC_REMOTE_UNKNOWN_PEER);
}

TEST(local_mistakes_are_named)
{
	struct send_wr wr;

	set_up(SERVICE_RELIABLE_DATAGRAM, 2 * TOY_MTU);
	check_eq(run_and_repair(
			 toy_send(b, (struct sge){ here.address, 1, 0x999 })),
		 WC_LOCAL_PROTECTION);
	check_eq(run_and_repair(toy_send(b, slice(here, here.length, 1))),
		 WC_LOCAL_PROTECTION);
	check_eq(run_and_repair(
			 toy_rdma(WR_READ, b, toy_region(a, 1, 0), there)),
		 WC_LOCAL_PROTECTION);
	check_eq(run_and_repair(toy_send(b, slice(here, 0, TOY_MTU + 1))),
		 WC_LOCAL_LENGTH);
	check_eq(run_and_repair(toy_rdma(WR_WRITE, b,
					 slice(here, 0, 16 * MIB + 1), there)),
		 WC_LOCAL_LENGTH);

	wr = toy_rdma(WR_READ, b, (struct sge){}, there);
	wr.inline_length = 1;
	check_eq(run_and_repair(wr), WC_LOCAL_UNSUPPORTED);
	a->qp.service = SERVICE_UNRELIABLE_DATAGRAM;
	check_eq(run_and_repair(toy_rdma(WR_WRITE, b, here, there)),
		 WC_LOCAL_UNSUPPORTED);
	check_eq(a->port.counters.transmitted.count, 0);
}

TEST(bad_receives_fail_at_both_ends)
{
	set_up(SERVICE_RELIABLE_DATAGRAM, 100);
	toy_post_recv(b, slice(there, 0, 99));
	check_eq(toy_run(a, toy_send(b, here)), WC_REMOTE_LENGTH);
	check_eq(toy_poll(b).status, WC_LOCAL_LENGTH);

	toy_post_recv(b, toy_region(b, 100, ACCESS_REMOTE_READ));
	check_eq(toy_run(a, toy_send(b, here)), WC_REMOTE_ABORTED);
	check_eq(toy_poll(b).status, WC_LOCAL_PROTECTION);
	check(is_zero(b->machine->ram, b->machine->ram_used));
}

TEST(wrong_destinations_consume_no_receive)
{
	struct send_wr wr;

	set_up(SERVICE_RELIABLE_DATAGRAM, 100);
	toy_post_recv(b, there);
	wr = toy_send(b, here);
	wr.destination.qkey++;
	check_eq(toy_run(a, wr), WC_REMOTE_BAD_QP);
	wr = toy_send(b, here);
	wr.destination.qp_number++;
	check_eq(toy_run(a, wr), WC_REMOTE_BAD_QP);
	b->qp.service = SERVICE_UNRELIABLE_DATAGRAM;
	check_eq(toy_run(a, toy_send(b, here)), WC_REMOTE_BAD_QP);
	b->qp.service = SERVICE_RELIABLE_DATAGRAM;
	qp_set_state(&b->qp, QP_INIT);
	check_eq(toy_run(a, toy_send(b, here)), WC_REMOTE_BAD_QP);

	check_eq(b->receives_taken, 0);
	check_eq(b->port.counters.drops, 4);
	check_eq(b->port.counters.qkey_violations, 1);
}

TEST(unsolicited_writes_need_both_ends_to_agree)
{
	set_up(SERVICE_RELIABLE_DATAGRAM, 400);
	for (unsigned int pairing = 0; pairing < 4; pairing++) {
		struct sge target = slice(there, 100 * pairing, 100);
		struct send_wr wr =
			toy_rdma(WR_WRITE, b, slice(here, 0, 100), target);
		unsigned int taken = b->receives_taken;
		struct completion arrival;

		a->qp.unsolicited_writes = pairing & 1;
		b->qp.unsolicited_writes = pairing & 2;
		wr.has_immediate = true;
		toy_post_recv(b, (struct sge){});
		if (a->qp.unsolicited_writes != b->qp.unsolicited_writes) {
			check_eq(toy_run(a, wr), WC_REMOTE_MISMATCH);
			check(toy_is_untouched(b, target) && !toy_unpolled(b));
			check_eq(b->receives_taken, taken);
			continue;
		}
		check_eq(toy_run(a, wr), WC_SUCCESS);
		arrival = toy_poll(b);
		check(toy_holds(b, target, 0) && arrival.opcode == WR_WRITE);
		check_eq(arrival.unsolicited, b->qp.unsolicited_writes);
		check_eq(b->receives_taken, taken + !arrival.unsolicited);
	}
}

TEST(dma_fault_is_blamed_on_its_own_host)
{
	set_up(SERVICE_RELIABLE_DATAGRAM, 100);
	toy_mr(b, there)->pages[0] = UNMAPPED;
	check_eq(toy_run(a, toy_rdma(WR_WRITE, b, here, there)),
		 WC_REMOTE_ABORTED);
	check_violation(b->machine, "DMA write of a memory region at unmapped");
	check_eq(toy_run(a, toy_rdma(WR_READ, b, here, there)),
		 WC_REMOTE_ABORTED);
	check_violation(b->machine, "DMA read of a memory region at unmapped");

	toy_mr(a, here)->pages[0] = UNMAPPED;
	check_eq(toy_run(a, toy_rdma(WR_WRITE, b, here, there)),
		 WC_LOCAL_DMA_FAULT);
	check_violation(a->machine, "DMA read of a memory region at unmapped");
}

TEST(counters_follow_the_traffic)
{
	const struct port_counters *near, *far;

	set_up(SERVICE_RELIABLE_DATAGRAM, 10000);
	toy_post_recv(b, there);
	toy_run(a, toy_send(b, slice(here, 0, 10)));
	toy_run(a, toy_rdma(WR_WRITE, b, here, there));
	toy_run(a, toy_rdma(WR_READ, b, slice(here, 0, 5000), there));
	near = &a->port.counters;
	far = &b->port.counters;

	check(near->sends.bytes == 10 && far->receives.bytes == 10);
	check(near->writes.bytes == 10000 && far->writes_served.bytes == 10000);
	check(near->reads.bytes == 5000 && far->reads_served.bytes == 5000);
	check(near->transmitted.count == 1 + 3 + 1 && far->received.count == 5);
	check(near->transmitted.bytes == 10010 && far->received.bytes == 10010);
	check(far->transmitted.count == 2 && near->received.bytes == 5000);

	toy_run(a, toy_rdma(WR_READ, b, here, slice(there, 1, 0)));
	check(near->read_errors == 1 && !near->write_errors &&
	      near->reads.count == 1);
}
