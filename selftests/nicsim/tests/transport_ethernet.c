// SPDX-License-Identifier: GPL-2.0
/* Checksums, segmentation and route headers. */
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include "core/bytes.h"
#include "tests/harness.h"
#include "transport/ethernet.h"
#include "transport/route.h"

#define TCP_AT	   (ETH_HLEN + IPV4_HEADER_SIZE)
#define PAYLOAD_AT (TCP_AT + 20)
#define TCP_PUSH   0x08

static u8 packet[PAYLOAD_AT + 2501];
static u32 emitted;

static void make_packet(void)
{
	random_fill(packet, sizeof(packet));
	put_be16(packet + ETHERNET_TYPE, ETH_P_IP);
	packet[ETH_HLEN] = 0x45;
	put_be16(packet + ETH_HLEN + IPV4_FRAGMENT, 0);
	packet[ETH_HLEN + IPV4_PROTOCOL] = IPPROTO_TCP;
	put_be32(packet + TCP_AT + 4, 1000);
	packet[TCP_AT + 12] = 5 << 4;
	packet[TCP_AT + 13] = TCP_PUSH;
}

static void check_segment(void *context, const u8 *frame, u32 size)
{
	u32 pseudo = ones_sum(IPPROTO_TCP + size - TCP_AT,
			      frame + ETH_HLEN + IPV4_ADDRESSES, 8);

	check_eq(size - PAYLOAD_AT, emitted < 2000 ? 1000 : 501);
	check_eq(get_be16(frame + ETH_HLEN + IPV4_LENGTH), size - ETH_HLEN);
	check_eq(ones_sum(0, frame + ETH_HLEN, IPV4_HEADER_SIZE), 0xffff);
	check_eq(ones_sum(pseudo, frame + TCP_AT, size - TCP_AT), 0xffff);
	check_eq(get_be32(frame + TCP_AT + 4), 1000 + emitted);
	check_eq(frame[TCP_AT + 13], emitted < 2000 ? 0 : TCP_PUSH);
	check(!memcmp(frame + PAYLOAD_AT, packet + PAYLOAD_AT + emitted,
		      size - PAYLOAD_AT));
	emitted += size - PAYLOAD_AT;
}

TEST(tcp_is_cut_into_valid_segments)
{
	make_packet();
	check(!frame_segment(packet, sizeof(packet), 0, check_segment, NULL));
	check(frame_segment(packet, sizeof(packet), 1000, check_segment, NULL));
	check_eq(emitted, 2501);
}

TEST(damaged_frames_are_read_within_their_bounds)
{
	for (unsigned int i = 0; i < 3000; i++) {
		u32 size = random_below(100);
		u8 *frame = zalloc(size);

		make_packet();
		if (i % 2)
			put_be16(packet + ETHERNET_TYPE, ETH_P_IPV6);
		packet[ETH_HLEN + random_below(40)] = random_below(80);
		memcpy(frame, packet, size);
		frame_fill_checksums(frame, size, true, true);
		check(frame_parse(frame, size).payload <= size);
		free(frame);
	}
}

TEST(a_roce_ipv4_header_ends_the_room_for_a_grh)
{
	struct route route = { .header = ROUTE_UDP_IPV4,
			       .source.bytes[15] = 1,
			       .target.bytes[15] = 2 };
	u8 header[GRH_SIZE];

	route_build_header(&route, 5, header);
	check(is_zero(header, 20));
	check_eq(get_be16(header + 20 + IPV4_LENGTH), 20 + 8 + 12 + 8 + 8 + 4);
	check_eq(get_be64(header + 20 + IPV4_ADDRESSES), 0x100000002);
	check_eq(ones_sum(0, header + 20, IPV4_HEADER_SIZE), 0xffff);
}
