// SPDX-License-Identifier: GPL-2.0
/* The settings of the mlx5 model. docs/mlx5-model.md describes them. */
#include "mlx5/command.h"

static const char *const option_names[MLX5_OPTION_COUNT] = {
	[MLX5_HAS_ATOMICS] = "atomic",
	[MLX5_HAS_BLOCK_LOOPBACK] = "block-multicast-loopback",
	[MLX5_HAS_BLUEFLAME] = "blueflame",
	[MLX5_HAS_CONGESTION_COUNTERS] = "congestion-counters",
	[MLX5_HAS_COUNTER_SETS] = "counter-sets",
	[MLX5_HAS_CQ_RESIZE] = "cq-resize",
	[MLX5_HAS_CQE_VERSION_1] = "cqe-version-1",
	[MLX5_HAS_DC] = "dc",
	[MLX5_HAS_DCI_SHORT_SCATTER] = "dci-short-scatter",
	[MLX5_HAS_ECE] = "ece",
	[MLX5_HAS_ERROR_COUNTERS] = "error-counters",
	[MLX5_HAS_FLOW_STEERING] = "flow-steering",
	[MLX5_HAS_IB_VIRT] = "ib-virt",
	[MLX5_HAS_ICRC_COUNTER] = "icrc-counter",
	[MLX5_HAS_LOOPBACK_CONTROL] = "loopback-control",
	[MLX5_HAS_MATCH_IP_VERSION] = "match-ip-version",
	[MLX5_HAS_MULTICAST] = "multicast",
	[MLX5_HAS_ODP] = "odp",
	[MLX5_HAS_SEQUENCE_COUNTER] = "out-of-sequence-counter",
	[MLX5_HAS_PACKET_CREDITS] = "packet-based-credits",
	[MLX5_HAS_PATH_MIGRATION] = "path-migration",
	[MLX5_HAS_RELAXED_ORDERING] = "relaxed-ordering",
	[MLX5_HAS_RESOURCE_DUMP] = "resource-dump",
	[MLX5_HAS_RETRANSMISSION_COUNTERS] = "retransmission-counters",
	[MLX5_HAS_ROCE_ACCL_COUNTERS] = "roce-accl-counters",
	[MLX5_HAS_RQ_COUNTER_SET] = "rq-counter-set",
	[MLX5_HAS_COUNTER_REBIND] = "rts2rts-counter-set",
	[MLX5_HAS_SCATTER_FCS] = "scatter-fcs",
	[MLX5_HAS_SCATTER_TO_CQE] = "scatter-to-cqe",
	[MLX5_HAS_SOURCE_QP] = "set-deth-sqpn",
	[MLX5_HAS_SMI] = "smi",
	[MLX5_HAS_SPECIAL_MKEYS] = "special-mkeys",
	[MLX5_HAS_UAR_4K] = "uar-4k",
	[MLX5_HAS_UMR_ATOMIC] = "umr-atomic",
	[MLX5_HAS_UMR_PAGE_SIZE] = "umr-page-size",
	[MLX5_HAS_UMR_RELAXED_ORDERING] = "umr-relaxed-ordering",
	[MLX5_HAS_VPORT_COUNTERS] = "vport-counters",
};

const char *mlx5_option_name(enum mlx5_option option)
{
	return option_names[option];
}

static struct mlx5_settings *settings_of(struct nic *nic)
{
	return &mlx5_of_nic(nic)->settings;
}

void mlx5_settings_init(struct mlx5_settings *settings)
{
	*settings = (struct mlx5_settings){
		.options =
			(BIT_ULL(MLX5_OPTION_COUNT) - 1) &
			~(BIT_ULL(MLX5_HAS_ODP) | BIT_ULL(MLX5_HAS_SOURCE_QP)),
		.pkeys[0] = MLX5_DEFAULT_PKEY,
	};
}

static int set_cap(struct nic *nic, const char *value, struct message *error)
{
	int option =
		setting_choice(value, option_names, MLX5_OPTION_COUNT, error);

	if (option < 0)
		return -1;
	settings_of(nic)->options |= BIT_ULL(option);
	return 0;
}

static int set_no_cap(struct nic *nic, const char *value, struct message *error)
{
	int option =
		setting_choice(value, option_names, MLX5_OPTION_COUNT, error);

	if (option < 0)
		return -1;
	settings_of(nic)->options &= ~BIT_ULL(option);
	return 0;
}

static int set_admin_timeout(struct nic *nic, const char *value,
			     struct message *error)
{
	return setting_number(value, UINT16_MAX,
			      &settings_of(nic)->admin_timeout_ms, error);
}

static int set_object_budget(struct nic *nic, const char *value,
			     struct message *error)
{
	struct mlx5 *mlx5 = mlx5_of_nic(nic);
	u32 more;

	if (setting_number(value, INT32_MAX, &more, error))
		return -1;
	mlx5->settings.most_objects = more ? mlx5->state.object_count + more :
					     0;
	return 0;
}

static int set_link(struct nic *nic, const char *value, struct message *error)
{
	static const char *const names[] = { [false] = "up", [true] = "down" };
	int is_down = setting_choice(value, names, ARRAY_SIZE(names), error);

	if (is_down < 0)
		return -1;
	settings_of(nic)->link_down = is_down;
	mlx5_port_update(mlx5_of_nic(nic));
	return 0;
}

/* A link that is up has to go down for a moment to change. */
static int set_lanes(struct nic *nic, const char *value, struct message *error)
{
	static const char *const names[] = { [false] = "4", [true] = "1" };
	int is_one = setting_choice(value, names, ARRAY_SIZE(names), error);
	struct mlx5_settings *settings = settings_of(nic);
	bool was_down = settings->link_down;

	if (is_one < 0)
		return -1;
	settings->link_down = true;
	mlx5_port_update(mlx5_of_nic(nic));
	settings->has_one_lane = is_one;
	settings->link_down = was_down;
	mlx5_port_update(mlx5_of_nic(nic));
	return 0;
}

const struct setting mlx5_settings[] = {
	{ "admin-timeout-ms", SETTING_ANY_TIME, set_admin_timeout },
	{ "async-event", SETTING_ON_THE_FLY, mlx5_inject_event },
	{ "cap", SETTING_ANY_TIME, set_cap },
	{ "counter", SETTING_ANY_TIME, mlx5_set_quiet_counter },
	{ "lanes", SETTING_ON_THE_FLY, set_lanes },
	{ "lid", SETTING_ON_THE_FLY, mlx5_set_lid },
	{ "link", SETTING_ON_THE_FLY, set_link },
	{ "no-cap", SETTING_ANY_TIME, set_no_cap },
	{ "object-budget", SETTING_ON_THE_FLY, set_object_budget },
	{ "pkey", SETTING_ANY_TIME, mlx5_set_pkey },
	{ "subnet-manager", SETTING_AT_START, mlx5_set_subnet_manager },
	{},
};
