/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The trace, in JSON Lines. A record is trace_begin(), its members and
 * trace_end(). With no file, all of these do nothing.
 */
#ifndef NICSIM_CORE_TRACE_H
#define NICSIM_CORE_TRACE_H

#include <stdio.h>

#include "core/util.h"

struct trace {
	FILE *file;
	bool needs_comma;
};

void trace_begin(struct trace *trace);
void trace_end(struct trace *trace);
void trace_flush(struct trace *trace);

/* @key is NULL for an element of an array. */
void trace_number(struct trace *trace, const char *key, u64 value);
void trace_hex(struct trace *trace, const char *key, const void *data,
	       size_t size);
/* @text may hold anything: bytes that are not UTF-8 become U+FFFD. */
void trace_string(struct trace *trace, const char *key, const char *text);

void trace_begin_array(struct trace *trace, const char *key);
void trace_end_array(struct trace *trace);

#endif /* NICSIM_CORE_TRACE_H */
