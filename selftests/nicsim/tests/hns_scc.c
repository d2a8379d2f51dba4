// SPDX-License-Identifier: GPL-2.0
/* HIP08's rules for clearing congestion contexts. */
#include <string.h>

#include "tests/hns_rig.h"

static void check_stays_in_reset(struct hip *rig, u32 number)
{
	struct hip_qp qp = hip_prepare_qp(rig, HNS_SERVICE_RC);

	qp.number = number;
	check(hip_move(&qp, HNS_QP_INIT) != HNS_MAILBOX_OK);
	check_violation(rig->machine, "without its SCC context cleared");
}

static void check_interleaved(struct hip *rig, u16 opcode, u16 flags)
{
	check(hip_try(rig, opcode, flags, 1));
	check_violation(rig->machine, "interleaved");
}

TEST(a_qp_leaves_reset_once_its_clear_is_done)
{
	struct hip *rig = hip_create(HIP08, "scc-done-after=3");
	u8 *contexts =
		machine_at(rig->machine, rig->table_pages[HNS_SCC_TABLE]);
	struct hip_qp qp;

	memset(contexts, 0xff, PAGE);
	check_stays_in_reset(rig, 20);
	hip_scc_clear(rig, 20);
	check(!hip_scc_is_done(rig));
	check(!hip_scc_is_done(rig));
	check_stays_in_reset(rig, 20);
	check(hip_scc_is_done(rig));
	check(is_zero(contexts + 20 * HNS_SCC_SIZE_HIP08, HNS_SCC_SIZE_HIP08));
	check_eq(contexts[21 * HNS_SCC_SIZE_HIP08], 0xff);
	check_stays_in_reset(rig, 21);

	/* Going back to RESET needs no second clear. */
	qp = hip_prepare_qp(rig, HNS_SERVICE_RC);
	qp.number = 20;
	check_eq(hip_move(&qp, HNS_QP_INIT), HNS_MAILBOX_OK);
	check_eq(hip_move(&qp, HNS_QP_RESET), HNS_MAILBOX_OK);
	check_eq(hip_move(&qp, HNS_QP_INIT), HNS_MAILBOX_OK);
}

TEST(sequences_may_not_interleave)
{
	struct hip *rig = hip_create(HIP08, NULL);

	check_interleaved(rig, HNS_OP_SCC_CLEAR, HIP_WRITE);
	check_eq(hip_try(rig, HNS_OP_SCC_RESET_FLAG, HIP_WRITE, 1), 0);
	check_interleaved(rig, HNS_OP_SCC_RESET_FLAG, HIP_WRITE);
	check_interleaved(rig, HNS_OP_SCC_QUERY, HIP_READ);
	check_eq(hip_try(rig, HNS_OP_SCC_CLEAR, HIP_WRITE, 1), 0);
	check_interleaved(rig, HNS_OP_SCC_CLEAR, HIP_WRITE);
	check_interleaved(rig, HNS_OP_SCC_RESET_FLAG, HIP_WRITE);
	check(hip_scc_is_done(rig));
	check_interleaved(rig, HNS_OP_SCC_QUERY, HIP_READ);
}

TEST(a_clear_that_timed_out_counts_for_nobody)
{
	struct hip *rig = hip_create(HIP08, "scc-done-after=0");

	hip_scc_clear(rig, 20);
	for (int i = 0; i < 100; i++)
		check(!hip_scc_is_done(rig));
	hip_set(rig, "scc-done-after=1");
	hip_create_qp(rig, HNS_SERVICE_RC);
	check_stays_in_reset(rig, 20);
}

static struct hip *time_out_with_a_late_flag(void)
{
	struct hip *rig = hip_create(HIP08, "scc-late-done=on");

	hip_set(rig, "scc-done-after=0");
	hip_scc_clear(rig, 20);
	check(!hip_scc_is_done(rig));
	return rig;
}

TEST(a_late_flag_does_not_clear_the_next_qp)
{
	struct hip *rig = time_out_with_a_late_flag();
	struct hip_qp qp = hip_prepare_qp(rig, HNS_SERVICE_RC);

	hip_scc_clear(rig, qp.number);
	check(hip_scc_is_done(rig));
	check(hip_move(&qp, HNS_QP_INIT) != HNS_MAILBOX_OK);
	check_violation(rig->machine, "an abandoned clear set the flag");

	hip_set(rig, "scc-done-after=1");
	hip_create_qp(rig, HNS_SERVICE_RC);
}

TEST(waiting_for_a_late_flag_makes_it_harmless)
{
	struct hip *rig = time_out_with_a_late_flag();

	hip_set(rig, "scc-done-after=1");
	check(hip_scc_is_done(rig));
	hip_create_qp(rig, HNS_SERVICE_RC);
}

TEST(a_reused_number_needs_its_own_clear)
{
	struct hip *rig = hip_create(HIP08, NULL);
	struct hip_qp qp = hip_create_qp(rig, HNS_SERVICE_RC);

	check_eq(hip_move(&qp, HNS_QP_RESET), HNS_MAILBOX_OK);
	hip_change(rig, HNS_QPC_PD, HIP_PD + 1);
	check(hip_move(&qp, HNS_QP_INIT) != HNS_MAILBOX_OK);
	check_violation(rig->machine, "an earlier QP used the last clear");

	hip_scc_clear(rig, qp.number);
	check(hip_scc_is_done(rig));
	hip_change(rig, HNS_QPC_PD, HIP_PD + 1);
	check_eq(hip_move(&qp, HNS_QP_INIT), HNS_MAILBOX_OK);
}

TEST(after_a_fault_the_flag_may_be_read_with_no_clear)
{
	struct hip *rig = hip_create(HIP08, "fail-command=scc_clear");

	check_eq(hip_try(rig, HNS_OP_SCC_RESET_FLAG, HIP_WRITE, 1), 0);
	check(hip_try(rig, HNS_OP_SCC_CLEAR, HIP_WRITE, 1));
	check(!hip_scc_is_done(rig));
}

TEST(a_sequence_may_start_anew_after_a_fault)
{
	struct hip *rig = hip_create(HIP08, "fail-command=scc_query");

	hip_scc_clear(rig, 20);
	check(hip_try(rig, HNS_OP_SCC_QUERY, HIP_READ, 1));
	hip_create_qp(rig, HNS_SERVICE_RC);
}

TEST(without_flow_control_nothing_is_cleared)
{
	struct hip *rig = hip_create(HIP08, "no-cap=flow-control");
	struct hip_qp qp = hip_prepare_qp(rig, HNS_SERVICE_RC);

	check_eq(hip_move(&qp, HNS_QP_INIT), HNS_MAILBOX_OK);
	check(hip_try(rig, HNS_OP_SCC_RESET_FLAG, HIP_WRITE, 1));
	check_violation(rig->machine, "flow-control was not offered");
}
