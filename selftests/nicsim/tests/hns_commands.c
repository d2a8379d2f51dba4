// SPDX-License-Identifier: GPL-2.0
/* The hns model's command queues, mailbox, tables and resets. */
#include <string.h>

#include "tests/hns_rig.h"

#define OK HNS_MAILBOX_OK

TEST(fields_cross_words_and_leave_their_neighbours)
{
	__le32 words[4];

	memset(words, 0xff, sizeof(words));
	hns_set(words, HNS_BITS(87, 24), 0x0123456789abcdefULL);
	check(!memcmp(words, "\xff\xff\xff\xef\xcd\xab\x89\x67\x45\x23\x01\xff",
		      12));
	check_eq(hns_get(words, HNS_BITS(87, 24)), 0x0123456789abcdefULL);
	hns_set(words, HNS_BITS(33, 30), 0x10);
	check_eq(hns_get(words, HNS_BITS(39, 24)), 0xcc2f);
}

TEST(a_revision_has_only_its_own_commands)
{
	struct hip *old = hip_create(HIP08, NULL);
	struct hip *new = hip_create(HIP09, NULL);

	check_eq(hip_try(old, 0x8fff, HIP_READ, 1), HNS_RESULT_UNSUPPORTED);
	check_eq(hip_try(old, HNS_OP_FUNCTIONS, HIP_READ, 1),
		 HNS_RESULT_UNSUPPORTED);
	check_eq(hip_try(new, HNS_OP_SCC_RESET_FLAG, HIP_WRITE, 1),
		 HNS_RESULT_UNSUPPORTED);
	check(hip_mail(new, 0xee, 0) != OK);
	check_eq(hip_try(new, HNS_OP_HARDWARE_VERSION, HIP_READ, 1), 0);
	check_eq(hns_get(new->reply->payload, HNS_HARDWARE_VERSION), 0x130);
	check_eq(old->nic->pci.config[PCI_REVISION_ID], 0x21);
}

TEST(malformed_commands_are_violations)
{
	struct hip *rig = hip_create(HIP08, NULL);

	check(hip_try(rig, HNS_OP_RESOURCES, HIP_READ, 1));
	check_violation(rig->machine, "resources: it takes 2 descriptors");
	check(hip_try(rig, HNS_OP_SCC_QUERY, HIP_WRITE, 1));
	check_violation(rig->machine, "cannot be written");
	hip_submit(rig, &rig->roce_ring, HNS_OP_SWITCH,
		   HNS_DESCRIPTOR_CONTINUES, 1);
	check_violation(rig->machine, "has no end");
	hip_write(rig, HNS_REG_COMMAND_RING + HNS_RING_PRODUCER, 16);
	check_violation(rig->machine, "outside its ring");
	hip_write(rig, 0x5000, 1);
	check_violation(rig->machine, "unknown register 0x5000");
}

TEST(the_trace_has_descriptors_and_mailboxes)
{
	struct hip *rig = hip_create(HIP08, NULL);

	check_eq(hip_mail(rig, HNS_MAIL_QUERY_MR, 1), OK);
	check_contains(
		trace_text(),
		"\"queue\": \"nic\", \"opcode\": 769, \"name\": \"mac_mode\", \"status\": 0, \"in\": \"0103010000000000c000");
	check_contains(
		trace_text(),
		"\"mailbox\": \"create_mr\", \"tag\": 1, \"buffer\": \"01070000");
	check_contains(
		trace_text(),
		"\"event\": \"mailbox-done\", \"name\": \"query_mr\", \"tag\": 1, \"status\": 1, \"out\": \"01070000");
}

