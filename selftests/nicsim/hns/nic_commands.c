// SPDX-License-Identifier: GPL-2.0
/* The commands of the Ethernet queue. */
#include "hns/command.h"

#define PACKET_BUFFER_UNITS 0x2000
#define TRAFFIC_CLASSES	    4
#define MAC_STATISTICS	    87
#define FLOW_RULES	    128
#define FLOW_COUNTERS	    16
/* The fewest descriptors of error status that hclge accepts. */
#define CHIP_ERROR_DESCRIPTORS	   10
#define FUNCTION_ERROR_DESCRIPTORS 4

static struct hns_ethernet *ethernet_of(const struct hns_command *command)
{
	return &command->hns->state.ethernet;
}

static bool version(struct hns_command *command)
{
	hns_set(command->payload, HNS_FIRMWARE_VERSION, HNS_FIRMWARE);
	if (command->hns->is_hip09)
		hns_set(command->payload, HNS_NIC_FEATURES,
			HNS_NIC_FEATURES_HIP09);
	return true;
}

static bool reset(struct hns_command *command)
{
	if (hns_get(command->payload, HNS_RESET_FUNCTION))
		hns_reset_request(command->hns, HNS_FUNCTION_RESET);
	if (!hns_get(command->payload, HNS_RESET_QUEUES))
		return true;

	hns_reset_queues(command->hns);
	hns_set(command->payload, HNS_RESET_QUEUES_DONE, 1);
	return true;
}

static bool function_status(struct hns_command *command)
{
	hns_set(command->payload, HNS_STATUS_IS_MAIN, 1);
	hns_set(command->payload, HNS_STATUS_IS_READY, 1);
	return true;
}

static bool resources(struct hns_command *command)
{
	hns_set(command->payload, HNS_OWN_QUEUES, HNS_NIC_QUEUES);
	hns_set(command->payload, HNS_OWN_PACKET_BUFFER, PACKET_BUFFER_UNITS);
	hns_set(command->payload, HNS_OWN_NIC_VECTORS, HNS_NIC_VECTORS);
	hns_set(command->payload, HNS_OWN_ROCE_VECTORS, HNS_ROCE_VECTORS);
	hns_set(command->payload, HNS_OWN_FUNCTIONS, 1);
	return true;
}

static bool vf_resources(struct hns_command *command)
{
	hns_set(command->payload, HNS_VF_FIRST_ROCE_VECTOR, HNS_NIC_VECTORS);
	hns_set(command->payload, HNS_VF_VECTORS, HNS_ROCE_VECTORS);
	return true;
}

static bool configuration(struct hns_command *command)
{
	__le32 *second = command->descriptors[1].payload;
	__le32 *first = command->payload;

	hns_set(first, HNS_CONFIG0_CLASSES, TRAFFIC_CLASSES);
	hns_set(first, HNS_CONFIG0_RING_DEPTH, HNS_FRAME_RING_DEPTH);
	hns_set(first, HNS_CONFIG0_MEDIUM, HNS_MEDIUM_FIBRE);
	hns_set(first, HNS_CONFIG0_BUFFER_SIZE, HNS_FRAME_BUFFER_SIZE);
	hns_set(first, HNS_CONFIG0_MAC, hns_factory_mac(command->hns));
	hns_set(first, HNS_CONFIG0_SPEED, HNS_SPEED_25G);
	hns_set(first, HNS_CONFIG0_RSS_QUEUES, HNS_NIC_QUEUES);
	hns_set(second, HNS_CONFIG1_SPEEDS, HNS_SPEEDS_10G_25G);
	hns_set(second, HNS_CONFIG1_FILTERS, HNS_UNICAST_FILTERS);
	return true;
}

static bool vfs_ready(struct hns_command *command)
{
	hns_set(command->payload, HNS_VFS_ARE_READY, 1);
	return true;
}

static bool statistics_count(struct hns_command *command)
{
	hns_set(command->payload, HNS_STATISTICS_COUNT, MAC_STATISTICS);
	return true;
}

static bool mac_mode(struct hns_command *command)
{
	bool *enabled = &ethernet_of(command)->mac_enabled;

	if (command->reads) {
		hns_set(command->payload, HNS_MAC_TRANSMITS, *enabled);
		hns_set(command->payload, HNS_MAC_RECEIVES, *enabled);
	} else {
		*enabled = hns_get(command->payload, HNS_MAC_TRANSMITS) &&
			   hns_get(command->payload, HNS_MAC_RECEIVES);
	}
	return true;
}

