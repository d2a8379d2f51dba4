// SPDX-License-Identifier: GPL-2.0
/* The hns model's work queues, completions and regions. */
#include <stdlib.h>
#include <string.h>

#include "tests/hns_rig.h"

#define OK HNS_MAILBOX_OK

static struct hip *near, *far;
static struct hip_qp sender, receiver;

static void start(enum hip_revision revision, enum hns_service service)
{
	near = hip_create(revision, NULL);
	far = hip_create(revision, NULL);
	sender = hip_create_qp(near, service);
	receiver = hip_create_qp(far, service);
	hip_connect(&sender, &receiver);
	hip_connect(&receiver, &sender);
	random_fill(near->memory, HIP_MEMORY);
}

static __le32 *extra_slot(u32 index)
{
	return machine_at(near->machine,
			  sender.extra_sges + index * HNS_SGE_SIZE);
}

static u8 finish(void)
{
	hip_ring(&sender);
	return hip_status(near);
}

TEST(detail_is_traced_only_on_request)
{
	struct hip_qp another;

	start(HIP08, HNS_SERVICE_RC);
	check_eq(trace_count("register-write") + trace_count("page-list"), 0);

	hip_set(near, "trace-detail=on");
	hip_receive(&receiver, 0, PAGE);
	hip_wqe(&sender, HNS_WQE_SEND, 0, 100);
	check_eq(finish(), HNS_CQE_OK);
	check_eq(trace_count("\"register-write\", \"bar\": 2, \"offset\": 560"),
		 1);
	check_eq(trace_count("\"what\": \"a send\", \"index\": 0"), 1);
	check_eq(trace_count("a receive"), 0);

	another = hip_create_qp(near, HNS_SERVICE_RC);
	hip_connect(&another, &receiver);
	check_eq(trace_count("page-list"), 3);
	check_eq(trace_count("\"pages\": \"0000000000000000"), 0);
}

TEST(a_send_gathers_extra_sges_around_their_ring)
{
	const __le32 *cqe;
	__le32 *wqe;

	start(HIP08, HNS_SERVICE_RC);
	hip_receive(&receiver, 0, PAGE);
	wqe = hip_wqe(&sender, HNS_WQE_SEND_IMMEDIATE, 300, 100);
	hip_put_sge(wqe + WORDS(HNS_WQE_BODY_OFFSET + HNS_SGE_SIZE), 200, 100);
	hip_put_sge(extra_slot(255), 100, 100);
	hip_put_sge(extra_slot(0), 0, 100);
	hns_set(wqe, HNS_WQE_FIRST_EXTRA_SGE, 255);
	hns_set(wqe, HNS_WQE_SGE_COUNT, 4);
	hns_set(wqe, HNS_WQE_LENGTH, 400);
	hns_set(wqe, HNS_WQE_IMMEDIATE_OR_KEY, 0xabcd);
	check_eq(finish(), HNS_CQE_OK);

	for (u32 i = 0; i < 400; i += 100)
		check(!memcmp(far->memory + i, near->memory + 300 - i, 100));
	cqe = hip_poll(far);
	check_eq(hns_get(cqe, HNS_CQE_OPCODE), HNS_GOT_SEND_IMMEDIATE);
	check_eq(hns_get(cqe, HNS_CQE_IMMEDIATE_OR_KEY), 0xabcd);
	check_eq(hns_get(cqe, HNS_CQE_LENGTH), 400);
	check_eq(hip_query(&sender, HNS_QPC_SEND_PSN), 1);
}

TEST(atomics_find_their_operands)
{
	__le64 *target, *result;
	__le32 *wqe;

	start(HIP08, HNS_SERVICE_RC);
	target = (__le64 *)far->memory;
	result = (__le64 *)near->memory;
	wqe = hip_wqe(&sender, HNS_WQE_FETCH_ADD, 0, ATOMIC_SIZE);
	hns_set(wqe, HNS_WQE_SWAP_OR_ADD, 5);
	check_eq(finish(), HNS_CQE_OK);
	wqe = hip_wqe(&sender, HNS_WQE_COMPARE_SWAP, 0, ATOMIC_SIZE);
	hns_set(wqe, HNS_WQE_COMPARE, 5);
	hns_set(wqe, HNS_WQE_SWAP_OR_ADD, 9);
	check_eq(finish(), HNS_CQE_OK);
	check_eq(le64toh(*result), 5);
	check_eq(le64toh(*target), 9);
}

