// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "transport/route.h"

void fabric_init(struct fabric *fabric)
{
	list_init(&fabric->ports);
}

void fabric_attach(struct fabric *fabric, struct port *port)
{
	port->fabric = fabric;
	list_insert_before(&fabric->ports, &port->node);
}

void fabric_detach(struct port *port)
{
	list_remove(&port->node);
}

struct port *fabric_find(struct fabric *fabric, const struct gid *gid)
{
	for (struct list *node = fabric->ports.next; node != &fabric->ports;
	     node = node->next) {
		struct port *port = container_of(node, struct port, node);

		if (gid_equal(&port->gid, gid))
			return port;
	}
	return NULL;
}

struct port *fabric_route(struct fabric *fabric, const struct route *route)
{
	for (struct list *node = fabric->ports.next; node != &fabric->ports;
	     node = node->next) {
		struct port *port = container_of(node, struct port, node);

		if (port->ops->is_addressed &&
		    port->ops->is_addressed(port, route))
			return port;
	}
	return NULL;
}

void fabric_send_frame(struct port *from, const u8 *frame, u32 size)
{
	struct list *ports = &from->fabric->ports;

	for (struct list *node = ports->next; from->up && node != ports;
	     node = node->next) {
		struct port *port = container_of(node, struct port, node);

		if (port != from && port->up && port->ops->receive_frame)
			port->ops->receive_frame(port, frame, size);
	}
}

bool gid_equal(const struct gid *a, const struct gid *b)
{
	return !memcmp(a, b, sizeof(*a));
}

void count_packets(struct traffic *traffic, const struct port *port, u64 length)
{
	traffic->count += div_round_up(length, port->mtu) ?: 1;
	traffic->bytes += length;
}

void count_message(struct traffic *traffic, u64 length)
{
	traffic->count++;
	traffic->bytes += length;
}
