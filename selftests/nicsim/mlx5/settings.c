// SPDX-License-Identifier: GPL-2.0
/* The settings of the mlx5 model. docs/mlx5-model.md describes them. */
#include "mlx5/command.h"

#define MAX_LATENCY_US (3600U * 1000 * 1000)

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
		.faults.command_name = mlx5_command_name,
		.faults.opcode_limit = MLX5_CMD_OP_MAX,
		.faults.default_status = MLX5_INTERNAL_ERROR,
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

static int set_latency(struct nic *nic, const char *value,
		       struct message *error)
{
	return setting_number(value, MAX_LATENCY_US,
			      &settings_of(nic)->latency_us, error);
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

static int fail_command(struct nic *nic, const char *value,
			struct message *error)
{
	return faults_arm(&settings_of(nic)->faults, FAULT_FAIL, value, error);
}

static int drop_command(struct nic *nic, const char *value,
			struct message *error)
{
	return faults_arm(&settings_of(nic)->faults, FAULT_DROP, value, error);
}

static int release_commands(struct nic *nic, const char *value,
			    struct message *error)
{
	static const char *const names[] = { "1" };

	if (setting_choice(value, names, ARRAY_SIZE(names), error) < 0)
		return -1;
	mlx5_commands_release_held(mlx5_of_nic(nic));
	return 0;
}

const struct setting mlx5_settings[] = {
	{ "async-event", SETTING_ON_THE_FLY, mlx5_inject_event },
	{ "cap", SETTING_ANY_TIME, set_cap },
	{ "counter", SETTING_ANY_TIME, mlx5_set_quiet_counter },
	{ "drop-command", SETTING_ANY_TIME, drop_command },
	{ "fail-command", SETTING_ANY_TIME, fail_command },
	{ "fw-latency-us", SETTING_ANY_TIME, set_latency },
	{ "lanes", SETTING_ON_THE_FLY, set_lanes },
	{ "lid", SETTING_ON_THE_FLY, mlx5_set_lid },
	{ "link", SETTING_ON_THE_FLY, set_link },
	{ "no-cap", SETTING_ANY_TIME, set_no_cap },
	{ "pkey", SETTING_ANY_TIME, mlx5_set_pkey },
	{ "release-commands", SETTING_ON_THE_FLY, release_commands },
	{ "subnet-manager", SETTING_AT_START, mlx5_set_subnet_manager },
	{},
};
