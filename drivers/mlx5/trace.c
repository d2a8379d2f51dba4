// SPDX-License-Identifier: GPL-2.0
/* First, so that the library's tracepoints are not made again. */
#include "queues.h"

#define CREATE_TRACE_POINTS
#include "trace.h"
