// SPDX-License-Identifier: GPL-2.0
#include <netinet/in.h>
#include <string.h>

#include "core/bytes.h"
#include "transport/ethernet.h"
#include "transport/route.h"

/* The base and datagram transport headers, and the invariant CRC. */
#define TRANSPORT_OVERHEAD (12 + 8 + 4)
#define NEXT_HEADER_BTH	   0x1b
#define IPV4_DONT_FRAGMENT 0x4000
#define IPV4_IN_GID	   12

static void build_ipv4(const struct route *route, u32 payload, u8 *header)
{
	header[0] = 4 << 4 | IPV4_HEADER_SIZE / 4;
	header[1] = route->traffic_class;
	put_be16(header + IPV4_LENGTH, IPV4_HEADER_SIZE + payload);
	put_be16(header + IPV4_FRAGMENT, IPV4_DONT_FRAGMENT);
	header[IPV4_TTL] = route->hop_limit;
	header[IPV4_PROTOCOL] = IPPROTO_UDP;
	memcpy(header + IPV4_ADDRESSES, route->source.bytes + IPV4_IN_GID, 4);
	memcpy(header + IPV4_ADDRESSES + 4, route->target.bytes + IPV4_IN_GID,
	       4);
	put_be16(header + IPV4_CHECKSUM,
		 ~ones_sum(0, header, IPV4_HEADER_SIZE));
}

void route_build_header(const struct route *route, u32 length,
			u8 header[GRH_SIZE])
{
	u32 payload = div_round_up(length, 4) * 4 + TRANSPORT_OVERHEAD;
	bool is_udp = route->header != ROUTE_GRH;

	if (is_udp)
		payload += UDP_HEADER_SIZE;
	memset(header, 0, GRH_SIZE);
	if (route->header == ROUTE_UDP_IPV4) {
		build_ipv4(route, payload,
			   header + GRH_SIZE - IPV4_HEADER_SIZE);
		return;
	}

	/* A GRH is laid out as an IPv6 header. */
	put_be32(header,
		 6U << 28 | route->traffic_class << 20 | route->flow_label);
	put_be16(header + IPV6_LENGTH, payload);
	header[IPV6_NEXT_HEADER] = is_udp ? IPPROTO_UDP : NEXT_HEADER_BTH;
	header[IPV6_HOP_LIMIT] = route->hop_limit;
	memcpy(header + IPV6_ADDRESSES, &route->source, sizeof(struct gid));
	memcpy(header + IPV6_ADDRESSES + sizeof(struct gid), &route->target,
	       sizeof(struct gid));
}
