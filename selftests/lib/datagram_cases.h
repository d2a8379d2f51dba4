/* SPDX-License-Identifier: GPL-2.0 */
/* The cases that hold for every datagram transport: UD, and EFA's SRD. */
#ifndef SELFTESTS_DATAGRAM_CASES_H
#define SELFTESTS_DATAGRAM_CASES_H

#include "endpoint.h"

/* The program that lists these cases supplies their QPs, in RESET. */
struct ibv_qp *create_qp_under_test(const struct nic *nic);

void only_legal_transitions_succeed(void);
void required_attributes_are_enforced(void);
void foreign_attributes_are_refused(void);
void query_returns_what_was_set(void);
void works_again_after_reset(void);

void send_sizes(void);
void send_inline(void);
void send_with_immediate(void);
void gather_and_scatter(void);
void queues_wrap_around(void);
void between_contexts(void);

#endif
