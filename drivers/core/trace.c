// SPDX-License-Identifier: GPL-2.0
#define CREATE_TRACE_POINTS
#include "trace.h"

EXPORT_TRACEPOINT_SYMBOL_GPL(verbena_command_start);
EXPORT_TRACEPOINT_SYMBOL_GPL(verbena_command_end);
EXPORT_TRACEPOINT_SYMBOL_GPL(verbena_qp_transition);