/* The last page of each list lies beyond what one hop less could reach. */
TEST(regions_have_up_to_three_hops)
{
	static const u32 counts[] = { 1, 3, 512 + 2, 512 * 512 + 2 };

	start(HIP09, HNS_SERVICE_RC);
	for (u32 hops = 0; hops < ARRAY_SIZE(counts); hops++) {
		u64 *pages = zalloc(counts[hops] * sizeof(*pages));
		u32 last = counts[hops] - 1, number = 2 + hops;
		__le32 *wqe = hip_wqe(&sender, HNS_WQE_WRITE, 0, PAGE);

		for (u32 i = 0; i < last; i++)
			pages[i] = UNMAPPED;
		pages[last] = machine_alloc(far->machine, PAGE);
		hip_describe_mr(far, number << 8, pages, counts[hops], hops);
		check_eq(hip_mail(far, HNS_MAIL_CREATE_MR, number), OK);

		hns_set(wqe, HNS_WQE_REMOTE_KEY, number << 8);
		hns_set(wqe, HNS_WQE_REMOTE_ADDRESS,
			HIP_IOVA + (u64)last * PAGE);
		check_eq(finish(), HNS_CQE_OK);
		check(!memcmp(machine_at(far->machine, pages[last]),
			      near->memory, PAGE));
		free(pages);
	}
}

static void write_window(u32 offset, const void *data)
{
	check(pci_bar_write(&near->nic->pci, HNS_DIRECT_BAR,
			    sender.number * HNS_DIRECT_WINDOW_SIZE + offset,
			    data, sizeof(u64)));
	run_for(0);
}

TEST(a_direct_wqe_runs_once_it_is_whole)
{
	__le32 copy[WORDS(HNS_SEND_WQE_SIZE)], *wqe;
	__le64 doorbell;

	start(HIP09, HNS_SERVICE_RC);
	wqe = hip_wqe(&sender, HNS_WQE_WRITE, 0, 64);
	hns_set(wqe, HNS_WQE_IS_DIRECT, 1);
	hns_set(wqe, HNS_WQE_PRODUCER, sender.sent);
	memcpy(copy, wqe, sizeof(copy));
	memset(wqe, 0xff, sizeof(copy));
	for (u32 offset = 0; offset < sizeof(copy); offset += sizeof(u64)) {
		check(!hip_poll(near));
		write_window(offset, copy + WORDS(offset));
	}
	check_eq(hip_status(near), HNS_CQE_OK);
	check(!memcmp(far->memory, near->memory, 64));

	/* The window takes the SQ's doorbells too. */
	hip_wqe(&sender, HNS_WQE_READ, PAGE, 64);
	doorbell = htole64((u64)sender.sent << 32 | sender.number);
	write_window(0, &doorbell);
	check_eq(hip_status(near), HNS_CQE_OK);
	check(!memcmp(near->memory + PAGE, near->memory, 64));
}

TEST(a_failed_qp_is_flushed_only_by_the_driver)
{
	start(HIP08, HNS_SERVICE_RC);
	hip_receive(&sender, 0, 1);
	hns_set(hip_wqe(&sender, HNS_WQE_WRITE, 0, 8), HNS_WQE_REMOTE_KEY,
		HIP_KEY + 1);
	hip_wqe(&sender, HNS_WQE_WRITE, 0, 8);
	check_eq(finish(), HNS_CQE_REMOTE_ACCESS);
	check_eq(hns_get(hip_event(far), HNS_AEQE_EVENT),
		 HNS_EVENT_ACCESS_ERROR);
	hip_wqe(&sender, HNS_WQE_WRITE, 0, 8);
	hip_ring(&sender);
	check(!hip_poll(near));
	check_eq(hip_query(&sender, HNS_QPC_STATE), HNS_QP_ERR);
	check(hip_move(&sender, HNS_QP_RTS) != OK);

	hip_change(near, HNS_QPC_SQ_PRODUCER, sender.sent);
	hip_change(near, HNS_QPC_RQ_PRODUCER, sender.received);
	check_eq(hip_move(&sender, HNS_QP_ERR), OK);
	for (int i = 0; i < 3; i++)
		check_eq(hip_status(near), HNS_CQE_FLUSHED);
	check(!hip_poll(near));
}

