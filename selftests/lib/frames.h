/* SPDX-License-Identifier: GPL-2.0 */
/* Ethernet frames of IP and TCP or UDP, whose checksums are left wrong. */
#ifndef SELFTESTS_FRAMES_H
#define SELFTESTS_FRAMES_H

#include <net/ethernet.h>
#include <netinet/in.h>

#include "harness.h"

#define FRAME_ROOM 2048
#define VLAN_SIZE  4

/* Only the last byte differs between the tests' frames. */
#define TEST_SOURCE_MAC { 0x02, 0x76, 0x62, 0x6e, 0x61, 0x01 }

struct headers {
	uint8_t target[ETH_ALEN], source[ETH_ALEN];
	uint16_t vlan; /* 0 for no tag */
	/* As text, and both of one version. */
	const char *from, *to;
	uint8_t protocol, traffic_class;
	uint32_t flow_label;
	uint16_t from_port, to_port;
};

struct frame {
	size_t size, header_size;
	uint8_t bytes[FRAME_ROOM];
};

/* UDP for the NIC's own MAC, between addresses that are reserved for tests. */
struct headers default_headers(int ip_version);

/* Each frame gets a payload unlike that of the one before. */
struct frame frame_of(const struct headers *headers, size_t payload);

#endif
