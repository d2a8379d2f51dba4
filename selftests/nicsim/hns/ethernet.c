// SPDX-License-Identifier: GPL-2.0
/* The frame rings of the Ethernet side. Every frame is received on queue 0. */
#include <stdlib.h>
#include <string.h>

#include "core/bytes.h"
#include "hns/hns.h"
#include "transport/ethernet.h"

#define MAX_PACKET_SIZE (256 * KIB)
/* A tiny MSS must not turn one packet into a flood. */
#define MIN_MSS		32
#define TAG_ROOM	(2 * VLAN_TAG_SIZE)
#define MIN_BUFFER_SIZE 512
#define DEPTH_UNIT	8

/* 02:48:4e:53:00:01 on host 0. The first byte is the lowest. */
#define FIRST_MAC      0x0100534e4802ULL
#define MAC_HOST_SHIFT 40

#define DESCRIPTOR_WORDS WORDS(HNS_FRAME_DESCRIPTOR_SIZE)
/* Where a descriptor's address ends, and where its valid bit is. */
#define STATUS_OFFSET 8
#define FLAGS_OFFSET  28

static u32 queue_register(const struct hns_nic_queue *queue, u32 offset)
{
	return queue->registers[WORDS(offset)];
}

static u32 ring_depth(const struct hns_nic_queue *queue, u32 ring)
{
	u32 units = queue_register(queue, ring + HNS_FRAMES_DEPTH) &
		    GENMASK(11, 0);

	return (units + 1) * DEPTH_UNIT;
}

/* Reads the next descriptor of a ring, and returns its address or 0. */
static u64 take_descriptor(struct hns *hns, struct hns_nic_queue *queue,
			   u32 ring, __le32 *descriptor)
{
	u32 *next = ring == HNS_QUEUE_RECEIVE ? &queue->receive.next :
						&queue->transmit.next;
	u64 address = queue_register(queue, ring + HNS_FRAMES_ADDRESS_HIGH);

	address = address << 32 |
		  queue_register(queue, ring + HNS_FRAMES_ADDRESS_LOW);
	address += *next * HNS_FRAME_DESCRIPTOR_SIZE;
	*next = (*next + 1) % ring_depth(queue, ring);
	return pci_dma_read(&hns->nic.pci, "a frame descriptor", address,
			    descriptor, HNS_FRAME_DESCRIPTOR_SIZE) ?
		       address :
		       0;
}

static bool return_descriptor(struct hns *hns, u64 address,
			      const __le32 *descriptor)
{
	return pci_dma_publish(&hns->nic.pci, "a frame descriptor",
			       address + STATUS_OFFSET,
			       descriptor + WORDS(STATUS_OFFSET),
			       HNS_FRAME_DESCRIPTOR_SIZE - STATUS_OFFSET,
			       FLAGS_OFFSET - STATUS_OFFSET);
}

static void interrupt(struct hns *hns, const struct hns_frame_ring *ring)
{
	if (ring->vector)
		hns_nic_interrupt(hns, ring->vector);
}

struct packet {
	struct hns *hns;
	__le32 first[DESCRIPTOR_WORDS];
	u32 descriptors;
	u64 size;
	u8 bytes[MAX_PACKET_SIZE];
};

static u8 *add_tag(u8 *at, u16 tag)
{
	put_be16(at, ETH_P_8021Q);
	put_be16(at + 2, tag);
	return at + VLAN_TAG_SIZE;
}

static void emit(void *context, const u8 *frame, u32 size)
{
	const struct packet *packet = context;
	u8 tagged[MAX_FRAME_SIZE + TAG_ROOM];
	u8 *rest = tagged + ETHERNET_TYPE;

	if (size > MAX_FRAME_SIZE)
		return;
	memcpy(tagged, frame, ETHERNET_TYPE);
	if (hns_get(packet->first, HNS_TX_HAS_OUTER_VLAN))
		rest = add_tag(rest, hns_get(packet->first, HNS_TX_OUTER_VLAN));
	if (hns_get(packet->first, HNS_TX_HAS_VLAN))
		rest = add_tag(rest, hns_get(packet->first, HNS_TX_VLAN));
	memcpy(rest, frame + ETHERNET_TYPE, size - ETHERNET_TYPE);
	fabric_send_frame(&packet->hns->port, tagged,
			  rest - tagged + size - ETHERNET_TYPE);
}

static void send_packet(struct packet *packet)
{
	u32 mss = hns_get(packet->first, HNS_TX_MSS);

	if (packet->size < ETH_HLEN || packet->size > MAX_PACKET_SIZE ||
	    !hns_link_is_up(packet->hns))
		return;
	if (!hns_get(packet->first, HNS_TX_SEGMENTS)) {
		frame_fill_checksums(
			packet->bytes, packet->size,
			hns_get(packet->first, HNS_TX_NETWORK_CHECKSUM),
			hns_get(packet->first, HNS_TX_TRANSPORT_CHECKSUM));
		emit(packet, packet->bytes, packet->size);
	} else if (mss >= MIN_MSS) {
		frame_segment(packet->bytes, packet->size, mss, emit, packet);
	}
}

static bool transmit_descriptor(struct hns_nic_queue *queue,
				struct packet *packet)
{
	__le32 descriptor[DESCRIPTOR_WORDS];
	struct hns *hns = packet->hns;
	u64 address, size;

	address = take_descriptor(hns, queue, HNS_QUEUE_TRANSMIT, descriptor);
	if (!address)
		return false;
	if (!hns_get(descriptor, HNS_TX_VALID))
		return hns_violation(hns, "a frame descriptor is not valid");
	if (!packet->descriptors++)
		memcpy(packet->first, descriptor, sizeof(descriptor));

