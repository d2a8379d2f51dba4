// SPDX-License-Identifier: GPL-2.0
/* EFA's WQEs, CQEs, doorbells and completion events. */
#include <string.h>

#include "tests/efa_rig.h"

static struct rig *near, *far;
static struct endpoint a, b;

static void open_rigs(const char *setting)
{
	near = rig_open(setting);
	far = rig_open(setting);
}

static void set_up(const char *setting)
{
	open_rigs(setting);
	a = endpoint_open(near, far);
	b = endpoint_open(far, near);
}

static char *text_of(const struct endpoint *endpoint)
{
	return machine_at(endpoint->rig->machine, endpoint->buffer);
}

static const struct efa_cqe *arrival_at(struct endpoint *endpoint)
{
	const struct efa_cqe *cqe =
		endpoint_poll(endpoint, endpoint->qp.recv_sub_cq);

	check(cqe && cqe->flags & EFA_CQE_RECV_QUEUE);
	check_eq(cqe->qpn, endpoint->qp.qpn);
	return cqe;
}

static u32 state_of(struct endpoint *endpoint)
{
	check(!rig_command(endpoint->rig, EFA_OP_QUERY_QP,
			   endpoint->qp.handle));
	return rig_reply(endpoint->rig, efa_reply_query_qp).state;
}

static void set_up_unsolicited(const char *setting)
{
	struct efa_cmd_create_qp near_qp, far_qp;

	open_rigs(setting);
	near_qp = rig_qp_command(near, 0);
	far_qp = rig_qp_command(far, 0);
	near_qp.flags = EFA_QP_UNSOLICITED_WRITE_RECV;
	far_qp.flags = EFA_QP_UNSOLICITED_WRITE_RECV;
	a = endpoint_create(near, far, rig_cq_command(near), near_qp);
	b = endpoint_create(far, near, rig_cq_command(far), far_qp);
}

static u8 write_immediate(struct endpoint *to, u32 immediate)
{
	struct efa_send_wqe wqe = endpoint_write_wqe(&a, to, 8);

	wqe.control |= EFA_WQE_HAS_IMMEDIATE;
	wqe.immediate = immediate;
	return endpoint_run(&a, wqe);
}

static struct efa_send_wqe read_wqe(u32 length)
{
	struct efa_send_wqe wqe = endpoint_write_wqe(&a, &b, length);

	wqe.control ^= EFA_IO_WRITE ^ EFA_IO_READ;
	return wqe;
}

TEST(sends_wrap_every_ring_and_counter)
{
	set_up(NULL);
	for (u32 i = 0; i < UINT16_MAX + 2 * RIG_DEPTH; i++) {
		const struct efa_cqe *cqe;

		memcpy(text_of(&a), &i, sizeof(i));
		endpoint_post_recv(&b, ~i);
		check_eq(endpoint_run(&a, endpoint_send_wqe(&a, &b, sizeof(i))),
			 EFA_IO_OK);
		cqe = arrival_at(&b);
		check(cqe->id == (u16)~i && cqe->length == sizeof(i));
		check(cqe->ah == b.ah && cqe->source_qpn == a.qp.qpn);
		check(!memcmp(text_of(&b), &i, sizeof(i)));
		endpoint_ring_cq(&b, 0);
	}
	check_eq(trace_count("bad-doorbell"), 0);
}

TEST(stranger_is_reported_by_gid_and_gets_no_rdma)
{
	struct efa_cmd_create_cq cq;
	const struct efa_cqe *cqe;

	open_rigs(NULL);
	cq = rig_cq_command(far);
	cq.format |= EFA_CQ_SOURCE_GID;
	a = endpoint_open(near, far);
	b = endpoint_create(far, NULL, cq, rig_qp_command(far, 0));
	endpoint_post_recv(&b, 1);
	check_eq(endpoint_run(&a, endpoint_send_wqe(&a, &b, 1)), EFA_IO_OK);
	cqe = arrival_at(&b);
	check_eq(cqe->ah, EFA_CQE_UNKNOWN_AH);
	check(!memcmp(cqe->source_gid, &efa_of_nic(near->nic)->port.gid,
		      EFA_GID_SIZE));
	check_eq(endpoint_run(&a, endpoint_write_wqe(&a, &b, 1)),
		 EFA_IO_REMOTE_UNKNOWN_PEER);
}

