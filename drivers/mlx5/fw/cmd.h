/* SPDX-License-Identifier: GPL-2.0 */
/* Commands that several objects share. mlx5_core carries them to firmware. */
#ifndef MLX5R_FW_CMD_H
#define MLX5R_FW_CMD_H

#include <core/trace.h>

#include "layouts.h"

static inline void mlx5r_trace_start(struct mlx5_core_dev *mdev, u16 opcode)
{
	trace_verbena_command_start(mdev->device, "command", opcode);
}

static inline int mlx5r_trace_end(struct mlx5_core_dev *mdev, u16 opcode,
				  int err)
{
	trace_verbena_command_end(mdev->device, "command", opcode, err);
	return err;
}

/* Yields the errno of @call, which has mlx5_core send one command. */
#define mlx5r_traced(mdev, opcode, call) \
	(mlx5r_trace_start(mdev, opcode), mlx5r_trace_end(mdev, opcode, call))

bool mlx5r_is_silent(const struct mlx5_core_dev *mdev);
int mlx5r_cmd_run(struct mlx5_core_dev *mdev, void *in, size_t in_size,
		  void *out, size_t out_size);
int mlx5r_cmd_tell(struct mlx5_core_dev *mdev, void *in, size_t size);
int mlx5r_cmd_create(struct mlx5_core_dev *mdev, u16 opcode, void *in,
		     size_t size, u32 *number);
int mlx5r_cmd_alloc(struct mlx5_core_dev *mdev, u16 opcode, u32 *number);
int mlx5r_cmd_on(struct mlx5_core_dev *mdev, u16 opcode, u32 number);
int mlx5r_cmd_destroy(struct mlx5_core_dev *mdev, u16 opcode, u32 number,
		      bool insist);
void *mlx5r_cmd_ask(struct mlx5_core_dev *mdev, void *in, size_t in_size,
		    size_t out_size);
void *mlx5r_cmd_query(struct mlx5_core_dev *mdev, u16 opcode, u32 number,
		      size_t out_size);
void *mlx5r_read_port_counters(struct mlx5_core_dev *mdev, u8 group);

/* Reads a register in place: @reg holds the request, and then the answer. */
#define mlx5r_read_register(mdev, id, reg) \
	mlx5_core_access_reg(mdev, reg, sizeof(reg), reg, sizeof(reg), id, 0, 0)

/* The device is gone, or mlx5_core has given up on it. */
static inline bool mlx5r_is_dead(const struct mlx5_core_dev *mdev)
{
	return READ_ONCE(mdev->state) == MLX5_DEVICE_STATE_INTERNAL_ERROR ||
	       pci_channel_offline(mdev->pdev);
}

/*
 * Whether an object must be forgotten although its destroy command failed. One
 * that timed out may yet run, and the number go to somebody else's object.
 */
static inline bool mlx5r_gives_up(int err, bool insist)
{
	return insist || err == -ETIMEDOUT;
}

#endif
