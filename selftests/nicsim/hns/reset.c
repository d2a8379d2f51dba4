// SPDX-License-Identifier: GPL-2.0
/*
 * Resets. One is first requested, and shows in the registers. The device goes on
 * working until the Ethernet driver says that it is ready.
 */
#include <stdlib.h>
#include <string.h>

#include "hns/hns.h"

void hns_check_no_objects(struct hns *hns, const char *when)
{
	const struct hns_roce *roce = &hns->roce;
	u32 qps = 0, cqs = 0, mrs = 0, srqs = 0;

	/* The in-tree driver never takes QP1 back to RESET. */
	for (u32 i = 0; i < HNS_QPS; i++)
		qps += roce->qps[i] && i != HNS_GSI_NUMBER;
	for (u32 i = 0; i < HNS_CQS; i++)
		cqs += !!roce->cqs[i];
	for (u32 i = 0; i < HNS_MRS; i++)
		mrs += !!roce->mrs[i];
	for (u32 i = 0; i < HNS_SRQS; i++)
		srqs += !!roce->srqs[i];
	if (qps || cqs || mrs || srqs)
		hns_unless_excused(
			hns, "%u QPs, %u CQs, %u MRs and %u SRQs are left %s",
			qps, cqs, mrs, srqs, when);
}

void hns_roce_clear(struct hns *hns)
{
	timer_stop(&hns->mailbox_delay);
	for (u32 i = 0; i < HNS_QPS; i++)
		hns_qp_free(hns, i);
	for (u32 i = 0; i < HNS_CQS; i++)
		free(hns->roce.cqs[i]);
	for (u32 i = 0; i < HNS_MRS; i++)
		hns_mr_free(hns, i);
	for (u32 i = 0; i < HNS_SRQS; i++)
		free(hns->roce.srqs[i]);
	memset(&hns->roce, 0, sizeof(hns->roce));
	hns->roce.mailbox.status = HNS_MAILBOX_OK;
	hns->port.counters = (struct port_counters){};
}

void hns_reset(struct hns *hns)
{
	timer_stop(&hns->command_delay);
	hns_roce_clear(hns);
	memset(&hns->state, 0, sizeof(hns->state));
	if (!hns->is_vf)
		memset(hns->filters, 0, sizeof(hns->filters));
}

void hns_reset_request(struct hns *hns, enum hns_reset_kind kind)
{
	bool is_global = kind == HNS_GLOBAL_RESET;

	/* A driver that sees it coming stops wherever it is. */
	hns->roce.scc.was_interrupted = true;
	if (kind == HNS_FUNCTION_RESET) {
		*hns_control(hns, HNS_REG_FUNCTION_RESET) |= 1;
		return;
	}
	if (hns->is_vf) {
		*hns_control(hns, HNS_REG_FUNCTION_RESET) |=
			HNS_VF_GLOBAL_RESET;
		hns_vf_interrupt(hns, HNS_VF_HAS_RESET);
		return;
	}
	*hns_control(hns, HNS_REG_CHIP_RESET) |=
		is_global ? HNS_CHIP_RESET_GLOBAL : HNS_CHIP_RESET_MANAGEMENT;
	*hns_control(hns, HNS_REG_MISC_STATUS) |=
		is_global ? HNS_MISC_GLOBAL_RESET : HNS_MISC_MANAGEMENT_RESET;
	hns_nic_interrupt(hns, HNS_MISC_VECTOR);
}

void hns_reset_if_due(struct hns *hns, unsigned int opcode)
{
	if (faults_check(&hns->nic.faults.resets, opcode).kind == FAULT_RESET)
		hns_reset_request(hns, HNS_GLOBAL_RESET);
}

void hns_reset_handshake(struct hns *hns)
{
	u32 misc_enabled = *hns_control(hns, HNS_REG_MISC_ENABLE);
	u32 function = *hns_control(hns, HNS_REG_FUNCTION_RESET);
	u32 chip = *hns_control(hns, HNS_REG_CHIP_RESET);
	const char *reason = "function";

	if (chip)
		reason = chip & HNS_CHIP_RESET_MANAGEMENT ? "management" :
							    "global";
	else if (function & HNS_VF_GLOBAL_RESET)
		reason = "global";
	else if (!function)
		return;
	trace_string(host_begin_event(hns->host, "reset"), "reason", reason);
	trace_end(hns->host->trace);
	hns_reset(hns);
	/* hclge does not enable it again after a function reset. */
	*hns_control(hns, HNS_REG_MISC_ENABLE) = misc_enabled;
}
