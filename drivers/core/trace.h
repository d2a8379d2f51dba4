/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints of all drivers; see docs/tracing.md. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM verbena

#if !defined(VERBENA_CORE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define VERBENA_CORE_TRACE_H

#include <linux/tracepoint.h>
#include <rdma/ib_verbs.h>

/*
 * Events name the parent of the RDMA device. It is there before that one has a
 * name, and stays through renames and resets.
 */
#define VERBENA_TRACE_NAME_SIZE 32

/* clang-format off */
TRACE_EVENT(verbena_command_start,
	TP_PROTO(const struct device *dev, const char *queue, u16 opcode),
	TP_ARGS(dev, queue, opcode),
	TP_STRUCT__entry(
		__array(char, device, VERBENA_TRACE_NAME_SIZE)
		__array(char, queue, 8)
		__field(u16, opcode)
	),
	TP_fast_assign(
		strscpy_pad(__entry->device, dev_name(dev), sizeof(__entry->device));
		strscpy_pad(__entry->queue, queue, sizeof(__entry->queue));
		__entry->opcode = opcode;
	),
	TP_printk("device=%s queue=%s opcode=%#x",
		  __entry->device, __entry->queue, __entry->opcode)
);

TRACE_EVENT(verbena_command_end,
	TP_PROTO(const struct device *dev, const char *queue, u16 opcode, int err),
	TP_ARGS(dev, queue, opcode, err),
	TP_STRUCT__entry(
		__array(char, device, VERBENA_TRACE_NAME_SIZE)
		__array(char, queue, 8)
		__field(u16, opcode)
		__field(int, err)
	),
	TP_fast_assign(
		strscpy_pad(__entry->device, dev_name(dev), sizeof(__entry->device));
		strscpy_pad(__entry->queue, queue, sizeof(__entry->queue));
		__entry->opcode = opcode;
		__entry->err = err;
	),
	TP_printk("device=%s queue=%s opcode=%#x err=%d",
		  __entry->device, __entry->queue, __entry->opcode, __entry->err)
);

TRACE_DEFINE_ENUM(IB_QPS_RESET);
TRACE_DEFINE_ENUM(IB_QPS_INIT);
TRACE_DEFINE_ENUM(IB_QPS_RTR);
TRACE_DEFINE_ENUM(IB_QPS_RTS);
TRACE_DEFINE_ENUM(IB_QPS_SQD);
TRACE_DEFINE_ENUM(IB_QPS_SQE);
TRACE_DEFINE_ENUM(IB_QPS_ERR);

#define verbena_show_qp_state(state)			\
	__print_symbolic(state,				\
			 { IB_QPS_RESET, "RESET" },	\
			 { IB_QPS_INIT, "INIT" },	\
			 { IB_QPS_RTR, "RTR" },		\
			 { IB_QPS_RTS, "RTS" },		\
			 { IB_QPS_SQD, "SQD" },		\
			 { IB_QPS_SQE, "SQE" },		\
			 { IB_QPS_ERR, "ERR" })

TRACE_EVENT(verbena_qp_transition,
	TP_PROTO(const struct ib_qp *qp, enum ib_qp_state from,
		 enum ib_qp_state to, int mask, int err),
	TP_ARGS(qp, from, to, mask, err),
	TP_STRUCT__entry(
		__array(char, device, VERBENA_TRACE_NAME_SIZE)
		__field(u32, qpn)
		__field(u32, from)
		__field(u32, to)
		__field(u32, mask)
		__field(int, err)
	),
	TP_fast_assign(
		strscpy_pad(__entry->device, dev_name(qp->device->dev.parent),
			    sizeof(__entry->device));
		__entry->qpn = qp->qp_num;
		__entry->from = from;
		__entry->to = to;
		__entry->mask = mask;
		__entry->err = err;
	),
	TP_printk("device=%s qpn=%u from=%s to=%s mask=%#x err=%d",
		  __entry->device, __entry->qpn,
		  verbena_show_qp_state(__entry->from),
		  verbena_show_qp_state(__entry->to),
		  __entry->mask, __entry->err)
);
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
