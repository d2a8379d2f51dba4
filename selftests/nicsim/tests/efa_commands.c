// SPDX-License-Identifier: GPL-2.0
/*
 * What EFA's commands refuse, and whom they blame: the driver, with a violation,
 * or the application, with a bare status.
 */
#include "tests/efa_rig.h"

static struct rig *rig;

/* Runs a valid command with one field changed, and checks that it fails. */
#define check_refused(opcode, valid, field, value)                 \
	do {                                                       \
		typeof(valid) spoiled = valid;                     \
		spoiled.field = value;                             \
		check(rig_command(rig, EFA_OP_##opcode, spoiled)); \
	} while (0)

#define check_violates(opcode, valid, field, value, cause)  \
	do {                                                \
		check_eq(rig->machine->host.violations, 0); \
		check_refused(opcode, valid, field, value); \
		check_violation(rig->machine, cause);       \
	} while (0)

static u32 create_qp(struct efa_cmd_create_qp command)
{
	check_eq(rig_command(rig, EFA_OP_CREATE_QP, command), EFA_ADMIN_OK);
	return rig_reply(rig, efa_reply_create_qp).handle;
}

TEST(dead_and_confused_numbers_are_violations)
{
	static const u8 destroys[] = {
		EFA_OP_DEALLOC_PD, EFA_OP_DEALLOC_UAR, EFA_OP_DESTROY_CQ,
		EFA_OP_DESTROY_EQ, EFA_OP_DESTROY_QP,  EFA_OP_DEREG_MR,
		EFA_OP_DESTROY_AH, EFA_OP_QUERY_QP,
	};
	struct endpoint end;

	rig = rig_open(NULL);
	end = endpoint_open(rig, rig);
	for (size_t i = 0; i < ARRAY_SIZE(destroys); i++) {
		check(rig_destroy(rig, destroys[i], end.qp.qpn));
		check_violation(rig->machine, "does not exist");
	}
	check(rig_destroy(rig, EFA_OP_DEALLOC_PD, rig->uar));
	check_violation(rig->machine, "dealloc_pd: PD 0x400 does not exist");
	check(rig_command(rig, EFA_OP_DEREG_MR, end.mr.rkey));
	check_violation(rig->machine, "does not exist");

	/* Nor does a successor in the same slot revive a number. */
	check(!rig_command(rig, EFA_OP_DESTROY_QP, end.qp.handle));
	endpoint_open(rig, rig);
	check(rig_command(rig, EFA_OP_DESTROY_QP, end.qp.handle));
	check_violation(rig->machine, "does not exist");
}

TEST(objects_in_use_stay)
{
	struct endpoint end;

	rig = rig_open(NULL);
	end = endpoint_open(rig, NULL);
	check_eq(rig_destroy(rig, EFA_OP_DESTROY_CQ, end.cq.cqn),
		 EFA_ADMIN_BUSY);
	check_violation(rig->machine, "still in use");
	check(!rig_command(rig, EFA_OP_DESTROY_QP, end.qp.handle));
	check_eq(rig_destroy(rig, EFA_OP_DEALLOC_UAR, rig->uar),
		 EFA_ADMIN_BUSY);
	check_violation(rig->machine, "still in use");
	check_eq(rig_destroy(rig, EFA_OP_DEALLOC_PD, rig->pd), EFA_ADMIN_BUSY);
	check_violation(rig->machine, "still in use");

	check(!rig_command(rig, EFA_OP_DEREG_MR, end.mr.lkey));
	check(!rig_destroy(rig, EFA_OP_DESTROY_CQ, end.cq.cqn));
	check(!rig_destroy(rig, EFA_OP_DEALLOC_UAR, rig->uar));
	check(!rig_destroy(rig, EFA_OP_DEALLOC_PD, rig->pd));
	rig_reset(rig, EFA_RESET_NORMAL);
}

TEST(exhaustion_is_an_error_that_passes)
{
	rig = rig_open(NULL);
	for (int i = 1; i < EFA_MAX_PD; i++)
		rig_alloc(rig, EFA_OP_ALLOC_PD);
	check_eq(rig_execute(rig, EFA_OP_ALLOC_PD, 0, "", 0),
		 EFA_ADMIN_NO_RESOURCES);
	check(!rig_destroy(rig, EFA_OP_DEALLOC_PD, rig->pd + 5));
	check_eq(rig_alloc(rig, EFA_OP_ALLOC_PD), rig->pd + 5);
}

TEST(one_ah_per_address_is_counted)
{
	struct efa_cmd_destroy_ah destroy;

	rig = rig_open(NULL);
	destroy =
		(struct efa_cmd_destroy_ah){ rig_create_ah(rig, rig), rig->pd };
	check_eq(rig_create_ah(rig, rig), destroy.ah);
	rig->pd = rig_alloc(rig, EFA_OP_ALLOC_PD);
	check(rig_create_ah(rig, rig) != destroy.ah);

	check_violates(DESTROY_AH, destroy, pd, rig->pd, "is not in PD");
	check(!rig_command(rig, EFA_OP_DESTROY_AH, destroy));
	check(!rig_command(rig, EFA_OP_DESTROY_AH, destroy));
	check(rig_command(rig, EFA_OP_DESTROY_AH, destroy));
	check_violation(rig->machine, "does not exist");
}

TEST(create_eq_and_cq_check_their_fields)
{
	struct efa_cmd_create_eq eq;
	struct efa_cmd_create_cq cq;

	rig = rig_open(NULL);
	eq = rig_eq_command(rig);
	check_violates(CREATE_EQ, eq, depth, 3, "bad ring");
	check_violates(CREATE_EQ, eq, vector, EFA_VECTORS, "bad vector");
	check_violates(CREATE_EQ, eq, reserved, 1, "reserved");

	cq = rig_cq_command(rig);
	check_violates(CREATE_CQ, cq, sub_cqs, 1, "sub-CQs");
	check_violates(CREATE_CQ, cq, format, 4 | EFA_CQ_SOURCE_GID,
		       "do not suit");
	check_violates(CREATE_CQ, cq, mode, EFA_CQ_INTERRUPTS,
		       "EQ 0 does not exist");
	check_violates(CREATE_CQ, cq, uar, rig->pd, "UAR");
	check_violates(CREATE_CQ, cq, lkey, 1, "reserved");
	check_refused(CREATE_CQ, cq, sub_cq_depth, 0);
	check_refused(CREATE_CQ, cq, sub_cq_depth, 100);
	check_refused(CREATE_CQ, cq, address, cq.address + 1);
}

TEST(create_qp_checks_its_fields)
{
	struct efa_cmd_create_qp qp;

	rig = rig_open(NULL);
	qp = rig_qp_command(rig, rig_create_cq(rig));
	check_violates(CREATE_QP, qp, type, 3, "unknown QP type");
	check_violates(CREATE_QP, qp, reserved[4], 1, "reserved");
	check_violates(CREATE_QP, qp, flags, EFA_QP_RQ_VIRTUAL, "reserved");
	check_violates(CREATE_QP, qp, recv_cq, qp.recv_cq + 1, "CQ");
	check_violates(CREATE_QP, qp, pd, 0, "PD");
	check_refused(CREATE_QP, qp, sq_depth, 0);
	check_refused(CREATE_QP, qp, sq_depth, RIG_DEPTH / 2);
	check_refused(CREATE_QP, qp, sq_bytes, 4 * qp.sq_bytes);
	check_refused(CREATE_QP, qp, rq_bytes, 3 * qp.rq_bytes);
	check_refused(CREATE_QP, qp, rq_depth, RIG_DEPTH + 1);
	check_refused(CREATE_QP, qp, sl, EFA_MAX_SL + 1);
	check_refused(CREATE_QP, qp, flags, EFA_QP_64_BIT_REQ_ID);
	create_qp(qp);
}

TEST(modify_qp_tells_illegal_from_mistaken)
{
	struct efa_cmd_modify_qp retry = { .mask = EFA_MODIFY_RNR_RETRY };
	u32 handle;

	rig = rig_open(NULL);
	handle = create_qp(rig_qp_command(rig, rig_create_cq(rig)));
	check(rig_move_qp(rig, handle, EFA_QP_RESET, EFA_QP_RTS));
	check_violation(rig->machine, "illegal transition from state 0 to 3");
	check(rig_move_qp(rig, handle, EFA_QP_RESET, 77));
	check_violation(rig->machine, "illegal transition");
	check_eq(rig_move_qp(rig, handle, EFA_QP_RTR, EFA_QP_RTS),
		 EFA_ADMIN_BAD_PARAMETER);

	retry.handle = handle;
	check_refused(MODIFY_QP, retry, rnr_retry, 8);
	check_violates(MODIFY_QP, retry, mask, BIT(6), "reserved");
	check(!rig_command(rig, EFA_OP_QUERY_QP, handle));
	check_eq(rig_reply(rig, efa_reply_query_qp).state, EFA_QP_RESET);
	check_eq(rig_reply(rig, efa_reply_query_qp).rnr_retry,
		 RNR_RETRY_FOREVER);
}

TEST(using_what_was_not_offered_is_a_violation)
{
	struct efa_cmd_feature feature = {};
	struct efa_cmd_get_stats stats = {};
	struct efa_cmd_create_qp qp;

	rig = rig_create("no-cap=rdma-write");
	rig_set(rig, "no-cap=unsolicited-write-recv");
	rig_set(rig, "no-cap=event-queues");
	rig_set(rig, "no-cap=queue-attr-2");
	rig_probe(rig, 128);
	rig->pd = rig_alloc(rig, EFA_OP_ALLOC_PD);
	rig->uar = rig_alloc(rig, EFA_OP_ALLOC_UAR);
	qp = rig_qp_command(rig, rig_create_cq(rig));

	check_violates(CREATE_QP, qp, flags, EFA_QP_UNSOLICITED_WRITE_RECV,
		       "not offered");
	check_violates(REG_MR, rig_mr_command(rig), access, EFA_MR_REMOTE_WRITE,
		       "not offered");
	check_violates(CREATE_EQ, rig_eq_command(rig), vector, 1,
		       "not offered");
	check_violates(GET_FEATURE, feature, feature, EFA_FEATURE_QUEUES_2,
		       "not offered");
	check_violates(GET_FEATURE, feature, feature, 200, "not offered");
	check_violates(GET_STATS, stats, type, EFA_STATS_RDMA_WRITE,
		       "not offered");
	check_violates(SET_FEATURE, feature, feature, EFA_FEATURE_DEVICE,
		       "cannot be set");
	check_refused(CREATE_QP, qp, sq_bytes, RIG_DEPTH * EFA_WQE_WIDE_SIZE);
}

TEST(reg_mr_checks_its_fields)
{
	struct efa_cmd_reg_mr mr;

	rig = rig_open(NULL);
	mr = rig_mr_command(rig);
	check_violates(REG_MR, mr, flags, 11, "pages of 2^11 bytes");
	check_violates(REG_MR, mr, access, BIT(3), "reserved");
	check_violates(REG_MR, mr, pages[0], mr.iova + 8, "misaligned");
	check_violates(REG_MR, mr, pages[1], mr.iova, "unused");
	check_violates(REG_MR, mr, page_count, 2, "has 1 pages");
	check_violates(REG_MR, mr, length, 4 * PAGE + 1, "do not fit");
	check_refused(REG_MR, mr, length, 0);
	check_refused(REG_MR, mr, iova, UINT64_MAX - 10);
	check_refused(REG_MR, mr, length, BIT_ULL(62));
}

TEST(page_budget_is_spent_and_returned)
{
	struct efa_cmd_reg_mr mr;
	u32 lkey;

	rig = rig_open("page-budget=2");
	mr = rig_mr_command(rig);
	check(!rig_command(rig, EFA_OP_REG_MR, mr));
	lkey = rig_reply(rig, efa_reply_reg_mr).lkey;
	mr.length = 2 * PAGE;
	check_eq(rig_command(rig, EFA_OP_REG_MR, mr), EFA_ADMIN_NO_RESOURCES);
	check(!rig_command(rig, EFA_OP_DEREG_MR, lkey));
	check_eq(rig_command(rig, EFA_OP_REG_MR, mr), EFA_ADMIN_OK);
}
