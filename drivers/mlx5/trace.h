/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints of counter sets, which no other NIC has. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM verbena

#if !defined(MLX5R_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define MLX5R_TRACE_H

#include <linux/tracepoint.h>

#include "queues.h"

/* clang-format off */
DECLARE_EVENT_CLASS(verbena_counter,
	TP_PROTO(const struct mlx5r_qp *qp, int err),
	TP_ARGS(qp, err),
	TP_STRUCT__entry(
		__array(char, device, VERBENA_TRACE_NAME_SIZE)
		__field(u32, qpn)
		__field(u8, bound)
		__field(u8, counts_into)
		__field(int, err)
	),
	TP_fast_assign(
		strscpy_pad(__entry->device, dev_name(qp->ibqp.device->dev.parent),
			    sizeof(__entry->device));
		__entry->qpn = qp->ibqp.qp_num;
		__entry->bound = qp->bound_set;
		__entry->counts_into = qp->named_set;
		__entry->err = err;
	),
	TP_printk("device=%s qpn=%u bound=%u counts_into=%u err=%d",
		  __entry->device, __entry->qpn, __entry->bound,
		  __entry->counts_into, __entry->err)
);

DEFINE_EVENT(verbena_counter, verbena_counter_bind,
	TP_PROTO(const struct mlx5r_qp *qp, int err),
	TP_ARGS(qp, err)
);

DEFINE_EVENT(verbena_counter, verbena_counter_unbind,
	TP_PROTO(const struct mlx5r_qp *qp, int err),
	TP_ARGS(qp, err)
);

DEFINE_EVENT(verbena_counter, verbena_counter_switch,
	TP_PROTO(const struct mlx5r_qp *qp, int err),
	TP_ARGS(qp, err)
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH mlx5
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
