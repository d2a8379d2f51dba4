// SPDX-License-Identifier: GPL-2.0
/* HIP09's virtual functions, from both sides. */
#include <errno.h>

#include "tests/hns_rig.h"

#define MESSAGE_DEPTH 8

static struct hip *create_pf(void)
{
	struct hip *rig = hip_create(HIP09, "functions=3");

	check_eq(hip_try(rig, HNS_OP_FUNCTIONS, HIP_READ, 1), 0);
	check_eq(hns_get(rig->reply->payload, HNS_FUNCTIONS_COUNT), 3);
	return rig;
}

static u16 assign(struct hip *rig, u32 function, u32 first, u32 count)
{
	hns_set(rig->request->payload, HNS_RESOURCE0_FUNCTION, function);
	hns_set(rig->request->payload, HNS_RESOURCE0_FIRST_QP_ROOT, first);
	hns_set(rig->request->payload, HNS_RESOURCE0_QP_ROOTS, count);
	return hip_try(rig, HNS_OP_ASSIGN_RESOURCES, HIP_WRITE, 2);
}

static u16 clear(struct hip *rig, u32 function, u16 flags)
{
	hns_set(rig->request->payload, HNS_CLEAR_FUNCTION_NUMBER, function);
	return hip_try(rig, HNS_OP_CLEAR_FUNCTION, flags, 1);
}

TEST(shares_may_not_overlap_or_exceed_the_total)
{
	struct hip *rig = create_pf();

	check_eq(hip_try(rig, HNS_OP_RESOURCES, HIP_READ, 2), 0);
	check_eq(hns_get(rig->reply->payload, HNS_RESOURCE0_QP_ROOTS),
		 3 * HNS_QP_ROOTS);
	check_eq(assign(rig, 0, 0, HNS_QP_ROOTS), 0);
	check(assign(rig, 1, HNS_QP_ROOTS - 1, 2));
	check_violation(rig->machine, "function 0 has those QP roots");
	check(assign(rig, 2, 2 * HNS_QP_ROOTS, HNS_QP_ROOTS + 1));
	check_violation(rig->machine, "more QP roots than there are");
	check(assign(rig, 3, HNS_QP_ROOTS, 1));
	check_violation(rig->machine, "there is no function 3");
}

TEST(a_vf_is_cleared_before_it_loses_its_share_or_its_pf)
{
	struct hip *rig = create_pf();

	check_eq(assign(rig, 1, 0, 1), 0);
	check_eq(assign(rig, 2, 1, 1), 0);
	check(assign(rig, 2, 0, 0));
	check_violation(rig->machine, "function 2 was not cleared");
	check_eq(clear(rig, 2, HIP_WRITE), 0);
	for (u32 function = 0; function < 3; function++) {
		check_eq(clear(rig, function, HIP_READ), 0);
		check_eq(hns_get(rig->reply->payload, HNS_CLEAR_FUNCTION_DONE),
			 function == 2);
	}
	check_eq(assign(rig, 2, 0, 0), 0);

	check_eq(hip_mail(rig, HNS_MAIL_DESTROY_CQ, HIP_CQ), HNS_MAILBOX_OK);
	check_eq(hip_mail(rig, HNS_MAIL_DESTROY_MR, 1), HNS_MAILBOX_OK);
	check_eq(clear(rig, 0, HIP_WRITE), 0);
	check_violation(rig->machine, "function 1 was not cleared");
}

TEST(a_function_has_only_its_own_commands)
{
	struct hip *vf = hip_create(HIP09_VF, NULL);
	struct hip *pf = hip_create(HIP09, NULL);

	check(hip_try(vf, HNS_OP_RESOURCES, HIP_READ, 2));
	check_violation(vf->machine, "resources: it is not for a VF");
	check(hip_mail_page(vf, HNS_MAIL_SET_QP_TIMER_PAGE, 0, vf->aeq) !=
	      HNS_MAILBOX_OK);
	check_violation(vf->machine, "no timer page");
	check(hip_try(pf, HNS_OP_VF_RESOURCES, HIP_READ, 2));
	check_violation(pf->machine, "it is not for a PF");
	check_eq(hip_try(vf, HNS_OP_VF_RESOURCES, HIP_READ, 2), 0);
	check_eq(hns_get(vf->reply[1].payload, HNS_RESOURCE1_OWN_ADDRESS_PAGES),
		 HNS_ADDRESS_PAGES);
}

