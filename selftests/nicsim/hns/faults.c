// SPDX-License-Identifier: GPL-2.0
/* What hns makes of the faults that all models share. */
#include "hns/command.h"

#define FIELD(descriptor, name) HNS_CAP##descriptor##_##name
#define LIMIT(label, descriptor, name)                     \
	{ label, descriptor, FIELD(descriptor, name) >> 8, \
	  FIELD(descriptor, name) & 0xff }

static const struct limit limits[] = {
	LIMIT("send_sges", 0, SEND_SGES),
	LIMIT("inline_bytes", 0, INLINE_BYTES),
	LIMIT("receive_sges", 0, RECEIVE_SGES),
	LIMIT("srq_sges", 0, SRQ_SGES),
	LIMIT("aeq_vectors", 0, AEQ_VECTORS),
	LIMIT("send_wqe_size", 0, SEND_WQE_SIZE),
	LIMIT("cqe_size", 0, CQE_SIZE),
	LIMIT("mr_size", 1, MR_SIZE),
	LIMIT("sent_read_size", 1, SENT_READ_SIZE),
	LIMIT("cq_size", 1, CQ_SIZE),
	LIMIT("srq_size", 1, SRQ_SIZE),
	LIMIT("scc_size", 1, SCC_SIZE),
	LIMIT("mtu", 1, MTU),
	LIMIT("qp_size", 1, QP_SIZE),
	LIMIT("min_cqes", 1, MIN_CQES),
	LIMIT("min_wqes", 1, MIN_WQES),
	LIMIT("page_sizes", 1, PAGE_SIZES),
	LIMIT("pkeys", 1, PKEYS),
	LIMIT("doorbell_pages", 1, DOORBELL_PAGES),
	LIMIT("table_hops", 1, TABLE_HOPS),
	LIMIT("buffer_hops", 1, BUFFER_HOPS),
	LIMIT("log_pds", 2, LOG_PDS),
	LIMIT("log_cqs", 2, LOG_CQS),
	LIMIT("gids", 2, GIDS),
	LIMIT("log_cq_depth", 2, LOG_CQ_DEPTH),
	LIMIT("log_xrcds", 2, LOG_XRCDS),
	LIMIT("log_mrs", 2, LOG_MRS),
	LIMIT("log_qps", 2, LOG_QPS),
	LIMIT("reads", 2, READS),
	LIMIT("log_wq_depth", 2, LOG_WQ_DEPTH),
	LIMIT("log_srqs", 3, LOG_SRQS),
	LIMIT("rq_hops", 3, RQ_HOPS),
	LIMIT("sge_hops", 3, SGE_HOPS),
	LIMIT("sq_hops", 3, SQ_HOPS),
	LIMIT("log_srq_depth", 3, LOG_SRQ_DEPTH),
	LIMIT("log_ceq_depth", 3, LOG_CEQ_DEPTH),
	LIMIT("ceqs", 3, CEQS),
	LIMIT("log_aeq_depth", 3, LOG_AEQ_DEPTH),
	LIMIT("default_congestion", 3, DEFAULT_CONGESTION),
	LIMIT("reserved_pds", 3, RESERVED_PDS),
	LIMIT("reserved_qps", 3, RESERVED_QPS),
	LIMIT("reserved_uars", 3, RESERVED_UARS),
	LIMIT("reserved_mrs", 4, RESERVED_MRS),
	LIMIT("log_chunk_size", 4, LOG_CHUNK_SIZE),
	LIMIT("reserved_cqs", 4, RESERVED_CQS),
	LIMIT("reserved_srqs", 4, RESERVED_SRQS),
	{},
};

void hns_mislead(struct hns *hns)
{
	hns->roce.is_misled = true;
	hns->roce.leaks_excused = true;
}

void hns_misreport(struct hns *hns, struct hns_descriptor *capabilities)
{
	for (unsigned int i = 0; i < hns->nic.faults.misreport_count; i++) {
		const struct misreport *lie = &hns->nic.faults.misreports[i];
		const struct limit *limit = lie->limit;

		hns_set(capabilities[limit->reply].payload,
			HNS_BITS(limit->bit + limit->width - 1, limit->bit),
			lie->value);
		hns_mislead(hns);
	}
}

static void release_held(struct nic *nic)
{
	hns_mailbox_release(hns_of_nic(nic));
	hns_commands_release(hns_of_nic(nic));
}

/* Only the RoCE queue stops, so that the Ethernet driver can finish a reset. */
static void break_down(struct nic *nic, enum breakdown how)
{
	struct hns *hns = hns_of_nic(nic);

	hns->roce.leaks_excused = true;
	hns->roce.scc.was_interrupted = true;
	if (how == BREAKDOWN_ALL_ONES)
		return;

	timer_stop(&hns->command_delay);
	timer_stop(&hns->mailbox_delay);
	hns->roce.mailbox.held_count = 0;
	hns->state.has_crashed = true;
	if (how == BREAKDOWN_DEATH)
		return;
	if (!hns->state.nic_ring.depth)
		hns_reset(hns);
	else if (how == BREAKDOWN_CRASH)
		hns_reset_request(hns, HNS_MANAGEMENT_RESET);
	else
		hns_reset_request(hns, HNS_GLOBAL_RESET);
}

static u32 count_objects(struct nic *nic)
{
	const struct hns_roce *roce = &hns_of_nic(nic)->roce;
	u32 count = !!roce->aeq.depth;

	for (u32 i = 0; i < HNS_CEQS; i++)
		count += !!roce->ceqs[i].depth;
	for (u32 i = 0; i < HNS_QPS; i++)
		count += !!roce->qps[i];
	for (u32 i = 0; i < HNS_CQS; i++)
		count += !!roce->cqs[i];
	for (u32 i = 0; i < HNS_MRS; i++)
		count += !!roce->mrs[i];
	for (u32 i = 0; i < HNS_SRQS; i++)
		count += !!roce->srqs[i];
	return count;
}

const struct fault_ops hns_fault_ops = {
	.limits = limits,
	.release_commands = release_held,
	.break_down = break_down,
	.count_objects = count_objects,
};

void hns_faults_init(struct hns *hns)
{
	hns->nic.faults.commands = (struct faults){
		.command_name = hns_command_name,
		.opcode_limit = HNS_FAULTS_LIMIT,
		.default_status = HNS_RESULT_OTHER_ERROR,
	};
	hns->nic.faults.resets = hns->nic.faults.commands;
}
