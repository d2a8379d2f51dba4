// SPDX-License-Identifier: GPL-2.0
/* What EFA makes of the faults that all models share. */
#include <string.h>

#include "efa/efa.h"

#define LIMIT(feature, layout, member)                       \
	{ #member, EFA_FEATURE_##feature,                    \
	  8 * offsetof(struct efa_feature_##layout, member), \
	  8 * sizeof(((struct efa_feature_##layout *)0)->member) }
#define QUEUES(member) LIMIT(QUEUES, queues, member)

static const struct limit limits[] = {
	LIMIT(DEVICE, device, features),
	LIMIT(DEVICE, device, page_sizes),
	LIMIT(DEVICE, device, admin_version),
	LIMIT(DEVICE, device, doorbell_bar),
	LIMIT(DEVICE, device, caps),
	LIMIT(DEVICE, device, max_rdma_size),
	LIMIT(DEVICE, device, link_gbps),
	QUEUES(max_qp),
	QUEUES(max_sq_depth),
	QUEUES(max_inline),
	QUEUES(max_rq_depth),
	QUEUES(max_cq),
	QUEUES(max_cq_depth),
	QUEUES(sub_cqs),
	QUEUES(min_sq_depth),
	QUEUES(max_send_sge),
	QUEUES(max_recv_sge),
	QUEUES(max_mr),
	QUEUES(max_mr_pages),
	QUEUES(max_pd),
	QUEUES(max_ah),
	QUEUES(max_llq_bytes),
	QUEUES(max_rdma_sge),
	QUEUES(max_tx_batch),
	LIMIT(NETWORK, network, mtu),
	LIMIT(AENQ, aenq, supported),
	LIMIT(EVENT_QUEUES, event_queues, max_eq),
	LIMIT(EVENT_QUEUES, event_queues, max_eq_depth),
	{},
};

void efa_mislead(struct efa *efa)
{
	efa->state.is_misled = true;
	efa->state.leaks_excused = true;
}

void efa_misreport(struct efa *efa, enum efa_feature feature, u8 *reply)
{
	for (unsigned int i = 0; i < efa->nic.faults.misreport_count; i++) {
		const struct misreport *lie = &efa->nic.faults.misreports[i];
		__le64 value = htole64(lie->value);

		if (lie->limit->reply != feature)
			continue;
		memcpy(reply + lie->limit->bit / 8, &value,
		       lie->limit->width / 8);
		efa_mislead(efa);
	}
}

static void release_held(struct nic *nic)
{
	efa_admin_release_held(efa_of_nic(nic));
}

static void break_down(struct nic *nic, enum breakdown how)
{
	struct efa *efa = efa_of_nic(nic);

	if (how == BREAKDOWN_CRASH)
		efa_aenq_post(efa, EFA_AENQ_FATAL);
	if (how == BREAKDOWN_RESTART)
		efa_reset(efa);
	if (how != BREAKDOWN_ALL_ONES) {
		efa_admin_discard(efa);
		efa->state.has_stopped = true;
	}
	efa->state.leaks_excused = true;
}

static u32 count_objects(struct nic *nic)
{
	u32 count = 0;

	for (int kind = 0; kind < EFA_KIND_COUNT; kind++)
		count += efa_of_nic(nic)->objects[kind].used;
	return count;
}

const struct fault_ops efa_fault_ops = {
	.limits = limits,
	.release_commands = release_held,
	.break_down = break_down,
	.count_objects = count_objects,
};

void efa_faults_init(struct efa *efa)
{
	efa->nic.faults.commands = (struct faults){
		.command_name = efa_command_name,
		.opcode_limit = UINT8_MAX + 1,
		.default_status = EFA_ADMIN_UNKNOWN_ERROR,
	};
}
