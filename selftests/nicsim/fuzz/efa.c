// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "fuzz/fuzz.h"
#include "tests/efa_rig.h"

static struct rig *rig;
static struct endpoint ends[2];

static struct machine *start(struct input *input)
{
	rig = rig_open("page-budget=100000");
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		ends[i] = endpoint_open(rig, rig);
	return rig->machine;
}

static void send_command(struct input *input)
{
	union {
		struct efa_cmd_create_qp qp;
		struct efa_cmd_create_cq cq;
		struct efa_cmd_create_eq eq;
		struct efa_cmd_reg_mr mr;
		u8 bytes[sizeof(((struct efa_aq_wide_entry *)0)->payload)];
	} payload = { .bytes = {} };
	u8 opcode = take(input, 1) % 32, flags = take(input, 1) & ~1;

	if (opcode == EFA_OP_CREATE_QP)
		payload.qp = rig_qp_command(rig, ends->cq.cqn);
	if (opcode == EFA_OP_CREATE_CQ)
		payload.cq = rig_cq_command(rig);
	if (opcode == EFA_OP_CREATE_EQ)
		payload.eq = rig_eq_command(rig);
	if (opcode == EFA_OP_REG_MR)
		payload.mr = rig_mr_command(rig);
	spoil(input, &payload, sizeof(payload));
	rig_stage(rig, opcode, flags, payload.bytes, sizeof(payload.bytes));
	rig_ring(rig);
}

static void post_work(struct input *input)
{
	u8 choices = take(input, 1);
	struct endpoint *from = &ends[choices & 1], *to = &ends[~choices & 1];
	struct efa_recv_descriptor descriptor = { to->buffer, 0, PAGE,
						  to->mr.lkey | EFA_RECV_FIRST |
							  EFA_RECV_LAST };
	struct efa_send_wqe wqe =
		(choices & 2 ? endpoint_send_wqe :
			       endpoint_write_wqe)(from, to, take(input, 1));

	if (choices & 4) {
		spoil(input, &descriptor, sizeof(descriptor));
		endpoint_post_descriptor(to, descriptor);
	}
	spoil(input, &wqe, EFA_WQE_SIZE);
	endpoint_post_send(from, wqe);
	if (choices & 8) {
		u32 offset = take(input, 2) * sizeof(u32);

		rig_write(rig, EFA_BAR_DOORBELLS, offset, take(input, 4));
	}
}

const struct subject efa_subject = { start, send_command, post_work };