static bool link_status(struct hns_command *command)
{
	hns_set(command->payload, HNS_LINK_IS_UP, hns_link_is_up(command->hns));
	return true;
}

static bool frame_size(struct hns_command *command)
{
	ethernet_of(command)->max_frame =
		hns_get(command->payload, HNS_MAX_FRAME);
	return true;
}

static bool loopback(struct hns_command *command)
{
	hns_set(command->payload, HNS_LOOPBACK_DONE, command->reads);
	hns_set(command->payload, HNS_LOOPBACK_WORKED, command->reads);
	return true;
}

static bool enable_queue(struct hns_command *command)
{
	u32 index = hns_get(command->payload, HNS_ENABLE_QUEUE);

	if (index >= HNS_NIC_QUEUES)
		return hns_violation(command->hns, "there is no queue %u",
				     index);
	hns_queue_write(command->hns, &ethernet_of(command)->queues[index],
			HNS_QUEUE_ENABLE,
			hns_get(command->payload, HNS_ENABLE_QUEUE_ON));
	return true;
}

static bool promiscuous(struct hns_command *command)
{
	ethernet_of(command)->is_promiscuous =
		hns_get(command->payload, HNS_PROMISCUOUS_UNICAST);
	return true;
}

/* All multicast frames pass, so only unicast addresses are kept. */
static bool filter(struct hns_command *command)
{
	u64 mac = hns_get(command->payload, HNS_FILTER_MAC);
	enum hns_filter_answer answer = HNS_FILTER_DONE;
	u64 *slot = hns_find_filter(command->hns, mac);

	if (command->reads || command->opcode == HNS_NIC_REMOVE_FILTER) {
		if (!slot)
			answer = HNS_FILTER_ABSENT;
		else if (!command->reads)
			*slot = 0;
	} else if (!slot && !(mac & 1)) {
		slot = hns_find_filter(command->hns, 0);
		if (slot)
			*slot = mac;
		else
			answer = HNS_FILTER_FULL;
	}
	hns_set(command->payload, HNS_FILTER_ANSWER, answer);
	return true;
}

static bool filter_space(struct hns_command *command)
{
	hns_set(command->payload, HNS_FILTER_SPACE_GRANTED,
		HNS_UNICAST_FILTERS);
	return true;
}

static bool flow_space(struct hns_command *command)
{
	hns_set(command->payload, HNS_FLOW_RULES, FLOW_RULES);
	hns_set(command->payload, HNS_FLOW_COUNTERS, FLOW_COUNTERS);
	return true;
}

static bool map_vector(struct hns_command *command)
{
	u32 vector = hns_get(command->payload, HNS_MAP_VECTOR);
	u32 count = hns_get(command->payload, HNS_MAP_COUNT);

	if (count > HNS_MAP_MAX_RINGS)
		return hns_violation(command->hns, "it cannot name %u rings",
				     count);
	for (u32 i = 0; i < count; i++) {
		if (!hns_map_ring(
			    command->hns,
			    hns_get(command->payload, HNS_MAP_QUEUE(i)),
			    hns_get(command->payload, HNS_MAP_IS_RECEIVE(i)),
			    vector, command->opcode == HNS_NIC_MAP_VECTOR))
			return false;
	}
	return true;
}

static bool error_sizes(struct hns_command *command)
{
	hns_set(command->payload, HNS_ERRORS_OF_CHIP, CHIP_ERROR_DESCRIPTORS);
	hns_set(command->payload, HNS_ERRORS_OF_FUNCTION,
		FUNCTION_ERROR_DESCRIPTORS);
	return true;
}

static bool module(struct hns_command *command)
{
	hns_set(command->payload, HNS_MODULE_MBPS, HNS_LINK_MBPS);
	hns_set(command->payload, HNS_MODULE_SPEEDS, HNS_SPEEDS_10G_25G);
	return true;
}

#define SINGLE(code, function)   \
	{ .opcode = (code),      \
	  .name = #function,     \
	  .execute = (function), \
	  .descriptors = 1 }

/* Tuning, statistics and error status. Writes have no effect, reads give zero. */
#define INERT(first, last, subject) \
	{ .opcode = (first),        \
	  .name = (subject),        \
	  .more_opcodes = (last) - (first) }

