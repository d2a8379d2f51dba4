/* SPDX-License-Identifier: GPL-2.0 */
/* The cases about a port with a cable, and about the netdev of a RoCE port. */
#ifndef SELFTESTS_PORT_CASES_H
#define SELFTESTS_PORT_CASES_H

#include "family.h"

void cable_is_pulled_and_plugged(void);
void mtu_follows_the_netdev(void);
void roce_needs_a_grh(void);

/* @version is AF_INET or AF_INET6. */
void an_address_becomes_a_gid(long version);

/* Skips the case unless the link is RoCE, or else InfiniBand. */
struct nic open_link(bool roce);

struct ibv_port_attr port_now(const struct nic *nic);
void await_port_event(const struct nic *nic, enum ibv_event_type type);

#endif
