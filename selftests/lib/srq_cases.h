/* SPDX-License-Identifier: GPL-2.0 */
/* The cases about shared receive queues, plain and XRC. */
#ifndef SELFTESTS_SRQ_CASES_H
#define SELFTESTS_SRQ_CASES_H

#include "family.h"

void one_srq_serves_several_qps(void);
void limit_raises_an_event(long transport);
void a_failed_qp_reports_its_last_wqe(void);
void a_target_serves_the_srqs_of_its_domain(void);

/* A connected RC pair whose receiver takes from @srq. */
struct pair rc_into(const struct nic *nic, struct ibv_srq *srq);

#endif
