// SPDX-License-Identifier: GPL-2.0
#include <netinet/in.h>
#include <string.h>

#include "core/bytes.h"
#include "transport/ethernet.h"

#define IPV4_IS_FRAGMENT 0x3fff
#define IPV6_OPTION_UNIT 8

enum {
	UDP_LENGTH = 4,
	UDP_CHECKSUM = 6,
	TCP_SEQUENCE = 4,
	TCP_DATA_OFFSET = 12,
	TCP_FLAGS = 13,
	TCP_CHECKSUM = 16,
	TCP_HEADER_SIZE = 20,
};

#define TCP_FIN_AND_PUSH   (BIT(0) | BIT(3))
#define TCP_WINDOW_REDUCED BIT(7)

u16 ones_sum(u32 sum, const u8 *data, u32 size)
{
	u64 total = sum;

	for (u32 i = 0; i < size; i++)
		total += i % 2 ? data[i] : data[i] << 8;
	while (total >> 16)
		total = (total & UINT16_MAX) + (total >> 16);
	return total;
}

/* These two return where the next header starts, or 0. */
static u32 parse_ipv4(struct frame_layout *layout, const u8 *frame, u32 at,
		      u32 size)
{
	u32 header_size;

	if (size - at < IPV4_HEADER_SIZE)
		return 0;
	header_size = (frame[at] & 0xf) * 4;
	if (header_size < IPV4_HEADER_SIZE || header_size > size - at)
		return 0;
	layout->ip_version = 4;
	layout->network = at;
	layout->network_end =
		min_u64(size, at + get_be16(frame + at + IPV4_LENGTH));
	layout->protocol = frame[at + IPV4_PROTOCOL];
	if (get_be16(frame + at + IPV4_FRAGMENT) & IPV4_IS_FRAGMENT)
		return 0;
	return at + header_size;
}

static u32 parse_ipv6(struct frame_layout *layout, const u8 *frame, u32 at,
		      u32 size)
{
	if (size - at < IPV6_HEADER_SIZE)
		return 0;
	layout->ip_version = 6;
	layout->network = at;
	layout->network_end =
		min_u64(size, at + IPV6_HEADER_SIZE +
				      get_be16(frame + at + IPV6_LENGTH));
	layout->protocol = frame[at + IPV6_NEXT_HEADER];

	at += IPV6_HEADER_SIZE;
	while (layout->protocol == IPPROTO_HOPOPTS ||
	       layout->protocol == IPPROTO_DSTOPTS) {
		if (!range_fits(at, IPV6_OPTION_UNIT, size))
			return 0;
		layout->protocol = frame[at];
		at += (frame[at + 1] + 1) * IPV6_OPTION_UNIT;
	}
	return at;
}

static void parse_transport(struct frame_layout *layout, const u8 *frame,
			    u32 at, u32 size)
{
	u32 header_size = UDP_HEADER_SIZE;

	if (layout->protocol == IPPROTO_TCP) {
		if (!range_fits(at, TCP_HEADER_SIZE, size))
			return;
		header_size = (frame[at + TCP_DATA_OFFSET] >> 4) * 4;
		if (header_size < TCP_HEADER_SIZE)
			return;
	} else if (layout->protocol != IPPROTO_UDP) {
		return;
	}
	if (range_fits(at, header_size, size)) {
		layout->transport = at;
		layout->payload = at + header_size;
	}
}

struct frame_layout frame_parse(const u8 *frame, u32 size)
{
	struct frame_layout layout = {};
	u32 at = ETH_HLEN, next = 0;

	if (size < ETH_HLEN)
		return layout;
	layout.type = get_be16(frame + ETHERNET_TYPE);
	if (layout.type == ETH_P_8021Q && size >= ETH_HLEN + VLAN_TAG_SIZE) {
		layout.has_vlan = true;
		layout.vlan = get_be16(frame + at);
		layout.type = get_be16(frame + at + 2);
		at += VLAN_TAG_SIZE;
	}
	if (layout.type == ETH_P_IP)
		next = parse_ipv4(&layout, frame, at, size);
	else if (layout.type == ETH_P_IPV6)
		next = parse_ipv6(&layout, frame, at, size);
	if (next)
		parse_transport(&layout, frame, next, size);
	return layout;
}