TEST(latency_delays_the_queue_and_then_the_mailbox)
{
	struct hip *rig = hip_create(HIP09, NULL);
	const __le32 *event;

	hip_set(rig, "fw-latency-us=100");
	hip_prepare_post(rig, HNS_MAIL_DESTROY_MR, 1, 0, 0x55);
	hip_submit(rig, &rig->roce_ring, HNS_OP_POST_MAILBOX, HIP_WRITE, 1);
	run_for(99);
	check(!hip_is_done(rig, &rig->roce_ring));
	run_for(1);
	check(hip_is_done(rig, &rig->roce_ring));

	hip_set(rig, "fw-latency-us=0");
	check_eq(hip_try(rig, HNS_OP_MAILBOX_STATUS, HIP_READ, 1), 0);
	check(hns_get(rig->reply->payload, HNS_MAILBOX_BUSY));
	check(hip_try(rig, HNS_OP_POST_MAILBOX, HIP_WRITE, 1));
	check_violation(rig->machine, "the mailbox is busy");
	check(!hip_event(rig));

	run_for(100);
	event = hip_event(rig);
	check_eq(hns_get(event, HNS_AEQE_EVENT), HNS_EVENT_MAILBOX);
	check_eq(hns_get(event, HNS_AEQE_TOKEN), 0x55);
	check_eq(hns_get(event, HNS_AEQE_STATUS), OK);
	check_eq(rig->nic->pci.pending_vectors,
		 BIT(HNS_NIC_VECTORS + HNS_VECTOR_AEQ));
}

TEST(failed_commands_have_no_effect)
{
	struct hip *rig = hip_create(HIP08, NULL);

	hip_set(rig, "fail-command=switch@2:8");
	check_eq(hip_try(rig, HNS_OP_SWITCH, HIP_READ, 1), 0);
	check_eq(hip_try(rig, HNS_OP_SWITCH, HIP_READ, 1), 8);
	hip_set(rig, "fail-command=destroy_mr:1");
	check(hip_mail(rig, HNS_MAIL_DESTROY_MR, 1) != OK);
	check_eq(hip_mail(rig, HNS_MAIL_QUERY_MR, 1), OK);
	/* That failure explains the leftovers. */
	check_eq(hip_try(rig, HNS_OP_CLEAR_FUNCTION, HIP_WRITE, 1), 0);
}

TEST(dropped_commands_wait_to_be_released)
{
	struct hip *rig = hip_create(HIP08, NULL);

	hip_set(rig, "drop-command=destroy_mr");
	hip_prepare_post(rig, HNS_MAIL_DESTROY_MR, 1, 0, 9);
	check_eq(hip_try(rig, HNS_OP_POST_MAILBOX, HIP_WRITE, 1), 0);
	check_eq(hip_mail(rig, HNS_MAIL_QUERY_MR, 1), OK);
	check(!hip_event(rig));

	hip_set(rig, "drop-command=switch");
	hip_submit(rig, &rig->roce_ring, HNS_OP_SWITCH, HIP_READ, 1);
	check(!hip_is_done(rig, &rig->roce_ring));
	check_eq(trace_count("command-dropped"), 2);

	hip_set(rig, "release-commands=1");
	check(hip_is_done(rig, &rig->roce_ring));
	check_eq(hns_get(hip_event(rig), HNS_AEQE_TOKEN), 9);
	check(hip_mail(rig, HNS_MAIL_QUERY_MR, 1) != OK);
	check_violation(rig->machine, "MR 1 does not exist");
}

TEST(a_withdrawn_capability_may_not_be_used)
{
	struct hip *rig = hip_create(HIP09, "no-cap=hc3");
	struct hip *old = hip_create(HIP08, NULL);
	struct hip_qp qp = hip_create_qp(rig, HNS_SERVICE_RC);

	check_eq(hip_try(rig, HNS_OP_CAPABILITIES, HIP_READ, 6), 0);
	check_eq(hns_get(rig->reply[3].payload, HNS_CAP3_CONGESTION), 0xb);
	hip_change(rig, HNS_QPC_CONGESTION_TEMPLATE,
		   HNS_HC3 * HNS_TEMPLATES_PER_ALGORITHM);
	hip_change(rig, HNS_QPC_USES_WINDOW, 1);
	hip_change(rig, HNS_QPC_WINDOW_IS_HC3, 1);
	check(hip_move(&qp, HNS_QP_INIT) != OK);
	check_violation(rig->machine, "hc3 was not offered");

	qp = hip_prepare_qp(old, HNS_SERVICE_XRC);
	hip_scc_clear(old, qp.number);
	check(hip_scc_is_done(old));
	check(hip_move(&qp, HNS_QP_INIT) != OK);
	check_violation(old->machine, "xrc was not offered");
}

