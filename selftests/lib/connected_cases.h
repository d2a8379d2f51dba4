/* SPDX-License-Identifier: GPL-2.0 */
/* The cases that hold for the connected QPs of every NIC that has them. */
#ifndef SELFTESTS_CONNECTED_CASES_H
#define SELFTESTS_CONNECTED_CASES_H

#include "family.h"

/* Traffic */

void every_operation(long transport);
void rings_wrap_around(long transport);

void assert_sends(const struct pair *pair);

/* Errors */

void region_without_the_right(long transport);
void past_the_end_of_the_region(void);
void region_of_another_pd(void);
void local_region_that_is_read_only(void);
void qp_without_the_right(long transport);
void message_longer_than_the_receive(void);
void peer_that_is_gone(long transport);
void error_state_flushes_receives(long transport);

/* 200 bytes on each side. The remote ones may only be read. */
struct transfer {
	struct pair pair;
	struct buffer local, remote;
};

struct transfer transfer_between(struct pair pair);
struct transfer transfer_on(enum ibv_qp_type transport);

/* The operation must end with @status, and change neither side. */
void assert_fails(const struct transfer *f, enum ibv_wr_opcode opcode,
		  enum ibv_wc_status status);

/* States */

void every_transition(long type);
void attributes_are_enforced(long type);
void bad_values_are_refused(void);
void rights_change_in_rts(void);

/* A QP in RESET, and the attributes that connect it. */
struct subject {
	struct pair pair;
	struct ibv_qp *qp;
	struct ibv_qp_attr attr;
};

/* The QP is the sender, unless its type is one that only receives. */
struct subject subject_of(enum ibv_qp_type type);

struct ibv_qp_attr qp_query(struct ibv_qp *qp, int mask);

/* Values that differ from one another, so that a mix-up shows. */
void choose_distinct_values(struct ibv_qp_attr *attr);

/* Takes the QP to RTS with such values, and returns what a query shows. */
struct ibv_qp_attr assert_query_returns_what_is_set(struct subject *f);

/* Each required attribute is left out once, and a foreign one is added. */
void assert_mask_is_enforced(struct ibv_qp *qp, struct ibv_qp_attr attr,
			     int optional);

#endif
