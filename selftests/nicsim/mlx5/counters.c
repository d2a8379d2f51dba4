// SPDX-License-Identifier: GPL-2.0
/*
 * Q counters and the vport's counters. A context names its set by number, and
 * goes on counting into that number even after the set is freed or reused.
 */
#include <string.h>

#include "mlx5/command.h"
#include "mlx5/ethernet.h"

/* Set 0 is that of contexts with none, and cannot be read. */
bool mlx5_check_counter_set(struct mlx5_command *command, u32 number)
{
	return !number || mlx5_lookup(command, MLX5_COUNTER_SET, number);
}

void mlx5_qp_use_counter_set(struct mlx5_qp *qp, u8 number)
{
	qp->counter_set = number;
	qp->qp.counters =
		&qp->object.mlx5->state.counter_sets[number].transport;
}

static struct mlx5_counter_set *set_of(struct mlx5_command *command)
{
	const struct mlx5_object *object = command->object;

	return &command->mlx5->state.counter_sets[object->number];
}

bool mlx5_alloc_q_counter(struct mlx5_command *command)
{
	/* mlx5_core tries without looking at the capability. */
	if (!mlx5_has(command->mlx5, MLX5_HAS_COUNTER_SETS))
		return mlx5_refuse(command, MLX5_LIMIT_EXCEEDED);
	if (!mlx5_alloc_plain(command))
		return false;
	*set_of(command) = (struct mlx5_counter_set){};
	return true;
}

static void trace_user(const struct mlx5_object *user, u32 set)
{
	struct trace *trace =
		host_begin_event(user->mlx5->host, "counter-set-in-use");

	trace_number(trace, "set", set);
	trace_number(trace, "qp", user->number);
	trace_end(trace);
}

static void trace_rqs(struct mlx5 *mlx5, u32 number)
{
	struct mlx5_rq *rq;
	u32 cursor = 0;

	while ((rq = mlx5_next(mlx5, MLX5_RQ, &cursor))) {
		if (rq->state != MLX5_RQC_STATE_RST &&
		    IFC_GET(rqc, rq->context, counter_set_id) == number)
			trace_user(&rq->object, number);
	}
}

static void trace_users(struct mlx5 *mlx5, enum mlx5_kind kind, u32 number)
{
	struct mlx5_qp *qp;
	u32 cursor = 0;

	while ((qp = mlx5_next(mlx5, kind, &cursor))) {
		if (qp->counter_set == number)
			trace_user(&qp->object, number);
	}
}

/* The in-tree driver frees sets that QPs name, so that is no violation. */
bool mlx5_dealloc_q_counter(struct mlx5_command *command)
{
	const struct mlx5_object *object = command->object;

	trace_users(command->mlx5, MLX5_QP, object->number);
	trace_users(command->mlx5, MLX5_DCT, object->number);
	trace_rqs(command->mlx5, object->number);
	return mlx5_destroy(command);
}

static void report_errors(struct mlx5_command *command, const u32 *sends,
			  const u32 *receives)
{
	u32 failed_sends = 0, failed_receives = 0;

	for (unsigned int i = 0; i <= MLX5_RNR_RETRIES_EXCEEDED; i++) {
		failed_sends += sends[i];
		failed_receives += receives[i];
	}
	OUT(query_q_counter, req_cqe_error, failed_sends);
	OUT(query_q_counter, req_cqe_flush_error, sends[MLX5_FLUSHED]);
	OUT(query_q_counter, req_local_length_error, sends[MLX5_LOCAL_LENGTH]);
	OUT(query_q_counter, local_operation_error,
	    sends[MLX5_LOCAL_OPERATION]);
	OUT(query_q_counter, req_local_protection,
	    sends[MLX5_LOCAL_PROTECTION]);
	OUT(query_q_counter, req_mw_binding, sends[MLX5_BIND_FAILED]);
	OUT(query_q_counter, req_remote_invalid_request,
	    sends[MLX5_REMOTE_INVALID]);
	OUT(query_q_counter, req_remote_access_errors,
	    sends[MLX5_REMOTE_ACCESS]);
	OUT(query_q_counter, req_remote_operation_errors,
	    sends[MLX5_REMOTE_OPERATION]);
	OUT(query_q_counter, req_transport_retries_exceeded,
	    sends[MLX5_RETRIES_EXCEEDED]);
	OUT(query_q_counter, req_rnr_retries_exceeded,
	    sends[MLX5_RNR_RETRIES_EXCEEDED]);
	OUT(query_q_counter, resp_cqe_error, failed_receives);
	OUT(query_q_counter, resp_cqe_flush_error, receives[MLX5_FLUSHED]);
	OUT(query_q_counter, resp_local_length_error,
	    receives[MLX5_LOCAL_LENGTH]);
	OUT(query_q_counter, resp_local_protection,
	    receives[MLX5_LOCAL_PROTECTION]);
}

