// SPDX-License-Identifier: GPL-2.0
/* The port's counters, in the groups that firmware reports them in. */
#include "efa/command.h"

static void report_basic(const struct port_counters *counters,
			 union efa_reply_stats *out)
{
	out->basic.tx_bytes = htole64(counters->transmitted.bytes);
	out->basic.tx_pkts = htole64(counters->transmitted.count);
	out->basic.rx_bytes = htole64(counters->received.bytes);
	out->basic.rx_pkts = htole64(counters->received.count);
	out->basic.rx_drops = htole64(counters->drops);
	out->basic.qkey_violations = htole64(counters->qkey_violations);
}

static void report_messages(const struct port_counters *counters,
			    union efa_reply_stats *out)
{
	out->messages.send_bytes = htole64(counters->sends.bytes);
	out->messages.send_wrs = htole64(counters->sends.count);
	out->messages.recv_bytes = htole64(counters->receives.bytes);
	out->messages.recv_wrs = htole64(counters->receives.count);
}

static void report_reads(const struct port_counters *counters,
			 union efa_reply_stats *out)
{
	out->read.wrs = htole64(counters->reads.count);
	out->read.bytes = htole64(counters->reads.bytes);
	out->read.errors = htole64(counters->read_errors);
	out->read.served_bytes = htole64(counters->reads_served.bytes);
}

static void report_writes(const struct port_counters *counters,
			  union efa_reply_stats *out)
{
	out->write.wrs = htole64(counters->writes.count);
	out->write.bytes = htole64(counters->writes.bytes);
	out->write.errors = htole64(counters->write_errors);
	out->write.served_bytes = htole64(counters->writes_served.bytes);
}

/* No path through the fabric is ever impaired, so that counter stays at zero. */
static void report_network(const struct port_counters *counters,
			   union efa_reply_stats *out)
{
	out->network.retrans_bytes = htole64(counters->retransmitted.bytes);
	out->network.retrans_pkts = htole64(counters->retransmitted.count);
	out->network.retrans_timeouts = htole64(counters->timeouts);
	out->network.unresponsive_remotes = htole64(counters->silent_peers);
}

static void (*const reports[])(const struct port_counters *counters,
			       union efa_reply_stats *out) = {
	[EFA_STATS_BASIC] = report_basic,
	[EFA_STATS_MESSAGES] = report_messages,
	[EFA_STATS_RDMA_READ] = report_reads,
	[EFA_STATS_RDMA_WRITE] = report_writes,
	[EFA_STATS_NETWORK] = report_network,
};

enum efa_admin_status efa_get_stats(struct efa_command *command)
{
	const struct efa_cmd_get_stats *in = &command->in.get_stats;
	const struct efa *efa = command->efa;

	/* No driver asks for one queue's counters, so their meaning is unknown. */
	if (in->scope == EFA_STATS_SCOPE_QUEUE)
		return EFA_ADMIN_UNSUPPORTED;
	if (in->scope || in->queue || !is_zero(&in->buffer, sizeof(in->buffer)))
		return efa_reserved_violation(command);
	if (in->type >= ARRAY_SIZE(reports) ||
	    (in->type == EFA_STATS_RDMA_WRITE &&
	     !efa_has(efa, EFA_HAS_RDMA_WRITE)))
		return efa_violation(command,
				     "counters of type %u were not offered",
				     in->type);

	reports[in->type](&efa->port.counters, &command->out.stats);
	return EFA_ADMIN_OK;
}