TEST(wide_wqes_carry_inline_writes_and_long_ids)
{
	struct efa_cmd_create_cq cq;
	struct efa_cmd_create_qp qp;
	struct efa_send_wqe wqe;

	set_up(NULL);
	cq = rig_cq_command(near);
	cq.format = EFA_CQE_SIZE / sizeof(u32) | EFA_CQ_64_BIT_REQ_ID;
	qp = rig_qp_command(near, 0);
	qp.flags = EFA_QP_64_BIT_REQ_ID;
	qp.sq_bytes = RIG_DEPTH * EFA_WQE_WIDE_SIZE;
	a = endpoint_create(near, far, cq, qp);

	for (int round = 0; round < 2; round++) {
		wqe = endpoint_write_wqe(&a, &b, EFA_WQE_WIDE_INLINE);
		wqe.control |= EFA_WQE_IS_INLINE;
		wqe.count = EFA_WQE_WIDE_INLINE;
		random_fill(wqe.rdma.local.bytes, EFA_WQE_WIDE_INLINE);
		random_fill(wqe.id_high, sizeof(wqe.id_high));
		endpoint_post_send(&a, wqe);
		check(!memcmp(text_of(&b), wqe.rdma.local.bytes,
			      EFA_WQE_WIDE_INLINE));
		check(!memcmp(endpoint_poll(&a, a.qp.send_sub_cq)->id_high,
			      wqe.id_high, sizeof(wqe.id_high)));
	}
}

#define check_wqe_fails(valid, field, value, status)              \
	do {                                                      \
		struct efa_send_wqe wqe = valid;                  \
		wqe.field = value;                                \
		check_eq(endpoint_run(&a, wqe), status);          \
		check(!rig_move_qp(near, a.qp.handle, EFA_QP_RTS, \
				   EFA_QP_RTS));                  \
	} while (0)

TEST(bad_wqes_complete_in_error)
{
	struct efa_send_wqe send, write, in_line;

	set_up(NULL);
	send = endpoint_send_wqe(&a, &b, 8);
	write = endpoint_write_wqe(&a, &b, 8);
	in_line = send;
	in_line.control |= EFA_WQE_IS_INLINE;
	near->pd = rig_alloc(near, EFA_OP_ALLOC_PD);

	check_wqe_fails(send, control, 0, EFA_IO_QP_ERROR);
	check_wqe_fails(send, control, send.control | 9, EFA_IO_UNSUPPORTED);
	check_wqe_fails(send, count, 3, EFA_IO_QP_ERROR);
	check_wqe_fails(in_line, count, EFA_WQE_INLINE + 1, EFA_IO_BAD_LENGTH);
	check_wqe_fails(send, ah, 0, EFA_IO_BAD_AH);
	check_wqe_fails(send, ah, rig_create_ah(near, far), EFA_IO_BAD_AH);
	check_wqe_fails(send, send.sges[0].key, a.mr.rkey, EFA_IO_BAD_LKEY);
	check_wqe_fails(send, qpn, b.qp.qpn ^ 0x100, EFA_IO_REMOTE_BAD_QPN);
	check_wqe_fails(write, rdma.remote.key, b.mr.lkey,
			EFA_IO_REMOTE_BAD_ADDRESS);
	check_wqe_fails(write, rdma.remote.length, 9, EFA_IO_BAD_LENGTH);
	check_eq(endpoint_run(&a, write), EFA_IO_OK);
}

TEST(operation_that_was_not_offered_fails)
{
	struct efa_send_wqe wqe;

	set_up(NULL);
	wqe = read_wqe(8);
	check_eq(endpoint_run(&a, wqe), EFA_IO_OK);
	/* No reset, because the rig registers its memory with every right. */
	efa_of_nic(near->nic)->profile.options &= ~BIT(EFA_HAS_RDMA_READ);
	check_eq(endpoint_run(&a, wqe), EFA_IO_UNSUPPORTED);
}