	size = hns_get(descriptor, HNS_TX_SIZE);
	if (range_fits(packet->size, size, MAX_PACKET_SIZE) &&
	    !pci_dma_read(&hns->nic.pci, "a frame",
			  hns_get(descriptor, HNS_FRAME_ADDRESS),
			  packet->bytes + packet->size, size))
		return false;
	packet->size += size;
	if (hns_get(descriptor, HNS_TX_IS_LAST)) {
		send_packet(packet);
		packet->descriptors = 0;
		packet->size = 0;
	}
	hns_set(descriptor, HNS_TX_VALID, 0);
	return return_descriptor(hns, address, descriptor);
}

static void transmit(struct hns *hns, struct hns_nic_queue *queue, u32 count)
{
	struct packet *packet;

	if (count > ring_depth(queue, HNS_QUEUE_TRANSMIT)) {
		hns_violation(hns, "%u frame descriptors overrun their ring",
			      count);
		return;
	}
	packet = zalloc(sizeof(*packet));
	packet->hns = hns;
	while (count && transmit_descriptor(queue, packet))
		count--;
	if (!count && packet->descriptors)
		hns_violation(hns, "a doorbell ends in the middle of a frame");
	free(packet);
	interrupt(hns, &queue->transmit);
}

void hns_queue_write(struct hns *hns, struct hns_nic_queue *queue, u32 offset,
		     u32 value)
{
	if (offset == HNS_QUEUE_TRANSMIT + HNS_FRAMES_ADDED)
		transmit(hns, queue, value);
	else if (offset == HNS_QUEUE_RECEIVE + HNS_FRAMES_RETURNED)
		queue->receive.filled -= min_u64(value, queue->receive.filled);
	else
		queue->registers[WORDS(offset)] = value;
}

void hns_reset_queues(struct hns *hns)
{
	for (unsigned int i = 0; i < HNS_NIC_QUEUES; i++) {
		struct hns_nic_queue *queue = &hns->state.ethernet.queues[i];

		queue->receive.next = 0;
		queue->receive.filled = 0;
		queue->transmit.next = 0;
	}
}

bool hns_map_ring(struct hns *hns, u32 index, bool is_receive, u32 vector,
		  bool is_wanted)
{
	struct hns_nic_queue *queues = hns->state.ethernet.queues;
	struct hns_frame_ring *ring;

	if (vector == HNS_MISC_VECTOR || vector >= HNS_NIC_VECTORS)
		return hns_violation(hns, "vector %u cannot have rings",
				     vector);
	if (index >= HNS_NIC_QUEUES)
		return hns_violation(hns, "there is no queue %u", index);
	ring = is_receive ? &queues[index].receive : &queues[index].transmit;
	ring->vector = is_wanted ? vector : 0;
	return true;
}

u64 hns_factory_mac(const struct hns *hns)
{
	return FIRST_MAC + ((u64)hns->host->index << MAC_HOST_SHIFT);
}

u64 *hns_find_filter(struct hns *hns, u64 mac)
{
	for (unsigned int i = 0; i < HNS_UNICAST_FILTERS; i++) {
		if (hns->filters[i] == mac)
			return &hns->filters[i];
	}
	return NULL;
}

static bool accepts(struct hns *hns, const u8 *frame, u32 size)
{
	const struct hns_ethernet *ethernet = &hns->state.ethernet;
	__le64 target = 0;

	/* The longest frame is for a VF's PF to set. */
	if (!hns_link_is_up(hns) ||
	    (!hns->is_vf && size + ETH_FCS_LEN > ethernet->max_frame))
		return false;
	memcpy(&target, frame, ETH_ALEN);
	return frame[0] & 1 || ethernet->is_promiscuous ||
	       (target && hns_find_filter(hns, le64toh(target)));
}

/* Fills one descriptor with the part of @frame from @done on. */
static bool deliver(struct hns *hns, struct hns_nic_queue *queue,
		    const u8 *frame, u32 size, u32 done, u32 piece)
{
	__le32 posted[DESCRIPTOR_WORDS], status[DESCRIPTOR_WORDS] = {};
	u64 address = take_descriptor(hns, queue, HNS_QUEUE_RECEIVE, posted);

	queue->receive.filled++;
	hns_set(status, HNS_RX_IS_MULTICAST, frame[0] & 1);
	hns_set(status, HNS_RX_FRAME_SIZE, size);
	hns_set(status, HNS_RX_SIZE, piece);
	hns_set(status, HNS_RX_IS_LAST, done + piece == size);
	hns_set(status, HNS_RX_VALID, 1);
	return address &&
	       pci_dma_write(&hns->nic.pci, "a frame",
			     hns_get(posted, HNS_FRAME_ADDRESS), frame + done,
			     piece) &&
	       return_descriptor(hns, address, status);
}

void hns_receive_frame(struct port *port, const u8 *frame, u32 size)
{
	struct hns *hns = hns_of_port(port);
	struct hns_nic_queue *queue = hns->state.ethernet.queues;
	u32 room = MIN_BUFFER_SIZE
		   << (queue_register(queue, HNS_FRAMES_BUFFER_SIZE) & 3);

	if (!accepts(hns, frame, size) ||
	    !(queue_register(queue, HNS_QUEUE_ENABLE) & 1) ||
	    queue->receive.filled + div_round_up(size, room) >=
		    ring_depth(queue, HNS_QUEUE_RECEIVE))
		return;
	for (u32 done = 0; done < size; done += room) {
		if (!deliver(hns, queue, frame, size, done,
			     min_u64(room, size - done)))
			return;
	}
	interrupt(hns, &queue->receive);
}
