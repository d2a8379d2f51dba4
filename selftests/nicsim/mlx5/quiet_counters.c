// SPDX-License-Identifier: GPL-2.0
/*
 * Counters of what never happens on the fabric. A test can give each a value,
 * to see that a driver reads it from the right place.
 */
#include "mlx5/mlx5.h"

#define QUEUE(name) \
	{ #name, MLX5_GROUP_QUEUE, IFC_FIELD(query_q_counter_out, name) }
#define CONGESTION(name)                \
	{ #name, MLX5_GROUP_CONGESTION, \
	  IFC_FIELD(query_cong_statistics_out, name##_low) }
#define ETHERNET(name)                         \
	{ #name, MLX5_GROUP_ETHERNET_EXTENDED, \
	  IFC_FIELD(eth_extended_cntrs_grp_data_layout, name##_low) }
#define INFINIBAND(name)                \
	{ #name, MLX5_GROUP_INFINIBAND, \
	  IFC_FIELD(ib_port_cntrs_grp_data_layout, name) }

static const struct {
	const char *name;
	enum mlx5_counter_group group;
	struct ifc_field field;
} counters[] = {
	QUEUE(duplicate_request),
	QUEUE(implied_nak_seq_err),
	QUEUE(roce_adp_retrans),
	QUEUE(roce_adp_retrans_to),
	QUEUE(roce_slow_restart),
	QUEUE(roce_slow_restart_cnps),
	QUEUE(roce_slow_restart_trans),
	CONGESTION(rp_cnp_ignored),
	CONGESTION(rp_cnp_handled),
	CONGESTION(np_ecn_marked_roce_packets),
	CONGESTION(np_cnp_sent),
	ETHERNET(rx_icrc_encapsulated),
	INFINIBAND(symbol_error_counter),
	INFINIBAND(link_error_recovery_counter),
	INFINIBAND(link_downed_counter),
	INFINIBAND(port_rcv_errors),
	INFINIBAND(port_rcv_remote_physical_errors),
	INFINIBAND(port_rcv_switch_relay_errors),
	INFINIBAND(port_xmit_discards),
	INFINIBAND(port_xmit_constraint_errors),
	INFINIBAND(port_rcv_constraint_errors),
	INFINIBAND(link_overrun_errors),
	INFINIBAND(vl_15_dropped),
	INFINIBAND(port_xmit_wait),
};

static_assert(ARRAY_SIZE(counters) <= MLX5_QUIET_COUNTERS);

int mlx5_set_quiet_counter(struct nic *nic, const char *value,
			   struct message *error)
{
	const char *names[ARRAY_SIZE(counters)], *count;
	char name[SETTING_WORD_SIZE];
	int choice;

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		names[i] = counters[i].name;
	count = setting_split(value, name);
	choice = setting_choice(name, names, ARRAY_SIZE(names), error);
	if (choice < 0)
		return -1;
	return setting_number(
		count, BIT_ULL(counters[choice].field.width) - 1,
		&mlx5_of_nic(nic)->settings.quiet_counters[choice], error);
}

void mlx5_report_quiet_counters(const struct mlx5 *mlx5,
				enum mlx5_counter_group group, u8 *layout)
{
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		if (counters[i].group == group)
			bits_set(layout, counters[i].field.bit,
				 counters[i].field.width,
				 mlx5->settings.quiet_counters[i]);
	}
}