const struct hns_command_type hns_nic_commands[] = {
	SINGLE(HNS_NIC_VERSION, version),
	SINGLE(HNS_NIC_RESET, reset),
	SINGLE(HNS_NIC_FUNCTION_STATUS, function_status),
	SINGLE(HNS_NIC_RESOURCES, resources),
	SINGLE(HNS_NIC_VFS_READY, vfs_ready),
	SINGLE(HNS_NIC_STATISTICS_COUNT, statistics_count),
	SINGLE(HNS_NIC_MAC_MODE, mac_mode),
	SINGLE(HNS_NIC_LINK, link_status),
	SINGLE(HNS_NIC_FRAME_SIZE, frame_size),
	SINGLE(HNS_NIC_LOOPBACK, loopback),
	SINGLE(HNS_NIC_ENABLE_QUEUE, enable_queue),
	SINGLE(HNS_NIC_PROMISCUOUS, promiscuous),
	SINGLE(HNS_NIC_FILTER_SPACE, filter_space),
	SINGLE(HNS_NIC_FLOW_SPACE, flow_space),
	SINGLE(HNS_NIC_MAP_VECTOR, map_vector),
	SINGLE(HNS_NIC_ERROR_SIZES, error_sizes),
	SINGLE(HNS_NIC_MODULE, module),
	{ HNS_NIC_VF_RESOURCES, "vf_resources", vf_resources, HNS_ONLY_VF,
	  .descriptors = 1 },
	{ HNS_NIC_ASK_PF, "ask_pf", hns_ask_pf, HNS_ONLY_VF, .descriptors = 1 },
	{ HNS_NIC_UNMAP_VECTOR, "unmap_vector", map_vector, .descriptors = 1 },
	{ HNS_NIC_CONFIGURATION, "configuration", configuration,
	  .descriptors = 2 },
	{ .opcode = HNS_NIC_FILTER, .name = "filter", .execute = filter },
	{ HNS_NIC_REMOVE_FILTER, "remove_filter", filter, .descriptors = 1 },

	INERT(0x0021, 0x0021, "reset_status"),
	INERT(0x0026, 0x0026, "reset_done"),
	INERT(0x0032, 0x0032, "mac_statistics"),
	INERT(0x0034, 0x0034, "mac_statistics"),
	INERT(0x0050, 0x0050, "specifications"),
	INERT(0x0309, 0x0309, "speed"),
	INERT(0x030e, 0x030e, "error_reporting"),
	INERT(0x0310, 0x0312, "error_reporting"),
	INERT(0x031a, 0x031a, "error_correction"),
	INERT(0x0701, 0x0704, "pause"),
	INERT(0x0709, 0x070a, "priorities"),
	INERT(0x0804, 0x0815, "scheduler"),
	INERT(0x0829, 0x0829, "error_reporting"),
	INERT(0x0843, 0x0843, "scheduler"),
	INERT(0x0901, 0x0905, "packet_buffers"),
	INERT(0x0989, 0x0989, "error_reporting"),
	INERT(0x098c, 0x098c, "error_reporting"),
	INERT(0x0a01, 0x0a01, "queue_owner"),
	INERT(0x0b03, 0x0b03, "queue_statistics"),
	INERT(0x0b13, 0x0b13, "queue_statistics"),
	INERT(0x0b40, 0x0b42, "error_reporting"),
	INERT(0x0c01, 0x0c01, "segmentation"),
	INERT(0x0c10, 0x0c10, "aggregation"),
	INERT(0x0d01, 0x0d02, "rss"),
	INERT(0x0d07, 0x0d08, "rss"),
	INERT(0x0f01, 0x0f02, "vlan_offload"),
	INERT(0x1002, 0x1003, "vlan_types"),
	INERT(0x1010, 0x1010, "management_filter"),
	INERT(0x1033, 0x1033, "switch"),
	INERT(0x1100, 0x1102, "vlan_filter"),
	INERT(0x1200, 0x1200, "flow_director"),
	INERT(0x1202, 0x1204, "flow_director"),
	INERT(0x1207, 0x1207, "flow_director"),
	INERT(0x1505, 0x1505, "error_reporting"),
	INERT(0x1514, 0x1515, "error_status"),
	INERT(0x1580, 0x1580, "error_reporting"),
	INERT(0x1581, 0x1581, "error_status"),
	INERT(0x1803, 0x1803, "error_reporting"),
	INERT(0x1806, 0x1806, "error_reporting"),
	INERT(0x1a14, 0x1a14, "error_reporting"),
	INERT(0x2100, 0x2101, "error_reporting"),
	INERT(0x2401, 0x2401, "error_reporting"),
	INERT(0x700b, 0x700b, "clear_leftovers"),
	INERT(0x7019, 0x7019, "pause"),
	INERT(0x701a, 0x701a, "driver_features"),
	{},
};