TEST(contexts_lie_in_tables_of_any_hops)
{
	static const char *const settings[] = { "table-hops=0", "table-hops=1",
						"table-hops=2" };

	for (u32 hops = 0; hops < ARRAY_SIZE(settings); hops++) {
		struct hip *rig = hip_create(HIP08, settings[hops]);
		u64 entry = rig->table_pages[HNS_CQ_TABLE] +
			    HIP_CQ * HNS_CONTEXT_SIZE;

		check_eq(rig->table_hops, hops);
		check_eq(hns_get(machine_at(rig->machine, entry),
				 HNS_CQC_NUMBER),
			 HIP_CQ);
		hip_describe_cq(rig, 600);
		check(hip_mail(rig, HNS_MAIL_CREATE_CQ, 600) != OK);
		check_violation(rig->machine, "CQ 600 has no page");
		check(hip_mail(rig, HNS_MAIL_DROP_CQ_TABLE + hops, 0) != OK);
		check_violation(rig->machine, "CQ 3 still lives there");
	}
}

TEST(a_page_must_be_linked_and_announced)
{
	struct hip *rig = hip_create(HIP08, NULL);

	check_eq(hip_mail(rig, HNS_MAIL_DESTROY_CQ, HIP_CQ), OK);
	check_eq(hip_mail(rig, HNS_MAIL_DROP_CQ_TABLE + 1, HIP_CQ), OK);
	hip_describe_cq(rig, HIP_CQ);
	check(hip_mail(rig, HNS_MAIL_CREATE_CQ, HIP_CQ) != OK);
	check_violation(rig->machine, "was not announced");
	check(hip_mail_page(rig, HNS_MAIL_SET_CQ_TABLE + 1, 0, rig->aeq) != OK);
	check_violation(rig->machine, "is not linked");
}

TEST(the_largest_geometry_does_not_overflow)
{
	struct hip *rig = hip_create(HIP08, NULL);

	check_eq(hip_mail(rig, HNS_MAIL_DESTROY_CQ, HIP_CQ), OK);
	check_eq(hip_mail(rig, HNS_MAIL_DESTROY_MR, 1), OK);
	rig->request->payload[HNS_CQ_TABLE] = htole32(0x2ff);
	check_eq(hip_try(rig, HNS_OP_SET_GEOMETRY, HIP_WRITE, 1), 0);
	check_eq(hip_mail_page(rig, HNS_MAIL_SET_CQ_TABLE, 0, rig->aeq), OK);
}

TEST(a_mask_keeps_the_old_bits)
{
	struct hip *rig = hip_create(HIP09, NULL);
	struct hip_qp qp = hip_create_qp(rig, HNS_SERVICE_UD);

	hip_change(rig, HNS_QPC_QKEY_OR_XRCD, 5);
	hns_set(rig->in, HNS_QPC_PD, 99);
	check_eq(hip_move(&qp, HNS_QP_INIT), OK);
	check_eq(hip_query(&qp, HNS_QPC_QKEY_OR_XRCD), 5);
	check_eq(hip_query(&qp, HNS_QPC_PD), HIP_PD);
	check(hip_mail(rig, HNS_MAIL_MODIFY_CQ, HIP_CQ) != OK);
	check_violation(rig->machine, "changes a fixed field");
}