static u32 message_register(enum hns_message_register which)
{
	return HNS_REG_NIC_MESSAGE_RING + which * sizeof(u32);
}

static struct hns_descriptor *start_messages(struct hip *rig)
{
	u64 ring = machine_alloc(rig->machine, PAGE);

	hip_write(rig, message_register(HNS_MESSAGES_ADDRESS_LOW), ring);
	hip_write(rig, message_register(HNS_MESSAGES_ADDRESS_HIGH), ring >> 32);
	hip_write(rig, message_register(HNS_MESSAGES_DEPTH),
		  MESSAGE_DEPTH / HNS_RING_DEPTH_UNIT);
	hip_write(rig, HNS_REG_MISC_ENABLE, 1);
	return machine_at(rig->machine, ring);
}

static void ask(struct hip *rig, u8 code, u16 id)
{
	hns_set(rig->request->payload, HNS_REQUEST_CODE, code);
	hns_set(rig->request->payload, HNS_REQUEST_WANTS_ANSWER, true);
	hns_set(rig->request->payload, HNS_MESSAGE_ID, id);
	hip_nic(rig, HNS_NIC_ASK_PF, HIP_WRITE);
}

TEST(the_pf_answers_while_there_is_room)
{
	struct hip *rig = hip_create(HIP09_VF, NULL);
	struct hns_descriptor *messages;

	ask(rig, HNS_PF_GET_QUEUES, 1);
	check_eq(hip_read(rig, HNS_REG_VF_CAUSES), 0);

	messages = start_messages(rig);
	ask(rig, HNS_PF_GET_QUEUES, 2);
	check_eq(rig->nic->pci.pending_vectors, BIT(HNS_MISC_VECTOR));
	check_eq(hip_read(rig, HNS_REG_VF_CAUSES), HNS_VF_HAS_MESSAGE);
	check_eq(hns_get(messages->payload, HNS_MESSAGE_ID), 2);
	check_eq(hns_get(messages->payload, HNS_ANSWER_QUEUES), HNS_NIC_QUEUES);
	hip_write(rig, HNS_REG_NIC_MESSAGE_CAUSE, ~(u32)HNS_VF_HAS_MESSAGE);
	check_eq(hip_read(rig, HNS_REG_VF_CAUSES), 0);

	for (u32 i = 0; i < MESSAGE_DEPTH; i++)
		ask(rig, UINT8_MAX, 3);
	check_eq(hns_get(messages[1].payload, HNS_ANSWER_ERRNO), EOPNOTSUPP);
	check_eq(hip_read(rig, message_register(HNS_MESSAGES_PRODUCER)),
		 MESSAGE_DEPTH - 1);
}

TEST(a_vf_learns_of_a_global_reset_in_its_own_registers)
{
	struct hip *rig = hip_create(HIP09_VF, NULL);
	u32 depth = HNS_REG_NIC_COMMAND_RING + HNS_RING_DEPTH;

	hip_set(rig, "reset=global");
	check_eq(hip_read(rig, HNS_REG_VF_CAUSES), HNS_VF_HAS_RESET);
	check_eq(hip_read(rig, HNS_REG_FUNCTION_RESET), HNS_VF_GLOBAL_RESET);
	hip_write(rig, depth, hip_read(rig, depth) | HNS_RESET_HANDSHAKE);
	check_eq(hip_read(rig, HNS_REG_FUNCTION_RESET), 0);
	check_eq(trace_count("\"global\""), 1);
}
