// SPDX-License-Identifier: GPL-2.0
/*
 * A VF's Ethernet driver has its PF's driver configure the NIC. The model stands
 * in for that: requests are commands, and messages come back on a ring.
 */
#include <errno.h>

#include "hns/command.h"

#define ONE_TRAFFIC_CLASS BIT(0)
#define FULL_DUPLEX	  1

void hns_vf_interrupt(struct hns *hns, u32 cause)
{
	bool is_new = !(hns->state.vf_causes & cause);

	hns->state.vf_causes |= cause;
	if (is_new)
		hns_nic_interrupt(hns, HNS_MISC_VECTOR);
}

void hns_vf_keep_causes(struct hns *hns, u32 kept)
{
	if (!(hns->state.vf_causes & ~kept))
		return;
	hns->state.vf_causes &= kept;
	if (hns->state.vf_causes)
		hns_nic_interrupt(hns, HNS_MISC_VECTOR);
}

/* A message that finds no room is lost. */
static bool send_message(struct hns *hns, struct hns_descriptor *message,
			 enum hns_pf_code code)
{
	u32 *ring = hns->state.message_ring;
	u32 depth = (u16)ring[HNS_MESSAGES_DEPTH] * HNS_RING_DEPTH_UNIT;
	u64 address = (u64)ring[HNS_MESSAGES_ADDRESS_HIGH] << 32 |
		      ring[HNS_MESSAGES_ADDRESS_LOW];
	u32 slot = ring[HNS_MESSAGES_PRODUCER];

	if (slot >= depth || (slot + 1) % depth == ring[HNS_MESSAGES_CONSUMER])
		return true;
	message->opcode = htole16(HNS_NIC_TELL_VF);
	message->flags = htole16(HNS_MESSAGE_VALID);
	hns_set(message->payload, HNS_MESSAGE_CODE, code);
	if (!pci_dma_write(&hns->nic.pci, "a message",
			   address + slot * sizeof(*message), message,
			   sizeof(*message)))
		return false;
	ring[HNS_MESSAGES_PRODUCER] = (slot + 1) % depth;
	hns_vf_interrupt(hns, HNS_VF_HAS_MESSAGE);
	return true;
}

/* It does not promise to report changes, so the VF keeps asking. */
static bool report_link(struct hns *hns)
{
	struct hns_descriptor message = {};

	hns_set(message.payload, HNS_MESSAGE_LINK_IS_UP, hns_link_is_up(hns));
	hns_set(message.payload, HNS_MESSAGE_MBPS, HNS_LINK_MBPS);
	hns_set(message.payload, HNS_MESSAGE_DUPLEX, FULL_DUPLEX);
	return send_message(hns, &message, HNS_PF_LINK_CHANGED);
}

static void set_unicast(struct hns *hns, const __le32 *request)
{
	u64 mac = hns_get(request, HNS_REQUEST_MAC);
	u64 *slot = hns_find_filter(hns, mac);

	if (hns_get(request, HNS_REQUEST_SUBCODE) == HNS_PF_UNICAST_REMOVE)
		mac = 0;
	else if (!slot)
		slot = hns_find_filter(hns, 0);
	if (slot)
		*slot = mac;
}

static bool map_rings(struct hns *hns, const __le32 *request, bool is_wanted)
{
	u32 vector = hns_get(request, HNS_REQUEST_VECTOR);
	u32 count = hns_get(request, HNS_REQUEST_RINGS);

	if (count > HNS_REQUEST_MAX_RINGS)
		return hns_violation(hns, "it cannot name %u rings", count);
	for (u32 i = 0; i < count; i++) {
		if (!hns_map_ring(hns, hns_get(request, HNS_REQUEST_QUEUE(i)),
				  hns_get(request, HNS_REQUEST_IS_RECEIVE(i)),
				  vector, is_wanted))
			return false;
	}
	return true;
}

static bool serve(struct hns *hns, const __le32 *request, __le32 *answer)
{
	u32 code = hns_get(request, HNS_REQUEST_CODE);

	switch (code) {
	case HNS_PF_RESET:
		hns_reset_request(hns, HNS_FUNCTION_RESET);
		return true;
	case HNS_PF_SET_UNICAST:
		set_unicast(hns, request);
		return true;
	case HNS_PF_MAP_RINGS:
	case HNS_PF_UNMAP_RINGS:
		return map_rings(hns, request, code == HNS_PF_MAP_RINGS);
	case HNS_PF_GET_QUEUES:
		hns_set(answer, HNS_ANSWER_QUEUES, HNS_NIC_QUEUES);
		hns_set(answer, HNS_ANSWER_RSS_QUEUES, HNS_NIC_QUEUES);
		hns_set(answer, HNS_ANSWER_BUFFER_SIZE, HNS_FRAME_BUFFER_SIZE);
		return true;
	case HNS_PF_GET_DEPTHS:
		hns_set(answer, HNS_ANSWER_TRANSMIT_DEPTH,
			HNS_FRAME_RING_DEPTH);
		hns_set(answer, HNS_ANSWER_RECEIVE_DEPTH, HNS_FRAME_RING_DEPTH);
		return true;
	case HNS_PF_GET_BASICS:
		hns_set(answer, HNS_ANSWER_CLASSES, ONE_TRAFFIC_CLASS);
		return true;
	case HNS_PF_GET_MAC:
		hns_set(answer, HNS_ANSWER_MAC, hns_factory_mac(hns));
		return true;
	case HNS_PF_GET_MEDIUM:
		hns_set(answer, HNS_ANSWER_MEDIUM, HNS_MEDIUM_FIBRE);
		return true;
	case HNS_PF_GET_LINK:
		return report_link(hns);
	case HNS_PF_RESET_QUEUES:
		hns_reset_queues(hns);
		hns_set(answer, HNS_ANSWER_ALL_QUEUES, true);
		return true;
	case HNS_PF_SET_MULTICAST:
	case HNS_PF_SET_VLAN:
	case HNS_PF_SET_PROMISCUOUS:
	case HNS_PF_KEEP_ALIVE:
	case HNS_PF_SET_ALIVE:
	case HNS_PF_SET_MTU:
	case HNS_PF_GET_LINK_MODES:
	case HNS_PF_VF_IS_GOING:
	case HNS_PF_FORGET_FILTERS:
		return true;
	}
	hns_set(answer, HNS_ANSWER_ERRNO, EOPNOTSUPP);
	return true;
}

bool hns_ask_pf(struct hns_command *command)
{
	const __le32 *request = command->payload;
	struct hns_descriptor answer = {};

	if (!serve(command->hns, request, answer.payload))
		return false;
	if (!hns_get(request, HNS_REQUEST_WANTS_ANSWER))
		return true;
	hns_set(answer.payload, HNS_MESSAGE_ID,
		hns_get(request, HNS_MESSAGE_ID));
	hns_set(answer.payload, HNS_ANSWER_CODE,
		hns_get(request, HNS_REQUEST_CODE));
	hns_set(answer.payload, HNS_ANSWER_SUBCODE,
		hns_get(request, HNS_REQUEST_SUBCODE));
	return send_message(command->hns, &answer, HNS_PF_ANSWER);
}