TEST(contexts_and_lifetimes_are_checked)
{
	struct hip *rig = hip_create(HIP09, NULL);
	struct hip_qp qp = hip_create_qp(rig, HNS_SERVICE_UD);

	check(hip_move(&qp, HNS_QP_RTS) != OK);
	check_violation(rig->machine, "QP 8 cannot go from INIT to RTS");
	hip_change(rig, HNS_QPC_RQ_FIRST_PAGE, qp.sq >> HNS_PAGE_SHIFT);
	check(hip_move(&qp, HNS_QP_RTR) != OK);
	check_violation(rig->machine, "an RQ does not start where");
	check(hip_mail(rig, HNS_MAIL_DESTROY_CQ, HIP_CQ) != OK);
	check_violation(rig->machine, "QP 8 still uses CQ 3");

	rig->nic->type->check_unloaded(rig->nic);
	check_violation(rig->machine, "after unload");
	check_eq(hip_try(rig, HNS_OP_CLEAR_FUNCTION, HIP_WRITE, 1), 0);
	check_violation(rig->machine,
			"1 QPs, 1 CQs, 1 MRs and 0 SRQs are left");
	check_eq(hip_try(rig, HNS_OP_CLEAR_FUNCTION, HIP_READ, 1), 0);
	check(hns_get(rig->reply->payload, HNS_CLEAR_FUNCTION_DONE));
	rig->nic->type->check_unloaded(rig->nic);
}

static void finish_reset(struct hip *rig, u32 status_register,
			 const char *reason)
{
	u32 depth = HNS_REG_NIC_COMMAND_RING + HNS_RING_DEPTH;

	check(hip_read(rig, status_register));
	check_eq(hip_mail(rig, HNS_MAIL_QUERY_MR, 1), OK);
	hip_write(rig, depth, hip_read(rig, depth) | HNS_RESET_HANDSHAKE);
	check_eq(hip_read(rig, status_register), 0);
	check_eq(trace_count(reason), 1);
	/* It creates the same objects, so the old ones must be gone. */
	hip_start(rig);
}

TEST(resets_wait_for_the_handshake)
{
	struct hip *rig = hip_create(HIP09, NULL);

	hip_write(rig, HNS_REG_MISC_ENABLE, 1);
	hns_set(rig->request->payload, HNS_RESET_FUNCTION, 1);
	hip_nic(rig, HNS_NIC_RESET, HIP_WRITE);
	finish_reset(rig, HNS_REG_FUNCTION_RESET, "\"function\"");
	check_eq(rig->nic->pci.pending_vectors, 0);

	hip_set(rig, "reset=global");
	check_eq(rig->nic->pci.pending_vectors, BIT(HNS_MISC_VECTOR));
	check_eq(hip_read(rig, HNS_REG_MISC_STATUS), HNS_MISC_GLOBAL_RESET);
	finish_reset(rig, HNS_REG_CHIP_RESET, "\"global\"");

	hip_write(rig, HNS_REG_MANAGEMENT, HNS_MANAGEMENT_DO_RESET);
	finish_reset(rig, HNS_REG_CHIP_RESET, "\"management\"");
}

TEST(a_reset_can_begin_at_a_command)
{
	struct hip *rig = hip_create(HIP08, NULL);

	hip_set(rig, "scc-done-after=0");
	hip_set(rig, "reset-at-command=scc_query@2");
	hip_scc_clear(rig, 20);
	check(!hip_scc_is_done(rig));
	check_eq(hip_read(rig, HNS_REG_CHIP_RESET), 0);
	check(!hip_scc_is_done(rig));
	finish_reset(rig, HNS_REG_CHIP_RESET, "\"global\"");

	hip_set(rig, "reset-at-command=query_cq");
	hip_set(rig, "fail-command=query_cq");
	check(hip_mail(rig, HNS_MAIL_QUERY_CQ, HIP_CQ) != OK);
	check(hip_read(rig, HNS_REG_CHIP_RESET));
}

