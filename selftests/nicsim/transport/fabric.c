// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "transport/fabric.h"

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
