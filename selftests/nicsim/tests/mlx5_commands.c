// SPDX-License-Identifier: GPL-2.0
/* The mlx5 model's firmware. */
#include <string.h>

#include "tests/mlx5_rig.h"

TEST(unknown_command_gets_an_error_and_is_traced)
{
	check_eq(cx_try(cx_create(NULL), MLX5_CMD_OP_CREATE_LAG),
		 MLX5_BAD_OPCODE);
	check_contains(trace_text(),
		       "\"name\": \"unknown\", \"status\": 2, \"in\": \"0840");
}

TEST(malformed_commands_are_violations)
{
	struct cx *rig = cx_create(NULL);

	check_eq(cx_submit(rig, MLX5_CMD_OP_CREATE_QP, 16)->out[0],
		 MLX5_BAD_INPUT_SIZE);
	check_violation(rig->machine, "create_qp: 16 bytes of input");
	check_eq(cx_submit(rig, MLX5_CMD_OP_NOP, UINT32_MAX)->status >> 1,
		 MLX5_DELIVERY_BAD_INPUT_SIZE);
	check_violation(rig->machine, "wrong type or size");
	check_eq(cx_submit(rig, MLX5_CMD_OP_NOP, MIB)->status >> 1,
		 MLX5_DELIVERY_BAD_INPUT_POINTER);
	check_violation(rig->machine, "mailbox 16 has a wrong number");
	check_eq(cx_try(rig, MLX5_CMD_OP_INIT_HCA), MLX5_BAD_SYSTEM_STATE);
	check_violation(rig->machine, "not allowed at this stage");
}

TEST(objects_are_strict)
{
	struct cx *rig = cx_create(NULL);
	struct cx_qp qp = cx_create_qp(rig, MLX5_QPC_ST_RC);

	check_eq(cx_try_on(rig, MLX5_CMD_OP_DESTROY_CQ, rig->cq),
		 MLX5_BAD_RESOURCE_STATE);
	check_violation(rig->machine, "is in use");
	check_eq(cx_try_on(rig, MLX5_CMD_OP_RTR2RTS_QP, qp.number),
		 MLX5_BAD_QP_STATE);
	check_violation(rig->machine, "illegal transition from RESET");
	check_eq(cx_try_on(rig, MLX5_CMD_OP_DESTROY_QP, qp.number), MLX5_OK);
	check_eq(cx_try_on(rig, MLX5_CMD_OP_QUERY_QP, qp.number),
		 MLX5_BAD_RESOURCE);
	check_violation(rig->machine, "there is no QP");
	check_eq(cx_try_on(rig, MLX5_CMD_OP_DESTROY_CQ, rig->cq), MLX5_OK);

	cx_do(rig, MLX5_CMD_OP_TEARDOWN_HCA);
	check_violation(rig->machine,
			"objects left at teardown: 1 of kind mkey");
	check_eq(cx_try(rig, MLX5_CMD_OP_DISABLE_HCA), MLX5_BAD_SYSTEM_STATE);
	check_violation(rig->machine, "firmware still has 606 pages");
	rig->nic->type->check_unloaded(rig->nic);
	check_violation(rig->machine, "still enabled");
}

static u8 create_with_packet_credits(struct cx *rig, u8 type)
{
	cx_prepare_qp(rig, type);
	CX_SET(rig, create_qp, qpc.req_e2e_credit_mode, 1);
	return cx_try(rig, MLX5_CMD_OP_CREATE_QP);
}

TEST(packet_credits_need_rc_and_the_capability)
{
	struct cx *with = cx_create(NULL);
	struct cx *without = cx_create("no-cap=packet-based-credits");

	check_eq(create_with_packet_credits(with, MLX5_QPC_ST_RC), MLX5_OK);
	check_eq(create_with_packet_credits(with, MLX5_QPC_ST_UC),
		 MLX5_BAD_PARAMETER);
	check_violation(with->machine, "for RC only");
	check_eq(create_with_packet_credits(without, MLX5_QPC_ST_RC),
		 MLX5_BAD_PARAMETER);
	check_violation(without->machine,
			"packet-based-credits was not offered");

	cx_do(with, MLX5_CMD_OP_QUERY_HCA_CAP);
	check(IFC_GET(query_hca_cap_out, with->out,
		      capability.cmd_hca_cap.qp_packet_based));
	cx_do(without, MLX5_CMD_OP_QUERY_HCA_CAP);
	check(!IFC_GET(query_hca_cap_out, without->out,
		       capability.cmd_hca_cap.qp_packet_based));
}

TEST(commands_can_be_failed_delayed_and_held)
{
	struct cx *rig = cx_create(NULL);
	struct mlx5_command_slot *slot;

	cx_set(rig, "fail-command=alloc_pd@2:8");
	check_eq(cx_try(rig, MLX5_CMD_OP_ALLOC_PD), MLX5_OK);
	check_eq(cx_try(rig, MLX5_CMD_OP_ALLOC_PD), MLX5_LIMIT_EXCEEDED);

	cx_set(rig, "fw-latency-us=100");
	slot = cx_submit(rig, MLX5_CMD_OP_NOP, 16);
	run_for(99);
	check_eq(slot->status, MLX5_SLOT_DEVICE_OWNS);
	run_for(1);
	check_eq(slot->status, 0);

	cx_set(rig, "drop-command=nop");
	cx_submit(rig, MLX5_CMD_OP_NOP, 16);
	run_for(1000);
	check_eq(slot->status, MLX5_SLOT_DEVICE_OWNS);
	cx_set(rig, "release-commands=1");
	check_eq(slot->status, 0);
}

TEST(firmware_asks_for_pages_as_objects_multiply)
{
	struct cx *rig = cx_create(NULL);
	struct mlx5_eqe *eqe;

	check(!cx_event(rig));
	for (u32 i = 0; i < MLX5_OBJECTS_PER_REQUEST; i++)
		cx_submit(rig, MLX5_CMD_OP_ALLOC_PD, 16);
	eqe = cx_event(rig);
	check(eqe && eqe->type == MLX5_EVENT_PAGE_REQUEST);
	check_eq(be32toh(eqe->pages.count), MLX5_PAGES_PER_REQUEST);
	check(!cx_event(rig));
}

TEST(a_change_of_the_link_is_an_event)
{
	struct cx *rig = cx_create(NULL);

	cx_set(rig, "link=down");
	check_eq(cx_event(rig)->subtype, MLX5_PORT_WENT_DOWN);
	cx_set(rig, "link=up");
	check_eq(cx_event(rig)->subtype, MLX5_PORT_WENT_ACTIVE);
}

/* The sanitizers are the judges. */
TEST(damaged_commands_do_no_harm)
{
	struct cx *rig = cx_create(NULL);
	unsigned int accepted = 0;

	for (unsigned int i = 0; i < 1500; i++) {
		u16 opcode = MLX5_CMD_OP_CREATE_QP;

		while (i % 2 && (opcode == MLX5_CMD_OP_CREATE_QP ||
				 !mlx5_command_name(opcode)))
			opcode = MLX5_CMD_OP_CREATE_MKEY + random_below(0x800);
		cx_prepare_qp(rig, random_below(9));
		put_be32(rig->in + 8, 0x2000 + random_below(4));
		for (unsigned int n = random_below(12); n; n--)
			rig->in[random_below(300)] = random_below(256);
		accepted += !cx_submit(rig, opcode, 512)->out[0];
		run_for(100);
	}
	check(accepted > 100);
	rig->machine->host.violations = 0;
}