TEST(long_write_reports_its_whole_length)
{
	struct efa_send_wqe wqe;
	struct efa_cmd_reg_mr mr;
	const struct efa_cqe *cqe;

	near = rig_open(NULL);
	a = endpoint_open(near, near);
	mr = rig_mr_command(near);
	mr.flags = __builtin_ctz(2 * MIB);
	mr.length = 2 * MIB;
	mr.iova = 0;
	mr.pages[0] = RAM_BASE + RAM_SIZE - 2 * MIB;
	check(!rig_command(near, EFA_OP_REG_MR, mr));
	endpoint_post_recv(&a, 1);
	a.mr = rig_reply(near, efa_reply_reg_mr);
	a.buffer = 0;

	wqe = endpoint_write_wqe(&a, &a, 0x123456);
	wqe.control |= EFA_WQE_HAS_IMMEDIATE;
	check_eq(endpoint_run(&a, wqe), EFA_IO_OK);
	cqe = arrival_at(&a);
	check(cqe->length == 0x3456 && cqe->length_high == 0x12);
}

TEST(queues_restart_from_reset)
{
	set_up(NULL);
	for (int round = 0; round < 2; round++) {
		endpoint_post_recv(&a, round);
		check_eq(endpoint_run(&b, endpoint_send_wqe(&b, &a, 8)),
			 EFA_IO_OK);
		check_eq(arrival_at(&a)->id, round);
		check_eq(endpoint_run(&a, read_wqe(8)), EFA_IO_OK);

		check(!rig_move_qp(near, a.qp.handle, EFA_QP_RTS,
				   EFA_QP_RESET));
		for (u32 state = EFA_QP_RESET; state < EFA_QP_RTS; state++)
			check(!rig_move_qp(near, a.qp.handle, state,
					   state + 1));
		a.sq.index = 0;
		a.rq.index = 0;
	}
}

TEST(doorbell_beyond_a_batch_fails_the_qp)
{
	struct efa_cmd_create_qp qp;

	near = rig_open(NULL);
	qp = rig_qp_command(near, 0);
	qp.sq_depth = 4 * EFA_MAX_TX_BATCH;
	qp.sq_bytes = qp.sq_depth * EFA_WQE_SIZE;
	a = endpoint_create(near, near, rig_cq_command(near), qp);
	rig_write(near, EFA_BAR_DOORBELLS, a.qp.sq_doorbell, EFA_MAX_TX_BATCH);
	check_eq(state_of(&a), EFA_QP_RTS);
	rig_write(near, EFA_BAR_DOORBELLS, a.qp.sq_doorbell,
		  2 * EFA_MAX_TX_BATCH + 1);
	check_eq(state_of(&a), EFA_QP_ERR);
}

static void check_stats(struct rig *rig, u8 type,
			union efa_reply_stats expected)
{
	struct efa_cmd_get_stats get = { .type = type };
	size_t size = type == EFA_STATS_BASIC ? sizeof(expected.basic) :
						sizeof(expected.read);

	check(!rig_command(rig, EFA_OP_GET_STATS, get));
	check(!memcmp(rig->reply.payload, &expected, size));
}

TEST(each_counter_is_in_its_place)
{
	set_up(NULL);
	endpoint_post_recv(&b, 0);
	endpoint_run(&a, endpoint_send_wqe(&a, &b, 10));
	endpoint_run(&a, endpoint_write_wqe(&a, &b, 200));
	endpoint_run(&a, read_wqe(3000));

	check_stats(
		near, EFA_STATS_BASIC,
		(union efa_reply_stats){ .basic = { 210, 3, 3000, 1, 0, 0 } });
	check_stats(near, EFA_STATS_MESSAGES,
		    (union efa_reply_stats){ .messages = { 10, 1, 0, 0 } });
	check_stats(far, EFA_STATS_MESSAGES,
		    (union efa_reply_stats){ .messages = { 0, 0, 10, 1 } });
	check_stats(near, EFA_STATS_RDMA_WRITE,
		    (union efa_reply_stats){ .write = { 1, 200, 0, 0 } });
	check_stats(far, EFA_STATS_RDMA_WRITE,
		    (union efa_reply_stats){ .write = { 0, 0, 0, 200 } });
	check_stats(near, EFA_STATS_RDMA_READ,
		    (union efa_reply_stats){ .read = { 1, 3000, 0, 0 } });
	check_stats(far, EFA_STATS_RDMA_READ,
		    (union efa_reply_stats){ .read = { 0, 0, 0, 3000 } });
}

