// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded random input for the EFA model. Most of it is valid input with a few
 * bits flipped, which gets much further than noise does. The sanitizers watch.
 */
#include <string.h>

#include "tests/efa_rig.h"

static void flip_bits(void *data, size_t size)
{
	for (u32 flips = random_below(4); flips; flips--)
		((u8 *)data)[random_below(size)] ^= BIT(random_below(8));
}

/* Whatever came before, a reset gives a device that works. */
static void check_recovers(struct rig *rig)
{
	struct endpoint end;

	rig_probe(rig, 128);
	rig->machine->host.violations = 0;
	rig->pd = rig_alloc(rig, EFA_OP_ALLOC_PD);
	rig->uar = rig_alloc(rig, EFA_OP_ALLOC_UAR);
	end = endpoint_open(rig, rig);
	check_eq(endpoint_run(&end, endpoint_write_wqe(&end, &end, 8)),
		 EFA_IO_OK);
}

#define SAMPLE(name, value) { EFA_OP_##name, &(value), sizeof(value) }

static unsigned int mutate_commands(struct rig *rig, const struct endpoint *end)
{
	struct efa_cmd_create_qp qp = rig_qp_command(rig, end->cq.cqn);
	struct efa_cmd_create_cq cq = rig_cq_command(rig);
	struct efa_cmd_create_eq eq = rig_eq_command(rig);
	struct efa_cmd_reg_mr mr = rig_mr_command(rig);
	struct efa_cmd_modify_qp modify = { .mask = EFA_MODIFY_STATE,
					    .handle = end->qp.handle,
					    .state = EFA_QP_SQD };
	struct efa_cmd_create_ah ah = { .pd = rig->pd };
	struct efa_cmd_destroy_ah no_ah = { end->ah, rig->pd };
	struct efa_cmd_feature feature = {
		.feature = EFA_FEATURE_HOST_INFO,
		.buffer = { sizeof(struct efa_host_info), end->buffer }
	};
	struct efa_cmd_feature device = { .feature = EFA_FEATURE_DEVICE };
	struct efa_cmd_get_stats stats = {};
	u16 eqn = EFA_EQ_BASE;
	const struct {
		u8 opcode;
		const void *payload;
		size_t size;
	} samples[] = {
		SAMPLE(CREATE_QP, qp),
		SAMPLE(CREATE_CQ, cq),
		SAMPLE(CREATE_EQ, eq),
		SAMPLE(REG_MR, mr),
		SAMPLE(MODIFY_QP, modify),
		SAMPLE(CREATE_AH, ah),
		SAMPLE(DESTROY_AH, no_ah),
		SAMPLE(SET_FEATURE, feature),
		SAMPLE(GET_FEATURE, device),
		SAMPLE(GET_STATS, stats),
		SAMPLE(DESTROY_QP, end->qp.handle),
		SAMPLE(QUERY_QP, end->qp.handle),
		SAMPLE(DESTROY_CQ, end->cq.cqn),
		SAMPLE(DEREG_MR, end->mr.lkey),
		SAMPLE(DESTROY_EQ, eqn),
		SAMPLE(DEALLOC_PD, rig->pd),
		SAMPLE(DEALLOC_UAR, rig->uar),
	};
	unsigned int accepted = 0;

	for (int i = 0; i < 200; i++) {
		size_t pick = random_below(ARRAY_SIZE(samples));
		u8 flags = random_below(4) ? 0 :
					     random_below(4) * EFA_AQ_BUFFER;
		u8 payload[60];

		memcpy(payload, samples[pick].payload, samples[pick].size);
		flip_bits(payload, samples[pick].size);
		accepted += !rig_execute(rig, samples[pick].opcode, flags,
					 payload, samples[pick].size);
		run_for(0);
	}
	return accepted;
}

TEST(commands_always_complete)
{
	struct rig *rig = rig_open("page-budget=100000");
	unsigned int accepted = 0;

	for (int round = 0; round < 100; round++) {
		struct endpoint end = endpoint_open(rig, rig);

		accepted += mutate_commands(rig, &end);
		check_recovers(rig);
	}
	check(accepted > 2000);
}

TEST(register_writes_do_no_harm)
{
	struct rig *rig = rig_open(NULL);

	for (int round = 0; round < 200; round++) {
		for (int i = 0; i < 100; i++) {
			u32 values[] = { random_below(40),
					 random_below(BIT(32)), 0x400020,
					 RAM_BASE >> 32 };

			rig_write(rig, EFA_BAR_REGS, 4 * random_below(30),
				  values[random_below(ARRAY_SIZE(values))]);
		}
		check(rig->machine->host.violations);
		check_recovers(rig);
	}
}

static void misbehave(struct endpoint *from, struct endpoint *to)
{
	struct efa_recv_descriptor descriptor = { to->buffer, 0, PAGE,
						  to->mr.lkey | EFA_RECV_FIRST |
							  EFA_RECV_LAST };
	u32 doorbells[] = { from->qp.sq_doorbell, from->qp.rq_doorbell,
			    from->cq.doorbell, 4 * random_below(16 * KIB) };
	struct efa_send_wqe wqe;

	flip_bits(&descriptor, sizeof(descriptor));
	endpoint_post_descriptor(to, descriptor);

	wqe = (random_below(2) ? endpoint_send_wqe : endpoint_write_wqe)(
		from, to, random_below(PAGE));
	if (!random_below(3))
		wqe.control ^= random_below(64) &
			       (EFA_WQE_HAS_IMMEDIATE | EFA_WQE_IS_INLINE |
				EFA_IO_READ | EFA_IO_WRITE);
	flip_bits(&wqe, EFA_WQE_SIZE);
	endpoint_post_send(from, wqe);

	if (!random_below(8))
		rig_write(from->rig, EFA_BAR_DOORBELLS,
			  doorbells[random_below(ARRAY_SIZE(doorbells))],
			  random_below(2 * RIG_DEPTH));
	rig_move_qp(from->rig, from->qp.handle, EFA_QP_RTS, EFA_QP_RTS);
	run_for(random_below(2 * RETRY_DELAY_US));
}

TEST(applications_cause_no_violation_and_reach_nothing_else)
{
	struct rig *rig = rig_open(NULL);

	for (int round = 0; round < 400; round++) {
		u64 guards[2];
		struct endpoint a, b;

		/* An endpoint's buffer is the last page that it allocates. */
		a = endpoint_open(rig, rig);
		guards[0] = machine_alloc(rig->machine, PAGE);
		b = endpoint_open(rig, rig);
		guards[1] = machine_alloc(rig->machine, PAGE);
		memset(machine_at(rig->machine, a.buffer), 0xaa, PAGE);
		for (int i = 0; i < 20; i++) {
			misbehave(&a, &b);
			misbehave(&b, &a);
		}
		check_eq(rig->machine->host.violations, 0);
		check(is_zero(machine_at(rig->machine, guards[0]), PAGE));
		check(is_zero(machine_at(rig->machine, guards[1]), PAGE));
		check_recovers(rig);
	}
}