TEST(only_loopback_works_without_a_link)
{
	struct hip_qp looped;

	start(HIP08, HNS_SERVICE_RC);
	looped = hip_create_qp(near, HNS_SERVICE_RC);
	hip_change(near, HNS_QPC_LOOPS_BACK, 1);
	hip_change(near, HNS_QPC_SIGNALS_ON_REQUEST, 0);
	hip_connect(&looped, &looped);
	hip_set(near, "link=down");
	hns_set(hip_wqe(&looped, HNS_WQE_WRITE, 0, 0), HNS_WQE_SIGNALLED, 0);
	hip_ring(&looped);
	check_eq(hip_status(near), HNS_CQE_OK);

	/* Two time-outs of 4 ms, once HIP08's bias is taken off. */
	hip_wqe(&sender, HNS_WQE_WRITE, 0, 8);
	hip_ring(&sender);
	run_for(8000);
	check(!hip_poll(near));
	run_for(1000);
	check_eq(hip_status(near), HNS_CQE_RETRIES_EXCEEDED);
}

static bool has_completion_event(u32 index)
{
	const __le32 *ceqes = machine_at(far->machine, far->ceq);

	return le32toh(ceqes[index]) == (BIT(31) | HIP_CQ);
}

static void send_one(bool solicited)
{
	hip_receive(&receiver, 0, 8);
	hns_set(hip_wqe(&sender, HNS_WQE_SEND, 0, 8), HNS_WQE_SOLICITED,
		solicited);
	check_eq(finish(), HNS_CQE_OK);
}

TEST(an_armed_cq_fires_once)
{
	const u32 solicited_only = BIT(24);

	start(HIP08, HNS_SERVICE_RC);
	hip_doorbell(far, HNS_ARM_CQ, HIP_CQ, solicited_only);
	send_one(false);
	check(!has_completion_event(0));
	send_one(true);
	send_one(true);
	check(has_completion_event(0) && !has_completion_event(1));
	hip_doorbell(far, HNS_ARM_CQ, HIP_CQ, 2);
	check(has_completion_event(1));
	hip_doorbell(far, HNS_ARM_CQ, HIP_CQ, 3);
	check(!has_completion_event(2));
}

TEST(a_cq_overflows_unless_its_record_moves)
{
	start(HIP08, HNS_SERVICE_RC);
	for (u32 i = 0; i < 3 * HIP_DEPTH; i++) {
		send_one(false);
		if (i < 2 * HIP_DEPTH)
			check_eq(hip_status(far), HNS_CQE_OK);
	}
	check(!hip_event(far));
	hip_receive(&receiver, 0, 8);
	hip_wqe(&sender, HNS_WQE_SEND, 0, 8);
	check_eq(finish(), HNS_CQE_REMOTE_OPERATION);
	check_eq(hns_get(hip_event(far), HNS_AEQE_EVENT),
		 HNS_EVENT_CQ_OVERFLOW);
}

