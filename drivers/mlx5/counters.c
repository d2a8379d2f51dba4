// SPDX-License-Identifier: GPL-2.0
/* The values of hardware counters, for the port and for each counter set. */
#include <rdma/rdma_counter.h>

#include <core/counters.h>

#include "mlx5r.h"

enum source {
	SET, /* 32 bits each */
	ETHERNET, /* 64 bits each, and only for the whole port */
	CONGESTION, /* likewise */
};

struct counter {
	const char *name;
	enum source source;
	u16 offset;
	u32 needs;
};

#define IN_SET(name, needs) \
	{ #name, SET, MLX5_BYTE_OFF(query_q_counter_out, name), needs }
#define IN_CONGESTION(name)                                      \
	{ #name, CONGESTION,                                     \
	  MLX5_BYTE_OFF(query_cong_statistics_out, name##_high), \
	  MLX5R_CAP_CONGESTION_COUNTERS }

static const struct counter counters[] = {
	IN_SET(rx_write_requests, 0),
	IN_SET(rx_read_requests, 0),
	IN_SET(rx_atomic_requests, 0),
	IN_SET(rx_dct_connect, 0),
	IN_SET(out_of_buffer, 0),
	IN_SET(out_of_sequence, MLX5R_CAP_SEQUENCE_COUNTER),
	IN_SET(duplicate_request, MLX5R_CAP_RETRY_COUNTERS),
	IN_SET(rnr_nak_retry_err, MLX5R_CAP_RETRY_COUNTERS),
	IN_SET(packet_seq_err, MLX5R_CAP_RETRY_COUNTERS),
	IN_SET(implied_nak_seq_err, MLX5R_CAP_RETRY_COUNTERS),
	IN_SET(local_ack_timeout_err, MLX5R_CAP_RETRY_COUNTERS),
	IN_SET(resp_local_length_error, MLX5R_CAP_ERROR_COUNTERS),
	IN_SET(resp_cqe_error, MLX5R_CAP_ERROR_COUNTERS),
	IN_SET(req_cqe_error, MLX5R_CAP_ERROR_COUNTERS),
	IN_SET(req_remote_invalid_request, MLX5R_CAP_ERROR_COUNTERS),
	IN_SET(req_remote_access_errors, MLX5R_CAP_ERROR_COUNTERS),
	IN_SET(resp_remote_access_errors, MLX5R_CAP_ERROR_COUNTERS),
	IN_SET(resp_cqe_flush_error, MLX5R_CAP_ERROR_COUNTERS),
	IN_SET(req_cqe_flush_error, MLX5R_CAP_ERROR_COUNTERS),
	IN_SET(req_transport_retries_exceeded, MLX5R_CAP_ERROR_COUNTERS),
	{ "req_rnr_retries_exceeded", SET,
	  MLX5_BYTE_OFF(more_q_counters, req_rnr_retries_exceeded),
	  MLX5R_CAP_ERROR_COUNTERS },
	IN_SET(roce_adp_retrans, 0),
	IN_SET(roce_adp_retrans_to, 0),
	IN_SET(roce_slow_restart, 0),
	IN_SET(roce_slow_restart_cnps, 0),
	IN_SET(roce_slow_restart_trans, 0),
	IN_CONGESTION(rp_cnp_ignored),
	IN_CONGESTION(rp_cnp_handled),
	IN_CONGESTION(np_ecn_marked_roce_packets),
	IN_CONGESTION(np_cnp_sent),
	{ "rx_icrc_encapsulated", ETHERNET,
	  MLX5_BYTE_OFF(ppcnt_reg, counter_set) +
		  MLX5_BYTE_OFF(eth_extended_cntrs_grp_data_layout,
				rx_icrc_encapsulated_high),
	  MLX5R_CAP_ICRC_COUNTER },
};

static_assert(ARRAY_SIZE(counters) <= MLX5R_MAX_COUNTERS);

/* Takes the counters of one source out of @reply, which it frees. */
static int collect(struct rdma_hw_stats *stats, enum source source, void *reply)
{
	int i;

	if (IS_ERR(reply))
		return PTR_ERR(reply);

	for (i = 0; i < stats->num_counters; i++) {
		const struct counter *counter = stats->descs[i].priv;
		const void *value = reply + counter->offset;

		if (counter->source == source)
			stats->value[i] = source == SET ? be32_to_cpup(value) :
							  be64_to_cpup(value);
	}
	kfree(reply);
	return 0;
}

static int read_set(struct mlx5r_dev *dev, u8 set, struct rdma_hw_stats *stats)
{
	u32 in[MLX5_ST_SZ_DW(query_q_counter_in)] = {};

	MLX5_SET(query_q_counter_in, in, opcode, MLX5_CMD_OP_QUERY_Q_COUNTER);
	MLX5_SET(query_q_counter_in, in, counter_set_id, set);
	return collect(stats, SET,
		       mlx5r_cmd_ask(dev->mdev, in, sizeof(in),
				     MLX5_ST_SZ_BYTES(query_q_counter_out)));
}

/* ib_core adds the values of the bound sets, past and present. */
static int read_port(struct ib_device *ibdev, struct rdma_hw_stats *stats,
		     u32 port, int index)
{
	struct mlx5r_dev *dev = to_mlx5r_dev(ibdev);
	int err = read_set(dev, dev->counters.default_set, stats);

	if (!err && mlx5r_has(dev, MLX5R_CAP_ICRC_COUNTER))
		err = collect(stats, ETHERNET,
			      mlx5r_read_port_counters(
				      dev->mdev,
				      MLX5_ETHERNET_EXTENDED_COUNTERS_GROUP));
	if (!err && mlx5r_has(dev, MLX5R_CAP_CONGESTION_COUNTERS))
		err = collect(
			stats, CONGESTION,
			mlx5r_cmd_query(
				dev->mdev, MLX5_CMD_OP_QUERY_CONG_STATISTICS, 0,
				MLX5_ST_SZ_BYTES(query_cong_statistics_out)));
	return verbena_port_stats_result(stats, index,
					 err ?: stats->num_counters);
}

static int read_bound_set(struct rdma_counter *counter)
{
	return read_set(to_mlx5r_dev(counter->device), counter->id,
			counter->stats);
}

static struct rdma_hw_stats *alloc_port_stats(struct ib_device *ibdev, u32 port)
{
	struct mlx5r_counters *offered = &to_mlx5r_dev(ibdev)->counters;

	return rdma_alloc_hw_stats_struct(offered->descs, offered->count,
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static struct rdma_hw_stats *alloc_set_stats(struct rdma_counter *counter)
{
	return alloc_port_stats(counter->device, counter->port);
}

const struct ib_device_ops mlx5r_counter_ops = {
	.alloc_hw_port_stats = alloc_port_stats,
	.get_hw_stats = read_port,
	.counter_alloc_stats = alloc_set_stats,
	.counter_update_stats = read_bound_set,
	.counter_dealloc = mlx5r_counter_dealloc,
};

int mlx5r_counters_start(struct mlx5r_dev *dev)
{
	struct mlx5r_counters *offered = &dev->counters;
	const struct counter *row;

	mutex_init(&offered->lock);
	if (!MLX5_CAP_GEN(dev->mdev, max_qp_cnt))
		return 0;

	for (row = counters; row < counters + ARRAY_SIZE(counters); row++) {
		if (mlx5r_has(dev, row->needs))
			offered->descs[offered->count++] =
				(struct rdma_stat_desc){ .name = row->name,
							 .priv = row };
	}
	return mlx5r_counter_set_alloc(dev,
				       MLX5_CAP_GEN(dev->mdev, log_max_uctx),
				       &offered->default_set);
}

void mlx5r_counters_stop(struct mlx5r_dev *dev)
{
	if (dev->counters.count)
		mlx5r_cmd_destroy(dev->mdev, MLX5_CMD_OP_DEALLOC_Q_COUNTER,
				  dev->counters.default_set, true);
}