static void fill_transport_checksum(u8 *frame,
				    const struct frame_layout *layout)
{
	bool is_tcp = layout->protocol == IPPROTO_TCP;
	u32 length = layout->network_end - layout->transport;
	u8 *header = frame + layout->transport;
	u8 *field = header + (is_tcp ? TCP_CHECKSUM : UDP_CHECKSUM);
	const u8 *ip = frame + layout->network;
	u16 sum;

	if (layout->ip_version == 4)
		sum = ones_sum(0, ip + IPV4_ADDRESSES,
			       2 * sizeof(struct in_addr));
	else
		sum = ones_sum(0, ip + IPV6_ADDRESSES,
			       2 * sizeof(struct in6_addr));
	put_be16(field, 0);
	sum = ~ones_sum(sum + layout->protocol + length, header, length);
	/* In UDP, zero says that there is no checksum. */
	put_be16(field, sum || is_tcp ? sum : UINT16_MAX);
}

void frame_fill_checksums(u8 *frame, u32 size, bool network, bool transport)
{
	struct frame_layout layout = frame_parse(frame, size);
	u8 *ip = frame + layout.network;

	if (network && layout.ip_version == 4) {
		put_be16(ip + IPV4_CHECKSUM, 0);
		put_be16(ip + IPV4_CHECKSUM, ~ones_sum(0, ip, (*ip & 0xf) * 4));
	}
	if (transport && layout.transport &&
	    layout.payload <= layout.network_end)
		fill_transport_checksum(frame, &layout);
}

static void adjust_network(u8 *frame, u32 size,
			   const struct frame_layout *layout, u32 number)
{
	u8 *ip = frame + layout->network;
	u32 length = size - layout->network;

	if (layout->ip_version == 4) {
		put_be16(ip + IPV4_LENGTH, length);
		put_be16(ip + IPV4_ID, get_be16(ip + IPV4_ID) + number);
	} else {
		put_be16(ip + IPV6_LENGTH, length - IPV6_HEADER_SIZE);
	}
}

static void adjust_tcp(u8 *tcp, u32 offset, bool is_last)
{
	put_be32(tcp + TCP_SEQUENCE, get_be32(tcp + TCP_SEQUENCE) + offset);
	if (offset)
		tcp[TCP_FLAGS] &= ~TCP_WINDOW_REDUCED;
	if (!is_last)
		tcp[TCP_FLAGS] &= ~TCP_FIN_AND_PUSH;
}

bool frame_segment(const u8 *packet, u32 size, u32 mss,
		   void (*emit)(void *context, const u8 *frame, u32 size),
		   void *context)
{
	struct frame_layout layout = frame_parse(packet, size);
	u32 total = size - layout.payload, done = 0;
	u8 frame[MAX_FRAME_SIZE];

	if (!layout.transport || !mss ||
	    !range_fits(layout.payload, mss, sizeof(frame)))
		return false;
	do {
		u32 piece = min_u64(mss, total - done);
		u32 frame_size = layout.payload + piece;
		u8 *header = frame + layout.transport;

		memcpy(frame, packet, layout.payload);
		memcpy(frame + layout.payload, packet + layout.payload + done,
		       piece);
		adjust_network(frame, frame_size, &layout, done / mss);
		if (layout.protocol == IPPROTO_TCP)
			adjust_tcp(header, done, done + piece == total);
		else
			put_be16(header + UDP_LENGTH, UDP_HEADER_SIZE + piece);
		frame_fill_checksums(frame, frame_size, true, true);
		emit(context, frame, frame_size);
		done += piece;
	} while (done < total);
	return true;
}