TEST(waiting_faults_can_be_cleared)
{
	struct hip *rig = hip_create(HIP08, NULL);

	hip_set(rig, "fail-command=any");
	hip_set(rig, "reset-at-command=any");
	hip_set(rig, "clear-faults=1");
	check_eq(hip_mail(rig, HNS_MAIL_QUERY_MR, 1), OK);
	check_eq(hip_read(rig, HNS_REG_CHIP_RESET), 0);
}

TEST(any_event_can_be_injected)
{
	struct hip *rig = hip_create(HIP09, NULL);
	struct hip_qp qp = hip_create_qp(rig, HNS_SERVICE_RC);
	const __le32 *event;

	hip_set(rig, "async-event=200:8");
	check_eq(hns_get(hip_event(rig), HNS_AEQE_EVENT), 200);
	check_eq(hip_query(&qp, HNS_QPC_STATE), HNS_QP_INIT);

	hip_set(rig, "async-event=qp-fatal:8");
	event = hip_event(rig);
	check_eq(hns_get(event, HNS_AEQE_EVENT), HNS_EVENT_QP_FATAL);
	check_eq(hns_get(event, HNS_AEQE_QUEUE), qp.number);
	check_eq(hip_query(&qp, HNS_QPC_STATE), HNS_QP_ERR);

	hip_set(rig, "async-event=access-error:16777215");
	check_eq(hns_get(hip_event(rig), HNS_AEQE_QUEUE), 0xffffff);
}

TEST(a_full_aeq_raises_the_alarm)
{
	struct hip *rig = hip_create(HIP08, NULL);

	hip_write(rig, HNS_REG_ALARM_ENABLE, 1);
	for (u32 i = 0; i <= 64; i++) {
		check_eq(hip_read(rig, HNS_REG_ALARM_STATUS), 0);
		hip_prepare_post(rig, HNS_MAIL_QUERY_MR, 1, 0, 1);
		check_eq(hip_try(rig, HNS_OP_POST_MAILBOX, HIP_WRITE, 1), 0);
	}
	check_eq(hip_read(rig, HNS_REG_ALARM_STATUS), HNS_ALARM_AEQ_OVERFLOW);
	check(rig->nic->pci.pending_vectors &
	      BIT(HNS_NIC_VECTORS + HNS_VECTOR_ALARM));
}

TEST(a_root_with_an_ecc_error_may_be_written_back)
{
	struct hip *rig = hip_create(HIP09, NULL);
	u64 root;

	hip_write(rig, HNS_REG_ALARM_ENABLE, 1);
	hip_set(rig, "ecc-error=cq");
	check(rig->nic->pci.pending_vectors &
	      BIT(HNS_NIC_VECTORS + HNS_VECTOR_ALARM));
	check_eq(hip_try(rig, HNS_OP_ECC_ERROR, HIP_READ, 1), 0);
	check(hns_get(rig->reply->payload, HNS_ECC_HAPPENED));
	check_eq(hns_get(rig->reply->payload, HNS_ECC_MEMORY),
		 HNS_ECC_CQ_ROOTS);
	check_eq(hip_mail(rig, HNS_MAIL_GET_CQ_ROOT, 0), OK);
	root = hns_get(rig->out, HNS_BITS(63, 0)) << HNS_PAGE_SHIFT;

	check(hip_mail_page(rig, HNS_MAIL_SET_CQ_TABLE, 0, rig->aeq) != OK);
	check_violation(rig->machine, "CQ 3 still lives there");
	check_eq(hip_mail_page(rig, HNS_MAIL_SET_CQ_TABLE, 0, root), OK);
	check_eq(trace_count("ecc-repaired"), 1);
	check_eq(hip_mail(rig, HNS_MAIL_QUERY_CQ, HIP_CQ), OK);
	check(hip_mail_page(rig, HNS_MAIL_SET_CQ_TABLE, 0, root) != OK);
	check_violation(rig->machine, "CQ 3 still lives there");
}