TEST(receive_without_an_end_fails)
{
	set_up(NULL);
	endpoint_post_descriptor(
		&b, (struct efa_recv_descriptor){ b.buffer, 5, 8,
						  b.mr.lkey | EFA_RECV_FIRST });
	check_eq(endpoint_run(&a, endpoint_send_wqe(&a, &b, 8)),
		 EFA_IO_REMOTE_ABORT);
	check_eq(arrival_at(&b)->status, EFA_IO_QP_ERROR);
}

TEST(doorbells_reach_only_their_own_uar)
{
	u32 own;

	set_up(NULL);
	own = a.qp.sq_doorbell;
	near->uar = rig_alloc(near, EFA_OP_ALLOC_UAR);
	check(endpoint_open(near, far).qp.sq_doorbell / EFA_GUEST_PAGE !=
	      own / EFA_GUEST_PAGE);

	a.qp.sq_doorbell += EFA_GUEST_PAGE;
	endpoint_post_send(&a, endpoint_write_wqe(&a, &b, 8));
	check(!endpoint_poll(&a, a.qp.send_sub_cq));
	check_eq(trace_count("bad-doorbell"), 1);
	check_eq(state_of(&a), EFA_QP_RTS);
}

TEST(new_qp_finds_no_old_wqes)
{
	u8 wqe[EFA_WQE_SIZE];

	set_up(NULL);
	check_eq(endpoint_run(&a, endpoint_write_wqe(&a, &b, 8)), EFA_IO_OK);
	check(!rig_command(near, EFA_OP_DESTROY_QP, a.qp.handle));
	check_eq(endpoint_open(near, far).qp.llq_offset, a.qp.llq_offset);
	check(pci_bar_read(&near->nic->pci, EFA_BAR_LLQ, a.qp.llq_offset, wqe,
			   sizeof(wqe)));
	check(is_zero(wqe, sizeof(wqe)));
}

TEST(doorbell_beyond_the_ring_fails_the_qp)
{
	set_up(NULL);
	endpoint_post_recv(&a, 7);
	rig_write(near, EFA_BAR_DOORBELLS, a.qp.sq_doorbell, RIG_DEPTH + 1);
	check_eq(state_of(&a), EFA_QP_ERR);
	check_eq(arrival_at(&a)->status, EFA_IO_FLUSHED);
	check(!endpoint_poll(&a, a.qp.send_sub_cq));
}

TEST(unsolicited_write_is_flagged_or_mismatched)
{
	const struct efa_cqe *cqe;
	struct endpoint plain;

	set_up_unsolicited(NULL);
	check_eq(write_immediate(&b, 42), EFA_IO_OK);
	cqe = arrival_at(&b);
	check(cqe->flags & EFA_CQE_UNSOLICITED &&
	      cqe->flags & EFA_CQE_HAS_IMMEDIATE);
	check_eq(field_get(EFA_CQE_OPCODE, cqe->flags), EFA_IO_WRITE);
	check(cqe->immediate == 42 && cqe->length == 8);

	plain = endpoint_open(far, near);
	check_eq(write_immediate(&plain, 43), EFA_IO_REMOTE_MISMATCH);
}

TEST(cq_overflow_spares_old_entries_and_other_qps)
{
	struct endpoint other;

	set_up_unsolicited(NULL);
	other = endpoint_open(far, near);
	/* Traffic in the CQ's other ring, once polled, must not hide the overflow. */
	check_eq(endpoint_run(&b, endpoint_write_wqe(&b, &a, 1)), EFA_IO_OK);
	for (u32 i = 0; i < RIG_DEPTH; i++)
		check_eq(write_immediate(&b, i), EFA_IO_OK);
	check_eq(write_immediate(&b, 99), EFA_IO_REMOTE_ABORT);
	check_eq(write_immediate(&b, 99), EFA_IO_REMOTE_BAD_QPN);

	check_eq(trace_count("cq-overflow"), 1);
	check_eq(state_of(&b), EFA_QP_ERR);
	for (u32 i = 0; i < RIG_DEPTH; i++)
		check_eq(arrival_at(&b)->immediate, i);
	check_eq(endpoint_run(&a, endpoint_write_wqe(&a, &other, 1)),
		 EFA_IO_OK);
}

