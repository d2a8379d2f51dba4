// SPDX-License-Identifier: GPL-2.0
/* The commands that start and stop the device, and those that describe it. */
#include <string.h>

#include "mlx5/command.h"

#define BOARD_ID "NICSIM_MLX5"
#define ISSI	 1

/* It starts afresh, which is how a driver recovers from an earlier one. */
bool mlx5_enable_hca(struct mlx5_command *command)
{
	struct mlx5 *mlx5 = command->mlx5;
	struct mlx5_state *state = &mlx5->state;
	u64 queue = state->queue;

	if (state->phase != MLX5_DISABLED && !state->leaks_excused)
		return mlx5_violation(command, MLX5_BAD_SYSTEM_STATE,
				      "the device is enabled already");

	mlx5_objects_clear(mlx5);
	memset(state, 0, sizeof(*state));
	state->queue = queue;
	state->queue_high = queue >> 32;
	state->phase = MLX5_ENABLED;
	state->options = mlx5->settings.options;
	state->log_max_qp = MLX5_LOG_OBJECTS;
	mlx5_port_reset(mlx5);
	return true;
}

bool mlx5_disable_hca(struct mlx5_command *command)
{
	struct mlx5_state *state = &command->mlx5->state;

	if (state->page_count && !state->leaks_excused)
		return mlx5_violation(command, MLX5_BAD_SYSTEM_STATE,
				      "firmware still has %u pages",
				      state->page_count);
	state->phase = MLX5_DISABLED;
	return true;
}

bool mlx5_init_hca(struct mlx5_command *command)
{
	if (command->mlx5->state.issi != ISSI)
		return mlx5_violation(command, MLX5_BAD_SYSTEM_STATE,
				      "no ISSI was set");
	if (!mlx5_check_pages(command, MLX5_BOOT_PAGES + MLX5_INIT_PAGES))
		return false;
	command->mlx5->state.phase = MLX5_RUNNING;
	mlx5_port_update(command->mlx5);
	return true;
}

bool mlx5_teardown_hca(struct mlx5_command *command)
{
	struct mlx5 *mlx5 = command->mlx5;

	if (IN(teardown_hca, profile) !=
	    MLX5_TEARDOWN_HCA_IN_PROFILE_GRACEFUL_CLOSE)
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "only a graceful teardown was offered");
	mlx5_check_no_objects(mlx5, "at teardown");
	mlx5_objects_clear(mlx5);
	mlx5->state.phase = MLX5_ENABLED;
	mlx5_port_update(mlx5);
	return true;
}

bool mlx5_query_issi(struct mlx5_command *command)
{
	OUT(query_issi, current_issi, command->mlx5->state.issi);
	OUT(query_issi, supported_issi_dw0, BIT(ISSI));
	return true;
}

bool mlx5_set_issi(struct mlx5_command *command)
{
	if (IN(set_issi, current_issi) != ISSI)
		return mlx5_violation(command, MLX5_BAD_PARAMETER,
				      "that ISSI was not offered");
	command->mlx5->state.issi = ISSI;
	return true;
}

bool mlx5_query_adapter(struct mlx5_command *command)
{
	OUT(query_adapter, query_adapter_struct.ieee_vendor_id,
	    MLX5_IEEE_VENDOR);
	memcpy(OUT_AT(query_adapter, query_adapter_struct.vsd_contd_psid),
	       BOARD_ID, sizeof(BOARD_ID));
	return true;
}

bool mlx5_query_special_contexts(struct mlx5_command *command)
{
	OUT(query_special_contexts, terminate_scatter_list_mkey,
	    MLX5_KEY_END_OF_LIST);
	if (mlx5_has(command->mlx5, MLX5_HAS_SPECIAL_MKEYS))
		OUT(query_special_contexts, dump_fill_mkey,
		    MLX5_KEY_DUMP_AND_FILL);
	return true;
}
