// SPDX-License-Identifier: GPL-2.0
/* The hns model's frame rings. */
#include <string.h>

#include "tests/hns_rig.h"

#define DEPTH	    8
#define BUFFER_SIZE 512
#define VECTOR	    1

struct station {
	struct hip *rig;
	u64 receive, transmit, buffers;
	u32 sent;
};

static __le32 *descriptor(struct station *station, u64 ring, u32 index)
{
	return machine_at(station->rig->machine,
			  ring + index % DEPTH * HNS_FRAME_DESCRIPTOR_SIZE);
}

static u64 start_ring(struct hip *rig, u32 which)
{
	u64 ring = machine_alloc(rig->machine, PAGE);
	u32 registers = HNS_REG_NIC_QUEUES + which;

	hip_write(rig, registers + HNS_FRAMES_ADDRESS_LOW, ring);
	hip_write(rig, registers + HNS_FRAMES_ADDRESS_HIGH, ring >> 32);
	return ring;
}

static struct station start(void)
{
	struct hip *rig = hip_create(HIP08, NULL);
	struct station station = {
		.rig = rig,
		.receive = start_ring(rig, HNS_QUEUE_RECEIVE),
		.transmit = start_ring(rig, HNS_QUEUE_TRANSMIT),
		.buffers = machine_alloc(rig->machine, DEPTH * BUFFER_SIZE),
	};

	for (u32 i = 0; i < DEPTH; i++)
		hns_set(descriptor(&station, station.receive, i),
			HNS_FRAME_ADDRESS, station.buffers + i * BUFFER_SIZE);
	hns_set(rig->request->payload, HNS_MAX_FRAME, 1518);
	hip_nic(rig, HNS_NIC_FRAME_SIZE, HIP_WRITE);
	hns_set(rig->request->payload, HNS_FILTER_MAC, rig->mac);
	hip_nic(rig, HNS_NIC_FILTER, HIP_WRITE);
	hns_set(rig->request->payload, HNS_MAP_VECTOR, VECTOR);
	hns_set(rig->request->payload, HNS_MAP_COUNT, 1);
	hns_set(rig->request->payload, HNS_MAP_IS_RECEIVE(0), 1);
	hip_nic(rig, HNS_NIC_MAP_VECTOR, HIP_WRITE);
	hip_write(rig, HNS_REG_NIC_QUEUES + HNS_QUEUE_ENABLE, 1);
	return station;
}

/* Sends a frame with a VLAN tag to insert, and returns its bytes without it. */
static const u8 *send(struct station *from, u64 mac, u32 size)
{
	__le32 *slot = descriptor(from, from->transmit, from->sent++);
	__le32 *frame = machine_at(from->rig->machine, from->buffers);

	random_fill(frame, size);
	hns_set(frame, HNS_BITS(47, 0), mac);
	hns_set(slot, HNS_FRAME_ADDRESS, from->buffers);
	hns_set(slot, HNS_TX_SIZE, size);
	hns_set(slot, HNS_TX_HAS_VLAN, 1);
	hns_set(slot, HNS_TX_VLAN, 5);
	hns_set(slot, HNS_TX_IS_LAST, 1);
	hns_set(slot, HNS_TX_VALID, 1);
	hip_write(from->rig,
		  HNS_REG_NIC_QUEUES + HNS_QUEUE_TRANSMIT + HNS_FRAMES_ADDED,
		  1);
	check(!hns_get(slot, HNS_TX_VALID));
	return (u8 *)frame;
}

static u64 received(struct station *station, u32 index, unsigned int field)
{
	return hns_get(descriptor(station, station->receive, index), field);
}

TEST(a_frame_gets_its_tag_and_fills_two_buffers)
{
	struct station near = start(), far = start();
	const u8 *sent = send(&near, far.rig->mac, 600);
	const u8 *got = machine_at(far.rig->machine, far.buffers);

	check(!memcmp(got + 12, "\x81\x00\x00\x05", 4));
	check(!memcmp(got + 16, sent + 12, 600 - 12));
	check(received(&far, 0, HNS_RX_VALID));
	check(!received(&far, 0, HNS_RX_IS_LAST));
	check_eq(received(&far, 1, HNS_RX_SIZE), 604 - BUFFER_SIZE);
	check(received(&far, 1, HNS_RX_IS_LAST));

	check_eq(far.rig->nic->pci.pending_vectors, 0);
	hip_write(far.rig, HNS_REG_CONTROLS, 1);
	check_eq(far.rig->nic->pci.pending_vectors, BIT(VECTOR));
}

TEST(frames_need_an_address_a_link_and_room)
{
	struct station near = start(), far = start();

	send(&near, far.rig->mac + 2, 60);
	send(&near, far.rig->mac, 1514);
	hip_set(far.rig, "link=down");
	send(&near, far.rig->mac, 60);
	check(!received(&far, 0, HNS_RX_VALID));

	hip_set(far.rig, "link=up");
	for (u32 i = 0; i < DEPTH; i++)
		send(&near, far.rig->mac, 60);
	check(!received(&far, DEPTH - 1, HNS_RX_VALID));
	hip_write(far.rig, HNS_REG_NIC_QUEUES + HNS_FRAMES_RETURNED, 1);
	send(&near, far.rig->mac, 60);
	check(received(&far, DEPTH - 1, HNS_RX_VALID));
}
