/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a query_qp answer that are alike on all hardware. */
#ifndef VERBENA_CORE_QP_H
#define VERBENA_CORE_QP_H

#include <rdma/ib_verbs.h>

static inline int verbena_remote_access(bool reads, bool writes, bool atomics)
{
	return (reads ? IB_ACCESS_REMOTE_READ : 0) |
	       (writes ? IB_ACCESS_REMOTE_WRITE : 0) |
	       (atomics ? IB_ACCESS_REMOTE_ATOMIC : 0);
}

static inline struct ib_qp_init_attr
verbena_qp_init_attr(const struct ib_qp *qp, const struct ib_qp_cap *cap,
		     bool signals_all)
{
	return (struct ib_qp_init_attr){
		.qp_type = qp->qp_type,
		.qp_context = qp->qp_context,
		.send_cq = qp->send_cq,
		.recv_cq = qp->recv_cq,
		.srq = qp->srq,
		.cap = *cap,
		.sq_sig_type = signals_all ? IB_SIGNAL_ALL_WR :
					     IB_SIGNAL_REQ_WR,
	};
}

#endif
