// SPDX-License-Identifier: GPL-2.0
#include "core/host.h"

struct trace *host_begin_record(struct host *host)
{
	trace_begin(host->trace);
	trace_number(host->trace, "host", host->index);
	return host->trace;
}

struct trace *host_begin_event(struct host *host, const char *event)
{
	trace_string(host_begin_record(host), "event", event);
	return host->trace;
}

bool host_may_report(struct host *host, const char *rule)
{
	for (size_t i = 0; i < ARRAY_SIZE(host->reports); i++) {
		if (host->reports[i].rule && host->reports[i].rule != rule)
			continue;
		if (host->reports[i].count == HOST_REPORTS_PER_RULE)
			return false;
		host->reports[i].rule = rule;
		host->reports[i].count++;
		break;
	}
	return true;
}

void host_vviolation(struct host *host, const char *subject, const char *format,
		     va_list args)
{
	struct message *cause = &host->last_violation;
	struct message detail;

	vsnprintf(detail.text, sizeof(detail.text), format, args);
	cause->text[0] = '\0';
	if (subject)
		message_add(cause, "%s: ", subject);
	message_add(cause, "%s", detail.text);

	host->violations++;
	if (!host_may_report(host, format))
		return;
	if (host->log)
		fprintf(host->log, "violation: host %u: %s\n", host->index,
			cause->text);
	trace_string(host_begin_event(host, "violation"), "cause", cause->text);
	trace_end(host->trace);
	trace_flush(host->trace);
}

void host_violation(struct host *host, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	host_vviolation(host, NULL, format, args);
	va_end(args);
}
