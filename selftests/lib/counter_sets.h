/* SPDX-License-Identifier: GPL-2.0 */
/* Per-QP counter sets, through "rdma statistic qp". */
#ifndef SELFTESTS_COUNTER_SETS_H
#define SELFTESTS_COUNTER_SETS_H

#include "endpoint.h"

/* Skips the case unless it may change the port's counters, and none is bound. */
void require_counter_sets(void);

/* Bind @qp to the set @set, or to a new one for 0. False if that is refused. */
bool set_try_bind(const struct ibv_qp *qp, int set);

/* Bind @qp to a new set, and return its number. */
int set_bind(const struct ibv_qp *qp);
bool set_try_unbind(const struct ibv_qp *qp, int set);

/* The set that the kernel lists @qp under, or 0. */
int set_of(const struct ibv_qp *qp);
long set_counter(int set, const char *name);

/* @criteria are "type", "pid" or both, until the case is over. */
void sets_bind_automatically(const char *criteria);

#endif
