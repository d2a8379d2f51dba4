// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <netinet/ether.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <string.h>

#include "buffer.h"
#include "frames.h"
#include "host.h"

struct headers default_headers(int ip_version)
{
	struct headers headers = {
		.source = TEST_SOURCE_MAC,
		.from = ip_version == 4 ? "198.18.0.1" : "2001:db8::1",
		.to = ip_version == 4 ? "198.18.0.2" : "2001:db8::2",
		.protocol = IPPROTO_UDP,
		.from_port = 50001,
		.to_port = 50002,
	};
	const char *mac = read_text("/sys/class/net/%s/address", netdev_name());

	memcpy(headers.target, assert_created(ether_aton(mac)), ETH_ALEN);
	return headers;
}

static void append(struct frame *frame, const void *data, size_t size)
{
	memcpy(frame->bytes + frame->size, data, size);
	frame->size += size;
}

static void append_word(struct frame *frame, uint16_t word)
{
	word = htons(word);
	append(frame, &word, sizeof(word));
}

static void append_ipv4(struct frame *frame, const struct headers *headers,
			size_t rest)
{
	struct iphdr ip = {
		.version = 4,
		.ihl = sizeof(ip) / 4,
		.tos = headers->traffic_class,
		.tot_len = htons(sizeof(ip) + rest),
		.ttl = 1,
		.protocol = headers->protocol,
	};

	assert_eq(inet_pton(AF_INET, headers->from, &ip.saddr), 1);
	assert_eq(inet_pton(AF_INET, headers->to, &ip.daddr), 1);
	append_word(frame, ETHERTYPE_IP);
	append(frame, &ip, sizeof(ip));
}

static void append_ipv6(struct frame *frame, const struct headers *headers,
			size_t rest)
{
	struct ip6_hdr ip = {};

	ip.ip6_flow = htonl(6 << 28 | headers->traffic_class << 20 |
			    headers->flow_label);
	ip.ip6_plen = htons(rest);
	ip.ip6_nxt = headers->protocol;
	ip.ip6_hlim = 1;
	assert_eq(inet_pton(AF_INET6, headers->from, &ip.ip6_src), 1);
	assert_eq(inet_pton(AF_INET6, headers->to, &ip.ip6_dst), 1);
	append_word(frame, ETHERTYPE_IPV6);
	append(frame, &ip, sizeof(ip));
}

struct frame frame_of(const struct headers *headers, size_t payload)
{
	static uint64_t position;
	struct udphdr udp = { .source = htons(headers->from_port),
			      .dest = htons(headers->to_port),
			      .len = htons(sizeof(udp) + payload) };
	struct tcphdr tcp = { .source = udp.source,
			      .dest = udp.dest,
			      .doff = sizeof(tcp) / 4,
			      .ack = 1 };
	bool is_tcp = headers->protocol == IPPROTO_TCP;
	size_t transport = is_tcp ? sizeof(tcp) : sizeof(udp);
	struct frame frame = {};

	append(&frame, headers->target, ETH_ALEN);
	append(&frame, headers->source, ETH_ALEN);
	if (headers->vlan) {
		append_word(&frame, ETHERTYPE_VLAN);
		append_word(&frame, headers->vlan);
	}
	if (strchr(headers->from, ':'))
		append_ipv6(&frame, headers, transport + payload);
	else
		append_ipv4(&frame, headers, transport + payload);
	append(&frame, is_tcp ? (void *)&tcp : &udp, transport);

	frame.header_size = frame.size;
	frame.size += payload;
	assert_ge(FRAME_ROOM, frame.size);
	pattern_fill(frame.bytes + frame.header_size, payload, position);
	position += payload;
	return frame;
}
