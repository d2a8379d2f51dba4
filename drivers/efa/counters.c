// SPDX-License-Identifier: GPL-2.0
/* hw_counters: the driver's own for the device, and firmware's for the port. */
#include <core/counters.h>

#include "efa.h"

/* Where a counter's value comes from. */
struct efa_counter {
	size_t offset;
	enum efa_stats_type type;
};

#define COUNTER(label, ...)                                        \
	{                                                          \
		.name = label, .priv = &(const struct efa_counter) \
		{                                                  \
			__VA_ARGS__                                \
		}                                                  \
	}

#define DRIVER_COUNTER(label, member) \
	COUNTER(label, .offset = offsetof(struct efa_dev, member))

#define FIRMWARE_COUNTER(label, group, member)    \
	COUNTER(label, .type = EFA_STATS_##group, \
		.offset = offsetof(union efa_reply_stats, member))

static const struct rdma_stat_desc device_counters[] = {
	DRIVER_COUNTER("submitted_cmds", fw.admin.submitted),
	DRIVER_COUNTER("completed_cmds", fw.admin.completed),
	DRIVER_COUNTER("cmds_err", fw.admin.errors),
	DRIVER_COUNTER("no_completion_cmds", fw.admin.timeouts),
	DRIVER_COUNTER("keep_alive_rcvd", fw.keep_alives),
	DRIVER_COUNTER("alloc_pd_err", errors.alloc_pd),
	DRIVER_COUNTER("create_qp_err", errors.create_qp),
	DRIVER_COUNTER("create_cq_err", errors.create_cq),
	DRIVER_COUNTER("reg_mr_err", errors.reg_mr),
	DRIVER_COUNTER("alloc_ucontext_err", errors.alloc_ucontext),
	DRIVER_COUNTER("create_ah_err", errors.create_ah),
	DRIVER_COUNTER("mmap_err", errors.mmap),
};

/* Each run of one group costs one command. */
static const struct rdma_stat_desc port_counters[] = {
	FIRMWARE_COUNTER("tx_bytes", BASIC, basic.tx_bytes),
	FIRMWARE_COUNTER("tx_pkts", BASIC, basic.tx_pkts),
	FIRMWARE_COUNTER("rx_bytes", BASIC, basic.rx_bytes),
	FIRMWARE_COUNTER("rx_pkts", BASIC, basic.rx_pkts),
	FIRMWARE_COUNTER("rx_drops", BASIC, basic.rx_drops),
	FIRMWARE_COUNTER("send_bytes", MESSAGES, messages.send_bytes),
	FIRMWARE_COUNTER("send_wrs", MESSAGES, messages.send_wrs),
	FIRMWARE_COUNTER("recv_bytes", MESSAGES, messages.recv_bytes),
	FIRMWARE_COUNTER("recv_wrs", MESSAGES, messages.recv_wrs),
	FIRMWARE_COUNTER("rdma_read_wrs", RDMA_READ, read.wrs),
	FIRMWARE_COUNTER("rdma_read_bytes", RDMA_READ, read.bytes),
	FIRMWARE_COUNTER("rdma_read_wr_err", RDMA_READ, read.errors),
	FIRMWARE_COUNTER("rdma_read_resp_bytes", RDMA_READ, read.served_bytes),
	FIRMWARE_COUNTER("rdma_write_wrs", RDMA_WRITE, write.wrs),
	FIRMWARE_COUNTER("rdma_write_bytes", RDMA_WRITE, write.bytes),
	FIRMWARE_COUNTER("rdma_write_wr_err", RDMA_WRITE, write.errors),
	FIRMWARE_COUNTER("rdma_write_recv_bytes", RDMA_WRITE,
			 write.served_bytes),
	FIRMWARE_COUNTER("retrans_bytes", NETWORK, network.retrans_bytes),
	FIRMWARE_COUNTER("retrans_pkts", NETWORK, network.retrans_pkts),
	FIRMWARE_COUNTER("retrans_timeout_events", NETWORK,
			 network.retrans_timeouts),
	FIRMWARE_COUNTER("unresponsive_remote_events", NETWORK,
			 network.unresponsive_remotes),
	FIRMWARE_COUNTER("impaired_remote_conn_events", NETWORK,
			 network.impaired_remotes),
};

struct rdma_hw_stats *efa_alloc_device_stats(struct ib_device *ibdev)
{
	return rdma_alloc_hw_stats_struct(device_counters,
					  ARRAY_SIZE(device_counters),
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

struct rdma_hw_stats *efa_alloc_port_stats(struct ib_device *ibdev, u32 port)
{
	return rdma_alloc_hw_stats_struct(port_counters,
					  ARRAY_SIZE(port_counters),
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static int read_device_counters(struct efa_dev *dev, u64 *values)
{
	const struct efa_counter *counter;
	int i;

	for (i = 0; i < ARRAY_SIZE(device_counters); i++) {
		counter = device_counters[i].priv;
		values[i] = atomic64_read((void *)dev + counter->offset);
	}
	return i;
}

static int read_group(struct efa_dev *dev, enum efa_stats_type type,
		      union efa_reply_stats *reply)
{
	struct efa_cmd_get_stats cmd = {
		.type = type,
		.scope = EFA_STATS_SCOPE_DEVICE,
	};
	struct efa_command command = {
		.opcode = EFA_OP_GET_STATS,
		EFA_CMD(cmd),
		EFA_REPLY(*reply),
	};

	if (type == EFA_STATS_RDMA_WRITE &&
	    !(dev->features.caps & EFA_CAP_RDMA_WRITE)) {
		memset(reply, 0, sizeof(*reply));
		return 0;
	}
	return efa_admin_run(&dev->fw, &command);
}

static int read_port_counters(struct efa_dev *dev, u64 *values)
{
	const struct efa_counter *counter, *previous = NULL;
	union efa_reply_stats reply;
	int i, err;

	for (i = 0; i < ARRAY_SIZE(port_counters); i++) {
		counter = port_counters[i].priv;
		if (!previous || previous->type != counter->type) {
			err = read_group(dev, counter->type, &reply);
			if (err)
				return err;
		}
		values[i] = le64_to_cpup((void *)&reply + counter->offset);
		previous = counter;
	}
	return i;
}

/* Returns how many counters it has refreshed, which is all of them. */
int efa_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats,
		  u32 port, int index)
{
	struct efa_dev *dev = to_efa_dev(ibdev);

	if (!port)
		return read_device_counters(dev, stats->value);
	return verbena_port_stats_result(stats, index,
					 read_port_counters(dev, stats->value));
}