TEST(an_srq_follows_its_ring_and_reports_its_limit)
{
	u64 ring, wqes;

	start(HIP08, HNS_SERVICE_RC);
	ring = machine_alloc(far->machine, PAGE);
	wqes = machine_alloc(far->machine, PAGE);
	hns_set(far->in, HNS_SRQC_STATE, HNS_STATE_VALID);
	hns_set(far->in, HNS_SRQC_LOG_DEPTH, HIP_LOG_DEPTH);
	hns_set(far->in, HNS_SRQC_PD, HIP_PD);
	hns_set(far->in, HNS_SRQC_LIMIT, 2);
	hns_set(far->in, HNS_SRQC_RING_ROOT, ring >> HNS_ROOT_SHIFT);
	hns_set(far->in, HNS_SRQC_RING_FIRST_PAGE, ring >> HNS_PAGE_SHIFT);
	hns_set(far->in, HNS_SRQC_WQE_ROOT, wqes >> HNS_ROOT_SHIFT);
	check_eq(hip_mail(far, HNS_MAIL_CREATE_SRQ, 0), OK);
	hip_change(far, HNS_QPC_HAS_SRQ, 1);
	check_eq(hip_move(&receiver, HNS_QP_RTS), OK);

	*(__le32 *)machine_at(far->machine, ring) = htole32(5);
	hip_put_sge(machine_at(far->machine, wqes + 5 * HNS_SGE_SIZE), 64, 8);
	hip_doorbell(far, HNS_RING_SRQ, 0, 2);
	send_one(false);
	check_eq(hns_get(hip_poll(far), HNS_CQE_WQE_INDEX), 5);
	check(!memcmp(far->memory + 64, near->memory, 8));
	check_eq(hns_get(hip_event(far), HNS_AEQE_EVENT), HNS_EVENT_SRQ_LIMIT);

	check(hip_mail(far, HNS_MAIL_DESTROY_SRQ, 0) != OK);
	check_violation(far->machine, "still uses SRQ 0");
	check_eq(hip_move(&receiver, HNS_QP_ERR), OK);
	check_eq(hns_get(hip_event(far), HNS_AEQE_EVENT), HNS_EVENT_LAST_WQE);
}

TEST(a_datagram_has_a_header_and_scattered_inline_data)
{
	const __le32 *cqe;
	__le32 *wqe;

	start(HIP09, HNS_SERVICE_UD);
	hip_receive(&receiver, 0, PAGE);
	wqe = hip_wqe(&sender, HNS_WQE_SEND, 0, 0);
	hns_set(wqe, HNS_UD_QKEY, HIP_QKEY);
	hns_set(wqe, HNS_UD_PEER_QP, receiver.number);
	hns_set(wqe, HNS_UD_PEER_MAC, far->mac);
	hns_set(wqe + WORDS(HNS_UD_PEER_GID_OFFSET), HNS_BITS(47, 0), far->mac);
	hns_set(wqe, HNS_WQE_IS_INLINE, 1);
	hns_set(wqe, HNS_UD_INLINE_LENGTH, 8);
	memcpy((u8 *)wqe + 6, "ab", 2);
	memcpy((u8 *)wqe + 15, "cdef", 4);
	memcpy((u8 *)wqe + 20, "gh", 2);
	check_eq(finish(), HNS_CQE_OK);

	cqe = hip_poll(far);
	check_eq(hns_get(cqe, HNS_CQE_LENGTH), GRH_SIZE + 8);
	check(hns_get(cqe, HNS_CQE_HAS_GRH));
	check_eq(hns_get(cqe, HNS_CQE_SOURCE_QP), sender.number);
	check(!memcmp(far->memory + GRH_SIZE, "abcdefgh", 8));
}

TEST(a_fast_region_lasts_until_its_peer_invalidates_it)
{
	const u32 key = 0x277;
	__le32 *wqe;
	u64 page;

	start(HIP09, HNS_SERVICE_RC);
	page = machine_alloc(far->machine, PAGE);
	hns_set(far->in, HNS_MRC_STATE, HNS_STATE_FREE);
	hns_set(far->in, HNS_MRC_PD, HIP_PD);
	hns_set(far->in, HNS_MRC_HOPS, 1);
	hns_set(far->in, HNS_MRC_IS_FAST, 1);
	hns_set(far->in, HNS_MRC_REMOTE_INVALIDATE, 1);
	check_eq(hip_mail(far, HNS_MAIL_CREATE_MR, 2), OK);

	wqe = hip_wqe(&receiver, HNS_WQE_FAST_REGISTER, 0, 0);
	hns_set(wqe, HNS_FAST_ROOT, hip_list(far, &page, 1, 1));
	hns_set(wqe, HNS_FAST_LENGTH, PAGE);
	hns_set(wqe, HNS_FAST_KEY, key);
	hns_set(wqe, HNS_FAST_IOVA, HIP_IOVA);
	hns_set(wqe, HNS_FAST_PAGE_COUNT, 1);
	hns_set(wqe, HNS_FAST_REMOTE_WRITE, 1);
	hip_ring(&receiver);
	check_eq(hip_status(far), HNS_CQE_OK);
	hns_set(hip_wqe(&sender, HNS_WQE_WRITE, 0, 8), HNS_WQE_REMOTE_KEY, key);
	check_eq(finish(), HNS_CQE_OK);
	check(!memcmp(machine_at(far->machine, page), near->memory, 8));

	hip_receive(&receiver, 0, 8);
	hns_set(hip_wqe(&sender, HNS_WQE_SEND_INVALIDATE, 0, 8),
		HNS_WQE_IMMEDIATE_OR_KEY, key);
	check_eq(finish(), HNS_CQE_OK);
	check_eq(hns_get(hip_poll(far), HNS_CQE_OPCODE),
		 HNS_GOT_SEND_INVALIDATE);
	hns_set(hip_wqe(&sender, HNS_WQE_WRITE, 0, 8), HNS_WQE_REMOTE_KEY, key);
	check_eq(finish(), HNS_CQE_REMOTE_ACCESS);
}

