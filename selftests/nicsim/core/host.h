/* SPDX-License-Identifier: GPL-2.0 */
/* One guest's place in a run: where its events and violations are reported. */
#ifndef NICSIM_CORE_HOST_H
#define NICSIM_CORE_HOST_H

#include <stdarg.h>

#include "core/loop.h"
#include "core/trace.h"

/* How often one rule is reported for one host. Later repeats are only counted. */
#define HOST_REPORTS_PER_RULE 8
#define HOST_MAX_RULES	      128

struct host {
	unsigned int index;
	struct loop *loop;
	struct trace *trace;
	FILE *log; /* violations go here as well, if it is set */

	u64 violations;
	struct message last_violation;
	struct {
		const char *rule;
		unsigned int count;
	} reports[HOST_MAX_RULES];
};

/* Starts a trace record. The caller adds members and calls trace_end(). */
struct trace *host_begin_record(struct host *host);
struct trace *host_begin_event(struct host *host, const char *event);

/* Limits what a guest can repeat at will. @rule is compared by address. */
bool host_may_report(struct host *host, const char *rule);

/*
 * Reports something that a kernel driver must never do, and fails the run.
 * Nothing that an application can cause through a correct driver belongs here.
 */
__printf(2, 3) void host_violation(struct host *host, const char *format, ...);

/* The same, with "@subject: " before the cause if there is a subject. */
__printf(3, 0) void host_vviolation(struct host *host, const char *subject,
				    const char *format, va_list args);

#endif /* NICSIM_CORE_HOST_H */