bool mlx5_query_q_counter(struct mlx5_command *command)
{
	struct mlx5_counter_set *set = set_of(command);
	const struct qp_counters *counted = &set->transport;

	OUT(query_q_counter, rx_write_requests, counted->writes);
	OUT(query_q_counter, rx_read_requests, counted->reads);
	OUT(query_q_counter, rx_atomic_requests, counted->atomics);
	OUT(query_q_counter, rx_dct_connect, counted->dynamic_connects);
	OUT(query_q_counter, out_of_buffer, counted->out_of_buffer);
	OUT(query_q_counter, out_of_sequence, counted->out_of_sequence);
	OUT(query_q_counter, resp_remote_access_errors, counted->access_errors);
	OUT(query_q_counter, resp_remote_invalid_request,
	    counted->invalid_requests);
	OUT(query_q_counter, rnr_nak_retry_err, counted->rnr_naks);
	OUT(query_q_counter, packet_seq_err, counted->sequence_naks);
	OUT(query_q_counter, local_ack_timeout_err, counted->timeouts);
	report_errors(command, set->send_errors, set->receive_errors);
	mlx5_report_quiet_counters(command->mlx5, MLX5_GROUP_QUEUE,
				   command->out);
	if (IN(query_q_counter, clear))
		*set = (struct mlx5_counter_set){};
	return true;
}

bool mlx5_query_congestion(struct mlx5_command *command)
{
	mlx5_report_quiet_counters(command->mlx5, MLX5_GROUP_CONGESTION,
				   command->out);
	return mlx5_require(command, MLX5_HAS_CONGESTION_COUNTERS);
}

static struct traffic traffic_without(struct traffic all, struct traffic part)
{
	return (struct traffic){ all.count - part.count,
				 all.bytes - part.bytes };
}

static void put_traffic(u8 *counter, struct traffic traffic)
{
	IFC_SET(traffic_counter, counter, packets, traffic.count);
	IFC_SET(traffic_counter, counter, octets, traffic.bytes);
}

#define REPORT(member, traffic) \
	put_traffic(OUT_AT(query_vport_counter, member), traffic)

bool mlx5_query_vport_counter(struct mlx5_command *command)
{
	struct port_counters *rdma = &command->mlx5->port.counters;
	struct mlx5_state *state = &command->mlx5->state;

	REPORT(received_ib_unicast,
	       traffic_without(rdma->received, rdma->multicast_received));
	REPORT(transmitted_ib_unicast,
	       traffic_without(rdma->transmitted, rdma->multicast_transmitted));
	REPORT(received_ib_multicast, rdma->multicast_received);
	REPORT(transmitted_ib_multicast, rdma->multicast_transmitted);
	REPORT(received_eth_unicast, state->frames_in[MLX5_UNICAST]);
	REPORT(received_eth_multicast, state->frames_in[MLX5_MULTICAST]);
	REPORT(received_eth_broadcast, state->frames_in[MLX5_BROADCAST]);
	REPORT(transmitted_eth_unicast, state->frames_out[MLX5_UNICAST]);
	REPORT(transmitted_eth_multicast, state->frames_out[MLX5_MULTICAST]);
	REPORT(transmitted_eth_broadcast, state->frames_out[MLX5_BROADCAST]);
	if (IN(query_vport_counter, clear)) {
		*rdma = (struct port_counters){};
		memset(state->frames_in, 0, sizeof(state->frames_in));
		memset(state->frames_out, 0, sizeof(state->frames_out));
	}
	return true;
}
