// SPDX-License-Identifier: GPL-2.0
/* The mlx5 model's CQs, SRQs and doorbells, with a QP that talks to itself. */
#include <string.h>

#include "tests/mlx5_rig.h"

static struct cx *cx;
static struct cx_qp qp;

static void loop_back(void)
{
	qp = cx_create_qp(cx, MLX5_QPC_ST_RC);
	cx_connect(&qp, &qp, 0);
}

static void send_nop(void)
{
	cx_send(&qp, MLX5_WQE_NOP, 0, "", 0);
}

static void arm(u32 flags)
{
	__be32 words[] = { htobe32(flags | cx->polled), htobe32(cx->cq) };

	cx_write(cx, cx->uar * PAGE + MLX5_UAR_CQ_ARM, words, sizeof(words));
}

TEST(a_cq_fires_once_for_what_it_was_armed_for)
{
	cx = cx_create(NULL);
	loop_back();
	arm(MLX5_ARM_SOLICITED_ONLY);
	send_nop();
	check(!cx_event(cx));
	arm(0);
	check_eq(be32toh(cx_event(cx)->object.number), cx->cq);
	send_nop();
	check(!cx_event(cx));

	cx_poll(cx);
	cx_poll(cx);
	arm(MLX5_ARM_SOLICITED_ONLY);
	check(!cx_event(cx));
	cx_send(&qp, MLX5_WQE_READ, 0, "", 0);
	check_eq(cx_event(cx)->type, MLX5_EVENT_COMPLETION);
}

static u8 resize(u64 ring, u32 log_size)
{
	CX_SET(cx, modify_cq, op_mod, 1);
	CX_SET(cx, modify_cq, cq_context.log_cq_size, log_size);
	CX_SET(cx, modify_cq, cq_context.cqe_sz, MLX5_CQC_CQE_SZ_128_BYTES);
	CX_SET(cx, modify_cq, pas[0], ring);
	return cx_try_on(cx, MLX5_CMD_OP_MODIFY_CQ, cx->cq);
}

TEST(a_resized_cq_goes_on_in_its_new_ring)
{
	u64 ring;

	cx = cx_create(NULL);
	loop_back();
	ring = machine_alloc(cx->machine, PAGE);
	send_nop();
	send_nop();
	check_eq(resize(ring, 1), MLX5_BAD_CQ_SIZE);
	check_eq(resize(ring, 5), MLX5_OK);
	send_nop();
	cx_poll(cx);
	cx_poll(cx);
	check_eq(field_get(MLX5_CQE_KIND, cx_poll(cx)->flags),
		 MLX5_CQE_RESIZED);
	check(!cx_poll(cx));
	cx->cq_ring = ring;
	check_eq(be16toh(cx_poll(cx)->wqe_index), 2);
}

TEST(an_srq_reports_its_limit_and_outlives_a_failed_qp)
{
	struct cx_qp srq;

	cx = cx_create(NULL);
	srq = cx_create_srq(cx);
	CX_SET(cx, create_qp, qpc.rq_type, MLX5_RQ_SHARED);
	CX_SET(cx, create_qp, qpc.srqn_rmpn_xrqn, srq.number);
	/* The rig's send queue follows the 512 bytes that an RQ would take. */
	CX_SET(cx, create_qp, qpc.page_offset, 512 / (PAGE / 64));
	loop_back();
	for (unsigned int i = 0; i < 3; i++)
		cx_receive(&srq, cx_data(cx, 0, 8));
	CX_SET(cx, modify_rmp, rmp_state, MLX5_RMPC_STATE_RDY);
	CX_SET(cx, modify_rmp, rmpn, srq.number);
	CX_SET(cx, modify_rmp, ctx.state, MLX5_RMPC_STATE_RDY);
	CX_SET(cx, modify_rmp, bitmask.lwm, 1);
	CX_SET(cx, modify_rmp, ctx.wq.lwm, 2);
	cx_do(cx, MLX5_CMD_OP_MODIFY_RMP);

	cx_send(&qp, MLX5_WQE_SEND, 0, "", 0);
	check(!cx_event(cx));
	cx_send(&qp, MLX5_WQE_SEND, 0, "", 0);
	check_eq(cx_event(cx)->type, MLX5_EVENT_SRQ_LIMIT);
	for (unsigned int i = 0; i < 4; i++)
		check_eq(cx_syndrome(cx), 0);
	check_eq(cx_try_on(cx, MLX5_CMD_OP_2ERR_QP, qp.number), MLX5_OK);
	check_eq(cx_event(cx)->type, MLX5_EVENT_LAST_WQE);
	check(!cx_poll(cx));
}

/* Memory holds no WQE at all, so only the copy can succeed. */
static u8 write_copy(u32 size)
{
	struct mlx5_wqe wqe = {
		.control.queue_and_size = htobe32(qp.number << 8 | 1),
		.control.flags = MLX5_CONTROL_SIGNALLED,
	};

	put_be16(wqe.control.index, qp.sent++);
	put_be32(machine_at(cx->machine, qp.record + sizeof(u32)), qp.sent);
	for (u32 at = 0; at < size; at += 8)
		cx_write(cx, cx->uar * PAGE + MLX5_UAR_BLUEFLAME + at,
			 wqe.bytes + at, 8);
	run_for(1000);
	return cx_syndrome(cx);
}

TEST(only_a_whole_blueflame_copy_is_executed)
{
	cx = cx_create(NULL);
	loop_back();
	check_eq(write_copy(MLX5_BLOCK_SIZE), 0);
	check_eq(write_copy(MLX5_BLOCK_SIZE - 8), MLX5_LOCAL_OPERATION);
}

TEST(a_uar_reaches_only_its_own_queues)
{
	cx = cx_create(NULL);
	loop_back();
	cx->uar = cx_do(cx, MLX5_CMD_OP_ALLOC_UAR);
	send_nop();
	check(!cx_poll(cx));
	check_eq(trace_count("bad-doorbell"), 1);
}
