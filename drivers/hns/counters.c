// SPDX-License-Identifier: GPL-2.0
/* The port's hardware counters. */
#include <core/counters.h>

#include "hns.h"

/* In the order of firmware's reply. */
static const struct rdma_stat_desc counters[] = {
	{ .name = "rx_rc_pkt" },
	{ .name = "rx_uc_pkt" },
	{ .name = "rx_ud_pkt" },
	{ .name = "rx_xrc_pkt" },
	{ .name = "rx_pkt" },
	{ .name = "rx_err_pkt" },
	{ .name = "rx_cnp_pkt" },
	{ .name = "tx_rc_pkt" },
	{ .name = "tx_uc_pkt" },
	{ .name = "tx_ud_pkt" },
	{ .name = "tx_xrc_pkt" },
	{ .name = "tx_pkt" },
	{ .name = "tx_err_pkt" },
	{ .name = "tx_cnp_pkt" },
	{ .name = "trp_get_mpt_err_pkt" },
	{ .name = "trp_get_irrl_err_pkt" },
	{ .name = "ecn_doorbell" },
	{ .name = "rx_buffer" },
	{ .name = "trp_rx_sof" },
	{ .name = "cq_cqe" },
	{ .name = "cq_poe" },
	{ .name = "cq_notify" },
};

static struct rdma_hw_stats *hns_alloc_port_stats(struct ib_device *ibdev,
						  u32 port)
{
	return rdma_alloc_hw_stats_struct(counters, ARRAY_SIZE(counters),
					  RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

static int hns_get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats,
			 u32 port, int index)
{
	struct hns_descriptor reply[HNS_COUNTER_DESCRIPTORS] = {};
	unsigned int i;
	int err;

	err = hns_ask(&to_hns_dev(ibdev)->fw, HNS_OP_COUNTERS, reply,
		      ARRAY_SIZE(reply));
	if (err)
		return verbena_port_stats_result(stats, index, err);

	for (i = 0; i < ARRAY_SIZE(counters); i++) {
		unsigned int part = i / HNS_COUNTERS_PER_DESCRIPTOR;
		unsigned int bit = i % HNS_COUNTERS_PER_DESCRIPTOR * 64;

		/* Firmware with fewer counters ends the chain early. */
		if (part < HNS_COUNTER_DESCRIPTORS - 1 &&
		    !(le16_to_cpu(reply[part].flags) &
		      HNS_DESCRIPTOR_CONTINUES))
			break;
		stats->value[i] =
			hns_get(reply[part].payload, HNS_BITS(bit + 63, bit));
	}
	return verbena_port_stats_result(stats, index, i);
}

const struct ib_device_ops hns_counter_ops = {
	.alloc_hw_port_stats = hns_alloc_port_stats,
	.get_hw_stats = hns_get_stats,
};
