// SPDX-License-Identifier: GPL-2.0
/* The commands of the RoCE queue. */
#include <string.h>

#include "hns/command.h"

#define ROCE_UDP_PORT	     4791
#define MAX_LINK_TABLE_DEPTH 4096

static bool firmware_version(struct hns_command *command)
{
	hns_set(command->payload, HNS_FIRMWARE_VERSION, HNS_FIRMWARE);
	return true;
}

static bool hardware_version(struct hns_command *command)
{
	hns_set(command->payload, HNS_HARDWARE_VERSION,
		command->hns->is_hip09 ? HNS_HARDWARE_HIP09 :
					 HNS_HARDWARE_HIP08);
	return true;
}

static bool set_globals(struct hns_command *command)
{
	u32 port = hns_get(command->payload, HNS_GLOBALS_UDP_PORT);

	return port == ROCE_UDP_PORT ||
	       hns_violation(command->hns, "RoCE does not use UDP port %u",
			     port);
}

/* The device's own scratch memory. The model only checks that it is there. */
static bool set_link_table(struct hns_command *command)
{
	u32 depth = hns_get(command->payload, HNS_LINK_TABLE_DEPTH);
	__le64 entries[MAX_LINK_TABLE_DEPTH];

	if (!depth || depth > MAX_LINK_TABLE_DEPTH)
		return hns_violation(command->hns, "it cannot have %u pages",
				     depth);
	if (!pci_dma_read(&command->hns->nic.pci, "the link table",
			  hns_get(command->payload, HNS_LINK_TABLE_ADDRESS),
			  entries, depth * sizeof(*entries)))
		return false;
	hns_trace_entry(command->hns, "the link table", 0, entries,
			depth * sizeof(*entries));
	return true;
}

static bool congestion_parameters(struct hns_command *command)
{
	u32 algorithm = command->opcode - HNS_OP_CONGESTION_PARAMETERS;
	struct hns_roce *roce = &command->hns->roce;

	if (command->reads)
		memcpy(command->payload, roce->congestion[algorithm],
		       sizeof(roce->congestion[algorithm]));
	else
		memcpy(roce->congestion[algorithm], command->payload,
		       sizeof(roce->congestion[algorithm]));
	return true;
}

static void put_counter(struct hns_command *command, enum hns_counter counter,
			u64 value)
{
	u32 start = counter % HNS_COUNTERS_PER_DESCRIPTOR * 64;

	hns_set(command->descriptors[counter / HNS_COUNTERS_PER_DESCRIPTOR]
			.payload,
		HNS_BITS(start + 63, start), value);
}

static bool counters(struct hns_command *command)
{
	const struct hns *hns = command->hns;
	const struct port_counters *port = &hns->port.counters;

	put_counter(command, HNS_COUNT_RECEIVED, port->received.count);
	put_counter(command, HNS_COUNT_RECEIVE_ERRORS, port->drops);
	put_counter(command, HNS_COUNT_SENT, port->transmitted.count);
	put_counter(command, HNS_COUNT_CQES, hns->roce.cqes);
	put_counter(command, HNS_COUNT_CQ_EVENTS, hns->roce.cq_events);
	return true;
}

#define READS  HNS_ONLY_READS
#define WRITES HNS_ONLY_WRITES
#define HIP08  HNS_ONLY_HIP08
#define HIP09  HNS_ONLY_HIP09
#define PF     HNS_ONLY_PF
#define VF     HNS_ONLY_VF
#define NEEDED HNS_NEEDED_TO_FREE

#define ROW(code, label, function, flags, count) \
	{ .opcode = HNS_OP_##code,               \
	  .name = (label),                       \
	  .execute = (function),                 \
	  .rules = (flags),                      \
	  .descriptors = (count) }

const struct hns_command_type hns_roce_commands[] = {
	ROW(FIRMWARE_VERSION, "firmware_version", firmware_version, READS, 1),
	ROW(HARDWARE_VERSION, "hardware_version", hardware_version, READS, 1),
	ROW(FUNCTIONS, "functions", hns_functions, READS | HIP09 | PF, 1),
	ROW(SET_GLOBALS, "set_globals", set_globals, WRITES | PF, 1),
	ROW(SWITCH, "switch", hns_switch, PF, 1),
	ROW(CAPABILITIES, "capabilities", hns_capabilities, READS | PF, 0),
	ROW(VF_CAPABILITIES, "vf_capabilities", hns_capabilities, READS | VF,
	    0),
	ROW(RESOURCES, "resources", hns_resources, READS | PF, 2),
	ROW(VF_RESOURCES, "vf_resources", hns_resources, READS | VF, 2),
	ROW(TIMER_RESOURCES, "timer_resources", hns_timer_resources, READS | PF,
	    1),
	ROW(ASSIGN_RESOURCES, "assign_resources", hns_assign_resources,
	    WRITES | PF, 2),
	ROW(QP_SHARE, "qp_share", hns_qp_share, HIP09, 1),
	ROW(SET_GEOMETRY, "set_geometry", hns_set_geometry, WRITES, 1),
	ROW(SET_ENTRY_SIZE, "set_entry_size", hns_set_entry_size,
	    WRITES | HIP09 | PF, 1),
	ROW(CLEAR_DOORBELL_LIST, "clear_doorbell_list", NULL, WRITES, 1),
	ROW(SET_LINK_TABLE, "set_link_table", set_link_table, WRITES | PF, 2),
	ROW(SET_GID, "set_gid", hns_set_gid, WRITES | HIP08, 1),
	ROW(SET_MAC, "set_mac", hns_set_mac, WRITES | HIP08, 1),
	ROW(SET_ADDRESS, "set_address", hns_set_address, WRITES | HIP09, 2),
	ROW(SET_ADDRESS_PAGE, "set_address_page", hns_address_page, HIP09, 1),
	ROW(POST_MAILBOX, "post_mailbox", hns_post_mailbox, WRITES | NEEDED, 1),
	ROW(MAILBOX_STATUS, "mailbox_status", hns_mailbox_status,
	    READS | NEEDED, 1),
	ROW(SCC_RESET_FLAG, "scc_reset_flag", hns_scc_reset_flag,
	    WRITES | HIP08, 1),
	ROW(SCC_CLEAR, "scc_clear", hns_scc_clear, WRITES | HIP08, 1),
	ROW(SCC_QUERY, "scc_query", hns_scc_query, READS | HIP08, 1),
	ROW(COUNTERS, "counters", counters, READS | HIP09 | PF,
	    HNS_COUNTER_DESCRIPTORS),
	ROW(CLEAR_FUNCTION, "clear_function", hns_clear_function, NEEDED, 1),
	ROW(ECC_ERROR, "ecc_error", hns_ecc_error, READS | HIP09, 1),
	{ HNS_OP_CONGESTION_PARAMETERS, "congestion_parameters",
	  congestion_parameters, HIP09 | PF, 1, HNS_CONGESTION_COUNT - 1 },
	{},
};