TEST(cq_without_a_doorbell_wraps_within_its_ring)
{
	const struct efa_cqe *ring;

	set_up_unsolicited("no-cap=cq-doorbell");
	check(!(b.cq.flags & EFA_CQ_DOORBELL_VALID));
	for (u32 i = 0; i <= RIG_DEPTH; i++)
		check_eq(write_immediate(&b, i), EFA_IO_OK);
	ring = machine_at(far->machine, b.cq_rings[b.qp.recv_sub_cq].address);
	check(ring[0].immediate == RIG_DEPTH && ring[1].immediate == 1);
	check(is_zero(ring + RIG_DEPTH, sizeof(*ring)));
}

TEST(events_need_an_armed_cq_and_an_armed_eq)
{
	struct efa_cmd_create_eq eq;
	struct efa_cmd_create_cq cq;
	const struct efa_eq_entry *events;

	set_up(NULL);
	eq = rig_eq_command(near);
	events = machine_at(near->machine, eq.address);
	check(!rig_command(near, EFA_OP_CREATE_EQ, eq));
	cq = rig_cq_command(near);
	cq.mode = EFA_CQ_INTERRUPTS;
	cq.eqn = rig_reply(near, efa_reply_number).number;
	a = endpoint_create(near, far, cq, rig_qp_command(near, 0));
	rig_write(near, EFA_BAR_REGS, EFA_REG_EQ_DOORBELL,
		  EFA_EQ_DOORBELL_ARM | cq.eqn);

	endpoint_run(&a, endpoint_write_wqe(&a, &b, 1));
	endpoint_ring_cq(&a, EFA_CQ_DOORBELL_ARM);
	check_eq(rig_interrupts(near, 1), 0);
	endpoint_post_send(&a, endpoint_write_wqe(&a, &b, 1));
	check_eq(rig_interrupts(near, 1), 1);
	check(events[0].flags == EFA_PHASE && events[0].cqn == a.cq.cqn);

	/* Arming over an unread entry fires at once, but waits for the EQ. */
	for (int i = 0; i < 10 * RIG_DEPTH; i++)
		endpoint_ring_cq(&a, EFA_CQ_DOORBELL_ARM);
	check(!rig_interrupts(near, 1) && !events[1].flags);
	rig_write(near, EFA_BAR_REGS, EFA_REG_EQ_DOORBELL,
		  EFA_EQ_DOORBELL_ARM | cq.eqn);
	check(rig_interrupts(near, 1) && events[1].flags && !events[2].flags);

	check(!rig_destroy(near, EFA_OP_DESTROY_EQ, cq.eqn));
	endpoint_ring_cq(&a, EFA_CQ_DOORBELL_ARM);
	check_eq(rig_interrupts(near, 1), 0);
}

TEST(peer_that_leaves_is_unresponsive)
{
	struct efa_cmd_get_stats get = { .type = EFA_STATS_NETWORK };
	union efa_reply_stats stats;

	set_up(NULL);
	endpoint_post_send(&a, endpoint_send_wqe(&a, &b, 8));
	pci_detach(&far->nic->pci);
	run_for(10 * RETRY_DELAY_US);
	check_eq(endpoint_poll(&a, a.qp.send_sub_cq)->status,
		 EFA_IO_UNRESPONSIVE);

	check(!rig_command(near, EFA_OP_GET_STATS, get));
	memcpy(&stats, near->reply.payload, sizeof(stats));
	check_eq(stats.network.unresponsive_remotes, 1);
	check_eq(stats.network.retrans_bytes, 8 * TIMEOUT_RETRIES);
}
