// SPDX-License-Identifier: GPL-2.0
/* The mlx5 model's multicast groups. */
#include <string.h>

#include "tests/mlx5_rig.h"

#define LENGTH 100

static void name_group(u8 *gid, u16 group)
{
	gid[0] = 0xff;
	put_be16(gid + 14, group);
}

static u8 change(const struct cx_qp *qp, u16 opcode, u16 group)
{
	name_group(IFC_AT(attach_to_mcg_in, qp->rig->in, multicast_gid), group);
	return cx_try_on(qp->rig, opcode, qp->number);
}

#define join(qp, group)	 change(qp, MLX5_CMD_OP_ATTACH_TO_MCG, group)
#define leave(qp, group) change(qp, MLX5_CMD_OP_DETACH_FROM_MCG, group)

/* It has a receive at @offset. */
static struct cx_qp member(struct cx *rig, u16 group, u32 offset)
{
	struct cx_qp qp = cx_create_qp(rig, MLX5_QPC_ST_UD);

	cx_connect(&qp, &qp, 0);
	cx_receive(&qp, cx_data(rig, offset, GRH_SIZE + LENGTH));
	check_eq(join(&qp, group), MLX5_OK);
	return qp;
}

static void send_to(struct cx_qp *qp, u16 lid, u16 group)
{
	struct {
		struct mlx5_address_segment address;
		struct mlx5_data_segment data;
	} body = {
		.address.qp =
			htobe32(MLX5_ADDRESS_IS_LONG | MULTICAST_QP_NUMBER),
		.address.lid = htobe16(lid),
		.address.global = htobe32(MLX5_ADDRESS_HAS_GRH),
		.data = cx_data(qp->rig, 0, LENGTH),
	};

	name_group(body.address.gid, group);
	cx_send(qp, MLX5_WQE_SEND, 0, &body, sizeof(body));
}

static unsigned int completions(struct cx *rig)
{
	unsigned int count = 0;

	while (cx_poll(rig))
		count++;
	return count;
}

TEST(each_member_of_a_group_gets_one_copy)
{
	struct cx *near = cx_create(NULL), *far = cx_create(NULL);
	struct cx_qp sender = member(near, 1, PAGE), twice = member(far, 1, 0);

	member(far, 1, PAGE);
	member(far, 2, 2 * PAGE);
	check_eq(join(&twice, 1), MLX5_OK);
	cx_receive(&twice, cx_data(far, 3 * PAGE, PAGE));
	random_fill(near->memory, LENGTH);

	send_to(&sender, 2, 1);
	check_eq(completions(far), 0);
	send_to(&sender, MLX5_FIRST_MULTICAST_LID, 1);
	check_eq(completions(far), 2);
	check(!memcmp(far->memory + GRH_SIZE, near->memory, LENGTH));
	check(!memcmp(far->memory + PAGE + GRH_SIZE, near->memory, LENGTH));
	check(!memcmp(near->memory + PAGE + GRH_SIZE, near->memory, LENGTH));
	cx_do(far, MLX5_CMD_OP_QUERY_VPORT_COUNTER);
	check_eq(IFC_GET(query_vport_counter_out, far->out,
			 received_ib_multicast.octets),
		 LENGTH);
	check_eq(IFC_GET(query_vport_counter_out, far->out,
			 received_ib_unicast.packets),
		 0);

	check_eq(leave(&twice, 1), MLX5_OK);
	check_eq(leave(&twice, 1), MLX5_OK);
	send_to(&sender, MLX5_FIRST_MULTICAST_LID, 1);
	check_eq(completions(far), 0);
}

TEST(a_sender_can_block_its_own_copy)
{
	struct cx *rig = cx_create(NULL);
	struct cx_qp sender;

	CX_SET(rig, create_qp, qpc.block_lb_mc, 1);
	sender = member(rig, 1, PAGE);
	member(rig, 1, 2 * PAGE);
	memset(rig->memory, 1, LENGTH);
	send_to(&sender, MLX5_FIRST_MULTICAST_LID, 1);
	check(is_zero(rig->memory + PAGE, PAGE));
	check(!is_zero(rig->memory + 2 * PAGE, PAGE));
}

TEST(memberships_are_strict)
{
	struct cx *rig = cx_create(NULL);
	struct cx_qp ud = member(rig, 1, 0),
		     rc = cx_create_qp(rig, MLX5_QPC_ST_RC);

	check_eq(join(&rc, 1), MLX5_BAD_PARAMETER);
	check_violation(rig->machine, "only UD QPs");
	check_eq(leave(&ud, 2), MLX5_BAD_PARAMETER);
	check_violation(rig->machine, "is not in that group");
	check_eq(cx_try_on(rig, MLX5_CMD_OP_DESTROY_QP, ud.number),
		 MLX5_BAD_RESOURCE_STATE);
	check_violation(rig->machine, "is in use");
	check_eq(leave(&ud, 1), MLX5_OK);
	check_eq(cx_try_on(rig, MLX5_CMD_OP_DESTROY_QP, ud.number), MLX5_OK);
}

TEST(groups_and_their_members_are_limited)
{
	struct cx *rig = cx_create(NULL),
		  *without = cx_create("no-cap=multicast");
	struct cx_qp first = member(rig, 0, 0), last;

	for (u32 i = 1; i < MLX5_QPS_PER_GROUP; i++)
		member(rig, 0, 0);
	last = cx_create_qp(rig, MLX5_QPC_ST_UD);
	check_eq(join(&last, 0), MLX5_LIMIT_EXCEEDED);
	check_eq(leave(&first, 0), MLX5_OK);
	for (u32 group = 1; group < BIT(MLX5_LOG_GROUPS); group++)
		check_eq(join(&first, group), MLX5_OK);
	check_eq(join(&first, BIT(MLX5_LOG_GROUPS)), MLX5_LIMIT_EXCEEDED);

	last = cx_create_qp(without, MLX5_QPC_ST_UD);
	check_eq(join(&last, 0), MLX5_LIMIT_EXCEEDED);
}
