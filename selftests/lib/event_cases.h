/* SPDX-License-Identifier: GPL-2.0 */
/* The cases about completion events and asynchronous ones, for NICs with RC. */
#ifndef SELFTESTS_EVENT_CASES_H
#define SELFTESTS_EVENT_CASES_H

#include "family.h"

void first_packet_in_rtr(void);
void only_solicited_messages_notify(void);
void overflow_is_an_event(void);

/* The very next event about an object must be this one. */
void assert_event(const struct nic *nic, enum ibv_event_type type,
		  const void *object);

/* An RC pair whose receives complete on @cq. */
struct pair pair_into(const struct nic *nic, struct ibv_cq *cq);

/* Send @count messages, and leave their receives unpolled. */
#define UNREAD_SIZE 100
struct buffer leave_unread(const struct pair *pair, int count,
			   unsigned int flags);

#endif