TEST(bad_doorbells_are_only_traced)
{
	start(HIP08, HNS_SERVICE_RC);
	hip_doorbell(near, HNS_RING_SQ, 0xffffff, 1);
	hip_doorbell(near, HNS_RING_SQ, sender.number, HIP_DEPTH + 1);
	hip_doorbell(near, 9, sender.number, 1);
	hip_write(near, HNS_REG_DOORBELL, 1);
	check_eq(trace_count("bad-doorbell"), 4);
	check(!hip_poll(near));
}

/* What an application can write must cause no violation, and no crash. */
TEST(random_wqes_end_in_completions)
{
	start(HIP09, HNS_SERVICE_RC);
	for (int round = 0; round < 500; round++) {
		__le32 *wqe = hip_wqe(&sender, 0, 0, 0);

		random_fill(wqe, HNS_SEND_WQE_SIZE);
		random_fill(extra_slot(random_below(256)), HNS_SGE_SIZE);
		hns_set(wqe, HNS_WQE_OPCODE, random_below(12));
		hns_set(wqe, HNS_WQE_SIGNALLED, 1);
		hns_set(wqe, HNS_WQE_SGE_COUNT, random_below(70));
		hns_set(wqe, HNS_WQE_LENGTH, random_below(1200));
		hip_ring(&sender);
		run_for(2000000);
		check(hip_poll(near));

		check_eq(hip_move(&sender, HNS_QP_RESET), OK);
		hip_change(near, HNS_QPC_SERVICE,
			   round % 2 ? HNS_SERVICE_RC : HNS_SERVICE_UD);
		check_eq(hip_move(&sender, HNS_QP_INIT), OK);
		hip_connect(&sender, &receiver);
		sender.sent = 0;
	}
}

/* A driver may break every rule, and the model must still stand. */
TEST(random_contexts_do_no_harm)
{
	start(HIP09, HNS_SERVICE_RC);
	for (int round = 0; round < 5000; round++) {
		u32 bit = random_below(8 * HNS_QPC_SIZE_HIP08 - 8);

		hip_change(near, HNS_BITS(bit + 7, bit), random_below(256));
		hip_move(&sender,
			 random_below(4) ? HNS_QP_RTS : random_below(8));
		hip_wqe(&sender, random_below(8), 0, 8);
		hip_ring(&sender);
		hip_poll(near);

		random_fill(near->in, 2 * HNS_CONTEXT_SIZE);
		hip_mail(near, random_below(256), random_below(12));
		random_fill(near->request, sizeof(near->request));
		hip_try(near, 0x8400 + random_below(0x120), random_below(2) * 8,
			1 + random_below(2));
		if (round % 50)
			continue;
		near->nic->pci.layout->reset(&near->nic->pci);
		hip_start(near);
		sender = hip_create_qp(near, HNS_SERVICE_RC);
		hip_connect(&sender, &receiver);
	}
	check(near->machine->host.violations);
	near->machine->host.violations = 0;
}
