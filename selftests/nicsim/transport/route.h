/* SPDX-License-Identifier: GPL-2.0 */
/* How InfiniBand and RoCE address a message, and the header that says so. */
#ifndef NICSIM_TRANSPORT_ROUTE_H
#define NICSIM_TRANSPORT_ROUTE_H

#include "transport/fabric.h"

/* The room that a UD receive leaves for a global route header. */
#define GRH_SIZE 40

enum route_header {
	ROUTE_LOCAL, /* none */
	ROUTE_GRH, /* InfiniBand and RoCE v1 */
	ROUTE_UDP_IPV4,
	ROUTE_UDP_IPV6,
};

struct route {
	/* LIDs or MAC addresses. Nobody has address 0. */
	u64 link_source;
	u64 link_target;
	u8 service_level;
	u16 vlan; /* 0 without a tag */
	bool manages_subnet; /* from QP0, which needs no active port */

	enum route_header header;
	struct gid source;
	struct gid target;
	u32 flow_label;
	u8 traffic_class;
	u8 hop_limit;
};

/* What a UD receive of @length bytes finds before them. */
void route_build_header(const struct route *route, u32 length,
			u8 header[GRH_SIZE]);

#endif /* NICSIM_TRANSPORT_ROUTE_H */
