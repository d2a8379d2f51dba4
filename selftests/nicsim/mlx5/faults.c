// SPDX-License-Identifier: GPL-2.0
/* What mlx5 makes of the faults that all models share. */
#include "mlx5/mlx5.h"

#define LIMIT(member)                               \
	{ #member, 0, IFC_BIT(cmd_hca_cap, member), \
	  IFC_WIDTH(cmd_hca_cap, member) }

/* Those that an RDMA driver computes with, and mlx5_core hardly does. */
static const struct limit limits[] = {
	LIMIT(log_max_qp_sz),
	LIMIT(log_max_srq_sz),
	LIMIT(log_max_cq_sz),
	LIMIT(log_max_cq),
	LIMIT(log_max_pd),
	LIMIT(log_max_srq),
	LIMIT(log_max_mkey),
	LIMIT(log_max_mcg),
	LIMIT(max_qp_mcg),
	LIMIT(log_max_msg),
	LIMIT(log_max_klm_list_size),
	LIMIT(log_max_ra_req_qp),
	LIMIT(log_max_ra_res_qp),
	LIMIT(log_max_ra_res_dc),
	LIMIT(max_wqe_sz_sq),
	LIMIT(max_wqe_sz_rq),
	LIMIT(log_bf_reg_size),
	LIMIT(log_pg_sz),
	LIMIT(gid_table_size),
	LIMIT(pkey_table_size),
	LIMIT(num_ports),
	{},
};

void mlx5_mislead(struct mlx5 *mlx5)
{
	mlx5->state.is_misled = true;
	mlx5->state.leaks_excused = true;
}

void mlx5_misreport(struct mlx5 *mlx5, u8 *general_caps)
{
	for (unsigned int i = 0; i < mlx5->nic.faults.misreport_count; i++) {
		const struct misreport *lie = &mlx5->nic.faults.misreports[i];

		bits_set(general_caps, lie->limit->bit, lie->limit->width,
			 lie->value);
		mlx5_mislead(mlx5);
	}
}

static void release_held(struct nic *nic)
{
	mlx5_commands_release_held(mlx5_of_nic(nic));
}

/* mlx5_core frees all memory once it sees any of the others, so DMA must end. */
static void break_down(struct nic *nic, enum breakdown how)
{
	struct mlx5 *mlx5 = mlx5_of_nic(nic);

	if (how == BREAKDOWN_DEATH) {
		mlx5_commands_hold_all(mlx5);
		mlx5->state.leaks_excused = true;
		return;
	}
	mlx5_restart(mlx5);
	mlx5->state.has_crashed = how == BREAKDOWN_CRASH;
	mlx5->state.has_restarted = !mlx5->state.has_crashed;
}

static u32 count_objects(struct nic *nic)
{
	return mlx5_of_nic(nic)->state.object_count;
}

const struct fault_ops mlx5_fault_ops = {
	.limits = limits,
	.release_commands = release_held,
	.break_down = break_down,
	.count_objects = count_objects,
};

void mlx5_faults_init(struct mlx5 *mlx5)
{
	mlx5->nic.faults.commands = (struct faults){
		.command_name = mlx5_command_name,
		.opcode_limit = MLX5_CMD_OP_MAX,
		.default_status = MLX5_INTERNAL_ERROR,
	};
}
