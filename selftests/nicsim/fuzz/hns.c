// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "fuzz/fuzz.h"
#include "tests/hns_rig.h"

static struct hip *rig;
static struct hip_qp qps[2];

static struct machine *start(struct input *input)
{
	static const enum hip_revision revisions[] = { HIP08, HIP09, HIP09_VF };
	enum hip_revision revision = take_element(input, revisions);
	bool is_datagram = take(input, 1) % 4 == 1;

	rig = hip_create(revision, NULL);
	for (int i = 0; i < 2; i++)
		qps[i] = hip_create_qp(rig, is_datagram ? HNS_SERVICE_UD :
							  HNS_SERVICE_RC);
	for (int i = 0; i < 2; i++)
		hip_connect(&qps[i], &qps[!i]);
	return rig->machine;
}

static void send_mail(struct input *input)
{
	u8 opcode = take(input, 1), tag = take(input, 1);

	memset(rig->in, 0, PAGE);
	if (opcode == HNS_MAIL_CREATE_CQ)
		hip_describe_cq(rig, tag);
	if (opcode == HNS_MAIL_CREATE_MR)
		hip_describe_mr(rig, tag << 8, &qps->sq, 1, 1);
	if (opcode == HNS_MAIL_MODIFY_QP) {
		if (tag > qps[1].number)
			hip_prepare_qp(rig, HNS_SERVICE_RC);
		hip_change(rig, HNS_QPC_STATE, take(input, 1) % 8);
	}
	spoil(input, rig->in, 2 * HNS_QPC_SIZE_HIP09);
	hip_prepare_post(rig, opcode, tag, rig->mailbox, take(input, 1));
	hip_submit(rig, &rig->roce_ring, HNS_OP_POST_MAILBOX, HIP_WRITE, 1);
}

static void send_command(struct input *input)
{
	u8 choices = take(input, 1);
	u32 count = 1 + (choices >> 4) % ARRAY_SIZE(rig->request);
	u16 opcode;

	if (choices & 1) {
		send_mail(input);
		return;
	}
	opcode = take(input, 2);
	spoil(input, rig->request, count * sizeof(*rig->request));
	hip_submit(rig, choices & 2 ? &rig->nic_ring : &rig->roce_ring, opcode,
		   choices & 4 ? HIP_READ : HIP_WRITE, count);
}

static void post_work(struct input *input)
{
	u8 choices = take(input, 1), opcode = take(input, 1) % 32;
	struct hip_qp *from = &qps[choices & 1], *to = &qps[~choices & 1];
	struct machine *machine = rig->machine;

	if (choices & 2) {
		hip_receive(to, PAGE, PAGE);
		spoil(input, machine_at(machine, to->rq), 4 * HNS_SGE_SIZE);
	}
	if (choices & 4)
		spoil(input, machine_at(machine, from->extra_sges),
		      4 * HNS_SGE_SIZE);
	spoil(input, hip_wqe(from, opcode, 0, take(input, 1)),
	      HNS_SEND_WQE_SIZE);
	hip_ring(from);
	if (choices & 8) {
		u8 kind = take(input, 1), number = take(input, 1);

		hip_doorbell(rig, kind, number, take(input, 4));
	}
}

const struct subject hns_subject = { start, send_command, post_work };
