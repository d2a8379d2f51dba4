/* SPDX-License-Identifier: GPL-2.0 */
/* Ethernet frames, and the offloads that every NIC does in the same way. */
#ifndef NICSIM_TRANSPORT_ETHERNET_H
#define NICSIM_TRANSPORT_ETHERNET_H

#include <linux/if_ether.h>

#include "core/util.h"

#define MAX_FRAME_SIZE	10000
#define VLAN_TAG_SIZE	4
#define UDP_HEADER_SIZE 8

/* Offsets in headers. */
enum {
	ETHERNET_TYPE = 2 * ETH_ALEN,

	IPV4_LENGTH = 2,
	IPV4_ID = 4,
	IPV4_FRAGMENT = 6,
	IPV4_TTL = 8,
	IPV4_PROTOCOL = 9,
	IPV4_CHECKSUM = 10,
	IPV4_ADDRESSES = 12,
	IPV4_HEADER_SIZE = 20,

	IPV6_LENGTH = 4,
	IPV6_NEXT_HEADER = 6,
	IPV6_HOP_LIMIT = 7,
	IPV6_ADDRESSES = 8,
	IPV6_HEADER_SIZE = 40,
};

/* Offsets are 0 for headers that a frame lacks, or has only in part. */
struct frame_layout {
	bool has_vlan;
	u16 vlan;
	u16 type;
	u8 ip_version;
	u8 protocol;
	u32 network;
	u32 network_end; /* where padding starts */
	u32 transport; /* TCP or UDP */
	u32 payload;
};

/* Adds @data to an Internet checksum that is not yet inverted. */
u16 ones_sum(u32 sum, const u8 *data, u32 size);

struct frame_layout frame_parse(const u8 *frame, u32 size);

void frame_fill_checksums(u8 *frame, u32 size, bool network, bool transport);

/*
 * Cuts a TCP or UDP packet into frames of @mss payload bytes, with checksums.
 * Returns false, with nothing emitted, if it cannot be done.
 */
bool frame_segment(const u8 *packet, u32 size, u32 mss,
		   void (*emit)(void *context, const u8 *frame, u32 size),
		   void *context);

#endif /* NICSIM_TRANSPORT_ETHERNET_H */
